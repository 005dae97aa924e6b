-- What the guard's triggers call. All of the work is in their WHEN conditions: those follow a renamed
-- column or sequence, see the row as it is stored, and queue no event. Dumps hold the names and
-- arguments of the functions that triggers.sql writes into them.
--
-- To SET search_path would double the cost of those that run for each row. Their operators are in
-- functions with a RETURN body instead, whose names are bound as they are created.

CREATE FUNCTION idgen_private.feed_guard() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_guard IS 'marks a trigger as part of the guard of id_feed';

-- Outboxes often lock rows by (table's OID, key), so the OID is mixed with the letters "feed".
CREATE FUNCTION idgen_private.feed_lock_class(tbl regclass) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN tbl::integer # 1717921124;
COMMENT ON FUNCTION idgen_private.feed_lock_class IS
    'the first key of the advisory locks that the writers of a table hold';

CREATE FUNCTION idgen_private.feed_root(member regclass) RETURNS regclass
LANGUAGE sql STABLE RETURN coalesce(pg_partition_root(member), member);
COMMENT ON FUNCTION idgen_private.feed_root IS 'the table that a partition belongs to, or the table';

CREATE FUNCTION idgen_private.feed_try_lock(tbl regclass, try integer) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN pg_try_advisory_xact_lock(idgen_private.feed_lock_class(tbl), hashint8(txid_current()) # try);
COMMENT ON FUNCTION idgen_private.feed_try_lock IS
    'takes an advisory lock that is this transaction''s own';

-- Readers wait for this lock. Each transaction has its own, and takes another rather than wait.
CREATE FUNCTION idgen_private.feed_lock(member regclass) RETURNS regclass
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    tbl pg_catalog.regclass := idgen_private.feed_root(member);
    try pg_catalog.int4 := 0;
BEGIN
    WHILE NOT idgen_private.feed_try_lock(tbl, try) LOOP
        try := pg_catalog.int4inc(try);
    END LOOP;
    RETURN tbl;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_lock IS
    'tells readers that this transaction inserts into a table or its partition, and gives the table';

-- A setting holds the floor: 16 digits that stand for the client's statement, and then the key. A
-- rollback to a savepoint takes it back together with the lock.
CREATE FUNCTION idgen_private.feed_floor_name(tbl regclass) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'idgen_feed.floor_' || tbl::oid::text;
COMMENT ON FUNCTION idgen_private.feed_floor_name IS 'the setting that holds a table''s floor';

CREATE FUNCTION idgen_private.feed_floor(tbl regclass) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN nullif(substr(current_setting(idgen_private.feed_floor_name(tbl), true), 17), '')::bigint;
COMMENT ON FUNCTION idgen_private.feed_floor IS 'the key that this statement''s keys must be above';

CREATE FUNCTION idgen_private.feed_statement() RETURNS text
LANGUAGE sql STABLE RETURN encode(timestamptz_send(statement_timestamp()), 'hex');
COMMENT ON FUNCTION idgen_private.feed_statement IS '16 digits that tell one statement from the next';

-- A function or trigger may insert while the outer statement has a key in hand, so the first floor
-- of a client's statement stays. Any floor from under the lock is safe.
CREATE FUNCTION idgen_private.feed_set_floor(setting text, statement text, latest bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN CASE WHEN starts_with(current_setting(setting, true), statement) THEN false
            ELSE set_config(setting, statement || latest::text, true) IS NULL END;
COMMENT ON FUNCTION idgen_private.feed_set_floor IS 'stores a floor unless the statement has one; false';

CREATE FUNCTION idgen_private.feed_begin(tbl regclass, latest bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    setting pg_catalog.text := idgen_private.feed_floor_name(tbl);
    statement pg_catalog.text := idgen_private.feed_statement();
BEGIN
    RETURN idgen_private.feed_set_floor(setting, statement, latest);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_begin IS 'notes where the generator stood as an insert began';

CREATE FUNCTION idgen_private.feed_is_fresh(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN key > idgen_private.feed_floor(tbl) AND key <= latest AND (key # latest) & node_bits = 0;
COMMENT ON FUNCTION idgen_private.feed_is_fresh IS
    'whether the table''s generator has come to a key since the statement began';

CREATE FUNCTION idgen_private.feed_check_key(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN CASE WHEN idgen_private.feed_is_fresh(tbl, key, latest, node_bits) THEN false
                ELSE idgen_private.feed_refuse_key(tbl, key, latest, node_bits) END;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_key IS 'raises if a new key could land behind a cursor';

-- To refuse a subscription's rows would stop it. id_poll refuses such a table instead.
CREATE FUNCTION idgen_private.feed_is_applying() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('session_replication_role') <> 'replica' THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_stat_get_subscription(NULL) WHERE pid = pg_backend_pid());
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_applying IS 'whether this is a subscription''s worker';

-- An update that moves a row to another partition fires the triggers of a delete and an insert.
-- A key that its own statement has just deleted needs no check, since every snapshot has that row once.
CREATE FUNCTION idgen_private.feed_note_name(tbl regclass) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'idgen_feed.deleted_' || tbl::oid::text;
COMMENT ON FUNCTION idgen_private.feed_note_name IS 'the setting that holds a table''s last deleted key';

CREATE FUNCTION idgen_private.feed_note_delete(tbl regclass, key bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN pg_catalog.set_config(idgen_private.feed_note_name(tbl),
                                 pg_catalog.concat(idgen_private.feed_statement(), key), true) IS NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_note_delete IS 'lets this statement bring a deleted key back';

CREATE FUNCTION idgen_private.feed_is_moved(tbl regclass, key bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN pg_catalog.texteq(pg_catalog.current_setting(idgen_private.feed_note_name(tbl), true),
                             pg_catalog.concat(idgen_private.feed_statement(), key));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_moved IS 'whether this statement has just deleted the key';

CREATE FUNCTION idgen_private.feed_refuse_key(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault idgen_private.feed_fault;
BEGIN
    -- A table that has itself become a partition has no readers, until its new table is guarded.
    IF idgen_private.feed_is_applying() OR idgen_private.feed_root(tbl) <> tbl THEN
        RETURN false;
    END IF;
    -- As with a sequence that has been given a cache, the fault may not be the writer's.
    fault := idgen_private.feed_first_fault(tbl, idgen_private.feed_guarded_key(tbl));
    IF fault.problem IS NOT NULL THEN
        PERFORM idgen_private.feed_refuse(format('put key %s into', key), tbl, fault);
    ELSIF idgen_private.feed_floor(tbl) IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the guard of %s cannot tell when key %s was made', tbl, key),
            DETAIL = 'The statement changes a key, or inserts straight into a partition that was added '
                     'by hand.',
            HINT = format('Change no key. For such a partition, run %s as its owner.',
                          idgen_private.feed_call(tbl));
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('key %s of %s %s', coalesce(key::text, 'NULL'), tbl, CASE
            WHEN key IS NULL THEN 'has no place in the order'
            WHEN (key # latest) & node_bits <> 0 THEN 'is not of the table''s node'
            WHEN key > latest THEN 'is ahead of the table''s generator'
            ELSE 'was made before its statement began' END),
        DETAIL = 'id_feed guards this table, since id_poll could miss a row after such a key.',
        HINT = format('Leave the key to its default. If the default has changed, run %s. To load old '
                      'rows, first run SELECT %s(%L, false).', idgen_private.feed_call(tbl),
                      '@extschema@.id_feed', tbl);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_key IS
    'raises the error for a key that is not fresh; false where no poll can be misled by it';

CREATE FUNCTION idgen_private.feed_check_truncate(tbl regclass, latest bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF latest < idgen_private.feed_floor(tbl) AND NOT idgen_private.feed_is_applying() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the keys of %s cannot start again from %s', tbl, latest + 1),
            DETAIL = 'id_feed guards this table, and the new rows would land behind the cursors.',
            HINT = format('Leave out RESTART IDENTITY. If the readers start again too, first run '
                          'SELECT %s(%L, false).', '@extschema@.id_feed', tbl);
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_truncate IS 'raises if TRUNCATE has restarted the sequence';

CREATE FUNCTION idgen_private.feed_check_update(tbl regclass, old_key bigint, new_key bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF idgen_private.feed_is_applying() THEN
        RETURN false;
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('key %s of %s cannot be changed to %s', old_key, tbl,
                         coalesce(new_key::text, 'NULL')),
        DETAIL = 'id_feed guards this table, since id_poll would miss the row or return it twice.',
        HINT = 'Delete the row, and insert it again without a key.';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_update IS 'raises for an update that changes a key';
