CREATE SEQUENCE idgen_private.mark AS bigint MINVALUE 0 START 0;
COMMENT ON SEQUENCE idgen_private.mark IS
    'the durable mark: a time that no Snowflake ID of this database has reached, as Unix ms << 20 | tag';

-- The library finds the mark as the extension's first configuration table.
SELECT pg_extension_config_dump('idgen_private.mark', '');

SELECT idgen_private.restore_mark();
DROP FUNCTION idgen_private.restore_mark();

CREATE VIEW @extschema@.snowflake_status AS
SELECT state, lead_ms * interval '1 millisecond' AS lead, last_id_at, mark, reservations,
       clock_steps_back, last_step_back_at,
       last_step_back_ms * interval '1 millisecond' AS last_step_back,
       waits, waited_us * interval '1 microsecond' AS waited
FROM idgen_private.status();
COMMENT ON VIEW @extschema@.snowflake_status IS
    'the lead of Snowflake IDs over the clock, the durable mark, clock steps back and waits';
