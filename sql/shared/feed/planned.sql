-- Most polls find nothing new, and the catalog's checks would be most of their cost. PL/pgSQL plans
-- id_poll once for each row type, and the planner then calls these IMMUTABLE functions and keeps their
-- results. It plans again after any DDL on a table that is a regclass constant of the plan
-- (fix_expr_common in optimizer/plan/setrefs.c).
--
-- DDL that commits in the midst of planning can go unnoticed. So a poll that has rows to return
-- relies on no kept key.

CREATE FUNCTION idgen_private.feed_table_of(rows anyelement) RETURNS regclass
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT typrelid FROM pg_type WHERE oid = pg_typeof($1)
$$;
COMMENT ON FUNCTION idgen_private.feed_table_of IS 'the relation of a row type; 0 for another type';

-- Being VOLATILE, this sees the catalog as it is now, but only at READ COMMITTED. A partitioned table
-- gets no key, because DDL on one of its partitions would renew no plan.
CREATE FUNCTION idgen_private.feed_sound_key(tbl regclass) RETURNS idgen_private.feed_key
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT key FROM idgen_private.feed_guarded_key(tbl) AS key
    WHERE pg_partition_root($1) IS NULL AND idgen_private.feed_first_fault($1, key) IS NULL
      AND current_setting('transaction_isolation') = 'read committed'
$$;
COMMENT ON FUNCTION idgen_private.feed_sound_key IS
    'the key of a table that has no partitions and no fault; otherwise NULL';

CREATE FUNCTION idgen_private.feed_planned_key(rows anyelement) RETURNS idgen_private.feed_key
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.feed_sound_key(idgen_private.feed_table_of($1));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_planned_key IS 'feed_sound_key, for the planner to keep';
