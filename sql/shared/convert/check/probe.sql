-- Tries a table's own expressions on a row that holds a new ID, without writing anything.

CREATE FUNCTION idgen_private.convert_refusal(
    condition text, c idgen_private.convert_column, id bigint, widened smallint[],
    OUT reason text, OUT state text
)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A field of a NULL row, unlike a NULL cast to the type, passes a NOT NULL domain.
    fields text := (
        SELECT string_agg(format('%s%s AS %I',
            CASE attnum WHEN c.attnum THEN format(CASE wide WHEN 'bigint' THEN '%s' ELSE 'ARRAY[%s]' END, id)
                        ELSE format('(NULL::%s).%I', c.rel, attname) END,
            CASE WHEN attnum = ANY (widened) THEN '::' || wide
                 WHEN attnum = c.attnum THEN '::' || atttypid::regtype END, attname), ', ')
        FROM pg_attribute, idgen_private.convert_wide_type(atttypid) wide
        WHERE attrelid = c.rel AND attnum > 0 AND NOT attisdropped);
    holds boolean;
BEGIN
    -- Another role's functions must not get to run with the caller's rights.
    IF NOT idgen_private.convert_may_alter(c.rel) THEN
        RETURN;
    END IF;
    -- NULL stands for "any value" in the other columns, so whatever would give a definite answer
    -- for NULL is made to give none. The server prints each null test in its own parentheses.
    condition := replace(condition, ' IS NOT NULL)', ' IS NOT NULL OR NULL)');
    condition := replace(condition, ' IS NULL)', ' IS NULL AND NULL)');
    condition := replace(condition, 'satisfies_hash_partition(', 'NULL = num_nulls(');
    EXECUTE format('SELECT %s FROM (SELECT %s) AS new_row', condition, fields) INTO holds;
    reason := CASE WHEN NOT holds THEN 'it is false' END;
EXCEPTION
    WHEN data_exception OR integrity_constraint_violation OR syntax_error_or_access_rule_violation
         OR raise_exception THEN
        -- Widening parses the expression anew with the caller's privileges; an insert does not.
        reason := CASE WHEN SQLSTATE <> '42501' OR c.is_narrow THEN SQLERRM END;
        state := SQLSTATE;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusal IS
    'why a condition fails for a row with this ID in the column; NULL if it may hold';

CREATE FUNCTION idgen_private.convert_may_receive(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT reason IS NULL
    FROM idgen_private.convert_refusal(pg_get_partition_constraintdef(c.rel), c, id,
                                       ARRAY[c.attnum])
$$;
COMMENT ON FUNCTION idgen_private.convert_may_receive IS
    'false for a partition whose bounds exclude the ID';

CREATE FUNCTION idgen_private.convert_conditions(c idgen_private.convert_column)
RETURNS TABLE (label text, condition text, on_column_alone boolean, meets_old_rows boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('check constraint %I on %s', conname, c.rel), pg_get_expr(conbin, conrelid),
           conkey = ARRAY[c.attnum], convalidated
    FROM pg_constraint
    WHERE conrelid = c.rel AND contype = 'c' AND c.attnum = ANY (conkey) AND conislocal
    UNION ALL
    -- The rest only have to be computable, which num_nulls forces.
    SELECT format('index %s', indexrelid::regclass),
           format('CASE WHEN (%s) IS NOT FALSE THEN num_nulls(%s) >= 0 END',
                  coalesce(pg_get_expr(indpred, indrelid), 'true'),
                  coalesce(pg_get_expr(indexprs, indrelid), '0')),
           false, true
    FROM pg_index
    WHERE indrelid = c.rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
    UNION ALL
    SELECT pg_describe_object(classid, objid, 0), format('num_nulls(%s) >= 0', expression),
           false, true
    FROM idgen_private.convert_users(c.rel, c.attnum),
         unnest(pg_get_statisticsobjdef_expressions(objid)) expression
    WHERE classid = 'pg_statistic_ext'::regclass
    UNION ALL
    SELECT label, format('num_nulls((%s)::%s) >= 0', expression, type), false, false
    FROM idgen_private.convert_generated_columns(c)
    WHERE NOT c.is_narrow
    UNION ALL
    SELECT format('domain %s', atttypid::regtype), format('num_nulls(%I) >= 0', attname),
           true, false
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND atttypid <> ALL ('{bigint,bigint[]}'::regtype[])
      AND NOT c.is_narrow AND NOT c.is_inherited
$$;
COMMENT ON FUNCTION idgen_private.convert_conditions IS
    'what each value of a column has to pass, as SQL conditions';

CREATE FUNCTION idgen_private.convert_probe(job idgen_private.convert_job)
RETURNS TABLE (blocks boolean, problem text, remedy text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    test record;
    id bigint;
    refusal record;
    baseline text;
    stops_widening boolean;
BEGIN
    FOR test IN
        SELECT c, widened, condition.*
        FROM (SELECT c, array_remove(array_agg(CASE WHEN c.is_narrow THEN c.attnum END)
                                     OVER (PARTITION BY c.rel), NULL) AS widened
              FROM unnest(job.columns) c) AS each, idgen_private.convert_conditions(c) condition
    LOOP
        -- Two in a row, to catch a rule such as "odd keys only".
        FOREACH id IN ARRAY ARRAY[job.first_id, job.first_id + 1] LOOP
            refusal := idgen_private.convert_refusal(test.condition, test.c, id, test.widened);
            CONTINUE WHEN refusal.reason IS NULL;
            -- What fails for the key 1 as well may fail for the NULLs in the other columns.
            baseline := (idgen_private.convert_refusal(test.condition, test.c, 1, '{}')).reason;
            stops_widening := refusal.state = '42501'
                OR refusal.state LIKE '42%' AND refusal.reason IS DISTINCT FROM baseline;
            problem := format('%s refuses the ID %s in %s: %s', test.label, id, (test.c).label,
                              refusal.reason);
            remedy := 'Drop it, or change it to take any positive bigint.';
            blocks := stops_widening OR job.new_default IS NOT NULL;

            IF stops_widening THEN
                NULL;  -- it no longer parses, whichever rows the table gets
            ELSIF refusal.state LIKE '42%' AND (test.c).is_narrow AND NOT test.on_column_alone THEN
                blocks := false;
                problem := format('%s could not be tried with bigint: %s', test.label, baseline);
                remedy := 'If it fails, the real run does too. Convert a copy of the schema first.';
            ELSIF baseline IS NOT NULL AND NOT test.on_column_alone
                  OR NOT idgen_private.convert_may_receive(test.c, id) THEN
                CONTINUE;
            -- A BEFORE INSERT row trigger or a rule on the parent decides which rows a child table
            -- gets.
            ELSIF pg_partition_root((test.c).rel) IS NULL AND EXISTS (
                SELECT FROM pg_inherits
                WHERE inhrelid = (test.c).rel
                  AND (EXISTS (SELECT FROM pg_trigger WHERE tgrelid = inhparent AND tgtype & 7 = 7)
                       OR EXISTS (SELECT FROM pg_rewrite
                                  WHERE ev_class = inhparent AND ev_type = '3'))
            ) THEN
                blocks := false;
                remedy := 'Make sure that the parent routes new IDs to another table.';
            END IF;
            RETURN NEXT;
            EXIT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_probe IS
    'the checks, indexes, statistics, generated columns and domains that new IDs would break';

-- A strict function is not called for the NULLs of the row above, and only a call shows whether the
-- names in its body are found under the conversion's search_path.
CREATE FUNCTION idgen_private.convert_path_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    test record;
    source regclass;
BEGIN
    FOR test IN
        SELECT DISTINCT c.rel, condition.label, condition.condition
        FROM unnest(job.columns) c, idgen_private.convert_conditions(c) condition
        WHERE c.is_narrow AND meets_old_rows AND idgen_private.convert_may_alter(c.rel)
    LOOP
        -- Foreign servers are left in peace, and a policy could fail for reasons of its own.
        SELECT oid INTO source FROM pg_class
        WHERE oid = ANY (ARRAY(SELECT idgen_private.convert_family(test.rel)))
          -- A partition has its parent's indexes too, and a child table only its checks.
          AND (oid = test.rel OR relispartition OR starts_with(test.label, 'check'))
          AND relkind = 'r' AND NOT row_security_active(oid)
        ORDER BY pg_relation_size(oid) DESC LIMIT 1;
        CONTINUE WHEN NOT FOUND;
        BEGIN
            -- An expression on the whole row calls it by the table's name.
            EXECUTE format('SELECT count(x) FROM (SELECT %s FROM ONLY %s AS %I LIMIT 1000) s(x)',
                           test.condition, source,
                           (SELECT relname FROM pg_class WHERE oid = test.rel));
        EXCEPTION
            WHEN undefined_function OR undefined_table OR undefined_object THEN
                RETURN NEXT (format('%s fails under the conversion''s search_path: %s', test.label,
                                    SQLERRM),
                             'Give its functions their own, with ALTER FUNCTION ... SET '
                             'search_path.'::text);
            WHEN data_exception OR integrity_constraint_violation OR raise_exception
                 OR syntax_error_or_access_rule_violation THEN
                NULL;  -- the row with a new ID is what judges these
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_path_blockers IS
    'the checks and indexes whose functions rely on search_path, as some present rows show';
