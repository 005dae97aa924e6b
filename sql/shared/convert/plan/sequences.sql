-- The old sequences must not answer. On an open connection currval and lastval would give the last
-- old key, and a client that calls nextval by name would bypass the new default.

-- Defaults and views know a sequence by its OID, so they go on working under its new name.
CREATE FUNCTION idgen_private.convert_retired_name(old idgen_private.convert_sequence) RETURNS name
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT CASE WHEN relname LIKE 'retired\_%' THEN NULL
                WHEN to_regclass(format('%s.%I', relnamespace::regnamespace, wanted)) IS NULL
                THEN wanted
                ELSE format('retired_%s_%s', oid, relname)::name END
    FROM pg_class, CAST('retired_' || relname AS name) AS wanted
    WHERE oid = old.seq AND (old.tie = 'used' OR old.tie = 'owned' AND old.other_users <> '{}')
$$;
COMMENT ON FUNCTION idgen_private.convert_retired_name IS
    'the new name of a sequence that may have other uses; NULL if it is dropped, or has that name';

CREATE FUNCTION idgen_private.convert_retire_sequences(job idgen_private.convert_job)
RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE WHEN new_name IS NULL THEN format('DROP SEQUENCE %s;', seq)
                ELSE format('ALTER SEQUENCE %s RENAME TO %I;', seq, new_name) END
    FROM unnest(job.sequences) old, idgen_private.convert_retired_name(old) new_name
    WHERE new_name IS NOT NULL OR tie = 'owned' AND other_users = '{}' AND NOT citus_drops
$$;
COMMENT ON FUNCTION idgen_private.convert_retire_sequences IS
    'the DDL that drops each old sequence, or renames it if something else may use it';

CREATE FUNCTION idgen_private.convert_sequence_blockers(job idgen_private.convert_job)
RETURNS SETOF idgen_private.convert_finding
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH call AS MATERIALIZED (
        -- A sequence that is named by text is looked up at each call, and has no dependency.
        SELECT format('the default of %s.%I', adrelid::regclass, attname) AS caller, part[1] AS func,
               part[3] = 'text' AS is_by_name,
               lower(trim(substring(part[2] FROM '(?:"[^"]*"|[^."]*)$'), '"')) AS name
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum),
             regexp_matches(pg_get_expr(adbin, 0), '(nextval|currval)\(+''([^'']*)''::(text|regclass)',
                            'g') part
        WHERE attgenerated = '' AND cardinality(job.sequences) > 0
          AND (adrelid, adnum) NOT IN (SELECT rel::oid, attnum FROM unnest(job.columns) WHERE is_key)
    )
    SELECT format(CASE func WHEN 'currval' THEN '%s takes currval of %s, which would be an old key'
                            ELSE '%s looks %s up by its name, which will no longer answer' END,
                  caller, seq),
           CASE func WHEN 'currval' THEN 'Drop that default, and give the key in each INSERT.'
                     ELSE format('Set it to nextval(%L).', seq) END
    FROM unnest(job.sequences) JOIN pg_class ON oid = seq JOIN call ON name = lower(relname)
    WHERE is_by_name OR func = 'currval' AND other_users <> '{}'
    UNION ALL
    SELECT format('sequence %s must be renamed, and belongs to %s', seq,
                  (SELECT relowner::regrole FROM pg_class WHERE oid = seq)),
           'Convert as a role that is a member of every owner, or as a superuser.'
    FROM unnest(job.sequences) old
    WHERE tie = 'used' AND idgen_private.convert_retired_name(old) IS NOT NULL
      AND NOT idgen_private.convert_may_alter(seq)
$$;
COMMENT ON FUNCTION idgen_private.convert_sequence_blockers IS
    'what keeps an old sequence from being retired, or would go wrong once it is';
