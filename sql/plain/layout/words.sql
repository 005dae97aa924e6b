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
