SELECT idgen_private.ensure_token();

-- Keys that came from the extension have none of this edition's guards yet.
SELECT idgen_private.mask_guard_table()
FROM pg_class
WHERE oid = idgen_private.mask_table() AND pg_has_role(relowner, 'USAGE')
  AND idgen_private.mask_table_fault(oid) IS NULL;

-- 0.2.0 stored the node without a seal. Whoever could dump that sequence must be able to dump the
-- new ones.
DO $$
DECLARE
    reader text;
BEGIN
    IF current_setting('idgen_script.old_version') <> '0.2.0' THEN
        RETURN;
    END IF;
    PERFORM idgen_private.seal_node(coalesce(pg_sequence_last_value('idgen_private.node'), -1));
    REFRESH MATERIALIZED VIEW idgen_private.token;
    FOR reader IN
        SELECT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') FROM pg_class, aclexplode(relacl)
        WHERE oid = 'idgen_private.node'::regclass AND grantee <> relowner AND privilege_type = 'SELECT'
    LOOP
        EXECUTE 'GRANT SELECT ON idgen_private.live_node, idgen_private.feed_writer, '
                'idgen_private.feed_handed_over, '
                || array_to_string(idgen_private.live_counters(), ', ') || ' TO ' || reader;
    END LOOP;
END
$$;

-- A function that has gained an argument is a new one to the server. It takes over the grants of
-- the function that it replaces, unless those were lost.
DO $$
DECLARE
    old regprocedure;
    new regprocedure;
    command text;
BEGIN
    FOR old, new IN
        SELECT earlier.oid, later.oid
        FROM (
\include sql/update/gained_arguments.sql
        ) AS gained (function, names, types)
        JOIN pg_proc later ON later.proname = function AND later.proargnames @> names
        JOIN pg_proc earlier ON (earlier.proname, earlier.pronamespace) = (function, later.pronamespace)
        WHERE later.pronamespace = '@extschema@'::regnamespace
          AND strpos(earlier.prosrc, 'idgen_private.') > 0
          AND earlier.proargnames || names = later.proargnames
    LOOP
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
            EXIT WHEN current_setting('idgen_script.lacks_grants')::boolean;
            EXECUTE command;
        END LOOP;
        EXECUTE format('DROP FUNCTION %s', old);
    END LOOP;
END
$$;
