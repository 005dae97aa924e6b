-- What differs for tables that Citus manages. Citus carries the plan's DDL to the workers, in the
-- same transaction, but refuses a few of its statements. Those are replaced here, or are blockers.
--
-- Citus's catalogs are named in PL/pgSQL only, which looks a name up when it gets there.

CREATE FUNCTION idgen_private.convert_in_citus(rel regclass, distributed_by name DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_catalog.pg_dist_partition
                   WHERE logicalrelid = rel AND (distributed_by IS NULL
                         OR column_to_column_name(logicalrelid, partkey) = distributed_by));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_in_citus IS
    'whether Citus manages a table and, if a column is given, distributes the table by it';

-- Citus refuses every ALTER COLUMN on a distribution column, although a default has no bearing on
-- where a row lies. So the column is hidden from that check for the one statement, which Citus then
-- carries to all nodes as usual. A DO block is atomic, so nobody else ever sees the change.
--
-- Altering the coordinator alone and syncing the metadata would not do: a sync makes the workers'
-- tables anew, and so restarts the identity columns of all of them.
CREATE FUNCTION idgen_private.convert_citus_unguarded(
    key idgen_private.convert_column, statement text
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN NOT idgen_private.convert_in_citus(key.rel, key.attname) THEN statement
    ELSE format('DO %L;', format($block$
DECLARE
    tbl regclass := %L;
    original text := (SELECT partkey FROM pg_catalog.pg_dist_partition WHERE logicalrelid = tbl);
BEGIN
    UPDATE pg_catalog.pg_dist_partition
    SET partkey = regexp_replace(original, ':varattno [0-9]+', ':varattno 0')
    WHERE logicalrelid = tbl;
    %s
    UPDATE pg_catalog.pg_dist_partition SET partkey = original WHERE logicalrelid = tbl;
END$block$, key.rel, statement)) END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_unguarded IS
    'a statement that sets the default of a key, in a form that Citus accepts';

CREATE FUNCTION idgen_private.convert_citus_plan(job idgen_private.convert_job, statements text[])
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    in_citus boolean := EXISTS (
        SELECT FROM unnest(job.columns) WHERE is_root AND idgen_private.convert_in_citus(rel));
BEGIN
    IF in_citus THEN
        -- Over several connections, the two ends of a foreign key would wait for each other.
        RETURN NEXT 'SET LOCAL citus.multi_shard_modify_mode = sequential;';
    END IF;

    -- Citus does not change the type of a column that has a sequence.
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT;', c.rel, c.attname)
    FROM unnest(job.columns) c
    WHERE c.is_root AND c.is_narrow AND idgen_private.convert_in_citus(c.rel)
      AND EXISTS (SELECT FROM idgen_private.convert_sequences_of(c))
    UNION ALL
    SELECT format('DROP SEQUENCE %s;', seq) FROM unnest(job.sequences) WHERE citus_drops;

    RETURN QUERY
    SELECT unnest(CASE
        -- A table that was distributed once leaves its sequence on all nodes, unowned on workers.
        WHEN statement IN (SELECT format('ALTER SEQUENCE %s OWNED BY NONE;', objid::regclass)
                           FROM pg_catalog.pg_dist_object WHERE classid = 'pg_class'::regclass)
             AND current_setting('citus.enable_ddl_propagation')::boolean
        THEN ARRAY['SET LOCAL citus.enable_ddl_propagation = off;', statement,
                   'SET LOCAL citus.enable_ddl_propagation = on;']
        -- Citus will not analyze the coordinator's own shards in this transaction.
        WHEN statement IN (SELECT format('ANALYZE %s;', logicalrelid)
                           FROM pg_catalog.pg_dist_shard
                           JOIN pg_catalog.pg_dist_placement USING (shardid) WHERE groupid = 0)
        THEN ARRAY['-- After the commit, run ' || idgen_private.convert_one_line(statement)]
        ELSE ARRAY[statement] END)
    FROM unnest(statements) AS statement;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_plan IS
    'the statements of a conversion, as Citus accepts them';

CREATE FUNCTION idgen_private.convert_citus_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM unnest(job.columns)
                   WHERE is_root AND idgen_private.convert_in_citus(rel)) THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH key AS (
        -- Each node commits by_hand by itself. Meanwhile the old keys and the new ones do not meet.
        SELECT c.*, is_identity, format('SELECT * FROM run_command_on_all_nodes(%L)', format(
            'SET LOCAL citus.enable_ddl_propagation = off; '
            'ALTER TABLE %s %sALTER %I SET DEFAULT %s',
            c.rel, CASE WHEN is_identity THEN format('ALTER %I DROP IDENTITY, ', c.attname) END,
            c.attname, job.new_default)) AS by_hand
        FROM unnest(job.columns) c, LATERAL (
            SELECT attidentity <> '' AS is_identity FROM pg_attribute
            WHERE attrelid = c.rel AND attnum = c.attnum) AS a
        WHERE c.is_root AND idgen_private.convert_in_citus(c.rel)
    )
    SELECT 'this server is a Citus worker', 'Convert on the coordinator.'
    WHERE NOT citus_is_coordinator()
    UNION ALL
    SELECT format('every Citus node would generate the keys of %s under the same dc and worker', rel),
           'Leave out dc and worker: each node then generates under a number of its own.'
    FROM key WHERE NOT job.from_settings
    UNION ALL
    SELECT format('%s is an identity column, which Citus cannot drop', label),
           format('Run %s, see that every node reports success, and convert again.', by_hand)
    FROM key WHERE is_identity AND job.from_settings AND NOT is_narrow
    UNION ALL
    SELECT format('%s is a distribution column, whose default only a superuser can convert', label),
           format('Convert as one. Or run %s, see that every node reports success, and convert '
                  'again.', by_hand)
    FROM key
    WHERE idgen_private.convert_in_citus(rel, attname) AND job.from_settings
      AND NOT is_identity AND NOT is_narrow AND old_default IS DISTINCT FROM job.new_default
      AND NOT has_table_privilege('pg_catalog.pg_dist_partition', 'UPDATE')
    UNION ALL
    SELECT format('%s is a distribution column, whose type Citus cannot change', label),
           format('Run undistribute_table(%L, cascade_via_foreign_keys => true), which moves the '
                  'rows to the coordinator, convert, and distribute the tables again.', rel)
    FROM unnest(job.columns)
    WHERE is_narrow AND NOT is_inherited AND idgen_private.convert_in_citus(rel, attname)
    UNION ALL
    SELECT format('%s has the sequence %s, and so Citus cannot change its type', c.label, seq),
           CASE tie WHEN 'identity' THEN 'Undistribute the table, convert, and distribute it again.'
                    WHEN 'owned' THEN 'Drop the column''s default and the sequence.'
                    ELSE 'Drop the column''s default.' END
    FROM unnest(job.columns) c, idgen_private.convert_sequences_of(c)
    WHERE c.is_narrow AND NOT c.is_inherited AND (tie = 'identity' OR NOT c.is_key)
      AND idgen_private.convert_in_citus(c.rel)
    UNION ALL
    SELECT format('%s uses sequence %s, which Citus needs dropped to widen the key', other, seq),
           'Give it a sequence of its own.'
    FROM unnest(job.sequences), unnest(other_users) other WHERE citus_drops
    UNION ALL
    SELECT format('%s must be rebuilt, and Citus allows no triggers there', d.label),
           'Convert with citus.enable_unsafe_triggers on, as when it was created.'
    FROM unnest(job.dependents) d JOIN pg_catalog.pg_dist_partition t ON t.logicalrelid = d.rel
    -- A table with no colocation group is a local one, which may have triggers.
    WHERE d.kind = 'trigger' AND t.colocationid <> 0
      AND NOT current_setting('citus.enable_unsafe_triggers')::boolean;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_citus_blockers IS 'what Citus would refuse';
