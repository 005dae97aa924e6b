-- UUIDs from the clock. They take positions as Snowflake IDs do, so they rise across connections.

-- A read-only transaction cannot move a counter. It takes the clock's own position, and its values
-- differ from others by their random bits.
CREATE FUNCTION idgen_private.uuid_position(counter regclass, capacity integer) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    drawn bigint := CASE current_setting('transaction_read_only')
                    WHEN 'off' THEN nextval(counter) END;
    clock_us bigint := idgen_private.clock_us();
BEGIN
    RETURN CASE
        WHEN drawn >> 20 = clock_us / 1000 AND drawn & 1048575 < capacity THEN drawn
        WHEN drawn IS NULL THEN ((clock_us / 1000) << 20) + clock_us % 1000 * capacity / 1000
        ELSE idgen_private.step(counter, drawn, capacity, NULL) END;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_position IS
    'the next position of a UUID counter, for callers that have set search_path';

-- The clock sequence and the node are random in each value, the node with its multicast bit set.
-- The planner writes a STRICT wrapper into the query only if what it calls is STRICT too.
CREATE FUNCTION idgen_private.uuid_next_gregorian(version integer) RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    taken bigint := idgen_private.uuid_position('idgen_private.counter_v6', 10000);
    ticks bigint := ((taken >> 20) + 12219292800000) * 10000 + (taken & 1048575);
    chance bytea := substr(uuid_send(gen_random_uuid()), 9);
BEGIN
    RETURN encode(
        int8send(CASE version
            WHEN 1 THEN (ticks << 32) | (((ticks >> 32) & 65535) << 16) | 4096 | (ticks >> 48)
            ELSE ((ticks >> 12) << 16) | 24576 | (ticks & 4095) END) || set_bit(chance, 16, 1),
        'hex')::uuid;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_next_gregorian IS 'the next UUID of version 1 or 6';

CREATE FUNCTION @extschema@.uuid_v1() RETURNS uuid
LANGUAGE sql VOLATILE STRICT RETURN idgen_private.uuid_next_gregorian(1);
COMMENT ON FUNCTION @extschema@.uuid_v1() IS 'a version 1 UUID: time and a random node';

CREATE FUNCTION @extschema@.uuid_v6() RETURNS uuid
LANGUAGE sql VOLATILE STRICT RETURN idgen_private.uuid_next_gregorian(6);
COMMENT ON FUNCTION @extschema@.uuid_v6() IS
    'a version 6 UUID: time and a random node, rising across all connections to this database';

-- As in the extension, a 16-bit fraction goes around the version and variant bits.
CREATE FUNCTION @extschema@.uuid_v7() RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    taken bigint := idgen_private.uuid_position('idgen_private.counter_v7', 65536);
    chance bytea := substr(uuid_send(gen_random_uuid()), 9);
BEGIN
    RETURN encode(
        int8send(((taken >> 20) << 16) | 28672 | ((taken & 65535) >> 4))
        || set_byte(chance, 0, (get_byte(chance, 0) & 195) | ((taken & 15)::integer << 2)),
        'hex')::uuid;
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_v7() IS
    'a version 7 UUID: time and random bits, rising across all connections to this database';

CREATE FUNCTION @extschema@.ulid_next() RETURNS text
LANGUAGE sql VOLATILE STRICT AS $$ SELECT @extschema@.uuid_as_ulid(@extschema@.uuid_v7()) $$;
COMMENT ON FUNCTION @extschema@.ulid_next() IS
    'a version 7 UUID as a ULID, rising across all connections to this database';

CREATE FUNCTION @extschema@.typeid_next(prefix text) RETURNS text
LANGUAGE sql VOLATILE STRICT
AS $$ SELECT @extschema@.uuid_as_typeid(@extschema@.uuid_v7(), prefix) $$;
COMMENT ON FUNCTION @extschema@.typeid_next(text) IS
    'a version 7 UUID as a TypeID, rising across all connections to this database';
