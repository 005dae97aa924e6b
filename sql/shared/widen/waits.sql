-- Whom a widening waits for. It waits between its transactions, so that it holds nothing meanwhile.

-- A transaction is named by its virtual ID, and a standby by its sender's process. A vacuum reads
-- nothing for users, and gives way when asked for its lock.
--
-- A standby without hot_standby_feedback cancels its old snapshots when rows are cleaned up here: see
-- widen_create_home. With such a standby, whatever holds the cleanup back is in the way too.
CREATE FUNCTION idgen_private.widen_in_the_way(call idgen_private.widen_call)
RETURNS TABLE (name text, pid integer)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH lock AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted),
         here AS (SELECT oid FROM pg_database WHERE datname = current_database()),
         has_silent_standby AS (
             SELECT EXISTS (
                 SELECT FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)
                 WHERE datid IS NULL AND a.backend_xmin IS NULL AND NOT EXISTS (
                     SELECT FROM pg_replication_slots WHERE active_pid = pid AND xmin IS NOT NULL)))
    SELECT virtualtransaction, coalesce(pid, 0) FROM lock
    WHERE pid IS DISTINCT FROM pg_backend_pid() AND (
        relation = ANY (call.wanted) AND database = (TABLE here)
        AND idgen_private.lock_conflicts(mode, call.mode)
        OR age(transactionid) >= age(call.barrier) AND (TABLE has_silent_standby))
    UNION
    SELECT CASE WHEN datid IS NULL THEN 'standby ' || pid ELSE virtualtransaction END, pid
    FROM pg_stat_activity LEFT JOIN lock USING (pid)
    WHERE age(backend_xmin) >= age(call.barrier) AND pid <> pg_backend_pid()
      AND (usesysid IS NOT NULL OR (TABLE has_silent_standby))
      AND (datid IS NULL OR datid = (TABLE here) AND locktype = 'virtualxid')
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    UNION
    SELECT 'slot ' || slot_name, coalesce(active_pid, 0) FROM pg_replication_slots
    WHERE age(xmin) >= age(call.barrier)
      AND (active AND slot_type = 'physical' OR (TABLE has_silent_standby))
$$;
COMMENT ON FUNCTION idgen_private.widen_in_the_way IS
    'those who hold a lock that the call wants, or a snapshot from before its barrier';

CREATE FUNCTION idgen_private.widen_await(
    INOUT call idgen_private.widen_call, wanted regclass[], mode text, barrier xid
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call.wanted := wanted;
    call.mode := mode;
    call.barrier := barrier;
    call.awaited := ARRAY(SELECT name FROM idgen_private.widen_in_the_way(call));
END
$$;
COMMENT ON FUNCTION idgen_private.widen_await IS
    'makes the next step wait for those who are in the way now, but not for later ones';

CREATE FUNCTION idgen_private.widen_still_awaited(call idgen_private.widen_call) RETURNS integer[]
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT DISTINCT pid FROM idgen_private.widen_in_the_way(call)
                 WHERE call.awaited <> '{}' AND name = ANY (call.awaited) ORDER BY pid)
$$;
COMMENT ON FUNCTION idgen_private.widen_still_awaited IS
    'the processes that the call still waits for; 0 is a prepared transaction';

-- Autovacuum gives way only after deadlock_timeout. The first try is short all the same, so that the
-- status soon says who is in the way.
CREATE FUNCTION idgen_private.widen_lock(call idgen_private.widen_call, relations regclass[], mode text)
RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
    SELECT idgen_private.take_locks(
        relations, array_fill(mode, ARRAY[cardinality(relations)]), longest_try => call.lock_wait,
        patience => call.lock_wait * 4 + CASE call.failed_tries WHEN 0 THEN interval '0'
                                         ELSE current_setting('deadlock_timeout')::interval * 4 END)
$$;
COMMENT ON FUNCTION idgen_private.widen_lock IS 'takes locks in tries of at most lock_wait, or fails';

-- Nobody else needs this lock on a twin, so it can be waited for and kept. Otherwise an autovacuum of a
-- twin and one of its table could take turns at being in the way.
CREATE FUNCTION idgen_private.widen_stop_vacuums(home name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    EXECUTE (SELECT concat('LOCK TABLE ' || string_agg('ONLY ' || twin, ', ')
                           || ' IN SHARE UPDATE EXCLUSIVE MODE')
             FROM idgen_private.widen_twins(home, '{r}') twin);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_stop_vacuums IS 'keeps autovacuum off the twins for this step';

-- Both locks end with the transaction, so an error or a cancel leaves none behind. The key spells
-- "wide", and then "widf".
CREATE FUNCTION idgen_private.widen_attend(home name, takes_turn boolean) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
    SELECT pg_advisory_xact_lock_shared(x'77696465'::integer, hashtext(home));
    SELECT pg_advisory_xact_lock(x'77696466'::integer, hashtext(home)) WHERE takes_turn;
$$;
COMMENT ON FUNCTION idgen_private.widen_attend IS
    'shows that a call is at work, and keeps two calls from taking a step at once';

CREATE FUNCTION idgen_private.widen_workers(home name) RETURNS integer[]
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    workers integer[];
BEGIN
    -- A call holds no lock while it commits.
    FOR look IN 1..10 LOOP
        workers := ARRAY(
            SELECT pid FROM pg_locks
            WHERE locktype = 'advisory' AND classid = x'77696465'::integer::oid
              AND objid = hashtext(home)::oid
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
        EXIT WHEN workers <> '{}';
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN workers;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_workers IS 'the processes that are running a widening';

CREATE FUNCTION idgen_private.widen_give_way(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call := idgen_private.widen_await(
        call, idgen_private.widen_locks(call.job) || ARRAY(
            SELECT rel::regclass FROM idgen_private.widen_parts(call.home)),
        CASE WHEN call.step IN ('swap', 'validate', 'clean up') THEN 'ACCESS EXCLUSIVE'
             ELSE 'SHARE ROW EXCLUSIVE' END,
        -- The swap must still wait for the snapshots from before the hand-over.
        CASE WHEN call.step LIKE 'settle%' THEN call.barrier END);
    call.failed_tries := call.failed_tries + 1;
    call.rest := call.lock_wait;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_give_way IS 'what follows a step that did not get its locks';
