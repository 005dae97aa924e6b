-- The first stage: from the keys and the node to all that the conversion touches.

CREATE FUNCTION idgen_private.convert_find(request idgen_private.convert_request)
RETURNS idgen_private.convert_job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
    dc integer := request.dc;
    worker integer := request.worker;
    layout @extschema@.snowflake_layout := request.layout;
    omitted text := CASE WHEN dc IS NULL THEN 'dc' WHEN worker IS NULL THEN 'worker' END;
    arguments text[] := '{}';
    types text[] := '{}';
    lifted oid[];
    guards oid[];
BEGIN
    job.columns := idgen_private.convert_columns(
        request.tables, request.keys, request.also_tables, request.also_columns);
    job.names_layout := layout IS NOT NULL;
    -- Without one, a key keeps the layout that it has, or that a table under it has.
    IF layout IS NULL AND (cardinality(request.tables) = 1 OR NOT EXISTS (
        SELECT FROM unnest(job.columns) WHERE is_root AND old_layout IS NULL)) THEN
        layout := (SELECT old_layout FROM unnest(job.columns) WHERE old_layout IS NOT NULL
                   ORDER BY is_root DESC LIMIT 1);
    END IF;
    layout := idgen_private.spelled_out(coalesce(layout, 'twitter'));
    job.layout := layout;
    job.from_settings := dc IS NULL AND worker IS NULL;
    IF NOT job.from_settings THEN
        IF layout::text ~ ('\m' || omitted || '=[1-9]') THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('%s is missing from the node', omitted),
                HINT = 'Give both dc and worker, or neither to use '
                       'pg_idgen.dc and pg_idgen.worker.';
        END IF;
        arguments := ARRAY[coalesce(dc, 0), coalesce(worker, 0)];
        types := '{integer,integer}';
    END IF;
    -- Raises what the first insert would, if the layout cannot hold the node or the present time.
    PERFORM @extschema@.snowflake_encode(
        clock_timestamp(), coalesce(dc, 0), coalesce(worker, 0), 0, layout);
    IF layout OPERATOR(@extschema@.<>) 'twitter' THEN
        -- As the server will print it, so that a second call finds nothing to change. In the
        -- plain-SQL edition the type is a domain.
        SELECT arguments || format(CASE typtype WHEN 'd' THEN '(%L::text)::%s' ELSE '%L::%s' END,
                                   layout, oid::regtype)
        INTO arguments FROM pg_type WHERE oid = pg_typeof(layout);
        types := types || pg_typeof(layout)::text;
    END IF;
    job.generator := format('%s(%s)', '@extschema@.snowflake_next', array_to_string(types, ','));
    job.new_default := format('%s(%s)', job.generator::regproc, array_to_string(arguments, ', '));
    job.first_id := @extschema@.snowflake_floor(clock_timestamp(), layout);

    job.sets_default := EXISTS (SELECT FROM unnest(job.columns)
                                WHERE is_key AND old_default IS DISTINCT FROM job.new_default);
    job.altered := ARRAY(
        SELECT rel FROM unnest(job.columns) WITH ORDINALITY
        WHERE is_narrow OR is_key AND job.sets_default GROUP BY rel ORDER BY min(ordinality));
    job.rewritten := ARRAY(
        SELECT rel FROM unnest(job.columns) WITH ORDINALITY
        WHERE is_narrow AND (SELECT relkind FROM pg_class WHERE oid = rel) = 'r'
        GROUP BY rel ORDER BY min(ordinality));

    -- PostgreSQL checks a foreign key again after each of its two tables is widened. Taken off
    -- meanwhile, it is checked once. Citus would stop managing a local table that lost it.
    SELECT array_agg(oid),
           array_agg(oid) FILTER (WHERE request.is_schema AND ends > 1 AND NOT in_citus)
    INTO job.foreign_keys, lifted
    FROM (SELECT fk.oid, count(DISTINCT c.rel), bool_or(idgen_private.convert_in_citus(c.rel))
          FROM unnest(job.columns) c, idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
          WHERE c.is_narrow AND fk.conparentid = 0
          GROUP BY fk.oid) AS touched(oid, ends, in_citus);

    guards := idgen_private.convert_guard_triggers(job);
    job.dependents := ARRAY(
        SELECT d FROM unnest(idgen_private.convert_dependents(job.columns, lifted)) d
        WHERE kind <> 'trigger' OR objid <> ALL (guards));
    job.sequences := idgen_private.convert_sequences(job.columns, guards);
    RETURN job;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_find IS
    'checks the node, writes the new default, and finds all that follows from the keys';
