-- The DDL that drops views, policies, triggers, rules and foreign keys, and brings them back.

CREATE FUNCTION idgen_private.convert_role_name(role_oid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE role_oid WHEN 0 THEN 'PUBLIC' ELSE role_oid::regrole::text END
$$;
COMMENT ON FUNCTION idgen_private.convert_role_name IS
    'a role of a grant or policy, as SQL spells it';

CREATE FUNCTION idgen_private.convert_definition(classid regclass, objid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE classid
        WHEN 'pg_class'::regclass THEN (
            SELECT format(E'CREATE VIEW %s%s AS\n%s', oid::regclass,
                          (SELECT ' WITH ('
                           || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
                           FROM pg_options_to_table(reloptions)),
                          pg_get_viewdef(oid))
            FROM pg_class WHERE oid = objid AND relkind = 'v')
        WHEN 'pg_policy'::regclass THEN (
            SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s;', polname,
                          polrelid::regclass,
                          CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                          CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT'
                                      WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
                          (SELECT string_agg(idgen_private.convert_role_name(r), ', ')
                           FROM unnest(polroles) r),
                          ' USING (' || pg_get_expr(polqual, polrelid) || ')',
                          ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
            FROM pg_policy WHERE oid = objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT pg_get_triggerdef(oid) || ';' FROM pg_trigger
            WHERE oid = objid AND tgparentid = 0)
        WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(objid)
        WHEN 'pg_constraint'::regclass THEN (
            SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass, conname,
                          pg_get_constraintdef(oid))
            FROM pg_constraint WHERE oid = objid)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_definition IS
    'the CREATE statement of an object; NULL for a partition''s copy of a trigger, which follows '
    'the original';

CREATE FUNCTION idgen_private.convert_view_grants(view_oid regclass)
RETURNS TABLE (attname name, grantor oid, grantee oid, privilege_type text, is_grantable boolean)
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT NULL::name, acl.*
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) acl
    WHERE oid = view_oid
    UNION ALL
    SELECT attname, acl.* FROM pg_attribute, aclexplode(attacl) acl WHERE attrelid = view_oid
$$;
COMMENT ON FUNCTION idgen_private.convert_view_grants IS
    'the privileges on a view and on its columns';

CREATE FUNCTION idgen_private.convert_restore_view(view_oid regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    v pg_class := (SELECT c FROM pg_class c WHERE oid = view_oid);
    -- ALTER DEFAULT PRIVILEGES would open the new view to roles that the old one kept out.
    -- Any role's defaults count, since another role may run the output of a dry run.
    default_grantees oid[] := ARRAY(
        SELECT acl.grantee FROM pg_default_acl, aclexplode(defaclacl) acl
        WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
BEGIN
    RETURN NEXT format('ALTER VIEW %s OWNER TO %s;', view_oid, v.relowner::regrole);

    RETURN QUERY
    SELECT format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s;', view_oid, attname,
                  pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    WHERE adrelid = view_oid
    ORDER BY adnum;

    IF v.relacl IS NOT NULL OR default_grantees <> '{}' THEN
        RETURN QUERY
        SELECT format('REVOKE ALL ON %s FROM %s;', view_oid,
                      string_agg(DISTINCT idgen_private.convert_role_name(r), ', '))
        FROM unnest(default_grantees || v.relowner) r;
    END IF;

    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s;',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '
                             ORDER BY ordinality),
                  view_oid, idgen_private.convert_role_name(grantee),
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM idgen_private.convert_view_grants(view_oid) WITH ORDINALITY
    WHERE v.relacl IS NOT NULL OR default_grantees <> '{}' OR attname IS NOT NULL
    GROUP BY grantee, is_grantable
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_view IS
    'the DDL for the owner, defaults and grants of a view';

CREATE FUNCTION idgen_private.convert_restore_firing(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER TABLE ONLY %s %s %s %I;', d.rel,
                  CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                            WHEN 'A' THEN 'ENABLE ALWAYS' END,
                  kind, name)
    FROM (
        SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger
        WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid
        UNION ALL
        SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite
        WHERE d.classid = 'pg_rewrite'::regclass AND oid = d.objid
    ) AS firing(kind, name, mode)
    WHERE mode <> 'O'
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_firing IS
    'the DDL for a trigger or rule that is disabled or fires on replicas';

CREATE FUNCTION idgen_private.convert_restore_comments(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('COMMENT ON %s %s IS %L;',
                  -- The last word of "view column" or "table constraint" is the keyword.
                  upper(substring(o.type FROM '\w+$') COLLATE "C"),
                  o.identity, description)
    FROM (SELECT d.classid::oid, d.objid
          UNION ALL
          -- A constraint trigger has a constraint of its own.
          SELECT 'pg_constraint'::regclass, tgconstraint FROM pg_trigger
          WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid) AS part(classoid, objoid)
    JOIN pg_description USING (classoid, objoid)
    CROSS JOIN pg_identify_object(classoid, objoid, objsubid) o
    ORDER BY classoid, objsubid
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_comments IS
    'the DDL for the comments on an object and its columns';

CREATE FUNCTION idgen_private.convert_drop_ddl(dependents idgen_private.convert_dependent[])
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE d.classid
        WHEN 'pg_constraint'::regclass THEN
            format('ALTER TABLE %s DROP CONSTRAINT %I;', d.rel,
                   (SELECT conname FROM pg_constraint WHERE oid = d.objid))
        ELSE format('DROP %s %s;', upper(o.type COLLATE "C"), o.identity)
    END
    FROM unnest(dependents) WITH ORDINALITY d, pg_identify_object(d.classid, d.objid, 0) o
    WHERE idgen_private.convert_definition(d.classid, d.objid) IS NOT NULL
    ORDER BY d.ordinality DESC
$$;
COMMENT ON FUNCTION idgen_private.convert_drop_ddl IS
    'the DDL that drops the dependents, never with CASCADE';

CREATE FUNCTION idgen_private.convert_create_ddl(dependents idgen_private.convert_dependent[])
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    d idgen_private.convert_dependent;
BEGIN
    FOREACH d IN ARRAY dependents LOOP
        RETURN QUERY
        SELECT ddl FROM idgen_private.convert_definition(d.classid, d.objid) ddl
        WHERE ddl IS NOT NULL;
        IF d.classid = 'pg_class'::regclass THEN
            RETURN QUERY SELECT idgen_private.convert_restore_view(d.rel);
        END IF;
    END LOOP;
    -- A second pass, as a partition's copy of a trigger may sort before the original.
    FOREACH d IN ARRAY dependents LOOP
        RETURN QUERY SELECT idgen_private.convert_restore_firing(d);
        RETURN QUERY SELECT idgen_private.convert_restore_comments(d);
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_create_ddl IS 'the DDL that brings the dependents back';
