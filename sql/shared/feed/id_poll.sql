-- `key` is the one that the plan has kept (planned.sql), or NULL.
CREATE FUNCTION idgen_private.feed_to_read(
    row_type regtype, max_rows integer, tbl regclass, key idgen_private.feed_key
) RETURNS idgen_private.feed_key
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault idgen_private.feed_fault;
BEGIN
    IF (max_rows >= 0 AND tbl <> 0) IS NOT TRUE THEN
        PERFORM idgen_private.feed_refuse_arguments(row_type, max_rows);
    ELSIF pg_is_in_recovery() THEN
        fault := ('this server is a standby, which cannot see who is inserting', 'Poll on the primary.');
    ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        fault := (format('a transaction at %s cannot see the rows that it has waited for',
                         upper(current_setting('transaction_isolation'))),
                  'Poll in a transaction of its own, after BEGIN ISOLATION LEVEL READ COMMITTED.');
    ELSIF pg_current_xact_id_if_assigned() IS NOT NULL AND idgen_private.feed_has_written(tbl) THEN
        fault := ('this transaction has already written to it',
                  'Poll first and write afterwards, or commit before the next poll.');
    ELSIF key.tbl IS NOT NULL THEN
        fault := idgen_private.feed_source_fault(ARRAY[tbl], key.seq);
    ELSE
        key := idgen_private.feed_guarded_key(tbl);
        fault := idgen_private.feed_first_fault(tbl, key);
    END IF;
    IF fault.problem IS NOT NULL THEN
        PERFORM idgen_private.feed_refuse('poll', tbl, fault);
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_to_read IS 'the key by which id_poll reads, or its error';

-- A partitioned table has no planned key, so it has just been checked.
CREATE FUNCTION idgen_private.feed_confirm(key idgen_private.feed_key) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    present idgen_private.feed_key;
BEGIN
    IF pg_partition_root(key.tbl) IS NOT NULL THEN
        RETURN key;
    END IF;
    present := idgen_private.feed_guarded_key(key.tbl);
    IF present.col <> key.col THEN
        RAISE datatype_mismatch;  -- see feed_refuse_if_changed
    END IF;
    PERFORM idgen_private.feed_refuse('poll', key.tbl, idgen_private.feed_first_fault(key.tbl, present));
    RETURN present;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_confirm IS 'a planned key as the catalog now has it, or the error';

CREATE FUNCTION idgen_private.feed_refuse_arguments(row_type regtype, max_rows integer) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF max_rows IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'argument max_rows of id_poll is NULL', HINT = 'Only after may be NULL.';
    ELSIF max_rows < 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('max_rows is negative: %s', max_rows),
            HINT = 'Give the most rows that one call may return.';
    END IF;
    RAISE wrong_object_type USING
        MESSAGE = format('%s is not the row type of a table', row_type),
        HINT = 'Write the table as a cast, as in id_poll(NULL::outbox, 0).';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_arguments IS
    'raises the error for bad arguments of id_poll';

-- id_widen replaces the table, and a conversion changes its columns, while a call may be under way.
CREATE FUNCTION idgen_private.feed_refuse_if_changed(row_type regtype, state text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF state = '42804' OR NOT EXISTS (SELECT FROM pg_type WHERE oid = row_type) THEN
        RAISE serialization_failure USING
            MESSAGE = 'the table has changed during this call of id_poll',
            HINT = 'Poll again with the same cursor.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_if_changed IS
    'raises a clear error in the place of one that comes from an outdated row type';

-- This has no SET clause, because the table's policies may rely on the caller's search_path. So each
-- name here is qualified, and no operator is used.
CREATE FUNCTION @extschema@.id_poll(rows anyelement, after bigint, max_rows integer DEFAULT 1000)
RETURNS SETOF anyelement
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    row_type pg_catalog.regtype := pg_catalog.pg_typeof($1);
    key idgen_private.feed_key;
    newer pg_catalog.text;
    last pg_catalog.int8;
    page pg_catalog.text;
    keys pg_catalog.text;
    seen pg_catalog.int8[];
BEGIN
    -- CASE makes a constant of the row type, which planned.sql needs.
    key := idgen_private.feed_to_read(
        row_type, max_rows, idgen_private.feed_table_of(CASE WHEN false THEN $1 END),
        idgen_private.feed_planned_key(CASE WHEN false THEN $1 END));
    newer := pg_catalog.format(
        CASE WHEN after IS NULL THEN 'FROM %s t WHERE t.%I IS NOT NULL'
             ELSE 'FROM %s t WHERE t.%I OPERATOR(pg_catalog.>) $1' END, key.tbl, key.col);
    BEGIN
        IF pg_catalog.pg_partition_root(key.tbl) IS NOT NULL THEN
            PERFORM idgen_private.feed_refuse('poll', key.tbl, idgen_private.feed_attached_fault(
                key.tbl, idgen_private.feed_attached_with_rows(key)));
        END IF;
        EXECUTE pg_catalog.format('SELECT t.%I %s ORDER BY 1 DESC LIMIT 1', key.col, newer)
        INTO last USING after;
        -- The rollback frees the table. DDL would queue behind a reader that waits, and writers
        -- behind the DDL.
        IF last IS NOT NULL THEN
            RAISE SQLSTATE 'IDUND';
        END IF;
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        PERFORM idgen_private.feed_await_writers(key.tbl);
        key := idgen_private.feed_confirm(key);
        -- Without a unique index, a page must not end between two rows of one key.
        page := pg_catalog.format('%s AND t.%I OPERATOR(pg_catalog.<=) $2 ORDER BY t.%2$I '
                                  'FETCH FIRST $3 ROWS WITH TIES', newer, key.col);
        IF NOT idgen_private.feed_stands_alone(row_type) THEN
            keys := pg_catalog.format('SELECT t.%I::pg_catalog.int8 %s', key.col, page);
            seen := idgen_private.feed_keys_of_caller(keys, after, last, max_rows);
            last := idgen_private.feed_last_seen_key(keys, after, last, max_rows, seen);
        END IF;
        RETURN QUERY EXECUTE pg_catalog.concat('SELECT * ', page) USING after, last, max_rows;
    END;
    -- This locks the sequence, so it comes after the wait, and after the lock on the table.
    IF idgen_private.feed_is_ahead(key, greatest(last, after)) THEN
        PERFORM idgen_private.feed_refuse(
            'poll', key.tbl, idgen_private.feed_ahead_fault(key, greatest(last, after)));
    END IF;
EXCEPTION WHEN OTHERS THEN
    PERFORM idgen_private.feed_refuse_if_changed(row_type, SQLSTATE);
    RAISE;
END
$$;
COMMENT ON FUNCTION @extschema@.id_poll(anyelement, bigint, integer) IS
    'the rows of a guarded table above a key, in key order; no row can appear below them later';

-- A prepared call of id_poll depends on no table. It would go on reading one whose name another has
-- taken, and would fail for good after a change of type. Any change of a function renews the plans
-- that call it, and this one changes nothing else.
CREATE FUNCTION idgen_private.feed_replan(tbl regclass) RETURNS void
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relpersistence <> 't'
                 AND pg_has_role(session_user, relowner, 'MEMBER')) THEN
        ALTER FUNCTION @extschema@.id_poll(anyelement, bigint, integer) VOLATILE;
    END IF;
EXCEPTION WHEN internal_error THEN
    -- "tuple concurrently updated": another transaction has just done the same.
    ALTER FUNCTION @extschema@.id_poll(anyelement, bigint, integer) VOLATILE;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_replan IS
    'makes all connections plan their calls of id_poll again, for the owner of a table';
