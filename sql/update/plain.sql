SELECT idgen_private.ensure_token();

-- Keys that came from the extension have none of this edition's guards yet.
--
-- Under pg_tle, what this script makes becomes part of an extension, which pg_dump leaves out. The
-- table of keys cannot be restored without its guards. So they are members only while they are
-- replaced, which an extension may do to its own objects alone.
DO $$
DECLARE
    extension CONSTANT name := (
        SELECT extname FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid
        WHERE (classid, objid, deptype)
              = ('pg_namespace'::regclass, 'idgen_private'::regnamespace, 'e'));
    guard text;
BEGIN
    PERFORM FROM pg_class
    WHERE oid = idgen_private.mask_table() AND pg_has_role(relowner, 'USAGE')
      AND idgen_private.mask_table_fault(oid) IS NULL AND NOT idgen_private.mask_is_guarded();
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOREACH guard IN ARRAY ARRAY[
        'VIEW ' || to_regclass('idgen_keys.every_key'),
        'FUNCTION ' || to_regprocedure('idgen_keys.revoke_default_privileges(boolean)')]
    LOOP
        CONTINUE WHEN extension IS NULL OR guard IS NULL;
        EXECUTE format('ALTER EXTENSION %I ADD %s', extension, guard);
    END LOOP;

    PERFORM idgen_private.mask_guard_table();

    -- One at a time, since a view or a type may take its row and array types along.
    WHILE extension IS NOT NULL LOOP
        SELECT type || ' ' || identity INTO guard
        FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid,
             pg_identify_object(classid, objid, 0)
        WHERE deptype = 'e' AND extname = extension AND schema = 'idgen_keys'
        ORDER BY classid = 'pg_type'::regclass, identity;
        EXIT WHEN NOT FOUND;
        EXECUTE format('ALTER EXTENSION %I DROP %s', extension, guard);
    END LOOP;
END
$$;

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
