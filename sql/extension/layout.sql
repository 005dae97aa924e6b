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
