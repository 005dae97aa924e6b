-- Finds the dependents that would no longer parse with bigint columns, which the real thing would
-- show only after every table was rewritten. A dry run may create nothing, so each query is parsed
-- under a WITH clause that stands in for the tables and views beneath it. Nothing is read.

CREATE FUNCTION idgen_private.convert_query_of(d idgen_private.convert_dependent) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE
        WHEN d.kind LIKE '%view' THEN rtrim(pg_get_viewdef(d.rel), ';')
        WHEN d.kind = 'index' THEN (
            SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(indexprs, indrelid),
                                                         pg_get_expr(indpred, indrelid)), d.rel)
            FROM pg_index WHERE indexrelid = d.objid AND num_nonnulls(indexprs, indpred) > 0)
        WHEN d.kind = 'policy' THEN (
            SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(polqual, polrelid),
                                                         pg_get_expr(polwithcheck, polrelid)),
                          d.rel)
            FROM pg_policy WHERE oid = d.objid)
        WHEN d.kind = 'trigger' THEN (
            SELECT format('SELECT %s FROM %2$s old, %2$s new',
                          substring(pg_get_triggerdef(oid) FROM ' WHEN (\(.*\)) EXECUTE FUNCTION '),
                          d.rel)
            FROM pg_trigger WHERE oid = d.objid AND tgqual IS NOT NULL AND tgparentid = 0)
    END
$$;
COMMENT ON FUNCTION idgen_private.convert_query_of IS
    'a query with the expressions of a dependent; NULL if it has none, and for a rule';

-- The server prints a relation with its schema, keywords in capitals, and any name that is not in
-- lower case in quotes. So a token's neighbours tell whether it is in FROM, and if it has an alias.
CREATE FUNCTION idgen_private.convert_redirect(query text, changed jsonb) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(space || CASE
        WHEN changed ? token AND before IN ('FROM', 'JOIN', 'ONLY', ',', '(') AND after <> '('
        THEN concat('stand_in_', changed -> token ->> 'oid',
                    CASE WHEN after COLLATE "C" !~ '^[a-z_"]'
                         THEN ' ' || (changed -> token ->> 'name') END)
        ELSE token END, '' ORDER BY place)
    FROM (SELECT place, part[1], part[2], lag(part[2]) OVER text, lead(part[2], 1, '') OVER text
          -- A token is a string, a name with its qualifiers, or any other single character.
          FROM regexp_matches(query, '(\s*)((?:''[^'']*'')+|(?:"[^"]*"|[\w.])+|\S)', 'g')
               WITH ORDINALITY AS match(part, place)
          WINDOW text AS (ORDER BY place)) AS each(place, space, token, before, after)
$$;
COMMENT ON FUNCTION idgen_private.convert_redirect IS
    'a printed query that reads the stand-in of each changed relation, under the relation''s name';

CREATE FUNCTION idgen_private.convert_try(
    d idgen_private.convert_dependent, changed jsonb, widen boolean,
    OUT error text, OUT blind_spot text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    query text := idgen_private.convert_redirect(idgen_private.convert_query_of(d), changed);
    used pg_depend[];
    stand_ins text;
BEGIN
    IF query IS NULL THEN
        RETURN;
    END IF;
    used := ARRAY(
        WITH RECURSIVE beneath AS (
            SELECT * FROM idgen_private.convert_references(d.classid, d.objid)
            UNION
            SELECT r.* FROM beneath b, idgen_private.convert_references('pg_class', b.refobjid) r
            WHERE b.refclassid = 'pg_class'::regclass AND b.refobjid <> d.objid
              AND changed -> b.refobjid::regclass::text -> 'depth' > '0'
        )
        SELECT ROW(beneath.*)::pg_depend FROM beneath);

    SELECT string_agg(format('stand_in_%s AS (%s)', rel::oid, CASE
        WHEN source -> 'depth' > '0'
        THEN idgen_private.convert_redirect(rtrim(pg_get_viewdef(rel), ';'), changed)
        -- System columns come only where they are used, as they spoil a whole row.
        ELSE (SELECT 'SELECT ' || string_agg(format('%s%s AS %I',
                  CASE WHEN attnum < 0 THEN 'NULL::' || atttypid::regtype
                       ELSE format('(NULL::%s).%I', rel, attname) END,
                  CASE WHEN widen AND source -> 'widened' ? attname
                       THEN '::' || idgen_private.convert_wide_type(atttypid) END,
                  attname), ', ' ORDER BY attnum < 0, attnum)
              FROM pg_attribute
              WHERE attrelid = rel AND NOT attisdropped AND (attnum > 0 OR attnum = ANY (attnums)))
        END), ', ' ORDER BY source -> 'depth')
    INTO stand_ins
    FROM (SELECT refobjid::regclass, changed -> refobjid::regclass::text, array_agg(refobjsubid)
          FROM unnest(used) WHERE refclassid = 'pg_class'::regclass AND refobjid <> d.objid
          GROUP BY refobjid) AS each(rel, source, attnums)
    WHERE source IS NOT NULL;

    -- The fields of a table's row type keep their old types here.
    SELECT format('it reads %s through its row type', min(rel)) INTO blind_spot
    FROM unnest(used) u, LATERAL (
        SELECT t.typrelid::regclass::text FROM pg_proc f JOIN pg_type t ON t.oid = f.prorettype
        WHERE u.refclassid = 'pg_proc'::regclass AND f.oid = u.refobjid
        UNION ALL
        SELECT attrelid::regclass::text FROM pg_attribute
        WHERE u.refclassid = 'pg_class'::regclass
          AND (attrelid, attnum) = (u.refobjid, u.refobjsubid)
          AND (strpos(query, ').' || quote_ident(attname)) > 0
               OR strpos(concat(query, stand_ins), 'stand_in_' || attrelid) = 0)
    ) AS typed(rel)
    WHERE changed ? rel
    HAVING count(*) > 0;

    EXECUTE format('SELECT false AND EXISTS (%s SELECT FROM (%s) AS rehearsed)',
                   'WITH ' || stand_ins, query);
EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported OR data_exception THEN
    error := SQLERRM;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_try IS
    'the error in a dependent''s query, before or after widening, and what the trial cannot see';

CREATE FUNCTION idgen_private.convert_rehearse(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, subject text, predicate text, remedy text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    -- Each relation whose columns change, by its printed name. A table has the depth 0.
    changed jsonb := (
        SELECT jsonb_object_agg(rel::text, jsonb_build_object(
            'oid', rel::oid, 'name', (SELECT quote_ident(relname) FROM pg_class WHERE oid = rel),
            'depth', depth, 'widened', widened))
        FROM (SELECT rel, 0, array_agg(attname) FROM unnest(job.columns)
              WHERE is_narrow GROUP BY rel
              UNION ALL
              SELECT rel, depth, NULL FROM unnest(job.dependents) WHERE kind LIKE '%view'
             ) AS each(rel, depth, widened));
    d idgen_private.convert_dependent;
    trial record;
    doubt text;
BEGIN
    FOR d IN SELECT * FROM unnest(job.dependents) WHERE rel IS NOT NULL LOOP
        trial := idgen_private.convert_try(d, changed, widen => true);
        -- A stand-in has no primary key to group by, and its row is a mere record. So an error proves
        -- nothing if it shows with the old types as well, or if the query uses a whole row.
        blocks := CASE WHEN trial.error IS NOT NULL AND idgen_private.convert_query_of(d) !~ '\.\*'
            THEN (idgen_private.convert_try(d, changed, widen => false)).error IS NULL
            ELSE false END;
        doubt := coalesce(trial.error, trial.blind_spot, CASE
            WHEN d.kind = 'rule' THEN 'the actions of a rule cannot be parsed on their own'
            WHEN d.kind = 'index' THEN (
                SELECT format('its operator class %I takes only %s', opcname, opcintype::regtype)
                FROM pg_index JOIN pg_opclass ON pg_opclass.oid = ANY (indclass)
                WHERE indexrelid = d.objid AND (opcintype = 'integer[]'::regtype
                      OR NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[]))
                LIMIT 1) END);
        subject := d.label;
        IF blocks THEN
            predicate := 'would not work with bigint: ' || trial.error;
            remedy := 'Change it or what it calls to take bigint, or drop it and create it again '
                      'afterwards.';
            RETURN NEXT;
        ELSIF doubt IS NOT NULL THEN
            predicate := 'could not be tried with bigint: ' || CASE
                WHEN doubt = trial.error
                THEN 'it needs more of a table than its columns, such as its primary key or row type'
                ELSE doubt END;
            remedy := 'If it fails, the real run does too. Convert a copy of the schema first.';
            RETURN NEXT;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_rehearse IS
    'the dependents that could not be created again after widening, or cannot be judged';
