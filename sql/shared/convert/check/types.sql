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

CREATE FUNCTION idgen_private.convert_type_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT blocker.* FROM unnest(job.columns) c, LATERAL (
        SELECT format('%s has the domain type %s, which is too narrow', c.label, atttypid::regtype),
               'Change the column to bigint, or to a domain over bigint.'
        FROM pg_attribute
        WHERE attrelid = c.rel AND attnum = c.attnum AND NOT c.is_inherited
          AND atttypid <> ALL ('{smallint,integer,smallint[],integer[]}'::regtype[])
        UNION ALL
        SELECT format('table %s takes its columns from the type %s', c.rel, reloftype::regtype),
               format('Run ALTER TABLE %s NOT OF.', c.rel)
        FROM pg_class WHERE oid = c.rel AND reloftype <> 0
        UNION ALL
        SELECT format('%s is computed from %s', g.label, c.label),
               format('Drop it, and afterwards add it again as %s.', expression)
        FROM idgen_private.convert_generated_columns(c) g
        UNION ALL (
            -- Rows may also be stored inside arrays, domains and other types.
            WITH RECURSIVE holder(typ, stored) AS (
                SELECT reltype, NULL FROM pg_class WHERE oid = c.rel
                UNION
                SELECT CASE WHEN r.relkind IS NULL THEN d.objid
                            WHEN r.relkind IN ('v', 'c', 'f') THEN r.reltype END,
                       CASE WHEN r.relkind NOT IN ('v', 'c', 'f')
                            THEN pg_describe_object(d.classid, d.objid, d.objsubid) END
                FROM holder, LATERAL (
                    SELECT * FROM pg_depend
                    WHERE refclassid = 'pg_type'::regclass AND refobjid = typ
                      AND (classid = 'pg_type'::regclass OR objsubid > 0) OFFSET 0) d
                LEFT JOIN LATERAL (SELECT relkind, reltype FROM pg_class
                                   WHERE d.objsubid > 0 AND oid = d.objid OFFSET 0) r ON true
            )
            SELECT format('%s stores whole rows of %s', stored, c.rel),
                   'Drop that column or change its type, to jsonb for example.'
            FROM holder WHERE stored IS NOT NULL)
        UNION ALL
        -- PostgreSQL swaps only a default operator class for the one of the new type.
        SELECT format('index %s has the operator class %I, which does not take bigint',
                      indexrelid::regclass, opcname),
               'Drop the index, and afterwards create it with the matching class for bigint.'
        FROM pg_index, unnest(indkey::smallint[], indclass::oid[]) AS part(attnum, opclass)
        JOIN pg_opclass o ON o.oid = part.opclass
        WHERE indrelid = c.rel AND part.attnum = c.attnum
          AND NOT opcdefault AND opcintype = ANY ('{smallint,integer}'::regtype[])
        OFFSET 0
    ) AS blocker
    WHERE c.is_narrow
$$;
COMMENT ON FUNCTION idgen_private.convert_type_blockers IS
    'what makes ALTER COLUMN fail, dependents apart';

CREATE FUNCTION idgen_private.convert_in_place_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT blocker.* FROM unnest(job.columns) c, LATERAL (
        SELECT format('%s is in the partition key, whose type PostgreSQL cannot change', c.label),
               'Widen the key with id_widen first, which copies the rows into a new table.'
        WHERE idgen_private.convert_is_partition_key(c)
        UNION ALL
        SELECT format('partition %s would lose its replica identity, the index %s', c.rel,
                      indexrelid::regclass),
               'Set its REPLICA IDENTITY to FULL, and afterwards to the rebuilt index.'
        FROM idgen_private.convert_partition_indexes(c) WHERE indisreplident
        UNION ALL
        -- The fault of PostgreSQL 18 that convert_not_null_ddl avoids, which it cannot do here.
        SELECT format('partition %s has a NOT NULL constraint of its own, %I, which PostgreSQL '
                      'cannot rebuild', c.rel, own.conname),
               'Detach the partition and attach it again, which makes the constraint inherited.'
        FROM pg_constraint own
        WHERE own.conrelid = c.rel AND own.contype = 'n' AND own.conkey = ARRAY[c.attnum]
          AND own.conislocal AND own.coninhcount > 0 AND pg_partition_root(c.rel) IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_constraint
                          WHERE conrelid = pg_partition_root(c.rel) AND conname = own.conname)
        OFFSET 0
    ) AS blocker
    WHERE c.is_narrow
    UNION ALL
    SELECT format('%s.%I is inherited from each of %s', child, c.attname,
                  string_agg(c.rel::text, ', ' ORDER BY c.rel)),
           'Take the table from all its parents but one with NO INHERIT, and afterwards give '
           'them back.'
    FROM unnest(job.columns) c, idgen_private.convert_family(c.rel) child
    WHERE c.is_narrow AND NOT c.is_inherited
    GROUP BY child, c.attname
    HAVING count(*) > 1
    UNION ALL
    SELECT format('%s uses sequence %s, which is dropped with the identity', other, seq),
           'Give it a sequence of its own.'
    FROM unnest(job.sequences), unnest(other_users) other WHERE tie = 'identity'
$$;
COMMENT ON FUNCTION idgen_private.convert_in_place_blockers IS
    'what stops a conversion, but not id_widen, which makes a new table';
