-- Which dependents cannot be brought back exactly as they were, or would not work with new IDs.

CREATE FUNCTION idgen_private.convert_is_refilled(d idgen_private.convert_dependent) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT d.kind = 'materialized view' AND (SELECT relispopulated FROM pg_class WHERE oid = d.rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_is_refilled IS
    'whether a dependent is a materialized view that has been populated';

CREATE FUNCTION idgen_private.convert_reader_sources(job idgen_private.convert_job)
RETURNS TABLE (classid oid, objid oid, label text, source text, id_pattern text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT r.classid, r.objid, pg_describe_object(r.classid, r.objid, 0),
           idgen_private.convert_definition(r.classid, r.objid),
           format('(?:(?:\w+|"[^"]+")\.)?(?<!\w)(?:%s)(?!\w)',
                  string_agg(regexp_replace(quote_ident(c.attname), '\W', '.', 'g'), '|'))
    FROM unnest(job.columns) c, idgen_private.convert_readers(c) r
    GROUP BY r.classid, r.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_reader_sources IS
    'the SQL of each object that reads the columns, and a pattern for how it names them';

CREATE FUNCTION idgen_private.convert_dependent_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s depends on %s', label,
                  CASE depth WHEN 1 THEN 'a column that must be widened'
                             ELSE 'a view that must be rebuilt' END),
           CASE classid WHEN 'pg_publication_rel'::regclass
               THEN 'Remove the column list and row filter, and set them again afterwards.'
               ELSE 'Drop it, and create it again afterwards.' END
    FROM unnest(job.dependents) WHERE rel IS NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_dependent_blockers IS
    'the dependents of a kind that a conversion never rebuilds';

CREATE FUNCTION idgen_private.convert_rebuild_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s cannot be rebuilt as it is: %s', d.label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents) d, LATERAL (
        SELECT idgen_private.convert_obstacles(d.classid, d.objid)
        UNION
        SELECT 'it is temporary, and belongs to another connection'
        FROM pg_class WHERE oid = d.rel AND pg_is_other_temp_schema(relnamespace)
    ) AS found(obstacle)
    WHERE d.rel IS NOT NULL
    UNION ALL
    SELECT format('%s could not be filled again: %s', d.label, obstacle),
           format('Fix that, or empty it first with REFRESH MATERIALIZED VIEW %s WITH NO DATA.',
                  d.rel)
    FROM unnest(job.dependents) d, LATERAL (
        -- What its query reads through any plain views, each with the role that reads it.
        WITH RECURSIVE source(rel, attnum, reader) AS (
            SELECT d.objid, 0, NULL::oid
            UNION
            SELECT r.refobjid, r.refobjsubid,
                   CASE WHEN v.reloptions::text ~* 'security_invoker=(t|y|on|1)' THEN NULL
                        ELSE v.relowner END
            FROM source s, LATERAL (SELECT * FROM pg_class WHERE oid = s.rel OFFSET 0) v,
                 idgen_private.convert_references('pg_class', s.rel) r
            WHERE (v.relkind = 'v' OR v.oid = d.objid)
              AND r.refclassid = 'pg_class'::regclass AND r.refobjid <> s.rel
        )
        SELECT CASE WHEN NOT relispopulated THEN format('%s is not populated', rel::regclass)
                    WHEN attnum > 0
                         AND NOT has_column_privilege(reader, rel, attnum::int2, 'SELECT')
                    THEN format('%s may not read %s', reader::regrole, rel::regclass) END
        FROM source, LATERAL (SELECT relispopulated FROM pg_class WHERE oid = rel OFFSET 0) AS state
        WHERE idgen_private.convert_is_refilled(d)
        OFFSET 0
    ) AS found(obstacle)
    WHERE d.kind = 'materialized view' AND obstacle IS NOT NULL
    UNION ALL
    SELECT format('%s is, or rests on, a view that selects from itself', label),
           'No query can read such a view: drop it.'
    FROM unnest(job.dependents) WHERE depth > cardinality(job.dependents)
    UNION ALL
    -- As in tenant_id = current_setting('app.tenant')::integer, which no new ID gets past.
    SELECT format('%s compares an ID with a value cast to a narrower type', label),
           'Cast to bigint in the policy.'
    FROM idgen_private.convert_reader_sources(job),
         -- A cast of something in parentheses, nested up to three deep.
         CAST('\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)::(?:integer|smallint)' AS text) cast_pattern
    WHERE classid = 'pg_policy'::regclass
      AND source ~ format('%1$s = %2$s|%2$s = %1$s', id_pattern, cast_pattern)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_blockers IS
    'the dependents that the user has to deal with';
