-- Tables that logical replication writes in both directions.

-- pg_publication_tables would open and lock each table, so this reads the catalogs under it.
CREATE FUNCTION idgen_private.published_tables() RETURNS SETOF oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    -- The tables that a publication of all tables names are those of its EXCEPT clause.
    SELECT rel.oid FROM pg_class AS rel, pg_publication AS publication
    WHERE puballtables AND pubinsert
      AND (publication.oid, coalesce(pg_partition_root(rel.oid), rel.oid)::oid)
          NOT IN (SELECT prpubid, prrelid FROM pg_publication_rel)
    UNION ALL
    SELECT prrelid FROM pg_publication_rel
    WHERE prpubid IN (SELECT oid FROM pg_publication WHERE pubinsert AND NOT puballtables);

    -- Whole schemas can be published since PostgreSQL 15.
    IF to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL THEN
        RETURN QUERY
        SELECT oid FROM pg_class
        WHERE relnamespace IN (SELECT pnnspid FROM pg_publication_namespace
                               WHERE pnpubid IN (SELECT oid FROM pg_publication WHERE pubinsert));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.published_tables IS
    'the relations that a publication of inserts takes in';

-- One partition may be sent and another received, so a partitioned table is taken as a whole.
CREATE FUNCTION idgen_private.two_way_tables() RETURNS SETOF oid
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_partition_root(srrelid), srrelid) FROM pg_subscription_rel
    INTERSECT
    SELECT coalesce(pg_partition_root(rel), rel) FROM idgen_private.published_tables() rel
    WHERE EXISTS (SELECT FROM pg_subscription_rel)
$$;
COMMENT ON FUNCTION idgen_private.two_way_tables IS 'the tables that are both published and subscribed';
