-- The values that the steps of snowflake_convert hand to each other.

CREATE TYPE idgen_private.convert_request AS (
    tbl regclass,
    col name,
    layout @extschema@.snowflake_layout,
    generator regprocedure,  -- the form of snowflake_next that the new default calls
    from_settings boolean,
    new_default text         -- spelled as pg_get_expr will print it
);
COMMENT ON TYPE idgen_private.convert_request IS 'the checked arguments of snowflake_convert';

CREATE TYPE idgen_private.convert_column AS (
    rel regclass,
    attnum smallint,
    attname name,
    label text,              -- schema.table.column, for messages
    is_key boolean,          -- gets the new default; the other columns only hold its values
    is_narrow boolean,       -- smallint or integer, or a domain over one
    is_inherited boolean,
    old_default text
);
COMMENT ON TYPE idgen_private.convert_column IS 'a column that will hold Snowflake IDs';

CREATE TYPE idgen_private.convert_dependent AS (
    classid regclass,
    objid oid,
    label text,
    rel regclass,            -- the view itself, or the relation that the object is on;
                             -- NULL for a kind of object that is never rebuilt
    depth integer            -- greater than that of every view that the object uses
);
COMMENT ON TYPE idgen_private.convert_dependent IS
    'an object that must be out of the way while a column is widened';

CREATE TYPE idgen_private.convert_finding AS (problem text, remedy text);
COMMENT ON TYPE idgen_private.convert_finding IS 'a blocker or a warning, with what to do about it';
