-- Since PostgreSQL 19, a publication FOR ALL SEQUENCES includes ours, and cannot leave one out. The
-- subscriber would overwrite its own mark with the publisher's, which may be lower. A subscription
-- copies the sequences that pg_subscription_rel lists, so ours are taken off that list in the
-- transaction that puts them on it.

CREATE FUNCTION idgen_private.unsubscribe_state() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM pg_subscription_rel USING pg_class
    WHERE pg_class.oid = srrelid AND relkind = 'S' AND relnamespace = 'idgen_private'::regnamespace;
END
$$;
COMMENT ON FUNCTION idgen_private.unsubscribe_state IS
    'takes the sequences of pg_idgen out of every subscription';

CREATE EVENT TRIGGER pg_idgen_after_subscribing ON ddl_command_end
    WHEN TAG IN ('CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION')
    EXECUTE FUNCTION idgen_private.unsubscribe_state();
ALTER EVENT TRIGGER pg_idgen_after_subscribing ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER pg_idgen_after_subscribing IS
    'keeps a subscription from overwriting the high-water mark';
