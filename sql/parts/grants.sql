-- The privileges are the same whatever ALTER DEFAULT PRIVILEGES has said: everyone may call the
-- functions and use the types, and nobody is handed the mark or its schema.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('GRANT ALL ON %s %s TO PUBLIC', object.type, object.identity)
        FROM pg_depend AS member
        JOIN pg_extension ON member.refobjid = pg_extension.oid AND extname = 'pg_idgen'
        CROSS JOIN pg_identify_object(member.classid, member.objid, 0) AS object
        WHERE member.refclassid = 'pg_extension'::regclass AND member.deptype = 'e'
          AND object.type IN ('function', 'type') AND object.identity NOT LIKE '%[]'
        UNION
        SELECT format('REVOKE ALL ON %s FROM %s', target,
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
