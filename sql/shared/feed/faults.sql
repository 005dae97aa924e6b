-- Why a table's rows cannot be read exactly. id_feed, id_poll and snowflake_check() all ask here.

CREATE TYPE idgen_private.feed_fault AS (
    problem text,
    remedy text  -- NULL where it is to call id_feed
);
COMMENT ON TYPE idgen_private.feed_fault IS 'what is wrong with a feed, and what to do about it';

CREATE FUNCTION idgen_private.feed_call(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s(%L)', '@extschema@.id_feed', tbl)
$$;
COMMENT ON FUNCTION idgen_private.feed_call IS 'a call of id_feed, for a hint';

CREATE FUNCTION idgen_private.feed_member_fault(tbl regclass, members oid[])
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member record;
BEGIN
    SELECT oid::regclass AS rel, relkind INTO member FROM pg_class
    WHERE oid = ANY (members) AND (relkind NOT IN ('r', 'p') OR oid <> tbl AND NOT relispartition);
    IF member.relkind = 'f' THEN
        RETURN (format('%s has its rows on another server', member.rel),
                'Read the new rows on that server.'::text);
    ELSIF member.rel = tbl THEN
        RETURN ('it is not a table'::text, 'Name the table that holds the rows.'::text);
    ELSIF FOUND THEN
        RETURN (format('%s inherits from it, and takes none of its triggers', member.rel),
                'Make that table a partition, or a table of its own.'::text);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_member_fault IS
    'a table, or one under it, that no guard can cover';

-- Polls run this and feed_first_fault, so both use few and simple queries, which are planned once.
CREATE FUNCTION idgen_private.feed_source_fault(members oid[], seq regclass)
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    fault idgen_private.feed_fault;
    rel regclass;
BEGIN
    SELECT srrelid INTO rel FROM pg_subscription_rel WHERE srrelid = ANY (members);
    IF FOUND THEN
        RETURN (format('a subscription brings rows from another server to %s', rel),
                'Read the new rows on the publisher.'::text);
    ELSIF seq IS NOT NULL THEN
        SELECT format('its sequence %s %s', seq, CASE
                   WHEN seqcache > 1 THEN format('has a cache of %s', seqcache)
                   WHEN seqcycle THEN 'cycles'
                   WHEN seqincrement < 0 THEN 'counts down'
                   ELSE 'is unlogged, and starts again after a crash' END),
               format('Run ALTER SEQUENCE %s %s.', seq, CASE
                   WHEN seqcache > 1 THEN 'CACHE 1'
                   WHEN seqcycle THEN 'NO CYCLE'
                   WHEN seqincrement < 0 THEN 'INCREMENT 1 NO MAXVALUE'
                   ELSE 'SET LOGGED' END)
        INTO fault FROM pg_sequence, pg_class
        WHERE seqrelid = seq AND oid = seq
          AND (seqcache > 1 OR seqcycle OR seqincrement < 0 OR relpersistence = 'u');
    END IF;
    RETURN fault;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_source_fault IS
    'a subscription or a sequence that gives a table its keys out of order';

CREATE FUNCTION idgen_private.feed_first_fault(tbl regclass, key idgen_private.feed_key)
RETURNS idgen_private.feed_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    root regclass := pg_partition_root(tbl);
    members oid[] := ARRAY[tbl];
    fault idgen_private.feed_fault;
    trigger record;
    own_triggers integer := 0;
BEGIN
    IF root <> tbl THEN
        RETURN ('it is a partition'::text, format('Guard and poll %s instead: run %s.', root,
                                                   idgen_private.feed_call(root)));
    END IF;
    PERFORM FROM pg_inherits WHERE inhparent = tbl LIMIT 1;
    IF FOUND OR key.tbl IS NULL THEN
        members := ARRAY(SELECT idgen_private.convert_family(tbl)::oid);
        fault := idgen_private.feed_member_fault(tbl, members);
        IF fault IS NOT NULL THEN
            RETURN fault;
        END IF;
    END IF;

    IF idgen_private.convert_in_citus(tbl) THEN
        RETURN ('Citus manages it, so its rows may arrive from other nodes'::text,
                'Keep the feed in a table that Citus does not manage.'::text);
    END IF;
    fault := idgen_private.feed_source_fault(members, key.seq);
    IF fault IS NOT NULL THEN
        RETURN fault;
    END IF;

    -- ENABLE TRIGGER does not bring ALWAYS back, so a trigger that was off for a while shows too.
    FOR trigger IN
        SELECT tgrelid, tgname, tgenabled FROM pg_trigger
        WHERE tgrelid = ANY (members) AND tgfoid = 'idgen_private.feed_guard'::regproc
          AND (tgenabled <> 'A' OR tgrelid = tbl)
    LOOP
        IF trigger.tgenabled <> 'A' THEN
            RETURN (format('its guard %s disabled (trigger %I on %s)',
                           CASE trigger.tgenabled WHEN 'D' THEN 'is' ELSE 'has been' END,
                           trigger.tgname, trigger.tgrelid::regclass), NULL::text);
        END IF;
        own_triggers := own_triggers + 1;
    END LOOP;
    IF own_triggers = 0 THEN
        RETURN ('it has no guard'::text, NULL::text);
    -- A partitioned table also has id_feed_delete, and a key with a sequence id_feed_truncate.
    ELSIF key.tbl IS NULL OR own_triggers < 3 + num_nonnulls(root, key.seq) THEN
        RETURN ('a trigger of its guard has been dropped'::text, NULL::text);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_first_fault IS
    'what the catalog holds against polling a table by a key; NULL if nothing';

-- A restarted sequence, snowflake_reset() or a failover that lost rows can set a generator back. No
-- row can follow the largest bigint, and 0 is where most readers start.
CREATE FUNCTION idgen_private.feed_is_ahead(key idgen_private.feed_key, cursor bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layout @extschema@.snowflake_layout := key.layout;
BEGIN
    IF cursor IS NULL OR cursor IN (0, 9223372036854775807) THEN
        RETURN false;
    ELSIF key.seq IS NOT NULL THEN
        RETURN cursor > idgen_private.latest_key(key.seq);
    ELSIF cursor <= @extschema@.snowflake_ceil(clock_timestamp(), layout) THEN
        RETURN false;
    END IF;
    RETURN cursor > @extschema@.snowflake_ceil(greatest(clock_timestamp(), last_id_at, mark), layout)
    FROM idgen_private.status();
END
$$;
COMMENT ON FUNCTION idgen_private.feed_is_ahead IS 'whether new keys would land behind a cursor';

CREATE FUNCTION idgen_private.feed_ahead_fault(key idgen_private.feed_key, cursor bigint)
RETURNS idgen_private.feed_fault
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('key %s is ahead of its %s, so new rows would land behind it', cursor,
                  coalesce('sequence ' || key.seq, 'generator')),
           CASE WHEN key.seq IS NULL
                THEN 'Check that the cursor is a key of this table, and that the clock is right. Give '
                     'new keys to rows from the future, and start their readers again.'
                ELSE format('Run SELECT setval(%L, %s). If rows were inserted since the sequence went '
                            'back, start its readers again from an earlier key.', key.seq, cursor) END
$$;
COMMENT ON FUNCTION idgen_private.feed_ahead_fault IS 'the words for such a cursor or key';

CREATE FUNCTION idgen_private.feed_refuse(verb text, tbl regclass, fault idgen_private.feed_fault)
RETURNS void
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot %s %s: %s', verb, tbl, fault.problem),
        HINT = coalesce(fault.remedy, format('Run %s.', idgen_private.feed_call(tbl)));
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse IS 'raises a fault, unless that is NULL';
