-- latest_key for a serial or an identity. It reads the sequence, and so leaves no gap in the keys.

-- Until its first nextval, only a query tells where a sequence stands.
CREATE FUNCTION idgen_private.feed_query_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint;
BEGIN
    IF has_sequence_privilege(seq, 'SELECT') THEN
        EXECUTE format('SELECT last_value - (NOT is_called)::integer FROM %s', seq) INTO latest;
    END IF;
    RETURN latest;
EXCEPTION WHEN insufficient_privilege THEN  -- on its schema
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_query_sequence IS
    'the last value that a sequence has given or skipped; NULL without the privileges';

-- A reader needs no privilege on the sequence, and nor does the writer of an identity, who may come
-- through a view or a function. So any role can learn a guarded sequence's last value, as it can the
-- table's count of inserts. A guard counts only if its table's owner may read the sequence.
CREATE FUNCTION idgen_private.feed_read_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = seq AND classid = 'pg_trigger'::regclass
      AND has_sequence_privilege(
          (SELECT relowner FROM pg_class WHERE oid = (
              SELECT tgrelid FROM pg_trigger
              WHERE oid = objid AND tgfoid = 'idgen_private.feed_guard'::regproc)),
          seq, 'SELECT, USAGE')
    LIMIT 1;
    IF FOUND AND has_sequence_privilege(seq, 'SELECT') THEN
        RETURN coalesce(pg_sequence_last_value(seq), idgen_private.feed_query_sequence(seq));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_read_sequence IS
    'a sequence''s last value, if a guard follows that sequence';

CREATE FUNCTION idgen_private.feed_refuse_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = seq) THEN
        RAISE serialization_failure USING
            MESSAGE = 'the sequence of a guarded table has been replaced during this transaction',
            HINT = 'Run the transaction again.';
    END IF;
    RAISE insufficient_privilege USING
        MESSAGE = format('the guard of id_feed may not read sequence %s', seq),
        HINT = format('As its owner, run GRANT SELECT ON SEQUENCE %s TO %I.', seq, current_user);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_refuse_sequence IS 'raises for a sequence that cannot be read';

CREATE FUNCTION idgen_private.latest_key(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN coalesce(
        CASE WHEN pg_catalog.has_sequence_privilege(seq, 'SELECT, USAGE')
             THEN pg_catalog.pg_sequence_last_value(seq) END,
        idgen_private.feed_read_sequence(seq), idgen_private.feed_query_sequence(seq),
        idgen_private.feed_refuse_sequence(seq));
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(regclass) IS
    'the last value that a sequence has given or skipped';
