-- Serial and identity columns that are running out of numbers, and the columns that reference them.

-- pg_sequence_last_value would keep its lock on every sequence until commit. A query's lock goes
-- when its block is rolled back.
CREATE FUNCTION idgen_private.advanced_sequences(sequences oid[], threshold numeric)
RETURNS TABLE (seq oid, reached numeric, seq_type oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    direction numeric;
BEGIN
    FOR seq, seq_type, direction IN
        SELECT seqrelid, seqtypid, sign(seqincrement::numeric) FROM pg_sequence
        WHERE NOT seqcycle AND seqrelid IN (SELECT unnest(sequences))
    LOOP
        BEGIN
            EXECUTE format('SELECT last_value FROM %s', seq::regclass) INTO reached;
            RAISE SQLSTATE 'IDUND';
        EXCEPTION
            WHEN SQLSTATE 'IDUND' THEN
                reached := reached * direction;
                IF reached > threshold THEN
                    RETURN NEXT;
                END IF;
            WHEN lock_not_available OR deadlock_detected THEN
                -- A migration may hold thousands, so only the first gets any patience.
                PERFORM set_config('lock_timeout', '1ms', true);
            WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
                NULL;  -- the caller may not read it, or it has just been dropped
            WHEN feature_not_supported THEN
                NULL;  -- it is another connection's, or it is unlogged and this is a standby
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.advanced_sequences IS
    'those of the sequences that have come further from 0 than the threshold; passes over any that '
    'cycle, are locked or may not be read';

-- Hash joins keep the time in proportion to the catalog, however stale its statistics are.
CREATE FUNCTION idgen_private.check_exhaustion(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH RECURSIVE width (typ, room) AS (
        VALUES ('smallint'::regtype::oid, 32767::numeric), ('integer'::regtype, 2147483647),
               ('bigint'::regtype, 9223372036854775807)
        UNION ALL
        SELECT oid, room FROM width JOIN pg_type ON typbasetype = typ
    ), tie (seq, rel, num, expression) AS (
        SELECT objid, refobjid, refobjsubid::smallint, NULL::pg_node_tree FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refobjsubid > 0 AND deptype = 'i'
        UNION ALL
        SELECT refobjid, adrelid, adnum, adbin FROM pg_depend JOIN pg_attrdef ON oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
          AND refobjsubid = 0
    ), key AS MATERIALIZED (
        SELECT rel, num, attname, expression, reached, seq, seq_type, room AS seq_room
        FROM idgen_private.advanced_sequences(ARRAY(SELECT seq FROM tie), 0.75 * 32767)
        JOIN tie USING (seq)
        JOIN width ON typ = seq_type
        JOIN pg_attribute ON (attrelid, attnum) = (rel, num)
        WHERE attgenerated = ''
    ), reference AS MATERIALIZED (
        SELECT conrelid, unnest(conkey) AS referencing, confrelid, unnest(confkey) AS referenced
        FROM pg_constraint WHERE contype = 'f'
    ), holder (rel, num, key_table, key_column, reached, seq, seq_type, seq_room) AS (
        SELECT rel, num, coalesce(pg_partition_root(rel), rel::regclass), attname, reached, seq,
               seq_type, seq_room
        FROM key
        WHERE (SELECT relkind IN ('r', 'p') AND relnamespace <> ALL (idgen_private.working_schemas())
               FROM pg_class WHERE oid = rel)
          AND (expression IS NULL OR pg_get_expr(expression, 0) ~ '^[(]*nextval[(]')
        UNION
        SELECT conrelid, referencing, key_table, key_column, reached, NULL, NULL, NULL
        FROM holder JOIN reference ON (confrelid, referenced) = (rel, num)
    )
    -- A column that was widened by hand often still has a sequence of its old type.
    SELECT CASE WHEN reached >= least(room, seq_room) THEN 'error' ELSE 'warning' END,
           format('%s.%I', coalesce(pg_partition_root(rel), rel::regclass), attname),
           format('%s has used %s%% of the range of %s',
                  CASE WHEN seq IS NULL
                       THEN format('%s.%I, which it references,', key_table, key_column)
                       ELSE format('its sequence %s', seq::regclass) END,
                  floor(100 * reached / least(room, seq_room)),
                  CASE WHEN seq_room < room THEN seq_type ELSE atttypid END::regtype),
           CASE WHEN least(room, seq_room) <= 2147483647
                THEN format('Run CALL %s(%L, %L).', '@extschema@.id_widen', key_table, key_column)
                ELSE 'Snowflake IDs would start below its keys: number the rows anew, or move to '
                     'UUIDs.' END
    FROM holder JOIN pg_attribute ON (attrelid, attnum) = (rel, num) JOIN width ON typ = atttypid
    WHERE reached > 0.75 * least(room, seq_room)
$$;
COMMENT ON FUNCTION idgen_private.check_exhaustion IS
    'serial and identity columns, and those that reference them, past 75% of their range';
