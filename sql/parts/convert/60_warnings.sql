-- What the conversion cannot keep, and what it can only suspect. PostgreSQL records nothing of
-- what a function's body uses, or of a column without a foreign key, so those go by name.

CREATE FUNCTION idgen_private.convert_default_warnings(c idgen_private.convert_column)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s loses GENERATED ALWAYS, so an INSERT or UPDATE can set it', c.label),
           'To forbid that, grant INSERT and UPDATE on the other columns only.'
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND attidentity = 'a' AND NOT c.is_inherited
    UNION ALL
    SELECT format('%s loses its default %s', c.label, c.old_default),
           'Check that nothing relies on what it computed.'
    WHERE c.old_default !~ '^nextval\(''([^'']|'''')*''::regclass\)$'
      AND idgen_private.convert_layout_of(c.old_default) IS NULL
    UNION ALL
    SELECT format('trigger %I on %s seems to set the key itself', tgname, c.rel),
           'A trigger overrides the default: drop it, or take the assignment out.'
    FROM pg_trigger,
         concat('new\.', idgen_private.convert_word_pattern(ARRAY[quote_ident(c.attname),
                                                                  c.attname::text])) AS field
    WHERE tgrelid = c.rel AND tgtype & 7 = 7 AND tgparentid = 0  -- ROW, BEFORE, INSERT
      AND (SELECT prosrc FROM pg_proc WHERE oid = tgfoid)
          ~* format('%1$s\s*:=|(\minto|\mbegin|\mthen|;)\s+%1$s', field)
$$;
COMMENT ON FUNCTION idgen_private.convert_default_warnings IS
    'what is lost with the old default of a key column';

CREATE FUNCTION idgen_private.convert_sequence_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH old AS (
        SELECT seq, (SELECT relname::text FROM pg_class WHERE oid = seq) AS name
        FROM idgen_private.convert_old_sequences(columns)
    ), pattern AS MATERIALIZED (
        SELECT idgen_private.convert_word_pattern(ARRAY(SELECT name FROM old)) AS old_sequence,
               idgen_private.convert_word_pattern(ARRAY[relname::text]) AS key_table
        FROM pg_class WHERE oid = request.tbl
    )
    SELECT format('currval and lastval no longer give the keys of %s', request.tbl),
           'Have the application use INSERT ... RETURNING or snowflake_lastval().'
    WHERE EXISTS (SELECT FROM old)
    UNION ALL
    SELECT format('%s also uses sequence %s', other, seq),
           'Its numbers no longer follow the keys: change or convert it too.'
    FROM old, idgen_private.convert_sequence_users(seq, columns) other
    UNION ALL
    SELECT format('function %s seems to use the old sequence', func),
           'Have it use the default, with RETURNING or snowflake_lastval() for currval and lastval.'
    FROM pattern, idgen_private.convert_user_functions()
    WHERE source ~* old_sequence
       OR (old_sequence IS NOT NULL AND source ~* key_table
           AND source ~* '\m(currval|lastval|pg_get_serial_sequence)\M')
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_warnings IS
    'who else counts on the old sequence';

CREATE FUNCTION idgen_private.convert_key_name_pattern(request idgen_private.convert_request)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH key AS (
        SELECT idgen_private.convert_snake_case(relname) AS tbl,
               idgen_private.convert_snake_case(request.col) AS col
        FROM pg_class WHERE oid = request.tbl
    ), stem AS (
        -- For shop_categories also shop_category, categories and category.
        SELECT form
        FROM key, unnest(ARRAY[tbl, regexp_replace(tbl, '^[^_]+_(?=.)', '')]) AS plural,
             unnest(ARRAY[plural, regexp_replace(plural, 's$', ''),
                          regexp_replace(plural, 'es$', ''),
                          regexp_replace(plural, 'ies$', 'y')]) AS form
    )
    SELECT format('(?<![[:alnum:]])%ss?(?!\w)', idgen_private.convert_pattern(ARRAY(
        SELECT form || suffix FROM key, stem, unnest(ARRAY['_id', 'id', '_' || col]) AS suffix
        WHERE form <> ''
        UNION
        SELECT col FROM key WHERE col <> 'id')))
$$;
COMMENT ON FUNCTION idgen_private.convert_key_name_pattern IS
    'a regular expression for the names that a copy of the key would have, such as order_id for '
    'orders.id';

CREATE FUNCTION idgen_private.convert_holder_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow_types CONSTANT oid[] := '{smallint,integer,smallint[],integer[]}'::regtype[];
    key_name text := idgen_private.convert_key_name_pattern(request);
    key_table text := (SELECT idgen_private.convert_word_pattern(ARRAY[relname::text]) FROM pg_class
                       WHERE oid = request.tbl);
BEGIN
    RETURN QUERY
    SELECT format('%s.%I is %s and, by its name, may hold the key', a.attrelid::regclass, a.attname,
                  a.atttypid::regtype),
           'If it does, widen it; no foreign key leads there.'
    FROM pg_attribute a
    WHERE a.atttypid = ANY (narrow_types) AND a.attnum > 0 AND a.attinhcount = 0
      AND idgen_private.convert_snake_case(a.attname) ~ key_name
      AND (a.attrelid, a.attnum) NOT IN (SELECT c.rel::oid, c.attnum FROM unnest(columns) c)
      AND (SELECT r.relkind IN ('r', 'p', 'f', 'c')
                  AND r.relnamespace NOT IN ('pg_catalog'::regnamespace,
                                             'information_schema'::regnamespace)
           FROM pg_class r WHERE r.oid = a.attrelid)
      AND NOT EXISTS (SELECT FROM idgen_private.convert_foreign_keys(a.attrelid, a.attnum) fk
                      WHERE fk.conrelid = a.attrelid);

    RETURN QUERY
    SELECT format('%s also references %s, which is too narrow for new IDs', label, target),
           'Widen that column too.'
    FROM idgen_private.convert_outward_references(columns)
    WHERE target_is_narrow;

    RETURN QUERY
    WITH reader AS MATERIALIZED (
        SELECT * FROM idgen_private.convert_reader_sources(columns)
    ), called(func) AS (
        SELECT d.refobjid FROM reader r, idgen_private.convert_references(r.classid, r.objid) d
        WHERE d.refclassid = 'pg_proc'::regclass
        UNION
        SELECT tgfoid FROM pg_trigger WHERE tgrelid = request.tbl
    )
    SELECT format('%s reads IDs and casts a value to integer or smallint', label),
           'If that value is an ID, cast to bigint.'
    FROM reader
    WHERE source ~ '\)::(integer|smallint)\M'
    UNION ALL
    SELECT format('function %s may hold the key as an integer', f.func),
           'If it does, change the parameter, variable or result to bigint.'
    FROM idgen_private.convert_user_functions() f,
         concat_ws(' ', pg_get_function_arguments(f.func), pg_get_function_result(f.func),
                   f.source) AS code
    WHERE code ~* '\m(smallint|integer|int[24]?)\M'
      AND (code ~* key_table OR idgen_private.convert_snake_case(replace(code, ' ', ',')) ~ key_name
           OR f.func IN (SELECT func FROM called));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_holder_warnings IS
    'the columns and code that may hold the key in a narrow type';

CREATE FUNCTION idgen_private.convert_warnings(
    request idgen_private.convert_request, columns idgen_private.convert_column[], first_id bigint
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT warning.* FROM unnest(columns) c, idgen_private.convert_default_warnings(c) warning
    WHERE c.is_key
    UNION ALL
    SELECT * FROM idgen_private.convert_sequence_warnings(request, columns)
    UNION ALL
    SELECT * FROM idgen_private.convert_holder_warnings(request, columns)
    UNION ALL
    SELECT refusal.problem, 'Make sure that the parent routes new IDs to another table.'
    FROM unnest(columns) c, idgen_private.convert_refusals(c, first_id) refusal
    WHERE idgen_private.convert_is_routed_heir(c)
    UNION ALL
    SELECT format('index %s is rebuilt without its own name, comment or CLUSTER mark',
                  indexrelid::regclass),
           'PostgreSQL makes a partition''s indexes anew from the parent''s; set these again '
           'afterwards.'
    FROM unnest(columns) c, idgen_private.convert_partition_indexes(c)
    WHERE c.is_narrow AND (indisclustered OR obj_description(indexrelid, 'pg_class') IS NOT NULL
                           OR NOT starts_with(indexrelid::regclass::text, rtrim(c.rel::text, '"')))
    UNION ALL
    SELECT format('publication %I sends %I.%I to subscribers', pubname, schemaname, tablename),
           'Widen the columns on every subscriber first, or replication stops at the first new ID.'
    FROM pg_publication_tables
    WHERE format('%I.%I', schemaname, tablename)
          IN (SELECT rel::text FROM unnest(columns) WHERE is_narrow)
    UNION ALL
    SELECT format('%s is in a foreign table', label), 'Make sure that the remote column is bigint.'
    FROM unnest(columns)
    WHERE rel IN (SELECT ftrelid FROM pg_foreign_table)
    UNION ALL
    SELECT format('%s is set only for this connection or role', name),
           'Inserts fail wherever it is unset: set it with ALTER DATABASE or in postgresql.conf.'
    FROM pg_settings
    WHERE request.from_settings AND name IN ('pg_idgen.dc', 'pg_idgen.worker')
      AND source IN ('session', 'client', 'user', 'database user')
    UNION ALL
    -- Measured: rewriting a table with a primary key, a foreign key and a check takes about 30.
    SELECT format('rewriting %s tables may need more locks than the server has room for', tables),
           format('If it runs out of shared memory, set max_locks_per_transaction to %s or more.',
                  needed)
    FROM (SELECT count(*)
          FROM idgen_private.convert_rewritten_tables(columns)) AS rewritten(tables),
         ceil(tables * 32.0 / current_setting('max_connections')::integer) AS needed
    WHERE needed > current_setting('max_locks_per_transaction')::integer
    UNION ALL
    SELECT format('at the isolation level %s, what others have just committed goes unseen', level),
           'Convert at READ COMMITTED if others are using the database.'
    FROM current_setting('transaction_isolation') AS level
    WHERE level IN ('repeatable read', 'serializable')
$$;
COMMENT ON FUNCTION idgen_private.convert_warnings IS
    'all that the user should look at after a conversion';
