-- Before the swap, an abort only removes the working objects. After it, the foreign keys are still
-- validated first, since nothing else would.

CREATE FUNCTION idgen_private.widen_begin_abort(tbl regclass, OUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work;
BEGIN
    call.home := (SELECT home FROM idgen_private.widen_works() w WHERE w.tbl = widen_begin_abort.tbl);
    IF call.home IS NOT NULL THEN
        PERFORM idgen_private.widen_authorize(call.home);
        PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    END IF;
    SELECT (w.work).* INTO work FROM idgen_private.widen_works() w WHERE home = call.home;
    IF NOT FOUND THEN
        RAISE NOTICE 'no widening of % is unfinished', tbl
            USING HINT = format('SELECT * FROM %s() lists those that are.',
                                '@extschema@.id_widen_status');
        RETURN;
    END IF;
    IF work.after_swap IS NOT NULL THEN
        RAISE NOTICE '% is widened already, and stays so', work.table_name;
    END IF;
    work.phase := 'aborting';
    call.lock_wait := '200 ms';
    call.step := CASE WHEN work.after_swap IS NULL THEN 'clean up' ELSE 'validate' END;
    call := idgen_private.widen_take_over(call, work);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_begin_abort IS
    'a call of id_widen_abort with its first step, if it has anything to do';

CREATE PROCEDURE @extschema@.id_widen_abort(tbl regclass)
LANGUAGE plpgsql AS $$
DECLARE
    call idgen_private.widen_call;
BEGIN
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        PERFORM idgen_private.widen_need_commits(SQLERRM, 'id_widen_abort');
    END;
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    call := idgen_private.widen_begin_abort(tbl);
    CALL idgen_private.widen_run(call);
END
$$;
COMMENT ON PROCEDURE @extschema@.id_widen_abort(regclass) IS
    'removes all that an unfinished id_widen has made; tables that are widened already stay so';
