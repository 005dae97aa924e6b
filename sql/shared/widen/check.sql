-- Why a widening is refused before it starts.

CREATE FUNCTION idgen_private.widen_has_subscribers() RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())
$$;
COMMENT ON FUNCTION idgen_private.widen_has_subscribers IS
    'whether anything reads this database through logical replication';

-- These hold what dropping the old tables would lose without an error, so the swap asks again.
CREATE FUNCTION idgen_private.widen_table_blockers(job idgen_private.convert_job, home name)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('table %s %s', tbl, predicate), coalesce(remedy, format(
               'Change its type with ALTER TABLE or %s, which lock it meanwhile.',
               '@extschema@.snowflake_convert'))
    FROM unnest(job.altered) tbl, LATERAL (SELECT * FROM pg_class WHERE oid = tbl OFFSET 0) t, LATERAL (
        SELECT 'is managed by Citus', NULL WHERE idgen_private.convert_in_citus(tbl)
        UNION ALL
        SELECT 'is a foreign table', NULL WHERE relkind = 'f'
        UNION ALL
        SELECT 'is temporary', NULL WHERE relpersistence = 't'
        UNION ALL
        SELECT 'has a parent or a child table by INHERITS', NULL
        WHERE relkind = 'r' AND NOT relispartition
          AND (EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl)
               OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = tbl))
        UNION ALL
        SELECT 'is filled by a subscription, which would not know its copy', NULL
        WHERE EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = tbl)
        UNION ALL
        SELECT 'is being detached', format('Run ALTER TABLE %s DETACH PARTITION %s FINALIZE.',
                                           inhparent::regclass, tbl)
        FROM pg_inherits WHERE inhrelid = tbl AND inhdetachpending
        UNION ALL
        SELECT format('hides rows from %I by row security', current_user),
               'Call as a role that has BYPASSRLS.'
        WHERE relkind = 'r' AND row_security_active(tbl)
        UNION ALL
        SELECT 'cannot be copied as it is: ' || obstacle, 'Undo that until the call has ended.'
        FROM (SELECT tbl UNION ALL
              SELECT seq FROM idgen_private.widen_sequences(tbl) WHERE identity IS NOT NULL
              UNION ALL
              SELECT indexrelid FROM pg_index WHERE indrelid = tbl) AS each (part),
             idgen_private.convert_obstacles('pg_class', part) obstacle
        UNION ALL
        SELECT format('needs the name %s for the array of its row type', oid::regtype),
               'Rename what has that name until the call has ended.'
        FROM pg_type
        WHERE typnamespace = relnamespace AND typname = ('_' || relname)::name AND typcategory <> 'A'
        UNION ALL
        SELECT 'has grants on its row type', NULL FROM pg_type
        WHERE oid = reltype AND typacl IS NOT NULL
        UNION ALL
        SELECT format('has the invalid index %s', indexrelid::regclass),
               'Drop that index, or finish building it.'
        FROM pg_index WHERE indrelid = tbl AND NOT indisvalid
        UNION ALL
        SELECT 'has a check or an index that reads its whole row', NULL
        WHERE EXISTS (SELECT FROM pg_index
                      WHERE indrelid = tbl AND concat(indexprs, indpred) ~ ':varattno 0 ')
           OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = tbl AND conbin::text ~ ':varattno 0 ')
        UNION ALL
        SELECT format('is being copied by another widening, in schema %s', pronamespace::regnamespace),
               'Finish or abort that one first: id_widen_status() names it.'
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgrelid = tbl AND tgname = idgen_private.widen_trigger_name()
          AND pronamespace IS DISTINCT FROM to_regnamespace(home)
    ) AS found (predicate, remedy)
    UNION ALL
    SELECT format('%s depends on a table that is replaced by its copy', label),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents)
    WHERE rel IS NULL AND kind NOT IN ('function', 'procedure', 'publication relation')
       OR kind = 'table constraint' AND objid <> ALL (job.foreign_keys)
    UNION ALL
    SELECT format('%s cannot be rebuilt as it is: %s', label, obstacle),
           'Drop it, and create it again afterwards.'
    FROM unnest(job.dependents), idgen_private.convert_obstacles(classid, objid) obstacle
$$;
COMMENT ON FUNCTION idgen_private.widen_table_blockers IS 'the tables that no copy could stand in for';

CREATE FUNCTION idgen_private.widen_privilege_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH made AS MATERIALIZED (
        SELECT relnamespace, reltablespace, relowner, pg_describe_object(c.tableoid, oid, 0) AS label
        FROM unnest(job.altered) tbl, pg_class c
        WHERE oid = ANY (tbl::oid || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = tbl))
        UNION ALL
        SELECT stxnamespace, 0, stxowner, 'statistics object ' || quote_ident(stxname)
        FROM pg_statistic_ext WHERE stxrelid = ANY (job.altered)
        UNION ALL
        SELECT pronamespace, 0, proowner, label
        FROM unnest(job.dependents) JOIN pg_proc ON classid = pg_proc.tableoid AND oid = objid
    )
    SELECT format('%I lacks %s', current_user, privilege),
           format('Run GRANT %s TO %I.', privilege, current_user)
    FROM (SELECT 'CREATE ON SCHEMA ' || relnamespace::regnamespace FROM made
          WHERE NOT has_schema_privilege(relnamespace, 'CREATE')
          UNION
          SELECT format('CREATE ON TABLESPACE %I', spcname)
          FROM made JOIN pg_tablespace ON oid = reltablespace
          WHERE NOT has_tablespace_privilege(oid, 'CREATE')
          UNION
          SELECT format('%s ON %s', privilege, tbl)
          FROM unnest(job.altered) tbl, unnest('{SELECT,TRIGGER,TRUNCATE}'::text[]) privilege
          WHERE idgen_private.convert_may_alter(tbl) AND NOT has_table_privilege(tbl, privilege)
         ) AS missing (privilege)
    UNION
    SELECT 'the owner of pg_idgen may not make the working schemas', format('Run %s.', lend)
    FROM idgen_private.widen_create_loan()
    WHERE NOT has_database_privilege(current_database(), 'CREATE WITH GRANT OPTION')
    UNION
    SELECT format('%s belongs to %s, not to %I', label, owner::regrole, current_user),
           'Call as a role that is a member of every owner, or as a superuser.'
    FROM (SELECT label, relowner FROM made WHERE label ~ '^(function|statistics)'
          UNION ALL
          SELECT 'sequence ' || seq, (SELECT relowner FROM pg_class WHERE oid = seq)
          FROM idgen_private.widen_narrow_sequences(job) seq
          UNION ALL
          SELECT format('publication %I', pubname), pubowner FROM pg_publication
          WHERE oid IN (SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (job.altered))
         ) AS owned (label, owner)
    WHERE NOT pg_has_role(owner, 'USAGE')
$$;
COMMENT ON FUNCTION idgen_private.widen_privilege_blockers IS
    'the privileges that making a table anew needs, beyond those of altering it';

CREATE FUNCTION idgen_private.widen_table_alone(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat(CASE WHEN relkind = 'r' AND relhassubclass THEN 'ONLY ' END, tbl)
    FROM pg_class WHERE oid = tbl
$$;
COMMENT ON FUNCTION idgen_private.widen_table_alone IS
    'a table as a publication names it, without its child tables';

-- A subscription looks its publication up by name, so it does not notice that being replaced.
CREATE FUNCTION idgen_private.widen_publication_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('publication %I is FOR ALL TABLES, and would send the working tables too', pubname),
           format('Let it list its tables until the call has ended: BEGIN; DROP PUBLICATION %1$I; '
                  'CREATE PUBLICATION %1$I%2$s WITH (%3$s); COMMIT; Restore it afterwards: BEGIN; '
                  'DROP PUBLICATION %1$I; CREATE PUBLICATION %1$I FOR ALL TABLES%4$s%5$s WITH (%3$s); '
                  'COMMIT;', pubname,
                  (SELECT ' FOR TABLE '
                          || string_agg(idgen_private.widen_table_alone(oid), ', ' ORDER BY oid)
                   FROM pg_class
                   WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND NOT relispartition
                     AND oid >= 16384 AND relnamespace::regnamespace::text !~ '^idgen_widen_'
                     AND oid <> ALL (excluded)),
                  format('publish = %L, publish_via_partition_root = %s%s',
                         concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END,
                                   CASE WHEN pubupdate THEN 'update' END,
                                   CASE WHEN pubdelete THEN 'delete' END,
                                   CASE WHEN pubtruncate THEN 'truncate' END), pubviaroot::text,
                         CASE later ->> 'pubgencols'
                         WHEN 's' THEN ', publish_generated_columns = stored' END),
                  (SELECT ' EXCEPT (TABLE ' || string_agg(idgen_private.widen_table_alone(rel), ', ') || ')'
                   FROM unnest(excluded) AS rel),
                  CASE later ->> 'puballsequences' WHEN 'true' THEN ', ALL SEQUENCES' END)
    -- Only later versions of PostgreSQL have some of the columns.
    FROM pg_publication, to_jsonb(pg_publication) AS later,
         LATERAL (SELECT ARRAY(SELECT prrelid FROM pg_publication_rel WHERE prpubid = pg_publication.oid))
             AS except_clause (excluded)
    WHERE puballtables AND job.altered <> '{}' AND (
        idgen_private.widen_has_subscribers()
        -- EXCEPT would not keep an excluded table's twin out.
        OR excluded && job.altered::oid[]
        -- PostgreSQL 18 refuses a DELETE if the replica identity has a column that is not published.
        OR current_setting('server_version_num')::integer >= 180000
           AND EXISTS (SELECT FROM pg_attribute
                       WHERE attrelid = ANY (job.altered) AND attgenerated <> ''))
$$;
COMMENT ON FUNCTION idgen_private.widen_publication_blockers IS
    'the publications that would send the twins and the logs';

-- ALTER TYPE checks only what reads a changed column, but a copy must pass all checks.
CREATE FUNCTION idgen_private.widen_row_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('table %s has rows that no longer pass its check %I', conrelid::regclass, conname),
           'Drop the check, and add it again as NOT VALID.'
    FROM pg_constraint, pg_get_expr(conbin, conrelid) AS condition
    WHERE CASE WHEN conrelid = ANY (job.rewritten) AND contype = 'c' AND convalidated
                    AND condition ~ '(now|timestamp)\(\)|\m(CURRENT_|LOCALTIME)'
               THEN idgen_private.convert_peek(format(
                   'SELECT to_jsonb(true) FROM ONLY %s WHERE NOT (%s) LIMIT 1',
                   conrelid::regclass, condition)) IS NOT NULL END
$$;
COMMENT ON FUNCTION idgen_private.widen_row_blockers IS 'the checks on the time that old rows fail';

-- With the lock table full, the application's statements would fail too. Measured: a partition with
-- one index takes 19 locks.
CREATE FUNCTION idgen_private.widen_lock_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('the swap needs about %s locks, and the server has no room for so many', locks),
           format('Set max_locks_per_transaction to %s, and restart.', 2 * needed)
    FROM (SELECT 14 * cardinality(job.altered) + 5 * (cardinality(job.dependents) + count(*))
          FROM pg_index WHERE indrelid = ANY (job.altered)) AS estimate (locks),
         ceil(locks / current_setting('max_connections')::numeric) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
$$;
COMMENT ON FUNCTION idgen_private.widen_lock_blockers IS 'a swap that the lock table could not hold';

CREATE FUNCTION idgen_private.widen_refuse(
    request idgen_private.convert_request, job idgen_private.convert_job,
    blockers idgen_private.convert_finding[], suspects idgen_private.convert_suspect[]
) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_refuse(
        request, ARRAY(SELECT DISTINCT idgen_private.convert_one_line(problem || '. ' || remedy)
                                       COLLATE "C" FROM unnest(blockers) ORDER BY 1),
        suspects, 'widen', idgen_private.widen_for_subscribers(job))
    WHERE blockers <> '{}' OR suspects <> '{}'
$$;
COMMENT ON FUNCTION idgen_private.widen_refuse IS 'raises the error that lists these, if there are any';

CREATE FUNCTION idgen_private.widen_check(
    request idgen_private.convert_request, job idgen_private.convert_job, home name
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    blockers idgen_private.convert_finding[];
    warnings idgen_private.convert_finding[];
BEGIN
    SELECT array_agg((problem, remedy)::idgen_private.convert_finding) FILTER (WHERE blocks),
           array_agg((problem, remedy)::idgen_private.convert_finding) FILTER (WHERE NOT blocks)
    INTO blockers, warnings
    FROM (SELECT true, * FROM idgen_private.widen_table_blockers(job, home)
          UNION SELECT true, * FROM idgen_private.widen_privilege_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_publication_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_lock_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_row_blockers(job)
          UNION SELECT true, * FROM idgen_private.widen_view_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_privilege_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_type_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_rebuild_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_path_blockers(job)
          UNION SELECT true, * FROM idgen_private.convert_feed_blockers(job.altered)
          UNION SELECT * FROM idgen_private.convert_probe(job)
          UNION SELECT blocks, subject || ' ' || predicate, remedy
                FROM idgen_private.convert_rehearse(job) WHERE blocks
          UNION SELECT false, format('sequence %s keeps its MAXVALUE of %s', seq, seqmax),
                       format('Afterwards, run ALTER SEQUENCE %s NO MAXVALUE.', seq)
                FROM unnest(job.sequences) JOIN pg_sequence ON seqrelid = seq
                WHERE seqincrement > 0 AND seqmax < 2147483647
                  AND (seqtypid, seqmax) <> ('smallint'::regtype, 32767)
         ) AS each (blocks, problem, remedy);
    PERFORM idgen_private.widen_refuse(
        request, job, blockers,
        idgen_private.convert_suspects(request, job, 'id_widen fires no trigger')
        || CASE WHEN NOT idgen_private.convert_accepts_all(request) THEN
               idgen_private.convert_unaccepted(
                   request, ARRAY(SELECT s FROM idgen_private.widen_suspects(job) s)) END);
    RETURN QUERY SELECT * FROM unnest(warnings) ORDER BY problem COLLATE "C";
END
$$;
COMMENT ON FUNCTION idgen_private.widen_check IS
    'refuses a job that has blockers or suspects, or else gives its warnings';
