global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

# Docker answers a service's name with the address of each running replica.
scrape_configs:
  - job_name: user-center
    dns_sd_configs:
      - {names: [user-center], type: A, port: 13890, refresh_interval: 10s}
  - job_name: service-center
    dns_sd_configs:
      - {names: [service-center], type: A, port: 12890, refresh_interval: 10s}
  - job_name: message-router
    dns_sd_configs:
      - {names: [message-router], type: A, port: 10890, refresh_interval: 10s}
  - job_name: heartbeat
    dns_sd_configs:
      - {names: [heartbeat], type: A, port: 11890, refresh_interval: 10s}
