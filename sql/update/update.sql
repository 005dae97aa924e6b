-- Updates any earlier release. A step that only some of them need looks at the catalog first.
\echo Use "ALTER EXTENSION pg_idgen UPDATE" to load this file. \quit

-- This runs as a superuser, also for a database's owner, so no name may resolve to a user's object.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    command text;
BEGIN
    -- Before 14.5, CREATE OR REPLACE in a script takes over a user's function of the same name,
    -- and leaves that user its owner (CVE-2022-2625).
    IF current_setting('server_version_num')::integer < 140005 THEN
        RAISE feature_not_supported USING
            MESSAGE = format('pg_idgen cannot be updated on PostgreSQL %s',
                             current_setting('server_version')),
            HINT = 'Install PostgreSQL 14.5 or later first.';
    END IF;

    -- The private functions that are written in SQL, and their types, are made anew.
    FOR command IN
        SELECT format('DROP %s %s', object.type, string_agg(object.identity, ', '))
        FROM pg_depend AS member
        JOIN pg_extension ON member.refobjid = pg_extension.oid AND extname = 'pg_idgen'
        CROSS JOIN pg_identify_object(member.classid, member.objid, 0) AS object
        WHERE member.refclassid = 'pg_extension'::regclass AND member.deptype = 'e'
          AND object.schema = 'idgen_private'
          AND CASE object.type
              WHEN 'function' THEN (SELECT probin IS NULL FROM pg_proc WHERE oid = member.objid)
              WHEN 'procedure' THEN true
              WHEN 'type' THEN (SELECT typtype = 'c' FROM pg_type WHERE oid = member.objid) END
        GROUP BY object.type
        ORDER BY object.type
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

\include src/*/*.rs
-- Only an install calls it.
DROP FUNCTION idgen_private.restore_mark();

\include sql/update/view_privileges.sql
\include sql/update/new_arguments.sql

DO $missing$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_opclass
                   WHERE opcintype = '@extschema@.snowflake_layout'::regtype) THEN
\include sql/extension/layout_order.sql
    END IF;
END
$missing$;

\include sql/extension/node_history.sql
\include sql/shared/feed/state.sql
\include sql/extension/functions.sql
\include sql/extension/masking/triggers.sql
\include sql/extension/subscriptions.sql
\include sql/extension/grant_new_objects.sql
