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
