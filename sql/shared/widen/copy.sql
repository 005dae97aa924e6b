-- Filling a twin, and bringing it up to date. To replay a logged ctid is to delete the twin's row from
-- there, and to copy the row that is there now, if any.
--
-- With row_security off, a policy that would hide a row is an error.

CREATE FUNCTION idgen_private.widen_blocks(rel regclass) RETURNS bigint
LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_relation_size(rel) / current_setting('block_size')::integer
$$;
COMMENT ON FUNCTION idgen_private.widen_blocks IS 'the length of a table';

CREATE FUNCTION idgen_private.widen_short_blocks() RETURNS integer
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 256  -- about 47,000 entries of a log
$$;
COMMENT ON FUNCTION idgen_private.widen_short_blocks IS 'how much of a log one statement replays';

CREATE FUNCTION idgen_private.widen_range(first_block bigint, blocks bigint) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ctid >= ''(%s,0)'' AND ctid < ''(%s,0)''', first_block, first_block + blocks)
$$;
COMMENT ON FUNCTION idgen_private.widen_range IS 'the condition for the rows of some blocks';

CREATE FUNCTION idgen_private.widen_insert(part idgen_private.widen_part, condition text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('INSERT INTO %s (%sidgen_widen_source) SELECT %2$sctid FROM ONLY %s WHERE %s',
                  part.twin, idgen_private.widen_columns(part.rel), part.rel::regclass, condition)
$$;
COMMENT ON FUNCTION idgen_private.widen_insert IS 'the statement that copies some rows';

CREATE FUNCTION idgen_private.widen_copy_batch(INOUT part idgen_private.widen_part, blocks integer)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    copied bigint;
BEGIN
    blocks := least(blocks, part.end_block - part.next_block);
    EXECUTE idgen_private.widen_insert(part, idgen_private.widen_range(part.next_block, blocks));
    GET DIAGNOSTICS copied = ROW_COUNT;
    part.next_block := part.next_block + blocks;
    part.rows_done := part.rows_done + copied;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_copy_batch IS 'copies the next blocks of a table';

-- One snapshot serves the whole statement, so that the twin becomes the table as of that snapshot, and
-- its unique indexes meet no passing conflict. Counting the deleted rows makes the DELETE run first.
CREATE FUNCTION idgen_private.widen_replay(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    entries bigint := idgen_private.widen_entries(home, part);
    started timestamptz := clock_timestamp();
BEGIN
    IF entries = 0 THEN
        RETURN;
    END IF;
    EXECUTE format(
        'WITH entry AS (DELETE FROM %s RETURNING ARRAY[before, after] AS ctids), '
        'changed AS (SELECT ARRAY(SELECT DISTINCT unnest(ctids) FROM entry)), '
        'deleted AS (DELETE FROM %s WHERE idgen_widen_source = ANY ((TABLE changed)::tid[]) '
        'RETURNING 1) %s', idgen_private.widen_name(home, 'log', part.rel), part.twin,
        idgen_private.widen_insert(
            part, 'ctid = ANY ((TABLE changed)::tid[]) AND (SELECT count(*) FROM deleted) >= 0'));
    part.pace := extract(epoch FROM clock_timestamp() - started) / entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_replay IS 'replays and empties a short log';

CREATE FUNCTION idgen_private.widen_entries(
    home name, part idgen_private.widen_part, OUT entries bigint
)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('SELECT count(*) FROM %s', idgen_private.widen_name(home, 'log', part.rel))
    INTO entries;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_entries IS 'the length of a short log';

-- A long log is set aside as the backlog, and read twice: to delete the twin's rows, and then to copy
-- them again. A row that has been written since may clash with an outdated one. It is in the new log,
-- so it can be left out.
CREATE FUNCTION idgen_private.widen_drain(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET row_security = off AS $$
DECLARE
    backlog regclass := idgen_private.widen_name(home, 'backlog', part.rel);
    length bigint := idgen_private.widen_blocks(backlog);
    blocks bigint := least(64, length - part.drained % length);
    changed tid[];
    copy text := idgen_private.widen_insert(part, 'ctid = ANY ($1)');
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT DISTINCT unnest(ARRAY[before, after]) FROM %s WHERE %s)',
                   backlog, idgen_private.widen_range(part.drained % length, blocks)) INTO changed;
    EXECUTE format('DELETE FROM %s WHERE idgen_widen_source = ANY ($1)', part.twin) USING changed;
    IF part.drained >= length THEN
        BEGIN
            EXECUTE copy USING changed;
        EXCEPTION WHEN unique_violation OR exclusion_violation THEN
            EXECUTE idgen_private.widen_insert(part, format(
                'ctid = ANY (ARRAY(SELECT unnest($1) EXCEPT SELECT after FROM %s))',
                idgen_private.widen_name(home, 'log', part.rel))) USING changed;
        END;
    END IF;
    part.drained := nullif(part.drained + blocks, 2 * length);
    IF part.drained IS NULL THEN
        EXECUTE format('DROP TABLE %s', backlog);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_drain IS 'replays the next blocks of a backlog';

CREATE FUNCTION idgen_private.widen_is_behind(home name, part idgen_private.widen_part) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT part.drained IS NOT NULL
        OR idgen_private.widen_blocks(idgen_private.widen_name(home, 'log', part.rel)::regclass)
           > idgen_private.widen_short_blocks()
$$;
COMMENT ON FUNCTION idgen_private.widen_is_behind IS 'whether a log is too long for one statement';

-- Renaming the log waits for the transactions that have written to it.
CREATE FUNCTION idgen_private.widen_work_off(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF part.drained IS NOT NULL THEN
        part := idgen_private.widen_drain(home, part);
        RETURN;
    END IF;
    EXECUTE format('ALTER TABLE %s RENAME TO %I', idgen_private.widen_name(home, 'log', part.rel),
                   'backlog_' || part.rel);
    PERFORM idgen_private.widen_create_log(home, part.rel);
    part.drained := 0;
END
$$;
COMMENT ON FUNCTION idgen_private.widen_work_off IS 'takes one step with a log that is too long';

-- In a new file the rows have new ctids. A table that is short now is copied again on the spot, so that
-- one which is emptied often holds nothing up.
CREATE FUNCTION idgen_private.widen_follow_file(home name, INOUT part idgen_private.widen_part)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
BEGIN
    IF part.files = idgen_private.widen_files(part.rel) THEN
        RETURN;
    ELSIF pg_total_relation_size(part.rel) > 1024 * 1024
          OR idgen_private.widen_is_behind(home, part) THEN
        part.shape := NULL;
    ELSE
        EXECUTE format('TRUNCATE %s', part.twin);
        EXECUTE format('WITH emptied AS (DELETE FROM %s) %s',
                       idgen_private.widen_name(home, 'log', part.rel),
                       idgen_private.widen_insert(part, 'true'));
        GET DIAGNOSTICS part.rows_done = ROW_COUNT;
        part.files := idgen_private.widen_files(part.rel);
        part.next_block := part.end_block;
    END IF;
    PERFORM idgen_private.widen_save(home, part);
END
$$;
COMMENT ON FUNCTION idgen_private.widen_follow_file IS
    'copies a table again if it has a new file, or else marks its twin as outdated';
