-- A dump holds this edition's own objects among the users'. To restore it beside the extension they
-- must be left out, and this says which they are in the list that pg_restore --list prints. That
-- names a function by its arguments' types, and its comment and grants by their names as well.
CREATE FUNCTION idgen_private.dump_entries() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
    WITH home AS (
        SELECT pg_namespace.oid, nspname
        FROM pg_type JOIN pg_namespace ON pg_namespace.oid = typnamespace
        WHERE pg_type.oid = '@extschema@.snowflake_layout'::regtype
    ), func AS (
        SELECT pg_proc.oid, proname, proargtypes,
               CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END AS kind
        FROM pg_proc JOIN home ON pronamespace = home.oid
        WHERE idgen_private.plain_signature(pg_proc.oid) = ANY (idgen_private.plain_functions())
    ), object (kind, name, commented_kind, commented_name) AS (
        SELECT kind, format('%s(%s)', proname, oidvectortypes(proargtypes)),
               kind, format('%s(%s)', proname, pg_get_function_identity_arguments(oid))
        FROM func
        UNION ALL
        VALUES ('DOMAIN', 'snowflake_layout', 'DOMAIN', 'snowflake_layout'),
               ('DOMAIN', 'snowflake_layout', 'TYPE', 'snowflake_layout'),
               ('TYPE', 'snowflake_decode', 'TYPE', 'snowflake_decode'),
               ('TYPE', 'uuid_decode', 'TYPE', 'uuid_decode'),
               ('VIEW', 'snowflake_status', 'VIEW', 'snowflake_status'),
               ('VIEW', 'snowflake_status', 'TABLE', 'snowflake_status')
    )
    SELECT unnest(ARRAY[format(' %s %s %s ', kind, nspname, name),
                        format(' %s %s %s ', nspname, commented_kind, commented_name)])
    FROM object, home
    UNION
    -- The list names an operator without its types, so only its OID tells it from a user's.
    SELECT unnest(ARRAY[format('; %s %s OPERATOR ', operator.tableoid, operator.oid),
                        format(' %s OPERATOR %s (%s, %s) ', nspname, oprname, oprleft::regtype,
                               oprright::regtype)])
    FROM pg_operator AS operator, home WHERE oprcode IN (SELECT oid FROM func)
    UNION
    SELECT ' idgen_private '
$$;
COMMENT ON FUNCTION idgen_private.dump_entries IS
    'text that marks each line of pg_restore --list which is part of the plain-SQL edition';
