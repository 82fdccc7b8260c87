apiVersion: 1
providers:
  - name: deskwire
    type: file
    options:
      path: /etc/grafana/dashboards
