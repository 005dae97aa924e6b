-- What keeps a narrow column from becoming bigint.

CREATE FUNCTION idgen_private.convert_is_partition_key(c idgen_private.convert_column)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    -- This dependency also exists for a column inside a key expression, which partattrs hides.
    SELECT EXISTS (
        SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.rel AND objsubid = c.attnum
          AND deptype = 'i')
$$;
COMMENT ON FUNCTION idgen_private.convert_is_partition_key IS
    'whether the table is partitioned by the column';

CREATE FUNCTION idgen_private.convert_partition_indexes(c idgen_private.convert_column)
RETURNS SETOF pg_index
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_index
    WHERE indrelid = c.rel AND c.attnum = ANY (indkey)
      AND (SELECT relispartition FROM pg_class WHERE oid = indexrelid)
$$;
COMMENT ON FUNCTION idgen_private.convert_partition_indexes IS
    'the indexes that widening makes anew from the parent''s, forgetting what was particular to '
    'them';

CREATE FUNCTION idgen_private.convert_row_holders(rel regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    pending oid[] := ARRAY(SELECT reltype FROM pg_class WHERE oid = rel);
    holder record;
BEGIN
    WHILE pending <> '{}' LOOP
        FOR holder IN
            SELECT d.classid, d.objid, d.objsubid, r.relkind, r.reltype
            FROM pg_depend d
            LEFT JOIN pg_class r ON d.classid = 'pg_class'::regclass AND r.oid = d.objid
            WHERE d.refclassid = 'pg_type'::regclass AND d.refobjid = pending[1]
              AND (d.classid = 'pg_type'::regclass OR d.objsubid > 0)
        LOOP
            IF holder.classid = 'pg_type'::regclass THEN
                pending := pending || holder.objid;
            ELSIF holder.relkind IN ('v', 'c', 'f') THEN
                pending := pending || holder.reltype;
            ELSE
                RETURN NEXT pg_describe_object(holder.classid, holder.objid, holder.objsubid);
            END IF;
        END LOOP;
        pending := pending[2:];
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_row_holders IS
    'the stored columns that hold whole rows of a table, also inside arrays, domains and other '
    'types';

CREATE FUNCTION idgen_private.convert_column_blockers(c idgen_private.convert_column)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT format('%s is in the partition key, whose type PostgreSQL cannot change', c.label),
           'Copy the rows into a new partitioned table in which this column is bigint.'
    WHERE idgen_private.convert_is_partition_key(c)
    UNION ALL
    SELECT format('%s has the domain type %s, which is too narrow', c.label, atttypid::regtype),
           'Change the column to bigint, or to a domain over bigint.'
    FROM pg_attribute
    WHERE attrelid = c.rel AND attnum = c.attnum AND NOT c.is_inherited
      AND atttypid <> ALL ('{smallint,integer}'::regtype[])
    UNION ALL
    SELECT format('table %s takes its columns from the type %s', c.rel, reloftype::regtype),
           format('Run ALTER TABLE %s NOT OF.', c.rel)
    FROM pg_class
    WHERE oid = c.rel AND reloftype <> 0
    UNION ALL
    SELECT format('%s is computed from %s', label, c.label),
           format('Drop it, and afterwards add it again as %s.', expression)
    FROM idgen_private.convert_generated_columns(c)
    UNION ALL
    SELECT format('%s stores whole rows of %s', holder, c.rel),
           'Drop that column or change its type, to jsonb for example.'
    FROM idgen_private.convert_row_holders(c.rel) holder
    UNION ALL
    -- PostgreSQL swaps only a default operator class for the one of the new type.
    SELECT format('index %s has the operator class %I, which does not take bigint',
                  indexrelid::regclass, opcname),
           'Drop the index, and afterwards create it with the matching class for bigint.'
    FROM pg_index, unnest(indkey::smallint[], indclass::oid[]) AS part(attnum, opclass)
    JOIN pg_opclass o ON o.oid = part.opclass
    WHERE indrelid = c.rel AND part.attnum = c.attnum
      AND NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[])
    UNION ALL
    SELECT format('partition %s would lose its replica identity, the index %s', c.rel,
                  indexrelid::regclass),
           'Set its REPLICA IDENTITY to FULL, and afterwards to the rebuilt index.'
    FROM idgen_private.convert_partition_indexes(c)
    WHERE indisreplident
$$;
COMMENT ON FUNCTION idgen_private.convert_column_blockers IS
    'what in its own table keeps a column narrow';

CREATE FUNCTION idgen_private.convert_type_blockers(columns idgen_private.convert_column[])
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT blocker.* FROM unnest(columns) c, idgen_private.convert_column_blockers(c) blocker
    WHERE c.is_narrow
    UNION ALL
    SELECT format('%s.%I is inherited from each of %s', heir, c.attname,
                  string_agg(c.rel::text, ', ' ORDER BY c.rel)),
           'Take the table from all its parents but one with NO INHERIT, and afterwards give '
           'them back.'
    FROM unnest(columns) c, idgen_private.convert_family(c.rel) heir
    WHERE c.is_narrow AND NOT c.is_inherited
    GROUP BY heir, c.attname
    HAVING count(*) > 1
$$;
COMMENT ON FUNCTION idgen_private.convert_type_blockers IS
    'what makes ALTER COLUMN TYPE fail, dependents apart';
