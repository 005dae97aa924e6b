-- The loop that takes the steps, which id_widen and id_widen_abort share.

CREATE FUNCTION idgen_private.widen_notice(message text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A step hides the notices of its DDL.
    level text := current_setting('client_min_messages');
BEGIN
    PERFORM set_config('client_min_messages', current_setting('idgen_widen.client_min_messages'), true);
    RAISE NOTICE '%', message;
    PERFORM set_config('client_min_messages', level, true);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_notice IS 'tells the caller of progress';

CREATE FUNCTION idgen_private.widen_report(INOUT call idgen_private.widen_call, waiting_for integer[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work := call.work;
    is_news boolean;
BEGIN
    work.phase := CASE
        WHEN work.phase = 'aborting' THEN work.phase
        WHEN call.step IN ('plan', 'prepare') THEN 'preparing'
        WHEN call.step = 'copy' THEN 'copying'
        WHEN call.step IN ('index', 'analyze') THEN 'indexing'
        WHEN call.step IN ('validate', 'clean up') THEN 'validating'
        WHEN call.has_waited THEN 'swapping'
        ELSE 'catching up' END;
    work.waiting_for := waiting_for;
    is_news := work.phase IS DISTINCT FROM (call.work).phase;
    call.work := work;
    PERFORM idgen_private.widen_store(call.home, 0, to_jsonb(work));
    IF is_news OR clock_timestamp() > call.reported_at + interval '10 s' THEN
        PERFORM idgen_private.widen_notice(concat(
            work.table_name, ': ', work.phase,
            (SELECT format(', %s of about %s rows', rows_done, rows_total)
             FROM idgen_private.widen_progress(call.home)
             WHERE work.phase = 'copying' AND rows_total > 0),
            (SELECT ', ' || nullif(sum(idgen_private.widen_backlog(call.home, part)), 0)
                    || ' changes behind'
             FROM idgen_private.widen_parts(call.home) part WHERE work.phase = 'catching up'),
            ', waiting for process ' || nullif(array_to_string(waiting_for, ', '), '')));
        call.reported_at := clock_timestamp();
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_report IS 'stores the state, and gives a notice now and then';

CREATE FUNCTION idgen_private.widen_dispatch(call idgen_private.widen_call)
RETURNS idgen_private.widen_call
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE call.step
        WHEN 'plan' THEN idgen_private.widen_plan(call)
        WHEN 'prepare' THEN idgen_private.widen_prepare(call)
        WHEN 'copy' THEN idgen_private.widen_copy(call)
        WHEN 'index' THEN idgen_private.widen_index(call)
        WHEN 'analyze' THEN idgen_private.widen_analyze(call)
        WHEN 'catch up' THEN idgen_private.widen_catch_up(call)
        WHEN 'check' THEN idgen_private.widen_check_again(call)
        WHEN 'level' THEN idgen_private.widen_level(call)
        WHEN 'fill views' THEN idgen_private.widen_fill_views(call)
        WHEN 'hand over' THEN idgen_private.widen_hand_over(call)
        WHEN 'settle' THEN idgen_private.widen_settle(call)
        WHEN 'settle again' THEN idgen_private.widen_settle(call)
        WHEN 'swap' THEN idgen_private.widen_swap(call)
        WHEN 'validate' THEN idgen_private.widen_validate(call)
        WHEN 'clean up' THEN idgen_private.widen_clean_up(call) END
$$;
COMMENT ON FUNCTION idgen_private.widen_dispatch IS 'the steps, in their usual order';

-- The settings keep the SQL that the server prints exact.
CREATE FUNCTION idgen_private.widen_step(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET array_nulls = on
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET default_tablespace = ''
SET lock_timeout = 0
SET jit = off
AS $$
DECLARE
    stored idgen_private.widen_work;
    waiting_for integer[];
    detail text;
    hint text;
BEGIN
    PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    PERFORM set_config('idgen_widen.client_min_messages', current_setting('client_min_messages'), true);
    SET LOCAL client_min_messages = warning;
    SELECT (work).* INTO stored FROM idgen_private.widen_works() WHERE home = call.home;
    IF stored.driver IS DISTINCT FROM (call.work).driver THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('another call has taken over or aborted the widening of %s',
                             (call.work).table_name),
            HINT = format('SELECT * FROM %s() shows whether it goes on.',
                          '@extschema@.id_widen_status');
    END IF;

    PERFORM set_config('lock_timeout',
                       idgen_private.lock_wait_until(clock_timestamp() + call.lock_wait), true);
    SET CONSTRAINTS ALL IMMEDIATE;
    call.rest := '0';
    waiting_for := idgen_private.widen_still_awaited(call);
    BEGIN
        IF waiting_for = '{}' THEN
            call.awaited := '{}';
            call := idgen_private.widen_dispatch(call);
            call.failed_tries := 0;
        ELSE
            call.rest := least(greatest((clock_timestamp() - call.stepped_at) / 4, '5 ms'), '500 ms');
            IF call.step IN ('check', 'hand over') THEN
                call := (idgen_private.widen_replay_all(call)).call;
            END IF;
        END IF;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        IF waiting_for = '{}' THEN
            call := idgen_private.widen_give_way(call);
            waiting_for := idgen_private.widen_still_awaited(call);
            call.awaited := ARRAY(SELECT unnest(call.awaited) EXCEPT SELECT virtualtransaction
                                  FROM pg_locks WHERE mode = 'ShareUpdateExclusiveLock');
        END IF;
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM,
            DETAIL = coalesce(nullif(detail, ''), format('The phase was "%s".', (call.work).phase)),
            HINT = concat_ws(' ', format(
                'The work so far is kept: call again to resume it, or run CALL %s(%L); to give it up.',
                '@extschema@.id_widen_abort', stored.tbl::regclass),
                nullif(replace(hint, 'Nothing was changed. ', ''), ''));
    END;
    IF call.awaited = '{}' THEN
        call.stepped_at := clock_timestamp();
    END IF;
    IF call.step IS NOT NULL THEN
        call := idgen_private.widen_report(call, waiting_for);
    END IF;
    PERFORM set_config('client_min_messages', current_setting('idgen_widen.client_min_messages'), true);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_step IS 'takes the next step, unless somebody is in its way';

CREATE FUNCTION idgen_private.widen_rest(call idgen_private.widen_call) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_attend(call.home, takes_turn => false);
    SELECT pg_sleep(extract(epoch FROM call.rest));
$$;
COMMENT ON FUNCTION idgen_private.widen_rest IS 'sleeps between two steps';

-- A procedure that commits can have no SET clause. So these name all that they use with its schema.
CREATE PROCEDURE idgen_private.widen_run(call idgen_private.widen_call)
LANGUAGE plpgsql AS $$
BEGIN
    WHILE call.step IS NOT NULL LOOP
        COMMIT AND CHAIN;
        PERFORM idgen_private.widen_rest(call);
        COMMIT AND CHAIN;
        call := idgen_private.widen_step(call);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE idgen_private.widen_run IS 'takes steps to the end, each in a transaction';

-- COMMIT fails in a function as it does in a caller's transaction. Where only an EXCEPTION clause
-- stands in its way, the server gives another message.
CREATE FUNCTION idgen_private.widen_need_commits(commit_error text, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    IF SQLERRM = commit_error THEN
        RAISE invalid_transaction_termination USING
            MESSAGE = format('%s commits as it goes, so it cannot run inside a transaction', name),
            HINT = 'Send the CALL by itself, with autocommit on. In a migration tool, turn off the '
                   'transaction of that migration.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_need_commits IS 'refuses a call that may not commit';

CREATE FUNCTION idgen_private.widen_take_over(
    INOUT call idgen_private.widen_call, work idgen_private.widen_work
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    work.driver := gen_random_uuid();
    work.home_oid := call.home::regnamespace;
    work.waiting_for := '{}';
    PERFORM idgen_private.widen_store(call.home, 0, to_jsonb(work));
    call.work := work;
    call.rest := '0';
    call.batch_blocks := 16;
    call.has_waited := false;
    call.awaited := '{}';
    call.failed_tries := 0;
    call.hand_overs := 0;
    call.stepped_at := clock_timestamp();
    call.reported_at := '-infinity';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_take_over IS 'makes this call the one that takes the steps';
