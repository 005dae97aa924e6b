-- Nobody is handed the mark or its schema, whatever ALTER DEFAULT PRIVILEGES has said.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', target,
                               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'SEQUENCE idgen_private.mark', relacl, relowner
              FROM pg_class WHERE oid = 'idgen_private.mark'::regclass
              UNION ALL
              SELECT 'SCHEMA idgen_private', nspacl, nspowner
              FROM pg_namespace WHERE nspname = 'idgen_private') AS private (target, acl, owner)
        CROSS JOIN aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC;

-- pg_dump reads the mark as whoever runs it, and an owner's restore calls setval.
GRANT USAGE ON SCHEMA idgen_private TO PUBLIC;
GRANT SELECT ON SEQUENCE idgen_private.mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE idgen_private.mark TO pg_database_owner;
