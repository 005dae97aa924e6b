-- Generated from sql/plain/install.sql. Do not edit.
--
-- pg_idgen 0.3.0, the plain-SQL edition: Snowflake IDs and UUIDs for a server that cannot load
-- the extension. Run this file as the database's owner, with psql or from a migration tool. It
-- installs into the first schema of search_path, or updates an earlier install wherever that is.
-- Running it again also repairs an install that has lost objects or grants.
-- To remove it: SELECT idgen_private.uninstall();
--
-- The whole file is one statement, so it takes effect completely or not at all.

DO $pg_idgen$
DECLARE
    -- Until search_path is set below, every name is qualified.
    target pg_catalog.name := pg_catalog.current_schema();
    objects pg_catalog.text := $pg_idgen_objects$

-- SHA-1 as RFC 3174 defines it. The server has none of its own, and pgcrypto may be missing, or be
-- moved or dropped under an index. Each 32-bit word is kept in a bigint, which cannot overflow.
CREATE FUNCTION idgen_private.sha1(message bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    padded CONSTANT bytea := message
        || decode(rpad('80', 2 * (64 - (length(message) + 8) % 64), '0'), 'hex')
        || int8send(8::bigint * length(message));
    h bigint[] := '{1732584193, 4023233417, 2562383102, 271733878, 3285377520}';
    w bigint[] := array_fill(0, '{80}', '{0}');
    a bigint;
    b bigint;
    c bigint;
    d bigint;
    e bigint;
    word bigint;
BEGIN
    FOR block IN 0..length(padded) - 1 BY 64 LOOP
        FOR t IN 0..15 LOOP
            w[t] := ('x' || encode(substr(padded, block + 4 * t + 1, 4), 'hex'))::bit(32)::bigint;
        END LOOP;
        FOR t IN 16..79 LOOP
            word := w[t - 3] # w[t - 8] # w[t - 14] # w[t - 16];
            w[t] := ((word << 1) | (word >> 31)) & 4294967295;
        END LOOP;

        a := h[1];
        b := h[2];
        c := h[3];
        d := h[4];
        e := h[5];
        FOR t IN 0..79 LOOP
            word := ((a << 5) | (a >> 27)) + e + w[t] + CASE
                WHEN t < 20 THEN ((b & c) | ((~b) & d)) + 1518500249
                WHEN t < 40 THEN (b # c # d) + 1859775393
                WHEN t < 60 THEN ((b & c) | (b & d) | (c & d)) + 2400959708
                ELSE (b # c # d) + 3395469782 END;
            e := d;
            d := c;
            c := ((b << 30) | (b >> 2)) & 4294967295;
            b := a;
            a := word & 4294967295;
        END LOOP;
        h := ARRAY[(h[1] + a) & 4294967295, (h[2] + b) & 4294967295, (h[3] + c) & 4294967295,
                   (h[4] + d) & 4294967295, (h[5] + e) & 4294967295];
    END LOOP;
    RETURN int8send((h[1] << 32) | h[2]) || int8send((h[3] << 32) | h[4])
           || substr(int8send(h[5]), 5);
END
$$;
COMMENT ON FUNCTION idgen_private.sha1 IS 'the SHA-1 hash of some bytes';

-- Users' text, whatever the database's encoding.

-- A SQL_ASCII database has no encoding, so its text passes as it is. So does ASCII in
-- MULE_INTERNAL, which the server cannot convert to UTF-8 at all.
CREATE FUNCTION idgen_private.utf8(given text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN convert_to(given, CASE
    WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII'
    WHEN getdatabaseencoding() = 'MULE_INTERNAL' AND given COLLATE "C" ~ '^[[:ascii:]]*$'
    THEN 'SQL_ASCII'
    ELSE 'UTF8' END);
COMMENT ON FUNCTION idgen_private.utf8 IS 'the bytes of a text in UTF-8';

-- The callers then need to know only ASCII's six kinds of space.
CREATE FUNCTION idgen_private.trimmed(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF given COLLATE "C" !~ '^[[:ascii:]]*$' THEN
        -- The escaped form has each byte beyond ASCII in octal.
        given := convert_from(
            decode(regexp_replace(
                encode(idgen_private.utf8(given), 'escape') COLLATE "C",
                replace('/302/(205|240)|/341/232/200|/342/200/(20[0-7]|21[0-2]|25[017])'
                        '|/342/201/237|/343/200/200', '/', E'\\\\'),
                E'\x0b', 'g'), 'escape'),
            CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END);
    END IF;
    RETURN btrim(given, E' \t\n\x0b\f\r');
END
$$;
COMMENT ON FUNCTION idgen_private.trimmed IS
    'a short text without the spaces around it, and with a vertical tab for any beyond ASCII';

CREATE FUNCTION idgen_private.excerpt(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shown text := '';
    bytes bytea;
    code integer;
BEGIN
    FOR place IN 1..length(left(given, 100)) LOOP
        bytes := idgen_private.utf8(substr(given, place, 1));
        code := get_byte(bytes, 0)
                & CASE length(bytes) WHEN 1 THEN 255 ELSE 127 >> length(bytes) END;
        FOR later IN 1..length(bytes) - 1 LOOP
            code := (code << 6) | (get_byte(bytes, later) & 63);
        END LOOP;
        shown := shown || CASE
            WHEN code IN (9, 10, 13) THEN E'\\' || translate(chr(code), E'\t\n\r', 'tnr')
            WHEN code IN (34, 39, 92) THEN E'\\' || chr(code)
            WHEN code BETWEEN 32 AND 126 THEN chr(code)
            ELSE E'\\u{' || to_hex(code) || '}' END;
    END LOOP;
    RETURN '"' || shown || CASE WHEN length(left(given, 101)) > 100 THEN '..."' ELSE '"' END;
END
$$;
COMMENT ON FUNCTION idgen_private.excerpt IS
    'a user''s text, fit for a message: quoted, short, and in ASCII, which every client can take';

CREATE FUNCTION idgen_private.short_name(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    given := btrim(given, E' \t\n\f\r');
    RETURN CASE WHEN octet_length(given) > 1024 THEN ''
                ELSE lower(idgen_private.trimmed(given) COLLATE "C") END;
END
$$;
COMMENT ON FUNCTION idgen_private.short_name IS
    'a name in lower case and without the spaces around it; empty if it is too long to be one';

-- Instants as Unix milliseconds, with the extremes of bigint for the infinities. The arithmetic
-- starts from the year 2000, as the server's does, so that no timestamptz overflows it.

CREATE FUNCTION idgen_private.unix_micros(at timestamptz) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN isfinite(at)
            THEN (extract(epoch FROM at - timestamptz '2000-01-01 00:00Z') + 946684800) * 1000000
            WHEN at = 'infinity' THEN 9223372036854775807000
            WHEN at = '-infinity' THEN -9223372036854775808000 END;
COMMENT ON FUNCTION idgen_private.unix_micros IS 'an instant in microseconds since 1970';

CREATE FUNCTION idgen_private.unix_ms(at timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(idgen_private.unix_micros(at) * 0.001);
COMMENT ON FUNCTION idgen_private.unix_ms IS 'the millisecond since 1970 that holds an instant';

CREATE FUNCTION idgen_private.printed_ms(ms bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    utc timestamp;
    year integer;
BEGIN
    IF ms NOT BETWEEN -377705023201000 AND 253402207200999 THEN
        RETURN CASE ms WHEN 9223372036854775807 THEN 'infinity'
                       WHEN -9223372036854775808 THEN '-infinity'
                       ELSE ms::text || ' (Unix ms)' END;
    END IF;
    -- The calendar repeats every 400 years. This counts 10,000 years later, because ISO 8601 has
    -- a year 0 and earlier ones, which the server lacks.
    utc := idgen_private.from_unix_ms(ms + 25 * 146097 * 86400000::bigint)
           AT TIME ZONE INTERVAL '0';
    year := extract(year FROM utc) - 10000;
    RETURN to_char(year, CASE WHEN year < 0 THEN 'FM000000' ELSE 'FM0000' END)
           || to_char(utc, '-MM-DD"T"HH24:MI:SS.MS"Z"');
END
$$;
COMMENT ON FUNCTION idgen_private.printed_ms IS 'a millisecond in ISO 8601, whatever the settings';

CREATE FUNCTION idgen_private.refuse_ms(ms bigint, first_ms bigint, last_ms bigint, holder text)
RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE datetime_field_overflow USING
        MESSAGE = format('time %s is out of range for %s', idgen_private.printed_ms(ms), holder),
        HINT = format('The valid range is %s to %s.',
                      idgen_private.printed_ms(first_ms), idgen_private.printed_ms(last_ms));
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_ms IS 'raises the error for a time outside a range';

CREATE FUNCTION idgen_private.from_unix_ms(ms bigint) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF ms NOT BETWEEN -210866803200000 AND 9224318015999999 THEN
        PERFORM idgen_private.refuse_ms(ms, -210866803200000, 9224318015999999, 'timestamptz');
    END IF;
    ms := ms - 946684800000;
    -- An interval is multiplied as a double, which holds any whole number of hours exactly.
    -- The length of a day would depend on the time zone.
    RETURN timestamptz '2000-01-01 00:00Z'
           + (ms / 3600000 * interval '1 hour' + ms % 3600000 * interval '1 millisecond');
END
$$;
COMMENT ON FUNCTION idgen_private.from_unix_ms IS 'the start of a millisecond since 1970';

-- A UUID as two signed halves. In SQL all of << >> & | bind alike, and more weakly than + and *.

CREATE FUNCTION idgen_private.uuid_high(id uuid) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ('x' || encode(substr(uuid_send(id), 1, 8), 'hex'))::bit(64)::bigint;
COMMENT ON FUNCTION idgen_private.uuid_high IS 'the first 64 bits of a UUID';

CREATE FUNCTION idgen_private.uuid_low(id uuid) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ('x' || encode(substr(uuid_send(id), 9), 'hex'))::bit(64)::bigint;
COMMENT ON FUNCTION idgen_private.uuid_low IS 'the last 64 bits of a UUID';

CREATE FUNCTION idgen_private.uuid_of_halves(high bigint, low bigint) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(int8send(high) || int8send(low), 'hex')::uuid;
COMMENT ON FUNCTION idgen_private.uuid_of_halves IS 'the UUID with these 128 bits';

CREATE FUNCTION idgen_private.uuid_version(id uuid) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN get_byte(uuid_send(id), 8) >> 6 = 2 THEN get_byte(uuid_send(id), 6) >> 4 END;
COMMENT ON FUNCTION idgen_private.uuid_version IS 'the version, which only RFC 9562''s variant has';

-- Versions 1 and 6 count ticks of 100 ns since 1582-10-15, in 60 bits (sections 5.1 and 5.6).
CREATE FUNCTION idgen_private.uuid_gregorian(
    version integer, ticks bigint, clock_sequence integer, node bigint
) RETURNS uuid
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN idgen_private.uuid_of_halves(
    CASE version WHEN 1 THEN (ticks << 32) | (((ticks >> 32) & 65535) << 16) | (ticks >> 48)
                 ELSE ((ticks >> 12) << 16) | (ticks & 4095) END | (version << 12),
    ((32768 | (clock_sequence & 16383))::bigint << 48) | (node & 281474976710655));
COMMENT ON FUNCTION idgen_private.uuid_gregorian IS 'the version 1 or 6 UUID with these fields';

CREATE FUNCTION idgen_private.uuid_ticks(version integer, high bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE version
    WHEN 6 THEN (((high >> 16) & 281474976710655) << 12) | (high & 4095)
    -- Version 2 has its local id in place of the lowest 32 bits.
    ELSE ((high & 4095) << 48) | (((high >> 16) & 65535) << 32)
         | CASE version WHEN 1 THEN (high >> 32) & 4294967295 ELSE 0 END END;
COMMENT ON FUNCTION idgen_private.uuid_ticks IS
    'the ticks in the first half of a UUID of version 1, 2 or 6';

-- A layout is its text, and is checked wherever it is used. The domain has no CHECK, because the
-- planner does not fold a cast to a domain that has one: a constant layout would then be parsed
-- again for each row. PL/pgSQL gives a function's variables the collation of its arguments, so the
-- domain has that of the names in the catalog.
--
-- Each is made only if it is missing. If a table or another role's type has its name, that fails.
DO $$
DECLARE
    own text[] := ARRAY(
        SELECT format('%I.%I', nspname, typname)
        FROM pg_type JOIN pg_namespace ON pg_namespace.oid = typnamespace
        WHERE pg_get_userbyid(typowner) = current_user
          AND (typbasetype = 'text'::regtype AND typcollation = '"C"'::regcollation
               OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')));
BEGIN
    IF '@extschema@.snowflake_layout' <> ALL (own) THEN
        CREATE DOMAIN @extschema@.snowflake_layout AS text COLLATE "C";
    END IF;
    IF 'idgen_private.layout_fields' <> ALL (own) THEN
        -- A field that a layout leaves out has 0 for its bits and its shift.
        CREATE TYPE idgen_private.layout_fields AS (
            epoch_ms bigint, tick_ms integer, time_bits integer, time_shift integer,
            dc_bits integer, dc_shift integer, worker_bits integer, worker_shift integer,
            sequence_bits integer, sequence_shift integer
        );
    END IF;
    IF '@extschema@.snowflake_decode' <> ALL (own) THEN
        CREATE TYPE @extschema@.snowflake_decode AS (
            generated_at timestamptz, dc integer, worker integer, sequence integer
        );
    END IF;
    IF '@extschema@.uuid_decode' <> ALL (own) THEN
        CREATE TYPE @extschema@.uuid_decode AS (
            version integer, variant text, generated_at timestamptz, clock_sequence integer,
            node macaddr, domain text, local_id bigint
        );
    END IF;
END
$$;
COMMENT ON DOMAIN @extschema@.snowflake_layout IS
    'where a Snowflake ID keeps its time, node and sequence: a preset''s name or a list of fields';
COMMENT ON TYPE idgen_private.layout_fields IS 'a layout as numbers';
COMMENT ON TYPE @extschema@.snowflake_decode IS 'the fields of a Snowflake ID';
COMMENT ON TYPE @extschema@.uuid_decode IS 'the fields of a UUID';

-- Stored IDs depend on these numbers: never change one.
CREATE FUNCTION idgen_private.layout_preset(name text) RETURNS idgen_private.layout_fields
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE name COLLATE "C"
    WHEN 'twitter' THEN '(1288834974657,1,41,22,5,17,5,12,12,0)'::idgen_private.layout_fields
    WHEN 'discord' THEN '(1420070400000,1,41,22,5,17,5,12,12,0)'
    WHEN 'instagram' THEN '(1314220021721,1,40,23,0,0,13,10,10,0)'
    WHEN 'sonyflake' THEN '(1409529600000,10,39,24,0,0,16,0,8,16)'
    WHEN 'mastodon' THEN '(0,1,47,16,0,0,0,0,16,0)'
    WHEN 'pgedge' THEN '(1672531200000,1,41,22,0,0,10,12,12,0)'
    WHEN 'js53' THEN '(1735689600000,1,41,12,0,0,4,8,8,0)'
    WHEN 'tsid' THEN '(1577836800000,1,41,22,0,0,0,0,22,0)'
END;
COMMENT ON FUNCTION idgen_private.layout_preset IS 'the layout of this name, or NULL';

-- Dates and durations as people write them. The server's own readers depend on settings, take words
-- such as "now", and can only be tried in a subtransaction, which a parallel query cannot start.
-- All text here is in lower case, and has the collation "C".

-- Only a four-digit year in front makes the order of a date certain, so other dates stay as they
-- are, and fail.
CREATE FUNCTION idgen_private.respell_instant(given text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    day text;
    clock text;
    rest text;
BEGIN
    IF right(given, 3) IN ('utc', 'gmt') THEN
        given := left(given, -3);
    END IF;
    IF length(given) - length(ltrim(given, '0123456789')) = 14 THEN
        given := overlay(given PLACING 't' FROM 9 FOR 0);
    END IF;
    day := split_part(translate(given, E' \t\n\x0b\f\r', 'tttttt'), 't', 1);
    clock := translate(substr(given, length(day) + 2), E' \t\n\x0b\f\r', '');
    IF day ~ '^[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}$' THEN
        day := translate(day, '/.', '--');
        day := concat_ws('-', left(day, 4), lpad(split_part(day, '-', 2), 2, '0'),
                         lpad(split_part(day, '-', 3), 2, '0'));
    END IF;
    IF clock = '' THEN
        RETURN day;
    END IF;
    rest := substr(clock, strpos(translate(clock, '+-z[', '....') || '.', '.'));
    RETURN day || 't' || (
        SELECT string_agg(repeat('0', 2 - length(number)) || number, ':' ORDER BY place)
        FROM regexp_split_to_table(left(clock, length(clock) - length(rest)), ':')
             WITH ORDINALITY AS each (number, place)) || rest;
END
$$;
COMMENT ON FUNCTION idgen_private.respell_instant IS
    '2024/1/5 9:5:0 utc, 20240105090500 and their like in ISO 8601';

CREATE FUNCTION idgen_private.read_instant(given text, OUT ms numeric, OUT failure text)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Hours, minutes and seconds, all with colons or all without.
    clock_form CONSTANT text := '^[0-9]{2}(?::[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?'
                                '|[0-9]{2}(?:[0-9]{2}(?:[.,][0-9]{1,9})?)?)?$';
    -- The date, the clock, the offset's sign and amount, and the name of a time zone.
    parts text[] := regexp_match(
        idgen_private.respell_instant(given),
        '^([-+0-9]+)(?:t([0-9:.,]+)(?:(z|[-+])([0-9:.,]*))?)?'
        '([[]!?(?:[-+](?:[01][0-9]|2[0-5])(?::?[0-5][0-9])?|[a-z_.][-+a-z0-9_./]*)[]])?$');
    digits text;
    year integer;
    month integer;
    day integer;
    seconds numeric;
    amount numeric;
BEGIN
    failure := 'is not a valid date with the year first (YYYY-MM-DD)';
    IF parts IS NULL
       OR parts[1] !~ '^(?:[0-9]{4}|[-+]00[0-9]{4})(?:-[0-9]{2}-|[0-9]{2})[0-9]{2}$'
       OR starts_with(parts[1], '-000000') OR parts[2] !~ clock_form
       OR (CASE parts[3] WHEN 'z' THEN parts[4] <> '' ELSE parts[4] !~ clock_form END) THEN
        RETURN;
    END IF;
    digits := left(parts[1], 1) || replace(substr(parts[1], 2), '-', '');
    year := left(digits, -4);
    month := left(right(digits, 4), 2);
    day := right(digits, 2);
    IF month NOT BETWEEN 1 AND 12 OR day = 0 THEN
        RETURN;
    END IF;
    -- The calendar repeats every 400 years, or 146,097 days, and the server's has no year 0.
    IF extract(day FROM make_date(2000 + year % 400, month, 1) + (day - 1)) <> day THEN
        RETURN;
    END IF;
    seconds := 86400.0 * (make_date(2000 + year % 400, month, day) - date '1970-01-01'
                          + (year / 400 - 5) * 146097);

    FOR is_offset IN 0..1 LOOP
        digits := translate(coalesce(parts[2 + 2 * is_offset], ''), ',:', '.');
        digits := rpad(digits, greatest(length(digits), 6), '0');
        amount := substr(digits, 5);
        IF left(digits, 2)::integer > 23 + 2 * is_offset OR substr(digits, 3, 2) > '59'
           OR amount >= 61 - is_offset THEN
            RETURN;
        END IF;
        -- A leap second counts as the one before it, and an offset has whole seconds.
        amount := CASE WHEN is_offset = 1 THEN round(amount)
                       WHEN amount >= 60 THEN amount - 1 ELSE amount END
                  + left(digits, 2)::integer * 3600 + substr(digits, 3, 2)::integer * 60;
        seconds := seconds
                   + CASE WHEN is_offset = 1 AND parts[3] = '+' THEN -amount ELSE amount END;
    END LOOP;

    IF parts[3] IS NULL AND parts[5] IS NOT NULL THEN
        failure := 'names a time zone; give an offset such as +01:00';
    ELSE
        ms := seconds * 1000;
        failure := NULL;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.read_instant IS
    'the Unix milliseconds of a date or instant, in UTC unless it has an offset, or what is wrong';

CREATE FUNCTION idgen_private.read_duration(given text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rest text := translate(given, E'\t\n\f\r', '    ');
    sign integer := 1;
    parts text[];
    unit text;
    unit_ms numeric;
    last_unit_ms numeric;
    ms numeric := 0;
BEGIN
    IF left(rest, 1) IN ('+', '-') THEN
        sign := left(rest, 1) || '1';
        rest := substr(rest, 2);
    ELSIF right(rest, 4) = ' ago' THEN
        sign := -1;
        rest := rtrim(left(rest, -4));
    END IF;
    IF starts_with(rest, 'pt') AND rest ~ '^pt(?:[0-9]+(?:[.,][0-9]+)?[hms])+$' THEN
        rest := substr(rest, 3);
    ELSIF strpos(rest, ':') > 0 THEN
        rest := regexp_replace(rest, '^([0-9]+):([0-9]+):([0-9.,]+)$', E'\\1h\\2m\\3s');
    END IF;

    -- Units come from large to small, and only the last may have a fraction.
    LOOP
        parts := regexp_match(
            rest, '^([0-9]+)([.,][0-9]{1,9})? *([^0-9 .,]+)(?:(?:, )? *([0-9].*))?$');
        -- The two bytes are the micro sign.
        unit := replace(encode(idgen_private.utf8(parts[3]), 'escape'), E'\\302\\265', 'u');
        unit_ms := CASE
            WHEN unit IN ('ms', 'msec', 'msecs', 'milli', 'millis', 'millisecond', 'milliseconds')
            THEN 1
            WHEN unit IN ('s', 'sec', 'secs', 'second', 'seconds') THEN 1000
            WHEN unit IN ('m', 'min', 'mins', 'minute', 'minutes') THEN 60000
            WHEN unit IN ('h', 'hr', 'hrs', 'hour', 'hours') THEN 3600000
            WHEN unit IN ('us', 'usec', 'usecs', 'micro', 'micros', 'microsecond', 'microseconds')
            THEN 0.001
            WHEN unit IN ('ns', 'nsec', 'nsecs', 'nano', 'nanos', 'nanosecond', 'nanoseconds')
            THEN 0.000001 END;
        IF unit_ms IS NULL OR unit_ms >= last_unit_ms
           OR parts[2] IS NOT NULL AND (parts[4] IS NOT NULL OR unit_ms = 0.000001) THEN
            RETURN NULL;
        END IF;
        ms := ms + replace(concat(parts[1], parts[2]), ',', '.')::numeric * unit_ms;
        last_unit_ms := unit_ms;
        rest := parts[4];
        EXIT WHEN rest IS NULL;
    END LOOP;
    RETURN sign * trunc(ms, 6);
END
$$;
COMMENT ON FUNCTION idgen_private.read_duration IS
    'the milliseconds of a duration such as 10 ms, 0:00:00.010 or pt0.01s, or NULL';

-- The names and values in a layout's text. `layout` is the whole text, for the error.

CREATE FUNCTION idgen_private.layout_refuse(
    layout text, reason text, VARIADIC details text[] = '{}'
) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE invalid_text_representation USING
        MESSAGE = format('invalid layout %s: %s', idgen_private.excerpt(layout),
                         format(reason, VARIADIC details)),
        HINT = 'Give a preset (twitter, discord, instagram, sonyflake, mastodon, pgedge, js53, '
               'tsid) or fields from high to low, '
               'as in ''epoch=2024-01-01 tick=10ms time=39 sequence=8 worker=16''. '
               'Add s or ms to an epoch that is a number.';
END
$$;
COMMENT ON FUNCTION idgen_private.layout_refuse IS 'raises the error for a layout''s text';

-- Source code says that a constant is a width as in BitLenTime, WORKER_ID_BITS and SeqBitLength.
CREATE FUNCTION idgen_private.layout_key(name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    name := regexp_replace(translate(name, E'_- \t\n\x0b\f\r', ''),
                           '^(?:bitlen|bits)|(?:id)?(?:bitlength|bits|bit)?$', '', 'g');
    RETURN CASE
        WHEN name IN ('epoch', 'twepoch', 'customepoch', 'ourepoch', 'epochstr', 'starttime',
                      'basetime') THEN 'epoch'
        WHEN name IN ('tick', 'tickduration', 'timeunit', 'unit') THEN 'tick'
        WHEN name IN ('sign', 'msb') THEN 'sign'
        WHEN name IN ('unused', 'reserved') THEN 'unused'
        WHEN name IN ('time', 'timestamp', 'ts') THEN 'time'
        WHEN name IN ('seconds', 'deltaseconds') THEN 'seconds'
        WHEN name IN ('dc', 'datacenter', 'datacentre', 'region', 'internalworker') THEN 'dc'
        WHEN name IN ('worker', 'node', 'shard', 'logicalshard', 'machine', 'generator', 'instance',
                      'server') THEN 'worker'
        WHEN name IN ('sequence', 'sequencenumber', 'seq', 'step', 'counter', 'increment', 'random')
        THEN 'sequence'
        WHEN name IN ('process', 'internalprocess') THEN 'process' END;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_key IS 'what a name before = stands for, or NULL';

-- The name is the longest one that is known, since it may have several words, and otherwise the
-- last word.
CREATE FUNCTION idgen_private.layout_split_name(given text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spaces CONSTANT text := E' \t\n\x0b\f\r';
    whole CONSTANT text := btrim(given, spaces);
    name text := whole;
    gap integer;
BEGIN
    LOOP
        gap := strpos(translate(name, spaces || ';', ',,,,,,,'), ',');
        EXIT WHEN gap = 0 OR idgen_private.layout_key(name) IS NOT NULL;
        name := substr(name, gap + 1);
    END LOOP;
    RETURN ARRAY[btrim(left(whole, length(whole) - length(name)), spaces || ',;'),
                 btrim(name, spaces)];
END
$$;
COMMENT ON FUNCTION idgen_private.layout_split_name IS
    'the text in front of an =, as what comes first and the name that ends it';

-- `most` is only for the message: the limits are checked when all fields are known.
CREATE FUNCTION idgen_private.layout_read_bits(layout text, name text, most integer, value text)
RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bits numeric := substring(value FROM '^[[:space:]]*[+]?([0-9]+)[[:space:]]*(?:bits?|l)?$');
BEGIN
    IF bits IS NULL OR bits > 255 THEN
        PERFORM idgen_private.layout_refuse(layout, '%s needs a number of bits up to %s, not %s',
                                            name, most::text, idgen_private.excerpt(value));
    END IF;
    RETURN bits;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_read_bits IS 'reads 41 or 41 bits';

CREATE FUNCTION idgen_private.layout_read_tick(layout text, value text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms numeric := idgen_private.read_duration(value);
BEGIN
    IF ms IS NULL OR ms <> trunc(ms) OR abs(ms) > 9223372036854775807 THEN
        PERFORM idgen_private.layout_refuse(
            layout, 'tick needs whole milliseconds with a unit, from 1ms to 1s, not %s',
            idgen_private.excerpt(value));
    END IF;
    RETURN ms;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_read_tick IS 'reads a tick, in milliseconds';

-- Taking such a number for milliseconds would put every ID in the wrong year, with no error.
CREATE FUNCTION idgen_private.layout_other_reading(number text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Nine or ten digits of seconds are the years 1973 to 2286.
    is_seconds boolean := abs(number::numeric) BETWEEN 100000000 AND 9999999999;
    digits text := ltrim(number, '+');
BEGIN
    -- Only in a likely year, because real epochs read as dates too: 978307200000 is 2001-01-01 in
    -- milliseconds, and also 20 July 9783.
    IF (length(digits) = 8
        OR length(digits) IN (4, 6, 10, 12, 14) AND left(digits, 4) BETWEEN '1900' AND '2199')
       AND (idgen_private.read_instant(digits || substr('yyyy0101000000', length(digits) + 1))).ms
           IS NOT NULL THEN
        RETURN CASE WHEN is_seconds
            THEN 'could be a date, Unix seconds or milliseconds; write YYYY-MM-DD, or add s or ms'
            ELSE 'could be a date or Unix milliseconds; write YYYY-MM-DD, or add ms' END;
    END IF;
    RETURN CASE WHEN is_seconds THEN 'could be Unix seconds or milliseconds; add s or ms' END;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_other_reading IS
    'why an epoch with no unit may not be milliseconds, or NULL';

CREATE FUNCTION idgen_private.layout_read_epoch(layout text, value text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Source code writes numbers such as 1_288_834_974_657L.
    plain CONSTANT text := replace(value, '_', '');
    number text := rtrim(plain, 'abcdefghijklmnopqrstuvwxyz');
    unit CONSTANT text := substr(plain, length(number) + 1);
    amount numeric;
    is_whole boolean;
    ms numeric;
    failure text;
    instant record;
BEGIN
    number := btrim(number, E' \t\n\x0b\f\r');
    IF number ~ '^[-+]?[0-9]+(?:[.,][0-9]{1,9})?$' THEN
        amount := replace(number, ',', '.');
    END IF;
    is_whole := scale(amount) = 0 AND abs(amount) <= 9223372036854775807;

    IF is_whole AND unit IN ('ms', 'msec', 'millis', 'milliseconds') THEN
        ms := amount;
    ELSIF is_whole AND unit IN ('', 'l') THEN
        ms := amount;
        failure := idgen_private.layout_other_reading(number);
    ELSIF unit IN ('s', 'sec', 'seconds') THEN
        ms := amount * 1000;
        IF ms IS NULL OR abs(CASE WHEN ms = trunc(ms) THEN ms ELSE amount END)
                         > 9223372036854775807 THEN
            failure := 'is not a number of seconds within the years 1 to 9999';
        END IF;
    ELSE
        instant := idgen_private.read_instant(btrim(value, E' \t\n\x0b\f\r'));
        ms := instant.ms;
        failure := CASE
            WHEN ms IS NOT NULL THEN NULL
            WHEN unit = '' AND amount % 0.001 = 0 AND abs(amount) * 1000 <= 9223372036854775807
            THEN 'is neither a date nor whole milliseconds; write YYYY-MM-DD, or add s'
            WHEN is_whole THEN 'has another unit than s or ms'
            ELSE instant.failure END;
    END IF;

    IF failure IS NOT NULL OR ms <> trunc(ms) THEN
        PERFORM idgen_private.layout_refuse(layout, 'epoch %s %s', idgen_private.excerpt(value),
                                            coalesce(failure, 'is finer than a millisecond'));
    END IF;
    RETURN ms;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_read_epoch IS
    'reads an epoch: a date, an instant, or Unix seconds or milliseconds';

-- From a layout's names and values to its numbers. This settles what the author left implied: the
-- sign bit, which of two node fields is the higher, and the parts that come from a preset.

CREATE FUNCTION idgen_private.layout_order(fields idgen_private.layout_fields,
                                           OUT kinds text[], OUT widths integer[])
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT coalesce(array_agg(kind ORDER BY shift DESC), '{}'),
           coalesce(array_agg(bits ORDER BY shift DESC), '{}')
    INTO kinds, widths
    FROM (VALUES ('dc', fields.dc_bits, fields.dc_shift),
                 ('worker', fields.worker_bits, fields.worker_shift),
                 ('sequence', fields.sequence_bits, fields.sequence_shift)) each (kind, bits, shift)
    WHERE bits > 0;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_order IS 'the fields below the time, from high to low';

-- `above` counts the sign and the unused bits.
CREATE FUNCTION idgen_private.layout_arrange(
    layout text, epoch_ms bigint, tick_ms bigint, above integer, time_bits integer,
    kinds text[], widths integer[]
) RETURNS idgen_private.layout_fields
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    below CONSTANT integer :=
        coalesce(widths[1], 0) + coalesce(widths[2], 0) + coalesce(widths[3], 0);
    total CONSTANT integer := above + time_bits + below;
    shift integer := below;
    -- The bits and the shift of dc, worker and sequence.
    placed integer[] := '{0,0,0,0,0,0}';
    slot integer;
BEGIN
    IF total > 64 THEN
        PERFORM idgen_private.layout_refuse(
            layout, 'the fields have %s bits in all (%s) but a bigint has 64', total::text,
            concat_ws(', ', 'unused ' || nullif(above, 0), 'time ' || time_bits,
                      kinds[1] || ' ' || widths[1], kinds[2] || ' ' || widths[2],
                      kinds[3] || ' ' || widths[3]));
    END IF;
    -- Where the time reaches the top of a bigint, its highest bit is the sign.
    IF total = 64 AND above = 0 THEN
        time_bits := time_bits - 1;
    END IF;

    -- Between these two, every epoch prints as ISO 8601 with a four-digit year.
    IF epoch_ms NOT BETWEEN -62135596800000 AND 253370764800000 THEN
        PERFORM idgen_private.layout_refuse(
            layout, 'epoch %s is outside 0001-01-01T00:00:00.000Z to 9999-01-01T00:00:00.000Z',
            idgen_private.printed_ms(epoch_ms));
    ELSIF tick_ms NOT BETWEEN 1 AND 1000 THEN
        PERFORM idgen_private.layout_refuse(layout, 'a tick of %s ms is outside 1 ms to 1 s',
                                            tick_ms::text);
    ELSIF time_bits <= 0 THEN
        PERFORM idgen_private.layout_refuse(layout, 'time has 0 bits but needs 1 to 63');
    END IF;

    FOR place IN 1..cardinality(kinds) LOOP
        CONTINUE WHEN widths[place] = 0;
        IF widths[place] > 31 THEN
            PERFORM idgen_private.layout_refuse(layout, '%s has %s bits but may have at most 31',
                                                kinds[place], widths[place]::text);
        END IF;
        shift := shift - widths[place];
        slot := 2 * array_position('{dc,worker,sequence}', kinds[place]);
        placed[slot - 1:slot] := ARRAY[widths[place], shift];
    END LOOP;
    RETURN ROW(epoch_ms, tick_ms, time_bits, below, placed[1], placed[2], placed[3], placed[4],
               placed[5], placed[6])::idgen_private.layout_fields;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_arrange IS
    'checks each limit, and places the fields, which are given from high to low';

-- A preset's fields keep their places. A dc or worker that it lacks goes where most layouts have
-- one: the dc just above the worker, and the worker just below the time.
CREATE FUNCTION idgen_private.layout_change(
    preset idgen_private.layout_fields, new_kinds text[], new_widths integer[],
    OUT kinds text[], OUT widths integer[]
)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place integer;
BEGIN
    SELECT * INTO kinds, widths FROM idgen_private.layout_order(preset);
    FOR turn IN 1..cardinality(new_kinds) LOOP
        place := array_position(kinds, new_kinds[turn]);
        IF place IS NULL THEN
            place := CASE new_kinds[turn]
                WHEN 'dc' THEN coalesce(array_position(kinds, 'worker'), 1)
                WHEN 'worker' THEN coalesce(array_position(kinds, 'dc') + 1, 1)
                ELSE cardinality(kinds) + 1 END;
            kinds := kinds[:place - 1] || new_kinds[turn] || kinds[place:];
            widths := widths[:place - 1] || 0 || widths[place:];
        END IF;
        widths[place] := new_widths[turn];
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_change IS 'the fields of a preset, with other widths';

-- `pairs` has a name, its value, the next name and so on. `preset` may be NULL.
CREATE FUNCTION idgen_private.layout_settle(
    layout text, preset idgen_private.layout_fields, pairs text[]
) RETURNS idgen_private.layout_fields
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
    value text;
    key text;
    seen text[] := '{}';
    bits integer;
    epoch_ms bigint := preset.epoch_ms;
    tick_ms bigint;
    time_bits integer := preset.time_bits;
    counts_seconds boolean := false;
    above integer := 0;
    -- The fields below the time, in the order of the text, and what it calls them.
    kinds text[] := '{}';
    widths integer[] := '{}';
    names text[] := '{}';
    kind text;
    earlier integer;
BEGIN
    FOR place IN 1..cardinality(pairs) BY 2 LOOP
        name := pairs[place];
        value := pairs[place + 1];
        key := idgen_private.layout_key(name);

        IF key IN ('dc', 'worker', 'process', 'sequence') THEN
            kind := replace(key, 'process', 'worker');
            IF time_bits IS NULL THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'time must come before %s, in the highest bits of an ID', kind);
            END IF;
            bits := idgen_private.layout_read_bits(layout, kind, 31, value);
            earlier := array_position(kinds, kind);
            IF earlier IS NULL THEN
                NULL;
            ELSIF idgen_private.layout_key(names[earlier]) <> key AND 'dc' <> ALL (kinds) THEN
                -- A worker and a process are two node fields. As in the preset for Discord, which
                -- has them, the higher one is the dc. After a preset the order of the text tells
                -- nothing, and the worker is the higher.
                IF preset IS NOT NULL AND key = 'worker' THEN
                    kind := 'dc';
                ELSE
                    kinds[earlier] := 'dc';
                END IF;
            ELSIF names[earlier] = name THEN
                PERFORM idgen_private.layout_refuse(layout, '%s is given twice', kind);
            ELSE
                PERFORM idgen_private.layout_refuse(
                    layout,
                    '%s and %s both mean %s; a layout has one dc, one worker and one sequence',
                    idgen_private.excerpt(names[earlier]), idgen_private.excerpt(name), kind);
            END IF;
            kinds := kinds || kind;
            widths := widths || bits;
            names := names || name;
            CONTINUE;
        END IF;

        CASE key
        WHEN 'epoch' THEN
            epoch_ms := idgen_private.layout_read_epoch(layout, value);
        WHEN 'tick' THEN
            tick_ms := idgen_private.layout_read_tick(layout, value);
        WHEN 'time', 'seconds' THEN
            counts_seconds := key = 'seconds';
            key := 'time';
            time_bits := idgen_private.layout_read_bits(layout, key, 64, value);
        WHEN 'sign' THEN
            bits := idgen_private.layout_read_bits(layout, key, 1, value);
            IF bits > 1 THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'sign has %s bits but may have at most 1', bits::text);
            END IF;
            above := above + bits;
        WHEN 'unused' THEN
            IF 'time' = ANY (seen) OR kinds <> '{}' THEN
                PERFORM idgen_private.layout_refuse(
                    layout, 'unused bits must come before time; a layout has no gaps');
            END IF;
            above := above + idgen_private.layout_read_bits(layout, key, 63, value);
        ELSE
            PERFORM idgen_private.layout_refuse(
                layout,
                '%s is not epoch, tick, time, dc, worker or sequence, nor another name for one',
                idgen_private.excerpt(name));
        END CASE;
        IF key = ANY (seen) THEN
            PERFORM idgen_private.layout_refuse(layout, '%s is given twice', key);
        END IF;
        seen := seen || key;
    END LOOP;

    IF epoch_ms IS NULL OR time_bits IS NULL THEN
        PERFORM idgen_private.layout_refuse(
            layout, '%s is missing', CASE WHEN epoch_ms IS NULL THEN 'epoch' ELSE 'time' END);
    ELSIF counts_seconds AND tick_ms <> 1000 THEN
        PERFORM idgen_private.layout_refuse(layout, 'time is in seconds but tick is %s ms',
                                            tick_ms::text);
    END IF;
    tick_ms := CASE WHEN counts_seconds THEN 1000 ELSE coalesce(tick_ms, preset.tick_ms, 1) END;
    IF preset IS NOT NULL THEN
        SELECT * INTO kinds, widths FROM idgen_private.layout_change(preset, kinds, widths);
    END IF;
    RETURN idgen_private.layout_arrange(layout, epoch_ms, tick_ms, above, time_bits, kinds, widths);
END
$$;
COMMENT ON FUNCTION idgen_private.layout_settle IS 'the layout of these names and values';

-- A layout's text in and out. It is read as crates/idgen-core/src/layout reads it, and
-- tests/plain/test_same_values.py holds the two together.

CREATE FUNCTION idgen_private.layout_fields(layout @extschema@.snowflake_layout)
RETURNS idgen_private.layout_fields
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spaces CONSTANT text := E' \t\n\x0b\f\r';
    whole CONSTANT text COLLATE "C" := layout;
    preset idgen_private.layout_fields := idgen_private.layout_preset(whole);
    size integer := octet_length(whole);
    pieces text[] COLLATE "C";
    halves text[] COLLATE "C";
    pairs text[] COLLATE "C";
BEGIN
    IF preset.tick_ms IS NOT NULL THEN
        RETURN preset;
    END IF;
    IF size <= 1024 THEN
        size := length(idgen_private.utf8(whole));
    END IF;
    IF size > 256 THEN
        PERFORM idgen_private.layout_refuse(whole, 'it has %s bytes but may have 256', size::text);
    END IF;

    pieces := string_to_array(lower(btrim(idgen_private.trimmed(whole), spaces || ',;')), '=');
    IF cardinality(pieces) < 2 THEN
        preset := idgen_private.layout_preset(pieces[1]);
        IF preset IS NULL THEN
            PERFORM idgen_private.layout_refuse(whole, 'no preset has this name');
        END IF;
        RETURN preset;
    END IF;

    halves := idgen_private.layout_split_name(pieces[1]);
    preset := idgen_private.layout_preset(halves[1]);
    IF preset IS NULL AND halves[1] <> '' THEN
        PERFORM idgen_private.layout_refuse(whole, 'no preset has the name %s',
                                            idgen_private.excerpt(halves[1]));
    END IF;
    -- A value runs up to the next name, so it may hold spaces, as 2024-01-01 09:00 and 10 ms do.
    FOR place IN 2..cardinality(pieces) LOOP
        pairs := pairs || halves[2];
        IF place = cardinality(pieces) THEN
            halves := ARRAY[btrim(pieces[place], spaces)];
        ELSE
            halves := idgen_private.layout_split_name(pieces[place]);
            IF halves[1] = '' THEN
                PERFORM idgen_private.layout_refuse(
                    whole, '%s is not a value, a space or comma, and a name',
                    idgen_private.excerpt(pieces[place]));
            END IF;
        END IF;
        pairs := pairs || btrim(halves[1], '"''');
    END LOOP;
    RETURN idgen_private.layout_settle(whole, preset, pairs);
END
$$;
COMMENT ON FUNCTION idgen_private.layout_fields IS
    'reads a layout. The planner does so once for a statement in which the layout is a constant';

-- A cast to a domain cannot change the text, so this is how a layout gets its one spelling.
CREATE FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fields idgen_private.layout_fields := idgen_private.layout_fields($1);
    below record := idgen_private.layout_order(fields);
BEGIN
    RETURN concat_ws(
        ' ', format('epoch=%s tick=%sms time=%s', idgen_private.printed_ms(fields.epoch_ms),
                    fields.tick_ms, fields.time_bits),
        below.kinds[1] || '=' || below.widths[1], below.kinds[2] || '=' || below.widths[2],
        below.kinds[3] || '=' || below.widths[3]);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) IS
    'a layout as explicit fields in UTC';

CREATE FUNCTION @extschema@.snowflake_layout_eq(
    @extschema@.snowflake_layout, @extschema@.snowflake_layout
) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN record_eq(idgen_private.layout_fields($1), idgen_private.layout_fields($2));
COMMENT ON FUNCTION @extschema@.snowflake_layout_eq(
    @extschema@.snowflake_layout, @extschema@.snowflake_layout
) IS 'implementation of the = operator';

CREATE FUNCTION @extschema@.snowflake_layout_ne(
    @extschema@.snowflake_layout, @extschema@.snowflake_layout
) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN record_ne(idgen_private.layout_fields($1), idgen_private.layout_fields($2));
COMMENT ON FUNCTION @extschema@.snowflake_layout_ne(
    @extschema@.snowflake_layout, @extschema@.snowflake_layout
) IS 'implementation of the <> operator';

DO $$
DECLARE
    operands text := '(@extschema@.snowflake_layout, @extschema@.snowflake_layout)';
BEGIN
    IF to_regoperator('@extschema@.=' || operands) IS NULL THEN
        CREATE OPERATOR @extschema@.= (
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
            FUNCTION = @extschema@.snowflake_layout_eq, RESTRICT = eqsel, JOIN = eqjoinsel
        );
    END IF;
    IF to_regoperator('@extschema@.<>' || operands) IS NULL THEN
        CREATE OPERATOR @extschema@.<> (
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
            FUNCTION = @extschema@.snowflake_layout_ne, RESTRICT = neqsel, JOIN = neqjoinsel
        );
    END IF;
END
$$;
COMMENT ON OPERATOR @extschema@.= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'same epoch, tick and fields';
COMMENT ON OPERATOR @extschema@.<> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'another epoch, tick or field';

-- IDs taken apart and put together in a layout that has been read.

CREATE FUNCTION idgen_private.layout_place(field text, value bigint, bits integer, shift integer)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF value >> bits <> 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s %s is out of range', field, value),
            HINT = CASE bits
                WHEN 0 THEN format('This layout has no %s field and allows only 0.', field)
                ELSE format('This layout allows 0 to %s.', (1::bigint << bits) - 1) END;
    END IF;
    RETURN value << shift;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_place IS 'a field''s value in its place, if it fits';

CREATE FUNCTION idgen_private.layout_node_bits(
    fields idgen_private.layout_fields, dc integer, worker integer
) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.layout_place('dc', dc, (fields).dc_bits, (fields).dc_shift)
       | idgen_private.layout_place('worker', worker, (fields).worker_bits, (fields).worker_shift);
COMMENT ON FUNCTION idgen_private.layout_node_bits IS
    'the bits that a node sets in each of its IDs, if the layout can hold it';

CREATE FUNCTION idgen_private.layout_holds(fields idgen_private.layout_fields, ms bigint)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ms < (fields).epoch_ms OR ms = 9223372036854775807 THEN false
            ELSE ((ms - (fields).epoch_ms) / (fields).tick_ms) >> (fields).time_bits = 0 END;
COMMENT ON FUNCTION idgen_private.layout_holds IS 'whether a layout has a tick for a millisecond';

CREATE FUNCTION idgen_private.layout_tick(fields idgen_private.layout_fields, ms bigint)
RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT idgen_private.layout_holds(fields, ms) THEN
        PERFORM idgen_private.refuse_ms(
            ms, fields.epoch_ms,
            least(fields.epoch_ms + fields.tick_ms * 2.0 ^ fields.time_bits,
                  9223372036854775807)::bigint - 1,
            'this layout');
    END IF;
    RETURN (ms - fields.epoch_ms) / fields.tick_ms;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_tick IS 'the number of the tick that holds a millisecond';

CREATE FUNCTION idgen_private.layout_bound(
    fields idgen_private.layout_fields, at timestamptz, is_ceil boolean
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms CONSTANT bigint := idgen_private.unix_ms(at);
BEGIN
    IF NOT idgen_private.layout_holds(fields, ms) THEN
        RETURN CASE WHEN ms < fields.epoch_ms THEN 0 ELSE 9223372036854775807 END;
    END IF;
    RETURN (((ms - fields.epoch_ms) / fields.tick_ms) << fields.time_shift)
           | CASE WHEN is_ceil THEN (1::bigint << fields.time_shift) - 1 ELSE 0 END;
END
$$;
COMMENT ON FUNCTION idgen_private.layout_bound IS 'the smallest or the largest ID of a time';

CREATE FUNCTION idgen_private.layout_encode(
    fields idgen_private.layout_fields, at timestamptz, dc integer, worker integer, sequence integer
) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.layout_node_bits(fields, dc, worker)
           | idgen_private.layout_place('sequence', sequence, fields.sequence_bits,
                                        fields.sequence_shift)
           | (idgen_private.layout_tick(fields, idgen_private.unix_ms(at)) << fields.time_shift);
END
$$;
COMMENT ON FUNCTION idgen_private.layout_encode IS 'the ID with these fields';

CREATE FUNCTION idgen_private.layout_time(fields idgen_private.layout_fields, id bigint)
RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms CONSTANT numeric := fields.epoch_ms + (id >> fields.time_shift)::numeric * fields.tick_ms;
BEGIN
    IF id >> (fields.time_bits + fields.time_shift) <> 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('ID %s is out of range', id),
            HINT = format('This layout allows 0 to %s.',
                          9223372036854775807 >> (63 - fields.time_bits - fields.time_shift));
    ELSIF ms >= 9223372036854775807 THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('the time of ID %s is out of range', id),
            HINT = 'It is beyond 2^63 Unix milliseconds. Check the layout.';
    END IF;
    RETURN idgen_private.from_unix_ms(ms::bigint);
END
$$;
COMMENT ON FUNCTION idgen_private.layout_time IS 'the start of an ID''s tick';

CREATE FUNCTION idgen_private.layout_decode(fields idgen_private.layout_fields, id bigint)
RETURNS @extschema@.snowflake_decode
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ROW(idgen_private.layout_time(fields, id),
           (id >> (fields).dc_shift) % (1::bigint << (fields).dc_bits),
           (id >> (fields).worker_shift) % (1::bigint << (fields).worker_bits),
           (id >> (fields).sequence_shift) % (1::bigint << (fields).sequence_bits)
          )::@extschema@.snowflake_decode;
COMMENT ON FUNCTION idgen_private.layout_decode IS 'the fields of an ID';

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

-- ULID, TypeID and TSID: keys in Crockford's base 32, highest digit first. Thirteen digits hold
-- 65 bits, which is a bigint and one more, and a UUID is two such groups.

CREATE FUNCTION idgen_private.base32_write(top_bit bigint, bits bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits CONSTANT bytea := '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
    written bytea := substr(digits, (top_bit * 16 + ((bits >> 60) & 15))::integer + 1, 1);
BEGIN
    FOR shift IN REVERSE 55..0 BY 5 LOOP
        written := written || substr(digits, ((bits >> shift) & 31)::integer + 1, 1);
    END LOOP;
    RETURN encode(written, 'escape');
END
$$;
COMMENT ON FUNCTION idgen_private.base32_write IS '65 bits as 13 digits';

CREATE FUNCTION idgen_private.base32_read(digits text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bits bigint := 0;
BEGIN
    FOR place IN 1..length(digits) LOOP
        bits := (bits << 5)
                | (strpos('0123456789abcdefghjkmnpqrstvwxyz', substr(digits, place, 1)) - 1);
    END LOOP;
    RETURN bits;
END
$$;
COMMENT ON FUNCTION idgen_private.base32_read IS 'the lowest 64 bits of valid digits in lower case';

CREATE FUNCTION idgen_private.base32_uuid(digits text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_halves(
    (idgen_private.base32_read(left(digits, 13) COLLATE "C") << 1)
    | (idgen_private.base32_read(substr(digits, 14, 1) COLLATE "C") >> 4),
    idgen_private.base32_read(right(digits, 13) COLLATE "C"));
COMMENT ON FUNCTION idgen_private.base32_uuid IS 'the UUID of 26 valid digits in lower case';

CREATE FUNCTION idgen_private.base32_failure(digits text, size integer, highest_first text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN length(idgen_private.utf8(digits)) <> size THEN 'it has the wrong length'
            WHEN ltrim(digits, '0123456789abcdefghjkmnpqrstvwxyz') <> '' COLLATE "C"
            THEN 'it has a character outside the alphabet'
            WHEN left(digits, 1) > highest_first COLLATE "C" THEN 'its first digit is too high' END;
COMMENT ON FUNCTION idgen_private.base32_failure IS 'what is wrong with these digits, or NULL';

CREATE FUNCTION idgen_private.base32_digits(
    form text, given text, size integer, highest_first text, hint text
) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits text COLLATE "C";
    failure text := 'it is longer than 1024 bytes';
BEGIN
    IF octet_length(given) <= 1024 THEN
        digits := lower(idgen_private.trimmed(given) COLLATE "C");
        -- TSID's own libraries read the letters that look like digits as those digits.
        IF form = 'TSID' THEN
            digits := translate(digits, 'oil', '011');
        END IF;
        failure := idgen_private.base32_failure(digits, size, highest_first);
    END IF;
    IF failure IS NOT NULL THEN
        RAISE invalid_text_representation USING HINT = hint,
            MESSAGE = format('invalid %s %s: %s', form, idgen_private.excerpt(given), failure);
    END IF;
    RETURN digits;
END
$$;
COMMENT ON FUNCTION idgen_private.base32_digits IS
    'the valid digits of a ULID or TSID in any letter case, with or without spaces around it';

CREATE FUNCTION @extschema@.snowflake_as_tsid(id bigint) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.base32_write(0, id);
COMMENT ON FUNCTION @extschema@.snowflake_as_tsid(bigint) IS
    'the 64 bits of a Snowflake ID as the 13 characters of a TSID';

CREATE FUNCTION @extschema@.tsid_as_snowflake(tsid text) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.base32_read(idgen_private.base32_digits(
    'TSID', tsid COLLATE "C", 13, 'f',
    'A TSID has 13 digits and letters other than U, of which the first is 0 to 9 or A to F.'));
COMMENT ON FUNCTION @extschema@.tsid_as_snowflake(text) IS 'the 64 bits of a TSID as a number';

CREATE FUNCTION @extschema@.uuid_as_ulid(id uuid) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.base32_write(0, (idgen_private.uuid_high(id) >> 1) & 9223372036854775807)
       || idgen_private.base32_write(get_byte(uuid_send(id), 7) & 1, idgen_private.uuid_low(id));
COMMENT ON FUNCTION @extschema@.uuid_as_ulid(uuid) IS 'the 128 bits of a UUID as a ULID';

CREATE FUNCTION @extschema@.ulid_as_uuid(ulid text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.base32_uuid(idgen_private.base32_digits(
    'ULID', ulid COLLATE "C", 26, '7',
    'A ULID has 26 digits and letters other than I, L, O and U, of which the first is 0 to 7.'));
COMMENT ON FUNCTION @extschema@.ulid_as_uuid(text) IS 'the 128 bits of a ULID as a UUID';

CREATE FUNCTION idgen_private.typeid_allows(prefix text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(prefix) > 63 THEN false
            ELSE prefix COLLATE "C" ~ '^(?:[a-z](?:[a-z_]*[a-z])?)?$' END;
COMMENT ON FUNCTION idgen_private.typeid_allows IS 'whether a TypeID can have this prefix';

CREATE FUNCTION idgen_private.typeid_start(prefix text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT idgen_private.typeid_allows(prefix) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid prefix %s', idgen_private.excerpt(prefix)),
            HINT = 'A prefix has up to 63 lower-case letters, a to z. It may have underscores '
                   'between them, but not at its start or end.';
    END IF;
    RETURN CASE octet_length(prefix) WHEN 0 THEN '' ELSE prefix || '_' END;
END
$$;
COMMENT ON FUNCTION idgen_private.typeid_start IS 'what stands before the digits of a TypeID';

CREATE FUNCTION @extschema@.uuid_as_typeid(id uuid, prefix text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.typeid_start(prefix)
       || translate(@extschema@.uuid_as_ulid(id),
                    'ABCDEFGHJKMNPQRSTVWXYZ', 'abcdefghjkmnpqrstvwxyz');
COMMENT ON FUNCTION @extschema@.uuid_as_typeid(uuid, text) IS
    'a UUID as a TypeID with the given prefix';

-- The specification allows one spelling of a TypeID, so this reads no other.
CREATE FUNCTION idgen_private.typeid_read(typeid text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits text COLLATE "C";
    start text COLLATE "C";
    failure text := 'it is longer than 90 characters';
BEGIN
    IF octet_length(typeid) <= 90 THEN
        digits := split_part(typeid COLLATE "C", '_', -1);
        start := left(typeid, length(typeid) - length(digits));
        failure := CASE WHEN start = '_' THEN 'it begins with an underscore'
                        WHEN NOT idgen_private.typeid_allows(left(start, -1))
                        THEN 'its prefix is not valid'
                        ELSE idgen_private.base32_failure(digits, 26, '7') END;
    END IF;
    IF failure IS NOT NULL THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('invalid TypeID %s: %s', idgen_private.excerpt(typeid), failure),
            HINT = 'A TypeID is in lower case, with no spaces. It has a prefix of up to 63 letters '
                   'and inner underscores, an underscore, and 26 digits and letters other than i, '
                   'l, o and u, of which the first is 0 to 7.';
    END IF;
    RETURN idgen_private.base32_uuid(digits);
END
$$;
COMMENT ON FUNCTION idgen_private.typeid_read IS 'the UUID of a TypeID with any prefix';

CREATE FUNCTION @extschema@.typeid_as_uuid(typeid text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN idgen_private.typeid_read(typeid);
COMMENT ON FUNCTION @extschema@.typeid_as_uuid(text) IS 'the UUID of a TypeID';

CREATE FUNCTION @extschema@.typeid_as_uuid(typeid text, prefix text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start CONSTANT text := idgen_private.typeid_start(prefix);
    id CONSTANT uuid := idgen_private.typeid_read(typeid);
BEGIN
    IF left(typeid, -26) <> start COLLATE "C" THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('TypeID %s does not have the prefix %s',
                             idgen_private.excerpt(typeid), idgen_private.excerpt(prefix)),
            HINT = 'It is the ID of another type of thing.';
    END IF;
    RETURN id;
END
$$;
COMMENT ON FUNCTION @extschema@.typeid_as_uuid(text, text) IS 'the UUID of a TypeID';

-- The ULIDs at which a millisecond begins and ends. Ten digits hold the time, and 16 are random.

CREATE FUNCTION idgen_private.ulid_bound(ms bigint, random_digit text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ms < 0 THEN repeat('0', 26)
            WHEN ms >> 48 > 0 THEN '7' || repeat('Z', 25)
            ELSE right(idgen_private.base32_write(0, ms), 10) || repeat(random_digit, 16) END;
COMMENT ON FUNCTION idgen_private.ulid_bound IS
    'a millisecond and 16 of this digit, or outside a ULID''s years its smallest or largest value';

CREATE FUNCTION @extschema@.ulid_floor(at timestamptz) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.ulid_bound(idgen_private.unix_ms(at), '0');
COMMENT ON FUNCTION @extschema@.ulid_floor(timestamptz) IS
    'the smallest ULID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.ulid_ceil(at timestamptz) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.ulid_bound(idgen_private.unix_ms(at), 'Z');
COMMENT ON FUNCTION @extschema@.ulid_ceil(timestamptz) IS 'the largest ULID of a time';

-- UUIDs to and from the 16 bytes that other systems store.

CREATE FUNCTION idgen_private.uuid_shuffle(bytes bytea, byte_order text, is_reading boolean)
RETURNS bytea
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Where each of the first eight bytes comes from. The other eight stay in every order.
    sources CONSTANT integer[] := CASE idgen_private.short_name(byte_order) COLLATE "C"
        WHEN 'rfc' THEN '{0,1,2,3,4,5,6,7}'::integer[]
        WHEN 'microsoft' THEN '{3,2,1,0,5,4,7,6}'
        WHEN 'mysql' THEN CASE WHEN is_reading THEN '{4,5,6,7,2,3,0,1}'::integer[]
                               ELSE '{6,7,4,5,0,1,2,3}' END END;
    shuffled bytea := bytes;
BEGIN
    IF sources IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown byte order %s', idgen_private.excerpt(byte_order)),
            HINT = 'Use rfc, mysql or microsoft.';
    ELSIF length(bytes) <> 16 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot read a UUID from %s bytes', length(bytes)),
            HINT = 'A UUID has 16 bytes. Decode it first if it is written in hexadecimal.';
    END IF;
    FOR place IN 0..7 LOOP
        shuffled := set_byte(shuffled, place, get_byte(bytes, sources[place + 1]));
    END LOOP;
    RETURN shuffled;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_shuffle IS '16 bytes from an order to the RFC''s, or back';

CREATE FUNCTION @extschema@.uuid_from_bytes(bytes bytea, byte_order text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(idgen_private.uuid_shuffle(bytes, byte_order, true), 'hex')::uuid;
COMMENT ON FUNCTION @extschema@.uuid_from_bytes(bytea, text) IS
    'the UUID that 16 bytes hold in an order: rfc, mysql or microsoft';

CREATE FUNCTION @extschema@.uuid_to_bytes(id uuid, byte_order text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_shuffle(uuid_send(id), byte_order, false);
COMMENT ON FUNCTION @extschema@.uuid_to_bytes(uuid, text) IS
    'the 16 bytes of a UUID in an order: rfc, mysql or microsoft';

-- Reading and converting UUIDs.

CREATE FUNCTION @extschema@.uuid_time(id uuid) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    version CONSTANT integer := idgen_private.uuid_version(id);
    high CONSTANT bigint := idgen_private.uuid_high(id);
    micros bigint;
BEGIN
    IF version = 7 THEN
        RETURN idgen_private.from_unix_ms((high >> 16) & 281474976710655);
    ELSIF version IN (1, 2, 6) THEN
        micros := idgen_private.uuid_ticks(version, high) / 10;
        RETURN idgen_private.from_unix_ms(micros / 1000 - 12219292800000)
               + micros % 1000 * interval '1 microsecond';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_time(uuid) IS
    'when a UUID of version 1, 2, 6 or 7 was made, else NULL';

CREATE FUNCTION @extschema@.uuid_v7_time(id uuid) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN idgen_private.uuid_version(id) = 7 THEN @extschema@.uuid_time(id) END;
COMMENT ON FUNCTION @extschema@.uuid_v7_time(uuid) IS
    'when a version 7 UUID was made; NULL for any other';

-- `first` and `second` are the two bytes that hold the variant and the clock sequence.
CREATE FUNCTION @extschema@.uuid_decode(id uuid) RETURNS @extschema@.uuid_decode
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT ROW(
        version,
        CASE WHEN first < 128 THEN 'ncs' WHEN first < 192 THEN 'rfc9562'
             WHEN first < 224 THEN 'microsoft' ELSE 'future' END,
        @extschema@.uuid_time(id),
        CASE WHEN version = 2 THEN first % 64 WHEN version IN (1, 6) THEN first % 64 * 256 + second END,
        CASE WHEN version IN (1, 2, 6) THEN encode(substr(uuid_send(id), 11), 'hex')::macaddr END,
        CASE version WHEN 2 THEN coalesce((ARRAY['person', 'group', 'org'])[second + 1], second::text) END,
        CASE version WHEN 2 THEN (idgen_private.uuid_high(id) >> 32) & 4294967295 END
    )::@extschema@.uuid_decode
    FROM (SELECT idgen_private.uuid_version(id), get_byte(uuid_send(id), 8), get_byte(uuid_send(id), 9))
         AS parts (version, first, second));
COMMENT ON FUNCTION @extschema@.uuid_decode(uuid) IS 'the fields of any UUID';

CREATE FUNCTION idgen_private.uuid_reorder(id uuid, old_version integer, new_version integer)
RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks CONSTANT bigint := idgen_private.uuid_ticks(old_version, idgen_private.uuid_high(id));
    low CONSTANT bigint := idgen_private.uuid_low(id);
BEGIN
    IF idgen_private.uuid_version(id) IS DISTINCT FROM old_version THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is not a version %s UUID', id, old_version),
            HINT = format('Only version %s of the RFC 9562 variant converts this way.',
                          old_version);
    END IF;
    RETURN idgen_private.uuid_gregorian(new_version, ticks, (low >> 48)::integer, low);
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_reorder IS 'a UUID of version 1 or 6 as one of the other';

CREATE FUNCTION @extschema@.uuid_v1_to_v6(id uuid) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_reorder(id, 1, 6);
COMMENT ON FUNCTION @extschema@.uuid_v1_to_v6(uuid) IS
    'the version 6 UUID with the fields of a version 1';

CREATE FUNCTION @extschema@.uuid_v6_to_v1(id uuid) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_reorder(id, 6, 1);
COMMENT ON FUNCTION @extschema@.uuid_v6_to_v1(uuid) IS
    'the version 1 UUID with the fields of a version 6';

-- Versions 3, 5 and 8 (RFC 9562, sections 5.3 and 5.5, appendix B.2): a hash of a namespace and a
-- name. An untyped literal or parameter resolves to text, the preferred type, in either place.

CREATE FUNCTION idgen_private.uuid_namespace(given text) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text COLLATE "C" := idgen_private.short_name(given);
    hyphenated CONSTANT text := '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
    digits text COLLATE "C";
BEGIN
    IF name NOT IN ('dns', 'url', 'oid', 'x500') THEN
        name := regexp_replace(name, '^ns:[[:space:]]*', '');
        digits := regexp_replace(name, '^urn:uuid:[[:space:]]*', '');
        IF digits ~ ('^(?:[0-9a-f]{32}|' || hyphenated || '|[{]' || hyphenated || '[}])$') THEN
            RETURN digits::uuid;
        END IF;
        -- As a program names it: uuid.NAMESPACE_DNS, NameSpaceURL, uuid_ns_x500(), @dns or X.500.
        name := substring(translate(name, ' _-.:@()', '') FROM
            '^(?:digest|uuid|v3|v5|namespace|ns|iso)*(dns|url|oid|x500)(?:namespace)?$');
    END IF;
    IF name IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown namespace %s', idgen_private.excerpt(given)),
            HINT = 'Use dns, url, oid, x500 or a UUID.';
    END IF;
    RETURN CASE name WHEN 'dns' THEN uuid '6ba7b810-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'url' THEN '6ba7b811-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'oid' THEN '6ba7b812-9dad-11d1-80b4-00c04fd430c8'
                     WHEN 'x500' THEN '6ba7b814-9dad-11d1-80b4-00c04fd430c8' END;
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_namespace IS 'the namespace that a text stands for';

CREATE FUNCTION idgen_private.uuid_of_hash(hash bytea, version integer) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN encode(set_byte(set_byte(substr(hash, 1, 16), 6, version * 16 + get_byte(hash, 6) % 16),
                       8, 128 + get_byte(hash, 8) % 64), 'hex')::uuid;
COMMENT ON FUNCTION idgen_private.uuid_of_hash IS
    'the first 16 bytes of a hash, with a version and the variant';

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(decode(md5(uuid_send(ns) || name), 'hex'), 3);
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, bytea) IS
    'the version 3 (MD5) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3(uuid, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v3(text, bytea) IS
    'the version 3 (MD5) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v3(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3(text, text) IS
    'the version 3 (MD5) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(idgen_private.sha1(uuid_send(ns) || name), 5);
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v5(uuid, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v5(text, bytea) IS
    'the version 5 (SHA-1) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v5(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v5(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v5(text, text) IS
    'the version 5 (SHA-1) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(sha256(uuid_send(ns) || name), 8);
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns uuid, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(ns, idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v8(uuid, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in a namespace';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(idgen_private.uuid_namespace(ns), name);
COMMENT ON FUNCTION @extschema@.uuid_v8(text, bytea) IS
    'the version 8 (SHA-256) UUID of some bytes in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v8(ns text, name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v8(idgen_private.uuid_namespace(ns), idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v8(text, text) IS
    'the version 8 (SHA-256) UUID of a name, hashed as UTF-8, in dns, url, oid, x500 or a UUID';

CREATE FUNCTION @extschema@.uuid_v3_bare(name bytea) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_of_hash(decode(md5(name), 'hex'), 3);
COMMENT ON FUNCTION @extschema@.uuid_v3_bare(bytea) IS
    'the version 3 (MD5) UUID of some bytes alone, as in Java''s nameUUIDFromBytes';

CREATE FUNCTION @extschema@.uuid_v3_bare(name text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_v3_bare(idgen_private.utf8(name));
COMMENT ON FUNCTION @extschema@.uuid_v3_bare(text) IS
    'the version 3 (MD5) UUID of a name alone, hashed as UTF-8, as in Java''s nameUUIDFromBytes';

-- The UUIDs that need no state: version 4, those of a given time, and the bounds of a time.

CREATE FUNCTION @extschema@.uuid_v4() RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN gen_random_uuid();
COMMENT ON FUNCTION @extschema@.uuid_v4() IS 'a random UUID';

CREATE FUNCTION idgen_private.uuid_gregorian_at(version integer, at timestamptz) RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks CONSTANT numeric := (idgen_private.unix_micros(at) + 12219292800000000) * 10;
    random CONSTANT bigint := idgen_private.uuid_low(gen_random_uuid());
BEGIN
    IF ticks NOT BETWEEN 0 AND 1152921504606846975 THEN
        -- The ticks run out in the middle of their last millisecond.
        PERFORM idgen_private.refuse_ms(
            CASE ms WHEN 103072857660684 THEN ms + 1 ELSE ms END, -12219292800000, 103072857660684,
            'UUID versions 1, 2 and 6')
        FROM idgen_private.unix_ms(at) AS ms;
    END IF;
    -- No network card has the multicast bit set, so a random node never equals a real one.
    RETURN idgen_private.uuid_gregorian(version, ticks::bigint, (random >> 48)::integer,
                                        random | (1::bigint << 40));
END
$$;
COMMENT ON FUNCTION idgen_private.uuid_gregorian_at IS
    'a UUID of version 1 or 6 and of this microsecond, with a random clock sequence and node';

CREATE FUNCTION @extschema@.uuid_v1(at timestamptz) RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_gregorian_at(1, at);
COMMENT ON FUNCTION @extschema@.uuid_v1(timestamptz) IS 'a version 1 UUID of a given time';

CREATE FUNCTION @extschema@.uuid_v6(at timestamptz) RETURNS uuid
LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_gregorian_at(6, at);
COMMENT ON FUNCTION @extschema@.uuid_v6(timestamptz) IS 'a version 6 UUID of a given time';

CREATE FUNCTION @extschema@.uuid_v6_floor(at timestamptz) RETURNS uuid
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ticks CONSTANT numeric := greatest(idgen_private.unix_micros(at) + 12219292800000000, 0) * 10;
BEGIN
    IF ticks > 1152921504606846975 THEN
        RETURN uuid 'ffffffff-ffff-6fff-bfff-ffffffffffff';
    END IF;
    RETURN idgen_private.uuid_gregorian(6, ticks::bigint, 0, 0);
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_v6_floor(timestamptz) IS
    'the smallest version 6 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v7(at timestamptz) RETURNS uuid
LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms CONSTANT bigint := idgen_private.unix_ms(at);
    random CONSTANT uuid := gen_random_uuid();
BEGIN
    IF ms >> 48 <> 0 THEN
        PERFORM idgen_private.refuse_ms(ms, 0, 281474976710655, 'UUID version 7');
    END IF;
    -- The 12 bits after the version are a fraction of the millisecond. Each microsecond has four of
    -- their values to itself, which leaves room for two random bits.
    RETURN idgen_private.uuid_of_halves(
        (ms << 16) | (7 << 12) | ((idgen_private.unix_micros(at) % 1000)::integer * 4096 / 1000
                                  + get_byte(uuid_send(random), 0) % 4),
        idgen_private.uuid_low(random));
END
$$;
COMMENT ON FUNCTION @extschema@.uuid_v7(timestamptz) IS 'a version 7 UUID of a given time';

CREATE FUNCTION idgen_private.uuid_v7_bound(ms bigint, rest text) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ms < 0 THEN uuid '00000000-0000-7000-8000-000000000000'
            WHEN ms >> 48 > 0 THEN 'ffffffff-ffff-7fff-bfff-ffffffffffff'
            ELSE (lpad(to_hex(ms), 12, '0') || rest)::uuid END;
COMMENT ON FUNCTION idgen_private.uuid_v7_bound IS
    'a millisecond and these digits, or outside version 7''s years its smallest or largest value';

CREATE FUNCTION @extschema@.uuid_v7_floor(at timestamptz) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_v7_bound(idgen_private.unix_ms(at), '70008000000000000000');
COMMENT ON FUNCTION @extschema@.uuid_v7_floor(timestamptz) IS
    'the smallest version 7 UUID of a time, as a bound for ranges and partitions';

CREATE FUNCTION @extschema@.uuid_v7_ceil(at timestamptz) RETURNS uuid
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN idgen_private.uuid_v7_bound(idgen_private.unix_ms(at), '7fffbfffffffffffffff');
COMMENT ON FUNCTION @extschema@.uuid_v7_ceil(timestamptz) IS 'the largest version 7 UUID of a time';

-- All state is in sequences: a rollback does not undo them, and no snapshot hides them. step.sql has
-- the mechanism. A position is Unix ms << 20 | a number within that tick.
--
-- Each counter is two sequences. IDs are taken from the live one, which holds the last position. It is
-- unlogged, because a publication FOR ALL SEQUENCES takes in every logged sequence, and a subscription
-- would set it back between two calls. The durable one holds the last tick that the live one has
-- entered. WAL takes it through a crash and to standbys. Dumps hold these names and values, so both
-- are frozen.
DO $$
DECLARE
    -- Unlogged sequences came with PostgreSQL 15, and publications of sequences with 19.
    persistence text := CASE WHEN current_setting('server_version_num')::integer >= 150000
                             THEN 'UNLOGGED' END;
    live text;
BEGIN
    FOREACH live IN ARRAY '{live_1ms,live_1ms_narrow,live_10ms,live_1s,live_node}'::text[] LOOP
        EXECUTE format('CREATE %s SEQUENCE IF NOT EXISTS idgen_private.%s MINVALUE %s', persistence, live,
                       CASE live WHEN 'live_node' THEN -9223372036854775808 ELSE 0 END);
        -- SET UNLOGGED makes the present value the one that each crash brings back. RESTART clears it.
        IF persistence IS NOT NULL AND (SELECT relpersistence = 'p' FROM pg_class
                                        WHERE oid = ('idgen_private.' || live)::regclass) THEN
            EXECUTE format('ALTER SEQUENCE idgen_private.%1$s SET UNLOGGED; '
                           'ALTER SEQUENCE idgen_private.%1$s RESTART', live);
        END IF;
    END LOOP;
END
$$;

COMMENT ON SEQUENCE idgen_private.live_1ms IS
    'the last position of layouts with ticks of 1 ms and 12 or more bits of sequence';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1ms MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1ms IS 'the last tick of live_1ms';
COMMENT ON SEQUENCE idgen_private.live_1ms_narrow IS
    'the last position of the other layouts with ticks of 1 ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1ms_narrow MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1ms_narrow IS 'the last tick of live_1ms_narrow';
COMMENT ON SEQUENCE idgen_private.live_10ms IS
    'the last position of layouts with ticks of 2 to 99 ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_10ms MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_10ms IS 'the last tick of live_10ms';
COMMENT ON SEQUENCE idgen_private.live_1s IS
    'the last position of layouts with ticks of 100 ms or more';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1s MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1s IS 'the last tick of live_1s';

-- A data-only dump of 0.2.0 sets these two, and would fail without them.
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_v6 MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_v6 IS 'not read; dumps of 0.2.0 set it';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_v7 MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_v7 IS 'not read; dumps of 0.2.0 set it';

-- It has the name and the form of the extension's mark, so that the extension's dumps set it.
-- Here it is only a floor. The generator never raises it, but a move from another database does.
CREATE SEQUENCE IF NOT EXISTS idgen_private.mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.mark IS
    'a time that no ID from elsewhere has reached, and below which none is generated, as Unix ms << 20';

-- Any role can SET a setting that no library defines, and an owner who is no superuser cannot store one
-- with ALTER DATABASE. So the owner's choices are kept here.
CREATE SEQUENCE IF NOT EXISTS idgen_private.node MINVALUE -9223372036854775808;
COMMENT ON SEQUENCE idgen_private.node IS
    'the node of snowflake_configure(): dc in the upper 32 bits, worker in the lower; -1 is unset';
-- A clone has its original's key, so this one too must be out of a subscription's reach.
COMMENT ON SEQUENCE idgen_private.live_node IS
    'the same node XOR the key of the database that it belongs to';
CREATE SEQUENCE IF NOT EXISTS idgen_private.max_lead MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.max_lead IS 'max_lead of snowflake_configure(), in ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.max_clock_skew MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.max_clock_skew IS
    'max_clock_skew of snowflake_configure(), in ms';

-- Any role could hold an advisory lock, and ANALYZE takes this kind of lock on a table. So does
-- COMMENT on a view, which is why an update leaves this one alone.
DO $$
BEGIN
    IF to_regclass('idgen_private.turn') IS NULL THEN
        CREATE VIEW idgen_private.turn AS SELECT;
        COMMENT ON VIEW idgen_private.turn IS 'locked by whoever moves a counter to another tick';
    END IF;
END
$$;

CREATE FUNCTION idgen_private.durable_counters() RETURNS regclass[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY['idgen_private.counter_1ms'::regclass, 'idgen_private.counter_1ms_narrow'::regclass,
             'idgen_private.counter_10ms'::regclass, 'idgen_private.counter_1s'::regclass];
COMMENT ON FUNCTION idgen_private.durable_counters IS 'the durable sequence of each counter';

CREATE FUNCTION idgen_private.live_counters() RETURNS regclass[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY['idgen_private.live_1ms'::regclass, 'idgen_private.live_1ms_narrow'::regclass,
             'idgen_private.live_10ms'::regclass, 'idgen_private.live_1s'::regclass];
COMMENT ON FUNCTION idgen_private.live_counters IS 'the live sequence of each counter, in the same order';

CREATE FUNCTION idgen_private.snowflake_counters() RETURNS regclass[]
LANGUAGE sql VOLATILE
RETURN idgen_private.durable_counters()
       || CASE WHEN NOT pg_is_in_recovery() THEN idgen_private.live_counters() END;
COMMENT ON FUNCTION idgen_private.snowflake_counters IS
    'both sequences of each counter, or on a standby the one that it has';

-- Layouts that share a counter share its rate, and can push each other ahead of the clock within
-- max_lead. So those that are least alike are kept apart. Stored IDs depend on this choice.
CREATE FUNCTION idgen_private.counter_number(layout idgen_private.layout_fields) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (layout).tick_ms >= 100 THEN 4 WHEN (layout).tick_ms > 1 THEN 3
            WHEN (layout).sequence_bits < 12 THEN 2 ELSE 1 END;
COMMENT ON FUNCTION idgen_private.counter_number IS 'the place of a layout''s counter in those lists';

CREATE FUNCTION idgen_private.layout_counter(layout idgen_private.layout_fields) RETURNS regclass
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (idgen_private.live_counters())[idgen_private.counter_number(layout)];
COMMENT ON FUNCTION idgen_private.layout_counter IS 'the live counter of all nodes of a layout';

CREATE FUNCTION idgen_private.durable_counter(layout idgen_private.layout_fields) RETURNS regclass
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (idgen_private.durable_counters())[idgen_private.counter_number(layout)];
COMMENT ON FUNCTION idgen_private.durable_counter IS 'the durable counter of all nodes of a layout';

CREATE FUNCTION idgen_private.mark_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN coalesce(pg_sequence_last_value('idgen_private.mark') >> 20, 0);
COMMENT ON FUNCTION idgen_private.mark_ms IS 'the time below which no ID is generated';

-- By default nothing is borrowed. A data-only restore sets the counters back, and the IDs that a
-- burst had taken from the future would then come again.
CREATE FUNCTION idgen_private.max_lead_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN coalesce(pg_sequence_last_value('idgen_private.max_lead'), 0);
COMMENT ON FUNCTION idgen_private.max_lead_ms IS 'how far a burst may borrow ahead of the clock';

CREATE FUNCTION idgen_private.max_skew_ms() RETURNS bigint
LANGUAGE sql VOLATILE
RETURN coalesce(pg_sequence_last_value('idgen_private.max_clock_skew'), 86400000);
COMMENT ON FUNCTION idgen_private.max_skew_ms IS 'how far the clock may be behind the last ID';

CREATE FUNCTION idgen_private.packed_node(dc integer, worker integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (dc::bigint << 32) | (worker & 4294967295);
COMMENT ON FUNCTION idgen_private.packed_node IS 'a node as one number, which is set in one step';

CREATE FUNCTION idgen_private.packed_dc(node bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (node >> 32)::integer;
COMMENT ON FUNCTION idgen_private.packed_dc IS 'the dc of a packed node';

CREATE FUNCTION idgen_private.packed_worker(node bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ((node << 32) >> 32)::integer;
COMMENT ON FUNCTION idgen_private.packed_worker IS 'the worker of a packed node';

CREATE FUNCTION idgen_private.require_owner(func text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_private');
BEGIN
    IF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only a superuser or the owner of pg_idgen, %s, may call %s',
                             owner, func),
            HINT = 'It affects every user of the database.';
    END IF;
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING
            MESSAGE = format('cannot execute %s in a read-only transaction', func);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.require_owner IS
    'refuses a change of the state by another role than its owner, or in a read-only transaction';

-- What tells a database from one that was restored from its dump, or copied from it as a template.
--
-- A random token is kept in a materialized view. WAL and pg_upgrade bring its row along, but a dump
-- and a subscription do not. A copy from a template has the row, and another OID. The token and the
-- OID make the database's key, and a stored node counts only if it was sealed with that key.

CREATE FUNCTION idgen_private.database_oid() RETURNS oid
LANGUAGE sql STABLE RETURN (SELECT oid FROM pg_database WHERE datname = current_database());
COMMENT ON FUNCTION idgen_private.database_oid IS 'the OID of this database';

CREATE FUNCTION idgen_private.token_row(OUT token bigint, OUT key bigint, OUT node bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    here oid := idgen_private.database_oid();
BEGIN
    SELECT kept.token, kept.token # hashint8extended(here::bigint, 0),
           CASE WHEN kept.database = here THEN kept.node END
    INTO token, key, node FROM idgen_private.token AS kept;
    -- Rolling the block back frees the view's lock at once, and keeps the results.
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    -- The second is for a view that was never filled, as after a restore of the schema alone.
    WHEN SQLSTATE 'IDUND' OR object_not_in_prerequisite_state THEN
        RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.token_row IS
    'this database''s token, its key, and the last node that was committed for it';

-- The key never changes once there is one. So the planner may call this once for a connection, and
-- no ID pays for it. A connection that got NULL takes the longer way, through stored_node().
CREATE FUNCTION idgen_private.database_key() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (idgen_private.token_row()).key;
END
$$;
COMMENT ON FUNCTION idgen_private.database_key IS 'a random number that no other database has';

-- A clone has the same key, and so the address counts too.
CREATE FUNCTION idgen_private.fingerprint() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN 9223372036854775807 & hashtextextended(
        concat_ws(' ', inet_server_addr(), current_setting('port')),
        coalesce(idgen_private.database_key(),
                 (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint
                 + idgen_private.database_oid()::bigint));
END
$$;
COMMENT ON FUNCTION idgen_private.fingerprint IS
    'a number that keeps this database''s IDs apart from those of another with the same node';

-- A data-only restore overwrites both sequences, a subscription overwrites one, and a standby or a
-- crash is left without the other. The view's copy of the node then serves.
CREATE FUNCTION idgen_private.stored_node() RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN pg_is_in_recovery() THEN coalesce(node, -1)
                WHEN pg_sequence_last_value('idgen_private.live_node') # key = claimed THEN claimed
                ELSE coalesce(node, -1) END
    FROM idgen_private.token_row(), pg_sequence_last_value('idgen_private.node') AS claimed
$$;
COMMENT ON FUNCTION idgen_private.stored_node IS
    'the node of snowflake_configure(), packed, if it was given to this database';

-- A REFRESH keeps the token, so a script that refreshes every such view does no harm.
CREATE FUNCTION idgen_private.refreshed_token(OUT token bigint, OUT database oid, OUT node bigint)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(token, uuid_hash_extended(gen_random_uuid(), 0)),
           idgen_private.database_oid(), idgen_private.stored_node()
    FROM idgen_private.token_row()
$$;
COMMENT ON FUNCTION idgen_private.refreshed_token IS 'the row of idgen_private.token';

DO $$
BEGIN
    IF to_regclass('idgen_private.token') IS NULL THEN
        CREATE MATERIALIZED VIEW idgen_private.token AS
        SELECT * FROM idgen_private.refreshed_token() WITH NO DATA;
    END IF;
    IF to_regclass('idgen_private.token_key') IS NULL THEN
        CREATE UNIQUE INDEX token_key ON idgen_private.token (token);
    END IF;
END
$$;
COMMENT ON MATERIALIZED VIEW idgen_private.token IS
    'a random number that no dump carries, and a copy of this database''s node';

CREATE FUNCTION idgen_private.ensure_token() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (idgen_private.token_row()).token IS NULL THEN
        REFRESH MATERIALIZED VIEW idgen_private.token;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.ensure_token IS 'gives the database a token, unless it has one';

-- The turn keeps a repair from undoing a snowflake_configure() that runs at the same time.
CREATE FUNCTION idgen_private.seal_node(node bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
    node := coalesce(node, idgen_private.stored_node());
    PERFORM setval('idgen_private.live_node', node # (idgen_private.token_row()).key),
            setval('idgen_private.node', node);
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.seal_node IS
    'puts a packed node into both sequences, or with NULL the one that is stored';

CREATE FUNCTION idgen_private.repair_seal() RETURNS void
LANGUAGE sql VOLATILE
RETURN CASE WHEN idgen_private.database_key() IS NOT NULL
             AND (pg_sequence_last_value('idgen_private.live_node') # idgen_private.database_key()
                  = pg_sequence_last_value('idgen_private.node')) IS NOT TRUE
            THEN idgen_private.seal_node(NULL) END;
COMMENT ON FUNCTION idgen_private.repair_seal IS
    'lets calls take the short way again after a restore, a crash or a failover';

CREATE FUNCTION idgen_private.store_node(node bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.ensure_token();
    -- An ALTER SEQUENCE gives the sequence a new file, in which a crash brings back the node of that time.
    IF (SELECT relpersistence = 'u' AND relfilenode <> oid FROM pg_class
        WHERE oid = 'idgen_private.live_node'::regclass) THEN
        ALTER SEQUENCE idgen_private.live_node RESTART;
    END IF;
    PERFORM idgen_private.seal_node(node);
    -- The first form holds up no reader, but needs a temporary table.
    IF has_database_privilege(current_database(), 'TEMPORARY') THEN
        REFRESH MATERIALIZED VIEW CONCURRENTLY idgen_private.token;
    ELSE
        REFRESH MATERIALIZED VIEW idgen_private.token;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.store_node IS 'stores a packed node for this database';

-- From one position to the next.
--
-- A call is one nextval. Its position serves if it lies in the clock's tick or a later one, and its
-- number is below the tick's capacity. Otherwise the caller jumps: it sets the counter to the start
-- of a later tick. That must never take the counter back, though others call nextval meanwhile.
-- So no tick uses more than a quarter of its 2^20 numbers, jumps take turns, and each lands at
-- least 2^19 beyond what it has just read. Calls that run off the end of a tick fall into that gap,
-- and then wait for their own turn. To overtake a jump, 2^18 calls would have to fail between its read
-- and its setval, which are in one expression.
--
-- A jump writes its tick to the durable counter before it moves the live one. So the WAL record that
-- covers an ID comes before the commit of any row that holds it. pg_dump reads sequences after it takes
-- its snapshot. The two counters can disagree, and then the later one wins:
--
-- - The durable one is later after a crash, a failover, a restore or a cancelled jump. The live one is
--   then moved to the end of the durable one's tick.
-- - The live one is later after a subscription has overwritten the durable one. The next jump writes
--   the durable one again.

CREATE FUNCTION idgen_private.clock_us() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint;
COMMENT ON FUNCTION idgen_private.clock_us IS 'the clock, in Unix microseconds';

-- This spares date_part, which parses the name of its unit in each call.
CREATE FUNCTION idgen_private.is_clock_ms(ms bigint) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN date_bin('1 millisecond', clock_timestamp(), 'epoch')
       = timestamptz 'epoch' + interval '1 millisecond' * ms;
COMMENT ON FUNCTION idgen_private.is_clock_ms IS 'whether the clock is in this Unix millisecond';

CREATE FUNCTION idgen_private.tick_start(ms bigint, epoch_ms bigint, tick_ms integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ms - ((ms - epoch_ms) % tick_ms + tick_ms) % tick_ms;
COMMENT ON FUNCTION idgen_private.tick_start IS 'the start of the tick that holds a time';

-- The scattered part is the same everywhere, and keeps id % n even under slow traffic. The offset is
-- this database's own. It keeps two that have one node by mistake apart, while each makes fewer IDs
-- in a tick than their offsets differ by. A long tick skips fewer numbers.
CREATE FUNCTION idgen_private.quiet_start(tick bigint, tick_ms integer, capacity integer)
RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (hashint8(tick) & 255 & (greatest(capacity / 16, 1) - 1))
     + idgen_private.fingerprint() % greatest(capacity / CASE WHEN tick_ms <= 10 THEN 2 ELSE 16 END, 1);
COMMENT ON FUNCTION idgen_private.quiet_start IS 'the first sequence number of a quiet tick';

-- pg_sleep waits for the wall clock, so it would never return while that stands still, and a step
-- back prolongs it. Watching the clock instead costs little for the millisecond of most layouts.
CREATE FUNCTION idgen_private.wait_for_clock(duration_us bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start bigint := idgen_private.clock_us();
    passed bigint;
BEGIN
    FOR look IN 1..20000 LOOP
        passed := idgen_private.clock_us() - start;
        EXIT WHEN passed < 0 OR passed >= duration_us;
        IF passed > 0 AND duration_us > 1000 THEN
            PERFORM pg_sleep((duration_us - passed) / 1000000::float8);
            EXIT;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.wait_for_clock IS
    'lets some time pass, unless the clock stands still or steps back';

CREATE FUNCTION idgen_private.refuse_tick(layout idgen_private.layout_fields, ms bigint)
RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.layout_tick(layout, ms);
    PERFORM idgen_private.refuse_ms(ms, 0, 8796093020207, 'the generator');
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_tick IS
    'raises the error for a time that the layout, or else a counter, has no room for';

CREATE FUNCTION idgen_private.refuse_skew(clock_ms bigint, ahead_ms bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the clock (%s) is too far behind the last ID (%s)',
                         idgen_private.printed_ms(clock_ms), idgen_private.printed_ms(ahead_ms)),
        HINT = format('The clock may be at most %s ms behind. Correct the clock or raise '
                      'max_clock_skew with snowflake_configure(). If the clock is right and was '
                      'once ahead, the owner can call snowflake_reset().',
                      idgen_private.max_skew_ms());
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_skew IS
    'raises the error for a clock beyond max_clock_skew';

-- No layout has a number as high as 2^18. Calls of 0.2.0 that run on during an update take their IDs
-- from the durable counter, and so they too keep out of the tick.
CREATE FUNCTION idgen_private.close_tick(counter regclass, tick bigint) RETURNS bigint
LANGUAGE sql VOLATILE RETURN setval(counter, (tick << 20) + 262144) >> 20;
COMMENT ON FUNCTION idgen_private.close_tick IS 'sets a counter past the last position of a tick';

-- Since PostgreSQL 19 the durable counter may hold a publisher's value, even if the subscription is gone.
-- After a failover, the last commit that was replayed tells how far this database's own IDs had come.
CREATE FUNCTION idgen_private.last_replayed_ms() RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN current_setting('server_version_num')::integer >= 190000
                THEN extract(epoch FROM pg_last_xact_replay_timestamp()) * 1000 END;
EXCEPTION WHEN OTHERS THEN
    -- A managed service may refuse that function, and a failover must not fail an insert.
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.last_replayed_ms IS 'the time of the last commit before a promotion';

-- A live counter that is new or was lost is in tick 0. It leaves that before its first jump, which
-- latest.sql relies on.
CREATE FUNCTION idgen_private.tick_to_pass(durable regclass, live_tick bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    durable_tick bigint := pg_sequence_last_value(durable) >> 20;
    clock_ms bigint := idgen_private.clock_us() / 1000;
    latest_ms bigint := clock_ms + idgen_private.max_skew_ms() - 1000;
    is_subscribed boolean := EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = durable);
    replayed_ms bigint := idgen_private.last_replayed_ms();
BEGIN
    IF live_tick > 0 THEN
        -- A publisher's wrong clock must not fail this database's inserts.
        RETURN CASE WHEN is_subscribed AND durable_tick > latest_ms THEN live_tick ELSE durable_tick END;
    END IF;
    RETURN greatest(durable_tick, 1, CASE WHEN replayed_ms <= latest_ms THEN replayed_ms END,
                    CASE WHEN is_subscribed THEN clock_ms END);
END
$$;
COMMENT ON FUNCTION idgen_private.tick_to_pass IS
    'the last tick that may have been used, for a live counter that was lost or is behind its durable one';

-- `drawn` is the caller's own nextval of the counter, which it could not use without these checks.
-- This runs with its caller's rights, so it moves nothing for an ordinary role that calls it directly.
--
-- A wait for the turn is short and no part of the caller's own locking, so lock_timeout is off.
CREATE FUNCTION idgen_private.step(
    counter regclass, drawn bigint, capacity integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    tick_ms CONSTANT integer := layout.tick_ms;
    epoch_ms CONSTANT bigint := layout.epoch_ms;
    -- Positions end in September 2248, as the extension's do.
    last_ms CONSTANT bigint := least(
        8796093020207, epoch_ms + (1::bigint << least(layout.time_bits, 50)) * tick_ms - 1);
    mark_ms CONSTANT bigint := idgen_private.mark_ms();
    clock_us bigint := idgen_private.clock_us();
    clock_tick bigint := idgen_private.tick_start(clock_us / 1000, epoch_ms, tick_ms);
    -- An ID need be no later than its call. Were that the clock after each wait, a crowd of callers
    -- could keep each other waiting.
    earliest CONSTANT bigint := greatest(clock_tick, mark_ms);
    tick bigint;
    excess_us bigint;
    waited_for bigint := 0;
    durable CONSTANT regclass := idgen_private.durable_counter(layout);
    live_tick bigint;
    used_tick bigint;
    jumped bigint;
    tries integer := 0;
BEGIN
    IF clock_tick NOT BETWEEN greatest(epoch_ms, 0) AND last_ms THEN
        PERFORM idgen_private.refuse_tick(layout, clock_us / 1000);
    END IF;
    LOOP
        tick := drawn >> 20;
        IF greatest(tick, mark_ms) > clock_us / 1000
           AND greatest(tick, mark_ms) - clock_us / 1000 > idgen_private.max_skew_ms() THEN
            PERFORM idgen_private.refuse_skew(clock_us / 1000, greatest(tick, mark_ms));
        END IF;
        IF tick BETWEEN earliest AND last_ms AND (tick - epoch_ms) % tick_ms = 0
           AND drawn & 1048575 < capacity AND pg_sequence_last_value(durable) >> 20 >= tick THEN
            RETURN drawn;
        END IF;

        -- The first tick that is clear of the counter and the mark, or the clock's if later.
        tick := greatest(clock_tick, tick_ms + idgen_private.tick_start(
            greatest((drawn + 524288) >> 20, mark_ms - 1), epoch_ms, tick_ms));
        IF tick > clock_tick THEN
            IF tick > last_ms THEN
                PERFORM idgen_private.refuse_tick(layout, tick);
            END IF;
            -- One tick of waiting for each tick that is borrowed keeps the lead from growing.
            excess_us := 1000 * (tick - least(idgen_private.max_lead_ms(),
                                              idgen_private.max_skew_ms())) - clock_us;
            IF excess_us > 0 AND tick > waited_for THEN
                PERFORM idgen_private.wait_for_clock(least(excess_us, 1000 * tick_ms));
                waited_for := tick;
            END IF;
        END IF;

        tries := tries + 1;
        BEGIN
            -- Whoever has the turn is usually nearly done, and its jump will serve here too. A
            -- queue hands the lock to processes that are asleep, so it is the last resort.
            IF tries <= 3 THEN
                LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
            ELSE
                LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
            END IF;
            -- The clock has moved on during the wait. It is believed for a second beyond the
            -- reading that was checked.
            clock_us := least(idgen_private.clock_us(), clock_us + 1000000);
            clock_tick := idgen_private.tick_start(
                least(clock_us / 1000, last_ms), epoch_ms, tick_ms);
            tick := greatest(tick, clock_tick);
            live_tick := coalesce(pg_sequence_last_value(counter) >> 20, 0);
            used_tick := CASE WHEN live_tick = 0 OR pg_sequence_last_value(durable) >> 20 > live_tick
                              THEN idgen_private.tick_to_pass(durable, live_tick) END;
            IF used_tick > live_tick THEN
                live_tick := idgen_private.close_tick(counter, used_tick);
            ELSIF tick > live_tick THEN
                used_tick := idgen_private.close_tick(durable, tick);
                -- The numbers start at 0 if the caller has run off the end of the tick before, since
                -- this tick is then likely to need them all.
                jumped := CASE WHEN pg_sequence_last_value(counter) + 524288 < tick << 20 THEN setval(
                    counter, (tick << 20) + CASE
                        WHEN tick * 1000 > clock_us THEN 0
                        WHEN drawn & 1048575 >= capacity AND drawn >> 20 >= tick - tick_ms THEN 0
                        ELSE idgen_private.quiet_start(tick, tick_ms, capacity) END) END;
            END IF;
            -- Rolling the block back frees the lock at once, and does not undo setval.
            RAISE SQLSTATE 'IDUND';
        EXCEPTION WHEN SQLSTATE 'IDUND' OR lock_not_available THEN
            IF jumped IS NOT NULL THEN
                RETURN jumped;
            END IF;
        END;

        -- Another caller has had the turn. The clock is read last, so that it never seems behind.
        drawn := nextval(counter);
        clock_us := idgen_private.clock_us();
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.step IS
    'a position above every earlier one of a counter, in a tick that is not before the clock''s';

-- The node of snowflake_next(): pg_idgen.dc and pg_idgen.worker where they are set, and otherwise
-- what snowflake_configure() has stored.

-- No library checks these settings as they are set, so they are read here as the server reads an
-- integer setting: a leading 0 means octal, and 0x hexadecimal.
CREATE FUNCTION idgen_private.node_setting(field text, stored integer) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given text := btrim(current_setting('pg_idgen.' || field, true), E' \t\r\n');
    digits text;
    number bigint;
BEGIN
    IF given IS NULL OR given IN ('', '-1') THEN
        RETURN nullif(stored, -1);
    ELSIF given ~ '^[+]?(?:0|[1-9][0-9]{0,9})$' THEN
        number := given::bigint;
    ELSIF given ~* '^[+]?0x[0-9a-f]{1,8}$' THEN
        number := ('x' || lpad(substring(given FROM '[xX](.*)'), 16, '0'))::bit(64)::bigint;
    ELSIF given ~ '^[+]?0[0-7]{1,11}$' THEN
        digits := reverse(ltrim(given, '+'));
        number := (SELECT sum(substr(digits, place + 1, 1)::bigint << (3 * place))
                   FROM generate_series(0, length(digits) - 1) AS place);
    END IF;
    IF number <= 2147483647 THEN
        RETURN number;
    END IF;
    RAISE invalid_parameter_value USING
        MESSAGE = format('invalid value for parameter "pg_idgen.%s": "%s"',
                         field, left(given, 100)),
        HINT = 'Give a whole number from 0 to 2147483647, or -1 for unset.';
END
$$;
COMMENT ON FUNCTION idgen_private.node_setting IS
    'the number in pg_idgen.dc or pg_idgen.worker, or else the stored one; NULL if neither is set';

-- A number that the layout has no field for is refused, not dropped: it may be all that tells two
-- servers apart.
CREATE FUNCTION idgen_private.node_field(field text, number integer, bits integer) RETURNS integer
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF number IS NULL AND bits > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('pg_idgen.%s is not set', field),
            HINT = 'Give each writable database its own node with snowflake_configure(dc, worker), '
                   'or call snowflake_next(dc, worker). A restored dump and a copy from a template '
                   'do not keep their original''s node.';
    ELSIF number::bigint >> bits <> 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('pg_idgen.%s %s is out of range', field, number),
            HINT = CASE bits
                   WHEN 0 THEN format('This layout has no %s field and allows only 0.', field)
                   ELSE format('This layout allows 0 to %s.', (1::bigint << bits) - 1) END
                   || ' Change the setting, or pass the node as arguments.';
    END IF;
    RETURN coalesce(number, 0);
END
$$;
COMMENT ON FUNCTION idgen_private.node_field IS 'a node setting, checked against its field';

CREATE FUNCTION idgen_private.server_node(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored bigint := idgen_private.stored_node();
BEGIN
    RETURN idgen_private.packed_node(
        idgen_private.node_field(
            'dc', idgen_private.node_setting('dc', idgen_private.packed_dc(stored)),
            layout.dc_bits),
        idgen_private.node_field(
            'worker', idgen_private.node_setting('worker', idgen_private.packed_worker(stored)),
            layout.worker_bits));
END
$$;
COMMENT ON FUNCTION idgen_private.server_node IS
    'the node that snowflake_next would take from the settings, packed, or its error';

-- The usual cases at a fraction of that cost: neither setting is there, or both are small numbers.
CREATE FUNCTION idgen_private.small_setting(name text) RETURNS integer
LANGUAGE sql STABLE
RETURN array_position(
    '{0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,'
    '16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31}'::text[],
    current_setting(name, true) COLLATE "C") - 1;
COMMENT ON FUNCTION idgen_private.small_setting IS 'a setting that reads 0 to 31, else NULL';

-- Another database's seal gives a random number, which no layout has room for.
CREATE FUNCTION idgen_private.usual_node() RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN nullif(current_setting('pg_idgen.worker', true), '') IS NULL
                 AND nullif(current_setting('pg_idgen.dc', true), '') IS NULL
            THEN pg_sequence_last_value('idgen_private.live_node') # idgen_private.database_key()
            ELSE idgen_private.packed_node(idgen_private.small_setting('pg_idgen.dc'),
                                           idgen_private.small_setting('pg_idgen.worker')) END;
COMMENT ON FUNCTION idgen_private.usual_node IS
    'the node of the settings, packed and not checked; NULL where that takes more work';

CREATE FUNCTION idgen_private.node_from_settings(
    layout @extschema@.snowflake_layout, OUT dc integer, OUT worker integer
)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    node bigint := idgen_private.server_node(idgen_private.layout_fields(layout));
BEGIN
    dc := idgen_private.packed_dc(node);
    worker := idgen_private.packed_worker(node);
END
$$;
COMMENT ON FUNCTION idgen_private.node_from_settings IS
    'the node that snowflake_next(layout) would use, or its error, without generating an ID';

CREATE FUNCTION @extschema@.snowflake_node(
    layout @extschema@.snowflake_layout, OUT dc integer, OUT worker integer, OUT source text
)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT dc, worker, 'settings' FROM idgen_private.node_from_settings(layout)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_node(@extschema@.snowflake_layout) IS
    'the node that snowflake_next would take from this database, and where that number comes from';

CREATE FUNCTION @extschema@.snowflake_node(OUT dc integer, OUT worker integer, OUT source text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT dc, worker, 'settings' FROM idgen_private.node_from_settings('twitter')
$$;
COMMENT ON FUNCTION @extschema@.snowflake_node() IS
    'the node that snowflake_next would take from this database, and where that number comes from';

-- Generating Snowflake IDs. None of these is STRICT: a NULL argument is an error, never a NULL key.
--
-- The functions that generate are SECURITY DEFINER, so that other roles need no right to a counter.
-- To SET search_path would double their cost. Instead, each of their names is qualified and they
-- use no operator. The work is in functions with a RETURN body, whose names are bound as they are
-- created, and which the planner writes into their callers.

CREATE FUNCTION idgen_private.layout_capacity(layout idgen_private.layout_fields) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 << least((layout).sequence_bits, CASE (layout).tick_ms WHEN 1 THEN 12 ELSE 18 END);
COMMENT ON FUNCTION idgen_private.layout_capacity IS 'how many positions of a tick a layout uses';

-- Any role can pass numbers that no layout has. Those that decide how far a counter moves are
-- checked here, and the others only spoil that role's own ID.
CREATE FUNCTION idgen_private.may_draw(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (layout).tick_ms BETWEEN 1 AND 1000 AND (layout).sequence_bits BETWEEN 0 AND 31
   AND (dc >> (layout).dc_bits) | (worker >> (layout).worker_bits) = 0;
COMMENT ON FUNCTION idgen_private.may_draw IS 'whether a layout is sound, and has room for a node';

CREATE FUNCTION idgen_private.refuse_draw(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF num_nulls(dc, worker, layout) > 0 THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('%s must not be null', CASE WHEN dc IS NULL THEN 'dc'
                                                         WHEN worker IS NULL THEN 'worker'
                                                         ELSE 'layout' END),
            HINT = 'Give a value, or call snowflake_next() to take the node from the settings.';
    END IF;
    PERFORM idgen_private.layout_node_bits(layout, dc, worker);
    RAISE invalid_parameter_value USING
        MESSAGE = format('%s are not the numbers of a layout', layout),
        HINT = 'Call snowflake_next with a layout''s text.';
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_draw IS 'raises the error for arguments that give no ID';

CREATE FUNCTION idgen_private.layout_nextval(
    dc integer, worker integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN idgen_private.may_draw(dc, worker, layout)
            THEN nextval(idgen_private.layout_counter(layout))
            ELSE idgen_private.refuse_draw(dc, worker, layout) END;
COMMENT ON FUNCTION idgen_private.layout_nextval IS 'the next value of a layout''s counter';

CREATE FUNCTION idgen_private.layout_position(drawn bigint, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN (idgen_private.clock_us() / 1000 - (layout).epoch_ms) / (layout).tick_ms * (layout).tick_ms
         = (drawn >> 20) - (layout).epoch_ms
         AND (((drawn >> 20) - (layout).epoch_ms) / (layout).tick_ms) >> (layout).time_bits = 0
         AND drawn & 1048575 < idgen_private.layout_capacity(layout)
    THEN drawn
    ELSE idgen_private.step(idgen_private.layout_counter(layout), drawn,
                            idgen_private.layout_capacity(layout), layout) END;
COMMENT ON FUNCTION idgen_private.layout_position IS
    'the value that was taken if it is a position in the clock''s tick, or else one that serves';

CREATE FUNCTION idgen_private.layout_id(
    dc integer, worker integer, taken bigint, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((((taken >> 20) - (layout).epoch_ms) / (layout).tick_ms) << (layout).time_shift)
     | (dc::bigint << (layout).dc_shift) | (worker::bigint << (layout).worker_shift)
     | ((taken & 1048575) << (layout).sequence_shift);
COMMENT ON FUNCTION idgen_private.layout_id IS 'the ID of a node and a position';

CREATE FUNCTION idgen_private.draw(dc integer, worker integer, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    drawn pg_catalog.int8 := idgen_private.layout_nextval(dc, worker, layout);
    taken pg_catalog.int8 := idgen_private.layout_position(drawn, layout);
BEGIN
    RETURN idgen_private.layout_id(dc, worker, taken, layout);
END
$$;
COMMENT ON FUNCTION idgen_private.draw IS 'the next Snowflake ID of a node, in any layout';

CREATE FUNCTION idgen_private.usual_field(number integer, bits integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN number = -1 AND bits = 0 THEN 0 ELSE number END;
COMMENT ON FUNCTION idgen_private.usual_field IS
    'a dc or worker of usual_node, which may be unset where a layout lacks its field';

CREATE FUNCTION idgen_private.draw_as_server(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    dc pg_catalog.int4 := idgen_private.usual_field(idgen_private.packed_dc(node), layout.dc_bits);
    worker pg_catalog.int4 := idgen_private.usual_field(
        idgen_private.packed_worker(node), layout.worker_bits);
BEGIN
    IF idgen_private.may_draw(dc, worker, layout) THEN
        RETURN idgen_private.draw(dc, worker, layout);
    END IF;
    PERFORM idgen_private.repair_seal();
    -- A NULL layout has no node, and is for draw() to refuse.
    node := coalesce(idgen_private.server_node(layout), 0);
    RETURN idgen_private.draw(
        idgen_private.packed_dc(node), idgen_private.packed_worker(node), layout);
END
$$;
COMMENT ON FUNCTION idgen_private.draw_as_server IS 'the next Snowflake ID of the settings'' node';

-- The default layout, with its numbers written out.

CREATE FUNCTION idgen_private.twitter_nextval(dc integer, worker integer) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN (dc | worker) >> 5 = 0 THEN nextval('idgen_private.live_1ms') END;
COMMENT ON FUNCTION idgen_private.twitter_nextval IS
    'the next value of the default layout''s counter; NULL for a node that it has no room for';

CREATE FUNCTION idgen_private.twitter_stepped_id(dc integer, worker integer, drawn bigint)
RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.step(
        idgen_private.layout_counter(idgen_private.layout_preset('twitter')), drawn, 4096,
        idgen_private.layout_preset('twitter'));
BEGIN
    RETURN idgen_private.layout_id(dc, worker, taken, idgen_private.layout_preset('twitter'));
END
$$;
COMMENT ON FUNCTION idgen_private.twitter_stepped_id IS
    'an ID of the default layout, when the value that was taken needs a closer look';

-- 1044480 is the bits of a position that are set only in the gap after a tick's 4096 numbers.
CREATE FUNCTION idgen_private.twitter_serves(drawn bigint) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN drawn & 1044480 = 0 AND ((drawn >> 20) - 1288834974657) >> 41 = 0
       AND idgen_private.is_clock_ms(drawn >> 20);
COMMENT ON FUNCTION idgen_private.twitter_serves IS
    'whether a value of the default layout''s counter is a position in the clock''s tick';

CREATE FUNCTION idgen_private.twitter_id(dc integer, worker integer, drawn bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN idgen_private.twitter_serves(drawn)
    THEN (((drawn >> 20) - 1288834974657) << 22) | (dc << 17) | (worker << 12) | (drawn & 4095)
    WHEN drawn IS NOT NULL THEN idgen_private.twitter_stepped_id(dc, worker, drawn) END;
COMMENT ON FUNCTION idgen_private.twitter_id IS
    'an ID of the default layout, from the value that was taken; NULL if none was';

-- The same for a packed node, which is not unpacked. The masks are 31 << 32 | 31, and 1023 << 12.
CREATE FUNCTION idgen_private.twitter_packed_nextval(node bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE WHEN node | 133143986207 = 133143986207 THEN nextval('idgen_private.live_1ms') END;
COMMENT ON FUNCTION idgen_private.twitter_packed_nextval IS 'twitter_nextval for a packed node';

CREATE FUNCTION idgen_private.twitter_packed_id(node bigint, drawn bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN CASE
    WHEN idgen_private.twitter_serves(drawn)
    THEN (((drawn >> 20) - 1288834974657) << 22) | (((node >> 15) | (node << 12)) & 4190208)
         | (drawn & 4095)
    WHEN drawn IS NOT NULL THEN idgen_private.twitter_stepped_id(
        idgen_private.packed_dc(node), idgen_private.packed_worker(node), drawn) END;
COMMENT ON FUNCTION idgen_private.twitter_packed_id IS 'twitter_id for a packed node';

CREATE FUNCTION @extschema@.snowflake_next(dc integer, worker integer) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    drawn pg_catalog.int8 := idgen_private.twitter_nextval(dc, worker);
BEGIN
    RETURN coalesce(idgen_private.twitter_id(dc, worker, drawn),
                    idgen_private.refuse_draw(dc, worker, idgen_private.layout_preset('twitter')));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer) IS
    'the next Snowflake ID of a node';

CREATE FUNCTION @extschema@.snowflake_next() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    drawn pg_catalog.int8 := idgen_private.twitter_packed_nextval(node);
BEGIN
    RETURN coalesce(idgen_private.twitter_packed_id(node, drawn),
                    idgen_private.draw_as_server(idgen_private.layout_preset('twitter')));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_next() IS
    'the next Snowflake ID of the node in the settings, or else in snowflake_configure()';

-- The planner writes these two into the query, and so parses a constant layout only once.

CREATE FUNCTION @extschema@.snowflake_next(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.draw(dc, worker, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION @extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout) IS
    'the next Snowflake ID of a node';

CREATE FUNCTION @extschema@.snowflake_next(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.draw_as_server(idgen_private.layout_fields(layout));
COMMENT ON FUNCTION @extschema@.snowflake_next(@extschema@.snowflake_layout) IS
    'the next Snowflake ID of the node in the settings, or else in snowflake_configure()';

-- UUIDs from the clock. They share no state: each connection keeps the last time that it used in a
-- setting of its own, and random bits keep connections apart. So a call needs no grant, writes no WAL
-- and leaves lastval() alone.
--
-- The planner inlines uuid_v1, uuid_v6 and uuid_v7, which is most of their speed. It would not do that
-- if they were STRICT.

-- A rollback takes the setting back with it, and RESET ALL leaves it empty.
CREATE FUNCTION idgen_private.uuid_next_time(setting text, clock_count bigint, version bit)
RETURNS bytea
LANGUAGE sql VOLATILE
RETURN int8send(overlay(
    set_config(setting,
               greatest(clock_count, nullif(current_setting(setting, true), '')::bigint + 1, 0)::text,
               false)::bigint::bit(60)
    PLACING version FROM 49 FOR 0)::bigint);
COMMENT ON FUNCTION idgen_private.uuid_next_time IS
    'the first half of a UUID: the clock''s count, or one more than this connection''s last';

-- The time is in ticks of 100 ns since 1582. The clock sequence and the node are random in each
-- value, the node with its multicast bit set.
CREATE FUNCTION idgen_private.uuid_next_v6_digits() RETURNS text
LANGUAGE sql VOLATILE
RETURN encode(
    idgen_private.uuid_next_time(
        'idgen_private.last_v6', (idgen_private.clock_us() + 12219292800000000) * 10, X'6')
    || substr(set_bit(uuid_send(gen_random_uuid()), 80, 1), 9), 'hex');
COMMENT ON FUNCTION idgen_private.uuid_next_v6_digits IS 'the next version 6 UUID, as 32 digits';

CREATE FUNCTION @extschema@.uuid_v6() RETURNS uuid
LANGUAGE sql VOLATILE RETURN idgen_private.uuid_next_v6_digits()::uuid;
COMMENT ON FUNCTION @extschema@.uuid_v6() IS
    'a version 6 UUID: time and a random node, rising within a connection';

-- Version 1 has the same time with its lowest 32 bits first, then the next 16, then the highest 12.
CREATE FUNCTION @extschema@.uuid_v1() RETURNS uuid
LANGUAGE sql VOLATILE
RETURN regexp_replace(idgen_private.uuid_next_v6_digits(),
                      '^(...)(....)(.....)6(...)', '\3\4-\2-1\1')::uuid;
COMMENT ON FUNCTION @extschema@.uuid_v1() IS 'a version 1 UUID: time and a random node';

-- The time is in 4,096ths of a millisecond, as in PostgreSQL's uuidv7(), and 62 bits are random.
CREATE FUNCTION @extschema@.uuid_v7() RETURNS uuid
LANGUAGE sql VOLATILE
RETURN encode(
    idgen_private.uuid_next_time('idgen_private.last_v7', idgen_private.clock_us() * 512 / 125, X'7')
    || substr(uuid_send(gen_random_uuid()), 9), 'hex')::uuid;
COMMENT ON FUNCTION @extschema@.uuid_v7() IS
    'a version 7 UUID: time and random bits, rising within a connection';

CREATE FUNCTION @extschema@.ulid_next() RETURNS text
LANGUAGE sql VOLATILE STRICT RETURN @extschema@.uuid_as_ulid(@extschema@.uuid_v7());
COMMENT ON FUNCTION @extschema@.ulid_next() IS 'a version 7 UUID as a ULID, rising within a connection';

CREATE FUNCTION @extschema@.typeid_next(prefix text) RETURNS text
LANGUAGE sql VOLATILE STRICT RETURN @extschema@.uuid_as_typeid(@extschema@.uuid_v7(), prefix);
COMMENT ON FUNCTION @extschema@.typeid_next(text) IS
    'a version 7 UUID as a TypeID, rising within a connection';

-- Configuring, watching and repairing the generator.

CREATE FUNCTION idgen_private.configured_ms(name text, value interval, most bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms numeric := round(extract(epoch FROM value) * 1000);
BEGIN
    IF ms NOT BETWEEN 0 AND most THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s %s is out of range', name, value),
            HINT = format('It may be 0 to %s ms.', most);
    END IF;
    RETURN ms;
END
$$;
COMMENT ON FUNCTION idgen_private.configured_ms IS 'a limit in milliseconds, checked';

CREATE FUNCTION idgen_private.ms_interval(ms bigint) RETURNS interval
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ms * interval '1 millisecond';
COMMENT ON FUNCTION idgen_private.ms_interval IS 'milliseconds as an interval';

-- NULL leaves a value as it is, so a call without arguments only shows them.
CREATE FUNCTION @extschema@.snowflake_configure(
    INOUT dc integer DEFAULT NULL, INOUT worker integer DEFAULT NULL,
    INOUT max_lead interval DEFAULT NULL, INOUT max_clock_skew interval DEFAULT NULL
)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lead_ms bigint := idgen_private.configured_ms('max_lead', max_lead, 2147483647);
    skew_ms bigint := idgen_private.configured_ms('max_clock_skew', max_clock_skew, 10000000000000);
BEGIN
    IF num_nonnulls(dc, worker, max_lead, max_clock_skew) > 0 THEN
        PERFORM idgen_private.require_owner('snowflake_configure()');
        IF least(dc, worker) < -1 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('%s %s is out of range',
                                 CASE WHEN dc < -1 THEN 'dc' ELSE 'worker' END,
                                 CASE WHEN dc < -1 THEN dc ELSE worker END),
                HINT = 'Give a number from 0 up, or -1 for unset.';
        END IF;
        PERFORM idgen_private.store_node(idgen_private.packed_node(
                    coalesce(dc, idgen_private.packed_dc(idgen_private.stored_node())),
                    coalesce(worker, idgen_private.packed_worker(idgen_private.stored_node()))))
        WHERE num_nonnulls(dc, worker) > 0;
        PERFORM setval('idgen_private.max_lead', lead_ms),
                setval('idgen_private.max_clock_skew', skew_ms);
    END IF;
    SELECT idgen_private.packed_dc(stored.node), idgen_private.packed_worker(stored.node),
           idgen_private.ms_interval(stored.max_lead_ms),
           idgen_private.ms_interval(stored.max_skew_ms)
    INTO dc, worker, max_lead, max_clock_skew FROM idgen_private.stored_state() AS stored;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_configure IS
    'stores this database''s node and limits, and shows them; they take effect before the commit';

CREATE FUNCTION idgen_private.stored_state(
    OUT last_ms bigint, OUT mark_ms bigint, OUT node bigint, OUT max_lead_ms bigint,
    OUT max_skew_ms bigint
)
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT nullif(max(pg_sequence_last_value(counter)) >> 20, 0),
           nullif(idgen_private.mark_ms(), 0), idgen_private.stored_node(),
           idgen_private.max_lead_ms(), idgen_private.max_skew_ms()
    FROM unnest(idgen_private.snowflake_counters()) AS counter
$$;
COMMENT ON FUNCTION idgen_private.stored_state IS 'what the sequences hold, for any role to read';

CREATE FUNCTION idgen_private.status(
    OUT state text, OUT lead_ms bigint, OUT last_id_at timestamptz, OUT mark timestamptz
)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored record := idgen_private.stored_state();
BEGIN
    lead_ms := greatest(
        greatest(stored.last_ms, stored.mark_ms) - idgen_private.clock_us() / 1000, 0);
    state := CASE WHEN pg_is_in_recovery() THEN 'standby'
                  WHEN lead_ms > stored.max_skew_ms THEN 'failing'
                  WHEN lead_ms > stored.max_lead_ms + 1000 THEN 'clock behind'
                  ELSE 'ok' END;
    last_id_at := idgen_private.from_unix_ms(stored.last_ms);
    mark := idgen_private.from_unix_ms(greatest(stored.last_ms + 1, stored.mark_ms));
END
$$;
COMMENT ON FUNCTION idgen_private.status IS 'the row behind snowflake_status';

-- The installer runs the statement below as CREATE OR REPLACE, which must not overwrite a user's view.
DO $$
BEGIN
    IF strpos(pg_get_viewdef(to_regclass('@extschema@.snowflake_status')), 'idgen_private.') = 0 THEN
        RAISE duplicate_table USING
            MESSAGE = 'view @extschema@.snowflake_status exists, and is not that of pg_idgen',
            HINT = 'Rename or drop it.';
    END IF;
END
$$;

-- Nothing is counted here. Those columns are NULL, so that a view on this one suits both editions.
CREATE VIEW @extschema@.snowflake_status AS
SELECT state, lead_ms * interval '1 millisecond' AS lead, last_id_at, mark,
       NULL::bigint AS reservations, NULL::bigint AS clock_steps_back,
       NULL::timestamptz AS last_step_back_at, NULL::interval AS last_step_back,
       NULL::bigint AS waits, NULL::interval AS waited
FROM idgen_private.status();
COMMENT ON VIEW @extschema@.snowflake_status IS
    'the lead of Snowflake IDs over the clock, and a time that none has reached';

-- Counters come down only as far as a sound clock could have taken them, so those that the wrong
-- clock never touched keep every promise.
CREATE FUNCTION @extschema@.snowflake_reset(force boolean) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ceiling_ms bigint;
    furthest_ms bigint;
    status record := idgen_private.status();
BEGIN
    PERFORM idgen_private.require_owner('snowflake_reset()');
    IF NOT force AND status.state <> 'failing' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the generator needs no reset: it is only %s ms ahead of the clock',
                             status.lead_ms),
            HINT = 'If the clock is behind, a reset repeats IDs. If it was ahead, the gap closes by '
                   'itself. To reset all the same, run SELECT snowflake_reset(force => true).';
    END IF;
    ceiling_ms := idgen_private.clock_us() / 1000 + 1000
                  + least(idgen_private.max_lead_ms(), idgen_private.max_skew_ms());
    BEGIN
        LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
        SELECT max(ms), max(setval(state, ceiling_ms << 20)) >> 20 INTO furthest_ms, ceiling_ms
        FROM unnest(idgen_private.snowflake_counters() || 'idgen_private.mark'::regclass) AS state,
             LATERAL (SELECT pg_sequence_last_value(state) >> 20) AS last (ms)
        WHERE ms > ceiling_ms;
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    IF furthest_ms IS NULL THEN
        RAISE WARNING 'no counter was ahead of the clock, so none was reset';
        RETURN;
    END IF;
    RAISE WARNING USING
        MESSAGE = format('the counters were moved back from %s to %s',
                         idgen_private.printed_ms(furthest_ms),
                         idgen_private.printed_ms(ceiling_ms)),
        DETAIL = 'New IDs are lower than those generated while the clock was ahead, and may repeat '
                 'them when the clock reaches their time.',
        HINT = 'Find those rows with id >= snowflake_floor(now() + interval ''1 minute'') and give '
               'them new keys. Call snowflake_reset() in each database that generated IDs meanwhile.';
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset(boolean) IS
    'with force, gives up counters in the future even while generation works (owner only)';

CREATE FUNCTION @extschema@.snowflake_reset() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_reset(false)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset() IS
    'gives up counters that a wrong clock left so far in the future that generation fails, at the '
    'risk of repeats (owner only)';

-- A dump holds this edition's own objects among the users'. To restore it beside the extension they
-- must be left out, and this says which they are in the list that pg_restore --list prints. That
-- names a function by its arguments' types, and its comment and grants by their names as well.
CREATE FUNCTION idgen_private.dump_entries() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
    WITH home AS (
        SELECT pg_namespace.oid, nspname
        FROM pg_type JOIN pg_namespace ON pg_namespace.oid = typnamespace
        WHERE pg_type.oid = '@extschema@.snowflake_layout'::regtype
    ), func AS (
        SELECT pg_proc.oid, proname, proargtypes,
               CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END AS kind
        FROM pg_proc JOIN home ON pronamespace = home.oid
        WHERE idgen_private.plain_signature(pg_proc.oid) = ANY (idgen_private.plain_functions())
    ), object (kind, name, commented_kind, commented_name) AS (
        SELECT kind, format('%s(%s)', proname, oidvectortypes(proargtypes)),
               kind, format('%s(%s)', proname, pg_get_function_identity_arguments(oid))
        FROM func
        UNION ALL
        VALUES ('DOMAIN', 'snowflake_layout', 'DOMAIN', 'snowflake_layout'),
               ('DOMAIN', 'snowflake_layout', 'TYPE', 'snowflake_layout'),
               ('TYPE', 'snowflake_decode', 'TYPE', 'snowflake_decode'),
               ('TYPE', 'uuid_decode', 'TYPE', 'uuid_decode'),
               ('VIEW', 'snowflake_status', 'VIEW', 'snowflake_status'),
               ('VIEW', 'snowflake_status', 'TABLE', 'snowflake_status')
    )
    SELECT unnest(ARRAY[format(' %s %s %s ', kind, nspname, name),
                        format(' %s %s %s ', nspname, commented_kind, commented_name)])
    FROM object, home
    UNION
    -- The list names an operator without its types, so only its OID tells it from a user's.
    SELECT unnest(ARRAY[format('; %s %s OPERATOR ', operator.tableoid, operator.oid),
                        format(' %s OPERATOR %s (%s, %s) ', nspname, oprname, oprleft::regtype,
                               oprright::regtype)])
    FROM pg_operator AS operator, home WHERE oprcode IN (SELECT oid FROM func)
    UNION
    SELECT ' idgen_private '
$$;
COMMENT ON FUNCTION idgen_private.dump_entries IS
    'text that marks each line of pg_restore --list which is part of the plain-SQL edition';

-- What nodes.sql keeps. Nothing is lost with it: the next insert makes another hand-over.
DO $$
DECLARE
    command text;
BEGIN
    IF num_nulls(to_regclass('idgen_private.feed_writer'), to_regclass('idgen_private.feed_handed_over'),
                 to_regclass('idgen_private.feed_turn')) = 0 THEN
        RETURN;
    END IF;
    CREATE SEQUENCE IF NOT EXISTS idgen_private.feed_writer MINVALUE 0;
    COMMENT ON SEQUENCE idgen_private.feed_writer IS
        'the node that last wrote to a guarded table: dc in the upper 32 bits, worker in the lower';
    CREATE SEQUENCE IF NOT EXISTS idgen_private.feed_handed_over MINVALUE 0;
    COMMENT ON SEQUENCE idgen_private.feed_handed_over IS
        'the Unix ms that IDs had reached when that node took over';
    CREATE OR REPLACE VIEW idgen_private.feed_turn AS SELECT;
    COMMENT ON VIEW idgen_private.feed_turn IS 'locked by the node that is taking over';

    -- Nobody is handed these, whatever ALTER DEFAULT PRIVILEGES has said.
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::regclass,
                               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = 'idgen_private'::regnamespace AND starts_with(relname, 'feed_')
          AND grantee <> relowner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

-- What the extension and the plain-SQL edition share.

-- Whatever searches the users' tables and functions passes over these.
CREATE FUNCTION idgen_private.working_schemas() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT oid FROM pg_namespace WHERE nspname ~ '^idgen_widen_[0-9_]+$')
$$;
COMMENT ON FUNCTION idgen_private.working_schemas IS 'the schemas in which id_widen makes its copies';

-- Finds the columns whose default generates one of our keys. pg_depend says which functions a
-- default calls, and its printed text says with which arguments. No default is ever evaluated, and
-- no table is locked.

-- The server prints a constant as 3, as '3'::bigint or, under casts, as ((3)::smallint)::integer.
-- A cast to any other type than these could run a user's function, so its result is unknown.
CREATE FUNCTION idgen_private.printed_constant(argument text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT btrim(parts[1], '''')
    FROM regexp_match(
        replace(argument, '::' || pg_typeof(NULL::@extschema@.snowflake_layout), ''),
        '^[(]*((?:''[^'']*'')+|[0-9.]+)'
        '(?:[)]|::(?:smallint|integer|bigint|numeric|text|character varying))*$') AS parts
$$;
COMMENT ON FUNCTION idgen_private.printed_constant IS
    'the value of a printed argument that is a constant, as text; NULL for any other argument';

CREATE FUNCTION idgen_private.printed_integer(argument text) RETURNS integer
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.printed_constant(argument)::numeric::integer;
EXCEPTION WHEN data_exception OR feature_not_supported THEN  -- the latter is for NaN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_integer IS
    'the value of a printed argument that is a constant integer; NULL for any other argument';

-- In the plain-SQL edition a layout is text, as its author spelled it. What these files group,
-- compare or search as text has passed through here.
CREATE FUNCTION idgen_private.spelled_out(layout @extschema@.snowflake_layout)
RETURNS @extschema@.snowflake_layout
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_layout_out(layout)::text::@extschema@.snowflake_layout
$$;
COMMENT ON FUNCTION idgen_private.spelled_out IS 'a layout in its one printed spelling';

CREATE FUNCTION idgen_private.printed_layout(argument text) RETURNS @extschema@.snowflake_layout
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.spelled_out(
        idgen_private.printed_constant(argument)::@extschema@.snowflake_layout);
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_layout IS
    'the value of a printed argument that is a constant layout; NULL for any other argument';

CREATE FUNCTION idgen_private.printed_calls(expression text, func oid)
RETURNS TABLE (arguments jsonb, is_whole boolean)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A token is a string, a name with its schema, or any other single character.
    tokens text[] := ARRAY(
        SELECT token[1]
        FROM regexp_matches(expression, '(?:''[^'']*'')+|(?:"[^"]*"|[[:alnum:]_.])+|.', 'g') token);
    only_casts CONSTANT text := '^(?:[)]::(?:"[^"]*"|[[:alnum:]_. ])+(?:[(][0-9,]+[)])?)*$';
    func_name text;
    parameters text[];
    start integer;
    here integer;
    depth integer;
    given text[];
BEGIN
    SELECT format('%s.%I', pronamespace::regnamespace, proname), coalesce(proargnames, '{}')
    INTO func_name, parameters
    FROM pg_proc WHERE oid = func;

    FOREACH start IN ARRAY array_positions(tokens, func_name) LOOP
        CONTINUE WHEN tokens[start + 1] IS DISTINCT FROM '(';

        -- Splits the text up to the matching parenthesis at the commas of its own level.
        given := ARRAY[''];
        depth := 0;
        here := start + 2;
        WHILE depth > 0 OR tokens[here] <> ')' LOOP
            depth := depth + (tokens[here] IN ('(', '['))::integer
                           - (tokens[here] IN (')', ']'))::integer;
            IF depth = 0 AND tokens[here] = ',' THEN
                given := array_append(given, '');
            ELSE
                given[cardinality(given)] := given[cardinality(given)] || tokens[here];
            END IF;
            here := here + 1;
        END LOOP;
        given := array_remove(given, '');
        CONTINUE WHEN cardinality(given) <> cardinality(parameters);  -- another overload

        SELECT jsonb_object_agg(coalesce(named[1], parameters[place]),
                                coalesce(named[2], btrim(argument)))
        INTO arguments
        FROM unnest(given) WITH ORDINALITY AS each (argument, place),
             regexp_match(argument, '^ ?([a-z_]+) => (.*)$') AS named;
        is_whole := '(' = ALL (tokens[:start - 1])
                    AND array_to_string(tokens[here + 1:], '') ~ only_casts;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.printed_calls IS
    'each call of a function in a printed expression: its arguments by name, and whether it is the '
    'whole expression, casts apart';

CREATE FUNCTION idgen_private.key_generators() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY[
        '@extschema@.snowflake_next()',
        '@extschema@.snowflake_next(@extschema@.snowflake_layout)',
        '@extschema@.snowflake_next(integer, integer)',
        '@extschema@.snowflake_next(integer, integer, @extschema@.snowflake_layout)',
        '@extschema@.uuid_v7()'
    ]::regprocedure[]::oid[]
$$;
COMMENT ON FUNCTION idgen_private.key_generators IS 'the functions that generate ordered keys';

-- One row for each call of a generator, so nearly always one for each column.
--   generator    'snowflake_next' or 'uuid_v7', for which the next four fields are NULL
--   node_source  'constant' for a pair in the default, 'server' for a call without one, and
--                'computed' for a pair of which a half is not a constant
--   dc, worker, layout   NULL where the default does not give them as constants
--   is_whole     whether the column gets the key itself, and not something computed from it
--   owner        the table that has this default: tbl, or for a partition without such a default
--                of its own, the nearest ancestor with one, through which its rows arrive
-- The settings after search_path keep the SQL that the server prints in one spelling.
CREATE FUNCTION idgen_private.key_defaults(only_table regclass DEFAULT NULL)
RETURNS TABLE (
    tbl regclass, col name, attnum smallint, generator name, node_source text, dc integer,
    worker integer, layout @extschema@.snowflake_layout, is_whole boolean, owner regclass
)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET plan_cache_mode = force_custom_plan
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    generators oid[] := idgen_private.key_generators();
    working oid[] := idgen_private.working_schemas();
    lineage oid[] := only_table::oid || ARRAY(SELECT pg_partition_ancestors(only_table)::oid);
BEGIN
    -- The catalog's statistics are stale after a migration, and a join planned on them can take
    -- quadratic time. Subqueries, and OFFSET 0 in the lateral ones, look each row up by its key.
    RETURN QUERY
    WITH RECURSIVE by_domain AS MATERIALIZED (
        SELECT objid AS typ, refobjid AS func,
               (SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = objid) AS expression
        FROM pg_depend
        WHERE classid = 'pg_type'::regclass
          AND refclassid = 'pg_proc'::regclass AND refobjid = ANY (generators)
    ), declared AS MATERIALIZED (
        -- Given no table, pg_get_expr takes no lock. A default names no column, so it needs none.
        SELECT adrelid AS rel, adnum AS num, d.func, pg_get_expr(adbin, 0) AS expression,
               '{r,p,f,v}'::"char"[] AS kinds
        FROM pg_attrdef def, LATERAL (
            SELECT refclassid, refobjid AS func FROM pg_depend
            WHERE classid = 'pg_attrdef'::regclass AND objid = def.oid OFFSET 0) d
        WHERE d.refclassid = 'pg_proc'::regclass AND d.func = ANY (generators)
          AND (only_table IS NULL OR adrelid = ANY (lineage))
        UNION ALL
        -- Indexes, composite types and views also have columns of a domain, but store no new key.
        SELECT attrelid, attnum, func, expression, '{r,p,f}'
        FROM by_domain JOIN pg_attribute ON atttypid = typ AND NOT atthasdef
        WHERE only_table IS NULL OR attrelid = ANY (lineage)
    ), own AS (
        SELECT rel, func, expression,
               (SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum = num) AS col
        FROM declared
        WHERE (SELECT relkind = ANY (kinds) AND NOT pg_is_other_temp_schema(relnamespace)
                      AND relnamespace <> ALL (working)
               FROM pg_class WHERE oid = rel)
    ), reached AS (
        SELECT rel, col, func, expression, rel AS owner FROM own
        UNION ALL
        SELECT child.rel, col, func, expression, owner
        FROM reached parent, LATERAL (
            SELECT inhrelid AS rel FROM pg_inherits WHERE inhparent = parent.rel OFFSET 0) child
        WHERE (only_table IS NULL OR child.rel = ANY (lineage))
          AND (child.rel, col) NOT IN (SELECT rel, col FROM own)
          AND pg_partition_root(child.rel) IS NOT NULL
    ), spelling AS (
        -- Thousands of columns share a few defaults, and each of those is read once.
        SELECT func, expression, (SELECT proname FROM pg_proc WHERE oid = func) AS generator,
               array_agg(rel) AS rels, array_agg(col) AS cols, array_agg(owner) AS owners
        FROM reached
        WHERE only_table IS NULL OR rel = only_table
        GROUP BY func, expression
    ), drawn AS MATERIALIZED (
        SELECT generator, rels, cols, owners, call.is_whole, arguments ? 'dc' AS has_pair,
               idgen_private.printed_integer(arguments ->> 'dc') AS dc,
               idgen_private.printed_integer(arguments ->> 'worker') AS worker,
               CASE WHEN arguments ? 'layout'
                    THEN idgen_private.printed_layout(arguments ->> 'layout')
                    WHEN generator = 'snowflake_next'
                    THEN idgen_private.spelled_out('twitter')
               END::@extschema@.snowflake_layout AS layout
        FROM spelling, idgen_private.printed_calls(expression, func) AS call
    )
    SELECT rel::regclass, col,
           (SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attname = col), generator,
           CASE WHEN num_nulls(dc, worker) = 0 THEN 'constant'
                WHEN has_pair THEN 'computed'
                WHEN generator = 'snowflake_next' THEN 'server' END,
           dc, worker, layout, is_whole, owner::regclass
    FROM drawn, unnest(rels, cols, owners) AS each (rel, col, owner);
END
$$;
COMMENT ON FUNCTION idgen_private.key_defaults IS
    'the columns whose default generates a Snowflake ID or a version 7 UUID, in one table or in all';

-- A column's name as a user gives it. The exact name comes first, then the name as SQL would read it.

CREATE FUNCTION idgen_private.column_named(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names name[] := ARRAY(SELECT attname FROM pg_attribute
                          WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped ORDER BY attnum);
    as_in_sql text[];
BEGIN
    IF col = ANY (names) THEN
        RETURN col;
    END IF;
    BEGIN
        as_in_sql := parse_ident(col);
    EXCEPTION WHEN invalid_parameter_value THEN
        NULL;  -- a name such as "order id" can only be meant exactly
    END;
    IF cardinality(as_in_sql) = 1 AND as_in_sql[1] = ANY (names) THEN
        RETURN as_in_sql[1];
    END IF;
    RAISE undefined_column USING
        MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
        HINT = format('Its columns are: %s.',
                      (SELECT string_agg(quote_ident(each), ', ') FROM unnest(names) each));
END
$$;
COMMENT ON FUNCTION idgen_private.column_named IS
    'the name of the column that a user means, or an error that lists the table''s columns';

-- What users may ask about the defaults that defaults.sql finds.

CREATE FUNCTION idgen_private.snowflake_columns(only_table regclass)
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A default can hold several calls, as in a CASE. What they do not agree on is unknown.
    SELECT tbl, col,
           CASE WHEN count(DISTINCT ROW(dc)) = 1 THEN min(dc) END,
           CASE WHEN count(DISTINCT ROW(worker)) = 1 THEN min(worker) END,
           CASE WHEN count(DISTINCT ROW(layout::text)) = 1 THEN (array_agg(layout))[1] END
    FROM idgen_private.key_defaults(only_table)
    WHERE generator = 'snowflake_next'
    GROUP BY tbl, attnum, col
    ORDER BY tbl::text COLLATE "C", attnum
$$;
COMMENT ON FUNCTION idgen_private.snowflake_columns IS
    'the rows of snowflake_columns() for one table, or with NULL for all';

CREATE FUNCTION @extschema@.snowflake_columns()
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.snowflake_columns(NULL)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_columns() IS
    'each column whose default generates a Snowflake ID, with the node and layout that it names';

CREATE FUNCTION @extschema@.snowflake_layout_of(tbl regclass, col name)
RETURNS @extschema@.snowflake_layout
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted name;
BEGIN
    -- A table that has just been dropped has no columns, and is no mistake of the caller's.
    IF NOT EXISTS (SELECT FROM pg_attribute
                   WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped) THEN
        RETURN NULL;
    END IF;
    wanted := idgen_private.column_named(tbl, col);
    RETURN (SELECT c.layout FROM idgen_private.snowflake_columns(tbl) c WHERE c.col = wanted);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_layout_of(regclass, name) IS
    'the layout in which a column''s default generates Snowflake IDs, or NULL';

-- Takes strong locks on tables that are in use, without failing or stalling their clients.
--
-- A request that waits makes every later client queue behind it. And if one of those holds a lock
-- that is requested next, the server ends that client's transaction after deadlock_timeout. So all
-- locks are taken in one short try, which gives them all back if one cannot be had.

CREATE FUNCTION idgen_private.lock_statement(rel regclass, mode text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN relkind IN ('r', 'p') AND has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
        THEN format('LOCK TABLE ONLY %s IN %s MODE', rel, mode)
        -- LOCK refuses a sequence, and on a view it would take every table under it. Naming the
        -- owner again takes the one relation, and changes nothing.
        WHEN relkind IN ('v', 'm', 'S') AND relpersistence <> 't' AND pg_has_role(relowner, 'USAGE')
        THEN format('ALTER %s %s OWNER TO %s',
                    CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW'
                                 ELSE 'SEQUENCE' END, rel, relowner::regrole) END
    FROM pg_class WHERE oid = rel AND has_schema_privilege(relnamespace, 'USAGE')
$$;
COMMENT ON FUNCTION idgen_private.lock_statement IS
    'the statement that locks one relation, or NULL if the caller may not lock it';

-- No one order suits all clients, so the tries vary it. Views always come first, and a table before
-- its partitions, as in any query. Every second try stops the writers of all tables before it stops
-- any reader, which lets a writer finish the check of its foreign key.
CREATE FUNCTION idgen_private.lock_steps(relations regclass[], modes text[], try integer)
RETURNS TABLE (rel regclass, mode text, statement text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel, step.mode, statement
    FROM unnest(relations, modes) WITH ORDINALITY AS wanted (rel, mode, place),
         LATERAL (SELECT relkind FROM pg_class WHERE oid = rel OFFSET 0) AS class,
         LATERAL (SELECT 1, 'SHARE ROW EXCLUSIVE'
                  WHERE try % 2 = 0 AND wanted.mode = 'ACCESS EXCLUSIVE' AND relkind IN ('r', 'p')
                  UNION ALL
                  SELECT CASE WHEN relkind IN ('v', 'm') THEN 0 ELSE 2 END, wanted.mode
                 ) AS step (pass, mode),
         idgen_private.lock_statement(rel, step.mode) AS statement
    WHERE statement IS NOT NULL
    ORDER BY pass,
             CASE WHEN try > 2 AND pass > 0
                  THEN hashoidextended(coalesce(pg_partition_root(rel), rel), try) END,
             place
$$;
COMMENT ON FUNCTION idgen_private.lock_steps IS 'the lock statements of one try, in their order';

CREATE FUNCTION idgen_private.lock_conflicts(held_mode text, wanted_mode text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT held_mode <> ALL (CASE wanted_mode
        WHEN 'ACCESS EXCLUSIVE' THEN '{SIReadLock}'
        WHEN 'SHARE ROW EXCLUSIVE' THEN '{SIReadLock,AccessShareLock,RowShareLock}'
        ELSE '{SIReadLock,AccessShareLock,RowShareLock,RowExclusiveLock}' END::text[])
$$;
COMMENT ON FUNCTION idgen_private.lock_conflicts IS
    'whether a mode of pg_locks stands in the way of one that LOCK names';

CREATE FUNCTION idgen_private.lock_holders(rel regclass, wanted_mode text) RETURNS SETOF pg_locks
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_locks
    WHERE relation = rel AND granted AND pid IS DISTINCT FROM pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND idgen_private.lock_conflicts(mode, wanted_mode)
$$;
COMMENT ON FUNCTION idgen_private.lock_holders IS 'the locks of others that conflict with a mode';

-- Between two tries, nothing is held and nothing is requested that a client would queue behind.
CREATE FUNCTION idgen_private.lock_await_holders(
    rel regclass, wanted_mode text, pause interval, until timestamptz
) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holders pg_locks[] := ARRAY(SELECT h FROM idgen_private.lock_holders(rel, wanted_mode) h);
    in_the_way text[] := ARRAY(SELECT virtualtransaction FROM unnest(holders));
    stuck integer;
BEGIN
    PERFORM pg_sleep(extract(epoch FROM least(pause, until - clock_timestamp())));
    holders := ARRAY(SELECT h FROM idgen_private.lock_holders(rel, wanted_mode) h
                     WHERE virtualtransaction = ANY (in_the_way));
    IF cardinality(holders) = 0 THEN
        RETURN false;
    END IF;

    SELECT min(pid) INTO stuck FROM unnest(holders)
    WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid));
    IF stuck IS NOT NULL THEN
        RAISE deadlock_detected USING
            MESSAGE = format('process %s has locked %s, and waits for this transaction', stuck, rel),
            HINT = 'Make the call in a transaction of its own.';
    END IF;

    -- Autovacuum gives way only to a request that has waited for deadlock_timeout. This mode
    -- conflicts with its lock, and with no read or write.
    IF EXISTS (SELECT FROM unnest(holders) WHERE mode = 'ShareUpdateExclusiveLock') THEN
        BEGIN
            PERFORM set_config('lock_timeout', idgen_private.lock_wait_until(until), true);
            EXECUTE coalesce(idgen_private.lock_statement(rel, 'SHARE UPDATE EXCLUSIVE'), '');
            RAISE lock_not_available;
        EXCEPTION WHEN lock_not_available THEN
            NULL;
        END;
    END IF;

    WHILE clock_timestamp() < until AND EXISTS (
        SELECT FROM idgen_private.lock_holders(rel, wanted_mode)
        WHERE virtualtransaction = ANY (in_the_way)
    ) LOOP
        PERFORM pg_sleep(0.05);
    END LOOP;
    RETURN true;
END
$$;
COMMENT ON FUNCTION idgen_private.lock_await_holders IS
    'pauses, and then waits at most until a time for the transactions that stood in the way of a '
    'lock; tells whether any of them outlasted the pause';

CREATE FUNCTION idgen_private.lock_wait_until(until timestamptz) RETURNS text
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(ceil(1000 * extract(epoch FROM until - clock_timestamp())), 1)::text
$$;
COMMENT ON FUNCTION idgen_private.lock_wait_until IS 'the lock_timeout that ends at a time';

-- `modes` has SHARE UPDATE EXCLUSIVE, SHARE ROW EXCLUSIVE or ACCESS EXCLUSIVE for each relation.
-- Those that the caller may not lock are passed over. The statements of `then_run` are part of each
-- try, so a lock that they take beyond those cannot stall anyone either.
-- The caller's lock_timeout, or else `patience`, limits all tries together.
CREATE FUNCTION idgen_private.take_locks(
    relations regclass[], modes text[], then_run text[] DEFAULT '{}', patience interval DEFAULT NULL,
    longest_try interval DEFAULT least(current_setting('deadlock_timeout')::interval, '1 s') * 0.4
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz :=
        clock_timestamp() + coalesce(nullif(callers_timeout::interval, '0'), patience);
    try integer := 0;
    length interval := longest_try / 4;
    slow_tries integer := 0;
    ends timestamptz;
    rel regclass;
    mode text;
    statement text;
BEGIN
    LOOP
        try := try + 1;
        ends := NULL;
        BEGIN
            FOR rel, mode, statement IN
                SELECT * FROM idgen_private.lock_steps(relations, modes, try)
                UNION ALL
                SELECT NULL, NULL, unnest(then_run)
            LOOP
                ends := coalesce(ends, least(clock_timestamp() + length, deadline));
                PERFORM set_config('lock_timeout', idgen_private.lock_wait_until(ends), true);
                EXECUTE statement;
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            NULL;
        END;

        -- The clients get as long as they were stopped. If those in the way are done by then, they
        -- were waiting for the try itself, and many short tries find a gap soonest. Slower
        -- transactions need a longer one, and so does a lock of `then_run`, whose holder is unknown.
        IF idgen_private.lock_await_holders(
               rel, mode, length * CASE WHEN rel IS NULL THEN slow_tries + 1 ELSE 1 END,
               least(clock_timestamp() + least(slow_tries + 1, 10) * interval '1 s', deadline))
           OR rel IS NULL
        THEN
            length := least(length * 2, longest_try);
            slow_tries := slow_tries + 1;
        ELSE
            length := greatest(length / 2, longest_try / 40);
        END IF;
        IF clock_timestamp() >= deadline THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not lock %s in time', coalesce(rel::text, 'a table')),
                HINT = 'Call again later, or with a higher lock_timeout. Long transactions show in '
                       'pg_stat_activity.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.take_locks IS
    'takes a set of locks in short tries, so that no client deadlocks with it or waits long';

-- pg_publication_tables would open and lock each table, so this reads the catalogs under it.
CREATE FUNCTION idgen_private.publications_of(tbl regclass) RETURNS SETOF pg_publication
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lineage oid[] := tbl::oid || ARRAY(SELECT pg_partition_ancestors(tbl)::oid);
    naming oid[] := ARRAY(SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (lineage));
BEGIN
    -- Whole schemas can be published since PostgreSQL 15.
    IF to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL THEN
        naming := naming || ARRAY(
            SELECT pnpubid FROM pg_publication_namespace JOIN pg_class ON relnamespace = pnnspid
            WHERE pg_class.oid = ANY (lineage));
    END IF;
    -- The tables that a publication of all tables names are those of its EXCEPT clause.
    RETURN QUERY
    SELECT * FROM pg_publication
    WHERE puballtables <> (oid = ANY (naming))
      AND (SELECT relpersistence = 'p' FROM pg_class WHERE oid = tbl)
    ORDER BY pubname;
END
$$;
COMMENT ON FUNCTION idgen_private.publications_of IS 'the publications that take in a table';

-- Which Snowflake keys hold a time. Those that a column had before a conversion do not: they would
-- read as very old, however new their rows are.

CREATE FUNCTION idgen_private.first_timed_key(
    tbl regclass, col name, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(
        -- What a sequence may have reached. Layout::first_timed_id is the same rule in Rust.
        least(greatest(@extschema@.snowflake_floor(epoch + interval '168 hours', layout),
                       1::bigint << 31), 1::bigint << 40),
        CASE WHEN epoch < '2020-01-01 00:00Z'
             THEN @extschema@.snowflake_floor(epoch + interval '720 hours', layout) END,
        (SELECT max(substring(conname FROM '^no_time_below_([0-9]{1,19})(?:_|$)')::bigint)
         FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
         WHERE conrelid = tbl AND contype = 'c' AND attname = col))
    FROM @extschema@.snowflake_time(0::bigint, layout) AS epoch
$$;
COMMENT ON FUNCTION idgen_private.first_timed_key IS
    'the lowest key of a column that is taken to hold a time';

-- The record is the name of a check that is always true, since dumps and renames keep that.
CREATE FUNCTION idgen_private.first_timed_key_ddl(tbl regclass, col name, key bigint) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (true OR %I IS NULL) NOT VALID;',
                  tbl, format('no_time_below_%s_in_%s', key, col)::name, col)
$$;
COMMENT ON FUNCTION idgen_private.first_timed_key_ddl IS
    'the statement which records that a column''s keys below this one hold no time';

-- A conversion's plan calls this, and names no key itself, because it may be saved and run later.
CREATE FUNCTION idgen_private.record_keys_without_time(tbl regclass, col name) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    highest bigint;
BEGIN
    EXECUTE format('SELECT max(%I) FROM %s', col, tbl) INTO highest;
    IF highest >= idgen_private.first_timed_key(tbl, col, @extschema@.snowflake_layout_of(tbl, col))
    THEN
        EXECUTE idgen_private.first_timed_key_ddl(tbl, col, highest + 1);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.record_keys_without_time IS
    'records that none of the keys which a column now has holds a time';

CREATE FUNCTION idgen_private.keep_cutoff(clock timestamptz, keep interval) RETURNS timestamptz
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- No key is older than this, and a timestamp could not hold every cutoff.
    SELECT least(clock, clock - least(keep, '5000 years'))
$$;
COMMENT ON FUNCTION idgen_private.keep_cutoff IS 'the time that lies keep before the clock';

-- The converter. snowflake_convert and snowflake_convert_schema only choose the keys, and hand them to
-- convert_run, which calls these stages:
--
--   find/      convert_find turns the keys, the node and the layout into a convert_job. That holds the
--              new default, the columns that will hold IDs, the dependents that must make way for them,
--              and the old sequences. types.sql explains each field.
--   suspects/  convert_suspects and convert_trial_suspects give what may break on the new keys without
--              depending on them, each with its evidence.
--   check/     convert_check gives rows of (blocks, problem, remedy). A row that blocks is a blocker,
--              and any other is a warning. Each file is one topic.
--   plan/      convert_plan and convert_costs give the statements, and the comments on their locks.
--              citus.sql replaces the statements that Citus refuses.
--   run.sql    convert_run raises one error with every blocker, or returns the rows of the plan.
--
-- Only run.sql changes anything. A real run differs from a dry run in taking the locks, executing each
-- statement, and trying the triggers afterwards. tests/convert/test_dry_run.py compares the two.
--
-- Errors are told apart by their SQLSTATE, never by their words, which depend on lc_messages.
--
-- Where a function turns enable_seqscan off, it looks single objects up by index. Written as a
-- join, such a step may scan a whole catalog, and many tables then cost the square of their number.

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

-- Single steps through the catalog, which every stage takes.

CREATE FUNCTION idgen_private.convert_base_type(typ oid) RETURNS regtype
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE typbasetype WHEN 0 THEN typ::regtype
                ELSE idgen_private.convert_base_type(typbasetype) END
    FROM pg_type WHERE oid = typ
$$;
COMMENT ON FUNCTION idgen_private.convert_base_type IS 'the type under any number of domains';

CREATE FUNCTION idgen_private.convert_type_of(rel regclass, number smallint) RETURNS oid
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT atttypid FROM pg_attribute WHERE attrelid = rel AND attnum = number
$$;
COMMENT ON FUNCTION idgen_private.convert_type_of IS 'the type of a column';

CREATE FUNCTION idgen_private.convert_is_narrow(typ oid) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_base_type(typ)
           = ANY ('{smallint,integer,smallint[],integer[]}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.convert_is_narrow IS
    'whether a type is smallint or integer, or an array or a domain of one';

CREATE FUNCTION idgen_private.convert_wide_type(typ oid) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE typcategory WHEN 'A' THEN 'bigint[]' ELSE 'bigint' END FROM pg_type WHERE oid = typ
$$;
COMMENT ON FUNCTION idgen_private.convert_wide_type IS 'what a narrow type is widened to';

CREATE FUNCTION idgen_private.convert_may_alter(rel regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_may_alter IS
    'whether the caller can name the relation and acts as its owner';

CREATE FUNCTION idgen_private.convert_family(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE family(rel) AS (
        SELECT root
        UNION
        SELECT unnest(ARRAY(SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = rel))
        FROM family
    )
    SELECT rel FROM family
$$;
COMMENT ON FUNCTION idgen_private.convert_family IS 'a table with all its partitions or child tables';

CREATE FUNCTION idgen_private.convert_users(rel regclass, attnum smallint) RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = rel AND refobjsubid = attnum
$$;
COMMENT ON FUNCTION idgen_private.convert_users IS
    'what depends on a column, or with 0 on a whole relation';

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

-- Which columns will hold the new IDs, and which sequences have filled them so far.

CREATE FUNCTION idgen_private.convert_describe_column(
    rel regclass, col name, is_key boolean DEFAULT false, is_root boolean DEFAULT false
) RETURNS SETOF idgen_private.convert_column
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel, a.attnum, a.attname, format('%s.%I', rel, col), is_key, is_root,
           a.atttypid <> 'bigint'::regtype AND idgen_private.convert_is_narrow(a.atttypid),
           a.attinhcount > 0, old_default, NULL::@extschema@.snowflake_layout
    FROM pg_attribute a
    LEFT JOIN LATERAL (SELECT pg_get_expr(adbin, adrelid) AS old_default FROM pg_attrdef
                       WHERE adrelid = rel AND adnum = a.attnum) AS def ON true
    WHERE a.attrelid = rel AND a.attname = col
$$;
COMMENT ON FUNCTION idgen_private.convert_describe_column IS 'what the catalog says of one column';

CREATE FUNCTION idgen_private.convert_followers(tbl regclass, col name)
RETURNS TABLE (rel regclass, attname name)
LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    this idgen_private.convert_column := idgen_private.convert_describe_column(tbl, col);
BEGIN
    RETURN QUERY
    SELECT fk.conrelid::regclass,
           (SELECT a.attname FROM pg_attribute a
            WHERE a.attrelid = fk.conrelid AND a.attnum = pair.referencing)
    FROM idgen_private.convert_foreign_keys(tbl, this.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced)
    WHERE fk.confrelid = tbl AND pair.referenced = this.attnum
    UNION ALL
    SELECT inhrelid::regclass, col FROM pg_inherits WHERE inhparent = tbl
    UNION ALL
    -- An inherited column changes its type only together with the parent's.
    SELECT parent.rel, col
    FROM pg_inherits i, idgen_private.convert_describe_column(i.inhparent, col) parent
    WHERE i.inhrelid = tbl AND this.is_narrow AND this.is_inherited;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_followers IS
    'the columns that must be as wide as the given one';

CREATE FUNCTION idgen_private.convert_columns(
    tables regclass[], keys name[], also_tables regclass[], also_columns name[]
) RETURNS idgen_private.convert_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE reached(rel, attname) AS (
        SELECT * FROM unnest(tables || also_tables, keys || also_columns)
        UNION
        SELECT next.* FROM reached, idgen_private.convert_followers(rel, attname) next
    ), marked AS (
        SELECT rel, attname, count(named) > 0 AS is_key, bool_and(named = rel) IS TRUE AS is_root
        FROM (SELECT child, key, tbl
              FROM unnest(tables, keys) AS given(tbl, key), idgen_private.convert_family(tbl) child
              UNION ALL
              SELECT rel, attname, NULL FROM reached) AS each(rel, attname, named)
        GROUP BY rel, attname
    )
    SELECT ARRAY(
        SELECT (c.rel, c.attnum, c.attname, c.label, c.is_key, c.is_root, c.is_narrow,
                c.is_inherited, c.old_default,
                CASE WHEN c.is_key AND NOT starts_with(coalesce(c.old_default, ''), 'nextval(')
                     THEN (SELECT k.layout FROM idgen_private.key_defaults(c.rel) k
                           WHERE k.col = c.attname AND k.is_whole) END
               )::idgen_private.convert_column
        FROM marked m,
             idgen_private.convert_describe_column(m.rel, m.attname, m.is_key, m.is_root) c
        ORDER BY c.is_key DESC, c.is_inherited, c.rel::text COLLATE "C", c.attnum)
$$;
COMMENT ON FUNCTION idgen_private.convert_columns IS
    'the keys, the columns of also, and all that follows them through foreign keys and inheritance';

CREATE FUNCTION idgen_private.convert_sequences_of(c idgen_private.convert_column)
RETURNS TABLE (seq regclass, tie text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel::regclass, min(tie)  -- the closest tie happens to sort first
    FROM (SELECT objid, CASE deptype WHEN 'i' THEN 'identity' ELSE 'owned' END
          FROM idgen_private.convert_users(c.rel, c.attnum) WHERE classid = 'pg_class'::regclass
          UNION ALL
          SELECT refobjid, 'used'
          FROM pg_attrdef def, idgen_private.convert_references(def.tableoid, def.oid)
          WHERE adrelid = c.rel AND adnum = c.attnum AND refclassid = 'pg_class'::regclass
         ) AS candidate(rel, tie)
    WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'S'
    GROUP BY rel
$$;
COMMENT ON FUNCTION idgen_private.convert_sequences_of IS 'the sequences of a column';

CREATE FUNCTION idgen_private.convert_sequences(
    columns idgen_private.convert_column[], dropped_triggers oid[] DEFAULT '{}'
) RETURNS idgen_private.convert_sequence[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT (seq, tie, in_citus, in_citus AND is_narrow AND tie = 'owned', ARRAY(
            SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
            FROM idgen_private.convert_users(seq, 0::smallint) d
            WHERE d.deptype = 'n'
              AND (d.classid <> 'pg_attrdef'::regclass OR d.objid <> ALL (defaults))
              AND (d.classid <> 'pg_trigger'::regclass OR d.objid <> ALL (dropped_triggers))
        ))::idgen_private.convert_sequence
        FROM (SELECT seq, min(tie), bool_or(idgen_private.convert_in_citus(c.rel)),
                     bool_or(c.is_narrow),
                     array_agg((SELECT oid FROM pg_attrdef
                                WHERE adrelid = c.rel AND adnum = c.attnum))
              FROM unnest(columns) c, idgen_private.convert_sequences_of(c)
              WHERE c.is_key GROUP BY seq) AS old(seq, tie, in_citus, is_narrow, all_defaults),
             array_remove(all_defaults, NULL) AS defaults
        ORDER BY seq)
$$;
COMMENT ON FUNCTION idgen_private.convert_sequences IS 'the sequences of the keys among the columns';

-- Which objects make PostgreSQL refuse to change the type of a column. It rebuilds a table's
-- indexes, statistics objects and nearly all constraints by itself, so those are not among them.

CREATE FUNCTION idgen_private.convert_whole_object(part_classid oid, part_objid oid)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE WHEN count(*) = 0 THEN part_classid ELSE 'pg_class'::regclass::oid END,
           coalesce(min(ev_class), part_objid)
    FROM pg_rewrite
    WHERE part_classid = 'pg_rewrite'::regclass AND oid = part_objid AND rulename = '_RETURN'
$$;
COMMENT ON FUNCTION idgen_private.convert_whole_object IS
    'the view for the rule that holds its query; any other object as it is';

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
    WHERE v.oid = view_oid AND v.relkind IN ('v', 'm') AND d.deptype <> 'i'
      -- Its own query and column defaults are part of the view.
      AND (whole.classid, whole.objid) <> ('pg_class'::regclass, view_oid)
      AND (d.classid, d.deptype) <> ('pg_attrdef'::regclass, 'a')
$$;
COMMENT ON FUNCTION idgen_private.convert_view_users IS
    'the objects that DROP VIEW would trip over or take along';

CREATE FUNCTION idgen_private.convert_object_users(
    used_classid oid, used_objid oid, of_functions boolean
) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM idgen_private.convert_view_users(used_objid)
    WHERE used_classid = 'pg_class'::regclass
    UNION
    SELECT whole.* FROM pg_depend d, idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE of_functions AND used_classid = 'pg_proc'::regclass
      AND (refclassid, refobjid) = (used_classid, used_objid)
$$;
COMMENT ON FUNCTION idgen_private.convert_object_users IS
    'what rests on a view and, if asked for, on a function';

CREATE FUNCTION idgen_private.convert_with_users(classids oid[], objids oid[], of_functions boolean)
RETURNS idgen_private.convert_dependent[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE direct (classid, objid) AS (
        SELECT DISTINCT * FROM unnest(classids, objids)
    ), reached AS (
        SELECT * FROM direct
        UNION
        SELECT next.*
        FROM reached r, idgen_private.convert_object_users(r.classid, r.objid, of_functions) next
        WHERE r.classid = ANY ('{pg_class,pg_proc}'::regclass[])
    ), leveled(classid, objid, depth) AS (
        SELECT *, 1 FROM direct
        UNION
        SELECT next.*, depth + 1
        FROM leveled l, idgen_private.convert_object_users(l.classid, l.objid, of_functions) next
        -- CREATE OR REPLACE can tie views into a circle. Only there does depth pass their number.
        WHERE l.classid = ANY ('{pg_class,pg_proc}'::regclass[])
          AND depth <= (SELECT count(*) FROM reached)
    )
    SELECT ARRAY(
        SELECT (classid, objid, o.type, label, CASE o.type
            WHEN 'view' THEN objid
            WHEN 'materialized view' THEN objid
            WHEN 'index' THEN (
                SELECT indrelid FROM pg_index
                WHERE indexrelid = objid
                  AND (SELECT relkind FROM pg_class WHERE oid = indrelid) = 'm')
            WHEN 'policy' THEN (SELECT polrelid FROM pg_policy WHERE oid = objid)
            WHEN 'trigger' THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
            WHEN 'rule' THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
            WHEN 'table constraint' THEN (SELECT conrelid FROM pg_constraint WHERE oid = objid)
        END, depth)::idgen_private.convert_dependent
        FROM (SELECT classid, objid, max(depth) AS depth FROM leveled GROUP BY 1, 2) AS deepest,
             pg_identify_object(classid, objid, 0) o, pg_describe_object(classid, objid, 0) label
        ORDER BY depth, o.type, o.identity COLLATE "C")
$$;
COMMENT ON FUNCTION idgen_private.convert_with_users IS
    'these objects and all that rests on them, each after what it uses';

CREATE FUNCTION idgen_private.convert_dependents(
    columns idgen_private.convert_column[], foreign_keys oid[], of_wide_too boolean DEFAULT false
) RETURNS idgen_private.convert_dependent[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_with_users(array_agg(classid), array_agg(objid), false)
    FROM (SELECT reader.* FROM unnest(columns) c, idgen_private.convert_readers(c) reader
          WHERE c.is_narrow OR of_wide_too
          UNION ALL
          SELECT 'pg_constraint'::regclass::oid, unnest(foreign_keys)) AS direct
$$;
COMMENT ON FUNCTION idgen_private.convert_dependents IS
    'the given foreign keys, and all that is in the way of widening the columns';

-- The first stage: from the keys and the node to all that the conversion touches.

CREATE FUNCTION idgen_private.convert_find(request idgen_private.convert_request)
RETURNS idgen_private.convert_job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
    dc integer := request.dc;
    worker integer := request.worker;
    layout @extschema@.snowflake_layout := request.layout;
    omitted text := CASE WHEN dc IS NULL THEN 'dc' WHEN worker IS NULL THEN 'worker' END;
    arguments text[] := '{}';
    types text[] := '{}';
    lifted oid[];
    guards oid[];
BEGIN
    job.columns := idgen_private.convert_columns(
        request.tables, request.keys, request.also_tables, request.also_columns);
    job.names_layout := layout IS NOT NULL;
    -- Without one, a key keeps the layout that it has, or that a table under it has.
    IF layout IS NULL AND (cardinality(request.tables) = 1 OR NOT EXISTS (
        SELECT FROM unnest(job.columns) WHERE is_root AND old_layout IS NULL)) THEN
        layout := (SELECT old_layout FROM unnest(job.columns) WHERE old_layout IS NOT NULL
                   ORDER BY is_root DESC LIMIT 1);
    END IF;
    layout := idgen_private.spelled_out(coalesce(layout, 'twitter'));
    job.layout := layout;
    job.from_settings := dc IS NULL AND worker IS NULL;
    IF NOT job.from_settings THEN
        IF layout::text ~ ('\m' || omitted || '=[1-9]') THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('%s is missing from the node', omitted),
                HINT = 'Give both dc and worker, or neither to use '
                       'pg_idgen.dc and pg_idgen.worker.';
        END IF;
        arguments := ARRAY[coalesce(dc, 0), coalesce(worker, 0)];
        types := '{integer,integer}';
    END IF;
    -- Raises what the first insert would, if the layout cannot hold the node or the present time.
    PERFORM @extschema@.snowflake_encode(
        clock_timestamp(), coalesce(dc, 0), coalesce(worker, 0), 0, layout);
    IF layout OPERATOR(@extschema@.<>) 'twitter' THEN
        -- As the server will print it, so that a second call finds nothing to change. In the
        -- plain-SQL edition the type is a domain.
        SELECT arguments || format(CASE typtype WHEN 'd' THEN '(%L::text)::%s' ELSE '%L::%s' END,
                                   layout, oid::regtype)
        INTO arguments FROM pg_type WHERE oid = pg_typeof(layout);
        types := types || pg_typeof(layout)::text;
    END IF;
    job.generator := format('%s(%s)', '@extschema@.snowflake_next', array_to_string(types, ','));
    job.new_default := format('%s(%s)', job.generator::regproc, array_to_string(arguments, ', '));
    job.first_id := @extschema@.snowflake_floor(clock_timestamp(), layout);

    job.sets_default := EXISTS (SELECT FROM unnest(job.columns)
                                WHERE is_key AND old_default IS DISTINCT FROM job.new_default);
    job.altered := ARRAY(
        SELECT rel FROM unnest(job.columns) WITH ORDINALITY
        WHERE is_narrow OR is_key AND job.sets_default GROUP BY rel ORDER BY min(ordinality));
    job.rewritten := ARRAY(
        SELECT rel FROM unnest(job.columns) WITH ORDINALITY
        WHERE is_narrow AND (SELECT relkind FROM pg_class WHERE oid = rel) = 'r'
        GROUP BY rel ORDER BY min(ordinality));

    -- PostgreSQL checks a foreign key again after each of its two tables is widened. Taken off
    -- meanwhile, it is checked once. Citus would stop managing a local table that lost it.
    SELECT array_agg(oid),
           array_agg(oid) FILTER (WHERE request.is_schema AND ends > 1 AND NOT in_citus)
    INTO job.foreign_keys, lifted
    FROM (SELECT fk.oid, count(DISTINCT c.rel), bool_or(idgen_private.convert_in_citus(c.rel))
          FROM unnest(job.columns) c, idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
          WHERE c.is_narrow AND fk.conparentid = 0
          GROUP BY fk.oid) AS touched(oid, ends, in_citus);

    guards := idgen_private.convert_guard_triggers(job);
    job.dependents := ARRAY(
        SELECT d FROM unnest(idgen_private.convert_dependents(job.columns, lifted)) d
        WHERE kind <> 'trigger' OR objid <> ALL (guards));
    job.sequences := idgen_private.convert_sequences(job.columns, guards);
    RETURN job;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_find IS
    'checks the node, writes the new default, and finds all that follows from the keys';

-- The arguments of a call for one key. A wrong one is an error at once, not a blocker.

CREATE FUNCTION idgen_private.convert_key_request(
    tbl regclass, col name, also text[], accept text[], callers_path text
) RETURNS idgen_private.convert_request
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pg_attribute;
    request idgen_private.convert_request;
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

    col := idgen_private.column_named(tbl, col);
    SELECT * INTO STRICT key FROM pg_attribute WHERE attrelid = tbl AND attname = col;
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

    SELECT format('%s.%I', tbl, key.attname), ARRAY[tbl], ARRAY[key.attname], false,
           also, array_agg(c.rel), array_agg(c.col), accept, callers_path
    INTO request.subject, request.tables, request.keys, request.is_schema, request.also,
         request.also_tables, request.also_columns, request.accept, request.callers_path
    FROM unnest(also) entry, idgen_private.convert_also_column(
        entry, (SELECT relnamespace FROM pg_class WHERE oid = tbl), callers_path) c;
    RETURN request;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_request IS
    'checks the arguments that snowflake_convert and id_widen share, and resolves their names';

-- The second stage: every reason to refuse a job, and all that the user should know of it.

CREATE FUNCTION idgen_private.convert_check(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT true, * FROM idgen_private.convert_privilege_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_type_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_in_place_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_dependent_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_rebuild_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_insert_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_path_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_sequence_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_citus_blockers(job)
    UNION SELECT true, * FROM idgen_private.convert_feed_blockers(job.altered)
    UNION SELECT * FROM idgen_private.convert_layout_changes(job)
    UNION SELECT * FROM idgen_private.convert_probe(job)
    UNION
    -- What holds for many objects is said once.
    SELECT blocks, concat(CASE WHEN count(*) > 1 THEN 'each of ' END,
                          string_agg(subject, ', ' ORDER BY subject COLLATE "C"), ' ', predicate),
           remedy
    FROM (SELECT * FROM idgen_private.convert_rehearse(job)
          UNION
          SELECT false, * FROM idgen_private.convert_warnings(job)) AS each
    GROUP BY blocks, predicate, remedy
$$;
COMMENT ON FUNCTION idgen_private.convert_check IS 'the blockers and warnings of a job, each once';

-- What would let the DDL succeed, and then make inserts fail or keys repeat.

CREATE FUNCTION idgen_private.convert_outward_references(job idgen_private.convert_job)
RETURNS TABLE (
    label text, is_key boolean, target text, target_is_narrow boolean, is_reached boolean
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT c.label, c.is_key, target.label, target.is_narrow,
           target.label IN (SELECT label FROM unnest(job.columns))
    FROM unnest(job.columns) c,
         idgen_private.convert_foreign_keys(c.rel, c.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced),
         idgen_private.convert_describe_column(
             fk.confrelid, (SELECT attname FROM pg_attribute
                            WHERE attrelid = fk.confrelid AND attnum = referenced)) target
    WHERE fk.conrelid = c.rel AND referencing = c.attnum AND fk.conparentid = 0
$$;
COMMENT ON FUNCTION idgen_private.convert_outward_references IS
    'the foreign keys from the columns, and whether the conversion reaches their targets too';

CREATE FUNCTION idgen_private.convert_insert_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    key idgen_private.convert_column;
    highest bigint;
    next_id bigint;
BEGIN
    BEGIN
        PERFORM idgen_private.node_from_settings(job.layout) WHERE job.from_settings;
    EXCEPTION WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
        RETURN QUERY
        SELECT format('the settings give no node: %s', SQLERRM),
               'Pass dc and worker, or set pg_idgen.dc and pg_idgen.worker for every connection.';
    END;

    RETURN QUERY
    SELECT format('no partition of %s takes the ID %s in %I', c.rel, job.first_id, c.attname),
           'Add one that does; snowflake_floor turns a time into a bound.'
    FROM unnest(job.columns) c
    WHERE CASE WHEN idgen_private.convert_is_partition_key(c)
        THEN idgen_private.convert_may_receive(c, job.first_id) AND NOT EXISTS (
            SELECT FROM pg_inherits, idgen_private.convert_describe_column(inhrelid, c.attname) part
            WHERE inhparent = c.rel AND idgen_private.convert_may_receive(part, job.first_id)) END
    UNION ALL
    SELECT format('%s references %s, where a new ID would be missing', label, target),
           format('Convert %s instead.', target)
    FROM idgen_private.convert_outward_references(job) WHERE is_key AND NOT is_reached;

    -- Keys from this very layout may rightly be a little ahead of the clock.
    FOR key IN
        SELECT * FROM unnest(job.columns)
        WHERE is_root AND (old_layout OPERATOR(@extschema@.=) job.layout) IS NOT TRUE
          AND NOT (is_narrow AND job.first_id > 2147483647) AND idgen_private.convert_may_alter(rel)
    LOOP
        IF row_security_active(key.rel)
           OR NOT has_column_privilege(key.rel, key.attnum, 'SELECT') THEN
            RETURN QUERY
            SELECT format('row security or a missing SELECT privilege hides keys in %s from %I',
                          key.label, current_user),
                   'Convert as a role that sees every row, or lift FORCE ROW LEVEL SECURITY in the '
                   'same transaction.';
            CONTINUE;
        END IF;
        EXECUTE format('SELECT max(%I) FROM %s', key.attname, key.rel) INTO highest;
        next_id := @extschema@.snowflake_floor(clock_timestamp(), job.layout);
        RETURN QUERY
        SELECT format('%s holds the key %s, and new IDs would start at %s',
                      key.label, highest, next_id),
               'Pass the layout that made the existing keys, or one with an earlier epoch. '
               'If their maker''s clock is ahead, stop it and wait for this one to catch up.'
        WHERE highest >= next_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_insert_blockers IS
    'why rows with new IDs would be refused, or could run into existing keys';

-- A key that is a Snowflake ID already, and is asked to take another layout.
--
-- IDs of any layout rise with time, and so new ones stay above all that the old layout has given
-- exactly if they start above them. The rows do not decide: deleted keys must not come back.

CREATE FUNCTION idgen_private.layout_presets() RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT '{twitter,discord,instagram,sonyflake,mastodon,pgedge,js53,tsid}'::text[]
$$;
COMMENT ON FUNCTION idgen_private.layout_presets IS 'the names of the presets';

CREATE FUNCTION idgen_private.convert_layout_name(layout @extschema@.snowflake_layout) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(min(preset), layout::text)
    FROM unnest(idgen_private.layout_presets()) preset
    WHERE preset::@extschema@.snowflake_layout OPERATOR(@extschema@.=) layout
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_name IS 'a layout as its preset, if it has one';

CREATE FUNCTION idgen_private.convert_layout_changes(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT falls,
           format(CASE WHEN falls
               THEN '%s has the layout %s, and IDs of %s would sort before its keys or repeat them'
               ELSE '%s changes its layout from %s to %s' END,
               label, old_name, idgen_private.convert_layout_name(job.layout)),
           format(CASE WHEN falls
               THEN 'Pass layout => %L. If no key of that layout was ever kept, '
                    'drop the default first.'
               ELSE 'To keep it, pass layout => %L. Otherwise stop all else that generates in it, and '
                    'decode the older keys with it.' END, old_name)
    FROM unnest(job.columns), idgen_private.convert_layout_name(old_layout) AS old_name,
         (SELECT clock_timestamp() AS clock OFFSET 0) AS once, LATERAL (
        SELECT @extschema@.snowflake_floor(clock, job.layout)
               < least(@extschema@.snowflake_floor(clock, old_layout),
                       idgen_private.layout_largest_id(old_layout))) AS verdict(falls)
    WHERE job.names_layout AND old_layout OPERATOR(@extschema@.<>) job.layout
      -- Partitions and child tables are named only for a layout that no table above them has.
      AND (is_root OR old_layout::text NOT IN (
          SELECT r.old_layout::text FROM unnest(job.columns) r
          WHERE r.is_root AND r.old_layout IS NOT NULL))
    UNION ALL
    SELECT true, format('%s would not keep its layout', label),
           'Its default computes the layout, or has another than its table''s. Pass layout.'
    FROM unnest(job.columns) c
    WHERE NOT job.names_layout AND is_key
      AND coalesce(old_layout OPERATOR(@extschema@.<>) job.layout, CASE
          WHEN old_default ~ 'snowflake_next[(]' THEN EXISTS (
              SELECT FROM idgen_private.key_defaults(rel) d
              WHERE d.col = c.attname AND (d.layout OPERATOR(@extschema@.=) job.layout) IS NOT TRUE)
          END)
$$;
COMMENT ON FUNCTION idgen_private.convert_layout_changes IS
    'refuses a change of layout that was not asked for, or that could misorder or repeat keys, and '
    'announces any other';

-- What the caller may not do, and what the application's roles could no longer do.

CREATE FUNCTION idgen_private.convert_privilege_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH fk AS MATERIALIZED (
        SELECT * FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
    ), altered(rel) AS (
        SELECT unnest(job.altered)
        UNION SELECT rel FROM unnest(job.columns) WHERE is_root
        UNION SELECT rel FROM unnest(job.dependents) WHERE rel IS NOT NULL
        -- PostgreSQL rebuilds the foreign key of another's table, but will not restore its comment.
        UNION SELECT conrelid::regclass FROM fk WHERE obj_description(oid, 'pg_constraint') <> ''
    )
    SELECT blocker.*
    FROM altered, LATERAL (SELECT * FROM pg_class WHERE oid = rel OFFSET 0) t, LATERAL (
        SELECT format('%s belongs to %s, not to %I',
                      pg_describe_object('pg_class'::regclass, rel, 0), relowner::regrole, current_user),
               'Convert as a role that is a member of every owner, or as a superuser.'
        WHERE NOT pg_has_role(relowner, 'USAGE')
        UNION ALL
        SELECT format('%I may not use schema %s', current_user, relnamespace::regnamespace),
               format('Run GRANT USAGE ON SCHEMA %s TO %I.', relnamespace::regnamespace,
                      current_user)
        WHERE relpersistence <> 't' AND NOT has_schema_privilege(relnamespace, 'USAGE')
        UNION ALL
        SELECT format('table %s is temporary, and belongs to another connection', rel),
               'Drop it there, or end that connection.'
        WHERE relkind <> 'v' AND pg_is_other_temp_schema(relnamespace)
        UNION ALL
        SELECT format('table %s belongs to %s', rel, pg_describe_object(refclassid, refobjid, 0)),
               'A dump would lose the change. Take the table out with '
               'ALTER EXTENSION ... DROP TABLE.'
        FROM idgen_private.convert_references('pg_class', rel)
        WHERE deptype = 'e' AND relkind NOT IN ('v', 'm')
    ) AS blocker
    UNION ALL
    SELECT format('%s cannot be rebuilt: %I lacks %s', label, grantee, privilege),
           format('Run GRANT %s TO %I.', privilege, grantee)
    FROM (
        SELECT d.rel, d.label, missing.* FROM unnest(job.dependents) d, LATERAL (
            -- The caller creates a view and hands it to its owner; only a superuser may hand it to
            -- anyone.
            SELECT format('CREATE ON SCHEMA %s', relnamespace::regnamespace), creator
            FROM pg_class, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) creator
            WHERE d.kind LIKE '%view' AND oid = d.objid AND relpersistence <> 't'
              AND NOT has_schema_privilege(creator, relnamespace, 'CREATE')
              AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
            UNION
            SELECT format('CREATE ON TABLESPACE %I', spcname), current_user FROM pg_tablespace
            WHERE d.classid = 'pg_class'::regclass AND NOT has_tablespace_privilege(oid, 'CREATE')
              AND oid = (SELECT reltablespace FROM pg_class WHERE oid = d.objid)
            UNION
            SELECT format('USAGE ON SCHEMA %s', o.schema), current_user
            FROM idgen_private.convert_references(d.classid, d.objid) r,
                 pg_identify_object(r.refclassid, r.refobjid, 0) o
            WHERE NOT has_schema_privilege(to_regnamespace(o.schema), 'USAGE')
            UNION
            SELECT format('EXECUTE ON FUNCTION %s', tgfoid::regprocedure), current_user
            FROM pg_trigger
            WHERE d.kind = 'trigger' AND oid = d.objid
              AND NOT has_function_privilege(tgfoid, 'EXECUTE')
        ) AS missing
        UNION ALL
        SELECT conrelid::regclass, format('foreign key %I on %s', conname, conrelid::regclass),
               privilege, current_user
        FROM fk, LATERAL (
            SELECT format('REFERENCES ON %s', confrelid::regclass) FROM unnest(confkey) attnum
            WHERE NOT has_column_privilege(confrelid, attnum, 'REFERENCES')
            UNION
            SELECT format('USAGE ON SCHEMA %s', relnamespace::regnamespace) FROM pg_class
            WHERE oid = confrelid AND NOT has_schema_privilege(relnamespace, 'USAGE')
        ) AS missing(privilege)
    ) AS lack(rel, label, privilege, grantee)
    WHERE idgen_private.convert_may_alter(rel)
    UNION ALL
    SELECT format('%I may insert keys but not call %s', r.rolname, job.generator),
           format('Run GRANT EXECUTE ON FUNCTION %s TO %I.', job.generator, r.rolname)
    FROM pg_roles r
    WHERE NOT has_function_privilege(r.oid, job.generator, 'EXECUTE')
      AND NOT starts_with(r.rolname, 'pg_')
      AND EXISTS (SELECT FROM unnest(job.columns) c
                  WHERE c.is_key AND has_any_column_privilege(r.oid, c.rel, 'INSERT'))
$$;
COMMENT ON FUNCTION idgen_private.convert_privilege_blockers IS
    'the privileges that the DDL or later inserts would lack';

-- Tries a table's own expressions on a row that holds a new ID, without writing anything.

CREATE FUNCTION idgen_private.convert_refusal(
    condition text, c idgen_private.convert_column, id bigint, widened smallint[],
    OUT reason text, OUT state text
)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A field of a NULL row, unlike a NULL cast to the type, passes a NOT NULL domain.
    fields text := (
        SELECT string_agg(format('%s%s AS %I',
            CASE attnum WHEN c.attnum THEN format(CASE wide WHEN 'bigint' THEN '%s' ELSE 'ARRAY[%s]' END, id)
                        ELSE format('(NULL::%s).%I', c.rel, attname) END,
            CASE WHEN attnum = ANY (widened) THEN '::' || wide
                 WHEN attnum = c.attnum THEN '::' || atttypid::regtype END, attname), ', ')
        FROM pg_attribute, idgen_private.convert_wide_type(atttypid) wide
        WHERE attrelid = c.rel AND attnum > 0 AND NOT attisdropped);
    holds boolean;
BEGIN
    -- Another role's functions must not get to run with the caller's rights.
    IF NOT idgen_private.convert_may_alter(c.rel) THEN
        RETURN;
    END IF;
    -- NULL stands for "any value" in the other columns, so whatever would give a definite answer
    -- for NULL is made to give none. The server prints each null test in its own parentheses.
    condition := replace(condition, ' IS NOT NULL)', ' IS NOT NULL OR NULL)');
    condition := replace(condition, ' IS NULL)', ' IS NULL AND NULL)');
    condition := replace(condition, 'satisfies_hash_partition(', 'NULL = num_nulls(');
    EXECUTE format('SELECT %s FROM (SELECT %s) AS new_row', condition, fields) INTO holds;
    reason := CASE WHEN NOT holds THEN 'it is false' END;
EXCEPTION
    WHEN data_exception OR integrity_constraint_violation OR syntax_error_or_access_rule_violation
         OR raise_exception THEN
        -- Widening parses the expression anew with the caller's privileges; an insert does not.
        reason := CASE WHEN SQLSTATE <> '42501' OR c.is_narrow THEN SQLERRM END;
        state := SQLSTATE;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusal IS
    'why a condition fails for a row with this ID in the column; NULL if it may hold';

CREATE FUNCTION idgen_private.convert_may_receive(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reason IS NULL
    FROM idgen_private.convert_refusal(pg_get_partition_constraintdef(c.rel), c, id,
                                       ARRAY[c.attnum])
$$;
COMMENT ON FUNCTION idgen_private.convert_may_receive IS
    'false for a partition whose bounds exclude the ID';

CREATE FUNCTION idgen_private.convert_conditions(c idgen_private.convert_column)
RETURNS TABLE (label text, condition text, on_column_alone boolean, meets_old_rows boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('check constraint %I on %s', conname, c.rel), pg_get_expr(conbin, conrelid),
           conkey = ARRAY[c.attnum], convalidated
    FROM pg_constraint
    WHERE conrelid = c.rel AND contype = 'c' AND c.attnum = ANY (conkey) AND conislocal
    UNION ALL
    -- The rest only have to be computable, which num_nulls forces.
    SELECT format('index %s', indexrelid::regclass),
           format('CASE WHEN (%s) IS NOT FALSE THEN num_nulls(%s) >= 0 END',
                  coalesce(pg_get_expr(indpred, indrelid), 'true'),
                  coalesce(pg_get_expr(indexprs, indrelid), '0')),
           false, true
    FROM pg_index
    WHERE indrelid = c.rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
    UNION ALL
    SELECT pg_describe_object(classid, objid, 0), format('num_nulls(%s) >= 0', expression),
           false, true
    FROM idgen_private.convert_users(c.rel, c.attnum),
         unnest(pg_get_statisticsobjdef_expressions(objid)) expression
    WHERE classid = 'pg_statistic_ext'::regclass
    UNION ALL
    SELECT label, format('num_nulls((%s)::%s) >= 0', expression, type), false, false
    FROM idgen_private.convert_generated_columns(c)
    WHERE NOT c.is_narrow
    UNION ALL
    SELECT format('domain %s', atttypid::regtype), format('num_nulls(%I) >= 0', attname),
           true, false
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND atttypid <> ALL ('{bigint,bigint[]}'::regtype[])
      AND NOT c.is_narrow AND NOT c.is_inherited
$$;
COMMENT ON FUNCTION idgen_private.convert_conditions IS
    'what each value of a column has to pass, as SQL conditions';

CREATE FUNCTION idgen_private.convert_probe(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    test record;
    id bigint;
    refusal record;
    baseline text;
    stops_widening boolean;
BEGIN
    FOR test IN
        SELECT c, widened, condition.*
        FROM (SELECT c, array_remove(array_agg(CASE WHEN c.is_narrow THEN c.attnum END)
                                     OVER (PARTITION BY c.rel), NULL) AS widened
              FROM unnest(job.columns) c) AS each, idgen_private.convert_conditions(c) condition
    LOOP
        -- Two in a row, to catch a rule such as "odd keys only".
        FOREACH id IN ARRAY ARRAY[job.first_id, job.first_id + 1] LOOP
            refusal := idgen_private.convert_refusal(test.condition, test.c, id, test.widened);
            CONTINUE WHEN refusal.reason IS NULL;
            -- What fails for the key 1 as well may fail for the NULLs in the other columns.
            baseline := (idgen_private.convert_refusal(test.condition, test.c, 1, '{}')).reason;
            stops_widening := refusal.state = '42501'
                OR refusal.state LIKE '42%' AND refusal.reason IS DISTINCT FROM baseline;
            problem := format('%s refuses the ID %s in %s: %s', test.label, id, (test.c).label,
                              refusal.reason);
            remedy := 'Drop it, or change it to take any positive bigint.';
            blocks := stops_widening OR job.new_default IS NOT NULL;

            IF stops_widening THEN
                NULL;  -- it no longer parses, whichever rows the table gets
            ELSIF refusal.state LIKE '42%' AND (test.c).is_narrow AND NOT test.on_column_alone THEN
                blocks := false;
                problem := format('%s could not be tried with bigint: %s', test.label, baseline);
                remedy := 'If it fails, the real run does too. Convert a copy of the schema first.';
            ELSIF baseline IS NOT NULL AND NOT test.on_column_alone
                  OR NOT idgen_private.convert_may_receive(test.c, id) THEN
                CONTINUE;
            -- A BEFORE INSERT row trigger or a rule on the parent decides which rows a child table
            -- gets.
            ELSIF pg_partition_root((test.c).rel) IS NULL AND EXISTS (
                SELECT FROM pg_inherits
                WHERE inhrelid = (test.c).rel
                  AND (EXISTS (SELECT FROM pg_trigger WHERE tgrelid = inhparent AND tgtype & 7 = 7)
                       OR EXISTS (SELECT FROM pg_rewrite
                                  WHERE ev_class = inhparent AND ev_type = '3'))
            ) THEN
                blocks := false;
                remedy := 'Make sure that the parent routes new IDs to another table.';
            END IF;
            RETURN NEXT;
            EXIT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_probe IS
    'the checks, indexes, statistics, generated columns and domains that new IDs would break';

-- A strict function is not called for the NULLs of the row above, and only a call shows whether the
-- names in its body are found under the conversion's search_path.
CREATE FUNCTION idgen_private.convert_path_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    test record;
    source regclass;
BEGIN
    FOR test IN
        SELECT DISTINCT c.rel, condition.label, condition.condition
        FROM unnest(job.columns) c, idgen_private.convert_conditions(c) condition
        WHERE c.is_narrow AND meets_old_rows AND idgen_private.convert_may_alter(c.rel)
    LOOP
        -- Foreign servers are left in peace, and a policy could fail for reasons of its own.
        SELECT oid INTO source FROM pg_class
        WHERE oid = ANY (ARRAY(SELECT idgen_private.convert_family(test.rel)))
          -- A partition has its parent's indexes too, and a child table only its checks.
          AND (oid = test.rel OR relispartition OR starts_with(test.label, 'check'))
          AND relkind = 'r' AND NOT row_security_active(oid)
        ORDER BY pg_relation_size(oid) DESC LIMIT 1;
        CONTINUE WHEN NOT FOUND;
        BEGIN
            -- An expression on the whole row calls it by the table's name.
            EXECUTE format('SELECT count(x) FROM (SELECT %s FROM ONLY %s AS %I LIMIT 1000) s(x)',
                           test.condition, source,
                           (SELECT relname FROM pg_class WHERE oid = test.rel));
        EXCEPTION
            WHEN undefined_function OR undefined_table OR undefined_object THEN
                RETURN NEXT (format('%s fails under the conversion''s search_path: %s', test.label,
                                    SQLERRM),
                             'Give its functions their own, with ALTER FUNCTION ... SET '
                             'search_path.'::text);
            WHEN data_exception OR integrity_constraint_violation OR raise_exception
                 OR syntax_error_or_access_rule_violation THEN
                NULL;  -- the row with a new ID is what judges these
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_path_blockers IS
    'the checks and indexes whose functions rely on search_path, as some present rows show';

-- Which dependents cannot be brought back exactly as they were, or would not work with new IDs.

CREATE FUNCTION idgen_private.convert_is_refilled(d idgen_private.convert_dependent) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT d.kind = 'materialized view' AND (SELECT relispopulated FROM pg_class WHERE oid = d.rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_is_refilled IS
    'whether a dependent is a materialized view that has been populated';

CREATE FUNCTION idgen_private.convert_reader_sources(job idgen_private.convert_job)
RETURNS TABLE (classid oid, objid oid, label text, source text, id_pattern text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT r.classid, r.objid, pg_describe_object(r.classid, r.objid, 0),
           idgen_private.convert_definition(r.classid, r.objid),
           format('(?:(?:\w+|"[^"]+")\.)?(?<!\w)(?:%s)(?!\w)',
                  string_agg(regexp_replace(quote_ident(c.attname), '\W', '.', 'g'), '|'))
    FROM unnest(job.columns) c, idgen_private.convert_readers(c) r
    GROUP BY r.classid, r.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_reader_sources IS
    'the SQL of each object that reads the columns, and a pattern for how it names them';

CREATE FUNCTION idgen_private.convert_dependent_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s depends on %s', label,
                  CASE depth WHEN 1 THEN 'a column that must be widened'
                             ELSE 'a view that must be rebuilt' END),
           CASE classid WHEN 'pg_publication_rel'::regclass
               THEN 'Remove the column list and row filter, and set them again afterwards.'
               ELSE 'Drop it, and create it again afterwards.' END
    FROM unnest(job.dependents) WHERE rel IS NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_dependent_blockers IS
    'the dependents of a kind that a conversion never rebuilds';

CREATE FUNCTION idgen_private.convert_rebuild_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s cannot be rebuilt as it is: %s', d.label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents) d, LATERAL (
        SELECT idgen_private.convert_obstacles(d.classid, d.objid)
        UNION
        SELECT 'it is temporary, and belongs to another connection'
        FROM pg_class WHERE oid = d.rel AND pg_is_other_temp_schema(relnamespace)
    ) AS found(obstacle)
    WHERE d.rel IS NOT NULL
    UNION ALL
    SELECT format('%s could not be filled again: %s', d.label, obstacle),
           format('Fix that, or empty it first with REFRESH MATERIALIZED VIEW %s WITH NO DATA.',
                  d.rel)
    FROM unnest(job.dependents) d, LATERAL (
        -- What its query reads through any plain views, each with the role that reads it.
        WITH RECURSIVE source(rel, attnum, reader) AS (
            SELECT d.objid, 0, NULL::oid
            UNION
            SELECT r.refobjid, r.refobjsubid,
                   CASE WHEN v.reloptions::text ~* 'security_invoker=(t|y|on|1)' THEN NULL
                        ELSE v.relowner END
            FROM source s, LATERAL (SELECT * FROM pg_class WHERE oid = s.rel OFFSET 0) v,
                 idgen_private.convert_references('pg_class', s.rel) r
            WHERE (v.relkind = 'v' OR v.oid = d.objid)
              AND r.refclassid = 'pg_class'::regclass AND r.refobjid <> s.rel
        )
        SELECT CASE WHEN NOT relispopulated THEN format('%s is not populated', rel::regclass)
                    WHEN attnum > 0
                         AND NOT has_column_privilege(reader, rel, attnum::int2, 'SELECT')
                    THEN format('%s may not read %s', reader::regrole, rel::regclass) END
        FROM source, LATERAL (SELECT relispopulated FROM pg_class WHERE oid = rel OFFSET 0) AS state
        WHERE idgen_private.convert_is_refilled(d)
        OFFSET 0
    ) AS found(obstacle)
    WHERE d.kind = 'materialized view' AND obstacle IS NOT NULL
    UNION ALL
    SELECT format('%s is, or rests on, a view that selects from itself', label),
           'No query can read such a view: drop it.'
    FROM unnest(job.dependents) WHERE depth > cardinality(job.dependents)
    UNION ALL
    -- As in tenant_id = current_setting('app.tenant')::integer, which no new ID gets past.
    SELECT format('%s compares an ID with a value cast to a narrower type', label),
           'Cast to bigint in the policy.'
    FROM idgen_private.convert_reader_sources(job),
         -- A cast of something in parentheses, nested up to three deep.
         CAST('\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)::(?:integer|smallint)' AS text) cast_pattern
    WHERE classid = 'pg_policy'::regclass
      AND source ~ format('%1$s = %2$s|%2$s = %1$s', id_pattern, cast_pattern)
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuild_blockers IS
    'the dependents that the user has to deal with';

-- Finds the dependents that would no longer parse with bigint columns, which the real thing would
-- show only after every table was rewritten. A dry run may create nothing, so each query is parsed
-- under a WITH clause that stands in for the tables and views beneath it. Nothing is read.

CREATE FUNCTION idgen_private.convert_query_of(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE
        WHEN d.kind LIKE '%view' THEN rtrim(pg_get_viewdef(d.rel), ';')
        WHEN d.kind = 'index' THEN (
            SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(indexprs, indrelid),
                                                         pg_get_expr(indpred, indrelid)), d.rel)
            FROM pg_index WHERE indexrelid = d.objid AND num_nonnulls(indexprs, indpred) > 0)
        WHEN d.kind = 'policy' THEN (
            SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(polqual, polrelid),
                                                         pg_get_expr(polwithcheck, polrelid)),
                          d.rel)
            FROM pg_policy WHERE oid = d.objid)
        WHEN d.kind = 'trigger' THEN (
            SELECT format('SELECT %s FROM %2$s old, %2$s new',
                          substring(pg_get_triggerdef(oid) FROM ' WHEN (\(.*\)) EXECUTE FUNCTION '),
                          d.rel)
            FROM pg_trigger WHERE oid = d.objid AND tgqual IS NOT NULL AND tgparentid = 0)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_query_of IS
    'a query with the expressions of a dependent; NULL if it has none, and for a rule';

-- The server prints a relation with its schema, keywords in capitals, and any name that is not in
-- lower case in quotes. So a token's neighbours tell whether it is in FROM, and if it has an alias.
CREATE FUNCTION idgen_private.convert_redirect(query text, changed jsonb) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(space || CASE
        WHEN changed ? token AND before IN ('FROM', 'JOIN', 'ONLY', ',', '(') AND after <> '('
        THEN concat('stand_in_', changed -> token ->> 'oid',
                    CASE WHEN after COLLATE "C" !~ '^[a-z_"]'
                         THEN ' ' || (changed -> token ->> 'name') END)
        ELSE token END, '' ORDER BY place)
    FROM (SELECT place, part[1], part[2], lag(part[2]) OVER text, lead(part[2], 1, '') OVER text
          -- A token is a string, a name with its qualifiers, or any other single character.
          FROM regexp_matches(query, '(\s*)((?:''[^'']*'')+|(?:"[^"]*"|[\w.])+|\S)', 'g')
               WITH ORDINALITY AS match(part, place)
          WINDOW text AS (ORDER BY place)) AS each(place, space, token, before, after)
$$;
COMMENT ON FUNCTION idgen_private.convert_redirect IS
    'a printed query that reads the stand-in of each changed relation, under the relation''s name';

CREATE FUNCTION idgen_private.convert_try(
    d idgen_private.convert_dependent, changed jsonb, widen boolean,
    OUT error text, OUT blind_spot text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    query text := idgen_private.convert_redirect(idgen_private.convert_query_of(d), changed);
    used pg_depend[];
    stand_ins text;
BEGIN
    IF query IS NULL THEN
        RETURN;
    END IF;
    used := ARRAY(
        WITH RECURSIVE beneath AS (
            SELECT * FROM idgen_private.convert_references(d.classid, d.objid)
            UNION
            SELECT r.* FROM beneath b, idgen_private.convert_references('pg_class', b.refobjid) r
            WHERE b.refclassid = 'pg_class'::regclass AND b.refobjid <> d.objid
              AND changed -> b.refobjid::regclass::text -> 'depth' > '0'
        )
        SELECT ROW(beneath.*)::pg_depend FROM beneath);

    SELECT string_agg(format('stand_in_%s AS (%s)', rel::oid, CASE
        WHEN source -> 'depth' > '0'
        THEN idgen_private.convert_redirect(rtrim(pg_get_viewdef(rel), ';'), changed)
        -- System columns come only where they are used, as they spoil a whole row.
        ELSE (SELECT 'SELECT ' || string_agg(format('%s%s AS %I',
                  CASE WHEN attnum < 0 THEN 'NULL::' || atttypid::regtype
                       ELSE format('(NULL::%s).%I', rel, attname) END,
                  CASE WHEN widen AND source -> 'widened' ? attname
                       THEN '::' || idgen_private.convert_wide_type(atttypid) END,
                  attname), ', ' ORDER BY attnum < 0, attnum)
              FROM pg_attribute
              WHERE attrelid = rel AND NOT attisdropped AND (attnum > 0 OR attnum = ANY (attnums)))
        END), ', ' ORDER BY source -> 'depth')
    INTO stand_ins
    FROM (SELECT refobjid::regclass, changed -> refobjid::regclass::text, array_agg(refobjsubid)
          FROM unnest(used) WHERE refclassid = 'pg_class'::regclass AND refobjid <> d.objid
          GROUP BY refobjid) AS each(rel, source, attnums)
    WHERE source IS NOT NULL;

    -- The fields of a table's row type keep their old types here.
    SELECT format('it reads %s through its row type', min(rel)) INTO blind_spot
    FROM unnest(used) u, LATERAL (
        SELECT t.typrelid::regclass::text FROM pg_proc f JOIN pg_type t ON t.oid = f.prorettype
        WHERE u.refclassid = 'pg_proc'::regclass AND f.oid = u.refobjid
        UNION ALL
        SELECT attrelid::regclass::text FROM pg_attribute
        WHERE u.refclassid = 'pg_class'::regclass
          AND (attrelid, attnum) = (u.refobjid, u.refobjsubid)
          AND (strpos(query, ').' || quote_ident(attname)) > 0
               OR strpos(concat(query, stand_ins), 'stand_in_' || attrelid) = 0)
    ) AS typed(rel)
    WHERE changed ? rel
    HAVING count(*) > 0;

    EXECUTE format('SELECT false AND EXISTS (%s SELECT FROM (%s) AS rehearsed)',
                   'WITH ' || stand_ins, query);
EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported OR data_exception THEN
    error := SQLERRM;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_try IS
    'the error in a dependent''s query, before or after widening, and what the trial cannot see';

CREATE FUNCTION idgen_private.convert_rehearse(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, subject text, predicate text, remedy text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    -- Each relation whose columns change, by its printed name. A table has the depth 0.
    changed jsonb := (
        SELECT jsonb_object_agg(rel::text, jsonb_build_object(
            'oid', rel::oid, 'name', (SELECT quote_ident(relname) FROM pg_class WHERE oid = rel),
            'depth', depth, 'widened', widened))
        FROM (SELECT rel, 0, array_agg(attname) FROM unnest(job.columns)
              WHERE is_narrow GROUP BY rel
              UNION ALL
              SELECT rel, depth, NULL FROM unnest(job.dependents) WHERE kind LIKE '%view'
             ) AS each(rel, depth, widened));
    d idgen_private.convert_dependent;
    trial record;
    doubt text;
BEGIN
    FOR d IN SELECT * FROM unnest(job.dependents) WHERE rel IS NOT NULL LOOP
        trial := idgen_private.convert_try(d, changed, widen => true);
        -- A stand-in has no primary key to group by, and its row is a mere record. So an error proves
        -- nothing if it shows with the old types as well, or if the query uses a whole row.
        blocks := CASE WHEN trial.error IS NOT NULL AND idgen_private.convert_query_of(d) !~ '\.\*'
            THEN (idgen_private.convert_try(d, changed, widen => false)).error IS NULL
            ELSE false END;
        doubt := coalesce(trial.error, trial.blind_spot, CASE
            WHEN d.kind = 'rule' THEN 'the actions of a rule cannot be parsed on their own'
            WHEN d.kind = 'index' THEN (
                SELECT format('its operator class %I takes only %s', opcname, opcintype::regtype)
                FROM pg_index JOIN pg_opclass ON pg_opclass.oid = ANY (indclass)
                WHERE indexrelid = d.objid AND (opcintype = 'integer[]'::regtype
                      OR NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[]))
                LIMIT 1) END);
        subject := d.label;
        IF blocks THEN
            predicate := 'would not work with bigint: ' || trial.error;
            remedy := 'Change it or what it calls to take bigint, or drop it and create it again '
                      'afterwards.';
            RETURN NEXT;
        ELSIF doubt IS NOT NULL THEN
            predicate := 'could not be tried with bigint: ' || CASE
                WHEN doubt = trial.error
                THEN 'it needs more of a table than its columns, such as its primary key or row type'
                ELSE doubt END;
            remedy := 'If it fails, the real run does too. Convert a copy of the schema first.';
            RETURN NEXT;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_rehearse IS
    'the dependents that could not be created again after widening, or cannot be judged';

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

CREATE FUNCTION idgen_private.convert_type_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT blocker.* FROM unnest(job.columns) c, LATERAL (
        SELECT format('%s has the domain type %s, which is too narrow', c.label, atttypid::regtype),
               'Change the column to bigint, or to a domain over bigint.'
        FROM pg_attribute
        WHERE attrelid = c.rel AND attnum = c.attnum AND NOT c.is_inherited
          AND atttypid <> ALL ('{smallint,integer,smallint[],integer[]}'::regtype[])
        UNION ALL
        SELECT format('table %s takes its columns from the type %s', c.rel, reloftype::regtype),
               format('Run ALTER TABLE %s NOT OF.', c.rel)
        FROM pg_class WHERE oid = c.rel AND reloftype <> 0
        UNION ALL
        SELECT format('%s is computed from %s', g.label, c.label),
               format('Drop it, and afterwards add it again as %s.', expression)
        FROM idgen_private.convert_generated_columns(c) g
        UNION ALL (
            -- Rows may also be stored inside arrays, domains and other types.
            WITH RECURSIVE holder(typ, stored) AS (
                SELECT reltype, NULL FROM pg_class WHERE oid = c.rel
                UNION
                SELECT CASE WHEN r.relkind IS NULL THEN d.objid
                            WHEN r.relkind IN ('v', 'c', 'f') THEN r.reltype END,
                       CASE WHEN r.relkind NOT IN ('v', 'c', 'f')
                            THEN pg_describe_object(d.classid, d.objid, d.objsubid) END
                FROM holder, LATERAL (
                    SELECT * FROM pg_depend
                    WHERE refclassid = 'pg_type'::regclass AND refobjid = typ
                      AND (classid = 'pg_type'::regclass OR objsubid > 0) OFFSET 0) d
                LEFT JOIN LATERAL (SELECT relkind, reltype FROM pg_class
                                   WHERE d.objsubid > 0 AND oid = d.objid OFFSET 0) r ON true
            )
            SELECT format('%s stores whole rows of %s', stored, c.rel),
                   'Drop that column or change its type, to jsonb for example.'
            FROM holder WHERE stored IS NOT NULL)
        UNION ALL
        -- PostgreSQL swaps only a default operator class for the one of the new type.
        SELECT format('index %s has the operator class %I, which does not take bigint',
                      indexrelid::regclass, opcname),
               'Drop the index, and afterwards create it with the matching class for bigint.'
        FROM pg_index, unnest(indkey::smallint[], indclass::oid[]) AS part(attnum, opclass)
        JOIN pg_opclass o ON o.oid = part.opclass
        WHERE indrelid = c.rel AND part.attnum = c.attnum
          AND NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[])
        OFFSET 0
    ) AS blocker
    WHERE c.is_narrow
$$;
COMMENT ON FUNCTION idgen_private.convert_type_blockers IS
    'what makes ALTER COLUMN fail, dependents apart';

CREATE FUNCTION idgen_private.convert_in_place_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT blocker.* FROM unnest(job.columns) c, LATERAL (
        SELECT format('%s is in the partition key, whose type PostgreSQL cannot change', c.label),
               'Widen the key with id_widen first, which copies the rows into a new table.'
        WHERE idgen_private.convert_is_partition_key(c)
        UNION ALL
        SELECT format('partition %s would lose its replica identity, the index %s', c.rel,
                      indexrelid::regclass),
               'Set its REPLICA IDENTITY to FULL, and afterwards to the rebuilt index.'
        FROM idgen_private.convert_partition_indexes(c) WHERE indisreplident
        UNION ALL
        -- The fault of PostgreSQL 18 that convert_not_null_ddl avoids, which it cannot do here.
        SELECT format('partition %s has a NOT NULL constraint of its own, %I, which PostgreSQL '
                      'cannot rebuild', c.rel, own.conname),
               'Detach the partition and attach it again, which makes the constraint inherited.'
        FROM pg_constraint own
        WHERE own.conrelid = c.rel AND own.contype = 'n' AND own.conkey = ARRAY[c.attnum]
          AND own.conislocal AND own.coninhcount > 0 AND pg_partition_root(c.rel) IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_constraint
                          WHERE conrelid = pg_partition_root(c.rel) AND conname = own.conname)
        OFFSET 0
    ) AS blocker
    WHERE c.is_narrow
    UNION ALL
    SELECT format('%s.%I is inherited from each of %s', child, c.attname,
                  string_agg(c.rel::text, ', ' ORDER BY c.rel)),
           'Take the table from all its parents but one with NO INHERIT, and afterwards give '
           'them back.'
    FROM unnest(job.columns) c, idgen_private.convert_family(c.rel) child
    WHERE c.is_narrow AND NOT c.is_inherited
    GROUP BY child, c.attname
    HAVING count(*) > 1
    UNION ALL
    SELECT format('%s uses sequence %s, which is dropped with the identity', other, seq),
           'Give it a sequence of its own.'
    FROM unnest(job.sequences), unnest(other_users) other WHERE tie = 'identity'
$$;
COMMENT ON FUNCTION idgen_private.convert_in_place_blockers IS
    'what stops a conversion, but not id_widen, which makes a new table';

-- What the conversion cannot keep, and what it cannot foresee.

CREATE FUNCTION idgen_private.convert_lastval() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN to_regprocedure('@extschema@.snowflake_lastval()') IS NULL THEN 'RETURNING'
                ELSE 'RETURNING or snowflake_lastval()' END
$$;
COMMENT ON FUNCTION idgen_private.convert_lastval IS
    'what takes the place of lastval. The plain-SQL edition has no function for it';

CREATE FUNCTION idgen_private.convert_warnings(job idgen_private.convert_job)
RETURNS TABLE (subject text, predicate text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT warning.* FROM unnest(job.columns) c, LATERAL (
        SELECT c.label, 'loses GENERATED ALWAYS, so an INSERT or UPDATE can set it',
               'To forbid that, grant INSERT and UPDATE on the other columns only.'
        FROM pg_attribute
        WHERE attrelid = c.rel AND attnum = c.attnum AND attidentity = 'a' AND NOT c.is_inherited
        UNION ALL
        SELECT c.label, 'loses its default ' || c.old_default,
               'Check that nothing relies on what it computed.'
        WHERE c.old_default !~ '^nextval\(''([^'']|'''')*''::regclass\)$' AND c.old_layout IS NULL
        UNION ALL
        SELECT c.label, 'has negative keys, on which snowflake_time and snowflake_decode fail',
               'They hold no time: keep them out with a condition such as id >= 0. id_expire spares '
               'them.'
        WHERE CASE WHEN c.is_root AND c.old_layout IS NULL
                   THEN (idgen_private.convert_ends_of(c)).lowest < 0 END
        OFFSET 0
    ) AS warning
    WHERE c.is_key
    UNION ALL
    SELECT 'currval and lastval',
           format('no longer give the keys of %s', CASE count(*) WHEN 1 THEN min(rel::text)
                                                        ELSE count(*) || ' tables' END),
           format('Have the application use INSERT ... %s.', idgen_private.convert_lastval())
    FROM unnest(job.columns) c
    WHERE is_root AND EXISTS (SELECT FROM idgen_private.convert_sequences_of(c))
    HAVING count(*) > 0
    UNION ALL
    SELECT other, format('also uses sequence %s', seq),
           'Its numbers no longer follow the keys: change or convert it too.'
    FROM unnest(job.sequences), unnest(other_users) other
    UNION ALL
    SELECT label,
           format(CASE WHEN is_reached
                      THEN 'references %s, where an ID from its own default would be missing'
                      ELSE 'also references %s, which is too narrow for new IDs' END, target),
           CASE WHEN is_reached THEN 'Give the key in each INSERT.'
                ELSE 'Widen that column too.' END
    FROM idgen_private.convert_outward_references(job)
    WHERE CASE WHEN is_reached THEN is_key ELSE target_is_narrow END
    UNION ALL
    SELECT rel::text, 'was written by this transaction, and its deferred triggers may be pending',
           'The table cannot be altered until they have run: SET CONSTRAINTS ALL IMMEDIATE.'
    FROM unnest(job.altered) rel
    WHERE rel IN (SELECT relation FROM pg_locks
                  WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')
      AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = rel AND tgdeferrable)
    UNION ALL
    SELECT d.label, 'is filled from the present rows, which could not be tried',
           'If its query or a unique index fails on them, the real run does too. '
           'Try REFRESH MATERIALIZED VIEW first.'
    FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d)
    UNION ALL
    -- Only since PostgreSQL 15 does a view depend on the columns that it takes from a function.
    SELECT 'view ' || v.objid::regclass,
           format('could not be tried with bigint: it reads %s through its row type', rel),
           'Create it again afterwards if it uses a widened column.'
    FROM unnest(job.rewritten) rel, pg_depend f, pg_depend r,
         idgen_private.convert_whole_object(r.classid, r.objid) v
    WHERE current_setting('server_version_num')::integer < 150000
      AND f.refclassid = 'pg_type'::regclass AND f.classid = 'pg_proc'::regclass
      AND f.refobjid = (SELECT reltype FROM pg_class WHERE oid = rel)
      AND f.refobjid = (SELECT prorettype FROM pg_proc WHERE oid = f.objid)
      AND (r.refclassid, r.refobjid, r.classid) = (f.classid, f.objid, 'pg_rewrite'::regclass)
      AND v.classid = 'pg_class'::regclass
      AND v.objid NOT IN (SELECT objid FROM unnest(job.dependents))
    UNION ALL
    SELECT format('event trigger %I', evtname), 'could not be tried',
           'If it refuses a statement, the real run fails. Convert a copy of the schema first.'
    FROM pg_event_trigger e
    WHERE evtenabled IN ('O', 'A') AND evtevent <> 'login' AND NOT EXISTS (
        SELECT FROM idgen_private.convert_references(e.tableoid, e.oid) WHERE deptype = 'e')
    UNION ALL
    SELECT 'index ' || indexrelid::regclass, 'is rebuilt without its own name, comment or CLUSTER mark',
           'PostgreSQL makes a partition''s indexes anew from the parent''s; set these again '
           'afterwards.'
    FROM unnest(job.columns) c, idgen_private.convert_partition_indexes(c)
    WHERE c.is_narrow AND (indisclustered OR obj_description(indexrelid, 'pg_class') IS NOT NULL
                           OR NOT starts_with(indexrelid::regclass::text, rtrim(c.rel::text, '"')))
    UNION ALL
    SELECT format('%I.%I', schemaname, tablename),
           format('is sent to subscribers by publication %I', pubname),
           'Widen the columns on every subscriber first, or replication stops at the first new ID.'
    FROM pg_publication_tables
    WHERE format('%I.%I', schemaname, tablename)
          IN (SELECT rel::text FROM unnest(job.columns) WHERE is_narrow)
    UNION ALL
    SELECT label, 'is in a foreign table', 'Make sure that the remote column is bigint.'
    FROM unnest(job.columns)
    WHERE rel IN (SELECT ftrelid FROM pg_foreign_table)
    UNION ALL
    SELECT name, 'is set only for this connection or role',
           'Inserts fail wherever it is unset: set it with ALTER DATABASE or in postgresql.conf.'
    FROM pg_settings
    WHERE job.from_settings AND name IN ('pg_idgen.dc', 'pg_idgen.worker')
      AND source IN ('session', 'client', 'user', 'database user')
    UNION ALL
    -- In the plain-SQL edition nothing defines these, and so nothing tells where they were set.
    SELECT 'the setting ' || name, 'gives the node, and other connections may lack it',
           'Inserts there fail, or use the stored node: store this one with snowflake_configure.'
    FROM unnest('{pg_idgen.dc,pg_idgen.worker}'::text[]) AS each (name)
    WHERE job.from_settings AND current_setting(name, true) NOT IN ('', '-1')
      AND name NOT IN (SELECT name FROM pg_settings)
    UNION ALL
    -- Three seconds, at the rate of convert_costs.
    SELECT format('rewriting %s', pg_size_pretty(sum(pg_total_relation_size(rel)))),
           'stops reads and writes for more than a few seconds',
           format('To keep the tables in use, first run %s Then nothing is left to rewrite.', (
               SELECT string_agg(format('CALL %s(%L, %L);', '@extschema@.id_widen', c.rel, attname), ' ')
               FROM unnest(job.columns) c WHERE is_root))
    FROM unnest(job.rewritten) rel
    HAVING sum(pg_total_relation_size(rel)) > 30 * 1024 * 1024
    UNION ALL
    -- Measured: rewriting a table with a serial key, two foreign keys, a check and a view takes about 40.
    -- Since PostgreSQL 19 the lock table has no room beyond what the setting gives it.
    SELECT format('rewriting %s tables', tables), 'may need more locks than the server has room for',
           format('If it runs out of shared memory, set max_locks_per_transaction to %s or more.',
                  needed)
    FROM cardinality(job.rewritten) AS tables,
         ceil(tables * 64.0 / current_setting('max_connections')::integer) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
    UNION ALL
    SELECT format('at the isolation level %s,', level), 'what others have just committed goes unseen',
           'Convert at READ COMMITTED if others are using the database.'
    FROM current_setting('transaction_isolation') AS level
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION idgen_private.convert_warnings IS
    'all that the user should look at after a conversion, as sentences in two parts';

-- Suspects: what may break on a widened type or a large key, though PostgreSQL records no dependency
-- on the key. Each blocks a conversion until the caller has widened, fixed or accepted it.

-- What a name tells of a column or a variable. Names are looked up in sets, which are the keys of a
-- jsonb object, so that more tables cost no more time.

CREATE FUNCTION idgen_private.convert_snake_case(identifier text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT lower(regexp_replace(translate(identifier, ' -', '__'),
                                '([a-z0-9])([A-Z])', '\1_\2', 'g'))
$$;
COMMENT ON FUNCTION idgen_private.convert_snake_case IS
    'turns "OrderId" and "order id" into order_id';

CREATE FUNCTION idgen_private.convert_stems(table_name text)
RETURNS TABLE (stem text, is_whole boolean)
LANGUAGE sql IMMUTABLE STRICT ROWS 4 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT stem, plural = whole
    FROM idgen_private.convert_snake_case(table_name) whole,
         unnest(ARRAY[whole, regexp_replace(whole, '^[^_]+_(?=.)', '')]) plural,
         unnest(ARRAY[plural, regexp_replace(plural, 's$', ''), regexp_replace(plural, 'es$', ''),
                      regexp_replace(plural, 'ies$', 'y')]) stem
$$;
COMMENT ON FUNCTION idgen_private.convert_stems IS
    'how other names may refer to a table: for shop_categories also shop_category, and category, '
    'which is not whole';

CREATE FUNCTION idgen_private.convert_referent(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(idgen_private.convert_snake_case(name), '_?ids?$|_(ref|fk|pk|key)$', '')
$$;
COMMENT ON FUNCTION idgen_private.convert_referent IS 'turns "lastOrderId" into last_order';

CREATE FUNCTION idgen_private.convert_is_bare_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_referent(name) = idgen_private.convert_snake_case(name)
$$;
COMMENT ON FUNCTION idgen_private.convert_is_bare_name IS 'whether a name has no suffix such as _id';

CREATE FUNCTION idgen_private.convert_endings(name text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(array_to_string(words[first:], '_') ORDER BY first)
    FROM string_to_array(idgen_private.convert_referent(name), '_') words,
         generate_series(1, cardinality(words)) first
$$;
COMMENT ON FUNCTION idgen_private.convert_endings IS
    'what a name may refer to, the longest first: for "lastOrderId", last_order and order';

CREATE FUNCTION idgen_private.convert_is_reference_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_snake_case(name)
           ~ '._(ids?|ref|fk|pk|by|of|from)$|(^|_)(old|new|parent|object|row)id$|(^|_)parent$'
$$;
COMMENT ON FUNCTION idgen_private.convert_is_reference_name IS
    'whether a name is that of a reference, to whatever table';

CREATE FUNCTION idgen_private.convert_is_measure_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_is_bare_name(name)
       AND string_to_array(idgen_private.convert_snake_case(name), '_') && '{
           quantity, qty, count, cnt, num, total, sum, per, amount, price, cost, cents, percent,
           year, month, week, day, hour, minute, second, years, months, days, hours, minutes,
           seconds, ms, age, duration, length, len, size, width, height, weight, bytes, score,
           rating, rank, position, pos, sort, display, priority, level, depth, attempts}'
$$;
COMMENT ON FUNCTION idgen_private.convert_is_measure_name IS
    'whether a name is that of a quantity, a date or a rank, which is no reference';

-- Without a suffix such as _id, only the whole name in the singular refers to a table: `status` is
-- seldom a key of release_status, and active_workers is a count.
CREATE FUNCTION idgen_private.convert_key_stems(job idgen_private.convert_job, is_bare boolean)
RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(stem, label ORDER BY is_whole, label COLLATE "C" DESC), '{}')
    FROM unnest(job.columns) c, LATERAL (
        SELECT * FROM idgen_private.convert_stems((SELECT relname FROM pg_class WHERE oid = c.rel))
        UNION
        SELECT idgen_private.convert_referent(c.attname), true) AS each
    WHERE c.is_root AND c.old_layout IS NULL AND stem <> ''
      AND (NOT is_bare OR is_whole AND stem !~ '[^su]s$')
$$;
COMMENT ON FUNCTION idgen_private.convert_key_stems IS
    'each word by which a name may refer to a key that is about to grow, with that key';

-- What the columns beside it tell of a column.

-- Rails and Laravel put x_type beside x_id, and Django content_type_id beside object_id.
CREATE FUNCTION idgen_private.convert_type_column(rel regclass, col name) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(attname::text)::name
    FROM idgen_private.convert_referent(col) referent, pg_attribute,
         idgen_private.convert_snake_case(attname) other
    WHERE idgen_private.convert_is_reference_name(col)
      AND attrelid = rel AND attnum > 0 AND attname <> col
      AND (other IN (SELECT referent || unnest('{_type,_kind,_class,_table}'::text[]))
           OR referent ~ '(^|_)object$' AND other ~ '(^|_)(content_type|ct)_id$')
$$;
COMMENT ON FUNCTION idgen_private.convert_type_column IS
    'the column that says which table a polymorphic reference refers to, if this is one';

-- An archive has the same columns as its table. A shape is the name of a column with those of the
-- next three. Many tables share a shorter one, such as id and name, so that also holds a table's
-- name: the whole name for a key, and each run of its words for a column that may copy the key.
CREATE FUNCTION idgen_private.convert_shapes(rel regclass, col name, is_key boolean)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 4 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT names[:count]::text || CASE WHEN count < 4 THEN stem ELSE '' END
    FROM pg_class, LATERAL (SELECT ARRAY(
             SELECT attname FROM pg_attribute
             WHERE attrelid = rel AND NOT attisdropped AND attnum >= (
                 SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attname = col)
             ORDER BY attnum LIMIT 4)) AS row (names),
         generate_series(CASE WHEN is_key THEN greatest(cardinality(names), 2) ELSE 2 END,
                         cardinality(names)) count,
         string_to_array(idgen_private.convert_snake_case(relname), '_') words, LATERAL (
        SELECT array_to_string(words[first:last], '_')
        FROM generate_series(1, cardinality(words)) first,
             generate_series(first, cardinality(words)) last
        WHERE NOT is_key OR (first, last) = (1, cardinality(words))) AS part (stem)
    WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_shapes IS
    'the shapes of a column; one that shares a shape with a key may be in an archive of its table';

-- What its values tell of a column. Whatever a table's size, a fixed number of its pages is read,
-- and the same pages each time, so that a dry run and a real one agree.

-- The block is rolled back, which frees the lock on a table that the conversion leaves alone.
CREATE FUNCTION idgen_private.convert_peek(query text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '1s' AS $$
DECLARE
    answer jsonb;
BEGIN
    EXECUTE query INTO answer;
    RAISE SQLSTATE 'P0IDG';
EXCEPTION WHEN SQLSTATE 'P0IDG' OR lock_not_available OR undefined_table OR undefined_column THEN
    RETURN answer;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_peek IS
    'the one value of a query, or NULL if its table is locked or gone; it keeps no lock';

-- Foreign servers and Citus's workers are left in peace.
CREATE FUNCTION idgen_private.convert_is_local(tbl regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.partition_may_read(tbl) AND NOT idgen_private.convert_in_citus(tbl)
       AND NOT EXISTS (SELECT FROM idgen_private.convert_family(tbl) member
                       WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_local IS
    'whether the caller can read all of a table, and all of it lies on this server';

CREATE FUNCTION idgen_private.convert_sample(tbl regclass, columns name[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most_pages CONSTANT numeric := 64;
    pages numeric;
BEGIN
    IF NOT idgen_private.convert_is_local(tbl) THEN
        RETURN NULL;
    END IF;
    pages := idgen_private.convert_peek(format(
        'SELECT to_jsonb(sum(pg_relation_size(member)) / current_setting(''block_size'')::integer) '
        'FROM idgen_private.convert_family(%L) member', tbl));
    RETURN CASE WHEN pages > 0 THEN idgen_private.convert_peek(format($query$
        SELECT jsonb_object_agg(name, sample)
        FROM (SELECT name, array_agg(DISTINCT value)
              FROM (SELECT each.* FROM %s t TABLESAMPLE SYSTEM (%s) REPEATABLE (0),
                                       LATERAL (VALUES %s) AS each (name, value)) AS sampled
              WHERE value > 0 GROUP BY name) AS found (name, sample)$query$,
        tbl, least(100, 100 * most_pages / pages),
        (SELECT string_agg(format('(%1$L, t.%1$I::integer)', col), ', ') FROM unnest(columns) col)
    )) END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_sample IS
    'for each column, its positive values on some of the table''s pages, in rising order';

CREATE FUNCTION idgen_private.convert_ends_of(
    key idgen_private.convert_column, OUT lowest bigint, OUT highest bigint, OUT is_indexed boolean
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ends jsonb;
BEGIN
    is_indexed := idgen_private.convert_is_local(key.rel) AND EXISTS (
        SELECT FROM pg_index
        WHERE indrelid = key.rel AND indkey[0] = key.attnum AND indisvalid AND indisunique
          AND indpred IS NULL);
    IF is_indexed THEN
        ends := idgen_private.convert_peek(format(
            'SELECT jsonb_build_array(min(%1$I), max(%1$I)) FROM %2$s', key.attname, key.rel));
    ELSE
        SELECT jsonb_build_array(least(seqstart, last), greatest(seqstart, last)) INTO ends
        FROM idgen_private.convert_sequences_of(key) JOIN pg_sequence ON seqrelid = seq, LATERAL (
            SELECT CASE WHEN has_sequence_privilege(seq, 'SELECT, USAGE')
                        THEN pg_sequence_last_value(seq) END) AS state (last)
        WHERE last IS NOT NULL;
    END IF;
    lowest := ends ->> 0;
    highest := ends ->> 1;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_ends_of IS
    'the ends of a key''s values, from its index or else from its sequence';

-- Small numbers are keys of any table, so the values must also be many, and cover half its range.
CREATE FUNCTION idgen_private.convert_key_by_values(
    sample bigint[], keys idgen_private.convert_key_range[]
) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    count integer := cardinality(sample);
    some_values bigint[] := ARRAY(SELECT sample[n] FROM generate_series(1, count, count / 100 + 1) n);
    key idgen_private.convert_key_range;
BEGIN
    FOR key IN
        SELECT * FROM unnest(keys)
        WHERE count >= 10 AND sample[count] <= highest * 1.1 AND sample[count] > lowest
          AND sample[count] - sample[1] >= (highest::numeric - greatest(lowest, 0)) / 2
        ORDER BY abs(highest - sample[count]), label COLLATE "C" LIMIT 3
    LOOP
        -- A tenth may be missing, since no foreign key has kept their rows from being deleted.
        IF NOT key.is_indexed OR idgen_private.convert_peek(format(
            'SELECT to_jsonb(count(*)) FROM %s WHERE %I = ANY (%L::bigint[])',
            key.rel, key.attname, some_values))::integer >= 0.9 * cardinality(some_values)
        THEN
            RETURN key.label;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_by_values IS
    'the key that a column holds, as far as a sample of its values shows';

-- Columns that may hold a key without a foreign key: by their name, their shape or their values.

CREATE FUNCTION idgen_private.convert_has_foreign_key(c idgen_private.convert_column)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM idgen_private.convert_foreign_keys(c.rel, c.attnum)
                   WHERE conrelid = c.rel AND c.attnum = ANY (conkey))
$$;
COMMENT ON FUNCTION idgen_private.convert_has_foreign_key IS 'whether a column references another';

CREATE FUNCTION idgen_private.convert_loose_columns(job idgen_private.convert_job)
RETURNS TABLE (rel regclass, col name, type regtype, kind "char", schema oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH narrow AS MATERIALIZED (
        SELECT a.attrelid::regclass AS rel, a.attnum, a.attname, a.atttypid, relkind, relnamespace
        FROM pg_attribute a, LATERAL (SELECT * FROM pg_class WHERE oid = a.attrelid OFFSET 0) r
        WHERE a.atttypid = ANY (ARRAY(
                  SELECT oid FROM pg_type
                  WHERE (typtype = 'd' OR typname ~ '^_?int') AND idgen_private.convert_is_narrow(oid)))
          AND a.attnum > 0 AND a.attinhcount = 0 AND a.attgenerated = ''
          AND (a.attrelid, a.attnum) NOT IN (SELECT c.rel::oid, c.attnum FROM unnest(job.columns) c)
          AND relkind IN ('r', 'p', 'f', 'c') AND relpersistence <> 't'
          AND relnamespace <> ALL ('{pg_catalog,information_schema,idgen_private}'::regnamespace[])
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          AND reltype NOT IN ('@extschema@.snowflake_decode'::regtype,
                              '@extschema@.uuid_decode'::regtype)
    )
    SELECT c.rel, c.attname, atttypid::regtype, relkind, relnamespace
    FROM narrow, idgen_private.convert_describe_column(narrow.rel, narrow.attname) c
    -- A column with a foreign key or a sequence of its own has its values from there.
    WHERE NOT idgen_private.convert_has_foreign_key(c)
      AND NOT EXISTS (SELECT FROM idgen_private.convert_sequences_of(c) own
                      WHERE own.seq NOT IN (SELECT old.seq FROM unnest(job.sequences) old))
      -- One whose check lists its values holds a state or a kind.
      AND NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = narrow.rel AND contype = 'c' AND conkey = ARRAY[narrow.attnum]
                        AND pg_get_constraintdef(oid) LIKE '% = ANY (%')
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_class', narrow.rel)
                      WHERE deptype = 'e')
$$;
COMMENT ON FUNCTION idgen_private.convert_loose_columns IS
    'the narrow columns of which the catalog does not tell where their values come from';

CREATE FUNCTION idgen_private.convert_short_columns(key_stems jsonb, digits integer)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'short column', format('%s.%I', attrelid::regclass, attname), attrelid::regclass, attname,
           format('it is %s, and its name points to %s', format_type(atttypid, atttypmod),
                  key_stems ->> ending), false
    FROM pg_attribute JOIN pg_class ON oid = attrelid,
         unnest(idgen_private.convert_endings(attname)) ending
    WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND attinhcount = 0
      AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
      AND (atttypid = 'real'::regtype OR atttypid = 'float8'::regtype AND digits > 16
           OR atttypid = ANY ('{varchar,bpchar,numeric}'::regtype[])
              AND substring(format_type(atttypid, atttypmod) FROM '[0-9]+')::integer < digits)
      AND key_stems ? ending AND idgen_private.convert_is_reference_name(attname)
$$;
COMMENT ON FUNCTION idgen_private.convert_short_columns IS
    'the columns of other types that are named for a key, and have no room for so many digits';

CREATE FUNCTION idgen_private.convert_column_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys idgen_private.convert_key_range[] := ARRAY(
        SELECT (c.rel, c.attname, c.label, lowest, highest, is_indexed)
               ::idgen_private.convert_key_range
        FROM unnest(job.columns) c, idgen_private.convert_ends_of(c)
        WHERE c.is_root AND c.old_layout IS NULL);
    highest_key bigint := (SELECT max(highest) FROM unnest(keys));
    key_schemas oid[] := ARRAY(
        SELECT DISTINCT (SELECT relnamespace FROM pg_class WHERE oid = rel) FROM unnest(keys));
    key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => false);
    bare_key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => true);
    -- For the tables that keep their keys: each stem alone, and after its schema's OID.
    other_stems jsonb := (
        SELECT coalesce(jsonb_object_agg(word, true), '{}')
        FROM pg_class, idgen_private.convert_stems(relname),
             unnest(ARRAY[stem, relnamespace || '.' || stem]) word
        WHERE relkind IN ('r', 'p') AND NOT relispartition
          AND relnamespace <> ALL ('{pg_catalog,information_schema}'::regnamespace[])
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          AND oid NOT IN (SELECT rel::oid FROM unnest(keys)));
    shapes jsonb := (
        SELECT jsonb_object_agg(shape, label)
        FROM unnest(keys), idgen_private.convert_shapes(rel, attname, is_key => true) shape);
    loose record;
    is_bare boolean;
    named record;
    evidence text;
BEGIN
    FOR loose IN
        WITH candidate AS MATERIALIZED (
            SELECT * FROM idgen_private.convert_loose_columns(job)
            WHERE keys <> '{}' AND NOT idgen_private.convert_is_measure_name(col)
        ), sampled AS MATERIALIZED (
            SELECT rel, idgen_private.convert_sample(rel, array_agg(col)) AS samples
            FROM candidate WHERE kind IN ('r', 'p') AND type::text NOT LIKE '%[]' GROUP BY rel
        )
        SELECT candidate.*, translate(samples ->> col, '[]', '{}')::bigint[] AS sample
        FROM candidate LEFT JOIN sampled USING (rel)
    LOOP
        -- In a link table such as user_tag, the column tag counts as if it were tag_id.
        is_bare := idgen_private.convert_is_bare_name(loose.col)
               AND loose.col <> ALL (idgen_private.convert_endings(loose.rel::text));
        -- The longest ending that names a table decides. A table of the same schema comes first.
        SELECT CASE WHEN loose.schema = ANY (key_schemas)
                         OR NOT other_stems ? (loose.schema || '.' || ending)
                    THEN CASE WHEN is_bare THEN bare_key_stems ELSE key_stems END ->> ending
               END AS key
        INTO named
        FROM unnest(idgen_private.convert_endings(loose.col)) WITH ORDINALITY AS each (ending, place)
        WHERE key_stems ? ending OR other_stems ? ending ORDER BY place LIMIT 1;

        evidence := coalesce(
            'its name points to ' || named.key,
            (SELECT 'its table is shaped like that of ' || min(shapes ->> shape)
             FROM idgen_private.convert_shapes(loose.rel, loose.col, is_key => false) shape
             WHERE loose.kind <> 'c'),
            'with ' || quote_ident(idgen_private.convert_type_column(loose.rel, loose.col))
                    || ' it seems to refer to several tables',
            CASE WHEN FOUND AND idgen_private.convert_is_reference_name(loose.col) THEN NULL
                 ELSE 'its values are keys of '
                      || idgen_private.convert_key_by_values(loose.sample, keys) END,
            CASE WHEN NOT FOUND AND idgen_private.convert_is_reference_name(loose.col)
                      AND loose.schema = ANY (key_schemas) AND loose.kind <> 'c'
                      AND (loose.sample[1] > highest_key) IS NOT TRUE
                 THEN 'it is named like a reference, and has no foreign key' END);
        IF evidence IS NOT NULL THEN
            RETURN NEXT (CASE loose.kind WHEN 'c' THEN 'attribute' ELSE 'column' END,
                         format('%s.%I', loose.rel, loose.col), loose.rel, loose.col,
                         format('it is %s, and %s', loose.type, evidence), false);
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT * FROM idgen_private.convert_short_columns(key_stems, length(job.first_id::text));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_column_suspects IS
    'the narrow columns that may hold a key, though no foreign key says so';

-- Puts the source of a function or a view into a form that patterns can read. PostgreSQL records
-- nothing of what a function's body uses, and a dry run cannot run it.
--
-- A name that holds a key gets the prefix key__, as in `update t set n = key__new.id`.

CREATE FUNCTION idgen_private.convert_word(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(lower(name), '\W', '_', 'g')
$$;
COMMENT ON FUNCTION idgen_private.convert_word IS 'a name as it stands in plain source';

CREATE FUNCTION idgen_private.convert_inline_dynamic_sql(source text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part text[];
    statement text;
    arguments text[];
BEGIN
    source := regexp_replace(source, '''\s*\|\|\s*([\w.]+)(?:::\w+)?\s*\|\|\s*''', '\1', 'g');
    FOR part IN
        SELECT regexp_matches(source, '(\mexecute\s+(?:format\s*\(\s*)?''((?:[^'']|'''')*)'''
                                      '((?:(?!\m(?:into|using|loop)\M)[^;])*)'
                                      '(into\M(?:(?!\musing\M)[^;])*)?'
                                      '(?:using\M((?:(?!\mloop\M)[^;])*))?)', 'gi')
    LOOP
        statement := replace(part[2], '''''', '''');
        arguments := string_to_array(regexp_replace(part[3], '^\s*,|\)\s*$', '', 'g'), ',');
        FOR place IN 1..cardinality(arguments) LOOP
            statement := regexp_replace(
                regexp_replace(statement, format('%%%s\$[sLI]', place), '%s', 'g'), '%[sLI]',
                coalesce(substring(arguments[place] FROM '^\s*([\w.]+)\s*$'), 'x'));
        END LOOP;
        arguments := string_to_array(coalesce(part[5], ''), ',');
        FOR place IN REVERSE cardinality(arguments)..1 LOOP
            statement := replace(statement, '$' || place,
                                 coalesce(substring(arguments[place] FROM '^\s*([\w.]+)\s*$'), 'x'));
        END LOOP;
        source := replace(source, part[1], concat(statement, ' ', part[4], ' '));
    END LOOP;
    RETURN source;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_inline_dynamic_sql IS
    'source in which each EXECUTE of a string is written out, with its arguments in their places';

CREATE FUNCTION idgen_private.convert_plain_source(source text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(string_agg(CASE
        WHEN token ~ '^(--|/\*)' THEN ' '
        WHEN token LIKE '"%' THEN idgen_private.convert_word(trim(token, '"'))
        WHEN token LIKE '''%' THEN ' x '
        ELSE lower(token) END, '' ORDER BY place), '\s+', ' ', 'g')
    FROM regexp_matches(idgen_private.convert_inline_dynamic_sql(source),
                        '--[^\n]*|/\*(?:[^*]|\*(?!/))*\*/|"[^"]*"|(?:''[^'']*'')+|[^-/"'']+|.', 'g')
         WITH ORDINALITY AS match (groups, place), unnest(groups) token
$$;
COMMENT ON FUNCTION idgen_private.convert_plain_source IS
    'source in lower case and on one line, without comments, quotes and strings';

-- `columns` are marked with any qualifier but NEW and OLD, and `others` only as they are written.
CREATE FUNCTION idgen_private.convert_mark(source text, columns text[], others text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(CASE WHEN token = ANY (others)
                                OR token !~ '^(new|old)\.'
                                   AND substring(token FROM '\w+$') = ANY (columns)
                           THEN 'key__' ELSE '' END || token, '' ORDER BY place)
    FROM regexp_matches(source, '[\w.$]+(?: ?\()?|[^\w.$]+', 'g')
         WITH ORDINALITY AS match (groups, place), unnest(groups) token
$$;
COMMENT ON FUNCTION idgen_private.convert_mark IS 'plain source with key__ before each key';

-- A sum, a difference or a choice of keys is as large as a key. A remainder or a comparison is not.
CREATE FUNCTION idgen_private.convert_key_in(expression text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(
        substring(expression FROM '^ *(?:distinct )?(?:[\w.$]+ ?[-+] ?)*(key__[\w.$]+) ?'
                                  '(?::: ?(?:bigint|int8) ?)?(?:[-+] ?[\w.$]+ ?)*(?:as \w+ ?)? *$'),
        substring(expression FROM '^ *case\M.*\m(?:then|else) (key__[\w.$]+) (?:when|else|end)\M'))
$$;
COMMENT ON FUNCTION idgen_private.convert_key_in IS
    'the key that an expression without parentheses gives, if it gives one';

-- The lists of an INSERT stay in their statement, as [a|b], since they must be read side by side.
CREATE FUNCTION idgen_private.convert_fragments(source text)
RETURNS TABLE (callee text, fragment text)
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keywords CONSTANT text[] := '{select,and,or,not,on,where,if,elsif,when,then,else,return,by,as,'
        'from,join,using,values,exists,set,perform,case,having,into,query,next,in,default,check}';
    passing_on CONSTANT text[] := '{"",max,min,abs,coalesce,nullif,greatest,least,any,array,'
        'array_agg,array_append,unnest}';
    outer_texts text[] := '{}';
    before text;
    piece text;
    stand_in text;
BEGIN
    fragment := '';
    source := translate(regexp_replace(source, '\[\]| filter ?\([^()]*\)', '', 'g'), '[]', '()');
    FOR piece IN SELECT unnest(regexp_matches(source, '[()]|[^()]+', 'g')) LOOP
        IF piece = '(' THEN
            outer_texts := outer_texts || fragment;
            fragment := '';
        ELSIF piece <> ')' OR outer_texts = '{}' THEN
            fragment := fragment || piece;
        ELSE
            before := outer_texts[cardinality(outer_texts)];
            outer_texts := trim_array(outer_texts, 1);
            callee := coalesce(substring(right(before, 200) FROM '([\w.$]+) ?$'), '');
            IF right(before, 200) ~ '\m(insert into [\w.]+( as \w+)?|values) ?$' THEN
                callee := '';
                stand_in := '[' || replace(fragment, ',', '|') || ']';
            ELSE
                callee := CASE WHEN callee = ANY (keywords) THEN '' ELSE callee END;
                before := left(rtrim(before), length(rtrim(before)) - length(callee));
                stand_in := (
                    SELECT min(idgen_private.convert_key_in(part))
                    FROM regexp_replace(fragment, '^ ?select | (from|order by) .*', '', 'g') list,
                         string_to_table(list, ',') part
                    WHERE callee = ANY (passing_on));
                IF callee = 'cast' AND fragment ~ '^ ?key__\S+ as (text|varchar)' THEN
                    stand_in := replace(fragment, ' as ', '::');
                END IF;
            END IF;
            IF strpos(fragment, 'key__') > 0 THEN
                RETURN NEXT;
            END IF;
            fragment := concat(rtrim(before), ' ', coalesce(stand_in, 'x'));
        END IF;
    END LOOP;
    callee := '';
    RETURN QUERY
    SELECT '', statement FROM string_to_table(fragment, ';') statement WHERE statement LIKE '%key\_\_%';
END
$$;
COMMENT ON FUNCTION idgen_private.convert_fragments IS
    'each statement and each pair of parentheses that has a key in it, with the function that it '
    'calls; inner parentheses are replaced by the key that they give, or by x';

-- Where keys go in marked source. Each row is one flow of a key:
--
--   kind       target                     place
--   variable   its name
--   column     a table as it is written   the column's name, or its number in the table
--   argument   a function as written      the parameter's name or number; `arguments` counts them
--   result                                the number of the result column
--   cast       a type that cannot hold every key
--   cut        the function that cuts it  how many characters it keeps, if that is known
--   product    the other factor

CREATE FUNCTION idgen_private.convert_pairs(targets text, sources text, separator text)
RETURNS TABLE (target text, key text, place text)
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(trim(target), 'key__', ''), key, place::text
    FROM unnest(string_to_array(translate(targets, '|', ','), ','),
                string_to_array(sources, separator)) WITH ORDINALITY AS each (target, source, place),
         idgen_private.convert_key_in(source) key
    WHERE key IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_pairs IS
    'each key in a list of values, with its place and what stands there in a list of targets';

CREATE FUNCTION idgen_private.convert_flows(source text)
RETURNS TABLE (kind text, key text, target text, place text, arguments integer)
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT kind, substr(key, 6), target, place, arguments
    FROM idgen_private.convert_fragments(source),
         -- What a SELECT or a RETURNING gives, and the variables that take it.
         substring(fragment FROM '\m(?:select|returning) (?:distinct on \S+ )?'
                                 '(?:into (?:strict )?[\w.]+(?: ?, ?[\w.]+)* )?'
                                 '((?:(?! (?:into|from|where|loop)\M).)*)') AS outputs,
         coalesce(substring(fragment FROM '(?<!insert) into (?:strict )?([\w.]+(?: ?, ?[\w.]+)*)'),
                  substring(fragment FROM '\mfor ([\w, ]+) in select\M')) AS receivers,
         regexp_match(fragment, '\minsert into ([\w.]+)(?: as \w+)? ?(?:\[([^]]*)\])?'
                                ' ?(?:overriding \w+ value )?(?:values \[([^]]*)\])?') AS insertion,
         regexp_match(fragment, '\mupdate (?:only )?([\w.]+)(?: as)?(?: \w+)? set '
                                '((?:(?! (?:from|where|returning)\M).)*)') AS change,
         LATERAL (
        SELECT 'variable', key, target, NULL, NULL::integer
        FROM idgen_private.convert_pairs(receivers, outputs, ',') WHERE target IS NOT NULL
        UNION ALL
        SELECT 'variable', idgen_private.convert_key_in(m[2]), m[1], NULL, NULL
        FROM regexp_match(fragment, '(?:^|\m(?:declare|begin|then|else|loop)) ?'
                                    '(?!(?:declare|begin|then|else|loop|if|elsif)\M)([\w.]+)\M'
                                    '(?: constant)?(?: \w+)? ?(?::?=|\mdefault\M)([^=]*)$') m
        UNION ALL
        -- What is compared with a key must be able to hold one.
        SELECT 'variable', coalesce(m[1], m[4]), coalesce(m[2], m[3]), NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+) ?(?:=| in ) ?([\w$]+)(?![\w.])'
            '|(?<![\w.])(?!key__)([\w$]+) ?(?:=| in array ) ?(key__[\w.$]+)', 'g') m
        UNION ALL
        SELECT 'variable', target_key, trim(value), NULL, NULL
        FROM unnest(string_to_array(insertion[2], '|'),
                    coalesce(string_to_array(insertion[3], '|'), string_to_array(outputs, ',')))
             AS each (target, value), idgen_private.convert_key_in(target) target_key
        UNION ALL
        SELECT 'column', key, insertion[1], coalesce(target, place), NULL
        FROM idgen_private.convert_pairs(insertion[2], coalesce(insertion[3], outputs),
                                         CASE WHEN insertion[3] IS NULL THEN ',' ELSE '|' END)
        WHERE insertion IS NOT NULL
        UNION ALL
        SELECT 'column', idgen_private.convert_key_in(split_part(assignment, '=', 2)), change[1],
               replace(trim(split_part(assignment, '=', 1)), 'key__', ''), NULL
        FROM string_to_table(change[2], ',') assignment
        UNION ALL
        SELECT 'argument', idgen_private.convert_key_in(coalesce(named[2], argument)), callee,
               coalesce(replace(named[1], 'key__', ''), place::text),
               cardinality(string_to_array(fragment, ','))
        FROM string_to_table(fragment, ',') WITH ORDINALITY AS each (argument, place),
             regexp_match(argument, '^ ?(\w+) ?(?:=>|:=)(.*)') named
        WHERE callee <> ''
        UNION ALL
        SELECT 'result', key, NULL, place, NULL
        FROM idgen_private.convert_pairs(NULL, CASE
            WHEN fragment ~ '\mreturn query\M' THEN outputs
            ELSE substring(fragment FROM '\mreturn (?:next )?(.*)') END, ',')
        UNION ALL
        SELECT 'cast', m[1], m[2], NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+) ?(?:::| as ) ?'
            '(integer|int4?|smallint|int2|real|float[48]?|double precision)\M', 'g') m
        UNION ALL
        SELECT 'cut', m[1], callee, m[2], NULL
        FROM regexp_match(fragment, '^ ?(key__[\w.$]+)(?: ?::[a-z ]+)* ?, ?([0-9]{1,9}\M)?') m
        WHERE callee = 'to_char' OR callee IN ('lpad', 'rpad', 'left') AND m[2] IS NOT NULL
        UNION ALL
        SELECT 'product', coalesce(m[1], m[5]),
               CASE WHEN m[2] = '<<' AND m[3] ~ '^[0-9]{1,2}$' THEN (2::numeric ^ m[3]::integer)::text
                    ELSE coalesce(m[3], m[4]) END, NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+)(?: ?::(?:bigint|int8))? ?(\*|<<) ?([\w.$]+)(?![\w.$]| ?::numeric)'
            '|([\w.$]+) ?\* ?(key__[\w.$]+)(?![\w.$]| ?::(?!bigint|int8))', 'g') m
    ) AS flow (kind, key, target, place, arguments)
    WHERE key IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_flows IS 'where the keys go in marked source';

CREATE FUNCTION idgen_private.convert_tables_by_word() RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(word, tables), '{}')
    FROM (SELECT word, array_agg(oid::text)
          FROM pg_class, idgen_private.convert_word(relname) bare, unnest(ARRAY[
              bare,
              idgen_private.convert_word(trim(relnamespace::regnamespace::text, '"')) || '.' || bare
          ]) word
          WHERE relkind IN ('r', 'p', 'f') AND relpersistence <> 't'
            AND relnamespace <> ALL ('{pg_catalog,information_schema}'::regnamespace[])
            AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          GROUP BY word) AS each (word, tables)
$$;
COMMENT ON FUNCTION idgen_private.convert_tables_by_word IS
    'the OIDs of the tables that each name in plain source may stand for';

-- Of several tables with one name, those in the schema of the code are meant.
CREATE FUNCTION idgen_private.convert_narrow_targets(tables jsonb, place text, home oid)
RETURNS TABLE (rel regclass, col name, type regtype)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel::regclass, attname, atttypid::regtype
    FROM (SELECT rel::oid, rank() OVER (ORDER BY (SELECT relnamespace <> home FROM pg_class
                                                  WHERE oid = rel::oid))
          FROM jsonb_array_elements_text(tables) rel) AS candidate (rel, rank), LATERAL (
        SELECT attname, atttypid, row_number() OVER (ORDER BY attnum) AS number FROM pg_attribute
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped) AS a
    WHERE rank = 1 AND place IN (idgen_private.convert_word(attname), number::text)
      AND idgen_private.convert_is_narrow(atttypid)
$$;
COMMENT ON FUNCTION idgen_private.convert_narrow_targets IS
    'the column at the place of a flow into a table, if that column is narrow';

-- The users' code that could meet a key: functions, views, rules, policies and generated columns.

CREATE FUNCTION idgen_private.convert_source_of(f pg_proc) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_get_function_sqlbody(f.oid), f.prosrc)
$$;
COMMENT ON FUNCTION idgen_private.convert_source_of IS
    'the body of a function, whether it was given as a string or as SQL';

CREATE FUNCTION idgen_private.convert_user_functions() RETURNS SETOF pg_proc
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_proc f
    WHERE pronamespace <> ALL ('{pg_catalog,information_schema,idgen_private}'::regnamespace[])
      AND pronamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
      AND oid NOT IN (SELECT objid FROM pg_depend
                      WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
      -- The functions of the plain-SQL edition belong to no extension.
      AND strpos(idgen_private.convert_source_of(f), 'idgen_private.') = 0
      AND NOT pg_is_other_temp_schema(pronamespace)
$$;
COMMENT ON FUNCTION idgen_private.convert_user_functions IS
    'the functions that belong neither to the server nor to an extension';

CREATE FUNCTION idgen_private.convert_json_readers() RETURNS TABLE (kind text, name text, source text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH operator AS (
        SELECT format(':opno (%s|%s) ', '->>(json,text)'::regoperator::oid,
                      '->>(jsonb,text)'::regoperator::oid) AS pattern)
    SELECT 'function', f.oid::regprocedure::text, idgen_private.convert_source_of(f)
    FROM idgen_private.convert_user_functions() f
    UNION ALL
    -- Printing a definition locks its table, so only those that use the operator are printed.
    SELECT 'index', indexrelid::regclass::text, pg_get_indexdef(indexrelid)
    FROM pg_index, operator WHERE indexprs::text ~ pattern
      AND (SELECT relnamespace FROM pg_class WHERE oid = indrelid)
          <> ALL (idgen_private.working_schemas())
    UNION ALL
    SELECT 'view', ev_class::regclass::text, pg_get_viewdef(ev_class)
    FROM pg_rewrite, operator WHERE ev_type = '1' AND ev_action::text ~ pattern
      AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class)
          <> ALL (idgen_private.working_schemas())
$$;
COMMENT ON FUNCTION idgen_private.convert_json_readers IS
    'the source of the functions, indexes and views that may read a field of a JSON value';

-- The last statement of a SQL function gives its result, and a TABLE function's RETURN QUERY does.
CREATE FUNCTION idgen_private.convert_body(func oid, tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql')
        THEN regexp_replace(regexp_replace(body, '^ ?begin atomic |[; ]*(end)? ?$', '', 'g'),
                            '(^|;) ?(?!return )([^;]*)$', '\1 return query \2')
        WHEN tbl IS NULL THEN body
        ELSE regexp_replace(body, '\m(new|old)\.\*|\( ?(new|old) ?\)\.\*', (
            SELECT string_agg('\1\2.' || idgen_private.convert_word(attname), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped), 'g') END
    FROM pg_proc f, idgen_private.convert_plain_source(idgen_private.convert_source_of(f)) body
    WHERE oid = func
$$;
COMMENT ON FUNCTION idgen_private.convert_body IS
    'the plain source of a function, with NEW.* written out for the table of its trigger';

CREATE FUNCTION idgen_private.convert_parameters(func oid)
RETURNS TABLE (name text, type regtype, input integer, output integer)
LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_word(nullif(name, '')), type::regtype,
           CASE WHEN is_input THEN count(*) FILTER (WHERE is_input) OVER so_far END::integer,
           CASE WHEN is_output THEN count(*) FILTER (WHERE is_output) OVER so_far END::integer
    FROM pg_proc, unnest(proargnames, coalesce(proallargtypes, proargtypes::oid[]), proargmodes)
         WITH ORDINALITY AS each (name, type, mode, place),
         LATERAL (SELECT coalesce(mode, 'i') IN ('i', 'b', 'v'), mode IN ('o', 'b', 't'))
         AS role (is_input, is_output)
    WHERE oid = func
    WINDOW so_far AS (ORDER BY place)
    UNION ALL
    SELECT NULL, prorettype::regtype, NULL, 1 FROM pg_proc
    WHERE oid = func AND (proargmodes && '{o,b,t}') IS NOT TRUE
$$;
COMMENT ON FUNCTION idgen_private.convert_parameters IS
    'a function''s parameters and its result, numbered as inputs and as outputs';

CREATE FUNCTION idgen_private.convert_result_table(func oid) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT jsonb_build_array(r.oid::text)
    FROM pg_proc f JOIN pg_type t ON t.oid = prorettype JOIN pg_class r ON r.oid = typrelid
    WHERE f.oid = func AND relkind IN ('r', 'p', 'c')
$$;
COMMENT ON FUNCTION idgen_private.convert_result_table IS
    'the OID of the table or type whose rows a function returns, in an array';

CREATE FUNCTION idgen_private.convert_columns_by_table(job idgen_private.convert_job) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(word, columns), '{}')
    FROM (SELECT word, array_agg(DISTINCT idgen_private.convert_word(attname))
          FROM unnest(job.columns), unnest(ARRAY[
              '#' || rel::oid,
              idgen_private.convert_word((SELECT relname FROM pg_class WHERE oid = rel))]) word
          GROUP BY word) AS each (word, columns)
$$;
COMMENT ON FUNCTION idgen_private.convert_columns_by_table IS
    'the columns that hold keys, under their table''s name and under # with its OID';

CREATE FUNCTION idgen_private.convert_row_fields(columns jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT unnest('{new.,old.}'::text[]) || col
                 FROM jsonb_array_elements_text(columns) col)
$$;
COMMENT ON FUNCTION idgen_private.convert_row_fields IS 'how a trigger or a rule names these columns';

-- A function is read once for each table whose trigger it serves.
CREATE FUNCTION idgen_private.convert_programs(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_program
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    program idgen_private.convert_program;
    rel oid;
BEGIN
    -- Inner views come first, since their columns hold keys for the views above them.
    FOR program.kind, program.name, program.func, rel, program.home, program.source IN
        SELECT kind, name, func, tbl, home, source FROM (
            SELECT o.type, CASE WHEN o.type LIKE '%view' THEN o.identity
                                ELSE o.type || ' ' || o.identity END,
                   NULL::oid, d.rel::oid, (SELECT relnamespace FROM pg_class WHERE oid = d.rel),
                   idgen_private.convert_plain_source(
                       idgen_private.convert_definition(d.classid, d.objid)), d.depth
            FROM unnest(idgen_private.convert_dependents(job.columns, NULL, of_wide_too => true)) d,
                 pg_identify_object(d.classid, d.objid, 0) o
            WHERE o.type IN ('view', 'materialized view', 'rule', 'policy')
            UNION ALL
            SELECT DISTINCT 'generated column', format('%s.%I', c.rel, a.attname), NULL::oid,
                   c.rel::oid, NULL::oid, idgen_private.convert_plain_source(format(
                       'select %s from %s', pg_get_expr(adbin, adrelid), c.rel)), NULL::integer
            FROM unnest(job.columns) c, LATERAL (
                SELECT * FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
                WHERE attrelid = c.rel AND attgenerated <> '' AND attinhcount = 0 OFFSET 0) a
            UNION ALL
            -- A transition table has the columns of the trigger's table, as if that were named.
            SELECT 'function', f.oid::regprocedure::text, f.oid, tgrelid, pronamespace,
                   idgen_private.convert_body(f.oid, tgrelid) || coalesce(
                       '; ' || idgen_private.convert_plain_source(in_transition::text), ''), NULL
            FROM idgen_private.convert_user_functions() f
            LEFT JOIN (SELECT DISTINCT tgfoid, tgrelid, CASE WHEN num_nonnulls(tgoldtable, tgnewtable) > 0
                                                        THEN tgrelid::regclass END AS in_transition
                       FROM pg_trigger
                       WHERE NOT tgisinternal AND tgparentid = 0) t ON tgfoid = f.oid
        ) AS each (kind, name, func, tbl, home, source, depth)
        ORDER BY depth
    LOOP
        program.columns := ARRAY(
            SELECT DISTINCT jsonb_array_elements_text(held -> word)
            FROM regexp_split_to_table(program.source, '\W+') word);
        program.others := idgen_private.convert_row_fields(held -> ('#' || rel));
        IF program.kind LIKE '%view' THEN
            SELECT held || jsonb_build_object(
                '#' || rel, columns,
                idgen_private.convert_word((SELECT relname FROM pg_class WHERE oid = rel)), columns)
            INTO held
            FROM (SELECT coalesce(jsonb_agg(idgen_private.convert_word(attname)), '[]')
                  FROM (SELECT attname, attnum FROM pg_attribute WHERE attrelid = rel) AS a
                  WHERE attnum::text IN (
                      SELECT place FROM idgen_private.convert_flows(idgen_private.convert_mark(
                          regexp_replace(program.source, '^.*? as (?=select|with)', 'return query '),
                          program.columns, '{}'))
                      WHERE kind = 'result')) AS found (columns);
        END IF;
        RETURN NEXT program;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_programs IS
    'the source of all that could meet a key, with the names that hold one in it';

-- Follows the keys through users' functions, views, rules and policies, to the narrow columns,
-- parameters and variables that they reach.

-- An overload that takes a wider type is the one that a bigint goes to.
CREATE FUNCTION idgen_private.convert_callees(candidates oid[], place text, arguments integer)
RETURNS TABLE (func oid, parameter text, type regtype, is_narrow boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT func, parameter, type, is_narrow
    FROM (SELECT func, coalesce(name, '$' || input) AS parameter, type, is_narrow,
                 bool_and(is_narrow) OVER () AS are_all_narrow
          FROM unnest(candidates) func, idgen_private.convert_parameters(func),
               idgen_private.convert_is_narrow(type) is_narrow,
               LATERAL (SELECT * FROM pg_proc WHERE oid = func OFFSET 0) AS f
          WHERE input IS NOT NULL AND place IN (name, input::text)
            AND arguments BETWEEN pronargs - pronargdefaults AND pronargs
            AND (is_narrow OR (SELECT typcategory IN ('N', 'P', 'A') FROM pg_type WHERE oid = type))
         ) AS fitting
    WHERE is_narrow = are_all_narrow
$$;
COMMENT ON FUNCTION idgen_private.convert_callees IS
    'the functions that a call with a key at this place may mean, with that parameter';

CREATE FUNCTION idgen_private.convert_narrow_variables(program idgen_private.convert_program)
RETURNS TABLE (name text, type text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT unnest(ARRAY[name, '$' || input]), type::text
    FROM idgen_private.convert_parameters(program.func)
    WHERE idgen_private.convert_is_narrow(type)
    UNION ALL
    SELECT m[1], m[2]
    FROM regexp_matches(program.source, '(?:\mdeclare|[;,(]) ?(\w+) (?:constant )?'
                                        '((?:integer|int4?|smallint|int2)\M(?:\[\])?)', 'g') m
$$;
COMMENT ON FUNCTION idgen_private.convert_narrow_variables IS
    'the parameters and variables of a function that cannot hold a key';

CREATE FUNCTION idgen_private.convert_declares(program idgen_private.convert_program, word text)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN word ~ '^[a-z_]\w*$' THEN program.source ~ format(
               '(\mdeclare|;) ?%s (constant )?(bigint|int|smallint|numeric|[\w.]+%%type)', word) END
        OR EXISTS (SELECT FROM idgen_private.convert_parameters(program.func)
                   WHERE word IN (name, '$' || input))
$$;
COMMENT ON FUNCTION idgen_private.convert_declares IS
    'whether a word is a variable or a parameter of a function';

-- A key that reaches a wide variable or parameter goes on from there, so programs are read again
-- until no more names are found to hold one.
CREATE FUNCTION idgen_private.convert_code_flows(programs idgen_private.convert_program[])
RETURNS SETOF idgen_private.convert_flow
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    functions jsonb := (
        SELECT coalesce(jsonb_object_agg(word, funcs), '{}')
        FROM (SELECT idgen_private.convert_word(proname), array_agg(oid::bigint)
              FROM pg_proc GROUP BY 1) AS each (word, funcs));
    holders jsonb := '{}';  -- for each function, the names that have been found to hold a key
    grown jsonb;            -- the same, for those that have just got more; NULL at first
    flows idgen_private.convert_flow[];
BEGIN
    LOOP
        flows := ARRAY(
            SELECT (p.kind, p.name, p.func, p.home, f.kind, f.key,
                    coalesce(callee.parameter, f.target), f.place, callee.func, callee.is_narrow,
                    f.kind = 'variable' AND idgen_private.convert_declares(p, f.target)
                   )::idgen_private.convert_flow
            FROM unnest(programs) p, LATERAL (
                SELECT p.others || ARRAY(SELECT jsonb_array_elements_text(holders -> p.func::text))
                WHERE grown IS NULL OR grown ? p.func::text OFFSET 0) AS marked (others),
                 idgen_private.convert_flows(CASE WHEN p.columns || marked.others <> '{}' THEN
                     idgen_private.convert_mark(p.source, p.columns, marked.others) END) f
            LEFT JOIN idgen_private.convert_callees(
                CASE f.kind WHEN 'argument' THEN translate(
                    functions ->> substring(f.target FROM '\w+$'), '[]', '{}')::oid[] END,
                f.place, f.arguments) callee ON true);
        RETURN QUERY SELECT * FROM unnest(flows);

        SELECT jsonb_object_agg(func, coalesce(holders -> func, '[]') || names) INTO grown
        FROM (SELECT func::text, jsonb_agg(DISTINCT target)
              FROM (SELECT CASE kind WHEN 'variable' THEN func ELSE callee END, target
                    FROM unnest(flows)
                    WHERE kind = 'variable' AND is_declared
                       OR kind = 'argument' AND (program_kind = 'function' OR NOT is_narrow_callee)
                   ) AS reached (func, target)
              WHERE func IS NOT NULL AND (holders -> func::text ? target) IS NOT TRUE
              GROUP BY func) AS each (func, names);
        EXIT WHEN grown IS NULL;
        holders := holders || grown;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_code_flows IS
    'each flow of a key in these programs, and in the functions that they pass it to';

CREATE FUNCTION idgen_private.convert_code_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    programs idgen_private.convert_program[] := ARRAY(
        SELECT p FROM idgen_private.convert_programs(job) p);
    tables jsonb := idgen_private.convert_tables_by_word();
    key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => false);
    last_id numeric := idgen_private.layout_largest_id(job.layout);
    old_sequences jsonb := (
        SELECT jsonb_object_agg(lower((SELECT relname FROM pg_class WHERE oid = seq)), seq::text)
        FROM unnest(job.sequences) WHERE job.new_default IS NOT NULL);
BEGIN
    RETURN QUERY
    WITH flow AS MATERIALIZED (
        SELECT DISTINCT *, key ~ '^(new|old)\.' OR program_kind <> 'function' AS is_surely_key
        FROM idgen_private.convert_code_flows(programs)
    ), narrow AS MATERIALIZED (
        SELECT DISTINCT p.func, p.name AS program, v.*
        FROM unnest(programs) p, idgen_private.convert_narrow_variables(p) v WHERE p.func IS NOT NULL
    )
    SELECT (SELECT CASE relkind WHEN 'c' THEN 'attribute' ELSE 'column' END
            FROM pg_class WHERE oid = rel), format('%s.%I', rel, col), rel, col,
           format('it is %s, and %s stores %s in it', type, program, key), false
    FROM flow, idgen_private.convert_narrow_targets(CASE kind
        WHEN 'column' THEN tables -> target
        WHEN 'result' THEN idgen_private.convert_result_table(func) END, place, home)
    WHERE (rel, col) NOT IN (SELECT c.rel, c.attname FROM unnest(job.columns) c)
      -- One with a foreign key holds the keys of another table, so the name has misled.
      AND NOT EXISTS (SELECT FROM idgen_private.convert_describe_column(rel, col) c
                      WHERE idgen_private.convert_has_foreign_key(c))
    UNION ALL
    SELECT CASE WHEN is_users THEN 'function' ELSE program_kind END,
           CASE WHEN is_users THEN callee::regprocedure::text ELSE program END, NULL, NULL,
           CASE WHEN is_users THEN format('%s passes it %s', program, key)
                ELSE format('it passes %s to %s', key, callee::regprocedure) END,
           is_surely_key
    FROM flow, LATERAL (SELECT callee IN (SELECT func FROM narrow)) AS owner (is_users)
    -- Those that must be parsed anew with bigint are the rehearsal's.
    WHERE is_narrow_callee AND program_kind = 'function'
    UNION ALL
    SELECT 'function', flow.program, NULL, NULL,
           format('its %s %s must hold %s', type, name, key), is_surely_key
    FROM flow JOIN narrow ON (narrow.func, narrow.name) = (flow.func, flow.target)
    WHERE kind = 'variable'
    UNION ALL
    SELECT 'function', program, NULL, NULL,
           format('its %s %s is named for %s', type, name, key_stems ->> ending), false
    FROM narrow, unnest(idgen_private.convert_endings(name)) ending
    WHERE key_stems ? ending AND idgen_private.convert_is_reference_name(name)
    UNION ALL
    SELECT 'function', program, NULL, NULL, format('it returns %s as %s', key, type), false
    FROM flow, idgen_private.convert_parameters(CASE kind WHEN 'result' THEN func END)
    WHERE output::text = place AND idgen_private.convert_is_narrow(type)
    UNION ALL
    SELECT program_kind, program, NULL, NULL, format('it casts %s to %s', key, target), is_surely_key
    FROM flow WHERE kind = 'cast' AND (target !~ '^(float8?|double.*)$' OR last_id > 2 ^ 53)
    UNION ALL
    SELECT program_kind, program, NULL, NULL,
           format('it passes %s to %s, which may not leave room for its %s digits', key, target,
                  length(job.first_id::text)), is_surely_key AND place IS NOT NULL
    FROM flow
    WHERE CASE kind WHEN 'cut' THEN coalesce(place::integer < length(job.first_id::text), true) END
    UNION ALL
    SELECT program_kind, program, NULL, NULL,
           format('it multiplies %s by %s, which can overflow bigint', key,
                  coalesce(trim_scale(factor)::text, 'another value')),
           is_surely_key AND factor * job.first_id > 9223372036854775807
    FROM flow, LATERAL (SELECT CASE WHEN target ~ '^[0-9]+(\.0{8,})?$' THEN target::numeric END)
               AS constant (factor)
    WHERE kind = 'product' AND coalesce(factor * least(last_id, 2 * job.first_id::numeric)
                                        > 9223372036854775807, target !~ '^[0-9]')
    UNION ALL
    -- As in id = current_tenant(), which no new key gets past.
    SELECT 'function', r.refobjid::regprocedure::text, NULL, NULL,
           format('it returns %s, and %s compares a key with it', prorettype::regtype,
                  (pg_identify_object(s.classid, s.objid, 0)).identity), false
    FROM idgen_private.convert_reader_sources(job) s,
         idgen_private.convert_references(s.classid, s.objid) r,
         LATERAL (SELECT * FROM pg_proc WHERE oid = r.refobjid OFFSET 0) f,
         CAST(regexp_replace(f.oid::regproc::text, '\W', '.', 'g') || '\([^()]*\)' AS text) AS call
    WHERE r.refclassid = 'pg_proc'::regclass AND idgen_private.convert_is_narrow(prorettype)
      AND s.source ~ format('%1$s = (\( SELECT )?%2$s|%2$s = %1$s', id_pattern, call)
    UNION ALL
    SELECT 'function', f.oid::regprocedure::text, NULL, NULL, evidence, is_named
    FROM idgen_private.convert_user_functions() f,
         lower(idgen_private.convert_source_of(f)) body,
         regexp_split_to_array(body, '\W+') words, LATERAL (
        SELECT format('it names the sequence %s, which will no longer answer', old_sequences ->> word),
               true
        FROM unnest(words) word WHERE old_sequences ? word
        UNION ALL
        SELECT 'it asks a sequence for a key, which will no longer come from there', false
        WHERE old_sequences IS NOT NULL AND words && '{lastval,pg_get_serial_sequence}'
          AND key_stems ?| words
    ) AS found (evidence, is_named)
    UNION ALL
    -- As in (payload ->> 'order_id')::integer, which depends on no key.
    SELECT kind, name, NULL, NULL,
           format('it casts the JSON field %s to %s, and that name points to %s', m[1], m[2],
                  key_stems ->> ending), false
    FROM idgen_private.convert_json_readers(),
         regexp_matches(source, '->> ?''(\w+)''(?:::text)?\)+ ?::(integer|int4?|smallint)\M', 'gi') m,
         unnest(idgen_private.convert_endings(m[1])) ending
    WHERE key_stems ? ending AND idgen_private.convert_is_reference_name(m[1]);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_code_suspects IS
    'the code that would put a key where it does not fit or use its old sequence, and the narrow '
    'columns that such code writes';

-- The triggers on the tables that will hold the keys, and what each of them sees of a key.

-- No rollback takes back a setval, a mail or a write through dblink. The search starts at what can
-- do that, and goes on to the functions that name it, the tables of their triggers, and so on.
CREATE FUNCTION idgen_private.convert_outreaching_tables() RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE fired AS (
        SELECT r.oid AS rel, lower(relname) AS name, lower(proname) AS func
        FROM pg_trigger, pg_proc f, pg_class r
        WHERE NOT tgisinternal AND f.oid = tgfoid AND r.oid IN (tgrelid, pg_partition_root(tgrelid))
    ), mention (name, word) AS MATERIALIZED (
        SELECT lower(proname), word
        FROM idgen_private.convert_user_functions() f,
             regexp_split_to_table(lower(idgen_private.convert_source_of(f)), '\W+') word
        UNION
        SELECT name, func FROM fired
    ), direct (name) AS (
        SELECT lower(proname) FROM pg_proc f JOIN pg_language l ON l.oid = prolang
        WHERE lanispl AND NOT lanpltrusted OR probin ~ '/(dblink|http|pg_background|aws_\w+)$'
           OR proname ~ '^(setval|lo_export|pg_(try_)?advisory_(un)?lock\w*|pg_(cancel|terminate)_backend'
                        '|pg_file_\w+|pg_logical_emit_message)$'
        UNION
        -- What a user's own C function does cannot be read.
        SELECT lower(proname) FROM idgen_private.convert_user_functions() WHERE probin IS NOT NULL
        UNION
        SELECT 'copy'
    ), outreaching (names, latest) AS (
        -- One row for each depth of calls. PostgreSQL 19 would size the hash table of a recursive UNION
        -- by the planner's guess at its rows, which comes to 32 GB.
        SELECT array_agg(name), array_agg(name) FROM direct
        UNION ALL
        SELECT names || callers, callers
        FROM outreaching, LATERAL (
            SELECT array_agg(DISTINCT name) FROM mention
            WHERE word IN (SELECT unnest(latest)) AND name <> ALL (names)) AS next (callers)
        WHERE callers IS NOT NULL
    )
    SELECT ARRAY(SELECT DISTINCT rel FROM fired WHERE func IN (SELECT unnest(latest) FROM outreaching))
$$;
COMMENT ON FUNCTION idgen_private.convert_outreaching_tables IS
    'the tables whose triggers may act outside the transaction';

CREATE FUNCTION idgen_private.convert_triggers(job idgen_private.convert_job)
RETURNS TABLE (
    trigger_oid oid, name text, rel regclass, func oid, events text[], reads text, cannot_fire text
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    outreaching oid[] := idgen_private.convert_outreaching_tables();
    t pg_trigger;
    body text;
    fields text[];
    is_view boolean;
BEGIN
    FOR t IN
        SELECT * FROM pg_trigger
        WHERE NOT tgisinternal AND tgparentid = 0 AND tgenabled <> 'D'
          AND NOT starts_with(tgname, idgen_private.widen_trigger_name())
          AND tgfoid <> 'idgen_private.feed_guard'::regproc
          AND (held ? ('#' || tgrelid)
               OR tgrelid IN (SELECT d.rel::oid FROM unnest(job.dependents) d WHERE kind = 'view'))
        ORDER BY tgrelid::regclass::text COLLATE "C", tgname
    LOOP
        trigger_oid := t.oid;
        rel := t.tgrelid;
        func := t.tgfoid;
        name := format('trigger %I on %s', t.tgname, rel);
        -- The bits are those of catalog/pg_trigger.h.
        events := ARRAY(SELECT event FROM unnest('{insert,delete,update}'::text[], '{4,8,16}'::int[])
                        AS each (event, bit) WHERE t.tgtype & bit > 0);
        is_view := NOT held ? ('#' || t.tgrelid);
        fields := CASE WHEN is_view THEN ARRAY(
            SELECT unnest('{new.,old.}'::text[]) || idgen_private.convert_word(attname)
            FROM pg_attribute WHERE attrelid = rel AND idgen_private.convert_is_narrow(atttypid)
        ) ELSE idgen_private.convert_row_fields(held -> ('#' || t.tgrelid)) END;
        body := idgen_private.convert_body(func, rel);

        reads := coalesce(
            (SELECT 'reads ' || min(word) FROM regexp_split_to_table(body, '[^\w.]+') word
             WHERE word = ANY (fields)),
            (SELECT 'is given the column ' || min(word)
             FROM string_to_table(encode(t.tgargs, 'escape'), '\000') word
             WHERE 'new.' || idgen_private.convert_word(word) = ANY (fields)),
            -- JSON, hstore and a comparison take a number of any size.
            CASE WHEN num_nonnulls(t.tgoldtable, t.tgnewtable) > 0
                      OR (SELECT lanname !~ '^(plpgsql|c|internal)$' FROM pg_proc f
                          JOIN pg_language l ON l.oid = prolang WHERE f.oid = func)
                      OR regexp_replace(body, '\mreturn (coalesce ?\([^)]*\)|new|old)'
                                              '|(json|jsonb|hstore) ?\( ?(new|old) ?\)'
                                              '|(new|old) ?(is( not)? distinct from|<>|!=|=)'
                                              ' ?(new|old)',
                                        '', 'g') ~ '\m(new|old)\M(?!\.)'
                 THEN 'reads whole rows' END);
        cannot_fire := CASE
            WHEN is_view THEN 'a trigger on a view cannot be tried'
            WHEN t.tgrelid = ANY (outreaching)
            THEN 'its table is not tried, since a trigger there may do what no rollback undoes'
            WHEN t.tgqual IS NOT NULL THEN 'its WHEN condition may keep a trial from firing it'
            WHEN t.tgenabled <> 'A' AND (t.tgenabled = 'R')
                 <> (current_setting('session_replication_role') = 'replica')
            THEN 'it does not fire under this session_replication_role'
            WHEN NOT idgen_private.convert_is_local(rel) THEN 'its table''s rows cannot be read here'
            WHEN idgen_private.convert_peek(format('SELECT to_jsonb(true) FROM %s %s LIMIT 1',
                                                   idgen_private.convert_only(rel), rel)) IS NULL
            THEN 'its table has no row to try it with' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_triggers IS
    'each trigger that may meet a key: how it reads one, if it does, and why it cannot be tried';

CREATE FUNCTION idgen_private.convert_only(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY' END FROM pg_class WHERE oid = tbl
$$;
COMMENT ON FUNCTION idgen_private.convert_only IS
    'the word that keeps a statement to the rows which an INSERT into this table makes';

-- The extension plpgsql_check reads every branch of a function, also those that no trial takes.
CREATE FUNCTION idgen_private.convert_type_errors(job idgen_private.convert_job, callers_path text)
RETURNS TABLE (name text, line integer, message text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    checker text := (SELECT extnamespace::regnamespace FROM pg_extension
                     WHERE extname = 'plpgsql_check');
    t record;
BEGIN
    IF checker IS NULL THEN
        RETURN;
    END IF;
    FOR t IN
        SELECT each.*, tgoldtable, tgnewtable
        FROM idgen_private.convert_triggers(job) AS each JOIN pg_trigger ON oid = trigger_oid
        WHERE (SELECT lanname FROM pg_proc f JOIN pg_language l ON l.oid = prolang
               WHERE f.oid = func) = 'plpgsql'
    LOOP
        RETURN QUERY
        SELECT t.name, (finding ->> 'lineno')::integer, finding ->> 'message'
        FROM jsonb_array_elements((idgen_private.convert_attempt(format(
            'SELECT jsonb_agg(finding) FROM %s.plpgsql_check_function_tb(%s::oid::regprocedure, '
            'relid => %s::oid::regclass, fatal_errors => false, oldtable => %L, newtable => %L) '
            'finding', checker, t.func, t.rel::oid, t.tgoldtable, t.tgnewtable
        ), t.rel, callers_path)).result) finding
        WHERE finding ->> 'level' = 'error'
          AND idgen_private.convert_is_width_error(finding ->> 'sqlstate');
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_type_errors IS
    'the errors of type that plpgsql_check finds in the triggers, if it is installed';

-- Fires the triggers. After the DDL, each of their tables gets a copy of one of its rows under a new
-- key, which is then updated and deleted. All of that is rolled back.

CREATE FUNCTION idgen_private.convert_is_width_error(state text) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A number or a string that does not fit, and a call or an assignment that no longer resolves.
    SELECT state IN ('22003', '22001', '42883', '42725', '42804', '42846')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_width_error IS
    'whether a SQLSTATE is one that a wider type or a larger key brings about';

-- Triggers often rely on search_path, so they get the caller's, and then their table's schema. The
-- conversion holds strong locks by now, so it must not wait for a client that waits for those.
CREATE FUNCTION idgen_private.convert_attempt(
    statement text, tbl regclass, callers_path text,
    OUT result jsonb, OUT state text, OUT message text, OUT context text
)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' SET client_min_messages = error AS $$
BEGIN
    PERFORM set_config('search_path', concat_ws(', ', nullif(trim(callers_path), ''),
                                                relnamespace::regnamespace), true)
    FROM pg_class WHERE oid = tbl;
    EXECUTE statement INTO result;
EXCEPTION WHEN OTHERS OR assert_failure THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, message = MESSAGE_TEXT,
                            context = PG_EXCEPTION_CONTEXT;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_attempt IS
    'runs a statement as the application would, and gives its value or its error';

-- A unique index that has a key in it is satisfied already. A default such as a sequence's gives a
-- new value, and NULL asks for that default.
CREATE FUNCTION idgen_private.convert_copied_value(a pg_attribute, keyed smallint[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE
        WHEN NOT EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = a.attrelid AND (indisunique OR indisexclusion)
              AND NOT indkey::smallint[] && keyed
              AND (a.attnum = ANY (indkey) OR indexprs IS NOT NULL AND indexrelid IN (
                  SELECT objid FROM idgen_private.convert_users(a.attrelid, a.attnum)))
        ) OR EXISTS (SELECT FROM idgen_private.convert_foreign_keys(a.attrelid, a.attnum)
                     WHERE conrelid = a.attrelid AND a.attnum = ANY (conkey) AND a.attnotnull)
        THEN old
        WHEN a.attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) ~ 'nextval\(|_next\('
                                     FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum)
        THEN NULL
        WHEN typcategory = 'S' AND a.atttypmod > 0 THEN format('left(''zq'' || %s, length(%1$s))', old)
        WHEN typcategory = 'S' THEN '''zq'' || ' || old
        WHEN base = 'bytea'::regtype THEN format('substr(sha512(%s), 1, length(%1$s))', old)
        WHEN base = 'uuid'::regtype THEN 'gen_random_uuid()'
        WHEN NOT a.attnotnull THEN 'NULL::' || base
        WHEN base = 'smallint'::regtype THEN '32123'
        WHEN typcategory = 'N' THEN '2012345678'
        WHEN typcategory = 'D' THEN old || ' + interval ''1 day 1 s'''
        ELSE old END
    FROM format('old.%I', a.attname) old, idgen_private.convert_base_type(a.atttypid) base, pg_type
    WHERE pg_type.oid = a.atttypid
$$;
COMMENT ON FUNCTION idgen_private.convert_copied_value IS
    'the SQL for a column''s value in the copy of the row `old`, which no unique index refuses';

-- `copies` has an entry under each table's OID: the new row, the condition that finds it, its turn,
-- and whether all of its keys are new. A table that got no copy has the error instead.
CREATE FUNCTION idgen_private.convert_copy_row(
    tbl regclass, held jsonb, id bigint, callers_path text, INOUT copies jsonb
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keyed smallint[] := ARRAY(
        SELECT attnum FROM pg_attribute
        WHERE attrelid = tbl AND held -> ('#' || tbl::oid) ? idgen_private.convert_word(attname));
    fk pg_constraint;
    parent jsonb;
    referenced jsonb := '{}';  -- the value of each column that a foreign key decides, by its number
    is_all_new boolean := true;
    statement text;
    attempt record;
BEGIN
    IF copies ? tbl::oid::text THEN
        RETURN;
    END IF;
    copies := copies || jsonb_build_object(tbl::oid, '{}'::jsonb);

    FOR fk IN
        SELECT * FROM pg_constraint
        WHERE conrelid = tbl AND contype = 'f' AND conkey && keyed AND confrelid <> tbl
          AND (conparentid = 0 OR confrelid = coalesce(pg_partition_root(confrelid), confrelid))
    LOOP
        IF held ? ('#' || fk.confrelid) THEN
            copies := idgen_private.convert_copy_row(fk.confrelid, held, id, callers_path, copies);
        END IF;
        parent := copies -> fk.confrelid::text -> 'row';
        is_all_new := is_all_new AND parent IS NOT NULL;
        SELECT referenced || jsonb_object_agg(own, CASE WHEN parent IS NULL THEN to_jsonb(false)
                                                        ELSE to_jsonb(parent ->> attname) END)
        INTO referenced
        FROM unnest(fk.conkey, fk.confkey) AS pair (own, theirs)
        JOIN pg_attribute ON attrelid = fk.confrelid AND attnum = theirs;
    END LOOP;

    SELECT format(
        'INSERT INTO %s AS new (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s %1$s old LIMIT 1 '
        'RETURNING jsonb_build_object(''row'', to_jsonb(new.*), ''where'', %5$s)',
        tbl, string_agg(quote_ident(attname), ', '), string_agg(value, ', '),
        idgen_private.convert_only(tbl),
        coalesce((SELECT string_agg(format('format(''%%I = %%L'', %1$L, new.%1$I)', attname),
                                    ' || '' AND '' || ')
                  FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
                  WHERE indrelid = tbl AND indisprimary),
                 'format(''tableoid = %s AND ctid = %L'', new.tableoid, new.ctid)'))
    INTO statement
    FROM pg_attribute a, LATERAL (SELECT CASE
        WHEN referenced -> attnum::text = 'false' THEN format('old.%I', attname)
        WHEN referenced ? attnum::text
        THEN format('%L::%s', referenced ->> attnum::text, atttypid::regtype)
        WHEN attnum = ANY (keyed) AND atttypid = 'bigint[]'::regtype THEN format('ARRAY[%s]', id)
        WHEN attnum = ANY (keyed) THEN id::text
        ELSE idgen_private.convert_copied_value(a, keyed) END) AS copied (value)
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
      AND value IS NOT NULL;

    IF idgen_private.convert_is_local(tbl) THEN
        attempt := idgen_private.convert_attempt(statement, tbl, callers_path);
        -- A BEFORE trigger may have put another key in the place of the new one.
        is_all_new := is_all_new AND strpos(attempt.result ->> 'row', id::text) > 0;
        copies := copies || jsonb_build_object(tbl::oid, coalesce(attempt.result, '{}')
            || jsonb_build_object('turn', clock_timestamp(), 'is_all_new', is_all_new,
                                  'insert', to_jsonb(attempt)));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_copy_row IS
    'inserts a copy of one row under a new key, after doing so in the tables that it references';

CREATE FUNCTION idgen_private.convert_write_copies(
    job idgen_private.convert_job, tables regclass[], id bigint, callers_path text
) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held jsonb := idgen_private.convert_columns_by_table(job);
    -- A table that has an entry is not written to.
    copies jsonb := (SELECT coalesce(jsonb_object_agg(rel, '{}'::jsonb), '{}')
                     FROM unnest(idgen_private.convert_outreaching_tables()) rel);
    tbl regclass;
    event text;
    condition text;
BEGIN
    -- PL/pgSQL keeps the types of NEW's fields in its plans, and no DDL on the table renews those.
    DISCARD PLANS;
    BEGIN
        SET CONSTRAINTS ALL IMMEDIATE;
        FOREACH tbl IN ARRAY tables LOOP
            copies := idgen_private.convert_copy_row(tbl, held, id, callers_path, copies);
        END LOOP;
        -- A row is deleted before the row that it references.
        FOR event, tbl, condition IN
            SELECT each.event, key::oid, value ->> 'where'
            FROM unnest('{update,delete}'::text[]) AS each (event), jsonb_each(copies)
            WHERE value ? 'where'
            ORDER BY each.event DESC, (value ->> 'turn')::timestamptz DESC
        LOOP
            copies := jsonb_set(copies, ARRAY[tbl::oid::text, event], to_jsonb(
                idgen_private.convert_attempt(format(
                    CASE event WHEN 'update' THEN 'UPDATE %s %s SET %s' ELSE 'DELETE FROM %s %s' END
                    || ' WHERE %4$s RETURNING to_jsonb(format(''tableoid = %%s AND ctid = %%L'', '
                       'tableoid, ctid))',
                    idgen_private.convert_only(tbl), tbl,
                    (SELECT string_agg(format('%1$I = %1$I', attname), ', ') FROM pg_attribute
                     WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                       AND attidentity <> 'a'),
                    -- Without a primary key, the row is found where its update has put it.
                    CASE WHEN condition LIKE 'tableoid =%'
                         THEN coalesce(copies #>> ARRAY[tbl::oid::text, 'update', 'result'], condition)
                         ELSE condition END), tbl, callers_path)));
        END LOOP;
        RAISE SQLSTATE 'P0IDG';
    EXCEPTION WHEN SQLSTATE 'P0IDG' THEN
        -- The conversion may yet be rolled back, and the old types with it.
        DISCARD PLANS;
    END;
    RETURN copies;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_write_copies IS
    'how an insert, an update and a delete under a new key went in each table; all are rolled back';

-- An error's context names the functions that it came through and quotes their statements. Only
-- those are read, which are the same in every language.
CREATE FUNCTION idgen_private.convert_trial_suspects(job idgen_private.convert_job, callers_path text)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id bigint := @extschema@.snowflake_floor(clock_timestamp(), job.layout);
    tables regclass[] := ARRAY(
        SELECT DISTINCT rel FROM idgen_private.convert_triggers(job)
        WHERE cannot_fire IS NULL ORDER BY rel);
    copies jsonb;
    tables_by_word jsonb;
BEGIN
    IF tables = '{}' THEN
        RETURN;
    END IF;
    copies := idgen_private.convert_write_copies(job, tables, id, callers_path);
    tables_by_word := idgen_private.convert_tables_by_word();

    RETURN QUERY
    WITH outcome AS MATERIALIZED (
        SELECT t.*, event, attempt ->> 'message' AS message, attempt ->> 'context' AS context,
               attempt -> 'result' <> 'null' AND (copy ->> 'is_all_new')::boolean AS has_passed,
               idgen_private.convert_is_width_error(attempt ->> 'state')
               AND attempt ->> 'context' ~ (
                   SELECT '\m' || regexp_replace(proname, '\W', '.', 'g') || '\M'
                   FROM pg_proc WHERE oid = func) AS has_failed
        FROM idgen_private.convert_triggers(job) t, unnest(events) event,
             jsonb_extract_path(copies, rel::oid::text) AS copy,
             jsonb_extract_path(copy, event) AS attempt
    ), overflow AS MATERIALIZED (
        SELECT outcome.name, target.*
        FROM outcome, idgen_private.convert_flows(CASE WHEN has_failed THEN idgen_private.convert_mark(
                 lower(translate(context, E'"\n', '  ')), '{}', ARRAY[id::text]) END) AS flow,
             idgen_private.convert_narrow_targets(
                 CASE flow.kind WHEN 'column' THEN tables_by_word -> flow.target END, flow.place,
                 (SELECT relnamespace FROM pg_class WHERE oid = outcome.rel)) AS target
    )
    SELECT 'column', format('%s.%I', rel, col), rel, col,
           format('it is %s, and %s overflowed it in a trial', type, name), false
    FROM overflow
    UNION ALL
    SELECT 'trigger', 'failing ' || name, NULL, NULL,
           format('a trial %s gave "%s" in %s', event, message,
                  coalesce(substring(context FROM '[^\n]*PL/pgSQL[^\n]*'), func::regprocedure::text)),
           true
    FROM outcome WHERE has_failed AND name NOT IN (SELECT name FROM overflow)
    UNION ALL
    SELECT 'trigger', name, NULL, NULL,
           format('it %s, and could not be tried: %s', min(reads), coalesce(
               min(message), min(copies #>> ARRAY[rel::oid::text, 'insert', 'message']),
               'no row was written under a new key')), false
    FROM outcome WHERE reads IS NOT NULL AND cannot_fire IS NULL
    GROUP BY name HAVING bool_or(has_passed IS NOT TRUE) AND bool_or(has_failed) IS NOT TRUE;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_trial_suspects IS
    'the triggers that fail under a new key, or that read one and could not be fired';

-- The caller's lists `also` and `accept`, and the error that asks for them.

CREATE FUNCTION idgen_private.convert_table_on_path(name text, callers_path text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('search_path', callers_path, true);
    RETURN pg_catalog.to_regclass(name);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_table_on_path IS 'a table as the caller''s SQL finds it';

-- A table without a schema may be on the caller's search_path, or in `home`.
CREATE FUNCTION idgen_private.convert_also_column(
    entry text, home regnamespace, callers_path text, OUT rel regclass, OUT col name
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    exact text[] := string_to_array(trim(entry), '.');
    as_in_sql text[] := exact;
    tables regclass[];
    type regtype;
BEGIN
    BEGIN
        as_in_sql := parse_ident(entry);
    EXCEPTION WHEN invalid_parameter_value THEN
        NULL;  -- a name such as "order id" can only be meant exactly
    END;
    IF (cardinality(as_in_sql) IN (2, 3)) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L in also does not name a column', entry),
            HINT = 'Write each entry as table.column or schema.table.column.';
    END IF;
    tables := ARRAY(
        SELECT DISTINCT tbl
        FROM (VALUES (trim_array(as_in_sql, 1)), (trim_array(exact, 1))) AS spelling (parts),
             LATERAL (SELECT string_agg(quote_ident(part), '.') FROM unnest(parts) part) AS q (name),
             unnest(ARRAY[idgen_private.convert_table_on_path(name, callers_path),
                          CASE cardinality(parts) WHEN 1 THEN to_regclass(home || '.' || name) END]) tbl
        WHERE cardinality(parts) IN (1, 2) AND tbl IS NOT NULL ORDER BY tbl);
    IF tables = '{}' THEN
        RAISE undefined_table USING
            MESSAGE = format('the table of %L in also does not exist', entry),
            HINT = 'Write each entry as table.column or schema.table.column.';
    ELSIF cardinality(tables) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('%L in also may be in %s', entry, array_to_string(tables, ' or ')),
            HINT = 'Write it with its schema, and with double quotes around a name that has capitals.';
    END IF;

    rel := tables[1];
    IF (SELECT relkind NOT IN ('r', 'p', 'f') FROM pg_class WHERE oid = rel) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s in also is not a table', rel),
            HINT = 'Name the column of the table that holds the values.';
    END IF;
    col := idgen_private.column_named(rel, CASE
        WHEN cardinality(exact) = cardinality(as_in_sql) THEN exact[cardinality(exact)]
        ELSE as_in_sql[cardinality(as_in_sql)] END);
    SELECT atttypid INTO type FROM pg_attribute WHERE attrelid = rel AND attname = col;
    IF NOT idgen_private.convert_is_narrow(type)
       AND idgen_private.convert_base_type(type) NOT IN ('bigint', 'bigint[]') THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %s.%I in also has type %s', rel, col, type),
            HINT = 'Only smallint and integer columns, and arrays of them, are widened. Take it out.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_also_column IS 'the column that an entry of also names';

CREATE FUNCTION idgen_private.convert_loosely(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(regexp_replace(trim(regexp_replace(lower(name), '\s+', ' ', 'g')),
                                         '^(\w+ )?(column|attribute|function|index|view|publication) ',
                                         ''),
                          ' ?([.,()]) ?|"', '\1', 'g')
$$;
COMMENT ON FUNCTION idgen_private.convert_loosely IS
    'a suspect''s name without what people type differently: case, spaces, quotes and its kind';

CREATE FUNCTION idgen_private.convert_accepts_all(request idgen_private.convert_request)
RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM unnest(request.accept) entry
                   WHERE idgen_private.convert_loosely(entry) = 'all')
$$;
COMMENT ON FUNCTION idgen_private.convert_accepts_all IS
    'whether the caller wants no search for suspects, and no trigger fired';

-- An entry that names no suspect is ignored: one migration must serve an empty database and a full one.
CREATE FUNCTION idgen_private.convert_unaccepted(
    request idgen_private.convert_request, suspects idgen_private.convert_suspect[]
) RETURNS idgen_private.convert_suspect[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    clash record;
BEGIN
    WITH spelled AS (
        SELECT DISTINCT name, spelling
        FROM unnest(suspects), idgen_private.convert_loosely(name) whole,
             regexp_match(whole, '^(?:failing )?(?:trigger|rule|policy) (.*) on (.*)$') part,
             unnest(ARRAY[whole, split_part(whole, '(', 1), part[1], part[2] || '.' || part[1],
                          part[1] || ' on ' || part[2],
                          CASE WHEN col IS NOT NULL THEN idgen_private.convert_loosely(col) END]) longer,
             unnest(ARRAY[longer, regexp_replace(longer, '(^| on )[^.( ]+\.', '\1')]) spelling
    ), matched AS (
        SELECT entry, CASE WHEN entry = ANY (array_agg(name)) THEN ARRAY[entry]
                           ELSE array_agg(DISTINCT name) END AS names
        FROM unnest(request.accept) entry
        JOIN spelled ON spelling = idgen_private.convert_loosely(entry) GROUP BY entry
    )
    SELECT array_agg(names[1]) AS accepted, min(entry) FILTER (WHERE cardinality(names) > 1) AS entry,
           (array_agg(array_to_string(names, ' or ') ORDER BY entry)
            FILTER (WHERE cardinality(names) > 1))[1] AS names
    INTO clash FROM matched;
    IF clash.entry IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L in accept may mean %s', clash.entry, clash.names),
            HINT = 'Write the one that you mean in full.';
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT ON (name) s FROM unnest(suspects) s
        WHERE name NOT IN (SELECT unnest(clash.accepted))
        ORDER BY name, is_certain IS TRUE DESC, evidence COLLATE "C");
END
$$;
COMMENT ON FUNCTION idgen_private.convert_unaccepted IS
    'the suspects that the caller has not accepted, each once and with its strongest evidence';

CREATE FUNCTION idgen_private.convert_list_argument(name text, entries text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(', %s => ARRAY[%s]', name, string_agg(quote_literal(entry), ', '
                                                        ORDER BY entry COLLATE "C"))
    FROM (SELECT DISTINCT unnest(entries)) AS each (entry) WHERE entry IS NOT NULL
    HAVING count(*) > 0
$$;
COMMENT ON FUNCTION idgen_private.convert_list_argument IS
    'a further argument of a call, or NULL for an empty list';

-- The hint widens each column, and accepts only the triggers that could not be tried. So pasting it
-- cannot break the application in a way for which there was evidence. It accepts a publication only
-- after saying what its subscribers need.
CREATE FUNCTION idgen_private.convert_refuse(
    request idgen_private.convert_request, blockers text[], suspects idgen_private.convert_suspect[],
    verb text DEFAULT 'convert', for_subscribers text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lines text[] := blockers || ARRAY(
        SELECT idgen_private.convert_one_line(format(
            '%s%s: %s.',
            CASE WHEN kind IN ('trigger', 'rule', 'policy') THEN name ELSE kind || ' ' || name END,
            CASE WHEN is_certain IS NOT TRUE THEN ' is a suspect'
                 WHEN kind <> 'trigger' THEN ' would fail' END, evidence))
        FROM unnest(suspects) ORDER BY is_certain IS NOT TRUE, kind, name COLLATE "C");
BEGIN
    IF lines = '{}' THEN
        RETURN;
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot %s %s: %s blocker%s', verb, request.subject, cardinality(lines),
                         CASE WHEN cardinality(lines) > 1 THEN 's' END),
        DETAIL = '- ' || array_to_string(lines, E'\n- '),
        HINT = (
            SELECT concat_ws(' ', 'Nothing was changed.',
                CASE WHEN blockers <> '{}' THEN concat(
                    'Apply the remedies',
                    CASE WHEN request.is_schema THEN ', or name tables in skip' END, '.') END,
                CASE WHEN bool_or(kind <> 'column' AND NOT is_untried)
                     THEN 'Change what would not work with the new keys, and add to accept what is '
                          'harmless.' END,
                CASE WHEN bool_or(kind = 'column')
                     THEN 'If a column in also does not hold this key, move it to accept.' END,
                CASE WHEN bool_or(is_untried AND kind = 'trigger')
                     THEN 'Check the triggers in accept yourself.' END,
                CASE WHEN bool_or(kind = 'publication')
                     THEN 'First run this on each subscriber: ' || for_subscribers END,
                concat('Then run: ', request.call,
                       idgen_private.convert_list_argument(
                           'also', request.also || array_agg(name) FILTER (WHERE kind = 'column')),
                       idgen_private.convert_list_argument(
                           'accept', request.accept || array_agg(name) FILTER (WHERE is_untried)),
                       ');'))
            FROM unnest(suspects),
                 LATERAL (SELECT kind IN ('trigger', 'publication') AND NOT is_certain
                         ) AS each (is_untried));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refuse IS
    'raises the one error that lists all blockers and suspects, if there are any';


CREATE FUNCTION idgen_private.convert_grows_keys(job idgen_private.convert_job) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM unnest(job.columns) WHERE is_narrow OR is_key AND old_layout IS NULL)
$$;
COMMENT ON FUNCTION idgen_private.convert_grows_keys IS
    'false for a job that only gives Snowflake keys another node or layout';

-- A column that is widened on suspicion takes the key further, to other code and other columns.
-- Those are looked for at once, so that one error names them all.
CREATE FUNCTION idgen_private.convert_suspects(
    request idgen_private.convert_request, job idgen_private.convert_job, why_no_trial text
) RETURNS idgen_private.convert_suspect[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    suspects idgen_private.convert_suspect[];
    in_code idgen_private.convert_suspect[];
    in_columns idgen_private.convert_suspect[];
BEGIN
    IF NOT idgen_private.convert_grows_keys(job) OR idgen_private.convert_accepts_all(request) THEN
        RETURN '{}';
    END IF;
    suspects := idgen_private.convert_unaccepted(
        request, ARRAY(SELECT s FROM idgen_private.convert_column_suspects(job) s));
    LOOP
        IF suspects <> '{}' THEN
            SELECT idgen_private.convert_columns(
                request.tables, request.keys, request.also_tables || array_agg(rel),
                request.also_columns || array_agg(col))
            INTO job.columns FROM unnest(suspects) WHERE kind = 'column';
            job.dependents := idgen_private.convert_dependents(job.columns, NULL);
        END IF;
        in_code := idgen_private.convert_unaccepted(
            request, ARRAY(SELECT s FROM idgen_private.convert_code_suspects(job) s));
        in_columns := ARRAY(SELECT s FROM unnest(in_code) s WHERE kind = 'column');
        EXIT WHEN in_columns = '{}';
        suspects := suspects || in_columns;
    END LOOP;
    RETURN suspects || in_code || idgen_private.convert_unaccepted(request, ARRAY(
        SELECT ('trigger', name, NULL, NULL, format('it %s, and %s', reads, obstacle),
                false)::idgen_private.convert_suspect
        FROM idgen_private.convert_triggers(job), coalesce(cannot_fire, why_no_trial) obstacle
        WHERE reads IS NOT NULL AND obstacle IS NOT NULL));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_suspects IS
    'the suspects that show without changing anything, less those that the caller has accepted';

-- The comments before the statements: what is locked, and for how long.

CREATE FUNCTION idgen_private.convert_costs(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH work AS MATERIALIZED (
        SELECT rel, note, pg_total_relation_size(rel) AS bytes,
               idgen_private.convert_in_citus(rel) AS in_citus
        FROM (SELECT unnest(job.rewritten), 'Rewrites %s (%s) under an ACCESS EXCLUSIVE lock.'
              UNION ALL
              (SELECT rel::regclass, 'Takes the same lock on %s, to check a foreign key again.'
               FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) rel
               WHERE oid = ANY (job.foreign_keys)
                 AND rel NOT IN (SELECT c.rel::oid FROM unnest(job.columns) c WHERE c.is_narrow)
               GROUP BY rel ORDER BY rel::regclass::text COLLATE "C")
              UNION ALL
              SELECT rel, 'Fills materialized view %s (%s) again.'
              FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d)
             ) AS each(rel, note)
    )
    SELECT format(note, rel, CASE WHEN in_citus THEN 'every shard'
                                  ELSE pg_size_pretty(bytes) || ' with indexes' END)
    FROM work
    UNION ALL
    -- Measured once on PostgreSQL 18.6, on two busy virtual CPUs of a 2.0 GHz Xeon: two million rows
    -- with a primary key (142 MB) took 9.4 s, for an estimate of 15 s.
    --
    -- Two cases do their work twice. A child table that inherits one narrow column and has another
    -- of its own is rewritten twice. A foreign key between Citus tables is checked twice if both its
    -- ends are widened.
    SELECT format('Holds its locks for roughly %s s, at 10 MB a second and 20 ms a table%s.',
                  ceil(sum(bytes) / (10 * 1024 ^ 2)::numeric + count(*) * 0.02),
                  CASE WHEN bool_or(in_citus) THEN ', plus the time for Citus''s shards' END)
    FROM work
    HAVING count(*) > 0
    UNION ALL
    SELECT 'Checks the rows against their foreign keys again, which a dry run does not.'
    WHERE job.foreign_keys IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_costs IS
    'a sentence on each table that widening rewrites or locks, on the time, and on foreign keys';

-- The DDL that gives a new relation or function the privileges of the one that it replaces.

CREATE FUNCTION idgen_private.convert_role_name(role_oid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE role_oid WHEN 0 THEN 'PUBLIC' ELSE role_oid::regrole::text END
$$;
COMMENT ON FUNCTION idgen_private.convert_role_name IS
    'a role of a grant or policy, as SQL spells it';

CREATE FUNCTION idgen_private.convert_acl(classid regclass, objid oid)
RETURNS TABLE (target text, kind "char", schema oid, owner oid, acl aclitem[], initial aclitem[])
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT oid::regclass::text, CASE relkind WHEN 'S' THEN 'S' ELSE 'r' END::"char", relnamespace,
           relowner, relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)
    FROM pg_class WHERE classid = 'pg_class'::regclass AND oid = objid
    UNION ALL
    SELECT 'ROUTINE ' || oid::regprocedure, 'f', pronamespace, proowner, proacl,
           acldefault('f', proowner)
    FROM pg_proc WHERE classid = 'pg_proc'::regclass AND oid = objid
$$;
COMMENT ON FUNCTION idgen_private.convert_acl IS
    'an object as GRANT names it, with its kind in pg_default_acl and its privileges';

CREATE FUNCTION idgen_private.convert_grants(classid regclass, objid oid)
RETURNS TABLE (attname name, grantor oid, grantee oid, privilege_type text, is_grantable boolean)
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT NULL::name, item.*
    FROM idgen_private.convert_acl(classid, objid), aclexplode(coalesce(acl, initial)) item
    UNION ALL
    SELECT attname, item.* FROM pg_attribute, aclexplode(attacl) item
    WHERE classid = 'pg_class'::regclass AND attrelid = objid AND NOT attisdropped
$$;
COMMENT ON FUNCTION idgen_private.convert_grants IS 'the privileges on an object and on its columns';

CREATE FUNCTION idgen_private.convert_restore_grants(classid regclass, objid oid) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    object record := idgen_private.convert_acl(classid, objid);
    -- ALTER DEFAULT PRIVILEGES would open the new object to roles that the old one kept out.
    -- Any role's defaults count, since another role may run the output of a dry run.
    default_grantees oid[] := ARRAY(
        SELECT item.grantee FROM pg_default_acl, aclexplode(defaclacl) item
        WHERE defaclobjtype = object.kind AND defaclnamespace IN (0, object.schema));
    resets_grants boolean := object.acl IS NOT NULL OR default_grantees <> '{}';
BEGIN
    RETURN QUERY
    SELECT format('REVOKE ALL ON %s FROM %s;', object.target,
                  string_agg(DISTINCT idgen_private.convert_role_name(r), ', '))
    FROM unnest(default_grantees || ARRAY(SELECT grantee FROM aclexplode(object.initial))) r
    HAVING resets_grants;

    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s;',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '
                             ORDER BY ordinality),
                  object.target, idgen_private.convert_role_name(grantee),
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM idgen_private.convert_grants(classid, objid) WITH ORDINALITY
    WHERE resets_grants OR attname IS NOT NULL
    GROUP BY attname, grantee, is_grantable
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_grants IS
    'the REVOKE and the GRANTs that leave a new object with the privileges of this one';

CREATE FUNCTION idgen_private.convert_obstacles(of_class regclass, of_object oid) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('it is tied to %s', pg_describe_object(refclassid, refobjid, 0))
    FROM pg_depend WHERE classid = of_class AND objid = of_object AND deptype IN ('e', 'x')
    UNION
    SELECT 'it has a security label' FROM pg_seclabel
    WHERE classoid = of_class AND objoid = of_object
    UNION
    SELECT format('%s, who is not its owner, has granted privileges on it', grantor::regrole)
    FROM idgen_private.convert_acl(of_class, of_object),
         idgen_private.convert_grants(of_class, of_object)
    WHERE grantor <> owner
$$;
COMMENT ON FUNCTION idgen_private.convert_obstacles IS
    'what an object has that its owner could not give to a new one';

-- The DDL that brings views, their indexes, policies, triggers, rules and foreign keys back.

CREATE FUNCTION idgen_private.convert_storage_options(c pg_class) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
    FROM (VALUES ('', c.reloptions),
                 ('toast.', (SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid))
         ) AS part(prefix, list), pg_options_to_table(list)
$$;
COMMENT ON FUNCTION idgen_private.convert_storage_options IS
    'the WITH clause of a relation, or NULL';

CREATE FUNCTION idgen_private.convert_definition(classid regclass, objid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE classid
        WHEN 'pg_class'::regclass THEN (
            SELECT CASE relkind
                WHEN 'v' THEN format(E'CREATE %sVIEW %s%s AS\n%s',
                                     CASE relpersistence WHEN 't' THEN 'TEMPORARY ' END,
                                     objid::regclass, options, pg_get_viewdef(objid))
                WHEN 'm' THEN format(
                    E'CREATE MATERIALIZED VIEW %s USING %I%s%s AS\n%s\n  WITH NO DATA;',
                    objid::regclass, (SELECT amname FROM pg_am WHERE oid = relam), options,
                    ' TABLESPACE ' || place, rtrim(pg_get_viewdef(objid), ';'))
                WHEN 'i' THEN pg_get_indexdef(objid) || ';' END
            FROM pg_class c, quote_ident((SELECT spcname FROM pg_tablespace
                                          WHERE oid = c.reltablespace)) AS place,
                 idgen_private.convert_storage_options(c) AS options
            WHERE c.oid = objid)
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

CREATE FUNCTION idgen_private.convert_column_settings(rel regclass)
RETURNS TABLE (attnum smallint, attname name, setting text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT attnum, attname, setting
    FROM pg_attribute, unnest(ARRAY[
        (SELECT 'DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef
         WHERE adrelid = attrelid AND adnum = attnum),
        'STATISTICS ' || nullif(attstattarget, -1),
        'STORAGE ' || CASE nullif(attstorage, (SELECT typstorage FROM pg_type WHERE oid = atttypid))
            WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
            WHEN 'x' THEN 'EXTENDED' END,
        'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
        (SELECT '(' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
         FROM pg_options_to_table(attoptions)
         WHERE starts_with(option_name, 'n_distinct'))]) AS setting
    WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL
    ORDER BY attnum, setting COLLATE "C"
$$;
COMMENT ON FUNCTION idgen_private.convert_column_settings IS
    'what ALTER COLUMN ... SET has given the columns of a relation';

CREATE FUNCTION idgen_private.convert_restore_view(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER %s %s OWNER TO %s;', upper(d.kind COLLATE "C"), d.rel, relowner::regrole)
    FROM pg_class WHERE oid = d.rel
    UNION ALL
    SELECT format('ALTER %s %s ALTER COLUMN %I SET %s;', upper(d.kind COLLATE "C"), d.rel, attname,
                  setting)
    FROM idgen_private.convert_column_settings(d.rel)
    UNION ALL
    SELECT idgen_private.convert_restore_grants(d.classid, d.objid)
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_view IS
    'the DDL for the owner, column settings and grants of a view';

CREATE FUNCTION idgen_private.convert_comments(of_class regclass, of_object oid) RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('COMMENT ON %s %s IS %L;',
                  -- The last word of "view column" or "table constraint" is the keyword.
                  upper(substring(replace(o.type, ' object', '') FROM '(?:materialized )?\w+$')
                        COLLATE "C"),
                  o.identity, description)
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid) o
    WHERE classoid = of_class AND objoid = of_object
    ORDER BY objsubid
$$;
COMMENT ON FUNCTION idgen_private.convert_comments IS
    'the DDL for the comments on an object and on its columns';

CREATE FUNCTION idgen_private.convert_restore_state(d idgen_private.convert_dependent)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('ALTER TABLE ONLY %s %s %s %I;', d.rel,
                  CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                            WHEN 'A' THEN 'ENABLE ALWAYS' END,
                  upper(d.kind COLLATE "C"), name)
    FROM (SELECT tgname, tgenabled FROM pg_trigger WHERE d.kind = 'trigger' AND oid = d.objid
          UNION ALL
          SELECT rulename, ev_enabled FROM pg_rewrite WHERE d.kind = 'rule' AND oid = d.objid
         ) AS firing(name, mode)
    WHERE mode <> 'O'
    UNION ALL
    SELECT format('ALTER MATERIALIZED VIEW %s CLUSTER ON %I;', d.rel, relname) FROM pg_class
    WHERE d.kind = 'index' AND oid = d.objid
      AND (SELECT indisclustered FROM pg_index WHERE indexrelid = d.objid)
    UNION ALL
    SELECT format('ALTER INDEX %s SET TABLESPACE %I;', d.objid::regclass, spcname)
    FROM pg_tablespace
    WHERE d.kind = 'index' AND oid = (SELECT reltablespace FROM pg_class WHERE oid = d.objid)
    UNION ALL
    SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s;', d.objid::regclass, attnum,
                  attstattarget)
    FROM pg_attribute WHERE d.kind = 'index' AND attrelid = d.objid AND attstattarget >= 0
    UNION ALL
    SELECT idgen_private.convert_comments(d.classid, d.objid)
    UNION ALL
    -- A constraint trigger has a constraint of its own.
    SELECT idgen_private.convert_comments('pg_constraint', tgconstraint) FROM pg_trigger
    WHERE d.kind = 'trigger' AND oid = d.objid
$$;
COMMENT ON FUNCTION idgen_private.convert_restore_state IS
    'the DDL for when a trigger or rule fires, for an index''s settings, and for comments';

CREATE FUNCTION idgen_private.convert_drop(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE d.kind
        WHEN 'table constraint' THEN format('ALTER TABLE %s DROP CONSTRAINT %I;', d.rel,
                                            (SELECT conname FROM pg_constraint WHERE oid = d.objid))
        ELSE format('DROP %s %s;', upper(d.kind COLLATE "C"),
                    (pg_identify_object(d.classid, d.objid, 0)).identity) END
$$;
COMMENT ON FUNCTION idgen_private.convert_drop IS
    'drops an object, never with CASCADE, so that nothing is lost that no plan brings back';

-- An open connection keeps the types of a record's fields until the function itself changes.
CREATE FUNCTION idgen_private.convert_recompile(functions oid[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(CASE prokind WHEN 'p' THEN 'ALTER PROCEDURE %s SECURITY %3$s;'
                               ELSE 'ALTER FUNCTION %s COST %s;' END,
                  oid::regprocedure, procost, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
    FROM pg_proc
    WHERE oid = ANY (functions)
      AND probin IS NULL AND pronamespace <> 'pg_catalog'::regnamespace
      AND pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE')
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_proc', oid) WHERE deptype = 'e')
    ORDER BY oid::regprocedure::text COLLATE "C"
$$;
COMMENT ON FUNCTION idgen_private.convert_recompile IS
    'DDL that changes nothing, and makes every connection read these functions again';

-- The old sequences must not answer. On an open connection currval and lastval would give the last
-- old key, and a client that calls nextval by name would bypass the new default.

-- Defaults and views know a sequence by its OID, so they go on working under its new name.
CREATE FUNCTION idgen_private.convert_retired_name(old idgen_private.convert_sequence) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE WHEN relname LIKE 'retired\_%' THEN NULL
                WHEN to_regclass(format('%s.%I', relnamespace::regnamespace, wanted)) IS NULL
                THEN wanted
                ELSE format('retired_%s_%s', oid, relname)::name END
    FROM pg_class, CAST('retired_' || relname AS name) AS wanted
    WHERE oid = old.seq AND (old.tie = 'used' OR old.tie = 'owned' AND old.other_users <> '{}')
$$;
COMMENT ON FUNCTION idgen_private.convert_retired_name IS
    'the new name of a sequence that may have other uses; NULL if it is dropped, or has that name';

CREATE FUNCTION idgen_private.convert_retire_sequences(job idgen_private.convert_job)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN new_name IS NULL THEN format('DROP SEQUENCE %s;', seq)
                ELSE format('ALTER SEQUENCE %s RENAME TO %I;', seq, new_name) END
    FROM unnest(job.sequences) old, idgen_private.convert_retired_name(old) new_name
    WHERE new_name IS NOT NULL OR tie = 'owned' AND other_users = '{}' AND NOT citus_drops
$$;
COMMENT ON FUNCTION idgen_private.convert_retire_sequences IS
    'the DDL that drops each old sequence, or renames it if something else may use it';

CREATE FUNCTION idgen_private.convert_sequence_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH call AS MATERIALIZED (
        -- A sequence that is named by text is looked up at each call, and has no dependency.
        SELECT format('the default of %s.%I', adrelid::regclass, attname) AS caller, part[1] AS func,
               part[3] = 'text' AS is_by_name,
               lower(trim(substring(part[2] FROM '(?:"[^"]*"|[^."]*)$'), '"')) AS name
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum),
             regexp_matches(pg_get_expr(adbin, 0), '(nextval|currval)\(+''([^'']*)''::(text|regclass)',
                            'g') part
        WHERE attgenerated = '' AND cardinality(job.sequences) > 0
          AND (adrelid, adnum) NOT IN (SELECT rel::oid, attnum FROM unnest(job.columns) WHERE is_key)
    )
    SELECT format(CASE func WHEN 'currval' THEN '%s takes currval of %s, which would be an old key'
                            ELSE '%s looks %s up by its name, which will no longer answer' END,
                  caller, seq),
           CASE func WHEN 'currval' THEN 'Drop that default, and give the key in each INSERT.'
                     ELSE format('Set it to nextval(%L).', seq) END
    FROM unnest(job.sequences) JOIN pg_class ON oid = seq JOIN call ON name = lower(relname)
    WHERE is_by_name OR func = 'currval' AND other_users <> '{}'
    UNION ALL
    SELECT format('sequence %s must be renamed, and belongs to %s', seq,
                  (SELECT relowner::regrole FROM pg_class WHERE oid = seq)),
           'Convert as a role that is a member of every owner, or as a superuser.'
    FROM unnest(job.sequences) old
    WHERE tie = 'used' AND idgen_private.convert_retired_name(old) IS NOT NULL
      AND NOT idgen_private.convert_may_alter(seq)
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_blockers IS
    'what keeps an old sequence from being retired, or would go wrong once it is';

-- The statements of a conversion, in the order in which they run.

-- PostgreSQL 18 names NOT NULL constraints, and fails to change a column's type if a child table
-- has one of its own beside the inherited one: it adds the parent's again first, and the names then
-- clash. So the ancestors stop handing theirs down for the moment. Older versions have no such
-- rows.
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
    FROM not_null, idgen_private.convert_family(rel) child
    GROUP BY rel, conname
    HAVING bool_or(child <> rel
                   AND (child, attname) IN (SELECT rel, attname FROM not_null WHERE clashes))
    -- A parent has the larger family: off from the top down, on from the bottom up.
    ORDER BY CASE WHEN inherit THEN count(*) ELSE -count(*) END, rel, conname
$$;
COMMENT ON FUNCTION idgen_private.convert_not_null_ddl IS
    'the DDL that suspends or resumes the inheritance of NOT NULL where it would make widening '
    'fail';

-- A sequence's keys are mostly too small to be taken for times. Larger ones need a record.
CREATE FUNCTION idgen_private.convert_has_misread_keys(
    job idgen_private.convert_job, c idgen_private.convert_column
) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest bigint;
BEGIN
    -- What the caller cannot read is a blocker later.
    IF c.is_narrow OR NOT idgen_private.partition_may_read(c.rel) THEN
        RETURN false;
    ELSIF c.old_layout IS NOT NULL THEN
        RETURN @extschema@.snowflake_floor(now(), c.old_layout)
               <> @extschema@.snowflake_floor(now(), job.layout);
    END IF;
    EXECUTE format('SELECT max(%I) FROM %s', c.attname, c.rel) INTO highest;
    IF (highest >= idgen_private.first_timed_key(c.rel, c.attname, job.layout)) IS NOT TRUE THEN
        RETURN false;
    END IF;
    -- Another generator's keys are taken to be of the layout if the caller has named it, or if the
    -- newest of them is recent in it.
    RETURN c.old_default ~ '^[(]*nextval[(]' IS TRUE
        OR (SELECT attidentity <> '' FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum)
        OR NOT job.names_layout
           AND highest < @extschema@.snowflake_floor(now() - interval '6 months', job.layout);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_has_misread_keys IS
    'whether the new layout would give a key''s present values a time that they do not hold';

CREATE FUNCTION idgen_private.convert_plan(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT idgen_private.feed_drop_ddl(tbl) FROM idgen_private.convert_feeds(job);
    RETURN QUERY
    SELECT idgen_private.convert_drop((d.classid, d.objid, d.kind, d.label, d.rel, d.depth))
    FROM unnest(job.dependents) WITH ORDINALITY d
    WHERE idgen_private.convert_definition(d.classid, d.objid) IS NOT NULL
    ORDER BY d.ordinality DESC;

    -- Since PostgreSQL 17 a partition shares its parent's identity, and loses it with the parent.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY;', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_key
      AND (SELECT attidentity FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum) <> ''
      AND (current_setting('server_version_num')::integer < 170000
           OR coalesce(pg_partition_root(c.rel), c.rel) = c.rel);

    -- Tools reset an owned sequence to the highest key, which an integer sequence cannot hold.
    -- Citus does not allow this, and the sequence of a bigint key can hold the new keys.
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', seq)
    FROM unnest(job.sequences) WHERE tie = 'owned' AND NOT in_citus AND other_users <> '{}';

    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(job.columns, inherit => false);
    -- One statement for each table, so that it is rewritten once.
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s;', rel,
                  string_agg(format('ALTER COLUMN %I TYPE %s', attname,
                                    idgen_private.convert_wide_type(
                                        idgen_private.convert_type_of(rel, attnum))),
                             ', ' ORDER BY attnum))
    FROM unnest(job.columns) WITH ORDINALITY
    WHERE is_narrow AND NOT is_inherited
    GROUP BY rel
    ORDER BY min(ordinality);
    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(job.columns, inherit => true);

    RETURN QUERY
    SELECT idgen_private.convert_citus_unguarded(c, format(
        'ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s;', c.rel, c.attname, job.new_default))
    FROM unnest(job.columns) c WHERE c.is_root AND job.sets_default;

    RETURN QUERY SELECT idgen_private.convert_retire_sequences(job);

    RETURN QUERY
    SELECT format('SELECT idgen_private.record_keys_without_time(%L, %L);', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_root AND job.sets_default AND idgen_private.convert_has_misread_keys(job, c);

    -- Read in the new layout, these partitions would seem older than they are. The mark keeps
    -- id_partition from retiring them, and a constraint is one that a dump and a new name keep.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ADD CONSTRAINT earlier_layout CHECK (true) NOT VALID;',
                  part.oid::regclass)
    FROM (SELECT DISTINCT parent, attname
          FROM unnest(job.columns), idgen_private.convert_family(rel) parent
          WHERE @extschema@.snowflake_floor(now(), old_layout)
                <> @extschema@.snowflake_floor(now(), job.layout)) AS changed,
         idgen_private.convert_describe_column(parent, changed.attname) c,
         pg_inherits, pg_class part
    WHERE idgen_private.convert_is_partition_key(c) AND inhparent = parent AND part.oid = inhrelid
      AND substring(pg_get_expr(part.relpartbound, 0) FROM 'TO [(]''?([0-9]+)''?[)]$')::numeric
          <= job.first_id
      AND NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = part.oid AND conname = 'earlier_layout')
    -- A partition that has inherited the constraint cannot be given it, so the lowest come first.
    ORDER BY (SELECT count(*) FROM pg_partition_ancestors(part.oid)) DESC, part.oid;

    RETURN QUERY
    SELECT ddl FROM unnest(job.dependents) d, LATERAL (
        SELECT idgen_private.convert_definition(d.classid, d.objid)
        UNION ALL
        SELECT idgen_private.convert_restore_view(d) WHERE d.rel = d.objid AND d.kind LIKE '%view'
    ) AS each(ddl)
    WHERE ddl IS NOT NULL;
    -- A second pass, as a partition's copy of a trigger may sort before the original.
    RETURN QUERY SELECT idgen_private.convert_restore_state(d) FROM unnest(job.dependents) d;

    RETURN QUERY
    SELECT idgen_private.convert_recompile(array_agg(tgfoid)) FROM pg_trigger
    WHERE tgrelid IN (SELECT rel::oid FROM unnest(job.columns) WHERE is_narrow
                      UNION SELECT rel FROM unnest(job.dependents) WHERE kind = 'view');

    -- A new type discards the column's statistics, and autovacuum sees no reason to renew them.
    -- Partitions are analyzed with their root. Foreign servers are left in peace.
    RETURN QUERY
    SELECT format('ANALYZE %s;', rel)
    FROM unnest(job.columns) WITH ORDINALITY
    WHERE is_narrow AND coalesce(pg_partition_root(rel), rel) = rel
    GROUP BY rel
    HAVING NOT EXISTS (
        SELECT FROM idgen_private.convert_family(rel) member
        WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
    ORDER BY min(ordinality);

    -- Last, when the policies and statistics are back. REFRESH runs the query as the view's owner.
    RETURN QUERY
    SELECT format(unnest('{REFRESH MATERIALIZED VIEW %s;,ANALYZE %s;}'::text[]), rel)
    FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_plan IS
    'the statements that convert the keys; none if that is done already';

-- What differs for tables that Citus manages. Citus carries the plan's DDL to the workers, in the
-- same transaction, but refuses a few of its statements. Those are replaced here, or are blockers.
--
-- Citus's catalogs are named in PL/pgSQL only, which looks a name up when it gets there.

CREATE FUNCTION idgen_private.convert_in_citus(rel regclass, distributed_by name DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_catalog.pg_dist_partition
                   WHERE logicalrelid = rel AND (distributed_by IS NULL
                         OR column_to_column_name(logicalrelid, partkey) = distributed_by));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_in_citus IS
    'whether Citus manages a table and, if a column is given, distributes the table by it';

-- Citus refuses every ALTER COLUMN on a distribution column, although a default has no bearing on
-- where a row lies. So the column is hidden from that check for the one statement, which Citus then
-- carries to all nodes as usual. A DO block is atomic, so nobody else ever sees the change.
--
-- Altering the coordinator alone and syncing the metadata would not do: a sync makes the workers'
-- tables anew, and so restarts the identity columns of all of them.
CREATE FUNCTION idgen_private.convert_citus_unguarded(
    key idgen_private.convert_column, statement text
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN NOT idgen_private.convert_in_citus(key.rel, key.attname) THEN statement
    ELSE format('DO %L;', format($block$
DECLARE
    tbl regclass := %L;
    original text := (SELECT partkey FROM pg_catalog.pg_dist_partition WHERE logicalrelid = tbl);
BEGIN
    UPDATE pg_catalog.pg_dist_partition
    SET partkey = regexp_replace(original, ':varattno [0-9]+', ':varattno 0')
    WHERE logicalrelid = tbl;
    %s
    UPDATE pg_catalog.pg_dist_partition SET partkey = original WHERE logicalrelid = tbl;
END$block$, key.rel, statement)) END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_unguarded IS
    'a statement that sets the default of a key, in a form that Citus accepts';

CREATE FUNCTION idgen_private.convert_citus_plan(job idgen_private.convert_job, statements text[])
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    in_citus boolean := EXISTS (
        SELECT FROM unnest(job.columns) WHERE is_root AND idgen_private.convert_in_citus(rel));
BEGIN
    IF in_citus THEN
        -- Over several connections, the two ends of a foreign key would wait for each other.
        RETURN NEXT 'SET LOCAL citus.multi_shard_modify_mode = sequential;';
    END IF;

    -- Citus does not change the type of a column that has a sequence.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT;', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_root AND c.is_narrow AND idgen_private.convert_in_citus(c.rel)
      AND EXISTS (SELECT FROM idgen_private.convert_sequences_of(c))
    UNION ALL
    SELECT format('DROP SEQUENCE %s;', seq) FROM unnest(job.sequences) WHERE citus_drops;

    RETURN QUERY
    SELECT unnest(CASE
        -- A table that was distributed once leaves its sequence on all nodes, unowned on workers.
        WHEN statement IN (SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', objid::regclass)
                           FROM pg_catalog.pg_dist_object WHERE classid = 'pg_class'::regclass)
             AND current_setting('citus.enable_ddl_propagation')::boolean
        THEN ARRAY['SET LOCAL citus.enable_ddl_propagation = off;', statement,
                   'SET LOCAL citus.enable_ddl_propagation = on;']
        -- Citus will not analyze the coordinator's own shards in this transaction.
        WHEN statement IN (SELECT format('ANALYZE %s;', logicalrelid)
                           FROM pg_catalog.pg_dist_shard
                           JOIN pg_catalog.pg_dist_placement USING (shardid) WHERE groupid = 0)
        THEN ARRAY['-- After the commit, run ' || idgen_private.convert_one_line(statement)]
        ELSE ARRAY[statement] END)
    FROM unnest(statements) AS statement;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_plan IS
    'the statements of a conversion, as Citus accepts them';

CREATE FUNCTION idgen_private.convert_citus_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM unnest(job.columns)
                   WHERE is_root AND idgen_private.convert_in_citus(rel)) THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH key AS (
        -- Each node commits by_hand by itself. Meanwhile the old keys and the new ones do not meet.
        SELECT c.*, is_identity, format('SELECT * FROM run_command_on_all_nodes(%L)', format(
            'SET LOCAL citus.enable_ddl_propagation = off; '
            'ALTER TABLE %s %sALTER %I SET DEFAULT %s',
            c.rel, CASE WHEN is_identity THEN format('ALTER %I DROP IDENTITY, ', c.attname) END,
            c.attname, job.new_default)) AS by_hand
        FROM unnest(job.columns) c, LATERAL (
            SELECT attidentity <> '' AS is_identity FROM pg_attribute
            WHERE attrelid = c.rel AND attnum = c.attnum) AS a
        WHERE c.is_root AND idgen_private.convert_in_citus(c.rel)
    )
    SELECT 'this server is a Citus worker', 'Convert on the coordinator.'
    WHERE NOT citus_is_coordinator()
    UNION ALL
    SELECT format('every Citus node would generate the keys of %s under the same dc and worker', rel),
           'Leave out dc and worker: each node then generates under a number of its own.'
    FROM key WHERE NOT job.from_settings
    UNION ALL
    SELECT format('%s is an identity column, which Citus cannot drop', label),
           format('Run %s, see that every node reports success, and convert again.', by_hand)
    FROM key WHERE is_identity AND job.from_settings AND NOT is_narrow
    UNION ALL
    SELECT format('%s is a distribution column, whose default only a superuser can convert', label),
           format('Convert as one. Or run %s, see that every node reports success, and convert '
                  'again.', by_hand)
    FROM key
    WHERE idgen_private.convert_in_citus(rel, attname) AND job.from_settings
      AND NOT is_identity AND NOT is_narrow AND old_default IS DISTINCT FROM job.new_default
      AND NOT has_table_privilege('pg_catalog.pg_dist_partition', 'UPDATE')
    UNION ALL
    SELECT format('%s is a distribution column, whose type Citus cannot change', label),
           format('Run undistribute_table(%L, cascade_via_foreign_keys => true), which moves the '
                  'rows to the coordinator, convert, and distribute the tables again.', rel)
    FROM unnest(job.columns)
    WHERE is_narrow AND NOT is_inherited AND idgen_private.convert_in_citus(rel, attname)
    UNION ALL
    SELECT format('%s has the sequence %s, and so Citus cannot change its type', c.label, seq),
           CASE tie WHEN 'identity' THEN 'Undistribute the table, convert, and distribute it again.'
                    WHEN 'owned' THEN 'Drop the column''s default and the sequence.'
                    ELSE 'Drop the column''s default.' END
    FROM unnest(job.columns) c, idgen_private.convert_sequences_of(c)
    WHERE c.is_narrow AND NOT c.is_inherited AND (tie = 'identity' OR NOT c.is_key)
      AND idgen_private.convert_in_citus(c.rel)
    UNION ALL
    SELECT format('%s uses sequence %s, which Citus needs dropped to widen the key', other, seq),
           'Give it a sequence of its own.'
    FROM unnest(job.sequences), unnest(other_users) other WHERE citus_drops
    UNION ALL
    SELECT format('%s must be rebuilt, and Citus allows no triggers there', d.label),
           'Convert with citus.enable_unsafe_triggers on, as when it was created.'
    FROM unnest(job.dependents) d JOIN pg_catalog.pg_dist_partition t ON t.logicalrelid = d.rel
    -- A table with no colocation group is a local one, which may have triggers.
    WHERE d.kind = 'trigger' AND t.colocationid <> 0
      AND NOT current_setting('citus.enable_unsafe_triggers')::boolean;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_blockers IS 'what Citus would refuse';

-- The guard of id_feed names its key's generator. So it comes off before a conversion of that key,
-- and is made anew after it.

CREATE FUNCTION idgen_private.convert_feeds(job idgen_private.convert_job)
RETURNS TABLE (tbl regclass, col name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel, attname FROM unnest(job.columns)
    WHERE (is_narrow OR is_key AND job.sets_default)
      AND attname = (idgen_private.feed_guarded_key(rel)).col
$$;
COMMENT ON FUNCTION idgen_private.convert_feeds IS 'the guarded keys that a conversion changes';

CREATE FUNCTION idgen_private.convert_guard_triggers(job idgen_private.convert_job) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT oid FROM idgen_private.convert_feeds(job), idgen_private.feed_all_triggers(tbl))
$$;
COMMENT ON FUNCTION idgen_private.convert_guard_triggers IS 'the triggers of those guards';

CREATE FUNCTION idgen_private.convert_replan_polls(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT idgen_private.feed_replan(%L);', rel) FROM unnest(job.columns)
    WHERE is_narrow AND (idgen_private.feed_guarded_key(rel)).tbl IS NOT NULL
    LIMIT 1
$$;
COMMENT ON FUNCTION idgen_private.convert_replan_polls IS
    'the statement that has calls of id_poll planned again, if a guarded table is widened';

CREATE FUNCTION idgen_private.convert_guard_ddl(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s(%L, col => %L);', '@extschema@.id_feed', tbl, col)
    FROM idgen_private.convert_feeds(job)
    UNION ALL
    SELECT idgen_private.convert_replan_polls(job)
$$;
COMMENT ON FUNCTION idgen_private.convert_guard_ddl IS 'the statements that bring the guards back';

-- A guard that is made anew would hide that rows may have been missed.
CREATE FUNCTION idgen_private.convert_feed_blockers(tables regclass[])
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('id_poll refuses %s: %s', key.tbl, problem),
           coalesce(remedy, format('Run %s.', idgen_private.feed_call(key.tbl)))
    FROM unnest(tables) AS rel, idgen_private.feed_guarded_key(rel) AS key,
         LATERAL (SELECT * FROM idgen_private.feed_first_fault(rel, key) WHERE key.tbl IS NOT NULL
                  UNION ALL
                  SELECT * FROM idgen_private.feed_unread_rows_fault(rel) WHERE key.tbl IS NOT NULL
                 ) AS fault
    WHERE problem IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_feed_blockers IS 'the guards that need attention first';

-- The last stage, which also calls the others: find, search for suspects, lock, plan, check, run,
-- and fire the triggers.

CREATE FUNCTION idgen_private.convert_one_line(message text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(message, E'\n', E'\\n'), E'\r', E'\\r')
$$;
COMMENT ON FUNCTION idgen_private.convert_one_line IS
    'spells out line breaks, so that a name cannot end the SQL comment that holds it';

-- Outer views, inner views, tables, sequences: the order in which a statement locks them.
CREATE FUNCTION idgen_private.convert_locks(job idgen_private.convert_job) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT ARRAY(
        SELECT rel
        FROM (SELECT rel, CASE WHEN kind LIKE '%view' THEN 1 ELSE 3 END, -depth
              FROM unnest(job.dependents) WHERE rel IS NOT NULL
              UNION ALL
              SELECT rel, 2, place FROM unnest(job.altered) WITH ORDINALITY AS each (rel, place)
              UNION ALL
              SELECT idgen_private.convert_family(unnest(ARRAY[confrelid, conrelid])), 3, 0
              FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
              UNION ALL
              SELECT seq, 4, 0 FROM unnest(job.sequences) WHERE NOT in_citus
             ) AS wanted (rel, turn, place)
        GROUP BY rel ORDER BY min(ARRAY[turn, place]), rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_locks IS 'the relations that a conversion needs to itself';

CREATE FUNCTION idgen_private.convert_node_arguments(
    dc integer, worker integer, layout @extschema@.snowflake_layout, dry_run boolean
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat(', dc => ' || dc, ', worker => ' || worker,
                  ', layout => ' || quote_literal(idgen_private.convert_layout_name(layout)),
                  CASE WHEN dry_run THEN ', dry_run => true' END)
$$;
COMMENT ON FUNCTION idgen_private.convert_node_arguments IS
    'the arguments that both public functions take, as they are written in a call';

-- The settings after search_path keep the SQL that the server prints exact and in one spelling,
-- and each rebuilt object in the tablespace that it had.
CREATE FUNCTION idgen_private.convert_run(request idgen_private.convert_request) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET default_tablespace = ''
SET jit = off
AS $$
DECLARE
    job idgen_private.convert_job := idgen_private.convert_find(request);
    -- The search reads users' tables, so it is done before anybody has to wait for it.
    suspects idgen_private.convert_suspect[] := idgen_private.convert_suspects(
        request, job, CASE WHEN request.dry_run THEN 'a dry run fires no trigger' END);
    is_tried boolean := NOT request.dry_run AND idgen_private.convert_grows_keys(job)
                        AND NOT idgen_private.convert_accepts_all(request);
    old_type_errors text[];
    wanted regclass[];
    locked regclass[] := '{}';
    statements text[];
    guard_statements text[];
    statement text;
    blockers text[];
    warnings idgen_private.convert_finding[];
    warning idgen_private.convert_finding;
BEGIN
    -- Others may change the schema during the wait for the locks, so the job is then found again.
    -- What the caller may not lock is a blocker later.
    WHILE NOT request.dry_run AND suspects = '{}' LOOP
        wanted := ARRAY(SELECT rel FROM unnest(idgen_private.convert_locks(job)) AS rel
                        WHERE rel NOT IN (SELECT unnest(locked)));
        EXIT WHEN wanted = '{}';
        PERFORM idgen_private.take_locks(
            wanted, array_fill('ACCESS EXCLUSIVE'::text, ARRAY[cardinality(wanted)]));
        locked := locked || wanted;
        job := idgen_private.convert_find(request);
    END LOOP;

    -- The plan begins with this too, but it is of no use once shards have been read in parallel.
    IF EXISTS (SELECT FROM unnest(job.columns) WHERE is_root AND idgen_private.convert_in_citus(rel))
    THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    statements := ARRAY(SELECT idgen_private.convert_plan(job));
    IF statements = '{}' THEN
        RAISE NOTICE '% is converted already', request.subject;
        RETURN;
    END IF;
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
        statements := ARRAY(SELECT idgen_private.convert_citus_plan(job, statements));
    END IF;
    guard_statements := ARRAY(SELECT idgen_private.convert_guard_ddl(job));

    SELECT array_agg(idgen_private.convert_one_line(format('%s. %s', problem, remedy))
                     ORDER BY problem COLLATE "C") FILTER (WHERE blocks),
           array_agg((problem, remedy)::idgen_private.convert_finding
                     ORDER BY problem COLLATE "C") FILTER (WHERE NOT blocks)
    INTO blockers, warnings
    FROM idgen_private.convert_check(job);
    PERFORM idgen_private.convert_refuse(request, coalesce(blockers, '{}'), suspects);
    IF is_tried THEN
        old_type_errors := ARRAY(
            SELECT name || line FROM idgen_private.convert_type_errors(job, request.callers_path));
    END IF;

    RETURN QUERY
    SELECT '-- ' || idgen_private.convert_one_line(note) FROM idgen_private.convert_costs(job) note;
    FOREACH warning IN ARRAY coalesce(warnings, '{}') LOOP
        RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        RETURN NEXT idgen_private.convert_one_line(
            format('-- Warning: %s. %s', warning.problem, warning.remedy));
    END LOOP;
    FOREACH statement IN ARRAY statements LOOP
        IF NOT request.dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;

    IF is_tried THEN
        PERFORM idgen_private.convert_refuse(request, '{}', idgen_private.convert_unaccepted(
            request, ARRAY(
                SELECT s FROM idgen_private.convert_trial_suspects(job, request.callers_path) s
                UNION ALL
                SELECT ('trigger', 'failing ' || name, NULL, NULL,
                        format('plpgsql_check finds in line %s: %s', line, message),
                        true)::idgen_private.convert_suspect
                FROM idgen_private.convert_type_errors(job, request.callers_path)
                WHERE name || line <> ALL (old_type_errors))));
    END IF;
    -- Last, since a guard would refuse the keys of the trial.
    FOREACH statement IN ARRAY guard_statements LOOP
        IF NOT request.dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_run IS
    'converts the given keys, all or none, and returns the plan';

-- Converts one key.

CREATE FUNCTION idgen_private.convert_key(
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout,
    dry_run boolean, also text[], accept text[], callers_path text
) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
AS $$
DECLARE
    request idgen_private.convert_request;
BEGIN
    IF num_nulls(tbl, col, dry_run) > 0 THEN
        RETURN;
    END IF;
    request := idgen_private.convert_key_request(tbl, col, also, accept, callers_path);
    request.call := format('SELECT %s(%L, %L%s', '@extschema@.snowflake_convert', tbl, request.keys[1],
                           idgen_private.convert_node_arguments(dc, worker, layout, dry_run));
    request.dc := dc;
    request.worker := worker;
    request.layout := layout;
    request.dry_run := dry_run;
    RETURN QUERY SELECT idgen_private.convert_run(request);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key IS 'snowflake_convert, given the caller''s search_path';

-- It sets no search_path, so that it can pass on the caller's.
CREATE FUNCTION @extschema@.snowflake_convert(
    tbl regclass,
    col name,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false,
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}'
) RETURNS SETOF text
LANGUAGE sql VOLATILE PARALLEL UNSAFE AS $$
    SELECT idgen_private.convert_key(tbl, col, dc, worker, layout, dry_run, also, accept,
                                     pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert(
    regclass, name, integer, integer, @extschema@.snowflake_layout, boolean, text[], text[]
) IS
    'moves a key column to a Snowflake default, widening it and all that references it; returns '
    'the DDL that it ran, or with dry_run would run';

-- Converts every serial or identity primary key of a schema, and gives the node to every column that
-- has Snowflake IDs already. There is one plan for each layout.

-- A partition stands for its table, which alone can be converted.
CREATE FUNCTION idgen_private.snowflake_keys()
RETURNS TABLE (
    tbl regclass, col name, dc integer, worker integer, layout @extschema@.snowflake_layout
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT coalesce(pg_partition_root(tbl), tbl), col, dc, worker, layout
    FROM idgen_private.key_defaults() AS k
    WHERE node_source <> 'computed' AND layout IS NOT NULL AND is_whole
      AND (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = tbl)
      AND (SELECT idgen_private.convert_base_type(atttypid) FROM pg_attribute a
           WHERE attrelid = tbl AND a.attnum = k.attnum)
          = ANY ('{smallint,integer,bigint}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.snowflake_keys IS
    'the columns whose default is just a call of snowflake_next, to which snowflake_convert can '
    'give another node';

CREATE FUNCTION idgen_private.convert_schema(
    schema regnamespace, dc integer, worker integer, layout @extschema@.snowflake_layout,
    dry_run boolean, skip regclass[], also text[], accept text[], callers_path text
) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    wanted text := idgen_private.spelled_out(layout);
    usual text := coalesce(wanted, idgen_private.spelled_out('twitter')::text);
    node integer[] := CASE WHEN num_nonnulls(dc, worker) > 0
                           THEN ARRAY[coalesce(dc, 0), coalesce(worker, 0)] END;
    tables regclass[];
    keys name[];
    layouts text[];
    clash record;
    request idgen_private.convert_request;
BEGIN
    IF num_nulls(schema, dry_run, skip) > 0 THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE oid = schema) THEN
        RAISE invalid_schema_name USING MESSAGE = format('schema %s does not exist', schema);
    END IF;

    WITH serial_key AS (
        -- A primary key that only the partitions have counts for their table, which has the default.
        SELECT t.oid::regclass AS tbl, a.attname AS col
        FROM pg_class t, LATERAL (
            SELECT DISTINCT attname
            FROM (SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid)) AS part(rel),
                 LATERAL (SELECT conkey FROM pg_constraint
                          WHERE conrelid = rel AND contype = 'p' OFFSET 0) AS pk,
                 LATERAL (SELECT attname FROM pg_attribute
                          WHERE attrelid = rel AND attnum = ANY (conkey) OFFSET 0) AS member
        ) AS key, LATERAL (
            SELECT * FROM pg_attribute WHERE attrelid = t.oid AND attname = key.attname OFFSET 0) a
        WHERE t.relnamespace = schema AND t.relkind IN ('r', 'p') AND NOT t.relispartition
          AND idgen_private.convert_base_type(a.atttypid)
              = ANY ('{smallint,integer,bigint}'::regtype[])
          AND (a.attidentity <> '' OR (SELECT pg_get_expr(adbin, adrelid) ~ '^[(]*nextval[(]'
                                       FROM pg_attrdef WHERE adrelid = t.oid AND adnum = a.attnum))
    ), to_change AS (
        SELECT DISTINCT ON (tbl, col) tbl, col, its_layout
        FROM (SELECT tbl, col, usual, 1 FROM serial_key
              UNION ALL
              SELECT tbl, col, coalesce(wanted, k.layout::text), 2
              FROM idgen_private.snowflake_keys() AS k
              WHERE (SELECT relnamespace FROM pg_class WHERE oid = tbl) = schema
                AND ((k.dc, k.worker) IS DISTINCT FROM (node[1], node[2])
                     OR k.layout::text <> wanted)) AS each (tbl, col, its_layout, rank)
        WHERE array_position(skip, tbl) IS NULL
          AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_class'::regclass, tbl)
                          WHERE deptype = 'e')
        ORDER BY tbl, col, rank
    )
    SELECT array_agg(tbl), array_agg(col), array_agg(its_layout) INTO tables, keys, layouts
    FROM to_change;

    SELECT tbl, child INTO clash
    FROM unnest(tables) tbl, idgen_private.convert_family(tbl) child WHERE child = ANY (skip);
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s cannot be skipped, as it converts with %s', clash.child, clash.tbl),
            HINT = format('Skip %s as well, or neither.', clash.tbl);
    END IF;

    SELECT format('schema %s', schema),
           format('SELECT %s(%L%s%s', '@extschema@.snowflake_convert_schema', schema,
                  idgen_private.convert_node_arguments(dc, worker, layout, dry_run),
                  ', skip => ' || quote_literal(nullif(skip, '{}'))),
           NULL, NULL, dc, worker, layout, dry_run, true,
           also, array_agg(c.rel), array_agg(c.col), accept, callers_path
    INTO request
    FROM unnest(also) entry, idgen_private.convert_also_column(entry, schema, callers_path) c;

    -- The first plan has the serial keys, and widens the columns of `also`.
    FOR request.tables, request.keys IN
        SELECT array_agg(tbl), array_agg(col), its_layout <> usual
        FROM unnest(tables, keys, layouts) AS each (tbl, col, its_layout) GROUP BY its_layout
        UNION ALL
        -- With nothing to change, the node is still checked.
        SELECT NULL, NULL, NULL WHERE tables IS NULL
        ORDER BY 3, 1
    LOOP
        RETURN QUERY SELECT idgen_private.convert_run(request);
        request.also_tables := NULL;
        request.also_columns := NULL;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_schema IS
    'snowflake_convert_schema, given the caller''s search_path';

-- It sets no search_path, so that it can pass on the caller's.
CREATE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace,
    dc integer DEFAULT NULL,
    worker integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL,
    dry_run boolean DEFAULT false,
    skip regclass[] DEFAULT '{}',
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}'
) RETURNS SETOF text
LANGUAGE sql VOLATILE PARALLEL UNSAFE AS $$
    SELECT idgen_private.convert_schema(schema, dc, worker, layout, dry_run, skip, also, accept,
                                        pg_catalog.current_setting('search_path'))
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(
    regnamespace, integer, integer, @extschema@.snowflake_layout, boolean, regclass[], text[], text[]
) IS
    'moves every serial or identity primary key of a schema to a Snowflake default, and every such '
    'default to this node; returns the DDL that it ran, or with dry_run would run';


-- id_widen: copies each table that has a narrow column into a twin with the wide one, keeps the twin
-- up to date, and then swaps them all at once. docs/internals.md says why it adds no column.
--
-- The procedure commits only between steps. Each step is a function that reads the stored state and does
-- one short thing, so a second call can resume anywhere. widen_dispatch lists the steps in their order.
--
-- Rows are known by their ctid (twins.sql, copy.sql), so a table is read in its physical order. TRUNCATE
-- and VACUUM FULL change the ctids, and show as new file numbers.
--
-- Three steps give every snapshot the right rows (finish.sql):
--
--   1. With the writers stopped, the rest of the log is replayed. The trigger then begins to mirror: it
--      repeats each change in the twin, inside the writer's transaction. If that fails, it logs the change.
--   2. The call waits for all snapshots that are older than this hand-over.
--   3. The swap happens only if the logs are still empty. Otherwise the call goes back to step 1.
--
-- DDL is noticed in two ways. What a twin is built from is hashed as its shape, and a twin with an old
-- shape is built again. All else, such as grants and views, is read just before the swap. Under the locks,
-- a stamp of the catalog's row versions tells that nothing has changed since (stamp.sql).

-- What id_widen stores between two calls, and what one call carries from step to step.

-- Names, and never SQL: the role that resumes the work may have more rights than the one that began it.
CREATE TYPE idgen_private.widen_key AS (
    tbl text,
    name name,
    parts name[],            -- for a partitioned table, the names that the key has on its partitions
    comment text
);
COMMENT ON TYPE idgen_private.widen_key IS 'a foreign key that is still to be validated or joined';

CREATE TYPE idgen_private.widen_work AS (
    tbl oid,
    table_name text,         -- finds the table again in a restored dump, where OIDs differ
    founder name,            -- the table's owner at the start; widen_store does not change it
    home_oid oid,            -- tells such a dump from the original
    col name,
    attnum smallint,         -- finds the column again under a new name
    also text[],
    accept text[],
    driver uuid,             -- the latest call; an earlier one that still runs then stops
    phase text,
    waiting_for integer[],
    after_swap idgen_private.widen_key[]  -- NULL before the swap
);
COMMENT ON TYPE idgen_private.widen_work IS 'an unfinished widening';

CREATE TYPE idgen_private.widen_part AS (
    rel oid,
    twin text,
    shape text,              -- as widen_shape gave it when the twin was made
    files text,              -- as widen_files gave them; NULL for a partitioned table
    next_block bigint,
    end_block bigint,        -- what is written from here on is in the log
    rows_done bigint,
    rows_estimate bigint,
    is_replayed boolean,     -- whether the twin has been equal to the table at some moment
    built integer,           -- how many of its late statements have run
    drained bigint,          -- how far the two passes over the backlog have come, in blocks
    pace float8,             -- the seconds that the last replay took for each entry
    is_mirrored boolean      -- whether writers change the twin themselves
);
COMMENT ON TYPE idgen_private.widen_part IS 'how far the copy of one table or partition has come';

CREATE TYPE idgen_private.widen_call AS (
    request idgen_private.convert_request,
    lock_wait interval,
    pause interval,
    home name,               -- the schema of the state, the logs and the trigger functions
    work idgen_private.widen_work,
    job idgen_private.convert_job,
    step text,               -- NULL when all is done
    rest interval,           -- to sleep before it
    batch_blocks integer,
    has_waited boolean,      -- for the transactions that were open when the copy ended
    view_ddl text[],         -- what the views' twins were made with
    wanted regclass[],       -- with mode, the locks that the next step needs
    mode text,
    barrier xid,             -- snapshots that may not see this transaction must end
    awaited text[],          -- as widen_in_the_way names them
    attnums smallint[],      -- of the key, and then of the columns of also
    failed_tries integer,
    hand_overs integer,
    stepped_at timestamptz,
    reported_at timestamptz
);
COMMENT ON TYPE idgen_private.widen_call IS 'one call of id_widen';

-- The stored state of a widening, in the table `state` of its home. The owner of pg_idgen owns that
-- table, so anyone can ask for the status without running another role's code.

CREATE FUNCTION idgen_private.widen_states()
RETURNS TABLE (home name, rel oid, value jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR home IN
        SELECT nspname FROM pg_namespace n JOIN pg_class ON relnamespace = n.oid AND relname = 'state'
        WHERE nspname ~ '^idgen_widen_[0-9]+$' AND relowner = nspowner
          AND pg_get_userbyid(nspowner) = current_user
    LOOP
        BEGIN
            RETURN QUERY EXECUTE format('SELECT $1, rel, value FROM %I.state', home) USING home;
        EXCEPTION WHEN undefined_table OR invalid_schema_name THEN
            NULL;  -- it has just ended
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_states IS
    'each widen_work, under the OID 0, and each widen_part; they hold nothing of any row';

CREATE FUNCTION idgen_private.widen_works()
RETURNS TABLE (home name, tbl regclass, work idgen_private.widen_work)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT home, CASE WHEN w.home_oid = to_regnamespace(home) THEN w.tbl ELSE coalesce(
               (SELECT oid FROM pg_class
                WHERE relname = (parse_ident(w.table_name))[2]
                  AND relnamespace = to_regnamespace(quote_ident((parse_ident(w.table_name))[1]))),
               w.tbl) END::regclass, w
    FROM idgen_private.widen_states(), jsonb_populate_record(NULL::idgen_private.widen_work, value) w
    WHERE rel = 0
$$;
COMMENT ON FUNCTION idgen_private.widen_works IS 'the unfinished widenings of this database';

CREATE FUNCTION idgen_private.widen_column_of(tbl regclass, work idgen_private.widen_work) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce((SELECT attname FROM pg_attribute
                     WHERE attrelid = tbl AND tbl = work.tbl AND attnum = work.attnum
                       AND NOT attisdropped),
                    work.col)
$$;
COMMENT ON FUNCTION idgen_private.widen_column_of IS 'the present name of the key of a widening';

CREATE FUNCTION idgen_private.widen_parts(of_home name) RETURNS SETOF idgen_private.widen_part
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part.*
    FROM idgen_private.widen_states() s,
         jsonb_populate_record(NULL::idgen_private.widen_part, value) part
    WHERE home = of_home AND s.rel <> 0
$$;
COMMENT ON FUNCTION idgen_private.widen_parts IS 'the tables that a widening has begun to copy';

-- Inside a SECURITY DEFINER function, only the session's own role tells who has called.
CREATE FUNCTION idgen_private.widen_authorize(of_home name) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM idgen_private.widen_works()
        WHERE home = of_home AND (
            (SELECT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class WHERE oid = tbl)
            OR EXISTS (SELECT FROM pg_namespace, aclexplode(nspacl)
                       WHERE nspname = home AND privilege_type = 'CREATE' AND grantee <> 0
                         AND pg_has_role(session_user, grantee, 'MEMBER'))))
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('schema %I holds no work on a table of %I', of_home, session_user),
            HINT = 'Call as the owner of the table.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_authorize IS
    'refuses a caller who owns none of the tables of a widening';

CREATE FUNCTION idgen_private.widen_store(home name, rel oid, value jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    work idgen_private.widen_work;
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    IF value IS NULL THEN
        EXECUTE format('DELETE FROM %I.state WHERE rel = $1 AND rel <> 0', home) USING rel;
        RETURN;
    END IF;
    -- What could not be read back would spoil the status of every widening.
    part := jsonb_populate_record(part, value);
    work := jsonb_populate_record(work, value);
    IF cardinality(parse_ident(work.table_name)) <> 2
       OR part.twin <> format('%I.%I', VARIADIC parse_ident(coalesce(part.twin, 'a.b')))
       OR NOT starts_with(part.twin, home || '_')
       OR (SELECT NOT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class WHERE oid = work.tbl)
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s is not the state of work in %I', value, home),
            HINT = 'Call id_widen as the owner of the table.';
    END IF;
    EXECUTE format('INSERT INTO %I.state VALUES ($1, $2) ON CONFLICT (rel) DO UPDATE '
                   'SET value = $2 || jsonb_build_object(''founder'', state.value -> ''founder'')',
                   home) USING rel, value;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_store IS 'stores a work or a part, or forgets a part';

CREATE FUNCTION idgen_private.widen_save(home name, part idgen_private.widen_part) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_store(home, part.rel, to_jsonb(part))
$$;
COMMENT ON FUNCTION idgen_private.widen_save IS 'stores a part';

-- The working schemas. A widening has the schema idgen_widen_<table>, its home. Twins are in
-- idgen_widen_<table>_<schema>, under their final names. The owner of pg_idgen makes these, so a
-- table's owner needs no CREATE on the database.

CREATE FUNCTION idgen_private.widen_schemas(home name) RETURNS SETOF regnamespace
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT oid::regnamespace FROM pg_namespace
    WHERE (nspname = home OR starts_with(nspname, home || '_'))
      AND nspowner = (SELECT nspowner FROM pg_namespace WHERE nspname = home)
$$;
COMMENT ON FUNCTION idgen_private.widen_schemas IS 'the working schemas of a widening';

CREATE FUNCTION idgen_private.widen_twins(home name, kinds "char"[]) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT oid::regclass FROM pg_class
    WHERE relkind = ANY (kinds) AND relnamespace <> home::regnamespace
      AND relnamespace IN (SELECT idgen_private.widen_schemas(home)::oid)
$$;
COMMENT ON FUNCTION idgen_private.widen_twins IS 'the twins that have one of these relkinds';

CREATE FUNCTION idgen_private.widen_revoke_all(target text, acl aclitem[], owner oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE (SELECT coalesce(format('REVOKE ALL ON %s FROM ', target)
                             || string_agg(DISTINCT idgen_private.convert_role_name(grantee), ', '), '')
             FROM aclexplode(acl) WHERE grantee <> owner);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_revoke_all IS
    'takes back what default privileges have granted on a new object';

-- An event trigger may have given a new table what it gives to all of the users' tables.
CREATE FUNCTION idgen_private.widen_close(classid regclass, objid oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_revoke_all(target, coalesce(acl, initial), owner)
    FROM idgen_private.convert_acl(classid, objid);
    EXECUTE (
        SELECT concat(string_agg(format(command, name, objid::regclass), '; '))
        FROM (SELECT 'DROP TRIGGER %I ON %s', tgname FROM pg_trigger
              WHERE tgrelid = objid AND NOT tgisinternal
              UNION ALL
              SELECT 'DROP POLICY %I ON %s', polname FROM pg_policy WHERE polrelid = objid
              UNION ALL
              SELECT 'ALTER PUBLICATION %I DROP TABLE %s', pubname FROM pg_publication
              WHERE oid IN (SELECT prpubid FROM pg_publication_rel WHERE prrelid = objid)
              UNION ALL
              SELECT 'ALTER TABLE %2$s NO FORCE ROW LEVEL SECURITY', NULL FROM pg_class
              WHERE oid = objid AND relforcerowsecurity) AS added (command, name)
        WHERE classid = 'pg_class'::regclass);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_close IS 'leaves a new table or function to its owner alone';

CREATE FUNCTION idgen_private.widen_create_schema(schema name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %I', schema);
    EXECUTE format('COMMENT ON SCHEMA %I IS %L', schema, 'work of id_widen: see id_widen_status()');
    PERFORM idgen_private.widen_revoke_all(format('SCHEMA %I', schema), nspacl, nspowner)
    FROM pg_namespace WHERE nspname = schema;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_schema IS 'makes a closed working schema';

-- The plain-SQL edition's owner lacks the right to make schemas in a database that has changed hands.
-- The database's new owner lends it for the moment, and nobody sees that.
CREATE FUNCTION idgen_private.widen_create_loan() RETURNS TABLE (lend text, take_back text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('GRANT CREATE ON DATABASE %I TO %s', current_database(), nspowner::regrole),
           format('REVOKE CREATE ON DATABASE %I FROM %s', current_database(), nspowner::regrole)
    FROM pg_namespace
    WHERE nspname = 'idgen_private'
      AND NOT has_database_privilege(nspowner, current_database(), 'CREATE')
$$;
COMMENT ON FUNCTION idgen_private.widen_create_loan IS
    'the statements that let the owner of pg_idgen make a schema, if it needs any';

CREATE FUNCTION idgen_private.widen_make_room(
    INOUT home name, tbl regclass, for_schema oid DEFAULT NULL, owner regrole DEFAULT NULL
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    loan record;
BEGIN
    SELECT * INTO loan FROM idgen_private.widen_create_loan();
    EXECUTE coalesce(loan.lend, '');
    home := coalesce(home, idgen_private.widen_create_home(tbl));
    PERFORM idgen_private.widen_admit(home, for_schema, owner);
    EXECUTE coalesce(loan.take_back, '');
END
$$;
COMMENT ON FUNCTION idgen_private.widen_make_room IS
    'makes a table''s home unless one is given, and admits an owner if one is given';

CREATE FUNCTION idgen_private.widen_create_home(tbl regclass) RETURNS name
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET default_tablespace = '' AS $$
DECLARE
    home name := 'idgen_widen_' || tbl::oid;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relpersistence <> 't'
                     AND pg_has_role(session_user, relowner, 'MEMBER')) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s is not a table of %I', tbl, session_user),
            HINT = 'Call as the owner of the table.';
    END IF;
    PERFORM idgen_private.widen_create_schema(home);
    -- With these pages always too full, each read removes the old versions of their rows. A standby
    -- that replays this cancels the snapshots which are too old for the twins, of which the primary
    -- knows nothing without hot_standby_feedback.
    EXECUTE format('CREATE TABLE %I.state (rel oid PRIMARY KEY, value jsonb, '
                   'padding char(900) DEFAULT '''') WITH (fillfactor = 10, autovacuum_enabled = off)',
                   home);
    PERFORM idgen_private.widen_close('pg_class', format('%I.state', home)::regclass);
    EXECUTE format('INSERT INTO %I.state VALUES (0, $1)', home)
    USING jsonb_build_object(
        'tbl', tbl::oid, 'table_name', tbl::text, 'home_oid', home::regnamespace::oid,
        'founder', (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = tbl));
    PERFORM idgen_private.widen_admit(home, relnamespace, relowner) FROM pg_class WHERE oid = tbl;
    RETURN home;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_home IS 'begins the widening of a table';

CREATE FUNCTION idgen_private.widen_admit(home name, for_schema oid, owner regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema name := home || '_' || for_schema;
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    IF NOT pg_has_role(session_user, owner, 'MEMBER') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%I is not a member of %s', session_user, owner),
            HINT = 'Call as a role that is a member of every owner.';
    END IF;
    IF NOT EXISTS (SELECT FROM idgen_private.widen_schemas(home) s WHERE s = to_regnamespace(schema))
    THEN
        PERFORM idgen_private.widen_create_schema(schema);
    END IF;
    EXECUTE format('GRANT USAGE, CREATE ON SCHEMA %I, %I TO %s', home, schema, owner);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_admit IS
    'makes room for the twin of an object that has this schema and this owner';

CREATE FUNCTION idgen_private.widen_drop_home(home name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    EXECUTE (SELECT format('DROP TABLE %I.state; DROP SCHEMA %s', home, string_agg(s::text, ', '))
             FROM idgen_private.widen_schemas(home) s);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_home IS 'removes working schemas that have been emptied';

-- What a widening touches. A table is replaced, so all that depends on it must be made anew, and not
-- only what reads a narrow column.

CREATE FUNCTION idgen_private.widen_trigger_name() RETURNS name
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Triggers fire in the order of their names, and a later one may change the row again.
    SELECT '!id_widen'::name
$$;
COMMENT ON FUNCTION idgen_private.widen_trigger_name IS 'the trigger that follows a table''s changes';

CREATE FUNCTION idgen_private.widen_sequences(tbl regclass)
RETURNS TABLE (seq regclass, attname name, identity "char")
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT objid::regclass, attname, CASE deptype WHEN 'i' THEN attidentity END
    FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (tbl, refobjsubid)
    WHERE refclassid = 'pg_class'::regclass AND refobjid = tbl AND classid = 'pg_class'::regclass
      AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S'
    ORDER BY attnum, objid
$$;
COMMENT ON FUNCTION idgen_private.widen_sequences IS 'the sequences that belong to a table''s columns';

CREATE FUNCTION idgen_private.widen_users(tbl regclass) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT whole.*
    FROM (SELECT 'pg_class'::regclass, tbl::oid
          UNION ALL
          SELECT 'pg_type', unnest(ARRAY[oid, typarray]) FROM pg_type
          WHERE oid = (SELECT reltype FROM pg_class WHERE oid = tbl)
          UNION ALL
          SELECT 'pg_class', seq FROM idgen_private.widen_sequences(tbl) WHERE identity IS NOT NULL
         ) AS used (classid, objid),
         LATERAL (SELECT * FROM pg_depend
                  WHERE refclassid = used.classid AND refobjid = used.objid OFFSET 0) d,
         idgen_private.convert_whole_object(d.classid, d.objid) whole,
         -- As a table's columns, defaults, indexes, checks, statistics and partitions do.
         LATERAL (SELECT d.refobjid = tbl AND (d.deptype <> 'n' OR d.refobjsubid > 0)) AS ties (as_part)
    WHERE d.deptype <> 'i' AND CASE d.classid::regclass
        WHEN 'pg_constraint'::regclass THEN (
            SELECT CASE contype WHEN 'f' THEN conparentid = 0 ELSE NOT as_part END
            FROM pg_constraint WHERE oid = d.objid)
        WHEN 'pg_trigger'::regclass THEN (
            SELECT NOT starts_with(tgname, idgen_private.widen_trigger_name())
            FROM pg_trigger WHERE oid = d.objid)
        WHEN 'pg_class'::regclass THEN NOT as_part
        WHEN 'pg_attrdef'::regclass THEN NOT as_part
        WHEN 'pg_statistic_ext'::regclass THEN NOT as_part
        ELSE true END
$$;
COMMENT ON FUNCTION idgen_private.widen_users IS
    'what depends on a table, its row type or its identities, less the parts that its twin has';

CREATE FUNCTION idgen_private.widen_find(request idgen_private.convert_request)
RETURNS idgen_private.convert_job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
BEGIN
    job.columns := idgen_private.convert_columns(
        request.tables, request.keys, request.also_tables, request.also_columns);
    -- The search for suspects tries the first key that integer cannot hold. No sequence gets past
    -- the range of this layout.
    job.first_id := 2147483648;
    job.layout := 'js53';
    job.sets_default := false;
    job.sequences := idgen_private.convert_sequences(job.columns);
    -- A parent comes before its partitions, and the default one last, so that it is scanned once.
    job.altered := ARRAY(
        SELECT rel FROM unnest(job.columns) WHERE is_narrow GROUP BY rel
        ORDER BY (SELECT count(*) FROM pg_partition_ancestors(rel) a WHERE a <> rel),
                 rel IN (SELECT partdefid FROM pg_partitioned_table), rel);
    job.rewritten := ARRAY(SELECT rel FROM unnest(job.altered) rel
                           WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'r');
    SELECT idgen_private.convert_with_users(array_agg(classid), array_agg(objid), of_functions => true)
    INTO job.dependents FROM unnest(job.altered) tbl, idgen_private.widen_users(tbl);
    job.foreign_keys := ARRAY(
        SELECT objid FROM unnest(job.dependents)
        WHERE kind = 'table constraint'
          AND (SELECT contype FROM pg_constraint WHERE oid = objid) = 'f');
    RETURN job;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_find IS
    'the tables to copy, as job.altered, and all that depends on them';

CREATE FUNCTION idgen_private.widen_find_again(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request idgen_private.convert_request := call.request;
    names name[] := ARRAY(
        SELECT (SELECT attname FROM pg_attribute
                WHERE attrelid = rel AND attnum = number AND NOT attisdropped)
        FROM unnest(request.tables || request.also_tables, call.attnums) AS each (rel, number));
BEGIN
    IF array_position(names, NULL) > 0 THEN
        RAISE undefined_column USING MESSAGE = format(
            'column %I, which was being widened, has been dropped',
            (request.keys || request.also_columns)[array_position(names, NULL)]);
    END IF;
    request.keys := names[:1];
    request.also_columns := names[2:];
    request.subject := format('%s.%I', request.tables[1], names[1]);
    call.request := request;
    call.job := idgen_private.widen_find(request);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_find_again IS
    'renews the job of a call, whose columns may have been renamed';

CREATE FUNCTION idgen_private.widen_narrow_sequences(job idgen_private.convert_job)
RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT seq FROM unnest(job.sequences) JOIN pg_sequence ON seqrelid = seq
    WHERE seqtypid <> 'bigint'::regtype OR seqmax = 2147483647
$$;
COMMENT ON FUNCTION idgen_private.widen_narrow_sequences IS
    'the key''s sequences that end where integer does';

CREATE FUNCTION idgen_private.widen_locks(job idgen_private.convert_job) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_locks(job) || ARRAY(
        SELECT seq FROM unnest(job.altered) tbl, idgen_private.widen_sequences(tbl))
$$;
COMMENT ON FUNCTION idgen_private.widen_locks IS 'the users'' relations that the swap needs to itself';

CREATE FUNCTION idgen_private.widen_routines(job idgen_private.convert_job) RETURNS SETOF pg_proc
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_proc
    WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
      AND pronamespace <> ALL (idgen_private.working_schemas() || 'idgen_private'::regnamespace::oid)
      AND strpos(prosrc, 'idgen_private.') = 0
      AND lower(prosrc) ~ (
          SELECT '\m(' || string_agg(substring(lower(relname) FROM '\w+'), '|') || ')\M' FROM pg_class
          WHERE oid = ANY (job.altered || ARRAY(SELECT rel FROM unnest(job.dependents)
                                                WHERE kind LIKE '%view')))
$$;
COMMENT ON FUNCTION idgen_private.widen_routines IS
    'the PL/pgSQL that names a replaced table or view, and whose types open connections have cached';

-- What a widening may break although a conversion would not. The caller can accept each.

CREATE FUNCTION idgen_private.widen_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'publication', quote_ident(pubname), NULL::regclass, NULL::name,
           'its subscribers must be widened first, or they stop at a key that they cannot hold', false
    FROM unnest(job.altered) tbl, idgen_private.publications_of(tbl)
    WHERE idgen_private.widen_has_subscribers()
    UNION
    SELECT 'function', objid::regprocedure::text, NULL, NULL,
           'it takes or gives rows of a table that is replaced, so a call during the swap can fail',
           false
    FROM unnest(job.dependents) JOIN pg_proc ON classid = pg_proc.tableoid AND oid = objid
    WHERE provolatile = 'v' AND idgen_private.convert_source_of(pg_proc) ~* '\m(insert|update|delete)\M'
    UNION
    SELECT 'function', oid::regprocedure::text, NULL, NULL,
           format('it belongs to %s, so open connections keep the old types of its variables, '
                  'and must reconnect after the swap',
                  proowner::regrole), false
    FROM idgen_private.widen_routines(job)
    WHERE NOT pg_has_role(proowner, 'USAGE') AND prosrc ~* '\mrecord\M|%(row)?type|\[\]'
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_proc', oid) WHERE deptype = 'e')
    UNION
    SELECT 'generated column', format('%s.%I', attrelid::regclass, attname), NULL, NULL,
           format('the copy computes it again, and %s may have changed since its rows were written', func),
           false
    FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         regexp_matches(adbin::text, ':funcid ([0-9]+)', 'g') id, CAST(id[1]::oid AS regprocedure) func
    WHERE attrelid = ANY (job.altered) AND attgenerated = 's' AND attinhcount = 0
      AND func IN (SELECT oid FROM idgen_private.convert_user_functions())
    UNION
    SELECT 'OID column', format('%s.%I', attrelid::regclass, attname), NULL, NULL,
           'it holds the OID of a table that is replaced, and must be set again afterwards', false
    FROM pg_attribute JOIN pg_class ON oid = attrelid
    WHERE CASE WHEN atttypid = 'regclass'::regtype AND relkind = 'r' AND relpersistence <> 't'
               THEN idgen_private.convert_peek(format(
                   'SELECT to_jsonb(true) FROM ONLY %s WHERE %I = ANY (%L::regclass[]) LIMIT 1',
                   attrelid::regclass, attname, job.altered::oid[])) IS NOT NULL END
    UNION
    -- Measured with 300 partitions, and with 100 views.
    SELECT 'the', 'long swap', NULL, NULL,
           format('it may stop writes for %s s, to replace %s tables and partitions and %s other objects',
                  round(seconds, 1), cardinality(job.altered), cardinality(job.dependents)), false
    FROM CAST(0.0025 * cardinality(job.altered) + 0.001 * cardinality(job.dependents) AS numeric) seconds
    WHERE seconds > 0.6
$$;
COMMENT ON FUNCTION idgen_private.widen_suspects IS 'the suspects that only a widening has';

CREATE FUNCTION idgen_private.widen_for_subscribers(job idgen_private.convert_job) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(DISTINCT format(
               'ALTER TABLE %s ALTER COLUMN %I TYPE %s;', coalesce(pg_partition_root(rel), rel),
                   attname,
               idgen_private.convert_wide_type(idgen_private.convert_type_of(rel, attnum))), ' ')
    FROM unnest(job.columns)
    WHERE is_narrow AND EXISTS (SELECT FROM idgen_private.publications_of(rel))
$$;
COMMENT ON FUNCTION idgen_private.widen_for_subscribers IS 'the statements that widen a subscriber';

-- Why a widening is refused before it starts.

CREATE FUNCTION idgen_private.widen_has_subscribers() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())
$$;
COMMENT ON FUNCTION idgen_private.widen_has_subscribers IS
    'whether anything reads this database through logical replication';

-- These hold what dropping the old tables would lose without an error, so the swap asks again.
CREATE FUNCTION idgen_private.widen_table_blockers(job idgen_private.convert_job, home name)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('table %s %s', tbl, predicate), coalesce(remedy, format(
               'Change its type with ALTER TABLE or %s, which lock it meanwhile.',
               '@extschema@.snowflake_convert'))
    FROM unnest(job.altered) tbl, LATERAL (SELECT * FROM pg_class WHERE oid = tbl OFFSET 0) t, LATERAL (
        SELECT 'is managed by Citus', NULL WHERE idgen_private.convert_in_citus(tbl)
        UNION ALL
        SELECT 'is a foreign table', NULL WHERE relkind = 'f'
        UNION ALL
        SELECT 'is temporary', NULL WHERE relpersistence = 't'
        UNION ALL
        SELECT 'has a parent or a child table by INHERITS', NULL
        WHERE relkind = 'r' AND NOT relispartition
          AND (EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl)
               OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = tbl))
        UNION ALL
        SELECT 'is filled by a subscription, which would not know its copy', NULL
        WHERE EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = tbl)
        UNION ALL
        SELECT 'is being detached', format('Run ALTER TABLE %s DETACH PARTITION %s FINALIZE.',
                                           inhparent::regclass, tbl)
        FROM pg_inherits WHERE inhrelid = tbl AND inhdetachpending
        UNION ALL
        SELECT format('hides rows from %I by row security', current_user),
               'Call as a role that has BYPASSRLS.'
        WHERE relkind = 'r' AND row_security_active(tbl)
        UNION ALL
        SELECT 'cannot be copied as it is: ' || obstacle, 'Undo that until the call has ended.'
        FROM (SELECT tbl UNION ALL
              SELECT seq FROM idgen_private.widen_sequences(tbl) WHERE identity IS NOT NULL
              UNION ALL
              SELECT indexrelid FROM pg_index WHERE indrelid = tbl) AS each (part),
             idgen_private.convert_obstacles('pg_class', part) obstacle
        UNION ALL
        SELECT format('needs the name %s for the array of its row type', oid::regtype),
               'Rename what has that name until the call has ended.'
        FROM pg_type
        WHERE typnamespace = relnamespace AND typname = ('_' || relname)::name AND typcategory <> 'A'
        UNION ALL
        SELECT 'has grants on its row type', NULL FROM pg_type
        WHERE oid = reltype AND typacl IS NOT NULL
        UNION ALL
        SELECT format('has the invalid index %s', indexrelid::regclass),
               'Drop that index, or finish building it.'
        FROM pg_index WHERE indrelid = tbl AND NOT indisvalid
        UNION ALL
        SELECT 'has a check or an index that reads its whole row', NULL
        WHERE EXISTS (SELECT FROM pg_index
                      WHERE indrelid = tbl AND concat(indexprs, indpred) ~ ':varattno 0 ')
           OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = tbl AND conbin::text ~ ':varattno 0 ')
        UNION ALL
        SELECT format('is being copied by another widening, in schema %s', pronamespace::regnamespace),
               'Finish or abort that one first: id_widen_status() names it.'
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgrelid = tbl AND tgname = idgen_private.widen_trigger_name()
          AND pronamespace IS DISTINCT FROM to_regnamespace(home)
    ) AS found (predicate, remedy)
    UNION ALL
    SELECT format('%s depends on a table that is replaced by its copy', label),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents)
    WHERE rel IS NULL AND kind NOT IN ('function', 'procedure', 'publication relation')
       OR kind = 'table constraint' AND objid <> ALL (job.foreign_keys)
    UNION ALL
    SELECT format('%s cannot be rebuilt as it is: %s', label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents), idgen_private.convert_obstacles(classid, objid) obstacle
$$;
COMMENT ON FUNCTION idgen_private.widen_table_blockers IS 'the tables that no copy could stand in for';

CREATE FUNCTION idgen_private.widen_privilege_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH made AS MATERIALIZED (
        SELECT relnamespace, reltablespace, relowner, pg_describe_object(c.tableoid, oid, 0) AS label
        FROM unnest(job.altered) tbl, pg_class c
        WHERE oid = ANY (tbl::oid || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = tbl))
        UNION ALL
        SELECT stxnamespace, 0, stxowner, 'statistics object ' || quote_ident(stxname)
        FROM pg_statistic_ext WHERE stxrelid = ANY (job.altered)
        UNION ALL
        SELECT pronamespace, 0, proowner, label
        FROM unnest(job.dependents) JOIN pg_proc ON classid = pg_proc.tableoid AND oid = objid
    )
    SELECT format('%I lacks %s', current_user, privilege),
           format('Run GRANT %s TO %I.', privilege, current_user)
    FROM (SELECT 'CREATE ON SCHEMA ' || relnamespace::regnamespace FROM made
          WHERE NOT has_schema_privilege(relnamespace, 'CREATE')
          UNION
          SELECT format('CREATE ON TABLESPACE %I', spcname)
          FROM made JOIN pg_tablespace ON oid = reltablespace
          WHERE NOT has_tablespace_privilege(oid, 'CREATE')
          UNION
          SELECT format('%s ON %s', privilege, tbl)
          FROM unnest(job.altered) tbl, unnest('{SELECT,TRIGGER,TRUNCATE}'::text[]) privilege
          WHERE idgen_private.convert_may_alter(tbl) AND NOT has_table_privilege(tbl, privilege)
         ) AS missing (privilege)
    UNION
    SELECT 'the owner of pg_idgen may not make the working schemas', format('Run %s.', lend)
    FROM idgen_private.widen_create_loan()
    WHERE NOT has_database_privilege(current_database(), 'CREATE WITH GRANT OPTION')
    UNION
    SELECT format('%s belongs to %s, not to %I', label, owner::regrole, current_user),
           'Call as a role that is a member of every owner, or as a superuser.'
    FROM (SELECT label, relowner FROM made WHERE label ~ '^(function|statistics)'
          UNION ALL
          SELECT 'sequence ' || seq, (SELECT relowner FROM pg_class WHERE oid = seq)
          FROM idgen_private.widen_narrow_sequences(job) seq
          UNION ALL
          SELECT format('publication %I', pubname), pubowner FROM pg_publication
          WHERE oid IN (SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (job.altered))
         ) AS owned (label, owner)
    WHERE NOT pg_has_role(owner, 'USAGE')
$$;
COMMENT ON FUNCTION idgen_private.widen_privilege_blockers IS
    'the privileges that making a table anew needs, beyond those of altering it';

CREATE FUNCTION idgen_private.widen_table_alone(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat(CASE WHEN relkind = 'r' AND relhassubclass THEN 'ONLY ' END, tbl)
    FROM pg_class WHERE oid = tbl
$$;
COMMENT ON FUNCTION idgen_private.widen_table_alone IS
    'a table as a publication names it, without its child tables';

-- A subscription looks its publication up by name, so it does not notice that being replaced.
CREATE FUNCTION idgen_private.widen_publication_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('publication %I is FOR ALL TABLES, and would send the working tables too', pubname),
           format('Let it list its tables until the call has ended: BEGIN; DROP PUBLICATION %1$I; '
                  'CREATE PUBLICATION %1$I%2$s WITH (%3$s); COMMIT; Restore it afterwards: BEGIN; '
                  'DROP PUBLICATION %1$I; CREATE PUBLICATION %1$I FOR ALL TABLES%4$s%5$s WITH (%3$s); '
                  'COMMIT;', pubname,
                  (SELECT ' FOR TABLE '
                          || string_agg(idgen_private.widen_table_alone(oid), ', ' ORDER BY oid)
                   FROM pg_class
                   WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND NOT relispartition
                     AND oid >= 16384 AND relnamespace::regnamespace::text !~ '^idgen_widen_'
                     AND oid <> ALL (excluded)),
                  format('publish = %L, publish_via_partition_root = %s%s',
                         concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END,
                                   CASE WHEN pubupdate THEN 'update' END,
                                   CASE WHEN pubdelete THEN 'delete' END,
                                   CASE WHEN pubtruncate THEN 'truncate' END), pubviaroot::text,
                         CASE later ->> 'pubgencols'
                         WHEN 's' THEN ', publish_generated_columns = stored' END),
                  (SELECT ' EXCEPT (TABLE ' || string_agg(idgen_private.widen_table_alone(rel), ', ') || ')'
                   FROM unnest(excluded) AS rel),
                  CASE later ->> 'puballsequences' WHEN 'true' THEN ', ALL SEQUENCES' END)
    -- Only later versions of PostgreSQL have some of the columns.
    FROM pg_publication, to_jsonb(pg_publication) AS later,
         LATERAL (SELECT ARRAY(SELECT prrelid FROM pg_publication_rel WHERE prpubid = pg_publication.oid))
             AS except_clause (excluded)
    WHERE puballtables AND job.altered <> '{}' AND (
        idgen_private.widen_has_subscribers()
        -- EXCEPT would not keep an excluded table's twin out.
        OR excluded && job.altered::oid[]
        -- PostgreSQL 18 refuses a DELETE if the replica identity has a column that is not published.
        OR current_setting('server_version_num')::integer >= 180000
           AND EXISTS (SELECT FROM pg_attribute
                       WHERE attrelid = ANY (job.altered) AND attgenerated <> ''))
$$;
COMMENT ON FUNCTION idgen_private.widen_publication_blockers IS
    'the publications that would send the twins and the logs';

-- ALTER TYPE checks only what reads a changed column, but a copy must pass all checks.
CREATE FUNCTION idgen_private.widen_row_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('table %s has rows that no longer pass its check %I', conrelid::regclass, conname),
           'Drop the check, and add it again as NOT VALID.'
    FROM pg_constraint, pg_get_expr(conbin, conrelid) AS condition
    WHERE CASE WHEN conrelid = ANY (job.rewritten) AND contype = 'c' AND convalidated
                    AND condition ~ '(now|timestamp)\(\)|\m(CURRENT_|LOCALTIME)'
               THEN idgen_private.convert_peek(format(
                   'SELECT to_jsonb(true) FROM ONLY %s WHERE NOT (%s) LIMIT 1',
                   conrelid::regclass, condition)) IS NOT NULL END
$$;
COMMENT ON FUNCTION idgen_private.widen_row_blockers IS 'the checks on the time that old rows fail';

-- With the lock table full, the application's statements would fail too. Measured: a partition with
-- one index takes 19 locks.
CREATE FUNCTION idgen_private.widen_lock_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('the swap needs about %s locks, and the server has no room for so many', locks),
           format('Set max_locks_per_transaction to %s, and restart.', 2 * needed)
    FROM (SELECT 14 * cardinality(job.altered) + 5 * (cardinality(job.dependents) + count(*))
          FROM pg_index WHERE indrelid = ANY (job.altered)) AS estimate (locks),
         ceil(locks / current_setting('max_connections')::numeric) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
$$;
COMMENT ON FUNCTION idgen_private.widen_lock_blockers IS 'a swap that the lock table could not hold';

CREATE FUNCTION idgen_private.widen_refuse(
    request idgen_private.convert_request, job idgen_private.convert_job,
    blockers idgen_private.convert_finding[], suspects idgen_private.convert_suspect[]
) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_refuse(
        request, ARRAY(SELECT DISTINCT idgen_private.convert_one_line(problem || '. ' || remedy)
                                       COLLATE "C" FROM unnest(blockers) ORDER BY 1),
        suspects, 'widen', idgen_private.widen_for_subscribers(job))
    WHERE blockers <> '{}' OR suspects <> '{}'
$$;
COMMENT ON FUNCTION idgen_private.widen_refuse IS 'raises the error that lists these, if there are any';

CREATE FUNCTION idgen_private.widen_check(
    request idgen_private.convert_request, job idgen_private.convert_job, home name
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    blockers idgen_private.convert_finding[];
    warnings idgen_private.convert_finding[];
BEGIN
    SELECT array_agg((problem, remedy)::idgen_private.convert_finding) FILTER (WHERE blocks),
           array_agg((problem, remedy)::idgen_private.convert_finding) FILTER (WHERE NOT blocks)
    INTO blockers, warnings
    FROM (SELECT true, * FROM idgen_private.widen_table_blockers(job, home)
          UNION SELECT true, * FROM idgen_private.widen_privilege_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_publication_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_lock_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_row_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_view_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_privilege_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_type_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_rebuild_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_path_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_feed_blockers(job.altered)
          UNION SELECT * FROM idgen_private.convert_probe(job)
          UNION SELECT blocks, subject || ' ' || predicate, remedy
                FROM idgen_private.convert_rehearse(job) WHERE blocks
          UNION SELECT false, format('sequence %s keeps its MAXVALUE of %s', seq, seqmax),
                       format('Afterwards, run ALTER SEQUENCE %s NO MAXVALUE.', seq)
                FROM unnest(job.sequences) JOIN pg_sequence ON seqrelid = seq
                WHERE seqincrement > 0 AND seqmax < 2147483647
                  AND (seqtypid, seqmax) <> ('smallint'::regtype, 32767)
         ) AS each (blocks, problem, remedy);
    PERFORM idgen_private.widen_refuse(
        request, job, blockers,
        idgen_private.convert_suspects(request, job, 'id_widen fires no trigger')
        || CASE WHEN NOT idgen_private.convert_accepts_all(request) THEN
               idgen_private.convert_unaccepted(
                   request, ARRAY(SELECT s FROM idgen_private.widen_suspects(job) s)) END);
    RETURN QUERY SELECT * FROM unnest(warnings) ORDER BY problem COLLATE "C";
END
$$;
COMMENT ON FUNCTION idgen_private.widen_check IS
    'refuses a job that has blockers or suspects, or else gives its warnings';

-- The DDL of a table's twin. Each row of a twin has one more column, with the ctid of the row that it
-- was copied from. So a table needs no key, and a log holds none of its data.

-- TRUNCATE, VACUUM FULL and REINDEX all make new files.
CREATE FUNCTION idgen_private.widen_files_query(rel oid) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT pg_relation_filenode(%s)::text || ARRAY(SELECT pg_relation_filenode(indexrelid) '
                  'FROM pg_index WHERE indrelid = %1$s ORDER BY 1)::text', rel)
$$;
COMMENT ON FUNCTION idgen_private.widen_files_query IS
    'the query for the files of a table and its indexes';

CREATE FUNCTION idgen_private.widen_files(rel oid, OUT files text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE idgen_private.widen_files_query(rel) INTO files;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_files IS 'its result; NULL for a partitioned table';

CREATE FUNCTION idgen_private.widen_twin_name(home name, rel regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s_%s.%I', home, relnamespace, relname) FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.widen_twin_name IS 'where the twin of a table, view or index is made';

-- The server prints `x IN ('a', 'b')` on a varchar with a cast that it would read back as a cast of
-- each element.
CREATE FUNCTION idgen_private.widen_as_written(ddl text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(
        ddl, '(ANY|ALL) \(\((ARRAY\[(?:''(?:[^'']|'''')*''::character varying(?:, )?)+\])\)::text\[\]\)',
        '\1 (\2)', 'g')
$$;
COMMENT ON FUNCTION idgen_private.widen_as_written IS
    'printed DDL in a form that is printed the same way again';

CREATE FUNCTION idgen_private.widen_tablespace(c pg_class) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SET LOCAL default_tablespace = %L; ',
                  coalesce((SELECT spcname FROM pg_tablespace WHERE oid = c.reltablespace), ''))
$$;
COMMENT ON FUNCTION idgen_private.widen_tablespace IS
    'the statement that puts the next table or index where this one is';

-- A twin that used a table's sequence would keep that table from being dropped.
CREATE FUNCTION idgen_private.widen_late_defaults(tbl regclass) RETURNS TABLE (attname name, value text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT attname, value
    FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (tbl, adnum),
         pg_get_expr(adbin, tbl) value
    WHERE adrelid = tbl AND attgenerated = '' AND strpos(value, 'nextval(') > 0
    ORDER BY attnum
$$;
COMMENT ON FUNCTION idgen_private.widen_late_defaults IS
    'the defaults that a twin gets only in the swap';

-- LIKE copies defaults and checks exactly, and ALTER TYPE then does to them what it would offline.
-- It cannot change a partition key, so a partitioned twin is made like a draft.
CREATE FUNCTION idgen_private.widen_table_ddl(job idgen_private.convert_job, home name, tbl regclass)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    t pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
    twin text := idgen_private.widen_twin_name(home, tbl);
    draft text := CASE t.relkind WHEN 'p' THEN format('%I.draft', home) ELSE twin END;
    create_like text := 'CREATE ' || CASE t.relpersistence WHEN 'u' THEN 'UNLOGGED ' ELSE '' END
        || 'TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED '
           'INCLUDING STORAGE INCLUDING COMPRESSION)%s';
    storage text := concat(' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = t.relam),
                           idgen_private.convert_storage_options(t));
BEGIN
    RETURN NEXT idgen_private.widen_tablespace(t)
        || format(create_like, draft, tbl, CASE t.relkind WHEN 'r' THEN storage END);
    -- The rows need not pass these. The swap adds them again.
    RETURN QUERY
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', draft, conname) FROM pg_constraint
    WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated ORDER BY conname;
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER %I DROP DEFAULT', draft, attname)
    FROM idgen_private.widen_late_defaults(tbl);
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s, ADD idgen_widen_source tid', draft, string_agg(
               format('ALTER %I TYPE %s', attname,
                      idgen_private.convert_wide_type(idgen_private.convert_type_of(tbl, attnum))),
               ', ' ORDER BY attnum))
    FROM unnest(job.columns) WHERE rel = tbl AND is_narrow;
    IF t.relkind = 'p' THEN
        RETURN NEXT format(create_like, twin, draft,
                           ' PARTITION BY ' || pg_get_partkeydef(tbl) || storage);
        RETURN NEXT 'DROP TABLE ' || draft;
    END IF;

    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s ALTER %I SET %s', twin, attname, setting)
    FROM idgen_private.convert_column_settings(tbl) WHERE setting ~ '^(STATISTICS|[(])';
    -- Row security without a policy closes the twin to pg_read_all_data. A publication of all tables
    -- would refuse a DELETE without a replica identity.
    RETURN NEXT format('ALTER TABLE %s OWNER TO %s, REPLICA IDENTITY FULL%s', twin, t.relowner::regrole,
                       CASE WHEN t.relrowsecurity THEN ', ENABLE ROW LEVEL SECURITY' END);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_table_ddl IS 'the statements that make an empty twin';

CREATE FUNCTION idgen_private.widen_index_ddl(home name, index regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT idgen_private.widen_tablespace(c) || idgen_private.widen_as_written(CASE
        WHEN k.oid IS NULL
        THEN head || twin || substr(pg_get_indexdef(index), length(head || indrelid::regclass) + 1)
        -- Only the definition of an exclusion constraint has the options of its index.
        ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s%s%s', twin, conname,
                    left(definition, length(definition) - length(deferral)),
                    CASE WHEN contype <> 'x' THEN idgen_private.convert_storage_options(c) END,
                    deferral)
        END) || concat((
            SELECT string_agg(format('; ALTER INDEX %s ALTER %s SET STATISTICS %s',
                                     idgen_private.widen_twin_name(home, index), attnum, attstattarget),
                              '' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0))
    FROM pg_index JOIN pg_class c ON c.oid = index
    LEFT JOIN pg_constraint k
           ON (conrelid, conindid) = (indrelid, index) AND contype IN ('p', 'u', 'x'),
         idgen_private.widen_twin_name(home, indrelid) AS twin,
         format('CREATE %sINDEX %I ON %s', CASE WHEN indisunique THEN 'UNIQUE ' END, relname,
                CASE relkind WHEN 'I' THEN 'ONLY ' END) AS head,
         pg_get_constraintdef(k.oid) AS definition,
         substring(definition FROM '(?: DEFERRABLE(?: INITIALLY DEFERRED)?)?$') AS deferral
    WHERE indexrelid = index
$$;
COMMENT ON FUNCTION idgen_private.widen_index_ddl IS
    'the statements that give a twin an index, or the constraint that it belongs to';

-- A partition is attached last, so that its parent's indexes take the ones that it has.
CREATE FUNCTION idgen_private.widen_late_ddl(home name, tbl regclass) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    (SELECT idgen_private.widen_index_ddl(home, indexrelid) FROM pg_index
     WHERE indrelid = tbl ORDER BY indexrelid::regclass::text COLLATE "C")
    UNION ALL
    (SELECT format('CREATE STATISTICS %s%s%s; ALTER STATISTICS %1$s OWNER TO %4$s%5$s', name,
                   left(substr(pg_get_statisticsobjdef(oid),
                               length(format('CREATE STATISTICS %s.%I', stxnamespace::regnamespace,
                                             stxname)) + 1), -length(tbl::text)),
                   idgen_private.widen_twin_name(home, tbl), stxowner::regrole,
                   '; ALTER STATISTICS ' || name || ' SET STATISTICS ' || nullif(stxstattarget, -1))
     FROM pg_statistic_ext, format('%s_%s.%I', home, stxnamespace, stxname) AS name
     WHERE stxrelid = tbl ORDER BY name COLLATE "C")
    UNION ALL
    SELECT format('ALTER TABLE %s ATTACH PARTITION %s %s',
                  idgen_private.widen_twin_name(home, inhparent),
                  idgen_private.widen_twin_name(home, tbl), pg_get_expr(relpartbound, tbl))
    FROM pg_inherits JOIN pg_class ON oid = tbl WHERE inhrelid = tbl
$$;
COMMENT ON FUNCTION idgen_private.widen_late_ddl IS 'what a twin gets once it has its rows';

-- What a DROP ... CASCADE takes from the table it takes from the twin, so the OIDs count too.
-- Disabling a trigger rewrites its row in the catalog, so xmin tells even if it is enabled again.
CREATE FUNCTION idgen_private.widen_shape(job idgen_private.convert_job, home name, tbl regclass)
RETURNS text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET TimeZone = UTC AS $$
    SELECT encode(sha256(convert_to(concat(
        to_regnamespace(home)::oid, to_regclass(idgen_private.widen_twin_name(home, tbl))::oid,
        ARRAY(SELECT idgen_private.widen_table_ddl(job, home, tbl)),
        ARRAY(SELECT idgen_private.widen_late_ddl(home, tbl)),
        pg_get_partition_constraintdef(tbl),
        ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attcollation, attnotnull, attgenerated,
                      attstorage, attcompression,
                      (SELECT oid FROM pg_attrdef WHERE adrelid = tbl AND adnum = attnum))::text
              FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = tbl ORDER BY 1),
        ARRAY(SELECT oid FROM pg_statistic_ext WHERE stxrelid = tbl ORDER BY 1),
        ARRAY(SELECT (oid, conname, connoinherit)::text FROM pg_constraint
              WHERE conrelid = tbl AND contype IN ('c', 'n') AND convalidated ORDER BY conname),
        (SELECT xmin FROM pg_trigger
         WHERE tgrelid = tbl AND tgname = idgen_private.widen_trigger_name())),
        getdatabaseencoding())), 'hex')
    WHERE EXISTS (SELECT FROM pg_class WHERE oid = tbl)
$$;
COMMENT ON FUNCTION idgen_private.widen_shape IS
    'a hash of all that a twin was made from; any DDL that outdates the twin changes it';

-- The trigger that follows a table's changes. At first it only logs the ctids of each changed row.
-- Shortly before the swap it changes the twin itself, in the writer's transaction, so that every
-- snapshot from then on sees the same rows in both.

CREATE FUNCTION idgen_private.widen_name(home name, what text, rel oid) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%I.%I', home, what || '_' || rel)
$$;
COMMENT ON FUNCTION idgen_private.widen_name IS 'the log, backlog or capture function of a table';

CREATE FUNCTION idgen_private.widen_columns(tbl regclass, prefix text DEFAULT '') RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- quote_ident does not know the words that only PL/pgSQL reserves.
    SELECT string_agg(format('%s"%s", ', prefix, replace(attname, '"', '""')), '' ORDER BY attnum)
    FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
$$;
COMMENT ON FUNCTION idgen_private.widen_columns IS 'the columns to copy, each followed by a comma';

CREATE FUNCTION idgen_private.widen_create_log(home name, tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    log text := idgen_private.widen_name(home, 'log', tbl);
BEGIN
    EXECUTE format('CREATE TABLE %s (before tid, after tid, files text) WITH (autovacuum_enabled = off); '
                   'ALTER TABLE %1$s OWNER TO %s, REPLICA IDENTITY FULL',
                   log, (SELECT relowner::regrole FROM pg_class WHERE oid = tbl));
    PERFORM idgen_private.widen_close('pg_class', log::regclass);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_log IS 'makes the empty log of a table';

-- Whatever goes wrong in the twin, the write succeeds, and the row is logged as before. That happens
-- to a writer whose snapshot is older than the last replay. The next writer of that row does not
-- find it, and clears the logged rows out of its way. Otherwise each replay would touch a busy row
-- again, and outdate the next writer's snapshot. A setting tells how far a transaction has got, so that
-- it clears once and fails once at most.
--
-- After a TRUNCATE, the log has only an entry with the table's new files.
CREATE FUNCTION idgen_private.widen_mirror_code(home name, part idgen_private.widen_part) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($code$
    IF current_setting(%6$L, true) IS DISTINCT FROM 'failed' THEN BEGIN
        SET LOCAL lock_timeout = '5ms';%5$s
        IF TG_OP = 'TRUNCATE' THEN
            TRUNCATE %1$s, %2$s;
            INSERT INTO %2$s (files) %7$s;
        END IF;
        IF TG_OP IN ('UPDATE', 'DELETE') THEN
            DELETE FROM %1$s t WHERE t.idgen_widen_source = OLD.ctid;
            IF NOT FOUND THEN
                WITH cleared AS (
                    DELETE FROM %1$s t
                    WHERE current_setting(%6$L, true) IS DISTINCT FROM 'cleared'
                      AND t.idgen_widen_source = ANY (ARRAY(SELECT before FROM %2$s))
                    RETURNING t.idgen_widen_source)
                INSERT INTO %2$s SELECT * FROM cleared UNION ALL SELECT OLD.ctid;
                PERFORM set_config(%6$L, 'cleared', true);
            END IF;
        END IF;
        IF TG_OP IN ('INSERT', 'UPDATE') THEN
            INSERT INTO %1$s (%3$sidgen_widen_source) VALUES (%4$sNEW.ctid);
        END IF;
        RETURN NULL;
    EXCEPTION WHEN OTHERS OR assert_failure THEN
        PERFORM set_config(%6$L, 'failed', true);
    END; END IF;$code$,
        part.twin, idgen_private.widen_name(home, 'log', part.rel),
        idgen_private.widen_columns(part.rel), idgen_private.widen_columns(part.rel, 'NEW.'),
        -- A check at the commit could not be caught.
        (SELECT string_agg(format(E'\n        SET CONSTRAINTS %s.%I IMMEDIATE;',
                                  connamespace::regnamespace, conname), '')
         FROM pg_constraint WHERE conrelid = part.twin::regclass AND condeferrable),
        'idgen_widen.mirror_' || part.rel, idgen_private.widen_files_query(part.rel))
$$;
COMMENT ON FUNCTION idgen_private.widen_mirror_code IS 'the PL/pgSQL that repeats a change in the twin';

-- The caller has stopped the table's writers.
CREATE FUNCTION idgen_private.widen_define_capture(home name, part idgen_private.widen_part)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET search_path = pg_catalog, pg_temp %s AS %L',
        idgen_private.widen_name(home, 'capture', part.rel),
        CASE WHEN part.is_mirrored
             THEN 'SET lock_timeout = 0 SET enable_seqscan = off SET jit = off' END,
        format(E'#variable_conflict use_variable\nBEGIN%s\n'
               '    INSERT INTO %s VALUES (OLD.ctid, NEW.ctid);\n    RETURN NULL;\nEND',
               CASE WHEN part.is_mirrored THEN idgen_private.widen_mirror_code(home, part) END,
               idgen_private.widen_name(home, 'log', part.rel)));
END
$$;
COMMENT ON FUNCTION idgen_private.widen_define_capture IS
    'makes a table''s trigger log or mirror, as part.is_mirrored says';

CREATE FUNCTION idgen_private.widen_start_capture(home name, part idgen_private.widen_part)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    capture text := idgen_private.widen_name(home, 'capture', part.rel) || '()';
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %s, %s', idgen_private.widen_name(home, 'log', part.rel),
                   idgen_private.widen_name(home, 'backlog', part.rel));
    PERFORM idgen_private.widen_create_log(home, part.rel);
    PERFORM idgen_private.widen_define_capture(home, part);
    EXECUTE format('ALTER FUNCTION %s OWNER TO %s', capture,
                   (SELECT relowner::regrole FROM pg_class WHERE oid = part.rel));
    PERFORM idgen_private.widen_close('pg_proc', capture::regprocedure);
    EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER INSERT OR UPDATE OR DELETE ON %s '
                   'FOR EACH ROW EXECUTE FUNCTION %s; '
                   'CREATE OR REPLACE TRIGGER %I AFTER TRUNCATE ON %2$s EXECUTE FUNCTION %3$s; '
                   'ALTER TABLE %2$s ENABLE ALWAYS TRIGGER %1$I, ENABLE ALWAYS TRIGGER %4$I',
                   idgen_private.widen_trigger_name(), part.rel::regclass, capture,
                   idgen_private.widen_trigger_name() || '_truncate');
END
$$;
COMMENT ON FUNCTION idgen_private.widen_start_capture IS 'begins to log a table''s changes';

-- Filling a twin, and bringing it up to date. To replay a logged ctid is to delete the twin's row from
-- there, and to copy the row that is there now, if any.
--
-- With row_security off, a policy that would hide a row is an error.

CREATE FUNCTION idgen_private.widen_blocks(rel regclass) RETURNS bigint
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_relation_size(rel) / current_setting('block_size')::integer
$$;
COMMENT ON FUNCTION idgen_private.widen_blocks IS 'the length of a table';

CREATE FUNCTION idgen_private.widen_short_blocks() RETURNS integer
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 256  -- about 47,000 entries of a log
$$;
COMMENT ON FUNCTION idgen_private.widen_short_blocks IS 'how much of a log one statement replays';

CREATE FUNCTION idgen_private.widen_range(first_block bigint, blocks bigint) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ctid >= ''(%s,0)'' AND ctid < ''(%s,0)''', first_block, first_block + blocks)
$$;
COMMENT ON FUNCTION idgen_private.widen_range IS 'the condition for the rows of some blocks';

CREATE FUNCTION idgen_private.widen_insert(part idgen_private.widen_part, condition text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('INSERT INTO %s (%sidgen_widen_source) SELECT %2$sctid FROM ONLY %s WHERE %s',
                  part.twin, idgen_private.widen_columns(part.rel), part.rel::regclass, condition)
$$;
COMMENT ON FUNCTION idgen_private.widen_insert IS 'the statement that copies some rows';

CREATE FUNCTION idgen_private.widen_copy_batch(INOUT part idgen_private.widen_part, blocks integer)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    copied bigint;
BEGIN
    blocks := least(blocks, part.end_block - part.next_block);
    EXECUTE idgen_private.widen_insert(part, idgen_private.widen_range(part.next_block, blocks));
    GET DIAGNOSTICS copied = ROW_COUNT;
    part.next_block := part.next_block + blocks;
    part.rows_done := part.rows_done + copied;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_copy_batch IS 'copies the next blocks of a table';

-- One snapshot serves the whole statement, so that the twin becomes the table as of that snapshot, and
-- its unique indexes meet no passing conflict. Counting the deleted rows makes the DELETE run first.
CREATE FUNCTION idgen_private.widen_replay(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    entries bigint := idgen_private.widen_entries(home, part);
    started timestamptz := clock_timestamp();
BEGIN
    IF entries = 0 THEN
        RETURN;
    END IF;
    EXECUTE format(
        'WITH entry AS (DELETE FROM %s RETURNING ARRAY[before, after] AS ctids), '
        'changed AS (SELECT ARRAY(SELECT DISTINCT unnest(ctids) FROM entry)), '
        'deleted AS (DELETE FROM %s WHERE idgen_widen_source = ANY ((TABLE changed)::tid[]) '
        'RETURNING 1) %s', idgen_private.widen_name(home, 'log', part.rel), part.twin,
        idgen_private.widen_insert(
            part, 'ctid = ANY ((TABLE changed)::tid[]) AND (SELECT count(*) FROM deleted) >= 0'));
    part.pace := extract(epoch FROM clock_timestamp() - started) / entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_replay IS 'replays and empties a short log';

CREATE FUNCTION idgen_private.widen_entries(
    home name, part idgen_private.widen_part, OUT entries bigint
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('SELECT count(*) FROM %s', idgen_private.widen_name(home, 'log', part.rel))
    INTO entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_entries IS 'the length of a short log';

-- A long log is set aside as the backlog, and read twice: to delete the twin's rows, and then to copy
-- them again. A row that has been written since may clash with an outdated one. It is in the new log,
-- so it can be left out.
CREATE FUNCTION idgen_private.widen_drain(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    backlog regclass := idgen_private.widen_name(home, 'backlog', part.rel);
    length bigint := idgen_private.widen_blocks(backlog);
    blocks bigint := least(64, length - part.drained % length);
    changed tid[];
    copy text := idgen_private.widen_insert(part, 'ctid = ANY ($1)');
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT DISTINCT unnest(ARRAY[before, after]) FROM %s WHERE %s)',
                   backlog, idgen_private.widen_range(part.drained % length, blocks)) INTO changed;
    EXECUTE format('DELETE FROM %s WHERE idgen_widen_source = ANY ($1)', part.twin) USING changed;
    IF part.drained >= length THEN
        BEGIN
            EXECUTE copy USING changed;
        EXCEPTION WHEN unique_violation OR exclusion_violation THEN
            EXECUTE idgen_private.widen_insert(part, format(
                'ctid = ANY (ARRAY(SELECT unnest($1) EXCEPT SELECT after FROM %s))',
                idgen_private.widen_name(home, 'log', part.rel))) USING changed;
        END;
    END IF;
    part.drained := nullif(part.drained + blocks, 2 * length);
    IF part.drained IS NULL THEN
        EXECUTE format('DROP TABLE %s', backlog);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drain IS 'replays the next blocks of a backlog';

CREATE FUNCTION idgen_private.widen_is_behind(home name, part idgen_private.widen_part) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part.drained IS NOT NULL
        OR idgen_private.widen_blocks(idgen_private.widen_name(home, 'log', part.rel)::regclass)
           > idgen_private.widen_short_blocks()
$$;
COMMENT ON FUNCTION idgen_private.widen_is_behind IS 'whether a log is too long for one statement';

-- Renaming the log waits for the transactions that have written to it.
CREATE FUNCTION idgen_private.widen_work_off(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF part.drained IS NOT NULL THEN
        part := idgen_private.widen_drain(home, part);
        RETURN;
    END IF;
    EXECUTE format('ALTER TABLE %s RENAME TO %I', idgen_private.widen_name(home, 'log', part.rel),
                   'backlog_' || part.rel);
    PERFORM idgen_private.widen_create_log(home, part.rel);
    part.drained := 0;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_work_off IS 'takes one step with a log that is too long';

-- In a new file the rows have new ctids. A table that is short now is copied again on the spot, so that
-- one which is emptied often holds nothing up.
CREATE FUNCTION idgen_private.widen_follow_file(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
BEGIN
    IF part.files = idgen_private.widen_files(part.rel) THEN
        RETURN;
    ELSIF pg_total_relation_size(part.rel) > 1024 * 1024
          OR idgen_private.widen_is_behind(home, part) THEN
        part.shape := NULL;
    ELSE
        EXECUTE format('TRUNCATE %s', part.twin);
        EXECUTE format('WITH emptied AS (DELETE FROM %s) %s',
                       idgen_private.widen_name(home, 'log', part.rel),
                       idgen_private.widen_insert(part, 'true'));
        GET DIAGNOSTICS part.rows_done = ROW_COUNT;
        part.files := idgen_private.widen_files(part.rel);
        part.next_block := part.end_block;
    END IF;
    PERFORM idgen_private.widen_save(home, part);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_follow_file IS
    'copies a table again if it has a new file, or else marks its twin as outdated';

-- A materialized view cannot be filled while writers wait. So it gets a twin too, over the tables'
-- twins, as do the views that it reads.

CREATE FUNCTION idgen_private.widen_early_views(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_dependent
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE early (classid, objid) AS (
        SELECT classid::oid, objid FROM unnest(job.dependents) d
        WHERE idgen_private.convert_is_refilled(d)
        UNION
        SELECT refclassid, refobjid
        FROM early e, idgen_private.convert_references(e.classid, e.objid)
        WHERE (refclassid, refobjid) IN (SELECT d.classid::oid, d.objid FROM unnest(job.dependents) d)
    )
    SELECT d.* FROM unnest(job.dependents) d
    WHERE (classid::oid, objid) IN (TABLE early)
       OR kind = 'index' AND ('pg_class'::regclass::oid, rel::oid) IN (TABLE early)
$$;
COMMENT ON FUNCTION idgen_private.widen_early_views IS
    'the populated materialized views, their indexes, and the dependents that they read';

CREATE FUNCTION idgen_private.widen_view_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s cannot serve to fill a materialized view before the swap: %s', label, obstacle),
           'Empty that with REFRESH MATERIALIZED VIEW ... WITH NO DATA, and refresh it afterwards.'
    FROM idgen_private.widen_early_views(job) d, LATERAL (
        SELECT 'it depends on a table that is replaced' WHERE classid = 'pg_proc'::regclass
        UNION
        SELECT 'it reads a whole row, and a twin''s has one more column' FROM pg_rewrite
        WHERE kind LIKE '%view' AND ev_class = objid AND ev_action::text ~ ':varattno 0 '
        UNION
        SELECT format('it has the constant %L::regclass', tbl) FROM unnest(job.altered) tbl
        WHERE strpos(idgen_private.convert_definition(classid, objid), format('%L::regclass', tbl)) > 0
        UNION
        -- A twin has no grants and no policies.
        SELECT format('its owner does not read %s as the owner of that', t.oid::regclass)
        FROM idgen_private.convert_references(classid, objid) r, pg_class t, pg_class v
        WHERE r.refclassid = t.tableoid AND t.oid = r.refobjid AND v.oid = d.rel
          AND (t.oid = ANY (job.altered) OR t.oid IN (SELECT rel::oid FROM unnest(job.dependents)
                                                      WHERE kind LIKE '%view'))
          AND (t.relforcerowsecurity OR NOT pg_has_role(v.relowner, t.relowner, 'USAGE'))
    ) AS found (obstacle)
$$;
COMMENT ON FUNCTION idgen_private.widen_view_blockers IS
    'the materialized views that would get other rows from the twins than from the tables';

CREATE FUNCTION idgen_private.widen_over_twins(ddl text, home name, relations regclass[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A token is a string, a name with its qualifiers, or any other single character.
    SELECT string_agg(coalesce(idgen_private.widen_twin_name(home, rel), token[1]), '' ORDER BY place)
    FROM regexp_matches(ddl, '(?:''[^'']*'')+|(?:"[^"]*"|[\w.])+|.', 'g')
         WITH ORDINALITY AS match (token, place)
    LEFT JOIN unnest(relations) rel ON rel::text = token[1]
$$;
COMMENT ON FUNCTION idgen_private.widen_over_twins IS 'printed DDL that names the relations'' twins';

CREATE FUNCTION idgen_private.widen_view_ddl(job idgen_private.convert_job, home name)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    early idgen_private.convert_dependent[] :=
        ARRAY(SELECT d FROM idgen_private.widen_early_views(job) d);
    twinned regclass[] := job.altered || ARRAY(SELECT rel FROM unnest(early) WHERE kind <> 'index');
    d idgen_private.convert_dependent;
    twin text;
BEGIN
    FOREACH d IN ARRAY early LOOP
        IF d.kind = 'index' THEN
            RETURN NEXT idgen_private.widen_index_ddl(home, d.objid)
                || '; SET LOCAL default_tablespace = ''''';
            CONTINUE;
        END IF;
        twin := idgen_private.widen_twin_name(home, d.rel);
        RETURN NEXT idgen_private.widen_over_twins(idgen_private.widen_as_written(
            idgen_private.convert_definition(d.classid, d.objid)), home, twinned);
        RETURN NEXT format('ALTER TABLE %s OWNER TO %s; '
                           'SELECT idgen_private.widen_close(''pg_class'', %1$L::regclass)', twin,
                           (SELECT relowner::regrole FROM pg_class WHERE oid = d.rel));
        IF idgen_private.convert_is_refilled(d) THEN
            RETURN NEXT 'REFRESH MATERIALIZED VIEW ' || twin;
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT 'ANALYZE ' || idgen_private.widen_twin_name(home, e.rel) FROM unnest(early) e
    WHERE e.kind = 'materialized view';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_view_ddl IS
    'the statements that make and fill the views'' twins';

CREATE FUNCTION idgen_private.widen_drop_relations(home name, kinds "char"[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    FOREACH command IN ARRAY ARRAY(
        SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW'
                      WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END, oid::regclass)
        FROM pg_class
        WHERE relkind = ANY (kinds) AND relnamespace IN (SELECT idgen_private.widen_schemas(home)::oid)
          AND (relnamespace, relname) <> (home::regnamespace, 'state'))
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_relations IS 'drops the working relations of some kinds';

-- Foreign keys come back NOT VALID in the swap, and their rows are checked after it.
--
-- Before PostgreSQL 18, a partitioned table cannot have such a key. So each partition gets its own,
-- and once those are valid, a key on the parent joins them without reading a row.

-- A key to a partitioned table makes one for each partition, under names that the server chooses.
-- So those come last, when the users' own names are taken.
CREATE FUNCTION idgen_private.widen_foreign_keys(job idgen_private.convert_job)
RETURNS TABLE (statement text, later idgen_private.widen_key)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE tree (oid, top, referenced, level) AS (
        SELECT oid, oid, confrelid, 0 FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
        UNION ALL
        SELECT child.oid, top, referenced, level + 1
        FROM tree JOIN pg_constraint child ON (conparentid, confrelid) = (tree.oid, referenced)
    )
    SELECT CASE WHEN parts IS NULL THEN concat(
               left(add, -1), CASE WHEN convalidated AND NOT is_empty THEN ' NOT VALID' END, '; ',
               (SELECT idgen_private.convert_comments(k.tableoid, oid))) END,
           CASE WHEN convalidated AND NOT is_empty
                THEN (conrelid::regclass::text, conname, parts, obj_description(oid, 'pg_constraint')
                     )::idgen_private.widen_key END
    FROM tree JOIN pg_constraint k USING (oid),
         idgen_private.convert_definition(k.tableoid, oid) AS add,
         LATERAL (SELECT array_agg(conname) FILTER (
                             WHERE current_setting('server_version_num')::integer < 180000),
                         count(*) = 0 AND (SELECT relkind FROM pg_class WHERE oid = k.conrelid) = 'p'
                  FROM pg_constraint WHERE conparentid = k.oid AND confrelid = referenced
                 ) AS below (parts, is_empty)
    ORDER BY pg_partition_root(referenced) IS NOT NULL, top, level DESC, conrelid
$$;
COMMENT ON FUNCTION idgen_private.widen_foreign_keys IS
    'for each foreign key and its partitions, what the swap runs and what is left for later';

-- A partition that has been added since the swap has no key yet, and gets its own first.
CREATE FUNCTION idgen_private.widen_join_keys(
    call idgen_private.widen_call, key idgen_private.widen_key
)
RETURNS idgen_private.widen_key[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    model record;
    newcomer regclass;
BEGIN
    SELECT confrelid, regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', '') AS definition
    INTO model FROM pg_constraint JOIN pg_inherits ON inhrelid = conrelid
    WHERE inhparent = key.tbl::regclass AND contype = 'f' AND conparentid = 0
      AND conname = ANY (key.parts)
    ORDER BY oid LIMIT 1;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = 'no partition has it any more';
    END IF;
    SELECT relid INTO newcomer FROM pg_partition_tree(key.tbl)
    WHERE isleaf AND NOT EXISTS (
        SELECT FROM pg_constraint
        WHERE conrelid = relid AND pg_get_constraintdef(oid) IN (model.definition,
                                                                 model.definition || ' NOT VALID'));

    PERFORM idgen_private.widen_lock(call, ARRAY(
        SELECT idgen_private.convert_family(unnest(ARRAY[model.confrelid, key.tbl::regclass]))
    ), 'ACCESS EXCLUSIVE');
    IF newcomer IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', newcomer, key.name,
                       model.definition);
        RETURN ARRAY[(newcomer::text, key.name, NULL, NULL)::idgen_private.widen_key, key];
    END IF;
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
                   key.tbl::regclass, key.name, model.definition, key.comment);
    RETURN '{}';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_join_keys IS
    'adds the foreign key of a partitioned table, or gives what has to come first';

-- Checking a foreign key stops no reader and no writer.
CREATE FUNCTION idgen_private.widen_validate(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work := call.work;
    key idgen_private.widen_key := work.after_swap[1];
    first idgen_private.widen_key[];
    detail text;
BEGIN
    IF work.after_swap = '{}' THEN
        call.step := 'clean up';
        RETURN;
    END IF;
    BEGIN
        IF key.parts IS NULL THEN
            SET LOCAL lock_timeout = 0;
            EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', key.tbl::regclass, key.name);
        -- After an abort has left a partition's key NOT VALID, joining would read it under the locks.
        ELSIF EXISTS (SELECT FROM pg_partition_tree(key.tbl) JOIN pg_constraint ON conrelid = relid
                      WHERE conname = ANY (key.parts || key.name) AND conparentid = 0
                        AND NOT convalidated)
        THEN
            RAISE undefined_object
                USING MESSAGE = 'only the partitions have it, since one is NOT VALID';
        ELSE
            first := idgen_private.widen_join_keys(call, key);
        END IF;
    EXCEPTION
        WHEN insufficient_privilege THEN
            RAISE;
        WHEN syntax_error_or_access_rule_violation OR invalid_schema_name OR foreign_key_violation THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            IF SQLSTATE = '23503' AND work.phase <> 'aborting' THEN
                RAISE foreign_key_violation USING MESSAGE = SQLERRM, DETAIL = detail,
                    HINT = 'The tables are widened. Fix the rows that break this key.';
            END IF;
            RAISE WARNING 'foreign key % of % is left unfinished: %', key.name, key.tbl, SQLERRM
                USING HINT = 'If it is still needed, add or validate it with ALTER TABLE.';
    END;
    work.after_swap := first || work.after_swap[2:];
    call.work := work;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_validate IS 'finishes the next foreign key';

-- The statements of the swap. They are written from the catalog just before it, so they carry
-- over whatever has been granted, created or commented since the copy began. None reads a row.

CREATE FUNCTION idgen_private.widen_identity_ddl(
    tbl regclass, seq regclass, col name, identity "char", is_widened boolean
) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s pg_sequence := (SELECT each FROM pg_sequence each WHERE seqrelid = seq);
    type_max bigint := CASE s.seqtypid WHEN 'smallint'::regtype THEN 32767 ELSE 2147483647 END;
BEGIN
    -- As in ALTER SEQUENCE ... AS bigint, a limit that was the old type's becomes the new type's.
    RETURN NEXT format(
        'ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s '
        'MINVALUE %s MAXVALUE %s CACHE %s %sCYCLE);',
        tbl, col, CASE identity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seq, s.seqstart,
        s.seqincrement,
        CASE WHEN is_widened AND s.seqmin = -type_max - 1 THEN -9223372036854775808 ELSE s.seqmin END,
        CASE WHEN is_widened AND s.seqmax = type_max THEN 9223372036854775807 ELSE s.seqmax END,
        s.seqcache, CASE WHEN NOT s.seqcycle THEN 'NO ' END);
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s SET %s;', seq,
                  CASE own.relpersistence WHEN 'u' THEN 'UNLOGGED' ELSE 'LOGGED' END)
    FROM pg_class own, pg_class t
    WHERE own.oid = seq AND t.oid = tbl AND own.relpersistence <> t.relpersistence
      AND current_setting('server_version_num')::integer >= 150000;
    RETURN NEXT format('SELECT setval(%L, state[1], state[2] = 1) '
                       'FROM CAST(current_setting(''idgen_widen.sequence_%s'') AS bigint[]) state;',
                       seq, seq::oid);
    RETURN QUERY SELECT idgen_private.convert_restore_grants('pg_class', seq);
    RETURN QUERY SELECT idgen_private.convert_comments('pg_class', seq);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_identity_ddl IS
    'the statements that make an identity anew, since its sequence cannot leave the old table';

CREATE FUNCTION idgen_private.widen_fittings_ddl(job idgen_private.convert_job, tbl regclass)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s REPLICA IDENTITY %s%s%s%s;', tbl, CASE relreplident
                      WHEN 'f' THEN 'FULL' WHEN 'd' THEN 'DEFAULT'
                      -- An identity whose index has been dropped acts as none.
                      ELSE coalesce('USING INDEX ' || identity, 'NOTHING') END,
                  ', CLUSTER ON ' || clustered,
                  CASE WHEN NOT relrowsecurity THEN ', DISABLE ROW LEVEL SECURITY' END,
                  CASE WHEN relforcerowsecurity THEN ', FORCE ROW LEVEL SECURITY' END)
    FROM pg_class, LATERAL (
        SELECT min(name) FILTER (WHERE indisreplident), min(name) FILTER (WHERE indisclustered)
        FROM pg_index, quote_ident((SELECT relname FROM pg_class WHERE oid = indexrelid)) AS name
        WHERE indrelid = tbl) AS index (identity, clustered)
    WHERE oid = tbl;

    RETURN QUERY
    SELECT idgen_private.widen_as_written(idgen_private.convert_definition(tableoid, oid))
    FROM pg_constraint
    WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated AND conislocal;

    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s;', tbl, attname, value)
    FROM idgen_private.widen_late_defaults(tbl)
    UNION ALL
    SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I;', seq, tbl, attname)
    FROM idgen_private.widen_sequences(tbl) WHERE identity IS NULL
    UNION ALL
    SELECT idgen_private.widen_identity_ddl(tbl, seq, s.attname, identity, EXISTS (
               SELECT FROM unnest(job.columns) c
               WHERE rel = tbl AND c.attname = s.attname AND is_narrow))
    FROM idgen_private.widen_sequences(tbl) s WHERE identity IS NOT NULL;

    RETURN QUERY SELECT idgen_private.convert_restore_grants('pg_class', tbl);

    RETURN QUERY
    SELECT idgen_private.convert_comments(classid, objid)
    FROM (SELECT 'pg_class'::regclass, tbl::oid
          UNION ALL SELECT 'pg_class', indexrelid FROM pg_index WHERE indrelid = tbl
          UNION ALL SELECT tableoid, oid FROM pg_statistic_ext WHERE stxrelid = tbl
          UNION ALL SELECT tableoid, oid FROM pg_constraint
                    WHERE conrelid = tbl AND contype NOT IN ('f', 't')
         ) AS part (classid, objid)
    WHERE EXISTS (SELECT FROM pg_description WHERE classoid = classid AND objoid = objid);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_fittings_ddl IS
    'what a twin gets only when it has taken its table''s place';

CREATE FUNCTION idgen_private.widen_create_ddl(d idgen_private.convert_dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF d.classid = 'pg_proc'::regclass THEN
        RETURN QUERY
        SELECT format('%s; ALTER ROUTINE %s OWNER TO %s;', pg_get_functiondef(oid), oid::regprocedure,
                      proowner::regrole)
        FROM pg_proc WHERE oid = d.objid;
        RETURN QUERY SELECT idgen_private.convert_restore_grants(d.classid, d.objid);
    ELSIF d.classid = 'pg_publication_rel'::regclass THEN
        -- Column lists and row filters came with PostgreSQL 15.
        IF current_setting('server_version_num')::integer < 150000 THEN
            RETURN QUERY
            SELECT format('ALTER PUBLICATION %I ADD TABLE %s;', pubname, prrelid::regclass)
            FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE r.oid = d.objid;
            RETURN;
        END IF;
        RETURN QUERY
        SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s%s;', pubname, prrelid::regclass,
                      (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')'
                       FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)),
                      ' WHERE (' || idgen_private.widen_as_written(pg_get_expr(prqual, prrelid)) || ')')
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE r.oid = d.objid;
    ELSE
        RETURN NEXT idgen_private.widen_as_written(
            idgen_private.convert_definition(d.classid, d.objid));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_ddl IS
    'the statements that make a dependent anew; NULL for one that follows its original';

CREATE FUNCTION idgen_private.widen_swap_ddl(job idgen_private.convert_job, home name)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    early oid[] := ARRAY(SELECT objid FROM idgen_private.widen_early_views(job));
    d idgen_private.convert_dependent;
    tbl regclass;
BEGIN
    RETURN QUERY
    SELECT idgen_private.convert_drop((classid, objid, kind, label, rel, depth))
    FROM unnest(job.dependents) WITH ORDINALITY
    WHERE kind <> 'publication relation'
      AND (kind <> 'trigger' OR (SELECT tgparentid = 0 FROM pg_trigger WHERE oid = objid))
    ORDER BY ordinality DESC;
    RETURN QUERY
    SELECT format(CASE WHEN identity IS NULL THEN 'ALTER SEQUENCE %s OWNED BY NONE;'
                       ELSE 'SELECT set_config(''idgen_widen.sequence_%2$s'', '
                            'ARRAY[last_value, is_called::integer]::text, true) FROM %1$s;' END,
                  seq, seq::oid)
    FROM unnest(job.altered) t, idgen_private.widen_sequences(t);
    RETURN NEXT 'DROP TABLE ' || nullif(array_to_string(job.altered, ', '), '') || ';';

    -- Dropping the index first keeps its name out of the users' schema.
    RETURN QUERY
    SELECT format('ALTER TABLE %s DROP idgen_widen_source;', idgen_private.widen_twin_name(home, t))
    FROM unnest(job.altered) t WHERE coalesce(pg_partition_root(t), t) = t
    UNION ALL
    SELECT format('ALTER TABLE %s SET SCHEMA %s;', idgen_private.widen_twin_name(home, oid),
                  relnamespace::regnamespace)
    FROM pg_class WHERE oid = ANY (job.altered::oid[] || early) AND relkind <> 'i'
    UNION ALL
    SELECT format('ALTER STATISTICS %s_%s.%I SET SCHEMA %s;', home, stxnamespace, stxname,
                  stxnamespace::regnamespace)
    FROM pg_statistic_ext WHERE stxrelid = ANY (job.altered);

    FOREACH tbl IN ARRAY job.altered LOOP
        RETURN QUERY SELECT idgen_private.widen_fittings_ddl(job, tbl);
    END LOOP;
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s AS bigint%s;', seq,
                  CASE seqmax WHEN 2147483647 THEN ' NO MAXVALUE' END)
    FROM idgen_private.widen_narrow_sequences(job) seq JOIN pg_sequence ON seqrelid = seq;

    FOREACH d IN ARRAY job.dependents LOOP
        CONTINUE WHEN d.kind = 'table constraint';
        IF d.classid <> 'pg_class'::regclass OR d.objid <> ALL (early) THEN
            RETURN QUERY SELECT idgen_private.widen_create_ddl(d);
        END IF;
        IF d.kind LIKE '%view' THEN
            RETURN QUERY SELECT idgen_private.convert_restore_view(d);
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT idgen_private.convert_restore_state(each) FROM unnest(job.dependents) each
    WHERE kind <> 'table constraint';
    RETURN QUERY SELECT statement FROM idgen_private.widen_foreign_keys(job);

    RETURN QUERY
    SELECT idgen_private.convert_recompile(array_agg(oid)) FROM idgen_private.widen_routines(job);
    RETURN QUERY SELECT idgen_private.convert_replan_polls(job);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_swap_ddl IS
    'the statements that put the twins in the place of the tables; some are NULL';

-- A quick way to tell that no DDL has touched the objects of a job. Each change writes a new version of
-- a row in the catalog, and each new object that rests on one of them adds a row to pg_depend.

CREATE FUNCTION idgen_private.widen_stamp(job idgen_private.convert_job) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    classes CONSTANT oid[] :=
        '{pg_class,pg_type,pg_proc,pg_constraint,pg_trigger,pg_policy,pg_rewrite,pg_statistic_ext,'
        'pg_attrdef,pg_publication_rel}'::regclass[];
    objects oid[] := ARRAY(SELECT rel::oid FROM unnest(job.columns)
                           UNION SELECT objid FROM unnest(job.dependents)
                           UNION SELECT seq FROM unnest(job.sequences));
BEGIN
    -- Their parts, such as constraints and row types, and then the indexes and arrays of those.
    FOR level IN 1..2 LOOP
        objects := ARRAY(SELECT unnest(objects) UNION SELECT objid FROM pg_depend
                         WHERE refclassid = ANY (classes) AND refobjid = ANY (objects));
    END LOOP;
    RETURN (
        SELECT count(*) || ' ' || sum(hashtidextended(ctid, xmin::text::bigint)::numeric)
        FROM (SELECT ctid, xmin FROM pg_depend
              WHERE refclassid = ANY (classes) AND refobjid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_depend
                        WHERE classid = ANY (classes) AND objid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_class WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_attribute
                        WHERE attrelid = ANY (objects) AND attnum > 0
              UNION ALL SELECT ctid, xmin FROM pg_index WHERE indexrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_sequence WHERE seqrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_inherits WHERE inhrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_type WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_proc WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_constraint WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_trigger WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_policy WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_rewrite WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_statistic_ext WHERE oid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_description WHERE objoid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_seclabel WHERE objoid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_subscription_rel WHERE srrelid = ANY (objects)
              UNION ALL SELECT ctid, xmin FROM pg_default_acl) AS version);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_stamp IS
    'a hash of the catalog rows that a swap is written from';

-- Whom a widening waits for. It waits between its transactions, so that it holds nothing meanwhile.

-- A transaction is named by its virtual ID, and a standby by its sender's process. A vacuum reads
-- nothing for users, and gives way when asked for its lock.
--
-- A standby without hot_standby_feedback cancels its old snapshots when rows are cleaned up here: see
-- widen_create_home. With such a standby, whatever holds the cleanup back is in the way too.
CREATE FUNCTION idgen_private.widen_in_the_way(call idgen_private.widen_call)
RETURNS TABLE (name text, pid integer)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH lock AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted),
         here AS (SELECT oid FROM pg_database WHERE datname = current_database()),
         has_silent_standby AS (
             SELECT EXISTS (
                 SELECT FROM pg_stat_replication r JOIN pg_stat_activity a USING (pid)
                 WHERE datid IS NULL AND a.backend_xmin IS NULL AND NOT EXISTS (
                     SELECT FROM pg_replication_slots WHERE active_pid = pid AND xmin IS NOT NULL)))
    SELECT virtualtransaction, coalesce(pid, 0) FROM lock
    WHERE pid IS DISTINCT FROM pg_backend_pid() AND (
        relation = ANY (call.wanted) AND database = (TABLE here)
        AND idgen_private.lock_conflicts(mode, call.mode)
        OR age(transactionid) >= age(call.barrier) AND (TABLE has_silent_standby))
    UNION
    SELECT CASE WHEN datid IS NULL THEN 'standby ' || pid ELSE virtualtransaction END, pid
    FROM pg_stat_activity LEFT JOIN lock USING (pid)
    WHERE age(backend_xmin) >= age(call.barrier) AND pid <> pg_backend_pid()
      AND (usesysid IS NOT NULL OR (TABLE has_silent_standby))
      AND (datid IS NULL OR datid = (TABLE here) AND locktype = 'virtualxid')
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    UNION
    SELECT 'slot ' || slot_name, coalesce(active_pid, 0) FROM pg_replication_slots
    WHERE age(xmin) >= age(call.barrier)
      AND (active AND slot_type = 'physical' OR (TABLE has_silent_standby))
$$;
COMMENT ON FUNCTION idgen_private.widen_in_the_way IS
    'those who hold a lock that the call wants, or a snapshot from before its barrier';

CREATE FUNCTION idgen_private.widen_await(
    INOUT call idgen_private.widen_call, wanted regclass[], mode text, barrier xid
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call.wanted := wanted;
    call.mode := mode;
    call.barrier := barrier;
    call.awaited := ARRAY(SELECT name FROM idgen_private.widen_in_the_way(call));
END
$$;
COMMENT ON FUNCTION idgen_private.widen_await IS
    'makes the next step wait for those who are in the way now, but not for later ones';

CREATE FUNCTION idgen_private.widen_still_awaited(call idgen_private.widen_call) RETURNS integer[]
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT DISTINCT pid FROM idgen_private.widen_in_the_way(call)
                 WHERE call.awaited <> '{}' AND name = ANY (call.awaited) ORDER BY pid)
$$;
COMMENT ON FUNCTION idgen_private.widen_still_awaited IS
    'the processes that the call still waits for; 0 is a prepared transaction';

-- Autovacuum gives way only after deadlock_timeout. The first try is short all the same, so that the
-- status soon says who is in the way.
CREATE FUNCTION idgen_private.widen_lock(call idgen_private.widen_call, relations regclass[], mode text)
RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
    SELECT idgen_private.take_locks(
        relations, array_fill(mode, ARRAY[cardinality(relations)]), longest_try => call.lock_wait,
        patience => call.lock_wait * 4 + CASE call.failed_tries WHEN 0 THEN interval '0'
                                         ELSE current_setting('deadlock_timeout')::interval * 4 END)
$$;
COMMENT ON FUNCTION idgen_private.widen_lock IS 'takes locks in tries of at most lock_wait, or fails';

-- Nobody else needs this lock on a twin, so it can be waited for and kept. Otherwise an autovacuum of a
-- twin and one of its table could take turns at being in the way.
CREATE FUNCTION idgen_private.widen_stop_vacuums(home name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    EXECUTE (SELECT concat('LOCK TABLE ' || string_agg('ONLY ' || twin, ', ')
                           || ' IN SHARE UPDATE EXCLUSIVE MODE')
             FROM idgen_private.widen_twins(home, '{r}') twin);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_stop_vacuums IS 'keeps autovacuum off the twins for this step';

-- Both locks end with the transaction, so an error or a cancel leaves none behind. The key spells
-- "wide", and then "widf".
CREATE FUNCTION idgen_private.widen_attend(home name, takes_turn boolean) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
    SELECT pg_advisory_xact_lock_shared(x'77696465'::integer, hashtext(home));
    SELECT pg_advisory_xact_lock(x'77696466'::integer, hashtext(home)) WHERE takes_turn;
$$;
COMMENT ON FUNCTION idgen_private.widen_attend IS
    'shows that a call is at work, and keeps two calls from taking a step at once';

CREATE FUNCTION idgen_private.widen_workers(home name) RETURNS integer[]
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    workers integer[];
BEGIN
    -- A call holds no lock while it commits.
    FOR look IN 1..10 LOOP
        workers := ARRAY(
            SELECT pid FROM pg_locks
            WHERE locktype = 'advisory' AND classid = x'77696465'::integer::oid
              AND objid = hashtext(home)::oid
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
        EXIT WHEN workers <> '{}';
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN workers;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_workers IS 'the processes that are running a widening';

CREATE FUNCTION idgen_private.widen_give_way(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call := idgen_private.widen_await(
        call, idgen_private.widen_locks(call.job) || ARRAY(
            SELECT rel::regclass FROM idgen_private.widen_parts(call.home)),
        CASE WHEN call.step IN ('swap', 'validate', 'clean up') THEN 'ACCESS EXCLUSIVE'
             ELSE 'SHARE ROW EXCLUSIVE' END,
        -- The swap must still wait for the snapshots from before the hand-over.
        CASE WHEN call.step LIKE 'settle%' THEN call.barrier END);
    call.failed_tries := call.failed_tries + 1;
    call.rest := call.lock_wait;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_give_way IS 'what follows a step that did not get its locks';

-- The steps that bring the twins into being and up to date. Each is one short transaction, and sets
-- call.step to the one that follows.

-- The lock keeps DDL out until the step ends.
CREATE FUNCTION idgen_private.widen_is_current(
    call idgen_private.widen_call, part idgen_private.widen_part
) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = part.rel) THEN
        RETURN false;
    END IF;
    EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', part.rel::regclass);
    -- An index is invalid while it is built concurrently.
    IF EXISTS (SELECT FROM pg_index WHERE indrelid = part.rel AND NOT indisvalid)
       AND EXISTS (SELECT FROM idgen_private.lock_holders(part.rel, 'SHARE UPDATE EXCLUSIVE')) THEN
        RAISE lock_not_available;
    END IF;
    RETURN (idgen_private.widen_shape(call.job, call.home, part.rel) = part.shape) IS TRUE;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_is_current IS 'whether no DDL has outdated a twin';

CREATE FUNCTION idgen_private.widen_drop_capture(call idgen_private.widen_call, capture regprocedure)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.widen_lock(
        call, ARRAY(SELECT tgrelid::regclass FROM pg_trigger WHERE tgfoid = capture),
        'ACCESS EXCLUSIVE');
    EXECUTE format('DROP FUNCTION %s CASCADE', capture);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_capture IS 'drops a trigger function with its trigger';

-- A twin that is outdated is dropped, and made again. The other twins keep their rows.
CREATE FUNCTION idgen_private.widen_plan(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job idgen_private.convert_job;
    part idgen_private.widen_part;
BEGIN
    PERFORM idgen_private.widen_stop_vacuums(call.home);
    call := idgen_private.widen_find_again(call);
    job := call.job;
    FOR part IN SELECT * FROM idgen_private.widen_parts(call.home) LOOP
        CONTINUE WHEN part.rel = ANY (job.altered) AND idgen_private.widen_is_current(call, part);
        IF to_regnamespace((parse_ident(part.twin))[1])
            IN (SELECT idgen_private.widen_schemas(call.home))
        THEN
            EXECUTE format('DROP TABLE IF EXISTS %I.%I CASCADE', VARIADIC parse_ident(part.twin));
        END IF;
        IF part.rel <> ALL (job.altered) THEN
            PERFORM idgen_private.widen_drop_capture(call, capture)
            FROM to_regprocedure(
                idgen_private.widen_name(call.home, 'capture', part.rel) || '()') capture
            WHERE capture IS NOT NULL;
        END IF;
        PERFORM idgen_private.widen_store(call.home, part.rel, NULL);
        PERFORM idgen_private.widen_notice(format('%s has changed, so its copy is dropped',
                                                  substring(part.twin FROM '\.(.*)')));
        RETURN;
    END LOOP;
    PERFORM idgen_private.widen_refuse(
        call.request, job,
        ARRAY(SELECT b FROM idgen_private.widen_table_blockers(job, call.home) b), '{}');
    call.has_waited := false;
    call.step := 'prepare';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_plan IS 'finds the tables, and drops an outdated twin if any';

CREATE FUNCTION idgen_private.widen_prepare(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    t pg_class;
    part idgen_private.widen_part;
    statement text;
BEGIN
    SELECT c.* INTO t FROM unnest((call.job).altered) WITH ORDINALITY AS each (tbl, place), pg_class c
    WHERE oid = tbl AND oid NOT IN (SELECT rel FROM idgen_private.widen_parts(call.home))
    ORDER BY place LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'copy';
        RETURN;
    END IF;

    -- Writers are stopped for a moment, so each row is either in the blocks of now or in the log.
    PERFORM idgen_private.widen_lock(call, ARRAY[t.oid::regclass], 'SHARE ROW EXCLUSIVE')
    WHERE t.relkind = 'r';
    EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', t.oid::regclass);
    PERFORM idgen_private.widen_make_room(call.home, NULL, schema, owner)
    FROM (SELECT t.relnamespace, t.relowner
          UNION SELECT stxnamespace, stxowner FROM pg_statistic_ext WHERE stxrelid = t.oid
         ) AS each (schema, owner);
    FOREACH statement IN ARRAY
        ARRAY(SELECT idgen_private.widen_table_ddl(call.job, call.home, t.oid))
    LOOP
        EXECUTE statement;
    END LOOP;
    SET LOCAL default_tablespace = '';

    part.rel := t.oid;
    part.twin := idgen_private.widen_twin_name(call.home, t.oid);
    part.files := idgen_private.widen_files(t.oid);
    part.next_block := 0;
    part.end_block := idgen_private.widen_blocks(t.oid);
    part.rows_done := 0;
    part.rows_estimate := CASE t.relkind WHEN 'r' THEN greatest(t.reltuples, 0) ELSE 0 END;
    part.is_replayed := false;
    part.built := 0;
    part.pace := 0.002;  -- a slow guess, until the first replay has measured it
    part.is_mirrored := false;
    PERFORM idgen_private.widen_close('pg_class', part.twin::regclass);
    IF idgen_private.widen_columns(part.twin::regclass)
       <> idgen_private.widen_columns(t.oid) || '"idgen_widen_source", '
       OR EXISTS (SELECT FROM pg_index WHERE indrelid = part.twin::regclass) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('an event trigger has changed the copy of %s', t.oid::regclass),
            HINT = 'Make it pass over the schemas named idgen_widen_*.';
    END IF;
    PERFORM idgen_private.widen_start_capture(call.home, part) WHERE t.relkind = 'r';
    part.shape := idgen_private.widen_shape(call.job, call.home, t.oid);
    PERFORM idgen_private.widen_save(call.home, part);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_prepare IS 'makes the next twin, and begins its log';

CREATE FUNCTION idgen_private.widen_parts_of(call idgen_private.widen_call)
RETURNS SETOF idgen_private.widen_part
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.widen_parts(call.home)
    ORDER BY array_position((call.job).altered, rel::regclass)
$$;
COMMENT ON FUNCTION idgen_private.widen_parts_of IS 'the parts in the order of the job';

-- A part without a shape is outdated.
CREATE FUNCTION idgen_private.widen_open(
    call idgen_private.widen_call, INOUT part idgen_private.widen_part
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT idgen_private.widen_is_current(call, part) THEN
        part.shape := NULL;
    ELSIF part.files IS NOT NULL THEN
        part := idgen_private.widen_follow_file(call.home, part);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_open IS 'a part as it is after any DDL on its table';

CREATE FUNCTION idgen_private.widen_copy(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    started timestamptz := clock_timestamp();
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts_of(call) WHERE next_block < end_block LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'index';
        RETURN;
    END IF;
    part := idgen_private.widen_open(call, part);
    IF part.shape IS NULL THEN
        call.step := 'plan';
        RETURN;
    END IF;
    -- How long a block takes depends on the values that are stored outside it.
    call.batch_blocks := CASE part.next_block WHEN 0 THEN 16 ELSE call.batch_blocks END;
    part := idgen_private.widen_copy_batch(part, call.batch_blocks);
    PERFORM idgen_private.widen_save(call.home, part);
    call.batch_blocks := CASE WHEN clock_timestamp() - started < '100 ms'
                              THEN least(call.batch_blocks * 2, 4096)
                              WHEN clock_timestamp() - started > '300 ms'
                              THEN greatest(call.batch_blocks / 2, 1) ELSE call.batch_blocks END;
    call.rest := call.pause;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_copy IS 'copies a batch of rows';

-- Rows that were copied at different times may clash, so the log is replayed before any unique index.
CREATE FUNCTION idgen_private.widen_index(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    statements text[];
    is_current boolean;
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts_of(call) WHERE built IS NOT NULL LIMIT 1;
    IF NOT FOUND THEN
        call.step := 'analyze';
        RETURN;
    END IF;
    IF part.built = 1 AND NOT part.is_replayed THEN
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
        ELSIF part.files IS NOT NULL AND idgen_private.widen_is_behind(call.home, part) THEN
            part := idgen_private.widen_work_off(call.home, part);
        ELSE
            IF part.files IS NOT NULL THEN
                part := idgen_private.widen_replay(call.home, part);
            END IF;
            part.is_replayed := true;
        END IF;
        PERFORM idgen_private.widen_save(call.home, part);
        RETURN;
    END IF;

    -- The rollback gives back the lock on the table, so that no TRUNCATE waits for a long build.
    BEGIN
        is_current := idgen_private.widen_is_current(call, part);
        statements := CASE WHEN part.files IS NULL THEN '' ELSE
                          format('CREATE INDEX %I ON %s (idgen_widen_source)',
                                 'idgen_widen_source_' || part.rel, part.twin) END
                      || ARRAY(SELECT idgen_private.widen_late_ddl(call.home, part.rel)
                               WHERE is_current);
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    IF NOT is_current THEN
        call.step := 'plan';
        RETURN;
    END IF;
    -- Only autovacuum can be in the way, and it gives way to one who waits.
    SET LOCAL lock_timeout = 0;
    EXECUTE coalesce(statements[part.built + 1], '');
    part.built := CASE WHEN part.built < cardinality(statements) THEN part.built + 1 END;
    PERFORM idgen_private.widen_save(call.home, part);
    call.rest := call.pause;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_index IS 'builds one index of a twin, or attaches the twin';

CREATE FUNCTION idgen_private.widen_analyze(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    EXECUTE (SELECT concat('ANALYZE ' || string_agg(twin::regclass::text, ', '))
             FROM idgen_private.widen_parts(call.home)
             WHERE NOT (SELECT relispartition FROM pg_class WHERE oid = twin::regclass));
    call.step := 'catch up';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_analyze IS 'gives the planner statistics on the twins';

-- A mirrored part is replayed only while its writers are stopped.
CREATE FUNCTION idgen_private.widen_replay_all(
    INOUT call idgen_private.widen_call, OUT is_close boolean
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
BEGIN
    is_close := false;
    FOR part IN
        SELECT * FROM idgen_private.widen_parts_of(call)
        WHERE files IS NOT NULL AND built IS NULL AND NOT is_mirrored
    LOOP
        CONTINUE WHEN part.drained IS NULL AND part.files = idgen_private.widen_files(part.rel)
            AND idgen_private.widen_blocks(
                idgen_private.widen_name(call.home, 'log', part.rel)::regclass) = 0;
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
            call.awaited := '{}';
            RETURN;
        ELSIF idgen_private.widen_is_behind(call.home, part) THEN
            PERFORM idgen_private.widen_save(call.home, idgen_private.widen_work_off(call.home, part));
            RETURN;
        END IF;
        PERFORM idgen_private.widen_save(call.home, idgen_private.widen_replay(call.home, part));
    END LOOP;
    is_close := true;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_replay_all IS
    'replays the logs up to the first long one, and tells whether all were short';

-- The steps from twins that are nearly up to date to the end.
--
-- A replay writes a change to the twin later than it was committed, so a snapshot from in between
-- would read an outdated row there. Therefore the writers take over, and the swap waits until every
-- snapshot is younger than the last replay.

CREATE FUNCTION idgen_private.widen_catch_up(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pass record := idgen_private.widen_replay_all(call);
BEGIN
    call := pass.call;
    IF pass.is_close AND call.has_waited THEN
        call.step := 'hand over';
    ELSIF pass.is_close THEN
        -- A long transaction is waited for now, while the writers have less to do.
        call := idgen_private.widen_await(call, idgen_private.widen_locks(call.job), 'ACCESS EXCLUSIVE',
                                          pg_current_xact_id()::xid);
        call.step := 'check';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_catch_up IS 'replays the logs until all are short';

CREATE FUNCTION idgen_private.widen_check_again(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables regclass[] := (call.job).altered;
BEGIN
    call := idgen_private.widen_find_again(call);
    PERFORM idgen_private.widen_check(call.request, call.job, call.home);
    call.step := CASE WHEN (call.job).altered = tables THEN 'level' ELSE 'plan' END;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_check_again IS
    'looks for the blockers and suspects that have come up during the copy';

-- A twin lacks rows while its backlog is worked off, and may do so while it is mirrored.
CREATE FUNCTION idgen_private.widen_level(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    pass record;
BEGIN
    SELECT * INTO part FROM idgen_private.widen_parts(call.home) WHERE is_mirrored LIMIT 1;
    IF FOUND AND EXISTS (SELECT FROM idgen_private.widen_early_views(call.job)) THEN
        PERFORM idgen_private.widen_lock(call, ARRAY[part.rel::regclass], 'SHARE ROW EXCLUSIVE');
        part.is_mirrored := false;
        PERFORM idgen_private.widen_define_capture(call.home, part);
        PERFORM idgen_private.widen_save(call.home, part);
        RETURN;
    END IF;
    pass := idgen_private.widen_replay_all(call);
    call := pass.call;
    IF pass.is_close THEN
        call.step := 'fill views';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_level IS
    'makes the twins whole, for materialized views to read';

CREATE FUNCTION idgen_private.widen_fill_views(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    -- The rollback gives back the locks that printing a view takes on its tables.
    BEGIN
        call.view_ddl := ARRAY(SELECT idgen_private.widen_view_ddl(call.job, call.home));
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    PERFORM idgen_private.widen_drop_relations(call.home, '{v,m}');
    PERFORM idgen_private.widen_make_room(call.home, NULL, relnamespace, relowner)
    FROM idgen_private.widen_early_views(call.job) JOIN pg_class ON oid = rel;
    FOREACH statement IN ARRAY call.view_ddl LOOP
        -- The functions in a view's query often rely on search_path.
        EXECUTE CASE WHEN statement LIKE 'REFRESH %'
                     THEN format('SELECT set_config(''search_path'', %L, true); %s; '
                                 'SET LOCAL search_path = pg_catalog, pg_temp',
                                 (call.request).callers_path, statement)
                     ELSE statement END;
    END LOOP;
    call.has_waited := true;
    call.step := 'catch up';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_fill_views IS 'makes and fills the twins of materialized views';

CREATE FUNCTION idgen_private.widen_hand_over(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    deadline timestamptz;
    was_mirrored boolean;
BEGIN
    -- Each round stops the writers for a moment, which must not go on for good.
    call.hand_overs := call.hand_overs + 1;
    IF call.hand_overs > 100 + cardinality((call.job).altered) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the writes to %s keep getting ahead of the copy', coalesce(
                (SELECT string_agg(rel::text, ', ') FROM idgen_private.widen_inexact(call.home) rel),
                (call.work).table_name)),
            HINT = 'Pause what changes many rows at once, or what swaps the values of a deferrable '
                   'unique constraint. The call needs a few seconds without that.';
    END IF;
    PERFORM idgen_private.widen_lock(call, (call.job).altered, 'SHARE ROW EXCLUSIVE');
    deadline := clock_timestamp() + interval '300 ms';
    call.step := 'settle';
    FOR part IN
        SELECT * FROM idgen_private.widen_parts_of(call) WHERE files IS NOT NULL ORDER BY is_mirrored
    LOOP
        IF clock_timestamp() > deadline THEN
            call.step := 'catch up';
            EXIT;
        END IF;
        CONTINUE WHEN part.is_mirrored AND idgen_private.widen_is_exact(call.home, part);
        part := idgen_private.widen_open(call, part);
        IF part.shape IS NULL THEN
            call.step := 'plan';
            EXIT;
        END IF;
        was_mirrored := part.is_mirrored;
        -- Writers wait for the replay, so it must be expected to end in time. Two entries always do.
        part.is_mirrored := CASE WHEN idgen_private.widen_is_behind(call.home, part) THEN false ELSE
            clock_timestamp() + least(part.pace, 0.1)
                * (idgen_private.widen_entries(call.home, part) - 2) * interval '1 s' < deadline END;
        IF part.is_mirrored THEN
            part := idgen_private.widen_replay(call.home, part);
        ELSE
            call.step := 'catch up';
        END IF;
        IF part.is_mirrored <> was_mirrored THEN
            PERFORM idgen_private.widen_define_capture(call.home, part);
        END IF;
        PERFORM idgen_private.widen_save(call.home, part);
    END LOOP;
    call.barrier := pg_current_xact_id()::xid;
    call.rest := '20 ms';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_hand_over IS
    'stops the writers, replays the rest, and lets them keep the twins up to date from then on';

-- A snapshot may be handed on to a transaction that begins later, so the list is made twice.
CREATE FUNCTION idgen_private.widen_settle(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    call := idgen_private.widen_await(call, '{}', NULL, call.barrier);
    call.step := CASE call.step WHEN 'settle' THEN 'settle again' ELSE 'swap' END;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_settle IS 'waits for the snapshots from before the hand-over';

CREATE FUNCTION idgen_private.widen_is_exact(home name, part idgen_private.widen_part) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry record;
BEGIN
    EXECUTE format('SELECT count(*) > count(files) AS is_logged, min(files) AS files '
                   'FROM (TABLE %s LIMIT 2) AS entry', idgen_private.widen_name(home, 'log', part.rel))
    INTO entry;
    RETURN part.is_mirrored AND NOT entry.is_logged
       AND coalesce(entry.files, part.files) = idgen_private.widen_files(part.rel);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_is_exact IS
    'whether every change since the hand-over has reached the twin in its own transaction';

CREATE FUNCTION idgen_private.widen_inexact(home name) RETURNS SETOF regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel::regclass FROM idgen_private.widen_parts(home) part
    WHERE CASE WHEN files IS NOT NULL THEN idgen_private.widen_is_exact(home, part) IS NOT TRUE END
$$;
COMMENT ON FUNCTION idgen_private.widen_inexact IS 'the tables that need another hand-over';

CREATE FUNCTION idgen_private.widen_is_outdated(call idgen_private.widen_call) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT (rel::oid, idgen_private.widen_shape(call.job, call.home, rel))::text
                 FROM unnest((call.job).altered) rel ORDER BY rel)
           <> ARRAY(SELECT (rel, shape)::text FROM idgen_private.widen_parts(call.home) ORDER BY rel)
        OR ARRAY(SELECT idgen_private.widen_view_ddl(call.job, call.home)) <> call.view_ddl
        OR EXISTS (SELECT FROM idgen_private.widen_table_blockers(call.job, call.home))
$$;
COMMENT ON FUNCTION idgen_private.widen_is_outdated IS 'whether the twins no longer suit the job';

-- All that takes time is done before the locks. Under them, the stamp tells that it still holds.
CREATE FUNCTION idgen_private.widen_swap(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = off AS $$
DECLARE
    job idgen_private.convert_job := call.job;
    stamp text := idgen_private.widen_stamp(job);
    work idgen_private.widen_work := call.work;
    locks regclass[];
    identities regclass[];
    statements text[];
    statement text;
BEGIN
    IF EXISTS (SELECT FROM idgen_private.widen_inexact(call.home)) THEN
        call.step := 'catch up';
        RETURN;
    END IF;
    -- The rollback gives back the locks that reading the definitions takes.
    BEGIN
        call := idgen_private.widen_find_again(call);
        job := call.job;
        IF idgen_private.widen_is_outdated(call) THEN
            call.step := 'plan';
            RETURN;
        END IF;
        statements := ARRAY(SELECT idgen_private.widen_swap_ddl(job, call.home));
        work.table_name := (call.request).tables[1];
        work.after_swap := ARRAY(SELECT later FROM idgen_private.widen_foreign_keys(job)
                                 WHERE (later).tbl IS NOT NULL);
        identities := ARRAY(SELECT seq FROM unnest(job.altered) t, idgen_private.widen_sequences(t)
                            WHERE identity IS NOT NULL);
        locks := idgen_private.widen_locks(job)
                 || ARRAY(SELECT idgen_private.widen_twins(call.home, '{r,p,m}'));
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;

    PERFORM idgen_private.widen_stop_vacuums(call.home);
    PERFORM idgen_private.widen_lock(call, locks, 'ACCESS EXCLUSIVE');
    IF idgen_private.widen_stamp(job) <> stamp
       OR EXISTS (SELECT FROM idgen_private.widen_inexact(call.home)) THEN
        RETURN;
    END IF;
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE coalesce(statement, '');
    END LOOP;
    -- A client that waits for a table finds the new one by its name. One that waits in nextval for
    -- a dropped sequence would fail, so the swap is rolled back and tried again.
    IF EXISTS (SELECT FROM pg_locks WHERE relation = ANY (identities) AND NOT granted) THEN
        RAISE lock_not_available;
    END IF;
    work.tbl := work.table_name::regclass;
    call.work := work;
    call.step := 'validate';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_swap IS 'puts all twins in the place of their tables at once';

CREATE FUNCTION idgen_private.widen_clean_up(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    capture regprocedure;
    is_in_use boolean;
BEGIN
    FOR capture, is_in_use IN
        SELECT oid, oid IN (SELECT tgfoid FROM pg_trigger) FROM pg_proc
        WHERE pronamespace = call.home::regnamespace
    LOOP
        PERFORM idgen_private.widen_drop_capture(call, capture);
        IF is_in_use THEN
            RETURN;
        END IF;
    END LOOP;
    SET LOCAL lock_timeout = 0;
    PERFORM idgen_private.widen_drop_relations(call.home, '{v,m,r,p}');
    PERFORM idgen_private.widen_drop_home(call.home);
    call.step := NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_clean_up IS
    'takes the trigger off one table, or else removes all that is left of the work';

-- The loop that takes the steps, which id_widen and id_widen_abort share.

CREATE FUNCTION idgen_private.widen_notice(message text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A step hides the notices of its DDL.
    level text := current_setting('client_min_messages');
BEGIN
    PERFORM set_config('client_min_messages', current_setting('idgen_widen.client_min_messages'), true);
    RAISE NOTICE '%', message;
    PERFORM set_config('client_min_messages', level, true);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_notice IS 'tells the caller of progress';

CREATE FUNCTION idgen_private.widen_report(INOUT call idgen_private.widen_call, waiting_for integer[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work := call.work;
    is_news boolean;
BEGIN
    work.phase := CASE
        WHEN work.phase = 'aborting' THEN work.phase
        WHEN call.step IN ('plan', 'prepare') THEN 'preparing'
        WHEN call.step = 'copy' THEN 'copying'
        WHEN call.step IN ('index', 'analyze') THEN 'indexing'
        WHEN call.step IN ('validate', 'clean up') THEN 'validating'
        WHEN call.has_waited THEN 'swapping'
        ELSE 'catching up' END;
    work.waiting_for := waiting_for;
    is_news := work.phase IS DISTINCT FROM (call.work).phase;
    call.work := work;
    PERFORM idgen_private.widen_store(call.home, 0, to_jsonb(work));
    IF is_news OR clock_timestamp() > call.reported_at + interval '10 s' THEN
        PERFORM idgen_private.widen_notice(concat(
            work.table_name, ': ', work.phase,
            (SELECT format(', %s of about %s rows', rows_done, rows_total)
             FROM idgen_private.widen_progress(call.home)
             WHERE work.phase = 'copying' AND rows_total > 0),
            (SELECT ', ' || nullif(sum(idgen_private.widen_backlog(call.home, part)), 0)
                    || ' changes behind'
             FROM idgen_private.widen_parts(call.home) part WHERE work.phase = 'catching up'),
            ', waiting for process ' || nullif(array_to_string(waiting_for, ', '), '')));
        call.reported_at := clock_timestamp();
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_report IS 'stores the state, and gives a notice now and then';

CREATE FUNCTION idgen_private.widen_dispatch(call idgen_private.widen_call)
RETURNS idgen_private.widen_call
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE call.step
        WHEN 'plan' THEN idgen_private.widen_plan(call)
        WHEN 'prepare' THEN idgen_private.widen_prepare(call)
        WHEN 'copy' THEN idgen_private.widen_copy(call)
        WHEN 'index' THEN idgen_private.widen_index(call)
        WHEN 'analyze' THEN idgen_private.widen_analyze(call)
        WHEN 'catch up' THEN idgen_private.widen_catch_up(call)
        WHEN 'check' THEN idgen_private.widen_check_again(call)
        WHEN 'level' THEN idgen_private.widen_level(call)
        WHEN 'fill views' THEN idgen_private.widen_fill_views(call)
        WHEN 'hand over' THEN idgen_private.widen_hand_over(call)
        WHEN 'settle' THEN idgen_private.widen_settle(call)
        WHEN 'settle again' THEN idgen_private.widen_settle(call)
        WHEN 'swap' THEN idgen_private.widen_swap(call)
        WHEN 'validate' THEN idgen_private.widen_validate(call)
        WHEN 'clean up' THEN idgen_private.widen_clean_up(call) END
$$;
COMMENT ON FUNCTION idgen_private.widen_dispatch IS 'the steps, in their usual order';

-- The settings keep the SQL that the server prints exact.
CREATE FUNCTION idgen_private.widen_step(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET array_nulls = on
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET default_tablespace = ''
SET lock_timeout = 0
SET jit = off
AS $$
DECLARE
    stored idgen_private.widen_work;
    waiting_for integer[];
    detail text;
    hint text;
BEGIN
    PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    PERFORM set_config('idgen_widen.client_min_messages', current_setting('client_min_messages'), true);
    SET LOCAL client_min_messages = warning;
    SELECT (work).* INTO stored FROM idgen_private.widen_works() WHERE home = call.home;
    IF stored.driver IS DISTINCT FROM (call.work).driver THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('another call has taken over or aborted the widening of %s',
                             (call.work).table_name),
            HINT = format('SELECT * FROM %s() shows whether it goes on.',
                          '@extschema@.id_widen_status');
    END IF;

    PERFORM set_config('lock_timeout',
                       idgen_private.lock_wait_until(clock_timestamp() + call.lock_wait), true);
    SET CONSTRAINTS ALL IMMEDIATE;
    call.rest := '0';
    waiting_for := idgen_private.widen_still_awaited(call);
    BEGIN
        IF waiting_for = '{}' THEN
            call.awaited := '{}';
            call := idgen_private.widen_dispatch(call);
            call.failed_tries := 0;
        ELSE
            call.rest := least(greatest((clock_timestamp() - call.stepped_at) / 4, '5 ms'), '500 ms');
            IF call.step IN ('check', 'hand over') THEN
                call := (idgen_private.widen_replay_all(call)).call;
            END IF;
        END IF;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        IF waiting_for = '{}' THEN
            call := idgen_private.widen_give_way(call);
            waiting_for := idgen_private.widen_still_awaited(call);
            call.awaited := ARRAY(SELECT unnest(call.awaited) EXCEPT SELECT virtualtransaction
                                  FROM pg_locks WHERE mode = 'ShareUpdateExclusiveLock');
        END IF;
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM,
            DETAIL = coalesce(nullif(detail, ''), format('The phase was "%s".', (call.work).phase)),
            HINT = concat_ws(' ', format(
                'The work so far is kept: call again to resume it, or run CALL %s(%L); to give it up.',
                '@extschema@.id_widen_abort', stored.tbl::regclass),
                nullif(replace(hint, 'Nothing was changed. ', ''), ''));
    END;
    IF call.awaited = '{}' THEN
        call.stepped_at := clock_timestamp();
    END IF;
    IF call.step IS NOT NULL THEN
        call := idgen_private.widen_report(call, waiting_for);
    END IF;
    PERFORM set_config('client_min_messages', current_setting('idgen_widen.client_min_messages'), true);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_step IS 'takes the next step, unless somebody is in its way';

CREATE FUNCTION idgen_private.widen_rest(call idgen_private.widen_call) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_attend(call.home, takes_turn => false);
    SELECT pg_sleep(extract(epoch FROM call.rest));
$$;
COMMENT ON FUNCTION idgen_private.widen_rest IS 'sleeps between two steps';

-- A procedure that commits can have no SET clause. So these name all that they use with its schema.
CREATE PROCEDURE idgen_private.widen_run(call idgen_private.widen_call)
LANGUAGE plpgsql AS $$
BEGIN
    WHILE call.step IS NOT NULL LOOP
        COMMIT AND CHAIN;
        PERFORM idgen_private.widen_rest(call);
        COMMIT AND CHAIN;
        call := idgen_private.widen_step(call);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE idgen_private.widen_run IS 'takes steps to the end, each in a transaction';

-- COMMIT fails in a function as it does in a caller's transaction. Where only an EXCEPTION clause
-- stands in its way, the server gives another message.
CREATE FUNCTION idgen_private.widen_need_commits(commit_error text, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    COMMIT;
EXCEPTION WHEN invalid_transaction_termination THEN
    IF SQLERRM = commit_error THEN
        RAISE invalid_transaction_termination USING
            MESSAGE = format('%s commits as it goes, so it cannot run inside a transaction', name),
            HINT = 'Send the CALL by itself, with autocommit on. In a migration tool, turn off the '
                   'transaction of that migration.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_need_commits IS 'refuses a call that may not commit';

CREATE FUNCTION idgen_private.widen_take_over(
    INOUT call idgen_private.widen_call, work idgen_private.widen_work
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    work.driver := gen_random_uuid();
    work.home_oid := call.home::regnamespace;
    work.waiting_for := '{}';
    PERFORM idgen_private.widen_store(call.home, 0, to_jsonb(work));
    call.work := work;
    call.rest := '0';
    call.batch_blocks := 16;
    call.has_waited := false;
    call.awaited := '{}';
    call.failed_tries := 0;
    call.hand_overs := 0;
    call.stepped_at := clock_timestamp();
    call.reported_at := '-infinity';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_take_over IS 'makes this call the one that takes the steps';

-- What a dry run says.

CREATE FUNCTION idgen_private.widen_describe(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH copied AS MATERIALIZED (
        SELECT tbl, coalesce(pg_partition_root(tbl), tbl) AS root, pg_total_relation_size(tbl) AS bytes,
               CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages ELSE 150 END::numeric
               * idgen_private.widen_blocks(tbl) AS rows,
               (SELECT count(*) FROM pg_index WHERE indrelid = tbl) AS indexes,
               (SELECT count(*) FROM unnest(job.columns) WHERE rel = tbl AND is_narrow) AS columns
        FROM unnest(job.rewritten) tbl JOIN pg_class ON oid = tbl
    )
    SELECT 'Widens ' || string_agg(label, ', ') || '.'
    FROM (SELECT label FROM unnest(job.columns) WHERE is_narrow AND NOT is_inherited
          UNION ALL
          SELECT 'sequence ' || idgen_private.widen_narrow_sequences(job)) AS each
    UNION ALL
    SELECT 'preparing: makes an empty copy of each table, and a trigger that logs its changes'
    UNION ALL
    (SELECT format('copying: %s, %s with its indexes', root, pg_size_pretty(sum(bytes)))
     FROM copied GROUP BY root ORDER BY root)
    UNION ALL
    SELECT format('indexing: builds %s indexes, and analyzes', coalesce(sum(indexes), 0)) FROM copied
    UNION ALL
    SELECT 'catching up: replays the log, and waits for long transactions'
    UNION ALL
    SELECT 'swapping: stops all access for a moment, and rebuilds ' || cardinality(job.dependents)
           || ' dependent objects'
    UNION ALL
    SELECT format('validating: checks %s foreign keys', cardinality(job.foreign_keys))
    UNION ALL
    -- Each row gains a ctid, an index entry for that, and at most 8 bytes for each widened column.
    SELECT format('Needs about %s of free disk space, and writes up to twice as much WAL.',
           pg_size_pretty(ceil(
               coalesce(sum(bytes + rows * (32 + 8 * columns)), 0)
               + (SELECT coalesce(sum(pg_total_relation_size(rel)), 0) FROM unnest(job.dependents)
                  WHERE kind = 'materialized view'))))
    FROM copied
$$;
COMMENT ON FUNCTION idgen_private.widen_describe IS 'the notices of a dry run';

-- The procedure, and the checks of its call.

CREATE FUNCTION idgen_private.widen_begin(
    tbl regclass, col name, also text[], accept text[], lock_wait interval, pause interval,
    dry_run boolean, callers_path text, OUT call idgen_private.widen_call
)
LANGUAGE plpgsql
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
    work idgen_private.widen_work;
    line text;
    warning idgen_private.convert_finding;
BEGIN
    IF num_nulls(tbl, col, lock_wait, pause, dry_run) > 0 THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'tbl, col, lock_wait, pause and dry_run must not be NULL',
            HINT = 'Name the table and its key, and leave out what you do not need.';
    ELSIF lock_wait NOT BETWEEN '1 ms' AND '1 min' OR pause NOT BETWEEN '0' AND '1 min' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('lock_wait is %s, and pause is %s', lock_wait, pause),
            HINT = 'Give lock_wait from 1 ms to 1 min, and pause from 0 to 1 min, each with its unit.';
    END IF;
    request := idgen_private.convert_key_request(tbl, col, also, accept, callers_path);
    call.home := (SELECT home FROM idgen_private.widen_works() w WHERE w.tbl = widen_begin.tbl);
    IF call.home IS NOT NULL AND NOT dry_run THEN
        PERFORM idgen_private.widen_authorize(call.home);
        PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    END IF;

    SELECT (w.work).* INTO work FROM idgen_private.widen_works() w WHERE home = call.home;
    IF NOT FOUND THEN
        call.home := NULL;
    ELSIF work.founder <> (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = tbl) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the unfinished widening of %s is not that of its present owner', tbl),
            HINT = format('Run CALL %s(%L); first.', '@extschema@.id_widen_abort', tbl);
    ELSIF idgen_private.widen_column_of(tbl, work) <> request.keys[1] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the widening of %s.%I is unfinished', tbl,
                             idgen_private.widen_column_of(tbl, work)),
            HINT = format('Run CALL %s(%L, %L); first, or call id_widen_abort.', '@extschema@.id_widen',
                          tbl, idgen_private.widen_column_of(tbl, work));
    END IF;
    -- A second call need not repeat the lists.
    IF request.also_tables IS NOT NULL THEN
        work.also := ARRAY(
            SELECT label FROM unnest(request.also_tables, request.also_columns) AS each (rel, name),
                              idgen_private.convert_describe_column(rel, name));
    END IF;
    work.accept := ARRAY(SELECT DISTINCT unnest(accept || work.accept));
    request := idgen_private.convert_key_request(tbl, col, work.also, work.accept, callers_path);
    request.dry_run := dry_run;
    request.call := concat(format('CALL %s(%L, %L', '@extschema@.id_widen', tbl, request.keys[1]),
                           ', lock_wait => ' || quote_literal(nullif(lock_wait, '200 ms')),
                           ', pause => ' || quote_literal(nullif(pause, '0')),
                           CASE WHEN dry_run THEN ', dry_run => true' END);
    call.request := request;
    call.attnums := ARRAY(
        SELECT attnum
        FROM unnest(request.tables || request.also_tables, request.keys || request.also_columns)
             WITH ORDINALITY AS each (rel, name, place)
        JOIN pg_attribute ON (attrelid, attname) = (rel, name) ORDER BY place);
    call.lock_wait := lock_wait;
    call.pause := pause;
    call.job := idgen_private.widen_find(request);

    IF work.after_swap IS NULL THEN
        IF call.home IS NULL AND (call.job).altered = '{}'
           AND NOT EXISTS (SELECT FROM idgen_private.widen_narrow_sequences(call.job)) THEN
            RAISE NOTICE '% is bigint already, with its sequence and all that references it',
                         request.subject;
            RETURN;
        END IF;
        FOR warning IN SELECT * FROM idgen_private.widen_check(request, call.job, call.home) LOOP
            RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        END LOOP;
    END IF;
    IF dry_run THEN
        FOR line IN
            SELECT idgen_private.widen_describe(call.job) WHERE work.after_swap IS NULL
            UNION ALL
            SELECT format('validating: foreign key %I of %s', key.name, key.tbl)
            FROM unnest(work.after_swap) key
        LOOP
            RAISE NOTICE '%', line;
        END LOOP;
        RETURN;
    END IF;

    IF current_setting('statement_timeout') <> '0' THEN
        RAISE WARNING 'statement_timeout will cancel this call after %',
                      current_setting('statement_timeout')
            USING HINT = 'A second call resumes the work. Run SET statement_timeout = 0 before it.';
    END IF;
    call.home := idgen_private.widen_make_room(call.home, tbl);
    work.tbl := tbl;
    work.table_name := tbl;
    work.col := request.keys[1];
    work.attnum := call.attnums[1];
    work.phase := CASE WHEN work.after_swap IS NULL THEN 'preparing' ELSE 'validating' END;
    call.step := CASE WHEN work.after_swap IS NULL THEN 'plan' ELSE 'validate' END;
    call := idgen_private.widen_take_over(call, work);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_begin IS
    'checks a call of id_widen, and gives it with its first step, if it has anything to do';

CREATE PROCEDURE @extschema@.id_widen(
    tbl regclass,
    col name,
    also text[] DEFAULT '{}',
    accept text[] DEFAULT '{}',
    lock_wait interval DEFAULT '200 ms',
    pause interval DEFAULT '0',
    dry_run boolean DEFAULT false
)
LANGUAGE plpgsql AS $$
DECLARE
    call idgen_private.widen_call;
BEGIN
    IF NOT dry_run THEN
        BEGIN
            COMMIT;
        EXCEPTION WHEN invalid_transaction_termination THEN
            PERFORM idgen_private.widen_need_commits(SQLERRM, 'id_widen');
        END;
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    call := idgen_private.widen_begin(tbl, col, also, accept, lock_wait, pause, dry_run,
                                      pg_catalog.current_setting('search_path'));
    IF call.step IS NOT NULL THEN
        CALL idgen_private.widen_run(call);
        RAISE NOTICE '% is bigint now', (call.request).subject;
    END IF;
END
$$;
COMMENT ON PROCEDURE @extschema@.id_widen(
    regclass, name, text[], text[], interval, interval, boolean
) IS
    'makes a key, its sequence and all columns that reference it bigint while the tables are in use; '
    'a second call resumes the work';

-- Before the swap, an abort only removes the working objects. After it, the foreign keys are still
-- validated first, since nothing else would.

CREATE FUNCTION idgen_private.widen_begin_abort(tbl regclass, OUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work;
BEGIN
    call.home := (SELECT home FROM idgen_private.widen_works() w WHERE w.tbl = widen_begin_abort.tbl);
    IF call.home IS NOT NULL THEN
        PERFORM idgen_private.widen_authorize(call.home);
        PERFORM idgen_private.widen_attend(call.home, takes_turn => true);
    END IF;
    SELECT (w.work).* INTO work FROM idgen_private.widen_works() w WHERE home = call.home;
    IF NOT FOUND THEN
        RAISE NOTICE 'no widening of % is unfinished', tbl
            USING HINT = format('SELECT * FROM %s() lists those that are.',
                                '@extschema@.id_widen_status');
        RETURN;
    END IF;
    IF work.after_swap IS NOT NULL THEN
        RAISE NOTICE '% is widened already, and stays so', work.table_name;
    END IF;
    work.phase := 'aborting';
    call.lock_wait := '200 ms';
    call.step := CASE WHEN work.after_swap IS NULL THEN 'clean up' ELSE 'validate' END;
    call := idgen_private.widen_take_over(call, work);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_begin_abort IS
    'a call of id_widen_abort with its first step, if it has anything to do';

CREATE PROCEDURE @extschema@.id_widen_abort(tbl regclass)
LANGUAGE plpgsql AS $$
DECLARE
    call idgen_private.widen_call;
BEGIN
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        PERFORM idgen_private.widen_need_commits(SQLERRM, 'id_widen_abort');
    END;
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    call := idgen_private.widen_begin_abort(tbl);
    CALL idgen_private.widen_run(call);
END
$$;
COMMENT ON PROCEDURE @extschema@.id_widen_abort(regclass) IS
    'removes all that an unfinished id_widen has made; tables that are widened already stay so';

-- How far a widening has come, for any role.

CREATE FUNCTION idgen_private.widen_progress(home name)
RETURNS TABLE (rows_done bigint, rows_total bigint)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(sum(rows_done), 0)::bigint,
           coalesce(sum(CASE WHEN next_block >= end_block THEN rows_done
                             WHEN rows_estimate > rows_done OR next_block <= 0 THEN rows_estimate
                             ELSE rows_done::numeric * end_block / next_block END), 0)::bigint
    FROM idgen_private.widen_parts(home)
$$;
COMMENT ON FUNCTION idgen_private.widen_progress IS 'the rows that are copied, and an estimate of all';

-- Counting a long log would hold up the work. Only its owner reads it at all, since that role
-- could have put a view with its own code in its place.
CREATE FUNCTION idgen_private.widen_backlog(home name, part idgen_private.widen_part) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    log oid := (SELECT oid FROM pg_class
                WHERE relnamespace = to_regnamespace(home) AND relname = 'log_' || part.rel);
    backlog oid := (SELECT oid FROM pg_class
                    WHERE relnamespace = to_regnamespace(home) AND relname = 'backlog_' || part.rel);
    entries bigint := pg_stat_get_live_tuples(log);
BEGIN
    IF idgen_private.widen_blocks(log) <= idgen_private.widen_short_blocks()
       AND (SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = log) = current_user THEN
        entries := idgen_private.widen_entries(home, part);
    END IF;
    -- A block holds 185 entries, and a backlog is read twice.
    RETURN entries + coalesce(185 * (idgen_private.widen_blocks(backlog) - part.drained / 2), 0);
EXCEPTION WHEN lock_not_available OR syntax_error_or_access_rule_violation OR invalid_schema_name THEN
    RETURN entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_backlog IS 'about how many changes a twin still lacks';

CREATE FUNCTION @extschema@.id_widen_status()
RETURNS TABLE (
    tbl regclass, phase text, rows_done bigint, rows_total bigint, backlog bigint,
    waiting_for integer[], pid integer
)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT tbl, (work).phase, rows_done, rows_total,
           (SELECT coalesce(sum(idgen_private.widen_backlog(home, part)), 0)::bigint
            FROM idgen_private.widen_parts(home) part),
           ARRAY(SELECT DISTINCT unnest((work).waiting_for || pg_blocking_pids(worker))
                 FROM unnest(workers) worker ORDER BY 1),
           workers[1]
    FROM idgen_private.widen_works(), idgen_private.widen_progress(home),
         idgen_private.widen_workers(home) workers
    ORDER BY tbl
$$;
COMMENT ON FUNCTION @extschema@.id_widen_status() IS
    'each unfinished id_widen with its phase, its progress, the processes that it waits for, and its '
    'own, which is NULL if it has been stopped';


-- id_partition, in stages.

-- A table gives its key, and a time gives a place among that key's values. id_expire uses this too.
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

-- `every` and `ahead` give the periods that need a partition.
-- Periods of time. The arithmetic is in UTC, which id_partition sets as the time zone.

CREATE FUNCTION idgen_private.partition_months(every interval) RETURNS numeric
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT extract(year FROM every) * 12 + extract(month FROM every)
$$;
COMMENT ON FUNCTION idgen_private.partition_months IS
    'the years and months of an interval, in months';

CREATE FUNCTION idgen_private.partition_is_aligned(every interval) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    months numeric := idgen_private.partition_months(every);
    seconds numeric := extract(epoch FROM every);
BEGIN
    -- No layout has a tick above a second, so no two periods can start in the same tick.
    IF every NOT BETWEEN interval '1 second' AND interval '100 years' THEN
        RETURN false;
    ELSIF months <> 0 THEN
        RETURN every = date_trunc('month', every) AND (12 % months = 0 OR months % 12 = 0);
    END IF;
    RETURN seconds % 1 = 0 AND (86400 % seconds = 0 OR seconds % 86400 = 0);
END
$$;
COMMENT ON FUNCTION idgen_private.partition_is_aligned IS
    'whether periods of this length fit the clock and the calendar';

CREATE FUNCTION idgen_private.partition_check_intervals(
    every interval, ahead interval, keep interval
) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most_periods CONSTANT integer := 2000;
BEGIN
    IF NOT idgen_private.partition_is_aligned(every) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('periods of %s cannot be aligned to UTC boundaries', every),
            HINT = 'For every, give whole seconds, minutes or hours that divide a day; whole days '
                   'or weeks; 1, 2, 3, 4 or 6 months; or whole years. The longest is 100 years.';
    END IF;
    IF ahead NOT BETWEEN interval '0' AND interval '1000 years'
       OR extract(epoch FROM ahead) > most_periods * extract(epoch FROM every) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('ahead is out of range: %s, with periods of %s', ahead, every),
            HINT = format('It must be from 0 to %s periods, and at most 1000 years.', most_periods);
    END IF;
    IF keep < interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is negative: %s', keep),
            HINT = 'Give how long rows must stay, 0 or more, or NULL to keep them all.';
    ELSIF keep > interval '0' AND keep < least(every, '1 day') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is %s, which is less than both a period and a day', keep),
            HINT = 'Spell out the unit, as in ''90 days'' or ''3 months''. PostgreSQL reads ''90'' '
                   'as seconds and ''3m'' as minutes.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_intervals IS
    'raises unless id_partition can work with these intervals';

CREATE FUNCTION idgen_private.partition_period_start(at timestamptz, every interval)
RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    months numeric := idgen_private.partition_months(every);
    seconds numeric := extract(epoch FROM every);
    first_monday CONSTANT numeric := 4 * 86400;  -- 1970-01-05
    since_monday numeric := floor(extract(epoch FROM at)) - first_monday;
    into_period integer;
BEGIN
    IF months = 0 THEN
        RETURN to_timestamp(first_monday + seconds * floor(since_monday / seconds));
    END IF;
    into_period := (extract(year FROM at) * 12 + extract(month FROM at) - 1) % months;
    RETURN date_trunc('month', at) - make_interval(months => into_period);
END
$$;
COMMENT ON FUNCTION idgen_private.partition_period_start IS
    'the start of the period that holds a time';

CREATE FUNCTION idgen_private.partition_key_times(key idgen_private.partition_key)
RETURNS SETOF timestamptz
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF key.is_uuid THEN
        RETURN NEXT @extschema@.uuid_time(@extschema@.uuid_v7());
    ELSE
        -- Generating an ID would write, and the mark is where IDs go on after a restart.
        RETURN QUERY
        SELECT unnest(ARRAY[last_id_at, mark]) FROM @extschema@.snowflake_status
        WHERE state <> 'failing';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_key_times IS
    'how far the generator has come, which is past the clock after a burst or a step back';

CREATE FUNCTION idgen_private.partition_periods(
    key idgen_private.partition_key, clock timestamptz, every interval, ahead interval
) RETURNS TABLE (start timestamptz, places numrange)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH present (at) AS (
        SELECT clock UNION SELECT at FROM idgen_private.partition_key_times(key) at WHERE at > clock
    ), wanted AS (
        SELECT DISTINCT start
        FROM present, generate_series(idgen_private.partition_period_start(at, every),
                                      greatest(at, at + ahead), every) start
    )
    -- The floors saturate, so a period outside the layout has no keys. The period in which the
    -- layout ends is left open, since an upper bound would shut out the very last key.
    SELECT start, numrange(low, nullif(high, idgen_private.partition_floor(key, 'infinity')))
    FROM wanted,
         idgen_private.partition_floor(key, start) low,
         idgen_private.partition_floor(key, start + every) high
    WHERE low < high
$$;
COMMENT ON FUNCTION idgen_private.partition_periods IS
    'the periods that need a partition, with the places of their keys';

-- The catalog gives the partitions that exist.
-- The partitions that a table has, whoever made them.

CREATE FUNCTION idgen_private.partition_list(key idgen_private.partition_key)
RETURNS TABLE (part regclass, places numrange)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Given no relation, pg_get_expr does not lock the partition.
    SELECT c.oid::regclass, numrange(idgen_private.partition_place(key, bound[1]),
                                     idgen_private.partition_place(key, bound[2]))
    FROM pg_inherits i
    JOIN pg_class c ON c.oid = i.inhrelid
    CROSS JOIN regexp_match(pg_get_expr(c.relpartbound, 0),
                            'FROM [(]''?([^'')]+)''?[)] TO [(]''?([^'')]+)''?[)]') bound
    WHERE i.inhparent = key.tbl AND bound IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.partition_list IS
    'every partition but the default one, with the places of its keys';

CREATE FUNCTION idgen_private.partition_check_snapshot(tbl regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') NOT IN ('repeatable read', 'serializable') THEN
        RETURN;
    END IF;
    -- At these levels a query of the catalog sees it as it was before the lock was granted, while
    -- pg_partition_tree and the DDL see it as it is.
    IF EXISTS (
        SELECT FROM (SELECT * FROM pg_inherits WHERE inhparent = tbl) seen
        FULL JOIN (SELECT relid::oid FROM pg_partition_tree(tbl) WHERE level = 1) actual
            ON relid = inhrelid
        WHERE inhrelid IS NULL OR relid IS NULL AND NOT inhdetachpending
    ) THEN
        RAISE serialization_failure USING
            MESSAGE = format('the partitions of %s have changed since this transaction began', tbl),
            HINT = 'Call id_partition again in a new transaction, or at READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_snapshot IS
    'raises if the transaction sees other partitions than the table has';

CREATE FUNCTION idgen_private.partition_may_read(rel regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT')
           AND NOT row_security_active(oid)
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.partition_may_read IS 'whether the caller can see every row';

CREATE FUNCTION idgen_private.partition_has_row(rel regclass, condition text) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    answer boolean;
BEGIN
    IF idgen_private.partition_may_read(rel) THEN
        EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %s)', rel, condition) INTO answer;
    END IF;
    RETURN answer;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_has_row IS
    'whether a row meets a condition; NULL if the caller cannot see every row';

-- The periods, less what exists, give the statements that make partitions.
-- A new partition's comment tells snowflake_check() how far ahead the table is usually partitioned,
-- so that it can warn soon after the calls have stopped.

CREATE FUNCTION idgen_private.partition_note_ddl(part text, every interval, ahead interval) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('COMMENT ON TABLE %s IS %L;', part,
                  format('id_partition: every %s, ahead %s', every, ahead))
$$;
COMMENT ON FUNCTION idgen_private.partition_note_ddl IS 'the statement that notes how a partition was made';

CREATE FUNCTION idgen_private.partition_noted(part regclass, OUT every interval, OUT ahead interval)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    noted text[] := regexp_match(obj_description(part, 'pg_class'),
                                 '^id_partition: every ([^,]+), ahead ([^,]+)$');
BEGIN
    PERFORM idgen_private.partition_check_intervals(noted[1]::interval, noted[2]::interval, NULL);
    every := noted[1];
    ahead := noted[2];
EXCEPTION WHEN data_exception THEN
    NULL;  -- someone has edited the comment
END
$$;
COMMENT ON FUNCTION idgen_private.partition_noted IS 'what that note says; NULL without one';

-- The statements that make partitions.

CREATE FUNCTION idgen_private.partition_name(
    tbl regclass, start timestamptz, every interval, taken text[]
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
    most_bytes integer := current_setting('max_identifier_length');
    months numeric := idgen_private.partition_months(every);
    seconds numeric := extract(epoch FROM every);
    label text := to_char(start, CASE WHEN months >= 12 THEN 'YYYY'
                                      WHEN months > 0 THEN 'YYYY_MM'
                                      WHEN seconds % 86400 = 0 THEN 'YYYY_MM_DD'
                                      WHEN seconds % 60 = 0 THEN 'YYYY_MM_DD_HH24MI'
                                      ELSE 'YYYY_MM_DD_HH24MISS' END);
    attempt integer := 1;
    stem text;
    suffix text;
    candidate text;
BEGIN
    LOOP
        stem := rel.relname;
        suffix := '_' || label || CASE WHEN attempt > 1 THEN '_n' || attempt ELSE '' END;
        IF octet_length(stem || suffix) > most_bytes THEN
            -- A hash of the whole name keeps apart the tables that differ only in what is cut off.
            suffix := '_' || left(encode(sha256(convert_to(stem, getdatabaseencoding())), 'hex'), 6)
                      || suffix;
            WHILE octet_length(stem || suffix) > most_bytes LOOP
                stem := left(stem, -1);
            END LOOP;
        END IF;
        candidate := format('%s.%I', rel.relnamespace::regnamespace, stem || suffix);
        -- A table brings a type of the same name.
        IF candidate <> ALL (taken)
           AND to_regclass(candidate) IS NULL AND to_regtype(candidate) IS NULL THEN
            RETURN candidate;
        END IF;
        attempt := attempt + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_name IS
    'a free name for a partition of the period, quoted and with its schema';

-- With no policy, row security lets nobody in who names the partition. Copies of the table's
-- policies would stay as they are when those are tightened.
CREATE FUNCTION idgen_private.partition_row_security_ddl(part text, is_forced boolean) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY%s;', part,
                  CASE WHEN is_forced THEN ', FORCE ROW LEVEL SECURITY' END)
$$;
COMMENT ON FUNCTION idgen_private.partition_row_security_ddl IS
    'the statement that closes a partition to all whom its table''s row security binds';

CREATE FUNCTION idgen_private.partition_create_one(
    key idgen_private.partition_key, part text, places numrange
) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- CREATE TABLE ... PARTITION OF would stop all reads and writes of the table, and ATTACH stops
    -- neither. ATTACH adds the indexes, foreign keys and row triggers; the rest is copied here.
    SELECT array_remove(ARRAY[
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
               'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s%s;',
               part, key.tbl, ' USING ' || quote_ident(am.amname),
               ' TABLESPACE ' || quote_ident(space.spcname)),
        -- A query through the table needs no privilege on the partition.
        (SELECT format('REVOKE ALL ON %s FROM %s;', part,
                       string_agg(DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                                  ', '))
         FROM pg_default_acl, aclexplode(defaclacl)
         WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r'
           AND defaclnamespace IN (0, c.relnamespace) AND grantee NOT IN (defaclrole, c.relowner)
         HAVING count(*) > 0),
        (SELECT idgen_private.partition_row_security_ddl(part, bool_or(relforcerowsecurity))
         FROM pg_partition_ancestors(key.tbl) JOIN pg_class above ON above.oid = relid
         WHERE above.relrowsecurity),
        format('ALTER TABLE %s OWNER TO %s;', part, c.relowner::regrole),
        CASE c.relreplident WHEN 'f' THEN format('ALTER TABLE %s REPLICA IDENTITY FULL;', part) END,
        format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s);', key.tbl, part,
               idgen_private.partition_literal(key, lower(places)),
               coalesce(idgen_private.partition_literal(key, upper(places)), 'MAXVALUE'))
    ] || idgen_private.feed_begin_ddl(
        idgen_private.feed_guarded_key(idgen_private.feed_root(key.tbl)), part), NULL)
    FROM pg_class c
    LEFT JOIN pg_am am ON am.oid = c.relam
    LEFT JOIN pg_tablespace space ON space.oid = c.reltablespace
    WHERE c.oid = key.tbl
$$;
COMMENT ON FUNCTION idgen_private.partition_create_one IS 'the statements that make one partition';

CREATE FUNCTION idgen_private.partition_check_default(
    key idgen_private.partition_key, start timestamptz, places numrange
) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table
                      WHERE partrelid = key.tbl);
    condition text := idgen_private.partition_condition(key, key.col, places);
BEGIN
    -- Moving the rows would fire the table's triggers and cascade along its foreign keys, so that
    -- is left to the owner.
    IF idgen_private.partition_has_row(part, condition) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the default partition %s has rows of the period that starts at %s',
                             part, start),
            DETAIL = format('They are those where %s.', condition),
            HINT = 'In one transaction, detach it, call id_partition, move the rows into the table '
                   'and attach it again. See "A default partition" in docs/guides/partitions.md.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_default IS
    'raises if the default partition has rows that belong in a new one';

CREATE FUNCTION idgen_private.partition_create(
    key idgen_private.partition_key, clock timestamptz, every interval, ahead interval
) RETURNS TABLE (part text, statement text)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    covered nummultirange;
    open_part regclass;
    open_places numrange;
    wanted record;
    gap numrange;
    names text[];
BEGIN
    SELECT coalesce(range_agg(places), '{}'), min(p.part::oid) FILTER (WHERE upper_inf(places)),
           range_merge(range_agg(places) FILTER (WHERE upper_inf(places)))
    INTO covered, open_part, open_places
    FROM idgen_private.partition_list(key) p;

    FOR wanted IN
        SELECT * FROM idgen_private.partition_periods(key, clock, every, ahead) ORDER BY start
    LOOP
        IF open_places && wanted.places AND NOT upper_inf(wanted.places) THEN
            RAISE WARNING USING
                ERRCODE = 'object_not_in_prerequisite_state',
                MESSAGE = format('partition %s reaches to MAXVALUE, so no partition can follow it',
                                 open_part),
                HINT = 'Detach it, and attach it again with an upper bound above its keys.';
            open_places := NULL;
        END IF;

        -- Partitions made by hand can leave several gaps in one period.
        names := '{}';
        FOR gap IN SELECT unnest(multirange(wanted.places) - covered) LOOP
            CONTINUE WHEN idgen_private.partition_tidy_bound(key, lower(gap)) >= upper(gap);
            PERFORM idgen_private.partition_check_default(key, wanted.start, gap);
            part := idgen_private.partition_name(key.tbl, wanted.start, every, names);
            names := names || part;
            RETURN QUERY SELECT part, unnest(idgen_private.partition_create_one(key, part, gap)
                                             || idgen_private.partition_note_ddl(part, every, ahead));
        END LOOP;
    END LOOP;

    IF NOT FOUND THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('the layout of %s.%I holds no time from %s to %s',
                             key.tbl, key.col, clock, clock + ahead),
            HINT = format('Check the clock, and the layout: %s.', key.layout);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_create IS
    'the statements that give every key of the coming periods a partition';

-- A publication without publish_via_partition_root sends each partition's rows under that
-- partition's name. A subscription ignores a name that is new to it, until it is refreshed.

CREATE FUNCTION idgen_private.partition_publication_fix(tbl regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format('ALTER PUBLICATION %I SET (publish_via_partition_root = true);',
                             pubname), ' ')
    FROM idgen_private.publications_of(tbl) WHERE NOT pubviaroot
$$;
COMMENT ON FUNCTION idgen_private.partition_publication_fix IS
    'the statements that let subscribers get the rows of new partitions; NULL if they do already';

-- A caller's word that subscriptions are refreshed is kept as a check on a recent partition.
CREATE FUNCTION idgen_private.partition_is_refreshed(tbl regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_inherits JOIN pg_constraint ON conrelid = inhrelid
                   WHERE inhparent = tbl AND conname = 'subscriptions_are_refreshed')
$$;
COMMENT ON FUNCTION idgen_private.partition_is_refreshed IS
    'whether a caller of id_partition has said that the table''s subscriptions are refreshed';

CREATE FUNCTION idgen_private.partition_publication_hint(tbl regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'Run ' || rtrim(idgen_private.partition_publication_fix(tbl), ';') || '. Then refresh each '
           'subscription once: see "Logical replication" in docs/guides/partitions.md. If you refresh them '
           'after each call instead, pass refreshes_subscriptions => true to id_partition.'
$$;
COMMENT ON FUNCTION idgen_private.partition_publication_hint IS
    'what to do about subscribers that miss new partitions; NULL if none does';

CREATE FUNCTION idgen_private.partition_heed_subscribers(
    key idgen_private.partition_key, newest_made text, refreshes_subscriptions boolean
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    remedy text := idgen_private.partition_publication_hint(key.tbl);
    problem text := format('subscribers of %s would miss the rows of each new partition', key.tbl);
    newest regclass;
    is_recorded boolean;
BEGIN
    IF remedy IS NULL THEN
        RETURN NULL;
    END IF;
    newest := (SELECT part FROM idgen_private.partition_list(key) ORDER BY places DESC LIMIT 1);
    is_recorded := idgen_private.partition_is_refreshed(key.tbl);
    IF refreshes_subscriptions THEN
        RETURN 'ALTER TABLE '
               || coalesce(newest_made, CASE WHEN NOT is_recorded THEN newest::text END)
               || ' ADD CONSTRAINT subscriptions_are_refreshed CHECK (true) NOT VALID;';
    ELSIF newest IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = problem, HINT = remedy;
    ELSIF newest_made IS NOT NULL AND NOT is_recorded THEN
        -- Without new partitions, the table's own inserts would fail.
        RAISE WARNING USING
            ERRCODE = 'object_not_in_prerequisite_state', MESSAGE = problem, HINT = remedy;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_heed_subscribers IS
    'refuses or warns where subscribers would miss new partitions; gives the statement that records '
    'refreshes_subscriptions, if one is needed';

-- What exists, and `keep`, give the statements that retire partitions.
-- How old a partition certainly is.
--
-- A clock that has jumped ahead, a layout that was changed by hand and a job that did not run all
-- look alike: the partitions leave a gap in time. So that gap does not count towards `keep`. Nor
-- does the time beside it that no key bears out, since partitions are made ahead of their time.

CREATE FUNCTION idgen_private.partition_edge_time(
    key idgen_private.partition_key, places numrange, direction text
) RETURNS timestamptz
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN idgen_private.partition_may_read(key.tbl) THEN
        idgen_private.partition_time(key, idgen_private.edge_place(key, places, direction)) END
$$;
COMMENT ON FUNCTION idgen_private.partition_edge_time IS
    'the time of the first key of these places in an order; NULL if none can be read';

CREATE FUNCTION idgen_private.partition_cutoff(
    key idgen_private.partition_key, clock timestamptz, every interval, keep interval
) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    present numeric := least(idgen_private.partition_floor(key, clock),
                             idgen_private.layout_largest_id(key.layout));
    past numrange := numrange(idgen_private.partition_floor(key, '-infinity'), present + 1);
    remaining interval := clock - idgen_private.keep_cutoff(clock, keep);
    stretch numrange;
    starts timestamptz;
    ends timestamptz;
BEGIN
    IF remaining = '0' THEN
        RETURN clock;
    END IF;
    -- Each stretch is a run of partitions with no gap. The newest comes first.
    FOR stretch IN
        SELECT unnest(range_agg(numrange(least(low, high), high)) * multirange(past))
        FROM idgen_private.partition_list(key), LATERAL (
            SELECT idgen_private.partition_tidy_bound(key, lower(places * past)),
                   idgen_private.partition_tidy_bound(key, upper(places * past))) AS tidy (low, high)
        WHERE places && past
        ORDER BY 1 DESC
    LOOP
        ends := CASE WHEN stretch @> present THEN clock
                     ELSE idgen_private.partition_edge_time(key, stretch, 'DESC') END;
        CONTINUE WHEN ends IS NULL;
        -- The first partition may have been made at any time within its period.
        starts := idgen_private.partition_time(key, lower(stretch)) + every;
        IF ends - remaining < starts THEN
            starts := least(starts, idgen_private.partition_edge_time(key, stretch, 'ASC'));
        END IF;
        IF ends - remaining >= starts THEN
            RETURN ends - remaining;
        END IF;
        remaining := remaining - greatest(ends - starts, '0');
    END LOOP;
    RETURN '-infinity';
END
$$;
COMMENT ON FUNCTION idgen_private.partition_cutoff IS
    'the time before which keys are certainly older than keep';

-- The statements that retire partitions.

CREATE TYPE idgen_private.partition_retirement AS (part regclass, statements text[]);
COMMENT ON TYPE idgen_private.partition_retirement IS 'a partition, and how it is retired';

-- An error would also undo the new partitions, and in the end inserts would fail.
CREATE FUNCTION idgen_private.partition_warn(subject text, problem text, remedy text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE WARNING USING
        ERRCODE = 'object_not_in_prerequisite_state',
        MESSAGE = format('%s is not retired: %s', subject, problem),
        HINT = coalesce(remedy, 'Each call of id_partition tries again.');
END
$$;
COMMENT ON FUNCTION idgen_private.partition_warn IS 'tells why something old has to stay';

CREATE FUNCTION idgen_private.partition_is_period_start(
    key idgen_private.partition_key, bound numeric, every interval
) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start timestamptz;
BEGIN
    bound := idgen_private.partition_tidy_bound(key, bound);
    -- A long tick can begin before the period whose start it holds.
    start := idgen_private.partition_period_start(idgen_private.partition_time(key, bound), every);
    RETURN bound IN (idgen_private.partition_floor(key, start),
                     idgen_private.partition_floor(key, start + every));
END
$$;
COMMENT ON FUNCTION idgen_private.partition_is_period_start IS
    'whether a bound is the smallest key of a period';

CREATE FUNCTION idgen_private.partition_referrer(key idgen_private.partition_key, places numrange)
RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    referrer regclass;
    condition text;
BEGIN
    -- A foreign key to a partitioned table always includes the partition key. It binds only the
    -- rows in which none of its columns is NULL. DETACH also counts the partition's own rows.
    FOR referrer, condition IN
        SELECT c.conrelid,
               string_agg(CASE WHEN target.attname = key.col
                          THEN idgen_private.partition_condition(key, source.attname, places)
                          ELSE format('%I IS NOT NULL', source.attname) END, ' AND ')
        FROM pg_constraint c
        CROSS JOIN unnest(c.conkey, c.confkey) pair (source_number, target_number)
        JOIN pg_attribute source ON (source.attrelid, source.attnum) = (c.conrelid, source_number)
        JOIN pg_attribute target ON (target.attrelid, target.attnum) = (c.confrelid, target_number)
        WHERE c.contype = 'f' AND c.confrelid = key.tbl
          AND NOT EXISTS (SELECT FROM pg_constraint above
                          WHERE above.oid = c.conparentid AND above.confrelid = key.tbl)
        GROUP BY c.oid, c.conrelid
    LOOP
        IF idgen_private.partition_has_row(referrer, condition) THEN
            RETURN referrer;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_referrer IS
    'a table with rows that refer to keys of these places, among those that the caller can read';

CREATE FUNCTION idgen_private.partition_dependent(part regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(pg_describe_object(d.classid, d.objid, d.objsubid))
    FROM (SELECT ARRAY(SELECT idgen_private.convert_family(part)::oid)) AS tree (family)
    CROSS JOIN pg_class c
    CROSS JOIN LATERAL (VALUES ('pg_class'::regclass, c.oid), ('pg_type', c.reltype))
        AS used (class, id)
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = (used.class, used.id) AND d.deptype = 'n'
    WHERE c.oid = ANY (family)
      -- What belongs to the partition, or to one of its own partitions, is dropped with it.
      AND NOT (d.classid = 'pg_class'::regclass AND d.objid = ANY (family))
      AND NOT EXISTS (SELECT FROM pg_depend own
                      WHERE (own.classid, own.objid) = (d.classid, d.objid)
                        AND own.refclassid = 'pg_class'::regclass AND own.refobjid = ANY (family)
                        AND own.deptype IN ('a', 'i'))
      -- DETACH removes the partition's share of a foreign key to the whole table.
      AND NOT EXISTS (SELECT FROM pg_constraint share
                      WHERE (share.tableoid, share.oid) = (d.classid, d.objid)
                        AND share.conparentid <> 0)
$$;
COMMENT ON FUNCTION idgen_private.partition_dependent IS
    'an object that would stop DROP TABLE of a detached partition, or NULL';

CREATE FUNCTION idgen_private.partition_obstacle(
    key idgen_private.partition_key, part regclass, places numrange, every interval,
    dry_run boolean, drop_old boolean, OUT problem text, OUT remedy text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    not_v7 text := format('NOT (%s)', idgen_private.v7_condition(key));
    -- The time in a name like those that partition_name gives, as YYYYMMDDHH24MISSMS.
    named_start text := (
        SELECT digits || substr('00000101000000000', length(digits) + 1)
        FROM pg_class, replace(substring(relname FROM
            '_(2[0-9]{3}(?:_[0-9]{2}(?:_[0-9]{2}(?:_[0-9]{4,6})?)?)?)(?:_n[0-9]+)?$'
        ), '_', '') AS digits
        WHERE oid = part);
    ends timestamptz := idgen_private.partition_time(key, upper(places));
    culprit text;
BEGIN
    -- The bounds of an earlier layout can read as periods too, and as far older than they are.
    -- snowflake_convert marks such partitions. After a change by hand, only a name can tell.
    IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = part AND conname = 'earlier_layout') THEN
        problem := 'its bounds are of an earlier layout, and do not tell its age';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    IF lower(places) < idgen_private.first_timed_key(key.tbl, key.col, key.layout) THEN
        problem := 'it can hold keys from before a conversion, whose age is unknown';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    -- Midnight in any time zone is the start of a minute in UTC.
    IF EXISTS (SELECT FROM unnest(ARRAY[lower(places), upper(places)]) AS bound
               WHERE NOT idgen_private.partition_is_period_start(key, bound, every)
                 AND NOT idgen_private.partition_is_period_start(key, bound, '1 minute')) THEN
        problem := 'its bounds are not whole minutes or periods, and may be of another layout';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    IF NOT key.is_uuid AND named_start >= to_char(ends, 'YYYYMMDDHH24MISSMS') COLLATE "C" THEN
        problem := format('its name has a date at or after the end of its bounds, %s', ends);
        remedy := 'If the key''s layout has changed, detach it by hand when its rows are old '
                  'enough. Otherwise rename it.';
        RETURN;
    END IF;

    IF (SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = part) THEN
        problem := 'a concurrent detach of it is unfinished';
        remedy := format('Run ALTER TABLE %s DETACH PARTITION %s FINALIZE.', key.tbl, part);
        RETURN;
    END IF;
    IF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = part) THEN
        problem := 'another role owns it';
        remedy := format('Run ALTER TABLE %s OWNER TO %s.', part,
                         (SELECT relowner::regrole FROM pg_class WHERE oid = key.tbl));
        RETURN;
    END IF;

    culprit := CASE WHEN drop_old THEN idgen_private.partition_dependent(part) END;
    IF culprit IS NOT NULL THEN
        problem := format('%s depends on it', culprit);
        remedy := 'Drop that, or point it at the partitioned table.';
        RETURN;
    END IF;

    culprit := idgen_private.partition_referrer(key, places);
    IF culprit IS NOT NULL THEN
        problem := format('rows of %s refer to it', culprit);
        remedy := 'Delete those rows or clear their references first. A detach does not cascade.';
        RETURN;
    END IF;

    -- DETACH looks for references as the caller, and would miss those that row security hides.
    culprit := (SELECT min(conrelid::regclass::text) FROM pg_constraint
                WHERE confrelid = part AND conparentid <> 0 AND row_security_active(conrelid));
    IF culprit IS NOT NULL THEN
        problem := format('row security may hide rows of %s that refer to it', culprit);
        remedy := 'Call id_partition as a role with BYPASSRLS.';
        RETURN;
    END IF;

    -- A random key can fall into any period, however young its row is.
    -- partition_retire_one sees the rows that the table's own row security hides here.
    IF key.is_uuid AND NOT idgen_private.partition_may_read(part)
       AND (dry_run OR NOT row_security_active(key.tbl)) THEN
        problem := 'its keys cannot all be read, to see that they are of version 7';
        remedy := 'Call id_partition as a role that can read every row of it.';
    ELSIF key.is_uuid AND idgen_private.partition_has_row(part, not_v7) THEN
        problem := 'it holds keys that are not of version 7, whose age is unknown';
        remedy := format('Delete or give new keys to the rows where %s, or detach it by hand.',
                         not_v7);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_obstacle IS
    'why an old partition has to stay, and what to do about it; NULLs if it can go';

CREATE FUNCTION idgen_private.partition_retire(
    key idgen_private.partition_key, clock timestamptz, every interval, keep interval,
    dry_run boolean, drop_old boolean
) RETURNS SETOF idgen_private.partition_retirement
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first_kept numeric;
    part regclass;
    places numrange;
    obstacle record;
BEGIN
    -- The lowest key is the floor of every time before the epoch. A partition that starts there is
    -- for the keys from before a conversion.
    FOR part, places IN
        SELECT * FROM idgen_private.partition_list(key) p
        WHERE upper(p.places)
              <= (SELECT idgen_private.partition_floor(key, idgen_private.keep_cutoff(clock, keep)))
          AND lower(p.places) > (SELECT idgen_private.partition_floor(key, '-infinity'))
        ORDER BY p.places
    LOOP
        IF first_kept IS NULL THEN
            first_kept := idgen_private.partition_floor(
                key, idgen_private.partition_cutoff(key, clock, every, keep));
        END IF;
        IF upper(places) > first_kept THEN
            PERFORM idgen_private.partition_warn(
                format('partition %s', part),
                format('it is old only by time that no partition covers, up to %s', clock),
                'Check the clock and the key''s layout. If both are right, this partition and the '
                'later ones go once covered time adds up to keep. id_expire deletes their rows now.');
            RETURN;
        END IF;

        obstacle := idgen_private.partition_obstacle(key, part, places, every, dry_run, drop_old);
        IF obstacle.problem IS NOT NULL THEN
            PERFORM idgen_private.partition_warn(format('partition %s', part), obstacle.problem,
                                                 obstacle.remedy);
            CONTINUE;
        END IF;

        RETURN QUERY
        SELECT part, array_remove(ARRAY[
            -- It would seem empty to its owner: to DETACH's check of references, and in the archive.
            CASE WHEN relforcerowsecurity
                      AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = part)
                 THEN format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', part) END,
            -- DROP alone would be refused if a foreign key refers to the table.
            format('ALTER TABLE %s DETACH PARTITION %s;', key.tbl, part),
            CASE WHEN drop_old
                 THEN format('DROP %sTABLE %s;', CASE relkind WHEN 'f' THEN 'FOREIGN ' END, part)
            END] || ARRAY(SELECT idgen_private.feed_drop_ddl(part) WHERE NOT drop_old), NULL)
        FROM pg_class WHERE oid = part;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_retire IS
    'the statements that detach, and perhaps drop, the partitions that are wholly older than keep';

-- Runs under the locks. Rows and policies may have arrived since the plan was made, so row security is
-- made to raise an error where it would hide a reference from DETACH.
CREATE FUNCTION idgen_private.partition_retire_one(
    key idgen_private.partition_key, retirement idgen_private.partition_retirement
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    subject text := format('partition %s', retirement.part);
    statement text;
BEGIN
    IF key.is_uuid THEN
        -- Unlike a query, a new check sees every row, whatever the snapshot and the row security.
        BEGIN
            EXECUTE format('ALTER TABLE %s ADD CHECK (%s)', retirement.part,
                           idgen_private.v7_condition(key));
            RAISE SQLSTATE 'IDUND';
        EXCEPTION WHEN SQLSTATE 'IDUND' THEN
            NULL;
        END;
    END IF;
    FOREACH statement IN ARRAY retirement.statements LOOP
        EXECUTE statement;
    END LOOP;
EXCEPTION
    WHEN lock_not_available THEN RAISE;
    WHEN check_violation THEN
        PERFORM idgen_private.partition_warn(
            subject, 'it holds keys that are not of version 7, whose age is unknown',
            'Delete those rows or give them new keys, or detach it by hand.');
    WHEN OTHERS THEN PERFORM idgen_private.partition_warn(subject, SQLERRM, NULL);
END
$$;
COMMENT ON FUNCTION idgen_private.partition_retire_one IS
    'retires one partition, or warns and leaves it as it is';

-- The statements are gathered into a plan, which runs under its locks.
-- Plans a call, and runs the plan under its locks.

CREATE TYPE idgen_private.partition_plan AS (
    key idgen_private.partition_key,
    made_for text,  -- see partition_state
    retiring idgen_private.partition_retirement[],
    creating text[]
);
COMMENT ON TYPE idgen_private.partition_plan IS 'what one call of id_partition has to do';

CREATE FUNCTION idgen_private.partition_state(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.partition_check_snapshot(tbl);
    SELECT concat(key, ARRAY(SELECT p FROM idgen_private.partition_list(key) p ORDER BY part),
                  idgen_private.feed_guarded_key(idgen_private.feed_root(tbl)))
    FROM idgen_private.partition_key_of(tbl) AS key
$$;
COMMENT ON FUNCTION idgen_private.partition_state IS 'a table''s key, partitions and guard, as one text';

-- The plan is made in a block that is rolled back, which frees its locks. Two calls that each kept
-- some could wait for each other for good.
CREATE FUNCTION idgen_private.partition_plan_of(
    tbl regclass, every interval, ahead interval, keep interval, dry_run boolean, drop_old boolean,
    refreshes_subscriptions boolean
) RETURNS idgen_private.partition_plan
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    plan idgen_private.partition_plan;
    clock timestamptz;
    newest_made text;
BEGIN
    -- This stops no read or write, but it waits for a call that is under way.
    IF NOT dry_run THEN
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
    END IF;
    plan.made_for := idgen_private.partition_state(tbl);
    plan.key := idgen_private.partition_key_of(tbl);
    clock := clock_timestamp();

    SELECT coalesce(array_agg(statement ORDER BY ordinality), '{}'),
           (array_agg(part ORDER BY ordinality DESC))[1]
    INTO plan.creating, newest_made
    FROM idgen_private.partition_create(plan.key, clock, every, ahead) WITH ORDINALITY;
    plan.creating := array_remove(plan.creating || idgen_private.partition_heed_subscribers(
        plan.key, newest_made, refreshes_subscriptions), NULL);

    plan.retiring := '{}';
    BEGIN
        plan.retiring := ARRAY(
            SELECT r FROM idgen_private.partition_retire(
                plan.key, clock, every, keep, dry_run, drop_old) r);
    EXCEPTION
        WHEN lock_not_available THEN RAISE;
        WHEN OTHERS THEN
            PERFORM idgen_private.partition_warn(format('the past of %s', tbl), SQLERRM, NULL);
    END;
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN plan;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_plan_of IS 'plans a call of id_partition';

-- What DETACH, DROP and ATTACH lock (commands/tablecmds.c). The tables that the foreign keys
-- reference come first and those that reference this one last, the order in which rows are written.
CREATE FUNCTION idgen_private.partition_locks(
    plan idgen_private.partition_plan, OUT relations regclass[], OUT modes text[]
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH linked (turn, rel) AS (
        SELECT 1, confrelid FROM pg_constraint WHERE contype = 'f' AND conrelid = (plan.key).tbl
        UNION
        SELECT 4, conrelid FROM pg_constraint WHERE contype = 'f' AND confrelid = (plan.key).tbl
    ), wanted (turn, rel, mode) AS (
        SELECT turn, rel, 'SHARE ROW EXCLUSIVE' FROM linked
        WHERE rel = (plan.key).tbl OR coalesce(pg_partition_root(rel), rel) = rel
        UNION ALL
        SELECT 2, (plan.key).tbl, 'SHARE UPDATE EXCLUSIVE'
        UNION ALL
        SELECT 3, partdefid, 'ACCESS EXCLUSIVE' FROM pg_partitioned_table
        WHERE partrelid = (plan.key).tbl AND partdefid <> 0
        UNION ALL
        SELECT 3, part, 'ACCESS EXCLUSIVE' FROM unnest(plan.retiring)
    )
    SELECT array_agg(rel::regclass ORDER BY turn, rel),
           array_agg(CASE WHEN cardinality(plan.retiring) > 0 THEN 'ACCESS EXCLUSIVE' ELSE mode END
                     ORDER BY turn, rel)
    FROM wanted
$$;
COMMENT ON FUNCTION idgen_private.partition_locks IS 'the locks that a plan needs';

CREATE FUNCTION idgen_private.partition_check_state(tbl regclass, expected text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF idgen_private.partition_state(tbl) <> expected THEN
        RAISE SQLSTATE 'IDNEW';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_state IS
    'raises IDNEW if a table has changed since its plan was made';

CREATE FUNCTION idgen_private.partition_run(plan idgen_private.partition_plan) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.take_locks(
        relations, modes,
        format('SELECT idgen_private.partition_check_state(%L, %L)', (plan.key).tbl, plan.made_for)
        || ARRAY(SELECT format('SELECT idgen_private.partition_retire_one(%L, %L)', plan.key, r)
                 FROM unnest(plan.retiring) r)
        || plan.creating,
        patience => CASE WHEN cardinality(plan.retiring) > 0 THEN interval '1 minute' END)
    FROM idgen_private.partition_locks(plan)
    WHERE cardinality(plan.retiring) + cardinality(plan.creating) > 0
$$;
COMMENT ON FUNCTION idgen_private.partition_run IS 'takes a plan''s locks, and runs it';

-- The settings after search_path put periods in UTC, and keep statements and messages in one
-- spelling. lock_timeout stays the caller's.
CREATE FUNCTION @extschema@.id_partition(
    tbl regclass,
    every interval,
    ahead interval,
    keep interval DEFAULT NULL,
    dry_run boolean DEFAULT false,
    drop_old boolean DEFAULT false,
    refreshes_subscriptions boolean DEFAULT false
) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET TimeZone = 'UTC'
SET DateStyle = ISO
SET IntervalStyle = postgres
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    missing text := CASE WHEN tbl IS NULL THEN 'tbl'
                         WHEN every IS NULL THEN 'every'
                         WHEN ahead IS NULL THEN 'ahead'
                         WHEN dry_run IS NULL THEN 'dry_run'
                         WHEN drop_old IS NULL THEN 'drop_old'
                         WHEN refreshes_subscriptions IS NULL THEN 'refreshes_subscriptions' END;
    plan idgen_private.partition_plan;
BEGIN
    -- A scheduled job that did nothing in silence would be noticed only when inserts fail.
    IF missing IS NOT NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_partition is NULL', missing),
            HINT = 'Only keep may be NULL.';
    END IF;
    PERFORM idgen_private.partition_check_intervals(every, ahead, keep);
    PERFORM idgen_private.partition_check_table(tbl);

    LOOP
        plan := idgen_private.partition_plan_of(tbl, every, ahead, keep, dry_run, drop_old,
                                                refreshes_subscriptions);
        EXIT WHEN dry_run;
        BEGIN
            PERFORM idgen_private.partition_run(plan);
            EXIT;
        EXCEPTION
            WHEN SQLSTATE 'IDNEW' THEN
                NULL;  -- Someone has changed the table meanwhile, so it needs a new plan.
            WHEN lock_not_available THEN
                IF current_setting('lock_timeout') <> '0' THEN
                    RAISE;
                END IF;
                -- Retiring waits for every reader, and new partitions must not wait with it.
                PERFORM idgen_private.partition_warn(format('the past of %s', tbl), SQLERRM, NULL);
                keep := NULL;
        END;
    END LOOP;

    RETURN QUERY
    SELECT unnest(statements) FROM unnest(plan.retiring)
    WHERE dry_run OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = part)
    UNION ALL
    SELECT unnest(plan.creating);
END
$$;
COMMENT ON FUNCTION @extschema@.id_partition(
    regclass, interval, interval, interval, boolean, boolean, boolean
) IS
    'makes the coming partitions of a table that is partitioned by a Snowflake or v7 key, and '
    'retires old ones; returns the DDL that it ran, or with dry_run would run';


-- Deletes a table's oldest rows by their keys.

CREATE FUNCTION idgen_private.expire_places(key idgen_private.partition_key, cutoff timestamptz)
RETURNS numrange
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT numrange(least(low, high), high)
    FROM least(idgen_private.partition_floor(key, cutoff),
               idgen_private.layout_largest_id(key.layout) + 1.0) AS unrounded,
         round(unrounded) AS high,
         greatest(idgen_private.partition_floor(key, '-infinity'),
                  idgen_private.first_timed_key(key.tbl, key.col, key.layout),
                  -- The converter marks the partitions from before a change of layout.
                  (SELECT max(upper(places))
                   FROM idgen_private.partition_list(key) JOIN pg_constraint ON conrelid = part
                   WHERE conname = 'earlier_layout')) AS low
$$;
COMMENT ON FUNCTION idgen_private.expire_places IS
    'the places of the keys that hold a time, and one before the cutoff';

-- The planner is left no other way to the oldest keys than their index. The statement that comes
-- out names the first and the last of them, so its own plan follows from how many rows it meets.
CREATE FUNCTION idgen_private.expire_statement(
    tbl regclass, keep interval, max_rows bigint, dry_run boolean
) RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_sort = off
SET jit = off
AS $$
DECLARE
    missing text := CASE WHEN tbl IS NULL THEN 'tbl'
                         WHEN keep IS NULL THEN 'keep'
                         WHEN max_rows IS NULL THEN 'max_rows'
                         WHEN dry_run IS NULL THEN 'dry_run' END;
    key idgen_private.partition_key;
    cutoff timestamptz;
    places numrange;
    first_key text;
    last_key text;
BEGIN
    IF missing IS NOT NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_expire is NULL', missing),
            HINT = 'Give it a value.';
    ELSIF keep < interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is negative: %s', keep),
            HINT = 'Give how long rows must stay, as in ''90 days''.';
    ELSIF max_rows < 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('max_rows is negative: %s', max_rows),
            HINT = 'Give the most rows that one call may delete.';
    END IF;

    key := idgen_private.expire_key_of(tbl);
    cutoff := idgen_private.keep_cutoff(now(), keep);
    places := idgen_private.expire_places(key, cutoff);
    IF NOT isempty(places) THEN
        EXECUTE format(
            'WITH oldest AS (SELECT %1$I AS id FROM %2$s WHERE %3$s ORDER BY 1 LIMIT %4$s) '
            'SELECT min(%5$s), max(%5$s) FROM oldest',
            key.col, tbl, idgen_private.timed_condition(key, places), max_rows,
            -- A uuid has no min or max, but its text has the same order.
            CASE WHEN key.is_uuid THEN 'id::text COLLATE "C"' ELSE 'id' END)
        INTO first_key, last_key;
    END IF;
    IF first_key IS NULL THEN
        RETURN 'SELECT 0';
    ELSIF NOT key.is_uuid THEN
        PERFORM idgen_private.expire_check_layout(key, places, cutoff);
    END IF;

    RETURN format(
        'WITH gone AS (%s FROM %s WHERE %3$I OPERATOR(pg_catalog.>=) %4$L '
        'AND %3$I OPERATOR(pg_catalog.<=) %5$L%6$s%7$s) SELECT pg_catalog.count(*) FROM gone',
        CASE WHEN dry_run THEN 'SELECT' ELSE 'DELETE' END, tbl, key.col, first_key, last_key,
        ' AND ' || idgen_private.v7_condition(key), CASE WHEN NOT dry_run THEN ' RETURNING 1' END);
END
$$;
COMMENT ON FUNCTION idgen_private.expire_statement IS
    'the statement that deletes, or only counts, the oldest rows of a table, and gives their number';

-- The two public functions set nothing, so the table's triggers run under the caller's search_path,
-- as in any DELETE.
CREATE FUNCTION @extschema@.id_expire(
    tbl regclass, keep interval, max_rows bigint DEFAULT 100000, dry_run boolean DEFAULT false
) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    deleted pg_catalog.int8;
BEGIN
    EXECUTE idgen_private.expire_statement(tbl, idgen_private.expire_keep(keep), max_rows, dry_run)
    INTO deleted;
    RETURN deleted;
END
$$;
COMMENT ON FUNCTION @extschema@.id_expire(regclass, interval, bigint, boolean) IS
    'deletes the oldest rows whose Snowflake or v7 key is older than keep; returns how many it '
    'deleted, or with dry_run would delete';

-- A literal without a type comes here, where its unit can still be seen.
CREATE FUNCTION @extschema@.id_expire(
    tbl regclass, keep text, max_rows bigint DEFAULT 100000, dry_run boolean DEFAULT false
) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    deleted pg_catalog.int8;
BEGIN
    EXECUTE idgen_private.expire_statement(tbl, idgen_private.expire_keep(keep), max_rows, dry_run)
    INTO deleted;
    RETURN deleted;
END
$$;
COMMENT ON FUNCTION @extschema@.id_expire(regclass, text, bigint, boolean) IS
    'the same with keep as text, which may be under an hour if it spells out its unit';

-- PostgreSQL reads '90' as seconds and '3m' as minutes. Whoever meant days or months would lose
-- nearly every row.

CREATE FUNCTION idgen_private.expire_keep(keep text) RETURNS interval
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(keep) > 1024 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'keep has more than 1,024 bytes',
            HINT = 'Give an interval, as in ''90 days''.';
    ELSIF keep COLLATE "C" ~* '^[[:space:]+@]*[0-9.]+[[:space:]]*m?[[:space:]]*$'
          AND keep::interval <> '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is ambiguous: PostgreSQL reads %L as %s', keep,
                             CASE WHEN keep COLLATE "C" ~* 'm' THEN 'minutes' ELSE 'seconds' END),
            HINT = 'Spell out the unit, as in ''90 days'', ''3 months'' or ''15 minutes''.';
    END IF;
    RETURN keep::interval;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_keep(text) IS
    'an interval from text that spells out its unit';

CREATE FUNCTION idgen_private.expire_keep(keep interval) RETURNS interval
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF keep > '0' AND keep < '1 hour' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is %s, which may have been meant as days or months', keep),
            HINT = format('Spell out the unit, as in ''90 days''. If you do mean less than an hour, '
                          'pass it as text: ''%s seconds''.', trim_scale(extract(epoch FROM keep)));
    END IF;
    RETURN keep;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_keep(interval) IS
    'an interval, unless it is so short that its unit may be a mistake';

-- The key by which id_expire tells a row's age.

CREATE FUNCTION idgen_private.expire_unindexed(tbl regclass, col name) RETURNS regclass
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_partition_root(member), member)
    FROM idgen_private.convert_family(tbl) AS member JOIN pg_class ON oid = member
    WHERE relkind = 'r' AND NOT EXISTS (
        SELECT FROM pg_index
        JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        JOIN pg_opclass ON pg_opclass.oid = indclass[0]
        JOIN pg_am ON pg_am.oid = opcmethod
        WHERE indrelid = member AND attname = col AND indisvalid AND indpred IS NULL
          AND amname = 'btree' AND opcdefault)
    ORDER BY 1 LIMIT 1
$$;
COMMENT ON FUNCTION idgen_private.expire_unindexed IS
    'the table, or one under it, that needs a B-tree which starts with the column; NULL if none does';

CREATE FUNCTION idgen_private.expire_key_of(tbl regclass) RETURNS idgen_private.partition_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys idgen_private.partition_key[];
    key idgen_private.partition_key;
    other regclass;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table', tbl),
            HINT = 'Name the ordinary or partitioned table that holds the key.';
    END IF;

    -- Of several such columns, the one in the primary key counts.
    keys := ARRAY(
        SELECT k FROM idgen_private.timed_columns(tbl) k
        ORDER BY EXISTS (SELECT FROM pg_constraint
                         JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                         WHERE conrelid = k.tbl AND contype = 'p' AND attname = k.col) DESC
        FETCH FIRST ROW WITH TIES);
    IF keys = '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has no key whose default tells how it holds its time', tbl),
            HINT = 'Move an integer key to Snowflake IDs with snowflake_convert, or give a uuid key '
                   'the default uuid_v7(), even if the application supplies every key.';
    ELSIF cardinality(keys) > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has several keys that hold a time: %s', tbl,
                             (SELECT string_agg(quote_ident(col), ', ' ORDER BY col)
                              FROM unnest(keys))),
            HINT = 'Make one of them, and no other, part of the primary key.';
    END IF;
    key := keys[1];

    SELECT d.tbl INTO other
    FROM idgen_private.convert_family(tbl) AS member, idgen_private.key_defaults(member) d
    WHERE member <> key.tbl AND NOT key.is_uuid AND d.col = key.col
      AND (d.layout OPERATOR(@extschema@.=) key.layout) IS NOT TRUE;
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s.%I has another layout than %s.%2$I', other, key.col, tbl),
            HINT = 'Call id_expire on each table under it instead.';
    END IF;

    other := idgen_private.expire_unindexed(tbl, key.col);
    IF other IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('no index starts with %s.%I', other, key.col),
            HINT = format('Run CREATE INDEX ON %s (%I).', other, key.col);
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_key_of IS
    'the one column of a table that tells the age of its rows, or an error';

-- When a default is given another layout by hand, nothing records which keys came before, and those
-- can read as years older than they are. The sign of it is a key that is older than the default, is
-- recent if read in another preset, and is followed by no key until that recent time.
CREATE FUNCTION idgen_private.expire_check_layout(
    key idgen_private.partition_key, places numrange, cutoff timestamptz
) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_old numeric := idgen_private.edge_place(key, places, 'DESC');
    first_kept numeric := idgen_private.edge_place(key, numrange(upper(places), NULL), 'ASC');
    earlier text;
    is_older boolean;
BEGIN
    SELECT min(preset) INTO earlier
    FROM unnest(idgen_private.layout_presets()) AS preset,
         CAST(preset AS @extschema@.snowflake_layout) AS layout
    WHERE last_old > @extschema@.snowflake_floor(cutoff, layout)
      AND last_old <= @extschema@.snowflake_ceil(
          least(clock_timestamp(), idgen_private.partition_time(
              key, least(first_kept, idgen_private.layout_largest_id(key.layout)))) + '1 min',
          layout);
    IF earlier IS NULL OR NOT has_table_privilege(key.tbl, 'SELECT') THEN
        RETURN;
    END IF;
    EXECUTE format('SELECT bool_or(age(xmin) > $1) FROM %s WHERE %I IN ($2, $3)', key.tbl, key.col)
    INTO is_older
    USING (SELECT age(def.xmin) FROM pg_attrdef def
           JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
           WHERE adrelid = key.tbl AND attname = key.col),
          idgen_private.edge_place(key, places, 'ASC')::bigint, last_old::bigint;
    IF is_older THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('key %s of %s seems to be from an earlier default with the layout %s, '
                             'in which it is not old', last_old, key.tbl, earlier),
            DETAIL = 'The statement in the hint spares the keys up to that one for good.',
            HINT = format('Run %s.', rtrim(idgen_private.first_timed_key_ddl(
                       key.tbl, key.col, last_old::bigint + 1), ';'));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_check_layout IS
    'raises if the keys that read as old seem to be recent ones of another layout';

-- id_feed and id_poll. docs/internals.md explains why no row is missed.
--
-- Each edition adds what needs its generator: latest_key for Snowflake IDs, with and without a pair
-- and a layout, and overtake. The stored objects are in state.sql, which the editions include.

-- A default without a pair generates under each connection's own node, and the IDs of two nodes are
-- in no order within a tick, or while one is ahead of the clock. To refuse a second node would fail
-- inserts after a failover to a host with its own number. So that node takes over instead: it first
-- moves past every ID that has been generated, which takes a tick. Connections that use two nodes at
-- once pay that each time they take turns.
--
-- latest_key asks who the writer is before a statement's first key, and again after each key. A key
-- of a former writer was therefore either seen by the hand-over, or is followed by another one.

CREATE FUNCTION idgen_private.feed_is_writer(dc integer, worker integer) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN pg_sequence_last_value('idgen_private.feed_writer') = (dc::bigint << 32) | worker;
COMMENT ON FUNCTION idgen_private.feed_is_writer IS 'whether this node was the last to take over';

CREATE FUNCTION idgen_private.feed_hand_over_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN pg_sequence_last_value('idgen_private.feed_handed_over');
COMMENT ON FUNCTION idgen_private.feed_hand_over_ms IS
    'the time that the writer''s IDs must be beyond, in every layout';

-- A writer comes here once more for each further layout. The time then stays, unless
-- snowflake_reset() has put it out of reach.
CREATE FUNCTION idgen_private.feed_hand_over(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    earlier_ms bigint;
BEGIN
    LOCK idgen_private.feed_turn IN SHARE UPDATE EXCLUSIVE MODE;
    IF idgen_private.feed_is_writer(dc, worker) THEN
        earlier_ms := idgen_private.feed_hand_over_ms();
    ELSE
        PERFORM setval('idgen_private.feed_writer', 0, false);
    END IF;
    PERFORM setval('idgen_private.feed_handed_over',
                   least(earlier_ms, idgen_private.overtake(dc, worker, layout)));
    PERFORM setval('idgen_private.feed_writer', (dc::bigint << 32) | worker);
    -- Rolling the block back frees the lock at once, and does not undo setval.
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_hand_over IS
    'makes a node the writer of the guarded tables whose defaults have no pair';

-- latest_key for a serial or an identity. It reads the sequence, and so leaves no gap in the keys.

-- Until its first nextval, only a query tells where a sequence stands.
CREATE FUNCTION idgen_private.feed_query_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint;
BEGIN
    IF has_sequence_privilege(seq, 'SELECT') THEN
        EXECUTE format('SELECT last_value - (NOT is_called)::integer FROM %s', seq) INTO latest;
    END IF;
    RETURN latest;
EXCEPTION WHEN insufficient_privilege THEN  -- on its schema
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_query_sequence IS
    'the last value that a sequence has given or skipped; NULL without the privileges';

-- A reader needs no privilege on the sequence, and nor does the writer of an identity, who may come
-- through a view or a function. So any role can learn a guarded sequence's last value, as it can the
-- table's count of inserts. A guard counts only if its table's owner may read the sequence.
CREATE FUNCTION idgen_private.feed_read_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = seq AND classid = 'pg_trigger'::regclass
      AND has_sequence_privilege(
          (SELECT relowner FROM pg_class WHERE oid = (
              SELECT tgrelid FROM pg_trigger
              WHERE oid = objid AND tgfoid = 'idgen_private.feed_guard'::regproc)),
          seq, 'SELECT, USAGE')
    LIMIT 1;
    IF FOUND AND has_sequence_privilege(seq, 'SELECT') THEN
        RETURN coalesce(pg_sequence_last_value(seq), idgen_private.feed_query_sequence(seq));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_read_sequence IS
    'a sequence''s last value, if a guard follows that sequence';

CREATE FUNCTION idgen_private.feed_refuse_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = seq) THEN
        RAISE serialization_failure USING
            MESSAGE = 'the sequence of a guarded table has been replaced during this transaction',
            HINT = 'Run the transaction again.';
    END IF;
    RAISE insufficient_privilege USING
        MESSAGE = format('the guard of id_feed may not read sequence %s', seq),
        HINT = format('As its owner, run GRANT SELECT ON SEQUENCE %s TO %I.', seq, current_user);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_sequence IS 'raises for a sequence that cannot be read';

CREATE FUNCTION idgen_private.latest_key(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN coalesce(
        CASE WHEN pg_catalog.has_sequence_privilege(seq, 'SELECT, USAGE')
             THEN pg_catalog.pg_sequence_last_value(seq) END,
        idgen_private.feed_read_sequence(seq), idgen_private.feed_query_sequence(seq),
        idgen_private.feed_refuse_sequence(seq));
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(regclass) IS
    'the last value that a sequence has given or skipped';

-- What the guard's triggers call. All of the work is in their WHEN conditions: those follow a renamed
-- column or sequence, see the row as it is stored, and queue no event. Dumps hold the names and
-- arguments of the functions that triggers.sql writes into them.
--
-- To SET search_path would double the cost of those that run for each row. Their operators are in
-- functions with a RETURN body instead, whose names are bound as they are created.

CREATE FUNCTION idgen_private.feed_guard() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_guard IS 'marks a trigger as part of the guard of id_feed';

-- Outboxes often lock rows by (table's OID, key), so the OID is mixed with the letters "feed".
CREATE FUNCTION idgen_private.feed_lock_class(tbl regclass) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN tbl::integer # 1717921124;
COMMENT ON FUNCTION idgen_private.feed_lock_class IS
    'the first key of the advisory locks that the writers of a table hold';

CREATE FUNCTION idgen_private.feed_root(member regclass) RETURNS regclass
LANGUAGE sql STABLE RETURN coalesce(pg_partition_root(member), member);
COMMENT ON FUNCTION idgen_private.feed_root IS 'the table that a partition belongs to, or the table';

CREATE FUNCTION idgen_private.feed_try_lock(tbl regclass, try integer) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN pg_try_advisory_xact_lock(idgen_private.feed_lock_class(tbl), hashint8(txid_current()) # try);
COMMENT ON FUNCTION idgen_private.feed_try_lock IS
    'takes an advisory lock that is this transaction''s own';

-- Readers wait for this lock. Each transaction has its own, and takes another rather than wait.
CREATE FUNCTION idgen_private.feed_lock(member regclass) RETURNS regclass
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    tbl pg_catalog.regclass := idgen_private.feed_root(member);
    try pg_catalog.int4 := 0;
BEGIN
    WHILE NOT idgen_private.feed_try_lock(tbl, try) LOOP
        try := pg_catalog.int4inc(try);
    END LOOP;
    RETURN tbl;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_lock IS
    'tells readers that this transaction inserts into a table or its partition, and gives the table';

-- A setting holds the floor: 16 digits that stand for the client's statement, and then the key. A
-- rollback to a savepoint takes it back together with the lock.
CREATE FUNCTION idgen_private.feed_floor_name(tbl regclass) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'idgen_feed.floor_' || tbl::oid::text;
COMMENT ON FUNCTION idgen_private.feed_floor_name IS 'the setting that holds a table''s floor';

CREATE FUNCTION idgen_private.feed_floor(tbl regclass) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN nullif(substr(current_setting(idgen_private.feed_floor_name(tbl), true), 17), '')::bigint;
COMMENT ON FUNCTION idgen_private.feed_floor IS 'the key that this statement''s keys must be above';

CREATE FUNCTION idgen_private.feed_statement() RETURNS text
LANGUAGE sql STABLE RETURN encode(timestamptz_send(statement_timestamp()), 'hex');
COMMENT ON FUNCTION idgen_private.feed_statement IS '16 digits that tell one statement from the next';

-- A function or trigger may insert while the outer statement has a key in hand, so the first floor
-- of a client's statement stays. Any floor from under the lock is safe.
CREATE FUNCTION idgen_private.feed_set_floor(setting text, statement text, latest bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN CASE WHEN starts_with(current_setting(setting, true), statement) THEN false
            ELSE set_config(setting, statement || latest::text, true) IS NULL END;
COMMENT ON FUNCTION idgen_private.feed_set_floor IS 'stores a floor unless the statement has one; false';

CREATE FUNCTION idgen_private.feed_begin(tbl regclass, latest bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    setting pg_catalog.text := idgen_private.feed_floor_name(tbl);
    statement pg_catalog.text := idgen_private.feed_statement();
BEGIN
    RETURN idgen_private.feed_set_floor(setting, statement, latest);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_begin IS 'notes where the generator stood as an insert began';

CREATE FUNCTION idgen_private.feed_is_fresh(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN key > idgen_private.feed_floor(tbl) AND key <= latest AND (key # latest) & node_bits = 0;
COMMENT ON FUNCTION idgen_private.feed_is_fresh IS
    'whether the table''s generator has come to a key since the statement began';

CREATE FUNCTION idgen_private.feed_check_key(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN CASE WHEN idgen_private.feed_is_fresh(tbl, key, latest, node_bits) THEN false
                ELSE idgen_private.feed_refuse_key(tbl, key, latest, node_bits) END;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_key IS 'raises if a new key could land behind a cursor';

-- To refuse a subscription's rows would stop it. id_poll refuses such a table instead.
CREATE FUNCTION idgen_private.feed_is_applying() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('session_replication_role') <> 'replica' THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_stat_get_subscription(NULL) WHERE pid = pg_backend_pid());
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_applying IS 'whether this is a subscription''s worker';

-- An update that moves a row to another partition fires the triggers of a delete and an insert.
-- A key that its own statement has just deleted needs no check, since every snapshot has that row once.
CREATE FUNCTION idgen_private.feed_note_name(tbl regclass) RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'idgen_feed.deleted_' || tbl::oid::text;
COMMENT ON FUNCTION idgen_private.feed_note_name IS 'the setting that holds a table''s last deleted key';

CREATE FUNCTION idgen_private.feed_note_delete(tbl regclass, key bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN pg_catalog.set_config(idgen_private.feed_note_name(tbl),
                                 pg_catalog.concat(idgen_private.feed_statement(), key), true) IS NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_note_delete IS 'lets this statement bring a deleted key back';

CREATE FUNCTION idgen_private.feed_is_moved(tbl regclass, key bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN pg_catalog.texteq(pg_catalog.current_setting(idgen_private.feed_note_name(tbl), true),
                             pg_catalog.concat(idgen_private.feed_statement(), key));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_moved IS 'whether this statement has just deleted the key';

CREATE FUNCTION idgen_private.feed_refuse_key(tbl regclass, key bigint, latest bigint, node_bits bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault idgen_private.feed_fault;
BEGIN
    -- A table that has itself become a partition has no readers, until its new table is guarded.
    IF idgen_private.feed_is_applying() OR idgen_private.feed_root(tbl) <> tbl THEN
        RETURN false;
    END IF;
    -- As with a sequence that has been given a cache, the fault may not be the writer's.
    fault := idgen_private.feed_first_fault(tbl, idgen_private.feed_guarded_key(tbl));
    IF fault.problem IS NOT NULL THEN
        PERFORM idgen_private.feed_refuse(format('put key %s into', key), tbl, fault);
    ELSIF idgen_private.feed_floor(tbl) IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the guard of %s cannot tell when key %s was made', tbl, key),
            DETAIL = 'The statement changes a key, or inserts straight into a partition that was added '
                     'by hand.',
            HINT = format('Change no key. For such a partition, run %s as its owner.',
                          idgen_private.feed_call(tbl));
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('key %s of %s %s', coalesce(key::text, 'NULL'), tbl, CASE
            WHEN key IS NULL THEN 'has no place in the order'
            WHEN (key # latest) & node_bits <> 0 THEN 'is not of the table''s node'
            WHEN key > latest THEN 'is ahead of the table''s generator'
            ELSE 'was made before its statement began' END),
        DETAIL = 'id_feed guards this table, since id_poll could miss a row after such a key.',
        HINT = format('Leave the key to its default. If the default has changed, run %s. To load old '
                      'rows, first run SELECT %s(%L, false).', idgen_private.feed_call(tbl),
                      '@extschema@.id_feed', tbl);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_key IS
    'raises the error for a key that is not fresh; false where no poll can be misled by it';

CREATE FUNCTION idgen_private.feed_check_truncate(tbl regclass, latest bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF latest < idgen_private.feed_floor(tbl) AND NOT idgen_private.feed_is_applying() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the keys of %s cannot start again from %s', tbl, latest + 1),
            DETAIL = 'id_feed guards this table, and the new rows would land behind the cursors.',
            HINT = format('Leave out RESTART IDENTITY. If the readers start again too, first run '
                          'SELECT %s(%L, false).', '@extschema@.id_feed', tbl);
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_truncate IS 'raises if TRUNCATE has restarted the sequence';

CREATE FUNCTION idgen_private.feed_check_update(tbl regclass, old_key bigint, new_key bigint)
RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF idgen_private.feed_is_applying() THEN
        RETURN false;
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('key %s of %s cannot be changed to %s', old_key, tbl,
                         coalesce(new_key::text, 'NULL')),
        DETAIL = 'id_feed guards this table, since id_poll would miss the row or return it twice.',
        HINT = 'Delete the row, and insert it again without a key.';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_check_update IS 'raises for an update that changes a key';

-- The key of a feed: the one that a table's defaults offer, and the one that its guard was made for.

CREATE TYPE idgen_private.feed_key AS (
    tbl regclass,
    col name,
    seq regclass,  -- NULL for Snowflake IDs, which have the next two
    layout text,
    pair text      -- as in '1, 3', or '' for the node of the settings
);
COMMENT ON TYPE idgen_private.feed_key IS 'a column and its generator';

CREATE FUNCTION idgen_private.feed_candidates(tbl regclass) RETURNS SETOF idgen_private.feed_key
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
    SELECT $1, col, NULL::regclass, idgen_private.convert_layout_name(layout),
           concat_ws(', ', dc, worker)
    FROM idgen_private.key_defaults(tbl)
    WHERE generator = 'snowflake_next' AND is_whole AND layout IS NOT NULL
      AND node_source <> 'computed'
      AND idgen_private.convert_base_type(idgen_private.convert_type_of($1, attnum)) = 'bigint'::regtype
    UNION ALL
    SELECT tbl, attname, seqrelid::regclass, NULL, NULL
    FROM pg_attribute a LEFT JOIN pg_attrdef def ON (adrelid, adnum) = (attrelid, attnum),
         LATERAL (SELECT objid FROM idgen_private.convert_users(tbl, attnum)
                  WHERE classid = 'pg_class'::regclass AND deptype = 'i'
                  UNION ALL
                  SELECT refobjid FROM idgen_private.convert_references(def.tableoid, def.oid)
                  WHERE refclassid = 'pg_class'::regclass AND CASE attgenerated WHEN '' THEN
                      pg_get_expr(adbin, 0) ~ '^\(*nextval\(''([^'']|'''')*''::regclass\)(\)::\w+)*$' END
                 ) AS used (rel),
         pg_sequence
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND seqrelid = rel
      AND idgen_private.convert_base_type(atttypid) = ANY ('{smallint,integer,bigint}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.feed_candidates IS 'the columns that take their values in order';

-- The bits of tgtype are those of catalog/pg_trigger.h, and 5 is AFTER INSERT FOR EACH ROW. Its
-- condition depends on the column and the sequence, and its arguments are the layout and the pair.
-- The pair is written into SQL, perhaps by another role, so it must be two numbers.
CREATE FUNCTION idgen_private.feed_guarded_key(tbl regclass) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key idgen_private.feed_key;
    arguments text[];
    used record;
BEGIN
    FOR used IN
        SELECT tgargs, refobjid, refobjsubid
        FROM pg_trigger t, LATERAL (SELECT refclassid, refobjid, refobjsubid FROM pg_depend
                                    WHERE classid = 'pg_trigger'::regclass AND objid = t.oid OFFSET 0) d
        WHERE tgrelid = tbl AND tgfoid = 'idgen_private.feed_guard'::regproc AND tgtype = 5
          AND tgparentid = 0 AND refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) <> (tbl, 0)
    LOOP
        IF used.refobjsubid = 0 THEN
            key.seq := used.refobjid;
        ELSE
            arguments := string_to_array(encode(used.tgargs, 'escape'), E'\\000');
            key := (tbl, (pg_identify_object_as_address('pg_class'::regclass, tbl,
                                                        used.refobjsubid)).object_names[3],
                    key.seq, arguments[1], substring(arguments[2] FROM '^(?:[0-9]+, [0-9]+)?$'));
        END IF;
    END LOOP;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_guarded_key IS
    'the key that a table''s own guard checks; NULL if it has none';

-- Readers' cursors are values of the guarded column, so only a caller who names another changes it.
CREATE FUNCTION idgen_private.feed_wanted_key(tbl regclass, named name) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted name := coalesce(
        idgen_private.column_named(tbl, named), (idgen_private.feed_guarded_key(tbl)).col,
        (SELECT attname FROM idgen_private.feed_triggers(tbl)  -- see feed_reminder_ddl
         JOIN pg_attribute ON attrelid = tbl AND attnum = tgattr[0]));
    keys idgen_private.feed_key[] := ARRAY(
        SELECT k FROM idgen_private.feed_candidates(tbl) k WHERE k.col = coalesce(wanted, k.col)
        ORDER BY EXISTS (SELECT FROM pg_constraint
                         JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                         WHERE conrelid = k.tbl AND contype = 'p' AND attname = k.col) DESC
        FETCH FIRST ROW WITH TIES);
BEGIN
    IF keys = '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format(CASE WHEN wanted IS NULL THEN 'table %s has no key that id_poll can follow'
                                  ELSE 'id_poll cannot follow %s.%I' END, tbl, wanted),
            DETAIL = 'It needs a serial, an identity, or a bigint whose whole default is '
                     'snowflake_next with constant arguments.',
            HINT = CASE WHEN wanted IS NULL
                   THEN format('Run ALTER TABLE %s ADD feed_id bigint GENERATED ALWAYS AS IDENTITY.', tbl)
                   ELSE 'Give the column such a default, or name another one in the argument col.' END;
    ELSIF cardinality(keys) > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has several keys that id_poll could follow: %s', tbl,
                             (SELECT string_agg(quote_ident(col), ', ' ORDER BY col)
                              FROM unnest(keys))),
            HINT = format('Name one. For the first, run SELECT %s(%L, col => %L).',
                          '@extschema@.id_feed', tbl, (SELECT min(col) FROM unnest(keys)));
    END IF;
    RETURN keys[1];
END
$$;
COMMENT ON FUNCTION idgen_private.feed_wanted_key IS 'the one key that id_feed would guard, or an error';

-- The DDL of the guard. Partitions get the table's row triggers by themselves, but each needs its own
-- statement trigger. All are enabled ALWAYS, so that session_replication_role lets no key past them.

CREATE FUNCTION idgen_private.feed_triggers(rel regclass) RETURNS SETOF pg_trigger
LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_trigger WHERE tgrelid = rel AND tgfoid = 'idgen_private.feed_guard'::regproc
$$;
COMMENT ON FUNCTION idgen_private.feed_triggers IS 'the guard''s triggers on one table or partition';

CREATE FUNCTION idgen_private.feed_latest_sql(key idgen_private.feed_key) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('idgen_private.latest_key(%s)', concat_ws(
        ', ', quote_literal(key.seq) || '::regclass', nullif(key.pair, ''),
        quote_literal(nullif(key.layout, 'twitter')) || '::@extschema@.snowflake_layout'))
$$;
COMMENT ON FUNCTION idgen_private.feed_latest_sql IS
    'the call that tells where a key''s generator stands';

CREATE FUNCTION idgen_private.feed_node_bits(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_encode(epoch, last.dc, last.worker, 0, layout)
    FROM @extschema@.snowflake_time(0, layout) AS epoch,
         @extschema@.snowflake_decode(@extschema@.snowflake_ceil(epoch, layout), layout) AS last
$$;
COMMENT ON FUNCTION idgen_private.feed_node_bits IS 'the bits of an ID that hold its node';

CREATE FUNCTION idgen_private.feed_trigger_ddl(
    name name, event text, rel text, level text, condition text, arguments text DEFAULT ''
) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Unlike DROP TRIGGER, a replacement stops no reader.
    SELECT ARRAY[
        format('CREATE OR REPLACE TRIGGER %I %s ON %s FOR EACH %s WHEN (%s) '
               'EXECUTE FUNCTION idgen_private.feed_guard(%s);',
               name, event, rel, level, condition, arguments),
        format('ALTER TABLE %s%s ENABLE ALWAYS TRIGGER %I;',
               CASE level WHEN 'STATEMENT' THEN 'ONLY ' END, rel, name)]
$$;
COMMENT ON FUNCTION idgen_private.feed_trigger_ddl IS 'the statements that make one trigger';

-- The lock must be held before the generator is read, and the server works out a call's arguments
-- from left to right (ExecInitFunc in executor/execExpr.c).
CREATE FUNCTION idgen_private.feed_begin_ddl(key idgen_private.feed_key, member text) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_trigger_ddl(
        'id_feed_begin', 'BEFORE INSERT' || CASE WHEN key.seq IS NULL THEN '' ELSE ' OR TRUNCATE' END,
        member, 'STATEMENT',
        format('idgen_private.feed_begin(idgen_private.feed_lock(%L), %s)',
               member, idgen_private.feed_latest_sql(key)))
    WHERE key.tbl IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.feed_begin_ddl IS
    'the statements that let a table or partition take inserts; NULL if there is no guarded key';

CREATE FUNCTION idgen_private.feed_grant_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('GRANT %s TO %s;', privilege, private.nspowner::regrole)
    FROM pg_namespace private, pg_class, LATERAL (VALUES
        ('SELECT ON SEQUENCE ' || key.seq, has_sequence_privilege(private.nspowner, key.seq, 'SELECT')),
        ('USAGE ON SCHEMA ' || relnamespace::regnamespace,
         has_schema_privilege(private.nspowner, relnamespace, 'USAGE')
         OR NOT has_schema_privilege(relnamespace, 'USAGE WITH GRANT OPTION'))
    ) AS needed (privilege, is_settled)
    WHERE nspname = 'idgen_private' AND pg_class.oid = key.seq AND NOT is_settled
$$;
COMMENT ON FUNCTION idgen_private.feed_grant_ddl IS
    'the grants that the plain-SQL edition''s owner needs in feed_read_sequence';

CREATE FUNCTION idgen_private.feed_create_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_grant_ddl(key)
    UNION ALL
    SELECT unnest(idgen_private.feed_begin_ddl(key, member::text))
    FROM idgen_private.convert_family(key.tbl) AS member
    UNION ALL
    SELECT unnest(
        idgen_private.feed_trigger_ddl(
            'id_feed_insert', 'AFTER INSERT', key.tbl::text, 'ROW',
            CASE relkind WHEN 'p' THEN format(
                'CASE WHEN idgen_private.feed_is_moved(%L, NEW.%I) THEN false ELSE %s END',
                key.tbl, key.col, check_key) ELSE check_key END,
            concat_ws(', ', quote_literal(key.layout), quote_literal(key.pair)))
        || idgen_private.feed_trigger_ddl(
            'id_feed_update', 'AFTER UPDATE', key.tbl::text, 'ROW',
            format('CASE WHEN OLD.%2$I IS DISTINCT FROM NEW.%2$I '
                   'THEN idgen_private.feed_check_update(%1$L, OLD.%2$I, NEW.%2$I) END',
                   key.tbl, key.col))
        || CASE WHEN relkind = 'p' THEN idgen_private.feed_trigger_ddl(
            'id_feed_delete', 'AFTER DELETE', key.tbl::text, 'ROW',
            format('idgen_private.feed_note_delete(%L, OLD.%I)', key.tbl, key.col)) END
        || CASE WHEN key.seq IS NOT NULL THEN idgen_private.feed_trigger_ddl(
            'id_feed_truncate', 'AFTER TRUNCATE', key.tbl::text, 'STATEMENT',
            format('idgen_private.feed_check_truncate(%L, %s)', key.tbl, latest)) END)
    FROM pg_class, idgen_private.feed_latest_sql(key) AS latest,
         format('idgen_private.feed_check_key(%L, NEW.%I, %s, %L::bigint)', key.tbl, key.col, latest,
                coalesce(idgen_private.feed_node_bits(key.layout::@extschema@.snowflake_layout), 0)
               ) AS check_key
    WHERE oid = key.tbl
    UNION ALL
    SELECT format('DROP TRIGGER %I ON %s;', tgname, key.tbl) FROM idgen_private.feed_triggers(key.tbl)
    WHERE tgname = 'id_feed_truncate' AND key.seq IS NULL
$$;
COMMENT ON FUNCTION idgen_private.feed_create_ddl IS 'the statements that make or renew a guard';

-- A partition that was detached by hand keeps its statement trigger, and that needs the sequence.
CREATE FUNCTION idgen_private.feed_all_triggers(tbl regclass) RETURNS SETOF pg_trigger
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.*
    FROM (SELECT idgen_private.convert_family(tbl)
          UNION
          SELECT tgrelid
          FROM idgen_private.convert_users((idgen_private.feed_guarded_key(tbl)).seq, 0::smallint)
          JOIN pg_trigger ON (tableoid, oid) = (classid, objid)
          WHERE (idgen_private.feed_guarded_key(idgen_private.feed_root(tgrelid))).tbl IS NULL
         ) AS holder (rel), idgen_private.feed_triggers(rel) t
$$;
COMMENT ON FUNCTION idgen_private.feed_all_triggers IS
    'the guard''s triggers on a table, and on its present and former partitions';

CREATE FUNCTION idgen_private.feed_drop_ddl(tbl regclass) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('DROP TRIGGER %I ON %s;', tgname, tgrelid::regclass)
    FROM idgen_private.feed_all_triggers(tbl) WHERE tgparentid = 0
    ORDER BY tgrelid::regclass::text COLLATE "C", tgname
$$;
COMMENT ON FUNCTION idgen_private.feed_drop_ddl IS 'the statements that take a guard off';

-- Readers' cursors are values of the guarded column. Where the next id_feed could choose another, a
-- trigger that never fires names that column meanwhile.
CREATE FUNCTION idgen_private.feed_reminder_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('CREATE TRIGGER id_feed_update AFTER UPDATE OF %I ON %s FOR EACH STATEMENT '
                  'WHEN (false) EXECUTE FUNCTION idgen_private.feed_guard();', key.col, key.tbl)
    WHERE CASE WHEN key.tbl IS NOT NULL THEN EXISTS (
        SELECT FROM idgen_private.feed_candidates(key.tbl) other WHERE other.col <> key.col) END
$$;
COMMENT ON FUNCTION idgen_private.feed_reminder_ddl IS
    'the statement that keeps the choice of a key while its guard is off';

-- Why a table's rows cannot be read exactly. id_feed, id_poll and snowflake_check() all ask here.

CREATE TYPE idgen_private.feed_fault AS (
    problem text,
    remedy text  -- NULL where it is to call id_feed
);
COMMENT ON TYPE idgen_private.feed_fault IS 'what is wrong with a feed, and what to do about it';

CREATE FUNCTION idgen_private.feed_call(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s(%L)', '@extschema@.id_feed', tbl)
$$;
COMMENT ON FUNCTION idgen_private.feed_call IS 'a call of id_feed, for a hint';

CREATE FUNCTION idgen_private.feed_member_fault(tbl regclass, members oid[])
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member record;
BEGIN
    SELECT oid::regclass AS rel, relkind INTO member FROM pg_class
    WHERE oid = ANY (members) AND (relkind NOT IN ('r', 'p') OR oid <> tbl AND NOT relispartition);
    IF member.relkind = 'f' THEN
        RETURN (format('%s has its rows on another server', member.rel),
                'Read the new rows on that server.'::text);
    ELSIF member.rel = tbl THEN
        RETURN ('it is not a table'::text, 'Name the table that holds the rows.'::text);
    ELSIF FOUND THEN
        RETURN (format('%s inherits from it, and takes none of its triggers', member.rel),
                'Make that table a partition, or a table of its own.'::text);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_member_fault IS
    'a table, or one under it, that no guard can cover';

-- Polls run this and feed_first_fault, so both use few and simple queries, which are planned once.
CREATE FUNCTION idgen_private.feed_source_fault(members oid[], seq regclass)
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    fault idgen_private.feed_fault;
    rel regclass;
BEGIN
    SELECT srrelid INTO rel FROM pg_subscription_rel WHERE srrelid = ANY (members);
    IF FOUND THEN
        RETURN (format('a subscription brings rows from another server to %s', rel),
                'Read the new rows on the publisher.'::text);
    ELSIF seq IS NOT NULL THEN
        SELECT format('its sequence %s %s', seq, CASE
                   WHEN seqcache > 1 THEN format('has a cache of %s', seqcache)
                   WHEN seqcycle THEN 'cycles'
                   WHEN seqincrement < 0 THEN 'counts down'
                   ELSE 'is unlogged, and starts again after a crash' END),
               format('Run ALTER SEQUENCE %s %s.', seq, CASE
                   WHEN seqcache > 1 THEN 'CACHE 1'
                   WHEN seqcycle THEN 'NO CYCLE'
                   WHEN seqincrement < 0 THEN 'INCREMENT 1 NO MAXVALUE'
                   ELSE 'SET LOGGED' END)
        INTO fault FROM pg_sequence, pg_class
        WHERE seqrelid = seq AND oid = seq
          AND (seqcache > 1 OR seqcycle OR seqincrement < 0 OR relpersistence = 'u');
    END IF;
    RETURN fault;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_source_fault IS
    'a subscription or a sequence that gives a table its keys out of order';

CREATE FUNCTION idgen_private.feed_first_fault(tbl regclass, key idgen_private.feed_key)
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    root regclass := pg_partition_root(tbl);
    members oid[] := ARRAY[tbl];
    fault idgen_private.feed_fault;
    trigger record;
    own_triggers integer := 0;
BEGIN
    IF root <> tbl THEN
        RETURN ('it is a partition'::text, format('Guard and poll %s instead: run %s.', root,
                                                   idgen_private.feed_call(root)));
    END IF;
    PERFORM FROM pg_inherits WHERE inhparent = tbl LIMIT 1;
    IF FOUND OR key.tbl IS NULL THEN
        members := ARRAY(SELECT idgen_private.convert_family(tbl)::oid);
        fault := idgen_private.feed_member_fault(tbl, members);
        IF fault IS NOT NULL THEN
            RETURN fault;
        END IF;
    END IF;

    IF idgen_private.convert_in_citus(tbl) THEN
        RETURN ('Citus manages it, so its rows may arrive from other nodes'::text,
                'Keep the feed in a table that Citus does not manage.'::text);
    END IF;
    fault := idgen_private.feed_source_fault(members, key.seq);
    IF fault IS NOT NULL THEN
        RETURN fault;
    END IF;

    -- ENABLE TRIGGER does not bring ALWAYS back, so a trigger that was off for a while shows too.
    FOR trigger IN
        SELECT tgrelid, tgname, tgenabled FROM pg_trigger
        WHERE tgrelid = ANY (members) AND tgfoid = 'idgen_private.feed_guard'::regproc
          AND (tgenabled <> 'A' OR tgrelid = tbl)
    LOOP
        IF trigger.tgenabled <> 'A' THEN
            RETURN (format('its guard %s disabled (trigger %I on %s)',
                           CASE trigger.tgenabled WHEN 'D' THEN 'is' ELSE 'has been' END,
                           trigger.tgname, trigger.tgrelid::regclass), NULL::text);
        END IF;
        own_triggers := own_triggers + 1;
    END LOOP;
    IF own_triggers = 0 THEN
        RETURN ('it has no guard'::text, NULL::text);
    -- A partitioned table also has id_feed_delete, and a key with a sequence id_feed_truncate.
    ELSIF key.tbl IS NULL OR own_triggers < 3 + num_nonnulls(root, key.seq) THEN
        RETURN ('a trigger of its guard has been dropped'::text, NULL::text);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_first_fault IS
    'what the catalog holds against polling a table by a key; NULL if nothing';

-- A restarted sequence, snowflake_reset() or a failover that lost rows can set a generator back. No
-- row can follow the largest bigint, and 0 is where most readers start.
CREATE FUNCTION idgen_private.feed_is_ahead(key idgen_private.feed_key, cursor bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layout @extschema@.snowflake_layout := key.layout;
BEGIN
    IF cursor IS NULL OR cursor IN (0, 9223372036854775807) THEN
        RETURN false;
    ELSIF key.seq IS NOT NULL THEN
        RETURN cursor > idgen_private.latest_key(key.seq);
    ELSIF cursor <= @extschema@.snowflake_ceil(clock_timestamp(), layout) THEN
        RETURN false;
    END IF;
    RETURN cursor > @extschema@.snowflake_ceil(greatest(clock_timestamp(), last_id_at, mark), layout)
    FROM idgen_private.status();
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_ahead IS 'whether new keys would land behind a cursor';

CREATE FUNCTION idgen_private.feed_ahead_fault(key idgen_private.feed_key, cursor bigint)
RETURNS idgen_private.feed_fault
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('key %s is ahead of its %s, so new rows would land behind it', cursor,
                  coalesce('sequence ' || key.seq, 'generator')),
           CASE WHEN key.seq IS NULL
                THEN 'Check that the cursor is a key of this table, and that the clock is right. Give '
                     'new keys to rows from the future, and start their readers again.'
                ELSE format('Run SELECT setval(%L, %s). If rows were inserted since the sequence went '
                            'back, start its readers again from an earlier key.', key.seq, cursor) END
$$;
COMMENT ON FUNCTION idgen_private.feed_ahead_fault IS 'the words for such a cursor or key';

CREATE FUNCTION idgen_private.feed_refuse(verb text, tbl regclass, fault idgen_private.feed_fault)
RETURNS void
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot %s %s: %s', verb, tbl, fault.problem),
        HINT = coalesce(fault.remedy, format('Run %s.', idgen_private.feed_call(tbl)));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse IS 'raises a fault, unless that is NULL';

-- Partitions that were added by hand after id_feed. They have the row triggers, so inserts through
-- the table are as safe as any.

CREATE FUNCTION idgen_private.feed_unprepared_partitions(tbl regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT member FROM idgen_private.convert_family(tbl) AS member
    WHERE member <> tbl  -- 6 is BEFORE INSERT FOR EACH STATEMENT
      AND NOT EXISTS (SELECT FROM idgen_private.feed_triggers(member) WHERE tgtype & 7 = 6)
$$;
COMMENT ON FUNCTION idgen_private.feed_unprepared_partitions IS
    'the partitions that have no statement trigger, and so take no insert that names them';

-- ATTACH PARTITION fires no trigger. It gives the partition its copy of the row trigger, so that
-- copy's row in the catalog tells when it came. id_feed, id_partition and a restore write another of
-- the guard's triggers in the same transaction.
CREATE FUNCTION idgen_private.feed_late_partitions(tbl regclass)
RETURNS TABLE (part regclass, attached_in xid, attached_by cid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    guard CONSTANT regproc := 'idgen_private.feed_guard';
    guarded_in xid := (SELECT xmin FROM pg_trigger WHERE tgrelid = tbl AND tgfoid = guard AND tgtype = 5);
BEGIN
    RETURN QUERY
    SELECT tgrelid::regclass, xmin, cmin FROM pg_trigger AS copy
    WHERE tgrelid = ANY (ARRAY(SELECT idgen_private.convert_family(tbl)::oid))
      AND tgfoid = guard AND tgtype = 5 AND xmin <> guarded_in
      AND xmin IS DISTINCT FROM (SELECT xmin FROM pg_trigger
                                 WHERE tgrelid = copy.tgrelid AND tgfoid = guard AND tgtype & 7 = 6);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_late_partitions IS
    'the partitions that were added by hand since the guard was made';

-- Transaction IDs wrap around, so they are compared by their distance.
CREATE FUNCTION idgen_private.feed_is_earlier(row_xid xid, row_cid cid, other_xid xid, other_cid cid)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN row_xid = other_xid THEN row_cid::text::bigint < other_cid::text::bigint
            ELSE (other_xid::text::bigint - row_xid::text::bigint) & 4294967295 < 2147483648 END;
COMMENT ON FUNCTION idgen_private.feed_is_earlier IS
    'whether a row is from an earlier command of a transaction, or from an older transaction';

-- A key that has passed the guard is above all that the table had at the ATTACH. So the sign of rows
-- that were brought along is an older row at or just above the partition's lowest key. A reader may
-- have no privilege on the partition, so the query goes through the table.
--
-- The sign can be wrong either way. It is absent if all the older rows among those 100 have since
-- been updated or deleted. A row from a transaction that was open during the ATTACH gives it falsely.
--
-- CREATE TABLE ... PARTITION OF brings no rows. Unlike ATTACH, it leaves some column's row in the
-- catalog as old as that of the system column ctid, whose number is -1.
CREATE FUNCTION idgen_private.feed_attached_rows_queries(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT format(
        'SELECT %3$L::pg_catalog.oid FROM (SELECT xmin, cmin FROM %1$s '
        'WHERE %2$I OPERATOR(pg_catalog.>=) (SELECT %2$I FROM %1$s '
        'WHERE tableoid OPERATOR(pg_catalog.=) %3$L AND %4$s ORDER BY 1 LIMIT 1) '
        'ORDER BY %2$I LIMIT 100) AS next WHERE idgen_private.feed_is_earlier(xmin, cmin, %5$L, %6$L)',
        key.tbl, key.col, part::oid, coalesce(pg_get_partition_constraintdef(part), 'true'),
        attached_in, attached_by)
    FROM idgen_private.feed_late_partitions(key.tbl)
    WHERE pg_relation_size(part) > 0 AND NOT EXISTS (
        SELECT FROM pg_attribute own, pg_attribute system
        WHERE own.attrelid = part AND own.attnum > 0 AND system.attrelid = part AND system.attnum = -1
          AND own.xmin = system.xmin AND own.cmin = system.cmin OFFSET 0);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_attached_rows_queries IS
    'for each partition that was attached by hand, a query that gives it if it brought rows along';

-- As id_poll, this leaves search_path to the table's policies.
CREATE FUNCTION idgen_private.feed_attached_with_rows(key idgen_private.feed_key) RETURNS regclass
LANGUAGE plpgsql STABLE AS $$
DECLARE
    query pg_catalog.text;
    part pg_catalog.oid;
BEGIN
    FOR query IN SELECT idgen_private.feed_attached_rows_queries(key) LOOP
        EXECUTE query INTO part;
        EXIT WHEN part IS NOT NULL;
    END LOOP;
    RETURN part;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_attached_with_rows IS
    'a partition whose rows the guard has not seen; NULL if there is none';

CREATE FUNCTION idgen_private.feed_attached_fault(tbl regclass, part regclass)
RETURNS idgen_private.feed_fault
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('partition %s was attached with rows, which may be behind a cursor', part),
           format('Hand those rows to the readers that need them, and then run %s.',
                  idgen_private.feed_call(tbl))
$$;
COMMENT ON FUNCTION idgen_private.feed_attached_fault IS 'the words for such a partition';

CREATE FUNCTION idgen_private.feed_unread_rows_fault(tbl regclass) RETURNS idgen_private.feed_fault
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_attached_fault($1, idgen_private.feed_attached_with_rows(key))
    FROM idgen_private.feed_guarded_key($1) AS key
    WHERE key.tbl IS NOT NULL AND idgen_private.partition_may_read(key.tbl)
$$;
COMMENT ON FUNCTION idgen_private.feed_unread_rows_fault IS
    'a table''s partition that was attached with rows; NULL also if the caller cannot see all rows';

CREATE FUNCTION idgen_private.feed_is_whole(key idgen_private.feed_key) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_guarded_key(key.tbl) IS NOT DISTINCT FROM key
       AND idgen_private.feed_first_fault(key.tbl, key) IS NULL
       AND NOT EXISTS (SELECT FROM idgen_private.feed_late_partitions(key.tbl))
       AND NOT EXISTS (SELECT FROM idgen_private.feed_unprepared_partitions(key.tbl))
       AND NOT EXISTS (SELECT FROM idgen_private.feed_grant_ddl(key))
$$;
COMMENT ON FUNCTION idgen_private.feed_is_whole IS 'whether id_feed has nothing to do for this key';

CREATE FUNCTION idgen_private.feed_plan(tbl regclass, enable boolean, col name) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key idgen_private.feed_key;
    clash text;
BEGIN
    IF NOT enable THEN
        IF EXISTS (SELECT FROM idgen_private.feed_triggers(tbl) WHERE tgparentid <> 0) THEN
            PERFORM idgen_private.feed_refuse('unguard', tbl, idgen_private.feed_first_fault(tbl, NULL));
        END IF;
        RETURN QUERY SELECT idgen_private.feed_drop_ddl(tbl);
        RETURN QUERY SELECT idgen_private.feed_reminder_ddl(idgen_private.feed_guarded_key(tbl));
        RETURN;
    END IF;

    -- A fault of the table itself says more than that it has no key.
    PERFORM idgen_private.feed_refuse('guard', tbl, fault)
    FROM idgen_private.feed_first_fault(tbl, NULL) AS fault WHERE remedy IS NOT NULL;
    key := idgen_private.feed_wanted_key(tbl, col);
    PERFORM idgen_private.feed_refuse('guard', tbl, fault)
    FROM idgen_private.feed_first_fault(tbl, key) AS fault WHERE remedy IS NOT NULL;

    SELECT format('%I ON %s', tgname, member) INTO clash
    FROM idgen_private.convert_family(tbl) AS member JOIN pg_trigger ON tgrelid = member
    WHERE tgname ~ '^id_feed_(begin|insert|update|delete|truncate)$'
          <> (tgfoid = 'idgen_private.feed_guard'::regproc) AND tgparentid = 0;
    IF FOUND THEN
        RAISE duplicate_object USING
            MESSAGE = format('trigger %s is in the way of the guard', clash),
            DETAIL = 'The guard''s triggers, and no others, are named id_feed_begin, id_feed_insert, '
                     'id_feed_update, id_feed_delete and id_feed_truncate.',
            HINT = format('Rename it, or run DROP TRIGGER %s.', clash);
    END IF;
    RETURN QUERY
    SELECT idgen_private.feed_create_ddl(key) WHERE NOT idgen_private.feed_is_whole(key);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_plan IS 'the statements of a call of id_feed, or its error';

-- Runs while the writers are stopped. The rows may be another node's, and so may deleted ones.
CREATE FUNCTION idgen_private.feed_pass_keys(key idgen_private.feed_key) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layout @extschema@.snowflake_layout := key.layout;
    read_latest text := 'SELECT ' || idgen_private.feed_latest_sql(key);
    latest bigint;
    highest bigint;
    has_null boolean;
BEGIN
    EXECUTE read_latest;  -- A clone is refused here, in the words that its inserts would get.
    IF key.pair = '' THEN
        PERFORM idgen_private.overtake(dc, worker, layout) FROM idgen_private.node_from_settings(layout);
    ELSIF key.pair IS NOT NULL THEN
        EXECUTE format('SELECT idgen_private.overtake(%s, $1)', key.pair) USING layout;
    END IF;
    EXECUTE read_latest INTO latest;

    EXECUTE format('SELECT max(%I), $1 AND EXISTS (SELECT FROM %s WHERE %1$I IS NULL) FROM %2$s',
                   key.col, key.tbl)
    INTO highest, has_null
    USING (SELECT NOT attnotnull FROM pg_attribute WHERE attrelid = key.tbl AND attname = key.col);
    IF has_null THEN
        PERFORM idgen_private.feed_refuse('guard', key.tbl, (
            'some of its rows have no key',
            format('Run UPDATE %s SET %I = DEFAULT WHERE %2$I IS NULL.', key.tbl, key.col)));
    ELSIF highest > latest THEN
        PERFORM idgen_private.feed_refuse('guard', key.tbl, idgen_private.feed_ahead_fault(key, highest));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_pass_keys IS
    'makes sure that each new key will be above those of the table';

CREATE FUNCTION idgen_private.feed_warn(key idgen_private.feed_key) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel regclass := idgen_private.feed_attached_with_rows(key);
BEGIN
    IF rel IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('partition %s was attached with rows', rel),
            HINT = 'A reader whose cursor is past their keys must read them by itself.';
    END IF;
    rel := idgen_private.expire_unindexed(key.tbl, key.col);
    IF rel IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('no index starts with %s.%I, so each poll reads the whole table',
                             rel, key.col),
            HINT = format('Run CREATE INDEX ON %s (%I).', rel, key.col);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_warn IS 'tells the caller of id_feed what it cannot fix';

CREATE FUNCTION @extschema@.id_feed(tbl regclass, enable boolean DEFAULT true, col name DEFAULT NULL)
RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = tbl);
    members regclass[] := ARRAY(SELECT idgen_private.convert_family(tbl));
    statements text[];
    statement text;
BEGIN
    IF tbl IS NULL OR enable IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_feed is NULL',
                             CASE WHEN tbl IS NULL THEN 'tbl' ELSE 'enable' END),
            HINT = 'Name a table, and give true or false.';
    ELSIF owner IS NULL THEN
        RAISE undefined_table USING
            MESSAGE = format('no table has the OID %s', tbl), HINT = 'Name the table.';
    ELSIF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', tbl),
            HINT = format('Call id_feed as %s, or as a member of it.', owner);
    ELSIF NOT EXISTS (SELECT FROM idgen_private.feed_plan(tbl, enable, col)) THEN
        RETURN;
    END IF;

    -- This may wait for another call, so it comes before the writers are stopped.
    PERFORM idgen_private.feed_replan(tbl) WHERE enable;
    -- This also waits for the writers that have inserted without the guard.
    PERFORM idgen_private.take_locks(members, array_fill(
        CASE WHEN enable THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END,
        ARRAY[cardinality(members)]));
    statements := ARRAY(SELECT idgen_private.feed_plan(tbl, enable, col));
    IF enable THEN
        PERFORM idgen_private.feed_pass_keys(key), idgen_private.feed_warn(key)
        FROM idgen_private.feed_wanted_key(tbl, col) AS key;
    END IF;
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.id_feed(regclass, boolean, name) IS
    'guards a table so that id_poll misses none of its rows, or takes the guard off; returns the DDL '
    'that it ran';

-- A reader's wait for the transactions that are inserting. It asks for each one's advisory lock, so
-- the server wakes it as that one ends.
--
-- The table's own RowExclusiveLock would also name the writers. But SQL cannot wait for that lock without
-- stopping new writers, so a reader would have to sleep and look again. And pg_sleep lasts an hour longer
-- if the clock steps back by an hour.

CREATE FUNCTION idgen_private.feed_writer_name(class integer, lock_key oid) RETURNS text
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(min('process ' || held.pid), min('prepared transaction ' || quote_literal(gid)),
                    'a transaction')
    FROM pg_locks held
    LEFT JOIN (pg_locks own JOIN pg_prepared_xacts ON transaction = own.transactionid AND own.granted)
        ON own.virtualtransaction = held.virtualtransaction
    WHERE held.locktype = 'advisory' AND held.mode = 'ExclusiveLock'
      AND (held.classid, held.objid, held.objsubid) = (class::oid, lock_key, 2)
$$;
COMMENT ON FUNCTION idgen_private.feed_writer_name IS 'who holds a writer''s lock, for a message';

CREATE FUNCTION idgen_private.feed_is_blocking(writer integer) RETURNS boolean
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE waited_for (pid) AS (
        SELECT writer UNION SELECT unnest(pg_blocking_pids(pid)) FROM waited_for)
    SELECT pg_backend_pid() IN (TABLE waited_for)
$$;
COMMENT ON FUNCTION idgen_private.feed_is_blocking IS
    'whether a process waits for this one, directly or through others';

-- The server might end a deadlock by failing the writer. So the wait is made of parts that are
-- shorter than deadlock_timeout, and between them the reader looks for one and gives way.
CREATE FUNCTION idgen_private.feed_await_writer(tbl regclass, lock_key oid, writer integer) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class CONSTANT integer := idgen_private.feed_lock_class(tbl);
    part CONSTANT interval := greatest(current_setting('deadlock_timeout')::interval / 4, '1 ms');
    remaining interval := nullif(current_setting('lock_timeout')::interval, '0');
BEGIN
    LOOP
        IF pg_blocking_pids(writer) <> '{}' AND idgen_private.feed_is_blocking(writer) THEN
            RAISE deadlock_detected USING
                MESSAGE = format('process %s has inserted into %s, and waits for this transaction',
                                 writer, tbl),
                HINT = 'Poll again in a new transaction, before it locks what writers need.';
        END IF;
        BEGIN
            PERFORM set_config('lock_timeout',
                               ceil(1000 * extract(epoch FROM least(part, remaining)))::text, true);
            PERFORM pg_advisory_xact_lock_shared(class, lock_key::integer);
            RAISE SQLSTATE 'IDUND';  -- The rollback gives back the lock and the setting.
        EXCEPTION
            WHEN SQLSTATE 'IDUND' THEN RETURN;
            WHEN lock_not_available THEN remaining := remaining - part;
        END;
        IF remaining <= '0' THEN
            RAISE lock_not_available USING
                MESSAGE = format('id_poll gave up waiting for %s, which has inserted into %s',
                                 idgen_private.feed_writer_name(class, lock_key), tbl),
                DETAIL = format('lock_timeout is %s.', current_setting('lock_timeout')),
                HINT = 'Poll again with the same cursor. No later row is returned until that '
                       'transaction ends.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_await_writer IS 'waits for one writer, or until lock_timeout';

CREATE FUNCTION idgen_private.feed_await_writers(tbl regclass) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    class oid := idgen_private.feed_lock_class(tbl);
BEGIN
    PERFORM idgen_private.feed_await_writer(tbl, objid, pid) FROM pg_locks
    WHERE classid = class AND locktype = 'advisory' AND objsubid = 2 AND mode = 'ExclusiveLock';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_await_writers IS
    'waits for the transactions that have begun an insert into a table';

CREATE FUNCTION idgen_private.feed_has_written(tbl regclass) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_locks
                   WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'
                     AND relation IN (SELECT idgen_private.convert_family(tbl)::oid))
$$;
COMMENT ON FUNCTION idgen_private.feed_has_written IS 'whether this transaction has written to a table';

-- The statement that calls id_poll has a snapshot from before the wait. If it joins the page to a
-- table, or deletes the page's rows, it would drop a row that has committed since, and its reader would
-- move past that row. So its page ends before the first such row.

-- The text must have one FROM, with id_poll alone in it, and must call nothing that could read a table.
-- A function that takes the row can be called as if it were a column, and one of the users' can be
-- named id_poll too. A statement that this does not recognise only gets a shorter page.
CREATE FUNCTION idgen_private.feed_stands_alone(row_type regtype) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := regexp_replace(lower(current_query() COLLATE "C"),
                                 '\m(?:count|min|max|sum|array_agg)\(', '', 'g');
BEGIN
    IF (query ~ '^[^(]*\mfrom\s+(?:[\w"]+\.)?id_poll\s*\([^()]*\)[^(,]*$'
        AND query !~ '[@#~%^&|?]|\m(?:join|update|merge|table|execute|from\M.*\mfrom)\M') IS NOT TRUE
    THEN
        RETURN false;
    END IF;
    PERFORM FROM pg_proc WHERE proname = 'id_poll'
    UNION ALL
    SELECT FROM pg_depend
    WHERE refclassid = 'pg_type'::regclass AND refobjid = row_type AND classid = 'pg_proc'::regclass
      AND query ~ '\.(?!id_poll)'
    OFFSET 1;
    RETURN NOT FOUND;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_stands_alone IS
    'whether the client''s statement plainly reads id_poll, and no table or function beside it';

-- A volatile function takes a new snapshot for each expression, unless all of that is IMMUTABLE
-- (exec_eval_simple_expr in pl_exec.c). So that marking is what lets this see the caller's snapshot.
-- Its arguments are never constants, so no plan keeps its result.
CREATE FUNCTION idgen_private.feed_keys_of_caller(query text, after bigint, last bigint, max_rows integer)
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    keys pg_catalog.int8[];
BEGIN
    EXECUTE pg_catalog.format('SELECT ARRAY(%s)', query) INTO keys USING after, last, max_rows;
    RETURN keys;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_keys_of_caller IS
    'the keys of a page, as the statement that has called id_poll sees the table';

CREATE FUNCTION idgen_private.feed_last_seen_key(
    query text, after bigint, last bigint, max_rows integer, seen bigint[], OUT key bigint
)
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    EXECUTE pg_catalog.format(
        'SELECT coalesce(pg_catalog.min(key) FILTER (WHERE seen IS NULL) OPERATOR(pg_catalog.-) 1, '
        'pg_catalog.max(key)) FROM (%s) AS page (key) '
        'LEFT JOIN pg_catalog.unnest($4) AS seen ON seen OPERATOR(pg_catalog.=) key', query)
    INTO key USING after, last, max_rows, seen;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_last_seen_key IS
    'where a page must end, so that it has no key but those that were seen';

-- Most polls find nothing new, and the catalog's checks would be most of their cost. PL/pgSQL plans
-- id_poll once for each row type, and the planner then calls these IMMUTABLE functions and keeps their
-- results. It plans again after any DDL on a table that is a regclass constant of the plan
-- (fix_expr_common in optimizer/plan/setrefs.c).
--
-- DDL that commits in the midst of planning can go unnoticed. So a poll that has rows to return
-- relies on no kept key.

CREATE FUNCTION idgen_private.feed_table_of(rows anyelement) RETURNS regclass
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT typrelid FROM pg_type WHERE oid = pg_typeof($1)
$$;
COMMENT ON FUNCTION idgen_private.feed_table_of IS 'the relation of a row type; 0 for another type';

-- Being VOLATILE, this sees the catalog as it is now, but only at READ COMMITTED. A partitioned table
-- gets no key, because DDL on one of its partitions would renew no plan.
CREATE FUNCTION idgen_private.feed_sound_key(tbl regclass) RETURNS idgen_private.feed_key
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT key FROM idgen_private.feed_guarded_key(tbl) AS key
    WHERE pg_partition_root($1) IS NULL AND idgen_private.feed_first_fault($1, key) IS NULL
      AND current_setting('transaction_isolation') = 'read committed'
$$;
COMMENT ON FUNCTION idgen_private.feed_sound_key IS
    'the key of a table that has no partitions and no fault; otherwise NULL';

CREATE FUNCTION idgen_private.feed_planned_key(rows anyelement) RETURNS idgen_private.feed_key
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN idgen_private.feed_sound_key(idgen_private.feed_table_of($1));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_planned_key IS 'feed_sound_key, for the planner to keep';

-- `key` is the one that the plan has kept (planned.sql), or NULL.
CREATE FUNCTION idgen_private.feed_to_read(
    row_type regtype, max_rows integer, tbl regclass, key idgen_private.feed_key
) RETURNS idgen_private.feed_key
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fault idgen_private.feed_fault;
BEGIN
    IF (max_rows >= 0 AND tbl <> 0) IS NOT TRUE THEN
        PERFORM idgen_private.feed_refuse_arguments(row_type, max_rows);
    ELSIF pg_is_in_recovery() THEN
        fault := ('this server is a standby, which cannot see who is inserting', 'Poll on the primary.');
    ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        fault := (format('a transaction at %s cannot see the rows that it has waited for',
                         upper(current_setting('transaction_isolation'))),
                  'Poll in a transaction of its own, after BEGIN ISOLATION LEVEL READ COMMITTED.');
    ELSIF pg_current_xact_id_if_assigned() IS NOT NULL AND idgen_private.feed_has_written(tbl) THEN
        fault := ('this transaction has already written to it',
                  'Poll first and write afterwards, or commit before the next poll.');
    ELSIF key.tbl IS NOT NULL THEN
        fault := idgen_private.feed_source_fault(ARRAY[tbl], key.seq);
    ELSE
        key := idgen_private.feed_guarded_key(tbl);
        fault := idgen_private.feed_first_fault(tbl, key);
    END IF;
    IF fault.problem IS NOT NULL THEN
        PERFORM idgen_private.feed_refuse('poll', tbl, fault);
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_to_read IS 'the key by which id_poll reads, or its error';

-- A partitioned table has no planned key, so it has just been checked.
CREATE FUNCTION idgen_private.feed_confirm(key idgen_private.feed_key) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    present idgen_private.feed_key;
BEGIN
    IF pg_partition_root(key.tbl) IS NOT NULL THEN
        RETURN key;
    END IF;
    present := idgen_private.feed_guarded_key(key.tbl);
    IF present.col <> key.col THEN
        RAISE datatype_mismatch;  -- see feed_refuse_if_changed
    END IF;
    PERFORM idgen_private.feed_refuse('poll', key.tbl, idgen_private.feed_first_fault(key.tbl, present));
    RETURN present;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_confirm IS 'a planned key as the catalog now has it, or the error';

CREATE FUNCTION idgen_private.feed_refuse_arguments(row_type regtype, max_rows integer) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF max_rows IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'argument max_rows of id_poll is NULL', HINT = 'Only after may be NULL.';
    ELSIF max_rows < 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('max_rows is negative: %s', max_rows),
            HINT = 'Give the most rows that one call may return.';
    END IF;
    RAISE wrong_object_type USING
        MESSAGE = format('%s is not the row type of a table', row_type),
        HINT = 'Write the table as a cast, as in id_poll(NULL::outbox, 0).';
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_arguments IS
    'raises the error for bad arguments of id_poll';

-- id_widen replaces the table, and a conversion changes its columns, while a call may be under way.
CREATE FUNCTION idgen_private.feed_refuse_if_changed(row_type regtype, state text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF state = '42804' OR NOT EXISTS (SELECT FROM pg_type WHERE oid = row_type) THEN
        RAISE serialization_failure USING
            MESSAGE = 'the table has changed during this call of id_poll',
            HINT = 'Poll again with the same cursor.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_if_changed IS
    'raises a clear error in the place of one that comes from an outdated row type';

-- This has no SET clause, because the table's policies may rely on the caller's search_path. So each
-- name here is qualified, and no operator is used.
CREATE FUNCTION @extschema@.id_poll(rows anyelement, after bigint, max_rows integer DEFAULT 1000)
RETURNS SETOF anyelement
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    row_type pg_catalog.regtype := pg_catalog.pg_typeof($1);
    key idgen_private.feed_key;
    newer pg_catalog.text;
    last pg_catalog.int8;
    page pg_catalog.text;
    keys pg_catalog.text;
    seen pg_catalog.int8[];
BEGIN
    -- CASE makes a constant of the row type, which planned.sql needs.
    key := idgen_private.feed_to_read(
        row_type, max_rows, idgen_private.feed_table_of(CASE WHEN false THEN $1 END),
        idgen_private.feed_planned_key(CASE WHEN false THEN $1 END));
    newer := pg_catalog.format(
        CASE WHEN after IS NULL THEN 'FROM %s t WHERE t.%I IS NOT NULL'
             ELSE 'FROM %s t WHERE t.%I OPERATOR(pg_catalog.>) $1' END, key.tbl, key.col);
    BEGIN
        IF pg_catalog.pg_partition_root(key.tbl) IS NOT NULL THEN
            PERFORM idgen_private.feed_refuse('poll', key.tbl, idgen_private.feed_attached_fault(
                key.tbl, idgen_private.feed_attached_with_rows(key)));
        END IF;
        EXECUTE pg_catalog.format('SELECT t.%I %s ORDER BY 1 DESC LIMIT 1', key.col, newer)
        INTO last USING after;
        -- The rollback frees the table. DDL would queue behind a reader that waits, and writers
        -- behind the DDL.
        IF last IS NOT NULL THEN
            RAISE SQLSTATE 'IDUND';
        END IF;
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        PERFORM idgen_private.feed_await_writers(key.tbl);
        key := idgen_private.feed_confirm(key);
        -- Without a unique index, a page must not end between two rows of one key.
        page := pg_catalog.format('%s AND t.%I OPERATOR(pg_catalog.<=) $2 ORDER BY t.%2$I '
                                  'FETCH FIRST $3 ROWS WITH TIES', newer, key.col);
        IF NOT idgen_private.feed_stands_alone(row_type) THEN
            keys := pg_catalog.format('SELECT t.%I::pg_catalog.int8 %s', key.col, page);
            seen := idgen_private.feed_keys_of_caller(keys, after, last, max_rows);
            last := idgen_private.feed_last_seen_key(keys, after, last, max_rows, seen);
        END IF;
        RETURN QUERY EXECUTE pg_catalog.concat('SELECT * ', page) USING after, last, max_rows;
    END;
    -- This locks the sequence, so it comes after the wait, and after the lock on the table.
    IF idgen_private.feed_is_ahead(key, greatest(last, after)) THEN
        PERFORM idgen_private.feed_refuse(
            'poll', key.tbl, idgen_private.feed_ahead_fault(key, greatest(last, after)));
    END IF;
EXCEPTION WHEN OTHERS THEN
    PERFORM idgen_private.feed_refuse_if_changed(row_type, SQLSTATE);
    RAISE;
END
$$;
COMMENT ON FUNCTION @extschema@.id_poll(anyelement, bigint, integer) IS
    'the rows of a guarded table above a key, in key order; no row can appear below them later';

-- A prepared call of id_poll depends on no table. It would go on reading one whose name another has
-- taken, and would fail for good after a change of type. Any change of a function renews the plans
-- that call it, and this one changes nothing else.
CREATE FUNCTION idgen_private.feed_replan(tbl regclass) RETURNS void
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relpersistence <> 't'
                 AND pg_has_role(session_user, relowner, 'MEMBER')) THEN
        ALTER FUNCTION @extschema@.id_poll(anyelement, bigint, integer) VOLATILE;
    END IF;
EXCEPTION WHEN internal_error THEN
    -- "tuple concurrently updated": another transaction has just done the same.
    ALTER FUNCTION @extschema@.id_poll(anyelement, bigint, integer) VOLATILE;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_replan IS
    'makes all connections plan their calls of id_poll again, for the owner of a table';


CREATE FUNCTION @extschema@.id_mask_new_key(publish boolean) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    publications text;
    trusted boolean;
BEGIN
    IF NOT pg_has_role('pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'only a superuser or the database''s owner may call id_mask_new_key()',
            HINT = 'It affects every user of the database.';
    END IF;

    -- The table is made here, so that a database without keys dumps as if there were no such thing.
    IF to_regnamespace('idgen_keys') IS NULL THEN
        BEGIN
            CREATE SCHEMA idgen_keys AUTHORIZATION pg_database_owner;
            COMMENT ON SCHEMA idgen_keys IS 'secrets of pg_idgen';
        EXCEPTION WHEN unique_violation OR duplicate_schema THEN
            NULL;  -- Another first call has just made it.
        END;
    END IF;
    SELECT bool_and(pg_has_role(owner, 'pg_database_owner', 'USAGE')) INTO trusted
    FROM pg_namespace
    LEFT JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = 'mask'
    CROSS JOIN unnest(ARRAY[nspowner, relowner]) AS owner
    WHERE pg_namespace.oid = to_regnamespace('idgen_keys');
    IF trusted IS NULL THEN
        -- An old snapshot hides the schema's owner, but would not stop a key from going into it.
        RAISE serialization_failure USING
            MESSAGE = 'schema idgen_keys was made after this transaction began',
            HINT = 'Try again in a new transaction.';
    ELSIF NOT trusted THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'schema idgen_keys or its table belongs to a role that does not own the database',
            HINT = 'If it has no key of yours, have its owner drop the schema. Otherwise have a member '
                   'of both roles give the schema and then the table to pg_database_owner.';
    END IF;
    IF to_regclass('idgen_keys.mask') IS NULL THEN
        CREATE TABLE idgen_keys.mask (
            number integer,
            key bytea NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (number, created_at)
        ) USING heap;  -- The extension reads it as it does a catalog.
        -- That is pg_database_owner, unless a schema tool has made the schema.
        EXECUTE format('ALTER TABLE idgen_keys.mask OWNER TO %s',
                       (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'idgen_keys'));
        COMMENT ON TABLE idgen_keys.mask IS
            'the keys of id_mask and id_unmask, 16 bytes each; the highest number masks';
        PERFORM idgen_private.mask_close_table();
    END IF;

    -- The owner's wish is kept as a check, so that it holds for later keys and in a dump.
    IF publish AND NOT EXISTS (SELECT FROM pg_constraint
                               WHERE conrelid = to_regclass('idgen_keys.mask')
                                 AND conname = 'may_be_published') THEN
        ALTER TABLE idgen_keys.mask ADD CONSTRAINT may_be_published CHECK (true);
    END IF;
    publications := idgen_private.mask_unwanted_publications();
    IF publications IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('publication %s would send the masking key, and stop a subscriber that '
                             'lacks its table', publications),
            HINT = 'Publish named tables or schemas instead. If subscribers are to have the key, '
                   'prepare them as "Logical replication" in docs/guides/public-ids.md says, and run '
                   'SELECT @extschema@.id_mask_new_key(publish => true).';
    END IF;

    -- This lock puts two calls in order, and delays no reader.
    LOCK idgen_keys.mask IN SHARE ROW EXCLUSIVE MODE;
    PERFORM idgen_private.mask_prepare_table();
    IF (SELECT count(*) FROM idgen_keys.mask) >= 1000 THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'this database already stores 1,000 keys for masking, which is the most',
            HINT = 'Delete from idgen_keys.mask those whose IDs need no longer work.';
    END IF;
    -- Each call writes the newest row again. So a snapshot that misses a key gets a serialization
    -- failure here, which clients know to retry.
    UPDATE idgen_keys.mask SET number = number
    WHERE number = (SELECT max(number) FROM idgen_keys.mask);
    -- Two random UUIDs hold 244 bits from the server's cryptographic source.
    INSERT INTO idgen_keys.mask (number, key, created_at)
    SELECT coalesce(max(number), 0) + 1,
           substr(sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 1, 16),
           clock_timestamp()
    FROM idgen_keys.mask;
END
$$;
COMMENT ON FUNCTION @extschema@.id_mask_new_key(boolean) IS
    'stores a random key, and with publish lets publications send the keys from now on';

CREATE FUNCTION @extschema@.id_mask_new_key() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.id_mask_new_key(false)
$$;
COMMENT ON FUNCTION @extschema@.id_mask_new_key() IS
    'stores a random key, with which id_mask makes its results from now on';

-- The table of masking keys. It is no part of either edition, so it outlasts a move between them, and
-- a restore creates it as it does any other table. Each edition guards it in its own way, and
-- supplies mask_prepare_table().

-- This reads the catalog, since to_regclass fails for a role that may not use the schema.
CREATE FUNCTION idgen_private.mask_table() RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_class.oid FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = 'idgen_keys' AND relname = 'mask' AND relkind = 'r'
$$;
COMMENT ON FUNCTION idgen_private.mask_table IS 'the table of masking keys, or NULL';

CREATE FUNCTION idgen_private.mask_close_table() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', target,
                               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'TABLE idgen_keys.mask', relacl, relowner
              FROM pg_class WHERE oid = idgen_private.mask_table()
              UNION ALL
              SELECT 'SCHEMA idgen_keys', nspacl, nspowner
              FROM pg_namespace WHERE nspname = 'idgen_keys') AS secret (target, acl, owner)
        CROSS JOIN aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_close_table IS
    'takes back what default privileges have granted on a new table of keys and on its schema';

-- Two servers can each give one number to a key of their own. With the number alone as the primary
-- key, as 0.2.0 and its dumps have it, a copy from one server to the other would skip that key.
CREATE FUNCTION idgen_private.mask_widen_primary_key() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_constraint
               JOIN pg_attribute ON attrelid = conrelid AND attname = 'created_at'
               WHERE conrelid = idgen_private.mask_table() AND conname = 'mask_pkey'
                 AND conkey = '{1}' AND atttypid = 'timestamptz'::regtype AND attnotnull) THEN
        ALTER TABLE idgen_keys.mask
            DROP CONSTRAINT mask_pkey, ADD CONSTRAINT mask_pkey PRIMARY KEY (number, created_at);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_widen_primary_key IS
    'lets the table of keys hold two keys of one number';

CREATE FUNCTION idgen_private.mask_unwanted_publications() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(quote_ident(pubname), ', ')
    FROM idgen_private.publications_of(idgen_private.mask_table())
    WHERE NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = idgen_private.mask_table() AND conname = 'may_be_published')
$$;
COMMENT ON FUNCTION idgen_private.mask_unwanted_publications IS
    'the publications that send the keys although the owner has not asked for that, or NULL';

-- snowflake_check() and id_headroom(). "The check" in docs/internals.md explains their rights.
--
-- A topic of the check is any function in idgen_private that takes check_column[] and returns SETOF
-- check_finding, so a new topic is one new file. Each edition adds the topics on its own state, and
-- the three functions that readings.sql names.

-- Besides 'error' and 'warning', a topic can give the severity 'passed over'. Its problem is then
-- only the reason, and snowflake_check() gathers all such rows into one.
CREATE TYPE idgen_private.check_finding AS (severity text, object text, problem text, hint text);
COMMENT ON TYPE idgen_private.check_finding IS 'a row of snowflake_check()';

-- defaults.sql explains most fields. An echo is a partition with the default of its partitioned
-- table: a fault in that default is reported once, for the table.
CREATE TYPE idgen_private.check_column AS (
    tbl regclass, col name, attnum smallint, label text, node_source text, dc integer,
    worker integer, layout @extschema@.snowflake_layout, is_whole boolean, is_echo boolean
);
COMMENT ON TYPE idgen_private.check_column IS 'a column whose default generates Snowflake IDs';

CREATE TYPE idgen_private.check_reading AS (
    tbl regclass,     -- the key that the reading is about
    col name,
    seq regclass,     -- its sequence, if it has one
    rel regclass,     -- what was read: the table, one of its partitions, or the sequence
    value bigint,
    furthest bigint,  -- for a key in a sequence's way: the last key in that direction
    failure text      -- why there is no value: see passed_over
);
COMMENT ON TYPE idgen_private.check_reading IS 'one number from a user''s table or sequence';

CREATE TYPE idgen_private.check_limit AS (
    tbl regclass, col name, bound text, used float8, remaining numeric, ends_at timestamptz,
    finding idgen_private.check_finding  -- NULL while the end is far off
);
COMMENT ON TYPE idgen_private.check_limit IS
    'an end that a key is heading for, with the figures of id_headroom()';

-- The columns that the topics examine.

CREATE FUNCTION idgen_private.check_columns() RETURNS idgen_private.check_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT (tbl, col, attnum, format('%s.%I', tbl, col), node_source, dc, worker, layout,
                is_whole, tbl <> root AND bool_or(tbl = root) OVER same)::idgen_private.check_column
        FROM (SELECT *, coalesce(pg_partition_root(tbl), tbl) AS root
              FROM idgen_private.key_defaults() WHERE generator = 'snowflake_next') AS found
        WINDOW same AS (PARTITION BY root, col, node_source, dc, worker, layout))
$$;
COMMENT ON FUNCTION idgen_private.check_columns IS 'what each topic of snowflake_check() is given';

-- This does for all tables at once what timed_columns does for one. uuidv7 is PostgreSQL 18's own
-- generator, and a domain over uuid has that type's output function.
CREATE FUNCTION idgen_private.timed_keys()
RETURNS TABLE (tbl regclass, attnum smallint, layout @extschema@.snowflake_layout)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT tbl, attnum, layout FROM idgen_private.key_defaults()
    WHERE is_whole AND (layout IS NOT NULL OR generator = 'uuid_v7')
    UNION ALL
    SELECT attrelid, attnum, NULL FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE CASE WHEN typoutput = 'uuid_out'::regproc AND attgenerated = ''
               THEN pg_get_expr(coalesce(adbin, typdefaultbin), 0) = 'uuidv7()' END
$$;
COMMENT ON FUNCTION idgen_private.timed_keys IS
    'the columns whose default is a Snowflake ID or, with no layout, a v7 UUID';

-- Here and in the topics, hash joins keep the time in proportion to the catalog, however stale its
-- statistics are.
CREATE FUNCTION idgen_private.sequence_keys()
RETURNS TABLE (tbl regclass, col name, seq regclass, rel regclass, num smallint, formula text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off
SET standard_conforming_strings = on AS $$
    WITH RECURSIVE tie (seq, rel, num, expression) AS (
        SELECT objid, refobjid, refobjsubid::smallint, NULL::pg_node_tree FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refobjsubid > 0 AND deptype = 'i'
        UNION ALL
        SELECT refobjid, adrelid, adnum, adbin FROM pg_depend JOIN pg_attrdef ON oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
          AND refobjsubid = 0
        UNION ALL
        SELECT refobjid, attrelid, attnum, typdefaultbin
        FROM pg_depend JOIN pg_type ON oid = objid JOIN pg_attribute ON atttypid = oid AND NOT atthasdef
        WHERE classid = 'pg_type'::regclass AND refclassid = 'pg_class'::regclass AND typtype = 'd'
    ), printed AS MATERIALIZED (
        -- Strings could look like operators, so they go. The digits of a pattern for to_char stay.
        SELECT rel, attname, seq,
               regexp_replace(regexp_replace(pg_get_expr(expression, 0),
                                             ', ''(?:FM)?([09]+)''::text', ', \1', 'g'),
                              '''[^'']*''', '', 'g') AS call
        FROM tie
        JOIN pg_sequence ON seqrelid = seq
        JOIN pg_class ON oid = rel
        JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
        WHERE relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(relnamespace)
          AND relnamespace <> 'pg_catalog'::regnamespace  -- where Citus has tables
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas())) AND attgenerated = ''
    ), key (tbl, col, seq, rel, formula) AS (
        SELECT coalesce(pg_partition_root(rel), rel), attname, seq, rel,
               CASE WHEN call !~ '^[(]*nextval[(]::regclass[)](?:[)]::[^+*/%|&#<>-]+)*$' THEN call END
        FROM printed WHERE call IS NULL OR strpos(call, 'nextval(') > 0
        UNION
        SELECT tbl, col, seq, inhrelid, formula FROM key JOIN pg_inherits ON inhparent = rel
        WHERE pg_partition_root(inhrelid) IS NOT NULL
    )
    SELECT tbl::regclass, col, seq::regclass, rel::regclass, attnum, formula
    FROM key JOIN pg_attribute ON (attrelid, attname) = (rel, col)
$$;
COMMENT ON FUNCTION idgen_private.sequence_keys IS
    'the columns that get a sequence''s values, with a row for the table and for each partition; '
    'where the default computes something from the value, formula is its text without the strings';

-- A foreign key from or to a partitioned table has a clone for each partition.
CREATE FUNCTION idgen_private.key_holders(tables regclass[], numbers smallint[])
RETURNS TABLE (place bigint, rel regclass, num smallint, is_key boolean, is_by_clone boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH RECURSIVE reference AS MATERIALIZED (
        SELECT conrelid, unnest(conkey) AS referencing, confrelid, unnest(confkey) AS referenced,
               conparentid <> 0 AS is_by_clone
        FROM pg_constraint WHERE contype = 'f'
    ), holder (place, rel, num, is_key, is_by_clone) AS (
        SELECT place, rel::oid, num, true, false
        FROM unnest(tables, numbers) WITH ORDINALITY AS key (rel, num, place)
        UNION
        SELECT place, conrelid, referencing, false, reference.is_by_clone
        FROM holder JOIN reference ON (confrelid, referenced) = (rel, num)
    )
    SELECT place, rel::regclass, num, is_key, is_by_clone FROM holder
$$;
COMMENT ON FUNCTION idgen_private.key_holders IS
    'some keys, and the columns that reference them through any number of foreign keys, each with '
    'its key''s place in the arrays';

CREATE FUNCTION idgen_private.type_largest_integer(typ oid, typmod integer) RETURNS numeric
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The length, or the precision and the scale.
    sizes integer[] := regexp_match(format_type(typ, typmod),
                                    '[(]([0-9]{1,9})(?:,(-?[0-9]+))?[)]$');
BEGIN
    RETURN CASE
        WHEN typ = 'smallint'::regtype THEN 32767
        WHEN typ = 'integer'::regtype THEN 2147483647
        WHEN typ = 'real'::regtype THEN 2::numeric ^ 24
        WHEN typ = 'double precision'::regtype THEN 2::numeric ^ 53
        WHEN typ IN ('numeric'::regtype, 'varchar'::regtype, 'bpchar'::regtype)
        THEN 10::numeric ^ greatest(least(sizes[1] - greatest(sizes[2], 0), 19), 0) - 1
        ELSE (SELECT idgen_private.type_largest_integer(typbasetype, typtypmod)
              FROM pg_type WHERE oid = typ AND typtype = 'd')
    END;
END
$$;
COMMENT ON FUNCTION idgen_private.type_largest_integer IS
    'up to which integer a type holds each one exactly; NULL, or past bigint, if it holds all';

-- A column that leaves a domain loses the domain's constraints.
CREATE FUNCTION idgen_private.wider_type_hint(tbl regclass, col name) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN typnotnull OR EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid)
                THEN format('Make a domain like %s over %s, and give the column that type.',
                            oid::regtype, wider)
                ELSE format('Run ALTER TABLE %s ALTER COLUMN %I TYPE %s.', tbl, col, wider) END
    FROM pg_type t, LATERAL (
        SELECT CASE WHEN typcategory = 'S' THEN 'text'
                    WHEN idgen_private.convert_is_narrow(oid) THEN 'bigint'
                    ELSE 'numeric' END) AS each (wider)
    WHERE oid = (SELECT atttypid FROM pg_attribute WHERE attrelid = tbl AND attname = col)
$$;
COMMENT ON FUNCTION idgen_private.wider_type_hint IS 'how to make a column hold any bigint';

-- The converter takes its locks in short tries, and renews the guard of id_feed.
CREATE FUNCTION idgen_private.new_default_remedy(
    c idgen_private.check_column, pair text, layout @extschema@.snowflake_layout
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN NOT c.is_whole THEN format('let its default call %s.', call)
        WHEN relkind IN ('r', 'p') AND NOT relispartition AND 'bigint'::regtype
             = idgen_private.convert_base_type(idgen_private.convert_type_of(c.tbl, c.attnum))
        THEN format('run SELECT %s(%L, %L%s, layout => %L).', '@extschema@.snowflake_convert',
                    c.tbl, c.col, ', ' || pair, name)
        ELSE format('run ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.', c.tbl, c.col, call) END
    FROM pg_class, idgen_private.convert_layout_name(layout) AS name,
         format('%s(%s%L)', '@extschema@.snowflake_next', pair || ', ', name) AS call
    WHERE oid = c.tbl
$$;
COMMENT ON FUNCTION idgen_private.new_default_remedy IS
    'the end of a hint that gives a column this pair, or with NULL the server''s, and this layout';

-- Several topics treat the tables of Citus apart.

CREATE FUNCTION idgen_private.citus_tables() RETURNS TABLE (tbl regclass, kind text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL THEN
        -- A table with one shard and no distribution column is distributed if it has a colocation.
        RETURN QUERY
        SELECT logicalrelid, CASE WHEN repmodel = 't' THEN 'reference'
                                  WHEN partmethod = 'n' AND colocationid = 0 THEN 'local'
                                  ELSE 'distributed' END
        FROM pg_dist_partition;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.citus_tables IS
    'the tables that Citus manages, each distributed, reference or local; none without Citus';

-- Tables that logical replication writes in both directions.

-- pg_publication_tables would open and lock each table, so this reads the catalogs under it.
CREATE FUNCTION idgen_private.published_tables() RETURNS SETOF oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    -- The tables that a publication of all tables names are those of its EXCEPT clause.
    SELECT rel.oid FROM pg_class AS rel, pg_publication AS publication
    WHERE puballtables AND pubinsert
      AND (publication.oid, coalesce(pg_partition_root(rel.oid), rel.oid)::oid)
          NOT IN (SELECT prpubid, prrelid FROM pg_publication_rel)
    UNION ALL
    SELECT prrelid FROM pg_publication_rel
    WHERE prpubid IN (SELECT oid FROM pg_publication WHERE pubinsert AND NOT puballtables);

    -- Whole schemas can be published since PostgreSQL 15.
    IF to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL THEN
        RETURN QUERY
        SELECT oid FROM pg_class
        WHERE relnamespace IN (SELECT pnnspid FROM pg_publication_namespace
                               WHERE pnpubid IN (SELECT oid FROM pg_publication WHERE pubinsert));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.published_tables IS
    'the relations that a publication of inserts takes in';

-- One partition may be sent and another received, so a partitioned table is taken as a whole.
CREATE FUNCTION idgen_private.two_way_tables() RETURNS SETOF oid
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_partition_root(srrelid), srrelid) FROM pg_subscription_rel
    INTERSECT
    SELECT coalesce(pg_partition_root(rel), rel) FROM idgen_private.published_tables() rel
    WHERE EXISTS (SELECT FROM pg_subscription_rel)
$$;
COMMENT ON FUNCTION idgen_private.two_way_tables IS 'the tables that are both published and subscribed';

-- How the check reads users' tables and sequences.
--
-- A reader is a function of (only_tables regclass[], for_monitor boolean) that returns SETOF
-- check_reading. It works out from the catalog what to read, so a caller cannot aim it at other data.
-- Each edition supplies query_number, monitor_may_query and querying_role.

-- Given an index that has a query's order, the planner is left no other way. Row security is made to
-- raise an error, since a policy could hide any key.
CREATE FUNCTION idgen_private.run_reader(reader regproc, only_tables regclass[], for_monitor boolean)
RETURNS SETOF idgen_private.check_reading
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_sort = off
SET max_parallel_workers_per_gather = 0
SET row_security = off
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_proc
               WHERE oid = reader AND pronamespace = 'idgen_private'::regnamespace
                 AND prorettype = 'idgen_private.check_reading'::regtype) THEN
        RETURN QUERY EXECUTE format('SELECT * FROM %s($1, $2)', reader) USING only_tables, for_monitor;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.run_reader IS 'runs one of the check''s own readers';

-- The test is in the body, since a restore without grants would undo one made with REVOKE.
CREATE FUNCTION idgen_private.run_reader_for_monitor(reader regproc, only_tables regclass[])
RETURNS SETOF idgen_private.check_reading
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.run_reader(reader, only_tables, true)
    WHERE idgen_private.is_monitor_session()
$$;
COMMENT ON FUNCTION idgen_private.run_reader_for_monitor IS
    'runs a reader with the rights of pg_idgen''s owner, if a member of pg_monitor asks';

-- Inside a SECURITY DEFINER function, current_user does not tell who has called.
CREATE FUNCTION idgen_private.is_monitor_session() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_has_role(coalesce(nullif(current_setting('role'), 'none')::name, session_user),
                       'pg_monitor', 'USAGE')
$$;
COMMENT ON FUNCTION idgen_private.is_monitor_session IS
    'whether the role of the connection, after any SET ROLE, has the rights of pg_monitor';

CREATE FUNCTION idgen_private.readings(reader regproc, only_tables regclass[] DEFAULT NULL)
RETURNS SETOF idgen_private.check_reading
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    found idgen_private.check_reading[];
    again idgen_private.check_reading[] := '{}';
BEGIN
    IF NOT idgen_private.is_monitor_session()
       OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RETURN QUERY SELECT * FROM idgen_private.run_reader(reader, only_tables, false);
        RETURN;
    END IF;
    found := ARRAY(SELECT r FROM idgen_private.run_reader_for_monitor(reader, only_tables) r);

    -- The caller may have a grant that the owner of pg_idgen lacks. If it can read all of a table's
    -- keys and sequences, its readings replace the others.
    only_tables := ARRAY(SELECT DISTINCT tbl FROM unnest(found) WHERE failure = 'forbidden');
    IF only_tables <> '{}' THEN
        again := ARRAY(SELECT r FROM idgen_private.run_reader(reader, only_tables, false) r);
        only_tables := ARRAY(SELECT unnest(only_tables)
                             EXCEPT SELECT tbl FROM unnest(again) WHERE failure = 'forbidden');
    END IF;
    RETURN QUERY
    SELECT * FROM unnest(found) WHERE tbl NOT IN (SELECT unnest(only_tables))
    UNION ALL
    SELECT * FROM unnest(again) WHERE tbl IN (SELECT unnest(only_tables));
END
$$;
COMMENT ON FUNCTION idgen_private.readings IS
    'all that a reader finds in these tables, or in all, with every right that the caller has';

-- scan_limit is for a table without an index: the most bytes that may be scanned. A reader sets
-- lock_timeout for itself, so that this function can shorten it for the rest. This runs for every table,
-- and so relies on the settings of run_reader.
CREATE FUNCTION idgen_private.read_number(
    rel regclass, query text, for_monitor boolean, scan_limit bigint DEFAULT NULL,
    OUT value bigint, OUT failure text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    size bigint;
BEGIN
    size := pg_relation_size(rel);
    IF size > scan_limit THEN
        failure := 'no index';
    -- Planning is most of the cost, and an empty table needs none.
    ELSIF size > 0 OR (SELECT relkind = 'p' FROM pg_class WHERE oid = rel) THEN
        value := idgen_private.query_number(rel, query, for_monitor);
    END IF;
    -- This error of our own undoes the block. That frees the locks, which would pile up until commit.
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    WHEN SQLSTATE 'IDUND' THEN
        NULL;
    WHEN lock_not_available OR deadlock_detected THEN
        failure := 'locked';
        -- A migration may hold thousands of tables, so only the first gets any patience.
        PERFORM set_config('lock_timeout', '1ms', true);
    WHEN insufficient_privilege THEN
        failure := 'forbidden';
    WHEN OTHERS OR assert_failure THEN
        failure := SQLERRM;  -- as when the table has just been dropped or altered
END
$$;
COMMENT ON FUNCTION idgen_private.read_number IS 'the result of a query on a relation, or its failure';

CREATE FUNCTION idgen_private.has_trusted_owners(rel regclass, trusting name) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner oid;
    kind "char";
BEGIN
    SELECT relowner, relkind INTO owner, kind FROM pg_class WHERE oid = rel;
    IF kind = 'p' AND EXISTS (
        SELECT FROM pg_inherits
        WHERE inhparent = rel AND NOT idgen_private.has_trusted_owners(inhrelid, trusting)
    ) THEN
        RETURN false;
    END IF;
    RETURN coalesce(pg_has_role(owner, trusting, 'MEMBER'), false);
END
$$;
COMMENT ON FUNCTION idgen_private.has_trusted_owners IS
    'whether the owners of a relation and of its partitions can all act as a role';

-- What the check says of a table or a sequence that it could not read.

CREATE FUNCTION idgen_private.reading_grants(rel regclass, columns text, role regrole)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT statement FROM pg_class, LATERAL (VALUES
        (NOT has_schema_privilege(role, relnamespace, 'USAGE'),
         format('GRANT USAGE ON SCHEMA %s TO %s', relnamespace::regnamespace, role)),
        (NOT has_table_privilege(role, rel, 'SELECT'),
         format('GRANT SELECT%s ON %s TO %s', ' (' || columns || ')', rel, role)),
        (row_security_active(rel) AND pg_get_userbyid(role) = current_user,
         format('ALTER ROLE %s BYPASSRLS', role))
    ) AS each (is_needed, statement)
    WHERE oid = rel AND is_needed
$$;
COMMENT ON FUNCTION idgen_private.reading_grants IS
    'the statements that let a role read these columns of all rows, or with NULL a sequence';

CREATE FUNCTION idgen_private.passed_over(r idgen_private.check_reading, more_columns text DEFAULT '')
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    label text := format('%s.%I', CASE r.rel WHEN r.seq THEN r.tbl ELSE r.rel END, r.col);
    reason text := r.failure;
    hints text[] := '{Check again.}';
    statements text[];
BEGIN
    CASE r.failure
    WHEN 'locked' THEN
        hints := ARRAY['Check again when the lock is gone: pg_locks tells who holds it.'];
    WHEN 'new index' THEN
        reason := 'its index is not in use yet';
        hints := ARRAY['Check again when the transactions from before the index have ended.'];
    WHEN 'no index' THEN
        reason := 'no B-tree index starts with it';
        -- An index on the partitioned table adopts those of the partitions, and serves new ones.
        statements := ARRAY[
            format('CREATE INDEX CONCURRENTLY ON %s (%I)', r.rel, r.col),
            'CREATE INDEX ON ' || pg_partition_root(r.rel) || format(' (%I)', r.col)];
    WHEN 'mixed text' THEN
        reason := 'text of other lengths sorts among its keys';
        hints := ARRAY['Give those rows new keys, or make the column bigint.'];
    WHEN 'forbidden' THEN
        reason := format('%I may not read it', current_user);
        IF NOT pg_has_role('pg_monitor', 'USAGE') AND idgen_private.monitor_may_query(r.rel) THEN
            statements := ARRAY[format('GRANT pg_monitor TO %I', current_user)];
        ELSE
            -- A sequence is of no use without its table, nor a table without its sequence.
            statements := ARRAY(
                SELECT idgen_private.reading_grants(rel, columns, idgen_private.querying_role(rel))
                FROM (SELECT r.seq, NULL
                      UNION ALL
                      SELECT r.rel, quote_ident(r.col) || more_columns WHERE r.rel IS DISTINCT FROM r.seq
                      UNION ALL
                      SELECT idgen_private.convert_family(r.tbl), quote_ident(r.col) WHERE r.rel = r.seq
                     ) AS each (rel, columns));
        END IF;
    ELSE
        NULL;
    END CASE;
    IF cardinality(statements) > 0 THEN
        hints := ARRAY(SELECT 'Run ' || s || '.' FROM unnest(statements) s WHERE s IS NOT NULL);
    END IF;
    RETURN QUERY SELECT 'passed over', label, reason, unnest(hints);
END
$$;
COMMENT ON FUNCTION idgen_private.passed_over IS 'the words for a reading that failed';

-- Queries that read a column's keys in order, and the indexes that give that order.

-- The two bits of indoption are DESC and NULLS FIRST. The planner passes over an index with
-- indcheckxmin until every transaction from before it has ended.
CREATE FUNCTION idgen_private.key_indexes()
RETURNS TABLE (rel regclass, num smallint, type regtype, nulls_are_high boolean, is_usable boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    SELECT DISTINCT ON (1, 2) indrelid::regclass, indkey[0], opcintype::regtype, indoption[0] IN (0, 3),
           NOT indcheckxmin OR age(i.xmin) > age((SELECT pg_snapshot_xmin(pg_current_snapshot())::xid))
    FROM pg_index i
    JOIN pg_opclass opclass ON opclass.oid = indclass[0]
    JOIN pg_am ON pg_am.oid = opcmethod
    JOIN pg_attribute ON (attrelid, attnum, attcollation) = (indrelid, indkey[0], indcollation[0])
    WHERE amname = 'btree' AND opcdefault AND indisvalid AND indpred IS NULL
      AND opcintype = ANY ('{int2,int4,int8,numeric,float4,float8,text,bpchar}'::regtype[])
    ORDER BY 1, 2, 5 DESC
$$;
COMMENT ON FUNCTION idgen_private.key_indexes IS
    'the columns of numbers or text that a whole B-tree index starts with';

CREATE FUNCTION idgen_private.key_query(
    rel regclass, col name, value text, condition text, descends boolean, nulls_are_high boolean
) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format(
        'SELECT %3$s FROM ONLY %1$s t WHERE %2$I %4$s ORDER BY t.%2$I %5$s NULLS %6$s',
        rel, col, value, condition, CASE WHEN descends THEN 'DESC' ELSE 'ASC' END,
        CASE WHEN descends = nulls_are_high THEN 'FIRST' ELSE 'LAST' END);
END
$$;
COMMENT ON FUNCTION idgen_private.key_query IS
    'the query for a value of each row whose key meets a condition, in the key''s order';

-- Reads the sequences of serial and identity keys, and looks for keys in their way.

-- A key can be in the way only under a unique index. Other servers fill a subscribed table, and no
-- query here reads the shards of a Citus table. A sequence that cycles at a limit of its own serves
-- a ring, whose keys are meant to come again.
CREATE FUNCTION idgen_private.sequence_key_parts(only_tables regclass[])
RETURNS TABLE (
    tbl regclass, col name, seq regclass, step bigint, cycles boolean, rel regclass,
    can_collide boolean, nulls_are_high boolean
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off
SET enable_seqscan = on SET enable_sort = on AS $$
    SELECT tbl, col, seq, seqincrement, seqcycle, rel,
           part.relkind = 'r' AND formula IS NULL AND typcategory = 'N' AND typname <> 'money'
               AND (rel, num) IN (SELECT indrelid, unnest(indkey) FROM pg_index WHERE indisunique)
               AND (NOT seqcycle OR greatest(seqmax, -1 - seqmin) IN (32767, 2147483647,
                                                                      9223372036854775807))
               AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid IN (tbl, rel))
               AND tbl NOT IN (SELECT citus.tbl FROM idgen_private.citus_tables() AS citus),
           CASE WHEN is_usable THEN nulls_are_high END
    FROM idgen_private.sequence_keys()
    JOIN pg_sequence ON seqrelid = seq
    JOIN pg_class own ON own.oid = seq
    JOIN pg_class part ON part.oid = rel
    JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
    JOIN pg_type ON pg_type.oid = atttypid
    LEFT JOIN idgen_private.key_indexes() USING (rel, num)
    WHERE (only_tables IS NULL OR tbl IN (SELECT unnest(only_tables)))
      AND NOT (own.relpersistence = 'u' AND pg_is_in_recovery())  -- a standby has none of its data
    ORDER BY tbl, col, seq
$$;
COMMENT ON FUNCTION idgen_private.sequence_key_parts IS 'what read_sequences has to read';

-- With a step above 1, other servers or a client may use the numbers between the sequence's. So the
-- query then takes the first of 1,000 keys that is a whole number of steps from the last value.
CREATE FUNCTION idgen_private.read_key_beyond(
    rel regclass, col name, nulls_are_high boolean, last bigint, step bigint, condition text,
    descends boolean, for_monitor boolean, OUT value bigint, OUT failure text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    query text := idgen_private.key_query(rel, col, format('%I::bigint', col), condition, descends,
                                          coalesce(nulls_are_high, true));
    result record;
BEGIN
    IF abs(step::numeric) > 1 THEN
        query := format('SELECT key FROM (%s LIMIT 1000) AS keys (key) WHERE (key - %s.0) %% %s = 0',
                        query, last, step);
    END IF;
    result := idgen_private.read_number(rel, query || ' LIMIT 1', for_monitor,
                                        CASE WHEN nulls_are_high IS NULL THEN 1048576 END);
    value := result.value;
    failure := result.failure;
END
$$;
COMMENT ON FUNCTION idgen_private.read_key_beyond IS
    'the first key that meets a condition and that a sequence could give; without an index, only in '
    'a table of up to 1 MB';

-- The row for the sequence has its last value, or one step before the first. A row for a table or a
-- partition has the nearest key that the sequence has yet to reach. The rows that this sees are older
-- than that value, so an insert meanwhile cannot look like such a key.
CREATE FUNCTION idgen_private.read_sequences(only_tables regclass[], for_monitor boolean)
RETURNS SETOF idgen_private.check_reading
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    key record;
    own idgen_private.check_reading;
    ahead text;
    nearest record;
    furthest record;
BEGIN
    FOR key IN SELECT * FROM idgen_private.sequence_key_parts(only_tables) LOOP
        IF (own.tbl, own.col, own.seq) IS DISTINCT FROM (key.tbl, key.col, key.seq) THEN
            -- pg_sequence_last_value would keep its lock on every sequence until commit.
            nearest := idgen_private.read_number(key.seq, format(
                'SELECT CASE WHEN is_called THEN last_value ELSE least(greatest(last_value - %s.0, '
                '-9223372036854775808), 9223372036854775807)::bigint END FROM %s', key.step, key.seq),
                for_monitor);
            own := (key.tbl, key.col, key.seq, key.seq, nearest.value, NULL::bigint, nearest.failure);
            RETURN NEXT own;
        END IF;
        CONTINUE WHEN own.value IS NULL OR NOT key.can_collide;

        ahead := format('%s %s', CASE WHEN key.step > 0 THEN '>' ELSE '<' END, own.value);
        nearest := idgen_private.read_key_beyond(key.rel, key.col, key.nulls_are_high, own.value,
                                                 key.step, ahead, key.step < 0, for_monitor);
        IF nearest IS NULL AND key.cycles THEN
            nearest := idgen_private.read_key_beyond(key.rel, key.col, key.nulls_are_high, own.value,
                                                     1, 'IS NOT NULL', key.step < 0, for_monitor);
        END IF;
        CONTINUE WHEN nearest IS NULL;
        furthest := nearest;
        IF nearest.failure IS NULL THEN
            furthest := idgen_private.read_key_beyond(key.rel, key.col, key.nulls_are_high, own.value,
                                                      1, ahead, key.step > 0, for_monitor);
        END IF;
        RETURN NEXT (key.tbl, key.col, key.seq, key.rel, nearest.value, furthest.value,
                     furthest.failure);
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.read_sequences IS
    'where each key''s sequence stands, and the keys that lie in its way';

-- Where each key's sequence stands, and how much room the columns have that hold its values.

-- The numbers of a descending sequence are negated here, so that every sequence counts up.
CREATE TYPE idgen_private.check_course AS (
    tbl regclass,
    col name,
    seq regclass,
    formula text,      -- what the default does with the value: see formula_kind
    way numeric,       -- 1, or -1 for a descending sequence
    step numeric,
    stands numeric,    -- the last value
    origin numeric,    -- where nothing is used: 0, or just before the start of a sequence below that
    seq_edge numeric,  -- the sequence's own limit
    seq_type regtype,
    cycle numeric,     -- how many numbers a cycle has, or NULL
    nearest numeric,   -- the first key in its way, or NULL; after a cycle if it is not above stands
    furthest numeric,  -- the last key ahead
    is_blind boolean,  -- below zero, with keys ahead that could not be read
    holder regclass,   -- the rest is about one column that holds the values
    holder_col name,
    holder_type text,
    is_key boolean,    -- false for a column that references the key
    is_narrow boolean, -- smallint or integer
    room numeric       -- the last value that the column can hold
);
COMMENT ON TYPE idgen_private.check_course IS 'a sequence, and one of the columns that hold its values';

-- lpad cuts a longer number short, and to_char writes it as ####.
CREATE FUNCTION idgen_private.formula_kind(formula text, OUT kind text, OUT room numeric)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN formula ~ '[%&]' THEN 'remainder'
                WHEN digits IS NOT NULL THEN 'padding'
                WHEN replace(formula, 'nextval(', '') ~ '[[:alpha:]"][(][^0-9]' THEN 'call'
                ELSE 'operator' END,
           10::numeric ^ digits - 1
    FROM coalesce(
        substring(formula FROM 'lpad[(]+nextval[(]::regclass[)]+::[a-z :)]+, ([0-9]{1,2})\M')::integer,
        length(substring(formula FROM 'to_char[(]nextval[(]::regclass[)], ([09]+)[)]'))) AS digits
$$;
COMMENT ON FUNCTION idgen_private.formula_kind IS
    'how a default computes its value from a sequence, and for padding the largest number that fits';

CREATE FUNCTION idgen_private.sequence_courses(readings idgen_private.check_reading[])
RETURNS SETOF idgen_private.check_course
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH reading AS MATERIALIZED (
        SELECT *, sign(seqincrement::numeric) AS way
        FROM unnest(readings) JOIN pg_sequence ON seqrelid = seq
    ), course AS MATERIALIZED (
        SELECT tbl, col, seq, way, seqincrement * way AS step, value * way AS stands,
               seqstart * way AS start, least(seqmin * way, seqmax * way) AS lowest,
               greatest(seqmin * way, seqmax * way) AS seq_edge, seqtypid, seqcycle
        FROM reading WHERE rel = seq AND failure IS NULL
    ), keys AS MATERIALIZED (
        SELECT tbl, col, seq, max(furthest * r.way) AS furthest, bool_or(failure IS NOT NULL) AS is_unread,
               coalesce(min(value * r.way) FILTER (WHERE value * r.way > stands), min(value * r.way))
                   AS nearest
        FROM reading r JOIN course USING (tbl, col, seq) WHERE rel <> seq GROUP BY tbl, col, seq
    ), part AS MATERIALIZED (
        SELECT row_number() OVER () AS place, * FROM idgen_private.sequence_keys()
    ), holder AS MATERIALIZED (
        SELECT DISTINCT tbl, col, seq, formula, h.rel, attname, atttypid, atttypmod, is_key
        FROM idgen_private.key_holders(ARRAY(SELECT rel FROM part ORDER BY place),
                                       ARRAY(SELECT num FROM part ORDER BY place)) AS h
        JOIN part USING (place)
        JOIN pg_attribute ON (attrelid, attnum) = (h.rel, h.num)
    ), width AS MATERIALIZED (
        SELECT atttypid, atttypmod, format_type(atttypid, atttypmod) AS type,
               idgen_private.convert_is_narrow(atttypid) AS is_narrow,
               least(idgen_private.type_largest_integer(atttypid, atttypmod), 9223372036854775807) AS room
        FROM (SELECT DISTINCT atttypid, atttypmod FROM holder) AS each
    )
    SELECT tbl, col, seq, f.kind, way, step, stands,
           -- No origin is before the lowest value of the sequence, or before that of the column.
           greatest(CASE WHEN start - step <= stands THEN least(start - 1, 0) END, lowest - 1,
                    -width.room - 2),
           seq_edge, seqtypid::regtype, CASE WHEN seqcycle THEN seq_edge - lowest + 1 END, nearest,
           furthest, coalesce(is_unread AND stands < 0, false),
           rel, attname, type, is_key, is_narrow,
           CASE f.kind WHEN 'remainder' THEN 9223372036854775807
                       ELSE least(width.room, f.room) + (way < 0)::integer END
    FROM course
    LEFT JOIN keys USING (tbl, col, seq)
    JOIN holder USING (tbl, col, seq)
    JOIN width USING (atttypid, atttypmod), idgen_private.formula_kind(formula) AS f
$$;
COMMENT ON FUNCTION idgen_private.sequence_courses IS 'the sequences that could be read';

-- Which tables are partitioned by range of a key, and how far their partitions reach. A "place" is a
-- key as a number: see sql/shared/partition/key.sql.

-- For a partition key that is an expression, the dependency on a column tells which one it reads.
CREATE FUNCTION idgen_private.range_keys()
RETURNS TABLE (tbl regclass, col name, num smallint, is_by_time boolean, is_simple boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH ranged AS MATERIALIZED (
        SELECT p.* FROM pg_partitioned_table p JOIN pg_class ON oid = partrelid
        WHERE partstrat = 'r' AND NOT pg_is_other_temp_schema(relnamespace)
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
    ), key (rel, num, is_by_time, is_simple) AS (
        SELECT partrelid, partattrs[0], false, partnatts = 1 FROM ranged
        JOIN pg_opclass ON oid = partclass[0]
        WHERE opcintype = ANY ('{smallint,integer,bigint,numeric,uuid}'::regtype[])
        UNION
        SELECT partrelid, col.objsubid::smallint, true, false FROM ranged
        JOIN pg_opclass ON oid = partclass[0] AND opcintype = 'timestamptz'::regtype
        JOIN pg_depend func ON func.classid = 'pg_class'::regclass AND func.objid = partrelid
        JOIN pg_depend col ON col.classid = 'pg_class'::regclass AND col.objid = partrelid
        WHERE partattrs[0] = 0 AND partnatts = 1 AND col.objsubid > 0 AND col.refobjid = partrelid
          AND func.objsubid = 0 AND func.refobjid = ANY (ARRAY[
              '@extschema@.snowflake_time(bigint)', '@extschema@.uuid_v7_time(uuid)',
              '@extschema@.snowflake_time(bigint, @extschema@.snowflake_layout)',
              '@extschema@.uuid_time(uuid)']::regprocedure[]::oid[])
    )
    SELECT rel::regclass, attname, num, is_by_time, is_simple
    FROM key JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
$$;
COMMENT ON FUNCTION idgen_private.range_keys IS
    'the tables that are partitioned by range of a number or a uuid, alone (is_simple) or before other '
    'columns, or by range of a key''s time';

CREATE FUNCTION idgen_private.timed_range_keys()
RETURNS TABLE (key idgen_private.partition_key, is_by_time boolean, is_simple boolean, is_key boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH ranged AS MATERIALIZED (
        SELECT * FROM idgen_private.range_keys()
    ), timed AS MATERIALIZED (
        SELECT row_number() OVER () AS place, * FROM idgen_private.timed_keys()
        WHERE EXISTS (SELECT FROM ranged)
    )
    SELECT DISTINCT ON (ranged.tbl, col)
           (ranged.tbl, col, layout IS NULL, layout)::idgen_private.partition_key,
           is_by_time, is_simple, is_key
    FROM idgen_private.key_holders(ARRAY(SELECT tbl FROM timed ORDER BY place),
                                   ARRAY(SELECT attnum FROM timed ORDER BY place)) AS h
    JOIN timed USING (place) JOIN ranged ON (ranged.tbl, ranged.num) = (rel, h.num)
    ORDER BY ranged.tbl, col, is_key DESC
$$;
COMMENT ON FUNCTION idgen_private.timed_range_keys IS
    'the rows of range_keys whose column has Snowflake IDs or v7 UUIDs, by its default (is_key) or by '
    'reference';

-- Of a key with several columns, the first counts.
CREATE FUNCTION idgen_private.partition_range(
    key idgen_private.partition_key, is_by_time boolean, part regclass
) RETURNS numrange
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bounds text[] := (
        SELECT regexp_match(pg_get_expr(relpartbound, 0), 'FROM [(]''?([^'',)]+).*[)] TO [(]''?([^'',)]+)')
        FROM pg_class WHERE oid = part);
    places numeric[] := '{NULL,NULL}';
BEGIN
    IF bounds IS NULL THEN
        RETURN NULL;
    END IF;
    FOR side IN 1..2 LOOP
        CONTINUE WHEN bounds[side] IN ('MINVALUE', 'MAXVALUE');
        places[side] := CASE
            WHEN is_by_time THEN idgen_private.partition_floor(key, bounds[side]::timestamptz)
            ELSE idgen_private.partition_tidy_bound(
                key, idgen_private.partition_place(key, bounds[side])) END;
    END LOOP;
    RETURN CASE WHEN places[1] > places[2] THEN 'empty' ELSE numrange(places[1], places[2]) END;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_range IS
    'the places that a range partition takes; NULL for a default partition';

CREATE FUNCTION idgen_private.partition_duty(
    key idgen_private.partition_key, OUT places numrange, OUT may_be_past boolean
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass := key.tbl;
    parent record;
BEGIN
    places := '(,)';
    may_be_past := false;
    LOOP
        SELECT partrelid, partstrat,
               (SELECT attname FROM pg_attribute WHERE attrelid = partrelid AND attnum = partattrs[0])
        INTO parent FROM pg_partitioned_table
        WHERE partrelid = (SELECT inhparent FROM pg_inherits WHERE inhrelid = part);
        EXIT WHEN NOT FOUND;
        IF parent.attname = key.col THEN
            places := places * coalesce(idgen_private.partition_range(key, false, part), '(,)');
        ELSIF parent.partstrat = 'r' THEN
            may_be_past := true;
        END IF;
        part := parent.partrelid;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_duty IS
    'the places that the tables above a partitioned partition send to it, and whether it is also a range '
    'of another column, which may have no new rows';

CREATE TYPE idgen_private.check_reach AS (
    is_covered boolean,     -- whether some partition takes the present place, or none has to
    ends numeric,           -- of the run of partitions with the present in it, or else of the one before
    next_start numeric,     -- of the run after it
    last_part regclass,     -- the last partition of the run, unless that starts at MINVALUE
    last_places numrange,
    default_part regclass,
    hollow_part regclass,   -- a partition at the end that is partitioned, and has no partition itself
    may_be_past boolean     -- see partition_duty
);
COMMENT ON TYPE idgen_private.check_reach IS 'how far a table''s partitions reach without a gap';

CREATE FUNCTION idgen_private.partition_reach(
    key idgen_private.partition_key, is_by_time boolean, present numeric
) RETURNS idgen_private.check_reach
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_nestloop = on SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    duty record := idgen_private.partition_duty(key);
    reach idgen_private.check_reach;
BEGIN
    WITH part AS MATERIALIZED (
        SELECT inhrelid, idgen_private.partition_range(key, is_by_time, inhrelid) AS places,
               -- A partition that is itself partitioned by range gets a finding of its own.
               (SELECT partstrat <> 'r' FROM pg_partitioned_table WHERE partrelid = i.inhrelid)
                   AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = i.inhrelid OFFSET 0)
                   AS is_hollow
        FROM pg_inherits i WHERE inhparent = key.tbl AND NOT inhdetachpending
    ), run AS MATERIALIZED (
        SELECT unnest(coalesce(range_agg(places), '{}') + ('{(,)}' - multirange(duty.places))) AS places
        FROM part WHERE is_hollow IS NOT TRUE
    ), reached AS (
        SELECT places FROM run WHERE lower_inf(places) OR lower(places) <= present
        ORDER BY places DESC LIMIT 1
    )
    SELECT coalesce(reached.places @> present, false), upper(reached.places),
           (SELECT min(lower(places)) FROM run WHERE lower(places) > present), last.inhrelid, last.places,
           (SELECT min(inhrelid) FROM part WHERE places IS NULL),
           (SELECT min(inhrelid) FROM part
            WHERE is_hollow AND (places @> present OR places @> upper(reached.places))),
           duty.may_be_past
    INTO reach
    FROM (SELECT) AS one LEFT JOIN reached ON true LEFT JOIN LATERAL (
        SELECT * FROM part WHERE places <@ reached.places AND lower(places) IS NOT NULL
        ORDER BY places DESC LIMIT 1) AS last ON true;
    RETURN reach;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_reach IS 'how far a table''s partitions reach from a place on';

-- A table that is about to become a first partition has a check that its keys are below the cutover.
-- If the second step of that recipe is put off, inserts fail from then on.

CREATE FUNCTION idgen_private.key_checks()
RETURNS TABLE (key idgen_private.partition_key, id oid, name name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH candidate AS MATERIALIZED (
        SELECT c.oid, conname, conrelid, conkey[1] AS num, attname
        FROM pg_constraint c
        JOIN pg_class ON pg_class.oid = conrelid
        JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
        WHERE contype = 'c' AND conislocal AND NOT relispartition AND cardinality(conkey) = 1
          AND atttypid IN ('bigint'::regtype, 'uuid'::regtype)
    )
    SELECT (tbl, attname, layout IS NULL, layout)::idgen_private.partition_key, oid, conname
    FROM candidate JOIN idgen_private.timed_keys() ON (tbl, attnum) = (conrelid, num)
    WHERE EXISTS (SELECT FROM candidate)
$$;
COMMENT ON FUNCTION idgen_private.key_checks IS 'the checks on a Snowflake or v7 key alone';

CREATE FUNCTION idgen_private.check_cutovers(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
    WITH printed AS MATERIALIZED (
        SELECT key, name, failure, idgen_private.partition_place(key, substring(
                   definition FROM '^CHECK [(][(][^<]+ < ''([0-9a-f-]+)''::(?:bigint|uuid)[)][)]')) AS place
        FROM idgen_private.key_checks(), idgen_private.decoder_definition('check', id)
    )
    SELECT CASE WHEN ends > clock_timestamp() THEN 'warning' ELSE 'error' END, (key).tbl::text,
           format('its check %I refuses all keys from %s on', name, ends),
           format('Finish "Partitioning a live table" in docs/guides/partitions.md. To give that up, run '
                  'ALTER TABLE %s DROP CONSTRAINT %I.', (key).tbl, name)
    FROM printed, idgen_private.place_time(key, place) AS ends
    WHERE place IS NOT NULL AND ends < clock_timestamp() + interval '7 days'
    UNION ALL
    SELECT finding.*
    FROM printed, idgen_private.passed_over(
        ((key).tbl, (key).col, NULL, (key).tbl, NULL, NULL, failure)) AS finding
    WHERE failure IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_cutovers IS 'checks that will refuse new keys within a week';

-- Indexes, generated columns, checks and partition keys that decode a key in another layout than its
-- own. A query that uses their results calls none of our functions, so the planner cannot refuse it.

-- Before PostgreSQL 15, a generated column depends on its functions itself, and not through its
-- default. What a partition has from its table is reported for that table.
CREATE FUNCTION idgen_private.stored_decoders()
RETURNS TABLE (kind text, tbl regclass, id oid, name name, func oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH used AS MATERIALIZED (
        SELECT classid::regclass, objid, objsubid, refobjid FROM pg_depend
        WHERE refclassid = 'pg_proc'::regclass AND refobjid = ANY (ARRAY[
            '@extschema@.snowflake_time(bigint)',
            '@extschema@.snowflake_time(bigint, @extschema@.snowflake_layout)',
            '@extschema@.snowflake_decode(bigint)',
            '@extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout)']::regprocedure[]::oid[])
    )
    SELECT 'index', indrelid::regclass, indexrelid, relname, refobjid
    FROM used JOIN pg_index ON indexrelid = objid JOIN pg_class ON oid = objid
    WHERE classid = 'pg_class'::regclass AND NOT relispartition
    UNION
    SELECT 'generated column', adrelid, def.oid, attname, refobjid
    FROM (SELECT objid, refobjid FROM used WHERE classid = 'pg_attrdef'::regclass
          UNION ALL
          SELECT oid, refobjid FROM used JOIN pg_attrdef ON (adrelid, adnum) = (objid, objsubid)
          WHERE classid = 'pg_class'::regclass) AS each
    JOIN pg_attrdef def ON def.oid = objid JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE attgenerated <> '' AND attinhcount = 0
    UNION
    SELECT 'check', conrelid, oid, conname, refobjid FROM used JOIN pg_constraint ON oid = objid
    WHERE classid = 'pg_constraint'::regclass AND contype = 'c' AND conislocal
    UNION
    SELECT 'partition key', partrelid, partrelid, NULL, refobjid
    FROM used JOIN pg_partitioned_table ON partrelid = objid
    WHERE classid = 'pg_class'::regclass AND objsubid = 0
$$;
COMMENT ON FUNCTION idgen_private.stored_decoders IS 'the parts of tables that decode a Snowflake ID';

-- Printing a definition locks its table, and the rollback gives that lock back.
CREATE FUNCTION idgen_private.decoder_definition(kind text, id oid, OUT definition text, OUT failure text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    definition := CASE kind
        WHEN 'index' THEN pg_get_indexdef(id)
        WHEN 'check' THEN pg_get_constraintdef(id)
        WHEN 'partition key' THEN pg_get_partkeydef(id)
        ELSE (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE oid = id) END;
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    WHEN SQLSTATE 'IDUND' THEN
        NULL;
    WHEN lock_not_available OR deadlock_detected THEN
        failure := 'locked';
        PERFORM set_config('lock_timeout', '1ms', true);
    WHEN internal_error THEN
        failure := SQLERRM;  -- it has just been dropped
END
$$;
COMMENT ON FUNCTION idgen_private.decoder_definition IS
    'the SQL of such a part, unless its table is locked';

-- A layout that differs only below the time gives the right time.
CREATE FUNCTION idgen_private.corrected_definition(
    definition text, func oid, col name, layout @extschema@.snowflake_layout
) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callee text := (SELECT format('%s.%I', pronamespace::regnamespace, proname)
                    FROM pg_proc WHERE oid = func);
    arguments jsonb;
    given @extschema@.snowflake_layout;
    spelling text;
BEGIN
    FOR arguments IN SELECT call.arguments FROM idgen_private.printed_calls(definition, func) AS call LOOP
        given := CASE WHEN arguments ? 'layout' THEN idgen_private.printed_layout(arguments ->> 'layout')
                      ELSE idgen_private.spelled_out('twitter') END;
        CONTINUE WHEN arguments ->> 'id' NOT IN (quote_ident(col), format('(%I)::bigint', col))
            OR given IS NULL OR given::text = layout::text
            OR @extschema@.snowflake_floor(now(), given) = @extschema@.snowflake_floor(now(), layout)
               AND (callee ~ 'time$' OR definition !~ '[)][.](dc|worker|sequence)\M');
        FOREACH spelling IN ARRAY ARRAY['%s(%s)', '%s(id => %s)', '%s(%s, %s)', '%s(%s, layout => %s)',
                                        '%s(id => %s, layout => %s)', '%s(layout => %3$s, id => %2$s)'] LOOP
            CONTINUE WHEN arguments ? 'layout' AND spelling !~ ',';
            definition := replace(
                definition, format(spelling, callee, arguments ->> 'id', arguments ->> 'layout'),
                format('%s(%s, %L)', callee, arguments ->> 'id',
                       idgen_private.convert_layout_name(layout)));
        END LOOP;
    END LOOP;
    RETURN definition;
END
$$;
COMMENT ON FUNCTION idgen_private.corrected_definition IS
    'a definition in which each call of a function that misreads a column has the column''s layout';

CREATE FUNCTION idgen_private.decoder_hint(kind text, tbl regclass, id oid, name name, corrected text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN kind = 'partition key'
        THEN format('Move its rows to a table that has PARTITION BY %s.', corrected)
        WHEN kind = 'check'
        THEN format('Run ALTER TABLE %s DROP CONSTRAINT %2$I, ADD CONSTRAINT %2$I %s.',
                    tbl, name, corrected)
        WHEN kind = 'generated column' AND current_setting('server_version_num')::integer >= 170000
        THEN format('Run ALTER TABLE %s ALTER COLUMN %I SET EXPRESSION AS (%s).', tbl, name, corrected)
        WHEN kind = 'generated column'
        THEN (SELECT format('This makes it the last column, without its indexes, constraints, grants and '
                            'comment: run ALTER TABLE %s DROP COLUMN %2$I, ADD COLUMN %2$I %s%s '
                            'GENERATED ALWAYS AS (%s) STORED.', tbl, name, format_type(atttypid, atttypmod),
                            CASE WHEN attnotnull THEN ' NOT NULL' END, corrected)
              FROM pg_attribute WHERE attrelid = tbl AND attname = name)
        WHEN EXISTS (SELECT FROM pg_constraint WHERE conindid = id)
        THEN format('Drop its constraint, and add that again with the expressions of %s.', corrected)
        -- The new index comes first, since it may be unique. A partitioned table allows no CONCURRENTLY.
        ELSE format('Run %s. Then run DROP INDEX %s%s. Then run ALTER INDEX %s.%I RENAME TO %I.',
                    overlay(replace(corrected, format(' %I ON ONLY ', name), format(' %I ON ', name))
                            PLACING manner || interim FROM strpos(corrected, 'INDEX ') + 6
                            FOR length(quote_ident(name))),
                    manner, id::regclass, schema, interim, name) END
    FROM (SELECT CASE relkind WHEN 'p' THEN '' ELSE 'CONCURRENTLY ' END, relnamespace::regnamespace,
                 'idgen_new_' || id
          FROM pg_class WHERE oid = tbl) AS each (manner, schema, interim)
$$;
COMMENT ON FUNCTION idgen_private.decoder_hint IS
    'how to replace such a part with its corrected definition';

CREATE FUNCTION idgen_private.decoded_keys(columns idgen_private.check_column[])
RETURNS TABLE (kind text, tbl regclass, id oid, name name, funcs oid[], cols name[], layouts text[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH decoder AS MATERIALIZED (
        SELECT * FROM idgen_private.stored_decoders()
    ), known AS (
        -- A column's layout is that of its default, or else of the key that it references.
        SELECT DISTINCT ON (rel, attname) rel AS tbl, attname, layout::text
        FROM idgen_private.key_holders(ARRAY(SELECT tbl FROM unnest(columns)),
                                       ARRAY(SELECT attnum FROM unnest(columns)))
        JOIN unnest(columns) WITH ORDINALITY AS key ON ordinality = place
        JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, num)
        WHERE is_whole AND layout IS NOT NULL AND EXISTS (SELECT FROM decoder)
        ORDER BY rel, attname, is_key DESC
    )
    SELECT kind, tbl, id, name, array_agg(func), array_agg(attname), array_agg(layout)
    FROM decoder JOIN known USING (tbl) GROUP BY kind, tbl, id, name
$$;
COMMENT ON FUNCTION idgen_private.decoded_keys IS
    'each such part, with every pairing of its functions and its table''s Snowflake columns';

CREATE FUNCTION idgen_private.check_decoders(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    part record;
    printed record;
    corrected text;
    misread name;
    better text;
BEGIN
    FOR part IN SELECT * FROM idgen_private.decoded_keys(columns) LOOP
        printed := idgen_private.decoder_definition(part.kind, part.id);
        IF printed.failure IS NOT NULL THEN
            RETURN QUERY SELECT * FROM idgen_private.passed_over(
                (part.tbl, part.cols[1], NULL, part.tbl, NULL, NULL, printed.failure));
        END IF;
        corrected := printed.definition;
        FOR place IN 1..cardinality(part.funcs) LOOP
            better := idgen_private.corrected_definition(
                corrected, part.funcs[place], part.cols[place],
                part.layouts[place]::@extschema@.snowflake_layout);
            IF better <> corrected THEN
                misread := part.cols[place];
                corrected := better;
            END IF;
        END LOOP;
        IF corrected <> printed.definition THEN
            RETURN QUERY
            SELECT 'error',
                   CASE part.kind WHEN 'index' THEN part.id::regclass::text
                                  WHEN 'generated column' THEN format('%s.%I', part.tbl, part.name)
                                  ELSE part.tbl::text END,
                   format('the %s decodes %s.%I in another layout than its own, and so gets wrong values',
                          CASE part.kind WHEN 'check' THEN format('check %I', part.name) ELSE part.kind END,
                          part.tbl, misread),
                   idgen_private.decoder_hint(part.kind, part.tbl, part.id, part.name, corrected);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.check_decoders IS 'parts of tables that decode a key in the wrong layout';

-- Tables that id_feed has guarded.

CREATE FUNCTION idgen_private.guarded_tables() RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A former partition, or a table whose guard is off, may have a statement trigger alone.
    SELECT DISTINCT tgrelid::regclass FROM pg_trigger
    WHERE tgfoid = 'idgen_private.feed_guard'::regproc AND tgtype & 1 = 1 AND tgparentid = 0
      AND NOT pg_is_other_temp_schema((SELECT relnamespace FROM pg_class WHERE oid = tgrelid))
$$;
COMMENT ON FUNCTION idgen_private.guarded_tables IS 'the tables that have a guard, or a part of one';

CREATE FUNCTION idgen_private.check_feeds(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH feed AS MATERIALIZED (
        SELECT tbl, idgen_private.feed_guarded_key(tbl) AS key,
               format('Run %s.', idgen_private.feed_call(tbl)) AS again
        FROM idgen_private.guarded_tables() AS tbl
    )
    SELECT 'error', tbl::text, 'id_poll refuses it: ' || problem,
           CASE WHEN remedy !~* '\mrun '
                THEN format('%s To take the guard off, run SELECT %s(%L, false).', remedy,
                            '@extschema@.id_feed', tbl)
                ELSE coalesce(remedy, again) END
    FROM feed, idgen_private.feed_first_fault(tbl, key) WHERE problem IS NOT NULL
    UNION ALL
    SELECT 'error', tbl::text,
           format('the default of %I has changed since id_feed, so its guard may refuse every insert',
                  (key).col), again
    FROM feed WHERE (key).col IS NOT NULL AND NOT EXISTS (
        SELECT FROM idgen_private.feed_candidates(tbl) AS candidate
        WHERE candidate IS NOT DISTINCT FROM key)
    UNION ALL
    SELECT 'error', tbl::text,
           format('the owner of pg_idgen may not read %s for the table''s readers and writers',
                  (key).seq), again
    FROM feed WHERE EXISTS (SELECT FROM idgen_private.feed_grant_ddl(key) AS ddl WHERE ddl ~ '^GRANT SEL')
    UNION ALL
    SELECT 'warning', tbl::text,
           format('%s added by hand since id_feed, so the guard refuses inserts that name %s',
                  CASE count(*) WHEN 1 THEN format('partition %s was', min(part::text))
                                ELSE format('%s partitions were', count(*)) END,
                  CASE count(*) WHEN 1 THEN 'it' ELSE 'them' END), again
    FROM feed, idgen_private.feed_unprepared_partitions(tbl) AS part
    WHERE pg_partition_root(part) IS NOT NULL
    GROUP BY tbl, again
$$;
COMMENT ON FUNCTION idgen_private.check_feeds IS 'guards that are disabled, out of date or bypassed';

CREATE FUNCTION idgen_private.read_attached_rows(only_tables regclass[], for_monitor boolean)
RETURNS SETOF idgen_private.check_reading
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
    WITH feed AS MATERIALIZED (
        SELECT key.* FROM idgen_private.guarded_tables() AS guarded,
                          idgen_private.feed_guarded_key(guarded) AS key
        WHERE (only_tables IS NULL OR guarded = ANY (only_tables))
          AND EXISTS (SELECT FROM idgen_private.feed_late_partitions(key.tbl))
    )
    SELECT tbl, col, NULL::regclass, tbl, value, NULL::bigint, failure
    FROM feed, idgen_private.read_number(tbl, format(
        'SELECT idgen_private.feed_attached_with_rows(idgen_private.feed_guarded_key(%s))::oid::bigint',
        tbl::oid), for_monitor)
$$;
COMMENT ON FUNCTION idgen_private.read_attached_rows IS
    'for each guarded table, the OID of a partition that brought rows along';

CREATE FUNCTION idgen_private.check_attached_rows(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH reading AS MATERIALIZED (
        SELECT r FROM idgen_private.readings('idgen_private.read_attached_rows') AS r
    )
    SELECT 'error', (r).tbl::text, 'id_poll refuses it: ' || problem, remedy
    FROM reading, idgen_private.feed_attached_fault((r).tbl, (r).value::oid) WHERE problem IS NOT NULL
    UNION ALL
    SELECT finding.* FROM reading, idgen_private.passed_over(r, ', tableoid, xmin, cmin') AS finding
    WHERE (r).failure IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_attached_rows IS
    'partitions that brought rows to a guarded table';

-- Keys that the generator has yet to reach. They came by COPY, by replication or from a dump of
-- chosen tables, none of which moves the mark, or were left behind by snowflake_reset().

-- The mark is read after the snapshot was taken, so it is past all that this server generated of what
-- can be seen. Rows from another server may lead a little, by its clock or by a burst.
CREATE FUNCTION idgen_private.key_horizon() RETURNS timestamptz
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(mark, clock_timestamp() + interval '5 seconds') FROM idgen_private.status()
$$;
COMMENT ON FUNCTION idgen_private.key_horizon IS 'a time that no key of a sound database has reached';

-- Text sorts as numbers do only among keys of one length. So there the query takes the first key from
-- the bound on, and gives -1 for one of another length.
--
-- A query on a Citus table would go to all its shards, whose own nodes check them.
CREATE FUNCTION idgen_private.snowflake_key_queries(only_tables regclass[], horizon timestamptz)
RETURNS TABLE (tbl regclass, col name, query text, is_usable boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off
SET enable_seqscan = on SET enable_sort = on AS $$
    WITH key AS MATERIALIZED (
        SELECT tbl, col, attnum, layout::text FROM unnest(idgen_private.check_columns())
        WHERE is_whole AND layout IS NOT NULL AND tbl IN (SELECT oid FROM pg_class WHERE relkind = 'r')
          AND (only_tables IS NULL OR tbl IN (SELECT unnest(only_tables)))
          AND tbl NOT IN (SELECT citus.tbl FROM idgen_private.citus_tables() AS citus)
    ), bound AS MATERIALIZED (
        SELECT layout, @extschema@.snowflake_floor(horizon, layout::@extschema@.snowflake_layout) AS low
        FROM (SELECT DISTINCT layout FROM key) AS each
    ), indexed AS (
        SELECT *, type IN ('text', 'bpchar') AS is_text
        FROM key JOIN bound USING (layout)
        LEFT JOIN idgen_private.key_indexes() ON (rel, num) = (tbl, attnum)
    )
    SELECT tbl, col, idgen_private.key_query(
               tbl, col,
               format(CASE WHEN type = 'bigint'::regtype THEN '%I'
                           WHEN NOT is_text THEN 'least(%I::numeric, %s)::bigint'
                           ELSE 'CASE WHEN %1$I ~ ''^[0-9]{%3$s} *$'' '
                                'THEN least(%1$I::numeric, %2$s)::bigint '
                                'WHEN %1$I ~ ''^[0-9]'' THEN -1 END' END,
                      col, 9223372036854775807, length(low::text)),
               format(CASE WHEN is_text THEN '>= %L' ELSE '>= %s' END, low),
               NOT is_text, nulls_are_high) || ' LIMIT 1',
           is_usable
    FROM indexed
$$;
COMMENT ON FUNCTION idgen_private.snowflake_key_queries IS
    'for each Snowflake column, the query that finds a key from the horizon on, and whether its index '
    'can be used; NULL if it has none';

CREATE FUNCTION idgen_private.read_keys(only_tables regclass[], for_monitor boolean)
RETURNS SETOF idgen_private.check_reading
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    key record;
    result record;
BEGIN
    FOR key IN
        SELECT * FROM idgen_private.snowflake_key_queries(only_tables, idgen_private.key_horizon())
    LOOP
        result := idgen_private.read_number(key.tbl, key.query, for_monitor,
                                            CASE WHEN key.is_usable THEN NULL ELSE 0 END);
        CONTINUE WHEN result IS NULL;
        RETURN NEXT (key.tbl, key.col, NULL::regclass, key.tbl, result.value, NULL::bigint, CASE
            WHEN result.value = -1 THEN 'mixed text'
            WHEN result.failure = 'no index' AND NOT key.is_usable THEN 'new index'
            ELSE result.failure END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.read_keys IS
    'a key of each Snowflake column that has one too far ahead';

CREATE FUNCTION idgen_private.check_keys(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    horizon timestamptz := idgen_private.key_horizon();
    ahead record;
BEGIN
    FOR ahead IN
        SELECT r, value AS key, c.*
        FROM idgen_private.readings('idgen_private.read_keys',
                                    ARRAY(SELECT tbl FROM unnest(columns))) AS r
        FULL JOIN unnest(columns) AS c USING (tbl, col)  -- which rules out a nested loop
        WHERE num_nulls(r.rel, c.layout) = 0
    LOOP
        IF (ahead.r).failure IS NOT NULL THEN
            RETURN QUERY SELECT * FROM idgen_private.passed_over(ahead.r);
            CONTINUE;
        END IF;
        DECLARE
            parts record;
            is_foreign boolean;
        BEGIN
            parts := @extschema@.snowflake_decode(ahead.key, ahead.layout);
            CONTINUE WHEN parts.generated_at < horizon;  -- the floor of a long tick is earlier
            is_foreign := CASE ahead.node_source
                WHEN 'constant' THEN (ahead.dc, ahead.worker) <> (parts.dc, parts.worker)
                WHEN 'server' THEN (parts.dc, parts.worker) NOT IN (
                    SELECT dc, worker FROM idgen_private.nodes_here(ahead.layout)) END;
            RETURN QUERY
            SELECT CASE WHEN is_foreign THEN 'warning' ELSE 'error' END, ahead.label,
                   format('its key %s, of node (%s, %s), is dated %s, ahead of the '
                          'durable mark and the clock, so new IDs sort before it and may repeat '
                          'keys that the column holds',
                          ahead.key, parts.dc, parts.worker, parts.generated_at),
                   'If this server''s clock or that of the keys'' source is wrong, correct it. '
                   'Otherwise give those rows new keys, or generate under a node number that none '
                   'of them has.';
        EXCEPTION WHEN invalid_parameter_value OR datetime_field_overflow THEN
            RETURN QUERY
            SELECT 'warning', ahead.label,
                   format('its key %s is ahead of all that its layout can date, so new '
                          'IDs sort before it', ahead.key),
                   'Give the default the layout in which the keys were made, or give those rows '
                   'new keys.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.check_keys IS 'keys ahead of both the mark and the clock';

-- Layouts that do not suit the present time, or a partition's table.

CREATE FUNCTION idgen_private.layout_bits(layout @extschema@.snowflake_layout, fields text)
RETURNS integer
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(sum(bits[1]::integer), 0)::integer
    FROM regexp_matches(layout::text, '(?:' || fields || ')=([0-9]+)', 'g') AS bits
$$;
COMMENT ON FUNCTION idgen_private.layout_bits IS
    'the bits that a layout, spelled out, gives to some fields, such as dc|worker';

CREATE FUNCTION idgen_private.layout_largest_id(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT (2::numeric ^ idgen_private.layout_bits(layout, 'time|dc|worker|sequence') - 1)::bigint
$$;
COMMENT ON FUNCTION idgen_private.layout_largest_id IS 'the last ID of a layout';

-- No layout generates IDs after 2^43 ms of Unix time, and a timestamp could not hold every end.
CREATE FUNCTION idgen_private.layout_reaches(id bigint, layout @extschema@.snowflake_layout)
RETURNS timestamptz
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN id > @extschema@.snowflake_ceil(last, layout) THEN last
                ELSE @extschema@.snowflake_time(id, layout) END
    FROM CAST('2248-09-26 15:10:22Z' AS timestamptz) AS last
$$;
COMMENT ON FUNCTION idgen_private.layout_reaches IS
    'when the generator reaches an ID, or else its own end';

-- A further bit of time, above all others, doubles a layout's life and changes none of its IDs.
CREATE FUNCTION idgen_private.longer_layout_hint(c idgen_private.check_column) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN spare = 0 OR c.node_source = 'computed'
           THEN 'Give the default a layout that lasts longer, and whose present IDs are greater than '
                'every key in the column. Or move to UUIDs.'
           ELSE 'To give its layout more bits of time, ' || idgen_private.new_default_remedy(
               c, c.dc || ', ' || c.worker,
               replace(c.layout::text, 'time=' || bits,
                       'time=' || bits + least(spare, 8))::@extschema@.snowflake_layout) END
    FROM idgen_private.layout_bits(c.layout, 'time') AS bits,
         CAST(63 - idgen_private.layout_bits(c.layout, 'time|dc|worker|sequence') AS integer) AS spare
$$;
COMMENT ON FUNCTION idgen_private.longer_layout_hint IS 'what to do about a layout that ends';

CREATE FUNCTION idgen_private.layout_limits(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_limit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH life AS MATERIALIZED (
        SELECT array_agg(c) AS columns, clock_timestamp() AS clock,
               @extschema@.snowflake_time(0::bigint, layout) AS starts,
               idgen_private.layout_reaches(idgen_private.layout_largest_id(layout), layout) AS ends
        FROM unnest(columns) c WHERE layout IS NOT NULL AND NOT is_echo GROUP BY layout
    )
    SELECT tbl, col, 'layout',
           (extract(epoch FROM clock - starts) / greatest(extract(epoch FROM ends - starts), 1))::float8,
           NULL::numeric, ends,
           CASE WHEN clock < starts THEN (
               'error', label, format('its layout starts at %s, so no ID can be generated yet', starts),
               'Correct the clock, or give the default a layout whose epoch has passed.'
           )::idgen_private.check_finding
           WHEN ends < clock + interval '5 years' THEN (
               CASE WHEN clock > ends THEN 'error' ELSE 'warning' END, label,
               format(CASE WHEN clock > ends THEN 'its layout ended at %s, so no ID can be generated'
                           ELSE 'its layout ends at %s, within five years' END, ends),
               idgen_private.longer_layout_hint(c)
           )::idgen_private.check_finding END
    FROM life, unnest(life.columns) c
$$;
COMMENT ON FUNCTION idgen_private.layout_limits IS 'when the layout of each Snowflake column ends';

CREATE FUNCTION idgen_private.check_lifetimes(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (finding).* FROM idgen_private.layout_limits(columns) WHERE finding IS NOT NULL
    UNION ALL
    SELECT 'passed over', label, 'its default computes its layout',
           'Write the layout into the default as a constant.'
    FROM unnest(columns) WHERE layout IS NULL AND NOT is_echo
$$;
COMMENT ON FUNCTION idgen_private.check_lifetimes IS
    'layouts that have not started, have ended, or end within five years';

CREATE FUNCTION idgen_private.check_partition_layouts(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    SELECT 'error', part.label,
           format('its default has another layout than that of %s, and IDs of two layouts can be '
                  'equal', root.label),
           'To give it the default of its table, '
           || idgen_private.new_default_remedy(part, root.dc || ', ' || root.worker, root.layout)
    FROM unnest(columns) part
    JOIN unnest(columns) root ON root.tbl = pg_partition_root(part.tbl) AND root.col = part.col
    WHERE part.layout OPERATOR(@extschema@.<>) root.layout AND part.tbl <> root.tbl
      AND NOT part.is_echo
$$;
COMMENT ON FUNCTION idgen_private.check_partition_layouts IS
    'partitions that generate in another layout than their table';

CREATE FUNCTION idgen_private.check_mask_keys(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', 'idgen_keys.mask',
           format('publication %s sends the masking keys, and stops a subscriber that lacks their '
                  'table', names),
           'Publish named tables or schemas instead, and rotate the key if it has been sent. If '
           'subscribers are to have the keys, run SELECT @extschema@.id_mask_new_key(publish => true).'
    FROM idgen_private.mask_unwanted_publications() AS names WHERE names IS NOT NULL
    UNION ALL
    SELECT 'warning', 'idgen_keys.mask',
           format('%s may read or change the masking keys', string_agg(DISTINCT who, ', ')),
           format('Run REVOKE ALL ON idgen_keys.mask FROM %s.', string_agg(DISTINCT who, ', '))
    FROM pg_class, aclexplode(relacl), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS who
    WHERE oid = idgen_private.mask_table() AND grantee <> relowner
      -- The plain-SQL edition reads the keys as its owner.
      AND grantee <> (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_private')
    HAVING count(*) > 0
    UNION ALL
    -- A restore adds a NOT VALID constraint after all rows, and it still checks each new row.
    SELECT 'error', holder,
           format('constraint %I needs the masking keys, so a restore that loads them later leaves '
                  'its rows out', conname),
           format('Run ALTER %1$s %2$s DROP CONSTRAINT %3$I; '
                  'ALTER %1$s %2$s ADD CONSTRAINT %3$I %4$s NOT VALID.',
                  CASE conrelid WHEN 0 THEN 'DOMAIN' ELSE 'TABLE' END, holder, conname,
                  pg_get_constraintdef(pg_constraint.oid))
    FROM pg_constraint, coalesce(nullif(conrelid, 0)::regclass::text, contypid::regtype::text) AS holder
    WHERE convalidated AND conislocal AND pg_constraint.oid IN (
        SELECT objid FROM pg_depend JOIN pg_proc ON pg_proc.oid = refobjid
        WHERE (classid, refclassid) = ('pg_constraint'::regclass, 'pg_proc'::regclass)
          AND proname IN ('id_mask', 'id_unmask') AND provolatile = 's')
$$;
COMMENT ON FUNCTION idgen_private.check_mask_keys IS
    'masking keys that are published or granted, or that a restore would need too early';

-- Defaults that take their node from the server, and cannot get one.

CREATE FUNCTION idgen_private.node_with_settings(
    layout @extschema@.snowflake_layout, settings text[],
    OUT dc integer, OUT worker integer, OUT source text, OUT failure text, OUT remedy text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config(setting[1], setting[2], true)
    FROM unnest(settings) AS assignment,
         regexp_match(assignment, '^(pg_idgen[.](?:dc|worker))=(.*)$', 'i') AS setting
    WHERE setting IS NOT NULL;
    SELECT node.dc, node.worker, node.source INTO dc, worker, source
    FROM @extschema@.snowflake_node(layout) AS node;
    -- Rolling the block back restores the settings, and keeps the results.
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    WHEN SQLSTATE 'IDUND' THEN
        RETURN;
    WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
        GET STACKED DIAGNOSTICS failure = MESSAGE_TEXT, remedy = PG_EXCEPTION_HINT;
END
$$;
COMMENT ON FUNCTION idgen_private.node_with_settings IS
    'the node that snowflake_next(layout) would use with these settings added, or why it has none';

-- The role that checks is seldom the one that inserts, which may have its node from ALTER ROLE.
CREATE FUNCTION idgen_private.nodes_here(layout @extschema@.snowflake_layout)
RETURNS TABLE (dc integer, worker integer, source text, failure text, remedy text)
LANGUAGE sql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH by_role AS (
        -- What is set for a role in this database comes last, and so wins.
        SELECT array_agg(assignment ORDER BY setdatabase) AS settings
        FROM pg_db_role_setting, unnest(setconfig) AS assignment
        WHERE setrole <> 0 AND assignment ILIKE 'pg_idgen.%'
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        GROUP BY setrole
    ), tried AS (
        SELECT settings, node.*
        FROM (SELECT settings FROM by_role UNION SELECT '{}') AS each,
             idgen_private.node_with_settings(layout, settings) AS node
    )
    SELECT DISTINCT dc, worker, source, failure, remedy FROM tried
    WHERE failure IS NULL
       OR settings = '{}' AND NOT EXISTS (SELECT FROM tried WHERE failure IS NULL)
$$;
COMMENT ON FUNCTION idgen_private.nodes_here IS
    'the nodes of this connection and of each role that has its own, or a row on why there is none';

CREATE FUNCTION idgen_private.layout_with_node(fields text) RETURNS @extschema@.snowflake_layout
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('epoch=2020-01-01 tick=1s time=30 %s', fields)::@extschema@.snowflake_layout
$$;
COMMENT ON FUNCTION idgen_private.layout_with_node IS
    'a layout for trying whether a node fits these fields';

-- Citus gives each of its nodes a number unasked, also to a coordinator whose own tables need none.
CREATE FUNCTION idgen_private.own_nodes() RETURNS TABLE (dc integer, worker integer)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT dc, worker
    FROM unnest('{dc=13 worker=20, worker=20}'::text[]) AS fields,
         idgen_private.nodes_here(idgen_private.layout_with_node(fields))
    WHERE failure IS NULL AND source <> 'citus'
$$;
COMMENT ON FUNCTION idgen_private.own_nodes IS 'the node numbers that this server has been given';

-- A node in place of the sequence's upper bits leaves the time of every ID as it is.
CREATE FUNCTION idgen_private.node_field_hint(c idgen_private.check_column) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'To give ten bits of its sequence to the node, ' || idgen_private.new_default_remedy(
        c, NULL, replace(c.layout::text, 'sequence=' || bits,
                         format('%s sequence=%s', fields, bits - 10))::@extschema@.snowflake_layout)
    FROM idgen_private.layout_bits(c.layout, 'sequence') AS bits,
         unnest('{dc=5 worker=5, worker=10}'::text[]) WITH ORDINALITY AS each (fields, place)
    WHERE idgen_private.layout_bits(c.layout, 'dc|worker') = 0 AND bits >= 16
      AND EXISTS (SELECT FROM idgen_private.nodes_here(idgen_private.layout_with_node(fields))
                  WHERE failure IS NULL)
    ORDER BY place LIMIT 1
$$;
COMMENT ON FUNCTION idgen_private.node_field_hint IS
    'how to make room for the server''s node in a layout that has none; NULL for any other layout';

CREATE FUNCTION idgen_private.check_nodes(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH failing AS MATERIALIZED (
        SELECT used.columns, failure, EXISTS (SELECT FROM idgen_private.own_nodes()) AS is_numbered,
               coalesce(nullif(remedy, ''),
                        'Set pg_idgen.dc and pg_idgen.worker to suit the layout.') AS remedy
        FROM (SELECT layout, array_agg(c) AS columns FROM unnest(columns) c
              WHERE node_source = 'server' AND NOT is_echo GROUP BY layout) AS used,
             idgen_private.nodes_here(layout)
        WHERE failure IS NOT NULL
    )
    SELECT CASE WHEN pg_is_in_recovery() THEN 'warning' ELSE 'error' END, label,
           format('its default %s: %s',
                  CASE WHEN pg_is_in_recovery() THEN 'would fail after a promotion'
                       ELSE 'fails' END, failure),
           CASE WHEN is_numbered THEN coalesce(
                    idgen_private.node_field_hint(c),
                    'Give the server a node number that the layout can hold. '
                    || coalesce(substring(remedy FROM '^This layout[^.]*[.]'), remedy))
                WHEN pg_is_in_recovery() THEN remedy
                ELSE remedy || ' If no other server takes writes, '
                     || idgen_private.new_default_remedy(c, '0, 0', layout) END
    FROM failing, unnest(failing.columns) c
    UNION ALL
    SELECT 'passed over', label, 'its default computes its node',
           'Once every writable server has its own node number, '
           || idgen_private.new_default_remedy(c, NULL, layout)
    FROM unnest(columns) c WHERE node_source = 'computed' AND layout IS NOT NULL AND NOT is_echo
$$;
COMMENT ON FUNCTION idgen_private.check_nodes IS
    'defaults whose node is unset, or is one that their layout cannot hold';

-- Defaults with a constant pair that fails, or that another server would use too.

CREATE FUNCTION idgen_private.pair_failure(
    dc integer, worker integer, layout @extschema@.snowflake_layout, OUT failure text, OUT remedy text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM @extschema@.snowflake_encode(@extschema@.snowflake_time(0::bigint, layout), dc, worker, 0,
                                         layout);
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS failure = MESSAGE_TEXT, remedy = PG_EXCEPTION_HINT;
END
$$;
COMMENT ON FUNCTION idgen_private.pair_failure IS 'why a layout cannot hold a pair; NULL if it can';

-- A Citus table with a constant pair has a finding of its own.
CREATE FUNCTION idgen_private.check_pairs(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH own AS MATERIALIZED (
        SELECT * FROM idgen_private.own_nodes()
    ), kind AS MATERIALIZED (
        SELECT used.columns, failure, remedy,
               EXISTS (SELECT FROM idgen_private.nodes_here(layout) n WHERE n.failure IS NULL)
                   AND idgen_private.layout_bits(layout, 'dc|worker') > 0 AS fits,
               (SELECT string_agg(format('(%s, %s)', own.dc, own.worker), ' or ') FROM own
                HAVING bool_and((own.dc, own.worker) <> (used.dc, used.worker))) AS overridden
        FROM (SELECT dc, worker, layout, array_agg(c) AS columns FROM unnest(columns) c
              WHERE node_source = 'constant' AND layout IS NOT NULL AND NOT is_echo
              GROUP BY dc, worker, layout) AS used,
             idgen_private.pair_failure(dc, worker, layout)
    ), paired AS (
        SELECT c, failure, remedy, fits, overridden,
               coalesce(pg_partition_root(tbl), tbl) IN (SELECT idgen_private.two_way_tables())
                   AS is_two_way
        FROM kind, unnest(kind.columns) c
    )
    SELECT CASE WHEN failure IS NULL THEN 'warning' ELSE 'error' END, (c).label,
           CASE WHEN failure IS NOT NULL THEN 'its default fails: ' || failure
                WHEN is_two_way
                THEN format('its default has the constant pair (%s, %s) and its table is both published '
                            'and subscribed, so another server with this default generates the same IDs',
                            (c).dc, (c).worker)
                ELSE format('%s in place of this server''s node %s, so another server with this default '
                            'generates the same IDs',
                            CASE idgen_private.layout_bits((c).layout, 'dc|worker')
                            WHEN 0 THEN 'its default has a layout with no node'
                            ELSE format('its default has the constant pair (%s, %s)',
                                        (c).dc, (c).worker) END,
                            overridden) END,
           concat_ws(' ', nullif(remedy, ''), CASE
               WHEN fits THEN 'Once every writable server has its own node number, '
                              || idgen_private.new_default_remedy(c, NULL, (c).layout)
               WHEN NOT is_two_way AND NOT EXISTS (SELECT FROM own)
               THEN 'If no other server takes writes, '
                    || idgen_private.new_default_remedy(c, '0, 0', (c).layout)
               ELSE coalesce(
                   idgen_private.node_field_hint(c),
                   'Give each writable server its own node number, which the layout must hold. Then '
                   || idgen_private.new_default_remedy(c, NULL, (c).layout)) END)
    FROM paired
    WHERE failure IS NOT NULL OR is_two_way OR overridden IS NOT NULL AND (c).tbl NOT IN (
        SELECT tbl FROM idgen_private.citus_tables() WHERE kind <> 'local')
$$;
COMMENT ON FUNCTION idgen_private.check_pairs IS
    'constant pairs that their layout cannot hold, that override the server''s node, or that are on a '
    'table which replication writes both ways';

-- How long a table's partitions will take new keys.

-- For a partition that was made by hand, the period is the longest usual one that about fits it.
CREATE FUNCTION idgen_private.partition_habits(
    key idgen_private.partition_key, reach idgen_private.check_reach, OUT every interval, OUT ahead interval
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    length interval;
BEGIN
    SELECT noted.every, noted.ahead INTO every, ahead
    FROM idgen_private.partition_noted(reach.last_part) noted;
    IF every IS NULL AND reach.last_part IS NOT NULL THEN
        length := idgen_private.place_time(key, upper(reach.last_places))
                  - idgen_private.place_time(key, lower(reach.last_places));
        every := (SELECT coalesce(max(usual), '1 minute')
                  FROM unnest('{1 hour, 1 day, 7 days, 1 month, 1 year}'::interval[]) AS usual
                  WHERE usual <= length * 1.1);
    END IF;
    every := coalesce(every, '1 month');
END
$$;
COMMENT ON FUNCTION idgen_private.partition_habits IS
    'the period of the last partition, and if id_partition made it, how far ahead that call looked';

CREATE FUNCTION idgen_private.place_time(key idgen_private.partition_key, place numeric) RETURNS timestamptz
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN key.is_uuid THEN idgen_private.partition_time(key, place)
                ELSE idgen_private.layout_reaches(greatest(place, 0)::bigint, key.layout) END
$$;
COMMENT ON FUNCTION idgen_private.place_time IS 'when the generator reaches a place';

-- It is an error only if new rows must have the present key. They need not if the column only references
-- the key, or if the table is itself a range of another column.
CREATE FUNCTION idgen_private.partition_end_finding(
    tbl regclass, col name, reach idgen_private.check_reach, is_key boolean, problem text, hint text
) RETURNS idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN reach.may_be_past AND NOT reach.is_covered THEN (
        'passed over', format('%s.%I', tbl, col),
        'it has no partition for the present key, and may need none',
        'Create its next partitions, or put "snowflake_check may pass over" in the column''s comment.'
    )::idgen_private.check_finding ELSE (
        CASE WHEN is_key AND NOT reach.is_covered AND reach.default_part IS NULL THEN 'error'
             ELSE 'warning' END,
        tbl::text,
        problem || coalesce('new rows go to the default partition ' || reach.default_part, 'inserts fail'),
        coalesce('Create the partitions of ' || reach.hollow_part || '.', hint,
                 'Create its next partitions.')
    )::idgen_private.check_finding END
$$;
COMMENT ON FUNCTION idgen_private.partition_end_finding IS 'the finding on partitions that end';

CREATE FUNCTION idgen_private.time_partition_limit(
    key idgen_private.partition_key, is_by_time boolean, is_simple boolean, is_key boolean
) RETURNS idgen_private.check_limit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    clock timestamptz := clock_timestamp();
    reach idgen_private.check_reach :=
        idgen_private.partition_reach(key, is_by_time, idgen_private.partition_floor(key, clock));
    result idgen_private.check_limit;
    habits record;
    notice interval;
    hint text;
BEGIN
    result.tbl := key.tbl;
    result.col := key.col;
    result.bound := 'partitions';
    -- Partitions from before a conversion tell neither a time nor a period.
    IF NOT reach.is_covered
       AND reach.ends <= idgen_private.first_timed_key(key.tbl, key.col, key.layout) THEN
        reach.ends := NULL;
        reach.last_part := NULL;
    END IF;
    -- A layout that ends first has its own row. A default partition alone is a choice, and no lapse.
    IF reach.is_covered AND reach.ends IS NULL OR reach.ends >= idgen_private.layout_largest_id(key.layout)
       OR reach.default_part IS NOT NULL AND reach.last_part IS NULL THEN
        RETURN result;
    END IF;
    result.ends_at := CASE WHEN reach.ends IS NULL THEN clock
                           ELSE idgen_private.place_time(key, reach.ends) END;
    habits := idgen_private.partition_habits(key, reach);
    notice := least(habits.every,
                    CASE WHEN reach.last_part IS NULL THEN interval '3 days' ELSE '7 days' END);
    IF habits.ahead >= notice THEN
        notice := least(habits.ahead / 2, '30 days');
    END IF;
    IF result.ends_at >= clock + notice THEN
        RETURN result;
    END IF;

    IF is_simple AND is_key THEN
        hint := format('Run SELECT %s(%L, every => %L, ahead => %L). ', '@extschema@.id_partition', key.tbl,
                       habits.every, greatest(habits.ahead, 3 * habits.every))
                || CASE WHEN reach.is_covered OR reach.default_part IS NULL
                   THEN 'See that a scheduled job makes such a call.'
                   ELSE 'If that finds rows in the default partition, move them as '
                        '"A default partition" in docs/guides/partitions.md shows.' END;
    END IF;
    result.finding := idgen_private.partition_end_finding(
        key.tbl, key.col, reach, is_key,
        CASE WHEN reach.is_covered THEN format('its partitions run out at %s, and then ', result.ends_at)
             ELSE 'it has no partition for the present, so ' END, hint);
    RETURN result;
END
$$;
COMMENT ON FUNCTION idgen_private.time_partition_limit IS
    'when the partitions end of a table whose key holds a time';

CREATE FUNCTION idgen_private.partition_limits() RETURNS SETOF idgen_private.check_limit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT limits.*
    FROM idgen_private.timed_range_keys(),
         idgen_private.time_partition_limit(key, is_by_time, is_simple, is_key) AS limits
$$;
COMMENT ON FUNCTION idgen_private.partition_limits IS
    'when the partitions end of each table that is partitioned by a Snowflake or v7 key';

CREATE FUNCTION idgen_private.check_partition_ends(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (finding).* FROM idgen_private.partition_limits() WHERE finding IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_partition_ends IS 'partitions that have run out, or soon will';

-- Here the share that is used is that of the last partition.
CREATE FUNCTION idgen_private.serial_partition_limits(
    tbl regclass, col name, stands numeric, step numeric, room numeric, is_key boolean
) RETURNS SETOF idgen_private.check_limit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reach idgen_private.check_reach :=
        idgen_private.partition_reach((tbl, col, false, NULL), false, stands + step);
    width numeric := coalesce(upper(reach.last_places) - lower(reach.last_places),
                              nullif(greatest(reach.ends, 0), 0), 1000000);
    remaining numeric := CASE WHEN reach.is_covered THEN floor((reach.ends - 1 - stands) / step) ELSE 0 END;
    starts numeric := coalesce(reach.ends, stands + step);
    ends numeric := greatest(starts, stands + step) + width;
    hint text;
BEGIN
    IF reach.is_covered AND reach.ends IS NULL OR reach.ends >= room OR reach.default_part IS NOT NULL THEN
        RETURN;
    END IF;
    IF reach.next_start < ends + width THEN
        ends := reach.next_start;
    END IF;
    SELECT format('Run CREATE TABLE %s.%I PARTITION OF %s FOR VALUES FROM (%s) TO (%s).',
                  relnamespace::regnamespace, left(relname, 40) || '_from_' || starts, tbl, starts,
                  CASE WHEN ends > room THEN 'MAXVALUE' ELSE ends::text END)
    INTO hint FROM pg_class
    WHERE oid = tbl AND (SELECT partnatts = 1 FROM pg_partitioned_table WHERE partrelid = tbl);
    RETURN NEXT (tbl, col, 'partitions'::text, (1 - remaining * step / width)::float8, remaining,
                 NULL::timestamptz,
        CASE WHEN remaining * step < width / 4 THEN idgen_private.partition_end_finding(
            tbl, col, reach, is_key,
            format('its partitions have room for %s more keys, and then ', remaining), hint) END);
END
$$;
COMMENT ON FUNCTION idgen_private.serial_partition_limits IS
    'how many keys the partitions can still take, of a table that is partitioned by range of a serial';

-- Tables that id_partition can serve, and whose partitions leak rows or miss a subscriber.

CREATE FUNCTION idgen_private.partitioned_by_time() RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (key).tbl FROM idgen_private.timed_range_keys() WHERE is_key
$$;
COMMENT ON FUNCTION idgen_private.partitioned_by_time IS
    'the tables that are partitioned by range of a Snowflake or v7 key';

-- A query that names a partition meets neither the grants nor the policies of the tables above it.
CREATE FUNCTION idgen_private.partition_openings(part regclass)
RETURNS TABLE (severity text, problem text, fix text)
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    WITH above AS (
        SELECT c.* FROM pg_partition_ancestors(part) JOIN pg_class c ON c.oid = relid
        WHERE relid <> part
    ), granted AS (
        SELECT grantee, privilege_type, attname,
               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS who,
               CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END AS role
        FROM (SELECT NULL, relacl FROM pg_class WHERE oid = part
              UNION ALL
              SELECT attname, attacl FROM pg_attribute WHERE attrelid = part AND NOT attisdropped
             ) AS each (attname, acl), aclexplode(acl)
        WHERE grantee <> (SELECT relowner FROM pg_class WHERE oid = part)
    )
    SELECT 'error', 'it lacks the row security of its table, so a query on it reads every row',
           idgen_private.partition_row_security_ddl(part::text, is_forced)
    FROM pg_class, (SELECT bool_or(relforcerowsecurity) FROM above WHERE relrowsecurity
                    HAVING count(*) > 0) AS guarded (is_forced)
    WHERE oid = part AND relkind <> 'f' AND (
        is_forced AND NOT (relrowsecurity AND relforcerowsecurity)
        OR NOT relrowsecurity AND EXISTS (
            SELECT FROM pg_roles WHERE NOT (rolsuper OR rolbypassrls) AND (
                oid IN (SELECT member FROM pg_auth_members
                        WHERE roleid IN ('pg_read_all_data'::regrole, 'pg_write_all_data'::regrole))
                OR EXISTS (SELECT FROM granted WHERE grantee IN (0, pg_roles.oid)))))
    UNION ALL
    SELECT 'warning',
           format('%s may do more with it than with its table', string_agg(DISTINCT who, ', ')),
           format('REVOKE ALL ON %s FROM %s;', part, string_agg(DISTINCT who, ', '))
    FROM granted
    WHERE NOT EXISTS (
        SELECT FROM above
        WHERE CASE WHEN attname IS NULL THEN has_table_privilege(role, above.oid, privilege_type)
                   ELSE has_column_privilege(role, above.oid, attname, privilege_type) END)
    HAVING count(*) > 0
$$;
COMMENT ON FUNCTION idgen_private.partition_openings IS
    'the ways in which a partition is more open than its table, each with the statement that ends it';

CREATE FUNCTION idgen_private.check_open_partitions(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH by_time AS MATERIALIZED (
        SELECT tbl, (SELECT bool_or((SELECT relrowsecurity FROM pg_class WHERE oid = relid))
                     FROM pg_partition_ancestors(tbl)) AS is_guarded
        FROM idgen_private.partitioned_by_time() AS tbl
    ), suspect AS MATERIALIZED (
        SELECT DISTINCT part FROM by_time, idgen_private.convert_family(tbl) AS part
        WHERE part <> tbl
          AND (is_guarded OR (SELECT relacl IS NOT NULL FROM pg_class WHERE oid = part)
               OR part IN (SELECT attrelid FROM pg_attribute WHERE attacl IS NOT NULL))
    )
    SELECT severity, part::text, problem, format('Run %s.', rtrim(fix, ';'))
    FROM suspect, idgen_private.partition_openings(part)
$$;
COMMENT ON FUNCTION idgen_private.check_open_partitions IS
    'partitions that are more open than their table';

CREATE FUNCTION idgen_private.check_published_partitions(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'warning', tbl::text,
           'it is published without publish_via_partition_root, so subscribers miss the rows of '
           'each new partition', hint
    FROM idgen_private.partitioned_by_time() AS tbl, idgen_private.partition_publication_hint(tbl) AS hint
    WHERE EXISTS (SELECT FROM pg_publication WHERE NOT pubviaroot)
      AND hint IS NOT NULL AND NOT idgen_private.partition_is_refreshed(tbl)
$$;
COMMENT ON FUNCTION idgen_private.check_published_partitions IS
    'partitioned tables whose subscribers miss new partitions';

-- Serial and identity keys, and the ends that their sequences are heading for: that of a type, the
-- sequence's own limit, a key that is in use, and the end of the table's partitions.

CREATE FUNCTION idgen_private.share_severity(share numeric) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN share >= 0.9 THEN 'error' WHEN share > 0.75 THEN 'warning' END;
COMMENT ON FUNCTION idgen_private.share_severity IS 'how serious it is to have used this much of a range';

CREATE FUNCTION idgen_private.range_finding(c idgen_private.check_course, share numeric, remaining numeric)
RETURNS idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.share_severity(share), format('%s.%I', root, c.holder_col),
           format('%s has used %s%% of %s, and has %s values left',
                  CASE WHEN c.is_key THEN format('its sequence %s', c.seq)
                       ELSE format('%s.%I, which it references,', c.tbl, c.col) END,
                  floor(100 * share),
                  CASE WHEN has_own_limit THEN 'its range'
                       WHEN c.formula = 'padding' AND c.room < c.seq_edge THEN 'its default''s digits'
                       WHEN c.seq_edge < c.room THEN 'the range of ' || c.seq_type
                       ELSE 'the range of ' || c.holder_type END,
                  greatest(remaining, 0)),
           CASE WHEN has_own_limit
                THEN format('Unless the numbers beyond are another server''s, run ALTER SEQUENCE %s NO %s.',
                            c.seq, CASE c.way WHEN 1 THEN 'MAXVALUE' ELSE 'MINVALUE' END)
                WHEN c.formula = 'padding' AND c.room < c.seq_edge
                THEN 'Give the number in its default more digits.'
                WHEN c.seq_edge < c.room AND c.holder_type <> 'bigint' AND NOT c.is_narrow
                THEN format('Run ALTER SEQUENCE %s AS bigint.', c.seq)
                WHEN c.is_narrow OR c.seq_edge < c.room
                THEN format('Run CALL %s(%L, %L).', '@extschema@.id_widen', c.tbl, c.col)
                WHEN c.room < c.seq_edge THEN idgen_private.wider_type_hint(root, c.holder_col)
                ELSE 'Snowflake IDs would start below its keys: number the rows anew, or move to UUIDs.' END
    FROM coalesce(pg_partition_root(c.holder), c.holder) AS root,
         CAST(c.seq_edge < least(c.room, idgen_private.type_largest_integer(c.seq_type, -1),
                                 9223372036854775807) AS boolean) AS has_own_limit
$$;
COMMENT ON FUNCTION idgen_private.range_finding IS 'the words for a sequence near the end of a range';

-- A sequence that cycles within a column's range never runs out.
CREATE FUNCTION idgen_private.range_limits(courses idgen_private.check_course[])
RETURNS SETOF idgen_private.check_limit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH measured AS MATERIALIZED (
        SELECT c, CASE WHEN edge > origin THEN (stands - origin) / (edge - origin) ELSE 1 END AS share,
               floor((edge - stands) / step) AS remaining,
               formula = 'call' OR formula = 'operator' AND room < 9223372036854775807 AS is_unknown
        FROM unnest(courses) c, least(room, seq_edge) AS edge
        WHERE CASE WHEN cycle IS NOT NULL THEN edge < seq_edge ELSE is_key OR room <= seq_edge END
          AND (NOT is_key OR holder = tbl)
    )
    SELECT (c).tbl, (c).col, 'integer', CASE WHEN has_figures THEN share::float8 END,
           CASE WHEN has_figures THEN remaining END, NULL::timestamptz,
           CASE WHEN idgen_private.share_severity(share) IS NOT NULL
                THEN idgen_private.range_finding(c, share, remaining)
                WHEN (c).is_key AND is_unknown THEN (
                    'passed over', format('%s.%I', (c).tbl, (c).col),
                    'its default computes its value from a sequence',
                    CASE (c).formula WHEN 'operator' THEN idgen_private.wider_type_hint((c).tbl, (c).col)
                    ELSE 'If the values can neither repeat nor overflow, put "snowflake_check may pass '
                         'over" in the column''s comment.' END)::idgen_private.check_finding END
    FROM measured, CAST(NOT (c).is_blind AND is_unknown IS NOT TRUE AS boolean) AS has_figures
$$;
COMMENT ON FUNCTION idgen_private.range_limits IS 'how much of each column''s range a sequence has used';

-- If id_widen has failed, setval would take the sequence to the end of its range. So after id_widen, the
-- statement does nothing unless the column is bigint.
CREATE FUNCTION idgen_private.used_key_hint(c idgen_private.check_course, edge numeric) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN c.nearest <= c.stands AND edge > 2147483648 THEN 'Delete its oldest rows.'
                WHEN c.nearest <= c.stands THEN widen
                WHEN c.furthest > 0.75 * edge AND edge <= 2147483648
                THEN format('%s Then run %s AND pg_typeof(used) = ''bigint''::regtype.', widen, skip)
                ELSE format('Run %s.', skip) END
    FROM format('Run CALL %s(%L, %L).', '@extschema@.id_widen', c.tbl, c.col) AS widen,
         format('SELECT setval(%1$L, used::bigint%4$s) '
                'FROM %1$s, (SELECT %5$s(%3$I) FROM %2$s) AS keys (used) '
                'WHERE (used %6$s last_value OR used = last_value AND NOT is_called)',
                c.seq, c.tbl, c.col, ' - (used::bigint - last_value) % ' || nullif(c.step, 1),
                CASE c.way WHEN 1 THEN 'max' ELSE 'min' END, CASE c.way WHEN 1 THEN '>' ELSE '<' END)
             AS skip
$$;
COMMENT ON FUNCTION idgen_private.used_key_hint IS
    'how to move a sequence past a column''s keys; the statement keeps the step, and never goes back';

CREATE FUNCTION idgen_private.used_key_limits(courses idgen_private.check_course[])
RETURNS SETOF idgen_private.check_limit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH narrowest AS (
        SELECT DISTINCT ON (tbl, col, seq) c, least(room, seq_edge) AS edge, nearest <= stands AS wraps,
               floor((nearest + CASE WHEN nearest <= stands THEN cycle ELSE 0 END - 1 - stands) / step)
                   AS remaining
        FROM unnest(courses) c WHERE nearest IS NOT NULL ORDER BY tbl, col, seq, room
    ), measured AS (
        SELECT *, CASE WHEN remaining = 0 THEN 1
                       WHEN wraps THEN 1 - remaining * (c).step / (c).cycle
                       ELSE ((c).stands - (c).origin) / greatest((c).nearest - 1 - (c).origin, 1) END
                   AS share
        FROM narrowest WHERE (c).nearest <= edge
    ), judged AS (
        SELECT *, coalesce(CASE WHEN remaining < 1000 THEN 'error' END,
                           idgen_private.share_severity(share),
                           CASE WHEN remaining < 100000 AND NOT wraps THEN 'warning' END) AS severity
        FROM measured
    )
    SELECT (c).tbl, (c).col, 'integer', share::float8, remaining, NULL::timestamptz,
           CASE WHEN severity IS NOT NULL THEN (
               severity, format('%s.%I', (c).tbl, (c).col),
               format('its sequence %s has %s values left before the key %s, which is in use', (c).seq,
                      remaining, (c).nearest * (c).way),
               idgen_private.used_key_hint(c, edge))::idgen_private.check_finding END
    FROM judged
$$;
COMMENT ON FUNCTION idgen_private.used_key_limits IS 'how far each sequence is from a key that is in use';

CREATE FUNCTION idgen_private.sequence_limits() RETURNS SETOF idgen_private.check_limit
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    readings idgen_private.check_reading[] := ARRAY(
        SELECT r FROM idgen_private.readings('idgen_private.read_sequences') AS r);
    courses idgen_private.check_course[] := ARRAY(
        SELECT c FROM idgen_private.sequence_courses(readings) AS c WHERE readings <> '{}');
BEGIN
    RETURN QUERY SELECT * FROM idgen_private.range_limits(courses);
    RETURN QUERY SELECT * FROM idgen_private.used_key_limits(courses);
    RETURN QUERY
    SELECT limits.*
    FROM (SELECT * FROM unnest(courses)
          WHERE way = 1 AND formula IS NULL
            AND (holder, holder_col) IN (SELECT tbl, col FROM idgen_private.range_keys()) OFFSET 0) AS c,
         idgen_private.serial_partition_limits(holder, holder_col, stands, step, room, is_key) AS limits;
    RETURN QUERY
    SELECT tbl, col, 'integer', NULL::float8, NULL::numeric, NULL::timestamptz, idgen_private.passed_over(r)
    FROM unnest(readings) AS r WHERE failure IS NOT NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.sequence_limits IS
    'each end that a serial or an identity, or a column that references one, is heading for';

-- A default from before PostgreSQL 8.1 names its sequence as text, which each caller's search_path
-- resolves. The call of regclass(text) tells it from the others.
CREATE FUNCTION idgen_private.check_sequences(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (finding).* FROM idgen_private.sequence_limits() WHERE finding IS NOT NULL
    UNION ALL
    SELECT 'passed over', format('%s.%I', adrelid::regclass, attname),
           'its default looks its sequence up by name',
           format('Run ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s.',
                  adrelid::regclass, attname, bound)
    FROM (SELECT * FROM pg_attrdef
          WHERE strpos(adbin, format(':funcid %s ', 'regclass(text)'::regprocedure::oid)) > 0
          OFFSET 0) AS def
    JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum),
         LATERAL (SELECT CASE attgenerated WHEN '' THEN pg_get_expr(adbin, 0) END) AS each (printed),
         regexp_replace(printed, 'nextval[(][(](''(?:[^'']|'''')*'')::text[)]::regclass[)]',
                        'nextval(\1)', 'g') AS bound
    WHERE bound <> printed
$$;
COMMENT ON FUNCTION idgen_private.check_sequences IS 'serial and identity keys that are running out';

-- Widenings that were stopped. Their triggers still slow the writers, and their logs grow.

-- A standby does not show the locks of a call that runs on its primary, which reports for both.
CREATE FUNCTION idgen_private.check_widening(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'warning', (work).table_name,
           format('id_widen was left unfinished, in the phase "%s"', (work).phase),
           CASE WHEN (work).phase = 'aborting' OR NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl)
                THEN format('Run CALL %s(%L).', '@extschema@.id_widen_abort', tbl)
                ELSE format('Run CALL %s(%L, %L). To give it up, call id_widen_abort.',
                            '@extschema@.id_widen', tbl, idgen_private.widen_column_of(tbl, work)) END
    FROM idgen_private.widen_works()
    WHERE NOT pg_is_in_recovery() AND idgen_private.widen_workers(home) = '{}'
    UNION ALL
    -- As after a restore with --no-owner. The snapshot may have a schema that has just been dropped.
    SELECT 'warning', 'schema ' || nspname, 'it holds work of id_widen that cannot be resumed',
           format('Run DROP SCHEMA %s CASCADE.',
                  (SELECT string_agg(s::text, ', ') FROM idgen_private.widen_schemas(nspname) s))
    FROM pg_namespace
    WHERE nspname ~ '^idgen_widen_[0-9]+$'
      AND nspname NOT IN (SELECT home FROM idgen_private.widen_works())
      AND to_regnamespace(nspname) IS NOT NULL
      AND NOT pg_is_in_recovery() AND idgen_private.widen_workers(nspname) = '{}'
$$;
COMMENT ON FUNCTION idgen_private.check_widening IS 'unfinished widenings that no call is working on';

-- Columns that get Snowflake IDs, by their default or through foreign keys, and cannot hold them.

CREATE FUNCTION idgen_private.width_limits(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_limit
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH key AS MATERIALIZED (
        SELECT ordinality AS place, CASE WHEN is_echo THEN pg_partition_root(tbl) ELSE tbl END AS tbl,
               col, coalesce(layout::text, '') AS spelling, is_whole, is_echo,
               CASE node_source WHEN 'constant' THEN format(', %s, %s', dc, worker)
                                WHEN 'server' THEN '' END AS pair
        FROM unnest(columns) WITH ORDINALITY
    ), holder AS MATERIALIZED (
        SELECT tbl, col, pair, spelling, rel, num, attname, atttypid, atttypmod, is_key
        FROM idgen_private.key_holders(ARRAY(SELECT tbl FROM unnest(columns)),
                                       ARRAY(SELECT attnum FROM unnest(columns))) AS h
        JOIN key USING (place)
        JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
        WHERE is_whole AND atttypid <> 'bigint'::regtype
          AND NOT CASE WHEN is_key THEN is_echo ELSE is_by_clone END
    ), kind AS MATERIALIZED (
        -- Each pair of a type and a layout is judged once. A layout that is computed may be any.
        SELECT atttypid, atttypmod, spelling, room, next_id,
               idgen_private.layout_reaches(room::bigint, layout) AS ends
        FROM (SELECT DISTINCT atttypid, atttypmod, spelling FROM holder) AS each,
             CAST(nullif(spelling, '') AS @extschema@.snowflake_layout) AS layout,
             idgen_private.type_largest_integer(atttypid, atttypmod) AS room,
             @extschema@.snowflake_floor(clock_timestamp(), layout) AS next_id
        WHERE room < coalesce(idgen_private.layout_largest_id(layout), 9223372036854775807)
    )
    SELECT tbl, col, 'integer', (next_id / greatest(room, 1))::float8, NULL::numeric, ends,
           (CASE WHEN next_id > room THEN 'error' ELSE 'warning' END, format('%s.%I', rel, attname),
            format('its type %s is too narrow for the IDs %s', format_type(atttypid, atttypmod),
                   CASE WHEN is_key THEN 'that its default generates'
                        ELSE format('of %s.%I, which it references', tbl, col) END),
            -- ALTER TABLE refuses a column that a view reads, and the converter makes the view anew.
            CASE WHEN pair IS NOT NULL AND spelling <> '' AND idgen_private.convert_is_narrow(atttypid)
                      AND EXISTS (SELECT FROM idgen_private.convert_users(rel, num)
                                  WHERE classid = 'pg_rewrite'::regclass)
                 THEN format('Run SELECT %s(%L, %L%s).', '@extschema@.snowflake_convert', tbl, col, pair)
                 ELSE idgen_private.wider_type_hint(rel, attname) END)::idgen_private.check_finding
    FROM holder JOIN kind USING (atttypid, atttypmod, spelling)
$$;
COMMENT ON FUNCTION idgen_private.width_limits IS
    'when Snowflake IDs outgrow each column that is too narrow for their layout';

CREATE FUNCTION idgen_private.check_widths(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT (finding).* FROM idgen_private.width_limits(columns)
$$;
COMMENT ON FUNCTION idgen_private.check_widths IS
    'columns too narrow for the IDs that they generate or reference';

-- snowflake_check() lists the Snowflake columns once, and hands them to each topic.

CREATE FUNCTION idgen_private.check_topic(topic regproc, columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET lock_timeout = '1s'
SET DateStyle = ISO
SET IntervalStyle = postgres
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
DECLARE
    subject text := replace(substring(topic::text FROM 'check_(.*)'), '_', ' ');
BEGIN
    RETURN QUERY EXECUTE format('SELECT * FROM %s($1)', topic) USING columns;
EXCEPTION
    WHEN insufficient_privilege THEN
        RETURN QUERY
        SELECT 'passed over', 'server', format('the check of %s failed: %s', subject, SQLERRM),
               format('Grant %I that privilege, or check as a role that has it.', current_user);
    WHEN lock_not_available OR deadlock_detected THEN
        RETURN QUERY
        SELECT 'passed over', 'server', format('the check of %s waited a second for a lock', subject),
               'Look in pg_locks for an AccessExclusiveLock on idgen_private.mark or on a catalog. '
               'Inserts may be waiting for it too.';
    WHEN OTHERS THEN  -- as when DDL has dropped something that the topic's snapshot still has
        RETURN QUERY
        SELECT 'passed over', 'server', format('the check of %s failed: %s', subject, SQLERRM),
               'Check again.';
END
$$;
COMMENT ON FUNCTION idgen_private.check_topic IS
    'runs one topic, so that its failure stops no other';

CREATE FUNCTION idgen_private.check_topics() RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns idgen_private.check_column[] := '{}';
BEGIN
    BEGIN
        columns := idgen_private.check_columns();
    EXCEPTION WHEN internal_error THEN  -- DDL has just dropped something that a default names
        RETURN QUERY SELECT 'passed over', 'the Snowflake columns', SQLERRM, 'Check again.';
    END;
    RETURN QUERY
    SELECT finding.*
    FROM (SELECT oid FROM pg_proc
          WHERE pronamespace = 'idgen_private'::regnamespace
            AND prorettype = 'idgen_private.check_finding'::regtype
            AND pronargs = 1 AND proargtypes[0] = 'idgen_private.check_column[]'::regtype
          OFFSET 0) AS topic,
         idgen_private.check_topic(oid, columns) AS finding;
END
$$;
COMMENT ON FUNCTION idgen_private.check_topics IS 'the rows of all topics';

CREATE FUNCTION idgen_private.excused_columns() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s.%I', idgen_private.convert_family(objoid), attname)
    FROM pg_description JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid)
    WHERE classoid = 'pg_class'::regclass AND description ~* 'snowflake_check\s+may\s+pass\s+over'
$$;
COMMENT ON FUNCTION idgen_private.excused_columns IS
    'the columns whose owner has accepted that the check cannot examine all of them';

-- The hint has at most 100 remedies. CREATE INDEX on a partitioned table blocks writes until each
-- partition has its index, so it matters that it sorts after their CREATE INDEX CONCURRENTLY.
CREATE FUNCTION idgen_private.check_all() RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH found AS MATERIALIZED (
        SELECT DISTINCT severity, object COLLATE "C", problem COLLATE "C", hint COLLATE "C"
        FROM idgen_private.check_topics()
    ), passed AS (
        SELECT * FROM found
        WHERE severity = 'passed over'
          AND (object NOT IN (SELECT idgen_private.excused_columns())
               OR problem ~ '^locked$|may not read it$')  -- which could hide a sequence that is full
    ), reason AS (
        SELECT format('%s%s (%s)', array_to_string(objects[:20], ', '),
                      ' and ' || nullif(greatest(cardinality(objects) - 20, 0), 0) || ' more',
                      problem) AS words
        FROM (SELECT problem, array_agg(DISTINCT object) AS objects FROM passed GROUP BY problem) each
    )
    SELECT * FROM found WHERE severity <> 'passed over'
    UNION ALL
    SELECT 'warning',
           CASE count(DISTINCT object) WHEN 1 THEN min(object)
                ELSE format('database %I', current_database()) END,
           'not examined: ' || (SELECT string_agg(words, '; ' ORDER BY words) FROM reason),
           array_to_string((array_agg(DISTINCT hint ORDER BY hint))[:100], ' ')
           || CASE WHEN count(DISTINCT hint) > 100 THEN ' Then check again for the rest.' ELSE '' END
    FROM passed HAVING count(*) > 0
$$;
COMMENT ON FUNCTION idgen_private.check_all IS
    'the findings of all topics, and one row for all that they passed over';

CREATE FUNCTION @extschema@.snowflake_check()
RETURNS TABLE (severity text, object text, problem text, hint text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET quote_all_identifiers = off
SET jit = off
AS $$
BEGIN
    IF has_schema_privilege('idgen_private', 'USAGE') THEN
        RETURN QUERY
        SELECT * FROM idgen_private.check_all() AS f
        ORDER BY f.severity, f.object COLLATE "C", f.problem COLLATE "C";
        RETURN;
    END IF;
    -- Only a restore of the plain-SQL edition without grants leaves the schema no list of privileges.
    RETURN QUERY
    SELECT CASE WHEN nspacl IS NULL THEN 'error' ELSE 'warning' END, 'schema idgen_private',
           format('%snot examined: the whole database (%I may not use this schema)',
                  CASE WHEN nspacl IS NULL THEN 'it was restored without its grants, so generating IDs '
                                                'can fail for other roles; ' END, current_user),
           format('Run GRANT USAGE ON SCHEMA idgen_private TO %s.',
                  CASE WHEN nspacl IS NULL THEN 'PUBLIC' ELSE quote_ident(current_user) END)
    FROM pg_namespace WHERE nspname = 'idgen_private';
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_check() IS
    'what could make keys repeat or fail in this database, or leaks rows or masking keys, each with '
    'its remedy; no rows when all was examined and is well';

-- The figures behind the findings on keys that run out.

CREATE FUNCTION @extschema@.id_headroom()
RETURNS TABLE (
    tbl regclass, col name, bound text, used float8, remaining numeric, ends_at timestamptz
)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp
SET DateStyle = ISO
SET IntervalStyle = postgres
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET jit = off
AS $$
    WITH snowflake AS MATERIALIZED (
        SELECT idgen_private.check_columns() AS columns
    ), each AS (
        SELECT * FROM idgen_private.sequence_limits()
        UNION ALL
        SELECT limits.* FROM snowflake, idgen_private.layout_limits(columns) AS limits
        UNION ALL
        SELECT limits.* FROM snowflake, idgen_private.width_limits(columns) AS limits
        UNION ALL
        SELECT * FROM idgen_private.partition_limits()
    )
    -- A key can have several ends of one kind, and the nearest counts.
    SELECT tbl, col, bound, CASE WHEN max(used) > 1 THEN 1 WHEN max(used) < 0 THEN 0 ELSE max(used) END,
           CASE WHEN min(remaining) < 0 THEN 0 ELSE min(remaining) END, min(ends_at)
    FROM each
    GROUP BY tbl, col, bound
    ORDER BY tbl::text COLLATE "C", col, bound
$$;
COMMENT ON FUNCTION @extschema@.id_headroom() IS
    'how far each key is from the end of its integer type, of its layout and of its partitions';



-- What the guard of id_feed asks of the generator. sql/shared/feed/all.sql lists its needs. These
-- run for every row, so they are written as those of snowflake.sql are.

-- A jump puts the durable counter beyond the IDs that are about to come. No jump has begun if the live
-- counter is still in tick 0 afterwards, so the order of these two reads matters.
CREATE FUNCTION idgen_private.position_after_recovery(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    durable bigint := pg_sequence_last_value(idgen_private.durable_counter(layout));
    live bigint := pg_sequence_last_value(idgen_private.layout_counter(layout));
BEGIN
    RETURN CASE WHEN live >> 20 > 0 THEN live ELSE durable END;
END
$$;
COMMENT ON FUNCTION idgen_private.position_after_recovery IS
    'the last position of a counter whose live sequence is new or was lost';

-- 1048575 is the last position of tick 0.
CREATE FUNCTION idgen_private.latest_position(layout idgen_private.layout_fields) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN greatest(
    coalesce(nullif(greatest(pg_sequence_last_value(idgen_private.layout_counter(layout)), 1048575),
                    1048575),
             idgen_private.position_after_recovery(layout)),
    (greatest(idgen_private.mark_ms(), (layout).epoch_ms) << 20) - 1);
COMMENT ON FUNCTION idgen_private.latest_position IS
    'the position that all IDs of a layout to come will be above';

CREATE FUNCTION idgen_private.position_in_tick(taken bigint, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(taken, (idgen_private.tick_start(taken >> 20, (layout).epoch_ms, (layout).tick_ms) << 20)
                    + idgen_private.layout_capacity(layout) - 1);
COMMENT ON FUNCTION idgen_private.position_in_tick IS
    'a position, or the last one before it that a layout has a sequence number for';

CREATE FUNCTION idgen_private.latest_id(dc integer, worker integer, layout idgen_private.layout_fields)
RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.latest_position(layout);
BEGIN
    taken := idgen_private.position_in_tick(taken, layout);
    RETURN idgen_private.layout_id(dc, worker, taken, layout);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_id IS 'the work of latest_key, for a layout as numbers';

CREATE FUNCTION idgen_private.latest_key(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql VOLATILE RETURN idgen_private.latest_id(dc, worker, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION idgen_private.latest_key(integer, integer, @extschema@.snowflake_layout) IS
    'the last ID that a node has generated or skipped';

CREATE FUNCTION idgen_private.twitter_latest_id(dc integer, worker integer, taken bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (((taken >> 20) - 1288834974657) << 22) | (dc << 17) | (worker << 12)
     | least(taken & 1048575, 4095);
COMMENT ON FUNCTION idgen_private.twitter_latest_id IS
    'the last ID of the default layout at or before a position';

CREATE FUNCTION idgen_private.latest_key(dc integer, worker integer) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    taken pg_catalog.int8 := idgen_private.latest_position(idgen_private.layout_preset('twitter'));
BEGIN
    RETURN idgen_private.twitter_latest_id(dc, worker, taken);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(integer, integer) IS
    'the last ID that a node has generated or skipped';

-- All nodes of a layout share one counter, so that counter has only to leave its tick.
CREATE FUNCTION idgen_private.overtake(dc integer, worker integer, layout @extschema@.snowflake_layout)
RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fields idgen_private.layout_fields := idgen_private.layout_fields(layout);
    capacity integer := idgen_private.layout_capacity(fields);
    furthest bigint := (
        SELECT greatest(max(ms), idgen_private.mark_ms(), idgen_private.clock_us() / 1000)
        FROM unnest(idgen_private.snowflake_counters()) AS counter,
             LATERAL (SELECT pg_sequence_last_value(counter) >> 20) AS last (ms)
        WHERE ms <= idgen_private.clock_us() / 1000 + idgen_private.max_skew_ms());
BEGIN
    PERFORM idgen_private.layout_node_bits(fields, dc, worker);
    WHILE idgen_private.position_in_tick(idgen_private.latest_position(fields), fields) >> 20
          <= furthest LOOP
        PERFORM idgen_private.step(idgen_private.layout_counter(fields), (furthest << 20) + capacity,
                                   capacity, fields);
    END LOOP;
    RETURN furthest;
END
$$;
COMMENT ON FUNCTION idgen_private.overtake IS
    'moves a node to a later tick than the clock or any node has reached, and gives the Unix '
    'millisecond that it has passed';

-- For a default that takes its node from the settings. See sql/shared/feed/nodes.sql.

CREATE FUNCTION idgen_private.has_passed_hand_over(dc integer, worker integer, taken bigint)
RETURNS boolean
LANGUAGE sql VOLATILE
RETURN idgen_private.feed_is_writer(dc, worker) AND taken >> 20 > idgen_private.feed_hand_over_ms();
COMMENT ON FUNCTION idgen_private.has_passed_hand_over IS
    'whether a node has taken over, and a position is beyond the IDs of all others';

CREATE FUNCTION idgen_private.latest_id_of_server(
    layout @extschema@.snowflake_layout, fields idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    node bigint := idgen_private.usual_node();
    dc integer := idgen_private.usual_field(idgen_private.packed_dc(node), fields.dc_bits);
    worker integer := idgen_private.usual_field(idgen_private.packed_worker(node), fields.worker_bits);
    taken bigint := idgen_private.latest_position(fields);
BEGIN
    taken := idgen_private.position_in_tick(taken, fields);
    IF idgen_private.has_passed_hand_over(dc, worker, taken) THEN
        RETURN idgen_private.layout_id(dc, worker, taken, fields);
    ELSIF idgen_private.feed_is_applying() THEN
        RETURN NULL;  -- A subscriber need not have a node.
    END IF;
    node := idgen_private.server_node(fields);
    dc := idgen_private.packed_dc(node);
    worker := idgen_private.packed_worker(node);
    IF idgen_private.has_passed_hand_over(dc, worker, taken) IS NOT TRUE THEN
        PERFORM idgen_private.feed_hand_over(dc, worker, layout);
    END IF;
    RETURN idgen_private.latest_id(dc, worker, fields);
END
$$;
COMMENT ON FUNCTION idgen_private.latest_id_of_server IS
    'the work of latest_key, for a layout that is also given as numbers';

CREATE FUNCTION idgen_private.latest_key(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN idgen_private.latest_id_of_server(layout, idgen_private.layout_fields(layout));
COMMENT ON FUNCTION idgen_private.latest_key(@extschema@.snowflake_layout) IS
    'the last ID that the settings'' node has generated or skipped, once that node has taken over';

CREATE FUNCTION idgen_private.latest_key() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS $$
DECLARE
    node pg_catalog.int8 := idgen_private.usual_node();
    taken pg_catalog.int8 := idgen_private.latest_position(idgen_private.layout_preset('twitter'));
BEGIN
    RETURN CASE
        WHEN idgen_private.has_passed_hand_over(
            idgen_private.packed_dc(node), idgen_private.packed_worker(node), taken)
        THEN idgen_private.twitter_latest_id(
            idgen_private.packed_dc(node), idgen_private.packed_worker(node), taken)
        ELSE idgen_private.latest_id_of_server('twitter', idgen_private.layout_preset('twitter')) END;
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key() IS
    'the last ID that the settings'' node has generated or skipped, once that node has taken over';

-- Public IDs under a key that the caller gives, on pgcrypto's AES. crates/idgen-core/src/mask.rs
-- defines their form.

-- pgcrypto may be in any schema, and may come, move or go after this edition is installed. So it is
-- looked up at each call. Only a superuser can make a function with a probin, so no user's function
-- can pass for pgcrypto's.
CREATE FUNCTION idgen_private.pgcrypto_function(direction text) RETURNS regproc
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    found_function oid;
BEGIN
    SELECT oid INTO found_function FROM pg_proc
    WHERE proname = direction::name AND prosrc = 'pg_' || direction AND probin IS NOT NULL;
    RETURN found_function;
END
$$;
COMMENT ON FUNCTION idgen_private.pgcrypto_function IS
    'pgcrypto''s function encrypt or decrypt, or NULL if that is not installed';

CREATE FUNCTION idgen_private.require_pgcrypto() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF idgen_private.pgcrypto_function('encrypt') IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the plain-SQL edition masks IDs with pgcrypto, which this database lacks',
            HINT = 'Run CREATE EXTENSION pgcrypto.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.require_pgcrypto IS 'refuses unless pgcrypto is installed';

-- This runs as the edition's owner, so that callers need no USAGE on pgcrypto's schema. A NULL block
-- gives NULL, after the same errors as any other.
CREATE FUNCTION idgen_private.mask_aes(is_encrypting boolean, block bytea, key bytea) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cipher regproc := idgen_private.pgcrypto_function(
        CASE WHEN is_encrypting THEN 'encrypt' ELSE 'decrypt' END);
BEGIN
    IF cipher IS NULL THEN
        PERFORM idgen_private.require_pgcrypto();
    ELSIF length(key) <> 16 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('a key of %s bytes cannot mask', length(key)),
            HINT = 'A key is exactly 16 random bytes, not their hex digits.';
    END IF;
    EXECUTE format('SELECT %s($1, $2, $3)', cipher) INTO block USING block, key, 'aes-ecb/pad:none'::text;
    RETURN block;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_aes IS 'one block of AES-128, encrypted or decrypted';

CREATE FUNCTION idgen_private.mask_label(prefix text) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN substr(sha256(decode(rtrim(idgen_private.typeid_start(prefix), '_'), 'escape')), 1, 8);
COMMENT ON FUNCTION idgen_private.mask_label IS 'the 8 bytes that tie a public ID to its prefix';

CREATE FUNCTION @extschema@.id_mask(id bigint, prefix text, key bytea) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.uuid_as_typeid(
    encode(idgen_private.mask_aes(true, int8send(id) || idgen_private.mask_label(prefix), key),
           'hex')::uuid,
    prefix);
COMMENT ON FUNCTION @extschema@.id_mask(bigint, text, bytea) IS
    'the public form of an ID, under the given key';

CREATE FUNCTION @extschema@.id_unmask(masked text, prefix text, key bytea) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start CONSTANT text := idgen_private.typeid_start(prefix);
    block bytea;
BEGIN
    IF octet_length(masked) = length(start) + 26
       AND masked COLLATE "C" ~ ('^' || start || '[0-7][0-9a-hjkmnp-tv-z]{25}$') THEN
        block := uuid_send(idgen_private.base32_uuid(right(masked, 26)));
    END IF;
    block := idgen_private.mask_aes(false, block, key);
    RETURN CASE WHEN substr(block, 9) = idgen_private.mask_label(prefix)
                THEN idgen_private.uuid_high(encode(block, 'hex')::uuid) END;
END
$$;
COMMENT ON FUNCTION @extschema@.id_unmask(text, text, bytea) IS
    'the ID behind a public form; NULL for any text that this key and prefix did not make';

-- What keeps the table of keys closed and in place. Only a superuser can make the extension's event
-- triggers, so these guards are ordinary objects in the table's schema, and travel with it in a dump.

CREATE FUNCTION idgen_private.mask_is_guarded() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = keys.oid AND conname = 'stays_closed')
       AND 2 = (SELECT count(*) FROM pg_class WHERE relnamespace = keys.relnamespace
                                                AND relname IN ('every_public_id', 'every_key'))
    FROM pg_class AS keys WHERE oid = idgen_private.mask_table()
$$;
COMMENT ON FUNCTION idgen_private.mask_is_guarded IS 'whether the table of keys has its guards';

CREATE FUNCTION idgen_private.mask_guard_table() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = idgen_private.mask_table());
BEGIN
    IF idgen_private.mask_is_guarded() THEN
        RETURN;
    END IF;
    PERFORM idgen_private.mask_widen_primary_key();

    -- The server refuses to drop what these two depend on. The view depends on the key column.
    -- The type depends on the table, and is still there after a schema tool has dropped all views.
    CREATE OR REPLACE VIEW idgen_keys.every_key AS SELECT count(key) FROM idgen_keys.mask WHERE false;
    COMMENT ON VIEW idgen_keys.every_key IS 'keeps the masking keys from being dropped';
    DROP TYPE IF EXISTS idgen_keys.every_public_id;
    CREATE TYPE idgen_keys.every_public_id AS (keys idgen_keys.mask);
    COMMENT ON TYPE idgen_keys.every_public_id IS 'keeps the masking keys from being dropped';

    -- A restore makes the table under the target's default privileges, and loads its rows before it
    -- makes any trigger. It does run a CHECK, so a CHECK revokes those privileges before the first key
    -- is stored. The dump's own grants come after the rows, and stay.
    CREATE OR REPLACE FUNCTION idgen_keys.revoke_default_privileges(even_with_keys boolean)
    RETURNS boolean
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $body$
    DECLARE
        command text;
    BEGIN
        FOR command IN
            SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', target,
                                   coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
            FROM (SELECT 'TABLE idgen_keys.mask', 'r', relacl, relowner
                  FROM pg_class WHERE oid = to_regclass('idgen_keys.mask')
                  UNION ALL
                  SELECT 'SCHEMA idgen_keys', 'n', nspacl, nspowner
                  FROM pg_namespace WHERE nspname = 'idgen_keys') AS secret (target, kind, acl, owner)
            CROSS JOIN aclexplode(acl)
            WHERE grantee <> owner AND grantee IN (
                SELECT given.grantee FROM pg_default_acl, aclexplode(defaclacl) AS given
                WHERE defaclobjtype::text = kind AND defaclnamespace = 0)
        LOOP
            EXIT WHEN NOT even_with_keys AND EXISTS (SELECT FROM idgen_keys.mask);
            EXECUTE command;
        END LOOP;
        RETURN true;
    END
    $body$;
    COMMENT ON FUNCTION idgen_keys.revoke_default_privileges IS
        'takes back what default privileges have granted on the masking keys';
    ALTER TABLE idgen_keys.mask
        DROP CONSTRAINT IF EXISTS stays_closed,
        ADD CONSTRAINT stays_closed CHECK (idgen_keys.revoke_default_privileges(false));
    PERFORM idgen_keys.revoke_default_privileges(true);

    EXECUTE format('ALTER VIEW idgen_keys.every_key OWNER TO %1$s; '
                   'ALTER TYPE idgen_keys.every_public_id OWNER TO %1$s; '
                   'ALTER FUNCTION idgen_keys.revoke_default_privileges OWNER TO %1$s', owner);
END
$$;
COMMENT ON FUNCTION idgen_private.mask_guard_table IS 'gives the table of keys the guards that it lacks';

CREATE FUNCTION idgen_private.mask_prepare_table() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
    SELECT idgen_private.require_pgcrypto();
    SELECT idgen_private.mask_guard_table();
$$;
COMMENT ON FUNCTION idgen_private.mask_prepare_table IS 'makes the table ready for a key';

-- Public IDs under the stored keys. A role needs USAGE on their schema, and never sees a key.
--
-- SECURITY DEFINER functions read the keys, and cannot tell who called them. So each takes a "pass",
-- which is a value of the domain below. A domain's check runs as the role that makes the value, so only
-- a role with USAGE can make a pass. A pass holds its statement's time, and is good for no other.
DO $$
BEGIN
    IF to_regtype('idgen_private.mask_pass') IS NULL THEN
        CREATE DOMAIN idgen_private.mask_pass AS timestamptz
            CHECK (VALUE = statement_timestamp() AND has_schema_privilege('idgen_keys', 'USAGE'));
    END IF;
END
$$;
COMMENT ON DOMAIN idgen_private.mask_pass IS 'proof that the caller may use the stored masking keys';

-- Any role that may create schemas could have made a table of that name first, with a key that it knows.
CREATE FUNCTION idgen_private.mask_table_fault(tbl regclass, OUT problem text, OUT remedy text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys record;
BEGIN
    SELECT relowner, relnamespace,
           (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'idgen_private') AS reader,
           ARRAY(SELECT atttypid::regtype FROM pg_attribute
                 WHERE attrelid = tbl AND (attnum, attname) IN ((1, 'number'), (2, 'key'))
                 ORDER BY attnum) AS types
    INTO keys FROM pg_class WHERE oid = tbl;
    IF NOT pg_has_role(keys.relowner, 'pg_database_owner', 'USAGE') THEN
        problem := 'belongs to a role that does not own the database';
        remedy := 'If it has no key of yours, have its owner drop the schema. Otherwise have a member '
                  'of both roles give the schema and then the table to pg_database_owner.';
    ELSIF keys.types <> '{integer, bytea}' THEN
        problem := 'has been altered';
        remedy := 'It must be a table that starts with number integer, key bytea.';
    ELSIF NOT (has_schema_privilege(keys.reader, keys.relnamespace, 'USAGE')
               AND has_table_privilege(keys.reader, tbl, 'SELECT')) THEN
        problem := format('is closed to role %s, which owns pg_idgen and masks for all others',
                          keys.reader);
        remedy := format('Run GRANT USAGE ON SCHEMA idgen_keys TO %1$s. '
                         'Run GRANT SELECT ON idgen_keys.mask TO %1$s.', keys.reader);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_table_fault IS 'why the table of keys cannot be used, if so';

CREATE FUNCTION idgen_private.mask_refuse_without_key() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.require_pgcrypto();
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this database has no stored key for masking',
        HINT = 'If public IDs have been issued, only their own keys can read them: restore schema '
               'idgen_keys from a backup or from the original server. If none ever was, call '
               'id_mask_new_key() as the database''s owner.';
END
$$;
COMMENT ON FUNCTION idgen_private.mask_refuse_without_key IS 'raises the error for a missing key';

CREATE FUNCTION idgen_private.mask_sound_table() RETURNS regclass
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tbl CONSTANT regclass := idgen_private.mask_table();
    fault CONSTANT record := idgen_private.mask_table_fault(tbl);
BEGIN
    IF tbl IS NULL THEN
        PERFORM idgen_private.mask_refuse_without_key();
    ELSIF fault.problem IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'table idgen_keys.mask ' || fault.problem, HINT = fault.remedy;
    END IF;
    RETURN tbl;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_sound_table IS 'the table of keys, or the error for its fault';

CREATE FUNCTION idgen_private.mask_callers_pass() RETURNS idgen_private.mask_pass
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF has_schema_privilege(to_regnamespace('idgen_keys'), 'USAGE') THEN
        RETURN statement_timestamp();
    END IF;
    PERFORM idgen_private.mask_sound_table();
    RAISE insufficient_privilege USING
        MESSAGE = format('the database''s owner has not granted the masking keys to role %I',
                         current_user),
        HINT = format('Run GRANT USAGE ON SCHEMA idgen_keys TO %I.', current_user);
END
$$;
COMMENT ON FUNCTION idgen_private.mask_callers_pass IS 'a pass for the caller, or the error';

-- This runs with its caller's rights, so it shows an ordinary role nothing.
CREATE FUNCTION idgen_private.mask_keys(pass timestamptz) RETURNS bytea[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tbl CONSTANT regclass := idgen_private.mask_sound_table();
    keys bytea[];
BEGIN
    IF pass <> statement_timestamp() THEN
        RAISE insufficient_privilege USING MESSAGE = 'this pass is for another statement';
    END IF;
    -- An old snapshot can show a table whose name another one has taken since.
    IF tbl = to_regclass('idgen_keys.mask') THEN
        -- Two servers can each make a key of one number. Its bytes then pick the same one on both.
        SELECT array_agg(key ORDER BY number DESC, key DESC) INTO keys FROM ONLY idgen_keys.mask;
    END IF;
    IF keys IS NULL THEN
        PERFORM idgen_private.mask_refuse_without_key();
    ELSIF cardinality(keys) > 1000 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'table idgen_keys.mask has over 1,000 keys', HINT = 'Delete the oldest.';
    END IF;
    RETURN keys;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_keys IS 'the stored keys, newest first; there is at least one';

CREATE FUNCTION idgen_private.mask_stored(id bigint, prefix text, pass idgen_private.mask_pass)
RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys CONSTANT bytea[] := idgen_private.mask_keys(pass);
BEGIN
    RETURN @extschema@.id_mask(id, prefix, keys[1]);
END
$$;
COMMENT ON FUNCTION idgen_private.mask_stored IS 'the work of id_mask, for a caller with a pass';

CREATE FUNCTION idgen_private.unmask_stored(masked text, prefix text, pass idgen_private.mask_pass)
RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key bytea;
    id bigint;
BEGIN
    FOREACH key IN ARRAY idgen_private.mask_keys(pass) LOOP
        id := @extschema@.id_unmask(masked, prefix, key);
        EXIT WHEN id IS NOT NULL;
    END LOOP;
    RETURN id;
END
$$;
COMMENT ON FUNCTION idgen_private.unmask_stored IS 'the work of id_unmask, for a caller with a pass';

CREATE FUNCTION @extschema@.id_mask(id bigint, prefix text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN idgen_private.mask_stored(id, prefix, idgen_private.mask_callers_pass());
COMMENT ON FUNCTION @extschema@.id_mask(bigint, text) IS
    'the public form of an ID, under the newest stored key';

CREATE FUNCTION @extschema@.id_unmask(masked text, prefix text) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN idgen_private.unmask_stored(masked, prefix, idgen_private.mask_callers_pass());
COMMENT ON FUNCTION @extschema@.id_unmask(text, text) IS
    'the ID behind a public form; NULL for any text that no stored key made with this prefix';

-- A restore without grants closes idgen_private to every role but its owner. Most calls with a layout
-- then fail for them, as does decoding.

-- An owner may also close it on purpose. That is a finding only for a role that inserts keys.
CREATE FUNCTION idgen_private.check_grants(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    private pg_namespace := (SELECT n FROM pg_namespace n WHERE nspname = 'idgen_private');
    closed regprocedure[] := ARRAY(
        SELECT oid FROM pg_proc
        WHERE NOT has_function_privilege('public', oid, 'EXECUTE')
          AND (pronamespace = private.oid OR oid = ANY (idgen_private.key_generators())
               OR private.nspacl IS NULL AND pronamespace = '@extschema@'::regnamespace
                  AND idgen_private.plain_signature(oid) = ANY (idgen_private.plain_functions()))
        ORDER BY oid);
BEGIN
    IF closed = '{}' AND has_schema_privilege('public', private.oid, 'USAGE') THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH writer (name) AS (
        SELECT DISTINCT CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE oid IN (SELECT tbl FROM idgen_private.key_defaults()) AND privilege_type = 'INSERT'
        UNION
        SELECT 'public' WHERE private.nspacl IS NULL
    ), lack AS (
        SELECT CASE name WHEN 'public' THEN 'PUBLIC' ELSE quote_ident(name) END AS who,
               CASE WHEN NOT has_schema_privilege(name, private.oid, 'USAGE')
                    THEN 'USAGE ON SCHEMA idgen_private' END AS usage,
               (SELECT 'EXECUTE ON ROUTINE ' || string_agg(f::text, ', ') FROM unnest(closed) f
                WHERE NOT has_function_privilege(name, f, 'EXECUTE')) AS execute
        FROM writer WHERE name = 'public' OR private.nspacl IS NOT NULL
    )
    SELECT CASE WHEN private.nspacl IS NULL THEN 'error' ELSE 'warning' END, 'schema idgen_private',
           CASE WHEN private.nspacl IS NULL
                THEN 'it was restored without its grants, so generating IDs can fail for other roles'
                ELSE format('%s inserts keys but may not use all of it, so generating IDs can fail', who)
           END,
           concat_ws(' ', 'Run GRANT ' || usage || ' TO ' || who || '.',
                     'Run GRANT ' || execute || ' TO ' || who || '.',
                     CASE WHEN private.nspacl IS NULL
                          THEN 'Run GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC.' END)
    FROM lack WHERE num_nonnulls(usage, execute) > 0;
END
$$;
COMMENT ON FUNCTION idgen_private.check_grants IS 'roles that cannot call the generators';

CREATE FUNCTION idgen_private.check_masking(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT severity, 'idgen_keys.mask', finding.problem, hint
    FROM idgen_private.mask_table_fault(idgen_private.mask_table()) AS fault, LATERAL (VALUES
        (idgen_private.pgcrypto_function('encrypt') IS NULL, 'error',
         'masking fails, because this database lacks pgcrypto', 'Run CREATE EXTENSION pgcrypto.'),
        (fault.problem IS NOT NULL, 'error',
         'masking fails, because the table ' || fault.problem, fault.remedy),
        (fault.problem IS NULL AND NOT idgen_private.mask_is_guarded(), 'warning',
         'nothing keeps a schema tool from dropping the keys, or a restore from handing them out',
         'Run SELECT idgen_private.mask_guard_table().')
    ) AS finding (found, severity, problem, hint)
    WHERE found AND idgen_private.mask_table() IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_masking IS 'stored keys that cannot be used, or lack their guards';

-- How this edition queries a user's table for the check. See sql/shared/check/readings.sql.
--
-- Planning a query can run code that the table's owner wrote, such as a function in an index's
-- expression. For a monitor it would run with the rights of pg_idgen's owner, and SQL cannot give
-- those up. So that is done only for tables whose owners have those rights already.

CREATE FUNCTION idgen_private.plain_owner() RETURNS oid
LANGUAGE sql STABLE
RETURN (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_private');
COMMENT ON FUNCTION idgen_private.plain_owner IS 'the role that owns this edition';

CREATE FUNCTION idgen_private.query_number(rel regclass, query text, for_monitor boolean)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    value bigint;
BEGIN
    IF for_monitor THEN
        IF NOT idgen_private.has_trusted_owners(rel, current_user) THEN
            -- This plans nothing, but keeps its lock until commit. It gives NULL before a first value.
            SELECT pg_sequence_last_value(seqrelid) INTO value FROM pg_sequence WHERE seqrelid = rel;
            IF value IS NULL THEN
                RAISE insufficient_privilege;
            END IF;
            RETURN value;
        END IF;
    END IF;
    EXECUTE query INTO value;
    RETURN value;
END
$$;
COMMENT ON FUNCTION idgen_private.query_number IS 'the one value of a query on a relation';

CREATE FUNCTION idgen_private.monitor_may_query(rel regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.has_trusted_owners(rel, rolname)
           AND has_schema_privilege(rolname, relnamespace, 'USAGE')
           AND has_table_privilege(rolname, rel, 'SELECT')
           AND (NOT relrowsecurity OR rolsuper OR rolbypassrls
                OR NOT relforcerowsecurity AND pg_has_role(rolname, relowner, 'USAGE'))
    FROM pg_class, pg_roles
    WHERE pg_class.oid = rel AND pg_roles.oid = idgen_private.plain_owner()
$$;
COMMENT ON FUNCTION idgen_private.monitor_may_query IS
    'whether the check can read a relation for a member of pg_monitor';

CREATE FUNCTION idgen_private.querying_role(rel regclass) RETURNS regrole
LANGUAGE sql STABLE RETURN quote_ident(current_user)::regrole;
COMMENT ON FUNCTION idgen_private.querying_role IS
    'the role that needs a grant if the check cannot read a relation';

-- What snowflake_check() says of this edition's own state.

CREATE FUNCTION idgen_private.check_clock(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored record := idgen_private.stored_state();
    lead_ms bigint := (idgen_private.status()).lead_ms;
    behind text := format('the clock is %s behind the last ID',
                          justify_hours(idgen_private.ms_interval(lead_ms)));
BEGIN
    IF lead_ms > stored.max_skew_ms THEN
        RETURN QUERY
        SELECT 'error', 'clock',
               format('%s, which is more than max_clock_skew, so snowflake_next %s', behind,
                      CASE WHEN pg_is_in_recovery() THEN 'would fail after a promotion'
                           ELSE 'fails' END),
               'Correct the clock. If it is right now and was ahead before, raise max_clock_skew '
               'past the gap with snowflake_configure(), or give up the future with '
               'snowflake_reset().';
    ELSIF lead_ms > stored.max_lead_ms + 1000 THEN
        RETURN QUERY
        SELECT 'warning', 'clock', behind || ', so new IDs carry a later time than the clock''s',
               'Check time synchronisation. If the clock is right now, the gap closes by itself.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.check_clock IS 'a clock far behind the IDs';

CREATE FUNCTION idgen_private.node_is_committed() RETURNS boolean
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN idgen_private.stored_node() = coalesce((idgen_private.token_row()).node, -1);
COMMENT ON FUNCTION idgen_private.node_is_committed IS
    'whether the node in use is the one that a crash or a failover would leave';

CREATE FUNCTION idgen_private.check_stored_node(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', 'node',
           'it was set in a transaction that has not committed, so a crash or a failover would undo it',
           format('Run SELECT %s(%s, %s).', '@extschema@.snowflake_configure',
                  idgen_private.packed_dc(node), idgen_private.packed_worker(node))
    FROM idgen_private.stored_state()
    WHERE NOT idgen_private.node_is_committed()
$$;
COMMENT ON FUNCTION idgen_private.check_stored_node IS 'a node whose transaction was rolled back';

-- Scripts that tune or grant on every sequence of a database reach these too.
CREATE FUNCTION idgen_private.check_counters(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT fault.severity, counter::text, fault.problem, format(fault.hint, counter, movers)
    FROM pg_sequence
    JOIN pg_class ON pg_class.oid = seqrelid
    JOIN pg_namespace ON pg_namespace.oid = relnamespace AND nspname = 'idgen_private'
    CROSS JOIN CAST(seqrelid AS regclass) AS counter
    CROSS JOIN LATERAL (SELECT starts_with(relname, 'live_'),
                               counter = ANY (idgen_private.durable_counters())) AS kind (live, durable)
    CROSS JOIN LATERAL (
        SELECT string_agg(DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), ', ')
        FROM aclexplode(relacl) WHERE grantee <> relowner AND privilege_type <> 'SELECT'
    ) AS granted (movers)
    CROSS JOIN LATERAL (VALUES
        (durable AND relpersistence <> 'p', 'error', 'it is unlogged, so IDs can repeat after a crash',
         'Run ALTER SEQUENCE %s SET LOGGED.'),
        (live AND relpersistence = 'p' AND current_setting('server_version_num')::integer >= 190000,
         'error', 'it is logged, so FOR ALL SEQUENCES publishes it, and a subscriber can repeat IDs',
         'Run ALTER SEQUENCE %1$s SET UNLOGGED; ALTER SEQUENCE %1$s RESTART.'),
        ((live OR durable) AND relname <> 'live_node'
         AND (seqincrement, seqcache, seqcycle, seqmax) <> (1, 1, false, 9223372036854775807),
         'error', 'it has been altered, so IDs can repeat, fail or come out of order',
         concat('Run ALTER SEQUENCE %s INCREMENT 1 CACHE 1 NO CYCLE NO MAXVALUE',
                CASE WHEN live THEN ' RESTART' END, '.')),
        (movers IS NOT NULL, 'warning',
         'other roles than its owner may move it, and need not in order to generate IDs',
         'Run REVOKE USAGE, UPDATE ON SEQUENCE %s FROM %s CASCADE.')
    ) AS fault (found, severity, problem, hint)
    WHERE fault.found
$$;
COMMENT ON FUNCTION idgen_private.check_counters IS 'altered counters, and state that was handed out';

CREATE FUNCTION idgen_private.plain_signature(func oid) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s(%s)', proname, (
        SELECT string_agg(typname, ', ' ORDER BY place)
        FROM unnest(proargtypes) WITH ORDINALITY AS argument (oid, place) JOIN pg_type USING (oid)))
    FROM pg_proc WHERE oid = func
$$;
COMMENT ON FUNCTION idgen_private.plain_signature IS
    'a function''s name and argument types, in a form that outlasts a dump and a renamed schema';

-- Nothing is dropped with CASCADE, so the server refuses while a default, view or column of a user
-- needs any of it, and lists them. Only the owner can drop anything.
CREATE FUNCTION idgen_private.uninstall() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    private oid := 'idgen_private'::regnamespace;
    home oid := (SELECT typnamespace FROM pg_proc JOIN pg_type ON pg_type.oid = proargtypes[0]
                 WHERE pronamespace = private AND proname = 'layout_fields');
    functions oid[] := ARRAY(
        SELECT oid FROM pg_proc
        WHERE pronamespace = private
           OR pronamespace = home
              AND idgen_private.plain_signature(oid) = ANY (idgen_private.plain_functions()));
    command text;
    dependents text;
BEGIN
    FOREACH command IN ARRAY ARRAY(
        SELECT format('DROP %s %s', kind, string_agg(name, ', '))
        FROM (SELECT 1, 'VIEW', oid::regclass::text FROM pg_class
              WHERE relkind = 'v'
                AND (relnamespace = private OR relnamespace = home AND relname = 'snowflake_status')
              UNION ALL
              SELECT 1, 'MATERIALIZED VIEW', 'idgen_private.token'
              UNION ALL
              SELECT 2, 'OPERATOR', oid::regoperator::text FROM pg_operator
              WHERE oprnamespace = home AND oprcode = ANY (functions)
              UNION ALL
              SELECT 3, 'ROUTINE', unnest(functions)::regprocedure::text
              UNION ALL
              SELECT 4, 'SEQUENCE', oid::regclass::text FROM pg_class
              WHERE relnamespace = private AND relkind = 'S'
              UNION ALL
              SELECT 5, 'TYPE', oid::regtype::text FROM pg_type
              WHERE typnamespace = private
                    AND (typtype = 'd' OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))
                 OR typnamespace = home
                    AND typname IN ('snowflake_layout', 'snowflake_decode', 'uuid_decode')
              UNION ALL
              SELECT 6, 'SCHEMA', 'idgen_private') AS object (turn, kind, name)
        GROUP BY turn, kind ORDER BY turn)
    LOOP
        EXECUTE command;
    END LOOP;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING
        MESSAGE = 'cannot remove pg_idgen because other objects depend on it',
        DETAIL = coalesce(nullif(dependents, ''), SQLERRM),
        HINT = 'Drop or change those first. Nothing was removed.';
END
$$;
COMMENT ON FUNCTION idgen_private.uninstall IS
    'removes the plain-SQL edition with its state, unless something depends on it';

$pg_idgen_objects$;
    last_steps pg_catalog.text := $pg_idgen_objects$

SELECT idgen_private.ensure_token();

-- Keys that came from the extension have none of this edition's guards yet.
--
-- Under pg_tle, what this script makes becomes part of an extension, which pg_dump leaves out. The
-- table of keys cannot be restored without its guards. So they are members only while they are
-- replaced, which an extension may do to its own objects alone.
DO $$
DECLARE
    extension CONSTANT name := (
        SELECT extname FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid
        WHERE (classid, objid, deptype)
              = ('pg_namespace'::regclass, 'idgen_private'::regnamespace, 'e'));
    guard text;
BEGIN
    PERFORM FROM pg_class
    WHERE oid = idgen_private.mask_table() AND pg_has_role(relowner, 'USAGE')
      AND idgen_private.mask_table_fault(oid) IS NULL AND NOT idgen_private.mask_is_guarded();
    IF NOT FOUND THEN
        RETURN;
    END IF;
    FOREACH guard IN ARRAY ARRAY[
        'VIEW ' || to_regclass('idgen_keys.every_key'),
        'FUNCTION ' || to_regprocedure('idgen_keys.revoke_default_privileges(boolean)')]
    LOOP
        CONTINUE WHEN extension IS NULL OR guard IS NULL;
        EXECUTE format('ALTER EXTENSION %I ADD %s', extension, guard);
    END LOOP;

    PERFORM idgen_private.mask_guard_table();

    -- One at a time, since a view or a type may take its row and array types along.
    WHILE extension IS NOT NULL LOOP
        SELECT type || ' ' || identity INTO guard
        FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid,
             pg_identify_object(classid, objid, 0)
        WHERE deptype = 'e' AND extname = extension AND schema = 'idgen_keys'
        ORDER BY classid = 'pg_type'::regclass, identity;
        EXIT WHEN NOT FOUND;
        EXECUTE format('ALTER EXTENSION %I DROP %s', extension, guard);
    END LOOP;
END
$$;

-- 0.2.0 stored the node without a seal. Whoever could dump that sequence must be able to dump the
-- new ones.
DO $$
DECLARE
    reader text;
BEGIN
    IF current_setting('idgen_script.old_version') <> '0.2.0' THEN
        RETURN;
    END IF;
    PERFORM idgen_private.seal_node(coalesce(pg_sequence_last_value('idgen_private.node'), -1));
    REFRESH MATERIALIZED VIEW idgen_private.token;
    FOR reader IN
        SELECT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') FROM pg_class, aclexplode(relacl)
        WHERE oid = 'idgen_private.node'::regclass AND grantee <> relowner AND privilege_type = 'SELECT'
    LOOP
        EXECUTE 'GRANT SELECT ON idgen_private.live_node, idgen_private.feed_writer, '
                'idgen_private.feed_handed_over, '
                || array_to_string(idgen_private.live_counters(), ', ') || ' TO ' || reader;
    END LOOP;
END
$$;

-- A function that has gained an argument is a new one to the server. It takes over the grants of
-- the function that it replaces, unless those were lost.
DO $$
DECLARE
    old regprocedure;
    new regprocedure;
    command text;
BEGIN
    FOR old, new IN
        SELECT earlier.oid, later.oid
        FROM (
    -- Each public function that an earlier release had without its last arguments.
    VALUES ('id_partition', '{refreshes_subscriptions}'::text[], '{boolean}'::regtype[]),
           ('snowflake_convert', '{also,accept}', '{text[],text[]}'),
           ('snowflake_convert_schema', '{also,accept}', '{text[],text[]}')

        ) AS gained (function, names, types)
        JOIN pg_proc later ON later.proname = function AND later.proargnames @> names
        JOIN pg_proc earlier ON (earlier.proname, earlier.pronamespace) = (function, later.pronamespace)
        WHERE later.pronamespace = '@extschema@'::regnamespace
          AND strpos(earlier.prosrc, 'idgen_private.') > 0
          AND earlier.proargnames || names = later.proargnames
    LOOP
        FOR command IN
            SELECT format('REVOKE ALL ON FUNCTION %s FROM %s', new,
                          coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
            FROM pg_proc, aclexplode(proacl) WHERE oid = new
            UNION ALL
            SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s%s', new,
                          coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                          CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
            FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) WHERE oid = old
        LOOP
            EXIT WHEN current_setting('idgen_script.lacks_grants')::boolean;
            EXECUTE command;
        END LOOP;
        EXECUTE format('DROP FUNCTION %s', old);
    END LOOP;
END
$$;

$pg_idgen_objects$;

    -- What follows does for the text above what CREATE EXTENSION does for an extension's script.
    this_version CONSTANT pg_catalog.text := '0.3.0';
    settings CONSTANT pg_catalog.text[] := ARRAY[
        ['search_path', 'pg_catalog, pg_temp'], ['standard_conforming_strings', 'on'],
        ['check_function_bodies', 'off'], ['client_min_messages', 'warning'],
        ['quote_all_identifiers', 'off']];
    callers_settings pg_catalog.text[];
    -- In two halves, since pg_tle replaces the whole word wherever it stands.
    placeholder CONSTANT pg_catalog.text := pg_catalog.concat('@ext', 'schema@');
    private pg_catalog.pg_namespace;
    names pg_catalog.name[];
    old_version pg_catalog.text;
    old_functions pg_catalog.text[] := '{}';
    old_definitions pg_catalog.text[];
    remnants pg_catalog.oid[];
    old_oids pg_catalog.oid[];
    lacks_grants pg_catalog.bool;
    writer pg_catalog.xid;
    state pg_catalog.oid;
    command pg_catalog.text;
    functions pg_catalog.text[];
    clash pg_catalog.text;
    detail pg_catalog.text;
    hint pg_catalog.text;
BEGIN
    FOR place IN 1..pg_catalog.array_length(settings, 1) LOOP
        callers_settings[place] := pg_catalog.current_setting(settings[place][1]);
        PERFORM pg_catalog.set_config(settings[place][1], settings[place][2], true);
    END LOOP;
    -- Servers of one application may all run their migrations at once. The key spells "pg_idgen".
    PERFORM pg_advisory_xact_lock(x'70675f696467656e'::bigint);

    -- What the database has already: nothing, an earlier install, or any part of one. A baseline
    -- that a schema tool made can hold one of the two schemas alone, or stop loading at an error.
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_idgen') THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the extension pg_idgen, so it cannot have the plain-SQL '
                      'edition',
            HINT = 'The extension has all that this file would install. To move from one edition '
                   'to the other, see docs/operations/plain-sql.md.';
    END IF;

    SELECT * INTO private FROM pg_namespace WHERE nspname = 'idgen_private';
    IF FOUND THEN
        names := ARRAY(SELECT proname FROM pg_proc WHERE pronamespace = private.oid
                       UNION ALL SELECT typname FROM pg_type WHERE typnamespace = private.oid
                       UNION ALL SELECT relname FROM pg_class WHERE relnamespace = private.oid);
        IF names <> '{}' AND NOT EXISTS (
            SELECT FROM unnest(names) AS name, unnest(ARRAY['(', ' ']) AS after
            WHERE strpos(objects, 'idgen_private.' || name || after) > 0)
        THEN
            RAISE duplicate_schema USING
                MESSAGE = 'schema "idgen_private" exists, and is not that of pg_idgen',
                HINT = 'Rename or drop it.';
        END IF;
        -- Objects of two owners could not be updated by either. Nor should the functions of
        -- another role run with the rights of this one.
        IF pg_get_userbyid(private.nspowner) <> current_user THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('pg_idgen belongs to role %s, which alone may update it',
                                 private.nspowner::regrole),
                HINT = format('Run SET ROLE %s first.', private.nspowner::regrole);
        END IF;
        IF 'plain_version' = ANY (names) THEN
            old_version := idgen_private.plain_version();
        END IF;
        IF 'plain_functions' = ANY (names) THEN
            old_functions := idgen_private.plain_functions();
        END IF;
        IF string_to_array(old_version, '.')::integer[]
           > string_to_array(this_version, '.')::integer[] THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('this file is pg_idgen %s, but the database has %s',
                                 this_version, old_version),
                HINT = format('Run the file of %s or a later release.', old_version);
        END IF;
        target := coalesce((SELECT nspname FROM pg_proc
                            JOIN pg_type ON pg_type.oid = proargtypes[0]
                            JOIN pg_namespace ON pg_namespace.oid = typnamespace
                            WHERE pronamespace = private.oid AND proname = 'layout_fields'), target);
    END IF;

    IF target IS NULL OR target ~ '^pg_' THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('search_path (%s) does not begin with a schema to install pg_idgen in',
                             callers_settings[1]),
            HINT = 'Create the schema, and run SET search_path TO that schema first.';
    END IF;
    -- The name stands in strings, function bodies and comments, which no one quoting suits.
    IF target ~ E'["$\'\\\\\n\r]' THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('pg_idgen cannot be installed in schema %I', target),
            HINT = E'As for an extension, the name must have none of " $ \' \\ and no line break.';
    END IF;

    -- A baseline may lack the list of our public functions. One is then taken for ours if it calls
    -- our internals, or if this file leaves its definition as it is. The pattern's second half is for
    -- ulid_next and typeid_next, as 0.2.0 has them.
    SELECT array_agg(definition),
           array_agg(oid) FILTER (WHERE definition ~ 'idgen_private[.]|uuid_as_\w+[(].*uuid_v7[(][)]')
    INTO old_definitions, remnants
    FROM (SELECT oid, pg_get_functiondef(oid) FROM pg_proc
          WHERE pronamespace = quote_ident(target)::regnamespace AND prokind IN ('f', 'p')
            AND pg_get_userbyid(proowner) = current_user
            AND strpos(objects, placeholder || '.' || proname || '(') > 0) AS found (oid, definition);

    -- Whether our grants were lost, as against revoked on purpose. A REVOKE leaves a list of privileges
    -- on its object. A restore without grants leaves none, or the owner's default one. No dump has the
    -- usual EXECUTE for PUBLIC, so default privileges that deny it close the functions in any restore.
    lacks_grants := private.nspacl IS NULL
        OR EXISTS (SELECT FROM pg_class
                   WHERE oid = to_regclass(format('%I.snowflake_status', target)) AND relacl IS NULL)
        OR EXISTS (
            SELECT FROM pg_default_acl
            JOIN (SELECT 'n', private.nspacl
                  UNION ALL
                  SELECT 'f', proacl FROM pg_proc
                  WHERE pronamespace = private.oid AND proname = 'clock_us') AS ours (kind, acl)
                ON kind = defaclobjtype::text AND acl @> defaclacl AND acl <@ defaclacl
            WHERE (defaclrole, defaclnamespace) = (private.nspowner, 0)
              AND 0 NOT IN (SELECT grantee FROM aclexplode(acl) WHERE privilege_type <> 'CREATE'));

    IF private.oid IS NULL THEN
        CREATE SCHEMA idgen_private;
        SELECT * INTO private FROM pg_namespace WHERE nspname = 'idgen_private';
    END IF;
    COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';

    -- Functions are replaced, which keeps their grants, what depends on them, and the calls that
    -- are under way. A type cannot be, so the internal types of the converter and its kin are made
    -- anew, with the functions that take or give them.
    objects := regexp_replace(objects, '^CREATE (FUNCTION|PROCEDURE|VIEW) ',
                              E'CREATE OR REPLACE \\1 ', 'gn');
    FOR command IN
        WITH passed AS (
            SELECT oid, typarray FROM pg_type
            WHERE typnamespace = private.oid AND typname ~ '^(check|convert|feed|partition|widen)_'
              AND typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))
        SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
        FROM pg_proc
        WHERE pronamespace = private.oid AND (
            oid IN (SELECT objid FROM pg_depend JOIN passed ON refobjid IN (passed.oid, typarray)
                    WHERE classid = 'pg_proc'::regclass AND refclassid = 'pg_type'::regclass)
            -- The converter of another release has other parameters under the same names.
            OR old_version IS DISTINCT FROM this_version AND proname ~ '^convert_')
        HAVING count(*) > 0
        UNION ALL
        SELECT 'DROP TYPE ' || string_agg(oid::regtype::text, ', ') FROM passed HAVING count(*) > 0
        ORDER BY 1
    LOOP
        EXECUTE command;
    END LOOP;

    -- For sql/update/plain.sql.
    PERFORM set_config('idgen_script.old_version', coalesce(old_version, ''), true),
            set_config('idgen_script.lacks_grants', lacks_grants::text, true);
    old_oids := ARRAY(SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_type
                      UNION ALL SELECT oid FROM pg_class);
    -- The block is a subtransaction, whose ID tells the rows of the catalog that it wrote.
    BEGIN
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_private.plain_version() RETURNS text '
                       'LANGUAGE sql STABLE RETURN %L', this_version);
        COMMENT ON FUNCTION idgen_private.plain_version IS 'the release that is installed';
        SELECT xmin INTO writer FROM pg_proc
        WHERE pronamespace = private.oid AND proname = 'plain_version';

        EXECUTE replace(objects, placeholder, quote_ident(target));

        SELECT array_agg(signature ORDER BY signature),
               min(signature) FILTER (
                   WHERE signature <> ALL (old_functions) AND oid = ANY (old_oids)
                     AND (oid = ANY (remnants) OR pg_get_functiondef(oid) = ANY (old_definitions))
                         IS NOT TRUE)
        INTO functions, clash
        FROM pg_proc, idgen_private.plain_signature(oid) AS signature
        WHERE xmin = writer AND pronamespace <> private.oid;
        IF clash IS NOT NULL THEN
            RAISE duplicate_function USING
                MESSAGE = format('function %I.%s exists, and is not that of pg_idgen',
                                 target, clash),
                HINT = 'Rename or drop it.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_private.plain_functions() RETURNS text[] '
                       'LANGUAGE sql STABLE RETURN %L::text[]', functions);
        COMMENT ON FUNCTION idgen_private.plain_functions IS
            'the public functions of pg_idgen, as against those of users in the same schema';

        -- Internal functions that only an earlier release had.
        SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ') INTO command
        FROM pg_proc WHERE pronamespace = private.oid AND NOT xmin = writer;
        EXECUTE coalesce(command, '');

        -- New objects get their grants, whatever ALTER DEFAULT PRIVILEGES has said. The others keep
        -- what the owner has granted or revoked, unless their grants were lost.
        FOR command IN
            WITH settled AS (SELECT unnest(old_oids) WHERE NOT lacks_grants)
            SELECT format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', oid::regprocedure)
            FROM pg_proc WHERE xmin = writer AND oid NOT IN (TABLE settled)
            UNION ALL
            SELECT format('GRANT USAGE ON TYPE %s TO PUBLIC', oid::regtype)
            FROM pg_type
            WHERE oid NOT IN (TABLE settled) AND typcategory <> 'A' AND (
                typnamespace = private.oid
                OR typnamespace = quote_ident(target)::regnamespace AND typname IN (
                    'snowflake_layout', 'snowflake_decode', 'uuid_decode', 'snowflake_status'))
            UNION ALL
            SELECT format('GRANT SELECT ON %s TO PUBLIC', oid::regclass)
            FROM pg_class
            WHERE oid = format('%I.snowflake_status', target)::regclass AND oid NOT IN (TABLE settled)
            UNION ALL
            SELECT 'GRANT USAGE ON SCHEMA idgen_private TO PUBLIC' WHERE lacks_grants
            UNION ALL
            -- No other role needs to move the state or take its lock. A backup role keeps its SELECT.
            SELECT format('REVOKE %s ON %s FROM %s CASCADE', privilege_type, what,
                          coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
            FROM (SELECT oid::regclass::text, relacl, CASE WHEN oid = ANY (old_oids) THEN 'SELECT' END
                  FROM pg_class WHERE relnamespace = private.oid
                  UNION ALL
                  SELECT 'SCHEMA idgen_private', private.nspacl, 'USAGE'
                 ) AS state (what, acl, kept), aclexplode(acl)
            WHERE grantee <> private.nspowner AND privilege_type IS DISTINCT FROM kept
        LOOP
            EXECUTE command;
        END LOOP;

        EXECUTE replace(last_steps, placeholder, quote_ident(target));
    EXCEPTION WHEN OTHERS THEN
        -- The original error would quote all of the text above as its context.
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE,
            MESSAGE = format('pg_idgen cannot be installed in schema %I: %s', target, SQLERRM),
            DETAIL = concat_ws(' ', nullif(detail, ''), 'Nothing was changed.'),
            HINT = coalesce(nullif(hint, ''), 'It needs a schema in which this role may create '
                            'objects, and in which none has one of its names.');
    END;

    -- Under pg_tle these objects are an extension's, whose state pg_dump leaves out unless told.
    FOR state IN
        SELECT pg_class.oid FROM pg_class
        JOIN pg_depend ON (classid, objid, deptype) = ('pg_class'::regclass, pg_class.oid, 'e')
        WHERE relnamespace = private.oid AND relkind = 'S'
    LOOP
        PERFORM pg_extension_config_dump(state, '');
    END LOOP;

    FOR place IN REVERSE array_length(settings, 1)..1 LOOP
        PERFORM set_config(settings[place][1], callers_settings[place], true);
    END LOOP;
END

$pg_idgen$;
