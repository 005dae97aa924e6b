-- Tries a table's own expressions on a row that holds a new ID, without writing anything.

CREATE FUNCTION idgen_private.convert_refusal(
    condition text, c idgen_private.convert_column, id bigint, widened boolean
)
RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A field of a NULL row, unlike a NULL cast to the type, passes a NOT NULL domain.
    fields text := (
        SELECT string_agg(format('%s AS %I', CASE
            WHEN attnum <> c.attnum THEN format('(NULL::%s).%I', c.rel, attname)
            WHEN widened AND c.is_narrow THEN format('%s::bigint', id)
            ELSE format('%s::%s', id, atttypid::regtype) END, attname), ', ')
        FROM pg_attribute WHERE attrelid = c.rel AND attnum > 0 AND NOT attisdropped);
    holds boolean;
BEGIN
    -- Another role's functions must not get to run with the caller's rights.
    IF NOT idgen_private.convert_may_alter(c.rel) THEN
        RETURN NULL;
    END IF;
    -- NULL stands for "any value" in the other columns, so whatever would give a definite answer
    -- for NULL is made to give none. The server prints each null test in its own parentheses.
    condition := replace(condition, ' IS NOT NULL)', ' IS NOT NULL OR NULL)');
    condition := replace(condition, ' IS NULL)', ' IS NULL AND NULL)');
    condition := replace(condition, 'satisfies_hash_partition(', 'NULL = num_nulls(');
    EXECUTE format('SELECT %s FROM (SELECT %s) AS new_row', condition, fields) INTO holds;
    RETURN CASE WHEN NOT holds THEN 'it is false' END;
EXCEPTION
    WHEN insufficient_privilege THEN
        -- Widening parses the expression anew as the caller; an insert does not.
        RETURN CASE WHEN c.is_narrow THEN SQLERRM END;
    WHEN data_exception OR integrity_constraint_violation OR syntax_error_or_access_rule_violation
         OR raise_exception THEN
        RETURN SQLERRM;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusal IS
    'why a condition fails for a row with this ID in the column; NULL if it may hold';

CREATE FUNCTION idgen_private.convert_may_receive(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_refusal(pg_get_partition_constraintdef(c.rel), c, id, true) IS NULL
$$;
COMMENT ON FUNCTION idgen_private.convert_may_receive IS
    'false for a partition whose bounds exclude the ID';

-- The dependency runs from the generated column itself in PostgreSQL 14, from its default since 15.
CREATE FUNCTION idgen_private.convert_generated_columns(c idgen_private.convert_column)
RETURNS TABLE (label text, expression text, type text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('generated column %s.%I', c.rel, g.attname), pg_get_expr(def.adbin, c.rel),
           format_type(g.atttypid, g.atttypmod)
    FROM pg_attribute g
    JOIN pg_attrdef def ON def.adrelid = c.rel AND def.adnum = g.attnum
    WHERE g.attrelid = c.rel AND g.attgenerated <> '' AND g.attnum <> c.attnum AND EXISTS (
        SELECT FROM idgen_private.convert_users(c.rel, c.attnum) d
        WHERE (d.classid, d.objid, d.objsubid)
              IN (('pg_class'::regclass, c.rel, g.attnum), ('pg_attrdef'::regclass, def.oid, 0)))
$$;
COMMENT ON FUNCTION idgen_private.convert_generated_columns IS
    'the generated columns computed from a column';

CREATE FUNCTION idgen_private.convert_conditions(c idgen_private.convert_column)
RETURNS TABLE (label text, condition text, on_column_alone boolean)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('check constraint %I on %s', conname, c.rel), pg_get_expr(conbin, conrelid),
           conkey = ARRAY[c.attnum]
    FROM pg_constraint
    WHERE conrelid = c.rel AND contype = 'c' AND c.attnum = ANY (conkey) AND conislocal
    UNION ALL
    -- The rest only have to be computable, which num_nulls forces.
    SELECT format('index %s', indexrelid::regclass),
           format('CASE WHEN (%s) IS NOT FALSE THEN num_nulls(%s) >= 0 END',
                  coalesce(pg_get_expr(indpred, indrelid), 'true'),
                  coalesce(pg_get_expr(indexprs, indrelid), '0')),
           false
    FROM pg_index
    WHERE indrelid = c.rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND NOT (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
    UNION ALL
    SELECT label, format('num_nulls((%s)::%s) >= 0', expression, type), false
    FROM idgen_private.convert_generated_columns(c)
    WHERE NOT c.is_narrow
    UNION ALL
    SELECT format('domain %s', atttypid::regtype), format('num_nulls(%I) >= 0', attname), true
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND atttypid <> 'bigint'::regtype
      AND NOT c.is_narrow AND NOT c.is_inherited
$$;
COMMENT ON FUNCTION idgen_private.convert_conditions IS
    'what each value of a column has to pass, as SQL conditions';

CREATE FUNCTION idgen_private.convert_refusals(c idgen_private.convert_column, first_id bigint)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    test record;
    id bigint;
    refusal text;
BEGIN
    FOR test IN SELECT * FROM idgen_private.convert_conditions(c) LOOP
        -- Two in a row, to catch a rule such as "odd keys only".
        FOREACH id IN ARRAY ARRAY[first_id, first_id + 1] LOOP
            refusal := idgen_private.convert_refusal(test.condition, c, id, true);
            CONTINUE WHEN refusal IS NULL OR NOT idgen_private.convert_may_receive(c, id);
            -- What fails for the key 1 as well fails for the NULLs in the other columns.
            CONTINUE WHEN NOT test.on_column_alone
                      AND idgen_private.convert_refusal(test.condition, c, 1, false) IS NOT NULL;
            RETURN NEXT (format('%s refuses the ID %s in %s: %s', test.label, id, c.label, refusal),
                         'Drop it, or change it to take any positive bigint.')
                        ::idgen_private.convert_finding;
            EXIT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_refusals IS
    'the checks, indexes, generated columns and domains that new IDs would break';

CREATE FUNCTION idgen_private.convert_is_routed_heir(c idgen_private.convert_column) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT EXISTS (
        SELECT FROM pg_inherits i
        WHERE i.inhrelid = c.rel AND pg_partition_root(c.rel) IS NULL
          AND (EXISTS (SELECT FROM pg_trigger
                       WHERE tgrelid = i.inhparent AND tgtype & 7 = 7)  -- ROW, BEFORE, INSERT
               OR EXISTS (SELECT FROM pg_rewrite
                          WHERE ev_class = i.inhparent AND ev_type = '3')))  -- ON INSERT
$$;
COMMENT ON FUNCTION idgen_private.convert_is_routed_heir IS
    'whether a trigger or rule on the parent decides which rows this table gets, so that it may '
    'never see a new ID';
