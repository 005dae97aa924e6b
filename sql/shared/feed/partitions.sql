-- Partitions that were added by hand after id_feed. They have the row triggers, so inserts through
-- the table are as safe as any.

CREATE FUNCTION idgen_private.feed_unprepared_partitions(tbl regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT member FROM idgen_private.convert_family(tbl) AS member
    WHERE member <> tbl
      AND NOT EXISTS (SELECT FROM idgen_private.feed_triggers(member) WHERE tgtype & 1 = 0)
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
    guarded_in xid := (SELECT xmin FROM pg_trigger WHERE tgrelid = tbl AND tgname = 'id_feed_insert');
BEGIN
    RETURN QUERY
    SELECT tgrelid::regclass, xmin, cmin FROM pg_trigger AS copy
    WHERE tgrelid = ANY (ARRAY(SELECT idgen_private.convert_family(tbl)::oid))
      AND tgname = 'id_feed_insert' AND xmin <> guarded_in
      AND xmin IS DISTINCT FROM (SELECT xmin FROM pg_trigger
                                 WHERE tgrelid = copy.tgrelid AND tgname = 'id_feed_begin');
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
COMMENT ON FUNCTION idgen_private.feed_is_earlier IS 'whether a row was written before a command';

-- The row with the lowest key is the one that a cursor passes first. A reader may have no privilege
-- on the partition, so the query goes through the table.
CREATE FUNCTION idgen_private.feed_attached_rows_queries(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT format(
        'SELECT tableoid FROM (SELECT tableoid, xmin, cmin FROM %s '
        'WHERE tableoid OPERATOR(pg_catalog.=) %3$L AND %4$s ORDER BY %2$I LIMIT 1) AS lowest '
        'WHERE idgen_private.feed_is_earlier(xmin, cmin, %5$L, %6$L)',
        key.tbl, key.col, part::oid, coalesce(pg_get_partition_constraintdef(part), 'true'),
        attached_in, attached_by)
    FROM idgen_private.feed_late_partitions(key.tbl)
    WHERE pg_relation_size(part) > 0;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_attached_rows_queries IS
    'for each such partition, a query that gives it if it brought rows along';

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

CREATE FUNCTION idgen_private.feed_refuse_attached(tbl regclass, part regclass) RETURNS void
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.feed_refuse('poll', tbl, (
        format('partition %s was attached with rows, which may be behind a cursor', part),
        format('Hand those rows to the readers that need them, and then run %s.',
               idgen_private.feed_call(tbl))));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_attached IS 'raises the error for such a partition, if any';
