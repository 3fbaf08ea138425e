apiVersion: 1
providers:
  - name: ordwatch
    folder: ordwatch
    type: file
    options:
      path: /etc/grafana/dashboards/ordwatch
