-- An untyped literal or parameter resolves to text, the preferred type, in either place.

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v3_uuid_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v3_uuid_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, bytea) IS
    'the version 3 (MD5) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v3_text_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v3(text, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v3_text_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v3(text, bytea) IS
    'the version 3 (MD5) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v5_uuid_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v5_uuid_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v5_text_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v5(text, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v5_text_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v5(text, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v8_uuid_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v8_uuid_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name text) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v8_text_text' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v8(text, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace: dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name bytea) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_v8_text_bytea' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v8(text, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in a namespace: dns, url, oid, x500 or a UUID';
