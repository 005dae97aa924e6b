-- The partition key. A "place" is a key's value as a number, so that bigint and uuid keys share
-- one kind of range, and the server's multiranges can find what no partition covers.

CREATE TYPE idgen_private.partition_key AS (
    tbl regclass,
    col name,
    is_uuid boolean,
    layout @extschema@.snowflake_layout  -- NULL for a uuid
);
COMMENT ON TYPE idgen_private.partition_key IS 'a column whose keys hold a time';

CREATE FUNCTION idgen_private.partition_check_table(tbl regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel pg_class;
BEGIN
    SELECT * INTO rel FROM pg_class WHERE oid = tbl;
    IF rel.relkind IS DISTINCT FROM 'p' THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a partitioned table', tbl),
            HINT = CASE WHEN rel.relispartition
                   THEN format('Name the table that it is a partition of, %s.',
                               (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = tbl))
                   ELSE 'Create the table with PARTITION BY RANGE on its key. For one that is in '
                        'use, see "Partitioning a live table" in docs/guides/partitions.md.' END;
    END IF;
    IF NOT pg_has_role(rel.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', tbl),
            HINT = format('Call id_partition as %s, or as a member of it.', rel.relowner::regrole);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_table IS
    'raises unless the relation is a partitioned table that the caller owns';

CREATE FUNCTION idgen_private.timed_columns(tbl regclass) RETURNS SETOF idgen_private.partition_key
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT $1, col, base = 'uuid'::regtype, layout
    FROM idgen_private.key_defaults(tbl) d JOIN pg_attribute a ON (attrelid, attname) = ($1, col),
         idgen_private.convert_base_type(atttypid) AS base
    WHERE is_whole AND base = CASE WHEN generator = 'uuid_v7' THEN 'uuid'::regtype
                                   WHEN layout IS NOT NULL THEN 'bigint' END
    UNION ALL
    -- uuidv7 is PostgreSQL 18's own generator, whose values sort among ours.
    SELECT tbl, attname, true, NULL
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = tbl AND idgen_private.convert_base_type(atttypid) = 'uuid'::regtype
      -- Without its table, pg_get_expr cannot print what a generated column is made of.
      AND CASE attgenerated WHEN '' THEN pg_get_expr(coalesce(adbin, typdefaultbin), 0) END
          = 'uuidv7()'
$$;
COMMENT ON FUNCTION idgen_private.timed_columns IS
    'the columns of a table whose default tells how their keys hold a time';

CREATE FUNCTION idgen_private.partition_key_of(tbl regclass) RETURNS idgen_private.partition_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column name;
    col_type regtype;  -- for a domain, the type under it
    col_default text;
    key idgen_private.partition_key;
BEGIN
    SELECT a.attname, class.opcintype, pg_get_expr(coalesce(d.adbin, t.typdefaultbin), 0)
    INTO key_column, col_type, col_default
    FROM pg_partitioned_table p
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.partrelid, p.partattrs[0])
    JOIN pg_opclass class ON class.oid = p.partclass[0]
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE p.partrelid = tbl AND p.partstrat = 'r' AND p.partnatts = 1;
    IF NOT FOUND THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is partitioned by %s', tbl, pg_get_partkeydef(tbl)),
            HINT = 'id_partition needs PARTITION BY RANGE on one column, the key itself.';
    END IF;

    IF col_type NOT IN ('bigint'::regtype, 'uuid'::regtype) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('the partition key %s.%I has type %s', tbl, key_column, col_type),
            HINT = 'id_partition needs a bigint that holds Snowflake IDs, or a uuid of version 7.';
    END IF;

    SELECT t.* INTO key FROM idgen_private.timed_columns(tbl) t WHERE t.col = key_column;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the partition key %s.%I has %s', tbl, key_column,
                             coalesce('the default ' || col_default, 'no default')),
            HINT = 'The default tells how keys hold their time. Set it to uuid_v7(), or to '
                   'snowflake_next(...) with a constant layout, even if the application supplies '
                   'every key.';
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_key_of IS
    'the partition key, with the kind and the layout that its default shows';

CREATE FUNCTION idgen_private.partition_place(key idgen_private.partition_key, value text)
RETURNS numeric
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place numeric := 0;
BEGIN
    IF value IN ('MINVALUE', 'MAXVALUE') THEN
        RETURN NULL;
    ELSIF NOT key.is_uuid THEN
        RETURN value::numeric;
    END IF;
    FOR byte IN 0..15 LOOP
        place := place * 256 + get_byte(uuid_send(value::uuid), byte);
    END LOOP;
    RETURN place;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_place IS
    'the place of a key or a bound, given as text; NULL for MINVALUE and MAXVALUE';

CREATE FUNCTION idgen_private.partition_uuid(place numeric) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(lpad(to_hex(mod(div(place, 2::numeric ^ shift), 4294967296)::bigint), 8, '0'),
                      '' ORDER BY shift DESC)::uuid
    FROM generate_series(0, 96, 32) shift
$$;
COMMENT ON FUNCTION idgen_private.partition_uuid IS 'the uuid at a place';

CREATE FUNCTION idgen_private.partition_literal(key idgen_private.partition_key, place numeric)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN key.is_uuid THEN quote_literal(idgen_private.partition_uuid(place))
                ELSE place::text END
$$;
COMMENT ON FUNCTION idgen_private.partition_literal IS 'the key at a place, as SQL';

CREATE FUNCTION idgen_private.partition_condition(
    key idgen_private.partition_key, col name, places numrange
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(' AND ',
        quote_ident(col) || ' >= ' || idgen_private.partition_literal(key, lower(places)),
        quote_ident(col) || ' < ' || idgen_private.partition_literal(key, upper(places)))
$$;
COMMENT ON FUNCTION idgen_private.partition_condition IS
    'SQL that is true where a column holds a key of these places';

CREATE FUNCTION idgen_private.v7_condition(key idgen_private.partition_key) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s(%I::pg_catalog.uuid) IS NOT NULL', '@extschema@.uuid_v7_time', key.col)
    WHERE key.is_uuid
$$;
COMMENT ON FUNCTION idgen_private.v7_condition IS
    'SQL that is true where a uuid key is of version 7; NULL for a Snowflake key';

CREATE FUNCTION idgen_private.timed_condition(key idgen_private.partition_key, places numrange)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(' AND ', idgen_private.partition_condition(key, key.col, places),
                     idgen_private.v7_condition(key))
$$;
COMMENT ON FUNCTION idgen_private.timed_condition IS
    'SQL that is true for the keys of these places, apart from UUIDs of other versions';

CREATE FUNCTION idgen_private.edge_place(
    key idgen_private.partition_key, places numrange, direction text
) RETURNS numeric
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    value text;
BEGIN
    EXECUTE format('SELECT %I FROM %s WHERE %s ORDER BY 1 %s LIMIT 1',
                   key.col, key.tbl, idgen_private.timed_condition(key, places), direction)
    INTO value;
    RETURN idgen_private.partition_place(key, value);
END
$$;
COMMENT ON FUNCTION idgen_private.edge_place IS
    'the place of a table''s first key among these places, in the order ASC or DESC; NULL if none';

CREATE FUNCTION idgen_private.partition_floor(key idgen_private.partition_key, at timestamptz)
RETURNS numeric
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN key.is_uuid
                THEN idgen_private.partition_place(key, @extschema@.uuid_v7_floor(at)::text)
                ELSE @extschema@.snowflake_floor(at, key.layout) END
$$;
COMMENT ON FUNCTION idgen_private.partition_floor IS 'the place of the smallest key of a time';

CREATE FUNCTION idgen_private.partition_time(key idgen_private.partition_key, place numeric)
RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF key.is_uuid THEN
        -- A bound need not be a valid v7, so only its first 48 bits are read.
        RETURN to_timestamp(div(place, 2::numeric ^ 80) / 1000);
    END IF;
    RETURN @extschema@.snowflake_time(place::bigint, key.layout);
END
$$;
COMMENT ON FUNCTION idgen_private.partition_time IS 'the start of the tick that a place lies in';

CREATE FUNCTION idgen_private.partition_tidy_bound(key idgen_private.partition_key, place numeric)
RETURNS numeric
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN key.is_uuid
                THEN greatest(place, idgen_private.partition_floor(
                                         key, idgen_private.partition_time(key, place)))
                ELSE place END
$$;
COMMENT ON FUNCTION idgen_private.partition_tidy_bound IS
    'reads a uuid bound that is a time followed by zeros as the smallest v7 of that time, since no '
    'v7 lies between the two';
