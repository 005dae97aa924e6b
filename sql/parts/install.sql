\echo Use "CREATE EXTENSION pg_idgen" to load this file. \quit

\include preamble.sql

DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
               WHERE nspname = 'idgen_private' AND proname = 'plain_version') THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the plain-SQL edition of pg_idgen, so it cannot have the '
                      'extension',
            HINT = 'To move from one edition to the other, see docs/plain-sql.md.';
    END IF;
END
$$;

-- Out of reach of GRANT ... ON ALL SEQUENCES IN SCHEMA public. If a user has made a schema of this
-- name, the install fails here.
CREATE SCHEMA idgen_private;
COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';

-- The functions name the type before it is complete, since it is made of some of them.
CREATE TYPE @extschema@.snowflake_layout;

\declared types
\declared functions
\include layout.sql
\include layout_order.sql
\include mark.sql
\include node_history.sql
\include functions.sql
\include masking/triggers.sql
\include grant_new_objects.sql
\include grant_mark.sql
