-- Fires the triggers. After the DDL, each of their tables gets a copy of one of its rows under a new
-- key, which is then updated and deleted. All of that is rolled back.

CREATE FUNCTION idgen_private.convert_is_width_error(state text) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A number or a string that does not fit, and a call or an assignment that no longer resolves.
    SELECT state IN ('22003', '22001', '42883', '42725', '42804', '42846')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_width_error IS
    'whether a SQLSTATE is one that a wider type or a larger key brings about';

-- Triggers often rely on search_path, so they get the caller's, and then their table's schema. The
-- conversion holds strong locks by now, so it must not wait for a client that waits for those.
CREATE FUNCTION idgen_private.convert_attempt(
    statement text, tbl regclass, callers_path text,
    OUT result jsonb, OUT state text, OUT message text, OUT context text
)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' SET client_min_messages = error AS $$
BEGIN
    PERFORM set_config('search_path', concat_ws(', ', nullif(trim(callers_path), ''),
                                                relnamespace::regnamespace), true)
    FROM pg_class WHERE oid = tbl;
    EXECUTE statement INTO result;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, message = MESSAGE_TEXT,
                            context = PG_EXCEPTION_CONTEXT;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_attempt IS
    'runs a statement as the application would, and gives its value or its error';

-- A unique index that has a key in it is satisfied already. A default such as a sequence's gives a
-- new value, and NULL asks for that default.
CREATE FUNCTION idgen_private.convert_copied_value(a pg_attribute, keyed smallint[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE
        WHEN NOT EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = a.attrelid AND (indisunique OR indisexclusion)
              AND NOT indkey::smallint[] && keyed
              AND (a.attnum = ANY (indkey) OR indexprs IS NOT NULL AND indexrelid IN (
                  SELECT objid FROM idgen_private.convert_users(a.attrelid, a.attnum)))
        ) OR EXISTS (SELECT FROM idgen_private.convert_foreign_keys(a.attrelid, a.attnum)
                     WHERE conrelid = a.attrelid AND a.attnum = ANY (conkey) AND a.attnotnull)
        THEN old
        WHEN a.attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) ~ 'nextval\(|_next\('
                                     FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum)
        THEN NULL
        WHEN typcategory = 'S' AND a.atttypmod > 0 THEN format('left(''zq'' || %s, length(%1$s))', old)
        WHEN typcategory = 'S' THEN '''zq'' || ' || old
        WHEN base = 'bytea'::regtype THEN format('substr(sha512(%s), 1, length(%1$s))', old)
        WHEN base = 'uuid'::regtype THEN 'gen_random_uuid()'
        WHEN NOT a.attnotnull THEN 'NULL::' || base
        WHEN base = 'smallint'::regtype THEN '32123'
        WHEN typcategory = 'N' THEN '2012345678'
        WHEN typcategory = 'D' THEN old || ' + interval ''1 day 1 s'''
        ELSE old END
    FROM format('old.%I', a.attname) old, idgen_private.convert_base_type(a.atttypid) base, pg_type
    WHERE pg_type.oid = a.atttypid
$$;
COMMENT ON FUNCTION idgen_private.convert_copied_value IS
    'the SQL for a column''s value in the copy of the row `old`, which no unique index refuses';

-- `copies` has an entry under each table's OID: the new row, the condition that finds it, its turn,
-- and whether all of its keys are new. A table that got no copy has the error instead.
CREATE FUNCTION idgen_private.convert_copy_row(
    tbl regclass, held jsonb, id bigint, callers_path text, INOUT copies jsonb
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keyed smallint[] := ARRAY(
        SELECT attnum FROM pg_attribute
        WHERE attrelid = tbl AND held -> ('#' || tbl::oid) ? idgen_private.convert_word(attname));
    fk pg_constraint;
    parent jsonb;
    referenced jsonb := '{}';  -- the value of each column that a foreign key decides, by its number
    is_all_new boolean := true;
    statement text;
    attempt record;
BEGIN
    IF copies ? tbl::oid::text THEN
        RETURN;
    END IF;
    copies := copies || jsonb_build_object(tbl::oid, '{}'::jsonb);

    FOR fk IN
        SELECT * FROM pg_constraint
        WHERE conrelid = tbl AND contype = 'f' AND conkey && keyed AND confrelid <> tbl
          AND (conparentid = 0 OR confrelid = coalesce(pg_partition_root(confrelid), confrelid))
    LOOP
        IF held ? ('#' || fk.confrelid) THEN
            copies := idgen_private.convert_copy_row(fk.confrelid, held, id, callers_path, copies);
        END IF;
        parent := copies -> fk.confrelid::text -> 'row';
        is_all_new := is_all_new AND parent IS NOT NULL;
        SELECT referenced || jsonb_object_agg(own, CASE WHEN parent IS NULL THEN to_jsonb(false)
                                                        ELSE to_jsonb(parent ->> attname) END)
        INTO referenced
        FROM unnest(fk.conkey, fk.confkey) AS pair (own, theirs)
        JOIN pg_attribute ON attrelid = fk.confrelid AND attnum = theirs;
    END LOOP;

    SELECT format(
        'INSERT INTO %s AS new (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s %1$s old LIMIT 1 '
        'RETURNING jsonb_build_object(''row'', to_jsonb(new.*), ''where'', %5$s)',
        tbl, string_agg(quote_ident(attname), ', '), string_agg(value, ', '),
        idgen_private.convert_only(tbl),
        coalesce((SELECT string_agg(format('format(''%%I = %%L'', %1$L, new.%1$I)', attname),
                                    ' || '' AND '' || ')
                  FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
                  WHERE indrelid = tbl AND indisprimary),
                 'format(''tableoid = %s AND ctid = %L'', new.tableoid, new.ctid)'))
    INTO statement
    FROM pg_attribute a, LATERAL (SELECT CASE
        WHEN referenced -> attnum::text = 'false' THEN format('old.%I', attname)
        WHEN referenced ? attnum::text
        THEN format('%L::%s', referenced ->> attnum::text, atttypid::regtype)
        WHEN attnum = ANY (keyed) AND atttypid = 'bigint[]'::regtype THEN format('ARRAY[%s]', id)
        WHEN attnum = ANY (keyed) THEN id::text
        ELSE idgen_private.convert_copied_value(a, keyed) END) AS copied (value)
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
      AND value IS NOT NULL;

    IF idgen_private.convert_is_local(tbl) THEN
        attempt := idgen_private.convert_attempt(statement, tbl, callers_path);
        -- A BEFORE trigger may have put another key in the place of the new one.
        is_all_new := is_all_new AND strpos(attempt.result ->> 'row', id::text) > 0;
        copies := copies || jsonb_build_object(tbl::oid, coalesce(attempt.result, '{}')
            || jsonb_build_object('turn', clock_timestamp(), 'is_all_new', is_all_new,
                                  'insert', to_jsonb(attempt)));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_copy_row IS
    'inserts a copy of one row under a new key, after doing so in the tables that it references';

CREATE FUNCTION idgen_private.convert_write_copies(
    job idgen_private.convert_job, tables regclass[], id bigint, callers_path text
) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    -- A table that has an entry is not written to.
    copies jsonb := (SELECT coalesce(jsonb_object_agg(rel, '{}'::jsonb), '{}')
                     FROM unnest(idgen_private.convert_outreaching_tables()) rel);
    tbl regclass;
    event text;
    condition text;
BEGIN
    -- PL/pgSQL keeps the types of NEW's fields in its plans, and no DDL on the table renews those.
    DISCARD PLANS;
    BEGIN
        SET CONSTRAINTS ALL IMMEDIATE;
        FOREACH tbl IN ARRAY tables LOOP
            copies := idgen_private.convert_copy_row(tbl, held, id, callers_path, copies);
        END LOOP;
        -- A row is deleted before the row that it references.
        FOR event, tbl, condition IN
            SELECT each.event, key::oid, value ->> 'where'
            FROM unnest('{update,delete}'::text[]) AS each (event), jsonb_each(copies)
            WHERE value ? 'where'
            ORDER BY each.event DESC, (value ->> 'turn')::timestamptz DESC
        LOOP
            copies := jsonb_set(copies, ARRAY[tbl::oid::text, event], to_jsonb(
                idgen_private.convert_attempt(format(
                    CASE event WHEN 'update' THEN 'UPDATE %s %s SET %s' ELSE 'DELETE FROM %s %s' END
                    || ' WHERE %4$s RETURNING to_jsonb(format(''tableoid = %%s AND ctid = %%L'', '
                       'tableoid, ctid))',
                    idgen_private.convert_only(tbl), tbl,
                    (SELECT string_agg(format('%1$I = %1$I', attname), ', ') FROM pg_attribute
                     WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                       AND attidentity <> 'a'),
                    -- Without a primary key, the row is found where its update has put it.
                    CASE WHEN condition LIKE 'tableoid =%'
                         THEN coalesce(copies #>> ARRAY[tbl::oid::text, 'update', 'result'], condition)
                         ELSE condition END), tbl, callers_path)));
        END LOOP;
        RAISE SQLSTATE 'P0IDG';
    EXCEPTION WHEN SQLSTATE 'P0IDG' THEN
        -- The conversion may yet be rolled back, and the old types with it.
        DISCARD PLANS;
    END;
    RETURN copies;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_write_copies IS
    'how an insert, an update and a delete under a new key went in each table; all are rolled back';

-- An error's context names the functions that it came through and quotes their statements. Only
-- those are read, which are the same in every language.
CREATE FUNCTION idgen_private.convert_trial_suspects(job idgen_private.convert_job, callers_path text)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id bigint := @extschema@.snowflake_floor(clock_timestamp(), job.layout);
    tables regclass[] := ARRAY(
        SELECT DISTINCT rel FROM idgen_private.convert_triggers(job)
        WHERE cannot_fire IS NULL ORDER BY rel);
    copies jsonb;
    tables_by_word jsonb;
BEGIN
    IF tables = '{}' THEN
        RETURN;
    END IF;
    copies := idgen_private.convert_write_copies(job, tables, id, callers_path);
    tables_by_word := idgen_private.convert_tables_by_word();

    RETURN QUERY
    WITH outcome AS MATERIALIZED (
        SELECT t.*, event, attempt ->> 'message' AS message, attempt ->> 'context' AS context,
               attempt -> 'result' <> 'null' AND (copy ->> 'is_all_new')::boolean AS has_passed,
               idgen_private.convert_is_width_error(attempt ->> 'state')
               AND attempt ->> 'context' ~ (
                   SELECT '\m' || regexp_replace(proname, '\W', '.', 'g') || '\M'
                   FROM pg_proc WHERE oid = func) AS has_failed
        FROM idgen_private.convert_triggers(job) t, unnest(events) event,
             jsonb_extract_path(copies, rel::oid::text) AS copy,
             jsonb_extract_path(copy, event) AS attempt
    ), overflow AS MATERIALIZED (
        SELECT outcome.name, target.*
        FROM outcome, idgen_private.convert_flows(CASE WHEN has_failed THEN idgen_private.convert_mark(
                 lower(translate(context, E'"\n', '  ')), '{}', ARRAY[id::text]) END) AS flow,
             idgen_private.convert_narrow_targets(
                 CASE flow.kind WHEN 'column' THEN tables_by_word -> flow.target END, flow.place,
                 (SELECT relnamespace FROM pg_class WHERE oid = outcome.rel)) AS target
    )
    SELECT 'column', format('%s.%I', rel, col), rel, col,
           format('it is %s, and %s overflowed it in a trial', type, name), false
    FROM overflow
    UNION ALL
    SELECT 'trigger', 'failing ' || name, NULL, NULL,
           format('a trial %s gave "%s" in %s', event, message,
                  coalesce(substring(context FROM '[^\n]*PL/pgSQL[^\n]*'), func::regprocedure::text)),
           true
    FROM outcome WHERE has_failed AND name NOT IN (SELECT name FROM overflow)
    UNION ALL
    SELECT 'trigger', name, NULL, NULL,
           format('it %s, and could not be tried: %s', min(reads), coalesce(
               min(message), min(copies #>> ARRAY[rel::oid::text, 'insert', 'message']),
               'no row was written under a new key')), false
    FROM outcome WHERE reads IS NOT NULL AND cannot_fire IS NULL
    GROUP BY name HAVING bool_or(has_passed IS NOT TRUE) AND bool_or(has_failed) IS NOT TRUE;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_trial_suspects IS
    'the triggers that fail under a new key, or that read one and could not be fired';
