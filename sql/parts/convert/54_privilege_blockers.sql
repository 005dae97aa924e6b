-- What the caller may not do, and what the application's roles could no longer do.

CREATE FUNCTION idgen_private.convert_table_privileges(rel regclass)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s belongs to %s, not to %I', pg_describe_object(tableoid, oid, 0),
                  relowner::regrole, current_user),
           'Convert as a role that is a member of every owner, or as a superuser.'
    FROM pg_class
    WHERE oid = rel AND NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT format('%I may not use schema %s', current_user, relnamespace::regnamespace),
           format('Run GRANT USAGE ON SCHEMA %s TO %I.', relnamespace::regnamespace, current_user)
    FROM pg_class
    WHERE oid = rel AND relpersistence <> 't' AND NOT has_schema_privilege(relnamespace, 'USAGE')
    UNION ALL
    SELECT format('table %s belongs to %s', rel, pg_describe_object(refclassid, refobjid, 0)),
           'A dump would lose the change. Take the table out with ALTER EXTENSION ... DROP TABLE.'
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = rel AND deptype = 'e'
      AND (SELECT relkind FROM pg_class WHERE oid = rel) <> 'v'
$$;
COMMENT ON FUNCTION idgen_private.convert_table_privileges IS
    'why a relation is not the caller''s to alter';

CREATE FUNCTION idgen_private.convert_rebuild_privileges(d idgen_private.convert_dependent)
RETURNS TABLE (privilege text, grantee text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- A view is created by the caller and handed to its owner; only a superuser hands it to anyone.
    SELECT format('CREATE ON SCHEMA %s', relnamespace::regnamespace), quote_ident(creator)
    FROM pg_class, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) creator
    WHERE d.classid = 'pg_class'::regclass AND oid = d.objid AND relpersistence <> 't'
      AND NOT has_schema_privilege(creator, relnamespace, 'CREATE')
      AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
    UNION
    SELECT format('USAGE ON SCHEMA %s', o.schema), quote_ident(current_user)
    FROM idgen_private.convert_references(d.classid, d.objid) r,
         pg_identify_object(r.refclassid, r.refobjid, 0) o
    WHERE NOT has_schema_privilege(to_regnamespace(o.schema), 'USAGE')
    UNION
    SELECT format('EXECUTE ON FUNCTION %s', tgfoid::regprocedure), quote_ident(current_user)
    FROM pg_trigger
    WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid
      AND NOT has_function_privilege(tgfoid, 'EXECUTE')
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_privileges IS
    'the missing privileges for creating a dependent anew';

CREATE FUNCTION idgen_private.convert_foreign_key_privileges(fk pg_constraint)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('foreign key %I on %s cannot be rebuilt: %I lacks %s',
                  fk.conname, fk.conrelid::regclass, current_user, privilege),
           format('Run GRANT %s TO %I.', privilege, current_user)
    FROM (
        SELECT format('REFERENCES ON %s', fk.confrelid::regclass)
        FROM unnest(fk.confkey) attnum
        WHERE NOT has_column_privilege(fk.confrelid, attnum, 'REFERENCES')
        UNION
        SELECT format('USAGE ON SCHEMA %s', relnamespace::regnamespace)
        FROM pg_class
        WHERE oid = fk.confrelid AND NOT has_schema_privilege(relnamespace, 'USAGE')
    ) AS missing(privilege)
    WHERE idgen_private.convert_may_alter(fk.conrelid)
    UNION ALL
    -- PostgreSQL rebuilds the foreign key of another's table, but will not restore its comment.
    SELECT * FROM idgen_private.convert_table_privileges(fk.conrelid)
    WHERE obj_description(fk.oid, 'pg_constraint') IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_foreign_key_privileges IS
    'why the caller could not create a foreign key anew';

CREATE FUNCTION idgen_private.convert_privilege_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT blocker.*
    FROM (SELECT request.tbl
          UNION SELECT idgen_private.convert_altered_tables(request, columns)
          UNION SELECT rel FROM unnest(dependents) WHERE rel IS NOT NULL) AS altered(rel),
         idgen_private.convert_table_privileges(rel) blocker
    UNION ALL
    SELECT format('%s cannot be rebuilt: %s lacks %s', d.label, grantee, privilege),
           format('Run GRANT %s TO %s.', privilege, grantee)
    FROM unnest(dependents) d, idgen_private.convert_rebuild_privileges(d)
    WHERE idgen_private.convert_may_alter(d.rel)
    UNION ALL
    SELECT blocker.*
    FROM idgen_private.convert_rebuilt_foreign_keys(columns) fk,
         idgen_private.convert_foreign_key_privileges(fk) blocker
    UNION ALL
    SELECT format('%I may insert keys but not call %s', r.rolname, request.generator),
           format('Run GRANT EXECUTE ON FUNCTION %s TO %I.', request.generator, r.rolname)
    FROM pg_roles r
    WHERE NOT has_function_privilege(r.oid, request.generator, 'EXECUTE')
      AND NOT starts_with(r.rolname, 'pg_')
      AND EXISTS (SELECT FROM unnest(columns) c
                  WHERE c.is_key AND has_any_column_privilege(r.oid, c.rel, 'INSERT'))
$$;
COMMENT ON FUNCTION idgen_private.convert_privilege_blockers IS
    'the privileges that the DDL or later inserts would lack';
