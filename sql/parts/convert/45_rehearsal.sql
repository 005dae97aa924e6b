-- Finds the views, policies and triggers that would no longer parse with bigint columns, which
-- the real thing would show only after every table was rewritten. Each query is parsed under a
-- WITH clause that stands in for the tables and views beneath it. Nothing is created or read.

CREATE FUNCTION idgen_private.convert_query_of(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE d.classid
        WHEN 'pg_class'::regclass THEN rtrim(pg_get_viewdef(d.rel), ';')
        WHEN 'pg_policy'::regclass THEN (
            SELECT format('SELECT %s FROM %s',
                          concat_ws(', ', pg_get_expr(polqual, polrelid),
                                    pg_get_expr(polwithcheck, polrelid)), d.rel)
            FROM pg_policy WHERE oid = d.objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT format('SELECT %s FROM %2$s old, %2$s new',
                          substring(pg_get_triggerdef(oid) FROM ' WHEN (\(.*\)) EXECUTE FUNCTION '),
                          d.rel)
            FROM pg_trigger WHERE oid = d.objid AND tgqual IS NOT NULL AND tgparentid = 0)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_query_of IS
    'a query with the expressions of a view, policy or trigger';

CREATE FUNCTION idgen_private.convert_stand_ins(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT jsonb_object_agg(rel::oid,
                            jsonb_build_object('depth', depth, 'before', before, 'after', after))
    FROM (
        SELECT rel, 0 AS depth, format('SELECT (NULL::%s).*', rel) AS before, (
            SELECT 'SELECT ' || string_agg(format('(NULL::%s).%2$I%3$s AS %2$I', rel, attname,
                                                  CASE WHEN attnum = ANY (widened)
                                                      THEN '::bigint' END),
                                           ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped) AS after
        FROM (SELECT rel, array_agg(attnum) AS widened FROM unnest(columns)
              WHERE is_narrow GROUP BY rel) AS tables
        UNION ALL
        SELECT d.rel, d.depth, query, query
        FROM unnest(dependents) d, idgen_private.convert_query_of(d) query
        WHERE d.classid = 'pg_class'::regclass AND d.rel IS NOT NULL
    ) AS stand_in
$$;
COMMENT ON FUNCTION idgen_private.convert_stand_ins IS
    'by OID, for each relation that changes, queries with its columns before and after widening';

CREATE FUNCTION idgen_private.convert_type_error(
    d idgen_private.convert_dependent, stand_ins jsonb, moment text
)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    query text := 'SELECT FROM (' || idgen_private.convert_query_of(d) || ') AS rehearsed';
    definitions text[] := '{}';
    qualified_names text[] := '{}';
    source record;
BEGIN
    FOR source IN
        WITH RECURSIVE beneath(classid, objid) AS (
            SELECT d.classid::oid, d.objid
            UNION
            SELECT r.refclassid, r.refobjid
            FROM beneath b, idgen_private.convert_references(b.classid, b.objid) r
            WHERE r.refclassid = 'pg_class'::regclass AND stand_ins ? r.refobjid::text
        )
        SELECT objid::regclass AS rel, (SELECT relname FROM pg_class WHERE oid = objid),
               stand_ins -> objid::text AS stand_in
        FROM beneath
        WHERE (classid, objid) <> (d.classid, d.objid)
        ORDER BY stand_ins -> objid::text -> 'depth'
    LOOP
        definitions := definitions
            || format('%I AS (%s)', source.relname, source.stand_in ->> moment);
        qualified_names := qualified_names || source.rel::text;
    END LOOP;

    -- Only a name without its schema refers to the WITH clause.
    query := regexp_replace(
        format('WITH %s ', array_to_string(definitions, ', ')) || query,
        '([\s(])(?=' || idgen_private.convert_pattern(qualified_names)
            || '(?![\w."(]))(?:\w+|(?:"[^"]*")+)\.', '\1', 'g');
    IF query IS NOT NULL THEN
        EXECUTE format('SELECT false AND EXISTS (%s)', query);
    END IF;
    RETURN NULL;
EXCEPTION
    WHEN undefined_function OR ambiguous_function OR datatype_mismatch THEN
        RETURN SQLERRM;
    WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
        -- A stand-in has no primary key to group by, no system columns and no row type.
        RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_type_error IS
    'the type error in a dependent''s query, ''before'' or ''after'' widening; NULL if none shows';

CREATE FUNCTION idgen_private.convert_rehearse(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stand_ins jsonb := idgen_private.convert_stand_ins(columns, dependents);
BEGIN
    RETURN QUERY
    SELECT format('%s would not work with bigint: %s', d.label, error),
           'Change it or what it calls to take bigint, or drop it and create it again afterwards.'
    FROM unnest(dependents) d, idgen_private.convert_type_error(d, stand_ins, 'after') error
    -- An error that shows with the old types as well comes from the stand-ins.
    WHERE CASE WHEN error IS NOT NULL
        THEN error IS DISTINCT FROM idgen_private.convert_type_error(d, stand_ins, 'before') END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_rehearse IS
    'the dependents that could not be created again after widening';
