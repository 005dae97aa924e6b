-- Foreign keys come back NOT VALID in the swap, and their rows are checked after it.
--
-- Before PostgreSQL 18, a partitioned table cannot have such a key. So each partition gets its own,
-- and once those are valid, a key on the parent joins them without reading a row.

-- A key to a partitioned table makes one for each partition, under names that the server chooses.
-- So those come last, when the users' own names are taken.
CREATE FUNCTION idgen_private.widen_foreign_keys(job idgen_private.convert_job)
RETURNS TABLE (statement text, later idgen_private.widen_key)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    WITH RECURSIVE tree (oid, top, referenced, level) AS (
        SELECT oid, oid, confrelid, 0 FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
        UNION ALL
        SELECT child.oid, top, referenced, level + 1
        FROM tree JOIN pg_constraint child ON (conparentid, confrelid) = (tree.oid, referenced)
    )
    SELECT CASE WHEN parts IS NULL THEN concat(
               left(add, -1), CASE WHEN convalidated AND NOT is_empty THEN ' NOT VALID' END, '; ',
               (SELECT idgen_private.convert_comments(k.tableoid, oid))) END,
           CASE WHEN convalidated AND NOT is_empty
                THEN (conrelid::regclass::text, conname, parts, obj_description(oid, 'pg_constraint')
                     )::idgen_private.widen_key END
    FROM tree JOIN pg_constraint k USING (oid),
         idgen_private.convert_definition(k.tableoid, oid) AS add,
         LATERAL (SELECT array_agg(conname) FILTER (
                             WHERE current_setting('server_version_num')::integer < 180000),
                         count(*) = 0 AND (SELECT relkind FROM pg_class WHERE oid = k.conrelid) = 'p'
                  FROM pg_constraint WHERE conparentid = k.oid AND confrelid = referenced
                 ) AS below (parts, is_empty)
    ORDER BY pg_partition_root(referenced) IS NOT NULL, top, level DESC, conrelid
$$;
COMMENT ON FUNCTION idgen_private.widen_foreign_keys IS
    'for each foreign key and its partitions, what the swap runs and what is left for later';

-- A partition that has been added since the swap has no key yet, and gets its own first.
CREATE FUNCTION idgen_private.widen_join_keys(
    call idgen_private.widen_call, key idgen_private.widen_key
)
RETURNS idgen_private.widen_key[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    model record;
    newcomer regclass;
BEGIN
    SELECT confrelid, regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', '') AS definition
    INTO model FROM pg_constraint JOIN pg_inherits ON inhrelid = conrelid
    WHERE inhparent = key.tbl::regclass AND contype = 'f' AND conparentid = 0
      AND conname = ANY (key.parts)
    ORDER BY oid LIMIT 1;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = 'no partition has it any more';
    END IF;
    SELECT relid INTO newcomer FROM pg_partition_tree(key.tbl)
    WHERE isleaf AND NOT EXISTS (
        SELECT FROM pg_constraint
        WHERE conrelid = relid AND pg_get_constraintdef(oid) IN (model.definition,
                                                                 model.definition || ' NOT VALID'));

    PERFORM idgen_private.widen_lock(call, ARRAY(
        SELECT idgen_private.convert_family(unnest(ARRAY[model.confrelid, key.tbl::regclass]))
    ), 'ACCESS EXCLUSIVE');
    IF newcomer IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', newcomer, key.name,
                       model.definition);
        RETURN ARRAY[(newcomer::text, key.name, NULL, NULL)::idgen_private.widen_key, key];
    END IF;
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
                   key.tbl::regclass, key.name, model.definition, key.comment);
    RETURN '{}';
END
$$;
COMMENT ON FUNCTION idgen_private.widen_join_keys IS
    'adds the foreign key of a partitioned table, or gives what has to come first';

-- Checking a foreign key stops no reader and no writer.
CREATE FUNCTION idgen_private.widen_validate(INOUT call idgen_private.widen_call)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    work idgen_private.widen_work := call.work;
    key idgen_private.widen_key := work.after_swap[1];
    first idgen_private.widen_key[];
    detail text;
BEGIN
    IF work.after_swap = '{}' THEN
        call.step := 'clean up';
        RETURN;
    END IF;
    BEGIN
        IF key.parts IS NULL THEN
            SET LOCAL lock_timeout = 0;
            EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', key.tbl::regclass, key.name);
        -- After an abort has left a partition's key NOT VALID, joining would read it under the locks.
        ELSIF EXISTS (SELECT FROM pg_partition_tree(key.tbl) JOIN pg_constraint ON conrelid = relid
                      WHERE conname = ANY (key.parts || key.name) AND conparentid = 0
                        AND NOT convalidated)
        THEN
            RAISE undefined_object
                USING MESSAGE = 'only the partitions have it, since one is NOT VALID';
        ELSE
            first := idgen_private.widen_join_keys(call, key);
        END IF;
    EXCEPTION
        WHEN insufficient_privilege THEN
            RAISE;
        WHEN syntax_error_or_access_rule_violation OR invalid_schema_name OR foreign_key_violation THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            IF SQLSTATE = '23503' AND work.phase <> 'aborting' THEN
                RAISE foreign_key_violation USING MESSAGE = SQLERRM, DETAIL = detail,
                    HINT = 'The tables are widened. Fix the rows that break this key.';
            END IF;
            RAISE WARNING 'foreign key % of % is left unfinished: %', key.name, key.tbl, SQLERRM
                USING HINT = 'If it is still needed, add or validate it with ALTER TABLE.';
    END;
    work.after_swap := first || work.after_swap[2:];
    call.work := work;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_validate IS 'finishes the next foreign key';
