-- Drops the functions. First remove every trigger and column default that names one:
-- MariaDB cannot open a table whose default names a missing function.
-- Written by `make schema-mysql` from the declarations in src/functions.

DROP FUNCTION IF EXISTS idgen_id_mask;
DROP FUNCTION IF EXISTS idgen_id_time;
DROP FUNCTION IF EXISTS idgen_id_unmask;
DROP FUNCTION IF EXISTS idgen_snowflake_as_tsid;
DROP FUNCTION IF EXISTS idgen_trigger_checked;
DROP FUNCTION IF EXISTS idgen_trigger_due;
DROP FUNCTION IF EXISTS idgen_tsid_as_snowflake;
DROP FUNCTION IF EXISTS idgen_typeid_as_uuid;
DROP FUNCTION IF EXISTS idgen_ulid_as_uuid;
DROP FUNCTION IF EXISTS idgen_uuid_as_bin;
DROP FUNCTION IF EXISTS idgen_uuid_as_text;
DROP FUNCTION IF EXISTS idgen_uuid_as_typeid;
DROP FUNCTION IF EXISTS idgen_uuid_as_ulid;
DROP FUNCTION IF EXISTS idgen_uuid_mask;
DROP FUNCTION IF EXISTS idgen_uuid_time;
DROP FUNCTION IF EXISTS idgen_uuid_unmask;
DROP FUNCTION IF EXISTS idgen_uuid_v1;
DROP FUNCTION IF EXISTS idgen_uuid_v2;
DROP FUNCTION IF EXISTS idgen_uuid_v3;
DROP FUNCTION IF EXISTS idgen_uuid_v4;
DROP FUNCTION IF EXISTS idgen_uuid_v5;
DROP FUNCTION IF EXISTS idgen_uuid_v6;
DROP FUNCTION IF EXISTS idgen_uuid_v7;
DROP FUNCTION IF EXISTS idgen_uuid_v7_bin;
DROP FUNCTION IF EXISTS idgen_uuid_v7_floor;
DROP FUNCTION IF EXISTS idgen_uuid_v7_floor_bin;
DROP FUNCTION IF EXISTS idgen_uuid_v8;
DROP FUNCTION IF EXISTS snowflake_above;
DROP FUNCTION IF EXISTS snowflake_advance;
DROP FUNCTION IF EXISTS snowflake_decode;
DROP FUNCTION IF EXISTS snowflake_encode;
DROP FUNCTION IF EXISTS snowflake_floor;
DROP FUNCTION IF EXISTS snowflake_next;
DROP FUNCTION IF EXISTS snowflake_reset;
DROP FUNCTION IF EXISTS snowflake_status;
DROP FUNCTION IF EXISTS snowflake_time;
