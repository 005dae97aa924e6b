-- What tells a database from one that was restored from its dump, or copied from it as a template.
--
-- A random token is kept in a materialized view. WAL and pg_upgrade bring its row along, but a dump
-- and a subscription do not. A copy from a template has the row, and another OID. The token and the
-- OID make the database's key, and a stored node counts only if it was sealed with that key.

CREATE FUNCTION idgen_private.database_oid() RETURNS oid
LANGUAGE sql STABLE RETURN (SELECT oid FROM pg_database WHERE datname = current_database());
COMMENT ON FUNCTION idgen_private.database_oid IS 'the OID of this database';

CREATE FUNCTION idgen_private.token_row(OUT token bigint, OUT key bigint, OUT node bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    here oid := idgen_private.database_oid();
BEGIN
    SELECT kept.token, kept.token # hashint8extended(here::bigint, 0),
           CASE WHEN kept.database = here THEN kept.node END
    INTO token, key, node FROM idgen_private.token AS kept;
    -- Rolling the block back frees the view's lock at once, and keeps the results.
    RAISE SQLSTATE 'IDUND';
EXCEPTION
    -- The second is for a view that was never filled, as after a restore of the schema alone.
    WHEN SQLSTATE 'IDUND' OR object_not_in_prerequisite_state THEN
        RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.token_row IS
    'this database''s token, its key, and the last node that was committed for it';

-- The key never changes once there is one. So the planner may call this once for a connection, and
-- no ID pays for it. A connection that got NULL takes the longer way, through stored_node().
CREATE FUNCTION idgen_private.database_key() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (idgen_private.token_row()).key;
END
$$;
COMMENT ON FUNCTION idgen_private.database_key IS 'a random number that no other database has';

-- A clone has the same key, and so the address counts too.
CREATE FUNCTION idgen_private.fingerprint() RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN 9223372036854775807 & hashtextextended(
        concat_ws(' ', inet_server_addr(), current_setting('port')),
        coalesce(idgen_private.database_key(),
                 (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint
                 + idgen_private.database_oid()::bigint));
END
$$;
COMMENT ON FUNCTION idgen_private.fingerprint IS
    'a number that keeps this database''s IDs apart from those of another with the same node';

-- A data-only restore overwrites both sequences, a subscription overwrites one, and a standby or a
-- crash is left without the other. The view's copy of the node then serves.
CREATE FUNCTION idgen_private.stored_node() RETURNS bigint
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN pg_is_in_recovery() THEN coalesce(node, -1)
                WHEN pg_sequence_last_value('idgen_private.live_node') # key = claimed THEN claimed
                ELSE coalesce(node, -1) END
    FROM idgen_private.token_row(), pg_sequence_last_value('idgen_private.node') AS claimed
$$;
COMMENT ON FUNCTION idgen_private.stored_node IS
    'the node of snowflake_configure(), packed, if it was given to this database';

-- A REFRESH keeps the token, so a script that refreshes every such view does no harm.
CREATE FUNCTION idgen_private.refreshed_token(OUT token bigint, OUT database oid, OUT node bigint)
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(token, uuid_hash_extended(gen_random_uuid(), 0)),
           idgen_private.database_oid(), idgen_private.stored_node()
    FROM idgen_private.token_row()
$$;
COMMENT ON FUNCTION idgen_private.refreshed_token IS 'the row of idgen_private.token';

DO $$
BEGIN
    IF to_regclass('idgen_private.token') IS NULL THEN
        CREATE MATERIALIZED VIEW idgen_private.token AS
        SELECT * FROM idgen_private.refreshed_token() WITH NO DATA;
    END IF;
    IF to_regclass('idgen_private.token_key') IS NULL THEN
        CREATE UNIQUE INDEX token_key ON idgen_private.token (token);
    END IF;
END
$$;
COMMENT ON MATERIALIZED VIEW idgen_private.token IS
    'a random number that no dump carries, and a copy of this database''s node';

CREATE FUNCTION idgen_private.ensure_token() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (idgen_private.token_row()).token IS NULL THEN
        REFRESH MATERIALIZED VIEW idgen_private.token;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.ensure_token IS 'gives the database a token, unless it has one';

-- The turn keeps a repair from undoing a snowflake_configure() that runs at the same time.
CREATE FUNCTION idgen_private.seal_node(node bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
BEGIN
    LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
    node := coalesce(node, idgen_private.stored_node());
    PERFORM setval('idgen_private.live_node', node # (idgen_private.token_row()).key),
            setval('idgen_private.node', node);
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.seal_node IS
    'puts a packed node into both sequences, or with NULL the one that is stored';

CREATE FUNCTION idgen_private.repair_seal() RETURNS void
LANGUAGE sql VOLATILE
RETURN CASE WHEN idgen_private.database_key() IS NOT NULL
             AND (pg_sequence_last_value('idgen_private.live_node') # idgen_private.database_key()
                  = pg_sequence_last_value('idgen_private.node')) IS NOT TRUE
            THEN idgen_private.seal_node(NULL) END;
COMMENT ON FUNCTION idgen_private.repair_seal IS
    'lets calls take the short way again after a restore, a crash or a failover';

CREATE FUNCTION idgen_private.store_node(node bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.ensure_token();
    -- An ALTER SEQUENCE gives the sequence a new file, in which a crash brings back the node of that time.
    IF (SELECT relpersistence = 'u' AND relfilenode <> oid FROM pg_class
        WHERE oid = 'idgen_private.live_node'::regclass) THEN
        ALTER SEQUENCE idgen_private.live_node RESTART;
    END IF;
    PERFORM idgen_private.seal_node(node);
    -- The first form holds up no reader, but needs a temporary table.
    IF has_database_privilege(current_database(), 'TEMPORARY') THEN
        REFRESH MATERIALIZED VIEW CONCURRENTLY idgen_private.token;
    ELSE
        REFRESH MATERIALIZED VIEW idgen_private.token;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.store_node IS 'stores a packed node for this database';
