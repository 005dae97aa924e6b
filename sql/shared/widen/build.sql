-- The steps that bring the twins into being and up to date. Each is one short transaction, and sets
-- call.step to the one that follows.

-- The lock keeps DDL out until the step ends.
CREATE FUNCTION idgen_private.widen_is_current(
    call idgen_private.widen_call, part idgen_private.widen_part
) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = part.rel) THEN
        RETURN false;
    END IF;
    EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', part.rel::regclass);
    -- An index is invalid while it is built concurrently.
    IF EXISTS (SELECT FROM pg_index WHERE indrelid = part.rel AND NOT indisvalid)
       AND EXISTS (SELECT FROM idgen_private.lock_holders(part.rel, 'SHARE UPDATE EXCLUSIVE')) THEN
        RAISE lock_not_available;
    END IF;
    RETURN (idgen_private.widen_shape(call.job, call.home, part.rel) = part.shape) IS TRUE;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_is_current IS 'whether no DDL has outdated a twin';

CREATE FUNCTION idgen_private.widen_drop_capture(call idgen_private.widen_call, capture regprocedure)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_lock(
        call, ARRAY(SELECT tgrelid::regclass FROM pg_trigger WHERE tgfoid = capture),
        'ACCESS EXCLUSIVE');
    EXECUTE format('DROP FUNCTION %s CASCADE', capture);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_capture IS 'drops a trigger function with its trigger';

-- A twin that is outdated is dropped, and made again. The other twins keep their rows.
CREATE FUNCTION idgen_private.widen_plan(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
    part idgen_private.widen_part;
BEGIN
    PERFORM idgen_private.widen_stop_vacuums(call.home);
    call := idgen_private.widen_find_again(call);
    job := call.job;
    FOR part IN SELECT * FROM idgen_private.widen_parts(call.home) LOOP
        CONTINUE WHEN part.rel = ANY (job.altered) AND idgen_private.widen_is_current(call, part);
        IF to_regnamespace((parse_ident(part.twin))[1])
            IN (SELECT idgen_private.widen_schemas(call.home))
        THEN
            EXECUTE format('DROP TABLE IF EXISTS %I.%I CASCADE', VARIADIC parse_ident(part.twin));
        END IF;
        IF part.rel <> ALL (job.altered) THEN
            PERFORM idgen_private.widen_drop_capture(call, capture)
            FROM to_regprocedure(
                idgen_private.widen_name(call.home, 'capture', part.rel) || '()') capture
            WHERE capture IS NOT NULL;
        END IF;
        PERFORM idgen_private.widen_store(call.home, part.rel, NULL);
        PERFORM idgen_private.widen_notice(format('%s has changed, so its copy is dropped',
                                                  substring(part.twin FROM '\.(.*)')));
        RETURN;
    END LOOP;
    PERFORM idgen_private.widen_refuse(
        call.request, job,
        ARRAY(SELECT b FROM idgen_private.widen_table_blockers(job, call.home) b), '{}');
    call.has_waited := false;
    call.step := 'prepare';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_plan IS 'finds the tables, and drops an outdated twin if any';

CREATE FUNCTION idgen_private.widen_prepare(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    t pg_class;
    part idgen_private.widen_part;
    statement text;
BEGIN
    SELECT c.* INTO t FROM unnest((call.job).altered) WITH ORDINALITY AS each (tbl, place), pg_class c
    WHERE oid = tbl AND oid NOT IN (SELECT rel FROM idgen_private.widen_parts(call.home))
    ORDER BY place LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'copy';
        RETURN;
    END IF;

    -- Writers are stopped for a moment, so each row is either in the blocks of now or in the log.
    PERFORM idgen_private.widen_lock(call, ARRAY[t.oid::regclass], 'SHARE ROW EXCLUSIVE')
    WHERE t.relkind = 'r';
    EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', t.oid::regclass);
    PERFORM idgen_private.widen_make_room(call.home, NULL, schema, owner)
    FROM (SELECT t.relnamespace, t.relowner
          UNION SELECT stxnamespace, stxowner FROM pg_statistic_ext WHERE stxrelid = t.oid
         ) AS each (schema, owner);
    FOREACH statement IN ARRAY
        ARRAY(SELECT idgen_private.widen_table_ddl(call.job, call.home, t.oid))
    LOOP
        EXECUTE statement;
    END LOOP;
    SET LOCAL default_tablespace = '';

    part.rel := t.oid;
    part.twin := idgen_private.widen_twin_name(call.home, t.oid);
    part.files := idgen_private.widen_files(t.oid);
    part.next_block := 0;
    part.end_block := idgen_private.widen_blocks(t.oid);
    part.rows_done := 0;
    part.rows_estimate := CASE t.relkind WHEN 'r' THEN greatest(t.reltuples, 0) ELSE 0 END;
    part.is_replayed := false;
    part.built := 0;
    part.pace := 0.002;  -- a slow guess, until the first replay has measured it
    part.is_mirrored := false;
    PERFORM idgen_private.widen_close('pg_class', part.twin::regclass);
    IF idgen_private.widen_columns(part.twin::regclass)
       <> idgen_private.widen_columns(t.oid) || '"idgen_widen_source", '
       OR EXISTS (SELECT FROM pg_index WHERE indrelid = part.twin::regclass) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('an event trigger has changed the copy of %s', t.oid::regclass),
            HINT = 'Make it pass over the schemas named idgen_widen_*.';
    END IF;
    PERFORM idgen_private.widen_start_capture(call.home, part) WHERE t.relkind = 'r';
    part.shape := idgen_private.widen_shape(call.job, call.home, t.oid);
    PERFORM idgen_private.widen_save(call.home, part);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_prepare IS 'makes the next twin, and begins its log';

CREATE FUNCTION idgen_private.widen_parts_of(call idgen_private.widen_call)
RETURNS SETOF idgen_private.widen_part
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.widen_parts(call.home)
    ORDER BY array_position((call.job).altered, rel::regclass)
$$;
COMMENT ON FUNCTION idgen_private.widen_parts_of IS 'the parts in the order of the job';

-- A part without a shape is outdated.
CREATE FUNCTION idgen_private.widen_open(
    call idgen_private.widen_call, INOUT part idgen_private.widen_part
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT idgen_private.widen_is_current(call, part) THEN
        part.shape := NULL;
    ELSIF part.files IS NOT NULL THEN
        part := idgen_private.widen_follow_file(call.home, part);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_open IS 'a part as it is after any DDL on its table';

CREATE FUNCTION idgen_private.widen_copy(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    started timestamptz := clock_timestamp();
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts_of(call) WHERE next_block < end_block LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'index';
        RETURN;
    END IF;
    part := idgen_private.widen_open(call, part);
    IF part.shape IS NULL THEN
        call.step := 'plan';
        RETURN;
    END IF;
    -- How long a block takes depends on the values that are stored outside it.
    call.batch_blocks := CASE part.next_block WHEN 0 THEN 16 ELSE call.batch_blocks END;
    part := idgen_private.widen_copy_batch(part, call.batch_blocks);
    PERFORM idgen_private.widen_save(call.home, part);
    call.batch_blocks := CASE WHEN clock_timestamp() - started < '100 ms'
                              THEN least(call.batch_blocks * 2, 4096)
                              WHEN clock_timestamp() - started > '300 ms'
                              THEN greatest(call.batch_blocks / 2, 1) ELSE call.batch_blocks END;
    call.rest := call.pause;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_copy IS 'copies a batch of rows';

-- Rows that were copied at different times may clash, so the log is replayed before any unique index.
CREATE FUNCTION idgen_private.widen_index(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    statements text[];
    is_current boolean;
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts_of(call) WHERE built IS NOT NULL LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'analyze';
        RETURN;
    END IF;
    IF part.built = 1 AND NOT part.is_replayed THEN
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
        ELSIF part.files IS NOT NULL AND idgen_private.widen_is_behind(call.home, part) THEN
            part := idgen_private.widen_work_off(call.home, part);
        ELSE
            IF part.files IS NOT NULL THEN
                part := idgen_private.widen_replay(call.home, part);
            END IF;
            part.is_replayed := true;
        END IF;
        PERFORM idgen_private.widen_save(call.home, part);
        RETURN;
    END IF;

    -- The rollback gives back the lock on the table, so that no TRUNCATE waits for a long build.
    BEGIN
        is_current := idgen_private.widen_is_current(call, part);
        statements := CASE WHEN part.files IS NULL THEN '' ELSE
                          format('CREATE INDEX %I ON %s (idgen_widen_source)',
                                 'idgen_widen_source_' || part.rel, part.twin) END
                      || ARRAY(SELECT idgen_private.widen_late_ddl(call.home, part.rel)
                               WHERE is_current);
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    IF NOT is_current THEN
        call.step := 'plan';
        RETURN;
    END IF;
    -- Only autovacuum can be in the way, and it gives way to one who waits.
    SET LOCAL lock_timeout = 0;
    EXECUTE coalesce(statements[part.built + 1], '');
    part.built := CASE WHEN part.built < cardinality(statements) THEN part.built + 1 END;
    PERFORM idgen_private.widen_save(call.home, part);
    call.rest := call.pause;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_index IS 'builds one index of a twin, or attaches the twin';

CREATE FUNCTION idgen_private.widen_analyze(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    EXECUTE (SELECT concat('ANALYZE ' || string_agg(twin::regclass::text, ', '))
             FROM idgen_private.widen_parts(call.home)
             WHERE NOT (SELECT relispartition FROM pg_class WHERE oid = twin::regclass));
    call.step := 'catch up';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_analyze IS 'gives the planner statistics on the twins';

-- A mirrored part is replayed only while its writers are stopped.
CREATE FUNCTION idgen_private.widen_replay_all(
    INOUT call idgen_private.widen_call, OUT is_close boolean
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
BEGIN
    is_close := false;
    FOR part IN
        SELECT * FROM idgen_private.widen_parts_of(call)
        WHERE files IS NOT NULL AND built IS NULL AND NOT is_mirrored
    LOOP
        CONTINUE WHEN part.drained IS NULL AND part.files = idgen_private.widen_files(part.rel)
            AND idgen_private.widen_blocks(
                idgen_private.widen_name(call.home, 'log', part.rel)::regclass) = 0;
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
            call.awaited := '{}';
            RETURN;
        ELSIF idgen_private.widen_is_behind(call.home, part) THEN
            PERFORM idgen_private.widen_save(call.home, idgen_private.widen_work_off(call.home, part));
            RETURN;
        END IF;
        PERFORM idgen_private.widen_save(call.home, idgen_private.widen_replay(call.home, part));
    END LOOP;
    is_close := true;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_replay_all IS
    'replays the logs up to the first long one, and tells whether all were short';
