-- Columns that may hold a key without a foreign key: by their name, their shape or their values.

CREATE FUNCTION idgen_private.convert_has_foreign_key(c idgen_private.convert_column)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM idgen_private.convert_foreign_keys(c.rel, c.attnum)
                   WHERE conrelid = c.rel AND c.attnum = ANY (conkey))
$$;
COMMENT ON FUNCTION idgen_private.convert_has_foreign_key IS 'whether a column references another';

CREATE FUNCTION idgen_private.convert_loose_columns(job idgen_private.convert_job)
RETURNS TABLE (rel regclass, col name, type regtype, kind "char", schema oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH narrow AS MATERIALIZED (
        SELECT a.attrelid::regclass AS rel, a.attnum, a.attname, a.atttypid, relkind, relnamespace
        FROM pg_attribute a, LATERAL (SELECT * FROM pg_class WHERE oid = a.attrelid OFFSET 0) r
        WHERE a.atttypid = ANY (ARRAY(
                  SELECT oid FROM pg_type
                  WHERE (typtype = 'd' OR typname ~ '^_?int') AND idgen_private.convert_is_narrow(oid)))
          AND a.attnum > 0 AND a.attinhcount = 0 AND a.attgenerated = ''
          AND (a.attrelid, a.attnum) NOT IN (SELECT c.rel::oid, c.attnum FROM unnest(job.columns) c)
          AND relkind IN ('r', 'p', 'f', 'c') AND relpersistence <> 't'
          AND relnamespace <> ALL ('{pg_catalog,information_schema,idgen_private}'::regnamespace[])
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          AND reltype NOT IN ('@extschema@.snowflake_decode'::regtype,
                              '@extschema@.uuid_decode'::regtype)
    )
    SELECT c.rel, c.attname, atttypid::regtype, relkind, relnamespace
    FROM narrow, idgen_private.convert_describe_column(narrow.rel, narrow.attname) c
    -- A column with a foreign key or a sequence of its own has its values from there.
    WHERE NOT idgen_private.convert_has_foreign_key(c)
      AND NOT EXISTS (SELECT FROM idgen_private.convert_sequences_of(c) own
                      WHERE own.seq NOT IN (SELECT old.seq FROM unnest(job.sequences) old))
      -- One whose check lists its values holds a state or a kind.
      AND NOT EXISTS (SELECT FROM pg_constraint
                      WHERE conrelid = narrow.rel AND contype = 'c' AND conkey = ARRAY[narrow.attnum]
                        AND pg_get_constraintdef(oid) LIKE '% = ANY (%')
      AND NOT EXISTS (SELECT FROM idgen_private.convert_references('pg_class', narrow.rel)
                      WHERE deptype = 'e')
$$;
COMMENT ON FUNCTION idgen_private.convert_loose_columns IS
    'the narrow columns of which the catalog does not tell where their values come from';

CREATE FUNCTION idgen_private.convert_short_columns(key_stems jsonb, digits integer)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'short column', format('%s.%I', attrelid::regclass, attname), attrelid::regclass, attname,
           format('it is %s, and its name points to %s', format_type(atttypid, atttypmod),
                  key_stems ->> ending), false
    FROM pg_attribute JOIN pg_class ON oid = attrelid,
         unnest(idgen_private.convert_endings(attname)) ending
    WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND attinhcount = 0
      AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
      AND (atttypid = 'real'::regtype OR atttypid = 'float8'::regtype AND digits > 16
           OR atttypid = ANY ('{varchar,bpchar,numeric}'::regtype[])
              AND substring(format_type(atttypid, atttypmod) FROM '[0-9]+')::integer < digits)
      AND key_stems ? ending AND idgen_private.convert_is_reference_name(attname)
$$;
COMMENT ON FUNCTION idgen_private.convert_short_columns IS
    'the columns of other types that are named for a key, and have no room for so many digits';

CREATE FUNCTION idgen_private.convert_column_suspects(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_suspect
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys idgen_private.convert_key_range[] := ARRAY(
        SELECT (c.rel, c.attname, c.label, lowest, highest, is_indexed)
               ::idgen_private.convert_key_range
        FROM unnest(job.columns) c, idgen_private.convert_ends_of(c)
        WHERE c.is_root AND c.old_layout IS NULL);
    highest_key bigint := (SELECT max(highest) FROM unnest(keys));
    key_schemas oid[] := ARRAY(
        SELECT DISTINCT (SELECT relnamespace FROM pg_class WHERE oid = rel) FROM unnest(keys));
    key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => false);
    bare_key_stems jsonb := idgen_private.convert_key_stems(job, is_bare => true);
    -- For the tables that keep their keys: each stem alone, and after its schema's OID.
    other_stems jsonb := (
        SELECT coalesce(jsonb_object_agg(word, true), '{}')
        FROM pg_class, idgen_private.convert_stems(relname),
             unnest(ARRAY[stem, relnamespace || '.' || stem]) word
        WHERE relkind IN ('r', 'p') AND NOT relispartition
          AND relnamespace <> ALL ('{pg_catalog,information_schema}'::regnamespace[])
          AND relnamespace NOT IN (SELECT unnest(idgen_private.working_schemas()))
          AND oid NOT IN (SELECT rel::oid FROM unnest(keys)));
    shapes jsonb := (
        SELECT jsonb_object_agg(shape, label)
        FROM unnest(keys), idgen_private.convert_shapes(rel, attname, is_key => true) shape);
    loose record;
    is_bare boolean;
    named record;
    evidence text;
BEGIN
    FOR loose IN
        WITH candidate AS MATERIALIZED (
            SELECT * FROM idgen_private.convert_loose_columns(job)
            WHERE keys <> '{}' AND NOT idgen_private.convert_is_measure_name(col)
        ), sampled AS MATERIALIZED (
            SELECT rel, idgen_private.convert_sample(rel, array_agg(col)) AS samples
            FROM candidate WHERE kind IN ('r', 'p') AND type::text NOT LIKE '%[]' GROUP BY rel
        )
        SELECT candidate.*, translate(samples ->> col, '[]', '{}')::bigint[] AS sample
        FROM candidate LEFT JOIN sampled USING (rel)
    LOOP
        -- In a link table such as user_tag, the column tag counts as if it were tag_id.
        is_bare := idgen_private.convert_is_bare_name(loose.col)
               AND loose.col <> ALL (idgen_private.convert_endings(loose.rel::text));
        -- The longest ending that names a table decides. A table of the same schema comes first.
        SELECT CASE WHEN loose.schema = ANY (key_schemas)
                         OR NOT other_stems ? (loose.schema || '.' || ending)
                    THEN CASE WHEN is_bare THEN bare_key_stems ELSE key_stems END ->> ending
               END AS key
        INTO named
        FROM unnest(idgen_private.convert_endings(loose.col)) WITH ORDINALITY AS each (ending, place)
        WHERE key_stems ? ending OR other_stems ? ending ORDER BY place LIMIT 1;

        evidence := coalesce(
            'its name points to ' || named.key,
            (SELECT 'its table is shaped like that of ' || min(shapes ->> shape)
             FROM idgen_private.convert_shapes(loose.rel, loose.col, is_key => false) shape
             WHERE loose.kind <> 'c'),
            'with ' || quote_ident(idgen_private.convert_type_column(loose.rel, loose.col))
                    || ' it seems to refer to several tables',
            CASE WHEN FOUND AND idgen_private.convert_is_reference_name(loose.col) THEN NULL
                 ELSE 'its values are keys of '
                      || idgen_private.convert_key_by_values(loose.sample, keys) END,
            CASE WHEN NOT FOUND AND idgen_private.convert_is_reference_name(loose.col)
                      AND loose.schema = ANY (key_schemas) AND loose.kind <> 'c'
                      AND (loose.sample[1] > highest_key) IS NOT TRUE
                 THEN 'it is named like a reference, and has no foreign key' END);
        IF evidence IS NOT NULL THEN
            RETURN NEXT (CASE loose.kind WHEN 'c' THEN 'attribute' ELSE 'column' END,
                         format('%s.%I', loose.rel, loose.col), loose.rel, loose.col,
                         format('it is %s, and %s', loose.type, evidence), false);
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT * FROM idgen_private.convert_short_columns(key_stems, length(job.first_id::text));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_column_suspects IS
    'the narrow columns that may hold a key, though no foreign key says so';
