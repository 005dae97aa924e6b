-- Nobody is handed the state or its lock, whatever ALTER DEFAULT PRIVILEGES has said. An update
-- leaves what the owner has granted since, such as SELECT to the role that makes dumps.
DO $$
DECLARE
    command text;
BEGIN
    IF current_setting('idgen_script.old_version') <> '' THEN
        -- As after a restore with --no-acl.
        IF (SELECT relacl IS NULL FROM pg_class
            WHERE oid = '@extschema@.snowflake_status'::regclass) THEN
            GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC;
        END IF;
        RETURN;
    END IF;
    FOR command IN
        SELECT DISTINCT format('REVOKE %s FROM %s', what,
                               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'ALL ON ' || oid::regclass, relacl, relowner
              FROM pg_class WHERE relnamespace = 'idgen_private'::regnamespace
              UNION ALL
              SELECT 'CREATE ON SCHEMA idgen_private', nspacl, nspowner
              FROM pg_namespace WHERE nspname = 'idgen_private') AS private (what, acl, owner)
        CROSS JOIN aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
    GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC;
END
$$;
