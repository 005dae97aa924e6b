-- Converts every serial or identity primary key of a schema, and gives the node to every column that
-- has Snowflake IDs already. There is one plan for each layout.

-- A partition stands for its table, which alone can be converted.
CREATE FUNCTION idgen_private.snowflake_keys()
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT coalesce(pg_partition_root(tbl), tbl), col, dc, worker, layout
    FROM idgen_private.key_defaults() AS k
    WHERE node_source <> 'computed' AND layout IS NOT NULL AND is_whole
      AND (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = tbl)
      AND (SELECT idgen_private.convert_base_type(atttypid) FROM pg_attribute a
           WHERE attrelid = tbl AND a.attnum = k.attnum)
          = ANY ('{smallint,integer,bigint}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.snowflake_keys IS
    'the columns whose default is just a call of snowflake_next, to which snowflake_convert can '
    'give another node';

CREATE FUNCTION idgen_private.convert_schema(
    schema regnamespace, dc integer, worker integer, layout @extschema@.snowflake_layout,
    dry_run boolean, skip regclass[], also text[], accept text[], callers_path text
) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    wanted text := idgen_private.spelled_out(layout);
    usual text := coalesce(wanted, idgen_private.spelled_out('twitter')::text);
    node integer[] := CASE WHEN num_nonnulls(dc, worker) > 0
                           THEN ARRAY[coalesce(dc, 0), coalesce(worker, 0)] END;
    tables regclass[];
    keys name[];
    layouts text[];
    clash record;
    request idgen_private.convert_request;
BEGIN
    IF num_nulls(schema, dry_run, skip) > 0 THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema %s does not exist', schema);
    END IF;

    WITH serial_key AS (
        -- A primary key that only the partitions have counts for their table, which has the default.
        SELECT t.oid::regclass AS tbl, a.attname AS col
        FROM pg_class t, LATERAL (
            SELECT DISTINCT attname
            FROM (SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid)) AS part(rel),
                 LATERAL (SELECT conkey FROM pg_constraint
                          WHERE conrelid = rel AND contype = 'p' OFFSET 0) AS pk,
                 LATERAL (SELECT attname FROM pg_attribute
                          WHERE attrelid = rel AND attnum = ANY (conkey) OFFSET 0) AS member
        ) AS key, LATERAL (
            SELECT * FROM pg_attribute WHERE attrelid = t.oid AND attname = key.attname OFFSET 0) a
        WHERE t.relnamespace = schema AND t.relkind IN ('r', 'p') AND NOT t.relispartition
          AND idgen_private.convert_base_type(a.atttypid)
              = ANY ('{smallint,integer,bigint}'::regtype[])
          AND (a.attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) ~ '^[(]*nextval[(]'
                                       FROM pg_attrdef WHERE adrelid = t.oid AND adnum = a.attnum))
    ), to_change AS (
        SELECT DISTINCT ON (tbl, col) tbl, col, its_layout
        FROM (SELECT tbl, col, usual, 1 FROM serial_key
              UNION ALL
              SELECT tbl, col, coalesce(wanted, k.layout::text), 2
              FROM idgen_private.snowflake_keys() AS k
              WHERE (SELECT relnamespace FROM pg_class WHERE oid = tbl) = schema
                AND ((k.dc, k.worker) IS DISTINCT FROM (node[1], node[2])
                     OR k.layout::text <> wanted)) AS each (tbl, col, its_layout, rank)
        WHERE array_position(skip, tbl) IS NULL
          AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_class'::regclass, tbl)
                          WHERE deptype = 'e')
        ORDER BY tbl, col, rank
    )
    SELECT array_agg(tbl), array_agg(col), array_agg(its_layout) INTO tables, keys, layouts
    FROM to_change;

    SELECT tbl, child INTO clash
    FROM unnest(tables) tbl, idgen_private.convert_family(tbl) child WHERE child = ANY (skip);
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s cannot be skipped, as it converts with %s', clash.child, clash.tbl),
            HINT = format('Skip %s as well, or neither.', clash.tbl);
    END IF;

    SELECT format('schema %s', schema),
           format('SELECT %s(%L%s%s', '@extschema@.snowflake_convert_schema', schema,
                  idgen_private.convert_node_arguments(dc, worker, layout, dry_run),
                  ', skip => ' || quote_literal(nullif(skip, '{}'))),
           NULL, NULL, dc, worker, layout, dry_run, true,
           also, array_agg(c.rel), array_agg(c.col), accept, callers_path
    INTO request
    FROM unnest(also) entry, idgen_private.convert_also_column(entry, schema, callers_path) c;

    -- The first plan has the serial keys, and widens the columns of `also`.
    FOR request.tables, request.keys IN
        SELECT array_agg(tbl), array_agg(col), its_layout <> usual
        FROM unnest(tables, keys, layouts) AS each (tbl, col, its_layout) GROUP BY its_layout
        UNION ALL
        -- With nothing to change, the node is still checked.
        SELECT NULL, NULL, NULL WHERE tables IS NULL
        ORDER BY 3, 1
    LOOP
        RETURN QUERY SELECT idgen_private.convert_run(request);
        request.also_tables := NULL;
        request.also_columns := NULL;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_schema IS
    'snowflake_convert_schema, given the caller''s search_path';

-- It sets no search_path, so that it can pass on the caller's.
CREATE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false,
    skip regclass[] DEFAULT '{}',
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}'
) RETURNS SETOF text
LANGUAGE sql VOLATILE PARALLEL UNSAFE AS $$
    SELECT idgen_private.convert_schema(schema, dc, worker, layout, dry_run, skip, also, accept,
                                        pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(
    regnamespace, integer, integer, @extschema@.snowflake_layout, boolean, regclass[], text[], text[]
) IS
    'moves every serial or identity primary key of a schema to a Snowflake default, and every such '
    'default to this node; returns the DDL that it ran, or with dry_run would run';
