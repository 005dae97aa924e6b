-- Configuring, watching and repairing the generator.

CREATE FUNCTION idgen_private.configured_ms(name text, value interval, most bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms numeric := round(extract(epoch FROM value) * 1000);
BEGIN
    IF ms NOT BETWEEN 0 AND most THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s %s is out of range', name, value),
            HINT = format('It may be 0 to %s ms.', most);
    END IF;
    RETURN ms;
END
$$;
COMMENT ON FUNCTION idgen_private.configured_ms IS 'a limit in milliseconds, checked';

CREATE FUNCTION idgen_private.ms_interval(ms bigint) RETURNS interval
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ms * interval '1 millisecond';
COMMENT ON FUNCTION idgen_private.ms_interval IS 'milliseconds as an interval';

-- NULL leaves a value as it is, so a call without arguments only shows them.
CREATE FUNCTION @extschema@.snowflake_configure(
    INOUT dc integer DEFAULT NULL, INOUT worker integer DEFAULT NULL,
    INOUT max_lead interval DEFAULT NULL, INOUT max_clock_skew interval DEFAULT NULL
)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lead_ms bigint := idgen_private.configured_ms('max_lead', max_lead, 2147483647);
    skew_ms bigint := idgen_private.configured_ms('max_clock_skew', max_clock_skew, 10000000000000);
BEGIN
    IF num_nonnulls(dc, worker, max_lead, max_clock_skew) > 0 THEN
        PERFORM idgen_private.require_owner('snowflake_configure()');
        IF least(dc, worker) < -1 THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('%s %s is out of range',
                                 CASE WHEN dc < -1 THEN 'dc' ELSE 'worker' END,
                                 CASE WHEN dc < -1 THEN dc ELSE worker END),
                HINT = 'Give a number from 0 up, or -1 for unset.';
        END IF;
        PERFORM idgen_private.store_node(idgen_private.packed_node(
                    coalesce(dc, idgen_private.packed_dc(idgen_private.stored_node())),
                    coalesce(worker, idgen_private.packed_worker(idgen_private.stored_node()))))
        WHERE num_nonnulls(dc, worker) > 0;
        PERFORM setval('idgen_private.max_lead', lead_ms),
                setval('idgen_private.max_clock_skew', skew_ms);
    END IF;
    SELECT idgen_private.packed_dc(stored.node), idgen_private.packed_worker(stored.node),
           idgen_private.ms_interval(stored.max_lead_ms),
           idgen_private.ms_interval(stored.max_skew_ms)
    INTO dc, worker, max_lead, max_clock_skew FROM idgen_private.stored_state() AS stored;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_configure IS
    'stores this database''s node and limits, and shows them; they take effect before the commit';

CREATE FUNCTION idgen_private.stored_state(
    OUT last_ms bigint, OUT mark_ms bigint, OUT node bigint, OUT max_lead_ms bigint,
    OUT max_skew_ms bigint
)
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT nullif(max(pg_sequence_last_value(counter)) >> 20, 0),
           nullif(idgen_private.mark_ms(), 0), idgen_private.stored_node(),
           idgen_private.max_lead_ms(), idgen_private.max_skew_ms()
    FROM unnest(idgen_private.snowflake_counters()) AS counter
$$;
COMMENT ON FUNCTION idgen_private.stored_state IS 'what the sequences hold, for any role to read';

CREATE FUNCTION idgen_private.status(
    OUT state text, OUT lead_ms bigint, OUT last_id_at timestamptz, OUT mark timestamptz
)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored record := idgen_private.stored_state();
BEGIN
    lead_ms := greatest(
        greatest(stored.last_ms, stored.mark_ms) - idgen_private.clock_us() / 1000, 0);
    state := CASE WHEN pg_is_in_recovery() THEN 'standby'
                  WHEN lead_ms > stored.max_skew_ms THEN 'failing'
                  WHEN lead_ms > stored.max_lead_ms + 1000 THEN 'clock behind'
                  ELSE 'ok' END;
    last_id_at := idgen_private.from_unix_ms(stored.last_ms);
    mark := idgen_private.from_unix_ms(greatest(stored.last_ms + 1, stored.mark_ms));
END
$$;
COMMENT ON FUNCTION idgen_private.status IS 'the row behind snowflake_status';

-- The installer runs the statement below as CREATE OR REPLACE, which must not overwrite a user's view.
DO $$
BEGIN
    IF strpos(pg_get_viewdef(to_regclass('@extschema@.snowflake_status')), 'idgen_private.') = 0 THEN
        RAISE duplicate_table USING
            MESSAGE = 'view @extschema@.snowflake_status exists, and is not that of pg_idgen',
            HINT = 'Rename or drop it.';
    END IF;
END
$$;

-- Nothing is counted here. Those columns are NULL, so that a view on this one suits both editions.
CREATE VIEW @extschema@.snowflake_status AS
SELECT state, lead_ms * interval '1 millisecond' AS lead, last_id_at, mark,
       NULL::bigint AS reservations, NULL::bigint AS clock_steps_back,
       NULL::timestamptz AS last_step_back_at, NULL::interval AS last_step_back,
       NULL::bigint AS waits, NULL::interval AS waited
FROM idgen_private.status();
COMMENT ON VIEW @extschema@.snowflake_status IS
    'the lead of Snowflake IDs over the clock, and a time that none has reached';

-- Counters come down only as far as a sound clock could have taken them, so those that the wrong
-- clock never touched keep every promise.
CREATE FUNCTION @extschema@.snowflake_reset(force boolean) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ceiling_ms bigint;
    furthest_ms bigint;
    status record := idgen_private.status();
BEGIN
    PERFORM idgen_private.require_owner('snowflake_reset()');
    IF NOT force AND status.state <> 'failing' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the generator needs no reset: it is only %s ms ahead of the clock',
                             status.lead_ms),
            HINT = 'If the clock is behind, a reset repeats IDs. If it was ahead, the gap closes by '
                   'itself. To reset all the same, run SELECT snowflake_reset(force => true).';
    END IF;
    ceiling_ms := idgen_private.clock_us() / 1000 + 1000
                  + least(idgen_private.max_lead_ms(), idgen_private.max_skew_ms());
    BEGIN
        LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
        SELECT max(ms), max(setval(state, ceiling_ms << 20)) >> 20 INTO furthest_ms, ceiling_ms
        FROM unnest(idgen_private.snowflake_counters() || 'idgen_private.mark'::regclass) AS state,
             LATERAL (SELECT pg_sequence_last_value(state) >> 20) AS last (ms)
        WHERE ms > ceiling_ms;
        RAISE SQLSTATE 'IDUND';
    EXCEPTION WHEN SQLSTATE 'IDUND' THEN
        NULL;
    END;
    IF furthest_ms IS NULL THEN
        RAISE WARNING 'no counter was ahead of the clock, so none was reset';
        RETURN;
    END IF;
    RAISE WARNING USING
        MESSAGE = format('the counters were moved back from %s to %s',
                         idgen_private.printed_ms(furthest_ms),
                         idgen_private.printed_ms(ceiling_ms)),
        DETAIL = 'New IDs are lower than those generated while the clock was ahead, and may repeat '
                 'them when the clock reaches their time.',
        HINT = 'Find those rows with id >= snowflake_floor(now() + interval ''1 minute'') and give '
               'them new keys. Call snowflake_reset() in each database that generated IDs meanwhile.';
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset(boolean) IS
    'with force, gives up counters in the future even while generation works (owner only)';

CREATE FUNCTION @extschema@.snowflake_reset() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_reset(false)
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset() IS
    'gives up counters that a wrong clock left so far in the future that generation fails, at the '
    'risk of repeats (owner only)';
