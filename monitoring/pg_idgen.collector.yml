# A collector for sql_exporter (github.com/burningalchemist/sql_exporter). Name it in the exporter's
# collector_files and collectors, with one target for each database.
# See docs/operations/monitoring.md.
#
# prometheus-sql-exporter.yml gives the same metrics, and has the reason for the prefix sql_.
collector_name: pg_idgen
min_interval: 5m

metrics:
  - metric_name: sql_idgen_finding_time_seconds
    help: When snowflake_check() gave a finding, as Unix time. Each check gives severity="none".
    type: gauge
    key_labels: [db, severity, object]
    values: [time]
    query: |
      SELECT current_database()::text AS db, severity, object, date_part('epoch', now()) AS time
      FROM (SELECT severity, object FROM snowflake_check() UNION SELECT 'none', '') AS finding

  - metric_name: sql_idgen_used_ratio
    help: How much of its range or its layout's life a key has used, from 0 to 1.
    type: gauge
    key_labels: [db, object, bound]
    values: [used]
    query_ref: headroom

  - metric_name: sql_idgen_remaining_values
    help: How many more values a key can take.
    type: gauge
    key_labels: [db, object, bound]
    values: [remaining]
    query_ref: headroom

  - metric_name: sql_idgen_end_time_seconds
    help: When a key's layout, column or partitions end, as Unix time.
    type: gauge
    key_labels: [db, object, bound]
    values: [ends_at]
    query_ref: headroom

queries:
  - query_name: headroom
    query: |
      SELECT current_database()::text AS db, bound,
             (pg_identify_object('pg_class'::regclass, tbl, 0)).identity || '.' || quote_ident(col) AS object,
             used, remaining::float8, date_part('epoch', ends_at) AS ends_at
      FROM id_headroom()
