CREATE FUNCTION idgen_private.feed_is_whole(key idgen_private.feed_key) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_guarded_key(key.tbl) IS NOT DISTINCT FROM key
       AND idgen_private.feed_first_fault(key.tbl, key) IS NULL
       AND NOT EXISTS (SELECT FROM idgen_private.feed_late_partitions(key.tbl))
       AND NOT EXISTS (SELECT FROM idgen_private.feed_unprepared_partitions(key.tbl))
       AND NOT EXISTS (SELECT FROM idgen_private.feed_grant_ddl(key))
$$;
COMMENT ON FUNCTION idgen_private.feed_is_whole IS 'whether id_feed has nothing to do for this key';

CREATE FUNCTION idgen_private.feed_plan(tbl regclass, enable boolean, col name) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key idgen_private.feed_key;
    clash text;
BEGIN
    IF NOT enable THEN
        IF EXISTS (SELECT FROM idgen_private.feed_triggers(tbl) WHERE tgparentid <> 0) THEN
            PERFORM idgen_private.feed_refuse('unguard', tbl, idgen_private.feed_first_fault(tbl, NULL));
        END IF;
        RETURN QUERY SELECT idgen_private.feed_drop_ddl(tbl);
        RETURN QUERY SELECT idgen_private.feed_reminder_ddl(idgen_private.feed_guarded_key(tbl));
        RETURN;
    END IF;

    -- A fault of the table itself says more than that it has no key.
    PERFORM idgen_private.feed_refuse('guard', tbl, fault)
    FROM idgen_private.feed_first_fault(tbl, NULL) AS fault WHERE remedy IS NOT NULL;
    key := idgen_private.feed_wanted_key(tbl, col);
    PERFORM idgen_private.feed_refuse('guard', tbl, fault)
    FROM idgen_private.feed_first_fault(tbl, key) AS fault WHERE remedy IS NOT NULL;

    SELECT format('%I ON %s', tgname, member) INTO clash
    FROM idgen_private.convert_family(tbl) AS member JOIN pg_trigger ON tgrelid = member
    WHERE tgname ~ '^id_feed_(begin|insert|update|delete|truncate)$'
          <> (tgfoid = 'idgen_private.feed_guard'::regproc) AND tgparentid = 0;
    IF FOUND THEN
        RAISE duplicate_object USING
            MESSAGE = format('trigger %s is in the way of the guard', clash),
            DETAIL = 'The guard''s triggers, and no others, are named id_feed_begin, id_feed_insert, '
                     'id_feed_update, id_feed_delete and id_feed_truncate.',
            HINT = format('Rename it, or run DROP TRIGGER %s.', clash);
    END IF;
    RETURN QUERY
    SELECT idgen_private.feed_create_ddl(key) WHERE NOT idgen_private.feed_is_whole(key);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_plan IS 'the statements of a call of id_feed, or its error';

-- Runs while the writers are stopped. The rows may be another node's, and so may deleted ones.
CREATE FUNCTION idgen_private.feed_pass_keys(key idgen_private.feed_key) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layout @extschema@.snowflake_layout := key.layout;
    read_latest text := 'SELECT ' || idgen_private.feed_latest_sql(key);
    latest bigint;
    highest bigint;
    has_null boolean;
BEGIN
    EXECUTE read_latest;  -- A clone is refused here, in the words that its inserts would get.
    IF key.pair = '' THEN
        PERFORM idgen_private.overtake(dc, worker, layout) FROM idgen_private.node_from_settings(layout);
    ELSIF key.pair IS NOT NULL THEN
        EXECUTE format('SELECT idgen_private.overtake(%s, $1)', key.pair) USING layout;
    END IF;
    EXECUTE read_latest INTO latest;

    EXECUTE format('SELECT max(%I), $1 AND EXISTS (SELECT FROM %s WHERE %1$I IS NULL) FROM %2$s',
                   key.col, key.tbl)
    INTO highest, has_null
    USING (SELECT NOT attnotnull FROM pg_attribute WHERE attrelid = key.tbl AND attname = key.col);
    IF has_null THEN
        PERFORM idgen_private.feed_refuse('guard', key.tbl, (
            'some of its rows have no key',
            format('Run UPDATE %s SET %I = DEFAULT WHERE %2$I IS NULL.', key.tbl, key.col)));
    ELSIF highest > latest THEN
        PERFORM idgen_private.feed_refuse('guard', key.tbl, idgen_private.feed_ahead_fault(key, highest));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_pass_keys IS
    'makes sure that each new key will be above those of the table';

CREATE FUNCTION idgen_private.feed_warn(key idgen_private.feed_key) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel regclass := idgen_private.feed_attached_with_rows(key);
BEGIN
    IF rel IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('partition %s was attached with rows', rel),
            HINT = 'A reader whose cursor is past their keys must read them by itself.';
    END IF;
    rel := idgen_private.expire_unindexed(key.tbl, key.col);
    IF rel IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('no index starts with %s.%I, so each poll reads the whole table',
                             rel, key.col),
            HINT = format('Run CREATE INDEX ON %s (%I).', rel, key.col);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_warn IS 'tells the caller of id_feed what it cannot fix';

CREATE FUNCTION @extschema@.id_feed(tbl regclass, enable boolean DEFAULT true, col name DEFAULT NULL)
RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = tbl);
    members regclass[] := ARRAY(SELECT idgen_private.convert_family(tbl));
    statements text[];
    statement text;
BEGIN
    IF tbl IS NULL OR enable IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_feed is NULL',
                             CASE WHEN tbl IS NULL THEN 'tbl' ELSE 'enable' END),
            HINT = 'Name a table, and give true or false.';
    ELSIF owner IS NULL THEN
        RAISE undefined_table USING
            MESSAGE = format('no table has the OID %s', tbl), HINT = 'Name the table.';
    ELSIF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', tbl),
            HINT = format('Call id_feed as %s, or as a member of it.', owner);
    ELSIF NOT EXISTS (SELECT FROM idgen_private.feed_plan(tbl, enable, col)) THEN
        RETURN;
    END IF;

    -- This may wait for another call, so it comes before the writers are stopped.
    PERFORM idgen_private.feed_replan(tbl) WHERE enable;
    -- This also waits for the writers that have inserted without the guard.
    PERFORM idgen_private.take_locks(members, array_fill(
        CASE WHEN enable THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END,
        ARRAY[cardinality(members)]));
    statements := ARRAY(SELECT idgen_private.feed_plan(tbl, enable, col));
    IF enable THEN
        PERFORM idgen_private.feed_pass_keys(key), idgen_private.feed_warn(key)
        FROM idgen_private.feed_wanted_key(tbl, col) AS key;
    END IF;
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.id_feed(regclass, boolean, name) IS
    'guards a table so that id_poll misses none of its rows, or takes the guard off; returns the DDL '
    'that it ran';
