# One Deskwire region. docs/deployment.md is the manual, and lists the variables.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-open-files: &open-files
  nofile: ${OPEN_FILES:-262144}

x-check-timing: &check-timing
  interval: 3s
  timeout: 5s
  retries: 5
  start_period: 60s

x-node: &node
  <<: *service
  # The `secrets` service builds it.
  image: ${SERVER_IMAGE:-deskwire:local}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  # For the socket of `deskwire --cmd`.
  tmpfs: ["/var/lib/deskwire:uid=10001,gid=10001"]
  ulimits: *open-files
  # Keep it longer than `drain_timeout_ms`, which is 8 s by default.
  stop_grace_period: ${STOP_GRACE:-15s}
  depends_on:
    nats: {condition: service_healthy}

x-settings: &settings ${SETTINGS_FILE:-./infra/deskwire.json}:/var/lib/deskwire/deskwire.json:ro

x-node-environment: &node-environment
  DESKWIRE_NATS_URL: nats://nats:4222
  DESKWIRE_NATS_PASSWORD_FILE: /run/secrets/nats-password
  # Passed on only if set.
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_RESOURCE_ATTRIBUTES:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-center-environment: &center-environment
  <<: *node-environment
  DESKWIRE_API_KEY_FILE: /run/secrets/api-key
  DESKWIRE_REDIS_IP: redis
  DESKWIRE_REDIS_PWD_FILE: /run/secrets/redis-password
  DESKWIRE_ATTACHMENT_STORE: ${ATTACHMENT_STORE:-/var/lib/attachments}
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_REGION:
  AWS_ENDPOINT_URL:
  AWS_ALLOW_HTTP:
  DESKWIRE_ENABLE_PROXY_PROTOCOL: "true"
  DESKWIRE_TRUSTED_PROXIES: ${PROXY_NET:-10.213.88}.2/32

services:
  haproxy:
    <<: *service
    image: ${HAPROXY_IMAGE:-haproxy:3.2.6}
    entrypoint: [haproxy, -W, -db, -f, /usr/local/etc/haproxy/haproxy.cfg]
    environment:
      TLS_PEM: ${TLS_PEM:-}
    volumes:
      - ./infra/haproxy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - haproxy-secrets:/run/secrets:ro
    ports:
      - ${PUBLIC_IP:-0.0.0.0}:${USER_TCP_PORT:-16888}:16888
      - ${PUBLIC_IP:-0.0.0.0}:${USER_WS_PORT:-26888}:26888
      - ${PUBLIC_IP:-0.0.0.0}:${ENGINEER_TCP_PORT:-36888}:36888
      - ${PUBLIC_IP:-0.0.0.0}:${ENGINEER_WS_PORT:-46888}:46888
      - 127.0.0.1:${API_PORT:-13890}:13890
      - 127.0.0.1:${STATS_PORT:-8099}:8099
    networks:
      proxy:
        ipv4_address: ${PROXY_NET:-10.213.88}.2
    # Docker would ask the outside world for the name of a service that has no container running.
    dns: 127.0.0.1
    cap_drop: [ALL]
    ulimits: *open-files
    # The image's own signal waits for clients to leave, which they never do.
    stop_signal: SIGTERM
    healthcheck:
      <<: *check-timing
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8099"]
    depends_on:
      secrets: {condition: service_completed_successfully}

  user-center:
    <<: *node
    command: [user-center]
    deploy:
      replicas: ${USER_CENTERS:-2}
    environment:
      <<: *center-environment
      DESKWIRE_NATS_USER: user-center
      DESKWIRE_PUBLIC_WS_PORT: ${USER_WS_PORT:-26888}
    volumes: [*settings, "attachments:/var/lib/attachments", "user-center-secrets:/run/secrets:ro"]
    networks: [default, proxy]
    healthcheck:
      <<: *check-timing
      test: [CMD, deskwire, health, user-center]
    depends_on:
      nats: {condition: service_healthy}
      redis: {condition: service_healthy}

  service-center:
    <<: *node
    command: [service-center]
    deploy:
      replicas: ${SERVICE_CENTERS:-2}
    environment:
      <<: *center-environment
      DESKWIRE_NATS_USER: service-center
      DESKWIRE_PUBLIC_WS_PORT: ${ENGINEER_WS_PORT:-46888}
      DESKWIRE_DB_HOST: mariadb
      DESKWIRE_DB_NAME: deskwire
      DESKWIRE_DB_USER: deskwire
      DESKWIRE_DB_PASSWORD_FILE: /run/secrets/db-password
    volumes: [*settings, "attachments:/var/lib/attachments", "service-center-secrets:/run/secrets:ro"]
    networks: [default, proxy]
    healthcheck:
      <<: *check-timing
      # A standby is in good health, though not ready.
      test: [CMD, deskwire, health, service-center, --alive]
    depends_on:
      nats: {condition: service_healthy}
      redis: {condition: service_healthy}
      mariadb: {condition: service_healthy}

  message-router:
    <<: *node
    command: [message-router]
    environment:
      <<: *node-environment
      DESKWIRE_NATS_USER: message-router
    volumes: [*settings, "message-router-secrets:/run/secrets:ro"]
    healthcheck:
      <<: *check-timing
      test: [CMD, deskwire, health, message-router]

  heartbeat:
    <<: *node
    command: [heartbeat]
    environment:
      <<: *node-environment
      DESKWIRE_NATS_USER: heartbeat
    volumes: [*settings, "heartbeat-secrets:/run/secrets:ro"]
    ports:
      - ${PUBLIC_IP:-0.0.0.0}:${HEARTBEAT_PORT:-43210}:43210/udp
    healthcheck:
      <<: *check-timing
      test: [CMD, deskwire, health, heartbeat]

  nats:
    <<: *service
    image: ${NATS_IMAGE:-nats:2.11.8-alpine}
    entrypoint: [nats-server, --config, /etc/nats/nats.conf, --http_port, "8222"]
    user: "65534:65534"
    volumes:
      - ./infra/nats/nats.conf:/etc/nats/nats.conf:ro
      - nats-secrets:/etc/nats/secrets:ro
    cap_drop: [ALL]
    healthcheck:
      <<: *check-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    depends_on:
      secrets: {condition: service_completed_successfully}

  redis:
    <<: *service
    image: ${REDIS_IMAGE:-redis:7.4.6-bookworm}
    entrypoint: [redis-server, /usr/local/etc/redis/redis.conf, --maxmemory, "${REDIS_MAXMEMORY:-1gb}"]
    user: redis
    volumes:
      - ./infra/redis/redis.conf:/usr/local/etc/redis/redis.conf:ro
      - redis-secrets:/run/secrets:ro
      - redis-data:/data
    cap_drop: [ALL]
    ulimits: *open-files
    stop_grace_period: 60s
    healthcheck:
      <<: *check-timing
      test: REDISCLI_AUTH=$$(cat /run/secrets/redis-password) redis-cli ping | grep -q PONG
    depends_on:
      secrets: {condition: service_completed_successfully}

  mariadb:
    <<: *service
    image: ${MARIADB_IMAGE:-mariadb:10.11.14}
    environment:
      MARIADB_DATABASE: deskwire
      MARIADB_USER: deskwire
      MARIADB_PASSWORD_FILE: /run/secrets/db-password
      MARIADB_ROOT_PASSWORD_FILE: /run/secrets/db-root-password
    volumes:
      - mariadb-secrets:/run/secrets:ro
      - mariadb-data:/var/lib/mysql
    stop_grace_period: 60s
    healthcheck:
      <<: *check-timing
      # Over TCP, which the server that sets up a new database does not listen on.
      test: MYSQL_PWD=$$(cat /run/secrets/db-password) mariadb -h 127.0.0.1 -u deskwire -e 'SELECT 1' deskwire
    depends_on:
      secrets: {condition: service_completed_successfully}

  # Runs to its end before the others start.
  secrets:
    image: ${SERVER_IMAGE:-deskwire:local}
    build:
      context: .
      dockerfile: infra/Dockerfile
      args: [RUST_IMAGE, DEBIAN_IMAGE]
    entrypoint: [env]
    command: [sh, /make-secrets, /secrets, /tls.pem]
    user: root
    network_mode: none
    volumes:
      - ./infra/make-secrets:/make-secrets:ro
      - ${TLS_PEM:-/dev/null}:/tls.pem:ro
      - secrets:/secrets/kept
      - grafana-secrets:/secrets/grafana
      - haproxy-secrets:/secrets/haproxy
      - heartbeat-secrets:/secrets/heartbeat
      - mariadb-secrets:/secrets/mariadb
      - message-router-secrets:/secrets/message-router
      - nats-secrets:/secrets/nats
      - redis-secrets:/secrets/redis
      - service-center-secrets:/secrets/service-center
      - user-center-secrets:/secrets/user-center

  collector:
    <<: *service
    profiles: [observability]
    image: ${COLLECTOR_IMAGE:-otel/opentelemetry-collector:0.136.0}
    volumes:
      - ./infra/observability/collector.yml:/etc/otelcol/config.yaml:ro

  jaeger:
    <<: *service
    profiles: [observability]
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.11.0}
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
    ports:
      - 127.0.0.1:${JAEGER_PORT:-16686}:16686

  prometheus:
    <<: *service
    profiles: [observability]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    volumes:
      - ./infra/observability/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./infra/observability/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus-data:/prometheus
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    dns: 127.0.0.1
    healthcheck:
      <<: *check-timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    profiles: [observability]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.2.0}
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_SECURITY_SECRET_KEY__FILE: /run/secrets/grafana-key
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/deskwire.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./infra/observability/grafana/datasources.yml:/etc/grafana/provisioning/datasources/deskwire.yml:ro
      - ./infra/observability/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/deskwire.yml:ro
      - ./infra/observability/grafana/deskwire.json:/etc/grafana/dashboards/deskwire.json:ro
      - grafana-secrets:/run/secrets:ro
      - grafana-data:/var/lib/grafana
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    depends_on:
      secrets: {condition: service_completed_successfully}

networks:
  # HAProxy is on this one alone, so it cannot reach the data. Its address is outside the range that others get.
  proxy:
    ipam:
      config:
        - subnet: ${PROXY_NET:-10.213.88}.0/24
          ip_range: ${PROXY_NET:-10.213.88}.128/25
          gateway: ${PROXY_NET:-10.213.88}.1

volumes:
  attachments:
  redis-data:
  mariadb-data:
  prometheus-data:
  grafana-data:
  secrets:
  # Copies, so that each service can read only what it needs.
  grafana-secrets:
  haproxy-secrets:
  heartbeat-secrets:
  mariadb-secrets:
  message-router-secrets:
  nats-secrets:
  redis-secrets:
  service-center-secrets:
  user-center-secrets:
