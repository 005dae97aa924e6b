-- Converts every serial or identity primary key of a schema, in one plan.

CREATE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false,
    skip regclass[] DEFAULT '{}'
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    tables regclass[];
    keys name[];
    clash record;
BEGIN
    IF num_nulls(schema, dry_run, skip) > 0 THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema %s does not exist', schema);
    END IF;

    -- A primary key that only the partitions have counts for their table, which has the default.
    SELECT array_agg(t.oid::regclass), array_agg(a.attname) INTO tables, keys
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
      AND array_position(skip, t.oid::regclass) IS NULL
      AND idgen_private.convert_base_type(a.atttypid) = ANY ('{smallint,integer,bigint}'::regtype[])
      AND (a.attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) ~ '^[(]*nextval[(]'
                                   FROM pg_attrdef WHERE adrelid = t.oid AND adnum = a.attnum))
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references(t.tableoid, t.oid)
                      WHERE deptype = 'e');

    SELECT tbl, heir INTO clash
    FROM unnest(tables) tbl, idgen_private.convert_family(tbl) heir WHERE heir = ANY (skip);
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s cannot be skipped, as it converts with %s', clash.heir, clash.tbl),
            HINT = format('Skip %s as well, or neither.', clash.tbl);
    END IF;

    RETURN QUERY
    SELECT idgen_private.convert_run(format('schema %s', schema), tables, keys, dc, worker, layout,
                                     dry_run, true);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(
    regnamespace, integer, integer, @extschema@.snowflake_layout, boolean, regclass[]
) IS
    'moves every serial or identity primary key of a schema to a Snowflake default, or none; '
    'returns the DDL that it ran, or with dry_run would run';
