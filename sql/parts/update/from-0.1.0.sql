\include update/begin.sql

-- 0.1.0 granted on the row type of its view, and pg_dump 18 warns of the record of that.
DELETE FROM pg_init_privs
WHERE classoid = 'pg_type'::regclass
  AND objoid IN (SELECT reltype FROM pg_class
                 WHERE relkind = 'v'
                   AND reltype = ANY (current_setting('idgen_script.old_members')::oid[]));

\include layout_order.sql
\include node_history.sql
\include functions.sql
\include masking/triggers.sql
\include grant_new_objects.sql
