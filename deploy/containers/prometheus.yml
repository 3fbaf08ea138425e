# For compose.yaml.
global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [ordwatch.rules.yml]
scrape_configs:
  - job_name: ordwatch
    static_configs: [{targets: ["ordwatch:19720"]}]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]
