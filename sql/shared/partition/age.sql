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
