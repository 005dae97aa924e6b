-- What a widening may break although a conversion would not. The caller can accept each.

CREATE FUNCTION idgen_private.widen_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'publication', quote_ident(pubname), NULL::regclass, NULL::name,
           'its subscribers must be widened first, or they stop at a key that they cannot hold', false
    FROM unnest(job.altered) tbl, idgen_private.publications_of(tbl)
    WHERE idgen_private.widen_has_subscribers()
    UNION
    SELECT 'function', objid::regprocedure::text, NULL, NULL,
           'it takes or gives rows of a table that is replaced, so a call during the swap can fail',
           false
    FROM unnest(job.dependents) JOIN pg_proc ON classid = pg_proc.tableoid AND oid = objid
    WHERE provolatile = 'v' AND idgen_private.convert_source_of(pg_proc) ~* '\m(insert|update|delete)\M'
    UNION
    SELECT 'function', oid::regprocedure::text, NULL, NULL,
           format('it belongs to %s, so open connections keep the old types of its variables, '
                  'and must reconnect after the swap',
                  proowner::regrole), false
    FROM idgen_private.widen_routines(job)
    WHERE NOT pg_has_role(proowner, 'USAGE') AND prosrc ~* '\mrecord\M|%(row)?type|\[\]'
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_proc', oid) WHERE deptype = 'e')
    UNION
    SELECT 'generated column', format('%s.%I', attrelid::regclass, attname), NULL, NULL,
           format('the copy computes it again, and %s may have changed since its rows were written', func),
           false
    FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         regexp_matches(adbin::text, ':funcid ([0-9]+)', 'g') id, CAST(id[1]::oid AS regprocedure) func
    WHERE attrelid = ANY (job.altered) AND attgenerated = 's' AND attinhcount = 0
      AND func IN (SELECT oid FROM idgen_private.convert_user_functions())
    UNION
    SELECT 'OID column', format('%s.%I', attrelid::regclass, attname), NULL, NULL,
           'it holds the OID of a table that is replaced, and must be set again afterwards', false
    FROM pg_attribute JOIN pg_class ON oid = attrelid
    WHERE CASE WHEN atttypid = 'regclass'::regtype AND relkind = 'r' AND relpersistence <> 't'
               THEN idgen_private.convert_peek(format(
                   'SELECT to_jsonb(true) FROM ONLY %s WHERE %I = ANY (%L::regclass[]) LIMIT 1',
                   attrelid::regclass, attname, job.altered::oid[])) IS NOT NULL END
    UNION
    -- Measured with 300 partitions, and with 100 views.
    SELECT 'the', 'long swap', NULL, NULL,
           format('it may stop writes for %s s, to replace %s tables and partitions and %s other objects',
                  round(seconds, 1), cardinality(job.altered), cardinality(job.dependents)), false
    FROM CAST(0.0025 * cardinality(job.altered) + 0.001 * cardinality(job.dependents) AS numeric) seconds
    WHERE seconds > 0.6
$$;
COMMENT ON FUNCTION idgen_private.widen_suspects IS 'the suspects that only a widening has';

CREATE FUNCTION idgen_private.widen_for_subscribers(job idgen_private.convert_job) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(DISTINCT format(
               'ALTER TABLE %s ALTER COLUMN %I TYPE %s;', coalesce(pg_partition_root(rel), rel),
                   attname,
               idgen_private.convert_wide_type(idgen_private.convert_type_of(rel, attnum))), ' ')
    FROM unnest(job.columns)
    WHERE is_narrow AND EXISTS (SELECT FROM idgen_private.publications_of(rel))
$$;
COMMENT ON FUNCTION idgen_private.widen_for_subscribers IS 'the statements that widen a subscriber';
