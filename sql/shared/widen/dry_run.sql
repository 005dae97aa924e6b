-- What a dry run says.

CREATE FUNCTION idgen_private.widen_describe(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH copied AS MATERIALIZED (
        SELECT tbl, coalesce(pg_partition_root(tbl), tbl) AS root, pg_total_relation_size(tbl) AS bytes,
               CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages ELSE 150 END::numeric
               * idgen_private.widen_blocks(tbl) AS rows,
               (SELECT count(*) FROM pg_index WHERE indrelid = tbl) AS indexes,
               (SELECT count(*) FROM unnest(job.columns) WHERE rel = tbl AND is_narrow) AS columns
        FROM unnest(job.rewritten) tbl JOIN pg_class ON oid = tbl
    )
    SELECT 'Widens ' || string_agg(label, ', ') || '.'
    FROM (SELECT label FROM unnest(job.columns) WHERE is_narrow AND NOT is_inherited
          UNION ALL
          SELECT 'sequence ' || idgen_private.widen_narrow_sequences(job)) AS each
    UNION ALL
    SELECT 'preparing: makes an empty copy of each table, and a trigger that logs its changes'
    UNION ALL
    (SELECT format('copying: %s, %s with its indexes', root, pg_size_pretty(sum(bytes)))
     FROM copied GROUP BY root ORDER BY root)
    UNION ALL
    SELECT format('indexing: builds %s indexes, and analyzes', coalesce(sum(indexes), 0)) FROM copied
    UNION ALL
    SELECT 'catching up: replays the log, and waits for long transactions'
    UNION ALL
    SELECT 'swapping: stops all access for a moment, and rebuilds ' || cardinality(job.dependents)
           || ' dependent objects'
    UNION ALL
    SELECT format('validating: checks %s foreign keys', cardinality(job.foreign_keys))
    UNION ALL
    -- Each row gains a ctid, an index entry for that, and at most 8 bytes for each widened column.
    SELECT format('Needs about %s of free disk space, and writes up to twice as much WAL.',
           pg_size_pretty(ceil(
               coalesce(sum(bytes + rows * (32 + 8 * columns)), 0)
               + (SELECT coalesce(sum(pg_total_relation_size(rel)), 0) FROM unnest(job.dependents)
                  WHERE kind = 'materialized view'))))
    FROM copied
$$;
COMMENT ON FUNCTION idgen_private.widen_describe IS 'the notices of a dry run';
