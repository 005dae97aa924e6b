-- The caller's lists `also` and `accept`, and the error that asks for them.

CREATE FUNCTION idgen_private.convert_table_on_path(name text, callers_path text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('search_path', callers_path, true);
    RETURN pg_catalog.to_regclass(name);
END
$$;
COMMENT ON FUNCTION idgen_private.convert_table_on_path IS 'a table as the caller''s SQL finds it';

-- A table without a schema may be on the caller's search_path, or in `home`.
CREATE FUNCTION idgen_private.convert_also_column(
    entry text, home regnamespace, callers_path text, OUT rel regclass, OUT col name
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    exact text[] := string_to_array(trim(entry), '.');
    as_in_sql text[] := exact;
    tables regclass[];
    type regtype;
BEGIN
    BEGIN
        as_in_sql := parse_ident(entry);
    EXCEPTION WHEN invalid_parameter_value THEN
        NULL;  -- a name such as "order id" can only be meant exactly
    END;
    IF (cardinality(as_in_sql) IN (2, 3)) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L in also does not name a column', entry),
            HINT = 'Write each entry as table.column or schema.table.column.';
    END IF;
    tables := ARRAY(
        SELECT DISTINCT tbl
        FROM (VALUES (trim_array(as_in_sql, 1)), (trim_array(exact, 1))) AS spelling (parts),
             LATERAL (SELECT string_agg(quote_ident(part), '.') FROM unnest(parts) part) AS q (name),
             unnest(ARRAY[idgen_private.convert_table_on_path(name, callers_path),
                          CASE cardinality(parts) WHEN 1 THEN to_regclass(home || '.' || name) END]) tbl
        WHERE cardinality(parts) IN (1, 2) AND tbl IS NOT NULL ORDER BY tbl);
    IF tables = '{}' THEN
        RAISE undefined_table USING
            MESSAGE = format('the table of %L in also does not exist', entry),
            HINT = 'Write each entry as table.column or schema.table.column.';
    ELSIF cardinality(tables) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('%L in also may be in %s', entry, array_to_string(tables, ' or ')),
            HINT = 'Write it with its schema, and with double quotes around a name that has capitals.';
    END IF;

    rel := tables[1];
    IF (SELECT relkind NOT IN ('r', 'p', 'f') FROM pg_class WHERE oid = rel) THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s in also is not a table', rel),
            HINT = 'Name the column of the table that holds the values.';
    END IF;
    col := idgen_private.column_named(rel, CASE
        WHEN cardinality(exact) = cardinality(as_in_sql) THEN exact[cardinality(exact)]
        ELSE as_in_sql[cardinality(as_in_sql)] END);
    SELECT atttypid INTO type FROM pg_attribute WHERE attrelid = rel AND attname = col;
    IF NOT idgen_private.convert_is_narrow(type)
       AND idgen_private.convert_base_type(type) NOT IN ('bigint', 'bigint[]') THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column %s.%I in also has type %s', rel, col, type),
            HINT = 'Only smallint and integer columns, and arrays of them, are widened. Take it out.';
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_also_column IS 'the column that an entry of also names';

CREATE FUNCTION idgen_private.convert_loosely(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(regexp_replace(trim(regexp_replace(lower(name), '\s+', ' ', 'g')),
                                         '^(\w+ )?(column|attribute|function|index|view|publication) ',
                                         ''),
                          ' ?([.,()]) ?|"', '\1', 'g')
$$;
COMMENT ON FUNCTION idgen_private.convert_loosely IS
    'a suspect''s name without what people type differently: case, spaces, quotes and its kind';

CREATE FUNCTION idgen_private.convert_accepts_all(request idgen_private.convert_request)
RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM unnest(request.accept) entry
                   WHERE idgen_private.convert_loosely(entry) = 'all')
$$;
COMMENT ON FUNCTION idgen_private.convert_accepts_all IS
    'whether the caller wants no search for suspects, and no trigger fired';

-- An entry that names no suspect is ignored: one migration must serve an empty database and a full one.
CREATE FUNCTION idgen_private.convert_unaccepted(
    request idgen_private.convert_request, suspects idgen_private.convert_suspect[]
) RETURNS idgen_private.convert_suspect[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    clash record;
BEGIN
    WITH spelled AS (
        SELECT DISTINCT name, spelling
        FROM unnest(suspects), idgen_private.convert_loosely(name) whole,
             regexp_match(whole, '^(?:failing )?(?:trigger|rule|policy) (.*) on (.*)$') part,
             unnest(ARRAY[whole, split_part(whole, '(', 1), part[1], part[2] || '.' || part[1],
                          part[1] || ' on ' || part[2],
                          CASE WHEN col IS NOT NULL THEN idgen_private.convert_loosely(col) END]) longer,
             unnest(ARRAY[longer, regexp_replace(longer, '(^| on )[^.( ]+\.', '\1')]) spelling
    ), matched AS (
        SELECT entry, CASE WHEN entry = ANY (array_agg(name)) THEN ARRAY[entry]
                           ELSE array_agg(DISTINCT name) END AS names
        FROM unnest(request.accept) entry
        JOIN spelled ON spelling = idgen_private.convert_loosely(entry) GROUP BY entry
    )
    SELECT array_agg(names[1]) AS accepted, min(entry) FILTER (WHERE cardinality(names) > 1) AS entry,
           (array_agg(array_to_string(names, ' or ') ORDER BY entry)
            FILTER (WHERE cardinality(names) > 1))[1] AS names
    INTO clash FROM matched;
    IF clash.entry IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L in accept may mean %s', clash.entry, clash.names),
            HINT = 'Write the one that you mean in full.';
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT ON (name) s FROM unnest(suspects) s
        WHERE name NOT IN (SELECT unnest(clash.accepted))
        ORDER BY name, is_certain IS TRUE DESC, evidence COLLATE "C");
END
$$;
COMMENT ON FUNCTION idgen_private.convert_unaccepted IS
    'the suspects that the caller has not accepted, each once and with its strongest evidence';

CREATE FUNCTION idgen_private.convert_list_argument(name text, entries text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(', %s => ARRAY[%s]', name, string_agg(quote_literal(entry), ', '
                                                        ORDER BY entry COLLATE "C"))
    FROM (SELECT DISTINCT unnest(entries)) AS each (entry) WHERE entry IS NOT NULL
    HAVING count(*) > 0
$$;
COMMENT ON FUNCTION idgen_private.convert_list_argument IS
    'a further argument of a call, or NULL for an empty list';

-- The hint widens each column, and accepts only the triggers that could not be tried. So pasting it
-- cannot break the application in a way for which there was evidence. It accepts a publication only
-- after saying what its subscribers need.
CREATE FUNCTION idgen_private.convert_refuse(
    request idgen_private.convert_request, blockers text[], suspects idgen_private.convert_suspect[],
    verb text DEFAULT 'convert', for_subscribers text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lines text[] := blockers || ARRAY(
        SELECT idgen_private.convert_one_line(format(
            '%s%s: %s.',
            CASE WHEN kind IN ('trigger', 'rule', 'policy') THEN name ELSE kind || ' ' || name END,
            CASE WHEN is_certain IS NOT TRUE THEN ' is a suspect'
                 WHEN kind <> 'trigger' THEN ' would fail' END, evidence))
        FROM unnest(suspects) ORDER BY is_certain IS NOT TRUE, kind, name COLLATE "C");
BEGIN
    IF lines = '{}' THEN
        RETURN;
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('cannot %s %s: %s blocker%s', verb, request.subject, cardinality(lines),
                         CASE WHEN cardinality(lines) > 1 THEN 's' END),
        DETAIL = '- ' || array_to_string(lines, E'\n- '),
        HINT = (
            SELECT concat_ws(' ', 'Nothing was changed.',
                CASE WHEN blockers <> '{}' THEN concat(
                    'Apply the remedies',
                    CASE WHEN request.is_schema THEN ', or name tables in skip' END, '.') END,
                CASE WHEN bool_or(kind <> 'column' AND NOT is_untried)
                     THEN 'Change what would not work with the new keys, and add to accept what is '
                          'harmless.' END,
                CASE WHEN bool_or(kind = 'column')
                     THEN 'If a column in also does not hold this key, move it to accept.' END,
                CASE WHEN bool_or(is_untried AND kind = 'trigger')
                     THEN 'Check the triggers in accept yourself.' END,
                CASE WHEN bool_or(kind = 'publication')
                     THEN 'First run this on each subscriber: ' || for_subscribers END,
                concat('Then run: ', request.call,
                       idgen_private.convert_list_argument(
                           'also', request.also || array_agg(name) FILTER (WHERE kind = 'column')),
                       idgen_private.convert_list_argument(
                           'accept', request.accept || array_agg(name) FILTER (WHERE is_untried)),
                       ');'))
            FROM unnest(suspects),
                 LATERAL (SELECT kind IN ('trigger', 'publication') AND NOT is_certain
                         ) AS each (is_untried));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refuse IS
    'raises the one error that lists all blockers and suspects, if there are any';
