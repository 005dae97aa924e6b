-- latest_key for a default that takes its node from the settings. See sql/shared/feed/nodes.sql.

CREATE FUNCTION idgen_private.has_passed_hand_over(
    dc integer, worker integer, latest bigint, layout @extschema@.snowflake_layout
) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN idgen_private.feed_is_writer(dc, worker) AND latest > @extschema@.snowflake_ceil(
    timestamptz 'epoch' + interval '1 ms' * idgen_private.feed_hand_over_ms(), layout);
COMMENT ON FUNCTION idgen_private.has_passed_hand_over IS
    'whether a node has taken over, and its IDs of a layout are beyond those of all others';

CREATE FUNCTION idgen_private.latest_key(layout @extschema@.snowflake_layout DEFAULT 'twitter')
RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint;
    node record;
BEGIN
    IF current_setting('session_replication_role') = 'replica' AND idgen_private.feed_is_applying()
    THEN
        RETURN NULL;  -- A subscriber need not have a node.
    END IF;
    latest := idgen_private.latest_id_of_server(layout);
    node := idgen_private.node_from_settings(layout);
    IF idgen_private.has_passed_hand_over(node.dc, node.worker, latest, layout) THEN
        RETURN latest;
    END IF;
    PERFORM idgen_private.feed_hand_over(node.dc, node.worker, layout);
    RETURN idgen_private.latest_id_of_server(layout);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(@extschema@.snowflake_layout) IS
    'the last ID that the settings'' node has generated or skipped, once that node has taken over';
