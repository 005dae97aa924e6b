CREATE FUNCTION @extschema@.id_mask_new_key(publish boolean) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    publications text;
    trusted boolean;
BEGIN
    IF NOT pg_has_role('pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'only a superuser or the database''s owner may call id_mask_new_key()',
            HINT = 'It affects every user of the database.';
    END IF;

    -- The table is made here, so that a database without keys dumps as if there were no such thing.
    IF to_regnamespace('idgen_keys') IS NULL THEN
        BEGIN
            CREATE SCHEMA idgen_keys AUTHORIZATION pg_database_owner;
            COMMENT ON SCHEMA idgen_keys IS 'secrets of pg_idgen';
        EXCEPTION WHEN unique_violation OR duplicate_schema THEN
            NULL;  -- Another first call has just made it.
        END;
    END IF;
    SELECT bool_and(pg_has_role(owner, 'pg_database_owner', 'USAGE')) INTO trusted
    FROM pg_namespace
    LEFT JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = 'mask'
    CROSS JOIN unnest(ARRAY[nspowner, relowner]) AS owner
    WHERE pg_namespace.oid = to_regnamespace('idgen_keys');
    IF trusted IS NULL THEN
        -- An old snapshot hides the schema's owner, but would not stop a key from going into it.
        RAISE serialization_failure USING
            MESSAGE = 'schema idgen_keys was made after this transaction began',
            HINT = 'Try again in a new transaction.';
    ELSIF NOT trusted THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'schema idgen_keys or its table belongs to a role that does not own the database',
            HINT = 'If it has no key of yours, have its owner drop the schema. Otherwise have a member '
                   'of both roles give the schema and then the table to pg_database_owner.';
    END IF;
    IF to_regclass('idgen_keys.mask') IS NULL THEN
        CREATE TABLE idgen_keys.mask (
            number integer,
            key bytea NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            PRIMARY KEY (number, created_at)
        ) USING heap;  -- The extension reads it as it does a catalog.
        -- That is pg_database_owner, unless a schema tool has made the schema.
        EXECUTE format('ALTER TABLE idgen_keys.mask OWNER TO %s',
                       (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'idgen_keys'));
        COMMENT ON TABLE idgen_keys.mask IS
            'the keys of id_mask and id_unmask, 16 bytes each; the highest number masks';
        PERFORM idgen_private.mask_close_table();
    END IF;

    -- The owner's wish is kept as a check, so that it holds for later keys and in a dump.
    IF publish AND NOT EXISTS (SELECT FROM pg_constraint
                               WHERE conrelid = to_regclass('idgen_keys.mask')
                                 AND conname = 'may_be_published') THEN
        ALTER TABLE idgen_keys.mask ADD CONSTRAINT may_be_published CHECK (true);
    END IF;
    publications := idgen_private.mask_unwanted_publications();
    IF publications IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('publication %s would send the masking key, and stop a subscriber that '
                             'lacks its table', publications),
            HINT = 'Publish named tables or schemas instead. If subscribers are to have the key, '
                   'prepare them as "Logical replication" in docs/guides/public-ids.md says, and run '
                   'SELECT @extschema@.id_mask_new_key(publish => true).';
    END IF;

    -- This lock puts two calls in order, and delays no reader.
    LOCK idgen_keys.mask IN SHARE ROW EXCLUSIVE MODE;
    PERFORM idgen_private.mask_prepare_table();
    IF (SELECT count(*) FROM idgen_keys.mask) >= 1000 THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'this database already stores 1,000 keys for masking, which is the most',
            HINT = 'Delete from idgen_keys.mask those whose IDs need no longer work.';
    END IF;
    -- Each call writes the newest row again. So a snapshot that misses a key gets a serialization
    -- failure here, which clients know to retry.
    UPDATE idgen_keys.mask SET number = number
    WHERE number = (SELECT max(number) FROM idgen_keys.mask);
    -- Two random UUIDs hold 244 bits from the server's cryptographic source.
    INSERT INTO idgen_keys.mask (number, key, created_at)
    SELECT coalesce(max(number), 0) + 1,
           substr(sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 1, 16),
           clock_timestamp()
    FROM idgen_keys.mask;
END
$$;
COMMENT ON FUNCTION @extschema@.id_mask_new_key(boolean) IS
    'stores a random key, and with publish lets publications send the keys from now on';

CREATE FUNCTION @extschema@.id_mask_new_key() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.id_mask_new_key(false)
$$;
COMMENT ON FUNCTION @extschema@.id_mask_new_key() IS
    'stores a random key, with which id_mask makes its results from now on';
