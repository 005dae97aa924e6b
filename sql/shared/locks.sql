-- Takes strong locks on tables that are in use, without failing or stalling their clients.
--
-- A request that waits makes every later client queue behind it. And if one of those holds a lock
-- that is requested next, the server ends that client's transaction after deadlock_timeout. So all
-- locks are taken in one short try, which gives them all back if one cannot be had.

CREATE FUNCTION idgen_private.lock_statement(rel regclass, mode text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN relkind IN ('r', 'p') AND has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
        THEN format('LOCK TABLE ONLY %s IN %s MODE', rel, mode)
        -- LOCK refuses a sequence, and on a view it would take every table under it. Naming the
        -- owner again takes the one relation, and changes nothing.
        WHEN relkind IN ('v', 'm', 'S') AND relpersistence <> 't' AND pg_has_role(relowner, 'USAGE')
        THEN format('ALTER %s %s OWNER TO %s',
                    CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'
                                 ELSE 'SEQUENCE' END, rel, relowner::regrole) END
    FROM pg_class WHERE oid = rel AND has_schema_privilege(relnamespace, 'USAGE')
$$;
COMMENT ON FUNCTION idgen_private.lock_statement IS
    'the statement that locks one relation, or NULL if the caller may not lock it';

-- No one order suits all clients, so the tries vary it. Views always come first, and a table before
-- its partitions, as in any query. Every second try stops the writers of all tables before it stops
-- any reader, which lets a writer finish the check of its foreign key.
CREATE FUNCTION idgen_private.lock_steps(relations regclass[], modes text[], try integer)
RETURNS TABLE (rel regclass, mode text, statement text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel, step.mode, statement
    FROM unnest(relations, modes) WITH ORDINALITY AS wanted (rel, mode, place),
         LATERAL (SELECT relkind FROM pg_class WHERE oid = rel OFFSET 0) AS class,
         LATERAL (SELECT 1, 'SHARE ROW EXCLUSIVE'
                  WHERE try % 2 = 0 AND wanted.mode = 'ACCESS EXCLUSIVE' AND relkind IN ('r', 'p')
                  UNION ALL
                  SELECT CASE WHEN relkind IN ('v', 'm') THEN 0 ELSE 2 END, wanted.mode
                 ) AS step (pass, mode),
         idgen_private.lock_statement(rel, step.mode) AS statement
    WHERE statement IS NOT NULL
    ORDER BY pass,
             CASE WHEN try > 2 AND pass > 0
                  THEN hashoidextended(coalesce(pg_partition_root(rel), rel), try) END,
             place
$$;
COMMENT ON FUNCTION idgen_private.lock_steps IS 'the lock statements of one try, in their order';

CREATE FUNCTION idgen_private.lock_conflicts(held_mode text, wanted_mode text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT held_mode <> ALL (CASE wanted_mode
        WHEN 'ACCESS EXCLUSIVE' THEN '{SIReadLock}'
        WHEN 'SHARE ROW EXCLUSIVE' THEN '{SIReadLock,AccessShareLock,RowShareLock}'
        ELSE '{SIReadLock,AccessShareLock,RowShareLock,RowExclusiveLock}' END::text[])
$$;
COMMENT ON FUNCTION idgen_private.lock_conflicts IS
    'whether a mode of pg_locks stands in the way of one that LOCK names';

CREATE FUNCTION idgen_private.lock_holders(rel regclass, wanted_mode text) RETURNS SETOF pg_locks
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_locks
    WHERE relation = rel AND granted AND pid IS DISTINCT FROM pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND idgen_private.lock_conflicts(mode, wanted_mode)
$$;
COMMENT ON FUNCTION idgen_private.lock_holders IS 'the locks of others that conflict with a mode';

-- Between two tries, nothing is held and nothing is requested that a client would queue behind.
CREATE FUNCTION idgen_private.lock_await_holders(
    rel regclass, wanted_mode text, pause interval, until timestamptz
) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holders pg_locks[] := ARRAY(SELECT h FROM idgen_private.lock_holders(rel, wanted_mode) h);
    in_the_way text[] := ARRAY(SELECT virtualtransaction FROM unnest(holders));
    stuck integer;
BEGIN
    PERFORM pg_sleep(extract(epoch FROM least(pause, until - clock_timestamp())));
    holders := ARRAY(SELECT h FROM idgen_private.lock_holders(rel, wanted_mode) h
                     WHERE virtualtransaction = ANY (in_the_way));
    IF cardinality(holders) = 0 THEN
        RETURN false;
    END IF;

    SELECT min(pid) INTO stuck FROM unnest(holders)
    WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid));
    IF stuck IS NOT NULL THEN
        RAISE deadlock_detected USING
            MESSAGE = format('process %s has locked %s, and waits for this transaction', stuck, rel),
            HINT = 'Make the call in a transaction of its own.';
    END IF;

    -- Autovacuum gives way only to a request that has waited for deadlock_timeout. This mode
    -- conflicts with its lock, and with no read or write.
    IF EXISTS (SELECT FROM unnest(holders) WHERE mode = 'ShareUpdateExclusiveLock') THEN
        BEGIN
            PERFORM set_config('lock_timeout', idgen_private.lock_wait_until(until), true);
            EXECUTE coalesce(idgen_private.lock_statement(rel, 'SHARE UPDATE EXCLUSIVE'), '');
            RAISE lock_not_available;
        EXCEPTION WHEN lock_not_available THEN
            NULL;
        END;
    END IF;

    WHILE clock_timestamp() < until AND EXISTS (
        SELECT FROM idgen_private.lock_holders(rel, wanted_mode)
        WHERE virtualtransaction = ANY (in_the_way)
    ) LOOP
        PERFORM pg_sleep(0.05);
    END LOOP;
    RETURN true;
END
$$;
COMMENT ON FUNCTION idgen_private.lock_await_holders IS
    'pauses, and then waits at most until a time for the transactions that stood in the way of a '
    'lock; tells whether any of them outlasted the pause';

CREATE FUNCTION idgen_private.lock_wait_until(until timestamptz) RETURNS text
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(ceil(1000 * extract(epoch FROM until - clock_timestamp())), 1)::text
$$;
COMMENT ON FUNCTION idgen_private.lock_wait_until IS 'the lock_timeout that ends at a time';

-- `modes` has SHARE UPDATE EXCLUSIVE, SHARE ROW EXCLUSIVE or ACCESS EXCLUSIVE for each relation.
-- Those that the caller may not lock are passed over. The statements of `then_run` are part of each
-- try, so a lock that they take beyond those cannot stall anyone either.
-- The caller's lock_timeout, or else `patience`, limits all tries together.
CREATE FUNCTION idgen_private.take_locks(
    relations regclass[], modes text[], then_run text[] DEFAULT '{}', patience interval DEFAULT NULL,
    longest_try interval DEFAULT least(current_setting('deadlock_timeout')::interval, '1 s') * 0.4
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz :=
        clock_timestamp() + coalesce(nullif(callers_timeout::interval, '0'), patience);
    try integer := 0;
    length interval := longest_try / 4;
    slow_tries integer := 0;
    ends timestamptz;
    rel regclass;
    mode text;
    statement text;
BEGIN
    LOOP
        try := try + 1;
        ends := NULL;
        BEGIN
            FOR rel, mode, statement IN
                SELECT * FROM idgen_private.lock_steps(relations, modes, try)
                UNION ALL
                SELECT NULL, NULL, unnest(then_run)
            LOOP
                ends := coalesce(ends, least(clock_timestamp() + length, deadline));
                PERFORM set_config('lock_timeout', idgen_private.lock_wait_until(ends), true);
                EXECUTE statement;
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            NULL;
        END;

        -- The clients get as long as they were stopped. If those in the way are done by then, they
        -- were waiting for the try itself, and many short tries find a gap soonest. Slower
        -- transactions need a longer one, and so does a lock of `then_run`, whose holder is unknown.
        IF idgen_private.lock_await_holders(
               rel, mode, length * CASE WHEN rel IS NULL THEN slow_tries + 1 ELSE 1 END,
               least(clock_timestamp() + least(slow_tries + 1, 10) * interval '1 s', deadline))
           OR rel IS NULL
        THEN
            length := least(length * 2, longest_try);
            slow_tries := slow_tries + 1;
        ELSE
            length := greatest(length / 2, longest_try / 40);
        END IF;
        IF clock_timestamp() >= deadline THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not lock %s in time', coalesce(rel::text, 'a table')),
                HINT = 'Call again later, or with a higher lock_timeout. Long transactions show in '
                       'pg_stat_activity.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.take_locks IS
    'takes a set of locks in short tries, so that no client deadlocks with it or waits long';
