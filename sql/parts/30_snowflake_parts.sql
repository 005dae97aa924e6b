CREATE TYPE @extschema@.snowflake_decode AS (
    generated_at timestamptz, dc integer, worker integer, sequence integer
);
COMMENT ON TYPE @extschema@.snowflake_decode IS 'the fields of a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_decode(id bigint) RETURNS @extschema@.snowflake_decode
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS
    'the fields of a Snowflake ID, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_decode(id bigint, layout @extschema@.snowflake_layout)
    RETURNS @extschema@.snowflake_decode
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS
    'the fields of a Snowflake ID, in the given layout';

CREATE FUNCTION @extschema@.snowflake_time(id bigint) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint) IS
    'when a Snowflake ID was made, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_time(id bigint, layout @extschema@.snowflake_layout)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint, @extschema@.snowflake_layout) IS
    'when a Snowflake ID was made, in the given layout';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, dc integer, worker integer, sequence integer
) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, integer) IS
    'the Snowflake ID with these fields, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, dc integer, worker integer, sequence integer, layout @extschema@.snowflake_layout
) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, integer, @extschema@.snowflake_layout) IS
    'the Snowflake ID with these fields, in the given layout';

CREATE FUNCTION @extschema@.snowflake_floor(at timestamptz) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_floor' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_floor(timestamptz) IS
    'the smallest Snowflake ID of a time, as a bound for ranges and partitions, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_floor(at timestamptz, layout @extschema@.snowflake_layout)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_floor' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_floor(timestamptz, @extschema@.snowflake_layout) IS
    'the smallest Snowflake ID of a time, as a bound for ranges and partitions, in the given layout';
