-- Each has the fields of the #[sql_row] that names it.

CREATE TYPE @extschema@.snowflake_decode AS (
    generated_at timestamptz, dc integer, worker integer, sequence integer
);
COMMENT ON TYPE @extschema@.snowflake_decode IS 'the fields of a Snowflake ID';

CREATE TYPE @extschema@.uuid_decode AS (
    version integer, variant text, generated_at timestamptz, clock_sequence integer, node macaddr,
    domain text, local_id bigint
);
COMMENT ON TYPE @extschema@.uuid_decode IS
    'the fields of a UUID; NULL where its version has none';
