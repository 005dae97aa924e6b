-- The node of snowflake_next(): pg_idgen.dc and pg_idgen.worker where they are set, and otherwise
-- what snowflake_configure() has stored.

-- No library checks these settings as they are set, so they are read here as the server reads an
-- integer setting: a leading 0 means octal, and 0x hexadecimal.
CREATE FUNCTION idgen_private.node_setting(field text, stored integer) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given text := btrim(current_setting('pg_idgen.' || field, true), E' \t\r\n');
    digits text;
    number bigint;
BEGIN
    IF given IS NULL OR given IN ('', '-1') THEN
        RETURN nullif(stored, -1);
    ELSIF given ~ '^[+]?(?:0|[1-9][0-9]{0,9})$' THEN
        number := given::bigint;
    ELSIF given ~* '^[+]?0x[0-9a-f]{1,8}$' THEN
        number := ('x' || lpad(substring(given FROM '[xX](.*)'), 16, '0'))::bit(64)::bigint;
    ELSIF given ~ '^[+]?0[0-7]{1,11}$' THEN
        digits := reverse(ltrim(given, '+'));
        number := (SELECT sum(substr(digits, place + 1, 1)::bigint << (3 * place))
                   FROM generate_series(0, length(digits) - 1) AS place);
    END IF;
    IF number <= 2147483647 THEN
        RETURN number;
    END IF;
    RAISE invalid_parameter_value USING
        MESSAGE = format('invalid value for parameter "pg_idgen.%s": "%s"',
                         field, left(given, 100)),
        HINT = 'Give a whole number from 0 to 2147483647, or -1 for unset.';
END
$$;
COMMENT ON FUNCTION idgen_private.node_setting IS
    'the number in pg_idgen.dc or pg_idgen.worker, or else the stored one; NULL if neither is set';

-- A number that the layout has no field for is refused, not dropped: it may be all that tells two
-- servers apart.
CREATE FUNCTION idgen_private.node_field(field text, number integer, bits integer) RETURNS integer
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF number IS NULL AND bits > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('pg_idgen.%s is not set', field),
            HINT = 'Give each writable database its own node with snowflake_configure(dc, worker), '
                   'or call snowflake_next(dc, worker). A restored dump and a copy from a template '
                   'do not keep their original''s node.';
    ELSIF number::bigint >> bits <> 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('pg_idgen.%s %s is out of range', field, number),
            HINT = CASE bits
                   WHEN 0 THEN format('This layout has no %s field and allows only 0.', field)
                   ELSE format('This layout allows 0 to %s.', (1::bigint << bits) - 1) END
                   || ' Change the setting, or pass the node as arguments.';
    END IF;
    RETURN coalesce(number, 0);
END
$$;
COMMENT ON FUNCTION idgen_private.node_field IS 'a node setting, checked against its field';

CREATE FUNCTION idgen_private.server_node(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored bigint := idgen_private.stored_node();
BEGIN
    RETURN idgen_private.packed_node(
        idgen_private.node_field(
            'dc', idgen_private.node_setting('dc', idgen_private.packed_dc(stored)),
            layout.dc_bits),
        idgen_private.node_field(
            'worker', idgen_private.node_setting('worker', idgen_private.packed_worker(stored)),
            layout.worker_bits));
END
$$;
COMMENT ON FUNCTION idgen_private.server_node IS
    'the node that snowflake_next would take from the settings, packed, or its error';

-- The usual cases at a fraction of that cost: neither setting is there, or both are small numbers.
CREATE FUNCTION idgen_private.small_setting(name text) RETURNS integer
LANGUAGE sql STABLE
RETURN array_position(
    '{0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,'
    '16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31}'::text[],
    current_setting(name, true) COLLATE "C") - 1;
COMMENT ON FUNCTION idgen_private.small_setting IS 'a setting that reads 0 to 31, else NULL';

-- Another database's seal gives a random number, which no layout has room for.
CREATE FUNCTION idgen_private.usual_node() RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN nullif(current_setting('pg_idgen.worker', true), '') IS NULL
                 AND nullif(current_setting('pg_idgen.dc', true), '') IS NULL
            THEN pg_sequence_last_value('idgen_private.live_node') # idgen_private.database_key()
            ELSE idgen_private.packed_node(idgen_private.small_setting('pg_idgen.dc'),
                                           idgen_private.small_setting('pg_idgen.worker')) END;
COMMENT ON FUNCTION idgen_private.usual_node IS
    'the node of the settings, packed and not checked; NULL where that takes more work';

CREATE FUNCTION idgen_private.node_from_settings(
    layout @extschema@.snowflake_layout, OUT dc integer, OUT worker integer
)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    node bigint := idgen_private.server_node(idgen_private.layout_fields(layout));
BEGIN
    dc := idgen_private.packed_dc(node);
    worker := idgen_private.packed_worker(node);
END
$$;
COMMENT ON FUNCTION idgen_private.node_from_settings IS
    'the node that snowflake_next(layout) would use, or its error, without generating an ID';

CREATE FUNCTION @extschema@.snowflake_node(
    layout @extschema@.snowflake_layout, OUT dc integer, OUT worker integer, OUT source text
)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT dc, worker, 'settings' FROM idgen_private.node_from_settings(layout)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_node(@extschema@.snowflake_layout) IS
    'the node that snowflake_next would take from this database, and where that number comes from';

CREATE FUNCTION @extschema@.snowflake_node(OUT dc integer, OUT worker integer, OUT source text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT dc, worker, 'settings' FROM idgen_private.node_from_settings('twitter')
$$;
COMMENT ON FUNCTION @extschema@.snowflake_node() IS
    'the node that snowflake_next would take from this database, and where that number comes from';
