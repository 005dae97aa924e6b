    -- What the database has already: nothing, an earlier install, or any part of one. A baseline
    -- that a schema tool made can hold one of the two schemas alone, or stop loading at an error.
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_idgen') THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the extension pg_idgen, so it cannot have the plain-SQL '
                      'edition',
            HINT = 'The extension has all that this file would install. To move from one edition '
                   'to the other, see docs/operations/plain-sql.md.';
    END IF;

    SELECT * INTO private FROM pg_namespace WHERE nspname = 'idgen_private';
    IF FOUND THEN
        names := ARRAY(SELECT proname FROM pg_proc WHERE pronamespace = private.oid
                       UNION ALL SELECT typname FROM pg_type WHERE typnamespace = private.oid
                       UNION ALL SELECT relname FROM pg_class WHERE relnamespace = private.oid);
        IF names <> '{}' AND NOT EXISTS (
            SELECT FROM unnest(names) AS name, unnest(ARRAY['(', ' ']) AS after
            WHERE strpos(objects, 'idgen_private.' || name || after) > 0)
        THEN
            RAISE duplicate_schema USING
                MESSAGE = 'schema "idgen_private" exists, and is not that of pg_idgen',
                HINT = 'Rename or drop it.';
        END IF;
        -- Objects of two owners could not be updated by either. Nor should the functions of
        -- another role run with the rights of this one.
        IF pg_get_userbyid(private.nspowner) <> current_user THEN
            RAISE insufficient_privilege USING
                MESSAGE = format('pg_idgen belongs to role %s, which alone may update it',
                                 private.nspowner::regrole),
                HINT = format('Run SET ROLE %s first.', private.nspowner::regrole);
        END IF;
        IF 'plain_version' = ANY (names) THEN
            old_version := idgen_private.plain_version();
        END IF;
        IF 'plain_functions' = ANY (names) THEN
            old_functions := idgen_private.plain_functions();
        END IF;
        IF string_to_array(old_version, '.')::integer[]
           > string_to_array(this_version, '.')::integer[] THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('this file is pg_idgen %s, but the database has %s',
                                 this_version, old_version),
                HINT = format('Run the file of %s or a later release.', old_version);
        END IF;
        target := coalesce((SELECT nspname FROM pg_proc
                            JOIN pg_type ON pg_type.oid = proargtypes[0]
                            JOIN pg_namespace ON pg_namespace.oid = typnamespace
                            WHERE pronamespace = private.oid AND proname = 'layout_fields'), target);
    END IF;

    IF target IS NULL OR target ~ '^pg_' THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('search_path (%s) does not begin with a schema to install pg_idgen in',
                             callers_settings[1]),
            HINT = 'Create the schema, and run SET search_path TO that schema first.';
    END IF;
    -- The name stands in strings, function bodies and comments, which no one quoting suits.
    IF target ~ E'["$\'\\\\\n\r]' THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('pg_idgen cannot be installed in schema %I', target),
            HINT = E'As for an extension, the name must have none of " $ \' \\ and no line break.';
    END IF;

    -- A baseline may lack the list of our public functions. One is then taken for ours if it calls
    -- our internals, or if this file leaves its definition as it is. The pattern's second half is for
    -- ulid_next and typeid_next, as 0.2.0 has them.
    SELECT array_agg(definition),
           array_agg(oid) FILTER (WHERE definition ~ 'idgen_private[.]|uuid_as_\w+[(].*uuid_v7[(][)]')
    INTO old_definitions, remnants
    FROM (SELECT oid, pg_get_functiondef(oid) FROM pg_proc
          WHERE pronamespace = quote_ident(target)::regnamespace AND prokind IN ('f', 'p')
            AND pg_get_userbyid(proowner) = current_user
            AND strpos(objects, placeholder || '.' || proname || '(') > 0) AS found (oid, definition);

    -- Whether our grants were lost, as against revoked on purpose. A REVOKE leaves a list of privileges
    -- on its object. A restore without grants leaves none, or the owner's default one. No dump has the
    -- usual EXECUTE for PUBLIC, so default privileges that deny it close the functions in any restore.
    lacks_grants := private.nspacl IS NULL
        OR EXISTS (SELECT FROM pg_class
                   WHERE oid = to_regclass(format('%I.snowflake_status', target)) AND relacl IS NULL)
        OR EXISTS (
            SELECT FROM pg_default_acl
            JOIN (SELECT 'n', private.nspacl
                  UNION ALL
                  SELECT 'f', proacl FROM pg_proc
                  WHERE pronamespace = private.oid AND proname = 'clock_us') AS ours (kind, acl)
                ON kind = defaclobjtype::text AND acl @> defaclacl AND acl <@ defaclacl
            WHERE (defaclrole, defaclnamespace) = (private.nspowner, 0)
              AND 0 NOT IN (SELECT grantee FROM aclexplode(acl) WHERE privilege_type <> 'CREATE'));
