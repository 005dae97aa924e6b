-- A function that has gained an argument is a new one to the server. It takes over the grants of
-- the function that it replaces.
DO $$
DECLARE
    old regprocedure := to_regprocedure(
        '@extschema@.id_partition(regclass, interval, interval, interval, boolean, boolean)');
    new regprocedure :=
        '@extschema@.id_partition(regclass, interval, interval, interval, boolean, boolean, boolean)';
    command text;
BEGIN
    IF old IS NULL OR current_setting('idgen_script.old_version') <> '0.2.0' THEN
        RETURN;
    END IF;
    FOR command IN
        SELECT format('REVOKE ALL ON FUNCTION %s FROM %s', new,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_proc, aclexplode(proacl) WHERE oid = new
        UNION ALL
        SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s%s', new,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) WHERE oid = old
    LOOP
        EXECUTE command;
    END LOOP;
    EXECUTE format('DROP FUNCTION %s', old);
END
$$;
