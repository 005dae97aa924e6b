-- Drops the functions. First remove every trigger and column default that names one:
-- MariaDB cannot open a table whose default names a missing function.

DROP FUNCTION IF EXISTS snowflake_next;
DROP FUNCTION IF EXISTS snowflake_decode;
DROP FUNCTION IF EXISTS snowflake_time;
DROP FUNCTION IF EXISTS snowflake_floor;
DROP FUNCTION IF EXISTS snowflake_encode;
DROP FUNCTION IF EXISTS snowflake_status;
DROP FUNCTION IF EXISTS snowflake_reset;
DROP FUNCTION IF EXISTS idgen_uuid_v1;
DROP FUNCTION IF EXISTS idgen_uuid_v2;
DROP FUNCTION IF EXISTS idgen_uuid_v3;
DROP FUNCTION IF EXISTS idgen_uuid_v4;
DROP FUNCTION IF EXISTS idgen_uuid_v5;
DROP FUNCTION IF EXISTS idgen_uuid_v6;
DROP FUNCTION IF EXISTS idgen_uuid_v7;
DROP FUNCTION IF EXISTS idgen_uuid_v8;
DROP FUNCTION IF EXISTS idgen_uuid_v7_floor;
DROP FUNCTION IF EXISTS idgen_uuid_time;
