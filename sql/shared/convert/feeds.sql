-- The guard of id_feed names its key's generator. So it comes off before a conversion of that key,
-- and is made anew after it.

CREATE FUNCTION idgen_private.convert_feeds(job idgen_private.convert_job)
RETURNS TABLE (tbl regclass, col name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel, attname FROM unnest(job.columns)
    WHERE (is_narrow OR is_key AND job.sets_default)
      AND attname = (idgen_private.feed_guarded_key(rel)).col
$$;
COMMENT ON FUNCTION idgen_private.convert_feeds IS 'the guarded keys that a conversion changes';

CREATE FUNCTION idgen_private.convert_guard_triggers(job idgen_private.convert_job) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT oid FROM idgen_private.convert_feeds(job), idgen_private.feed_all_triggers(tbl))
$$;
COMMENT ON FUNCTION idgen_private.convert_guard_triggers IS 'the triggers of those guards';

CREATE FUNCTION idgen_private.convert_replan_polls(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT idgen_private.feed_replan(%L);', rel) FROM unnest(job.columns)
    WHERE is_narrow AND (idgen_private.feed_guarded_key(rel)).tbl IS NOT NULL
    LIMIT 1
$$;
COMMENT ON FUNCTION idgen_private.convert_replan_polls IS
    'the statement that has calls of id_poll planned again, if a guarded table is widened';

CREATE FUNCTION idgen_private.convert_guard_ddl(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s(%L, col => %L);', '@extschema@.id_feed', tbl, col)
    FROM idgen_private.convert_feeds(job)
    UNION ALL
    SELECT idgen_private.convert_replan_polls(job)
$$;
COMMENT ON FUNCTION idgen_private.convert_guard_ddl IS 'the statements that bring the guards back';

-- A guard that is made anew would hide that rows may have been missed.
CREATE FUNCTION idgen_private.convert_feed_blockers(tables regclass[])
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('id_poll refuses %s: %s', key.tbl, problem),
           coalesce(remedy, format('Run %s.', idgen_private.feed_call(key.tbl)))
    FROM unnest(tables) AS rel, idgen_private.feed_guarded_key(rel) AS key,
         LATERAL (SELECT * FROM idgen_private.feed_first_fault(rel, key) WHERE key.tbl IS NOT NULL
                  UNION ALL
                  SELECT * FROM idgen_private.feed_unread_rows_fault(rel) WHERE key.tbl IS NOT NULL
                 ) AS fault
    WHERE problem IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_feed_blockers IS 'the guards that need attention first';
