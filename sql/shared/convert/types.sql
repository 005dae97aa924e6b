-- The values that the stages hand to each other.

CREATE TYPE idgen_private.convert_request AS (
    subject text,            -- what is converted, for messages
    call text,               -- the user's statement up to `also`, for a hint to complete
    tables regclass[],
    keys name[],
    dc integer,
    worker integer,
    layout @extschema@.snowflake_layout,
    dry_run boolean,
    is_schema boolean,
    also text[],             -- as the user wrote it, and then as the two arrays below
    also_tables regclass[],
    also_columns name[],
    accept text[],
    callers_path text
);
COMMENT ON TYPE idgen_private.convert_request IS 'what a conversion is asked to do';

CREATE TYPE idgen_private.convert_column AS (
    rel regclass,
    attnum smallint,
    attname name,
    label text,              -- schema.table.column, for messages
    is_key boolean,          -- gets the new default; the other columns only hold its values
    is_root boolean,         -- a key that does not get that default from a parent
    is_narrow boolean,       -- smallint or integer, or a domain or an array over one
    is_inherited boolean,
    old_default text,
    old_layout @extschema@.snowflake_layout  -- of a key that is a Snowflake ID already
);
COMMENT ON TYPE idgen_private.convert_column IS 'a column that will hold Snowflake IDs';

CREATE TYPE idgen_private.convert_dependent AS (
    classid regclass,
    objid oid,
    kind text,               -- as pg_identify_object names it
    label text,
    rel regclass,            -- the view itself, or the relation that the object is on;
                             -- NULL for a kind of object that is never rebuilt
    depth integer            -- greater than that of every view that the object uses
);
COMMENT ON TYPE idgen_private.convert_dependent IS
    'an object that must be out of the way while a column is widened';

CREATE TYPE idgen_private.convert_sequence AS (
    seq regclass,
    tie text,                -- the key's 'identity', 'owned' by it, or only 'used' by its default
    in_citus boolean,        -- whether Citus manages the key's table
    citus_drops boolean,     -- Citus neither widens its column nor lets that disown it
    other_users text[]       -- what depends on it, the keys' own defaults apart
);
COMMENT ON TYPE idgen_private.convert_sequence IS 'a sequence that a key has used so far';

CREATE TYPE idgen_private.convert_job AS (
    layout @extschema@.snowflake_layout,
    names_layout boolean,    -- false if the caller has left the layout out
    from_settings boolean,   -- whether the new default leaves the node to the server
    generator regprocedure,  -- the form of snowflake_next that it calls
    new_default text,        -- spelled as pg_get_expr will print it; NULL for id_widen
    sets_default boolean,    -- false if every key has that default already
    first_id bigint,         -- about where new IDs start
    columns idgen_private.convert_column[],        -- keys first, parents before child tables
    dependents idgen_private.convert_dependent[],  -- each after the views that it uses
    sequences idgen_private.convert_sequence[],
    altered regclass[],      -- the tables that get a new type or default
    rewritten regclass[],    -- the tables whose rows widening copies
    foreign_keys oid[]       -- those that are checked again, because an end is widened
);
COMMENT ON TYPE idgen_private.convert_job IS 'all that a conversion touches';

CREATE TYPE idgen_private.convert_finding AS (problem text, remedy text);
COMMENT ON TYPE idgen_private.convert_finding IS 'a blocker or a warning, with what to do about it';

CREATE TYPE idgen_private.convert_suspect AS (
    kind text,               -- column, attribute, function, trigger, view, rule and so on
    name text,               -- as the error names it, and as `accept` takes it
    rel regclass,            -- with col, for a column
    col name,
    evidence text,
    is_certain boolean       -- false for a guess
);
COMMENT ON TYPE idgen_private.convert_suspect IS 'what may break on a widened type or a large key';

CREATE TYPE idgen_private.convert_key_range AS (
    rel regclass, attname name, label text, lowest bigint, highest bigint, is_indexed boolean
);
COMMENT ON TYPE idgen_private.convert_key_range IS 'a key with the ends of its present values';

CREATE TYPE idgen_private.convert_program AS (
    kind text,
    name text,
    func oid,                -- NULL unless it is a function
    home oid,                -- its schema
    source text,             -- as convert_plain_source gives it
    columns text[],          -- the columns that hold keys, of the tables that it names
    others text[]            -- the fields of NEW and OLD that hold keys
);
COMMENT ON TYPE idgen_private.convert_program IS 'a piece of users'' code that may meet a key';

CREATE TYPE idgen_private.convert_flow AS (
    program_kind text, program text, func oid, home oid,
    kind text, key text, target text, place text,  -- see suspects/flows.sql
    callee oid,
    is_narrow_callee boolean,
    is_declared boolean      -- whether the target is a variable or a parameter
);
COMMENT ON TYPE idgen_private.convert_flow IS 'a step that a key takes in a piece of code';
