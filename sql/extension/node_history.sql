-- Which server has generated under each node number. The library adds the rows itself
-- (src/clones/node_history.rs). They travel with the files and WAL, and so to every clone.
--
-- It is a materialized view because neither a dump nor a publication FOR ALL TABLES carries one, and
-- no statement can change its rows. It is defined as what it holds, so a REFRESH loses nothing.
CREATE FUNCTION idgen_private.node_history_rows() RETURNS SETOF record
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    TABLE idgen_private.node_history
$$;
COMMENT ON FUNCTION idgen_private.node_history_rows IS 'what a REFRESH of node_history keeps';

CREATE MATERIALIZED VIEW idgen_private.node_history USING heap AS
SELECT * FROM idgen_private.node_history_rows() AS kept (
    dc integer, worker integer,
    number integer,  -- counts the rows of one node
    at timestamptz,
    event text,      -- owned, shared, claimed or refused
    -- The rest is the server. The first three are NULL where 0.2.0 recorded only its fingerprint.
    host text, port integer, data_directory text, inode bigint, born timestamptz,
    system_identifier bigint, timeline bigint, fingerprint bigint
)
WITH NO DATA;
COMMENT ON MATERIALIZED VIEW idgen_private.node_history IS
    'each change in which server generates under a node number';
CREATE INDEX node_history_node ON idgen_private.node_history (dc, worker);
REFRESH MATERIALIZED VIEW idgen_private.node_history;

-- Only those may read it who may see data_directory, whatever ALTER DEFAULT PRIVILEGES has said.
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT DISTINCT coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC')
        FROM pg_class, aclexplode(relacl) AS acl
        WHERE oid = 'idgen_private.node_history'::regclass AND acl.grantee <> relowner
    LOOP
        EXECUTE 'REVOKE ALL ON idgen_private.node_history FROM ' || grantee;
    END LOOP;
END
$$;
GRANT SELECT ON idgen_private.node_history TO pg_read_all_settings;

SELECT idgen_private.import_owner_list();
DROP FUNCTION idgen_private.import_owner_list();
