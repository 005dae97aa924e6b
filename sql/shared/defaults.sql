-- Finds the columns whose default generates one of our keys. pg_depend says which functions a
-- default calls, and its printed text says with which arguments. No default is ever evaluated, and
-- no table is locked.

-- The server prints a constant as 3, as '3'::bigint or, under casts, as ((3)::smallint)::integer.
-- A cast to any other type than these could run a user's function, so its result is unknown.
CREATE FUNCTION idgen_private.printed_constant(argument text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT btrim(parts[1], '''')
    FROM regexp_match(
        replace(argument, '::' || pg_typeof(NULL::@extschema@.snowflake_layout), ''),
        '^[(]*((?:''[^'']*'')+|[0-9.]+)'
        '(?:[)]|::(?:smallint|integer|bigint|numeric|text|character varying))*$') AS parts
$$;
COMMENT ON FUNCTION idgen_private.printed_constant IS
    'the value of a printed argument that is a constant, as text; NULL for any other argument';

CREATE FUNCTION idgen_private.printed_integer(argument text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.printed_constant(argument)::numeric::integer;
EXCEPTION WHEN data_exception OR feature_not_supported THEN  -- the latter is for NaN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_integer IS
    'the value of a printed argument that is a constant integer; NULL for any other argument';

-- In the plain-SQL edition a layout is text, as its author spelled it. What these files group,
-- compare or search as text has passed through here.
CREATE FUNCTION idgen_private.spelled_out(layout @extschema@.snowflake_layout)
RETURNS @extschema@.snowflake_layout
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_layout_out(layout)::text::@extschema@.snowflake_layout
$$;
COMMENT ON FUNCTION idgen_private.spelled_out IS 'a layout in its one printed spelling';

CREATE FUNCTION idgen_private.printed_layout(argument text) RETURNS @extschema@.snowflake_layout
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.spelled_out(
        idgen_private.printed_constant(argument)::@extschema@.snowflake_layout);
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_layout IS
    'the value of a printed argument that is a constant layout; NULL for any other argument';

CREATE FUNCTION idgen_private.printed_calls(expression text, func oid)
RETURNS TABLE (arguments jsonb, is_whole boolean)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A token is a string, a name with its schema, or any other single character.
    tokens text[] := ARRAY(
        SELECT token[1]
        FROM regexp_matches(expression, '(?:''[^'']*'')+|(?:"[^"]*"|[[:alnum:]_.])+|.', 'g') token);
    only_casts CONSTANT text := '^(?:[)]::(?:"[^"]*"|[[:alnum:]_. ])+(?:[(][0-9,]+[)])?)*$';
    func_name text;
    parameters text[];
    start integer;
    here integer;
    depth integer;
    given text[];
BEGIN
    SELECT format('%s.%I', pronamespace::regnamespace, proname), coalesce(proargnames, '{}')
    INTO func_name, parameters
    FROM pg_proc WHERE oid = func;

    FOREACH start IN ARRAY array_positions(tokens, func_name) LOOP
        CONTINUE WHEN tokens[start + 1] IS DISTINCT FROM '(';

        -- Splits the text up to the matching parenthesis at the commas of its own level.
        given := ARRAY[''];
        depth := 0;
        here := start + 2;
        WHILE depth > 0 OR tokens[here] <> ')' LOOP
            depth := depth + (tokens[here] IN ('(', '['))::integer
                           - (tokens[here] IN (')', ']'))::integer;
            IF depth = 0 AND tokens[here] = ',' THEN
                given := array_append(given, '');
            ELSE
                given[cardinality(given)] := given[cardinality(given)] || tokens[here];
            END IF;
            here := here + 1;
        END LOOP;
        given := array_remove(given, '');
        CONTINUE WHEN cardinality(given) <> cardinality(parameters);  -- another overload

        SELECT jsonb_object_agg(coalesce(named[1], parameters[place]),
                                coalesce(named[2], btrim(argument)))
        INTO arguments
        FROM unnest(given) WITH ORDINALITY AS each (argument, place),
             regexp_match(argument, '^ ?([a-z_]+) => (.*)$') AS named;
        is_whole := '(' = ALL (tokens[:start - 1])
                    AND array_to_string(tokens[here + 1:], '') ~ only_casts;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_calls IS
    'each call of a function in a printed expression: its arguments by name, and whether it is the '
    'whole expression, casts apart';

CREATE FUNCTION idgen_private.key_generators() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY[
        '@extschema@.snowflake_next()',
        '@extschema@.snowflake_next(@extschema@.snowflake_layout)',
        '@extschema@.snowflake_next(integer, integer)',
        '@extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout)',
        '@extschema@.uuid_v7()'
    ]::regprocedure[]::oid[]
$$;
COMMENT ON FUNCTION idgen_private.key_generators IS 'the functions that generate ordered keys';

-- One row for each call of a generator, so nearly always one for each column.
--   generator    'snowflake_next' or 'uuid_v7', for which the next four fields are NULL
--   node_source  'constant' for a pair in the default, 'server' for a call without one, and
--                'computed' for a pair of which a half is not a constant
--   dc, worker, layout   NULL where the default does not give them as constants
--   is_whole     whether the column gets the key itself, and not something computed from it
--   owner        the table that has this default: tbl, or for a partition without such a default
--                of its own, the nearest ancestor with one, through which its rows arrive
-- The settings after search_path keep the SQL that the server prints in one spelling.
CREATE FUNCTION idgen_private.key_defaults(only_table regclass DEFAULT NULL)
RETURNS TABLE (
    tbl regclass, col name, attnum smallint, generator name, node_source text, dc integer,
    worker integer, layout @extschema@.snowflake_layout, is_whole boolean, owner regclass
)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET plan_cache_mode = force_custom_plan
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    generators oid[] := idgen_private.key_generators();
    working oid[] := idgen_private.working_schemas();
    lineage oid[] := only_table::oid || ARRAY(SELECT pg_partition_ancestors(only_table)::oid);
BEGIN
    -- The catalog's statistics are stale after a migration, and a join planned on them can take
    -- quadratic time. Subqueries, and OFFSET 0 in the lateral ones, look each row up by its key.
    RETURN QUERY
    WITH RECURSIVE by_domain AS MATERIALIZED (
        SELECT objid AS typ, refobjid AS func,
               (SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = objid) AS expression
        FROM pg_depend
        WHERE classid = 'pg_type'::regclass
          AND refclassid = 'pg_proc'::regclass AND refobjid = ANY (generators)
    ), declared AS MATERIALIZED (
        -- Given no table, pg_get_expr takes no lock. A default names no column, so it needs none.
        SELECT adrelid AS rel, adnum AS num, d.func, pg_get_expr(adbin, 0) AS expression,
               '{r,p,f,v}'::"char"[] AS kinds
        FROM pg_attrdef def, LATERAL (
            SELECT refclassid, refobjid AS func FROM pg_depend
            WHERE classid = 'pg_attrdef'::regclass AND objid = def.oid OFFSET 0) d
        WHERE d.refclassid = 'pg_proc'::regclass AND d.func = ANY (generators)
          AND (only_table IS NULL OR adrelid = ANY (lineage))
        UNION ALL
        -- Indexes, composite types and views also have columns of a domain, but store no new key.
        SELECT attrelid, attnum, func, expression, '{r,p,f}'
        FROM by_domain JOIN pg_attribute ON atttypid = typ AND NOT atthasdef
        WHERE only_table IS NULL OR attrelid = ANY (lineage)
    ), own AS (
        SELECT rel, func, expression,
               (SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum = num) AS col
        FROM declared
        WHERE (SELECT relkind = ANY (kinds) AND NOT pg_is_other_temp_schema(relnamespace)
                      AND relnamespace <> ALL (working)
               FROM pg_class WHERE oid = rel)
    ), reached AS (
        SELECT rel, col, func, expression, rel AS owner FROM own
        UNION ALL
        SELECT child.rel, col, func, expression, owner
        FROM reached parent, LATERAL (
            SELECT inhrelid AS rel FROM pg_inherits WHERE inhparent = parent.rel OFFSET 0) child
        WHERE (only_table IS NULL OR child.rel = ANY (lineage))
          AND (child.rel, col) NOT IN (SELECT rel, col FROM own)
          AND pg_partition_root(child.rel) IS NOT NULL
    ), spelling AS (
        -- Thousands of columns share a few defaults, and each of those is read once.
        SELECT func, expression, (SELECT proname FROM pg_proc WHERE oid = func) AS generator,
               array_agg(rel) AS rels, array_agg(col) AS cols, array_agg(owner) AS owners
        FROM reached
        WHERE only_table IS NULL OR rel = only_table
        GROUP BY func, expression
    ), drawn AS MATERIALIZED (
        SELECT generator, rels, cols, owners, call.is_whole, arguments ? 'dc' AS has_pair,
               idgen_private.printed_integer(arguments ->> 'dc') AS dc,
               idgen_private.printed_integer(arguments ->> 'worker') AS worker,
               CASE WHEN arguments ? 'layout'
                    THEN idgen_private.printed_layout(arguments ->> 'layout')
                    WHEN generator = 'snowflake_next'
                    THEN idgen_private.spelled_out('twitter')
               END::@extschema@.snowflake_layout AS layout
        FROM spelling, idgen_private.printed_calls(expression, func) AS call
    )
    SELECT rel::regclass, col,
           (SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attname = col), generator,
           CASE WHEN num_nulls(dc, worker) = 0 THEN 'constant'
                WHEN has_pair THEN 'computed'
                WHEN generator = 'snowflake_next' THEN 'server' END,
           dc, worker, layout, is_whole, owner::regclass
    FROM drawn, unnest(rels, cols, owners) AS each (rel, col, owner);
END
$$;
COMMENT ON FUNCTION idgen_private.key_defaults IS
    'the columns whose default generates a Snowflake ID or a version 7 UUID, in one table or in all';
