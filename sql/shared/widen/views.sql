-- A materialized view cannot be filled while writers wait. So it gets a twin too, over the tables'
-- twins, as do the views that it reads.

CREATE FUNCTION idgen_private.widen_early_views(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_dependent
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE early (classid, objid) AS (
        SELECT classid::oid, objid FROM unnest(job.dependents) d
        WHERE idgen_private.convert_is_refilled(d)
        UNION
        SELECT refclassid, refobjid
        FROM early e, idgen_private.convert_references(e.classid, e.objid)
        WHERE (refclassid, refobjid) IN (SELECT d.classid::oid, d.objid FROM unnest(job.dependents) d)
    )
    SELECT d.* FROM unnest(job.dependents) d
    WHERE (classid::oid, objid) IN (TABLE early)
       OR kind = 'index' AND ('pg_class'::regclass::oid, rel::oid) IN (TABLE early)
$$;
COMMENT ON FUNCTION idgen_private.widen_early_views IS
    'the populated materialized views, their indexes, and the dependents that they read';

CREATE FUNCTION idgen_private.widen_view_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s cannot serve to fill a materialized view before the swap: %s', label, obstacle),
           'Empty that with REFRESH MATERIALIZED VIEW ... WITH NO DATA, and refresh it afterwards.'
    FROM idgen_private.widen_early_views(job) d, LATERAL (
        SELECT 'it depends on a table that is replaced' WHERE classid = 'pg_proc'::regclass
        UNION
        SELECT 'it reads a whole row, and a twin''s has one more column' FROM pg_rewrite
        WHERE kind LIKE '%view' AND ev_class = objid AND ev_action::text ~ ':varattno 0 '
        UNION
        SELECT format('it has the constant %L::regclass', tbl) FROM unnest(job.altered) tbl
        WHERE strpos(idgen_private.convert_definition(classid, objid), format('%L::regclass', tbl)) > 0
        UNION
        -- A twin has no grants and no policies.
        SELECT format('its owner does not read %s as the owner of that', t.oid::regclass)
        FROM idgen_private.convert_references(classid, objid) r, pg_class t, pg_class v
        WHERE r.refclassid = t.tableoid AND t.oid = r.refobjid AND v.oid = d.rel
          AND (t.oid = ANY (job.altered) OR t.oid IN (SELECT rel::oid FROM unnest(job.dependents)
                                                      WHERE kind LIKE '%view'))
          AND (t.relforcerowsecurity OR NOT pg_has_role(v.relowner, t.relowner, 'USAGE'))
    ) AS found (obstacle)
$$;
COMMENT ON FUNCTION idgen_private.widen_view_blockers IS
    'the materialized views that would get other rows from the twins than from the tables';

CREATE FUNCTION idgen_private.widen_over_twins(ddl text, home name, relations regclass[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- A token is a string, a name with its qualifiers, or any other single character.
    SELECT string_agg(coalesce(idgen_private.widen_twin_name(home, rel), token[1]), '' ORDER BY place)
    FROM regexp_matches(ddl, '(?:''[^'']*'')+|(?:"[^"]*"|[\w.])+|.', 'g')
         WITH ORDINALITY AS match (token, place)
    LEFT JOIN unnest(relations) rel ON rel::text = token[1]
$$;
COMMENT ON FUNCTION idgen_private.widen_over_twins IS 'printed DDL that names the relations'' twins';

CREATE FUNCTION idgen_private.widen_view_ddl(job idgen_private.convert_job, home name)
RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    early idgen_private.convert_dependent[] :=
        ARRAY(SELECT d FROM idgen_private.widen_early_views(job) d);
    twinned regclass[] := job.altered || ARRAY(SELECT rel FROM unnest(early) WHERE kind <> 'index');
    d idgen_private.convert_dependent;
    twin text;
BEGIN
    FOREACH d IN ARRAY early LOOP
        IF d.kind = 'index' THEN
            RETURN NEXT idgen_private.widen_index_ddl(home, d.objid)
                || '; SET LOCAL default_tablespace = ''''';
            CONTINUE;
        END IF;
        twin := idgen_private.widen_twin_name(home, d.rel);
        RETURN NEXT idgen_private.widen_over_twins(idgen_private.widen_as_written(
            idgen_private.convert_definition(d.classid, d.objid)), home, twinned);
        RETURN NEXT format('ALTER TABLE %s OWNER TO %s; '
                           'SELECT idgen_private.widen_close(''pg_class'', %1$L::regclass)', twin,
                           (SELECT relowner::regrole FROM pg_class WHERE oid = d.rel));
        IF idgen_private.convert_is_refilled(d) THEN
            RETURN NEXT 'REFRESH MATERIALIZED VIEW ' || twin;
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT 'ANALYZE ' || idgen_private.widen_twin_name(home, e.rel) FROM unnest(early) e
    WHERE e.kind = 'materialized view';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_view_ddl IS
    'the statements that make and fill the views'' twins';

CREATE FUNCTION idgen_private.widen_drop_relations(home name, kinds "char"[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    FOREACH command IN ARRAY ARRAY(
        SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW'
                      WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END, oid::regclass)
        FROM pg_class
        WHERE relkind = ANY (kinds) AND relnamespace IN (SELECT idgen_private.widen_schemas(home)::oid)
          AND (relnamespace, relname) <> (home::regnamespace, 'state'))
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drop_relations IS 'drops the working relations of some kinds';
