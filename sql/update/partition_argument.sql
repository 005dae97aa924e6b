-- 0.2.0's id_partition lacks the last argument, which no DDL can add. Dropping the function would
-- lose its grants and fail on all that calls it. So it gets the argument here, and is then replaced.
UPDATE pg_proc
SET pronargs = 7, proargtypes = format('%s %s', proargtypes, 'boolean'::regtype::oid)::oidvector,
    proargnames = proargnames || '{refreshes_subscriptions}', pronargdefaults = 0,
    proargdefaults = NULL
WHERE oid = to_regprocedure(
          '@extschema@.id_partition(regclass, interval, interval, interval, boolean, boolean)')
  AND oid IN (SELECT objid FROM pg_depend JOIN pg_extension ON refobjid = pg_extension.oid
              WHERE extname = 'pg_idgen' AND classid = 'pg_proc'::regclass AND deptype = 'e');
