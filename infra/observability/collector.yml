# Add your own backend as an exporter here, and name it in the pipelines.
receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 256
  batch:

exporters:
  otlphttp/jaeger:
    endpoint: http://jaeger:4318
  debug:
    verbosity: normal
  nop:

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlphttp/jaeger]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [debug]
    # Prometheus reads the same metrics from the nodes, which also tells it when one is down.
    metrics:
      receivers: [otlp]
      exporters: [nop]
