apiVersion: 1
providers:
  - {name: dogwood, type: file, options: {path: /etc/grafana/dashboards}}
