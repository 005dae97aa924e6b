-- The DDL that brings views, their indexes, policies, triggers, rules and foreign keys back.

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
            SELECT CASE relkind
                WHEN 'v' THEN format(E'CREATE %sVIEW %s%s AS\n%s',
                                     CASE relpersistence WHEN 't' THEN 'TEMPORARY ' END,
                                     objid::regclass, options, pg_get_viewdef(objid))
                WHEN 'm' THEN format(
                    E'CREATE MATERIALIZED VIEW %s USING %I%s%s AS\n%s\n  WITH NO DATA;',
                    objid::regclass, (SELECT amname FROM pg_am WHERE oid = relam), options,
                    ' TABLESPACE ' || place, rtrim(pg_get_viewdef(objid), ';'))
                WHEN 'i' THEN pg_get_indexdef(objid) || ';' END
            FROM pg_class c, quote_ident((SELECT spcname FROM pg_tablespace
                                          WHERE oid = c.reltablespace)) AS place,
                 LATERAL (
                SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name,
                                                      option_value), ', ') || ')'
                FROM (VALUES ('', c.reloptions),
                             ('toast.', (SELECT reloptions FROM pg_class
                                        WHERE oid = c.reltoastrelid))
                     ) AS part(prefix, list), pg_options_to_table(list)) AS clause(options)
            WHERE c.oid = objid)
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

CREATE FUNCTION idgen_private.convert_restore_view(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    v pg_class := (SELECT c FROM pg_class c WHERE oid = d.rel);
    alter_view text := format('ALTER %s %s', upper(d.kind COLLATE "C"), d.rel);
    -- ALTER DEFAULT PRIVILEGES would open the new view to roles that the old one kept out.
    -- Any role's defaults count, since another role may run the output of a dry run.
    default_grantees oid[] := ARRAY(
        SELECT acl.grantee FROM pg_default_acl, aclexplode(defaclacl) acl
        WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
    resets_grants boolean := v.relacl IS NOT NULL OR default_grantees <> '{}';
BEGIN
    RETURN NEXT format('%s OWNER TO %s;', alter_view, v.relowner::regrole);

    RETURN QUERY
    SELECT format('%s ALTER COLUMN %I SET %s;', alter_view, attname, setting)
    FROM pg_attribute, unnest(ARRAY[
        (SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef
         WHERE adrelid = attrelid AND adnum = attnum),
        'STATISTICS ' || nullif(attstattarget, -1),
        'STORAGE ' || CASE nullif(attstorage, (SELECT typstorage FROM pg_type WHERE oid = atttypid))
            WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
            WHEN 'x' THEN 'EXTENDED' END,
        'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
        (SELECT '(' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
         FROM pg_options_to_table(attoptions)
         WHERE starts_with(option_name, 'n_distinct'))]) AS setting
    WHERE attrelid = d.rel AND attnum > 0 AND setting IS NOT NULL
    ORDER BY attnum, setting COLLATE "C";

    RETURN QUERY
    SELECT format('REVOKE ALL ON %s FROM %s;', d.rel,
                  string_agg(DISTINCT idgen_private.convert_role_name(r), ', '))
    FROM unnest(default_grantees || v.relowner) r
    HAVING resets_grants;

    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s;',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '
                             ORDER BY ordinality),
                  d.rel, idgen_private.convert_role_name(grantee),
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM idgen_private.convert_view_grants(d.rel) WITH ORDINALITY
    WHERE resets_grants OR attname IS NOT NULL
    GROUP BY grantee, is_grantable
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_view IS
    'the DDL for the owner, column settings and grants of a view';

CREATE FUNCTION idgen_private.convert_restore_state(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER TABLE ONLY %s %s %s %I;', d.rel,
                  CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                            WHEN 'A' THEN 'ENABLE ALWAYS' END,
                  upper(d.kind COLLATE "C"), name)
    FROM (SELECT tgname, tgenabled FROM pg_trigger WHERE d.kind = 'trigger' AND oid = d.objid
          UNION ALL
          SELECT rulename, ev_enabled FROM pg_rewrite WHERE d.kind = 'rule' AND oid = d.objid
         ) AS firing(name, mode)
    WHERE mode <> 'O'
    UNION ALL
    SELECT format('ALTER MATERIALIZED VIEW %s CLUSTER ON %I;', d.rel, relname) FROM pg_class
    WHERE d.kind = 'index' AND oid = d.objid
      AND (SELECT indisclustered FROM pg_index WHERE indexrelid = d.objid)
    UNION ALL
    SELECT format('ALTER INDEX %s SET TABLESPACE %I;', d.objid::regclass, spcname)
    FROM pg_tablespace
    WHERE d.kind = 'index' AND oid = (SELECT reltablespace FROM pg_class WHERE oid = d.objid)
    UNION ALL
    SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s;', d.objid::regclass, attnum,
                  attstattarget)
    FROM pg_attribute WHERE d.kind = 'index' AND attrelid = d.objid AND attstattarget >= 0
    UNION ALL (
        SELECT format('COMMENT ON %s %s IS %L;',
                      -- The last word of "view column" or "table constraint" is the keyword.
                      upper(substring(o.type FROM '(?:materialized )?\w+$') COLLATE "C"),
                      o.identity, description)
        FROM (SELECT d.classid::oid, d.objid
              UNION ALL
              -- A constraint trigger has a constraint of its own.
              SELECT 'pg_constraint'::regclass, tgconstraint FROM pg_trigger
              WHERE d.kind = 'trigger' AND oid = d.objid) AS part(classoid, objoid)
        JOIN pg_description USING (classoid, objoid)
        CROSS JOIN pg_identify_object(classoid, objoid, objsubid) o
        ORDER BY classoid, objsubid)
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_state IS
    'the DDL for when a trigger or rule fires, for an index''s settings, and for comments';
