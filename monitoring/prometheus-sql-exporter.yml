# A configuration for the other sql_exporter (github.com/justwatchcom/sql_exporter), which Debian and
# Ubuntu package as prometheus-sql-exporter. List each database under connections.
# See docs/operations/monitoring.md.
#
# This exporter puts sql_ before each name, and takes no NULL for a value.
jobs:
  - name: pg_idgen
    interval: 5m
    connections:
      - postgres://monitor@localhost:5432/shop?sslmode=disable
    startup_sql:
      - SET statement_timeout = '1min'
    queries:
      - name: idgen_finding_time_seconds
        help: When snowflake_check() gave a finding, as Unix time. Each check gives severity="none".
        labels: [db, severity, object]
        values: [time]
        query: |
          SELECT current_database()::text AS db, severity, object, date_part('epoch', now()) AS time
          FROM (SELECT severity, object FROM snowflake_check() UNION SELECT 'none', '') AS finding

      - name: idgen_used_ratio
        help: How much of its range or its layout's life a key has used, from 0 to 1.
        labels: [db, object, bound]
        values: [used]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS db, bound, used,
                 (pg_identify_object('pg_class'::regclass, tbl, 0)).identity || '.' || quote_ident(col) AS object
          FROM id_headroom() WHERE used IS NOT NULL

      - name: idgen_remaining_values
        help: How many more values a key can take.
        labels: [db, object, bound]
        values: [remaining]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS db, bound, remaining::float8,
                 (pg_identify_object('pg_class'::regclass, tbl, 0)).identity || '.' || quote_ident(col) AS object
          FROM id_headroom() WHERE remaining IS NOT NULL

      - name: idgen_end_time_seconds
        help: When a key's layout, column or partitions end, as Unix time.
        labels: [db, object, bound]
        values: [ends_at]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS db, bound, date_part('epoch', ends_at) AS ends_at,
                 (pg_identify_object('pg_class'::regclass, tbl, 0)).identity || '.' || quote_ident(col) AS object
          FROM id_headroom() WHERE ends_at IS NOT NULL
