-- Keys that the generator has yet to reach. They came by COPY, by replication or from a dump of
-- chosen tables, none of which moves the mark, or were left behind by snowflake_reset().

CREATE FUNCTION idgen_private.check_keys(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The mark is read after the snapshot was taken, so it is past all that this server generated
    -- of what can be seen. Rows from another server may lead a little, by its clock or by a burst.
    horizon timestamptz := greatest((SELECT mark FROM idgen_private.status()),
                                    clock_timestamp() + interval '5 seconds');
    -- A query on a Citus table would go to all its shards, whose own nodes check them.
    probed idgen_private.check_column[] := ARRAY(
        SELECT c FROM unnest(columns) c
        WHERE is_whole AND layout IS NOT NULL
          AND tbl NOT IN (SELECT citus.tbl FROM idgen_private.citus_tables() AS citus));
    floors bigint[] := ARRAY(SELECT @extschema@.snowflake_floor(horizon, layout)
                             FROM unnest(probed));
    ahead record;
BEGIN
    FOR ahead IN
        SELECT key, (probed[place]).* FROM idgen_private.greatest_keys(probed, floors)
    LOOP
        DECLARE
            parts record;
            is_foreign boolean;
        BEGIN
            parts := @extschema@.snowflake_decode(ahead.key, ahead.layout);
            CONTINUE WHEN parts.generated_at < horizon;  -- the floor of a long tick is earlier
            is_foreign := CASE ahead.node_source
                WHEN 'constant' THEN (ahead.dc, ahead.worker) <> (parts.dc, parts.worker)
                WHEN 'server' THEN (parts.dc, parts.worker) NOT IN (
                    SELECT dc, worker FROM idgen_private.server_nodes(ahead.layout)) END;
            RETURN QUERY
            SELECT CASE WHEN is_foreign THEN 'warning' ELSE 'error' END, ahead.label,
                   format('its greatest key, %s of node (%s, %s), is dated %s, ahead of the '
                          'durable mark and the clock, so new IDs sort before it and may repeat '
                          'keys that the column holds',
                          ahead.key, parts.dc, parts.worker, parts.generated_at),
                   'If this server''s clock or that of the keys'' source is wrong, correct it. '
                   'Otherwise give those rows new keys, or draw under a node number that none of '
                   'them has.';
        EXCEPTION WHEN invalid_parameter_value OR datetime_field_overflow THEN
            RETURN QUERY
            SELECT 'warning', ahead.label,
                   format('its greatest key, %s, is ahead of all that its layout can date, so new '
                          'IDs sort before it', ahead.key),
                   'Give the default the layout in which the keys were made, or give those rows '
                   'new keys.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.check_keys IS 'keys ahead of both the mark and the clock';
