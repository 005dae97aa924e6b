-- The procedure, and the checks of its call.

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
    ELSIF work.founder <> (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = tbl) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the unfinished widening of %s is not that of its present owner', tbl),
            HINT = format('Run CALL %s(%L); first.', '@extschema@.id_widen_abort', tbl);
    ELSIF idgen_private.widen_column_of(tbl, work) <> request.keys[1] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the widening of %s.%I is unfinished', tbl,
                             idgen_private.widen_column_of(tbl, work)),
            HINT = format('Run CALL %s(%L, %L); first, or call id_widen_abort.', '@extschema@.id_widen',
                          tbl, idgen_private.widen_column_of(tbl, work));
    END IF;
    -- A second call need not repeat the lists.
    IF request.also_tables IS NOT NULL THEN
        work.also := ARRAY(
            SELECT label FROM unnest(request.also_tables, request.also_columns) AS each (rel, name),
                              idgen_private.convert_describe_column(rel, name));
    END IF;
    work.accept := ARRAY(SELECT DISTINCT unnest(accept || work.accept));
    request := idgen_private.convert_key_request(tbl, col, work.also, work.accept, callers_path);
    request.dry_run := dry_run;
    request.call := concat(format('CALL %s(%L, %L', '@extschema@.id_widen', tbl, request.keys[1]),
                           ', lock_wait => ' || quote_literal(nullif(lock_wait, '200 ms')),
                           ', pause => ' || quote_literal(nullif(pause, '0')),
                           CASE WHEN dry_run THEN ', dry_run => true' END);
    call.request := request;
    call.attnums := ARRAY(
        SELECT attnum
        FROM unnest(request.tables || request.also_tables, request.keys || request.also_columns)
             WITH ORDINALITY AS each (rel, name, place)
        JOIN pg_attribute ON (attrelid, attname) = (rel, name) ORDER BY place);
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
            SELECT format('validating: foreign key %I of %s', key.name, key.tbl)
            FROM unnest(work.after_swap) key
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
    call.home := idgen_private.widen_make_room(call.home, tbl);
    work.tbl := tbl;
    work.table_name := tbl;
    work.col := request.keys[1];
    work.attnum := call.attnums[1];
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
COMMENT ON PROCEDURE @extschema@.id_widen(
    regclass, name, text[], text[], interval, interval, boolean
) IS
    'makes a key, its sequence and all columns that reference it bigint while the tables are in use; '
    'a second call resumes the work';
