-- The arguments of a call for one key. A wrong one is an error at once, not a blocker.

CREATE FUNCTION idgen_private.convert_key_request(
    tbl regclass, col name, also text[], accept text[], callers_path text
) RETURNS idgen_private.convert_request
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pg_attribute;
    request idgen_private.convert_request;
BEGIN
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

    SELECT format('%s.%I', tbl, key.attname), ARRAY[tbl], ARRAY[key.attname], false,
           also, array_agg(c.rel), array_agg(c.col), accept, callers_path
    INTO request.subject, request.tables, request.keys, request.is_schema, request.also,
         request.also_tables, request.also_columns, request.accept, request.callers_path
    FROM unnest(also) entry, idgen_private.convert_also_column(
        entry, (SELECT relnamespace FROM pg_class WHERE oid = tbl), callers_path) c;
    RETURN request;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_request IS
    'checks the arguments that snowflake_convert and id_widen share, and resolves their names';
