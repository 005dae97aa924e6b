-- Defaults that take their node from the server, and cannot get one.

CREATE FUNCTION idgen_private.node_under_settings(
    layout @extschema@.snowflake_layout, settings text[],
    OUT dc integer, OUT worker integer, OUT failure text, OUT remedy text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config(setting[1], setting[2], true)
    FROM unnest(settings) AS assignment,
         regexp_match(assignment, '^(pg_idgen[.](?:dc|worker))=(.*)$', 'i') AS setting
    WHERE setting IS NOT NULL;
    SELECT node.dc, node.worker INTO dc, worker FROM @extschema@.snowflake_node(layout) AS node;
    -- Rolling the block back restores the settings, and keeps the results.
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    WHEN SQLSTATE 'IDUND' THEN
        RETURN;
    WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
        GET STACKED DIAGNOSTICS failure = MESSAGE_TEXT, remedy = PG_EXCEPTION_HINT;
END
$$;
COMMENT ON FUNCTION idgen_private.node_under_settings IS
    'the node that snowflake_next(layout) would use with these settings added, or why it has none';

-- The role that checks is seldom the one that inserts, which may have its node from ALTER ROLE.
CREATE FUNCTION idgen_private.server_nodes(layout @extschema@.snowflake_layout)
RETURNS TABLE (dc integer, worker integer, failure text, remedy text)
LANGUAGE sql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH by_role AS (
        -- What is set for a role in this database comes last, and so wins.
        SELECT array_agg(assignment ORDER BY setdatabase) AS settings
        FROM pg_db_role_setting, unnest(setconfig) AS assignment
        WHERE setrole <> 0 AND assignment ILIKE 'pg_idgen.%'
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        GROUP BY setrole
    ), tried AS (
        SELECT settings, node.*
        FROM (SELECT settings FROM by_role UNION SELECT '{}') AS each,
             idgen_private.node_under_settings(layout, settings) AS node
    )
    SELECT DISTINCT dc, worker, failure, remedy FROM tried
    WHERE failure IS NULL
       OR settings = '{}' AND NOT EXISTS (SELECT FROM tried WHERE failure IS NULL)
$$;
COMMENT ON FUNCTION idgen_private.server_nodes IS
    'the nodes of this connection and of each role that has its own, or a row on why there is none';

CREATE FUNCTION idgen_private.column_nodes(columns idgen_private.check_column[])
RETURNS TABLE (
    label text, is_echo boolean, layout @extschema@.snowflake_layout, names_pair boolean,
    dc integer, worker integer, failure text, remedy text
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT label, is_echo, layout, true, dc, worker, NULL, NULL
    FROM unnest(columns) WHERE node_source = 'constant'
    UNION ALL
    SELECT unnest(labels), unnest(echoes), layout, false, node.*
    FROM (SELECT layout, array_agg(label) AS labels, array_agg(is_echo) AS echoes
          FROM unnest(columns) WHERE node_source = 'server' GROUP BY layout) AS used,
         idgen_private.server_nodes(layout) AS node
$$;
COMMENT ON FUNCTION idgen_private.column_nodes IS
    'the node under which each default would draw here, or why it cannot, as far as that is known';

CREATE FUNCTION idgen_private.check_nodes(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN pg_is_in_recovery() THEN 'warning' ELSE 'error' END, label,
           format('its default %s: %s',
                  CASE WHEN pg_is_in_recovery() THEN 'would fail after a promotion'
                       ELSE 'fails' END, failure),
           coalesce(nullif(remedy, ''), 'Set pg_idgen.dc and pg_idgen.worker to suit the layout.')
    FROM idgen_private.column_nodes(columns)
    WHERE failure IS NOT NULL AND NOT is_echo
$$;
COMMENT ON FUNCTION idgen_private.check_nodes IS
    'defaults whose node is unset, or is one that their layout cannot hold';
