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
