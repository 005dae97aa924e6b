-- Both fire ALWAYS, since some restores set session_replication_role to replica.

CREATE EVENT TRIGGER pg_idgen_keys_after_ddl ON ddl_command_end
    WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE') EXECUTE FUNCTION idgen_private.mask_after_ddl();
ALTER EVENT TRIGGER pg_idgen_keys_after_ddl ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER pg_idgen_keys_after_ddl IS
    'keeps default privileges off the table of masking keys';

CREATE EVENT TRIGGER pg_idgen_keys_before_drop ON sql_drop
    WHEN TAG IN ('DROP TABLE', 'ALTER TABLE', 'DROP OWNED')
    EXECUTE FUNCTION idgen_private.mask_refuse_drop();
ALTER EVENT TRIGGER pg_idgen_keys_before_drop ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER pg_idgen_keys_before_drop IS
    'keeps a schema tool from dropping the table of masking keys';

-- An earlier release may have left its table here.
SELECT idgen_private.mask_widen_primary_key();
