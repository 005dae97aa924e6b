-- The statements of the swap. They are written from the catalog just before it, so they carry
-- over whatever has been granted, created or commented since the copy began. None reads a row.

CREATE FUNCTION idgen_private.widen_identity_ddl(
    tbl regclass, seq regclass, col name, identity "char", is_widened boolean
) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s pg_sequence := (SELECT each FROM pg_sequence each WHERE seqrelid = seq);
    type_max bigint := CASE s.seqtypid WHEN 'smallint'::regtype THEN 32767 ELSE 2147483647 END;
BEGIN
    -- As in ALTER SEQUENCE ... AS bigint, a limit that was the old type's becomes the new type's.
    RETURN NEXT format(
        'ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s '
        'MINVALUE %s MAXVALUE %s CACHE %s %sCYCLE);',
        tbl, col, CASE identity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seq, s.seqstart,
        s.seqincrement,
        CASE WHEN is_widened AND s.seqmin = -type_max - 1 THEN -9223372036854775808 ELSE s.seqmin END,
        CASE WHEN is_widened AND s.seqmax = type_max THEN 9223372036854775807 ELSE s.seqmax END,
        s.seqcache, CASE WHEN NOT s.seqcycle THEN 'NO ' END);
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s SET %s;', seq,
                  CASE own.relpersistence WHEN 'u' THEN 'UNLOGGED' ELSE 'LOGGED' END)
    FROM pg_class own, pg_class t
    WHERE own.oid = seq AND t.oid = tbl AND own.relpersistence <> t.relpersistence
      AND current_setting('server_version_num')::integer >= 150000;
    RETURN NEXT format('SELECT setval(%L, state[1], state[2] = 1) '
                       'FROM CAST(current_setting(''idgen_widen.sequence_%s'') AS bigint[]) state;',
                       seq, seq::oid);
    RETURN QUERY SELECT idgen_private.convert_restore_grants('pg_class', seq);
    RETURN QUERY SELECT idgen_private.convert_comments('pg_class', seq);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_identity_ddl IS
    'the statements that make an identity anew, since its sequence cannot leave the old table';

CREATE FUNCTION idgen_private.widen_fittings_ddl(job idgen_private.convert_job, tbl regclass)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s REPLICA IDENTITY %s%s%s%s;', tbl, CASE relreplident
                      WHEN 'f' THEN 'FULL' WHEN 'd' THEN 'DEFAULT'
                      -- An identity whose index has been dropped acts as none.
                      ELSE coalesce('USING INDEX ' || identity, 'NOTHING') END,
                  ', CLUSTER ON ' || clustered,
                  CASE WHEN NOT relrowsecurity THEN ', DISABLE ROW LEVEL SECURITY' END,
                  CASE WHEN relforcerowsecurity THEN ', FORCE ROW LEVEL SECURITY' END)
    FROM pg_class, LATERAL (
        SELECT min(name) FILTER (WHERE indisreplident), min(name) FILTER (WHERE indisclustered)
        FROM pg_index, quote_ident((SELECT relname FROM pg_class WHERE oid = indexrelid)) AS name
        WHERE indrelid = tbl) AS index (identity, clustered)
    WHERE oid = tbl;

    RETURN QUERY
    SELECT idgen_private.widen_as_written(idgen_private.convert_definition(tableoid, oid))
    FROM pg_constraint
    WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated AND conislocal;

    RETURN QUERY
    SELECT format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s;', tbl, attname, value)
    FROM idgen_private.widen_late_defaults(tbl)
    UNION ALL
    SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I;', seq, tbl, attname)
    FROM idgen_private.widen_sequences(tbl) WHERE identity IS NULL
    UNION ALL
    SELECT idgen_private.widen_identity_ddl(tbl, seq, s.attname, identity, EXISTS (
               SELECT FROM unnest(job.columns) c
               WHERE rel = tbl AND c.attname = s.attname AND is_narrow))
    FROM idgen_private.widen_sequences(tbl) s WHERE identity IS NOT NULL;

    RETURN QUERY SELECT idgen_private.convert_restore_grants('pg_class', tbl);

    RETURN QUERY
    SELECT idgen_private.convert_comments(classid, objid)
    FROM (SELECT 'pg_class'::regclass, tbl::oid
          UNION ALL SELECT 'pg_class', indexrelid FROM pg_index WHERE indrelid = tbl
          UNION ALL SELECT tableoid, oid FROM pg_statistic_ext WHERE stxrelid = tbl
          UNION ALL SELECT tableoid, oid FROM pg_constraint
                    WHERE conrelid = tbl AND contype NOT IN ('f', 't')
         ) AS part (classid, objid)
    WHERE EXISTS (SELECT FROM pg_description WHERE classoid = classid AND objoid = objid);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_fittings_ddl IS
    'what a twin gets only when it has taken its table''s place';

CREATE FUNCTION idgen_private.widen_create_ddl(d idgen_private.convert_dependent) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    IF d.classid = 'pg_proc'::regclass THEN
        RETURN QUERY
        SELECT format('%s; ALTER ROUTINE %s OWNER TO %s;', pg_get_functiondef(oid), oid::regprocedure,
                      proowner::regrole)
        FROM pg_proc WHERE oid = d.objid;
        RETURN QUERY SELECT idgen_private.convert_restore_grants(d.classid, d.objid);
    ELSIF d.classid = 'pg_publication_rel'::regclass THEN
        -- Column lists and row filters came with PostgreSQL 15.
        IF current_setting('server_version_num')::integer < 150000 THEN
            RETURN QUERY
            SELECT format('ALTER PUBLICATION %I ADD TABLE %s;', pubname, prrelid::regclass)
            FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE r.oid = d.objid;
            RETURN;
        END IF;
        RETURN QUERY
        SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s%s;', pubname, prrelid::regclass,
                      (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')'
                       FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)),
                      ' WHERE (' || idgen_private.widen_as_written(pg_get_expr(prqual, prrelid)) || ')')
        FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE r.oid = d.objid;
    ELSE
        RETURN NEXT idgen_private.widen_as_written(
            idgen_private.convert_definition(d.classid, d.objid));
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_create_ddl IS
    'the statements that make a dependent anew; NULL for one that follows its original';

CREATE FUNCTION idgen_private.widen_swap_ddl(job idgen_private.convert_job, home name)
RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    early oid[] := ARRAY(SELECT objid FROM idgen_private.widen_early_views(job));
    d idgen_private.convert_dependent;
    tbl regclass;
BEGIN
    RETURN QUERY
    SELECT idgen_private.convert_drop((classid, objid, kind, label, rel, depth))
    FROM unnest(job.dependents) WITH ORDINALITY
    WHERE kind <> 'publication relation'
      AND (kind <> 'trigger' OR (SELECT tgparentid = 0 FROM pg_trigger WHERE oid = objid))
    ORDER BY ordinality DESC;
    RETURN QUERY
    SELECT format(CASE WHEN identity IS NULL THEN 'ALTER SEQUENCE %s OWNED BY NONE;'
                       ELSE 'SELECT set_config(''idgen_widen.sequence_%2$s'', '
                            'ARRAY[last_value, is_called::integer]::text, true) FROM %1$s;' END,
                  seq, seq::oid)
    FROM unnest(job.altered) t, idgen_private.widen_sequences(t);
    RETURN NEXT 'DROP TABLE ' || nullif(array_to_string(job.altered, ', '), '') || ';';

    -- Dropping the index first keeps its name out of the users' schema.
    RETURN QUERY
    SELECT format('ALTER TABLE %s DROP idgen_widen_source;', idgen_private.widen_twin_name(home, t))
    FROM unnest(job.altered) t WHERE coalesce(pg_partition_root(t), t) = t
    UNION ALL
    SELECT format('ALTER TABLE %s SET SCHEMA %s;', idgen_private.widen_twin_name(home, oid),
                  relnamespace::regnamespace)
    FROM pg_class WHERE oid = ANY (job.altered::oid[] || early) AND relkind <> 'i'
    UNION ALL
    SELECT format('ALTER STATISTICS %s_%s.%I SET SCHEMA %s;', home, stxnamespace, stxname,
                  stxnamespace::regnamespace)
    FROM pg_statistic_ext WHERE stxrelid = ANY (job.altered);

    FOREACH tbl IN ARRAY job.altered LOOP
        RETURN QUERY SELECT idgen_private.widen_fittings_ddl(job, tbl);
    END LOOP;
    RETURN QUERY
    SELECT format('ALTER SEQUENCE %s AS bigint%s;', seq,
                  CASE seqmax WHEN 2147483647 THEN ' NO MAXVALUE' END)
    FROM idgen_private.widen_narrow_sequences(job) seq JOIN pg_sequence ON seqrelid = seq;

    FOREACH d IN ARRAY job.dependents LOOP
        CONTINUE WHEN d.kind = 'table constraint';
        IF d.classid <> 'pg_class'::regclass OR d.objid <> ALL (early) THEN
            RETURN QUERY SELECT idgen_private.widen_create_ddl(d);
        END IF;
        IF d.kind LIKE '%view' THEN
            RETURN QUERY SELECT idgen_private.convert_restore_view(d);
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT idgen_private.convert_restore_state(each) FROM unnest(job.dependents) each
    WHERE kind <> 'table constraint';
    RETURN QUERY SELECT statement FROM idgen_private.widen_foreign_keys(job);

    RETURN QUERY
    SELECT idgen_private.convert_recompile(array_agg(oid)) FROM idgen_private.widen_routines(job);
    RETURN QUERY SELECT idgen_private.convert_replan_polls(job);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_swap_ddl IS
    'the statements that put the twins in the place of the tables; some are NULL';
