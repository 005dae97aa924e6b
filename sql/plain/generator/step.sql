-- From one position to the next.
--
-- A call is one nextval. Its position serves if it lies in the clock's tick or a later one, and its
-- number is below the tick's capacity. Otherwise the caller jumps: it sets the counter to the start
-- of a later tick. That must never take the counter back, though others call nextval meanwhile.
-- So no tick uses more than a quarter of its 2^20 numbers, jumps take turns, and each lands at
-- least 2^19 beyond what it has just read. Calls that run off the end of a tick fall into that gap,
-- and then wait for their own turn. To overtake a jump, 2^18 calls would have to fail between its read
-- and its setval, which are in one expression.
--
-- A jump writes its tick to the durable counter before it moves the live one. So the WAL record that
-- covers an ID comes before the commit of any row that holds it. pg_dump reads sequences after it takes
-- its snapshot. The two counters can disagree, and then the later one wins:
--
-- - The durable one is later after a crash, a failover, a restore or a cancelled jump. The live one is
--   then moved to the end of the durable one's tick.
-- - The live one is later after a subscription has overwritten the durable one. The next jump writes
--   the durable one again.

CREATE FUNCTION idgen_private.clock_us() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint;
COMMENT ON FUNCTION idgen_private.clock_us IS 'the clock, in Unix microseconds';

-- This spares date_part, which parses the name of its unit in each call.
CREATE FUNCTION idgen_private.is_clock_ms(ms bigint) RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN date_bin('1 millisecond', clock_timestamp(), 'epoch')
       = timestamptz 'epoch' + interval '1 millisecond' * ms;
COMMENT ON FUNCTION idgen_private.is_clock_ms IS 'whether the clock is in this Unix millisecond';

CREATE FUNCTION idgen_private.tick_start(ms bigint, epoch_ms bigint, tick_ms integer) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ms - ((ms - epoch_ms) % tick_ms + tick_ms) % tick_ms;
COMMENT ON FUNCTION idgen_private.tick_start IS 'the start of the tick that holds a time';

-- The scattered part is the same everywhere, and keeps id % n even under slow traffic. The offset is
-- this database's own. It keeps two that have one node by mistake apart, while each makes fewer IDs
-- in a tick than their offsets differ by. A long tick skips fewer numbers.
CREATE FUNCTION idgen_private.quiet_start(tick bigint, tick_ms integer, capacity integer)
RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (hashint8(tick) & 255 & (greatest(capacity / 16, 1) - 1))
     + idgen_private.fingerprint() % greatest(capacity / CASE WHEN tick_ms <= 10 THEN 2 ELSE 16 END, 1);
COMMENT ON FUNCTION idgen_private.quiet_start IS 'the first sequence number of a quiet tick';

-- pg_sleep waits for the wall clock, so it would never return while that stands still, and a step
-- back prolongs it. Watching the clock instead costs little for the millisecond of most layouts.
CREATE FUNCTION idgen_private.wait_for_clock(duration_us bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start bigint := idgen_private.clock_us();
    passed bigint;
BEGIN
    FOR look IN 1..20000 LOOP
        passed := idgen_private.clock_us() - start;
        EXIT WHEN passed < 0 OR passed >= duration_us;
        IF passed > 0 AND duration_us > 1000 THEN
            PERFORM pg_sleep((duration_us - passed) / 1000000::float8);
            EXIT;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.wait_for_clock IS
    'lets some time pass, unless the clock stands still or steps back';

CREATE FUNCTION idgen_private.refuse_tick(layout idgen_private.layout_fields, ms bigint)
RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM idgen_private.layout_tick(layout, ms);
    PERFORM idgen_private.refuse_ms(ms, 0, 8796093020207, 'the generator');
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_tick IS
    'raises the error for a time that the layout, or else a counter, has no room for';

CREATE FUNCTION idgen_private.refuse_skew(clock_ms bigint, ahead_ms bigint) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the clock (%s) is too far behind the last ID (%s)',
                         idgen_private.printed_ms(clock_ms), idgen_private.printed_ms(ahead_ms)),
        HINT = format('The clock may be at most %s ms behind. Correct the clock or raise '
                      'max_clock_skew with snowflake_configure(). If the clock is right and was '
                      'once ahead, the owner can call snowflake_reset().',
                      idgen_private.max_skew_ms());
END
$$;
COMMENT ON FUNCTION idgen_private.refuse_skew IS
    'raises the error for a clock beyond max_clock_skew';

-- No layout has a number as high as 2^18. Calls of 0.2.0 that run on during an update take their IDs
-- from the durable counter, and so they too keep out of the tick.
CREATE FUNCTION idgen_private.close_tick(counter regclass, tick bigint) RETURNS bigint
LANGUAGE sql VOLATILE RETURN setval(counter, (tick << 20) + 262144) >> 20;
COMMENT ON FUNCTION idgen_private.close_tick IS 'sets a counter past the last position of a tick';

-- Since PostgreSQL 19 the durable counter may hold a publisher's value, even if the subscription is gone.
-- After a failover, the last commit that was replayed tells how far this database's own IDs had come.
CREATE FUNCTION idgen_private.last_replayed_ms() RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN current_setting('server_version_num')::integer >= 190000
                THEN extract(epoch FROM pg_last_xact_replay_timestamp()) * 1000 END;
EXCEPTION WHEN OTHERS THEN
    -- A managed service may refuse that function, and a failover must not fail an insert.
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.last_replayed_ms IS 'the time of the last commit before a promotion';

-- A live counter that is new or was lost is in tick 0. It leaves that before its first jump, which
-- latest.sql relies on.
CREATE FUNCTION idgen_private.tick_to_pass(durable regclass, live_tick bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    durable_tick bigint := pg_sequence_last_value(durable) >> 20;
    clock_ms bigint := idgen_private.clock_us() / 1000;
    latest_ms bigint := clock_ms + idgen_private.max_skew_ms() - 1000;
    is_subscribed boolean := EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = durable);
    replayed_ms bigint := idgen_private.last_replayed_ms();
BEGIN
    IF live_tick > 0 THEN
        -- A publisher's wrong clock must not fail this database's inserts.
        RETURN CASE WHEN is_subscribed AND durable_tick > latest_ms THEN live_tick ELSE durable_tick END;
    END IF;
    RETURN greatest(durable_tick, 1, CASE WHEN replayed_ms <= latest_ms THEN replayed_ms END,
                    CASE WHEN is_subscribed THEN clock_ms END);
END
$$;
COMMENT ON FUNCTION idgen_private.tick_to_pass IS
    'the last tick that may have been used, for a live counter that was lost or is behind its durable one';

-- `drawn` is the caller's own nextval of the counter, which it could not use without these checks.
-- This runs with its caller's rights, so it moves nothing for an ordinary role that calls it directly.
--
-- A wait for the turn is short and no part of the caller's own locking, so lock_timeout is off.
CREATE FUNCTION idgen_private.step(
    counter regclass, drawn bigint, capacity integer, layout idgen_private.layout_fields
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    tick_ms CONSTANT integer := layout.tick_ms;
    epoch_ms CONSTANT bigint := layout.epoch_ms;
    -- Positions end in September 2248, as the extension's do.
    last_ms CONSTANT bigint := least(
        8796093020207, epoch_ms + (1::bigint << least(layout.time_bits, 50)) * tick_ms - 1);
    mark_ms CONSTANT bigint := idgen_private.mark_ms();
    clock_us bigint := idgen_private.clock_us();
    clock_tick bigint := idgen_private.tick_start(clock_us / 1000, epoch_ms, tick_ms);
    -- An ID need be no later than its call. Were that the clock after each wait, a crowd of callers
    -- could keep each other waiting.
    earliest CONSTANT bigint := greatest(clock_tick, mark_ms);
    tick bigint;
    excess_us bigint;
    waited_for bigint := 0;
    durable CONSTANT regclass := idgen_private.durable_counter(layout);
    live_tick bigint;
    used_tick bigint;
    jumped bigint;
    tries integer := 0;
BEGIN
    IF clock_tick NOT BETWEEN greatest(epoch_ms, 0) AND last_ms THEN
        PERFORM idgen_private.refuse_tick(layout, clock_us / 1000);
    END IF;
    LOOP
        tick := drawn >> 20;
        IF greatest(tick, mark_ms) > clock_us / 1000
           AND greatest(tick, mark_ms) - clock_us / 1000 > idgen_private.max_skew_ms() THEN
            PERFORM idgen_private.refuse_skew(clock_us / 1000, greatest(tick, mark_ms));
        END IF;
        IF tick BETWEEN earliest AND last_ms AND (tick - epoch_ms) % tick_ms = 0
           AND drawn & 1048575 < capacity AND pg_sequence_last_value(durable) >> 20 >= tick THEN
            RETURN drawn;
        END IF;

        -- The first tick that is clear of the counter and the mark, or the clock's if later.
        tick := greatest(clock_tick, tick_ms + idgen_private.tick_start(
            greatest((drawn + 524288) >> 20, mark_ms - 1), epoch_ms, tick_ms));
        IF tick > clock_tick THEN
            IF tick > last_ms THEN
                PERFORM idgen_private.refuse_tick(layout, tick);
            END IF;
            -- One tick of waiting for each tick that is borrowed keeps the lead from growing.
            excess_us := 1000 * (tick - least(idgen_private.max_lead_ms(),
                                              idgen_private.max_skew_ms())) - clock_us;
            IF excess_us > 0 AND tick > waited_for THEN
                PERFORM idgen_private.wait_for_clock(least(excess_us, 1000 * tick_ms));
                waited_for := tick;
            END IF;
        END IF;

        tries := tries + 1;
        BEGIN
            -- Whoever has the turn is usually nearly done, and its jump will serve here too. A
            -- queue hands the lock to processes that are asleep, so it is the last resort.
            IF tries <= 3 THEN
                LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
            ELSE
                LOCK idgen_private.turn IN SHARE UPDATE EXCLUSIVE MODE;
            END IF;
            -- The clock has moved on during the wait. It is believed for a second beyond the
            -- reading that was checked.
            clock_us := least(idgen_private.clock_us(), clock_us + 1000000);
            clock_tick := idgen_private.tick_start(
                least(clock_us / 1000, last_ms), epoch_ms, tick_ms);
            tick := greatest(tick, clock_tick);
            live_tick := coalesce(pg_sequence_last_value(counter) >> 20, 0);
            used_tick := CASE WHEN live_tick = 0 OR pg_sequence_last_value(durable) >> 20 > live_tick
                              THEN idgen_private.tick_to_pass(durable, live_tick) END;
            IF used_tick > live_tick THEN
                live_tick := idgen_private.close_tick(counter, used_tick);
            ELSIF tick > live_tick THEN
                used_tick := idgen_private.close_tick(durable, tick);
                -- The numbers start at 0 if the caller has run off the end of the tick before, since
                -- this tick is then likely to need them all.
                jumped := CASE WHEN pg_sequence_last_value(counter) + 524288 < tick << 20 THEN setval(
                    counter, (tick << 20) + CASE
                        WHEN tick * 1000 > clock_us THEN 0
                        WHEN drawn & 1048575 >= capacity AND drawn >> 20 >= tick - tick_ms THEN 0
                        ELSE idgen_private.quiet_start(tick, tick_ms, capacity) END) END;
            END IF;
            -- Rolling the block back frees the lock at once, and does not undo setval.
            RAISE SQLSTATE 'IDUND';
        EXCEPTION WHEN SQLSTATE 'IDUND' OR lock_not_available THEN
            IF jumped IS NOT NULL THEN
                RETURN jumped;
            END IF;
        END;

        -- Another caller has had the turn. The clock is read last, so that it never seems behind.
        drawn := nextval(counter);
        clock_us := idgen_private.clock_us();
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.step IS
    'a position above every earlier one of a counter, in a tick that is not before the clock''s';
