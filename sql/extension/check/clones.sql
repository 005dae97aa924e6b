-- Node numbers that this server inherited from the one that it was cloned or promoted from.

CREATE FUNCTION idgen_private.column_nodes(columns idgen_private.check_column[])
RETURNS TABLE (
    label text, layout @extschema@.snowflake_layout, names_pair boolean, dc integer, worker integer
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT label, layout, true, dc, worker
    FROM unnest(columns) WHERE node_source = 'constant'
    UNION ALL
    SELECT unnest(labels), layout, false, node.dc, node.worker
    FROM (SELECT layout, array_agg(label) AS labels
          FROM unnest(columns) WHERE node_source = 'server' GROUP BY layout) AS used,
         idgen_private.nodes_here(layout) AS node
$$;
COMMENT ON FUNCTION idgen_private.column_nodes IS
    'the node under which each default would generate here, as far as that is known';

CREATE FUNCTION idgen_private.check_clones(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH in_defaults AS (
        SELECT dc, worker, min(label COLLATE "C") AS example, (array_agg(layout))[1] AS layout,
               bool_or(names_pair) AS names_pair, bool_or(NOT names_pair) AS uses_settings
        FROM idgen_private.column_nodes(columns) WHERE NOT pg_is_in_recovery()
        GROUP BY dc, worker
    ), in_use AS MATERIALIZED (
        SELECT *, (SELECT min(setrole) FROM pg_db_role_setting
                   WHERE setrole <> 0 AND 'pg_idgen.worker=' || worker = ANY (setconfig)
                     AND setdatabase IN (0, (SELECT oid FROM pg_database
                                             WHERE datname = current_database()))) AS role
        FROM idgen_private.inherited_nodes() LEFT JOIN in_defaults USING (dc, worker)
        WHERE drawn OR refused OR example IS NOT NULL
    )
    SELECT CASE WHEN is_error THEN 'error' ELSE 'warning' END,
           format('node (%s, %s)', dc, worker),
           format('this node number is inherited: %s; %s', problem,
                  CASE WHEN drawn THEN 'both have generated under it'
                       WHEN example IS NULL THEN 'a call under it has been refused'
                       ELSE format('the default of %s would generate under it', example) END),
           hint
    -- A node that no default names is taken to come from the settings if they hold its worker.
    FROM in_use,
         coalesce(uses_settings, current_setting('pg_idgen.worker', true) = worker::text
                                 OR role IS NOT NULL, false) AS settings,
         idgen_private.inheritance(dc, worker, coalesce(layout, 'twitter'),
                                   coalesce(names_pair, NOT settings), settings, coalesce(role, 0))
$$;
COMMENT ON FUNCTION idgen_private.check_clones IS
    'inherited node numbers under which this server has generated or tried to, or a default would';
