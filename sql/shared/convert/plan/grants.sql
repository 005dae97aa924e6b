-- The DDL that gives a new relation or function the privileges of the one that it replaces.

CREATE FUNCTION idgen_private.convert_role_name(role_oid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE role_oid WHEN 0 THEN 'PUBLIC' ELSE role_oid::regrole::text END
$$;
COMMENT ON FUNCTION idgen_private.convert_role_name IS
    'a role of a grant or policy, as SQL spells it';

CREATE FUNCTION idgen_private.convert_acl(classid regclass, objid oid)
RETURNS TABLE (target text, kind "char", schema oid, owner oid, acl aclitem[], initial aclitem[])
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT oid::regclass::text, CASE relkind WHEN 'S' THEN 'S' ELSE 'r' END::"char", relnamespace,
           relowner, relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)
    FROM pg_class WHERE classid = 'pg_class'::regclass AND oid = objid
    UNION ALL
    SELECT 'ROUTINE ' || oid::regprocedure, 'f', pronamespace, proowner, proacl,
           acldefault('f', proowner)
    FROM pg_proc WHERE classid = 'pg_proc'::regclass AND oid = objid
$$;
COMMENT ON FUNCTION idgen_private.convert_acl IS
    'an object as GRANT names it, with its kind in pg_default_acl and its privileges';

CREATE FUNCTION idgen_private.convert_grants(classid regclass, objid oid)
RETURNS TABLE (attname name, grantor oid, grantee oid, privilege_type text, is_grantable boolean)
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT NULL::name, item.*
    FROM idgen_private.convert_acl(classid, objid), aclexplode(coalesce(acl, initial)) item
    UNION ALL
    SELECT attname, item.* FROM pg_attribute, aclexplode(attacl) item
    WHERE classid = 'pg_class'::regclass AND attrelid = objid AND NOT attisdropped
$$;
COMMENT ON FUNCTION idgen_private.convert_grants IS 'the privileges on an object and on its columns';

CREATE FUNCTION idgen_private.convert_restore_grants(classid regclass, objid oid) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    object record := idgen_private.convert_acl(classid, objid);
    -- ALTER DEFAULT PRIVILEGES would open the new object to roles that the old one kept out.
    -- Any role's defaults count, since another role may run the output of a dry run.
    default_grantees oid[] := ARRAY(
        SELECT item.grantee FROM pg_default_acl, aclexplode(defaclacl) item
        WHERE defaclobjtype = object.kind AND defaclnamespace IN (0, object.schema));
    resets_grants boolean := object.acl IS NOT NULL OR default_grantees <> '{}';
BEGIN
    RETURN QUERY
    SELECT format('REVOKE ALL ON %s FROM %s;', object.target,
                  string_agg(DISTINCT idgen_private.convert_role_name(r), ', '))
    FROM unnest(default_grantees || ARRAY(SELECT grantee FROM aclexplode(object.initial))) r
    HAVING resets_grants;

    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s;',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '
                             ORDER BY ordinality),
                  object.target, idgen_private.convert_role_name(grantee),
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM idgen_private.convert_grants(classid, objid) WITH ORDINALITY
    WHERE resets_grants OR attname IS NOT NULL
    GROUP BY attname, grantee, is_grantable
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_grants IS
    'the REVOKE and the GRANTs that leave a new object with the privileges of this one';

CREATE FUNCTION idgen_private.convert_obstacles(of_class regclass, of_object oid) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('it is tied to %s', pg_describe_object(refclassid, refobjid, 0))
    FROM pg_depend WHERE classid = of_class AND objid = of_object AND deptype IN ('e', 'x')
    UNION
    SELECT 'it has a security label' FROM pg_seclabel
    WHERE classoid = of_class AND objoid = of_object
    UNION
    SELECT format('%s, who is not its owner, has granted privileges on it', grantor::regrole)
    FROM idgen_private.convert_acl(of_class, of_object),
         idgen_private.convert_grants(of_class, of_object)
    WHERE grantor <> owner
$$;
COMMENT ON FUNCTION idgen_private.convert_obstacles IS
    'what an object has that its owner could not give to a new one';
