-- What users may ask about the defaults that defaults.sql finds.

CREATE FUNCTION idgen_private.snowflake_columns(only_table regclass)
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A default can hold several calls, as in a CASE. What they do not agree on is unknown.
    SELECT tbl, col,
           CASE WHEN count(DISTINCT ROW(dc)) = 1 THEN min(dc) END,
           CASE WHEN count(DISTINCT ROW(worker)) = 1 THEN min(worker) END,
           CASE WHEN count(DISTINCT ROW(layout::text)) = 1 THEN (array_agg(layout))[1] END
    FROM idgen_private.key_defaults(only_table)
    WHERE generator = 'snowflake_next'
    GROUP BY tbl, attnum, col
    ORDER BY tbl::text COLLATE "C", attnum
$$;
COMMENT ON FUNCTION idgen_private.snowflake_columns IS
    'the rows of snowflake_columns() for one table, or with NULL for all';

CREATE FUNCTION @extschema@.snowflake_columns()
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.snowflake_columns(NULL)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_columns() IS
    'each column whose default generates a Snowflake ID, with the node and layout that it names';

CREATE FUNCTION @extschema@.snowflake_layout_of(tbl regclass, col name)
RETURNS @extschema@.snowflake_layout
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted name;
BEGIN
    -- A table that has just been dropped has no columns, and is no mistake of the caller's.
    IF NOT EXISTS (SELECT FROM pg_attribute
                   WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped) THEN
        RETURN NULL;
    END IF;
    wanted := idgen_private.column_named(tbl, col);
    RETURN (SELECT c.layout FROM idgen_private.snowflake_columns(tbl) c WHERE c.col = wanted);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_layout_of(regclass, name) IS
    'the layout in which a column''s default generates Snowflake IDs, or NULL';
