-- The only place where snowflake_check() reads users' tables: one descent of one index each.

-- The planner is left no other way than an index that gives the order. Row security is made to
-- raise an error, since a policy would run its owner's code and could filter any number of rows.
CREATE FUNCTION idgen_private.greatest_keys(
    columns idgen_private.check_column[], floors bigint[]
) RETURNS TABLE (place bigint, key bigint)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_sort = off
SET max_parallel_workers_per_gather = 0
SET row_security = off
SET lock_timeout = '200ms'
AS $$
DECLARE
    bigint_order CONSTANT oid := (
        SELECT opclass.oid FROM pg_opclass opclass JOIN pg_am ON pg_am.oid = opcmethod
        WHERE amname = 'btree' AND opcintype = 'bigint'::regtype AND opcdefault);
    oldest_transaction CONSTANT xid := pg_snapshot_xmin(pg_current_snapshot())::xid;
    probe record;
BEGIN
    FOR probe IN
        SELECT ordinality, tbl, col, nulls
        FROM unnest(columns) WITH ORDINALITY, LATERAL (
            -- The two bits of indoption are DESC and NULLS FIRST. The planner passes over an index
            -- with indcheckxmin until every transaction from before it has ended.
            SELECT CASE WHEN indoption[0] IN (0, 3) THEN 'FIRST' ELSE 'LAST' END AS nulls
            FROM pg_index
            WHERE indrelid = tbl AND indkey[0] = attnum AND indclass[0] = bigint_order
              AND indisvalid AND indpred IS NULL
              AND (NOT indcheckxmin OR age(xmin) > age(oldest_transaction))
            LIMIT 1) AS index
    LOOP
        BEGIN
            key := NULL;
            -- Planning is most of the cost, and an empty or partitioned table needs none.
            IF pg_relation_size(probe.tbl) > 0 THEN
                EXECUTE format('SELECT %1$I FROM ONLY %2$s WHERE %1$I >= $1 '
                               'ORDER BY 1 DESC NULLS %3$s LIMIT 1',
                               probe.col, probe.tbl, probe.nulls)
                INTO key USING floors[probe.ordinality];
            END IF;
            -- Rolling the block back frees the locks, which would otherwise pile up until commit.
            RAISE SQLSTATE 'IDUND';
        EXCEPTION
            WHEN SQLSTATE 'IDUND' THEN
                place := probe.ordinality;
                IF key IS NOT NULL THEN
                    RETURN NEXT;
                END IF;
            WHEN lock_not_available OR deadlock_detected THEN
                -- A migration may hold thousands of tables, so only the first gets any patience.
                PERFORM set_config('lock_timeout', '1ms', true);
            WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
                NULL;  -- the caller may not read it, or it has just been dropped or altered
            WHEN feature_not_supported THEN
                NULL;  -- a standby cannot read an unlogged table
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.greatest_keys IS
    'the greatest key of each column, if that is at least its floor, with the column''s place in '
    'the arrays; passes over columns that have no index, are locked or may not be read';
