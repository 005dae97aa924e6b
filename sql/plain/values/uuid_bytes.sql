-- UUIDs to and from the 16 bytes that other systems store.

CREATE FUNCTION idgen_private.uuid_shuffle(bytes bytea, byte_order text, is_reading boolean)
RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Where each of the first eight bytes comes from. The other eight stay in every order.
    sources CONSTANT integer[] := CASE idgen_private.short_name(byte_order) COLLATE "C"
        WHEN 'rfc' THEN '{0,1,2,3,4,5,6,7}'::integer[]
        WHEN 'microsoft' THEN '{3,2,1,0,5,4,7,6}'
        WHEN 'mysql' THEN CASE WHEN is_reading THEN '{4,5,6,7,2,3,0,1}'::integer[]
                               ELSE '{6,7,4,5,0,1,2,3}' END END;
    shuffled bytea := bytes;
BEGIN
    IF sources IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown byte order %s', idgen_private.excerpt(byte_order)),
            HINT = 'Use rfc, mysql or microsoft.';
    ELSIF length(bytes) <> 16 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot read a UUID from %s bytes', length(bytes)),
            HINT = 'A UUID has 16 bytes. Decode it first if it is written in hexadecimal.';
    END IF;
    FOR place IN 0..7 LOOP
        shuffled := set_byte(shuffled, place, get_byte(bytes, sources[place + 1]));
    END LOOP;
    RETURN shuffled;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_shuffle IS '16 bytes from an order to the RFC''s, or back';

CREATE FUNCTION @extschema@.uuid_from_bytes(bytes bytea, byte_order text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(idgen_private.uuid_shuffle(bytes, byte_order, true), 'hex')::uuid;
COMMENT ON FUNCTION @extschema@.uuid_from_bytes(bytea, text) IS
    'the UUID that 16 bytes hold in an order: rfc, mysql or microsoft';

CREATE FUNCTION @extschema@.uuid_to_bytes(id uuid, byte_order text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_shuffle(uuid_send(id), byte_order, false);
COMMENT ON FUNCTION @extschema@.uuid_to_bytes(uuid, text) IS
    'the 16 bytes of a UUID in an order: rfc, mysql or microsoft';
