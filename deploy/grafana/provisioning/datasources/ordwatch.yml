# The alert rules name this uid. Grafana takes the address from its environment.
apiVersion: 1
datasources:
  - name: ordwatch
    uid: ordwatch-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    jsonData:
      timeInterval: 15s
