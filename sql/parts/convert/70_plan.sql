-- The statements of a conversion, and the comments that go before them.

-- PostgreSQL 18 names NOT NULL constraints, and fails to change a column's type if an heir has one
-- of its own beside the inherited one: it adds the parent's again first, and the names then clash.
-- So the ancestors stop handing theirs down for the moment. Older versions have no such rows.
CREATE FUNCTION idgen_private.convert_not_null_ddl(
    columns idgen_private.convert_column[], inherit boolean
)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH not_null AS MATERIALIZED (
        SELECT c.rel, c.attname, conname, conislocal AND coninhcount > 0 AS clashes
        FROM unnest(columns) c JOIN pg_constraint ON conrelid = c.rel AND conkey = ARRAY[c.attnum]
        WHERE c.is_narrow AND contype = 'n' AND NOT connoinherit
          AND pg_partition_root(c.rel) IS NULL
    )
    SELECT format('ALTER TABLE %s ALTER CONSTRAINT %I %s;', rel, conname,
                  CASE WHEN inherit THEN 'INHERIT' ELSE 'NO INHERIT' END)
    FROM not_null, idgen_private.convert_family(rel) heir
    GROUP BY rel, conname
    HAVING bool_or(heir <> rel
                   AND (heir, attname) IN (SELECT rel, attname FROM not_null WHERE clashes))
    -- A parent has the larger family: off from the top down, on from the bottom up.
    ORDER BY CASE WHEN inherit THEN count(*) ELSE -count(*) END, rel, conname
$$;
COMMENT ON FUNCTION idgen_private.convert_not_null_ddl IS
    'the DDL that suspends or resumes the inheritance of NOT NULL where it would make widening '
    'fail';

CREATE FUNCTION idgen_private.convert_ddl(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[]
) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT idgen_private.convert_drop_ddl(dependents);

    -- Since PostgreSQL 17 a partition shares its parent's identity, and loses it with the parent.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY;', c.rel, c.attname)
    FROM unnest(columns) c
    WHERE c.is_key
      AND (SELECT attidentity FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum) <> ''
      AND (current_setting('server_version_num')::integer < 170000
           OR coalesce(pg_partition_root(c.rel), c.rel) = c.rel);

    -- Tools reset an owned sequence to the highest key, which an integer sequence cannot hold.
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', seq)
    FROM idgen_private.convert_old_sequences(columns)
    WHERE tie = 'owned'
    ORDER BY seq;

    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(columns, inherit => false);
    -- One statement for each table, so that it is rewritten once.
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s;', rel,
                  string_agg(format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND NOT is_inherited
    GROUP BY rel
    ORDER BY min(ordinality);
    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(columns, inherit => true);

    IF EXISTS (SELECT FROM unnest(columns)
               WHERE is_key AND old_default IS DISTINCT FROM request.new_default) THEN
        RETURN NEXT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s;', request.tbl,
                           request.col, request.new_default);
    END IF;

    RETURN QUERY SELECT idgen_private.convert_create_ddl(dependents);

    -- A new type discards the column's statistics, and autovacuum sees no reason to renew them.
    -- Partitions are analyzed with their root. Foreign servers are left in peace.
    RETURN QUERY
    SELECT format('ANALYZE %s;', rel)
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND coalesce(pg_partition_root(rel), rel) = rel
    GROUP BY rel
    HAVING NOT EXISTS (
        SELECT FROM idgen_private.convert_family(rel) member
        WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
    ORDER BY min(ordinality);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_ddl IS
    'the statements that convert the key; none if that is done already';

CREATE FUNCTION idgen_private.convert_costs(columns idgen_private.convert_column[])
RETURNS SETOF text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('Rewrites %s (%s with indexes) under an ACCESS EXCLUSIVE lock.',
                  rel, pg_size_pretty(pg_total_relation_size(rel)))
    FROM idgen_private.convert_rewritten_tables(columns) rel
    UNION ALL (
        SELECT DISTINCT
            format('Takes the same lock on %s, to check a foreign key again.', rel::regclass)
        FROM idgen_private.convert_rebuilt_foreign_keys(columns),
             unnest(ARRAY[conrelid, confrelid]) rel
        WHERE rel NOT IN (SELECT c.rel FROM unnest(columns) c WHERE c.is_narrow)
        ORDER BY 1)
$$;
COMMENT ON FUNCTION idgen_private.convert_costs IS
    'a sentence on each table that widening rewrites or locks';

CREATE FUNCTION idgen_private.convert_check_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[],
    dependents idgen_private.convert_dependent[], first_id bigint
) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    blockers text[];
BEGIN
    SELECT array_agg(idgen_private.convert_one_line(format('%s. %s', problem, remedy))
                     ORDER BY problem COLLATE "C")
    INTO blockers
    FROM (
        SELECT * FROM idgen_private.convert_privilege_blockers(request, columns, dependents)
        UNION SELECT * FROM idgen_private.convert_type_blockers(columns)
        UNION SELECT * FROM idgen_private.convert_rebuild_blockers(columns, dependents)
        UNION SELECT * FROM idgen_private.convert_insert_blockers(request, columns, first_id)
        UNION
        SELECT format('%s uses sequence %s, which is dropped with the identity', other, seq),
               'Give it a sequence of its own.'
        FROM idgen_private.convert_old_sequences(columns),
             idgen_private.convert_sequence_users(seq, columns) other
        WHERE tie = 'identity'
    ) AS found;

    IF blockers IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s.%I: %s blocker%s', request.tbl, request.col,
                             cardinality(blockers),
                             CASE WHEN cardinality(blockers) > 1 THEN 's' END),
            DETAIL = '- ' || array_to_string(blockers, E'\n- '),
            HINT = 'Nothing was changed. Apply the remedies, then call snowflake_convert again.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_check_blockers IS
    'raises one error that lists every blocker with its remedy';
