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
COMMENT ON FUNCTION idgen_private.feed_latest_sql IS 'the call that tells where a key''s generator stands';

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
        format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I;', rel, name)]
$$;
COMMENT ON FUNCTION idgen_private.feed_trigger_ddl IS 'the statements that make one trigger';

-- The lock must be held before the generator is read, and the server works out a call's arguments
-- from left to right (ExecInitFunc in executor/execExpr.c).
CREATE FUNCTION idgen_private.feed_begin_ddl(key idgen_private.feed_key, member text) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT idgen_private.feed_trigger_ddl(
        'id_feed_begin', 'BEFORE INSERT', member, 'STATEMENT',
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
    'what the owner of the plain-SQL edition lacks to read a sequence for those who may not';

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
            format('idgen_private.feed_check_key(%L, NEW.%I, %s, %s::bigint)', key.tbl, key.col,
                   idgen_private.feed_latest_sql(key),
                   quote_literal(coalesce(
                       idgen_private.feed_node_bits(key.layout::@extschema@.snowflake_layout), 0))),
            concat_ws(', ', quote_literal(key.layout), quote_literal(key.pair)))
        || idgen_private.feed_trigger_ddl(
            'id_feed_update', 'AFTER UPDATE', key.tbl::text, 'ROW',
            format('CASE WHEN OLD.%2$I IS DISTINCT FROM NEW.%2$I '
                   'THEN idgen_private.feed_check_update(%1$L, OLD.%2$I, NEW.%2$I) END',
                   key.tbl, key.col))
        || CASE WHEN relkind = 'p' THEN idgen_private.feed_trigger_ddl(
            'id_feed_delete', 'AFTER DELETE', key.tbl::text, 'ROW',
            format('idgen_private.feed_note_delete(%L, OLD.%I)', key.tbl, key.col)) END)
    FROM pg_class WHERE oid = key.tbl
$$;
COMMENT ON FUNCTION idgen_private.feed_create_ddl IS 'the statements that make or renew a guard';

CREATE FUNCTION idgen_private.feed_drop_ddl(tbl regclass) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('DROP TRIGGER %I ON %s;', tgname, member)
    FROM idgen_private.convert_family(tbl) WITH ORDINALITY AS family (member, place),
         idgen_private.feed_triggers(member)
    WHERE tgparentid = 0
    ORDER BY place, tgname
$$;
COMMENT ON FUNCTION idgen_private.feed_drop_ddl IS
    'the statements that take the guard''s own triggers off a table and its partitions';
