-- What the guard of id_feed asks of the generator. sql/shared/feed/all.sql lists its needs. These
-- run for every row, so they are written as those of snowflake.sql are.

-- A jump puts the durable counter beyond the IDs that are about to come. No jump has begun if the live
-- counter is still in tick 0 afterwards, so the order of these two reads matters.
CREATE FUNCTION idgen_private.position_after_recovery(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    durable bigint := pg_sequence_last_value(idgen_private.durable_counter(layout));
    live bigint := pg_sequence_last_value(idgen_private.layout_counter(layout));
BEGIN
    RETURN CASE WHEN live >> 20 > 0 THEN live ELSE durable END;
END
$$;
COMMENT ON FUNCTION idgen_private.position_after_recovery IS
    'the last position of a counter whose live sequence is new or was lost';

-- 1048575 is the last position of tick 0.
CREATE FUNCTION idgen_private.latest_position(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN greatest(
    coalesce(nullif(greatest(pg_sequence_last_value(idgen_private.layout_counter(layout)), 1048575),
                    1048575),
             idgen_private.position_after_recovery(layout)),
    (greatest(idgen_private.mark_ms(), (layout).epoch_ms) << 20) - 1);
COMMENT ON FUNCTION idgen_private.latest_position IS
    'the position that all IDs of a layout to come will be above';

CREATE FUNCTION idgen_private.position_in_tick(taken bigint, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(taken, (idgen_private.tick_start(taken >> 20, (layout).epoch_ms, (layout).tick_ms) << 20)
                    + idgen_private.layout_capacity(layout) - 1);
COMMENT ON FUNCTION idgen_private.position_in_tick IS
    'a position, or the last one before it that a layout has a sequence number for';

CREATE FUNCTION idgen_private.latest_id(dc integer, worker integer, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.latest_position(layout);
BEGIN
    taken := idgen_private.position_in_tick(taken, layout);
    RETURN idgen_private.layout_id(dc, worker, taken, layout);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_id IS 'the work of latest_key, for a layout as numbers';

CREATE FUNCTION idgen_private.latest_key(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.latest_id(dc, worker, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION idgen_private.latest_key(integer, integer, @extschema@.snowflake_layout) IS
    'the last ID that a node has generated or skipped';

CREATE FUNCTION idgen_private.twitter_latest_id(dc integer, worker integer, taken bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (((taken >> 20) - 1288834974657) << 22) | (dc << 17) | (worker << 12)
     | least(taken & 1048575, 4095);
COMMENT ON FUNCTION idgen_private.twitter_latest_id IS
    'the last ID of the default layout at or before a position';

CREATE FUNCTION idgen_private.latest_key(dc integer, worker integer) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.latest_position(idgen_private.layout_preset('twitter'));
BEGIN
    RETURN idgen_private.twitter_latest_id(dc, worker, taken);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(integer, integer) IS
    'the last ID that a node has generated or skipped';

-- All nodes of a layout share one counter, so that counter has only to leave its tick.
CREATE FUNCTION idgen_private.overtake(dc integer, worker integer, layout @extschema@.snowflake_layout)
RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fields idgen_private.layout_fields := idgen_private.layout_fields(layout);
    capacity integer := idgen_private.layout_capacity(fields);
    furthest bigint := (
        SELECT greatest(max(ms), idgen_private.mark_ms(), idgen_private.clock_us() / 1000)
        FROM unnest(idgen_private.snowflake_counters()) AS counter,
             LATERAL (SELECT pg_sequence_last_value(counter) >> 20) AS last (ms)
        WHERE ms <= idgen_private.clock_us() / 1000 + idgen_private.max_skew_ms());
BEGIN
    PERFORM idgen_private.layout_node_bits(fields, dc, worker);
    WHILE idgen_private.position_in_tick(idgen_private.latest_position(fields), fields) >> 20
          <= furthest LOOP
        PERFORM idgen_private.step(idgen_private.layout_counter(fields), (furthest << 20) + capacity,
                                   capacity, fields);
    END LOOP;
    RETURN furthest;
END
$$;
COMMENT ON FUNCTION idgen_private.overtake IS
    'moves a node to a later tick than the clock or any node has reached, and gives the Unix '
    'millisecond that it has passed';

-- For a default that takes its node from the settings. See sql/shared/feed/nodes.sql.

CREATE FUNCTION idgen_private.has_passed_hand_over(dc integer, worker integer, taken bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN idgen_private.feed_is_writer(dc, worker) AND taken >> 20 > idgen_private.feed_hand_over_ms();
COMMENT ON FUNCTION idgen_private.has_passed_hand_over IS
    'whether a node has taken over, and a position is beyond the IDs of all others';

CREATE FUNCTION idgen_private.latest_id_of_server(
    layout @extschema@.snowflake_layout, fields idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    node bigint := idgen_private.usual_node();
    dc integer := idgen_private.usual_field(idgen_private.packed_dc(node), fields.dc_bits);
    worker integer := idgen_private.usual_field(idgen_private.packed_worker(node), fields.worker_bits);
    taken bigint := idgen_private.latest_position(fields);
BEGIN
    taken := idgen_private.position_in_tick(taken, fields);
    IF idgen_private.has_passed_hand_over(dc, worker, taken) THEN
        RETURN idgen_private.layout_id(dc, worker, taken, fields);
    ELSIF idgen_private.feed_is_applying() THEN
        RETURN NULL;  -- A subscriber need not have a node.
    END IF;
    node := idgen_private.server_node(fields);
    dc := idgen_private.packed_dc(node);
    worker := idgen_private.packed_worker(node);
    IF idgen_private.has_passed_hand_over(dc, worker, taken) IS NOT TRUE THEN
        PERFORM idgen_private.feed_hand_over(dc, worker, layout);
    END IF;
    RETURN idgen_private.latest_id(dc, worker, fields);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_id_of_server IS
    'the work of latest_key, for a layout that is also given as numbers';

CREATE FUNCTION idgen_private.latest_key(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN idgen_private.latest_id_of_server(layout, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION idgen_private.latest_key(@extschema@.snowflake_layout) IS
    'the last ID that the settings'' node has generated or skipped, once that node has taken over';

CREATE FUNCTION idgen_private.latest_key() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    taken pg_catalog.int8 := idgen_private.latest_position(idgen_private.layout_preset('twitter'));
BEGIN
    RETURN CASE
        WHEN idgen_private.has_passed_hand_over(
            idgen_private.packed_dc(node), idgen_private.packed_worker(node), taken)
        THEN idgen_private.twitter_latest_id(
            idgen_private.packed_dc(node), idgen_private.packed_worker(node), taken)
        ELSE idgen_private.latest_id_of_server('twitter', idgen_private.layout_preset('twitter')) END;
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key() IS
    'the last ID that the settings'' node has generated or skipped, once that node has taken over';
