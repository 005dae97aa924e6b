-- The DDL of a table's twin. Each row of a twin has one more column, with the ctid of the row that it
-- was copied from. So a table needs no key, and a log holds none of its data.

-- TRUNCATE, VACUUM FULL and REINDEX all make new files.
CREATE FUNCTION idgen_private.widen_files_query(rel oid) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT pg_relation_filenode(%s)::text || ARRAY(SELECT pg_relation_filenode(indexrelid) '
                  'FROM pg_index WHERE indrelid = %1$s ORDER BY 1)::text', rel)
$$;
COMMENT ON FUNCTION idgen_private.widen_files_query IS
    'the query for the files of a table and its indexes';

CREATE FUNCTION idgen_private.widen_files(rel oid, OUT files text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE idgen_private.widen_files_query(rel) INTO files;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_files IS 'its result; NULL for a partitioned table';

CREATE FUNCTION idgen_private.widen_twin_name(home name, rel regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s_%s.%I', home, relnamespace, relname) FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION idgen_private.widen_twin_name IS 'where the twin of a table, view or index is made';

-- The server prints `x IN ('a', 'b')` on a varchar with a cast that it would read back as a cast of
-- each element.
CREATE FUNCTION idgen_private.widen_as_written(ddl text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(
        ddl, '(ANY|ALL) \(\((ARRAY\[(?:''(?:[^'']|'''')*''::character varying(?:, )?)+\])\)::text\[\]\)',
        '\1 (\2)', 'g')
$$;
COMMENT ON FUNCTION idgen_private.widen_as_written IS
    'printed DDL in a form that is printed the same way again';

CREATE FUNCTION idgen_private.widen_tablespace(c pg_class) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SET LOCAL default_tablespace = %L; ',
                  coalesce((SELECT spcname FROM pg_tablespace WHERE oid = c.reltablespace), ''))
$$;
COMMENT ON FUNCTION idgen_private.widen_tablespace IS
    'the statement that puts the next table or index where this one is';

-- A twin that used a table's sequence would keep that table from being dropped.
CREATE FUNCTION idgen_private.widen_late_defaults(tbl regclass) RETURNS TABLE (attname name, value text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT attname, value
    FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (tbl, adnum),
         pg_get_expr(adbin, tbl) value
    WHERE adrelid = tbl AND attgenerated = '' AND strpos(value, 'nextval(') > 0
    ORDER BY attnum
$$;
COMMENT ON FUNCTION idgen_private.widen_late_defaults IS
    'the defaults that a twin gets only in the swap';

-- LIKE copies defaults and checks exactly, and ALTER TYPE then does to them what it would offline.
-- It cannot change a partition key, so a partitioned twin is made like a draft.
CREATE FUNCTION idgen_private.widen_table_ddl(job idgen_private.convert_job, home name, tbl regclass)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    t pg_class := (SELECT c FROM pg_class c WHERE oid = tbl);
    twin text := idgen_private.widen_twin_name(home, tbl);
    draft text := CASE t.relkind WHEN 'p' THEN format('%I.draft', home) ELSE twin END;
    create_like text := 'CREATE ' || CASE t.relpersistence WHEN 'u' THEN 'UNLOGGED ' ELSE '' END
        || 'TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED '
           'INCLUDING STORAGE INCLUDING COMPRESSION)%s';
    storage text := concat(' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = t.relam),
                           idgen_private.convert_storage_options(t));
BEGIN
    RETURN NEXT idgen_private.widen_tablespace(t)
        || format(create_like, draft, tbl, CASE t.relkind WHEN 'r' THEN storage END);
    -- The rows need not pass these. The swap adds them again.
    RETURN QUERY
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', draft, conname) FROM pg_constraint
    WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated ORDER BY conname;
    RETURN QUERY
    SELECT format('ALTER TABLE %s ALTER %I DROP DEFAULT', draft, attname)
    FROM idgen_private.widen_late_defaults(tbl);
    RETURN QUERY
    SELECT format('ALTER TABLE %s %s, ADD idgen_widen_source tid', draft, string_agg(
               format('ALTER %I TYPE %s', attname,
                      idgen_private.convert_wide_type(idgen_private.convert_type_of(tbl, attnum))),
               ', ' ORDER BY attnum))
    FROM unnest(job.columns) WHERE rel = tbl AND is_narrow;
    IF t.relkind = 'p' THEN
        RETURN NEXT format(create_like, twin, draft,
                           ' PARTITION BY ' || pg_get_partkeydef(tbl) || storage);
        RETURN NEXT 'DROP TABLE ' || draft;
    END IF;

    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s ALTER %I SET %s', twin, attname, setting)
    FROM idgen_private.convert_column_settings(tbl) WHERE setting ~ '^(STATISTICS|[(])';
    -- Row security without a policy closes the twin to pg_read_all_data. A publication of all tables
    -- would refuse a DELETE without a replica identity.
    RETURN NEXT format('ALTER TABLE %s OWNER TO %s, REPLICA IDENTITY FULL%s', twin, t.relowner::regrole,
                       CASE WHEN t.relrowsecurity THEN ', ENABLE ROW LEVEL SECURITY' END);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_table_ddl IS 'the statements that make an empty twin';

CREATE FUNCTION idgen_private.widen_index_ddl(home name, index regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT idgen_private.widen_tablespace(c) || idgen_private.widen_as_written(CASE
        WHEN k.oid IS NULL
        THEN head || twin || substr(pg_get_indexdef(index), length(head || indrelid::regclass) + 1)
        -- Only the definition of an exclusion constraint has the options of its index.
        ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s%s%s', twin, conname,
                    left(definition, length(definition) - length(deferral)),
                    CASE WHEN contype <> 'x' THEN idgen_private.convert_storage_options(c) END,
                    deferral)
        END) || concat((
            SELECT string_agg(format('; ALTER INDEX %s ALTER %s SET STATISTICS %s',
                                     idgen_private.widen_twin_name(home, index), attnum, attstattarget),
                              '' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0))
    FROM pg_index JOIN pg_class c ON c.oid = index
    LEFT JOIN pg_constraint k
           ON (conrelid, conindid) = (indrelid, index) AND contype IN ('p', 'u', 'x'),
         idgen_private.widen_twin_name(home, indrelid) AS twin,
         format('CREATE %sINDEX %I ON %s', CASE WHEN indisunique THEN 'UNIQUE ' END, relname,
                CASE relkind WHEN 'I' THEN 'ONLY ' END) AS head,
         pg_get_constraintdef(k.oid) AS definition,
         substring(definition FROM '(?: DEFERRABLE(?: INITIALLY DEFERRED)?)?$') AS deferral
    WHERE indexrelid = index
$$;
COMMENT ON FUNCTION idgen_private.widen_index_ddl IS
    'the statements that give a twin an index, or the constraint that it belongs to';

-- A partition is attached last, so that its parent's indexes take the ones that it has.
CREATE FUNCTION idgen_private.widen_late_ddl(home name, tbl regclass) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    (SELECT idgen_private.widen_index_ddl(home, indexrelid) FROM pg_index
     WHERE indrelid = tbl ORDER BY indexrelid::regclass::text COLLATE "C")
    UNION ALL
    (SELECT format('CREATE STATISTICS %s%s%s; ALTER STATISTICS %1$s OWNER TO %4$s%5$s', name,
                   left(substr(pg_get_statisticsobjdef(oid),
                               length(format('CREATE STATISTICS %s.%I', stxnamespace::regnamespace,
                                             stxname)) + 1), -length(tbl::text)),
                   idgen_private.widen_twin_name(home, tbl), stxowner::regrole,
                   '; ALTER STATISTICS ' || name || ' SET STATISTICS ' || nullif(stxstattarget, -1))
     FROM pg_statistic_ext, format('%s_%s.%I', home, stxnamespace, stxname) AS name
     WHERE stxrelid = tbl ORDER BY name COLLATE "C")
    UNION ALL
    SELECT format('ALTER TABLE %s ATTACH PARTITION %s %s',
                  idgen_private.widen_twin_name(home, inhparent),
                  idgen_private.widen_twin_name(home, tbl), pg_get_expr(relpartbound, tbl))
    FROM pg_inherits JOIN pg_class ON oid = tbl WHERE inhrelid = tbl
$$;
COMMENT ON FUNCTION idgen_private.widen_late_ddl IS 'what a twin gets once it has its rows';

-- What a DROP ... CASCADE takes from the table it takes from the twin, so the OIDs count too.
-- Disabling a trigger rewrites its row in the catalog, so xmin tells even if it is enabled again.
CREATE FUNCTION idgen_private.widen_shape(job idgen_private.convert_job, home name, tbl regclass)
RETURNS text
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET TimeZone = UTC AS $$
    SELECT encode(sha256(convert_to(concat(
        to_regnamespace(home)::oid, to_regclass(idgen_private.widen_twin_name(home, tbl))::oid,
        ARRAY(SELECT idgen_private.widen_table_ddl(job, home, tbl)),
        ARRAY(SELECT idgen_private.widen_late_ddl(home, tbl)),
        pg_get_partition_constraintdef(tbl),
        ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attcollation, attnotnull, attgenerated,
                      attstorage, attcompression,
                      (SELECT oid FROM pg_attrdef WHERE adrelid = tbl AND adnum = attnum))::text
              FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = tbl ORDER BY 1),
        ARRAY(SELECT oid FROM pg_statistic_ext WHERE stxrelid = tbl ORDER BY 1),
        ARRAY(SELECT (oid, conname, connoinherit)::text FROM pg_constraint
              WHERE conrelid = tbl AND contype IN ('c', 'n') AND convalidated ORDER BY conname),
        (SELECT xmin FROM pg_trigger
         WHERE tgrelid = tbl AND tgname = idgen_private.widen_trigger_name())),
        getdatabaseencoding())), 'hex')
    WHERE EXISTS (SELECT FROM pg_class WHERE oid = tbl)
$$;
COMMENT ON FUNCTION idgen_private.widen_shape IS
    'a hash of all that a twin was made from; any DDL that outdates the twin changes it';
