-- The comments before the statements: what is locked, and for how long.

CREATE FUNCTION idgen_private.convert_costs(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH work AS MATERIALIZED (
        SELECT rel, note, pg_total_relation_size(rel) AS bytes,
               idgen_private.convert_in_citus(rel) AS in_citus
        FROM (SELECT unnest(job.rewritten), 'Rewrites %s (%s) under an ACCESS EXCLUSIVE lock.'
              UNION ALL
              (SELECT rel::regclass, 'Takes the same lock on %s, to check a foreign key again.'
               FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) rel
               WHERE oid = ANY (job.foreign_keys)
                 AND rel NOT IN (SELECT c.rel::oid FROM unnest(job.columns) c WHERE c.is_narrow)
               GROUP BY rel ORDER BY rel::regclass::text COLLATE "C")
              UNION ALL
              SELECT rel, 'Fills materialized view %s (%s) again.'
              FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d)
             ) AS each(rel, note)
    )
    SELECT format(note, rel, CASE WHEN in_citus THEN 'every shard'
                                  ELSE pg_size_pretty(bytes) || ' with indexes' END)
    FROM work
    UNION ALL
    -- Measured once on PostgreSQL 18.6, on two busy virtual CPUs of a 2.0 GHz Xeon: two million rows
    -- with a primary key (142 MB) took 9.4 s, for an estimate of 15 s.
    --
    -- Two cases do their work twice. A child table that inherits one narrow column and has another
    -- of its own is rewritten twice. A foreign key between Citus tables is checked twice if both its
    -- ends are widened.
    SELECT format('Holds its locks for roughly %s s, at 10 MB a second and 20 ms a table%s.',
                  ceil(sum(bytes) / (10 * 1024 ^ 2)::numeric + count(*) * 0.02),
                  CASE WHEN bool_or(in_citus) THEN ', plus the time for Citus''s shards' END)
    FROM work
    HAVING count(*) > 0
    UNION ALL
    SELECT 'Checks the rows against their foreign keys again, which a dry run does not.'
    WHERE job.foreign_keys IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_costs IS
    'a sentence on each table that widening rewrites or locks, on the time, and on foreign keys';
