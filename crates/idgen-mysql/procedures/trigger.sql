-- The text of the trigger that fills a key, and which triggers it takes the place of.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS statement_guard //
CREATE FUNCTION statement_guard() RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: SQL that refuses STATEMENT. Within a trigger, the library cannot see the log''s format.'
RETURN 'IF @@binlog_format = ''STATEMENT'' AND @@log_bin AND @@sql_log_bin THEN
      SIGNAL SQLSTATE ''45000'' SET MESSAGE_TEXT =
        ''idgen: binlog_format is STATEMENT, so a replica would generate other keys. Set it to ROW.'';
    END IF;' //

DROP FUNCTION IF EXISTS is_written //
CREATE FUNCTION is_written(body LONGTEXT) RETURNS BOOLEAN DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: whether a plan wrote this trigger.'
RETURN LOCATE('idgen: binlog_format is STATEMENT', body) > 0 //

DROP FUNCTION IF EXISTS has_lost_marker //
CREATE FUNCTION has_lost_marker(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                                tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin, col TEXT)
RETURNS BOOLEAN READS SQL DATA SQL SECURITY INVOKER
COMMENT 'Internal: whether a plan wrote a Snowflake key''s trigger, and its marker is gone.'
RETURN marker_of(db, tbl, col) IS NULL AND EXISTS (
  SELECT 1 FROM information_schema.triggers
  WHERE event_object_schema = db AND event_object_table = tbl AND is_written(action_statement)
    AND trigger_code(action_statement, col) RLIKE assignment_of('snowflake_next')) //

DROP FUNCTION IF EXISTS uuid_trigger //
CREATE FUNCTION uuid_trigger(col TEXT, kind TEXT, generator TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: the body of a UUID key''s trigger.'
RETURN CONCAT('BEGIN
  IF NEW.', quoted(col), ' IS NULL OR NEW.', quoted(col), ' = ',
  IF(kind LIKE '%char%', '''''', 'UNHEX(REPEAT(''0'', 32))'), ' THEN
    ', statement_guard(), '
    SET NEW.', quoted(col), ' = ',
    -- MariaDB labels text as binary, and would store its bytes in any character set.
    IF(kind LIKE '%char%', CONCAT('CONVERT(', generator, ' USING ascii)'), generator), ';
  END IF;
END') //

-- The table is looked up by its trigger's name, since it may have been renamed. That is slow in
-- MariaDB, which therefore tries the table's original name first.
--
-- MySQL opens a trigger's views at every statement, so its version names each view only once. It
-- also turns off the cache of statistics, whose counter can be a day old.
--
-- The counter is NULL while another connection changes the table, and the check then stays due.
DROP FUNCTION IF EXISTS counter_reading //
CREATE FUNCTION counter_reading(tbl TEXT, name TEXT) RETURNS TEXT NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: the part of a trigger that reads its table''s AUTO_INCREMENT counter.'
BEGIN
  DECLARE find_own TEXT DEFAULT CONCAT('SET own_table = (SELECT event_object_table FROM information_schema.triggers
        WHERE trigger_schema = DATABASE() AND trigger_name = ', QUOTE(name), ');');
  DECLARE read_counter TEXT DEFAULT 'SET counter = (SELECT COALESCE(auto_increment, 0) FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_name = own_table);';
  RETURN CONCAT('BEGIN
      DECLARE own_table VARCHAR(64) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin',
    IF(VERSION() LIKE '%MariaDB%', CONCAT(' DEFAULT ', QUOTE(tbl), ';
      IF NOT EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = DATABASE()
                     AND event_object_table = own_table AND trigger_name = ', QUOTE(name), ') THEN
        ', find_own, '
      END IF;
      ', read_counter), CONCAT(';
      DECLARE expiry INT DEFAULT @@information_schema_stats_expiry;
      SET information_schema_stats_expiry = 0;
      ', find_own, '
      ', read_counter, '
      SET information_schema_stats_expiry = expiry;')), '
    END;');
END //

-- A server that was restored or promoted has the table's keys but not the mark that was past them.
-- So the trigger compares a new key with the table's AUTO_INCREMENT counter, when the library says
-- that this is due. Reading MAX(id) instead would lock the end of the index, and inserts would
-- deadlock.
--
-- A key that the statement gives is kept. The trigger still generates one to compare with, if a
-- check is due or the given key is ahead of the clock. It refuses a given key that may repeat an
-- old one, and one so far ahead that it would stop later inserts.
DROP FUNCTION IF EXISTS snowflake_trigger //
CREATE FUNCTION snowflake_trigger(tbl TEXT, col TEXT, generator TEXT, name TEXT) RETURNS TEXT
NO SQL SQL SECURITY INVOKER COMMENT 'Internal: the body of a Snowflake key''s trigger.'
BEGIN
  DECLARE id TEXT DEFAULT CONCAT('NEW.', quoted(col));
  DECLARE layout TEXT DEFAULT QUOTE(layout_of_generator(generator));
  RETURN CONCAT('BEGIN
  DECLARE given, counter, drawn, soon DECIMAL(20);
  IF idgen_trigger_due(DATABASE(), ', QUOTE(name), ') THEN
    ', counter_reading(tbl, name), '
    SET counter = LEAST(counter - @@auto_increment_increment, 9223372036854775807);
  END IF;
  IF ', id, ' <> 0 THEN
    SET given = ', id, ', soon = snowflake_floor(UNIX_TIMESTAMP() + 2, ', layout, ');
  END IF;
  IF given IS NULL OR given >= soon THEN
    ', statement_guard(), '
  END IF;
  IF given IS NULL OR given >= soon OR counter IS NOT NULL THEN
    SET ', id, ' = ', generator, ';
    IF ', id, ' <= counter THEN
      SET drawn = ', id, ', ', id, ' = snowflake_above(', id, ', counter, ', layout, ');
    END IF;
    IF given IS NOT NULL THEN
      IF drawn IS NOT NULL AND counter >= soon
         AND given BETWEEN snowflake_floor(UNIX_TIMESTAMP() - 60, ', layout, ') AND counter THEN
        SIGNAL SQLSTATE ''45000'' SET MESSAGE_TEXT =
          ''idgen: this key may repeat an old one, since the generator was behind the table. It has caught up. Generate the key again.'';
      ELSEIF given >= snowflake_floor(UNIX_TIMESTAMP() + 59, ', layout, ')
             AND snowflake_time(given, ', layout, ') > snowflake_time(', id, ', ', layout, ') THEN
        SIGNAL SQLSTATE ''45000'' SET MESSAGE_TEXT =
          ''idgen: this key is a minute or more ahead of the clock, and would stop later inserts. Check the clock and the layout.'';
      ELSEIF given >= soon THEN
        SET drawn = snowflake_above(', id, ', given, ', layout, ');
      END IF;
      SET ', id, ' = given;
    END IF;
    IF counter IS NOT NULL THEN
      SET drawn = idgen_trigger_checked(DATABASE(), ', QUOTE(name), ');
    END IF;
  END IF;
END');
END //

DROP PROCEDURE IF EXISTS plan_trigger //
CREATE PROCEDURE plan_trigger(db TEXT, tbl TEXT, col TEXT, kind TEXT, generator TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: adds to plan the statements that install the trigger.'
BEGIN
  DECLARE name TEXT DEFAULT CONCAT(LEFT(tbl, 58), '_idgen');
  DECLARE attempt INT DEFAULT 1;
  DECLARE problem, first_other TEXT;

  CREATE TEMPORARY TABLE rivals (
    trigger_name VARCHAR(64), turn INT PRIMARY KEY, code LONGTEXT, is_replaced BOOLEAN);
  -- A written trigger is replaced even if its column has been renamed, but not if it fills another.
  INSERT INTO rivals
  SELECT trigger_name, action_order, trigger_code(action_statement, col),
         is_written(action_statement) AND NOT EXISTS (
           SELECT 1 FROM catalog c WHERE (c.db, c.tbl) = (db, tbl) AND c.col <> col
             AND trigger_code(action_statement, c.col) RLIKE assignment_of(any_generator()))
  FROM information_schema.triggers
  WHERE event_object_schema = db AND event_object_table = tbl
    AND event_manipulation = 'INSERT' AND action_timing = 'BEFORE';
  -- So is one that only fills a missing key. One that does more stays, and finds the key set.
  UPDATE rivals SET is_replaced = is_replaced OR code RLIKE assignment_of(any_generator())
    AND code RLIKE '(?is)^\\s*SET\\s+NEW\\.@key\\s*:?=\\s*COALESCE\\s*\\(\\s*NULLIF\\s*\\(\\s*NEW\\.@key'
    AND code NOT RLIKE '(?i),\\s*(NEW\\.|@)[^\\s,()]+\\s*:?=';
  SET problem = (
    SELECT CONCAT('The trigger ', trigger_name, ' would overwrite the key. Take that assignment out first.')
    FROM rivals WHERE NOT is_replaced AND code RLIKE assignment_of(any_generator())
      AND code NOT RLIKE '(?i)NULLIF\\s*\\(\\s*NEW\\.@key' LIMIT 1);
  CALL fail(problem);

  WHILE EXISTS (SELECT 1 FROM information_schema.triggers WHERE trigger_schema = db AND trigger_name = name)
        AND NOT EXISTS (SELECT 1 FROM rivals WHERE is_replaced AND trigger_name = name) DO
    SET attempt = attempt + 1, name = CONCAT(LEFT(tbl, 52), '_idgen_', attempt);
  END WHILE;
  SET first_other = (SELECT trigger_name FROM rivals WHERE NOT is_replaced ORDER BY turn LIMIT 1);

  INSERT INTO plan (run_in, line)
  SELECT db, CONCAT('DROP TRIGGER IF EXISTS ', qualified(db, trigger_name), ';')
  FROM rivals WHERE is_replaced AND trigger_name <> name;
  INSERT INTO plan (run_in, line) VALUES
    (db, CONCAT('DROP TRIGGER IF EXISTS ', qualified(db, name), ';')),
    (db, 'DELIMITER //'),
    (db, CONCAT('CREATE TRIGGER ', quoted(name), ' BEFORE INSERT ON ', quoted(tbl), ' FOR EACH ROW ',
                COALESCE(CONCAT('PRECEDES ', quoted(first_other), ' '), ''),
                IF(layout_of_generator(generator) IS NULL, uuid_trigger(col, kind, generator),
                   snowflake_trigger(tbl, col, generator, name)))),
    (db, '//'),
    (db, 'DELIMITER ;');
END //

DELIMITER ;
