-- Converts one key.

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
    request idgen_private.convert_request;
BEGIN
    IF num_nulls(tbl, col, dry_run) > 0 THEN
        RETURN;
    END IF;
    request := idgen_private.convert_key_request(tbl, col, also, accept, callers_path);
    request.call := format('SELECT %s(%L, %L%s', '@extschema@.snowflake_convert', tbl, request.keys[1],
                           idgen_private.convert_node_arguments(dc, worker, layout, dry_run));
    request.dc := dc;
    request.worker := worker;
    request.layout := layout;
    request.dry_run := dry_run;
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
