-- What the caller may not do, and what the application's roles could no longer do.

CREATE FUNCTION idgen_private.convert_privilege_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH fk AS MATERIALIZED (
        SELECT * FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
    ), altered(rel) AS (
        SELECT unnest(job.altered)
        UNION SELECT rel FROM unnest(job.columns) WHERE is_root
        UNION SELECT rel FROM unnest(job.dependents) WHERE rel IS NOT NULL
        -- PostgreSQL rebuilds the foreign key of another's table, but will not restore its comment.
        UNION SELECT conrelid::regclass FROM fk WHERE obj_description(oid, 'pg_constraint') <> ''
    )
    SELECT blocker.*
    FROM altered, LATERAL (SELECT * FROM pg_class WHERE oid = rel OFFSET 0) t, LATERAL (
        SELECT format('%s belongs to %s, not to %I',
                      pg_describe_object('pg_class'::regclass, rel, 0), relowner::regrole, current_user),
               'Convert as a role that is a member of every owner, or as a superuser.'
        WHERE NOT pg_has_role(relowner, 'USAGE')
        UNION ALL
        SELECT format('%I may not use schema %s', current_user, relnamespace::regnamespace),
               format('Run GRANT USAGE ON SCHEMA %s TO %I.', relnamespace::regnamespace,
                      current_user)
        WHERE relpersistence <> 't' AND NOT has_schema_privilege(relnamespace, 'USAGE')
        UNION ALL
        SELECT format('table %s is temporary, and belongs to another connection', rel),
               'Drop it there, or end that connection.'
        WHERE relkind <> 'v' AND pg_is_other_temp_schema(relnamespace)
        UNION ALL
        SELECT format('table %s belongs to %s', rel, pg_describe_object(refclassid, refobjid, 0)),
               'A dump would lose the change. Take the table out with '
               'ALTER EXTENSION ... DROP TABLE.'
        FROM idgen_private.convert_references('pg_class', rel)
        WHERE deptype = 'e' AND relkind NOT IN ('v', 'm')
    ) AS blocker
    UNION ALL
    SELECT format('%s cannot be rebuilt: %I lacks %s', label, grantee, privilege),
           format('Run GRANT %s TO %I.', privilege, grantee)
    FROM (
        SELECT d.rel, d.label, missing.* FROM unnest(job.dependents) d, LATERAL (
            -- The caller creates a view and hands it to its owner; only a superuser may hand it to
            -- anyone.
            SELECT format('CREATE ON SCHEMA %s', relnamespace::regnamespace), creator
            FROM pg_class, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) creator
            WHERE d.kind LIKE '%view' AND oid = d.objid AND relpersistence <> 't'
              AND NOT has_schema_privilege(creator, relnamespace, 'CREATE')
              AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
            UNION
            SELECT format('CREATE ON TABLESPACE %I', spcname), current_user FROM pg_tablespace
            WHERE d.classid = 'pg_class'::regclass AND NOT has_tablespace_privilege(oid, 'CREATE')
              AND oid = (SELECT reltablespace FROM pg_class WHERE oid = d.objid)
            UNION
            SELECT format('USAGE ON SCHEMA %s', o.schema), current_user
            FROM idgen_private.convert_references(d.classid, d.objid) r,
                 pg_identify_object(r.refclassid, r.refobjid, 0) o
            WHERE NOT has_schema_privilege(to_regnamespace(o.schema), 'USAGE')
            UNION
            SELECT format('EXECUTE ON FUNCTION %s', tgfoid::regprocedure), current_user
            FROM pg_trigger
            WHERE d.kind = 'trigger' AND oid = d.objid
              AND NOT has_function_privilege(tgfoid, 'EXECUTE')
        ) AS missing
        UNION ALL
        SELECT conrelid::regclass, format('foreign key %I on %s', conname, conrelid::regclass),
               privilege, current_user
        FROM fk, LATERAL (
            SELECT format('REFERENCES ON %s', confrelid::regclass) FROM unnest(confkey) attnum
            WHERE NOT has_column_privilege(confrelid, attnum, 'REFERENCES')
            UNION
            SELECT format('USAGE ON SCHEMA %s', relnamespace::regnamespace) FROM pg_class
            WHERE oid = confrelid AND NOT has_schema_privilege(relnamespace, 'USAGE')
        ) AS missing(privilege)
    ) AS lack(rel, label, privilege, grantee)
    WHERE idgen_private.convert_may_alter(rel)
    UNION ALL
    SELECT format('%I may insert keys but not call %s', r.rolname, job.generator),
           format('Run GRANT EXECUTE ON FUNCTION %s TO %I.', job.generator, r.rolname)
    FROM pg_roles r
    WHERE NOT has_function_privilege(r.oid, job.generator, 'EXECUTE')
      AND NOT starts_with(r.rolname, 'pg_')
      AND EXISTS (SELECT FROM unnest(job.columns) c
                  WHERE c.is_key AND has_any_column_privilege(r.oid, c.rel, 'INSERT'))
$$;
COMMENT ON FUNCTION idgen_private.convert_privilege_blockers IS
    'the privileges that the DDL or later inserts would lack';
