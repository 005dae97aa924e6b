-- The trigger that follows a table's changes. At first it only logs the ctids of each changed row.
-- Shortly before the swap it changes the twin itself, in the writer's transaction, so that every
-- snapshot from then on sees the same rows in both.

CREATE FUNCTION idgen_private.widen_name(home name, what text, rel oid) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%I.%I', home, what || '_' || rel)
$$;
COMMENT ON FUNCTION idgen_private.widen_name IS 'the log, backlog or capture function of a table';

CREATE FUNCTION idgen_private.widen_columns(tbl regclass, prefix text DEFAULT '') RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- quote_ident does not know the words that only PL/pgSQL reserves.
    SELECT string_agg(format('%s"%s", ', prefix, replace(attname, '"', '""')), '' ORDER BY attnum)
    FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
$$;
COMMENT ON FUNCTION idgen_private.widen_columns IS 'the columns to copy, each followed by a comma';

CREATE FUNCTION idgen_private.widen_create_log(home name, tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    log text := idgen_private.widen_name(home, 'log', tbl);
BEGIN
    EXECUTE format('CREATE TABLE %s (before tid, after tid, files text) WITH (autovacuum_enabled = off); '
                   'ALTER TABLE %1$s OWNER TO %s, REPLICA IDENTITY FULL',
                   log, (SELECT relowner::regrole FROM pg_class WHERE oid = tbl));
    PERFORM idgen_private.widen_close('pg_class', log::regclass);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_log IS 'makes the empty log of a table';

-- Whatever goes wrong in the twin, the write succeeds, and the row is logged as before. That happens
-- to a writer whose snapshot is older than the last replay. The next writer of that row does not
-- find it, and clears the logged rows out of its way. Otherwise each replay would touch a busy row
-- again, and outdate the next writer's snapshot. A setting tells how far a transaction has got, so that
-- it clears once and fails once at most.
--
-- After a TRUNCATE, the log has only an entry with the table's new files.
CREATE FUNCTION idgen_private.widen_mirror_code(home name, part idgen_private.widen_part) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($code$
    IF current_setting(%6$L, true) IS DISTINCT FROM 'failed' THEN BEGIN
        SET LOCAL lock_timeout = '5ms';%5$s
        IF TG_OP = 'TRUNCATE' THEN
            TRUNCATE %1$s, %2$s;
            INSERT INTO %2$s (files) %7$s;
        END IF;
        IF TG_OP IN ('UPDATE', 'DELETE') THEN
            DELETE FROM %1$s t WHERE t.idgen_widen_source = OLD.ctid;
            IF NOT FOUND THEN
                WITH cleared AS (
                    DELETE FROM %1$s t
                    WHERE current_setting(%6$L, true) IS DISTINCT FROM 'cleared'
                      AND t.idgen_widen_source = ANY (ARRAY(SELECT before FROM %2$s))
                    RETURNING t.idgen_widen_source)
                INSERT INTO %2$s SELECT * FROM cleared UNION ALL SELECT OLD.ctid;
                PERFORM set_config(%6$L, 'cleared', true);
            END IF;
        END IF;
        IF TG_OP IN ('INSERT', 'UPDATE') THEN
            INSERT INTO %1$s (%3$sidgen_widen_source) VALUES (%4$sNEW.ctid);
        END IF;
        RETURN NULL;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        PERFORM set_config(%6$L, 'failed', true);
    END; END IF;$code$,
        part.twin, idgen_private.widen_name(home, 'log', part.rel),
        idgen_private.widen_columns(part.rel), idgen_private.widen_columns(part.rel, 'NEW.'),
        -- A check at the commit could not be caught.
        (SELECT string_agg(format(E'\n        SET CONSTRAINTS %s.%I IMMEDIATE;',
                                  connamespace::regnamespace, conname), '')
         FROM pg_constraint WHERE conrelid = part.twin::regclass AND condeferrable),
        'idgen_widen.mirror_' || part.rel, idgen_private.widen_files_query(part.rel))
$$;
COMMENT ON FUNCTION idgen_private.widen_mirror_code IS 'the PL/pgSQL that repeats a change in the twin';

-- The caller has stopped the table's writers.
CREATE FUNCTION idgen_private.widen_define_capture(home name, part idgen_private.widen_part)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET search_path = pg_catalog, pg_temp %s AS %L',
        idgen_private.widen_name(home, 'capture', part.rel),
        CASE WHEN part.is_mirrored
             THEN 'SET lock_timeout = 0 SET enable_seqscan = off SET jit = off' END,
        format(E'#variable_conflict use_variable\nBEGIN%s\n'
               '    INSERT INTO %s VALUES (OLD.ctid, NEW.ctid);\n    RETURN NULL;\nEND',
               CASE WHEN part.is_mirrored THEN idgen_private.widen_mirror_code(home, part) END,
               idgen_private.widen_name(home, 'log', part.rel)));
END
$$;
COMMENT ON FUNCTION idgen_private.widen_define_capture IS
    'makes a table''s trigger log or mirror, as part.is_mirrored says';

CREATE FUNCTION idgen_private.widen_start_capture(home name, part idgen_private.widen_part)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    capture text := idgen_private.widen_name(home, 'capture', part.rel) || '()';
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %s, %s', idgen_private.widen_name(home, 'log', part.rel),
                   idgen_private.widen_name(home, 'backlog', part.rel));
    PERFORM idgen_private.widen_create_log(home, part.rel);
    PERFORM idgen_private.widen_define_capture(home, part);
    EXECUTE format('ALTER FUNCTION %s OWNER TO %s', capture,
                   (SELECT relowner::regrole FROM pg_class WHERE oid = part.rel));
    PERFORM idgen_private.widen_close('pg_proc', capture::regprocedure);
    EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER INSERT OR UPDATE OR DELETE ON %s '
                   'FOR EACH ROW EXECUTE FUNCTION %s; '
                   'CREATE OR REPLACE TRIGGER %I AFTER TRUNCATE ON %2$s EXECUTE FUNCTION %3$s; '
                   'ALTER TABLE %2$s ENABLE ALWAYS TRIGGER %1$I, ENABLE ALWAYS TRIGGER %4$I',
                   idgen_private.widen_trigger_name(), part.rel::regclass, capture,
                   idgen_private.widen_trigger_name() || '_truncate');
END
$$;
COMMENT ON FUNCTION idgen_private.widen_start_capture IS 'begins to log a table''s changes';
