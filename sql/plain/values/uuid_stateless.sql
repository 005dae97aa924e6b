-- The UUIDs that need no state: version 4, those of a given time, and the bounds of a time.

CREATE FUNCTION @extschema@.uuid_v4() RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN gen_random_uuid();
COMMENT ON FUNCTION @extschema@.uuid_v4() IS 'a random UUID';

CREATE FUNCTION idgen_private.uuid_gregorian_at(version integer, at timestamptz) RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks CONSTANT numeric := (idgen_private.unix_micros(at) + 12219292800000000) * 10;
    random CONSTANT bigint := idgen_private.uuid_low(gen_random_uuid());
BEGIN
    IF ticks NOT BETWEEN 0 AND 1152921504606846975 THEN
        -- The ticks run out in the middle of their last millisecond.
        PERFORM idgen_private.refuse_ms(
            CASE ms WHEN 103072857660684 THEN ms + 1 ELSE ms END, -12219292800000, 103072857660684,
            'UUID versions 1, 2 and 6')
        FROM idgen_private.unix_ms(at) AS ms;
    END IF;
    -- No network card has the multicast bit set, so a random node never equals a real one.
    RETURN idgen_private.uuid_gregorian(version, ticks::bigint, (random >> 48)::integer,
                                        random | (1::bigint << 40));
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_gregorian_at IS
    'a UUID of version 1 or 6 and of this microsecond, with a random clock sequence and node';

CREATE FUNCTION @extschema@.uuid_v1(at timestamptz) RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_gregorian_at(1, at);
COMMENT ON FUNCTION @extschema@.uuid_v1(timestamptz) IS 'a version 1 UUID of a given time';

CREATE FUNCTION @extschema@.uuid_v6(at timestamptz) RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_gregorian_at(6, at);
COMMENT ON FUNCTION @extschema@.uuid_v6(timestamptz) IS 'a version 6 UUID of a given time';

CREATE FUNCTION @extschema@.uuid_v6_floor(at timestamptz) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks CONSTANT numeric := greatest(idgen_private.unix_micros(at) + 12219292800000000, 0) * 10;
BEGIN
    IF ticks > 1152921504606846975 THEN
        RETURN uuid 'ffffffff-ffff-6fff-bfff-ffffffffffff';
    END IF;
    RETURN idgen_private.uuid_gregorian(6, ticks::bigint, 0, 0);
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_v6_floor(timestamptz) IS
    'the smallest version 6 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v7(at timestamptz) RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms CONSTANT bigint := idgen_private.unix_ms(at);
    random CONSTANT uuid := gen_random_uuid();
BEGIN
    IF ms >> 48 <> 0 THEN
        PERFORM idgen_private.refuse_ms(ms, 0, 281474976710655, 'UUID version 7');
    END IF;
    -- The 12 bits after the version are a fraction of the millisecond. Each microsecond has four of
    -- their values to itself, which leaves room for two random bits.
    RETURN idgen_private.uuid_of_halves(
        (ms << 16) | (7 << 12) | ((idgen_private.unix_micros(at) % 1000)::integer * 4096 / 1000
                                  + get_byte(uuid_send(random), 0) % 4),
        idgen_private.uuid_low(random));
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_v7(timestamptz) IS 'a version 7 UUID of a given time';

CREATE FUNCTION idgen_private.uuid_v7_bound(ms bigint, rest text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ms < 0 THEN uuid '00000000-0000-7000-8000-000000000000'
            WHEN ms >> 48 > 0 THEN 'ffffffff-ffff-7fff-bfff-ffffffffffff'
            ELSE (lpad(to_hex(ms), 12, '0') || rest)::uuid END;
COMMENT ON FUNCTION idgen_private.uuid_v7_bound IS
    'a millisecond and these digits, or outside version 7''s years its smallest or largest value';

CREATE FUNCTION @extschema@.uuid_v7_floor(at timestamptz) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_v7_bound(idgen_private.unix_ms(at), '70008000000000000000');
COMMENT ON FUNCTION @extschema@.uuid_v7_floor(timestamptz) IS
    'the smallest version 7 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v7_ceil(at timestamptz) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_v7_bound(idgen_private.unix_ms(at), '7fffbfffffffffffffff');
COMMENT ON FUNCTION @extschema@.uuid_v7_ceil(timestamptz) IS 'the largest version 7 UUID of a time';
