-- Single steps through the catalog, which every stage takes.

CREATE FUNCTION idgen_private.convert_base_type(typ oid) RETURNS regtype
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE typbasetype WHEN 0 THEN typ::regtype
                ELSE idgen_private.convert_base_type(typbasetype) END
    FROM pg_type WHERE oid = typ
$$;
COMMENT ON FUNCTION idgen_private.convert_base_type IS 'the type under any number of domains';

CREATE FUNCTION idgen_private.convert_type_of(rel regclass, number smallint) RETURNS oid
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT atttypid FROM pg_attribute WHERE attrelid = rel AND attnum = number
$$;
COMMENT ON FUNCTION idgen_private.convert_type_of IS 'the type of a column';

CREATE FUNCTION idgen_private.convert_is_narrow(typ oid) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_base_type(typ)
           = ANY ('{smallint,integer,smallint[],integer[]}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.convert_is_narrow IS
    'whether a type is smallint or integer, or an array or a domain of one';

CREATE FUNCTION idgen_private.convert_wide_type(typ oid) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE typcategory WHEN 'A' THEN 'bigint[]' ELSE 'bigint' END FROM pg_type WHERE oid = typ
$$;
COMMENT ON FUNCTION idgen_private.convert_wide_type IS 'what a narrow type is widened to';

CREATE FUNCTION idgen_private.convert_may_alter(rel regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_may_alter IS
    'whether the caller can name the relation and acts as its owner';

CREATE FUNCTION idgen_private.convert_family(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE family(rel) AS (
        SELECT root
        UNION
        SELECT unnest(ARRAY(SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = rel))
        FROM family
    )
    SELECT rel FROM family
$$;
COMMENT ON FUNCTION idgen_private.convert_family IS 'a table with all its partitions or child tables';

CREATE FUNCTION idgen_private.convert_users(rel regclass, attnum smallint) RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = rel AND refobjsubid = attnum
$$;
COMMENT ON FUNCTION idgen_private.convert_users IS
    'what depends on a column, or with 0 on a whole relation';

CREATE FUNCTION idgen_private.convert_references(whole_classid regclass, whole_objid oid)
RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend WHERE classid = whole_classid AND objid = whole_objid
    UNION ALL
    SELECT * FROM pg_depend
    WHERE whole_classid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass
      AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = whole_objid AND rulename = '_RETURN')
$$;
COMMENT ON FUNCTION idgen_private.convert_references IS
    'what an object depends on, a view''s query included';

-- pg_constraint has no index on the referenced table, so this goes by way of pg_depend.
CREATE FUNCTION idgen_private.convert_foreign_keys(rel regclass, attnum smallint)
RETURNS SETOF pg_constraint
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT *
    FROM pg_constraint
    WHERE contype = 'f' AND oid = ANY (ARRAY(
        SELECT objid FROM idgen_private.convert_users(rel, attnum)
        WHERE classid = 'pg_constraint'::regclass))
$$;
COMMENT ON FUNCTION idgen_private.convert_foreign_keys IS
    'the foreign keys that have a column at either end';
