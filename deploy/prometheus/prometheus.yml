# A whole configuration for one machine. To add ordwatch to your own, copy the rule file's line
# and the job. Keep the job's name: the rules and dashboards find the daemon by it.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - ordwatch.rules.yml

scrape_configs:
  - job_name: ordwatch
    static_configs:
      - targets: ["127.0.0.1:19720"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]
