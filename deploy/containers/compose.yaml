# The whole stack, with every port on this machine's loopback only. In this folder:
#   export ORDWATCH_MQTT_PASSWORD=... DRILL_PASSWORD=... GRAFANA_PASSWORD=...
#   docker compose up --build
name: ordwatch

services:
  mosquitto:
    image: eclipse-mosquitto:2.0
    restart: unless-stopped
    environment:
      ORDWATCH_MQTT_PASSWORD: ${ORDWATCH_MQTT_PASSWORD:?choose a password for the daemon}
      DRILL_PASSWORD: ${DRILL_PASSWORD:?choose a password for the source named drill}
    # Add a line here for each of your sources.
    command:
      - sh
      - -ec
      - |
        passwords=/etc/mosquitto/ordwatch.passwords
        install -o mosquitto -g mosquitto -m 600 /dev/null $$passwords
        mosquitto_passwd -b $$passwords ordwatch "$$ORDWATCH_MQTT_PASSWORD"
        mosquitto_passwd -b $$passwords drill "$$DRILL_PASSWORD"
        exec mosquitto -c /etc/mosquitto/mosquitto.conf
    volumes:
      - ./mosquitto.conf:/etc/mosquitto/mosquitto.conf:ro
      - ../mosquitto/ordwatch.conf:/etc/mosquitto/conf.d/ordwatch.conf:ro
      - ../mosquitto/ordwatch.acl:/etc/mosquitto/ordwatch.acl:ro
    ports: ["127.0.0.1:1883:1883"]

  ordwatch:
    build:
      context: ../..
      dockerfile: deploy/containers/Dockerfile
    restart: unless-stopped
    depends_on: [mosquitto]
    environment:
      ORDWATCH_MQTT_PASSWORD: ${ORDWATCH_MQTT_PASSWORD:?choose a password for the daemon}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes:
      - ./ordwatch.yaml:/etc/ordwatch/ordwatch.yaml:ro
      - ordwatch:/var/lib/ordwatch
    ports: ["127.0.0.1:19720:19720"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/ordwatch.rules.yml:/etc/prometheus/ordwatch.rules.yml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    volumes:
      - ../alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  # Alertmanager does the paging here, so Grafana's copy of the alert rules is not mounted.
  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for admin in Grafana}
    volumes:
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/dashboards:/etc/grafana/dashboards/ordwatch:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes:
  ordwatch:
  prometheus:
  alertmanager:
  grafana:
