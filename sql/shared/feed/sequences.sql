-- latest_key for a serial or an identity. It reads the sequence, and so leaves no gap in the keys.

-- An identity's writers, and all readers, have privileges on the table alone. A caller that has
-- none on either learns nothing here.
CREATE FUNCTION idgen_private.feed_read_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    latest bigint;
BEGIN
    PERFORM FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = seq AND refclassid = 'pg_class'::regclass
      AND has_any_column_privilege(caller, refobjid, 'SELECT, INSERT');
    IF NOT (FOUND OR has_sequence_privilege(caller, seq, 'SELECT, USAGE'))
       OR NOT has_sequence_privilege(seq, 'SELECT') THEN
        RETURN NULL;
    END IF;
    latest := pg_sequence_last_value(seq);
    IF latest IS NULL THEN
        EXECUTE format('SELECT last_value - (NOT is_called)::integer FROM %s', seq) INTO latest;
    END IF;
    RETURN latest;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_read_sequence IS
    'the number that parts a sequence''s past values from its next; NULL without the privileges';

CREATE FUNCTION idgen_private.feed_sequence_value(seq regclass) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN coalesce(
    CASE WHEN has_sequence_privilege(seq, 'SELECT, USAGE') THEN pg_sequence_last_value(seq) END,
    idgen_private.feed_read_sequence(seq));
COMMENT ON FUNCTION idgen_private.feed_sequence_value IS
    'the same, by the short way if the caller may read the sequence';

CREATE FUNCTION idgen_private.feed_require_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint;
BEGIN
    IF has_sequence_privilege(seq, 'SELECT') THEN
        EXECUTE format('SELECT last_value - (NOT is_called)::integer FROM %s', seq) INTO latest;
        RETURN latest;
    ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = seq) THEN
        RAISE serialization_failure USING
            MESSAGE = format('sequence %s is newer than this transaction''s snapshot', seq),
            HINT = 'Run the transaction again.';
    END IF;
    RAISE insufficient_privilege USING
        MESSAGE = format('the guard of id_feed may not read sequence %s', seq),
        HINT = format('As its owner, run GRANT SELECT ON SEQUENCE %s TO %I.', seq, current_user);
END
$$;
COMMENT ON FUNCTION idgen_private.feed_require_sequence IS
    'the same for a caller of a view or a SECURITY DEFINER function, or else the error';

CREATE FUNCTION idgen_private.latest_key(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN coalesce(idgen_private.feed_sequence_value(seq), idgen_private.feed_require_sequence(seq));
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(regclass) IS
    'the number that parts a sequence''s past values from those to come';
