-- Converts one key. A wrong argument is an error at once, not a blocker.

CREATE FUNCTION idgen_private.convert_key(
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout,
    dry_run boolean, also text[], accept text[], callers_path text
) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
AS $$
DECLARE
    key pg_attribute;
    request idgen_private.convert_request;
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

    SELECT format('%s.%I', tbl, key.attname),
           format('%s(%L, %L%s', '@extschema@.snowflake_convert', tbl, key.attname,
                  idgen_private.convert_node_arguments(dc, worker, layout, dry_run)),
           ARRAY[tbl], ARRAY[key.attname], dc, worker, layout, dry_run, false,
           also, array_agg(c.rel), array_agg(c.col), accept, callers_path
    INTO request
    FROM unnest(also) entry, idgen_private.convert_also_column(
        entry, (SELECT relnamespace FROM pg_class WHERE oid = tbl), callers_path) c;
    RETURN QUERY SELECT idgen_private.convert_run(request);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key IS 'snowflake_convert, given the caller''s search_path';

-- It sets no search_path, so that it can pass on the caller's.
CREATE FUNCTION @extschema@.snowflake_convert(
    tbl regclass,
    col name,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false,
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}'
) RETURNS SETOF text
LANGUAGE sql VOLATILE PARALLEL UNSAFE AS $$
    SELECT idgen_private.convert_key(tbl, col, dc, worker, layout, dry_run, also, accept,
                                     pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert(
    regclass, name, integer, integer, @extschema@.snowflake_layout, boolean, text[], text[]
) IS
    'moves a key column to a Snowflake default, widening it and all that references it; returns '
    'the DDL that it ran, or with dry_run would run';
