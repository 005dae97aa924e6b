-- The users' code that could meet a key: functions, views, rules, policies and generated columns.

CREATE FUNCTION idgen_private.convert_source_of(f pg_proc) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_get_function_sqlbody(f.oid), f.prosrc)
$$;
COMMENT ON FUNCTION idgen_private.convert_source_of IS
    'the body of a function, whether it was given as a string or as SQL';

CREATE FUNCTION idgen_private.convert_user_functions() RETURNS SETOF pg_proc
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_proc f
    WHERE pronamespace <> ALL ('{pg_catalog,information_schema,idgen_private}'::regnamespace[])
      AND pronamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
      AND oid NOT IN (SELECT objid FROM pg_depend
                      WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
      -- The functions of the plain-SQL edition belong to no extension.
      AND strpos(idgen_private.convert_source_of(f), 'idgen_private.') = 0
      AND NOT pg_is_other_temp_schema(pronamespace)
$$;
COMMENT ON FUNCTION idgen_private.convert_user_functions IS
    'the functions that belong neither to the server nor to an extension';

CREATE FUNCTION idgen_private.convert_json_readers() RETURNS TABLE (kind text, name text, source text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH operator AS (
        SELECT format(':opno (%s|%s) ', '->>(json,text)'::regoperator::oid,
                      '->>(jsonb,text)'::regoperator::oid) AS pattern)
    SELECT 'function', f.oid::regprocedure::text, idgen_private.convert_source_of(f)
    FROM idgen_private.convert_user_functions() f
    UNION ALL
    -- Printing a definition locks its table, so only those that use the operator are printed.
    SELECT 'index', indexrelid::regclass::text, pg_get_indexdef(indexrelid)
    FROM pg_index, operator WHERE indexprs::text ~ pattern
      AND (SELECT relnamespace FROM pg_class WHERE oid = indrelid)
          <> ALL (idgen_private.working_schemas())
    UNION ALL
    SELECT 'view', ev_class::regclass::text, pg_get_viewdef(ev_class)
    FROM pg_rewrite, operator WHERE ev_type = '1' AND ev_action::text ~ pattern
      AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class)
          <> ALL (idgen_private.working_schemas())
$$;
COMMENT ON FUNCTION idgen_private.convert_json_readers IS
    'the source of the functions, indexes and views that may read a field of a JSON value';

-- The last statement of a SQL function gives its result, and a TABLE function's RETURN QUERY does.
CREATE FUNCTION idgen_private.convert_body(func oid, tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql')
        THEN regexp_replace(regexp_replace(body, '^ ?begin atomic |[; ]*(end)? ?$', '', 'g'),
                            '(^|;) ?(?!return )([^;]*)$', '\1 return query \2')
        WHEN tbl IS NULL THEN body
        ELSE regexp_replace(body, '\m(new|old)\.\*|\( ?(new|old) ?\)\.\*', (
            SELECT string_agg('\1\2.' || idgen_private.convert_word(attname), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped), 'g') END
    FROM pg_proc f, idgen_private.convert_plain_source(idgen_private.convert_source_of(f)) body
    WHERE oid = func
$$;
COMMENT ON FUNCTION idgen_private.convert_body IS
    'the plain source of a function, with NEW.* written out for the table of its trigger';

CREATE FUNCTION idgen_private.convert_parameters(func oid)
RETURNS TABLE (name text, type regtype, input integer, output integer)
LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_word(nullif(name, '')), type::regtype,
           CASE WHEN is_input THEN count(*) FILTER (WHERE is_input) OVER so_far END::integer,
           CASE WHEN is_output THEN count(*) FILTER (WHERE is_output) OVER so_far END::integer
    FROM pg_proc, unnest(proargnames, coalesce(proallargtypes, proargtypes::oid[]), proargmodes)
         WITH ORDINALITY AS each (name, type, mode, place),
         LATERAL (SELECT coalesce(mode, 'i') IN ('i', 'b', 'v'), mode IN ('o', 'b', 't'))
         AS role (is_input, is_output)
    WHERE oid = func
    WINDOW so_far AS (ORDER BY place)
    UNION ALL
    SELECT NULL, prorettype::regtype, NULL, 1 FROM pg_proc
    WHERE oid = func AND (proargmodes && '{o,b,t}') IS NOT TRUE
$$;
COMMENT ON FUNCTION idgen_private.convert_parameters IS
    'a function''s parameters and its result, numbered as inputs and as outputs';

CREATE FUNCTION idgen_private.convert_result_table(func oid) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT jsonb_build_array(r.oid::text)
    FROM pg_proc f JOIN pg_type t ON t.oid = prorettype JOIN pg_class r ON r.oid = typrelid
    WHERE f.oid = func AND relkind IN ('r', 'p', 'c')
$$;
COMMENT ON FUNCTION idgen_private.convert_result_table IS
    'the OID of the table or type whose rows a function returns, in an array';

CREATE FUNCTION idgen_private.convert_columns_by_table(job idgen_private.convert_job) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(word, columns), '{}')
    FROM (SELECT word, array_agg(DISTINCT idgen_private.convert_word(attname))
          FROM unnest(job.columns), unnest(ARRAY[
              '#' || rel::oid,
              idgen_private.convert_word((SELECT relname FROM pg_class WHERE oid = rel))]) word
          GROUP BY word) AS each (word, columns)
$$;
COMMENT ON FUNCTION idgen_private.convert_columns_by_table IS
    'the columns that hold keys, under their table''s name and under # with its OID';

CREATE FUNCTION idgen_private.convert_row_fields(columns jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT unnest('{new.,old.}'::text[]) || col
                 FROM jsonb_array_elements_text(columns) col)
$$;
COMMENT ON FUNCTION idgen_private.convert_row_fields IS 'how a trigger or a rule names these columns';

-- A function is read once for each table whose trigger it serves.
CREATE FUNCTION idgen_private.convert_programs(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_program
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    program idgen_private.convert_program;
    rel oid;
BEGIN
    -- Inner views come first, since their columns hold keys for the views above them.
    FOR program.kind, program.name, program.func, rel, program.home, program.source IN
        SELECT kind, name, func, tbl, home, source FROM (
            SELECT o.type, CASE WHEN o.type LIKE '%view' THEN o.identity
                                ELSE o.type || ' ' || o.identity END,
                   NULL::oid, d.rel::oid, (SELECT relnamespace FROM pg_class WHERE oid = d.rel),
                   idgen_private.convert_plain_source(
                       idgen_private.convert_definition(d.classid, d.objid)), d.depth
            FROM unnest(idgen_private.convert_dependents(job.columns, NULL, of_wide_too => true)) d,
                 pg_identify_object(d.classid, d.objid, 0) o
            WHERE o.type IN ('view', 'materialized view', 'rule', 'policy')
            UNION ALL
            SELECT DISTINCT 'generated column', format('%s.%I', c.rel, a.attname), NULL::oid,
                   c.rel::oid, NULL::oid, idgen_private.convert_plain_source(format(
                       'select %s from %s', pg_get_expr(adbin, adrelid), c.rel)), NULL::integer
            FROM unnest(job.columns) c, LATERAL (
                SELECT * FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
                WHERE attrelid = c.rel AND attgenerated <> '' AND attinhcount = 0 OFFSET 0) a
            UNION ALL
            -- A transition table has the columns of the trigger's table, as if that were named.
            SELECT 'function', f.oid::regprocedure::text, f.oid, tgrelid, pronamespace,
                   idgen_private.convert_body(f.oid, tgrelid) || coalesce(
                       '; ' || idgen_private.convert_plain_source(in_transition::text), ''), NULL
            FROM idgen_private.convert_user_functions() f
            LEFT JOIN (SELECT DISTINCT tgfoid, tgrelid, CASE WHEN num_nonnulls(tgoldtable, tgnewtable) > 0
                                                        THEN tgrelid::regclass END AS in_transition
                       FROM pg_trigger
                       WHERE NOT tgisinternal AND tgparentid = 0) t ON tgfoid = f.oid
        ) AS each (kind, name, func, tbl, home, source, depth)
        ORDER BY depth
    LOOP
        program.columns := ARRAY(
            SELECT DISTINCT jsonb_array_elements_text(held -> word)
            FROM regexp_split_to_table(program.source, '\W+') word);
        program.others := idgen_private.convert_row_fields(held -> ('#' || rel));
        IF program.kind LIKE '%view' THEN
            SELECT held || jsonb_build_object(
                '#' || rel, columns,
                idgen_private.convert_word((SELECT relname FROM pg_class WHERE oid = rel)), columns)
            INTO held
            FROM (SELECT coalesce(jsonb_agg(idgen_private.convert_word(attname)), '[]')
                  FROM (SELECT attname, attnum FROM pg_attribute WHERE attrelid = rel) AS a
                  WHERE attnum::text IN (
                      SELECT place FROM idgen_private.convert_flows(idgen_private.convert_mark(
                          regexp_replace(program.source, '^.*? as (?=select|with)', 'return query '),
                          program.columns, '{}'))
                      WHERE kind = 'result')) AS found (columns);
        END IF;
        RETURN NEXT program;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_programs IS
    'the source of all that could meet a key, with the names that hold one in it';
