-- The working schemas. A widening has the schema idgen_widen_<table>, its home. Twins are in
-- idgen_widen_<table>_<schema>, under their final names. The owner of pg_idgen makes these, so a
-- table's owner needs no CREATE on the database.

CREATE FUNCTION idgen_private.widen_schemas(home name) RETURNS SETOF regnamespace
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT oid::regnamespace FROM pg_namespace
    WHERE (nspname = home OR starts_with(nspname, home || '_'))
      AND nspowner = (SELECT nspowner FROM pg_namespace WHERE nspname = home)
$$;
COMMENT ON FUNCTION idgen_private.widen_schemas IS 'the working schemas of a widening';

CREATE FUNCTION idgen_private.widen_twins(home name, kinds "char"[]) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT oid::regclass FROM pg_class
    WHERE relkind = ANY (kinds) AND relnamespace <> home::regnamespace
      AND relnamespace IN (SELECT idgen_private.widen_schemas(home)::oid)
$$;
COMMENT ON FUNCTION idgen_private.widen_twins IS 'the twins that have one of these relkinds';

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

-- An event trigger may have given a new table what it gives to all of the users' tables.
CREATE FUNCTION idgen_private.widen_close(classid regclass, objid oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_revoke_all(target, coalesce(acl, initial), owner)
    FROM idgen_private.convert_acl(classid, objid);
    EXECUTE (
        SELECT concat(string_agg(format(command, name, objid::regclass), '; '))
        FROM (SELECT 'DROP TRIGGER %I ON %s', tgname FROM pg_trigger
              WHERE tgrelid = objid AND NOT tgisinternal
              UNION ALL
              SELECT 'DROP POLICY %I ON %s', polname FROM pg_policy WHERE polrelid = objid
              UNION ALL
              SELECT 'ALTER PUBLICATION %I DROP TABLE %s', pubname FROM pg_publication
              WHERE oid IN (SELECT prpubid FROM pg_publication_rel WHERE prrelid = objid)
              UNION ALL
              SELECT 'ALTER TABLE %2$s NO FORCE ROW LEVEL SECURITY', NULL FROM pg_class
              WHERE oid = objid AND relforcerowsecurity) AS added (command, name)
        WHERE classid = 'pg_class'::regclass);
END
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

-- The plain-SQL edition's owner lacks the right to make schemas in a database that has changed hands.
-- The database's new owner lends it for the moment, and nobody sees that.
CREATE FUNCTION idgen_private.widen_create_loan() RETURNS TABLE (lend text, take_back text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('GRANT CREATE ON DATABASE %I TO %s', current_database(), nspowner::regrole),
           format('REVOKE CREATE ON DATABASE %I FROM %s', current_database(), nspowner::regrole)
    FROM pg_namespace
    WHERE nspname = 'idgen_private'
      AND NOT has_database_privilege(nspowner, current_database(), 'CREATE')
$$;
COMMENT ON FUNCTION idgen_private.widen_create_loan IS
    'the statements that let the owner of pg_idgen make a schema, if it needs any';

CREATE FUNCTION idgen_private.widen_make_room(
    INOUT home name, tbl regclass, for_schema oid DEFAULT NULL, owner regrole DEFAULT NULL
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    loan record;
BEGIN
    SELECT * INTO loan FROM idgen_private.widen_create_loan();
    EXECUTE coalesce(loan.lend, '');
    home := coalesce(home, idgen_private.widen_create_home(tbl));
    PERFORM idgen_private.widen_admit(home, for_schema, owner);
    EXECUTE coalesce(loan.take_back, '');
END
$$;
COMMENT ON FUNCTION idgen_private.widen_make_room IS
    'makes a table''s home unless one is given, and admits an owner if one is given';

CREATE FUNCTION idgen_private.widen_create_home(tbl regclass) RETURNS name
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET default_tablespace = '' AS $$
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
    USING jsonb_build_object(
        'tbl', tbl::oid, 'table_name', tbl::text, 'home_oid', home::regnamespace::oid,
        'founder', (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = tbl));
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

CREATE FUNCTION idgen_private.widen_drop_home(home name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    EXECUTE (SELECT format('DROP TABLE %I.state; DROP SCHEMA %s', home, string_agg(s::text, ', '))
             FROM idgen_private.widen_schemas(home) s);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_home IS 'removes working schemas that have been emptied';
