-- Tables that id_feed has guarded.

CREATE FUNCTION idgen_private.guarded_tables() RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A former partition, or a table whose guard is off, may have a statement trigger alone.
    SELECT DISTINCT tgrelid::regclass FROM pg_trigger
    WHERE tgfoid = 'idgen_private.feed_guard'::regproc AND tgtype & 1 = 1 AND tgparentid = 0
      AND NOT pg_is_other_temp_schema((SELECT relnamespace FROM pg_class WHERE oid = tgrelid))
$$;
COMMENT ON FUNCTION idgen_private.guarded_tables IS 'the tables that have a guard, or a part of one';

CREATE FUNCTION idgen_private.check_feeds(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH feed AS MATERIALIZED (
        SELECT tbl, idgen_private.feed_guarded_key(tbl) AS key,
               format('Run %s.', idgen_private.feed_call(tbl)) AS again
        FROM idgen_private.guarded_tables() AS tbl
    )
    SELECT 'error', tbl::text, 'id_poll refuses it: ' || problem, coalesce(remedy, again)
    FROM feed, idgen_private.feed_first_fault(tbl, key) WHERE problem IS NOT NULL
    UNION ALL
    SELECT 'error', tbl::text,
           format('the default of %I has changed since id_feed, so its guard may refuse every insert',
                  (key).col), again
    FROM feed WHERE (key).col IS NOT NULL AND NOT EXISTS (
        SELECT FROM idgen_private.feed_candidates(tbl) AS candidate
        WHERE candidate IS NOT DISTINCT FROM key)
    UNION ALL
    SELECT 'error', tbl::text,
           format('the owner of pg_idgen may not read %s for the table''s readers and writers',
                  (key).seq), again
    FROM feed WHERE EXISTS (SELECT FROM idgen_private.feed_grant_ddl(key) AS ddl WHERE ddl ~ '^GRANT SEL')
    UNION ALL
    SELECT 'warning', tbl::text,
           format('%s added by hand since id_feed, so the guard refuses inserts that name %s',
                  CASE count(*) WHEN 1 THEN format('partition %s was', min(part::text))
                                ELSE format('%s partitions were', count(*)) END,
                  CASE count(*) WHEN 1 THEN 'it' ELSE 'them' END), again
    FROM feed, idgen_private.feed_unprepared_partitions(tbl) AS part
    GROUP BY tbl, again
$$;
COMMENT ON FUNCTION idgen_private.check_feeds IS 'guards that are disabled, out of date or bypassed';

-- This reads rows, so it is a topic of its own, which a lock or a missing privilege may end.
CREATE FUNCTION idgen_private.check_attached_rows(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', tbl::text, 'id_poll refuses it: ' || problem, remedy
    FROM idgen_private.guarded_tables() AS tbl, idgen_private.feed_unread_rows_fault(tbl)
    WHERE problem IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_attached_rows IS
    'partitions that brought rows to a guarded table';
