-- The statements that retire partitions.

CREATE TYPE idgen_private.partition_retirement AS (part regclass, statements text[]);
COMMENT ON TYPE idgen_private.partition_retirement IS 'a partition, and how it is retired';

-- An error would also undo the new partitions, and in the end inserts would fail.
CREATE FUNCTION idgen_private.partition_warn(subject text, problem text, remedy text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE WARNING USING
        ERRCODE = 'object_not_in_prerequisite_state',
        MESSAGE = format('%s is not retired: %s', subject, problem),
        HINT = coalesce(remedy, 'Each call of id_partition tries again.');
END
$$;
COMMENT ON FUNCTION idgen_private.partition_warn IS 'tells why something old has to stay';

CREATE FUNCTION idgen_private.partition_is_period_start(
    key idgen_private.partition_key, bound numeric, every interval
) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start timestamptz;
BEGIN
    bound := idgen_private.partition_tidy_bound(key, bound);
    -- A long tick can begin before the period whose start it holds.
    start := idgen_private.partition_period_start(idgen_private.partition_time(key, bound), every);
    RETURN bound IN (idgen_private.partition_floor(key, start),
                     idgen_private.partition_floor(key, start + every));
END
$$;
COMMENT ON FUNCTION idgen_private.partition_is_period_start IS
    'whether a bound is the smallest key of a period';

CREATE FUNCTION idgen_private.partition_referrer(key idgen_private.partition_key, places numrange)
RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    referrer regclass;
    condition text;
BEGIN
    -- A foreign key to a partitioned table always includes the partition key. It binds only the
    -- rows in which none of its columns is NULL. DETACH also counts the partition's own rows.
    FOR referrer, condition IN
        SELECT c.conrelid,
               string_agg(CASE WHEN target.attname = key.col
                          THEN idgen_private.partition_condition(key, source.attname, places)
                          ELSE format('%I IS NOT NULL', source.attname) END, ' AND ')
        FROM pg_constraint c
        CROSS JOIN unnest(c.conkey, c.confkey) pair (source_number, target_number)
        JOIN pg_attribute source ON (source.attrelid, source.attnum) = (c.conrelid, source_number)
        JOIN pg_attribute target ON (target.attrelid, target.attnum) = (c.confrelid, target_number)
        WHERE c.contype = 'f' AND c.confrelid = key.tbl
          AND NOT EXISTS (SELECT FROM pg_constraint above
                          WHERE above.oid = c.conparentid AND above.confrelid = key.tbl)
        GROUP BY c.oid, c.conrelid
    LOOP
        IF idgen_private.partition_has_row(referrer, condition) THEN
            RETURN referrer;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_referrer IS
    'a table with rows that refer to keys of these places, among those that the caller can read';

CREATE FUNCTION idgen_private.partition_dependent(part regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(pg_describe_object(d.classid, d.objid, d.objsubid))
    FROM (SELECT ARRAY(SELECT idgen_private.convert_family(part)::oid)) AS tree (family)
    CROSS JOIN pg_class c
    CROSS JOIN LATERAL (VALUES ('pg_class'::regclass, c.oid), ('pg_type', c.reltype))
        AS used (class, id)
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = (used.class, used.id) AND d.deptype = 'n'
    WHERE c.oid = ANY (family)
      -- What belongs to the partition, or to one of its own partitions, is dropped with it.
      AND NOT (d.classid = 'pg_class'::regclass AND d.objid = ANY (family))
      AND NOT EXISTS (SELECT FROM pg_depend own
                      WHERE (own.classid, own.objid) = (d.classid, d.objid)
                        AND own.refclassid = 'pg_class'::regclass AND own.refobjid = ANY (family)
                        AND own.deptype IN ('a', 'i'))
      -- DETACH removes the partition's share of a foreign key to the whole table.
      AND NOT EXISTS (SELECT FROM pg_constraint share
                      WHERE (share.tableoid, share.oid) = (d.classid, d.objid)
                        AND share.conparentid <> 0)
$$;
COMMENT ON FUNCTION idgen_private.partition_dependent IS
    'an object that would stop DROP TABLE of a detached partition, or NULL';

CREATE FUNCTION idgen_private.partition_obstacle(
    key idgen_private.partition_key, part regclass, places numrange, every interval,
    dry_run boolean, drop_old boolean, OUT problem text, OUT remedy text
)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    not_v7 text := format('NOT (%s)', idgen_private.v7_condition(key));
    -- The time in a name like those that partition_name gives, as YYYYMMDDHH24MISSMS.
    named_start text := (
        SELECT digits || substr('00000101000000000', length(digits) + 1)
        FROM pg_class, replace(substring(relname FROM
            '_(2[0-9]{3}(?:_[0-9]{2}(?:_[0-9]{2}(?:_[0-9]{4,6})?)?)?)(?:_n[0-9]+)?$'
        ), '_', '') AS digits
        WHERE oid = part);
    ends timestamptz := idgen_private.partition_time(key, upper(places));
    culprit text;
BEGIN
    -- The bounds of an earlier layout can read as periods too, and as far older than they are.
    -- snowflake_convert marks such partitions. After a change by hand, only a name can tell.
    IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = part AND conname = 'earlier_layout') THEN
        problem := 'its bounds are of an earlier layout, and do not tell its age';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    IF lower(places) < idgen_private.first_timed_key(key.tbl, key.col, key.layout) THEN
        problem := 'it can hold keys from before a conversion, whose age is unknown';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    -- Midnight in any time zone is the start of a minute in UTC.
    IF EXISTS (SELECT FROM unnest(ARRAY[lower(places), upper(places)]) AS bound
               WHERE NOT idgen_private.partition_is_period_start(key, bound, every)
                 AND NOT idgen_private.partition_is_period_start(key, bound, '1 minute')) THEN
        problem := 'its bounds are not whole minutes or periods, and may be of another layout';
        remedy := 'Detach it by hand when its rows are old enough.';
        RETURN;
    END IF;
    IF NOT key.is_uuid AND named_start >= to_char(ends, 'YYYYMMDDHH24MISSMS') COLLATE "C" THEN
        problem := format('its name has a date at or after the end of its bounds, %s', ends);
        remedy := 'If the key''s layout has changed, detach it by hand when its rows are old '
                  'enough. Otherwise rename it.';
        RETURN;
    END IF;

    IF (SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = part) THEN
        problem := 'a concurrent detach of it is unfinished';
        remedy := format('Run ALTER TABLE %s DETACH PARTITION %s FINALIZE.', key.tbl, part);
        RETURN;
    END IF;
    IF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = part) THEN
        problem := 'another role owns it';
        remedy := format('Run ALTER TABLE %s OWNER TO %s.', part,
                         (SELECT relowner::regrole FROM pg_class WHERE oid = key.tbl));
        RETURN;
    END IF;

    culprit := CASE WHEN drop_old THEN idgen_private.partition_dependent(part) END;
    IF culprit IS NOT NULL THEN
        problem := format('%s depends on it', culprit);
        remedy := 'Drop that, or point it at the partitioned table.';
        RETURN;
    END IF;

    culprit := idgen_private.partition_referrer(key, places);
    IF culprit IS NOT NULL THEN
        problem := format('rows of %s refer to it', culprit);
        remedy := 'Delete those rows or clear their references first. A detach does not cascade.';
        RETURN;
    END IF;

    -- DETACH looks for references as the caller, and would miss those that row security hides.
    culprit := (SELECT min(conrelid::regclass::text) FROM pg_constraint
                WHERE confrelid = part AND conparentid <> 0 AND row_security_active(conrelid));
    IF culprit IS NOT NULL THEN
        problem := format('row security may hide rows of %s that refer to it', culprit);
        remedy := 'Call id_partition as a role with BYPASSRLS.';
        RETURN;
    END IF;

    -- A random key can fall into any period, however young its row is.
    -- partition_retire_one sees the rows that the table's own row security hides here.
    IF key.is_uuid AND NOT idgen_private.partition_may_read(part)
       AND (dry_run OR NOT row_security_active(key.tbl)) THEN
        problem := 'its keys cannot all be read, to see that they are of version 7';
        remedy := 'Call id_partition as a role that can read every row of it.';
    ELSIF key.is_uuid AND idgen_private.partition_has_row(part, not_v7) THEN
        problem := 'it holds keys that are not of version 7, whose age is unknown';
        remedy := format('Delete or give new keys to the rows where %s, or detach it by hand.',
                         not_v7);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_obstacle IS
    'why an old partition has to stay, and what to do about it; NULLs if it can go';

CREATE FUNCTION idgen_private.partition_retire(
    key idgen_private.partition_key, clock timestamptz, every interval, keep interval,
    dry_run boolean, drop_old boolean
) RETURNS SETOF idgen_private.partition_retirement
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first_kept numeric;
    part regclass;
    places numrange;
    obstacle record;
BEGIN
    -- The lowest key is the floor of every time before the epoch. A partition that starts there is
    -- for the keys from before a conversion.
    FOR part, places IN
        SELECT * FROM idgen_private.partition_list(key) p
        WHERE upper(p.places)
              <= (SELECT idgen_private.partition_floor(key, idgen_private.keep_cutoff(clock, keep)))
          AND lower(p.places) > (SELECT idgen_private.partition_floor(key, '-infinity'))
        ORDER BY p.places
    LOOP
        IF first_kept IS NULL THEN
            first_kept := idgen_private.partition_floor(
                key, idgen_private.partition_cutoff(key, clock, every, keep));
        END IF;
        IF upper(places) > first_kept THEN
            PERFORM idgen_private.partition_warn(
                format('partition %s', part),
                format('it is old only by time that no partition covers, up to %s', clock),
                'Check the clock and the key''s layout. If both are right, this partition and the '
                'later ones go once covered time adds up to keep. id_expire deletes their rows now.');
            RETURN;
        END IF;

        obstacle := idgen_private.partition_obstacle(key, part, places, every, dry_run, drop_old);
        IF obstacle.problem IS NOT NULL THEN
            PERFORM idgen_private.partition_warn(format('partition %s', part), obstacle.problem,
                                                 obstacle.remedy);
            CONTINUE;
        END IF;

        RETURN QUERY
        SELECT part, array_remove(ARRAY[
            -- It would seem empty to its owner: to DETACH's check of references, and in the archive.
            CASE WHEN relforcerowsecurity
                      AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = part)
                 THEN format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', part) END,
            -- DROP alone would be refused if a foreign key refers to the table.
            format('ALTER TABLE %s DETACH PARTITION %s;', key.tbl, part),
            CASE WHEN drop_old
                 THEN format('DROP %sTABLE %s;', CASE relkind WHEN 'f' THEN 'FOREIGN ' END, part)
            END] || ARRAY(SELECT idgen_private.feed_drop_ddl(part) WHERE NOT drop_old), NULL)
        FROM pg_class WHERE oid = part;
    END LOOP;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_retire IS
    'the statements that detach, and perhaps drop, the partitions that are wholly older than keep';

-- Runs under the locks. Rows and policies may have arrived since the plan was made, so row security is
-- made to raise an error where it would hide a reference from DETACH.
CREATE FUNCTION idgen_private.partition_retire_one(
    key idgen_private.partition_key, retirement idgen_private.partition_retirement
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    subject text := format('partition %s', retirement.part);
    statement text;
BEGIN
    IF key.is_uuid THEN
        -- Unlike a query, a new check sees every row, whatever the snapshot and the row security.
        BEGIN
            EXECUTE format('ALTER TABLE %s ADD CHECK (%s)', retirement.part,
                           idgen_private.v7_condition(key));
            RAISE SQLSTATE 'IDUND';
        EXCEPTION WHEN SQLSTATE 'IDUND' THEN
            NULL;
        END;
    END IF;
    FOREACH statement IN ARRAY retirement.statements LOOP
        EXECUTE statement;
    END LOOP;
EXCEPTION
    WHEN lock_not_available THEN RAISE;
    WHEN check_violation THEN
        PERFORM idgen_private.partition_warn(
            subject, 'it holds keys that are not of version 7, whose age is unknown',
            'Delete those rows or give them new keys, or detach it by hand.');
    WHEN OTHERS THEN PERFORM idgen_private.partition_warn(subject, SQLERRM, NULL);
END
$$;
COMMENT ON FUNCTION idgen_private.partition_retire_one IS
    'retires one partition, or warns and leaves it as it is';
