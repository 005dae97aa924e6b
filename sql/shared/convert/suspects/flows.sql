-- Where keys go in marked source. Each row is one flow of a key:
--
--   kind       target                     place
--   variable   its name
--   column     a table as it is written   the column's name, or its number in the table
--   argument   a function as written      the parameter's name or number; `arguments` counts them
--   result                                the number of the result column
--   cast       a type that cannot hold every key
--   cut        the function that cuts it  how many characters it keeps, if that is known
--   product    the other factor

CREATE FUNCTION idgen_private.convert_pairs(targets text, sources text, separator text)
RETURNS TABLE (target text, key text, place text)
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(trim(target), 'key__', ''), key, place::text
    FROM unnest(string_to_array(translate(targets, '|', ','), ','),
                string_to_array(sources, separator)) WITH ORDINALITY AS each (target, source, place),
         idgen_private.convert_key_in(source) key
    WHERE key IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_pairs IS
    'each key in a list of values, with its place and what stands there in a list of targets';

CREATE FUNCTION idgen_private.convert_flows(source text)
RETURNS TABLE (kind text, key text, target text, place text, arguments integer)
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT kind, substr(key, 6), target, place, arguments
    FROM idgen_private.convert_fragments(source),
         -- What a SELECT or a RETURNING gives, and the variables that take it.
         substring(fragment FROM '\m(?:select|returning) (?:distinct on \S+ )?'
                                 '(?:into (?:strict )?[\w.]+(?: ?, ?[\w.]+)* )?'
                                 '((?:(?! (?:into|from|where|loop)\M).)*)') AS outputs,
         coalesce(substring(fragment FROM '(?<!insert) into (?:strict )?([\w.]+(?: ?, ?[\w.]+)*)'),
                  substring(fragment FROM '\mfor ([\w, ]+) in select\M')) AS receivers,
         regexp_match(fragment, '\minsert into ([\w.]+)(?: as \w+)? ?(?:\[([^]]*)\])?'
                                ' ?(?:overriding \w+ value )?(?:values \[([^]]*)\])?') AS insertion,
         regexp_match(fragment, '\mupdate (?:only )?([\w.]+)(?: as)?(?: \w+)? set '
                                '((?:(?! (?:from|where|returning)\M).)*)') AS change,
         LATERAL (
        SELECT 'variable', key, target, NULL, NULL::integer
        FROM idgen_private.convert_pairs(receivers, outputs, ',') WHERE target IS NOT NULL
        UNION ALL
        SELECT 'variable', idgen_private.convert_key_in(m[2]), m[1], NULL, NULL
        FROM regexp_match(fragment, '(?:^|\m(?:declare|begin|then|else|loop)) ?'
                                    '(?!(?:declare|begin|then|else|loop|if|elsif)\M)([\w.]+)\M'
                                    '(?: constant)?(?: \w+)? ?(?::?=|\mdefault\M)([^=]*)$') m
        UNION ALL
        -- What is compared with a key must be able to hold one.
        SELECT 'variable', coalesce(m[1], m[4]), coalesce(m[2], m[3]), NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+) ?(?:=| in ) ?([\w$]+)(?![\w.])'
            '|(?<![\w.])(?!key__)([\w$]+) ?(?:=| in array ) ?(key__[\w.$]+)', 'g') m
        UNION ALL
        SELECT 'variable', target_key, trim(value), NULL, NULL
        FROM unnest(string_to_array(insertion[2], '|'),
                    coalesce(string_to_array(insertion[3], '|'), string_to_array(outputs, ',')))
             AS each (target, value), idgen_private.convert_key_in(target) target_key
        UNION ALL
        SELECT 'column', key, insertion[1], coalesce(target, place), NULL
        FROM idgen_private.convert_pairs(insertion[2], coalesce(insertion[3], outputs),
                                         CASE WHEN insertion[3] IS NULL THEN ',' ELSE '|' END)
        WHERE insertion IS NOT NULL
        UNION ALL
        SELECT 'column', idgen_private.convert_key_in(split_part(assignment, '=', 2)), change[1],
               replace(trim(split_part(assignment, '=', 1)), 'key__', ''), NULL
        FROM string_to_table(change[2], ',') assignment
        UNION ALL
        SELECT 'argument', idgen_private.convert_key_in(coalesce(named[2], argument)), callee,
               coalesce(replace(named[1], 'key__', ''), place::text),
               cardinality(string_to_array(fragment, ','))
        FROM string_to_table(fragment, ',') WITH ORDINALITY AS each (argument, place),
             regexp_match(argument, '^ ?(\w+) ?(?:=>|:=)(.*)') named
        WHERE callee <> ''
        UNION ALL
        SELECT 'result', key, NULL, place, NULL
        FROM idgen_private.convert_pairs(NULL, CASE
            WHEN fragment ~ '\mreturn query\M' THEN outputs
            ELSE substring(fragment FROM '\mreturn (?:next )?(.*)') END, ',')
        UNION ALL
        SELECT 'cast', m[1], m[2], NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+) ?(?:::| as ) ?'
            '(integer|int4?|smallint|int2|real|float[48]?|double precision)\M', 'g') m
        UNION ALL
        SELECT 'cut', m[1], callee, m[2], NULL
        FROM regexp_match(fragment, '^ ?(key__[\w.$]+)(?: ?::[a-z ]+)* ?, ?([0-9]{1,9}\M)?') m
        WHERE callee = 'to_char' OR callee IN ('lpad', 'rpad', 'left') AND m[2] IS NOT NULL
        UNION ALL
        SELECT 'product', coalesce(m[1], m[5]),
               CASE WHEN m[2] = '<<' AND m[3] ~ '^[0-9]{1,2}$' THEN (2::numeric ^ m[3]::integer)::text
                    ELSE coalesce(m[3], m[4]) END, NULL, NULL
        FROM regexp_matches(fragment,
            '(key__[\w.$]+)(?: ?::(?:bigint|int8))? ?(\*|<<) ?([\w.$]+)(?![\w.$]| ?::numeric)'
            '|([\w.$]+) ?\* ?(key__[\w.$]+)(?![\w.$]| ?::(?!bigint|int8))', 'g') m
    ) AS flow (kind, key, target, place, arguments)
    WHERE key IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_flows IS 'where the keys go in marked source';

CREATE FUNCTION idgen_private.convert_tables_by_word() RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(word, tables), '{}')
    FROM (SELECT word, array_agg(oid::text)
          FROM pg_class, idgen_private.convert_word(relname) bare, unnest(ARRAY[
              bare,
              idgen_private.convert_word(trim(relnamespace::regnamespace::text, '"')) || '.' || bare
          ]) word
          WHERE relkind IN ('r', 'p', 'f') AND relpersistence <> 't'
            AND relnamespace <> ALL ('{pg_catalog,information_schema}'::regnamespace[])
            AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          GROUP BY word) AS each (word, tables)
$$;
COMMENT ON FUNCTION idgen_private.convert_tables_by_word IS
    'the OIDs of the tables that each name in plain source may stand for';

-- Of several tables with one name, those in the schema of the code are meant.
CREATE FUNCTION idgen_private.convert_narrow_targets(tables jsonb, place text, home oid)
RETURNS TABLE (rel regclass, col name, type regtype)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel::regclass, attname, atttypid::regtype
    FROM (SELECT rel::oid, rank() OVER (ORDER BY (SELECT relnamespace <> home FROM pg_class
                                                  WHERE oid = rel::oid))
          FROM jsonb_array_elements_text(tables) rel) AS candidate (rel, rank), LATERAL (
        SELECT attname, atttypid, row_number() OVER (ORDER BY attnum) AS number FROM pg_attribute
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped) AS a
    WHERE rank = 1 AND place IN (idgen_private.convert_word(attname), number::text)
      AND idgen_private.convert_is_narrow(atttypid)
$$;
COMMENT ON FUNCTION idgen_private.convert_narrow_targets IS
    'the column at the place of a flow into a table, if that column is narrow';
