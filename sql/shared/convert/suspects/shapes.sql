-- What the columns beside it tell of a column.

-- Rails and Laravel put x_type beside x_id, and Django content_type_id beside object_id.
CREATE FUNCTION idgen_private.convert_type_column(rel regclass, col name) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(attname::text)::name
    FROM idgen_private.convert_referent(col) referent, pg_attribute,
         idgen_private.convert_snake_case(attname) other
    WHERE idgen_private.convert_is_reference_name(col)
      AND attrelid = rel AND attnum > 0 AND attname <> col
      AND (other IN (SELECT referent || unnest('{_type,_kind,_class,_table}'::text[]))
           OR referent ~ '(^|_)object$' AND other ~ '(^|_)(content_type|ct)_id$')
$$;
COMMENT ON FUNCTION idgen_private.convert_type_column IS
    'the column that says which table a polymorphic reference refers to, if this is one';

-- An archive has the same columns as its table. A shape is the name of a column with those of the
-- next three. Many tables share a shorter one, such as id and name, so that also holds a table's
-- name: the whole name for a key, and each run of its words for a column that may copy the key.
CREATE FUNCTION idgen_private.convert_shapes(rel regclass, col name, is_key boolean)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 4 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT names[:count]::text || CASE WHEN count < 4 THEN stem ELSE '' END
    FROM pg_class, LATERAL (SELECT ARRAY(
             SELECT attname FROM pg_attribute
             WHERE attrelid = rel AND NOT attisdropped AND attnum >= (
                 SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attname = col)
             ORDER BY attnum LIMIT 4)) AS row (names),
         generate_series(CASE WHEN is_key THEN greatest(cardinality(names), 2) ELSE 2 END,
                         cardinality(names)) count,
         string_to_array(idgen_private.convert_snake_case(relname), '_') words, LATERAL (
        SELECT array_to_string(words[first:last], '_')
        FROM generate_series(1, cardinality(words)) first,
             generate_series(first, cardinality(words)) last
        WHERE NOT is_key OR (first, last) = (1, cardinality(words))) AS part (stem)
    WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.convert_shapes IS
    'the shapes of a column; one that shares a shape with a key may be in an archive of its table';
