-- Finds the keys whose trigger is lost or lacks its guards.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS check_one_key //
CREATE PROCEDURE check_one_key(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                               tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin, col TEXT,
                               is_bigint BOOLEAN, is_counted BOOLEAN, fallback TEXT, OUT problem TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: what is wrong with the way that a key is filled, or NULL.'
BEGIN
  DECLARE highest DECIMAL(20);
  DECLARE is_unfinished, has_trigger BOOLEAN;
  SELECT MAX(is_reminder(trigger_name)),
         MAX(is_written(action_statement) AND trigger_code(action_statement, col) RLIKE assignment_of(any_generator()))
  INTO is_unfinished, has_trigger
  FROM information_schema.triggers WHERE event_object_schema = db AND event_object_table = tbl;

  IF is_unfinished THEN
    SET problem = 'A script stopped halfway, and foreign keys may be missing. Run it again, or make a new plan.';
  ELSEIF has_trigger THEN
    SET problem = CASE
      WHEN is_bigint AND NOT is_counted
        THEN 'Its trigger needs AUTO_INCREMENT to notice a restore. Run idgen.trigger_plan.'
      WHEN has_lost_marker(db, tbl, col)
        THEN 'Its comment has lost the notes of its plan. Run idgen.trigger_plan.' END;
  ELSEIF call_of(db, tbl, col, any_generator()) IS NOT NULL THEN
    -- The library itself guards a UUID's default.
    SET problem = IF(NOT is_bigint AND LOCATE('(', fallback), NULL,
                     'Its trigger or default has no guards. Run idgen.trigger_plan.');
  ELSEIF marker_of(db, tbl, col) IS NOT NULL THEN
    SET problem = 'It has lost its trigger. Run idgen.trigger_plan.';
  ELSEIF is_bigint AND (is_counted OR fallback = '0') THEN
    -- No counter gets this far by itself.
    CALL find_highest(db, tbl, col, highest);
    SET problem = IF(highest >= POW(2, 40),
                     'It seems to hold Snowflake keys, and has no trigger. Run idgen.trigger_plan.', NULL);
  ELSEIF fallback RLIKE '^(''(\\\\0)*''|0x0*|x''0*'')$' THEN
    SET problem = 'Its default is empty, and it has no trigger. Run idgen.trigger_plan.';
  END IF;
END //

DROP PROCEDURE IF EXISTS check_triggers //
CREATE PROCEDURE check_triggers() SQL SECURITY INVOKER
COMMENT 'Lists the keys that have lost their trigger, or whose trigger or default has no guards.'
BEGIN
  DECLARE db, tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin;
  DECLARE col, fallback, problem TEXT;
  DECLARE is_bigint, is_counted, sees_table, done BOOLEAN DEFAULT FALSE;
  DECLARE report LONGTEXT DEFAULT '[]';
  DECLARE key_columns CURSOR FOR
    SELECT table_schema, table_name, column_name, data_type = 'bigint',
           LOWER(extra) LIKE '%auto_increment%', IF(data_type LIKE '%char', NULL, column_default)
    FROM information_schema.columns
    WHERE (column_key = 'PRI' OR LOWER(extra) LIKE '%auto_increment%' OR column_comment LIKE '%[idgen: %')
      AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
    ORDER BY 1, 2, 3;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  OPEN key_columns;
  FETCH key_columns INTO db, tbl, col, is_bigint, is_counted, fallback;
  WHILE NOT done DO
    IF NOT EXISTS (SELECT 1 FROM information_schema.tables
                   WHERE table_schema = db AND table_name = tbl AND table_type = 'VIEW') THEN
      SET sees_table = TRUE;
      CALL check_one_key(db, tbl, col, is_bigint, is_counted, fallback, problem);
      IF problem IS NOT NULL THEN
        SET report = JSON_ARRAY_APPEND(report, '$', JSON_ARRAY(
          CONCAT_WS('.', db, tbl, col), problem, SUBSTRING_INDEX(marker_of(db, tbl, col), ';', 1)));
      END IF;
    END IF;
    FETCH key_columns INTO db, tbl, col, is_bigint, is_counted, fallback;
  END WHILE;
  CLOSE key_columns;
  IF NOT sees_table THEN
    CALL fail('There is no table with a key that you may see. Call as a user who can read every table and its triggers.');
  END IF;

  SELECT r.key_column, r.problem, r.generator
  FROM JSON_TABLE(report, '$[*]' COLUMNS (
    place FOR ORDINALITY,
    key_column VARCHAR(200) CHARACTER SET utf8mb4 PATH '$[0]',
    problem VARCHAR(255) CHARACTER SET utf8mb4 PATH '$[1]',
    generator VARCHAR(1024) CHARACTER SET utf8mb4 PATH '$[2]')) r
  ORDER BY r.place;
END //

DELIMITER ;
