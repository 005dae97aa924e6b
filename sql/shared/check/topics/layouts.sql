-- Layouts that do not suit the present time, the node in a default, or a partition's table.

CREATE FUNCTION idgen_private.layout_largest_id(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT (2::numeric ^ sum(bits[1]::integer) - 1)::bigint
    FROM regexp_matches(layout::text, '(?:time|dc|worker|sequence)=([0-9]+)', 'g') AS bits
$$;
COMMENT ON FUNCTION idgen_private.layout_largest_id IS 'the last ID of a layout';

CREATE FUNCTION idgen_private.check_lifetimes(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- What snowflake_floor gives after a layout's end.
    past_the_end CONSTANT bigint := 9223372036854775807;
    clock timestamptz := clock_timestamp();
    used record;
    starts timestamptz;
    ends timestamptz;
BEGIN
    FOR used IN
        SELECT layout, array_agg(label) AS labels FROM unnest(columns)
        WHERE layout IS NOT NULL AND NOT is_echo GROUP BY layout
    LOOP
        starts := @extschema@.snowflake_time(0::bigint, used.layout);
        IF clock < starts THEN
            RETURN QUERY
            SELECT 'error', unnest(used.labels),
                   format('its layout starts at %s, so no ID can be drawn yet', starts),
                   'Correct the clock, or give the default a layout whose epoch has passed.';
        ELSIF @extschema@.snowflake_floor(clock + interval '5 years', used.layout)
              = past_the_end THEN
            ends := @extschema@.snowflake_time(idgen_private.layout_largest_id(used.layout),
                                               used.layout);
            RETURN QUERY
            SELECT CASE WHEN clock > ends THEN 'error' ELSE 'warning' END, unnest(used.labels),
                   format(CASE WHEN clock > ends
                               THEN 'its layout ended at %s, so no ID can be drawn'
                               ELSE 'its layout ends at %s, within five years' END, ends),
                   'Give the default a layout that lasts longer, and whose present IDs are greater '
                   'than every key in the column.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.check_lifetimes IS
    'layouts that have not started, have ended, or end within five years';

CREATE FUNCTION idgen_private.check_pairs(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    used record;
    remedy text;
BEGIN
    FOR used IN
        SELECT dc, worker, layout, array_agg(label) AS labels FROM unnest(columns)
        WHERE node_source = 'constant' AND layout IS NOT NULL AND NOT is_echo
        GROUP BY dc, worker, layout
    LOOP
        BEGIN
            PERFORM @extschema@.snowflake_encode(@extschema@.snowflake_time(0::bigint, used.layout),
                                                 used.dc, used.worker, 0, used.layout);
        EXCEPTION WHEN invalid_parameter_value THEN
            GET STACKED DIAGNOSTICS remedy = PG_EXCEPTION_HINT;
            RETURN QUERY
            SELECT 'error', unnest(used.labels), format('its default fails: %s', SQLERRM),
                   rtrim('Change the pair in the default. ' || remedy);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.check_pairs IS 'constant pairs that their layout cannot hold';

CREATE FUNCTION idgen_private.check_partitions(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    SELECT 'error', part.label,
           format('its default has another layout than that of %s, and IDs of two layouts can be '
                  'equal', root.label),
           format('Give it the default of its table, whose layout is %L.', root.layout)
    FROM unnest(columns) part
    JOIN unnest(columns) root ON root.tbl = pg_partition_root(part.tbl) AND root.col = part.col
    WHERE part.layout OPERATOR(@extschema@.<>) root.layout AND part.tbl <> root.tbl
      AND NOT part.is_echo
$$;
COMMENT ON FUNCTION idgen_private.check_partitions IS
    'partitions that draw in another layout than their table';

-- A query on such a column calls none of our functions, so the planner cannot refuse it.
CREATE FUNCTION idgen_private.check_generated_times(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', format('%s.%I', tbl, attname),
           format('it is generated from %s with the layout left out, and so holds wrong values',
                  label),
           format('Drop the column, and add it again with the layout %L.',
                  idgen_private.convert_layout_name(layout))
    FROM (SELECT * FROM unnest(columns)
          WHERE NOT is_echo AND layout::text <> (SELECT idgen_private.spelled_out('twitter')::text)
          OFFSET 0) AS key, LATERAL (
        SELECT attname, pg_get_expr(adbin, adrelid) AS expression
        FROM pg_attribute a JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, a.attnum)
        WHERE attrelid = tbl AND attgenerated <> '' OFFSET 0) AS generated
    WHERE @extschema@.snowflake_floor(now(), layout) <> @extschema@.snowflake_floor(now())
      AND (strpos(expression, format('.snowflake_time(%I)', col)) > 0
           OR strpos(expression, format('.snowflake_decode(%I)', col)) > 0)
$$;
COMMENT ON FUNCTION idgen_private.check_generated_times IS
    'generated columns that read a key in another layout than its default''s';
