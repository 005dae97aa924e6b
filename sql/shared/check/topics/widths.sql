-- Columns that get Snowflake IDs, by their default or through foreign keys, and cannot hold them.

CREATE FUNCTION idgen_private.type_largest_integer(typ oid, typmod integer) RETURNS numeric
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The length, or the precision and the scale.
    sizes integer[] := regexp_match(format_type(typ, typmod),
                                    '[(]([0-9]{1,9})(?:,(-?[0-9]+))?[)]$');
BEGIN
    RETURN CASE
        WHEN typ = 'smallint'::regtype THEN 32767
        WHEN typ = 'integer'::regtype THEN 2147483647
        WHEN typ = 'real'::regtype THEN 2::numeric ^ 24
        WHEN typ = 'double precision'::regtype THEN 2::numeric ^ 53
        WHEN typ IN ('numeric'::regtype, 'varchar'::regtype, 'bpchar'::regtype)
        THEN 10::numeric ^ least(sizes[1] - greatest(sizes[2], 0), 19) - 1
        ELSE (SELECT idgen_private.type_largest_integer(typbasetype, typtypmod)
              FROM pg_type WHERE oid = typ AND typtype = 'd')
    END;
END
$$;
COMMENT ON FUNCTION idgen_private.type_largest_integer IS
    'up to which integer a type holds each one exactly; NULL, or past bigint, if it holds all';

-- Hash joins keep the time in proportion to the catalog, however stale its statistics are.
CREATE FUNCTION idgen_private.check_widths(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH RECURSIVE reference AS MATERIALIZED (
        -- A foreign key from or to a partitioned table has an echo for each partition.
        SELECT conrelid, unnest(conkey) AS referencing, confrelid, unnest(confkey) AS referenced,
               conparentid <> 0 AS is_echo
        FROM pg_constraint WHERE contype = 'f'
    ), holder (rel, num, key, layout, is_key, is_echo) AS (
        SELECT tbl::oid, attnum,
               CASE WHEN is_echo THEN format('%s.%I', pg_partition_root(tbl), col) ELSE label END,
               layout, true, is_echo
        FROM unnest(columns) WHERE is_whole
        UNION
        SELECT conrelid, referencing, key, layout, false, reference.is_echo
        FROM holder JOIN reference ON (confrelid, referenced) = (rel, num)
    ), kind AS MATERIALIZED (
        -- Each pair of a type and a layout is judged once. A layout that is computed may be any.
        SELECT format_type(atttypid, atttypmod) AS type,
               (SELECT CASE typcategory WHEN 'S' THEN 'text' ELSE 'bigint' END
                FROM pg_type WHERE oid = atttypid) AS wider,
               idgen_private.type_largest_integer(atttypid, atttypmod) AS room,
               coalesce(idgen_private.layout_largest_id(layout), 9223372036854775807) AS last_id,
               @extschema@.snowflake_floor(clock_timestamp(), layout) AS next_id,
               array_agg(rel) AS rels, array_agg(attname) AS cols,
               array_agg(CASE WHEN NOT is_key THEN key END) AS keys
        FROM holder JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
        WHERE atttypid <> 'bigint'::regtype AND NOT is_echo
        GROUP BY atttypid, atttypmod, layout
    ), narrow AS (
        SELECT type, wider, next_id > room AS overflows,
               unnest(rels)::regclass AS tbl, unnest(cols) AS col, unnest(keys) AS key
        FROM kind WHERE room < last_id
    )
    SELECT CASE WHEN overflows THEN 'error' ELSE 'warning' END, format('%s.%I', tbl, col),
           format('its type %s is too narrow for the IDs %s', type,
                  coalesce('of ' || key || ', which it references', 'that its default draws')),
           format('Run ALTER TABLE %s ALTER COLUMN %I TYPE %s.', tbl, col, wider)
    FROM narrow
$$;
COMMENT ON FUNCTION idgen_private.check_widths IS
    'columns too narrow for the IDs that they draw or reference';
