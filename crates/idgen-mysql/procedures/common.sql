-- What the other files in this folder share. The folder is installed whole, in any order.
--
-- Every routine runs with its caller's privileges. None passes a stored function to a loadable
-- one, which can crash the server: the value goes into a variable first.
--
-- What runs for each column of the server keeps names in utf8mb3_bin, as MySQL's catalog does. In any
-- other collation, each look-up would read the whole list of tables.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS fail //
CREATE PROCEDURE fail(message TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: raises an error, if there is a message.'
BEGIN
  IF message IS NOT NULL THEN
    -- MySQL takes no longer message.
    SET message = LEFT(message, 128);
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = message;
  END IF;
END //

DROP PROCEDURE IF EXISTS run //
CREATE PROCEDURE run(statement LONGTEXT) SQL SECURITY INVOKER
COMMENT 'Internal: runs one statement, and leaves its count of rows in @idgen_rows.'
BEGIN
  SET @idgen_statement = statement;
  PREPARE idgen_statement FROM @idgen_statement;
  EXECUTE idgen_statement;
  SET @idgen_rows = ROW_COUNT();
  DEALLOCATE PREPARE idgen_statement;
END //

DROP FUNCTION IF EXISTS quoted //
CREATE FUNCTION quoted(name TEXT) RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a name as SQL.'
RETURN CONCAT('`', REPLACE(name, '`', '``'), '`') //

DROP FUNCTION IF EXISTS qualified //
CREATE FUNCTION qualified(db TEXT, name TEXT) RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a name in a database as SQL.'
RETURN CONCAT(quoted(db), '.', quoted(name)) //

DROP PROCEDURE IF EXISTS find_table //
CREATE PROCEDURE find_table(INOUT db TEXT, INOUT tbl TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: spells the names of a table as the catalog does, or fails.'
BEGIN
  -- A name can begin with a space, but not end in one.
  SET db = RTRIM(db), tbl = RTRIM(tbl);
  IF @@lower_case_table_names = 1 THEN
    SET db = LOWER(db), tbl = LOWER(tbl);
  END IF;
  IF NOT EXISTS (SELECT 1 FROM information_schema.tables
                 WHERE table_schema = db AND table_name = tbl AND table_type <> 'VIEW') THEN
    CALL fail(CONCAT('There is no table ', COALESCE(qualified(db, tbl), 'NULL'), '.'));
  END IF;
END //

DROP PROCEDURE IF EXISTS find_typed_table //
CREATE PROCEDURE find_typed_table(INOUT db TEXT, INOUT tbl TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: find_table, which forgives a space in front. Not for what deletes rows.'
BEGIN
  DECLARE EXIT HANDLER FOR SQLSTATE '45000'
  BEGIN
    SET db = LTRIM(db), tbl = LTRIM(tbl);
    CALL find_table(db, tbl);
  END;
  CALL find_table(db, tbl);
END //

DROP PROCEDURE IF EXISTS find_highest //
CREATE PROCEDURE find_highest(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                              tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                              col TEXT, OUT highest DECIMAL(20))
SQL SECURITY INVOKER COMMENT 'Internal: the highest value of an integer column.'
BEGIN
  -- A deleted row of a system-versioned table still holds its key.
  DECLARE has_history BOOLEAN DEFAULT EXISTS (
    SELECT 1 FROM information_schema.tables
    WHERE table_schema = db AND table_name = tbl AND table_type = 'SYSTEM VERSIONED');
  -- Without the cast, MySQL can read a large unsigned value back as a negative one.
  CALL run(CONCAT('SELECT CAST(MAX(', quoted(col), ') AS CHAR) INTO @idgen_value FROM ',
                  qualified(db, tbl), IF(has_history, ' FOR SYSTEM_TIME ALL', '')));
  SET highest = @idgen_value;
END //

DROP PROCEDURE IF EXISTS find_counter //
CREATE PROCEDURE find_counter(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                              tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                              OUT counter DECIMAL(20))
SQL SECURITY INVOKER
COMMENT 'Internal: the highest key that a table''s AUTO_INCREMENT has seen, deleted or not; else 0.'
BEGIN
  DECLARE expiry INT DEFAULT 0 /*!80003 + @@information_schema_stats_expiry */;
  -- MySQL would answer from a cache that can be a day old.
  SET counter = 0 /*!80003 , information_schema_stats_expiry = 0 */;
  SET counter = (SELECT auto_increment FROM information_schema.tables
                 WHERE table_schema = db AND table_name = tbl);
  SET counter = GREATEST(COALESCE(counter - @@auto_increment_increment, 0), 0)
      /*!80003 , information_schema_stats_expiry = expiry */;
END //

DELIMITER ;
