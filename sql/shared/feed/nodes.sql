-- A default without a pair generates under each connection's own node, and the IDs of two nodes are
-- in no order within a tick, or while one is ahead of the clock. To refuse a second node would fail
-- inserts after a failover to a host with its own number. So that node takes over instead: it first
-- moves past every ID that has been generated, which takes a tick. Connections that use two nodes at
-- once pay that each time they take turns.
--
-- latest_key asks who the writer is before a statement's first key, and again after each key. A key
-- of a former writer was therefore either seen by the hand-over, or is followed by another one.

CREATE FUNCTION idgen_private.feed_is_writer(dc integer, worker integer) RETURNS boolean
LANGUAGE sql VOLATILE
RETURN pg_sequence_last_value('idgen_private.feed_writer') = (dc::bigint << 32) | worker;
COMMENT ON FUNCTION idgen_private.feed_is_writer IS 'whether this node was the last to take over';

CREATE FUNCTION idgen_private.feed_hand_over_ms() RETURNS bigint
LANGUAGE sql VOLATILE RETURN pg_sequence_last_value('idgen_private.feed_handed_over');
COMMENT ON FUNCTION idgen_private.feed_hand_over_ms IS
    'the time that the writer''s IDs must be beyond, in every layout';

-- A writer comes here once more for each further layout. The time then stays, unless
-- snowflake_reset() has put it out of reach.
CREATE FUNCTION idgen_private.feed_hand_over(
    dc integer, worker integer, layout @extschema@.snowflake_layout
) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    earlier_ms bigint;
BEGIN
    LOCK idgen_private.feed_turn IN SHARE UPDATE EXCLUSIVE MODE;
    IF idgen_private.feed_is_writer(dc, worker) THEN
        earlier_ms := idgen_private.feed_hand_over_ms();
    ELSE
        PERFORM setval('idgen_private.feed_writer', 0, false);
    END IF;
    PERFORM setval('idgen_private.feed_handed_over',
                   least(earlier_ms, idgen_private.overtake(dc, worker, layout)));
    PERFORM setval('idgen_private.feed_writer', (dc::bigint << 32) | worker);
    -- Rolling the block back frees the lock at once, and does not undo setval.
    RAISE SQLSTATE 'IDUND';
EXCEPTION WHEN SQLSTATE 'IDUND' THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_hand_over IS
    'makes a node the writer of the guarded tables whose defaults have no pair';
