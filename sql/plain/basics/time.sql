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
