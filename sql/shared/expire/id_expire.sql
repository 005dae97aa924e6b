-- Deletes a table's oldest rows by their keys.

CREATE FUNCTION idgen_private.expire_places(key idgen_private.partition_key, cutoff timestamptz)
RETURNS numrange
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT numrange(least(low, high), high)
    FROM least(idgen_private.partition_floor(key, cutoff),
               idgen_private.layout_largest_id(key.layout) + 1.0) AS unrounded,
         round(unrounded) AS high,
         greatest(idgen_private.partition_floor(key, '-infinity'),
                  idgen_private.first_timed_key(key.tbl, key.col, key.layout),
                  -- The converter marks the partitions from before a change of layout.
                  (SELECT max(upper(places))
                   FROM idgen_private.partition_list(key) JOIN pg_constraint ON conrelid = part
                   WHERE conname = 'earlier_layout')) AS low
$$;
COMMENT ON FUNCTION idgen_private.expire_places IS
    'the places of the keys that hold a time, and one before the cutoff';

-- The planner is left no other way to the oldest keys than their index. The statement that comes
-- out names the first and the last of them, so its own plan follows from how many rows it meets.
CREATE FUNCTION idgen_private.expire_statement(
    tbl regclass, keep interval, max_rows bigint, dry_run boolean
) RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_sort = off
SET jit = off
AS $$
DECLARE
    missing text := CASE WHEN tbl IS NULL THEN 'tbl'
                         WHEN keep IS NULL THEN 'keep'
                         WHEN max_rows IS NULL THEN 'max_rows'
                         WHEN dry_run IS NULL THEN 'dry_run' END;
    key idgen_private.partition_key;
    cutoff timestamptz;
    places numrange;
    first_key text;
    last_key text;
BEGIN
    IF missing IS NOT NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('argument %s of id_expire is NULL', missing),
            HINT = 'Give it a value.';
    ELSIF keep < interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('keep is negative: %s', keep),
            HINT = 'Give how long rows must stay, as in ''90 days''.';
    ELSIF max_rows < 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('max_rows is negative: %s', max_rows),
            HINT = 'Give the most rows that one call may delete.';
    END IF;

    key := idgen_private.expire_key_of(tbl);
    cutoff := idgen_private.keep_cutoff(now(), keep);
    places := idgen_private.expire_places(key, cutoff);
    IF NOT isempty(places) THEN
        EXECUTE format(
            'WITH oldest AS (SELECT %1$I AS id FROM %2$s WHERE %3$s ORDER BY 1 LIMIT %4$s) '
            'SELECT min(%5$s), max(%5$s) FROM oldest',
            key.col, tbl, idgen_private.timed_condition(key, places), max_rows,
            -- A uuid has no min or max, but its text has the same order.
            CASE WHEN key.is_uuid THEN 'id::text COLLATE "C"' ELSE 'id' END)
        INTO first_key, last_key;
    END IF;
    IF first_key IS NULL THEN
        RETURN 'SELECT 0';
    ELSIF NOT key.is_uuid THEN
        PERFORM idgen_private.expire_check_layout(key, places, cutoff);
    END IF;

    RETURN format(
        'WITH gone AS (%s FROM %s WHERE %3$I OPERATOR(pg_catalog.>=) %4$L '
        'AND %3$I OPERATOR(pg_catalog.<=) %5$L%6$s%7$s) SELECT pg_catalog.count(*) FROM gone',
        CASE WHEN dry_run THEN 'SELECT' ELSE 'DELETE' END, tbl, key.col, first_key, last_key,
        ' AND ' || idgen_private.v7_condition(key), CASE WHEN NOT dry_run THEN ' RETURNING 1' END);
END
$$;
COMMENT ON FUNCTION idgen_private.expire_statement IS
    'the statement that deletes, or only counts, the oldest rows of a table, and gives their number';

-- The two public functions set nothing, so the table's triggers run under the caller's search_path,
-- as in any DELETE.
CREATE FUNCTION @extschema@.id_expire(
    tbl regclass, keep interval, max_rows bigint DEFAULT 100000, dry_run boolean DEFAULT false
) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    deleted pg_catalog.int8;
BEGIN
    EXECUTE idgen_private.expire_statement(tbl, idgen_private.expire_keep(keep), max_rows, dry_run)
    INTO deleted;
    RETURN deleted;
END
$$;
COMMENT ON FUNCTION @extschema@.id_expire(regclass, interval, bigint, boolean) IS
    'deletes the oldest rows whose Snowflake or v7 key is older than keep; returns how many it '
    'deleted, or with dry_run would delete';

-- A literal without a type comes here, where its unit can still be seen.
CREATE FUNCTION @extschema@.id_expire(
    tbl regclass, keep text, max_rows bigint DEFAULT 100000, dry_run boolean DEFAULT false
) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
    deleted pg_catalog.int8;
BEGIN
    EXECUTE idgen_private.expire_statement(tbl, idgen_private.expire_keep(keep), max_rows, dry_run)
    INTO deleted;
    RETURN deleted;
END
$$;
COMMENT ON FUNCTION @extschema@.id_expire(regclass, text, bigint, boolean) IS
    'the same with keep as text, which may be under an hour if it spells out its unit';
