-- A reader's wait for the transactions that are inserting. It asks for each one's advisory lock, so
-- the server wakes it, applies lock_timeout and finds deadlocks.

CREATE FUNCTION idgen_private.feed_refuse_writer(tbl regclass, lock_key oid) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    writer record;
BEGIN
    SELECT held.pid, (
        SELECT gid FROM pg_locks own JOIN pg_prepared_xacts ON transaction = own.transactionid
        WHERE own.virtualtransaction = held.virtualtransaction AND own.granted) AS gid
    INTO writer FROM pg_locks held
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'
      AND (classid, objid, objsubid) = (idgen_private.feed_lock_class(tbl)::oid, lock_key, 2);
    RAISE lock_not_available USING
        MESSAGE = format('id_poll gave up waiting for %s, which has inserted into %s', coalesce(
            'process ' || writer.pid, 'prepared transaction ' || quote_literal(writer.gid),
            'a transaction'), tbl),
        DETAIL = format('lock_timeout is %s.', current_setting('lock_timeout')),
        HINT = 'Poll again with the same cursor. No later row is returned until that transaction ends.';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_writer IS 'raises the error for a wait that timed out';

CREATE FUNCTION idgen_private.feed_await_writers(tbl regclass) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class integer := idgen_private.feed_lock_class(tbl);
    lock_key oid;
BEGIN
    FOR lock_key IN
        SELECT objid FROM pg_locks
        WHERE classid = class::oid AND locktype = 'advisory' AND objsubid = 2 AND mode = 'ExclusiveLock'
    LOOP
        BEGIN
            PERFORM pg_advisory_xact_lock_shared(class, lock_key::integer);
            RAISE SQLSTATE 'IDUND';  -- The rollback gives the lock back.
        EXCEPTION
            WHEN SQLSTATE 'IDUND' THEN NULL;
            WHEN lock_not_available THEN PERFORM idgen_private.feed_refuse_writer(tbl, lock_key);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_await_writers IS
    'waits for the transactions that have begun an insert into a table';

CREATE FUNCTION idgen_private.feed_has_written(tbl regclass) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_locks
                   WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'
                     AND relation IN (SELECT idgen_private.convert_family(tbl)::oid))
$$;
COMMENT ON FUNCTION idgen_private.feed_has_written IS 'whether this transaction has written to a table';
