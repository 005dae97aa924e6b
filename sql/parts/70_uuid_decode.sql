CREATE TYPE @extschema@.uuid_decode AS (
    version integer, variant text, generated_at timestamptz, clock_sequence integer, node macaddr,
    domain text, local_id bigint
);
COMMENT ON TYPE @extschema@.uuid_decode IS 'the fields of a UUID; NULL where its version has none';

CREATE FUNCTION @extschema@.uuid_decode(id uuid) RETURNS @extschema@.uuid_decode
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_decode(uuid) IS
    'the fields of any UUID';

CREATE FUNCTION @extschema@.uuid_time(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_time(uuid) IS
    'when a UUID of version 1, 2, 6 or 7 was made, else NULL';

CREATE FUNCTION @extschema@.uuid_v7_floor(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v7_floor' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v7_floor(timestamptz) IS
    'the smallest version 7 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v1_to_v6(id uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v1_to_v6' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v1_to_v6(uuid) IS
    'the version 6 UUID with the fields of a version 1';

CREATE FUNCTION @extschema@.uuid_v6_to_v1(id uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v6_to_v1' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v6_to_v1(uuid) IS
    'the version 1 UUID with the fields of a version 6';
