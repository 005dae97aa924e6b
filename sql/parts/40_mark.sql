CREATE SEQUENCE idgen_private.mark AS bigint MINVALUE 0 START 0;
COMMENT ON SEQUENCE idgen_private.mark IS
    'the durable mark: a time that no Snowflake ID of this database has reached, as Unix ms << 20 | tag';

-- The library finds the mark as the extension's first configuration table.
SELECT pg_extension_config_dump('idgen_private.mark', '');

CREATE FUNCTION idgen_private.restore_mark() RETURNS void
    AS 'MODULE_PATHNAME', 'pg_idgen_restore_mark' LANGUAGE c;
SELECT idgen_private.restore_mark();
DROP FUNCTION idgen_private.restore_mark();

CREATE FUNCTION idgen_private.status(
    OUT state text, OUT lead_ms bigint, OUT last_id_at timestamptz, OUT mark timestamptz,
    OUT reservations bigint, OUT clock_steps_back bigint, OUT last_step_back_at timestamptz,
    OUT last_step_back_ms bigint, OUT waits bigint, OUT waited_us bigint
) AS 'MODULE_PATHNAME', 'pg_idgen_status' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION idgen_private.status IS 'the row behind snowflake_status';

CREATE VIEW @extschema@.snowflake_status AS
SELECT state, lead_ms * interval '1 millisecond' AS lead, last_id_at, mark, reservations,
       clock_steps_back, last_step_back_at,
       last_step_back_ms * interval '1 millisecond' AS last_step_back,
       waits, waited_us * interval '1 microsecond' AS waited
FROM idgen_private.status();
COMMENT ON VIEW @extschema@.snowflake_status IS
    'the lead of Snowflake IDs over the clock, the durable mark, clock steps back and waits';

CREATE FUNCTION @extschema@.snowflake_reset() RETURNS void
    AS 'MODULE_PATHNAME', 'pg_idgen_snowflake_reset' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.snowflake_reset() IS
    'gives up a mark that a wrong clock left in the future, at the risk of repeats (superuser only)';
