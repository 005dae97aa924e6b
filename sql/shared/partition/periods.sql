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
