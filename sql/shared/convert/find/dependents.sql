-- Which objects make PostgreSQL refuse to change the type of a column. It rebuilds a table's
-- indexes, statistics objects and nearly all constraints by itself, so those are not among them.

CREATE FUNCTION idgen_private.convert_whole_object(part_classid oid, part_objid oid)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE WHEN count(*) = 0 THEN part_classid ELSE 'pg_class'::regclass::oid END,
           coalesce(min(ev_class), part_objid)
    FROM pg_rewrite
    WHERE part_classid = 'pg_rewrite'::regclass AND oid = part_objid AND rulename = '_RETURN'
$$;
COMMENT ON FUNCTION idgen_private.convert_whole_object IS
    'the view for the rule that holds its query; any other object as it is';

CREATE FUNCTION idgen_private.convert_readers(c idgen_private.convert_column)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT whole.*
    FROM idgen_private.convert_users(c.rel, c.attnum) d,
         idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE d.classid = ANY (
        '{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
    UNION ALL
    -- A partition's index is dropped with its parent's, while a foreign key still needs it.
    SELECT 'pg_constraint'::regclass::oid, fk.oid
    FROM idgen_private.convert_foreign_keys(c.rel, c.attnum) fk
    WHERE c.is_inherited AND fk.confrelid = c.rel AND fk.conparentid = 0
      AND (SELECT relispartition FROM pg_class WHERE oid = fk.conindid)
$$;
COMMENT ON FUNCTION idgen_private.convert_readers IS 'the objects that pin the type of a column';

CREATE FUNCTION idgen_private.convert_view_users(view_oid oid)
RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT DISTINCT whole.*
    FROM pg_class v
    JOIN pg_type t ON t.oid = v.reltype
    CROSS JOIN LATERAL (
        VALUES ('pg_class'::regclass, v.oid), ('pg_type', t.oid), ('pg_type', t.typarray)
    ) AS part(classid, objid)
    CROSS JOIN LATERAL (
        SELECT * FROM pg_depend
        WHERE refclassid = part.classid AND refobjid = part.objid OFFSET 0) d
    CROSS JOIN idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE v.oid = view_oid AND v.relkind IN ('v', 'm') AND d.deptype <> 'i'
      -- Its own query and column defaults are part of the view.
      AND (whole.classid, whole.objid) <> ('pg_class'::regclass, view_oid)
      AND (d.classid, d.deptype) <> ('pg_attrdef'::regclass, 'a')
$$;
COMMENT ON FUNCTION idgen_private.convert_view_users IS
    'the objects that DROP VIEW would trip over or take along';

CREATE FUNCTION idgen_private.convert_object_users(
    used_classid oid, used_objid oid, of_functions boolean
) RETURNS TABLE (classid oid, objid oid)
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM idgen_private.convert_view_users(used_objid)
    WHERE used_classid = 'pg_class'::regclass
    UNION
    SELECT whole.* FROM pg_depend d, idgen_private.convert_whole_object(d.classid, d.objid) whole
    WHERE of_functions AND used_classid = 'pg_proc'::regclass
      AND (refclassid, refobjid) = (used_classid, used_objid)
$$;
COMMENT ON FUNCTION idgen_private.convert_object_users IS
    'what rests on a view and, if asked for, on a function';

CREATE FUNCTION idgen_private.convert_with_users(classids oid[], objids oid[], of_functions boolean)
RETURNS idgen_private.convert_dependent[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE direct (classid, objid) AS (
        SELECT DISTINCT * FROM unnest(classids, objids)
    ), reached AS (
        SELECT * FROM direct
        UNION
        SELECT next.*
        FROM reached r, idgen_private.convert_object_users(r.classid, r.objid, of_functions) next
        WHERE r.classid = ANY ('{pg_class,pg_proc}'::regclass[])
    ), leveled(classid, objid, depth) AS (
        SELECT *, 1 FROM direct
        UNION
        SELECT next.*, depth + 1
        FROM leveled l, idgen_private.convert_object_users(l.classid, l.objid, of_functions) next
        -- CREATE OR REPLACE can tie views into a circle. Only there does depth pass their number.
        WHERE l.classid = ANY ('{pg_class,pg_proc}'::regclass[])
          AND depth <= (SELECT count(*) FROM reached)
    )
    SELECT ARRAY(
        SELECT (classid, objid, o.type, label, CASE o.type
            WHEN 'view' THEN objid
            WHEN 'materialized view' THEN objid
            WHEN 'index' THEN (
                SELECT indrelid FROM pg_index
                WHERE indexrelid = objid
                  AND (SELECT relkind FROM pg_class WHERE oid = indrelid) = 'm')
            WHEN 'policy' THEN (SELECT polrelid FROM pg_policy WHERE oid = objid)
            WHEN 'trigger' THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
            WHEN 'rule' THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
            WHEN 'table constraint' THEN (SELECT conrelid FROM pg_constraint WHERE oid = objid)
        END, depth)::idgen_private.convert_dependent
        FROM (SELECT classid, objid, max(depth) AS depth FROM leveled GROUP BY 1, 2) AS deepest,
             pg_identify_object(classid, objid, 0) o, pg_describe_object(classid, objid, 0) label
        ORDER BY depth, o.type, o.identity COLLATE "C")
$$;
COMMENT ON FUNCTION idgen_private.convert_with_users IS
    'these objects and all that rests on them, each after what it uses';

CREATE FUNCTION idgen_private.convert_dependents(
    columns idgen_private.convert_column[], foreign_keys oid[], of_wide_too boolean DEFAULT false
) RETURNS idgen_private.convert_dependent[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.convert_with_users(array_agg(classid), array_agg(objid), false)
    FROM (SELECT reader.* FROM unnest(columns) c, idgen_private.convert_readers(c) reader
          WHERE c.is_narrow OR of_wide_too
          UNION ALL
          SELECT 'pg_constraint'::regclass::oid, unnest(foreign_keys)) AS direct
$$;
COMMENT ON FUNCTION idgen_private.convert_dependents IS
    'the given foreign keys, and all that is in the way of widening the columns';
