-- Which columns will hold the new IDs, and which sequences have filled them so far.

CREATE FUNCTION idgen_private.convert_describe_column(
    rel regclass, col name, is_key boolean DEFAULT false, is_root boolean DEFAULT false
) RETURNS SETOF idgen_private.convert_column
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel, a.attnum, a.attname, format('%s.%I', rel, col), is_key, is_root,
           a.atttypid <> 'bigint'::regtype AND idgen_private.convert_is_narrow(a.atttypid),
           a.attinhcount > 0, old_default, NULL::@extschema@.snowflake_layout
    FROM pg_attribute a
    LEFT JOIN LATERAL (SELECT pg_get_expr(adbin, adrelid) AS old_default FROM pg_attrdef
                       WHERE adrelid = rel AND adnum = a.attnum) AS def ON true
    WHERE a.attrelid = rel AND a.attname = col
$$;
COMMENT ON FUNCTION idgen_private.convert_describe_column IS 'what the catalog says of one column';

CREATE FUNCTION idgen_private.convert_followers(tbl regclass, col name)
RETURNS TABLE (rel regclass, attname name)
LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    this idgen_private.convert_column := idgen_private.convert_describe_column(tbl, col);
BEGIN
    RETURN QUERY
    SELECT fk.conrelid::regclass,
           (SELECT a.attname FROM pg_attribute a
            WHERE a.attrelid = fk.conrelid AND a.attnum = pair.referencing)
    FROM idgen_private.convert_foreign_keys(tbl, this.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced)
    WHERE fk.confrelid = tbl AND pair.referenced = this.attnum
    UNION ALL
    SELECT inhrelid::regclass, col FROM pg_inherits WHERE inhparent = tbl
    UNION ALL
    -- An inherited column changes its type only together with the parent's.
    SELECT parent.rel, col
    FROM pg_inherits i, idgen_private.convert_describe_column(i.inhparent, col) parent
    WHERE i.inhrelid = tbl AND this.is_narrow AND this.is_inherited;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_followers IS
    'the columns that must be as wide as the given one';

CREATE FUNCTION idgen_private.convert_columns(
    tables regclass[], keys name[], also_tables regclass[], also_columns name[]
) RETURNS idgen_private.convert_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE reached(rel, attname) AS (
        SELECT * FROM unnest(tables || also_tables, keys || also_columns)
        UNION
        SELECT next.* FROM reached, idgen_private.convert_followers(rel, attname) next
    ), marked AS (
        SELECT rel, attname, count(named) > 0 AS is_key, bool_and(named = rel) IS TRUE AS is_root
        FROM (SELECT child, key, tbl
              FROM unnest(tables, keys) AS given(tbl, key), idgen_private.convert_family(tbl) child
              UNION ALL
              SELECT rel, attname, NULL FROM reached) AS each(rel, attname, named)
        GROUP BY rel, attname
    )
    SELECT ARRAY(
        SELECT (c.rel, c.attnum, c.attname, c.label, c.is_key, c.is_root, c.is_narrow,
                c.is_inherited, c.old_default,
                CASE WHEN c.is_key AND NOT starts_with(coalesce(c.old_default, ''), 'nextval(')
                     THEN (SELECT k.layout FROM idgen_private.key_defaults(c.rel) k
                           WHERE k.col = c.attname AND k.is_whole) END
               )::idgen_private.convert_column
        FROM marked m,
             idgen_private.convert_describe_column(m.rel, m.attname, m.is_key, m.is_root) c
        ORDER BY c.is_key DESC, c.is_inherited, c.rel::text COLLATE "C", c.attnum)
$$;
COMMENT ON FUNCTION idgen_private.convert_columns IS
    'the keys, the columns of also, and all that follows them through foreign keys and inheritance';

CREATE FUNCTION idgen_private.convert_sequences_of(c idgen_private.convert_column)
RETURNS TABLE (seq regclass, tie text)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT rel::regclass, min(tie)  -- the closest tie happens to sort first
    FROM (SELECT objid, CASE deptype WHEN 'i' THEN 'identity' ELSE 'owned' END
          FROM idgen_private.convert_users(c.rel, c.attnum) WHERE classid = 'pg_class'::regclass
          UNION ALL
          SELECT refobjid, 'used'
          FROM pg_attrdef def, idgen_private.convert_references(def.tableoid, def.oid)
          WHERE adrelid = c.rel AND adnum = c.attnum AND refclassid = 'pg_class'::regclass
         ) AS candidate(rel, tie)
    WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'S'
    GROUP BY rel
$$;
COMMENT ON FUNCTION idgen_private.convert_sequences_of IS 'the sequences of a column';

CREATE FUNCTION idgen_private.convert_sequences(
    columns idgen_private.convert_column[], dropped_triggers oid[] DEFAULT '{}'
) RETURNS idgen_private.convert_sequence[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT (seq, tie, in_citus, in_citus AND is_narrow AND tie = 'owned', ARRAY(
            SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
            FROM idgen_private.convert_users(seq, 0::smallint) d
            WHERE d.deptype = 'n'
              AND (d.classid <> 'pg_attrdef'::regclass OR d.objid <> ALL (defaults))
              AND (d.classid <> 'pg_trigger'::regclass OR d.objid <> ALL (dropped_triggers))
        ))::idgen_private.convert_sequence
        FROM (SELECT seq, min(tie), bool_or(idgen_private.convert_in_citus(c.rel)),
                     bool_or(c.is_narrow),
                     array_agg((SELECT oid FROM pg_attrdef
                                WHERE adrelid = c.rel AND adnum = c.attnum))
              FROM unnest(columns) c, idgen_private.convert_sequences_of(c)
              WHERE c.is_key GROUP BY seq) AS old(seq, tie, in_citus, is_narrow, all_defaults),
             array_remove(all_defaults, NULL) AS defaults
        ORDER BY seq)
$$;
COMMENT ON FUNCTION idgen_private.convert_sequences IS 'the sequences of the keys among the columns';
