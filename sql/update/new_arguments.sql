-- These functions have gained last arguments, which no DDL can add. Dropping one would lose its
-- grants and fail on all that calls it. So it gets the arguments here, and is then replaced.
UPDATE pg_proc
SET pronargs = pronargs + cardinality(names), proargnames = proargnames || names,
    proargtypes = format('%s %s', proargtypes, array_to_string(types::oid[], ' '))::oidvector,
    pronargdefaults = 0, proargdefaults = NULL
FROM (
\include sql/update/gained_arguments.sql
) AS gained (function, names, types)
WHERE proname = function AND NOT proargnames @> names
  AND oid IN (SELECT objid FROM pg_depend JOIN pg_extension ON refobjid = pg_extension.oid
              WHERE extname = 'pg_idgen' AND classid = 'pg_proc'::regclass AND deptype = 'e');
