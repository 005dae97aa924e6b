-- A column's name as a user gives it. The exact name comes first, then the name as SQL would read it.

CREATE FUNCTION idgen_private.column_named(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names name[] := ARRAY(SELECT attname FROM pg_attribute
                          WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped ORDER BY attnum);
    as_in_sql text[];
BEGIN
    IF col = ANY (names) THEN
        RETURN col;
    END IF;
    BEGIN
        as_in_sql := parse_ident(col);
    EXCEPTION WHEN invalid_parameter_value THEN
        NULL;  -- a name such as "order id" can only be meant exactly
    END;
    IF cardinality(as_in_sql) = 1 AND as_in_sql[1] = ANY (names) THEN
        RETURN as_in_sql[1];
    END IF;
    RAISE undefined_column USING
        MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
        HINT = format('Its columns are: %s.',
                      (SELECT string_agg(quote_ident(each), ', ') FROM unnest(names) each));
END
$$;
COMMENT ON FUNCTION idgen_private.column_named IS
    'the name of the column that a user means, or an error that lists the table''s columns';
