-- pg_publication_tables would open and lock each table, so this reads the catalogs under it.
CREATE FUNCTION idgen_private.publications_of(tbl regclass) RETURNS SETOF pg_publication
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lineage oid[] := tbl::oid || ARRAY(SELECT pg_partition_ancestors(tbl)::oid);
    naming oid[] := ARRAY(SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (lineage));
BEGIN
    -- Whole schemas can be published since PostgreSQL 15.
    IF to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL THEN
        naming := naming || ARRAY(
            SELECT pnpubid FROM pg_publication_namespace JOIN pg_class ON relnamespace = pnnspid
            WHERE pg_class.oid = ANY (lineage));
    END IF;
    -- The tables that a publication of all tables names are those of its EXCEPT clause.
    RETURN QUERY
    SELECT * FROM pg_publication
    WHERE puballtables <> (oid = ANY (naming))
      AND (SELECT relpersistence = 'p' FROM pg_class WHERE oid = tbl)
    ORDER BY pubname;
END
$$;
COMMENT ON FUNCTION idgen_private.publications_of IS 'the publications that take in a table';
