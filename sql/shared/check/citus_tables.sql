-- Several topics treat the tables of Citus apart.

CREATE FUNCTION idgen_private.citus_tables() RETURNS TABLE (tbl regclass, kind text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        -- A table with one shard and no distribution column is distributed if it has a colocation.
        RETURN QUERY
        SELECT logicalrelid, CASE WHEN repmodel = 't' THEN 'reference'
                                  WHEN partmethod = 'n' AND colocationid = 0 THEN 'local'
                                  ELSE 'distributed' END
        FROM pg_dist_partition;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.citus_tables IS
    'the tables that Citus manages, each distributed, reference or local; none without Citus';
