-- snowflake_check() lists the Snowflake columns once, and hands them to each topic.
--
-- A topic is any function in idgen_private that takes check_column[] and returns SETOF
-- check_finding, so a new topic is one new file. Those in topics/ need only the catalog and the
-- functions that compute; those in library/ ask the library about this server. The plain-SQL
-- edition can answer for some of them, which plain.sql names.

CREATE TYPE idgen_private.check_finding AS (severity text, object text, problem text, hint text);
COMMENT ON TYPE idgen_private.check_finding IS 'a row of snowflake_check()';

-- defaults.sql explains most fields. An echo is a partition with the default of its partitioned
-- table: a fault in that default is reported once, for the table.
CREATE TYPE idgen_private.check_column AS (
    tbl regclass, col name, attnum smallint, label text, node_source text, dc integer,
    worker integer, layout @extschema@.snowflake_layout, is_whole boolean, is_echo boolean
);
COMMENT ON TYPE idgen_private.check_column IS 'a column whose default draws Snowflake IDs';

CREATE FUNCTION idgen_private.check_columns() RETURNS idgen_private.check_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT (tbl, col, attnum, format('%s.%I', tbl, col), node_source, dc, worker, layout,
                is_whole, tbl <> root AND bool_or(tbl = root) OVER same)::idgen_private.check_column
        FROM (SELECT *, coalesce(pg_partition_root(tbl), tbl) AS root
              FROM idgen_private.key_defaults() WHERE generator = 'snowflake_next') AS found
        WINDOW same AS (PARTITION BY root, col, node_source, dc, worker, layout))
$$;
COMMENT ON FUNCTION idgen_private.check_columns IS 'what each topic of snowflake_check() is given';

CREATE FUNCTION idgen_private.check_topic(topic regproc, columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET lock_timeout = '1s'
SET DateStyle = ISO
SET IntervalStyle = postgres
SET quote_all_identifiers = off
SET jit = off
AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT * FROM %s($1)', topic) USING columns;
EXCEPTION
    WHEN insufficient_privilege THEN
        RETURN;
    WHEN lock_not_available THEN
        RETURN QUERY
        SELECT 'warning', 'server',
               format('the check of %s waited a second for a lock, and was given up',
                      substring(topic::text FROM 'check_(.*)')),
               'Look in pg_locks for an AccessExclusiveLock on idgen_private.mark or on a catalog. '
               'Inserts may be waiting for it too.';
END
$$;
COMMENT ON FUNCTION idgen_private.check_topic IS
    'runs one topic, so that neither a lock nor a missing privilege stops the others';

CREATE FUNCTION @extschema@.snowflake_check()
RETURNS TABLE (severity text, object text, problem text, hint text)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp
SET quote_all_identifiers = off
SET jit = off
AS $$
    WITH topic AS MATERIALIZED (
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'idgen_private'::regnamespace
          AND prorettype = 'idgen_private.check_finding'::regtype
          AND pronargs = 1 AND proargtypes[0] = 'idgen_private.check_column[]'::regtype
    )
    SELECT finding.*
    FROM topic, idgen_private.check_topic(oid, (SELECT idgen_private.check_columns())) AS finding
    GROUP BY severity, object, problem, hint
    ORDER BY severity, object COLLATE "C", problem COLLATE "C"
$$;
COMMENT ON FUNCTION @extschema@.snowflake_check() IS
    'what could make Snowflake IDs repeat or fail in this database, or leaks rows or keys, each '
    'with its remedy; no rows when all is well';
