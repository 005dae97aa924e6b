-- The second stage: every reason to refuse a job, and all that the user should know of it.

CREATE FUNCTION idgen_private.convert_check(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT true, * FROM idgen_private.convert_privilege_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_type_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_in_place_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_dependent_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_rebuild_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_insert_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_path_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_sequence_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_citus_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_feed_blockers(job.altered)
    UNION SELECT * FROM idgen_private.convert_layout_changes(job)
    UNION SELECT * FROM idgen_private.convert_probe(job)
    UNION
    -- What holds for many objects is said once.
    SELECT blocks, concat(CASE WHEN count(*) > 1 THEN 'each of ' END,
                          string_agg(subject, ', ' ORDER BY subject COLLATE "C"), ' ', predicate),
           remedy
    FROM (SELECT * FROM idgen_private.convert_rehearse(job)
          UNION
          SELECT false, * FROM idgen_private.convert_warnings(job)) AS each
    GROUP BY blocks, predicate, remedy
$$;
COMMENT ON FUNCTION idgen_private.convert_check IS 'the blockers and warnings of a job, each once';
