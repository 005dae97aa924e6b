-- The last stage, which also calls the others: find, search for suspects, lock, plan, check, run,
-- and fire the triggers.

CREATE FUNCTION idgen_private.convert_one_line(message text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT replace(replace(message, E'\n', E'\\n'), E'\r', E'\\r')
$$;
COMMENT ON FUNCTION idgen_private.convert_one_line IS
    'spells out line breaks, so that a name cannot end the SQL comment that holds it';

-- Outer views, inner views, tables, sequences: the order in which a statement locks them.
CREATE FUNCTION idgen_private.convert_locks(job idgen_private.convert_job) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT ARRAY(
        SELECT rel
        FROM (SELECT rel, CASE WHEN kind LIKE '%view' THEN 1 ELSE 3 END, -depth
              FROM unnest(job.dependents) WHERE rel IS NOT NULL
              UNION ALL
              SELECT rel, 2, place FROM unnest(job.altered) WITH ORDINALITY AS each (rel, place)
              UNION ALL
              SELECT idgen_private.convert_family(unnest(ARRAY[confrelid, conrelid])), 3, 0
              FROM pg_constraint WHERE oid = ANY (job.foreign_keys)
              UNION ALL
              SELECT seq, 4, 0 FROM unnest(job.sequences) WHERE NOT in_citus
             ) AS wanted (rel, turn, place)
        GROUP BY rel ORDER BY min(ARRAY[turn, place]), rel)
$$;
COMMENT ON FUNCTION idgen_private.convert_locks IS 'the relations that a conversion needs to itself';

CREATE FUNCTION idgen_private.convert_node_arguments(
    dc integer, worker integer, layout @extschema@.snowflake_layout, dry_run boolean
) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat(', dc => ' || dc, ', worker => ' || worker,
                  ', layout => ' || quote_literal(idgen_private.convert_layout_name(layout)),
                  CASE WHEN dry_run THEN ', dry_run => true' END)
$$;
COMMENT ON FUNCTION idgen_private.convert_node_arguments IS
    'the arguments that both public functions take, as they are written in a call';

-- The settings after search_path keep the SQL that the server prints exact and in one spelling,
-- and each rebuilt object in the tablespace that it had.
CREATE FUNCTION idgen_private.convert_run(request idgen_private.convert_request) RETURNS SETOF text
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on
SET quote_all_identifiers = off
SET DateStyle = ISO
SET IntervalStyle = postgres
SET extra_float_digits = 3
SET default_tablespace = ''
SET jit = off
AS $$
DECLARE
    job idgen_private.convert_job := idgen_private.convert_find(request);
    -- The search reads users' tables, so it is done before anybody has to wait for it.
    suspects idgen_private.convert_suspect[] := idgen_private.convert_suspects(
        request, job, CASE WHEN request.dry_run THEN 'a dry run fires no trigger' END);
    is_tried boolean := NOT request.dry_run AND idgen_private.convert_grows_keys(job)
                        AND NOT idgen_private.convert_accepts_all(request);
    old_type_errors text[];
    wanted regclass[];
    locked regclass[] := '{}';
    statements text[];
    guard_statements text[];
    statement text;
    blockers text[];
    warnings idgen_private.convert_finding[];
    warning idgen_private.convert_finding;
BEGIN
    -- Others may change the schema during the wait for the locks, so the job is then found again.
    -- What the caller may not lock is a blocker later.
    WHILE NOT request.dry_run AND suspects = '{}' LOOP
        wanted := ARRAY(SELECT rel FROM unnest(idgen_private.convert_locks(job)) AS rel
                        WHERE rel NOT IN (SELECT unnest(locked)));
        EXIT WHEN wanted = '{}';
        PERFORM idgen_private.take_locks(
            wanted, array_fill('ACCESS EXCLUSIVE'::text, ARRAY[cardinality(wanted)]));
        locked := locked || wanted;
        job := idgen_private.convert_find(request);
    END LOOP;

    -- The plan begins with this too, but it is of no use once shards have been read in parallel.
    IF EXISTS (SELECT FROM unnest(job.columns) WHERE is_root AND idgen_private.convert_in_citus(rel))
    THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    statements := ARRAY(SELECT idgen_private.convert_plan(job));
    IF statements = '{}' THEN
        RAISE NOTICE '% is converted already', request.subject;
        RETURN;
    END IF;
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
        statements := ARRAY(SELECT idgen_private.convert_citus_plan(job, statements));
    END IF;
    guard_statements := ARRAY(SELECT idgen_private.convert_guard_ddl(job));

    SELECT array_agg(idgen_private.convert_one_line(format('%s. %s', problem, remedy))
                     ORDER BY problem COLLATE "C") FILTER (WHERE blocks),
           array_agg((problem, remedy)::idgen_private.convert_finding
                     ORDER BY problem COLLATE "C") FILTER (WHERE NOT blocks)
    INTO blockers, warnings
    FROM idgen_private.convert_check(job);
    PERFORM idgen_private.convert_refuse(request, coalesce(blockers, '{}'), suspects);
    IF is_tried THEN
        old_type_errors := ARRAY(
            SELECT name || line FROM idgen_private.convert_type_errors(job, request.callers_path));
    END IF;

    RETURN QUERY
    SELECT '-- ' || idgen_private.convert_one_line(note) FROM idgen_private.convert_costs(job) note;
    FOREACH warning IN ARRAY coalesce(warnings, '{}') LOOP
        RAISE WARNING USING MESSAGE = warning.problem, HINT = warning.remedy;
        RETURN NEXT idgen_private.convert_one_line(
            format('-- Warning: %s. %s', warning.problem, warning.remedy));
    END LOOP;
    FOREACH statement IN ARRAY statements LOOP
        IF NOT request.dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;

    IF is_tried THEN
        PERFORM idgen_private.convert_refuse(request, '{}', idgen_private.convert_unaccepted(
            request, ARRAY(
                SELECT s FROM idgen_private.convert_trial_suspects(job, request.callers_path) s
                UNION ALL
                SELECT ('trigger', 'failing ' || name, NULL, NULL,
                        format('plpgsql_check finds in line %s: %s', line, message),
                        true)::idgen_private.convert_suspect
                FROM idgen_private.convert_type_errors(job, request.callers_path)
                WHERE name || line <> ALL (old_type_errors))));
    END IF;
    -- Last, since a guard would refuse the keys of the trial.
    FOREACH statement IN ARRAY guard_statements LOOP
        IF NOT request.dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.convert_run IS
    'converts the given keys, all or none, and returns the plan';
