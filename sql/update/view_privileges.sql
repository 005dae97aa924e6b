-- 0.1.0 granted on the row type of its view, and pg_dump 18 warns of the record of that.
DELETE FROM pg_init_privs
WHERE classoid = 'pg_type'::regclass
  AND objoid = (SELECT reltype FROM pg_class
                WHERE oid = to_regclass('@extschema@.snowflake_status'));
