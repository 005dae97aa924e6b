-- What snowflake_check() says of this edition's own state.

CREATE FUNCTION idgen_private.check_clock(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored record := idgen_private.stored_state();
    lead_ms bigint := (idgen_private.status()).lead_ms;
    behind text := format('the clock is %s behind the last ID',
                          justify_hours(idgen_private.ms_interval(lead_ms)));
BEGIN
    IF lead_ms > stored.max_skew_ms THEN
        RETURN QUERY
        SELECT 'error', 'clock',
               format('%s, which is more than max_clock_skew, so snowflake_next %s', behind,
                      CASE WHEN pg_is_in_recovery() THEN 'would fail after a promotion'
                           ELSE 'fails' END),
               'Correct the clock. If it is right now and was ahead before, raise max_clock_skew '
               'past the gap with snowflake_configure(), or give up the future with '
               'snowflake_reset().';
    ELSIF lead_ms > stored.max_lead_ms + 1000 THEN
        RETURN QUERY
        SELECT 'warning', 'clock', behind || ', so new IDs carry a later time than the clock''s',
               'Check time synchronisation. If the clock is right now, the gap closes by itself.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.check_clock IS 'a clock far behind the IDs';

CREATE FUNCTION idgen_private.node_is_committed() RETURNS boolean
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN idgen_private.stored_node() = coalesce((idgen_private.token_row()).node, -1);
COMMENT ON FUNCTION idgen_private.node_is_committed IS
    'whether the node in use is the one that a crash or a failover would leave';

CREATE FUNCTION idgen_private.check_stored_node(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'error', 'node',
           'it was set in a transaction that has not committed, so a crash or a failover would undo it',
           format('Run SELECT %s(%s, %s).', '@extschema@.snowflake_configure',
                  idgen_private.packed_dc(node), idgen_private.packed_worker(node))
    FROM idgen_private.stored_state()
    WHERE NOT idgen_private.node_is_committed()
$$;
COMMENT ON FUNCTION idgen_private.check_stored_node IS 'a node whose transaction was rolled back';

-- Scripts that tune or grant on every sequence of a database reach these too.
CREATE FUNCTION idgen_private.check_counters(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT fault.severity, counter::text, fault.problem, format(fault.hint, counter, movers)
    FROM pg_sequence
    JOIN pg_class ON pg_class.oid = seqrelid
    JOIN pg_namespace ON pg_namespace.oid = relnamespace AND nspname = 'idgen_private'
    CROSS JOIN CAST(seqrelid AS regclass) AS counter
    CROSS JOIN LATERAL (SELECT starts_with(relname, 'live_'),
                               counter = ANY (idgen_private.durable_counters())) AS kind (live, durable)
    CROSS JOIN LATERAL (
        SELECT string_agg(DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), ', ')
        FROM aclexplode(relacl) WHERE grantee <> relowner AND privilege_type <> 'SELECT'
    ) AS granted (movers)
    CROSS JOIN LATERAL (VALUES
        (durable AND relpersistence <> 'p', 'error', 'it is unlogged, so IDs can repeat after a crash',
         'Run ALTER SEQUENCE %s SET LOGGED.'),
        (live AND relpersistence = 'p' AND current_setting('server_version_num')::integer >= 190000,
         'error', 'it is logged, so FOR ALL SEQUENCES publishes it, and a subscriber can repeat IDs',
         'Run ALTER SEQUENCE %1$s SET UNLOGGED; ALTER SEQUENCE %1$s RESTART.'),
        ((live OR durable) AND relname <> 'live_node'
         AND (seqincrement, seqcache, seqcycle, seqmax) <> (1, 1, false, 9223372036854775807),
         'error', 'it has been altered, so IDs can repeat, fail or come out of order',
         concat('Run ALTER SEQUENCE %s INCREMENT 1 CACHE 1 NO CYCLE NO MAXVALUE',
                CASE WHEN live THEN ' RESTART' END, '.')),
        (movers IS NOT NULL, 'warning',
         'other roles than its owner may move it, and need not in order to generate IDs',
         'Run REVOKE USAGE, UPDATE ON SEQUENCE %s FROM %s CASCADE.')
    ) AS fault (found, severity, problem, hint)
    WHERE fault.found
$$;
COMMENT ON FUNCTION idgen_private.check_counters IS 'altered counters, and state that was handed out';
