-- The key by which id_expire tells a row's age.

CREATE FUNCTION idgen_private.expire_unindexed(tbl regclass, col name) RETURNS regclass
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_partition_root(member), member)
    FROM idgen_private.convert_family(tbl) AS member JOIN pg_class ON oid = member
    WHERE relkind = 'r' AND NOT EXISTS (
        SELECT FROM pg_index
        JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        JOIN pg_opclass ON pg_opclass.oid = indclass[0]
        JOIN pg_am ON pg_am.oid = opcmethod
        WHERE indrelid = member AND attname = col AND indisvalid AND indpred IS NULL
          AND amname = 'btree' AND opcdefault)
    ORDER BY 1 LIMIT 1
$$;
COMMENT ON FUNCTION idgen_private.expire_unindexed IS
    'the table, or one under it, that needs a B-tree which starts with the column; NULL if none does';

CREATE FUNCTION idgen_private.expire_key_of(tbl regclass) RETURNS idgen_private.partition_key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys idgen_private.partition_key[];
    key idgen_private.partition_key;
    other regclass;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table', tbl),
            HINT = 'Name the ordinary or partitioned table that holds the key.';
    END IF;

    -- Of several such columns, the one in the primary key counts.
    keys := ARRAY(
        SELECT k FROM idgen_private.timed_columns(tbl) k
        ORDER BY EXISTS (SELECT FROM pg_constraint
                         JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
                         WHERE conrelid = k.tbl AND contype = 'p' AND attname = k.col) DESC
        FETCH FIRST ROW WITH TIES);
    IF keys = '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has no key whose default tells how it holds its time', tbl),
            HINT = 'Move an integer key to Snowflake IDs with snowflake_convert, or give a uuid key '
                   'the default uuid_v7(), even if the application supplies every key.';
    ELSIF cardinality(keys) > 1 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s has several keys that hold a time: %s', tbl,
                             (SELECT string_agg(quote_ident(col), ', ' ORDER BY col)
                              FROM unnest(keys))),
            HINT = 'Make one of them, and no other, part of the primary key.';
    END IF;
    key := keys[1];

    SELECT d.tbl INTO other
    FROM idgen_private.convert_family(tbl) AS member, idgen_private.key_defaults(member) d
    WHERE member <> key.tbl AND NOT key.is_uuid AND d.col = key.col
      AND (d.layout OPERATOR(@extschema@.=) key.layout) IS NOT TRUE;
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s.%I has another layout than %s.%2$I', other, key.col, tbl),
            HINT = 'Call id_expire on each table under it instead.';
    END IF;

    other := idgen_private.expire_unindexed(tbl, key.col);
    IF other IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('no index starts with %s.%I', other, key.col),
            HINT = format('Run CREATE INDEX ON %s (%I).', other, key.col);
    END IF;
    RETURN key;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_key_of IS
    'the one column of a table that tells the age of its rows, or an error';

-- When a default is given another layout by hand, nothing records which keys came before, and those
-- can read as years older than they are. The sign of it is a key that is older than the default, is
-- recent if read in another preset, and is followed by no key until that recent time.
CREATE FUNCTION idgen_private.expire_check_layout(
    key idgen_private.partition_key, places numrange, cutoff timestamptz
) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_old numeric := idgen_private.edge_place(key, places, 'DESC');
    first_kept numeric := idgen_private.edge_place(key, numrange(upper(places), NULL), 'ASC');
    earlier text;
    is_older boolean;
BEGIN
    SELECT min(preset) INTO earlier
    FROM unnest(idgen_private.layout_presets()) AS preset,
         CAST(preset AS @extschema@.snowflake_layout) AS layout
    WHERE last_old > @extschema@.snowflake_floor(cutoff, layout)
      AND last_old <= @extschema@.snowflake_ceil(
          least(clock_timestamp(), idgen_private.partition_time(
              key, least(first_kept, idgen_private.layout_largest_id(key.layout)))) + '1 min',
          layout);
    IF earlier IS NULL OR NOT has_table_privilege(key.tbl, 'SELECT') THEN
        RETURN;
    END IF;
    EXECUTE format('SELECT bool_or(age(xmin) > $1) FROM %s WHERE %I IN ($2, $3)', key.tbl, key.col)
    INTO is_older
    USING (SELECT age(def.xmin) FROM pg_attrdef def
           JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
           WHERE adrelid = key.tbl AND attname = key.col),
          idgen_private.edge_place(key, places, 'ASC')::bigint, last_old::bigint;
    IF is_older THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('key %s of %s seems to be from an earlier default with the layout %s, '
                             'in which it is not old', last_old, key.tbl, earlier),
            DETAIL = 'The statement in the hint spares the keys up to that one for good.',
            HINT = format('Run %s.', rtrim(idgen_private.first_timed_key_ddl(
                       key.tbl, key.col, last_old::bigint + 1), ';'));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.expire_check_layout IS
    'raises if the keys that read as old seem to be recent ones of another layout';
