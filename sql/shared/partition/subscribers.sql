-- A publication without publish_via_partition_root sends each partition's rows under that
-- partition's name. A subscription ignores a name that is new to it, until it is refreshed.

CREATE FUNCTION idgen_private.partition_publication_fix(tbl regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format('ALTER PUBLICATION %I SET (publish_via_partition_root = true);',
                             pubname), ' ')
    FROM idgen_private.publications_of(tbl) WHERE NOT pubviaroot
$$;
COMMENT ON FUNCTION idgen_private.partition_publication_fix IS
    'the statements that let subscribers get the rows of new partitions; NULL if they do already';

-- A caller's word that subscriptions are refreshed is kept as a check on a recent partition.
CREATE FUNCTION idgen_private.partition_is_refreshed(tbl regclass) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_inherits JOIN pg_constraint ON conrelid = inhrelid
                   WHERE inhparent = tbl AND conname = 'subscriptions_are_refreshed')
$$;
COMMENT ON FUNCTION idgen_private.partition_is_refreshed IS
    'whether a caller of id_partition has said that the table''s subscriptions are refreshed';

CREATE FUNCTION idgen_private.partition_publication_hint(tbl regclass) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'Run ' || rtrim(idgen_private.partition_publication_fix(tbl), ';') || '. Then refresh each '
           'subscription once: see "Logical replication" in docs/guides/partitions.md. If you refresh them '
           'after each call instead, pass refreshes_subscriptions => true to id_partition.'
$$;
COMMENT ON FUNCTION idgen_private.partition_publication_hint IS
    'what to do about subscribers that miss new partitions; NULL if none does';

CREATE FUNCTION idgen_private.partition_heed_subscribers(
    key idgen_private.partition_key, newest_made text, refreshes_subscriptions boolean
) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    remedy text := idgen_private.partition_publication_hint(key.tbl);
    problem text := format('subscribers of %s would miss the rows of each new partition', key.tbl);
    newest regclass;
    is_recorded boolean;
BEGIN
    IF remedy IS NULL THEN
        RETURN NULL;
    END IF;
    newest := (SELECT part FROM idgen_private.partition_list(key) ORDER BY places DESC LIMIT 1);
    is_recorded := idgen_private.partition_is_refreshed(key.tbl);
    IF refreshes_subscriptions THEN
        RETURN 'ALTER TABLE '
               || coalesce(newest_made, CASE WHEN NOT is_recorded THEN newest::text END)
               || ' ADD CONSTRAINT subscriptions_are_refreshed CHECK (true) NOT VALID;';
    ELSIF newest IS NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = problem, HINT = remedy;
    ELSIF newest_made IS NOT NULL AND NOT is_recorded THEN
        -- Without new partitions, the table's own inserts would fail.
        RAISE WARNING USING
            ERRCODE = 'object_not_in_prerequisite_state', MESSAGE = problem, HINT = remedy;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION idgen_private.partition_heed_subscribers IS
    'refuses or warns where subscribers would miss new partitions; gives the statement that records '
    'refreshes_subscriptions, if one is needed';
