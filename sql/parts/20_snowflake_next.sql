-- Not STRICT: a NULL argument is an error, never a NULL key.

CREATE FUNCTION @extschema@.snowflake_next(dc integer, worker integer) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_next' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer) IS
    'the next Snowflake ID of a node, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_next(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_next' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout) IS
    'the next Snowflake ID of a node, in the given layout';

CREATE FUNCTION @extschema@.snowflake_next() RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_next_from_settings' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_next() IS
    'the next Snowflake ID of the node in pg_idgen.dc and pg_idgen.worker, in Twitter''s layout';

CREATE FUNCTION @extschema@.snowflake_next(layout @extschema@.snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_next_from_settings' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_next(@extschema@.snowflake_layout) IS
    'the next Snowflake ID of the node in pg_idgen.dc and pg_idgen.worker, in the given layout';

CREATE FUNCTION @extschema@.snowflake_lastval() RETURNS bigint
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_lastval' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_lastval() IS
    'the last Snowflake ID that this connection drew';

CREATE FUNCTION idgen_private.node_from_settings(
    layout @extschema@.snowflake_layout, OUT dc integer, OUT worker integer
) AS 'MODULE_PATHNAME', 'pg_idgen_node_from_settings' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION idgen_private.node_from_settings IS
    'the node that snowflake_next(layout) would use, or its error, without drawing an ID';
