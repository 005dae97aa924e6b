-- Deletes a table's oldest rows by the time in their keys.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS expire_cutoff //
CREATE PROCEDURE expire_cutoff(keep TEXT, OUT cutoff DATETIME(3)) SQL SECURITY INVOKER
COMMENT 'Internal: the time that lies keep before the clock.'
BEGIN
  DECLARE rest TEXT DEFAULT REGEXP_REPLACE(LOWER(keep), '^\\s*interval|\\s+(?![\\s\\d])|^\\s+', '');
  DECLARE amount INT;
  DECLARE unit TEXT;
  -- The subtraction has passed the year 0. MySQL 9 reports that as 6527.
  DECLARE EXIT HANDLER FOR 1441, 6527 SET cutoff = '1970-01-01';

  SET cutoff = UTC_TIMESTAMP(3);
  REPEAT
    SET rest = TRIM(rest), unit = REGEXP_SUBSTR(rest, '(?<=\\d)[a-z]+');
    SET amount = IF(rest RLIKE '^\\d{1,9}[a-z]', REGEXP_SUBSTR(rest, '^\\d+'), NULL);
    -- A bare number or an m could be meant as days or months, and be read as seconds or minutes.
    SET cutoff = CASE WHEN amount IS NULL THEN NULL
      WHEN unit RLIKE '^(s|secs?|seconds?)$' THEN cutoff - INTERVAL amount SECOND
      WHEN unit RLIKE '^(mins?|minutes?)$' THEN cutoff - INTERVAL amount MINUTE
      WHEN unit RLIKE '^(h|hrs?|hours?)$' THEN cutoff - INTERVAL amount HOUR
      WHEN unit RLIKE '^(d|days?)$' THEN cutoff - INTERVAL amount DAY
      WHEN unit RLIKE '^(w|weeks?)$' THEN cutoff - INTERVAL amount WEEK
      WHEN unit RLIKE '^(mons?|months?)$' THEN cutoff - INTERVAL amount MONTH
      WHEN unit RLIKE '^(y|yrs?|years?)$' THEN cutoff - INTERVAL amount YEAR END;
    IF cutoff IS NULL THEN
      CALL fail(CONCAT('keep must be a whole number and its unit, such as ''90 days'' or ''3 months'', not ',
                       QUOTE(keep), '.'));
    END IF;
    SET rest = after_match(rest, '^\\d+[a-z]+,?');
  UNTIL rest = '' END REPEAT;
  SET cutoff = GREATEST(cutoff, TIMESTAMP '1970-01-01 00:00:00');
END //

DROP PROCEDURE IF EXISTS expire_key //
CREATE PROCEDURE expire_key(db TEXT, tbl TEXT, OUT col TEXT, OUT kind TEXT, OUT layout TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: the one column of a table that tells the age of its rows.'
BEGIN
  DECLARE name, type TEXT;
  DECLARE is_primary, was_primary, done BOOLEAN DEFAULT FALSE;
  DECLARE candidates CURSOR FOR
    SELECT column_name, IF(data_type = 'bigint', 'bigint', column_type), column_key = 'PRI' AS is_first
    FROM information_schema.columns
    WHERE table_schema = db AND table_name = tbl
      AND (data_type IN ('bigint', 'char', 'varchar', 'uuid') OR column_type = 'binary(16)')
    ORDER BY is_first DESC;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  OPEN candidates;
  FETCH candidates INTO name, type, is_primary;
  WHILE NOT done AND is_primary >= was_primary DO
    IF call_of(db, tbl, name, IF(type = 'bigint', 'snowflake_next', 'uuid_v7(?:_bin)?')) IS NOT NULL THEN
      CALL fail(CONCAT('Both ', col, ' and ', name, ' hold a time. Make only one part of the primary key.'));
      SET col = name, kind = type, was_primary = is_primary;
    END IF;
    FETCH candidates INTO name, type, is_primary;
  END WHILE;
  CLOSE candidates;

  SET layout = IF(kind = 'bigint', layout_of(db, tbl, col), NULL);
  IF col IS NULL THEN
    CALL fail(CONCAT('No trigger that you may see generates Snowflake or v7 keys. Run idgen.trigger_plan for ',
                     tbl, '.'));
  ELSEIF layout = '' THEN
    CALL fail(CONCAT('The layout of ', tbl, '.', col, ' is computed. Write it out in the call.'));
  ELSEIF NOT EXISTS (SELECT 1 FROM information_schema.statistics
                     WHERE table_schema = db AND table_name = tbl AND column_name = col
                       AND seq_in_index = 1 AND sub_part IS NULL) THEN
    CALL fail(CONCAT('No index starts with ', tbl, '.', col, '. Add one.'));
  END IF;
END //

-- When a trigger is given another layout by hand, the keys from before can read as years older than
-- they are. The sign of it is a key that is recent in another preset, and is followed by no key
-- until that recent time.
DROP PROCEDURE IF EXISTS expire_check_layout //
CREATE PROCEDURE expire_check_layout(db TEXT, tbl TEXT, col TEXT, layout TEXT, first_timed BIGINT,
                                     cutoff DATETIME(3))
SQL SECURITY INVOKER COMMENT 'Internal: fails if expired keys may be young ones of another layout.'
BEGIN
  DECLARE presets TEXT DEFAULT 'twitter discord instagram sonyflake mastodon pgedge js53 tsid ';
  DECLARE preset TEXT;
  DECLARE last_old, first_kept DECIMAL(20);
  DECLARE bound BIGINT DEFAULT snowflake_floor(cutoff, layout);
  DECLARE resumed_at DATETIME(3) DEFAULT UTC_TIMESTAMP(3);

  CALL run(CONCAT('SELECT MAX(', quoted(col), ') INTO @idgen_value FROM ', qualified(db, tbl),
                  ' WHERE ', quoted(col), ' >= ', first_timed, ' AND ', quoted(col), ' < ', bound));
  SET last_old = @idgen_value;
  CALL run(CONCAT('SELECT MIN(', quoted(col), ') INTO @idgen_value FROM ', qualified(db, tbl),
                  ' WHERE ', quoted(col), ' >= ', bound,
                  ' AND ', quoted(col), ' < ', snowflake_floor(resumed_at, layout)));
  SET first_kept = @idgen_value;
  SET resumed_at = COALESCE(snowflake_time(first_kept, layout), resumed_at);

  WHILE presets <> '' DO
    SET preset = SUBSTRING_INDEX(presets, ' ', 1), presets = after_match(presets, ' ');
    IF last_old > snowflake_floor(cutoff, preset)
       AND last_old < snowflake_floor(resumed_at + INTERVAL 1 MINUTE, preset) THEN
      CALL fail(CONCAT('Key ', last_old, ' is recent in the layout ', preset,
                       '. Drop the trigger and run idgen.convert_plan to spare such keys.'));
    END IF;
  END WHILE;
END //

DROP PROCEDURE IF EXISTS expire //
CREATE PROCEDURE expire(db TEXT, tbl TEXT, keep TEXT, max_rows BIGINT, dry_run BOOLEAN)
SQL SECURITY INVOKER
COMMENT 'Deletes the oldest rows whose Snowflake or v7 key is older than keep, and tells how many.'
BEGIN
  DECLARE col, kind, layout, oldest TEXT;
  DECLARE cutoff DATETIME(3);
  DECLARE first_timed BIGINT;
  DECLARE is_paused BOOLEAN DEFAULT FALSE;

  CALL find_table(db, tbl);
  CALL expire_cutoff(keep, cutoff);
  IF max_rows IS NULL OR max_rows < 0 THEN
    CALL fail('max_rows must be the most rows that one call may delete, such as 10000.');
  ELSEIF dry_run IS NULL THEN
    CALL fail('dry_run must be TRUE or FALSE.');
  END IF;
  CALL expire_key(db, tbl, col, kind, layout);

  IF layout IS NULL THEN
    -- The digits are compared too, since a collation or the UUID type may sort in another order.
    SET oldest = CONCAT('LEFT(', uuid_digits(col, kind), ', 12) < ''',
                        LEFT(HEX(idgen_uuid_v7_floor_bin(cutoff)), 12), '''');
    SET oldest = CONCAT(oldest, ' AND ', v7_condition(col, kind));
  ELSE
    CALL find_first_timed(db, tbl, col, layout, first_timed);
    SET is_paused = is_retention_paused(db, tbl, col, cutoff);
    CALL expire_check_layout(db, tbl, col, layout, first_timed, cutoff);
    SET oldest = CONCAT(quoted(col), ' >= ', first_timed);
  END IF;
  SET oldest = CONCAT(' FROM ', qualified(db, tbl), ' WHERE ', quoted(col), ' < ',
                      key_floor(cutoff, kind, layout), ' AND ', oldest,
                      ' ORDER BY ', quoted(col), ' LIMIT ', IF(is_paused, 0, max_rows));
  IF dry_run THEN
    CALL run(CONCAT('SELECT COUNT(*) INTO @idgen_value FROM (SELECT 1', oldest, ') AS oldest'));
    SELECT CAST(@idgen_value AS SIGNED) AS would_delete;
  ELSE
    CALL run(CONCAT('DELETE', oldest));
    SELECT CAST(@idgen_rows AS SIGNED) AS deleted;
  END IF;
  IF is_paused THEN
    SIGNAL SQLSTATE '01000' SET MESSAGE_TEXT =
      'No row expires until the time in the key''s comment is older than keep. Rows from before it may be younger than their keys.';
  END IF;
END //

DELIMITER ;
