-- What a widening touches. A table is replaced, so all that depends on it must be made anew, and not
-- only what reads a narrow column.

CREATE FUNCTION idgen_private.widen_trigger_name() RETURNS name
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Triggers fire in the order of their names, and a later one may change the row again.
    SELECT '!id_widen'::name
$$;
COMMENT ON FUNCTION idgen_private.widen_trigger_name IS 'the trigger that follows a table''s changes';

CREATE FUNCTION idgen_private.widen_sequences(tbl regclass)
RETURNS TABLE (seq regclass, attname name, identity "char")
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT objid::regclass, attname, CASE deptype WHEN 'i' THEN attidentity END
    FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (tbl, refobjsubid)
    WHERE refclassid = 'pg_class'::regclass AND refobjid = tbl AND classid = 'pg_class'::regclass
      AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S'
    ORDER BY attnum, objid
$$;
COMMENT ON FUNCTION idgen_private.widen_sequences IS 'the sequences that belong to a table''s columns';

CREATE FUNCTION idgen_private.widen_users(tbl regclass) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT whole.*
    FROM (SELECT 'pg_class'::regclass, tbl::oid
          UNION ALL
          SELECT 'pg_type', unnest(ARRAY[oid, typarray]) FROM pg_type
          WHERE oid = (SELECT reltype FROM pg_class WHERE oid = tbl)
          UNION ALL
          SELECT 'pg_class', seq FROM idgen_private.widen_sequences(tbl) WHERE identity IS NOT NULL
         ) AS used (classid, objid),
         LATERAL (SELECT * FROM pg_depend
                  WHERE refclassid = used.classid AND refobjid = used.objid OFFSET 0) d,
         idgen_private.convert_whole_object(d.classid, d.objid) whole,
         -- As a table's columns, defaults, indexes, checks, statistics and partitions do.
         LATERAL (SELECT d.refobjid = tbl AND (d.deptype <> 'n' OR d.refobjsubid > 0)) AS ties (as_part)
    WHERE d.deptype <> 'i' AND CASE d.classid::regclass
        WHEN 'pg_constraint'::regclass THEN (
            SELECT CASE contype WHEN 'f' THEN conparentid = 0 ELSE NOT as_part END
            FROM pg_constraint WHERE oid = d.objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT NOT starts_with(tgname, idgen_private.widen_trigger_name())
            FROM pg_trigger WHERE oid = d.objid)
        WHEN 'pg_class'::regclass THEN NOT as_part
        WHEN 'pg_attrdef'::regclass THEN NOT as_part
        WHEN 'pg_statistic_ext'::regclass THEN NOT as_part
        ELSE true END
$$;
COMMENT ON FUNCTION idgen_private.widen_users IS
    'what depends on a table, its row type or its identities, less the parts that its twin has';

CREATE FUNCTION idgen_private.widen_find(request idgen_private.convert_request)
RETURNS idgen_private.convert_job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
BEGIN
    job.columns := idgen_private.convert_columns(
        request.tables, request.keys, request.also_tables, request.also_columns);
    -- The search for suspects tries the first key that integer cannot hold. No sequence gets past
    -- the range of this layout.
    job.first_id := 2147483648;
    job.layout := 'js53';
    job.sets_default := false;
    job.sequences := idgen_private.convert_sequences(job.columns);
    -- A parent comes before its partitions, and the default one last, so that it is scanned once.
    job.altered := ARRAY(
        SELECT rel FROM unnest(job.columns) WHERE is_narrow GROUP BY rel
        ORDER BY (SELECT count(*) FROM pg_partition_ancestors(rel) a WHERE a <> rel),
                 rel IN (SELECT partdefid FROM pg_partitioned_table), rel);
    job.rewritten := ARRAY(SELECT rel FROM unnest(job.altered) rel
                           WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'r');
    SELECT idgen_private.convert_with_users(array_agg(classid), array_agg(objid), of_functions => true)
    INTO job.dependents FROM unnest(job.altered) tbl, idgen_private.widen_users(tbl);
    job.foreign_keys := ARRAY(
        SELECT objid FROM unnest(job.dependents)
        WHERE kind = 'table constraint'
          AND (SELECT contype FROM pg_constraint WHERE oid = objid) = 'f');
    RETURN job;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_find IS
    'the tables to copy, as job.altered, and all that depends on them';

CREATE FUNCTION idgen_private.widen_find_again(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request idgen_private.convert_request := call.request;
    names name[] := ARRAY(
        SELECT (SELECT attname FROM pg_attribute
                WHERE attrelid = rel AND attnum = number AND NOT attisdropped)
        FROM unnest(request.tables || request.also_tables, call.attnums) AS each (rel, number));
BEGIN
    IF array_position(names, NULL) > 0 THEN
        RAISE undefined_column USING MESSAGE = format(
            'column %I, which was being widened, has been dropped',
            (request.keys || request.also_columns)[array_position(names, NULL)]);
    END IF;
    request.keys := names[:1];
    request.also_columns := names[2:];
    request.subject := format('%s.%I', request.tables[1], names[1]);
    call.request := request;
    call.job := idgen_private.widen_find(request);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_find_again IS
    'renews the job of a call, whose columns may have been renamed';

CREATE FUNCTION idgen_private.widen_narrow_sequences(job idgen_private.convert_job)
RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT seq FROM unnest(job.sequences) JOIN pg_sequence ON seqrelid = seq
    WHERE seqtypid <> 'bigint'::regtype OR seqmax = 2147483647
$$;
COMMENT ON FUNCTION idgen_private.widen_narrow_sequences IS
    'the key''s sequences that end where integer does';

CREATE FUNCTION idgen_private.widen_locks(job idgen_private.convert_job) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_locks(job) || ARRAY(
        SELECT seq FROM unnest(job.altered) tbl, idgen_private.widen_sequences(tbl))
$$;
COMMENT ON FUNCTION idgen_private.widen_locks IS 'the users'' relations that the swap needs to itself';

CREATE FUNCTION idgen_private.widen_routines(job idgen_private.convert_job) RETURNS SETOF pg_proc
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_proc
    WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
      AND pronamespace <> ALL (idgen_private.working_schemas() || 'idgen_private'::regnamespace::oid)
      AND strpos(prosrc, 'idgen_private.') = 0
      AND lower(prosrc) ~ (
          SELECT '\m(' || string_agg(substring(lower(relname) FROM '\w+'), '|') || ')\M' FROM pg_class
          WHERE oid = ANY (job.altered || ARRAY(SELECT rel FROM unnest(job.dependents)
                                                WHERE kind LIKE '%view')))
$$;
COMMENT ON FUNCTION idgen_private.widen_routines IS
    'the PL/pgSQL that names a replaced table or view, and whose types open connections have cached';
