-- Names and source code as text.

CREATE FUNCTION idgen_private.convert_one_line(message text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(message, E'\n', E'\\n'), E'\r', E'\\r')
$$;
COMMENT ON FUNCTION idgen_private.convert_one_line IS
    'spells out line breaks, so that a name cannot end the SQL comment that holds it';

CREATE FUNCTION idgen_private.convert_pattern(literals text[]) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?:' || string_agg(DISTINCT escaped, '|') || ')'
    FROM unnest(literals) literal, regexp_replace(literal, '[][\\^$.|?*+(){}]', '\\\&', 'g') escaped
$$;
COMMENT ON FUNCTION idgen_private.convert_pattern IS
    'a regular expression that matches any of the given strings; NULL for none';

CREATE FUNCTION idgen_private.convert_snake_case(identifier text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT lower(regexp_replace(translate(identifier, ' -', '__'),
                                '([a-z0-9])([A-Z])', '\1_\2', 'g'))
$$;
COMMENT ON FUNCTION idgen_private.convert_snake_case IS
    'turns "OrderId" and "order id" into order_id';

CREATE FUNCTION idgen_private.convert_user_functions()
RETURNS TABLE (func regprocedure, source text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p.oid::regprocedure, coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)
    FROM pg_proc p
    WHERE p.pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      AND p.oid NOT IN (SELECT objid FROM pg_depend
                        WHERE classid = 'pg_proc'::regclass AND deptype = 'e')
$$;
COMMENT ON FUNCTION idgen_private.convert_user_functions IS
    'the functions that belong to neither PostgreSQL nor an extension, with their bodies';

CREATE FUNCTION idgen_private.convert_word_pattern(words text[]) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT '(?<!\w)' || idgen_private.convert_pattern(words) || '(?!\w)'
$$;
COMMENT ON FUNCTION idgen_private.convert_word_pattern IS
    'a regular expression that matches any of the given names, but not inside a longer one';
