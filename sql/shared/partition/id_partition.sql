-- The settings after search_path put periods in UTC, and keep statements and messages in one
-- spelling. lock_timeout stays the caller's.
CREATE FUNCTION @extschema@.id_partition(
    tbl regclass,
    every interval,
    ahead interval,
    keep interval DEFAULT NULL,
    dry_run boolean DEFAULT false,
    drop_old boolean DEFAULT false,
    refreshes_subscriptions boolean DEFAULT false
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET TimeZone = 'UTC'
SET DateStyle = ISO
SET IntervalStyle = postgres
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    missing text := CASE WHEN tbl IS NULL THEN 'tbl'
                         WHEN every IS NULL THEN 'every'
                         WHEN ahead IS NULL THEN 'ahead'
                         WHEN dry_run IS NULL THEN 'dry_run'
                         WHEN drop_old IS NULL THEN 'drop_old'
                         WHEN refreshes_subscriptions IS NULL THEN 'refreshes_subscriptions' END;
    plan idgen_private.partition_plan;
BEGIN
    -- A scheduled job that did nothing in silence would be noticed only when inserts fail.
    IF missing IS NOT NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_partition is NULL', missing),
            HINT = 'Only keep may be NULL.';
    END IF;
    PERFORM idgen_private.partition_check_intervals(every, ahead, keep);
    PERFORM idgen_private.partition_check_table(tbl);

    LOOP
        plan := idgen_private.partition_plan_of(tbl, every, ahead, keep, dry_run, drop_old,
                                                refreshes_subscriptions);
        EXIT WHEN dry_run;
        BEGIN
            PERFORM idgen_private.partition_run(plan);
            EXIT;
        EXCEPTION
            WHEN SQLSTATE 'IDNEW' THEN
                NULL;  -- Someone has changed the table meanwhile, so it needs a new plan.
            WHEN lock_not_available THEN
                IF current_setting('lock_timeout') <> '0' THEN
                    RAISE;
                END IF;
                -- Retiring waits for every reader, and new partitions must not wait with it.
                PERFORM idgen_private.partition_warn(format('the past of %s', tbl), SQLERRM, NULL);
                keep := NULL;
        END;
    END LOOP;

    RETURN QUERY
    SELECT unnest(statements) FROM unnest(plan.retiring)
    WHERE dry_run OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = part)
    UNION ALL
    SELECT unnest(plan.creating);
END
$$;
COMMENT ON FUNCTION @extschema@.id_partition(
    regclass, interval, interval, interval, boolean, boolean, boolean
) IS
    'makes the coming partitions of a table that is partitioned by a Snowflake or v7 key, and '
    'retires old ones; returns the DDL that it ran, or with dry_run would run';
