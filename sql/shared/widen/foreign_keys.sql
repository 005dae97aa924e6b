-- Foreign keys come back NOT VALID in the swap, and their rows are checked after it.
--
-- Before PostgreSQL 18, a partitioned table cannot have such a key. So each partition gets its own,
-- and once those are valid, a key on the parent takes them over without reading a row.

CREATE FUNCTION idgen_private.widen_foreign_key_ddl(foreign_key oid)
RETURNS TABLE (is_after_swap boolean, statement text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE top AS (
        SELECT * FROM pg_constraint WHERE oid = foreign_key
    ), tree (oid, level) AS (
        SELECT oid, 0 FROM top
        UNION ALL
        SELECT child.oid, level + 1
        FROM tree, top, pg_constraint child
        WHERE child.conparentid = tree.oid AND child.confrelid = top.confrelid AND top.convalidated
    )
    SELECT each.is_after_swap, each.statement
    FROM tree JOIN pg_constraint k USING (oid),
         idgen_private.widen_as_written(idgen_private.convert_definition(k.tableoid, oid)) AS add,
         concat((SELECT ' ' || idgen_private.convert_comments(k.tableoid, oid))) AS comment,
         LATERAL (SELECT relkind = 'r' AS is_leaf FROM pg_class WHERE oid = conrelid) AS class,
         LATERAL (
        SELECT false, add || comment WHERE NOT convalidated
        UNION ALL
        SELECT false, left(add, -1) || ' NOT VALID;' || comment WHERE convalidated AND is_leaf
        UNION ALL
        SELECT true, format('ALTER TABLE %s VALIDATE CONSTRAINT %I;', conrelid::regclass, conname)
        WHERE convalidated AND is_leaf
        UNION ALL
        SELECT true, format('SELECT idgen_private.widen_join_foreign_keys(%L, %L, %L);',
                            conrelid::regclass, confrelid::regclass, add || comment)
        WHERE convalidated AND NOT is_leaf
    ) AS each (is_after_swap, statement)
    ORDER BY level DESC, conrelid
$$;
COMMENT ON FUNCTION idgen_private.widen_foreign_key_ddl IS 'the statements that bring a foreign key back';

-- A key to a partitioned table makes one for each partition, under names that the server chooses.
-- So those come last, when the users' own names are taken.
CREATE FUNCTION idgen_private.widen_foreign_keys_ddl(job idgen_private.convert_job, is_late boolean)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT statement
    FROM pg_constraint, idgen_private.widen_foreign_key_ddl(oid) WITH ORDINALITY
    WHERE oid = ANY (job.foreign_keys) AND is_after_swap = is_late
    ORDER BY pg_partition_root(confrelid) IS NOT NULL, oid, ordinality
$$;
COMMENT ON FUNCTION idgen_private.widen_foreign_keys_ddl IS
    'the statements for all foreign keys, either in the swap or after it';

CREATE FUNCTION idgen_private.widen_join_foreign_keys(tbl regclass, referenced regclass, ddl text)
RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.take_locks(array_agg(rel), array_agg('ACCESS EXCLUSIVE'::text), ARRAY[ddl],
                                    patience => current_setting('deadlock_timeout')::interval * 4)
    FROM unnest(ARRAY[referenced, tbl]) root, idgen_private.convert_family(root) rel
$$;
COMMENT ON FUNCTION idgen_private.widen_join_foreign_keys IS
    'adds the foreign key of a partitioned table, under locks that no client waits long for';
