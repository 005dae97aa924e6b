\echo Use "CREATE EXTENSION pg_idgen" to load this file. \quit

-- This runs as a superuser, also for a database's owner, so no name may resolve to a user's object.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Out of reach of GRANT ... ON ALL SEQUENCES IN SCHEMA public. If a user has made a schema of this
-- name, the install fails here.
CREATE SCHEMA idgen_private;
COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';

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

CREATE SEQUENCE idgen_private.mark AS bigint MINVALUE 0 START 0;
COMMENT ON SEQUENCE idgen_private.mark IS
    'the durable mark: a time that no Snowflake ID of this database has reached, as Unix ms << 20 | tag';

-- The library finds the mark as the extension's first configuration table.
SELECT pg_extension_config_dump('idgen_private.mark', '');

CREATE FUNCTION idgen_private.restore_mark() RETURNS void
    AS 'MODULE_PATHNAME', 'pg_idgen_restore_mark' LANGUAGE c;
SELECT idgen_private.restore_mark();
DROP FUNCTION idgen_private.restore_mark();

CREATE FUNCTION idgen_private.status(
    OUT state text, OUT lead_ms bigint, OUT last_id_at timestamptz, OUT mark timestamptz,
    OUT reservations bigint, OUT clock_steps_back bigint, OUT last_step_back_at timestamptz,
    OUT last_step_back_ms bigint, OUT waits bigint, OUT waited_us bigint
) AS 'MODULE_PATHNAME', 'pg_idgen_status' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION idgen_private.status IS 'the row behind snowflake_status';

CREATE VIEW @extschema@.snowflake_status AS
SELECT state, lead_ms * interval '1 millisecond' AS lead, last_id_at, mark, reservations,
       clock_steps_back, last_step_back_at,
       last_step_back_ms * interval '1 millisecond' AS last_step_back,
       waits, waited_us * interval '1 microsecond' AS waited
FROM idgen_private.status();
COMMENT ON VIEW @extschema@.snowflake_status IS
    'the lead of Snowflake IDs over the clock, the durable mark, clock steps back and waits';

CREATE FUNCTION @extschema@.snowflake_reset() RETURNS void
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_reset' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_reset() IS
    'gives up a mark that a wrong clock left in the future, at the risk of repeats (superuser only)';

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

CREATE TYPE @extschema@.uuid_decode AS (
    version integer, variant text, generated_at timestamptz, clock_sequence integer, node macaddr,
    domain text, local_id bigint
);
COMMENT ON TYPE @extschema@.uuid_decode IS 'the fields of a UUID; NULL where its version has none';

CREATE FUNCTION @extschema@.uuid_decode(id uuid) RETURNS @extschema@.uuid_decode
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_decode(uuid) IS
    'the fields of any UUID';

CREATE FUNCTION @extschema@.uuid_time(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_time(uuid) IS
    'when a UUID of version 1, 2, 6 or 7 was made, else NULL';

CREATE FUNCTION @extschema@.uuid_v7_floor(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v7_floor' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v7_floor(timestamptz) IS
    'the smallest version 7 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v1_to_v6(id uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v1_to_v6' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v1_to_v6(uuid) IS
    'the version 6 UUID with the fields of a version 1';

CREATE FUNCTION @extschema@.uuid_v6_to_v1(id uuid) RETURNS uuid
    AS 'MODULE_PATHNAME', 'pg_idgen_uuid_v6_to_v1' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.uuid_v6_to_v1(uuid) IS
    'the version 1 UUID with the fields of a version 6';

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

-- Names and source code as text.

CREATE FUNCTION idgen_private.convert_one_line(message text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(message, E'\n', E'\\n'), E'\r', E'\\r')
$$;
COMMENT ON FUNCTION idgen_private.convert_one_line IS
    'spells out line breaks, so that a name cannot end the SQL comment that holds it';

CREATE FUNCTION idgen_private.convert_pattern(literals text[]) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?:' || string_agg(DISTINCT escaped, '|') || ')'
    FROM unnest(literals) literal, regexp_replace(literal, '[][\\^$.|?*+(){}]', '\\\&', 'g') escaped
$$;
COMMENT ON FUNCTION idgen_private.convert_pattern IS
    'a regular expression that matches any of the given strings; NULL for none';

CREATE FUNCTION idgen_private.convert_snake_case(identifier text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT lower(regexp_replace(translate(identifier, ' -', '__'),
                                '([a-z0-9])([A-Z])', '\1_\2', 'g'))
$$;
COMMENT ON FUNCTION idgen_private.convert_snake_case IS
    'turns "OrderId" and "order id" into order_id';

CREATE FUNCTION idgen_private.convert_user_functions()
RETURNS TABLE (func regprocedure, source text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p.oid::regprocedure, coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)
    FROM pg_proc p
    WHERE p.pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      AND p.oid NOT IN (SELECT objid FROM pg_depend
                        WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
$$;
COMMENT ON FUNCTION idgen_private.convert_user_functions IS
    'the functions that belong to neither PostgreSQL nor an extension, with their bodies';

CREATE FUNCTION idgen_private.convert_word_pattern(words text[]) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?<!\w)' || idgen_private.convert_pattern(words) || '(?!\w)'
$$;
COMMENT ON FUNCTION idgen_private.convert_word_pattern IS
    'a regular expression that matches any of the given names, but not inside a longer one';

-- The arguments of snowflake_convert. A wrong argument is an error at once, not a blocker.

CREATE FUNCTION idgen_private.convert_base_type(typ oid) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    base oid := (SELECT typbasetype FROM pg_type WHERE oid = typ);
BEGIN
    RETURN CASE WHEN base = 0 THEN typ::regtype ELSE idgen_private.convert_base_type(base) END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_base_type IS 'the type under any number of domains';

CREATE FUNCTION idgen_private.convert_may_alter(rel regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_may_alter IS
    'whether the caller can name the relation and acts as its owner';

CREATE FUNCTION idgen_private.convert_check_table(tbl regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table', tbl),
            HINT = 'Name the ordinary or partitioned table that holds the key.';
    END IF;
    IF pg_partition_root(tbl) <> tbl THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', tbl),
            HINT = format('Convert %s, whose default the inserted rows get.',
                          pg_partition_root(tbl));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_check_table IS
    'raises unless the relation can have a key to convert';

CREATE FUNCTION idgen_private.convert_find_key(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    as_in_sql text[];
    key pg_attribute;
BEGIN
    BEGIN
        as_in_sql := parse_ident(col);
    EXCEPTION WHEN invalid_parameter_value THEN
        as_in_sql := NULL;  -- a name such as "order id" can only be meant exactly
    END;

    SELECT * INTO key
    FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
      AND (attname = col OR ARRAY[attname::text] = as_in_sql)
    ORDER BY attname = col DESC;

    IF NOT FOUND THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = format('Its columns are: %s.', (
                SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)
                FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped));
    END IF;
    IF idgen_private.convert_base_type(key.atttypid)
       <> ALL ('{smallint,integer,bigint}'::regtype[]) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %s.%I has type %s', tbl, key.attname,
                             format_type(key.atttypid, key.atttypmod)),
            HINT = 'The key must be smallint, integer or bigint. Change its type first.';
    END IF;
    IF key.attgenerated <> '' THEN
        RAISE wrong_object_type USING
            MESSAGE = format('column %s.%I is a generated column', tbl, key.attname),
            HINT = 'Convert the column that it is computed from, or drop its expression first.';
    END IF;
    RETURN key.attname;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_find_key IS
    'the integer column with exactly this name, or else with this name as SQL would read it';

CREATE FUNCTION idgen_private.convert_omitted_field(field text, layout @extschema@.snowflake_layout)
RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF layout::text ~ format('\m%s=[1-9]', field) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is missing from the node', field),
            HINT = 'Give both dc and worker, or neither to use pg_idgen.dc and pg_idgen.worker.';
    END IF;
    RETURN 0;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_omitted_field IS
    'the value of the half of a node that was left out: 0 if the layout lacks the field, else an '
    'error';

CREATE FUNCTION idgen_private.convert_read_request(
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS idgen_private.convert_request
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    from_settings boolean := dc IS NULL AND worker IS NULL;
    arguments text[] := '{}';
    types text[] := '{}';
    generator regprocedure;
BEGIN
    PERFORM idgen_private.convert_check_table(tbl);
    col := idgen_private.convert_find_key(tbl, col);

    IF NOT from_settings THEN
        dc := coalesce(dc, idgen_private.convert_omitted_field('dc', layout));
        worker := coalesce(worker, idgen_private.convert_omitted_field('worker', layout));
        arguments := ARRAY[dc::text, worker::text];
        types := '{integer,integer}';
    END IF;
    -- Raises what the first insert would, if the layout cannot hold the node or the present time.
    PERFORM @extschema@.snowflake_encode(
        clock_timestamp(), coalesce(dc, 0), coalesce(worker, 0), 0, layout);

    IF layout OPERATOR(@extschema@.<>) 'twitter' THEN
        arguments := arguments || format('%L::%s', layout, pg_typeof(layout));
        types := types || pg_typeof(layout)::text;
    END IF;
    generator := format('%s(%s)', '@extschema@.snowflake_next', array_to_string(types, ','));

    RETURN (tbl, col, layout, generator, from_settings,
            format('%s(%s)', generator::oid::regproc, array_to_string(arguments, ', ')));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_read_request IS
    'checks the arguments and writes the new default';

CREATE FUNCTION idgen_private.convert_layout_of(column_default text)
RETURNS @extschema@.snowflake_layout
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(call[1], 'twitter')::@extschema@.snowflake_layout
    FROM regexp_match(column_default,
                      '^(?:[^(]*\.)?snowflake_next\([0-9, ]*(?:''([^'']*)''::[^(]*)?\)$') AS call
    WHERE call IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_of IS
    'the layout of a default that is a plain call of snowflake_next; NULL for any other default';

-- Which columns will hold the new IDs.
--
-- Each step of a walk is a function that looks one object up by index. Written as joins, a step
-- may scan a whole catalog, and a long chain of tables then costs the square of its length.

CREATE FUNCTION idgen_private.convert_children(parent regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = parent
$$;
COMMENT ON FUNCTION idgen_private.convert_children IS 'the direct partitions or heirs of a table';

CREATE FUNCTION idgen_private.convert_family(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE family(rel) AS (
        SELECT root
        UNION
        SELECT child FROM family, idgen_private.convert_children(rel) AS child
    )
    SELECT rel FROM family
$$;
COMMENT ON FUNCTION idgen_private.convert_family IS
    'a table with its partitions or heirs at every level';

CREATE FUNCTION idgen_private.convert_users(rel regclass, attnum smallint) RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = rel AND refobjsubid = attnum
$$;
COMMENT ON FUNCTION idgen_private.convert_users IS
    'what depends on a column, or with 0 on a whole relation';

-- pg_constraint has no index on the referenced table, so this goes by way of pg_depend.
CREATE FUNCTION idgen_private.convert_foreign_keys(rel regclass, attnum smallint)
RETURNS SETOF pg_constraint
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT *
    FROM pg_constraint
    WHERE contype = 'f' AND oid = ANY (ARRAY(
        SELECT objid FROM idgen_private.convert_users(rel, attnum)
        WHERE classid = 'pg_constraint'::regclass))
$$;
COMMENT ON FUNCTION idgen_private.convert_foreign_keys IS
    'the foreign keys that have a column at either end';

CREATE FUNCTION idgen_private.convert_describe_column(rel regclass, col name, is_key boolean)
RETURNS SETOF idgen_private.convert_column
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel, a.attnum, a.attname, format('%s.%I', rel, col), is_key,
           idgen_private.convert_base_type(a.atttypid) = ANY ('{smallint,integer}'::regtype[]),
           a.attinhcount > 0,
           (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
            WHERE adrelid = rel AND adnum = a.attnum)
    FROM pg_attribute a
    WHERE a.attrelid = rel AND a.attname = col
$$;
COMMENT ON FUNCTION idgen_private.convert_describe_column IS
    'what the plan needs to know of one column';

CREATE FUNCTION idgen_private.convert_followers(tbl regclass, col name)
RETURNS TABLE (rel regclass, attname name)
LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    this idgen_private.convert_column := idgen_private.convert_describe_column(tbl, col, false);
BEGIN
    RETURN QUERY
    SELECT fk.conrelid::regclass,
           (SELECT a.attname FROM pg_attribute a
            WHERE a.attrelid = fk.conrelid AND a.attnum = pair.referencing)
    FROM idgen_private.convert_foreign_keys(tbl, this.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced)
    WHERE fk.confrelid = tbl AND pair.referenced = this.attnum;

    RETURN QUERY SELECT child, col FROM idgen_private.convert_children(tbl) AS child;

    -- An inherited column changes its type only together with the parent's.
    IF this.is_narrow AND this.is_inherited THEN
        RETURN QUERY
        SELECT parent.rel, col
        FROM pg_inherits i, idgen_private.convert_describe_column(i.inhparent, col, false) parent
        WHERE i.inhrelid = tbl;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_followers IS
    'the columns that must be as wide as the given one';

CREATE FUNCTION idgen_private.convert_columns(request idgen_private.convert_request)
RETURNS idgen_private.convert_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE reached(rel, attname) AS (
        SELECT request.tbl, request.col
        UNION
        SELECT next.* FROM reached, idgen_private.convert_followers(rel, attname) next
    )
    SELECT array_agg(c ORDER BY c.is_key DESC, c.is_inherited, c.rel::text COLLATE "C", c.attnum)
    FROM reached r, idgen_private.convert_describe_column(
        r.rel, r.attname,
        r.attname = request.col AND r.rel IN (SELECT idgen_private.convert_family(request.tbl))) c
$$;
COMMENT ON FUNCTION idgen_private.convert_columns IS
    'the key and all that follows it through foreign keys and inheritance, the key first';

CREATE FUNCTION idgen_private.convert_altered_tables(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel
    FROM unnest(columns) WITH ORDINALITY c
    WHERE is_narrow OR is_key AND (
        SELECT bool_or(k.old_default IS DISTINCT FROM request.new_default) FROM unnest(columns) k
        WHERE k.is_key)
    GROUP BY rel
    ORDER BY min(ordinality)
$$;
COMMENT ON FUNCTION idgen_private.convert_altered_tables IS
    'the tables that get a new type or default';

CREATE FUNCTION idgen_private.convert_rewritten_tables(columns idgen_private.convert_column[])
RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND (SELECT relkind FROM pg_class WHERE oid = rel) = 'r'
    GROUP BY rel
    ORDER BY min(ordinality)
$$;
COMMENT ON FUNCTION idgen_private.convert_rewritten_tables IS
    'the tables whose rows widening copies';

CREATE FUNCTION idgen_private.convert_rebuilt_foreign_keys(columns idgen_private.convert_column[])
RETURNS SETOF pg_constraint
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT ON (fk.oid) fk.*
    FROM unnest(columns) c, idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
    WHERE c.is_narrow AND fk.conparentid = 0
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuilt_foreign_keys IS
    'the foreign keys that PostgreSQL creates anew, because one of their ends is widened';

CREATE FUNCTION idgen_private.convert_old_sequences(columns idgen_private.convert_column[])
RETURNS TABLE (seq regclass, tie text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH candidate(rel, tie) AS (
        SELECT d.objid, CASE d.deptype WHEN 'i' THEN 'identity' ELSE 'owned' END
        FROM unnest(columns) c, idgen_private.convert_users(c.rel, c.attnum) d
        WHERE c.is_key AND d.classid = 'pg_class'::regclass
        UNION
        SELECT d.refobjid, 'used'
        FROM unnest(columns) c
        JOIN pg_attrdef def ON def.adrelid = c.rel AND def.adnum = c.attnum
        JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = def.oid
        WHERE c.is_key AND d.refclassid = 'pg_class'::regclass
    )
    SELECT rel::regclass, min(tie)  -- the closest tie happens to sort first
    FROM candidate
    WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'S'
    GROUP BY rel
$$;
COMMENT ON FUNCTION idgen_private.convert_old_sequences IS
    'the sequences of the key: its identity, owned by it, or only used by its default';

CREATE FUNCTION idgen_private.convert_sequence_users(
    seq regclass, columns idgen_private.convert_column[]
)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
    FROM idgen_private.convert_users(seq, 0::smallint) d
    LEFT JOIN pg_attrdef def ON d.classid = 'pg_attrdef'::regclass AND def.oid = d.objid
    WHERE d.deptype = 'n'
      AND (def.oid IS NULL OR (def.adrelid, def.adnum) NOT IN (
          SELECT rel::oid, attnum FROM unnest(columns) WHERE is_key))
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_users IS
    'what depends on a sequence, the key''s own default apart';

-- Which objects make PostgreSQL refuse to change the type of a column. It rebuilds indexes,
-- statistics objects and nearly all constraints by itself, so those are not among them.

CREATE FUNCTION idgen_private.convert_whole_object(INOUT classid oid, INOUT objid oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    view_oid oid;
BEGIN
    IF classid = 'pg_rewrite'::regclass THEN
        view_oid := (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND rulename = '_RETURN');
    END IF;
    IF view_oid IS NOT NULL THEN
        classid := 'pg_class'::regclass;
        objid := view_oid;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_whole_object IS
    'the view for the rule that holds its query; any other object as it is';

CREATE FUNCTION idgen_private.convert_references(whole_classid regclass, whole_objid oid)
RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend WHERE classid = whole_classid AND objid = whole_objid
    UNION ALL
    SELECT * FROM pg_depend
    WHERE whole_classid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass
      AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = whole_objid AND rulename = '_RETURN')
$$;
COMMENT ON FUNCTION idgen_private.convert_references IS
    'what an object depends on, a view''s query included';

CREATE FUNCTION idgen_private.convert_readers(c idgen_private.convert_column)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT whole.*
    FROM idgen_private.convert_users(c.rel, c.attnum) d,
         idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE d.classid = ANY (
        '{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
    UNION ALL
    -- A partition's index is dropped with its parent's, while a foreign key still needs it.
    SELECT 'pg_constraint'::regclass::oid, fk.oid
    FROM idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
    WHERE c.is_inherited AND fk.confrelid = c.rel AND fk.conparentid = 0
      AND (SELECT relispartition FROM pg_class WHERE oid = fk.conindid)
$$;
COMMENT ON FUNCTION idgen_private.convert_readers IS 'the objects that pin the type of a column';

CREATE FUNCTION idgen_private.convert_view_users(view_oid oid)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT DISTINCT whole.*
    FROM pg_class v
    JOIN pg_type t ON t.oid = v.reltype
    CROSS JOIN LATERAL (
        VALUES ('pg_class'::regclass, v.oid), ('pg_type', t.oid), ('pg_type', t.typarray)
    ) AS part(classid, objid)
    CROSS JOIN LATERAL (
        SELECT * FROM pg_depend
        WHERE refclassid = part.classid AND refobjid = part.objid OFFSET 0) d
    CROSS JOIN idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE v.oid = view_oid AND v.relkind = 'v' AND d.deptype <> 'i'
      -- Its own query and column defaults are part of the view.
      AND (whole.classid, whole.objid) <> ('pg_class'::regclass, view_oid)
      AND (d.classid, d.deptype) <> ('pg_attrdef'::regclass, 'a')
$$;
COMMENT ON FUNCTION idgen_private.convert_view_users IS
    'the objects that DROP VIEW would trip over or take along';

CREATE FUNCTION idgen_private.convert_relation_of(classid regclass, objid oid) RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE classid
        WHEN 'pg_class'::regclass
            THEN (SELECT oid FROM pg_class WHERE oid = objid AND relkind = 'v')
        WHEN 'pg_policy'::regclass THEN (SELECT polrelid FROM pg_policy WHERE oid = objid)
        WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
        WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
        WHEN 'pg_constraint'::regclass THEN (SELECT conrelid FROM pg_constraint WHERE oid = objid)
    END::regclass
$$;
COMMENT ON FUNCTION idgen_private.convert_relation_of IS
    'the relation whose owner may rebuild a view, policy, trigger, rule or constraint; NULL for '
    'other objects';

CREATE FUNCTION idgen_private.convert_dependents(columns idgen_private.convert_column[])
RETURNS idgen_private.convert_dependent[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE direct AS (
        SELECT DISTINCT reader.* FROM unnest(columns) c, idgen_private.convert_readers(c) reader
        WHERE c.is_narrow
    ), reached AS (
        SELECT * FROM direct
        UNION
        SELECT next.* FROM reached r, idgen_private.convert_view_users(r.objid) next
        WHERE r.classid = 'pg_class'::regclass
    ), leveled(classid, objid, depth) AS (
        SELECT *, 1 FROM direct
        UNION
        SELECT next.*, depth + 1 FROM leveled l, idgen_private.convert_view_users(l.objid) next
        -- CREATE OR REPLACE can tie views into a circle. Only there does depth pass their number.
        WHERE l.classid = 'pg_class'::regclass AND depth <= (SELECT count(*) FROM reached)
    ), deepest AS (
        SELECT classid, objid, pg_describe_object(classid, objid, 0) AS label, max(depth) AS depth
        FROM leveled
        GROUP BY classid, objid
    )
    SELECT ARRAY(
        SELECT (classid, objid, label, idgen_private.convert_relation_of(classid, objid), depth)
               ::idgen_private.convert_dependent
        FROM deepest
        ORDER BY depth, label COLLATE "C")
$$;
COMMENT ON FUNCTION idgen_private.convert_dependents IS
    'all that is in the way of widening the columns, each object after the views that it uses';

-- The DDL that drops views, policies, triggers, rules and foreign keys, and brings them back.

CREATE FUNCTION idgen_private.convert_role_name(role_oid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE role_oid WHEN 0 THEN 'PUBLIC' ELSE role_oid::regrole::text END
$$;
COMMENT ON FUNCTION idgen_private.convert_role_name IS
    'a role of a grant or policy, as SQL spells it';

CREATE FUNCTION idgen_private.convert_definition(classid regclass, objid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE classid
        WHEN 'pg_class'::regclass THEN (
            SELECT format(E'CREATE VIEW %s%s AS\n%s', oid::regclass,
                          (SELECT ' WITH ('
                           || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
                           FROM pg_options_to_table(reloptions)),
                          pg_get_viewdef(oid))
            FROM pg_class WHERE oid = objid AND relkind = 'v')
        WHEN 'pg_policy'::regclass THEN (
            SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s;', polname,
                          polrelid::regclass,
                          CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                          CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT'
                                      WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
                          (SELECT string_agg(idgen_private.convert_role_name(r), ', ')
                           FROM unnest(polroles) r),
                          ' USING (' || pg_get_expr(polqual, polrelid) || ')',
                          ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
            FROM pg_policy WHERE oid = objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT pg_get_triggerdef(oid) || ';' FROM pg_trigger
            WHERE oid = objid AND tgparentid = 0)
        WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(objid)
        WHEN 'pg_constraint'::regclass THEN (
            SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass, conname,
                          pg_get_constraintdef(oid))
            FROM pg_constraint WHERE oid = objid)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_definition IS
    'the CREATE statement of an object; NULL for a partition''s copy of a trigger, which follows '
    'the original';

CREATE FUNCTION idgen_private.convert_view_grants(view_oid regclass)
RETURNS TABLE (attname name, grantor oid, grantee oid, privilege_type text, is_grantable boolean)
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT NULL::name, acl.*
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) acl
    WHERE oid = view_oid
    UNION ALL
    SELECT attname, acl.* FROM pg_attribute, aclexplode(attacl) acl WHERE attrelid = view_oid
$$;
COMMENT ON FUNCTION idgen_private.convert_view_grants IS
    'the privileges on a view and on its columns';

CREATE FUNCTION idgen_private.convert_restore_view(view_oid regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    v pg_class := (SELECT c FROM pg_class c WHERE oid = view_oid);
    -- ALTER DEFAULT PRIVILEGES would open the new view to roles that the old one kept out.
    -- Any role's defaults count, since another role may run the output of a dry run.
    default_grantees oid[] := ARRAY(
        SELECT acl.grantee FROM pg_default_acl, aclexplode(defaclacl) acl
        WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, v.relnamespace));
BEGIN
    RETURN NEXT format('ALTER VIEW %s OWNER TO %s;', view_oid, v.relowner::regrole);

    RETURN QUERY
    SELECT format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s;', view_oid, attname,
                  pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    WHERE adrelid = view_oid
    ORDER BY adnum;

    IF v.relacl IS NOT NULL OR default_grantees <> '{}' THEN
        RETURN QUERY
        SELECT format('REVOKE ALL ON %s FROM %s;', view_oid,
                      string_agg(DISTINCT idgen_private.convert_role_name(r), ', '))
        FROM unnest(default_grantees || v.relowner) r;
    END IF;

    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s;',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '
                             ORDER BY ordinality),
                  view_oid, idgen_private.convert_role_name(grantee),
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM idgen_private.convert_view_grants(view_oid) WITH ORDINALITY
    WHERE v.relacl IS NOT NULL OR default_grantees <> '{}' OR attname IS NOT NULL
    GROUP BY grantee, is_grantable
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_view IS
    'the DDL for the owner, defaults and grants of a view';

CREATE FUNCTION idgen_private.convert_restore_firing(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER TABLE ONLY %s %s %s %I;', d.rel,
                  CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                            WHEN 'A' THEN 'ENABLE ALWAYS' END,
                  kind, name)
    FROM (
        SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger
        WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid
        UNION ALL
        SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite
        WHERE d.classid = 'pg_rewrite'::regclass AND oid = d.objid
    ) AS firing(kind, name, mode)
    WHERE mode <> 'O'
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_firing IS
    'the DDL for a trigger or rule that is disabled or fires on replicas';

CREATE FUNCTION idgen_private.convert_restore_comments(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('COMMENT ON %s %s IS %L;',
                  -- The last word of "view column" or "table constraint" is the keyword.
                  upper(substring(o.type FROM '\w+$') COLLATE "C"),
                  o.identity, description)
    FROM (SELECT d.classid::oid, d.objid
          UNION ALL
          -- A constraint trigger has a constraint of its own.
          SELECT 'pg_constraint'::regclass, tgconstraint FROM pg_trigger
          WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid) AS part(classoid, objoid)
    JOIN pg_description USING (classoid, objoid)
    CROSS JOIN pg_identify_object(classoid, objoid, objsubid) o
    ORDER BY classoid, objsubid
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_comments IS
    'the DDL for the comments on an object and its columns';

CREATE FUNCTION idgen_private.convert_drop_ddl(dependents idgen_private.convert_dependent[])
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE d.classid
        WHEN 'pg_constraint'::regclass THEN
            format('ALTER TABLE %s DROP CONSTRAINT %I;', d.rel,
                   (SELECT conname FROM pg_constraint WHERE oid = d.objid))
        ELSE format('DROP %s %s;', upper(o.type COLLATE "C"), o.identity)
    END
    FROM unnest(dependents) WITH ORDINALITY d, pg_identify_object(d.classid, d.objid, 0) o
    WHERE idgen_private.convert_definition(d.classid, d.objid) IS NOT NULL
    ORDER BY d.ordinality DESC
$$;
COMMENT ON FUNCTION idgen_private.convert_drop_ddl IS
    'the DDL that drops the dependents, never with CASCADE';

CREATE FUNCTION idgen_private.convert_create_ddl(dependents idgen_private.convert_dependent[])
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    d idgen_private.convert_dependent;
BEGIN
    FOREACH d IN ARRAY dependents LOOP
        RETURN QUERY
        SELECT ddl FROM idgen_private.convert_definition(d.classid, d.objid) ddl
        WHERE ddl IS NOT NULL;
        IF d.classid = 'pg_class'::regclass THEN
            RETURN QUERY SELECT idgen_private.convert_restore_view(d.rel);
        END IF;
    END LOOP;
    -- A second pass, as a partition's copy of a trigger may sort before the original.
    FOREACH d IN ARRAY dependents LOOP
        RETURN QUERY SELECT idgen_private.convert_restore_firing(d);
        RETURN QUERY SELECT idgen_private.convert_restore_comments(d);
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_create_ddl IS 'the DDL that brings the dependents back';

-- Tries a table's own expressions on a row that holds a new ID, without writing anything.

CREATE FUNCTION idgen_private.convert_refusal(
    condition text, c idgen_private.convert_column, id bigint, widened boolean
)
RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A field of a NULL row, unlike a NULL cast to the type, passes a NOT NULL domain.
    fields text := (
        SELECT string_agg(format('%s AS %I', CASE
            WHEN attnum <> c.attnum THEN format('(NULL::%s).%I', c.rel, attname)
            WHEN widened AND c.is_narrow THEN format('%s::bigint', id)
            ELSE format('%s::%s', id, atttypid::regtype) END, attname), ', ')
        FROM pg_attribute WHERE attrelid = c.rel AND attnum > 0 AND NOT attisdropped);
    holds boolean;
BEGIN
    -- Another role's functions must not get to run with the caller's rights.
    IF NOT idgen_private.convert_may_alter(c.rel) THEN
        RETURN NULL;
    END IF;
    -- NULL stands for "any value" in the other columns, so whatever would give a definite answer
    -- for NULL is made to give none. The server prints each null test in its own parentheses.
    condition := replace(condition, ' IS NOT NULL)', ' IS NOT NULL OR NULL)');
    condition := replace(condition, ' IS NULL)', ' IS NULL AND NULL)');
    condition := replace(condition, 'satisfies_hash_partition(', 'NULL = num_nulls(');
    EXECUTE format('SELECT %s FROM (SELECT %s) AS new_row', condition, fields) INTO holds;
    RETURN CASE WHEN NOT holds THEN 'it is false' END;
EXCEPTION
    WHEN insufficient_privilege THEN
        -- Widening parses the expression anew as the caller; an insert does not.
        RETURN CASE WHEN c.is_narrow THEN SQLERRM END;
    WHEN data_exception OR integrity_constraint_violation OR syntax_error_or_access_rule_violation
         OR raise_exception THEN
        RETURN SQLERRM;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusal IS
    'why a condition fails for a row with this ID in the column; NULL if it may hold';

CREATE FUNCTION idgen_private.convert_may_receive(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_refusal(pg_get_partition_constraintdef(c.rel), c, id, true) IS NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_may_receive IS
    'false for a partition whose bounds exclude the ID';

-- The dependency runs from the generated column itself in PostgreSQL 14, from its default since 15.
CREATE FUNCTION idgen_private.convert_generated_columns(c idgen_private.convert_column)
RETURNS TABLE (label text, expression text, type text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('generated column %s.%I', c.rel, g.attname), pg_get_expr(def.adbin, c.rel),
           format_type(g.atttypid, g.atttypmod)
    FROM pg_attribute g
    JOIN pg_attrdef def ON def.adrelid = c.rel AND def.adnum = g.attnum
    WHERE g.attrelid = c.rel AND g.attgenerated <> '' AND g.attnum <> c.attnum AND EXISTS (
        SELECT FROM idgen_private.convert_users(c.rel, c.attnum) d
        WHERE (d.classid, d.objid, d.objsubid)
              IN (('pg_class'::regclass, c.rel, g.attnum), ('pg_attrdef'::regclass, def.oid, 0)))
$$;
COMMENT ON FUNCTION idgen_private.convert_generated_columns IS
    'the generated columns computed from a column';

CREATE FUNCTION idgen_private.convert_conditions(c idgen_private.convert_column)
RETURNS TABLE (label text, condition text, on_column_alone boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('check constraint %I on %s', conname, c.rel), pg_get_expr(conbin, conrelid),
           conkey = ARRAY[c.attnum]
    FROM pg_constraint
    WHERE conrelid = c.rel AND contype = 'c' AND c.attnum = ANY (conkey) AND conislocal
    UNION ALL
    -- The rest only have to be computable, which num_nulls forces.
    SELECT format('index %s', indexrelid::regclass),
           format('CASE WHEN (%s) IS NOT FALSE THEN num_nulls(%s) >= 0 END',
                  coalesce(pg_get_expr(indpred, indrelid), 'true'),
                  coalesce(pg_get_expr(indexprs, indrelid), '0')),
           false
    FROM pg_index
    WHERE indrelid = c.rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
    UNION ALL
    SELECT label, format('num_nulls((%s)::%s) >= 0', expression, type), false
    FROM idgen_private.convert_generated_columns(c)
    WHERE NOT c.is_narrow
    UNION ALL
    SELECT format('domain %s', atttypid::regtype), format('num_nulls(%I) >= 0', attname), true
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND atttypid <> 'bigint'::regtype
      AND NOT c.is_narrow AND NOT c.is_inherited
$$;
COMMENT ON FUNCTION idgen_private.convert_conditions IS
    'what each value of a column has to pass, as SQL conditions';

CREATE FUNCTION idgen_private.convert_refusals(c idgen_private.convert_column, first_id bigint)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    test record;
    id bigint;
    refusal text;
BEGIN
    FOR test IN SELECT * FROM idgen_private.convert_conditions(c) LOOP
        -- Two in a row, to catch a rule such as "odd keys only".
        FOREACH id IN ARRAY ARRAY[first_id, first_id + 1] LOOP
            refusal := idgen_private.convert_refusal(test.condition, c, id, true);
            CONTINUE WHEN refusal IS NULL OR NOT idgen_private.convert_may_receive(c, id);
            -- What fails for the key 1 as well fails for the NULLs in the other columns.
            CONTINUE WHEN NOT test.on_column_alone
                      AND idgen_private.convert_refusal(test.condition, c, 1, false) IS NOT NULL;
            RETURN NEXT (format('%s refuses the ID %s in %s: %s', test.label, id, c.label, refusal),
                         'Drop it, or change it to take any positive bigint.')
                        ::idgen_private.convert_finding;
            EXIT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusals IS
    'the checks, indexes, generated columns and domains that new IDs would break';

CREATE FUNCTION idgen_private.convert_is_routed_heir(c idgen_private.convert_column) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT EXISTS (
        SELECT FROM pg_inherits i
        WHERE i.inhrelid = c.rel AND pg_partition_root(c.rel) IS NULL
          AND (EXISTS (SELECT FROM pg_trigger
                       WHERE tgrelid = i.inhparent AND tgtype & 7 = 7)  -- ROW, BEFORE, INSERT
               OR EXISTS (SELECT FROM pg_rewrite
                          WHERE ev_class = i.inhparent AND ev_type = '3')))  -- ON INSERT
$$;
COMMENT ON FUNCTION idgen_private.convert_is_routed_heir IS
    'whether a trigger or rule on the parent decides which rows this table gets, so that it may '
    'never see a new ID';

-- Finds the views, policies and triggers that would no longer parse with bigint columns, which
-- the real thing would show only after every table was rewritten. Each query is parsed under a
-- WITH clause that stands in for the tables and views beneath it. Nothing is created or read.

CREATE FUNCTION idgen_private.convert_query_of(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE d.classid
        WHEN 'pg_class'::regclass THEN rtrim(pg_get_viewdef(d.rel), ';')
        WHEN 'pg_policy'::regclass THEN (
            SELECT format('SELECT %s FROM %s',
                          concat_ws(', ', pg_get_expr(polqual, polrelid),
                                    pg_get_expr(polwithcheck, polrelid)), d.rel)
            FROM pg_policy WHERE oid = d.objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT format('SELECT %s FROM %2$s old, %2$s new',
                          substring(pg_get_triggerdef(oid) FROM ' WHEN (\(.*\)) EXECUTE FUNCTION '),
                          d.rel)
            FROM pg_trigger WHERE oid = d.objid AND tgqual IS NOT NULL AND tgparentid = 0)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_query_of IS
    'a query with the expressions of a view, policy or trigger';

CREATE FUNCTION idgen_private.convert_stand_ins(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT jsonb_object_agg(rel::oid,
                            jsonb_build_object('depth', depth, 'before', before, 'after', after))
    FROM (
        SELECT rel, 0 AS depth, format('SELECT (NULL::%s).*', rel) AS before, (
            SELECT 'SELECT ' || string_agg(format('(NULL::%s).%2$I%3$s AS %2$I', rel, attname,
                                                  CASE WHEN attnum = ANY (widened)
                                                      THEN '::bigint' END),
                                           ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped) AS after
        FROM (SELECT rel, array_agg(attnum) AS widened FROM unnest(columns)
              WHERE is_narrow GROUP BY rel) AS tables
        UNION ALL
        SELECT d.rel, d.depth, query, query
        FROM unnest(dependents) d, idgen_private.convert_query_of(d) query
        WHERE d.classid = 'pg_class'::regclass AND d.rel IS NOT NULL
    ) AS stand_in
$$;
COMMENT ON FUNCTION idgen_private.convert_stand_ins IS
    'by OID, for each relation that changes, queries with its columns before and after widening';

CREATE FUNCTION idgen_private.convert_type_error(
    d idgen_private.convert_dependent, stand_ins jsonb, moment text
)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    query text := 'SELECT FROM (' || idgen_private.convert_query_of(d) || ') AS rehearsed';
    definitions text[] := '{}';
    qualified_names text[] := '{}';
    source record;
BEGIN
    FOR source IN
        WITH RECURSIVE beneath(classid, objid) AS (
            SELECT d.classid::oid, d.objid
            UNION
            SELECT r.refclassid, r.refobjid
            FROM beneath b, idgen_private.convert_references(b.classid, b.objid) r
            WHERE r.refclassid = 'pg_class'::regclass AND stand_ins ? r.refobjid::text
        )
        SELECT objid::regclass AS rel, (SELECT relname FROM pg_class WHERE oid = objid),
               stand_ins -> objid::text AS stand_in
        FROM beneath
        WHERE (classid, objid) <> (d.classid, d.objid)
        ORDER BY stand_ins -> objid::text -> 'depth'
    LOOP
        definitions := definitions
            || format('%I AS (%s)', source.relname, source.stand_in ->> moment);
        qualified_names := qualified_names || source.rel::text;
    END LOOP;

    -- Only a name without its schema refers to the WITH clause.
    query := regexp_replace(
        format('WITH %s ', array_to_string(definitions, ', ')) || query,
        '([\s(])(?=' || idgen_private.convert_pattern(qualified_names)
            || '(?![\w."(]))(?:\w+|(?:"[^"]*")+)\.', '\1', 'g');
    IF query IS NOT NULL THEN
        EXECUTE format('SELECT false AND EXISTS (%s)', query);
    END IF;
    RETURN NULL;
EXCEPTION
    WHEN undefined_function OR ambiguous_function OR datatype_mismatch THEN
        RETURN SQLERRM;
    WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
        -- A stand-in has no primary key to group by, no system columns and no row type.
        RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_type_error IS
    'the type error in a dependent''s query, ''before'' or ''after'' widening; NULL if none shows';

CREATE FUNCTION idgen_private.convert_rehearse(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stand_ins jsonb := idgen_private.convert_stand_ins(columns, dependents);
BEGIN
    RETURN QUERY
    SELECT format('%s would not work with bigint: %s', d.label, error),
           'Change it or what it calls to take bigint, or drop it and create it again afterwards.'
    FROM unnest(dependents) d, idgen_private.convert_type_error(d, stand_ins, 'after') error
    -- An error that shows with the old types as well comes from the stand-ins.
    WHERE CASE WHEN error IS NOT NULL
        THEN error IS DISTINCT FROM idgen_private.convert_type_error(d, stand_ins, 'before') END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_rehearse IS
    'the dependents that could not be created again after widening';

-- What keeps a narrow column from becoming bigint.

CREATE FUNCTION idgen_private.convert_is_partition_key(c idgen_private.convert_column)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- This dependency also exists for a column inside a key expression, which partattrs hides.
    SELECT EXISTS (
        SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.rel AND objsubid = c.attnum
          AND deptype = 'i')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_partition_key IS
    'whether the table is partitioned by the column';

CREATE FUNCTION idgen_private.convert_partition_indexes(c idgen_private.convert_column)
RETURNS SETOF pg_index
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_index
    WHERE indrelid = c.rel AND c.attnum = ANY (indkey)
      AND (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
$$;
COMMENT ON FUNCTION idgen_private.convert_partition_indexes IS
    'the indexes that widening makes anew from the parent''s, forgetting what was particular to '
    'them';

CREATE FUNCTION idgen_private.convert_row_holders(rel regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    pending oid[] := ARRAY(SELECT reltype FROM pg_class WHERE oid = rel);
    holder record;
BEGIN
    WHILE pending <> '{}' LOOP
        FOR holder IN
            SELECT d.classid, d.objid, d.objsubid, r.relkind, r.reltype
            FROM pg_depend d
            LEFT JOIN pg_class r ON d.classid = 'pg_class'::regclass AND r.oid = d.objid
            WHERE d.refclassid = 'pg_type'::regclass AND d.refobjid = pending[1]
              AND (d.classid = 'pg_type'::regclass OR d.objsubid > 0)
        LOOP
            IF holder.classid = 'pg_type'::regclass THEN
                pending := pending || holder.objid;
            ELSIF holder.relkind IN ('v', 'c', 'f') THEN
                pending := pending || holder.reltype;
            ELSE
                RETURN NEXT pg_describe_object(holder.classid, holder.objid, holder.objsubid);
            END IF;
        END LOOP;
        pending := pending[2:];
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_row_holders IS
    'the stored columns that hold whole rows of a table, also inside arrays, domains and other '
    'types';

CREATE FUNCTION idgen_private.convert_column_blockers(c idgen_private.convert_column)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s is in the partition key, whose type PostgreSQL cannot change', c.label),
           'Copy the rows into a new partitioned table in which this column is bigint.'
    WHERE idgen_private.convert_is_partition_key(c)
    UNION ALL
    SELECT format('%s has the domain type %s, which is too narrow', c.label, atttypid::regtype),
           'Change the column to bigint, or to a domain over bigint.'
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND NOT c.is_inherited
      AND atttypid <> ALL ('{smallint,integer}'::regtype[])
    UNION ALL
    SELECT format('table %s takes its columns from the type %s', c.rel, reloftype::regtype),
           format('Run ALTER TABLE %s NOT OF.', c.rel)
    FROM pg_class
    WHERE oid = c.rel AND reloftype <> 0
    UNION ALL
    SELECT format('%s is computed from %s', label, c.label),
           format('Drop it, and afterwards add it again as %s.', expression)
    FROM idgen_private.convert_generated_columns(c)
    UNION ALL
    SELECT format('%s stores whole rows of %s', holder, c.rel),
           'Drop that column or change its type, to jsonb for example.'
    FROM idgen_private.convert_row_holders(c.rel) holder
    UNION ALL
    -- PostgreSQL swaps only a default operator class for the one of the new type.
    SELECT format('index %s has the operator class %I, which does not take bigint',
                  indexrelid::regclass, opcname),
           'Drop the index, and afterwards create it with the matching class for bigint.'
    FROM pg_index, unnest(indkey::smallint[], indclass::oid[]) AS part(attnum, opclass)
    JOIN pg_opclass o ON o.oid = part.opclass
    WHERE indrelid = c.rel AND part.attnum = c.attnum
      AND NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[])
    UNION ALL
    SELECT format('partition %s would lose its replica identity, the index %s', c.rel,
                  indexrelid::regclass),
           'Set its REPLICA IDENTITY to FULL, and afterwards to the rebuilt index.'
    FROM idgen_private.convert_partition_indexes(c)
    WHERE indisreplident
$$;
COMMENT ON FUNCTION idgen_private.convert_column_blockers IS
    'what in its own table keeps a column narrow';

CREATE FUNCTION idgen_private.convert_type_blockers(columns idgen_private.convert_column[])
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT blocker.* FROM unnest(columns) c, idgen_private.convert_column_blockers(c) blocker
    WHERE c.is_narrow
    UNION ALL
    SELECT format('%s.%I is inherited from each of %s', heir, c.attname,
                  string_agg(c.rel::text, ', ' ORDER BY c.rel)),
           'Take the table from all its parents but one with NO INHERIT, and afterwards give '
           'them back.'
    FROM unnest(columns) c, idgen_private.convert_family(c.rel) heir
    WHERE c.is_narrow AND NOT c.is_inherited
    GROUP BY heir, c.attname
    HAVING count(*) > 1
$$;
COMMENT ON FUNCTION idgen_private.convert_type_blockers IS
    'what makes ALTER COLUMN TYPE fail, dependents apart';

-- Which dependents cannot be brought back exactly as they were, or would not work with new IDs.

CREATE FUNCTION idgen_private.convert_rebuild_obstacles(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('it is tied to %s', pg_describe_object(refclassid, refobjid, 0))
    FROM pg_depend
    WHERE classid = d.classid AND objid = d.objid AND deptype IN ('e', 'x')
    UNION
    SELECT 'it has a security label' FROM pg_seclabel
    WHERE classoid = d.classid AND objoid = d.objid
    UNION
    SELECT 'it is temporary, and belongs to another connection'
    FROM pg_class
    WHERE oid = d.rel AND pg_is_other_temp_schema(relnamespace)
    UNION
    SELECT format('%s, who is not its owner, has granted privileges on it', grantor::regrole)
    FROM idgen_private.convert_view_grants(d.rel)
    WHERE d.classid = 'pg_class'::regclass
      AND grantor <> (SELECT relowner FROM pg_class WHERE oid = d.rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_obstacles IS
    'what a dependent would lose by being created anew';

CREATE FUNCTION idgen_private.convert_reader_sources(columns idgen_private.convert_column[])
RETURNS TABLE (classid oid, objid oid, label text, source text, id_pattern text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT r.classid, r.objid, pg_describe_object(r.classid, r.objid, 0),
           idgen_private.convert_definition(r.classid, r.objid),
           '(?:(?:\w+|"[^"]+")\.)?'
               || idgen_private.convert_word_pattern(array_agg(quote_ident(c.attname)))
    FROM unnest(columns) c, idgen_private.convert_readers(c) r
    GROUP BY r.classid, r.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_reader_sources IS
    'the SQL of each object that reads the columns, and a pattern for how it names them';

CREATE FUNCTION idgen_private.convert_rebuild_blockers(
    columns idgen_private.convert_column[], dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s depends on %s', label,
                  CASE depth WHEN 1 THEN 'a column that must be widened'
                             ELSE 'a view that must be rebuilt' END),
           CASE classid WHEN 'pg_publication_rel'::regclass
               THEN 'Remove the column list and row filter, and set them again afterwards.'
               ELSE 'Drop it, and create it again afterwards.' END
    FROM unnest(dependents)
    WHERE rel IS NULL
    UNION ALL
    SELECT format('%s cannot be rebuilt as it is: %s', d.label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(dependents) d, idgen_private.convert_rebuild_obstacles(d) obstacle
    WHERE d.rel IS NOT NULL
    UNION ALL
    SELECT format('%s is, or rests on, a view that selects from itself', label),
           'No query can read such a view: drop it.'
    FROM unnest(dependents)
    WHERE depth > cardinality(dependents)
    UNION ALL
    SELECT * FROM idgen_private.convert_rehearse(columns, dependents)
    UNION ALL
    -- As in tenant_id = current_setting('app.tenant')::integer, which no new ID gets past.
    SELECT format('%s compares an ID with a value cast to a narrower type', label),
           'Cast to bigint in the policy.'
    FROM idgen_private.convert_reader_sources(columns),
         -- A cast of something in parentheses, nested up to three deep.
         CAST('\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)::(?:integer|smallint)' AS text) cast_pattern
    WHERE classid = 'pg_policy'::regclass
      AND source ~ format('%1$s = %2$s|%2$s = %1$s', id_pattern, cast_pattern)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_blockers IS
    'the dependents that the user has to deal with';

-- What the caller may not do, and what the application's roles could no longer do.

CREATE FUNCTION idgen_private.convert_table_privileges(rel regclass)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s belongs to %s, not to %I', pg_describe_object(tableoid, oid, 0),
                  relowner::regrole, current_user),
           'Convert as a role that is a member of every owner, or as a superuser.'
    FROM pg_class
    WHERE oid = rel AND NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT format('%I may not use schema %s', current_user, relnamespace::regnamespace),
           format('Run GRANT USAGE ON SCHEMA %s TO %I.', relnamespace::regnamespace, current_user)
    FROM pg_class
    WHERE oid = rel AND relpersistence <> 't' AND NOT has_schema_privilege(relnamespace, 'USAGE')
    UNION ALL
    SELECT format('table %s belongs to %s', rel, pg_describe_object(refclassid, refobjid, 0)),
           'A dump would lose the change. Take the table out with ALTER EXTENSION ... DROP TABLE.'
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = rel AND deptype = 'e'
      AND (SELECT relkind FROM pg_class WHERE oid = rel) <> 'v'
$$;
COMMENT ON FUNCTION idgen_private.convert_table_privileges IS
    'why a relation is not the caller''s to alter';

CREATE FUNCTION idgen_private.convert_rebuild_privileges(d idgen_private.convert_dependent)
RETURNS TABLE (privilege text, grantee text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- A view is created by the caller and handed to its owner; only a superuser hands it to anyone.
    SELECT format('CREATE ON SCHEMA %s', relnamespace::regnamespace), quote_ident(creator)
    FROM pg_class, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) creator
    WHERE d.classid = 'pg_class'::regclass AND oid = d.objid AND relpersistence <> 't'
      AND NOT has_schema_privilege(creator, relnamespace, 'CREATE')
      AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
    UNION
    SELECT format('USAGE ON SCHEMA %s', o.schema), quote_ident(current_user)
    FROM idgen_private.convert_references(d.classid, d.objid) r,
         pg_identify_object(r.refclassid, r.refobjid, 0) o
    WHERE NOT has_schema_privilege(to_regnamespace(o.schema), 'USAGE')
    UNION
    SELECT format('EXECUTE ON FUNCTION %s', tgfoid::regprocedure), quote_ident(current_user)
    FROM pg_trigger
    WHERE d.classid = 'pg_trigger'::regclass AND oid = d.objid
      AND NOT has_function_privilege(tgfoid, 'EXECUTE')
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_privileges IS
    'the missing privileges for creating a dependent anew';

CREATE FUNCTION idgen_private.convert_foreign_key_privileges(fk pg_constraint)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('foreign key %I on %s cannot be rebuilt: %I lacks %s',
                  fk.conname, fk.conrelid::regclass, current_user, privilege),
           format('Run GRANT %s TO %I.', privilege, current_user)
    FROM (
        SELECT format('REFERENCES ON %s', fk.confrelid::regclass)
        FROM unnest(fk.confkey) attnum
        WHERE NOT has_column_privilege(fk.confrelid, attnum, 'REFERENCES')
        UNION
        SELECT format('USAGE ON SCHEMA %s', relnamespace::regnamespace)
        FROM pg_class
        WHERE oid = fk.confrelid AND NOT has_schema_privilege(relnamespace, 'USAGE')
    ) AS missing(privilege)
    WHERE idgen_private.convert_may_alter(fk.conrelid)
    UNION ALL
    -- PostgreSQL rebuilds the foreign key of another's table, but will not restore its comment.
    SELECT * FROM idgen_private.convert_table_privileges(fk.conrelid)
    WHERE obj_description(fk.oid, 'pg_constraint') IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_foreign_key_privileges IS
    'why the caller could not create a foreign key anew';

CREATE FUNCTION idgen_private.convert_privilege_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT blocker.*
    FROM (SELECT request.tbl
          UNION SELECT idgen_private.convert_altered_tables(request, columns)
          UNION SELECT rel FROM unnest(dependents) WHERE rel IS NOT NULL) AS altered(rel),
         idgen_private.convert_table_privileges(rel) blocker
    UNION ALL
    SELECT format('%s cannot be rebuilt: %s lacks %s', d.label, grantee, privilege),
           format('Run GRANT %s TO %s.', privilege, grantee)
    FROM unnest(dependents) d, idgen_private.convert_rebuild_privileges(d)
    WHERE idgen_private.convert_may_alter(d.rel)
    UNION ALL
    SELECT blocker.*
    FROM idgen_private.convert_rebuilt_foreign_keys(columns) fk,
         idgen_private.convert_foreign_key_privileges(fk) blocker
    UNION ALL
    SELECT format('%I may insert keys but not call %s', r.rolname, request.generator),
           format('Run GRANT EXECUTE ON FUNCTION %s TO %I.', request.generator, r.rolname)
    FROM pg_roles r
    WHERE NOT has_function_privilege(r.oid, request.generator, 'EXECUTE')
      AND NOT starts_with(r.rolname, 'pg_')
      AND EXISTS (SELECT FROM unnest(columns) c
                  WHERE c.is_key AND has_any_column_privilege(r.oid, c.rel, 'INSERT'))
$$;
COMMENT ON FUNCTION idgen_private.convert_privilege_blockers IS
    'the privileges that the DDL or later inserts would lack';

-- What would let the DDL succeed and then make inserts fail.

CREATE FUNCTION idgen_private.convert_node_blockers(request idgen_private.convert_request)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF request.from_settings THEN
        PERFORM idgen_private.node_from_settings(request.layout);
    END IF;
EXCEPTION WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
    RETURN NEXT (format('the settings give no node: %s', SQLERRM),
                 'Pass dc and worker, or set pg_idgen.dc and pg_idgen.worker for every connection.')
                ::idgen_private.convert_finding;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_node_blockers IS
    'why the settings form of the default would fail';

CREATE FUNCTION idgen_private.convert_key_blockers(
    request idgen_private.convert_request, key idgen_private.convert_column
)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    next_id bigint := @extschema@.snowflake_floor(clock_timestamp(), request.layout);
    highest bigint;
BEGIN
    -- Keys from this very layout may rightly be a little ahead of the clock.
    IF idgen_private.convert_layout_of(key.old_default) OPERATOR(@extschema@.=) request.layout
       OR key.is_narrow AND next_id > 2147483647
       OR NOT idgen_private.convert_may_alter(key.rel) THEN
        RETURN;
    END IF;
    IF row_security_active(key.rel) OR NOT has_column_privilege(key.rel, key.attnum, 'SELECT') THEN
        RETURN NEXT (format('row security or a missing SELECT privilege hides keys in %s from %I',
                            key.label, current_user),
                     'Convert as a role that sees every row, or lift FORCE ROW LEVEL SECURITY in '
                     'the same transaction.')
                    ::idgen_private.convert_finding;
        RETURN;
    END IF;

    EXECUTE format('SELECT max(%I) FROM %s', key.attname, key.rel) INTO highest;
    next_id := @extschema@.snowflake_floor(clock_timestamp(), request.layout);
    IF highest >= next_id THEN
        RETURN NEXT (format('%s holds the key %s, and new IDs would start at %s', key.label,
                            highest, next_id),
                     'Pass the layout that made the existing keys, or one with an earlier epoch. '
                     'If their maker''s clock is ahead, stop it and wait for this one to catch up.')
                    ::idgen_private.convert_finding;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_blockers IS
    'whether new IDs could run into existing keys';

CREATE FUNCTION idgen_private.convert_has_home(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT NOT idgen_private.convert_is_partition_key(c)
        OR NOT idgen_private.convert_may_receive(c, id)
        OR EXISTS (
            SELECT FROM idgen_private.convert_children(c.rel) child,
                        idgen_private.convert_describe_column(child, c.attname, c.is_key) part
            WHERE idgen_private.convert_may_receive(part, id))
$$;
COMMENT ON FUNCTION idgen_private.convert_has_home IS
    'false if a row with the ID reaches this table and no partition of it';

CREATE FUNCTION idgen_private.convert_outward_references(columns idgen_private.convert_column[])
RETURNS TABLE (label text, is_key boolean, target text, target_is_narrow boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT c.label, c.is_key, target.label, target.is_narrow
    FROM unnest(columns) c,
         idgen_private.convert_foreign_keys(c.rel, c.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced),
         idgen_private.convert_describe_column(
             fk.confrelid, (SELECT attname FROM pg_attribute
                            WHERE attrelid = fk.confrelid AND attnum = referenced),
             false) target
    WHERE fk.conrelid = c.rel AND referencing = c.attnum AND fk.conparentid = 0
      AND target.label NOT IN (SELECT label FROM unnest(columns))
$$;
COMMENT ON FUNCTION idgen_private.convert_outward_references IS
    'the foreign keys from the columns to ones that the conversion does not reach';

CREATE FUNCTION idgen_private.convert_insert_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[], first_id bigint
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.convert_node_blockers(request)
    UNION ALL
    SELECT blocker.* FROM unnest(columns) c, idgen_private.convert_key_blockers(request, c) blocker
    WHERE c.is_key AND c.rel = request.tbl
    UNION ALL
    SELECT refusal.* FROM unnest(columns) c, idgen_private.convert_refusals(c, first_id) refusal
    WHERE NOT idgen_private.convert_is_routed_heir(c)
    UNION ALL
    SELECT format('no partition of %s takes the ID %s in %I', c.rel, first_id, c.attname),
           'Add one that does; snowflake_floor turns a time into a bound.'
    FROM unnest(columns) c
    WHERE NOT idgen_private.convert_has_home(c, first_id)
    UNION ALL
    SELECT format('%s references %s, where a new ID would be missing', label, target),
           format('Convert %s instead.', target)
    FROM idgen_private.convert_outward_references(columns)
    WHERE is_key
$$;
COMMENT ON FUNCTION idgen_private.convert_insert_blockers IS
    'why rows with new IDs would be refused';

-- What the conversion cannot keep, and what it can only suspect. PostgreSQL records nothing of
-- what a function's body uses, or of a column without a foreign key, so those go by name.

CREATE FUNCTION idgen_private.convert_default_warnings(c idgen_private.convert_column)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s loses GENERATED ALWAYS, so an INSERT or UPDATE can set it', c.label),
           'To forbid that, grant INSERT and UPDATE on the other columns only.'
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND attidentity = 'a' AND NOT c.is_inherited
    UNION ALL
    SELECT format('%s loses its default %s', c.label, c.old_default),
           'Check that nothing relies on what it computed.'
    WHERE c.old_default !~ '^nextval\(''([^'']|'''')*''::regclass\)$'
      AND idgen_private.convert_layout_of(c.old_default) IS NULL
    UNION ALL
    SELECT format('trigger %I on %s seems to set the key itself', tgname, c.rel),
           'A trigger overrides the default: drop it, or take the assignment out.'
    FROM pg_trigger,
         concat('new\.', idgen_private.convert_word_pattern(ARRAY[quote_ident(c.attname),
                                                                  c.attname::text])) AS field
    WHERE tgrelid = c.rel AND tgtype & 7 = 7 AND tgparentid = 0  -- ROW, BEFORE, INSERT
      AND (SELECT prosrc FROM pg_proc WHERE oid = tgfoid)
          ~* format('%1$s\s*:=|(\minto|\mbegin|\mthen|;)\s+%1$s', field)
$$;
COMMENT ON FUNCTION idgen_private.convert_default_warnings IS
    'what is lost with the old default of a key column';

CREATE FUNCTION idgen_private.convert_sequence_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH old AS (
        SELECT seq, (SELECT relname::text FROM pg_class WHERE oid = seq) AS name
        FROM idgen_private.convert_old_sequences(columns)
    ), pattern AS MATERIALIZED (
        SELECT idgen_private.convert_word_pattern(ARRAY(SELECT name FROM old)) AS old_sequence,
               idgen_private.convert_word_pattern(ARRAY[relname::text]) AS key_table
        FROM pg_class WHERE oid = request.tbl
    )
    SELECT format('currval and lastval no longer give the keys of %s', request.tbl),
           'Have the application use INSERT ... RETURNING or snowflake_lastval().'
    WHERE EXISTS (SELECT FROM old)
    UNION ALL
    SELECT format('%s also uses sequence %s', other, seq),
           'Its numbers no longer follow the keys: change or convert it too.'
    FROM old, idgen_private.convert_sequence_users(seq, columns) other
    UNION ALL
    SELECT format('function %s seems to use the old sequence', func),
           'Have it use the default, with RETURNING or snowflake_lastval() for currval and lastval.'
    FROM pattern, idgen_private.convert_user_functions()
    WHERE source ~* old_sequence
       OR (old_sequence IS NOT NULL AND source ~* key_table
           AND source ~* '\m(currval|lastval|pg_get_serial_sequence)\M')
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_warnings IS
    'who else counts on the old sequence';

CREATE FUNCTION idgen_private.convert_key_name_pattern(request idgen_private.convert_request)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH key AS (
        SELECT idgen_private.convert_snake_case(relname) AS tbl,
               idgen_private.convert_snake_case(request.col) AS col
        FROM pg_class WHERE oid = request.tbl
    ), stem AS (
        -- For shop_categories also shop_category, categories and category.
        SELECT form
        FROM key, unnest(ARRAY[tbl, regexp_replace(tbl, '^[^_]+_(?=.)', '')]) AS plural,
             unnest(ARRAY[plural, regexp_replace(plural, 's$', ''),
                          regexp_replace(plural, 'es$', ''),
                          regexp_replace(plural, 'ies$', 'y')]) AS form
    )
    SELECT format('(?<![[:alnum:]])%ss?(?!\w)', idgen_private.convert_pattern(ARRAY(
        SELECT form || suffix FROM key, stem, unnest(ARRAY['_id', 'id', '_' || col]) AS suffix
        WHERE form <> ''
        UNION
        SELECT col FROM key WHERE col <> 'id')))
$$;
COMMENT ON FUNCTION idgen_private.convert_key_name_pattern IS
    'a regular expression for the names that a copy of the key would have, such as order_id for '
    'orders.id';

CREATE FUNCTION idgen_private.convert_holder_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow_types CONSTANT oid[] := '{smallint,integer,smallint[],integer[]}'::regtype[];
    key_name text := idgen_private.convert_key_name_pattern(request);
    key_table text := (SELECT idgen_private.convert_word_pattern(ARRAY[relname::text]) FROM pg_class
                       WHERE oid = request.tbl);
BEGIN
    RETURN QUERY
    SELECT format('%s.%I is %s and, by its name, may hold the key', a.attrelid::regclass, a.attname,
                  a.atttypid::regtype),
           'If it does, widen it; no foreign key leads there.'
    FROM pg_attribute a
    WHERE a.atttypid = ANY (narrow_types) AND a.attnum > 0 AND a.attinhcount = 0
      AND idgen_private.convert_snake_case(a.attname) ~ key_name
      AND (a.attrelid, a.attnum) NOT IN (SELECT c.rel::oid, c.attnum FROM unnest(columns) c)
      AND (SELECT r.relkind IN ('r', 'p', 'f', 'c')
                  AND r.relnamespace NOT IN ('pg_catalog'::regnamespace,
                                             'information_schema'::regnamespace)
           FROM pg_class r WHERE r.oid = a.attrelid)
      AND NOT EXISTS (SELECT FROM idgen_private.convert_foreign_keys(a.attrelid, a.attnum) fk
                      WHERE fk.conrelid = a.attrelid);

    RETURN QUERY
    SELECT format('%s also references %s, which is too narrow for new IDs', label, target),
           'Widen that column too.'
    FROM idgen_private.convert_outward_references(columns)
    WHERE target_is_narrow;

    RETURN QUERY
    WITH reader AS MATERIALIZED (
        SELECT * FROM idgen_private.convert_reader_sources(columns)
    ), called(func) AS (
        SELECT d.refobjid FROM reader r, idgen_private.convert_references(r.classid, r.objid) d
        WHERE d.refclassid = 'pg_proc'::regclass
        UNION
        SELECT tgfoid FROM pg_trigger WHERE tgrelid = request.tbl
    )
    SELECT format('%s reads IDs and casts a value to integer or smallint', label),
           'If that value is an ID, cast to bigint.'
    FROM reader
    WHERE source ~ '\)::(integer|smallint)\M'
    UNION ALL
    SELECT format('function %s may hold the key as an integer', f.func),
           'If it does, change the parameter, variable or result to bigint.'
    FROM idgen_private.convert_user_functions() f,
         concat_ws(' ', pg_get_function_arguments(f.func), pg_get_function_result(f.func),
                   f.source) AS code
    WHERE code ~* '\m(smallint|integer|int[24]?)\M'
      AND (code ~* key_table OR idgen_private.convert_snake_case(replace(code, ' ', ',')) ~ key_name
           OR f.func IN (SELECT func FROM called));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_holder_warnings IS
    'the columns and code that may hold the key in a narrow type';

CREATE FUNCTION idgen_private.convert_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[], first_id bigint
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT warning.* FROM unnest(columns) c, idgen_private.convert_default_warnings(c) warning
    WHERE c.is_key
    UNION ALL
    SELECT * FROM idgen_private.convert_sequence_warnings(request, columns)
    UNION ALL
    SELECT * FROM idgen_private.convert_holder_warnings(request, columns)
    UNION ALL
    SELECT refusal.problem, 'Make sure that the parent routes new IDs to another table.'
    FROM unnest(columns) c, idgen_private.convert_refusals(c, first_id) refusal
    WHERE idgen_private.convert_is_routed_heir(c)
    UNION ALL
    SELECT format('index %s is rebuilt without its own name, comment or CLUSTER mark',
                  indexrelid::regclass),
           'PostgreSQL makes a partition''s indexes anew from the parent''s; set these again '
           'afterwards.'
    FROM unnest(columns) c, idgen_private.convert_partition_indexes(c)
    WHERE c.is_narrow AND (indisclustered OR obj_description(indexrelid, 'pg_class') IS NOT NULL
                           OR NOT starts_with(indexrelid::regclass::text, rtrim(c.rel::text, '"')))
    UNION ALL
    SELECT format('publication %I sends %I.%I to subscribers', pubname, schemaname, tablename),
           'Widen the columns on every subscriber first, or replication stops at the first new ID.'
    FROM pg_publication_tables
    WHERE format('%I.%I', schemaname, tablename)
          IN (SELECT rel::text FROM unnest(columns) WHERE is_narrow)
    UNION ALL
    SELECT format('%s is in a foreign table', label), 'Make sure that the remote column is bigint.'
    FROM unnest(columns)
    WHERE rel IN (SELECT ftrelid FROM pg_foreign_table)
    UNION ALL
    SELECT format('%s is set only for this connection or role', name),
           'Inserts fail wherever it is unset: set it with ALTER DATABASE or in postgresql.conf.'
    FROM pg_settings
    WHERE request.from_settings AND name IN ('pg_idgen.dc', 'pg_idgen.worker')
      AND source IN ('session', 'client', 'user', 'database user')
    UNION ALL
    -- Measured: rewriting a table with a primary key, a foreign key and a check takes about 30.
    SELECT format('rewriting %s tables may need more locks than the server has room for', tables),
           format('If it runs out of shared memory, set max_locks_per_transaction to %s or more.',
                  needed)
    FROM (SELECT count(*)
          FROM idgen_private.convert_rewritten_tables(columns)) AS rewritten(tables),
         ceil(tables * 32.0 / current_setting('max_connections')::integer) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
    UNION ALL
    SELECT format('at the isolation level %s, what others have just committed goes unseen', level),
           'Convert at READ COMMITTED if others are using the database.'
    FROM current_setting('transaction_isolation') AS level
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION idgen_private.convert_warnings IS
    'all that the user should look at after a conversion';

-- The statements of a conversion, and the comments that go before them.

-- PostgreSQL 18 names NOT NULL constraints, and fails to change a column's type if an heir has one
-- of its own beside the inherited one: it adds the parent's again first, and the names then clash.
-- So the ancestors stop handing theirs down for the moment. Older versions have no such rows.
CREATE FUNCTION idgen_private.convert_not_null_ddl(
    columns idgen_private.convert_column[], inherit boolean
)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH not_null AS MATERIALIZED (
        SELECT c.rel, c.attname, conname, conislocal AND coninhcount > 0 AS clashes
        FROM unnest(columns) c JOIN pg_constraint ON conrelid = c.rel AND conkey = ARRAY[c.attnum]
        WHERE c.is_narrow AND contype = 'n' AND NOT connoinherit
          AND pg_partition_root(c.rel) IS NULL
    )
    SELECT format('ALTER TABLE %s ALTER CONSTRAINT %I %s;', rel, conname,
                  CASE WHEN inherit THEN 'INHERIT' ELSE 'NO INHERIT' END)
    FROM not_null, idgen_private.convert_family(rel) heir
    GROUP BY rel, conname
    HAVING bool_or(heir <> rel
                   AND (heir, attname) IN (SELECT rel, attname FROM not_null WHERE clashes))
    -- A parent has the larger family: off from the top down, on from the bottom up.
    ORDER BY CASE WHEN inherit THEN count(*) ELSE -count(*) END, rel, conname
$$;
COMMENT ON FUNCTION idgen_private.convert_not_null_ddl IS
    'the DDL that suspends or resumes the inheritance of NOT NULL where it would make widening '
    'fail';

CREATE FUNCTION idgen_private.convert_ddl(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[]
) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT idgen_private.convert_drop_ddl(dependents);

    -- Since PostgreSQL 17 a partition shares its parent's identity, and loses it with the parent.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY;', c.rel, c.attname)
    FROM unnest(columns) c
    WHERE c.is_key
      AND (SELECT attidentity FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum) <> ''
      AND (current_setting('server_version_num')::integer < 170000
           OR coalesce(pg_partition_root(c.rel), c.rel) = c.rel);

    -- Tools reset an owned sequence to the highest key, which an integer sequence cannot hold.
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', seq)
    FROM idgen_private.convert_old_sequences(columns)
    WHERE tie = 'owned'
    ORDER BY seq;

    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(columns, inherit => false);
    -- One statement for each table, so that it is rewritten once.
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s;', rel,
                  string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND NOT is_inherited
    GROUP BY rel
    ORDER BY min(ordinality);
    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(columns, inherit => true);

    IF EXISTS (SELECT FROM unnest(columns)
               WHERE is_key AND old_default IS DISTINCT FROM request.new_default) THEN
        RETURN NEXT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s;', request.tbl,
                           request.col, request.new_default);
    END IF;

    RETURN QUERY SELECT idgen_private.convert_create_ddl(dependents);

    -- A new type discards the column's statistics, and autovacuum sees no reason to renew them.
    -- Partitions are analyzed with their root. Foreign servers are left in peace.
    RETURN QUERY
    SELECT format('ANALYZE %s;', rel)
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND coalesce(pg_partition_root(rel), rel) = rel
    GROUP BY rel
    HAVING NOT EXISTS (
        SELECT FROM idgen_private.convert_family(rel) member
        WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_ddl IS
    'the statements that convert the key; none if that is done already';

CREATE FUNCTION idgen_private.convert_costs(columns idgen_private.convert_column[])
RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('Rewrites %s (%s with indexes) under an ACCESS EXCLUSIVE lock.',
                  rel, pg_size_pretty(pg_total_relation_size(rel)))
    FROM idgen_private.convert_rewritten_tables(columns) rel
    UNION ALL (
        SELECT DISTINCT
            format('Takes the same lock on %s, to check a foreign key again.', rel::regclass)
        FROM idgen_private.convert_rebuilt_foreign_keys(columns),
             unnest(ARRAY[conrelid, confrelid]) rel
        WHERE rel NOT IN (SELECT c.rel FROM unnest(columns) c WHERE c.is_narrow)
        ORDER BY 1)
$$;
COMMENT ON FUNCTION idgen_private.convert_costs IS
    'a sentence on each table that widening rewrites or locks';

CREATE FUNCTION idgen_private.convert_check_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[], first_id bigint
) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    blockers text[];
BEGIN
    SELECT array_agg(idgen_private.convert_one_line(format('%s. %s', problem, remedy))
                     ORDER BY problem COLLATE "C")
    INTO blockers
    FROM (
        SELECT * FROM idgen_private.convert_privilege_blockers(request, columns, dependents)
        UNION SELECT * FROM idgen_private.convert_type_blockers(columns)
        UNION SELECT * FROM idgen_private.convert_rebuild_blockers(columns, dependents)
        UNION SELECT * FROM idgen_private.convert_insert_blockers(request, columns, first_id)
        UNION
        SELECT format('%s uses sequence %s, which is dropped with the identity', other, seq),
               'Give it a sequence of its own.'
        FROM idgen_private.convert_old_sequences(columns),
             idgen_private.convert_sequence_users(seq, columns) other
        WHERE tie = 'identity'
    ) AS found;

    IF blockers IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s.%I: %s blocker%s', request.tbl, request.col,
                             cardinality(blockers),
                             CASE WHEN cardinality(blockers) > 1 THEN 's' END),
            DETAIL = '- ' || array_to_string(blockers, E'\n- '),
            HINT = 'Nothing was changed. Apply the remedies, then call snowflake_convert again.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_check_blockers IS
    'raises one error that lists every blocker with its remedy';

-- snowflake_convert itself: lock, plan, check, warn, run.

CREATE FUNCTION idgen_private.convert_lock(request idgen_private.convert_request) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns idgen_private.convert_column[] := idgen_private.convert_columns(request);
    statement text;
BEGIN
    -- Outer views, inner views, tables: the order in which a query locks them, or the two would
    -- deadlock. LOCK on a view would take every table under it; naming its owner again takes only
    -- the view and changes nothing. What the caller may not lock is reported as a blocker later.
    FOR statement IN
        SELECT format('ALTER VIEW %s OWNER TO %s', d.rel, v.relowner::regrole)
        FROM unnest(idgen_private.convert_dependents(columns)) d JOIN pg_class v ON v.oid = d.rel
        WHERE d.classid = 'pg_class'::regclass AND v.relpersistence <> 't'
          AND idgen_private.convert_may_alter(d.rel)
        ORDER BY d.depth DESC, d.objid
    LOOP
        EXECUTE statement;
    END LOOP;

    FOR statement IN
        SELECT format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', rel)
        FROM idgen_private.convert_altered_tables(request, columns) rel
        WHERE idgen_private.convert_may_alter(rel)
          AND (SELECT relkind FROM pg_class WHERE oid = rel) <> 'f'
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_lock IS
    'locks what will be altered, so that the plan made next still holds when it runs';

-- The settings after search_path keep the SQL that the server prints exact and in one spelling.
CREATE FUNCTION @extschema@.snowflake_convert(
    tbl regclass,
    col name,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'twitter',
    dry_run boolean DEFAULT false
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET jit = off
AS $$
DECLARE
    request idgen_private.convert_request;
    columns idgen_private.convert_column[];
    dependents idgen_private.convert_dependent[];
    first_id bigint;
    statements text[];
    statement text;
    warning idgen_private.convert_finding;
BEGIN
    IF num_nulls(tbl, col, layout, dry_run) > 0 THEN
        RETURN;
    END IF;
    request := idgen_private.convert_read_request(tbl, col, dc, worker, layout);
    IF NOT dry_run THEN
        PERFORM idgen_private.convert_lock(request);
    END IF;

    columns := idgen_private.convert_columns(request);
    dependents := idgen_private.convert_dependents(columns);
    statements := ARRAY(SELECT idgen_private.convert_ddl(request, columns, dependents));
    IF statements = '{}' THEN
        RAISE NOTICE '%.% is converted already', tbl, quote_ident(request.col);
        RETURN;
    END IF;

    first_id := @extschema@.snowflake_floor(clock_timestamp(), layout);
    PERFORM idgen_private.convert_check_blockers(request, columns, dependents, first_id);

    RETURN QUERY
    SELECT '-- ' || idgen_private.convert_one_line(note)
    FROM idgen_private.convert_costs(columns) note;
    FOR warning IN
        SELECT * FROM idgen_private.convert_warnings(request, columns, first_id)
        GROUP BY problem, remedy ORDER BY problem COLLATE "C"
    LOOP
        RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        RETURN NEXT idgen_private.convert_one_line(
            format('-- Warning: %s. %s', warning.problem, warning.remedy));
    END LOOP;

    FOREACH statement IN ARRAY statements LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert IS
    'moves a key column to a Snowflake default, widening it and all that references it; returns '
    'the DDL that it ran, or with dry_run would run';

-- The privileges are the same whatever ALTER DEFAULT PRIVILEGES has said: everyone may call the
-- functions and use the types, and nobody is handed the mark or its schema.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('GRANT ALL ON %s %s TO PUBLIC', object.type, object.identity)
        FROM pg_depend AS member
        JOIN pg_extension ON member.refobjid = pg_extension.oid AND extname = 'pg_idgen'
        CROSS JOIN pg_identify_object(member.classid, member.objid, 0) AS object
        WHERE member.refclassid = 'pg_extension'::regclass AND member.deptype = 'e'
          AND object.type IN ('function', 'type') AND object.identity NOT LIKE '%[]'
        UNION
        SELECT format('REVOKE ALL ON %s FROM %s', target,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'SEQUENCE idgen_private.mark', relacl, relowner
              FROM pg_class WHERE oid = 'idgen_private.mark'::regclass
              UNION ALL
              SELECT 'SCHEMA idgen_private', nspacl, nspowner
              FROM pg_namespace WHERE nspname = 'idgen_private') AS private (target, acl, owner)
        CROSS JOIN aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC;

-- pg_dump reads the mark as whoever runs it, and an owner's restore calls setval.
GRANT USAGE ON SCHEMA idgen_private TO PUBLIC;
GRANT SELECT ON SEQUENCE idgen_private.mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE idgen_private.mark TO pg_database_owner;

