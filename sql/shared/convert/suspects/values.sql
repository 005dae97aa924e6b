-- What its values tell of a column. Whatever a table's size, a fixed number of its pages is read,
-- and the same pages each time, so that a dry run and a real one agree.

-- The block is rolled back, which frees the lock on a table that the conversion leaves alone.
CREATE FUNCTION idgen_private.convert_peek(query text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '1s' AS $$
DECLARE
    answer jsonb;
BEGIN
    EXECUTE query INTO answer;
    RAISE SQLSTATE 'P0IDG';
EXCEPTION WHEN SQLSTATE 'P0IDG' OR lock_not_available OR undefined_table OR undefined_column THEN
    RETURN answer;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_peek IS
    'the one value of a query, or NULL if its table is locked or gone; it keeps no lock';

-- Foreign servers and Citus's workers are left in peace.
CREATE FUNCTION idgen_private.convert_is_local(tbl regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.partition_may_read(tbl) AND NOT idgen_private.convert_in_citus(tbl)
       AND NOT EXISTS (SELECT FROM idgen_private.convert_family(tbl) member
                       WHERE (SELECT relkind FROM pg_class WHERE oid = member) = 'f')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_local IS
    'whether the caller can read all of a table, and all of it lies on this server';

CREATE FUNCTION idgen_private.convert_sample(tbl regclass, columns name[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most_pages CONSTANT numeric := 64;
    pages numeric;
BEGIN
    IF NOT idgen_private.convert_is_local(tbl) THEN
        RETURN NULL;
    END IF;
    pages := idgen_private.convert_peek(format(
        'SELECT to_jsonb(sum(pg_relation_size(member)) / current_setting(''block_size'')::integer) '
        'FROM idgen_private.convert_family(%L) member', tbl));
    RETURN CASE WHEN pages > 0 THEN idgen_private.convert_peek(format($query$
        SELECT jsonb_object_agg(name, sample)
        FROM (SELECT name, array_agg(DISTINCT value)
              FROM (SELECT each.* FROM %s t TABLESAMPLE SYSTEM (%s) REPEATABLE (0),
                                       LATERAL (VALUES %s) AS each (name, value)) AS sampled
              WHERE value > 0 GROUP BY name) AS found (name, sample)$query$,
        tbl, least(100, 100 * most_pages / pages),
        (SELECT string_agg(format('(%1$L, t.%1$I::integer)', col), ', ') FROM unnest(columns) col)
    )) END;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_sample IS
    'for each column, its positive values on some of the table''s pages, in rising order';

CREATE FUNCTION idgen_private.convert_ends_of(
    key idgen_private.convert_column, OUT lowest bigint, OUT highest bigint, OUT is_indexed boolean
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ends jsonb;
BEGIN
    is_indexed := idgen_private.convert_is_local(key.rel) AND EXISTS (
        SELECT FROM pg_index
        WHERE indrelid = key.rel AND indkey[0] = key.attnum AND indisvalid AND indisunique
          AND indpred IS NULL);
    IF is_indexed THEN
        ends := idgen_private.convert_peek(format(
            'SELECT jsonb_build_array(min(%1$I), max(%1$I)) FROM %2$s', key.attname, key.rel));
    ELSE
        SELECT jsonb_build_array(least(seqstart, last), greatest(seqstart, last)) INTO ends
        FROM idgen_private.convert_sequences_of(key) JOIN pg_sequence ON seqrelid = seq, LATERAL (
            SELECT CASE WHEN has_sequence_privilege(seq, 'SELECT, USAGE')
                        THEN pg_sequence_last_value(seq) END) AS state (last)
        WHERE last IS NOT NULL;
    END IF;
    lowest := ends ->> 0;
    highest := ends ->> 1;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_ends_of IS
    'the ends of a key''s values, from its index or else from its sequence';

-- Small numbers are keys of any table, so the values must also be many, and cover half its range.
CREATE FUNCTION idgen_private.convert_key_by_values(
    sample bigint[], keys idgen_private.convert_key_range[]
) RETURNS text
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    count integer := cardinality(sample);
    some_values bigint[] := ARRAY(SELECT sample[n] FROM generate_series(1, count, count / 100 + 1) n);
    key idgen_private.convert_key_range;
BEGIN
    FOR key IN
        SELECT * FROM unnest(keys)
        WHERE count >= 10 AND sample[count] <= highest * 1.1 AND sample[count] > lowest
          AND sample[count] - sample[1] >= (highest::numeric - greatest(lowest, 0)) / 2
        ORDER BY abs(highest - sample[count]), label COLLATE "C" LIMIT 3
    LOOP
        -- A tenth may be missing, since no foreign key has kept their rows from being deleted.
        IF NOT key.is_indexed OR idgen_private.convert_peek(format(
            'SELECT to_jsonb(count(*)) FROM %s WHERE %I = ANY (%L::bigint[])',
            key.rel, key.attname, some_values))::integer >= 0.9 * cardinality(some_values)
        THEN
            RETURN key.label;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_by_values IS
    'the key that a column holds, as far as a sample of its values shows';
