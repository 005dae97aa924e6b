-- The working schemas, and the table in which a widening's state is stored.
--
-- The work has a schema idgen_widen_<table>, its home. Twins are in idgen_widen_<table>_<schema>,
-- under their final names. The owner of pg_idgen owns these schemas and the state. So a table's owner
-- needs no CREATE on the database, and anyone can ask for the status without running another
-- role's code.

CREATE FUNCTION idgen_private.widen_states()
RETURNS TABLE (home name, rel oid, value jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR home IN
        SELECT nspname FROM pg_namespace n JOIN pg_class ON relnamespace = n.oid AND relname = 'state'
        WHERE nspname ~ '^idgen_widen_[0-9]+$' AND relowner = nspowner
          AND pg_get_userbyid(nspowner) = current_user
    LOOP
        BEGIN
            RETURN QUERY EXECUTE format('SELECT $1, rel, value FROM %I.state', home) USING home;
        EXCEPTION WHEN undefined_table OR invalid_schema_name THEN
            NULL;  -- it has just ended
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_states IS
    'each widen_work, under the OID 0, and each widen_part; they hold nothing of any row';

CREATE FUNCTION idgen_private.widen_works()
RETURNS TABLE (home name, tbl regclass, work idgen_private.widen_work)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT home, CASE WHEN w.home_oid = to_regnamespace(home) THEN w.tbl ELSE coalesce(
               (SELECT oid FROM pg_class
                WHERE relname = (parse_ident(w.table_name))[2]
                  AND relnamespace = to_regnamespace(quote_ident((parse_ident(w.table_name))[1]))),
               w.tbl) END::regclass, w
    FROM idgen_private.widen_states(), jsonb_populate_record(NULL::idgen_private.widen_work, value) w
    WHERE rel = 0
$$;
COMMENT ON FUNCTION idgen_private.widen_works IS 'the unfinished widenings of this database';

CREATE FUNCTION idgen_private.widen_parts(of_home name) RETURNS SETOF idgen_private.widen_part
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part.*
    FROM idgen_private.widen_states() s,
         jsonb_populate_record(NULL::idgen_private.widen_part, value) part
    WHERE home = of_home AND s.rel <> 0
$$;
COMMENT ON FUNCTION idgen_private.widen_parts IS 'the tables that a widening has begun to copy';

CREATE FUNCTION idgen_private.widen_schemas(home name) RETURNS SETOF regnamespace
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT oid::regnamespace FROM pg_namespace
    WHERE (nspname = home OR starts_with(nspname, home || '_'))
      AND nspowner = (SELECT nspowner FROM pg_namespace WHERE nspname = home)
$$;
COMMENT ON FUNCTION idgen_private.widen_schemas IS 'the working schemas of a widening';

-- Inside a SECURITY DEFINER function, only the session's own role tells who has called.
CREATE FUNCTION idgen_private.widen_authorize(of_home name) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM idgen_private.widen_works()
        WHERE home = of_home AND (
            (SELECT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class WHERE oid = tbl)
            OR EXISTS (SELECT FROM pg_namespace, aclexplode(nspacl)
                       WHERE nspname = home AND privilege_type = 'CREATE' AND grantee <> 0
                         AND pg_has_role(session_user, grantee, 'MEMBER'))))
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('schema %I holds no work on a table of %I', of_home, session_user),
            HINT = 'Call as the owner of the table.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_authorize IS
    'refuses a caller who owns none of the tables of a widening';

CREATE FUNCTION idgen_private.widen_revoke_all(target text, acl aclitem[], owner oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE (SELECT coalesce(format('REVOKE ALL ON %s FROM ', target)
                             || string_agg(DISTINCT idgen_private.convert_role_name(grantee), ', '), '')
             FROM aclexplode(acl) WHERE grantee <> owner);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_revoke_all IS
    'takes back what default privileges have granted on a new object';

CREATE FUNCTION idgen_private.widen_close(classid regclass, objid oid) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_revoke_all(target, coalesce(acl, initial), owner)
    FROM idgen_private.convert_acl(classid, objid)
$$;
COMMENT ON FUNCTION idgen_private.widen_close IS 'leaves a new table or function to its owner alone';

CREATE FUNCTION idgen_private.widen_create_schema(schema name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %I', schema);
    EXECUTE format('COMMENT ON SCHEMA %I IS %L', schema, 'work of id_widen: see id_widen_status()');
    PERFORM idgen_private.widen_revoke_all(format('SCHEMA %I', schema), nspacl, nspowner)
    FROM pg_namespace WHERE nspname = schema;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_schema IS 'makes a closed working schema';

CREATE FUNCTION idgen_private.widen_create_home(tbl regclass) RETURNS name
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home name := 'idgen_widen_' || tbl::oid;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relpersistence <> 't'
                     AND pg_has_role(session_user, relowner, 'MEMBER')) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s is not a table of %I', tbl, session_user),
            HINT = 'Call as the owner of the table.';
    END IF;
    PERFORM idgen_private.widen_create_schema(home);
    -- With these pages always too full, each read removes the old versions of their rows. A standby
    -- that replays this cancels the snapshots which are too old for the twins, of which the primary
    -- knows nothing without hot_standby_feedback.
    EXECUTE format('CREATE TABLE %I.state (rel oid PRIMARY KEY, value jsonb, '
                   'padding char(900) DEFAULT '''') WITH (fillfactor = 10, autovacuum_enabled = off)',
                   home);
    PERFORM idgen_private.widen_close('pg_class', format('%I.state', home)::regclass);
    EXECUTE format('INSERT INTO %I.state VALUES (0, $1)', home)
    USING jsonb_build_object('tbl', tbl::oid, 'table_name', tbl::text,
                             'home_oid', home::regnamespace::oid);
    PERFORM idgen_private.widen_admit(home, relnamespace, relowner) FROM pg_class WHERE oid = tbl;
    RETURN home;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_home IS 'begins the widening of a table';

CREATE FUNCTION idgen_private.widen_admit(home name, for_schema oid, owner regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema name := home || '_' || for_schema;
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    IF NOT pg_has_role(session_user, owner, 'MEMBER') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%I is not a member of %s', session_user, owner),
            HINT = 'Call as a role that is a member of every owner.';
    END IF;
    IF NOT EXISTS (SELECT FROM idgen_private.widen_schemas(home) s WHERE s = to_regnamespace(schema))
    THEN
        PERFORM idgen_private.widen_create_schema(schema);
    END IF;
    EXECUTE format('GRANT USAGE, CREATE ON SCHEMA %I, %I TO %s', home, schema, owner);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_admit IS
    'makes room for the twin of an object that has this schema and this owner';

CREATE FUNCTION idgen_private.widen_store(home name, rel oid, value jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    IF value IS NULL THEN
        EXECUTE format('DELETE FROM %I.state WHERE rel = $1 AND rel <> 0', home) USING rel;
        RETURN;
    END IF;
    -- What could not be read back would spoil the status of every widening.
    PERFORM jsonb_populate_record(NULL::idgen_private.widen_part, value),
            parse_ident((jsonb_populate_record(NULL::idgen_private.widen_work, value)).table_name);
    EXECUTE format('INSERT INTO %I.state VALUES ($1, $2) ON CONFLICT (rel) DO UPDATE SET value = $2',
                   home) USING rel, value;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_store IS 'stores a work or a part, or forgets a part';

CREATE FUNCTION idgen_private.widen_save(home name, part idgen_private.widen_part) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_store(home, part.rel, to_jsonb(part))
$$;
COMMENT ON FUNCTION idgen_private.widen_save IS 'stores a part';

CREATE FUNCTION idgen_private.widen_drop_home(home name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    EXECUTE (SELECT format('DROP TABLE %I.state; DROP SCHEMA %s', home, string_agg(s::text, ', '))
             FROM idgen_private.widen_schemas(home) s);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_home IS 'removes working schemas that have been emptied';
