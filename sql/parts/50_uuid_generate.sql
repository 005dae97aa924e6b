CREATE FUNCTION @extschema@.uuid_v1() RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v1' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v1() IS
    'a version 1 UUID: time and node';

CREATE FUNCTION @extschema@.uuid_v2(domain text, local_id bigint) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v2' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v2(text, bigint) IS
    'a version 2 (DCE Security) UUID for a person, group or org';

CREATE FUNCTION @extschema@.uuid_v4() RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v4' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v4() IS
    'a version 4 UUID: random';

CREATE FUNCTION @extschema@.uuid_v6() RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v6' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v6() IS
    'a version 6 UUID: time and node, rising across all connections';

CREATE FUNCTION @extschema@.uuid_v7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v7' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v7() IS
    'a version 7 UUID: time and random bits, rising across all connections';

CREATE FUNCTION @extschema@.uuid_v7(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v7_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v7(timestamptz) IS
    'a version 7 UUID of the given millisecond, for backfills';
