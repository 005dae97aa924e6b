-- latest_key for a serial or an identity. It reads the sequence, and so leaves no gap in the keys.

-- Until its first nextval, only a query tells where a sequence stands.
CREATE FUNCTION idgen_private.feed_query_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint;
BEGIN
    EXECUTE format('SELECT last_value - (NOT is_called)::integer FROM %s', seq) INTO latest;
    RETURN latest;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_query_sequence IS
    'the number that parts a sequence''s past values from its next; NULL without the privileges';

-- An identity's writers, and all readers, have privileges on the table alone. A caller that has
-- none on either learns nothing here.
CREATE FUNCTION idgen_private.feed_read_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    PERFORM FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = seq AND refclassid = 'pg_class'::regclass
      AND has_any_column_privilege(caller, refobjid, 'SELECT, INSERT');
    IF (FOUND OR has_sequence_privilege(caller, seq, 'SELECT, USAGE'))
       AND has_sequence_privilege(seq, 'SELECT') THEN
        RETURN coalesce(pg_sequence_last_value(seq), idgen_private.feed_query_sequence(seq));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_read_sequence IS
    'that number, for a role that may read or insert into the sequence''s table';

CREATE FUNCTION idgen_private.feed_sequence_value(seq regclass) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN coalesce(
    CASE WHEN has_sequence_privilege(seq, 'SELECT, USAGE') THEN pg_sequence_last_value(seq) END,
    idgen_private.feed_read_sequence(seq));
COMMENT ON FUNCTION idgen_private.feed_sequence_value IS
    'that number, by the short way if the caller may read the sequence';

CREATE FUNCTION idgen_private.feed_require_sequence(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bigint := idgen_private.feed_query_sequence(seq);
BEGIN
    IF latest IS NOT NULL THEN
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
    'that number for a caller of a view or a SECURITY DEFINER function, or else the error';

CREATE FUNCTION idgen_private.latest_key(seq regclass) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN coalesce(idgen_private.feed_sequence_value(seq), idgen_private.feed_require_sequence(seq));
END
$$;
COMMENT ON FUNCTION idgen_private.latest_key(regclass) IS
    'the number that parts a sequence''s past values from those to come';
