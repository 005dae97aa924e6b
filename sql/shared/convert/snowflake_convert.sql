-- Converts one key. A wrong argument is an error at once, not a blocker.

CREATE FUNCTION @extschema@.snowflake_convert(
    tbl regclass,
    col name,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
AS $$
DECLARE
    key pg_attribute;
BEGIN
    IF num_nulls(tbl, col, dry_run) > 0 THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table', tbl),
            HINT = 'Name the ordinary or partitioned table that holds the key.';
    END IF;
    IF pg_partition_root(tbl) <> tbl THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', tbl),
            HINT = format('Convert %s, whose default the inserted rows get.',
                          pg_partition_root(tbl));
    END IF;

    col := idgen_private.column_named(tbl, col);
    SELECT * INTO STRICT key FROM pg_attribute WHERE attrelid = tbl AND attname = col;
    IF idgen_private.convert_base_type(key.atttypid)
       <> ALL ('{smallint,integer,bigint}'::regtype[]) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %s.%I has type %s', tbl, key.attname,
                             format_type(key.atttypid, key.atttypmod)),
            HINT = 'The key must be smallint, integer or bigint. Change its type first.';
    END IF;
    IF key.attgenerated <> '' THEN
        RAISE wrong_object_type USING
            MESSAGE = format('column %s.%I is a generated column', tbl, key.attname),
            HINT = 'Convert the column that it is computed from, or drop its expression first.';
    END IF;

    RETURN QUERY
    SELECT idgen_private.convert_run(format('%s.%I', tbl, key.attname), ARRAY[tbl],
                                     ARRAY[key.attname], dc, worker, layout, dry_run, false);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert(
    regclass, name, integer, integer, @extschema@.snowflake_layout, boolean
) IS
    'moves a key column to a Snowflake default, widening it and all that references it; returns '
    'the DDL that it ran, or with dry_run would run';
