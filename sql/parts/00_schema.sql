\echo Use "CREATE EXTENSION pg_idgen" to load this file. \quit

-- This runs as a superuser, also for a database's owner, so no name may resolve to a user's object.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Out of reach of GRANT ... ON ALL SEQUENCES IN SCHEMA public. If a user has made a schema of this
-- name, the install fails here.
CREATE SCHEMA idgen_private;
COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';
