CREATE TYPE @extschema@.snowflake_layout;

CREATE FUNCTION @extschema@.snowflake_layout_in(cstring) RETURNS @extschema@.snowflake_layout
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_in IS 'text input of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) RETURNS cstring
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_out IS 'text output of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_recv(internal) RETURNS @extschema@.snowflake_layout
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_recv IS 'binary input of snowflake_layout';

CREATE FUNCTION @extschema@.snowflake_layout_send(@extschema@.snowflake_layout) RETURNS bytea
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_send IS 'binary output of snowflake_layout';

CREATE TYPE @extschema@.snowflake_layout (
    INPUT = @extschema@.snowflake_layout_in,
    OUTPUT = @extschema@.snowflake_layout_out,
    RECEIVE = @extschema@.snowflake_layout_recv,
    SEND = @extschema@.snowflake_layout_send,
    INTERNALLENGTH = 16,
    ALIGNMENT = char
);
COMMENT ON TYPE @extschema@.snowflake_layout IS
    'where a Snowflake ID keeps its time, node and sequence: a preset''s name or a list of fields';

CREATE FUNCTION @extschema@.snowflake_layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_eq' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_eq IS 'implementation of the = operator';

CREATE FUNCTION @extschema@.snowflake_layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'pg_idgen_layout_ne' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_layout_ne IS 'implementation of the <> operator';

-- Neither names a commutator or negator, which could link it to an operator that a user made.
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_eq, RESTRICT = eqsel, JOIN = eqjoinsel
);
COMMENT ON OPERATOR @extschema@.= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'same epoch, tick and fields';

CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = @extschema@.snowflake_layout_ne, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR @extschema@.<> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'another epoch, tick or field';
