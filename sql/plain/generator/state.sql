-- All state is in sequences: a rollback does not undo them, and no snapshot hides them. step.sql has
-- the mechanism. A position is Unix ms << 20 | a number within that tick.
--
-- Each counter is two sequences. IDs are taken from the live one, which holds the last position. It is
-- unlogged, because a publication FOR ALL SEQUENCES takes in every logged sequence, and a subscription
-- would set it back between two calls. The durable one holds the last tick that the live one has
-- entered. WAL takes it through a crash and to standbys. Dumps hold these names and values, so both
-- are frozen.
DO $$
DECLARE
    -- Unlogged sequences came with PostgreSQL 15, and publications of sequences with 19.
    persistence text := CASE WHEN current_setting('server_version_num')::integer >= 150000
                             THEN 'UNLOGGED' END;
    live text;
BEGIN
    FOREACH live IN ARRAY '{live_1ms,live_1ms_narrow,live_10ms,live_1s,live_node}'::text[] LOOP
        EXECUTE format('CREATE %s SEQUENCE IF NOT EXISTS idgen_private.%s MINVALUE %s', persistence, live,
                       CASE live WHEN 'live_node' THEN -9223372036854775808 ELSE 0 END);
        -- SET UNLOGGED makes the present value the one that each crash brings back. RESTART clears it.
        IF persistence IS NOT NULL AND (SELECT relpersistence = 'p' FROM pg_class
                                        WHERE oid = ('idgen_private.' || live)::regclass) THEN
            EXECUTE format('ALTER SEQUENCE idgen_private.%1$s SET UNLOGGED; '
                           'ALTER SEQUENCE idgen_private.%1$s RESTART', live);
        END IF;
    END LOOP;
END
$$;

COMMENT ON SEQUENCE idgen_private.live_1ms IS
    'the last position of layouts with ticks of 1 ms and 12 or more bits of sequence';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1ms MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1ms IS 'the last tick of live_1ms';
COMMENT ON SEQUENCE idgen_private.live_1ms_narrow IS
    'the last position of the other layouts with ticks of 1 ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1ms_narrow MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1ms_narrow IS 'the last tick of live_1ms_narrow';
COMMENT ON SEQUENCE idgen_private.live_10ms IS
    'the last position of layouts with ticks of 2 to 99 ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_10ms MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_10ms IS 'the last tick of live_10ms';
COMMENT ON SEQUENCE idgen_private.live_1s IS
    'the last position of layouts with ticks of 100 ms or more';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_1s MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_1s IS 'the last tick of live_1s';

-- A data-only dump of 0.2.0 sets these two, and would fail without them.
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_v6 MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_v6 IS 'not read; dumps of 0.2.0 set it';
CREATE SEQUENCE IF NOT EXISTS idgen_private.counter_v7 MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.counter_v7 IS 'not read; dumps of 0.2.0 set it';

-- It has the name and the form of the extension's mark, so that the extension's dumps set it.
-- Here it is only a floor. The generator never raises it, but a move from another database does.
CREATE SEQUENCE IF NOT EXISTS idgen_private.mark MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.mark IS
    'a time that no ID from elsewhere has reached, and below which none is generated, as Unix ms << 20';

-- Any role can SET a setting that no library defines, and an owner who is no superuser cannot store one
-- with ALTER DATABASE. So the owner's choices are kept here.
CREATE SEQUENCE IF NOT EXISTS idgen_private.node MINVALUE -9223372036854775808;
COMMENT ON SEQUENCE idgen_private.node IS
    'the node of snowflake_configure(): dc in the upper 32 bits, worker in the lower; -1 is unset';
-- A clone has its original's key, so this one too must be out of a subscription's reach.
COMMENT ON SEQUENCE idgen_private.live_node IS
    'the same node XOR the key of the database that it belongs to';
CREATE SEQUENCE IF NOT EXISTS idgen_private.max_lead MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.max_lead IS 'max_lead of snowflake_configure(), in ms';
CREATE SEQUENCE IF NOT EXISTS idgen_private.max_clock_skew MINVALUE 0;
COMMENT ON SEQUENCE idgen_private.max_clock_skew IS
    'max_clock_skew of snowflake_configure(), in ms';

-- Any role could hold an advisory lock, and ANALYZE takes this kind of lock on a table. So does
-- COMMENT on a view, which is why an update leaves this one alone.
DO $$
BEGIN
    IF to_regclass('idgen_private.turn') IS NULL THEN
        CREATE VIEW idgen_private.turn AS SELECT;
        COMMENT ON VIEW idgen_private.turn IS 'locked by whoever moves a counter to another tick';
    END IF;
END
$$;

CREATE FUNCTION idgen_private.durable_counters() RETURNS regclass[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY['idgen_private.counter_1ms'::regclass, 'idgen_private.counter_1ms_narrow'::regclass,
             'idgen_private.counter_10ms'::regclass, 'idgen_private.counter_1s'::regclass];
COMMENT ON FUNCTION idgen_private.durable_counters IS 'the durable sequence of each counter';

CREATE FUNCTION idgen_private.live_counters() RETURNS regclass[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY['idgen_private.live_1ms'::regclass, 'idgen_private.live_1ms_narrow'::regclass,
             'idgen_private.live_10ms'::regclass, 'idgen_private.live_1s'::regclass];
COMMENT ON FUNCTION idgen_private.live_counters IS 'the live sequence of each counter, in the same order';

CREATE FUNCTION idgen_private.snowflake_counters() RETURNS regclass[]
LANGUAGE sql VOLATILE
RETURN idgen_private.durable_counters()
       || CASE WHEN NOT pg_is_in_recovery() THEN idgen_private.live_counters() END;
COMMENT ON FUNCTION idgen_private.snowflake_counters IS
    'both sequences of each counter, or on a standby the one that it has';

-- Layouts that share a counter share its rate, and can push each other ahead of the clock within
-- max_lead. So those that are least alike are kept apart. Stored IDs depend on this choice.
CREATE FUNCTION idgen_private.counter_number(layout idgen_private.layout_fields) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN (layout).tick_ms >= 100 THEN 4 WHEN (layout).tick_ms > 1 THEN 3
            WHEN (layout).sequence_bits < 12 THEN 2 ELSE 1 END;
COMMENT ON FUNCTION idgen_private.counter_number IS 'the place of a layout''s counter in those lists';

CREATE FUNCTION idgen_private.layout_counter(layout idgen_private.layout_fields) RETURNS regclass
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (idgen_private.live_counters())[idgen_private.counter_number(layout)];
COMMENT ON FUNCTION idgen_private.layout_counter IS 'the live counter of all nodes of a layout';

CREATE FUNCTION idgen_private.durable_counter(layout idgen_private.layout_fields) RETURNS regclass
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (idgen_private.durable_counters())[idgen_private.counter_number(layout)];
COMMENT ON FUNCTION idgen_private.durable_counter IS 'the durable counter of all nodes of a layout';

CREATE FUNCTION idgen_private.mark_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN coalesce(pg_sequence_last_value('idgen_private.mark') >> 20, 0);
COMMENT ON FUNCTION idgen_private.mark_ms IS 'the time below which no ID is generated';

-- By default nothing is borrowed. A data-only restore sets the counters back, and the IDs that a
-- burst had taken from the future would then come again.
CREATE FUNCTION idgen_private.max_lead_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN coalesce(pg_sequence_last_value('idgen_private.max_lead'), 0);
COMMENT ON FUNCTION idgen_private.max_lead_ms IS 'how far a burst may borrow ahead of the clock';

CREATE FUNCTION idgen_private.max_skew_ms() RETURNS bigint
LANGUAGE sql VOLATILE
RETURN coalesce(pg_sequence_last_value('idgen_private.max_clock_skew'), 86400000);
COMMENT ON FUNCTION idgen_private.max_skew_ms IS 'how far the clock may be behind the last ID';

CREATE FUNCTION idgen_private.packed_node(dc integer, worker integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (dc::bigint << 32) | (worker & 4294967295);
COMMENT ON FUNCTION idgen_private.packed_node IS 'a node as one number, which is set in one step';

CREATE FUNCTION idgen_private.packed_dc(node bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (node >> 32)::integer;
COMMENT ON FUNCTION idgen_private.packed_dc IS 'the dc of a packed node';

CREATE FUNCTION idgen_private.packed_worker(node bigint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ((node << 32) >> 32)::integer;
COMMENT ON FUNCTION idgen_private.packed_worker IS 'the worker of a packed node';

CREATE FUNCTION idgen_private.require_owner(func text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'idgen_private');
BEGIN
    IF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('only a superuser or the owner of pg_idgen, %s, may call %s',
                             owner, func),
            HINT = 'It affects every user of the database.';
    END IF;
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING
            MESSAGE = format('cannot execute %s in a read-only transaction', func);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.require_owner IS
    'refuses a change of the state by another role than its owner, or in a read-only transaction';
