-- A Citus cluster: constant pairs on its tables, and what each of its nodes says of itself.

CREATE FUNCTION idgen_private.check_citus_pairs(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', label,
           format('its default has the constant pair (%s, %s) on a Citus %s table, so every node '
                  'would generate under it', dc, worker, kind),
           'To give each node its own number, ' || idgen_private.new_default_remedy(c, NULL, layout)
    FROM unnest(columns) c JOIN idgen_private.citus_tables() USING (tbl)
    WHERE node_source = 'constant' AND kind <> 'local' AND NOT is_echo AND layout IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_citus_pairs IS
    'constant pairs on distributed and reference tables';

CREATE FUNCTION idgen_private.citus_numbers(layouts text[]) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_agg(to_jsonb(node) || jsonb_build_object('layout', layout))
    FROM unnest(layouts) AS layout,
         idgen_private.nodes_here(layout::@extschema@.snowflake_layout) AS node
$$;
COMMENT ON FUNCTION idgen_private.citus_numbers IS 'the rows of nodes_here for each layout';

-- This runs on each node, in a connection from which Citus hides no shard. The node that asks has
-- checked all of itself but its shards.
CREATE FUNCTION idgen_private.citus_report(layouts text[], is_asker boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    columns idgen_private.check_column[] := idgen_private.check_columns();
    shards idgen_private.check_column[] := ARRAY(
        SELECT c FROM unnest(columns) c
        WHERE substring(tbl::text FROM '_([0-9]+)"?$')
              IN (SELECT shardid::text FROM pg_dist_shard));
BEGIN
    RETURN jsonb_build_object('numbers', idgen_private.citus_numbers(layouts), 'findings', ARRAY(
        WITH found AS (
            SELECT f, starts_with(problem, 'no B-tree index') AS lacks_index
            FROM idgen_private.check_topic('idgen_private.check_keys', shards) f
        )
        SELECT f FROM found WHERE NOT lacks_index
        UNION ALL
        -- Only the table can be given an index, or a comment that excuses it.
        SELECT of_table
        FROM found
        JOIN unnest(shards) AS shard ON label = (f).object
        JOIN pg_dist_shard ON shardid::text = substring(tbl::text FROM '_([0-9]+)"?$'),
             idgen_private.passed_over((logicalrelid, col, NULL, logicalrelid, NULL, NULL, 'no index'))
                 AS of_table
        WHERE lacks_index
        UNION ALL
        SELECT f
        FROM unnest('{idgen_private.check_clock, idgen_private.check_clones}'::regproc[]) t,
             idgen_private.check_topic(t, columns) f
        WHERE NOT is_asker));
END
$$;
COMMENT ON FUNCTION idgen_private.citus_report IS
    'a node''s numbers in these layouts, and the findings on its shards, clock and inheritance';

CREATE FUNCTION idgen_private.citus_ask_nodes(layouts text[])
RETURNS TABLE (node text, is_asker boolean, report jsonb, failure text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    timeout text := current_setting('citus.node_connection_timeout');
BEGIN
    -- The usual 30 seconds for a node that does not answer are longer than a monitor waits.
    PERFORM set_config('citus.node_connection_timeout',
                       CASE WHEN timeout::interval < '5 s' THEN timeout ELSE '5s' END, true);
    RETURN QUERY
    WITH member AS (
        SELECT nodename, nodeport, groupid = (SELECT groupid FROM pg_dist_local_group) AS is_self
        FROM pg_dist_node
        WHERE isactive AND noderole = 'primary'
          AND nodecluster = current_setting('citus.cluster_name')
    ), question AS (
        SELECT array_agg(nodename) AS hosts, array_agg(nodeport) AS ports,
               array_agg(format('SELECT idgen_private.citus_report(%L, %L)', layouts, is_self))
                   AS sql
        FROM member
    )
    SELECT format('%s:%s', nodename, nodeport), is_self,
           CASE WHEN success THEN result::jsonb END, CASE WHEN NOT success THEN result END
    FROM question, master_run_on_worker(hosts, ports, sql, true)
    JOIN member ON (nodename, nodeport) = (node_name, node_port);
    PERFORM set_config('citus.node_connection_timeout', timeout, true);
END
$$;
COMMENT ON FUNCTION idgen_private.citus_ask_nodes IS
    'the citus_report of each active primary node, or why it gave none';

CREATE FUNCTION idgen_private.check_citus_nodes(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    needed text[];
    compared text[];
BEGIN
    IF to_regclass('pg_catalog.pg_dist_node') IS NULL THEN
        RETURN;
    END IF;
    needed := ARRAY(SELECT DISTINCT layout::text
                    FROM unnest(columns) JOIN idgen_private.citus_tables() USING (tbl)
                    WHERE node_source = 'server' AND layout IS NOT NULL);
    -- Applications also call snowflake_next() themselves, so its layout is always compared.
    compared := needed || 'twitter'::@extschema@.snowflake_layout::text;

    RETURN QUERY
    WITH answer AS MATERIALIZED (
        SELECT * FROM idgen_private.citus_ask_nodes(compared)
    ), number AS (
        -- A coordinator need not be listed in pg_dist_node, so this node answers for itself.
        SELECT node, is_asker, n.*
        FROM (SELECT node, is_asker, report -> 'numbers' FROM answer WHERE NOT is_asker
              UNION ALL
              SELECT coalesce((SELECT min(node) FROM answer WHERE is_asker), 'this node'), true,
                     idgen_private.citus_numbers(compared)) AS each (node, is_asker, numbers),
             jsonb_to_recordset(numbers)
                 AS n (layout text, dc integer, worker integer, failure text, remedy text)
    )
    SELECT 'error', format('node (%s, %s)', dc, worker),
           format('the Citus nodes %s share this number, so they generate the same IDs',
                  string_agg(DISTINCT node, ' and ')),
           'Unset pg_idgen.dc, pg_idgen.worker and pg_idgen.worker_from on every node, so that '
           'each uses its Citus group id, or give each a number of its own.'
    FROM number WHERE failure IS NULL
    GROUP BY layout, dc, worker HAVING count(DISTINCT node) > 1
    UNION ALL
    SELECT 'error', 'Citus node ' || node, 'defaults fail there: ' || failure,
           coalesce(nullif(remedy, ''), 'Set pg_idgen.dc and pg_idgen.worker to suit the layout.')
    FROM number WHERE failure IS NOT NULL AND layout = ANY (needed) AND NOT is_asker
    UNION ALL
    SELECT 'warning', 'Citus node ' || node, 'it could not be checked: ' || failure,
           'See that it is running, that this role may connect to it, and that it has this version '
           'of pg_idgen.'
    FROM answer WHERE failure IS NOT NULL
    UNION ALL
    SELECT severity, CASE WHEN starts_with(problem, 'no B-tree index') THEN object
                          ELSE format('%s on Citus node %s', object, node) END, problem, hint
    FROM answer, jsonb_populate_recordset(NULL::idgen_private.check_finding, report -> 'findings');
END
$$;
COMMENT ON FUNCTION idgen_private.check_citus_nodes IS
    'Citus nodes that share a number, lack one or cannot be asked, and their own findings';
