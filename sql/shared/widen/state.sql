-- The stored state of a widening, in the table `state` of its home. The owner of pg_idgen owns that
-- table, so anyone can ask for the status without running another role's code.

CREATE FUNCTION idgen_private.widen_states()
RETURNS TABLE (home name, rel oid, value jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR home IN
        SELECT nspname FROM pg_namespace n JOIN pg_class ON relnamespace = n.oid AND relname = 'state'
        WHERE nspname ~ '^idgen_widen_[0-9]+$' AND relowner = nspowner
          AND pg_get_userbyid(nspowner) = current_user
    LOOP
        BEGIN
            RETURN QUERY EXECUTE format('SELECT $1, rel, value FROM %I.state', home) USING home;
        EXCEPTION WHEN undefined_table OR invalid_schema_name THEN
            NULL;  -- it has just ended
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_states IS
    'each widen_work, under the OID 0, and each widen_part; they hold nothing of any row';

CREATE FUNCTION idgen_private.widen_works()
RETURNS TABLE (home name, tbl regclass, work idgen_private.widen_work)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT home, CASE WHEN w.home_oid = to_regnamespace(home) THEN w.tbl ELSE coalesce(
               (SELECT oid FROM pg_class
                WHERE relname = (parse_ident(w.table_name))[2]
                  AND relnamespace = to_regnamespace(quote_ident((parse_ident(w.table_name))[1]))),
               w.tbl) END::regclass, w
    FROM idgen_private.widen_states(), jsonb_populate_record(NULL::idgen_private.widen_work, value) w
    WHERE rel = 0
$$;
COMMENT ON FUNCTION idgen_private.widen_works IS 'the unfinished widenings of this database';

CREATE FUNCTION idgen_private.widen_column_of(tbl regclass, work idgen_private.widen_work) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce((SELECT attname FROM pg_attribute
                     WHERE attrelid = tbl AND tbl = work.tbl AND attnum = work.attnum
                       AND NOT attisdropped),
                    work.col)
$$;
COMMENT ON FUNCTION idgen_private.widen_column_of IS 'the present name of the key of a widening';

CREATE FUNCTION idgen_private.widen_parts(of_home name) RETURNS SETOF idgen_private.widen_part
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part.*
    FROM idgen_private.widen_states() s,
         jsonb_populate_record(NULL::idgen_private.widen_part, value) part
    WHERE home = of_home AND s.rel <> 0
$$;
COMMENT ON FUNCTION idgen_private.widen_parts IS 'the tables that a widening has begun to copy';

-- Inside a SECURITY DEFINER function, only the session's own role tells who has called.
CREATE FUNCTION idgen_private.widen_authorize(of_home name) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM idgen_private.widen_works()
        WHERE home = of_home AND (
            (SELECT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class WHERE oid = tbl)
            OR EXISTS (SELECT FROM pg_namespace, aclexplode(nspacl)
                       WHERE nspname = home AND privilege_type = 'CREATE' AND grantee <> 0
                         AND pg_has_role(session_user, grantee, 'MEMBER'))))
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('schema %I holds no work on a table of %I', of_home, session_user),
            HINT = 'Call as the owner of the table.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_authorize IS
    'refuses a caller who owns none of the tables of a widening';

CREATE FUNCTION idgen_private.widen_store(home name, rel oid, value jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part idgen_private.widen_part;
    work idgen_private.widen_work;
BEGIN
    PERFORM idgen_private.widen_authorize(home);
    IF value IS NULL THEN
        EXECUTE format('DELETE FROM %I.state WHERE rel = $1 AND rel <> 0', home) USING rel;
        RETURN;
    END IF;
    -- What could not be read back would spoil the status of every widening.
    part := jsonb_populate_record(part, value);
    work := jsonb_populate_record(work, value);
    IF cardinality(parse_ident(work.table_name)) <> 2
       OR part.twin <> format('%I.%I', VARIADIC parse_ident(coalesce(part.twin, 'a.b')))
       OR NOT starts_with(part.twin, home || '_')
       OR (SELECT NOT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class WHERE oid = work.tbl)
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s is not the state of work in %I', value, home),
            HINT = 'Call id_widen as the owner of the table.';
    END IF;
    EXECUTE format('INSERT INTO %I.state VALUES ($1, $2) ON CONFLICT (rel) DO UPDATE '
                   'SET value = $2 || jsonb_build_object(''founder'', state.value -> ''founder'')',
                   home) USING rel, value;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_store IS 'stores a work or a part, or forgets a part';

CREATE FUNCTION idgen_private.widen_save(home name, part idgen_private.widen_part) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.widen_store(home, part.rel, to_jsonb(part))
$$;
COMMENT ON FUNCTION idgen_private.widen_save IS 'stores a part';
