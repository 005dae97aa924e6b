-- Snowflake IDs taken apart and put together. The planner puts each of these bodies in place of its
-- call, and then reads a constant layout once for the statement. A body after RETURN is bound when
-- it is created, so it needs no search_path, which would prevent that.

CREATE FUNCTION @extschema@.snowflake_decode(id bigint) RETURNS @extschema@.snowflake_decode
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_decode(idgen_private.layout_fields('twitter'), id);
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_decode(id bigint, layout @extschema@.snowflake_layout)
RETURNS @extschema@.snowflake_decode
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_decode(idgen_private.layout_fields(layout), id);
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS
    'the fields of a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_time(idgen_private.layout_fields('twitter'), id);
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint) IS 'when a Snowflake ID was made';

CREATE FUNCTION @extschema@.snowflake_time(id bigint, layout @extschema@.snowflake_layout)
RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_time(idgen_private.layout_fields(layout), id);
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint, @extschema@.snowflake_layout) IS
    'when a Snowflake ID was made';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, dc integer, worker integer, sequence integer
) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_encode(
    idgen_private.layout_fields('twitter'), generated_at, dc, worker, sequence);
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, integer) IS
    'the Snowflake ID with these fields';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, dc integer, worker integer, sequence integer,
    layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_encode(
    idgen_private.layout_fields(layout), generated_at, dc, worker, sequence);
COMMENT ON FUNCTION @extschema@.snowflake_encode(
    timestamptz, integer, integer, integer, @extschema@.snowflake_layout
) IS 'the Snowflake ID with these fields';

CREATE FUNCTION @extschema@.snowflake_floor(at timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_bound(idgen_private.layout_fields('twitter'), at, false);
COMMENT ON FUNCTION @extschema@.snowflake_floor(timestamptz) IS
    'the smallest Snowflake ID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.snowflake_floor(at timestamptz, layout @extschema@.snowflake_layout)
RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_bound(idgen_private.layout_fields(layout), at, false);
COMMENT ON FUNCTION @extschema@.snowflake_floor(timestamptz, @extschema@.snowflake_layout) IS
    'the smallest Snowflake ID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.snowflake_ceil(at timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_bound(idgen_private.layout_fields('twitter'), at, true);
COMMENT ON FUNCTION @extschema@.snowflake_ceil(timestamptz) IS 'the largest Snowflake ID of a time';

CREATE FUNCTION @extschema@.snowflake_ceil(at timestamptz, layout @extschema@.snowflake_layout)
RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_bound(idgen_private.layout_fields(layout), at, true);
COMMENT ON FUNCTION @extschema@.snowflake_ceil(timestamptz, @extschema@.snowflake_layout) IS
    'the largest Snowflake ID of a time';
