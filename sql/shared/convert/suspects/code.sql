-- Follows the keys through users' functions, views, rules and policies, to the narrow columns,
-- parameters and variables that they reach.

CREATE FUNCTION idgen_private.convert_user_functions() RETURNS SETOF pg_proc
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_proc
    WHERE pronamespace <> ALL ('{pg_catalog,information_schema,idgen_private}'::regnamespace[])
      AND oid NOT IN (SELECT objid FROM pg_depend
                      WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
      -- The functions of the plain-SQL edition belong to no extension.
      AND strpos(coalesce(pg_get_function_sqlbody(oid), prosrc), 'idgen_private.') = 0
      AND NOT pg_is_other_temp_schema(pronamespace)
$$;
COMMENT ON FUNCTION idgen_private.convert_user_functions IS
    'the functions that belong neither to the server nor to an extension';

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
    FROM pg_proc,
         idgen_private.convert_plain_source(coalesce(pg_get_function_sqlbody(oid), prosrc)) body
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
    WHERE f.oid = func AND relkind IN ('r', 'p')
$$;
COMMENT ON FUNCTION idgen_private.convert_result_table IS
    'the OID of the table whose rows a function returns, in an array';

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
            SELECT 'function', f.oid::regprocedure::text, f.oid, tgrelid, pronamespace,
                   idgen_private.convert_body(f.oid, tgrelid), NULL
            FROM idgen_private.convert_user_functions() f
            LEFT JOIN (SELECT DISTINCT tgfoid, tgrelid FROM pg_trigger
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

-- An overload that takes a wider type is the one that a bigint goes to.
CREATE FUNCTION idgen_private.convert_callees(candidates oid[], place text, arguments integer)
RETURNS TABLE (func oid, parameter text, type regtype, is_narrow boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT func, parameter, type, is_narrow
    FROM (SELECT func, coalesce(name, '$' || input) AS parameter, type, is_narrow,
                 bool_and(is_narrow) OVER () AS are_all_narrow
          FROM unnest(candidates) func, idgen_private.convert_parameters(func),
               idgen_private.convert_is_narrow(type) is_narrow,
               LATERAL (SELECT * FROM pg_proc WHERE oid = func OFFSET 0) AS f
          WHERE input IS NOT NULL AND place IN (name, input::text)
            AND arguments BETWEEN pronargs - pronargdefaults AND pronargs
            AND (is_narrow OR (SELECT typcategory IN ('N', 'P', 'A') FROM pg_type WHERE oid = type))
         ) AS fitting
    WHERE is_narrow = are_all_narrow
$$;
COMMENT ON FUNCTION idgen_private.convert_callees IS
    'the functions that a call with a key at this place may mean, with that parameter';

CREATE FUNCTION idgen_private.convert_narrow_variables(program idgen_private.convert_program)
RETURNS TABLE (name text, type text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT unnest(ARRAY[name, '$' || input]), type::text
    FROM idgen_private.convert_parameters(program.func)
    WHERE idgen_private.convert_is_narrow(type)
    UNION ALL
    SELECT m[1], m[2]
    FROM regexp_matches(program.source, '(?:\mdeclare|;) ?(\w+) (?:constant )?'
                                        '((?:integer|int4?|smallint|int2)\M(?:\[\])?)', 'g') m
$$;
COMMENT ON FUNCTION idgen_private.convert_narrow_variables IS
    'the parameters and variables of a function that cannot hold a key';

CREATE FUNCTION idgen_private.convert_declares(program idgen_private.convert_program, word text)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN word ~ '^[a-z_]\w*$' THEN program.source ~ format(
               '(\mdeclare|;) ?%s (constant )?(bigint|int|smallint|numeric|[\w.]+%%type)', word) END
        OR EXISTS (SELECT FROM idgen_private.convert_parameters(program.func)
                   WHERE word IN (name, '$' || input))
$$;
COMMENT ON FUNCTION idgen_private.convert_declares IS
    'whether a word is a variable or a parameter of a function';

-- A key that reaches a wide variable or parameter goes on from there, so programs are read again
-- until no more names are found to hold one.
CREATE FUNCTION idgen_private.convert_code_flows(programs idgen_private.convert_program[])
RETURNS SETOF idgen_private.convert_flow
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    functions jsonb := (
        SELECT coalesce(jsonb_object_agg(word, funcs), '{}')
        FROM (SELECT idgen_private.convert_word(proname), array_agg(oid::bigint)
              FROM pg_proc GROUP BY 1) AS each (word, funcs));
    holders jsonb := '{}';  -- for each function, the names that have been found to hold a key
    grown jsonb;            -- the same, for those that have just got more; NULL at first
    flows idgen_private.convert_flow[];
BEGIN
    LOOP
        flows := ARRAY(
            SELECT (p.kind, p.name, p.func, p.home, f.kind, f.key,
                    coalesce(callee.parameter, f.target), f.place, callee.func, callee.is_narrow,
                    f.kind = 'variable' AND idgen_private.convert_declares(p, f.target)
                   )::idgen_private.convert_flow
            FROM unnest(programs) p, LATERAL (
                SELECT p.others || ARRAY(SELECT jsonb_array_elements_text(holders -> p.func::text))
                WHERE grown IS NULL OR grown ? p.func::text OFFSET 0) AS marked (others),
                 idgen_private.convert_flows(CASE WHEN p.columns || marked.others <> '{}' THEN
                     idgen_private.convert_mark(p.source, p.columns, marked.others) END) f
            LEFT JOIN idgen_private.convert_callees(
                CASE f.kind WHEN 'argument' THEN translate(
                    functions ->> substring(f.target FROM '\w+$'), '[]', '{}')::oid[] END,
                f.place, f.arguments) callee ON true);
        RETURN QUERY SELECT * FROM unnest(flows);

        SELECT jsonb_object_agg(func, coalesce(holders -> func, '[]') || names) INTO grown
        FROM (SELECT func::text, jsonb_agg(DISTINCT target)
              FROM (SELECT CASE kind WHEN 'variable' THEN func ELSE callee END, target
                    FROM unnest(flows)
                    WHERE kind = 'variable' AND is_declared
                       OR kind = 'argument' AND (program_kind = 'function' OR NOT is_narrow_callee)
                   ) AS reached (func, target)
              WHERE func IS NOT NULL AND (holders -> func::text ? target) IS NOT TRUE
              GROUP BY func) AS each (func, names);
        EXIT WHEN grown IS NULL;
        holders := holders || grown;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_code_flows IS
    'each flow of a key in these programs, and in the functions that they pass it to';

CREATE FUNCTION idgen_private.convert_code_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    programs idgen_private.convert_program[] := ARRAY(
        SELECT p FROM idgen_private.convert_programs(job) p);
    tables jsonb := idgen_private.convert_tables_by_word();
    key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => false);
    last_id numeric := idgen_private.layout_largest_id(job.layout);
    old_sequences jsonb := (
        SELECT jsonb_object_agg(lower((SELECT relname FROM pg_class WHERE oid = seq)), seq::text)
        FROM unnest(job.sequences));
BEGIN
    RETURN QUERY
    WITH flow AS MATERIALIZED (
        SELECT DISTINCT *, key ~ '^(new|old)\.' OR program_kind <> 'function' AS is_surely_key
        FROM idgen_private.convert_code_flows(programs)
    ), narrow AS MATERIALIZED (
        SELECT DISTINCT p.func, p.name AS program, v.*
        FROM unnest(programs) p, idgen_private.convert_narrow_variables(p) v WHERE p.func IS NOT NULL
    )
    SELECT 'column', format('%s.%I', rel, col), rel, col,
           format('it is %s, and %s stores %s in it', type, program, key), false
    FROM flow, idgen_private.convert_narrow_targets(CASE kind
        WHEN 'column' THEN tables -> target
        WHEN 'result' THEN idgen_private.convert_result_table(func) END, place, home)
    WHERE (rel, col) NOT IN (SELECT c.rel, c.attname FROM unnest(job.columns) c)
      -- One with a foreign key holds the keys of another table, so the name has misled.
      AND NOT EXISTS (
          SELECT FROM idgen_private.convert_describe_column(rel, col) c,
                      idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
          WHERE fk.conrelid = c.rel AND c.attnum = ANY (fk.conkey))
    UNION ALL
    SELECT CASE WHEN is_users THEN 'function' ELSE program_kind END,
           CASE WHEN is_users THEN callee::regprocedure::text ELSE program END, NULL, NULL,
           CASE WHEN is_users THEN format('%s passes it %s', program, key)
                ELSE format('it passes %s to %s', key, callee::regprocedure) END,
           is_surely_key
    FROM flow, LATERAL (SELECT callee IN (SELECT func FROM narrow)) AS owner (is_users)
    -- Those that must be parsed anew with bigint are the rehearsal's.
    WHERE is_narrow_callee AND program_kind = 'function'
    UNION ALL
    SELECT 'function', flow.program, NULL, NULL,
           format('its %s %s must hold %s', type, name, key), is_surely_key
    FROM flow JOIN narrow ON (narrow.func, narrow.name) = (flow.func, flow.target)
    WHERE kind = 'variable'
    UNION ALL
    SELECT 'function', program, NULL, NULL,
           format('its %s %s is named for %s', type, name, key_stems ->> ending), false
    FROM narrow, unnest(idgen_private.convert_endings(name)) ending
    WHERE key_stems ? ending AND idgen_private.convert_is_reference_name(name)
    UNION ALL
    SELECT 'function', program, NULL, NULL, format('it returns %s as %s', key, type), false
    FROM flow, idgen_private.convert_parameters(CASE kind WHEN 'result' THEN func END)
    WHERE output::text = place AND idgen_private.convert_is_narrow(type)
    UNION ALL
    SELECT program_kind, program, NULL, NULL, format('it casts %s to %s', key, target), is_surely_key
    FROM flow WHERE kind = 'cast'
    UNION ALL
    SELECT program_kind, program, NULL, NULL,
           format('it multiplies %s by %s, which can overflow bigint', key,
                  coalesce(trim_scale(factor)::text, 'another value')),
           is_surely_key AND factor * job.first_id > 9223372036854775807
    FROM flow, LATERAL (SELECT CASE WHEN target ~ '^[0-9]+(\.0{8,})?$' THEN target::numeric END)
               AS constant (factor)
    WHERE kind = 'product' AND coalesce(factor * least(last_id, 2 * job.first_id::numeric)
                                        > 9223372036854775807, target !~ '^[0-9]')
    UNION ALL
    -- As in id = current_tenant(), which no new key gets past.
    SELECT 'function', r.refobjid::regprocedure::text, NULL, NULL,
           format('it returns %s, and %s compares a key with it', prorettype::regtype,
                  (pg_identify_object(s.classid, s.objid, 0)).identity), false
    FROM idgen_private.convert_reader_sources(job) s,
         idgen_private.convert_references(s.classid, s.objid) r,
         LATERAL (SELECT * FROM pg_proc WHERE oid = r.refobjid OFFSET 0) f,
         CAST(regexp_replace(f.oid::regproc::text, '\W', '.', 'g') || '\([^()]*\)' AS text) AS call
    WHERE r.refclassid = 'pg_proc'::regclass AND idgen_private.convert_is_narrow(prorettype)
      AND s.source ~ format('%1$s = (\( SELECT )?%2$s|%2$s = %1$s', id_pattern, call)
    UNION ALL
    SELECT 'function', f.oid::regprocedure::text, NULL, NULL, evidence, is_named
    FROM idgen_private.convert_user_functions() f,
         lower(coalesce(pg_get_function_sqlbody(f.oid), prosrc)) body,
         regexp_split_to_array(body, '\W+') words, LATERAL (
        SELECT format('it names the sequence %s, which will no longer answer', old_sequences ->> word),
               true
        FROM unnest(words) word WHERE old_sequences ? word
        UNION ALL
        SELECT 'it asks a sequence for a key, which will no longer come from there', false
        WHERE old_sequences IS NOT NULL AND words && '{lastval,pg_get_serial_sequence}'
          AND key_stems ?| words
    ) AS found (evidence, is_named);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_code_suspects IS
    'the code that would put a key where it does not fit or use its old sequence, and the narrow '
    'columns that such code writes';
