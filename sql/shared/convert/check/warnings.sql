-- What the conversion cannot keep, and what it cannot foresee.

CREATE FUNCTION idgen_private.convert_lastval() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN to_regprocedure('@extschema@.snowflake_lastval()') IS NULL THEN 'RETURNING'
                ELSE 'RETURNING or snowflake_lastval()' END
$$;
COMMENT ON FUNCTION idgen_private.convert_lastval IS
    'what takes the place of lastval. The plain-SQL edition has no function for it';

CREATE FUNCTION idgen_private.convert_warnings(job idgen_private.convert_job)
RETURNS TABLE (subject text, predicate text, remedy text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT warning.* FROM unnest(job.columns) c, LATERAL (
        SELECT c.label, 'loses GENERATED ALWAYS, so an INSERT or UPDATE can set it',
               'To forbid that, grant INSERT and UPDATE on the other columns only.'
        FROM pg_attribute
        WHERE attrelid = c.rel AND attnum = c.attnum AND attidentity = 'a' AND NOT c.is_inherited
        UNION ALL
        SELECT c.label, 'loses its default ' || c.old_default,
               'Check that nothing relies on what it computed.'
        WHERE c.old_default !~ '^nextval\(''([^'']|'''')*''::regclass\)$' AND c.old_layout IS NULL
        UNION ALL
        SELECT c.label, 'has negative keys, on which snowflake_time and snowflake_decode fail',
               'They hold no time: keep them out with a condition such as id >= 0. id_expire spares '
               'them.'
        WHERE CASE WHEN c.is_root AND c.old_layout IS NULL
                   THEN (idgen_private.convert_ends_of(c)).lowest < 0 END
        OFFSET 0
    ) AS warning
    WHERE c.is_key
    UNION ALL
    SELECT 'currval and lastval',
           format('no longer give the keys of %s', CASE count(*) WHEN 1 THEN min(rel::text)
                                                        ELSE count(*) || ' tables' END),
           format('Have the application use INSERT ... %s.', idgen_private.convert_lastval())
    FROM unnest(job.columns) c
    WHERE is_root AND EXISTS (SELECT FROM idgen_private.convert_sequences_of(c))
    HAVING count(*) > 0
    UNION ALL
    SELECT other, format('also uses sequence %s', seq),
           'Its numbers no longer follow the keys: change or convert it too.'
    FROM unnest(job.sequences), unnest(other_users) other
    UNION ALL
    SELECT label,
           format(CASE WHEN is_reached
                      THEN 'references %s, where an ID from its own default would be missing'
                      ELSE 'also references %s, which is too narrow for new IDs' END, target),
           CASE WHEN is_reached THEN 'Give the key in each INSERT.'
                ELSE 'Widen that column too.' END
    FROM idgen_private.convert_outward_references(job)
    WHERE CASE WHEN is_reached THEN is_key ELSE target_is_narrow END
    UNION ALL
    SELECT rel::text, 'was written by this transaction, and its deferred triggers may be pending',
           'The table cannot be altered until they have run: SET CONSTRAINTS ALL IMMEDIATE.'
    FROM unnest(job.altered) rel
    WHERE rel IN (SELECT relation FROM pg_locks
                  WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')
      AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = rel AND tgdeferrable)
    UNION ALL
    SELECT d.label, 'is filled from the present rows, which could not be tried',
           'If its query or a unique index fails on them, the real run does too. '
           'Try REFRESH MATERIALIZED VIEW first.'
    FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d)
    UNION ALL
    -- Only since PostgreSQL 15 does a view depend on the columns that it takes from a function.
    SELECT 'view ' || v.objid::regclass,
           format('could not be tried with bigint: it reads %s through its row type', rel),
           'Create it again afterwards if it uses a widened column.'
    FROM unnest(job.rewritten) rel, pg_depend f, pg_depend r,
         idgen_private.convert_whole_object(r.classid, r.objid) v
    WHERE current_setting('server_version_num')::integer < 150000
      AND f.refclassid = 'pg_type'::regclass AND f.classid = 'pg_proc'::regclass
      AND f.refobjid = (SELECT reltype FROM pg_class WHERE oid = rel)
      AND f.refobjid = (SELECT prorettype FROM pg_proc WHERE oid = f.objid)
      AND (r.refclassid, r.refobjid, r.classid) = (f.classid, f.objid, 'pg_rewrite'::regclass)
      AND v.classid = 'pg_class'::regclass
      AND v.objid NOT IN (SELECT objid FROM unnest(job.dependents))
    UNION ALL
    SELECT format('event trigger %I', evtname), 'could not be tried',
           'If it refuses a statement, the real run fails. Convert a copy of the schema first.'
    FROM pg_event_trigger e
    WHERE evtenabled IN ('O', 'A') AND evtevent <> 'login' AND NOT EXISTS (
        SELECT FROM idgen_private.convert_references(e.tableoid, e.oid) WHERE deptype = 'e')
    UNION ALL
    SELECT 'index ' || indexrelid::regclass, 'is rebuilt without its own name, comment or CLUSTER mark',
           'PostgreSQL makes a partition''s indexes anew from the parent''s; set these again '
           'afterwards.'
    FROM unnest(job.columns) c, idgen_private.convert_partition_indexes(c)
    WHERE c.is_narrow AND (indisclustered OR obj_description(indexrelid, 'pg_class') IS NOT NULL
                           OR NOT starts_with(indexrelid::regclass::text, rtrim(c.rel::text, '"')))
    UNION ALL
    SELECT format('%I.%I', schemaname, tablename),
           format('is sent to subscribers by publication %I', pubname),
           'Widen the columns on every subscriber first, or replication stops at the first new ID.'
    FROM pg_publication_tables
    WHERE format('%I.%I', schemaname, tablename)
          IN (SELECT rel::text FROM unnest(job.columns) WHERE is_narrow)
    UNION ALL
    SELECT label, 'is in a foreign table', 'Make sure that the remote column is bigint.'
    FROM unnest(job.columns)
    WHERE rel IN (SELECT ftrelid FROM pg_foreign_table)
    UNION ALL
    SELECT name, 'is set only for this connection or role',
           'Inserts fail wherever it is unset: set it with ALTER DATABASE or in postgresql.conf.'
    FROM pg_settings
    WHERE job.from_settings AND name IN ('pg_idgen.dc', 'pg_idgen.worker')
      AND source IN ('session', 'client', 'user', 'database user')
    UNION ALL
    -- In the plain-SQL edition nothing defines these, and so nothing tells where they were set.
    SELECT 'the setting ' || name, 'gives the node, and other connections may lack it',
           'Inserts there fail, or use the stored node: store this one with snowflake_configure.'
    FROM unnest('{pg_idgen.dc,pg_idgen.worker}'::text[]) AS each (name)
    WHERE job.from_settings AND current_setting(name, true) NOT IN ('', '-1')
      AND name NOT IN (SELECT name FROM pg_settings)
    UNION ALL
    -- Three seconds, at the rate of convert_costs.
    SELECT format('rewriting %s', pg_size_pretty(sum(pg_total_relation_size(rel)))),
           'stops reads and writes for more than a few seconds',
           format('To keep the tables in use, first run %s Then nothing is left to rewrite.', (
               SELECT string_agg(format('CALL %s(%L, %L);', '@extschema@.id_widen', c.rel, attname), ' ')
               FROM unnest(job.columns) c WHERE is_root))
    FROM unnest(job.rewritten) rel
    HAVING sum(pg_total_relation_size(rel)) > 30 * 1024 * 1024
    UNION ALL
    -- Measured: rewriting a table with a serial key, two foreign keys, a check and a view takes about 40.
    -- Since PostgreSQL 19 the lock table has no room beyond what the setting gives it.
    SELECT format('rewriting %s tables', tables), 'may need more locks than the server has room for',
           format('If it runs out of shared memory, set max_locks_per_transaction to %s or more.',
                  needed)
    FROM cardinality(job.rewritten) AS tables,
         ceil(tables * 64.0 / current_setting('max_connections')::integer) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
    UNION ALL
    SELECT format('at the isolation level %s,', level), 'what others have just committed goes unseen',
           'Convert at READ COMMITTED if others are using the database.'
    FROM current_setting('transaction_isolation') AS level
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION idgen_private.convert_warnings IS
    'all that the user should look at after a conversion, as sentences in two parts';
