-- The DDL of the guard. Partitions get the table's row triggers by themselves, but each needs its own
-- statement trigger. All are enabled ALWAYS, so that session_replication_role lets no key past them.

CREATE FUNCTION idgen_private.feed_triggers(rel regclass) RETURNS SETOF pg_trigger
LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
    SELECT * FROM pg_trigger WHERE tgrelid = rel AND tgfoid = 'idgen_private.feed_guard'::regproc
$$;
COMMENT ON FUNCTION idgen_private.feed_triggers IS 'the guard''s triggers on one table or partition';

CREATE FUNCTION idgen_private.feed_latest_sql(key idgen_private.feed_key) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('idgen_private.latest_key(%s)', concat_ws(
        ', ', quote_literal(key.seq) || '::regclass', nullif(key.pair, ''),
        quote_literal(nullif(key.layout, 'twitter')) || '::@extschema@.snowflake_layout'))
$$;
COMMENT ON FUNCTION idgen_private.feed_latest_sql IS
    'the call that tells where a key''s generator stands';

CREATE FUNCTION idgen_private.feed_node_bits(layout @extschema@.snowflake_layout) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT @extschema@.snowflake_encode(epoch, last.dc, last.worker, 0, layout)
    FROM @extschema@.snowflake_time(0, layout) AS epoch,
         @extschema@.snowflake_decode(@extschema@.snowflake_ceil(epoch, layout), layout) AS last
$$;
COMMENT ON FUNCTION idgen_private.feed_node_bits IS 'the bits of an ID that hold its node';

CREATE FUNCTION idgen_private.feed_trigger_ddl(
    name name, event text, rel text, level text, condition text, arguments text DEFAULT ''
) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Unlike DROP TRIGGER, a replacement stops no reader.
    SELECT ARRAY[
        format('CREATE OR REPLACE TRIGGER %I %s ON %s FOR EACH %s WHEN (%s) '
               'EXECUTE FUNCTION idgen_private.feed_guard(%s);',
               name, event, rel, level, condition, arguments),
        format('ALTER TABLE %s%s ENABLE ALWAYS TRIGGER %I;',
               CASE level WHEN 'STATEMENT' THEN 'ONLY ' END, rel, name)]
$$;
COMMENT ON FUNCTION idgen_private.feed_trigger_ddl IS 'the statements that make one trigger';

-- The lock must be held before the generator is read, and the server works out a call's arguments
-- from left to right (ExecInitFunc in executor/execExpr.c).
CREATE FUNCTION idgen_private.feed_begin_ddl(key idgen_private.feed_key, member text) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_trigger_ddl(
        'id_feed_begin', 'BEFORE INSERT' || CASE WHEN key.seq IS NULL THEN '' ELSE ' OR TRUNCATE' END,
        member, 'STATEMENT',
        format('idgen_private.feed_begin(idgen_private.feed_lock(%L), %s)',
               member, idgen_private.feed_latest_sql(key)))
    WHERE key.tbl IS NOT NULL
$$;
COMMENT ON FUNCTION idgen_private.feed_begin_ddl IS
    'the statements that let a table or partition take inserts; NULL if there is no guarded key';

CREATE FUNCTION idgen_private.feed_grant_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('GRANT %s TO %s;', privilege, private.nspowner::regrole)
    FROM pg_namespace private, pg_class, LATERAL (VALUES
        ('SELECT ON SEQUENCE ' || key.seq, has_sequence_privilege(private.nspowner, key.seq, 'SELECT')),
        ('USAGE ON SCHEMA ' || relnamespace::regnamespace,
         has_schema_privilege(private.nspowner, relnamespace, 'USAGE')
         OR NOT has_schema_privilege(relnamespace, 'USAGE WITH GRANT OPTION'))
    ) AS needed (privilege, is_settled)
    WHERE nspname = 'idgen_private' AND pg_class.oid = key.seq AND NOT is_settled
$$;
COMMENT ON FUNCTION idgen_private.feed_grant_ddl IS
    'the grants that the plain-SQL edition''s owner needs in feed_read_sequence';

CREATE FUNCTION idgen_private.feed_create_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_grant_ddl(key)
    UNION ALL
    SELECT unnest(idgen_private.feed_begin_ddl(key, member::text))
    FROM idgen_private.convert_family(key.tbl) AS member
    UNION ALL
    SELECT unnest(
        idgen_private.feed_trigger_ddl(
            'id_feed_insert', 'AFTER INSERT', key.tbl::text, 'ROW',
            CASE relkind WHEN 'p' THEN format(
                'CASE WHEN idgen_private.feed_is_moved(%L, NEW.%I) THEN false ELSE %s END',
                key.tbl, key.col, check_key) ELSE check_key END,
            concat_ws(', ', quote_literal(key.layout), quote_literal(key.pair)))
        || idgen_private.feed_trigger_ddl(
            'id_feed_update', 'AFTER UPDATE', key.tbl::text, 'ROW',
            format('CASE WHEN OLD.%2$I IS DISTINCT FROM NEW.%2$I '
                   'THEN idgen_private.feed_check_update(%1$L, OLD.%2$I, NEW.%2$I) END',
                   key.tbl, key.col))
        || CASE WHEN relkind = 'p' THEN idgen_private.feed_trigger_ddl(
            'id_feed_delete', 'AFTER DELETE', key.tbl::text, 'ROW',
            format('idgen_private.feed_note_delete(%L, OLD.%I)', key.tbl, key.col)) END
        || CASE WHEN key.seq IS NOT NULL THEN idgen_private.feed_trigger_ddl(
            'id_feed_truncate', 'AFTER TRUNCATE', key.tbl::text, 'STATEMENT',
            format('idgen_private.feed_check_truncate(%L, %s)', key.tbl, latest)) END)
    FROM pg_class, idgen_private.feed_latest_sql(key) AS latest,
         format('idgen_private.feed_check_key(%L, NEW.%I, %s, %L::bigint)', key.tbl, key.col, latest,
                coalesce(idgen_private.feed_node_bits(key.layout::@extschema@.snowflake_layout), 0)
               ) AS check_key
    WHERE oid = key.tbl
    UNION ALL
    SELECT format('DROP TRIGGER %I ON %s;', tgname, key.tbl) FROM idgen_private.feed_triggers(key.tbl)
    WHERE tgname = 'id_feed_truncate' AND key.seq IS NULL
$$;
COMMENT ON FUNCTION idgen_private.feed_create_ddl IS 'the statements that make or renew a guard';

-- A partition that was detached by hand keeps its statement trigger, and that needs the sequence.
CREATE FUNCTION idgen_private.feed_all_triggers(tbl regclass) RETURNS SETOF pg_trigger
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.*
    FROM (SELECT idgen_private.convert_family(tbl)
          UNION
          SELECT tgrelid
          FROM idgen_private.convert_users((idgen_private.feed_guarded_key(tbl)).seq, 0::smallint)
          JOIN pg_trigger ON (tableoid, oid) = (classid, objid)
          WHERE (idgen_private.feed_guarded_key(idgen_private.feed_root(tgrelid))).tbl IS NULL
         ) AS holder (rel), idgen_private.feed_triggers(rel) t
$$;
COMMENT ON FUNCTION idgen_private.feed_all_triggers IS
    'the guard''s triggers on a table, and on its present and former partitions';

CREATE FUNCTION idgen_private.feed_drop_ddl(tbl regclass) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('DROP TRIGGER %I ON %s;', tgname, tgrelid::regclass)
    FROM idgen_private.feed_all_triggers(tbl) WHERE tgparentid = 0
    ORDER BY tgrelid::regclass::text COLLATE "C", tgname
$$;
COMMENT ON FUNCTION idgen_private.feed_drop_ddl IS 'the statements that take a guard off';

-- Readers' cursors are values of the guarded column. Where the next id_feed could choose another, a
-- trigger that never fires names that column meanwhile.
CREATE FUNCTION idgen_private.feed_reminder_ddl(key idgen_private.feed_key) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('CREATE TRIGGER id_feed_update AFTER UPDATE OF %I ON %s FOR EACH STATEMENT '
                  'WHEN (false) EXECUTE FUNCTION idgen_private.feed_guard();', key.col, key.tbl)
    WHERE CASE WHEN key.tbl IS NOT NULL THEN EXISTS (
        SELECT FROM idgen_private.feed_candidates(key.tbl) other WHERE other.col <> key.col) END
$$;
COMMENT ON FUNCTION idgen_private.feed_reminder_ddl IS
    'the statement that keeps the choice of a key while its guard is off';
