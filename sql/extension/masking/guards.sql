-- What keeps the table of keys closed, whole and in place. The table is no part of the extension,
-- and a restore creates it as it does any other. So event triggers look after it: see triggers.sql.

-- This reads the catalog, since to_regclass fails for a role that may not use the schema.
CREATE FUNCTION idgen_private.mask_table() RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_class.oid FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = 'idgen_keys' AND relname = 'mask' AND relkind = 'r'
$$;
COMMENT ON FUNCTION idgen_private.mask_table IS 'the table of masking keys, or NULL';

CREATE FUNCTION idgen_private.mask_close_table() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', target,
                               coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'TABLE idgen_keys.mask', relacl, relowner
              FROM pg_class WHERE oid = idgen_private.mask_table()
              UNION ALL
              SELECT 'SCHEMA idgen_keys', nspacl, nspowner
              FROM pg_namespace WHERE nspname = 'idgen_keys') AS secret (target, acl, owner)
        CROSS JOIN aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_close_table IS
    'takes back what default privileges have granted on a new table of keys and on its schema';

-- Two servers can each give one number to a key of their own. With the number alone as the primary
-- key, as 0.2.0 and its dumps have it, a copy from one server to the other would skip that key.
CREATE FUNCTION idgen_private.mask_widen_primary_key() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_constraint
               JOIN pg_attribute ON attrelid = conrelid AND attname = 'created_at'
               WHERE conrelid = idgen_private.mask_table() AND conname = 'mask_pkey'
                 AND conkey = '{1}' AND atttypid = 'timestamptz'::regtype AND attnotnull) THEN
        ALTER TABLE idgen_keys.mask
            DROP CONSTRAINT mask_pkey, ADD CONSTRAINT mask_pkey PRIMARY KEY (number, created_at);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_widen_primary_key IS
    'lets the table of keys hold two keys of one number';

CREATE FUNCTION idgen_private.mask_after_ddl() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_event_trigger_ddl_commands()
                   WHERE object_type = 'table' AND object_identity = 'idgen_keys.mask') THEN
        RETURN;
    ELSIF TG_TAG = 'CREATE TABLE' THEN
        -- A dump's own grants come later, and stay.
        PERFORM idgen_private.mask_close_table();
    ELSE
        PERFORM idgen_private.mask_widen_primary_key();
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_after_ddl IS 'sets up a table of keys that a restore makes';

CREATE FUNCTION idgen_private.mask_refuse_drop() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_event_trigger_dropped_objects()
               WHERE object_type IN ('table', 'table column')
                     AND address_names IN ('{idgen_keys,mask}', '{idgen_keys,mask,key}')
                  -- A tool that is about to drop the table drops its primary key first.
                  OR object_type = 'table constraint'
                     AND address_names = '{idgen_keys,mask,mask_pkey}'
                     AND NOT EXISTS (
                         SELECT FROM pg_constraint JOIN pg_namespace n ON n.oid = connamespace
                         WHERE nspname = 'idgen_keys' AND conname = 'mask_pkey'))
       -- A dump makes these two settings. One that drops the table (--clean) then brings it back.
       AND (current_setting('row_security'), current_setting('check_function_bodies'))
           <> ('off', 'off')
    THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = 'cannot drop the keys in idgen_keys.mask, since every public ID depends on them',
            HINT = 'If a schema tool wrote this statement, have it ignore the schema idgen_keys. '
                   'To give up all public IDs, run DROP SCHEMA idgen_keys CASCADE.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.mask_refuse_drop IS 'lets only DROP SCHEMA drop the table of keys';

CREATE FUNCTION idgen_private.mask_unwanted_publications() RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(quote_ident(pubname), ', ')
    FROM idgen_private.publications_of(idgen_private.mask_table())
    WHERE NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = idgen_private.mask_table() AND conname = 'may_be_published')
$$;
COMMENT ON FUNCTION idgen_private.mask_unwanted_publications IS
    'the publications that send the keys although the owner has not asked for that, or NULL';

CREATE FUNCTION idgen_private.check_mask_keys(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', 'idgen_keys.mask',
           format('publication %s sends the masking keys, and stops a subscriber that lacks their '
                  'table', names),
           'Publish named tables or schemas instead, and rotate the key if it has been sent. If '
           'subscribers are to have the keys, run SELECT @extschema@.id_mask_new_key(publish => true).'
    FROM idgen_private.mask_unwanted_publications() AS names WHERE names IS NOT NULL
    UNION ALL
    SELECT 'warning', 'idgen_keys.mask',
           format('%s may read or change the masking keys', string_agg(DISTINCT who, ', ')),
           format('Run REVOKE ALL ON idgen_keys.mask FROM %s.', string_agg(DISTINCT who, ', '))
    FROM pg_class, aclexplode(relacl), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS who
    WHERE oid = idgen_private.mask_table() AND grantee <> relowner
    HAVING count(*) > 0
$$;
COMMENT ON FUNCTION idgen_private.check_mask_keys IS 'masking keys that are published or granted';
