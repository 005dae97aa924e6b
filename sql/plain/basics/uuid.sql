-- A UUID as two signed halves. In SQL all of << >> & | bind alike, and more weakly than + and *.

CREATE FUNCTION idgen_private.uuid_high(id uuid) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ('x' || encode(substr(uuid_send(id), 1, 8), 'hex'))::bit(64)::bigint;
COMMENT ON FUNCTION idgen_private.uuid_high IS 'the first 64 bits of a UUID';

CREATE FUNCTION idgen_private.uuid_low(id uuid) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ('x' || encode(substr(uuid_send(id), 9), 'hex'))::bit(64)::bigint;
COMMENT ON FUNCTION idgen_private.uuid_low IS 'the last 64 bits of a UUID';

CREATE FUNCTION idgen_private.uuid_of_halves(high bigint, low bigint) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(int8send(high) || int8send(low), 'hex')::uuid;
COMMENT ON FUNCTION idgen_private.uuid_of_halves IS 'the UUID with these 128 bits';

CREATE FUNCTION idgen_private.uuid_version(id uuid) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN get_byte(uuid_send(id), 8) >> 6 = 2 THEN get_byte(uuid_send(id), 6) >> 4 END;
COMMENT ON FUNCTION idgen_private.uuid_version IS 'the version, which only RFC 9562''s variant has';

-- Versions 1 and 6 count ticks of 100 ns since 1582-10-15, in 60 bits (sections 5.1 and 5.6).
CREATE FUNCTION idgen_private.uuid_gregorian(
    version integer, ticks bigint, clock_sequence integer, node bigint
) RETURNS uuid
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN idgen_private.uuid_of_halves(
    CASE version WHEN 1 THEN (ticks << 32) | (((ticks >> 32) & 65535) << 16) | (ticks >> 48)
                 ELSE ((ticks >> 12) << 16) | (ticks & 4095) END | (version << 12),
    ((32768 | (clock_sequence & 16383))::bigint << 48) | (node & 281474976710655));
COMMENT ON FUNCTION idgen_private.uuid_gregorian IS 'the version 1 or 6 UUID with these fields';

CREATE FUNCTION idgen_private.uuid_ticks(version integer, high bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE version
    WHEN 6 THEN (((high >> 16) & 281474976710655) << 12) | (high & 4095)
    -- Version 2 has its local id in place of the lowest 32 bits.
    ELSE ((high & 4095) << 48) | (((high >> 16) & 65535) << 32)
         | CASE version WHEN 1 THEN (high >> 32) & 4294967295 ELSE 0 END END;
COMMENT ON FUNCTION idgen_private.uuid_ticks IS
    'the ticks in the first half of a UUID of version 1, 2 or 6';
