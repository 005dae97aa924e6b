-- Which columns will hold the new IDs.
--
-- Each step of a walk is a function that looks one object up by index. Written as joins, a step
-- may scan a whole catalog, and a long chain of tables then costs the square of its length.

CREATE FUNCTION idgen_private.convert_children(parent regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = parent
$$;
COMMENT ON FUNCTION idgen_private.convert_children IS 'the direct partitions or heirs of a table';

CREATE FUNCTION idgen_private.convert_family(root regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE family(rel) AS (
        SELECT root
        UNION
        SELECT child FROM family, idgen_private.convert_children(rel) AS child
    )
    SELECT rel FROM family
$$;
COMMENT ON FUNCTION idgen_private.convert_family IS
    'a table with its partitions or heirs at every level';

CREATE FUNCTION idgen_private.convert_users(rel regclass, attnum smallint) RETURNS SETOF pg_depend
LANGUAGE sql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = rel AND refobjsubid = attnum
$$;
COMMENT ON FUNCTION idgen_private.convert_users IS
    'what depends on a column, or with 0 on a whole relation';

-- pg_constraint has no index on the referenced table, so this goes by way of pg_depend.
CREATE FUNCTION idgen_private.convert_foreign_keys(rel regclass, attnum smallint)
RETURNS SETOF pg_constraint
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT *
    FROM pg_constraint
    WHERE contype = 'f' AND oid = ANY (ARRAY(
        SELECT objid FROM idgen_private.convert_users(rel, attnum)
        WHERE classid = 'pg_constraint'::regclass))
$$;
COMMENT ON FUNCTION idgen_private.convert_foreign_keys IS
    'the foreign keys that have a column at either end';

CREATE FUNCTION idgen_private.convert_describe_column(rel regclass, col name, is_key boolean)
RETURNS SETOF idgen_private.convert_column
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel, a.attnum, a.attname, format('%s.%I', rel, col), is_key,
           idgen_private.convert_base_type(a.atttypid) = ANY ('{smallint,integer}'::regtype[]),
           a.attinhcount > 0,
           (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
            WHERE adrelid = rel AND adnum = a.attnum)
    FROM pg_attribute a
    WHERE a.attrelid = rel AND a.attname = col
$$;
COMMENT ON FUNCTION idgen_private.convert_describe_column IS
    'what the plan needs to know of one column';

CREATE FUNCTION idgen_private.convert_followers(tbl regclass, col name)
RETURNS TABLE (rel regclass, attname name)
LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    this idgen_private.convert_column := idgen_private.convert_describe_column(tbl, col, false);
BEGIN
    RETURN QUERY
    SELECT fk.conrelid::regclass,
           (SELECT a.attname FROM pg_attribute a
            WHERE a.attrelid = fk.conrelid AND a.attnum = pair.referencing)
    FROM idgen_private.convert_foreign_keys(tbl, this.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced)
    WHERE fk.confrelid = tbl AND pair.referenced = this.attnum;

    RETURN QUERY SELECT child, col FROM idgen_private.convert_children(tbl) AS child;

    -- An inherited column changes its type only together with the parent's.
    IF this.is_narrow AND this.is_inherited THEN
        RETURN QUERY
        SELECT parent.rel, col
        FROM pg_inherits i, idgen_private.convert_describe_column(i.inhparent, col, false) parent
        WHERE i.inhrelid = tbl;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_followers IS
    'the columns that must be as wide as the given one';

CREATE FUNCTION idgen_private.convert_columns(request idgen_private.convert_request)
RETURNS idgen_private.convert_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE reached(rel, attname) AS (
        SELECT request.tbl, request.col
        UNION
        SELECT next.* FROM reached, idgen_private.convert_followers(rel, attname) next
    )
    SELECT array_agg(c ORDER BY c.is_key DESC, c.is_inherited, c.rel::text COLLATE "C", c.attnum)
    FROM reached r, idgen_private.convert_describe_column(
        r.rel, r.attname,
        r.attname = request.col AND r.rel IN (SELECT idgen_private.convert_family(request.tbl))) c
$$;
COMMENT ON FUNCTION idgen_private.convert_columns IS
    'the key and all that follows it through foreign keys and inheritance, the key first';

CREATE FUNCTION idgen_private.convert_altered_tables(
    request idgen_private.convert_request, columns idgen_private.convert_column[]
) RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel
    FROM unnest(columns) WITH ORDINALITY c
    WHERE is_narrow OR is_key AND (
        SELECT bool_or(k.old_default IS DISTINCT FROM request.new_default) FROM unnest(columns) k
        WHERE k.is_key)
    GROUP BY rel
    ORDER BY min(ordinality)
$$;
COMMENT ON FUNCTION idgen_private.convert_altered_tables IS
    'the tables that get a new type or default';

CREATE FUNCTION idgen_private.convert_rewritten_tables(columns idgen_private.convert_column[])
RETURNS SETOF regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rel
    FROM unnest(columns) WITH ORDINALITY
    WHERE is_narrow AND (SELECT relkind FROM pg_class WHERE oid = rel) = 'r'
    GROUP BY rel
    ORDER BY min(ordinality)
$$;
COMMENT ON FUNCTION idgen_private.convert_rewritten_tables IS
    'the tables whose rows widening copies';

CREATE FUNCTION idgen_private.convert_rebuilt_foreign_keys(columns idgen_private.convert_column[])
RETURNS SETOF pg_constraint
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT ON (fk.oid) fk.*
    FROM unnest(columns) c, idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
    WHERE c.is_narrow AND fk.conparentid = 0
$$;
COMMENT ON FUNCTION idgen_private.convert_rebuilt_foreign_keys IS
    'the foreign keys that PostgreSQL creates anew, because one of their ends is widened';

CREATE FUNCTION idgen_private.convert_old_sequences(columns idgen_private.convert_column[])
RETURNS TABLE (seq regclass, tie text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH candidate(rel, tie) AS (
        SELECT d.objid, CASE d.deptype WHEN 'i' THEN 'identity' ELSE 'owned' END
        FROM unnest(columns) c, idgen_private.convert_users(c.rel, c.attnum) d
        WHERE c.is_key AND d.classid = 'pg_class'::regclass
        UNION
        SELECT d.refobjid, 'used'
        FROM unnest(columns) c
        JOIN pg_attrdef def ON def.adrelid = c.rel AND def.adnum = c.attnum
        JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = def.oid
        WHERE c.is_key AND d.refclassid = 'pg_class'::regclass
    )
    SELECT rel::regclass, min(tie)  -- the closest tie happens to sort first
    FROM candidate
    WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'S'
    GROUP BY rel
$$;
COMMENT ON FUNCTION idgen_private.convert_old_sequences IS
    'the sequences of the key: its identity, owned by it, or only used by its default';

CREATE FUNCTION idgen_private.convert_sequence_users(
    seq regclass, columns idgen_private.convert_column[]
)
RETURNS SETOF text
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
    FROM idgen_private.convert_users(seq, 0::smallint) d
    LEFT JOIN pg_attrdef def ON d.classid = 'pg_attrdef'::regclass AND def.oid = d.objid
    WHERE d.deptype = 'n'
      AND (def.oid IS NULL OR (def.adrelid, def.adnum) NOT IN (
          SELECT rel::oid, attnum FROM unnest(columns) WHERE is_key))
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_users IS
    'what depends on a sequence, the key''s own default apart';
