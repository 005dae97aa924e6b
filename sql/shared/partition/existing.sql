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
