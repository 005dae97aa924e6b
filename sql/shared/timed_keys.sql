-- Which Snowflake keys hold a time. Those that a column had before a conversion do not: they would
-- read as very old, however new their rows are.

CREATE FUNCTION idgen_private.first_timed_key(
    tbl regclass, col name, layout @extschema@.snowflake_layout
) RETURNS bigint
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(
        -- What a sequence may have reached. Layout::first_timed_id is the same rule in Rust.
        least(greatest(@extschema@.snowflake_floor(epoch + interval '168 hours', layout),
                       1::bigint << 31), 1::bigint << 40),
        CASE WHEN epoch < '2020-01-01 00:00Z'
             THEN @extschema@.snowflake_floor(epoch + interval '720 hours', layout) END,
        (SELECT max(substring(conname FROM '^no_time_below_([0-9]{1,19})(?:_|$)')::bigint)
         FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
         WHERE conrelid = tbl AND contype = 'c' AND attname = col))
    FROM @extschema@.snowflake_time(0::bigint, layout) AS epoch
$$;
COMMENT ON FUNCTION idgen_private.first_timed_key IS
    'the lowest key of a column that is taken to hold a time';

-- The record is the name of a check that is always true, since dumps and renames keep that.
CREATE FUNCTION idgen_private.first_timed_key_ddl(tbl regclass, col name, key bigint) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (true OR %I IS NULL) NOT VALID;',
                  tbl, format('no_time_below_%s_in_%s', key, col)::name, col)
$$;
COMMENT ON FUNCTION idgen_private.first_timed_key_ddl IS
    'the statement which records that a column''s keys below this one hold no time';

-- A conversion's plan calls this, and names no key itself, because it may be saved and run later.
CREATE FUNCTION idgen_private.record_keys_without_time(tbl regclass, col name) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    highest bigint;
BEGIN
    EXECUTE format('SELECT max(%I) FROM %s', col, tbl) INTO highest;
    IF highest >= idgen_private.first_timed_key(tbl, col, @extschema@.snowflake_layout_of(tbl, col))
    THEN
        EXECUTE idgen_private.first_timed_key_ddl(tbl, col, highest + 1);
    END IF;
END
$$;
COMMENT ON FUNCTION idgen_private.record_keys_without_time IS
    'records that none of the keys which a column now has holds a time';

CREATE FUNCTION idgen_private.keep_cutoff(clock timestamptz, keep interval) RETURNS timestamptz
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    -- No key is older than this, and a timestamp could not hold every cutoff.
    SELECT least(clock, clock - least(keep, '5000 years'))
$$;
COMMENT ON FUNCTION idgen_private.keep_cutoff IS 'the time that lies keep before the clock';
