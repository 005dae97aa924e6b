-- The statements that make partitions.

CREATE FUNCTION idgen_private.partition_name(
    tbl regclass, start timestamptz, every interval, taken text[]
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rel pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
    most_bytes integer := current_setting('max_identifier_length');
    months numeric := idgen_private.partition_months(every);
    seconds numeric := extract(epoch FROM every);
    label text := to_char(start, CASE WHEN months >= 12 THEN 'YYYY'
                                      WHEN months > 0 THEN 'YYYY_MM'
                                      WHEN seconds % 86400 = 0 THEN 'YYYY_MM_DD'
                                      WHEN seconds % 60 = 0 THEN 'YYYY_MM_DD_HH24MI'
                                      ELSE 'YYYY_MM_DD_HH24MISS' END);
    attempt integer := 1;
    stem text;
    suffix text;
    candidate text;
BEGIN
    LOOP
        stem := rel.relname;
        suffix := '_' || label || CASE WHEN attempt > 1 THEN '_n' || attempt ELSE '' END;
        IF octet_length(stem || suffix) > most_bytes THEN
            -- A hash of the whole name keeps apart the tables that differ only in what is cut off.
            suffix := '_' || left(encode(sha256(convert_to(stem, getdatabaseencoding())), 'hex'), 6)
                      || suffix;
            WHILE octet_length(stem || suffix) > most_bytes LOOP
                stem := left(stem, -1);
            END LOOP;
        END IF;
        candidate := format('%s.%I', rel.relnamespace::regnamespace, stem || suffix);
        -- A table brings a type of the same name.
        IF candidate <> ALL (taken)
           AND to_regclass(candidate) IS NULL AND to_regtype(candidate) IS NULL THEN
            RETURN candidate;
        END IF;
        attempt := attempt + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_name IS
    'a free name for a partition of the period, quoted and with its schema';

-- With no policy, row security lets nobody in who names the partition. Copies of the table's
-- policies would stay as they are when those are tightened.
CREATE FUNCTION idgen_private.partition_row_security_ddl(part text, is_forced boolean) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY%s;', part,
                  CASE WHEN is_forced THEN ', FORCE ROW LEVEL SECURITY' END)
$$;
COMMENT ON FUNCTION idgen_private.partition_row_security_ddl IS
    'the statement that closes a partition to all whom its table''s row security binds';

CREATE FUNCTION idgen_private.partition_create_one(
    key idgen_private.partition_key, part text, places numrange
) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- CREATE TABLE ... PARTITION OF would stop all reads and writes of the table, and ATTACH stops
    -- neither. ATTACH adds the indexes, foreign keys and row triggers; the rest is copied here.
    SELECT array_remove(ARRAY[
        format('CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS '
               'INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION)%s%s;',
               part, key.tbl, ' USING ' || quote_ident(am.amname),
               ' TABLESPACE ' || quote_ident(space.spcname)),
        -- A query through the table needs no privilege on the partition.
        (SELECT format('REVOKE ALL ON %s FROM %s;', part,
                       string_agg(DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                                  ', '))
         FROM pg_default_acl, aclexplode(defaclacl)
         WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r'
           AND defaclnamespace IN (0, c.relnamespace) AND grantee NOT IN (defaclrole, c.relowner)
         HAVING count(*) > 0),
        (SELECT idgen_private.partition_row_security_ddl(part, bool_or(relforcerowsecurity))
         FROM pg_partition_ancestors(key.tbl) JOIN pg_class above ON above.oid = relid
         WHERE above.relrowsecurity),
        format('ALTER TABLE %s OWNER TO %s;', part, c.relowner::regrole),
        CASE c.relreplident WHEN 'f' THEN format('ALTER TABLE %s REPLICA IDENTITY FULL;', part) END,
        format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s);', key.tbl, part,
               idgen_private.partition_literal(key, lower(places)),
               coalesce(idgen_private.partition_literal(key, upper(places)), 'MAXVALUE'))
    ] || idgen_private.feed_begin_ddl(
        idgen_private.feed_guarded_key(idgen_private.feed_root(key.tbl)), part), NULL)
    FROM pg_class c
    LEFT JOIN pg_am am ON am.oid = c.relam
    LEFT JOIN pg_tablespace space ON space.oid = c.reltablespace
    WHERE c.oid = key.tbl
$$;
COMMENT ON FUNCTION idgen_private.partition_create_one IS 'the statements that make one partition';

CREATE FUNCTION idgen_private.partition_check_default(
    key idgen_private.partition_key, start timestamptz, places numrange
) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table
                      WHERE partrelid = key.tbl);
    condition text := idgen_private.partition_condition(key, key.col, places);
BEGIN
    -- Moving the rows would fire the table's triggers and cascade along its foreign keys, so that
    -- is left to the owner.
    IF idgen_private.partition_has_row(part, condition) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the default partition %s has rows of the period that starts at %s',
                             part, start),
            DETAIL = format('They are those where %s.', condition),
            HINT = 'In one transaction, detach it, call id_partition, move the rows into the table '
                   'and attach it again. See "A default partition" in docs/guides/partitions.md.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_check_default IS
    'raises if the default partition has rows that belong in a new one';

CREATE FUNCTION idgen_private.partition_create(
    key idgen_private.partition_key, clock timestamptz, every interval, ahead interval
) RETURNS TABLE (part text, statement text)
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    covered nummultirange;
    open_part regclass;
    open_places numrange;
    wanted record;
    gap numrange;
    names text[];
BEGIN
    SELECT coalesce(range_agg(places), '{}'), min(p.part::oid) FILTER (WHERE upper_inf(places)),
           range_merge(range_agg(places) FILTER (WHERE upper_inf(places)))
    INTO covered, open_part, open_places
    FROM idgen_private.partition_list(key) p;

    FOR wanted IN
        SELECT * FROM idgen_private.partition_periods(key, clock, every, ahead) ORDER BY start
    LOOP
        IF open_places && wanted.places AND NOT upper_inf(wanted.places) THEN
            RAISE WARNING USING
                ERRCODE = 'object_not_in_prerequisite_state',
                MESSAGE = format('partition %s reaches to MAXVALUE, so no partition can follow it',
                                 open_part),
                HINT = 'Detach it, and attach it again with an upper bound above its keys.';
            open_places := NULL;
        END IF;

        -- Partitions made by hand can leave several gaps in one period.
        names := '{}';
        FOR gap IN SELECT unnest(multirange(wanted.places) - covered) LOOP
            CONTINUE WHEN idgen_private.partition_tidy_bound(key, lower(gap)) >= upper(gap);
            PERFORM idgen_private.partition_check_default(key, wanted.start, gap);
            part := idgen_private.partition_name(key.tbl, wanted.start, every, names);
            names := names || part;
            RETURN QUERY SELECT part, unnest(idgen_private.partition_create_one(key, part, gap)
                                             || idgen_private.partition_note_ddl(part, every, ahead));
        END LOOP;
    END LOOP;

    IF NOT FOUND THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('the layout of %s.%I holds no time from %s to %s',
                             key.tbl, key.col, clock, clock + ahead),
            HINT = format('Check the clock, and the layout: %s.', key.layout);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_create IS
    'the statements that give every key of the coming periods a partition';
