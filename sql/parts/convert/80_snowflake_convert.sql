-- snowflake_convert itself: lock, plan, check, warn, run.

CREATE FUNCTION idgen_private.convert_lock(request idgen_private.convert_request) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns idgen_private.convert_column[] := idgen_private.convert_columns(request);
    statement text;
BEGIN
    -- Outer views, inner views, tables: the order in which a query locks them, or the two would
    -- deadlock. LOCK on a view would take every table under it; naming its owner again takes only
    -- the view and changes nothing. What the caller may not lock is reported as a blocker later.
    FOR statement IN
        SELECT format('ALTER VIEW %s OWNER TO %s', d.rel, v.relowner::regrole)
        FROM unnest(idgen_private.convert_dependents(columns)) d JOIN pg_class v ON v.oid = d.rel
        WHERE d.classid = 'pg_class'::regclass AND v.relpersistence <> 't'
          AND idgen_private.convert_may_alter(d.rel)
        ORDER BY d.depth DESC, d.objid
    LOOP
        EXECUTE statement;
    END LOOP;

    FOR statement IN
        SELECT format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', rel)
        FROM idgen_private.convert_altered_tables(request, columns) rel
        WHERE idgen_private.convert_may_alter(rel)
          AND (SELECT relkind FROM pg_class WHERE oid = rel) <> 'f'
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_lock IS
    'locks what will be altered, so that the plan made next still holds when it runs';

-- The settings after search_path keep the SQL that the server prints exact and in one spelling.
CREATE FUNCTION @extschema@.snowflake_convert(
    tbl regclass,
    col name,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'twitter',
    dry_run boolean DEFAULT false
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET jit = off
AS $$
DECLARE
    request idgen_private.convert_request;
    columns idgen_private.convert_column[];
    dependents idgen_private.convert_dependent[];
    first_id bigint;
    statements text[];
    statement text;
    warning idgen_private.convert_finding;
BEGIN
    IF num_nulls(tbl, col, layout, dry_run) > 0 THEN
        RETURN;
    END IF;
    request := idgen_private.convert_read_request(tbl, col, dc, worker, layout);
    IF NOT dry_run THEN
        PERFORM idgen_private.convert_lock(request);
    END IF;

    columns := idgen_private.convert_columns(request);
    dependents := idgen_private.convert_dependents(columns);
    statements := ARRAY(SELECT idgen_private.convert_ddl(request, columns, dependents));
    IF statements = '{}' THEN
        RAISE NOTICE '%.% is converted already', tbl, quote_ident(request.col);
        RETURN;
    END IF;

    first_id := @extschema@.snowflake_floor(clock_timestamp(), layout);
    PERFORM idgen_private.convert_check_blockers(request, columns, dependents, first_id);

    RETURN QUERY
    SELECT '-- ' || idgen_private.convert_one_line(note)
    FROM idgen_private.convert_costs(columns) note;
    FOR warning IN
        SELECT * FROM idgen_private.convert_warnings(request, columns, first_id)
        GROUP BY problem, remedy ORDER BY problem COLLATE "C"
    LOOP
        RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        RETURN NEXT idgen_private.convert_one_line(
            format('-- Warning: %s. %s', warning.problem, warning.remedy));
    END LOOP;

    FOREACH statement IN ARRAY statements LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert IS
    'moves a key column to a Snowflake default, widening it and all that references it; returns '
    'the DDL that it ran, or with dry_run would run';
