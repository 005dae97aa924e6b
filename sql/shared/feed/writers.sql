-- A reader's wait for the transactions that are inserting. It asks for each one's advisory lock, so
-- the server wakes it as that one ends.
--
-- The table's own RowExclusiveLock would also name the writers. But SQL cannot wait for that lock without
-- stopping new writers, so a reader would have to sleep and look again. And pg_sleep lasts an hour longer
-- if the clock steps back by an hour.

CREATE FUNCTION idgen_private.feed_writer_name(class integer, lock_key oid) RETURNS text
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(min('process ' || held.pid), min('prepared transaction ' || quote_literal(gid)),
                    'a transaction')
    FROM pg_locks held
    LEFT JOIN (pg_locks own JOIN pg_prepared_xacts ON transaction = own.transactionid AND own.granted)
        ON own.virtualtransaction = held.virtualtransaction
    WHERE held.locktype = 'advisory' AND held.mode = 'ExclusiveLock'
      AND (held.classid, held.objid, held.objsubid) = (class::oid, lock_key, 2)
$$;
COMMENT ON FUNCTION idgen_private.feed_writer_name IS 'who holds a writer''s lock, for a message';

CREATE FUNCTION idgen_private.feed_is_blocking(writer integer) RETURNS boolean
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE waited_for (pid) AS (
        SELECT writer UNION SELECT unnest(pg_blocking_pids(pid)) FROM waited_for)
    SELECT pg_backend_pid() IN (TABLE waited_for)
$$;
COMMENT ON FUNCTION idgen_private.feed_is_blocking IS
    'whether a process waits for this one, directly or through others';

-- The server might end a deadlock by failing the writer. So the wait is made of parts that are
-- shorter than deadlock_timeout, and between them the reader looks for one and gives way.
CREATE FUNCTION idgen_private.feed_await_writer(tbl regclass, lock_key oid, writer integer) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class CONSTANT integer := idgen_private.feed_lock_class(tbl);
    part CONSTANT interval := greatest(current_setting('deadlock_timeout')::interval / 4, '1 ms');
    remaining interval := nullif(current_setting('lock_timeout')::interval, '0');
BEGIN
    LOOP
        IF pg_blocking_pids(writer) <> '{}' AND idgen_private.feed_is_blocking(writer) THEN
            RAISE deadlock_detected USING
                MESSAGE = format('process %s has inserted into %s, and waits for this transaction',
                                 writer, tbl),
                HINT = 'Poll again in a new transaction, before it locks what writers need.';
        END IF;
        BEGIN
            PERFORM set_config('lock_timeout',
                               ceil(1000 * extract(epoch FROM least(part, remaining)))::text, true);
            PERFORM pg_advisory_xact_lock_shared(class, lock_key::integer);
            RAISE SQLSTATE 'IDUND';  -- The rollback gives back the lock and the setting.
        EXCEPTION
            WHEN SQLSTATE 'IDUND' THEN RETURN;
            WHEN lock_not_available THEN remaining := remaining - part;
        END;
        IF remaining <= '0' THEN
            RAISE lock_not_available USING
                MESSAGE = format('id_poll gave up waiting for %s, which has inserted into %s',
                                 idgen_private.feed_writer_name(class, lock_key), tbl),
                DETAIL = format('lock_timeout is %s.', current_setting('lock_timeout')),
                HINT = 'Poll again with the same cursor. No later row is returned until that '
                       'transaction ends.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_await_writer IS 'waits for one writer, or until lock_timeout';

CREATE FUNCTION idgen_private.feed_await_writers(tbl regclass) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class oid := idgen_private.feed_lock_class(tbl);
BEGIN
    PERFORM idgen_private.feed_await_writer(tbl, objid, pid) FROM pg_locks
    WHERE classid = class AND locktype = 'advisory' AND objsubid = 2 AND mode = 'ExclusiveLock';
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
