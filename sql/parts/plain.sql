--
-- pg_idgen @version@, the plain-SQL edition: Snowflake IDs and UUIDs for a server that cannot load
-- the extension. Run this file as the database's owner, with psql or from a migration tool. It
-- installs into the first schema of search_path, or updates an earlier install wherever that is.
-- To remove it: SELECT idgen_private.uninstall();
--
-- The whole file is one statement, so it takes effect completely or not at all.

DO $pg_idgen$
DECLARE
    -- Until search_path is set below, every name is qualified.
    target pg_catalog.name := pg_catalog.current_schema();
    objects pg_catalog.text := $pg_idgen_objects$

\include plain/basics/*.sql
\include plain/layout/*.sql
\include plain/values/*.sql
\include plain/generator/*.sql
\include tools.sql
\include check/library/keys.sql
\include check/library/nodes.sql
\include plain/generator/check/*.sql
\include plain/uninstall.sql
$pg_idgen_objects$;
    state_grants pg_catalog.text := $pg_idgen_objects$

\include plain/generator/grants/*.sql
\include plain/update.sql
$pg_idgen_objects$;

\include plain/installer.sql
$pg_idgen$;
