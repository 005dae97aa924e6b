# Prometheus rules for the metrics of either exporter in this folder.
# See docs/operations/monitoring.md.
groups:
  - name: pg_idgen
    rules:
      - alert: IdgenError
        expr: sql_idgen_finding_time_seconds{severity="error"}
        labels:
          severity: critical
        annotations:
          summary: "snowflake_check() reports an error on {{ $labels.object }} in {{ $labels.db }}"
          description: Run SELECT * FROM snowflake_check() in that database for the cause and the remedy.

      # The wait lets a migration's locks pass.
      - alert: IdgenWarning
        expr: sql_idgen_finding_time_seconds{severity="warning"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "snowflake_check() warns of {{ $labels.object }} in {{ $labels.db }}"
          description: Run SELECT * FROM snowflake_check() in that database for the cause and the remedy.

      # The present rate is that of the last day, which evens out nightly jobs.
      - alert: IdgenKeyRunsOutWithin30Days
        expr: |
          sql_idgen_remaining_values{bound="integer"}
            + 30 * 86400 * deriv(sql_idgen_remaining_values{bound="integer"}[1d]) <= 0
          or sql_idgen_end_time_seconds{bound=~"integer|layout"} - time() < 30 * 86400
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.object }} in {{ $labels.db }} runs out within 30 days at the present rate"
          description: See SELECT * FROM id_headroom(). CALL id_widen makes an integer key bigint.

      # Silence is no all-clear. One exporter keeps its last values when a query fails, and the other
      # drops them. A database that has been removed on purpose stays in this alert for a day.
      - alert: IdgenCheckNotRunning
        expr: |
          time() - max_over_time(sql_idgen_finding_time_seconds{severity="none"}[1d]) > 20 * 60
          or absent_over_time(sql_idgen_finding_time_seconds{severity="none"}[20m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "snowflake_check() has not answered for 20 minutes in {{ or $labels.db \"any database\" }}"
          description: See that the exporter runs, and read its log.
