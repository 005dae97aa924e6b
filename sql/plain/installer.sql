    -- What follows does for the text above what CREATE EXTENSION does for an extension's script.
    this_version CONSTANT pg_catalog.text := '@version@';
    settings CONSTANT pg_catalog.text[] := ARRAY[
        ['search_path', 'pg_catalog, pg_temp'], ['standard_conforming_strings', 'on'],
        ['check_function_bodies', 'off'], ['client_min_messages', 'warning'],
        ['quote_all_identifiers', 'off']];
    callers_settings pg_catalog.text[];
    -- In two halves, since pg_tle replaces the whole word wherever it stands.
    placeholder CONSTANT pg_catalog.text := pg_catalog.concat('@ext', 'schema@');
    private pg_catalog.pg_namespace;
    old_version pg_catalog.text;
    old_functions pg_catalog.text[] := '{}';
    old_oids pg_catalog.oid[];
    writer pg_catalog.xid;
    state pg_catalog.oid;
    command pg_catalog.text;
    functions pg_catalog.text[];
    detail pg_catalog.text;
    hint pg_catalog.text;
BEGIN
    FOR place IN 1..pg_catalog.array_length(settings, 1) LOOP
        callers_settings[place] := pg_catalog.current_setting(settings[place][1]);
        PERFORM pg_catalog.set_config(settings[place][1], settings[place][2], true);
    END LOOP;
    -- Servers of one application may all run their migrations at once. The key spells "pg_idgen".
    PERFORM pg_advisory_xact_lock(x'70675f696467656e'::bigint);

    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_idgen') THEN
        RAISE duplicate_object USING
            MESSAGE = 'this database has the extension pg_idgen, so it cannot have the plain-SQL '
                      'edition',
            HINT = 'The extension has all that this file would install. To move from one edition '
                   'to the other, see docs/plain-sql.md.';
    END IF;

    SELECT * INTO private FROM pg_namespace WHERE nspname = 'idgen_private';
    IF FOUND THEN
        IF NOT EXISTS (SELECT FROM pg_proc
                       WHERE pronamespace = private.oid AND proname = 'plain_version') THEN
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
        old_version := idgen_private.plain_version();
        old_functions := idgen_private.plain_functions();
        IF string_to_array(old_version, '.')::integer[]
           > string_to_array(this_version, '.')::integer[] THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('this file is pg_idgen %s, but the database has %s',
                                 this_version, old_version),
                HINT = format('Run the file of %s or a later release.', old_version);
        END IF;
        SELECT nspname INTO STRICT target
        FROM pg_proc
        JOIN pg_type ON pg_type.oid = proargtypes[0]
        JOIN pg_namespace ON pg_namespace.oid = typnamespace
        WHERE pronamespace = private.oid AND proname = 'layout_fields';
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

    IF old_version IS NULL THEN
        CREATE SCHEMA idgen_private;
        COMMENT ON SCHEMA idgen_private IS 'internals of pg_idgen';
        SELECT * INTO private FROM pg_namespace WHERE nspname = 'idgen_private';
    ELSE
        -- Functions are replaced, which keeps their grants, what depends on them, and the calls
        -- that are under way. A type cannot be, so those that the tools pass between their own
        -- stages are made anew, with the functions that take or give them.
        objects := regexp_replace(objects, '^CREATE (FUNCTION|PROCEDURE|VIEW) ',
                                  E'CREATE OR REPLACE \\1 ', 'gn');
        FOR command IN
            WITH passed AS (
                SELECT oid, typarray FROM pg_type
                WHERE typnamespace = private.oid AND typname ~ '^(check|convert|feed|partition|widen)_'
                  AND typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c'))
            SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
            FROM pg_proc
            WHERE pronamespace = private.oid AND (
                oid IN (SELECT objid FROM pg_depend JOIN passed ON refobjid IN (passed.oid, typarray)
                        WHERE classid = 'pg_proc'::regclass AND refclassid = 'pg_type'::regclass)
                -- The converter of another release has other parameters under the same names.
                OR old_version <> this_version AND proname ~ '^convert_')
            UNION ALL
            SELECT 'DROP TYPE ' || string_agg(oid::regtype::text, ', ') FROM passed
            ORDER BY 1
        LOOP
            EXECUTE command;
        END LOOP;
    END IF;

    -- For the parts that must tell an install from an update.
    PERFORM set_config('idgen_script.old_version', coalesce(old_version, ''), true);
    old_oids := ARRAY(SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_type);
    -- The block is a subtransaction, whose ID tells the rows of the catalog that it wrote.
    BEGIN
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_private.plain_version() RETURNS text '
                       'LANGUAGE sql STABLE RETURN %L', this_version);
        COMMENT ON FUNCTION idgen_private.plain_version IS 'the release that is installed';
        SELECT xmin INTO writer FROM pg_proc
        WHERE pronamespace = private.oid AND proname = 'plain_version';

        EXECUTE replace(objects, placeholder, quote_ident(target));

        SELECT array_agg(signature ORDER BY signature),
               min(signature) FILTER (WHERE oid = ANY (old_oids)
                                        AND signature <> ALL (old_functions))
        INTO functions, command
        FROM pg_proc, idgen_private.plain_signature(oid) AS signature
        WHERE xmin = writer AND pronamespace <> private.oid;
        IF command IS NOT NULL THEN
            RAISE duplicate_function USING
                MESSAGE = format('function %I.%s exists, and is not that of pg_idgen',
                                 target, command),
                HINT = 'Rename or drop it.';
        END IF;
        EXECUTE format('CREATE OR REPLACE FUNCTION idgen_private.plain_functions() RETURNS text[] '
                       'LANGUAGE sql STABLE RETURN %L::text[]', functions);
        COMMENT ON FUNCTION idgen_private.plain_functions IS
            'the public functions of pg_idgen, as against those of users in the same schema';

        FOR command IN
            -- Internal functions that only an earlier release had.
            SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
            FROM pg_proc WHERE pronamespace = private.oid AND NOT xmin = writer HAVING count(*) > 0
            UNION ALL
            -- Everyone may use what is new, whatever ALTER DEFAULT PRIVILEGES has said.
            SELECT format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', oid::regprocedure)
            FROM pg_proc WHERE xmin = writer AND oid NOT IN (SELECT unnest(old_oids))
            UNION ALL
            SELECT format('GRANT USAGE ON TYPE %s TO PUBLIC', oid::regtype)
            FROM pg_type
            WHERE xmin = writer AND oid NOT IN (SELECT unnest(old_oids)) AND typcategory <> 'A'
            UNION ALL
            -- A restore with --no-acl leaves no list of privileges, where a REVOKE leaves one.
            SELECT 'GRANT USAGE ON SCHEMA idgen_private TO PUBLIC'
            WHERE old_version IS NULL OR private.nspacl IS NULL
        LOOP
            EXECUTE command;
        END LOOP;
        EXECUTE replace(state_grants, placeholder, quote_ident(target));
    EXCEPTION WHEN OTHERS THEN
        -- The original error would quote all of the text above as its context.
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE,
            MESSAGE = format('pg_idgen cannot be installed in schema %I: %s', target, SQLERRM),
            DETAIL = concat_ws(' ', nullif(detail, ''), 'Nothing was changed.'),
            HINT = coalesce(nullif(hint, ''), 'It needs a schema in which this role may create '
                            'objects, and in which none has one of its names.');
    END;

    -- Under pg_tle these objects are an extension's, whose state pg_dump leaves out unless told.
    FOR state IN
        SELECT pg_class.oid FROM pg_class
        JOIN pg_depend ON (classid, objid, deptype) = ('pg_class'::regclass, pg_class.oid, 'e')
        WHERE relnamespace = private.oid AND relkind = 'S'
    LOOP
        PERFORM pg_extension_config_dump(state, '');
    END LOOP;

    FOR place IN REVERSE array_length(settings, 1)..1 LOOP
        PERFORM set_config(settings[place][1], callers_settings[place], true);
    END LOOP;
END
