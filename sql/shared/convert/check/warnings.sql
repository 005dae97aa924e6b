-- What the conversion cannot keep, and what it cannot foresee.

CREATE FUNCTION idgen_private.convert_warnings(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT warning.* FROM unnest(job.columns) c, LATERAL (
        SELECT format('%s loses GENERATED ALWAYS, so an INSERT or UPDATE can set it', c.label),
               'To forbid that, grant INSERT and UPDATE on the other columns only.'
        FROM pg_attribute
        WHERE attrelid = c.rel AND attnum = c.attnum AND attidentity = 'a' AND NOT c.is_inherited
        UNION ALL
        SELECT format('%s loses its default %s', c.label, c.old_default),
               'Check that nothing relies on what it computed.'
        WHERE c.old_default !~ '^nextval\(''([^'']|'''')*''::regclass\)$' AND c.old_layout IS NULL
        UNION ALL
        SELECT format('currval and lastval no longer give the keys of %s', c.rel),
               format('Have the application use INSERT ... %s.', idgen_private.convert_lastval())
        WHERE c.is_root AND EXISTS (SELECT FROM idgen_private.convert_sequences_of(c))
        UNION ALL
        SELECT format('trigger %I on %s seems to set the key itself', tgname, c.rel),
               'A trigger overrides the default: drop it, or take the assignment out.'
        FROM pg_trigger,
             format('new\."?%s"?(?!\w)', regexp_replace(c.attname, '\W', '.', 'g')) field
        WHERE tgrelid = c.rel AND tgtype & 7 = 7 AND tgparentid = 0  -- ROW, BEFORE, INSERT
          AND (SELECT prosrc FROM pg_proc WHERE oid = tgfoid)
              ~* format('%1$s\s*:=|(\minto|\mbegin|\mthen|;)\s+%1$s', field)
        OFFSET 0
    ) AS warning
    WHERE c.is_key
    UNION ALL
    SELECT format('sequence %s is dropped, as Citus cannot widen its column otherwise', seq),
           'Create it again afterwards if the application calls it.'
    FROM unnest(job.sequences) WHERE citus_drops
    UNION ALL
    SELECT format('%s also uses sequence %s', other, seq),
           'Its numbers no longer follow the keys: change or convert it too.'
    FROM unnest(job.sequences), unnest(other_users) other
    UNION ALL
    SELECT format(CASE WHEN is_reached
                      THEN '%s references %s, where an ID from its own default would be missing'
                      ELSE '%s also references %s, which is too narrow for new IDs' END,
                  label, target),
           CASE WHEN is_reached THEN 'Give the key in each INSERT.'
                ELSE 'Widen that column too.' END
    FROM idgen_private.convert_outward_references(job)
    WHERE CASE WHEN is_reached THEN is_key ELSE target_is_narrow END
    UNION ALL
    SELECT format('this transaction has written to %s, whose deferred triggers may be pending', rel),
           'The table cannot be altered until they have run: SET CONSTRAINTS ALL IMMEDIATE.'
    FROM unnest(job.altered) rel
    WHERE rel IN (SELECT relation FROM pg_locks
                  WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')
      AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = rel AND tgdeferrable)
    UNION ALL
    SELECT format('%s is filled from the present rows, which could not be tried', d.label),
           format('If its query or a unique index fails on them, the real run does too. '
                  'Try REFRESH MATERIALIZED VIEW %s first.', d.rel)
    FROM unnest(job.dependents) d WHERE idgen_private.convert_is_refilled(d)
    UNION ALL
    -- Only since PostgreSQL 15 does a view depend on the columns that it takes from a function.
    SELECT format('view %s could not be tried with bigint: it reads %s through its row type',
                  v.objid::regclass, rel),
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
    SELECT format('event trigger %I could not be tried', evtname),
           'If it refuses a statement, the real run fails. Convert a copy of the schema first.'
    FROM pg_event_trigger e
    WHERE evtenabled IN ('O', 'A') AND evtevent <> 'login' AND NOT EXISTS (
        SELECT FROM idgen_private.convert_references(e.tableoid, e.oid) WHERE deptype = 'e')
    UNION ALL
    SELECT format('index %s is rebuilt without its own name, comment or CLUSTER mark',
                  indexrelid::regclass),
           'PostgreSQL makes a partition''s indexes anew from the parent''s; set these again '
           'afterwards.'
    FROM unnest(job.columns) c, idgen_private.convert_partition_indexes(c)
    WHERE c.is_narrow AND (indisclustered OR obj_description(indexrelid, 'pg_class') IS NOT NULL
                           OR NOT starts_with(indexrelid::regclass::text, rtrim(c.rel::text, '"')))
    UNION ALL
    SELECT format('publication %I sends %I.%I to subscribers', pubname, schemaname, tablename),
           'Widen the columns on every subscriber first, or replication stops at the first new ID.'
    FROM pg_publication_tables
    WHERE format('%I.%I', schemaname, tablename)
          IN (SELECT rel::text FROM unnest(job.columns) WHERE is_narrow)
    UNION ALL
    SELECT format('%s is in a foreign table', label), 'Make sure that the remote column is bigint.'
    FROM unnest(job.columns)
    WHERE rel IN (SELECT ftrelid FROM pg_foreign_table)
    UNION ALL
    SELECT format('%s is set only for this connection or role', name),
           'Inserts fail wherever it is unset: set it with ALTER DATABASE or in postgresql.conf.'
    FROM pg_settings
    WHERE job.from_settings AND name IN ('pg_idgen.dc', 'pg_idgen.worker')
      AND source IN ('session', 'client', 'user', 'database user')
    UNION ALL
    -- In the plain-SQL edition nothing defines these, and so nothing tells where they were set.
    SELECT format('the node comes from the setting %s, which other connections may lack', name),
           'Inserts there fail, or use the stored node: store this one with snowflake_configure.'
    FROM unnest('{pg_idgen.dc,pg_idgen.worker}'::text[]) AS each (name)
    WHERE job.from_settings AND current_setting(name, true) NOT IN ('', '-1')
      AND name NOT IN (SELECT name FROM pg_settings)
    UNION ALL
    -- Measured: rewriting a table with a primary key, a foreign key and a check takes about 30.
    SELECT format('rewriting %s tables may need more locks than the server has room for', tables),
           format('If it runs out of shared memory, set max_locks_per_transaction to %s or more.',
                  needed)
    FROM cardinality(job.rewritten) AS tables,
         ceil(tables * 32.0 / current_setting('max_connections')::integer) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
    UNION ALL
    SELECT format('at the isolation level %s, what others have just committed goes unseen', level),
           'Convert at READ COMMITTED if others are using the database.'
    FROM current_setting('transaction_isolation') AS level
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION idgen_private.convert_warnings IS
    'all that the user should look at after a conversion';
