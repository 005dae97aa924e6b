-- The triggers on the tables that will hold the keys, and what each of them sees of a key.

-- No rollback takes back a setval, a mail or a write through dblink. The search starts at what can
-- do that, and goes on to the functions that name it, the tables of their triggers, and so on.
CREATE FUNCTION idgen_private.convert_outreaching_tables() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE fired AS (
        SELECT r.oid AS rel, lower(relname) AS name, lower(proname) AS func
        FROM pg_trigger, pg_proc f, pg_class r
        WHERE NOT tgisinternal AND f.oid = tgfoid AND r.oid IN (tgrelid, pg_partition_root(tgrelid))
    ), mention (name, word) AS MATERIALIZED (
        SELECT lower(proname), word
        FROM idgen_private.convert_user_functions() f,
             regexp_split_to_table(lower(idgen_private.convert_source_of(f)), '\W+') word
        UNION
        SELECT name, func FROM fired
    ), direct (name) AS (
        SELECT lower(proname) FROM pg_proc f JOIN pg_language l ON l.oid = prolang
        WHERE lanispl AND NOT lanpltrusted OR probin ~ '/(dblink|http|pg_background|aws_\w+)$'
           OR proname ~ '^(setval|lo_export|pg_(try_)?advisory_(un)?lock\w*|pg_(cancel|terminate)_backend'
                        '|pg_file_\w+|pg_logical_emit_message)$'
        UNION
        -- What a user's own C function does cannot be read.
        SELECT lower(proname) FROM idgen_private.convert_user_functions() WHERE probin IS NOT NULL
        UNION
        SELECT 'copy'
    ), outreaching (names, latest) AS (
        -- One row for each depth of calls. PostgreSQL 19 would size the hash table of a recursive UNION
        -- by the planner's guess at its rows, which comes to 32 GB.
        SELECT array_agg(name), array_agg(name) FROM direct
        UNION ALL
        SELECT names || callers, callers
        FROM outreaching, LATERAL (
            SELECT array_agg(DISTINCT name) FROM mention
            WHERE word IN (SELECT unnest(latest)) AND name <> ALL (names)) AS next (callers)
        WHERE callers IS NOT NULL
    )
    SELECT ARRAY(SELECT DISTINCT rel FROM fired WHERE func IN (SELECT unnest(latest) FROM outreaching))
$$;
COMMENT ON FUNCTION idgen_private.convert_outreaching_tables IS
    'the tables whose triggers may act outside the transaction';

CREATE FUNCTION idgen_private.convert_triggers(job idgen_private.convert_job)
RETURNS TABLE (
    trigger_oid oid, name text, rel regclass, func oid, events text[], reads text, cannot_fire text
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    outreaching oid[] := idgen_private.convert_outreaching_tables();
    t pg_trigger;
    body text;
    fields text[];
    is_view boolean;
BEGIN
    FOR t IN
        SELECT * FROM pg_trigger
        WHERE NOT tgisinternal AND tgparentid = 0 AND tgenabled <> 'D'
          AND NOT starts_with(tgname, idgen_private.widen_trigger_name())
          AND tgfoid <> 'idgen_private.feed_guard'::regproc
          AND (held ? ('#' || tgrelid)
               OR tgrelid IN (SELECT d.rel::oid FROM unnest(job.dependents) d WHERE kind = 'view'))
        ORDER BY tgrelid::regclass::text COLLATE "C", tgname
    LOOP
        trigger_oid := t.oid;
        rel := t.tgrelid;
        func := t.tgfoid;
        name := format('trigger %I on %s', t.tgname, rel);
        -- The bits are those of catalog/pg_trigger.h.
        events := ARRAY(SELECT event FROM unnest('{insert,delete,update}'::text[], '{4,8,16}'::int[])
                        AS each (event, bit) WHERE t.tgtype & bit > 0);
        is_view := NOT held ? ('#' || t.tgrelid);
        fields := CASE WHEN is_view THEN ARRAY(
            SELECT unnest('{new.,old.}'::text[]) || idgen_private.convert_word(attname)
            FROM pg_attribute WHERE attrelid = rel AND idgen_private.convert_is_narrow(atttypid)
        ) ELSE idgen_private.convert_row_fields(held -> ('#' || t.tgrelid)) END;
        body := idgen_private.convert_body(func, rel);

        reads := coalesce(
            (SELECT 'reads ' || min(word) FROM regexp_split_to_table(body, '[^\w.]+') word
             WHERE word = ANY (fields)),
            (SELECT 'is given the column ' || min(word)
             FROM string_to_table(encode(t.tgargs, 'escape'), '\000') word
             WHERE 'new.' || idgen_private.convert_word(word) = ANY (fields)),
            -- JSON, hstore and a comparison take a number of any size.
            CASE WHEN num_nonnulls(t.tgoldtable, t.tgnewtable) > 0
                      OR (SELECT lanname !~ '^(plpgsql|c|internal)$' FROM pg_proc f
                          JOIN pg_language l ON l.oid = prolang WHERE f.oid = func)
                      OR regexp_replace(body, '\mreturn (coalesce ?\([^)]*\)|new|old)'
                                              '|(json|jsonb|hstore) ?\( ?(new|old) ?\)'
                                              '|(new|old) ?(is( not)? distinct from|<>|!=|=)'
                                              ' ?(new|old)',
                                        '', 'g') ~ '\m(new|old)\M(?!\.)'
                 THEN 'reads whole rows' END);
        cannot_fire := CASE
            WHEN is_view THEN 'a trigger on a view cannot be tried'
            WHEN t.tgrelid = ANY (outreaching)
            THEN 'its table is not tried, since a trigger there may do what no rollback undoes'
            WHEN t.tgqual IS NOT NULL THEN 'its WHEN condition may keep a trial from firing it'
            WHEN t.tgenabled <> 'A' AND (t.tgenabled = 'R')
                 <> (current_setting('session_replication_role') = 'replica')
            THEN 'it does not fire under this session_replication_role'
            WHEN NOT idgen_private.convert_is_local(rel) THEN 'its table''s rows cannot be read here'
            WHEN idgen_private.convert_peek(format('SELECT to_jsonb(true) FROM %s %s LIMIT 1',
                                                   idgen_private.convert_only(rel), rel)) IS NULL
            THEN 'its table has no row to try it with' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_triggers IS
    'each trigger that may meet a key: how it reads one, if it does, and why it cannot be tried';

CREATE FUNCTION idgen_private.convert_only(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY' END FROM pg_class WHERE oid = tbl
$$;
COMMENT ON FUNCTION idgen_private.convert_only IS
    'the word that keeps a statement to the rows which an INSERT into this table makes';

-- The extension plpgsql_check reads every branch of a function, also those that no trial takes.
CREATE FUNCTION idgen_private.convert_type_errors(job idgen_private.convert_job, callers_path text)
RETURNS TABLE (name text, line integer, message text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    checker text := (SELECT extnamespace::regnamespace FROM pg_extension
                     WHERE extname = 'plpgsql_check');
    t record;
BEGIN
    IF checker IS NULL THEN
        RETURN;
    END IF;
    FOR t IN
        SELECT each.*, tgoldtable, tgnewtable
        FROM idgen_private.convert_triggers(job) AS each JOIN pg_trigger ON oid = trigger_oid
        WHERE (SELECT lanname FROM pg_proc f JOIN pg_language l ON l.oid = prolang
               WHERE f.oid = func) = 'plpgsql'
    LOOP
        RETURN QUERY
        SELECT t.name, (finding ->> 'lineno')::integer, finding ->> 'message'
        FROM jsonb_array_elements((idgen_private.convert_attempt(format(
            'SELECT jsonb_agg(finding) FROM %s.plpgsql_check_function_tb(%s::oid::regprocedure, '
            'relid => %s::oid::regclass, fatal_errors => false, oldtable => %L, newtable => %L) '
            'finding', checker, t.func, t.rel::oid, t.tgoldtable, t.tgnewtable
        ), t.rel, callers_path)).result) finding
        WHERE finding ->> 'level' = 'error'
          AND idgen_private.convert_is_width_error(finding ->> 'sqlstate');
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_type_errors IS
    'the errors of type that plpgsql_check finds in the triggers, if it is installed';
