-- A table that is about to become a first partition has a check that its keys are below the cutover.
-- If the second step of that recipe is put off, inserts fail from then on.

CREATE FUNCTION idgen_private.key_checks()
RETURNS TABLE (key idgen_private.partition_key, id oid, name name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_nestloop = off AS $$
    WITH candidate AS MATERIALIZED (
        SELECT c.oid, conname, conrelid, conkey[1] AS num, attname
        FROM pg_constraint c
        JOIN pg_class ON pg_class.oid = conrelid
        JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
        WHERE contype = 'c' AND conislocal AND NOT relispartition AND cardinality(conkey) = 1
          AND atttypid IN ('bigint'::regtype, 'uuid'::regtype)
    )
    SELECT (tbl, attname, layout IS NULL, layout)::idgen_private.partition_key, oid, conname
    FROM candidate JOIN idgen_private.timed_keys() ON (tbl, attnum) = (conrelid, num)
    WHERE EXISTS (SELECT FROM candidate)
$$;
COMMENT ON FUNCTION idgen_private.key_checks IS 'the checks on a Snowflake or v7 key alone';

CREATE FUNCTION idgen_private.check_cutovers(columns idgen_private.check_column[])
RETURNS SETOF idgen_private.check_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
    WITH printed AS MATERIALIZED (
        SELECT key, name, failure, idgen_private.partition_place(key, substring(
                   definition FROM '^CHECK [(][(][^<]+ < ''([0-9a-f-]+)''::(?:bigint|uuid)[)][)]')) AS place
        FROM idgen_private.key_checks(), idgen_private.decoder_definition('check', id)
    )
    SELECT CASE WHEN ends > clock_timestamp() THEN 'warning' ELSE 'error' END, (key).tbl::text,
           format('its check %I refuses all keys from %s on', name, ends),
           format('Finish "Partitioning a live table" in docs/guides/partitions.md. To give that up, run '
                  'ALTER TABLE %s DROP CONSTRAINT %I.', (key).tbl, name)
    FROM printed, idgen_private.place_time(key, place) AS ends
    WHERE place IS NOT NULL AND ends < clock_timestamp() + interval '7 days'
    UNION ALL
    SELECT finding.*
    FROM printed, idgen_private.passed_over(
        ((key).tbl, (key).col, NULL, (key).tbl, NULL, NULL, failure)) AS finding
    WHERE failure IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.check_cutovers IS 'checks that will refuse new keys within a week';
