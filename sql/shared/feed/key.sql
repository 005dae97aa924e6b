-- The key of a feed: the one that a table's defaults offer, and the one that its guard was made for.

CREATE TYPE idgen_private.feed_key AS (
    tbl regclass,
    col name,
    seq regclass,  -- NULL for Snowflake IDs, which have the next two
    layout text,
    pair text      -- as in '1, 3', or '' for the node of the settings
);
COMMENT ON TYPE idgen_private.feed_key IS 'a column and its generator';

CREATE FUNCTION idgen_private.feed_candidates(tbl regclass) RETURNS SETOF idgen_private.feed_key
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
    SELECT $1, col, NULL::regclass, idgen_private.convert_layout_name(layout),
           concat_ws(', ', dc, worker)
    FROM idgen_private.key_defaults(tbl)
    WHERE generator = 'snowflake_next' AND is_whole AND layout IS NOT NULL
      AND node_source <> 'computed'
      AND idgen_private.convert_base_type(idgen_private.convert_type_of($1, attnum)) = 'bigint'::regtype
    UNION ALL
    SELECT tbl, attname, seqrelid::regclass, NULL, NULL
    FROM pg_attribute a LEFT JOIN pg_attrdef def ON (adrelid, adnum) = (attrelid, attnum),
         LATERAL (SELECT objid FROM idgen_private.convert_users(tbl, attnum)
                  WHERE classid = 'pg_class'::regclass AND deptype = 'i'
                  UNION ALL
                  SELECT refobjid FROM idgen_private.convert_references(def.tableoid, def.oid)
                  WHERE refclassid = 'pg_class'::regclass AND CASE attgenerated WHEN '' THEN
                      pg_get_expr(adbin, 0) ~ '^\(*nextval\(''([^'']|'''')*''::regclass\)(\)::\w+)*$' END
                 ) AS used (rel),
         pg_sequence
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND seqrelid = rel
      AND idgen_private.convert_base_type(atttypid) = ANY ('{smallint,integer,bigint}'::regtype[])
$$;
COMMENT ON FUNCTION idgen_private.feed_candidates IS 'the columns that take their values in order';

-- The bits of tgtype are those of catalog/pg_trigger.h, and 5 is AFTER INSERT FOR EACH ROW. Its
-- condition depends on the column and the sequence, and its arguments are the layout and the pair.
-- The pair is written into SQL, perhaps by another role, so it must be two numbers.
CREATE FUNCTION idgen_private.feed_guarded_key(tbl regclass) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key idgen_private.feed_key;
    arguments text[];
    used record;
BEGIN
    FOR used IN
        SELECT tgargs, refobjid, refobjsubid
        FROM pg_trigger t, LATERAL (SELECT refclassid, refobjid, refobjsubid FROM pg_depend
                                    WHERE classid = 'pg_trigger'::regclass AND objid = t.oid OFFSET 0) d
        WHERE tgrelid = tbl AND tgfoid = 'idgen_private.feed_guard'::regproc AND tgtype = 5
          AND tgparentid = 0 AND refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) <> (tbl, 0)
    LOOP
        IF used.refobjsubid = 0 THEN
            key.seq := used.refobjid;
        ELSE
            arguments := string_to_array(encode(used.tgargs, 'escape'), E'\\000');
            key := (tbl, (pg_identify_object_as_address('pg_class'::regclass, tbl,
                                                        used.refobjsubid)).object_names[3],
                    key.seq, arguments[1], substring(arguments[2] FROM '^(?:[0-9]+, [0-9]+)?$'));
        END IF;
    END LOOP;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_guarded_key IS
    'the key that a table''s own guard checks; NULL if it has none';

-- Readers' cursors are values of the guarded column, so only a caller who names another changes it.
CREATE FUNCTION idgen_private.feed_wanted_key(tbl regclass, named name) RETURNS idgen_private.feed_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted name := coalesce(
        idgen_private.column_named(tbl, named), (idgen_private.feed_guarded_key(tbl)).col,
        (SELECT attname FROM idgen_private.feed_triggers(tbl)  -- see feed_reminder_ddl
         JOIN pg_attribute ON attrelid = tbl AND attnum = tgattr[0]));
    keys idgen_private.feed_key[] := ARRAY(
        SELECT k FROM idgen_private.feed_candidates(tbl) k WHERE k.col = coalesce(wanted, k.col)
        ORDER BY EXISTS (SELECT FROM pg_constraint
                         JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                         WHERE conrelid = k.tbl AND contype = 'p' AND attname = k.col) DESC
        FETCH FIRST ROW WITH TIES);
BEGIN
    IF keys = '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format(CASE WHEN wanted IS NULL THEN 'table %s has no key that id_poll can follow'
                                  ELSE 'id_poll cannot follow %s.%I' END, tbl, wanted),
            DETAIL = 'It needs a serial, an identity, or a bigint whose whole default is '
                     'snowflake_next with constant arguments.',
            HINT = CASE WHEN wanted IS NULL
                   THEN format('Run ALTER TABLE %s ADD feed_id bigint GENERATED ALWAYS AS IDENTITY.', tbl)
                   ELSE 'Give the column such a default, or name another one in the argument col.' END;
    ELSIF cardinality(keys) > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has several keys that id_poll could follow: %s', tbl,
                             (SELECT string_agg(quote_ident(col), ', ' ORDER BY col)
                              FROM unnest(keys))),
            HINT = format('Name one. For the first, run SELECT %s(%L, col => %L).',
                          '@extschema@.id_feed', tbl, (SELECT min(col) FROM unnest(keys)));
    END IF;
    RETURN keys[1];
END
$$;
COMMENT ON FUNCTION idgen_private.feed_wanted_key IS 'the one key that id_feed would guard, or an error';
