-- Plans the move of a table from AUTO_INCREMENT to Snowflake keys.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS convert_plan //
CREATE PROCEDURE convert_plan(db TEXT, tbl TEXT, generator TEXT, confirm TEXT, also TEXT)
SQL SECURITY INVOKER
COMMENT 'Gives the script that moves a table from AUTO_INCREMENT to Snowflake keys. Changes nothing.'
BEGIN
  DECLARE col, kind TEXT;
  DECLARE first_key, first_timed, highest DECIMAL(20);

  CALL find_typed_table(db, tbl);
  IF generator NOT RLIKE '(?i)^\\s*snowflake_next' THEN
    CALL fail(CONCAT('generator must be one call, such as snowflake_next(1, 3), not ', QUOTE(generator), '.'));
  END IF;
  CALL plan_key(db, tbl, generator, confirm, col, kind);
  CALL plan_first_key(db, tbl, col, generator, first_key, highest);

  IF layout_of(db, tbl, col) IS NULL THEN
    IF highest >= first_key THEN
      CALL fail(CONCAT('The table has reached the key ', highest, ', and new keys would start below it, at ',
                       first_key, '.'));
    END IF;
    -- This leaves room for the rows that arrive before the script is run.
    SET first_timed = LEAST(first_key, highest + 4294967296);
  ELSEIF EXISTS (SELECT 1 FROM information_schema.triggers
                 WHERE event_object_schema = db AND event_object_table = tbl
                   AND is_reminder(trigger_name)) THEN
    CALL check_layout_stays(db, tbl, col, generator);
    SET first_timed = marked_fact(marker_of(db, tbl, col), 'below');
  ELSE
    CALL fail(CONCAT(tbl, '.', col, ' generates Snowflake keys already. idgen.trigger_plan renews its trigger.'));
  END IF;
  CALL plan_write(db, tbl, col, kind, generator, also, first_timed);
END //

DELIMITER ;
