-- How far a widening has come, for any role.

CREATE FUNCTION idgen_private.widen_progress(home name)
RETURNS TABLE (rows_done bigint, rows_total bigint)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(sum(rows_done), 0)::bigint,
           coalesce(sum(CASE WHEN next_block >= end_block THEN rows_done
                             WHEN rows_estimate > rows_done OR next_block <= 0 THEN rows_estimate
                             ELSE rows_done::numeric * end_block / next_block END), 0)::bigint
    FROM idgen_private.widen_parts(home)
$$;
COMMENT ON FUNCTION idgen_private.widen_progress IS 'the rows that are copied, and an estimate of all';

-- Counting a long log would hold up the work. Only its owner reads it at all, since that role
-- could have put a view with its own code in its place.
CREATE FUNCTION idgen_private.widen_backlog(home name, part idgen_private.widen_part) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    log oid := (SELECT oid FROM pg_class
                WHERE relnamespace = to_regnamespace(home) AND relname = 'log_' || part.rel);
    backlog oid := (SELECT oid FROM pg_class
                    WHERE relnamespace = to_regnamespace(home) AND relname = 'backlog_' || part.rel);
    entries bigint := pg_stat_get_live_tuples(log);
BEGIN
    IF idgen_private.widen_blocks(log) <= idgen_private.widen_short_blocks()
       AND (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = log) = current_user THEN
        entries := idgen_private.widen_entries(home, part);
    END IF;
    -- A block holds 185 entries, and a backlog is read twice.
    RETURN entries + coalesce(185 * (idgen_private.widen_blocks(backlog) - part.drained / 2), 0);
EXCEPTION WHEN lock_not_available OR syntax_error_or_access_rule_violation OR invalid_schema_name THEN
    RETURN entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_backlog IS 'about how many changes a twin still lacks';

CREATE FUNCTION @extschema@.id_widen_status()
RETURNS TABLE (
    tbl regclass, phase text, rows_done bigint, rows_total bigint, backlog bigint,
    waiting_for integer[], pid integer
)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT tbl, (work).phase, rows_done, rows_total,
           (SELECT coalesce(sum(idgen_private.widen_backlog(home, part)), 0)::bigint
            FROM idgen_private.widen_parts(home) part),
           ARRAY(SELECT DISTINCT unnest((work).waiting_for || pg_blocking_pids(worker))
                 FROM unnest(workers) worker ORDER BY 1),
           workers[1]
    FROM idgen_private.widen_works(), idgen_private.widen_progress(home),
         idgen_private.widen_workers(home) workers
    ORDER BY tbl
$$;
COMMENT ON FUNCTION @extschema@.id_widen_status() IS
    'each unfinished id_widen with its phase, its progress, the processes that it waits for, and its '
    'own, which is NULL if it has been stopped';
