groups:
  - name: deskwire
    rules:
      - alert: RoleDown
        # A stopped container leaves Docker's DNS, so its `up` vanishes instead of falling to 0.
        expr: >-
          absent(up{job="user-center"} == 1) or absent(up{job="service-center"} == 1)
          or absent(up{job="message-router"} == 1) or absent(up{job="heartbeat"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node of one role answers. The Nodes panel of the dashboard shows which.

      - alert: UserCenterLost
        expr: max_over_time(deskwire_peers{state="lost"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The router stopped hearing a UserCenter that had not said goodbye.

      - alert: RequestsUnavailable
        expr: sum(rate(deskwire_refusals_total{code="unavailable"}[2m])) > 0.1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Clients get `unavailable`. Redis is down or nearly full, or the nodes are overloaded.

      - alert: DeliverySlow
        expr: histogram_quantile(0.99, sum by (le) (rate(deskwire_delivery_latency_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One message in a hundred takes over half a second. Look at NATS, Redis and the nodes' load.

      - alert: OutboxStuck
        expr: >-
          max by (queue) (deskwire_outbox_age_seconds) > 300
          and max by (queue) (deskwire_outbox_depth) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Jobs have waited five minutes in the {{ $labels.queue }} queue. Its destination is down or slow.

      - alert: OutboxGaveUp
        # A counter appears with its first value, which `increase` does not count.
        expr: >-
          increase(deskwire_outbox_jobs_total{outcome="given_up"}[15m]) > 0
          or (deskwire_outbox_jobs_total{outcome="given_up"}
          unless deskwire_outbox_jobs_total{outcome="given_up"} offset 15m)
        labels: {severity: warning}
        annotations:
          summary: Jobs of the {{ $labels.queue }} queue were dropped. The node's log says why.
