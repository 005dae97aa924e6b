\echo Use "CREATE EXTENSION pg_idgen" to load this file. \quit

-- This runs as a superuser, also for a database's owner, so no name may resolve to a user's object.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
               WHERE nspname = 'idgen_private' AND proname = 'plain_version') THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the plain-SQL edition of pg_idgen, so it cannot have the '
                      'extension',
            HINT = 'To move from one edition to the other, see docs/operations/plain-sql.md.';
    END IF;
END
$$;

-- Out of reach of GRANT ... ON ALL SEQUENCES IN SCHEMA public. If a user has made a schema of this
-- name, the install fails here.
CREATE SCHEMA idgen_private;
COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';

-- The functions name the type before it is complete, since it is made of some of them.
CREATE TYPE @extschema@.snowflake_layout;

\include sql/extension/rows.sql
\include src/*/*.rs
\include sql/extension/layout.sql
\include sql/extension/layout_order.sql
\include sql/extension/mark.sql
\include sql/extension/node_history.sql
\include sql/shared/feed/state.sql
\include sql/extension/functions.sql
\include sql/extension/masking/triggers.sql
\include sql/extension/subscriptions.sql
\include sql/extension/grant_new_objects.sql
\include sql/extension/grant_mark.sql
