-- The DDL that brings views, their indexes, policies, triggers, rules and foreign keys back.

CREATE FUNCTION idgen_private.convert_storage_options(c pg_class) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
    FROM (VALUES ('', c.reloptions),
                 ('toast.', (SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid))
         ) AS part(prefix, list), pg_options_to_table(list)
$$;
COMMENT ON FUNCTION idgen_private.convert_storage_options IS
    'the WITH clause of a relation, or NULL';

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
                 idgen_private.convert_storage_options(c) AS options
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

CREATE FUNCTION idgen_private.convert_column_settings(rel regclass)
RETURNS TABLE (attnum smallint, attname name, setting text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT attnum, attname, setting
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
    WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL
    ORDER BY attnum, setting COLLATE "C"
$$;
COMMENT ON FUNCTION idgen_private.convert_column_settings IS
    'what ALTER COLUMN ... SET has given the columns of a relation';

CREATE FUNCTION idgen_private.convert_restore_view(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER %s %s OWNER TO %s;', upper(d.kind COLLATE "C"), d.rel, relowner::regrole)
    FROM pg_class WHERE oid = d.rel
    UNION ALL
    SELECT format('ALTER %s %s ALTER COLUMN %I SET %s;', upper(d.kind COLLATE "C"), d.rel, attname,
                  setting)
    FROM idgen_private.convert_column_settings(d.rel)
    UNION ALL
    SELECT idgen_private.convert_restore_grants(d.classid, d.objid)
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_view IS
    'the DDL for the owner, column settings and grants of a view';

CREATE FUNCTION idgen_private.convert_comments(of_class regclass, of_object oid) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('COMMENT ON %s %s IS %L;',
                  -- The last word of "view column" or "table constraint" is the keyword.
                  upper(substring(replace(o.type, ' object', '') FROM '(?:materialized )?\w+$')
                        COLLATE "C"),
                  o.identity, description)
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid) o
    WHERE classoid = of_class AND objoid = of_object
    ORDER BY objsubid
$$;
COMMENT ON FUNCTION idgen_private.convert_comments IS
    'the DDL for the comments on an object and on its columns';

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
    UNION ALL
    SELECT idgen_private.convert_comments(d.classid, d.objid)
    UNION ALL
    -- A constraint trigger has a constraint of its own.
    SELECT idgen_private.convert_comments('pg_constraint', tgconstraint) FROM pg_trigger
    WHERE d.kind = 'trigger' AND oid = d.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_state IS
    'the DDL for when a trigger or rule fires, for an index''s settings, and for comments';

CREATE FUNCTION idgen_private.convert_drop(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE d.kind
        WHEN 'table constraint' THEN format('ALTER TABLE %s DROP CONSTRAINT %I;', d.rel,
                                            (SELECT conname FROM pg_constraint WHERE oid = d.objid))
        ELSE format('DROP %s %s;', upper(d.kind COLLATE "C"),
                    (pg_identify_object(d.classid, d.objid, 0)).identity) END
$$;
COMMENT ON FUNCTION idgen_private.convert_drop IS
    'drops an object, never with CASCADE, so that nothing is lost that no plan brings back';

-- An open connection keeps the types of a record's fields until the function itself changes.
CREATE FUNCTION idgen_private.convert_recompile(functions oid[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(CASE prokind WHEN 'p' THEN 'ALTER PROCEDURE %s SECURITY %3$s;'
                               ELSE 'ALTER FUNCTION %s COST %s;' END,
                  oid::regprocedure, procost, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
    FROM pg_proc
    WHERE oid = ANY (functions)
      AND probin IS NULL AND pronamespace <> 'pg_catalog'::regnamespace
      AND pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE')
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_proc', oid) WHERE deptype = 'e')
    ORDER BY oid::regprocedure::text COLLATE "C"
$$;
COMMENT ON FUNCTION idgen_private.convert_recompile IS
    'DDL that changes nothing, and makes every connection read these functions again';
