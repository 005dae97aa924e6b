-- What would let the DDL succeed and then make inserts fail.

CREATE FUNCTION idgen_private.convert_node_blockers(request idgen_private.convert_request)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF request.from_settings THEN
        PERFORM idgen_private.node_from_settings(request.layout);
    END IF;
EXCEPTION WHEN object_not_in_prerequisite_state OR invalid_parameter_value THEN
    RETURN NEXT (format('the settings give no node: %s', SQLERRM),
                 'Pass dc and worker, or set pg_idgen.dc and pg_idgen.worker for every connection.')
                ::idgen_private.convert_finding;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_node_blockers IS
    'why the settings form of the default would fail';

CREATE FUNCTION idgen_private.convert_key_blockers(
    request idgen_private.convert_request, key idgen_private.convert_column
)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    next_id bigint := @extschema@.snowflake_floor(clock_timestamp(), request.layout);
    highest bigint;
BEGIN
    -- Keys from this very layout may rightly be a little ahead of the clock.
    IF idgen_private.convert_layout_of(key.old_default) OPERATOR(@extschema@.=) request.layout
       OR key.is_narrow AND next_id > 2147483647
       OR NOT idgen_private.convert_may_alter(key.rel) THEN
        RETURN;
    END IF;
    IF row_security_active(key.rel) OR NOT has_column_privilege(key.rel, key.attnum, 'SELECT') THEN
        RETURN NEXT (format('row security or a missing SELECT privilege hides keys in %s from %I',
                            key.label, current_user),
                     'Convert as a role that sees every row, or lift FORCE ROW LEVEL SECURITY in '
                     'the same transaction.')
                    ::idgen_private.convert_finding;
        RETURN;
    END IF;

    EXECUTE format('SELECT max(%I) FROM %s', key.attname, key.rel) INTO highest;
    next_id := @extschema@.snowflake_floor(clock_timestamp(), request.layout);
    IF highest >= next_id THEN
        RETURN NEXT (format('%s holds the key %s, and new IDs would start at %s', key.label,
                            highest, next_id),
                     'Pass the layout that made the existing keys, or one with an earlier epoch. '
                     'If their maker''s clock is ahead, stop it and wait for this one to catch up.')
                    ::idgen_private.convert_finding;
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_key_blockers IS
    'whether new IDs could run into existing keys';

CREATE FUNCTION idgen_private.convert_has_home(c idgen_private.convert_column, id bigint)
RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT NOT idgen_private.convert_is_partition_key(c)
        OR NOT idgen_private.convert_may_receive(c, id)
        OR EXISTS (
            SELECT FROM idgen_private.convert_children(c.rel) child,
                        idgen_private.convert_describe_column(child, c.attname, c.is_key) part
            WHERE idgen_private.convert_may_receive(part, id))
$$;
COMMENT ON FUNCTION idgen_private.convert_has_home IS
    'false if a row with the ID reaches this table and no partition of it';

CREATE FUNCTION idgen_private.convert_outward_references(columns idgen_private.convert_column[])
RETURNS TABLE (label text, is_key boolean, target text, target_is_narrow boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT c.label, c.is_key, target.label, target.is_narrow
    FROM unnest(columns) c,
         idgen_private.convert_foreign_keys(c.rel, c.attnum) fk,
         unnest(fk.conkey, fk.confkey) AS pair(referencing, referenced),
         idgen_private.convert_describe_column(
             fk.confrelid, (SELECT attname FROM pg_attribute
                            WHERE attrelid = fk.confrelid AND attnum = referenced),
             false) target
    WHERE fk.conrelid = c.rel AND referencing = c.attnum AND fk.conparentid = 0
      AND target.label NOT IN (SELECT label FROM unnest(columns))
$$;
COMMENT ON FUNCTION idgen_private.convert_outward_references IS
    'the foreign keys from the columns to ones that the conversion does not reach';

CREATE FUNCTION idgen_private.convert_insert_blockers(
    request idgen_private.convert_request, columns idgen_private.convert_column[], first_id bigint
) RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM idgen_private.convert_node_blockers(request)
    UNION ALL
    SELECT blocker.* FROM unnest(columns) c, idgen_private.convert_key_blockers(request, c) blocker
    WHERE c.is_key AND c.rel = request.tbl
    UNION ALL
    SELECT refusal.* FROM unnest(columns) c, idgen_private.convert_refusals(c, first_id) refusal
    WHERE NOT idgen_private.convert_is_routed_heir(c)
    UNION ALL
    SELECT format('no partition of %s takes the ID %s in %I', c.rel, first_id, c.attname),
           'Add one that does; snowflake_floor turns a time into a bound.'
    FROM unnest(columns) c
    WHERE NOT idgen_private.convert_has_home(c, first_id)
    UNION ALL
    SELECT format('%s references %s, where a new ID would be missing', label, target),
           format('Convert %s instead.', target)
    FROM idgen_private.convert_outward_references(columns)
    WHERE is_key
$$;
COMMENT ON FUNCTION idgen_private.convert_insert_blockers IS
    'why rows with new IDs would be refused';
