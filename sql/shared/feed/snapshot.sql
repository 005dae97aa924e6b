-- The statement that calls id_poll has a snapshot from before the wait. If it joins the page to a
-- table, or deletes the page's rows, it would drop a row that has committed since, and its reader would
-- move past that row. So its page ends before the first such row.

-- The text must have one FROM, with id_poll alone in it, and must call nothing that could read a table.
-- A function that takes the row can be called as if it were a column, and one of the users' can be
-- named id_poll too. A statement that this does not recognise only gets a shorter page.
CREATE FUNCTION idgen_private.feed_stands_alone(row_type regtype) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := regexp_replace(lower(current_query() COLLATE "C"),
                                 '\m(?:count|min|max|sum|array_agg)\(', '', 'g');
BEGIN
    IF (query ~ '^[^(]*\mfrom\s+(?:[\w"]+\.)?id_poll\s*\([^()]*\)[^(,]*$'
        AND query !~ '[@#~%^&|?]|\m(?:join|update|merge|table|execute|from\M.*\mfrom)\M') IS NOT TRUE
    THEN
        RETURN false;
    END IF;
    PERFORM FROM pg_proc WHERE proname = 'id_poll'
    UNION ALL
    SELECT FROM pg_depend
    WHERE refclassid = 'pg_type'::regclass AND refobjid = row_type AND classid = 'pg_proc'::regclass
      AND query ~ '\.(?!id_poll)'
    OFFSET 1;
    RETURN NOT FOUND;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_stands_alone IS
    'whether the client''s statement plainly reads id_poll, and no table or function beside it';

-- A volatile function takes a new snapshot for each expression, unless all of that is IMMUTABLE
-- (exec_eval_simple_expr in pl_exec.c). So that marking is what lets this see the caller's snapshot.
-- Its arguments are never constants, so no plan keeps its result.
CREATE FUNCTION idgen_private.feed_keys_of_caller(query text, after bigint, last bigint, max_rows integer)
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    keys pg_catalog.int8[];
BEGIN
    EXECUTE pg_catalog.format('SELECT ARRAY(%s)', query) INTO keys USING after, last, max_rows;
    RETURN keys;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_keys_of_caller IS
    'the keys of a page, as the statement that has called id_poll sees the table';

CREATE FUNCTION idgen_private.feed_last_seen_key(
    query text, after bigint, last bigint, max_rows integer, seen bigint[], OUT key bigint
)
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    EXECUTE pg_catalog.format(
        'SELECT coalesce(pg_catalog.min(key) FILTER (WHERE seen IS NULL) OPERATOR(pg_catalog.-) 1, '
        'pg_catalog.max(key)) FROM (%s) AS page (key) '
        'LEFT JOIN pg_catalog.unnest($4) AS seen ON seen OPERATOR(pg_catalog.=) key', query)
    INTO key USING after, last, max_rows, seen;
END
$$;
COMMENT ON FUNCTION idgen_private.feed_last_seen_key IS
    'where a page must end, so that it has no key but those that were seen';
