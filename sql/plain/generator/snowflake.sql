-- Generating Snowflake IDs. None of these is STRICT: a NULL argument is an error, never a NULL key.
--
-- The functions that generate are SECURITY DEFINER, so that other roles need no right to a counter.
-- To SET search_path would double their cost. Instead, each of their names is qualified and they
-- use no operator. The work is in functions with a RETURN body, whose names are bound as they are
-- created, and which the planner writes into their callers.

CREATE FUNCTION idgen_private.layout_capacity(layout idgen_private.layout_fields) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 << least((layout).sequence_bits, CASE (layout).tick_ms WHEN 1 THEN 12 ELSE 18 END);
COMMENT ON FUNCTION idgen_private.layout_capacity IS 'how many positions of a tick a layout uses';

-- Any role can pass numbers that no layout has. Those that decide how far a counter moves are
-- checked here, and the others only spoil that role's own ID.
CREATE FUNCTION idgen_private.may_draw(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (layout).tick_ms BETWEEN 1 AND 1000 AND (layout).sequence_bits BETWEEN 0 AND 31
   AND (dc >> (layout).dc_bits) | (worker >> (layout).worker_bits) = 0;
COMMENT ON FUNCTION idgen_private.may_draw IS 'whether a layout is sound, and has room for a node';

CREATE FUNCTION idgen_private.refuse_draw(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF num_nulls(dc, worker, layout) > 0 THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('%s must not be null', CASE WHEN dc IS NULL THEN 'dc'
                                                         WHEN worker IS NULL THEN 'worker'
                                                         ELSE 'layout' END),
            HINT = 'Give a value, or call snowflake_next() to take the node from the settings.';
    END IF;
    PERFORM idgen_private.layout_node_bits(layout, dc, worker);
    RAISE invalid_parameter_value USING
        MESSAGE = format('%s are not the numbers of a layout', layout),
        HINT = 'Call snowflake_next with a layout''s text.';
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_draw IS 'raises the error for arguments that give no ID';

CREATE FUNCTION idgen_private.layout_nextval(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN idgen_private.may_draw(dc, worker, layout)
            THEN nextval(idgen_private.layout_counter(layout))
            ELSE idgen_private.refuse_draw(dc, worker, layout) END;
COMMENT ON FUNCTION idgen_private.layout_nextval IS 'the next value of a layout''s counter';

CREATE FUNCTION idgen_private.layout_position(drawn bigint, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN (idgen_private.clock_us() / 1000 - (layout).epoch_ms) / (layout).tick_ms * (layout).tick_ms
         = (drawn >> 20) - (layout).epoch_ms
         AND (((drawn >> 20) - (layout).epoch_ms) / (layout).tick_ms) >> (layout).time_bits = 0
         AND drawn & 1048575 < idgen_private.layout_capacity(layout)
    THEN drawn
    ELSE idgen_private.step(idgen_private.layout_counter(layout), drawn,
                            idgen_private.layout_capacity(layout), layout) END;
COMMENT ON FUNCTION idgen_private.layout_position IS
    'the value that was taken if it is a position in the clock''s tick, or else one that serves';

CREATE FUNCTION idgen_private.layout_id(
    dc integer, worker integer, taken bigint, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((((taken >> 20) - (layout).epoch_ms) / (layout).tick_ms) << (layout).time_shift)
     | (dc::bigint << (layout).dc_shift) | (worker::bigint << (layout).worker_shift)
     | ((taken & 1048575) << (layout).sequence_shift);
COMMENT ON FUNCTION idgen_private.layout_id IS 'the ID of a node and a position';

CREATE FUNCTION idgen_private.draw(dc integer, worker integer, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    drawn pg_catalog.int8 := idgen_private.layout_nextval(dc, worker, layout);
    taken pg_catalog.int8 := idgen_private.layout_position(drawn, layout);
BEGIN
    RETURN idgen_private.layout_id(dc, worker, taken, layout);
END
$$;
COMMENT ON FUNCTION idgen_private.draw IS 'the next Snowflake ID of a node, in any layout';

CREATE FUNCTION idgen_private.usual_field(number integer, bits integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN number = -1 AND bits = 0 THEN 0 ELSE number END;
COMMENT ON FUNCTION idgen_private.usual_field IS
    'a dc or worker of usual_node, which may be unset where a layout lacks its field';

CREATE FUNCTION idgen_private.draw_as_server(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    dc pg_catalog.int4 := idgen_private.usual_field(idgen_private.packed_dc(node), layout.dc_bits);
    worker pg_catalog.int4 := idgen_private.usual_field(
        idgen_private.packed_worker(node), layout.worker_bits);
BEGIN
    IF idgen_private.may_draw(dc, worker, layout) THEN
        RETURN idgen_private.draw(dc, worker, layout);
    END IF;
    PERFORM idgen_private.repair_seal();
    -- A NULL layout has no node, and is for draw() to refuse.
    node := coalesce(idgen_private.server_node(layout), 0);
    RETURN idgen_private.draw(
        idgen_private.packed_dc(node), idgen_private.packed_worker(node), layout);
END
$$;
COMMENT ON FUNCTION idgen_private.draw_as_server IS 'the next Snowflake ID of the settings'' node';

-- The default layout, with its numbers written out.

CREATE FUNCTION idgen_private.twitter_nextval(dc integer, worker integer) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN (dc | worker) >> 5 = 0 THEN nextval('idgen_private.live_1ms') END;
COMMENT ON FUNCTION idgen_private.twitter_nextval IS
    'the next value of the default layout''s counter; NULL for a node that it has no room for';

CREATE FUNCTION idgen_private.twitter_stepped_id(dc integer, worker integer, drawn bigint)
RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.step(
        idgen_private.layout_counter(idgen_private.layout_preset('twitter')), drawn, 4096,
        idgen_private.layout_preset('twitter'));
BEGIN
    RETURN idgen_private.layout_id(dc, worker, taken, idgen_private.layout_preset('twitter'));
END
$$;
COMMENT ON FUNCTION idgen_private.twitter_stepped_id IS
    'an ID of the default layout, when the value that was taken needs a closer look';

-- 1044480 is the bits of a position that are set only in the gap after a tick's 4096 numbers.
CREATE FUNCTION idgen_private.twitter_serves(drawn bigint) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN drawn & 1044480 = 0 AND ((drawn >> 20) - 1288834974657) >> 41 = 0
       AND idgen_private.is_clock_ms(drawn >> 20);
COMMENT ON FUNCTION idgen_private.twitter_serves IS
    'whether a value of the default layout''s counter is a position in the clock''s tick';

CREATE FUNCTION idgen_private.twitter_id(dc integer, worker integer, drawn bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN idgen_private.twitter_serves(drawn)
    THEN (((drawn >> 20) - 1288834974657) << 22) | (dc << 17) | (worker << 12) | (drawn & 4095)
    WHEN drawn IS NOT NULL THEN idgen_private.twitter_stepped_id(dc, worker, drawn) END;
COMMENT ON FUNCTION idgen_private.twitter_id IS
    'an ID of the default layout, from the value that was taken; NULL if none was';

-- The same for a packed node, which is not unpacked. The masks are 31 << 32 | 31, and 1023 << 12.
CREATE FUNCTION idgen_private.twitter_packed_nextval(node bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN node | 133143986207 = 133143986207 THEN nextval('idgen_private.live_1ms') END;
COMMENT ON FUNCTION idgen_private.twitter_packed_nextval IS 'twitter_nextval for a packed node';

CREATE FUNCTION idgen_private.twitter_packed_id(node bigint, drawn bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN idgen_private.twitter_serves(drawn)
    THEN (((drawn >> 20) - 1288834974657) << 22) | (((node >> 15) | (node << 12)) & 4190208)
         | (drawn & 4095)
    WHEN drawn IS NOT NULL THEN idgen_private.twitter_stepped_id(
        idgen_private.packed_dc(node), idgen_private.packed_worker(node), drawn) END;
COMMENT ON FUNCTION idgen_private.twitter_packed_id IS 'twitter_id for a packed node';

CREATE FUNCTION @extschema@.snowflake_next(dc integer, worker integer) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    drawn pg_catalog.int8 := idgen_private.twitter_nextval(dc, worker);
BEGIN
    RETURN coalesce(idgen_private.twitter_id(dc, worker, drawn),
                    idgen_private.refuse_draw(dc, worker, idgen_private.layout_preset('twitter')));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer) IS
    'the next Snowflake ID of a node';

CREATE FUNCTION @extschema@.snowflake_next() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    drawn pg_catalog.int8 := idgen_private.twitter_packed_nextval(node);
BEGIN
    RETURN coalesce(idgen_private.twitter_packed_id(node, drawn),
                    idgen_private.draw_as_server(idgen_private.layout_preset('twitter')));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_next() IS
    'the next Snowflake ID of the node in the settings, or else in snowflake_configure()';

-- The planner writes these two into the query, and so parses a constant layout only once.

CREATE FUNCTION @extschema@.snowflake_next(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.draw(dc, worker, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout) IS
    'the next Snowflake ID of a node';

CREATE FUNCTION @extschema@.snowflake_next(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.draw_as_server(idgen_private.layout_fields(layout));
COMMENT ON FUNCTION @extschema@.snowflake_next(@extschema@.snowflake_layout) IS
    'the next Snowflake ID of the node in the settings, or else in snowflake_configure()';
