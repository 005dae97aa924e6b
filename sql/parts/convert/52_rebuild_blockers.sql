-- Which dependents cannot be brought back exactly as they were, or would not work with new IDs.

CREATE FUNCTION idgen_private.convert_rebuild_obstacles(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('it is tied to %s', pg_describe_object(refclassid, refobjid, 0))
    FROM pg_depend
    WHERE classid = d.classid AND objid = d.objid AND deptype IN ('e', 'x')
    UNION
    SELECT 'it has a security label' FROM pg_seclabel
    WHERE classoid = d.classid AND objoid = d.objid
    UNION
    SELECT 'it is temporary, and belongs to another connection'
    FROM pg_class
    WHERE oid = d.rel AND pg_is_other_temp_schema(relnamespace)
    UNION
    SELECT format('%s, who is not its owner, has granted privileges on it', grantor::regrole)
    FROM idgen_private.convert_view_grants(d.rel)
    WHERE d.classid = 'pg_class'::regclass
      AND grantor <> (SELECT relowner FROM pg_class WHERE oid = d.rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_obstacles IS
    'what a dependent would lose by being created anew';

CREATE FUNCTION idgen_private.convert_reader_sources(columns idgen_private.convert_column[])
RETURNS TABLE (classid oid, objid oid, label text, source text, id_pattern text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT r.classid, r.objid, pg_describe_object(r.classid, r.objid, 0),
           idgen_private.convert_definition(r.classid, r.objid),
           '(?:(?:\w+|"[^"]+")\.)?'
               || idgen_private.convert_word_pattern(array_agg(quote_ident(c.attname)))
    FROM unnest(columns) c, idgen_private.convert_readers(c) r
    GROUP BY r.classid, r.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_reader_sources IS
    'the SQL of each object that reads the columns, and a pattern for how it names them';

CREATE FUNCTION idgen_private.convert_rebuild_blockers(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s depends on %s', label,
                  CASE depth WHEN 1 THEN 'a column that must be widened'
                             ELSE 'a view that must be rebuilt' END),
           CASE classid WHEN 'pg_publication_rel'::regclass
               THEN 'Remove the column list and row filter, and set them again afterwards.'
               ELSE 'Drop it, and create it again afterwards.' END
    FROM unnest(dependents)
    WHERE rel IS NULL
    UNION ALL
    SELECT format('%s cannot be rebuilt as it is: %s', d.label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(dependents) d, idgen_private.convert_rebuild_obstacles(d) obstacle
    WHERE d.rel IS NOT NULL
    UNION ALL
    SELECT format('%s is, or rests on, a view that selects from itself', label),
           'No query can read such a view: drop it.'
    FROM unnest(dependents)
    WHERE depth > cardinality(dependents)
    UNION ALL
    SELECT * FROM idgen_private.convert_rehearse(columns, dependents)
    UNION ALL
    -- As in tenant_id = current_setting('app.tenant')::integer, which no new ID gets past.
    SELECT format('%s compares an ID with a value cast to a narrower type', label),
           'Cast to bigint in the policy.'
    FROM idgen_private.convert_reader_sources(columns),
         -- A cast of something in parentheses, nested up to three deep.
         CAST('\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)::(?:integer|smallint)' AS text) cast_pattern
    WHERE classid = 'pg_policy'::regclass
      AND source ~ format('%1$s = %2$s|%2$s = %1$s', id_pattern, cast_pattern)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_blockers IS
    'the dependents that the user has to deal with';
