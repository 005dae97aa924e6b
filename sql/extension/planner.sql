CREATE FUNCTION idgen_private.planner_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'pg_idgen_planner_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_private.planner_support(internal) IS
    'planner support for the generators, and for the functions that read a key''s time';

-- Each function that reads a key's time tells the planner of itself. See src/planner.
ALTER FUNCTION @extschema@.snowflake_time(bigint) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_time(bigint, @extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v7_time(uuid) SUPPORT idgen_private.planner_support;

-- So does each that turns a time into a bound.
ALTER FUNCTION @extschema@.snowflake_floor(timestamptz) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_floor(timestamptz, @extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_ceil(timestamptz) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_ceil(timestamptz, @extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, integer)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_encode(
    timestamptz, integer, integer, integer, @extschema@.snowflake_layout
) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v7(timestamptz) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v7_floor(timestamptz) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v7_ceil(timestamptz) SUPPORT idgen_private.planner_support;

-- COPY calls the generators through this, and so keeps its batches. See src/planner/copy_from.rs.
CREATE FUNCTION idgen_private.draw_for_copy(internal, VARIADIC "any") RETURNS "any"
    AS 'MODULE_PATHNAME', 'pg_idgen_draw_for_copy' LANGUAGE c STABLE;
COMMENT ON FUNCTION idgen_private.draw_for_copy(internal, VARIADIC "any") IS
    'calls a generator on behalf of COPY';

ALTER FUNCTION @extschema@.snowflake_next() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_next(@extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_next(integer, integer) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout)
    SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v1() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v4() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v6() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.uuid_v7() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.ulid_next() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.typeid_next(text) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.ksuid_next() SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.nanoid_next(integer, text) SUPPORT idgen_private.planner_support;
ALTER FUNCTION @extschema@.cuid2_next() SUPPORT idgen_private.planner_support;
