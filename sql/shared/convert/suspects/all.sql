-- Suspects: what may break on a widened type or a large key, though PostgreSQL records no dependency
-- on the key. Each blocks a conversion until the caller has widened, fixed or accepted it.

\include sql/shared/convert/suspects/names.sql
\include sql/shared/convert/suspects/shapes.sql
\include sql/shared/convert/suspects/values.sql
\include sql/shared/convert/suspects/columns.sql
\include sql/shared/convert/suspects/source.sql
\include sql/shared/convert/suspects/flows.sql
\include sql/shared/convert/suspects/programs.sql
\include sql/shared/convert/suspects/code.sql
\include sql/shared/convert/suspects/triggers.sql
\include sql/shared/convert/suspects/trial.sql
\include sql/shared/convert/suspects/verdict.sql

CREATE FUNCTION idgen_private.convert_grows_keys(job idgen_private.convert_job) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM unnest(job.columns) WHERE is_narrow OR is_key AND old_layout IS NULL)
$$;
COMMENT ON FUNCTION idgen_private.convert_grows_keys IS
    'false for a job that only gives Snowflake keys another node or layout';

-- A column that is widened on suspicion takes the key further, to other code and other columns.
-- Those are looked for at once, so that one error names them all.
CREATE FUNCTION idgen_private.convert_suspects(
    request idgen_private.convert_request, job idgen_private.convert_job, why_no_trial text
) RETURNS idgen_private.convert_suspect[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    suspects idgen_private.convert_suspect[];
    in_code idgen_private.convert_suspect[];
    in_columns idgen_private.convert_suspect[];
BEGIN
    IF NOT idgen_private.convert_grows_keys(job) OR idgen_private.convert_accepts_all(request) THEN
        RETURN '{}';
    END IF;
    suspects := idgen_private.convert_unaccepted(
        request, ARRAY(SELECT s FROM idgen_private.convert_column_suspects(job) s));
    LOOP
        IF suspects <> '{}' THEN
            SELECT idgen_private.convert_columns(
                request.tables, request.keys, request.also_tables || array_agg(rel),
                request.also_columns || array_agg(col))
            INTO job.columns FROM unnest(suspects) WHERE kind = 'column';
            job.dependents := idgen_private.convert_dependents(job.columns, NULL);
        END IF;
        in_code := idgen_private.convert_unaccepted(
            request, ARRAY(SELECT s FROM idgen_private.convert_code_suspects(job) s));
        in_columns := ARRAY(SELECT s FROM unnest(in_code) s WHERE kind = 'column');
        EXIT WHEN in_columns = '{}';
        suspects := suspects || in_columns;
    END LOOP;
    RETURN suspects || in_code || idgen_private.convert_unaccepted(request, ARRAY(
        SELECT ('trigger', name, NULL, NULL, format('it %s, and %s', reads, obstacle),
                false)::idgen_private.convert_suspect
        FROM idgen_private.convert_triggers(job), coalesce(cannot_fire, why_no_trial) obstacle
        WHERE reads IS NOT NULL AND obstacle IS NOT NULL));
END
$$;
COMMENT ON FUNCTION idgen_private.convert_suspects IS
    'the suspects that show without changing anything, less those that the caller has accepted';
