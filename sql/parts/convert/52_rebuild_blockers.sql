-- Which dependents cannot be brought back exactly as they were, or would not work with new IDs.

CREATE FUNCTION idgen_private.convert_rebuild_obstacles(d idgen_private.convert_dependent) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('it is tied to %s', pg_describe_object(refclassid, refobjid, 0))
    FROM pg_depend
    WHERE classid = d.classid AND objid = d.objid AND deptype IN ('e', 'x')
    UNION
    SELECT 'it has a security label' FROM pg_seclabel WHERE classoid = d.classid AND objoid = d.objid
    UNION
    SELECT 'it is temporary, and belongs to another connection'
    FROM pg_class
    WHERE oid = d.rel AND pg_is_other_temp_schema(relnamespace)
    UNION
    SELECT format('%s, who is not its owner, has granted privileges on it', grantor::regrole)
    FROM idgen_private.convert_view_grants(d.rel)
    WHERE d.classid = 'pg_class'::regclass AND grantor <> (SELECT relowner FROM pg_class WHERE oid = d.rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_obstacles IS 'What a dependent would lose by being created anew';

CREATE FUNCTION idgen_private.convert_references(whole_classid regclass, whole_objid oid) RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend WHERE classid = whole_classid AND objid = whole_objid
    UNION ALL
    SELECT * FROM pg_depend
    WHERE whole_classid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass
      AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = whole_objid AND rulename = '_RETURN')
$$;
COMMENT ON FUNCTION idgen_private.convert_references IS 'What an object depends on, a view''s query included';

CREATE FUNCTION idgen_private.convert_reader_sources(columns idgen_private.convert_column[])
RETURNS TABLE (classid oid, objid oid, label text, source text, id_pattern text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT r.classid, r.objid, pg_describe_object(r.classid, r.objid, 0),
           idgen_private.convert_definition(r.classid, r.objid),
           '(?:(?:\w+|"[^"]+")\.)?' || idgen_private.convert_word_pattern(array_agg(quote_ident(c.attname)))
    FROM unnest(columns) c, idgen_private.convert_readers(c) r
    GROUP BY r.classid, r.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_reader_sources IS
    'The SQL of each object that reads the columns, and a pattern for how it names them';

CREATE FUNCTION idgen_private.convert_narrow_calls(classid regclass, objid oid, source text, id_pattern text)
RETURNS SETOF regprocedure
LANGUAGE sql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT DISTINCT p.oid::regprocedure
    FROM idgen_private.convert_references(classid, objid) d
    JOIN pg_proc p ON d.refclassid = 'pg_proc'::regclass AND p.oid = d.refobjid
    WHERE p.proargtypes::regtype[] && '{smallint,integer}'
      -- The server prints the cast around an argument for a wider parameter, so a bare column is
      -- one that goes to a narrow parameter.
      AND source ~ (idgen_private.convert_word_pattern(ARRAY[quote_ident(p.proname)])
                    || '\((?:(?:[^()]|\([^()]*\))*(?:,|=>) )?' || id_pattern || '[,)]')
      AND NOT EXISTS (
          SELECT FROM pg_proc wide
          WHERE (wide.proname, wide.pronamespace, wide.pronargs) = (p.proname, p.pronamespace, p.pronargs)
            AND wide.oid <> p.oid AND 'bigint'::regtype = ANY (wide.proargtypes))
$$;
COMMENT ON FUNCTION idgen_private.convert_narrow_calls IS
    'The functions to which an object passes an ID, and which have no form for bigint';

CREATE FUNCTION idgen_private.convert_rebuild_blockers(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s depends on %s', label,
                  CASE depth WHEN 1 THEN 'a column that must be widened' ELSE 'a view that must be rebuilt' END),
           CASE classid WHEN 'pg_publication_rel'::regclass
               THEN 'Publish the table without its column list and row filter, and set them again afterwards.'
               ELSE 'Drop it, and create it again afterwards.' END
    FROM unnest(dependents)
    WHERE rel IS NULL
    UNION ALL
    SELECT format('%s cannot be rebuilt as it is: %s', d.label, obstacle), 'Drop it, and create it again afterwards.'
    FROM unnest(dependents) d, idgen_private.convert_rebuild_obstacles(d) obstacle
    WHERE d.rel IS NOT NULL
    UNION ALL
    SELECT format('%s passes an ID to %s', label, func), 'Add a function of that name that takes bigint.'
    FROM idgen_private.convert_reader_sources(ARRAY(SELECT c FROM unnest(columns) c WHERE is_narrow)),
         idgen_private.convert_narrow_calls(classid, objid, source, id_pattern) func
    UNION ALL
    -- As in tenant_id = current_setting('app.tenant')::integer, which no new ID gets past.
    SELECT format('%s compares an ID with a value cast to a narrower type', label), 'Cast to bigint in the policy.'
    FROM idgen_private.convert_reader_sources(columns),
         LATERAL (VALUES ('\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)::(?:integer|smallint)')) AS narrow(cast_pattern)
    WHERE classid = 'pg_policy'::regclass
      AND source ~ format('%1$s = %2$s|%2$s = %1$s', id_pattern, cast_pattern)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_blockers IS 'The dependents that the user has to deal with';
