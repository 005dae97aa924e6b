-- The arguments of snowflake_convert. A wrong argument is an error at once, not a blocker.

CREATE FUNCTION idgen_private.convert_base_type(typ oid) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    base oid := (SELECT typbasetype FROM pg_type WHERE oid = typ);
BEGIN
    RETURN CASE WHEN base = 0 THEN typ::regtype ELSE idgen_private.convert_base_type(base) END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_base_type IS 'the type under any number of domains';

CREATE FUNCTION idgen_private.convert_may_alter(rel regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_may_alter IS
    'whether the caller can name the relation and acts as its owner';

CREATE FUNCTION idgen_private.convert_check_table(tbl regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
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
END
$$;
COMMENT ON FUNCTION idgen_private.convert_check_table IS
    'raises unless the relation can have a key to convert';

CREATE FUNCTION idgen_private.convert_find_key(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    as_in_sql text[];
    key pg_attribute;
BEGIN
    BEGIN
        as_in_sql := parse_ident(col);
    EXCEPTION WHEN invalid_parameter_value THEN
        as_in_sql := NULL;  -- a name such as "order id" can only be meant exactly
    END;

    SELECT * INTO key
    FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
      AND (attname = col OR ARRAY[attname::text] = as_in_sql)
    ORDER BY attname = col DESC;

    IF NOT FOUND THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = format('Its columns are: %s.', (
                SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
                FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
    END IF;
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
    RETURN key.attname;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_find_key IS
    'the integer column with exactly this name, or else with this name as SQL would read it';

CREATE FUNCTION idgen_private.convert_omitted_field(field text, layout @extschema@.snowflake_layout)
RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF layout::text ~ format('\m%s=[1-9]', field) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is missing from the node', field),
            HINT = 'Give both dc and worker, or neither to use pg_idgen.dc and pg_idgen.worker.';
    END IF;
    RETURN 0;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_omitted_field IS
    'the value of the half of a node that was left out: 0 if the layout lacks the field, else an '
    'error';

CREATE FUNCTION idgen_private.convert_read_request(
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS idgen_private.convert_request
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    from_settings boolean := dc IS NULL AND worker IS NULL;
    arguments text[] := '{}';
    types text[] := '{}';
    generator regprocedure;
BEGIN
    PERFORM idgen_private.convert_check_table(tbl);
    col := idgen_private.convert_find_key(tbl, col);

    IF NOT from_settings THEN
        dc := coalesce(dc, idgen_private.convert_omitted_field('dc', layout));
        worker := coalesce(worker, idgen_private.convert_omitted_field('worker', layout));
        arguments := ARRAY[dc::text, worker::text];
        types := '{integer,integer}';
    END IF;
    -- Raises what the first insert would, if the layout cannot hold the node or the present time.
    PERFORM @extschema@.snowflake_encode(
        clock_timestamp(), coalesce(dc, 0), coalesce(worker, 0), 0, layout);

    IF layout OPERATOR(@extschema@.<>) 'twitter' THEN
        arguments := arguments || format('%L::%s', layout, pg_typeof(layout));
        types := types || pg_typeof(layout)::text;
    END IF;
    generator := format('%s(%s)', '@extschema@.snowflake_next', array_to_string(types, ','));

    RETURN (tbl, col, layout, generator, from_settings,
            format('%s(%s)', generator::oid::regproc, array_to_string(arguments, ', ')));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_read_request IS
    'checks the arguments and writes the new default';

CREATE FUNCTION idgen_private.convert_layout_of(column_default text)
RETURNS @extschema@.snowflake_layout
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(call[1], 'twitter')::@extschema@.snowflake_layout
    FROM regexp_match(column_default,
                      '^(?:[^(]*\.)?snowflake_next\([0-9, ]*(?:''([^'']*)''::[^(]*)?\)$') AS call
    WHERE call IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_of IS
    'the layout of a default that is a plain call of snowflake_next; NULL for any other default';
