-- Plans a call, and runs the plan under its locks.

CREATE TYPE idgen_private.partition_plan AS (
    key idgen_private.partition_key,
    made_for text,  -- see partition_state
    retiring idgen_private.partition_retirement[],
    creating text[]
);
COMMENT ON TYPE idgen_private.partition_plan IS 'what one call of id_partition has to do';

CREATE FUNCTION idgen_private.partition_state(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.partition_check_snapshot(tbl);
    SELECT concat(key, ARRAY(SELECT p FROM idgen_private.partition_list(key) p ORDER BY part),
                  idgen_private.feed_guarded_key(idgen_private.feed_root(tbl)))
    FROM idgen_private.partition_key_of(tbl) AS key
$$;
COMMENT ON FUNCTION idgen_private.partition_state IS 'a table''s key, partitions and guard, as one text';

-- The plan is made in a block that is rolled back, which frees its locks. Two calls that each kept
-- some could wait for each other for good.
CREATE FUNCTION idgen_private.partition_plan_of(
    tbl regclass, every interval, ahead interval, keep interval, dry_run boolean, drop_old boolean,
    refreshes_subscriptions boolean
) RETURNS idgen_private.partition_plan
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    plan idgen_private.partition_plan;
    clock timestamptz;
    newest_made text;
BEGIN
    -- This stops no read or write, but it waits for a call that is under way.
    IF NOT dry_run THEN
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
    END IF;
    plan.made_for := idgen_private.partition_state(tbl);
    plan.key := idgen_private.partition_key_of(tbl);
    clock := clock_timestamp();

    SELECT coalesce(array_agg(statement ORDER BY ordinality), '{}'),
           (array_agg(part ORDER BY ordinality DESC))[1]
    INTO plan.creating, newest_made
    FROM idgen_private.partition_create(plan.key, clock, every, ahead) WITH ORDINALITY;
    plan.creating := array_remove(plan.creating || idgen_private.partition_heed_subscribers(
        plan.key, newest_made, refreshes_subscriptions), NULL);

    plan.retiring := '{}';
    BEGIN
        plan.retiring := ARRAY(
            SELECT r FROM idgen_private.partition_retire(
                plan.key, clock, every, keep, dry_run, drop_old) r);
    EXCEPTION
        WHEN lock_not_available THEN RAISE;
        WHEN OTHERS THEN
            PERFORM idgen_private.partition_warn(format('the past of %s', tbl), SQLERRM, NULL);
    END;
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN plan;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_plan_of IS 'plans a call of id_partition';

-- What DETACH, DROP and ATTACH lock (commands/tablecmds.c). The tables that the foreign keys
-- reference come first and those that reference this one last, the order in which rows are written.
CREATE FUNCTION idgen_private.partition_locks(
    plan idgen_private.partition_plan, OUT relations regclass[], OUT modes text[]
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH linked (turn, rel) AS (
        SELECT 1, confrelid FROM pg_constraint WHERE contype = 'f' AND conrelid = (plan.key).tbl
        UNION
        SELECT 4, conrelid FROM pg_constraint WHERE contype = 'f' AND confrelid = (plan.key).tbl
    ), wanted (turn, rel, mode) AS (
        SELECT turn, rel, 'SHARE ROW EXCLUSIVE' FROM linked
        WHERE rel = (plan.key).tbl OR coalesce(pg_partition_root(rel), rel) = rel
        UNION ALL
        SELECT 2, (plan.key).tbl, 'SHARE UPDATE EXCLUSIVE'
        UNION ALL
        SELECT 3, partdefid, 'ACCESS EXCLUSIVE' FROM pg_partitioned_table
        WHERE partrelid = (plan.key).tbl AND partdefid <> 0
        UNION ALL
        SELECT 3, part, 'ACCESS EXCLUSIVE' FROM unnest(plan.retiring)
    )
    SELECT array_agg(rel::regclass ORDER BY turn, rel),
           array_agg(CASE WHEN cardinality(plan.retiring) > 0 THEN 'ACCESS EXCLUSIVE' ELSE mode END
                     ORDER BY turn, rel)
    FROM wanted
$$;
COMMENT ON FUNCTION idgen_private.partition_locks IS 'the locks that a plan needs';

CREATE FUNCTION idgen_private.partition_check_state(tbl regclass, expected text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF idgen_private.partition_state(tbl) <> expected THEN
        RAISE SQLSTATE 'IDNEW';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_state IS
    'raises IDNEW if a table has changed since its plan was made';

CREATE FUNCTION idgen_private.partition_run(plan idgen_private.partition_plan) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.take_locks(
        relations, modes,
        format('SELECT idgen_private.partition_check_state(%L, %L)', (plan.key).tbl, plan.made_for)
        || ARRAY(SELECT format('SELECT idgen_private.partition_retire_one(%L, %L)', plan.key, r)
                 FROM unnest(plan.retiring) r)
        || plan.creating,
        patience => CASE WHEN cardinality(plan.retiring) > 0 THEN interval '1 minute' END)
    FROM idgen_private.partition_locks(plan)
    WHERE cardinality(plan.retiring) + cardinality(plan.creating) > 0
$$;
COMMENT ON FUNCTION idgen_private.partition_run IS 'takes a plan''s locks, and runs it';
