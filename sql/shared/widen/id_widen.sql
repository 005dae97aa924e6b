-- The procedure, and the function that takes one of its steps.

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
             FROM idgen_private.widen_progress(call.home) WHERE work.phase = 'copying'),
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
BEGIN
    PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    PERFORM set_config('idgen_widen.client_min_messages', current_setting('client_min_messages'), true);
    SET LOCAL client_min_messages = warning;
    SELECT (work).* INTO stored FROM idgen_private.widen_works() WHERE home = call.home;
    IF stored.driver IS DISTINCT FROM (call.work).driver THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('another call has taken over or aborted the widening of %s',
                             (call.work).table_name),
            HINT = format('SELECT * FROM %s() shows whether it goes on.', '@extschema@.id_widen_status');
    END IF;

    PERFORM set_config('lock_timeout', idgen_private.lock_wait_until(clock_timestamp() + call.lock_wait),
                       true);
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
    call.stepped_at := clock_timestamp();
    call.reported_at := '-infinity';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_take_over IS 'makes this call the one that takes the steps';

CREATE FUNCTION idgen_private.widen_describe(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH copied AS MATERIALIZED (
        SELECT tbl, coalesce(pg_partition_root(tbl), tbl) AS root, pg_total_relation_size(tbl) AS bytes,
               CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages ELSE 150 END::numeric
               * idgen_private.widen_blocks(tbl) AS rows,
               (SELECT count(*) FROM pg_index WHERE indrelid = tbl) AS indexes,
               (SELECT count(*) FROM unnest(job.columns) WHERE rel = tbl AND is_narrow) AS columns
        FROM unnest(job.rewritten) tbl JOIN pg_class ON oid = tbl
    )
    SELECT 'Widens ' || string_agg(label, ', ') || '.'
    FROM (SELECT label FROM unnest(job.columns) WHERE is_narrow AND NOT is_inherited
          UNION ALL
          SELECT 'sequence ' || idgen_private.widen_narrow_sequences(job)) AS each
    UNION ALL
    SELECT format('preparing: makes an empty copy of each table, and a trigger that logs its changes')
    UNION ALL
    (SELECT format('copying: %s, %s with its indexes', root, pg_size_pretty(sum(bytes)))
     FROM copied GROUP BY root ORDER BY root)
    UNION ALL
    SELECT format('indexing: builds %s indexes, and analyzes', coalesce(sum(indexes), 0)) FROM copied
    UNION ALL
    SELECT 'catching up: replays the log, and waits for long transactions'
    UNION ALL
    SELECT 'swapping: stops all access for a moment, and rebuilds ' || cardinality(job.dependents)
           || ' dependent objects'
    UNION ALL
    SELECT format('validating: checks %s foreign keys', cardinality(job.foreign_keys))
    UNION ALL
    -- Each row gains a ctid, an index entry for that, and at most 8 bytes for each widened column.
    SELECT format('Needs about %s of free disk space, and writes about as much WAL.', pg_size_pretty(ceil(
               coalesce(sum(bytes + rows * (32 + 8 * columns)), 0)
               + (SELECT coalesce(sum(pg_total_relation_size(rel)), 0) FROM unnest(job.dependents)
                  WHERE kind = 'materialized view'))))
    FROM copied
$$;
COMMENT ON FUNCTION idgen_private.widen_describe IS 'the notices of a dry run';

CREATE FUNCTION idgen_private.widen_begin(
    tbl regclass, col name, also text[], accept text[], lock_wait interval, pause interval,
    dry_run boolean, callers_path text, OUT call idgen_private.widen_call
)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET jit = off
AS $$
DECLARE
    request idgen_private.convert_request;
    work idgen_private.widen_work;
    line text;
    warning idgen_private.convert_finding;
BEGIN
    IF num_nulls(tbl, col, lock_wait, pause, dry_run) > 0 THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'tbl, col, lock_wait, pause and dry_run must not be NULL',
            HINT = 'Name the table and its key, and leave out what you do not need.';
    ELSIF lock_wait NOT BETWEEN '1 ms' AND '1 min' OR pause NOT BETWEEN '0' AND '1 min' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('lock_wait is %s, and pause is %s', lock_wait, pause),
            HINT = 'Give lock_wait from 1 ms to 1 min, and pause from 0 to 1 min, each with its unit.';
    END IF;
    request := idgen_private.convert_key_request(tbl, col, also, accept, callers_path);
    call.home := (SELECT home FROM idgen_private.widen_works() w WHERE w.tbl = widen_begin.tbl);
    IF call.home IS NOT NULL AND NOT dry_run THEN
        PERFORM idgen_private.widen_authorize(call.home);
        PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    END IF;

    SELECT (w.work).* INTO work FROM idgen_private.widen_works() w WHERE home = call.home;
    IF NOT FOUND THEN
        call.home := NULL;
    ELSIF work.col <> request.keys[1]
          AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attname = work.col) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the widening of %s.%I is unfinished', tbl, work.col),
            HINT = format('Run CALL %s(%L, %L); first.', '@extschema@.id_widen', tbl, work.col);
    END IF;
    -- A second call need not repeat the lists.
    work.also := ARRAY(
        SELECT label FROM unnest(request.also_tables, request.also_columns) AS each (rel, name),
                          idgen_private.convert_describe_column(rel, name)
        UNION
        SELECT label FROM unnest(work.also) label, parse_ident(label) part
        WHERE EXISTS (SELECT FROM pg_attribute WHERE attname = part[3]
                        AND attrelid = to_regclass(format('%I.%I', part[1], part[2]))));
    work.accept := ARRAY(SELECT DISTINCT unnest(accept || work.accept));
    request := idgen_private.convert_key_request(tbl, col, work.also, work.accept, callers_path);
    request.dry_run := dry_run;
    request.call := concat(format('CALL %s(%L, %L', '@extschema@.id_widen', tbl, request.keys[1]),
                           ', lock_wait => ' || quote_literal(nullif(lock_wait, '200 ms')),
                           ', pause => ' || quote_literal(nullif(pause, '0')),
                           CASE WHEN dry_run THEN ', dry_run => true' END);
    call.request := request;
    call.lock_wait := lock_wait;
    call.pause := pause;
    call.job := idgen_private.widen_find(request);

    IF work.after_swap IS NULL THEN
        IF call.home IS NULL AND (call.job).altered = '{}'
           AND NOT EXISTS (SELECT FROM idgen_private.widen_narrow_sequences(call.job)) THEN
            RAISE NOTICE '% is bigint already, with its sequence and all that references it',
                         request.subject;
            RETURN;
        END IF;
        FOR warning IN SELECT * FROM idgen_private.widen_check(request, call.job, call.home) LOOP
            RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        END LOOP;
    END IF;
    IF dry_run THEN
        FOR line IN
            SELECT idgen_private.widen_describe(call.job) WHERE work.after_swap IS NULL
            UNION ALL
            SELECT 'validating: ' || unnest(work.after_swap)
        LOOP
            RAISE NOTICE '%', line;
        END LOOP;
        RETURN;
    END IF;

    IF current_setting('statement_timeout') <> '0' THEN
        RAISE WARNING 'statement_timeout will cancel this call after %',
                      current_setting('statement_timeout')
            USING HINT = 'A second call resumes the work. Run SET statement_timeout = 0 before it.';
    END IF;
    call.home := coalesce(call.home, idgen_private.widen_create_home(tbl));
    work.tbl := tbl;
    work.table_name := tbl;
    work.col := request.keys[1];
    work.phase := CASE WHEN work.after_swap IS NULL THEN 'preparing' ELSE 'validating' END;
    call.step := CASE WHEN work.after_swap IS NULL THEN 'plan' ELSE 'validate' END;
    call := idgen_private.widen_take_over(call, work);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_begin IS
    'checks a call of id_widen, and gives it with its first step, if it has anything to do';

CREATE PROCEDURE @extschema@.id_widen(
    tbl regclass,
    col name,
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}',
    lock_wait interval DEFAULT '200 ms',
    pause interval DEFAULT '0',
    dry_run boolean DEFAULT false
)
LANGUAGE plpgsql AS $$
DECLARE
    call idgen_private.widen_call;
BEGIN
    IF NOT dry_run THEN
        BEGIN
            COMMIT;
        EXCEPTION WHEN invalid_transaction_termination THEN
            PERFORM idgen_private.widen_need_commits(SQLERRM, 'id_widen');
        END;
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    call := idgen_private.widen_begin(tbl, col, also, accept, lock_wait, pause, dry_run,
                                      pg_catalog.current_setting('search_path'));
    IF call.step IS NOT NULL THEN
        CALL idgen_private.widen_run(call);
        RAISE NOTICE '% is bigint now', (call.request).subject;
    END IF;
END
$$;
COMMENT ON PROCEDURE @extschema@.id_widen(regclass, name, text[], text[], interval, interval, boolean) IS
    'makes a key, its sequence and all columns that reference it bigint while the tables are in use; '
    'a second call resumes the work';
