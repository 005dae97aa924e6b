-- The statements of a conversion, in the order in which they run.

-- PostgreSQL 18 names NOT NULL constraints, and fails to change a column's type if a child table
-- has one of its own beside the inherited one: it adds the parent's again first, and the names then
-- clash. So the ancestors stop handing theirs down for the moment. Older versions have no such
-- rows.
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
    FROM not_null, idgen_private.convert_family(rel) child
    GROUP BY rel, conname
    HAVING bool_or(child <> rel
                   AND (child, attname) IN (SELECT rel, attname FROM not_null WHERE clashes))
    -- A parent has the larger family: off from the top down, on from the bottom up.
    ORDER BY CASE WHEN inherit THEN count(*) ELSE -count(*) END, rel, conname
$$;
COMMENT ON FUNCTION idgen_private.convert_not_null_ddl IS
    'the DDL that suspends or resumes the inheritance of NOT NULL where it would make widening '
    'fail';

-- A sequence's keys are mostly too small to be taken for times. Larger ones need a record.
CREATE FUNCTION idgen_private.convert_has_misread_keys(
    job idgen_private.convert_job, c idgen_private.convert_column
) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest bigint;
BEGIN
    -- What the caller cannot read is a blocker later.
    IF c.is_narrow OR NOT idgen_private.partition_may_read(c.rel) THEN
        RETURN false;
    ELSIF c.old_layout IS NOT NULL THEN
        RETURN @extschema@.snowflake_floor(now(), c.old_layout)
               <> @extschema@.snowflake_floor(now(), job.layout);
    END IF;
    EXECUTE format('SELECT max(%I) FROM %s', c.attname, c.rel) INTO highest;
    IF (highest >= idgen_private.first_timed_key(c.rel, c.attname, job.layout)) IS NOT TRUE THEN
        RETURN false;
    END IF;
    -- Another generator's keys are taken to be of the layout if the caller has named it, or if the
    -- newest of them is recent in it.
    RETURN c.old_default ~ '^[(]*nextval[(]' IS TRUE
        OR (SELECT attidentity <> '' FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum)
        OR NOT job.names_layout
           AND highest < @extschema@.snowflake_floor(now() - interval '6 months', job.layout);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_has_misread_keys IS
    'whether the new layout would give a key''s present values a time that they do not hold';

CREATE FUNCTION idgen_private.convert_plan(job idgen_private.convert_job) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT idgen_private.feed_drop_ddl(tbl) FROM idgen_private.convert_feeds(job);
    RETURN QUERY
    SELECT idgen_private.convert_drop((d.classid, d.objid, d.kind, d.label, d.rel, d.depth))
    FROM unnest(job.dependents) WITH ORDINALITY d
    WHERE idgen_private.convert_definition(d.classid, d.objid) IS NOT NULL
    ORDER BY d.ordinality DESC;

    -- Since PostgreSQL 17 a partition shares its parent's identity, and loses it with the parent.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY;', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_key
      AND (SELECT attidentity FROM pg_attribute WHERE attrelid = c.rel AND attnum = c.attnum) <> ''
      AND (current_setting('server_version_num')::integer < 170000
           OR coalesce(pg_partition_root(c.rel), c.rel) = c.rel);

    -- Tools reset an owned sequence to the highest key, which an integer sequence cannot hold.
    -- Citus does not allow this, and the sequence of a bigint key can hold the new keys.
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', seq)
    FROM unnest(job.sequences) WHERE tie = 'owned' AND NOT in_citus AND other_users <> '{}';

    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(job.columns, inherit => false);
    -- One statement for each table, so that it is rewritten once.
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s;', rel,
                  string_agg(format('ALTER COLUMN %I TYPE %s', attname,
                                    idgen_private.convert_wide_type(
                                        idgen_private.convert_type_of(rel, attnum))),
                             ', ' ORDER BY attnum))
    FROM unnest(job.columns) WITH ORDINALITY
    WHERE is_narrow AND NOT is_inherited
    GROUP BY rel
    ORDER BY min(ordinality);
    RETURN QUERY SELECT idgen_private.convert_not_null_ddl(job.columns, inherit => true);

    RETURN QUERY
    SELECT idgen_private.convert_citus_unguarded(c, format(
        'ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s;', c.rel, c.attname, job.new_default))
    FROM unnest(job.columns) c WHERE c.is_root AND job.sets_default;

    RETURN QUERY SELECT idgen_private.convert_retire_sequences(job);

    RETURN QUERY
    SELECT format('SELECT idgen_private.record_keys_without_time(%L, %L);', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_root AND job.sets_default AND idgen_private.convert_has_misread_keys(job, c);

    -- Read in the new layout, these partitions would seem older than they are. The mark keeps
    -- id_partition from retiring them, and a constraint is one that a dump and a new name keep.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ADD CONSTRAINT earlier_layout CHECK (true) NOT VALID;',
                  part.oid::regclass)
    FROM (SELECT DISTINCT parent, attname
          FROM unnest(job.columns), idgen_private.convert_family(rel) parent
          WHERE @extschema@.snowflake_floor(now(), old_layout)
                <> @extschema@.snowflake_floor(now(), job.layout)) AS changed,
         idgen_private.convert_describe_column(parent, changed.attname) c,
         pg_inherits, pg_class part
    WHERE idgen_private.convert_is_partition_key(c) AND inhparent = parent AND part.oid = inhrelid
      AND substring(pg_get_expr(part.relpartbound, 0) FROM 'TO [(]''?([0-9]+)''?[)]$')::numeric
          <= job.first_id
      AND NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = part.oid AND conname = 'earlier_layout')
    -- A partition that has inherited the constraint cannot be given it, so the lowest come first.
    ORDER BY (SELECT count(*) FROM pg_partition_ancestors(part.oid)) DESC, part.oid;

    RETURN QUERY
    SELECT ddl FROM unnest(job.dependents) d, LATERAL (
        SELECT idgen_private.convert_definition(d.classid, d.objid)
        UNION ALL
        SELECT idgen_private.convert_restore_view(d) WHERE d.rel = d.objid AND d.kind LIKE '%view'
    ) AS each(ddl)
    WHERE ddl IS NOT NULL;
    -- A second pass, as a partition's copy of a trigger may sort before the original.
    RETURN QUERY SELECT idgen_private.convert_restore_state(d) FROM unnest(job.dependents) d;

    RETURN QUERY
    SELECT idgen_private.convert_recompile(array_agg(tgfoid)) FROM pg_trigger
    WHERE tgrelid IN (SELECT rel::oid FROM unnest(job.columns) WHERE is_narrow
                      UNION SELECT rel FROM unnest(job.dependents) WHERE kind = 'view');

    -- A new type discards the column's statistics, and autovacuum sees no reason to renew them.
    -- Partitions are analyzed with their root. Foreign servers are left in peace.
    RETURN QUERY
    SELECT format('ANALYZE %s;', rel)
    FROM unnest(job.columns) WITH ORDINALITY
    WHERE is_narrow AND coalesce(pg_partition_root(rel), rel) = rel
    GROUP BY rel
    HAVING NOT EXISTS (
        SELECT FROM idgen_private.convert_family(rel) member
        WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
    ORDER BY min(ordinality);

    -- Last, when the policies and statistics are back. REFRESH runs the query as the view's owner.
    RETURN QUERY
    SELECT format(unnest('{REFRESH MATERIALIZED VIEW %s;,ANALYZE %s;}'::text[]), rel)
    FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_plan IS
    'the statements that convert the keys; none if that is done already';
