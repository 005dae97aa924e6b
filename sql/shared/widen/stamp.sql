-- A quick way to tell that no DDL has touched the objects of a job. Each change writes a new version of
-- a row in the catalog, and each new object that rests on one of them adds a row to pg_depend.

CREATE FUNCTION idgen_private.widen_stamp(job idgen_private.convert_job) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    classes CONSTANT oid[] :=
        '{pg_class,pg_type,pg_proc,pg_constraint,pg_trigger,pg_policy,pg_rewrite,pg_statistic_ext,'
        'pg_attrdef,pg_publication_rel}'::regclass[];
    objects oid[] := ARRAY(SELECT rel::oid FROM unnest(job.columns)
                           UNION SELECT objid FROM unnest(job.dependents)
                           UNION SELECT seq FROM unnest(job.sequences));
BEGIN
    -- Their parts, such as constraints and row types, and then the indexes and arrays of those.
    FOR level IN 1..2 LOOP
        objects := ARRAY(SELECT unnest(objects) UNION SELECT objid FROM pg_depend
                         WHERE refclassid = ANY (classes) AND refobjid = ANY (objects));
    END LOOP;
    RETURN (
        SELECT count(*) || ' ' || sum(hashtidextended(ctid, xmin::text::bigint)::numeric)
        FROM (SELECT ctid, xmin FROM pg_depend
              WHERE refclassid = ANY (classes) AND refobjid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_depend
                        WHERE classid = ANY (classes) AND objid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_class WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_attribute
                        WHERE attrelid = ANY (objects) AND attnum > 0
              UNION ALL SELECT ctid, xmin FROM pg_index WHERE indexrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_sequence WHERE seqrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_inherits WHERE inhrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_type WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_proc WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_constraint WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_trigger WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_policy WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_rewrite WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_statistic_ext WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_description WHERE objoid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_seclabel WHERE objoid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_subscription_rel WHERE srrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_default_acl) AS version);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_stamp IS
    'a hash of the catalog rows that a swap is written from';
