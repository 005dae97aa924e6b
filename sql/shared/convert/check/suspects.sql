-- What may hold a key or use its sequence. PostgreSQL records nothing of what a function's body
-- uses, or of a column without a foreign key, so these go by name. Each text is cut into words once
-- and looked up in sets (the keys of a jsonb object), so that more keys cost no more time.

CREATE FUNCTION idgen_private.convert_lastval() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN to_regprocedure('@extschema@.snowflake_lastval()') IS NULL THEN 'RETURNING'
                ELSE 'RETURNING or snowflake_lastval()' END
$$;
COMMENT ON FUNCTION idgen_private.convert_lastval IS
    'what takes the place of lastval. The plain-SQL edition has no function for it';

CREATE FUNCTION idgen_private.convert_snake_case(identifier text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT lower(regexp_replace(translate(identifier, ' -', '__'),
                                '([a-z0-9])([A-Z])', '\1_\2', 'g'))
$$;
COMMENT ON FUNCTION idgen_private.convert_snake_case IS
    'turns "OrderId" and "order id" into order_id';

CREATE FUNCTION idgen_private.convert_endings(source text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(form)
    FROM idgen_private.convert_snake_case(translate(source, ' -', ',,')) snake,
         regexp_split_to_table(snake, '\W+') word,
         string_to_array(word, '_') parts, generate_series(1, least(cardinality(parts), 32)) n,
         array_to_string(parts[cardinality(parts) - n + 1:], '_') ending,
         unnest(ARRAY[ending, regexp_replace(ending, 's$', '')]) form
$$;
COMMENT ON FUNCTION idgen_private.convert_endings IS
    'how the names in a text end: "lastOrderIds" with ids, id, order_ids, order_id and so on';

CREATE FUNCTION idgen_private.convert_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    system_schemas CONSTANT oid[] := '{pg_catalog,information_schema}'::regnamespace[];
    key_tables jsonb;
    key_names jsonb;  -- what a copy of a key would be called, such as order_id for orders.id
    old_sequences jsonb := (
        SELECT jsonb_object_agg(word, true)
        FROM unnest(job.sequences), regexp_split_to_table(
            lower((SELECT relname::text FROM pg_class WHERE oid = seq)), '\W+') word
        WHERE word <> '');
BEGIN
    SELECT jsonb_object_agg(word, true) FILTER (WHERE word <> ''), jsonb_object_agg(copy, true)
    INTO key_tables, key_names
    FROM unnest(job.columns) c, LATERAL (SELECT relname FROM pg_class WHERE oid = c.rel OFFSET 0) t,
         regexp_split_to_table(lower(relname::text), '\W+') word,
         idgen_private.convert_snake_case(relname) tbl,
         idgen_private.convert_snake_case(c.attname) col,
         -- For shop_categories also shop_category, categories and category.
         unnest(ARRAY[tbl, regexp_replace(tbl, '^[^_]+_(?=.)', '')]) plural,
         unnest(ARRAY[plural, regexp_replace(plural, 's$', ''), regexp_replace(plural, 'es$', ''),
                      regexp_replace(plural, 'ies$', 'y')]) stem,
         unnest(ARRAY[stem || '_id', stem || 'id', stem || '_' || col, col]) copy
    WHERE c.is_root AND copy <> 'id';

    RETURN QUERY
    WITH loose AS MATERIALIZED (
        SELECT a.attrelid::regclass AS rel, a.attname, a.atttypid::regtype AS type, r.relkind,
               idgen_private.convert_snake_case(a.attname) AS name, a.attnum
        FROM pg_attribute a, LATERAL (SELECT * FROM pg_class WHERE oid = a.attrelid OFFSET 0) r
        WHERE a.atttypid = ANY ('{smallint,integer,smallint[],integer[]}'::regtype[])
          AND a.attnum > 0 AND a.attinhcount = 0
          AND (a.attrelid, a.attnum) NOT IN (SELECT c.rel::oid, c.attnum FROM unnest(job.columns) c)
          AND r.relkind IN ('r', 'p', 'f', 'c') AND r.relnamespace <> ALL (system_schemas)
    ), paired AS MATERIALIZED (
        -- Rails and Laravel put x_type beside x_id, and Django content_type_id beside object_id.
        SELECT *, CASE WHEN name ~ '._id$|object_pk$' AND relkind IN ('r', 'p')
                            AND type = ANY ('{smallint,integer}'::regtype[]) THEN (
            SELECT min(quote_ident(s.attname)) FROM pg_attribute s
            WHERE s.attrelid = rel AND s.attnum > 0 AND s.attnum <> loose.attnum
              AND (idgen_private.convert_snake_case(s.attname) = left(name, -2) || 'type'
                   OR name ~ '(^|_)object_(id|pk)$' AND s.attname ~ '(^|_)(content_type|ct)_id$')
              -- A table's own serial key is no reference, whatever stands beside it.
              AND NOT EXISTS (
                  SELECT FROM idgen_private.convert_describe_column(rel, loose.attname) c,
                              idgen_private.convert_sequences_of(c))) END AS partner
        FROM loose
    )
    SELECT CASE WHEN partner IS NULL
               THEN format('%s.%I is %s and, by its name, may hold the key', rel, attname, type)
               ELSE format('%s.%I is %s and, with %s, seems to be a polymorphic reference', rel,
                           attname, type, partner) END,
           CASE WHEN partner IS NULL THEN 'If it does, widen it; no foreign key leads there.'
               ELSE format('If it can refer to a converted table, run ALTER TABLE %s '
                           'ALTER COLUMN %I TYPE bigint.', rel, attname) END
    FROM paired
    WHERE CASE WHEN partner IS NOT NULL OR key_names ?| idgen_private.convert_endings(name)
        THEN NOT EXISTS (SELECT FROM idgen_private.convert_foreign_keys(rel, attnum) fk
                         WHERE fk.conrelid = rel) END;

    RETURN QUERY
    WITH reader AS MATERIALIZED (
        SELECT * FROM idgen_private.convert_reader_sources(job)
    ), called(func) AS (
        SELECT d.refobjid FROM reader r, idgen_private.convert_references(r.classid, r.objid) d
        WHERE d.refclassid = 'pg_proc'::regclass
        UNION
        SELECT unnest(ARRAY(SELECT tgfoid FROM pg_trigger WHERE tgrelid = rel))
        FROM unnest(job.columns) WHERE is_root
    ), routine AS MATERIALIZED (
        SELECT p.oid::regprocedure AS func, code, regexp_split_to_array(lower(code), '\W+') AS words
        FROM (SELECT * FROM pg_proc
              WHERE pronamespace <> ALL (system_schemas) AND oid NOT IN (
                  SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
              OFFSET 0) p,
             concat_ws(' ', pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
                       coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)) AS code
        -- The functions of the plain-SQL edition belong to no extension.
        WHERE pronamespace <> 'idgen_private'::regnamespace AND strpos(code, 'idgen_private.') = 0
    )
    SELECT format('%s reads IDs and casts a value to integer or smallint', label),
           'If that value is an ID, cast to bigint.'
    FROM reader WHERE source ~ '\)::(integer|smallint)\M'
    UNION ALL
    SELECT format('function %s may hold the key as an integer', func),
           'If it does, change the parameter, variable or result to bigint.'
    FROM routine
    WHERE words && '{smallint,integer,int,int2,int4}'
      AND (key_tables ?| words OR key_names ?| idgen_private.convert_endings(code)
           OR func IN (SELECT called.func FROM called))
    UNION ALL
    SELECT format('function %s seems to use the old sequence', func),
           format('Have it use the default, with %s for currval and lastval.',
                  idgen_private.convert_lastval())
    FROM routine
    WHERE old_sequences ?| words OR old_sequences IS NOT NULL AND key_tables ?| words
                                    AND words && '{currval,lastval,pg_get_serial_sequence}';
END
$$;
COMMENT ON FUNCTION idgen_private.convert_suspects IS
    'the columns and code that may hold a key in a narrow type, or count on its sequence';
