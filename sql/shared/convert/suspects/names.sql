-- What a name tells of a column or a variable. Names are looked up in sets, which are the keys of a
-- jsonb object, so that more tables cost no more time.

CREATE FUNCTION idgen_private.convert_snake_case(identifier text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT lower(regexp_replace(translate(identifier, ' -', '__'),
                                '([a-z0-9])([A-Z])', '\1_\2', 'g'))
$$;
COMMENT ON FUNCTION idgen_private.convert_snake_case IS
    'turns "OrderId" and "order id" into order_id';

CREATE FUNCTION idgen_private.convert_stems(table_name text)
RETURNS TABLE (stem text, is_whole boolean)
LANGUAGE sql IMMUTABLE STRICT ROWS 4 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT stem, plural = whole
    FROM idgen_private.convert_snake_case(table_name) whole,
         unnest(ARRAY[whole, regexp_replace(whole, '^[^_]+_(?=.)', '')]) plural,
         unnest(ARRAY[plural, regexp_replace(plural, 's$', ''), regexp_replace(plural, 'es$', ''),
                      regexp_replace(plural, 'ies$', 'y')]) stem
$$;
COMMENT ON FUNCTION idgen_private.convert_stems IS
    'how other names may refer to a table: for shop_categories also shop_category, and category, '
    'which is not whole';

CREATE FUNCTION idgen_private.convert_referent(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(idgen_private.convert_snake_case(name), '_?ids?$|_(ref|fk|pk|key)$', '')
$$;
COMMENT ON FUNCTION idgen_private.convert_referent IS 'turns "lastOrderId" into last_order';

CREATE FUNCTION idgen_private.convert_is_bare_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_referent(name) = idgen_private.convert_snake_case(name)
$$;
COMMENT ON FUNCTION idgen_private.convert_is_bare_name IS 'whether a name has no suffix such as _id';

CREATE FUNCTION idgen_private.convert_endings(name text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(array_to_string(words[first:], '_') ORDER BY first)
    FROM string_to_array(idgen_private.convert_referent(name), '_') words,
         generate_series(1, cardinality(words)) first
$$;
COMMENT ON FUNCTION idgen_private.convert_endings IS
    'what a name may refer to, the longest first: for "lastOrderId", last_order and order';

CREATE FUNCTION idgen_private.convert_is_reference_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_snake_case(name)
           ~ '._(ids?|ref|fk|pk|by|of|from)$|(^|_)(old|new|parent|object|row)id$|(^|_)parent$'
$$;
COMMENT ON FUNCTION idgen_private.convert_is_reference_name IS
    'whether a name is that of a reference, to whatever table';

CREATE FUNCTION idgen_private.convert_is_measure_name(name text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_is_bare_name(name)
       AND string_to_array(idgen_private.convert_snake_case(name), '_') && '{
           quantity, qty, count, cnt, num, total, sum, per, amount, price, cost, cents, percent,
           year, month, week, day, hour, minute, second, years, months, days, hours, minutes,
           seconds, ms, age, duration, length, len, size, width, height, weight, bytes, score,
           rating, rank, position, pos, sort, display, priority, level, depth, attempts}'
$$;
COMMENT ON FUNCTION idgen_private.convert_is_measure_name IS
    'whether a name is that of a quantity, a date or a rank, which is no reference';

-- Without a suffix such as _id, only the whole name in the singular refers to a table: `status` is
-- seldom a key of release_status, and active_workers is a count.
CREATE FUNCTION idgen_private.convert_key_stems(job idgen_private.convert_job, is_bare boolean)
RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(stem, label ORDER BY is_whole, label COLLATE "C" DESC), '{}')
    FROM unnest(job.columns) c, LATERAL (
        SELECT * FROM idgen_private.convert_stems((SELECT relname FROM pg_class WHERE oid = c.rel))
        UNION
        SELECT idgen_private.convert_referent(c.attname), true) AS each
    WHERE c.is_root AND c.old_layout IS NULL AND stem <> ''
      AND (NOT is_bare OR is_whole AND stem !~ '[^su]s$')
$$;
COMMENT ON FUNCTION idgen_private.convert_key_stems IS
    'each word by which a name may refer to a key that is about to grow, with that key';
