-- What would let the DDL succeed, and then make inserts fail or keys repeat.

CREATE FUNCTION idgen_private.convert_outward_references(job idgen_private.convert_job)
RETURNS TABLE (
    label text, is_key boolean, target text, target_is_narrow boolean, is_reached boolean
)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT c.label, c.is_key, target.label, target.is_narrow,
           target.label IN (SELECT label FROM unnest(job.columns))
    FROM unnest(job.columns) c,
         idgen_private.convert_foreign_keys(c.rel, c.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced),
         idgen_private.convert_describe_column(
             fk.confrelid, (SELECT attname FROM pg_attribute
                            WHERE attrelid = fk.confrelid AND attnum = referenced)) target
    WHERE fk.conrelid = c.rel AND referencing = c.attnum AND fk.conparentid = 0
$$;
COMMENT ON FUNCTION idgen_private.convert_outward_references IS
    'the foreign keys from the columns, and whether the conversion reaches their targets too';

CREATE FUNCTION idgen_private.convert_insert_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    key idgen_private.convert_column;
    highest bigint;
    next_id bigint;
BEGIN
    BEGIN
        PERFORM idgen_private.node_from_settings(job.layout) WHERE job.from_settings;
    EXCEPTION WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
        RETURN QUERY
        SELECT format('the settings give no node: %s', SQLERRM),
               'Pass dc and worker, or set pg_idgen.dc and pg_idgen.worker for every connection.';
    END;

    RETURN QUERY
    SELECT format('no partition of %s takes the ID %s in %I', c.rel, job.first_id, c.attname),
           'Add one that does; snowflake_floor turns a time into a bound.'
    FROM unnest(job.columns) c
    WHERE CASE WHEN idgen_private.convert_is_partition_key(c)
        THEN idgen_private.convert_may_receive(c, job.first_id) AND NOT EXISTS (
            SELECT FROM pg_inherits, idgen_private.convert_describe_column(inhrelid, c.attname) part
            WHERE inhparent = c.rel AND idgen_private.convert_may_receive(part, job.first_id)) END
    UNION ALL
    SELECT format('%s references %s, where a new ID would be missing', label, target),
           format('Convert %s instead.', target)
    FROM idgen_private.convert_outward_references(job) WHERE is_key AND NOT is_reached;

    -- Keys from this very layout may rightly be a little ahead of the clock.
    FOR key IN
        SELECT * FROM unnest(job.columns)
        WHERE is_root AND (old_layout OPERATOR(@extschema@.=) job.layout) IS NOT TRUE
          AND NOT (is_narrow AND job.first_id > 2147483647) AND idgen_private.convert_may_alter(rel)
    LOOP
        IF row_security_active(key.rel)
           OR NOT has_column_privilege(key.rel, key.attnum, 'SELECT') THEN
            RETURN QUERY
            SELECT format('row security or a missing SELECT privilege hides keys in %s from %I',
                          key.label, current_user),
                   'Convert as a role that sees every row, or lift FORCE ROW LEVEL SECURITY in the '
                   'same transaction.';
            CONTINUE;
        END IF;
        EXECUTE format('SELECT max(%I) FROM %s', key.attname, key.rel) INTO highest;
        next_id := @extschema@.snowflake_floor(clock_timestamp(), job.layout);
        RETURN QUERY
        SELECT format('%s holds the key %s, and new IDs would start at %s',
                      key.label, highest, next_id),
               'Pass the layout that made the existing keys, or one with an earlier epoch. '
               'If their maker''s clock is ahead, stop it and wait for this one to catch up.'
        WHERE highest >= next_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_insert_blockers IS
    'why rows with new IDs would be refused, or could run into existing keys';
