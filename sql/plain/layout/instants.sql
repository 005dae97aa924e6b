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
