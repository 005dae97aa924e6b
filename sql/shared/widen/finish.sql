-- The steps from twins that are nearly up to date to the end.
--
-- A replay writes a change to the twin later than it was committed, so a snapshot from in between
-- would read an outdated row there. Therefore the writers take over, and the swap waits until every
-- snapshot is younger than the last replay.

CREATE FUNCTION idgen_private.widen_catch_up(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pass record := idgen_private.widen_replay_all(call);
BEGIN
    call := pass.call;
    IF pass.is_close AND call.has_waited THEN
        call.step := 'hand over';
    ELSIF pass.is_close THEN
        -- A long transaction is waited for now, while the writers have less to do.
        call := idgen_private.widen_await(call, idgen_private.widen_locks(call.job), 'ACCESS EXCLUSIVE',
                                          pg_current_xact_id()::xid);
        call.step := 'check';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_catch_up IS 'replays the logs until all are short';

CREATE FUNCTION idgen_private.widen_check_again(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables regclass[] := (call.job).altered;
BEGIN
    call := idgen_private.widen_find_again(call);
    PERFORM idgen_private.widen_check(call.request, call.job, call.home);
    call.step := CASE WHEN (call.job).altered = tables THEN 'level' ELSE 'plan' END;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_check_again IS
    'looks for the blockers and suspects that have come up during the copy';

-- A twin lacks rows while its backlog is worked off, and may do so while it is mirrored.
CREATE FUNCTION idgen_private.widen_level(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    pass record;
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts(call.home) WHERE is_mirrored LIMIT 1;
    IF FOUND AND EXISTS (SELECT FROM idgen_private.widen_early_views(call.job)) THEN
        PERFORM idgen_private.widen_lock(call, ARRAY[part.rel::regclass], 'SHARE ROW EXCLUSIVE');
        part.is_mirrored := false;
        PERFORM idgen_private.widen_define_capture(call.home, part);
        PERFORM idgen_private.widen_save(call.home, part);
        RETURN;
    END IF;
    pass := idgen_private.widen_replay_all(call);
    call := pass.call;
    IF pass.is_close THEN
        call.step := 'fill views';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_level IS
    'makes the twins whole, for materialized views to read';

CREATE FUNCTION idgen_private.widen_fill_views(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    -- The rollback gives back the locks that printing a view takes on its tables.
    BEGIN
        call.view_ddl := ARRAY(SELECT idgen_private.widen_view_ddl(call.job, call.home));
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    PERFORM idgen_private.widen_drop_relations(call.home, '{v,m}');
    PERFORM idgen_private.widen_make_room(call.home, NULL, relnamespace, relowner)
    FROM idgen_private.widen_early_views(call.job) JOIN pg_class ON oid = rel;
    FOREACH statement IN ARRAY call.view_ddl LOOP
        -- The functions in a view's query often rely on search_path.
        EXECUTE CASE WHEN statement LIKE 'REFRESH %'
                     THEN format('SELECT set_config(''search_path'', %L, true); %s; '
                                 'SET LOCAL search_path = pg_catalog, pg_temp',
                                 (call.request).callers_path, statement)
                     ELSE statement END;
    END LOOP;
    call.has_waited := true;
    call.step := 'catch up';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_fill_views IS 'makes and fills the twins of materialized views';

CREATE FUNCTION idgen_private.widen_hand_over(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    deadline timestamptz;
    was_mirrored boolean;
BEGIN
    -- Each round stops the writers for a moment, which must not go on for good.
    call.hand_overs := call.hand_overs + 1;
    IF call.hand_overs > 100 + cardinality((call.job).altered) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the writes to %s keep getting ahead of the copy', coalesce(
                (SELECT string_agg(rel::text, ', ') FROM idgen_private.widen_inexact(call.home) rel),
                (call.work).table_name)),
            HINT = 'Pause what changes many rows at once, or what swaps the values of a deferrable '
                   'unique constraint. The call needs a few seconds without that.';
    END IF;
    PERFORM idgen_private.widen_lock(call, (call.job).altered, 'SHARE ROW EXCLUSIVE');
    deadline := clock_timestamp() + interval '300 ms';
    call.step := 'settle';
    FOR part IN
        SELECT * FROM idgen_private.widen_parts_of(call) WHERE files IS NOT NULL ORDER BY is_mirrored
    LOOP
        IF clock_timestamp() > deadline THEN
            call.step := 'catch up';
            EXIT;
        END IF;
        CONTINUE WHEN part.is_mirrored AND idgen_private.widen_is_exact(call.home, part);
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
            EXIT;
        END IF;
        was_mirrored := part.is_mirrored;
        -- Writers wait for the replay, so it must be expected to end in time. Two entries always do.
        part.is_mirrored := CASE WHEN idgen_private.widen_is_behind(call.home, part) THEN false ELSE
            clock_timestamp() + least(part.pace, 0.1)
                * (idgen_private.widen_entries(call.home, part) - 2) * interval '1 s' < deadline END;
        IF part.is_mirrored THEN
            part := idgen_private.widen_replay(call.home, part);
        ELSE
            call.step := 'catch up';
        END IF;
        IF part.is_mirrored <> was_mirrored THEN
            PERFORM idgen_private.widen_define_capture(call.home, part);
        END IF;
        PERFORM idgen_private.widen_save(call.home, part);
    END LOOP;
    call.barrier := pg_current_xact_id()::xid;
    call.rest := '20 ms';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_hand_over IS
    'stops the writers, replays the rest, and lets them keep the twins up to date from then on';

-- A snapshot may be handed on to a transaction that begins later, so the list is made twice.
CREATE FUNCTION idgen_private.widen_settle(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call := idgen_private.widen_await(call, '{}', NULL, call.barrier);
    call.step := CASE call.step WHEN 'settle' THEN 'settle again' ELSE 'swap' END;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_settle IS 'waits for the snapshots from before the hand-over';

CREATE FUNCTION idgen_private.widen_is_exact(home name, part idgen_private.widen_part) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry record;
BEGIN
    EXECUTE format('SELECT count(*) > count(files) AS is_logged, min(files) AS files '
                   'FROM (TABLE %s LIMIT 2) AS entry', idgen_private.widen_name(home, 'log', part.rel))
    INTO entry;
    RETURN part.is_mirrored AND NOT entry.is_logged
       AND coalesce(entry.files, part.files) = idgen_private.widen_files(part.rel);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_is_exact IS
    'whether every change since the hand-over has reached the twin in its own transaction';

CREATE FUNCTION idgen_private.widen_inexact(home name) RETURNS SETOF regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel::regclass FROM idgen_private.widen_parts(home) part
    WHERE CASE WHEN files IS NOT NULL THEN idgen_private.widen_is_exact(home, part) IS NOT TRUE END
$$;
COMMENT ON FUNCTION idgen_private.widen_inexact IS 'the tables that need another hand-over';

CREATE FUNCTION idgen_private.widen_is_outdated(call idgen_private.widen_call) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT (rel::oid, idgen_private.widen_shape(call.job, call.home, rel))::text
                 FROM unnest((call.job).altered) rel ORDER BY rel)
           <> ARRAY(SELECT (rel, shape)::text FROM idgen_private.widen_parts(call.home) ORDER BY rel)
        OR ARRAY(SELECT idgen_private.widen_view_ddl(call.job, call.home)) <> call.view_ddl
        OR EXISTS (SELECT FROM idgen_private.widen_table_blockers(call.job, call.home))
$$;
COMMENT ON FUNCTION idgen_private.widen_is_outdated IS 'whether the twins no longer suit the job';

-- All that takes time is done before the locks. Under them, the stamp tells that it still holds.
CREATE FUNCTION idgen_private.widen_swap(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = off AS $$
DECLARE
    job idgen_private.convert_job := call.job;
    stamp text := idgen_private.widen_stamp(job);
    work idgen_private.widen_work := call.work;
    locks regclass[];
    identities regclass[];
    statements text[];
    statement text;
BEGIN
    IF EXISTS (SELECT FROM idgen_private.widen_inexact(call.home)) THEN
        call.step := 'catch up';
        RETURN;
    END IF;
    -- The rollback gives back the locks that reading the definitions takes.
    BEGIN
        call := idgen_private.widen_find_again(call);
        job := call.job;
        IF idgen_private.widen_is_outdated(call) THEN
            call.step := 'plan';
            RETURN;
        END IF;
        statements := ARRAY(SELECT idgen_private.widen_swap_ddl(job, call.home));
        work.table_name := (call.request).tables[1];
        work.after_swap := ARRAY(SELECT later FROM idgen_private.widen_foreign_keys(job)
                                 WHERE (later).tbl IS NOT NULL);
        identities := ARRAY(SELECT seq FROM unnest(job.altered) t, idgen_private.widen_sequences(t)
                            WHERE identity IS NOT NULL);
        locks := idgen_private.widen_locks(job)
                 || ARRAY(SELECT idgen_private.widen_twins(call.home, '{r,p,m}'));
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;

    PERFORM idgen_private.widen_stop_vacuums(call.home);
    PERFORM idgen_private.widen_lock(call, locks, 'ACCESS EXCLUSIVE');
    IF idgen_private.widen_stamp(job) <> stamp
       OR EXISTS (SELECT FROM idgen_private.widen_inexact(call.home)) THEN
        RETURN;
    END IF;
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE coalesce(statement, '');
    END LOOP;
    -- A client that waits for a table finds the new one by its name. One that waits in nextval for
    -- a dropped sequence would fail, so the swap is rolled back and tried again.
    IF EXISTS (SELECT FROM pg_locks WHERE relation = ANY (identities) AND NOT granted) THEN
        RAISE lock_not_available;
    END IF;
    work.tbl := work.table_name::regclass;
    call.work := work;
    call.step := 'validate';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_swap IS 'puts all twins in the place of their tables at once';

CREATE FUNCTION idgen_private.widen_clean_up(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    capture regprocedure;
    is_in_use boolean;
BEGIN
    FOR capture, is_in_use IN
        SELECT oid, oid IN (SELECT tgfoid FROM pg_trigger) FROM pg_proc
        WHERE pronamespace = call.home::regnamespace
    LOOP
        PERFORM idgen_private.widen_drop_capture(call, capture);
        IF is_in_use THEN
            RETURN;
        END IF;
    END LOOP;
    SET LOCAL lock_timeout = 0;
    PERFORM idgen_private.widen_drop_relations(call.home, '{v,m,r,p}');
    PERFORM idgen_private.widen_drop_home(call.home);
    call.step := NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_clean_up IS
    'takes the trigger off one table, or else removes all that is left of the work';
