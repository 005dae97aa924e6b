-- Follows the keys through users' functions, views, rules and policies, to the narrow columns,
-- parameters and variables that they reach.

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
    FROM regexp_matches(program.source, '(?:\mdeclare|[;,(]) ?(\w+) (?:constant )?'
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
        FROM unnest(job.sequences) WHERE job.new_default IS NOT NULL);
BEGIN
    RETURN QUERY
    WITH flow AS MATERIALIZED (
        SELECT DISTINCT *, key ~ '^(new|old)\.' OR program_kind <> 'function' AS is_surely_key
        FROM idgen_private.convert_code_flows(programs)
    ), narrow AS MATERIALIZED (
        SELECT DISTINCT p.func, p.name AS program, v.*
        FROM unnest(programs) p, idgen_private.convert_narrow_variables(p) v WHERE p.func IS NOT NULL
    )
    SELECT (SELECT CASE relkind WHEN 'c' THEN 'attribute' ELSE 'column' END
            FROM pg_class WHERE oid = rel), format('%s.%I', rel, col), rel, col,
           format('it is %s, and %s stores %s in it', type, program, key), false
    FROM flow, idgen_private.convert_narrow_targets(CASE kind
        WHEN 'column' THEN tables -> target
        WHEN 'result' THEN idgen_private.convert_result_table(func) END, place, home)
    WHERE (rel, col) NOT IN (SELECT c.rel, c.attname FROM unnest(job.columns) c)
      -- One with a foreign key holds the keys of another table, so the name has misled.
      AND NOT EXISTS (SELECT FROM idgen_private.convert_describe_column(rel, col) c
                      WHERE idgen_private.convert_has_foreign_key(c))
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
    FROM flow WHERE kind = 'cast' AND (target !~ '^(float8?|double.*)$' OR last_id > 2 ^ 53)
    UNION ALL
    SELECT program_kind, program, NULL, NULL,
           format('it passes %s to %s, which may not leave room for its %s digits', key, target,
                  length(job.first_id::text)), is_surely_key AND place IS NOT NULL
    FROM flow
    WHERE CASE kind WHEN 'cut' THEN coalesce(place::integer < length(job.first_id::text), true) END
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
         lower(idgen_private.convert_source_of(f)) body,
         regexp_split_to_array(body, '\W+') words, LATERAL (
        SELECT format('it names the sequence %s, which will no longer answer', old_sequences ->> word),
               true
        FROM unnest(words) word WHERE old_sequences ? word
        UNION ALL
        SELECT 'it asks a sequence for a key, which will no longer come from there', false
        WHERE old_sequences IS NOT NULL AND words && '{lastval,pg_get_serial_sequence}'
          AND key_stems ?| words
    ) AS found (evidence, is_named)
    UNION ALL
    -- As in (payload ->> 'order_id')::integer, which depends on no key.
    SELECT kind, name, NULL, NULL,
           format('it casts the JSON field %s to %s, and that name points to %s', m[1], m[2],
                  key_stems ->> ending), false
    FROM idgen_private.convert_json_readers(),
         regexp_matches(source, '->> ?''(\w+)''(?:::text)?\)+ ?::(integer|int4?|smallint)\M', 'gi') m,
         unnest(idgen_private.convert_endings(m[1])) ending
    WHERE key_stems ? ending AND idgen_private.convert_is_reference_name(m[1]);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_code_suspects IS
    'the code that would put a key where it does not fit or use its old sequence, and the narrow '
    'columns that such code writes';
