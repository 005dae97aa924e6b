\include update/begin.sql

-- id_partition gains a last argument, which no DDL can add. Dropping the function would lose its
-- grants and fail on all that calls it. So it gets the argument here, and is then replaced.
UPDATE pg_proc
SET pronargs = 7, proargtypes = format('%s %s', proargtypes, 'boolean'::regtype::oid)::oidvector,
    proargnames = proargnames || '{refreshes_subscriptions}', pronargdefaults = 0,
    proargdefaults = NULL
WHERE oid = '@extschema@.id_partition(regclass, interval, interval, interval, boolean, boolean)'
            ::regprocedure;

\include node_history.sql
\include functions.sql
\include masking/triggers.sql
\include grant_new_objects.sql
