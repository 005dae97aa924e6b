-- Puts the source of a function or a view into a form that patterns can read. PostgreSQL records
-- nothing of what a function's body uses, and a dry run cannot run it.
--
-- A name that holds a key gets the prefix key__, as in `update t set n = key__new.id`.

CREATE FUNCTION idgen_private.convert_word(name text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(lower(name), '\W', '_', 'g')
$$;
COMMENT ON FUNCTION idgen_private.convert_word IS 'a name as it stands in plain source';

CREATE FUNCTION idgen_private.convert_inline_dynamic_sql(source text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part text[];
    statement text;
    arguments text[];
BEGIN
    source := regexp_replace(source, '''\s*\|\|\s*([\w.]+)(?:::\w+)?\s*\|\|\s*''', '\1', 'g');
    FOR part IN
        SELECT regexp_matches(source, '(\mexecute\s+(?:format\s*\(\s*)?''((?:[^'']|'''')*)'''
                                      '((?:(?!\m(?:into|using|loop)\M)[^;])*)'
                                      '(into\M(?:(?!\musing\M)[^;])*)?'
                                      '(?:using\M((?:(?!\mloop\M)[^;])*))?)', 'gi')
    LOOP
        statement := replace(part[2], '''''', '''');
        arguments := string_to_array(regexp_replace(part[3], '^\s*,|\)\s*$', '', 'g'), ',');
        FOR place IN 1..cardinality(arguments) LOOP
            statement := regexp_replace(
                regexp_replace(statement, format('%%%s\$[sLI]', place), '%s', 'g'), '%[sLI]',
                coalesce(substring(arguments[place] FROM '^\s*([\w.]+)\s*$'), 'x'));
        END LOOP;
        arguments := string_to_array(coalesce(part[5], ''), ',');
        FOR place IN REVERSE cardinality(arguments)..1 LOOP
            statement := replace(statement, '$' || place,
                                 coalesce(substring(arguments[place] FROM '^\s*([\w.]+)\s*$'), 'x'));
        END LOOP;
        source := replace(source, part[1], concat(statement, ' ', part[4], ' '));
    END LOOP;
    RETURN source;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_inline_dynamic_sql IS
    'source in which each EXECUTE of a string is written out, with its arguments in their places';

CREATE FUNCTION idgen_private.convert_plain_source(source text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(string_agg(CASE
        WHEN token ~ '^(--|/\*)' THEN ' '
        WHEN token LIKE '"%' THEN idgen_private.convert_word(trim(token, '"'))
        WHEN token LIKE '''%' THEN ' x '
        ELSE lower(token) END, '' ORDER BY place), '\s+', ' ', 'g')
    FROM regexp_matches(idgen_private.convert_inline_dynamic_sql(source),
                        '--[^\n]*|/\*(?:[^*]|\*(?!/))*\*/|"[^"]*"|(?:''[^'']*'')+|[^-/"'']+|.', 'g')
         WITH ORDINALITY AS match (groups, place), unnest(groups) token
$$;
COMMENT ON FUNCTION idgen_private.convert_plain_source IS
    'source in lower case and on one line, without comments, quotes and strings';

-- `columns` are marked with any qualifier but NEW and OLD, and `others` only as they are written.
CREATE FUNCTION idgen_private.convert_mark(source text, columns text[], others text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(CASE WHEN token = ANY (others)
                                OR token !~ '^(new|old)\.'
                                   AND substring(token FROM '\w+$') = ANY (columns)
                           THEN 'key__' ELSE '' END || token, '' ORDER BY place)
    FROM regexp_matches(source, '[\w.$]+(?: ?\()?|[^\w.$]+', 'g')
         WITH ORDINALITY AS match (groups, place), unnest(groups) token
$$;
COMMENT ON FUNCTION idgen_private.convert_mark IS 'plain source with key__ before each key';

-- A sum, a difference or a choice of keys is as large as a key. A remainder or a comparison is not.
CREATE FUNCTION idgen_private.convert_key_in(expression text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(
        substring(expression FROM '^ *(?:distinct )?(?:[\w.$]+ ?[-+] ?)*(key__[\w.$]+) ?'
                                  '(?::: ?(?:bigint|int8) ?)?(?:[-+] ?[\w.$]+ ?)*(?:as \w+ ?)? *$'),
        substring(expression FROM '^ *case\M.*\m(?:then|else) (key__[\w.$]+) (?:when|else|end)\M'))
$$;
COMMENT ON FUNCTION idgen_private.convert_key_in IS
    'the key that an expression without parentheses gives, if it gives one';

-- The lists of an INSERT stay in their statement, as [a|b], since they must be read side by side.
CREATE FUNCTION idgen_private.convert_fragments(source text)
RETURNS TABLE (callee text, fragment text)
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keywords CONSTANT text[] := '{select,and,or,not,on,where,if,elsif,when,then,else,return,by,as,'
        'from,join,using,values,exists,set,perform,case,having,into,query,next,in,default,check}';
    passing_on CONSTANT text[] := '{"",max,min,abs,coalesce,nullif,greatest,least,any,array,'
        'array_agg,array_append,unnest}';
    outer_texts text[] := '{}';
    before text;
    piece text;
    stand_in text;
BEGIN
    fragment := '';
    source := translate(regexp_replace(source, '\[\]| filter ?\([^()]*\)', '', 'g'), '[]', '()');
    FOR piece IN SELECT unnest(regexp_matches(source, '[()]|[^()]+', 'g')) LOOP
        IF piece = '(' THEN
            outer_texts := outer_texts || fragment;
            fragment := '';
        ELSIF piece <> ')' OR outer_texts = '{}' THEN
            fragment := fragment || piece;
        ELSE
            before := outer_texts[cardinality(outer_texts)];
            outer_texts := trim_array(outer_texts, 1);
            callee := coalesce(substring(right(before, 200) FROM '([\w.$]+) ?$'), '');
            IF right(before, 200) ~ '\m(insert into [\w.]+( as \w+)?|values) ?$' THEN
                callee := '';
                stand_in := '[' || replace(fragment, ',', '|') || ']';
            ELSE
                callee := CASE WHEN callee = ANY (keywords) THEN '' ELSE callee END;
                before := left(rtrim(before), length(rtrim(before)) - length(callee));
                stand_in := (
                    SELECT min(idgen_private.convert_key_in(part))
                    FROM regexp_replace(fragment, '^ ?select | (from|order by) .*', '', 'g') list,
                         string_to_table(list, ',') part
                    WHERE callee = ANY (passing_on));
                IF callee = 'cast' AND fragment ~ '^ ?key__\S+ as (text|varchar)' THEN
                    stand_in := replace(fragment, ' as ', '::');
                END IF;
            END IF;
            IF strpos(fragment, 'key__') > 0 THEN
                RETURN NEXT;
            END IF;
            fragment := concat(rtrim(before), ' ', coalesce(stand_in, 'x'));
        END IF;
    END LOOP;
    callee := '';
    RETURN QUERY
    SELECT '', statement FROM string_to_table(fragment, ';') statement WHERE statement LIKE '%key\_\_%';
END
$$;
COMMENT ON FUNCTION idgen_private.convert_fragments IS
    'each statement and each pair of parentheses that has a key in it, with the function that it '
    'calls; inner parentheses are replaced by the key that they give, or by x';
