-- The stage of a plan that writes its statements; see plan.sql.
--
-- These servers cannot roll ALTER TABLE back, so each step is one that can be run again. While
-- foreign keys are dropped, a trigger that does nothing holds their definitions, as a reminder: a new
-- plan reads them from it, and check_triggers reports it.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS is_reminder //
CREATE FUNCTION is_reminder(name TEXT) RETURNS BOOLEAN DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: whether a trigger is one that an unfinished script has left.'
RETURN name RLIKE '^idgen_unfinished_[0-9]+$' //

DROP PROCEDURE IF EXISTS plan_drop_links //
CREATE PROCEDURE plan_drop_links(key_db TEXT, key_tbl TEXT, OUT reminder TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: adds to plan the statements that save and drop foreign keys.'
BEGIN
  DECLARE saved LONGTEXT DEFAULT (
    SELECT HEX(GROUP_CONCAT(
      JSON_ARRAY(db, tbl, col, name, place, to_db, to_tbl, to_col, on_delete, on_update)
      ORDER BY db, tbl, name, place))
    FROM links WHERE is_rebuilt);
  SET reminder = CONCAT('idgen_unfinished_', CRC32(CONCAT(key_tbl, saved)));
  IF reminder IS NOT NULL THEN
    INSERT INTO plan (run_in, line) VALUES
      (key_db, CONCAT('SET @idgen_resumed = EXISTS (SELECT 1 FROM information_schema.triggers',
                      ' WHERE event_object_schema = DATABASE() AND event_object_table = ', QUOTE(key_tbl),
                      ' AND trigger_name LIKE ''idgen_unfinished_%'');')),
      (key_db, CONCAT('CREATE TRIGGER IF NOT EXISTS ', quoted(reminder), ' AFTER INSERT ON ',
                      quoted(key_tbl), ' FOR EACH ROW DO ''', saved, ''';'));
  END IF;

  -- MySQL has no DROP FOREIGN KEY IF EXISTS.
  INSERT INTO plan (run_in, line)
  SELECT db, CASE step
    WHEN 1 THEN CONCAT(
      'SET @idgen_step = IF(EXISTS (SELECT 1 FROM information_schema.table_constraints',
      ' WHERE table_schema = DATABASE() AND table_name = ', QUOTE(tbl),
      ' AND constraint_name = ', QUOTE(name), ' AND constraint_type = ''FOREIGN KEY''), ',
      QUOTE(CONCAT('ALTER TABLE ', qualified(db, tbl), ' DROP FOREIGN KEY ', quoted(name))),
      ', ''DO 0'');')
    WHEN 2 THEN 'PREPARE idgen_step FROM @idgen_step;'
    ELSE 'EXECUTE idgen_step;' END
  FROM links JOIN (SELECT 1 AS step UNION SELECT 2 UNION SELECT 3) steps
  WHERE is_rebuilt AND place = 1 ORDER BY db, tbl, name, step;
END //

DROP PROCEDURE IF EXISTS plan_columns //
CREATE PROCEDURE plan_columns() SQL SECURITY INVOKER
COMMENT 'Internal: adds to plan the statements that widen the holders and mark the key.'
BEGIN
  -- MySQL lists a computed default without its brackets, and escaped as if it were a string.
  UPDATE catalog SET fallback = CONCAT('(', REGEXP_REPLACE(fallback, '\\\\(.)', '$1'), ')')
  WHERE extras LIKE '%default_generated%';

  -- MODIFY forgets whatever it is not told again. In MariaDB that includes the column's CHECK.
  INSERT INTO plan (run_in, line)
  SELECT c.db, CONCAT('ALTER TABLE ', qualified(c.db, c.tbl), ' ', GROUP_CONCAT(CONCAT_WS(' ',
    'MODIFY', quoted(c.col),
    CASE WHEN NOT h.is_narrow THEN UPPER(c.type)
         WHEN c.type LIKE '%zerofill%' THEN REGEXP_REPLACE(UPPER(c.type), '^[A-Z]+', 'BIGINT')
         WHEN c.type LIKE '%unsigned%' THEN 'BIGINT UNSIGNED' ELSE 'BIGINT' END,
    CONCAT('COLLATE ', c.sorting),
    IF(c.nullable = 'NO', 'NOT NULL', 'NULL'),
    CONCAT('DEFAULT ', c.fallback),
    IF(c.extras LIKE '%auto_increment%', 'AUTO_INCREMENT', NULL),
    IF(c.extras LIKE '%invisible%', 'INVISIBLE', NULL),
    IF(c.remark = '', NULL, CONCAT('COMMENT ', QUOTE(c.remark)))
    /*M! , (SELECT CONCAT('CHECK (', k.check_clause, ')') FROM information_schema.check_constraints k
            WHERE k.constraint_schema = c.db AND k.table_name = c.tbl
              AND k.constraint_name = c.col AND k.level = 'Column') */
    ) ORDER BY c.col SEPARATOR ', '), ';')
  FROM holders h JOIN catalog c ON (c.db, c.tbl, LOWER(c.col)) = (h.db, h.tbl, h.col)
  WHERE h.is_narrow OR h.is_key
  -- The key comes last. Once it has its marker, every holder is wide, even if the script then stops.
  GROUP BY c.db, c.tbl ORDER BY MAX(h.is_key), c.db, c.tbl;
END //

DROP PROCEDURE IF EXISTS plan_add_links //
CREATE PROCEDURE plan_add_links(key_db TEXT, key_tbl TEXT, reminder TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: adds to plan the statements that bring the foreign keys back.'
BEGIN
  -- Each server reports this for a foreign key that names no action.
  DECLARE no_rule TEXT DEFAULT IF(VERSION() LIKE '%MariaDB%', 'RESTRICT', 'NO ACTION');

  -- The tables were locked while their foreign keys were gone, unless a script stopped meanwhile.
  INSERT INTO plan (line) VALUES ('SET foreign_key_checks = @idgen_resumed;');
  INSERT INTO plan (run_in, line)
  SELECT db, CONCAT('ALTER TABLE ', qualified(db, tbl), ' ADD CONSTRAINT ', quoted(name),
    ' FOREIGN KEY (', GROUP_CONCAT(quoted(col) ORDER BY place SEPARATOR ', '),
    ') REFERENCES ', qualified(to_db, to_tbl),
    ' (', GROUP_CONCAT(quoted(to_col) ORDER BY place SEPARATOR ', '), ')',
    IF(on_delete = no_rule, '', CONCAT(' ON DELETE ', on_delete)),
    IF(on_update = no_rule, '', CONCAT(' ON UPDATE ', on_update)), ';')
  FROM links WHERE is_rebuilt
  GROUP BY db, tbl, name, to_db, to_tbl, on_delete, on_update ORDER BY db, tbl, name;

  INSERT INTO plan (run_in, line)
  SELECT key_db, CONCAT('DROP TRIGGER IF EXISTS ', qualified(key_db, trigger_name), ';')
  FROM information_schema.triggers
  WHERE event_object_schema = key_db AND event_object_table = key_tbl
    AND is_reminder(trigger_name) AND trigger_name <> reminder;
  INSERT INTO plan (run_in, line) VALUES (key_db, CONCAT('DROP TRIGGER ', qualified(key_db, reminder), ';'));
END //

DROP PROCEDURE IF EXISTS plan_steps //
CREATE PROCEDURE plan_steps(key_db TEXT, key_tbl TEXT, key_col TEXT, kind TEXT, generator TEXT,
                            first_timed DECIMAL(20))
SQL SECURITY INVOKER COMMENT 'Internal: a stage of a plan.'
BEGIN
  DECLARE reminder TEXT;

  -- A foreign key is rebuilt whole, and both of its tables are locked.
  DELETE FROM reached;
  REPLACE INTO reached (db, tbl, col) SELECT db, tbl, name FROM links WHERE is_rebuilt;
  UPDATE links l JOIN reached r ON (r.db, r.tbl, r.col) = (l.db, l.tbl, l.name) SET l.is_rebuilt = TRUE;
  REPLACE INTO reached (db, tbl, col) SELECT to_db, to_tbl, name FROM links WHERE is_rebuilt;
  REPLACE INTO reached SELECT * FROM holders WHERE is_narrow OR is_key;

  -- These settings let through what a table may have kept from an older server: a key of 0, zero or
  -- invalid dates, and foreign keys to columns that are not unique.
  INSERT INTO plan (line) VALUES (CONCAT(
    'SET NAMES utf8mb4, foreign_key_checks = 0, sql_mode = ',
    '''STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION''',
    IF(VERSION() LIKE '%MariaDB%', ', system_versioning_alter_history = KEEP',
       ' /*!80400 , restrict_fk_on_non_standard_key = OFF */'), ';'));
  INSERT INTO plan (line)
  SELECT CONCAT('LOCK TABLES ', GROUP_CONCAT(DISTINCT qualified(db, tbl), ' WRITE' SEPARATOR ', '), ';')
  FROM reached;

  CALL plan_drop_links(key_db, key_tbl, reminder);
  CALL plan_columns();
  IF layout_of_generator(generator) IS NOT NULL THEN
    CALL plan_marker_notes(key_db, key_tbl, key_col, generator, first_timed);
  END IF;
  CALL plan_trigger(key_db, key_tbl, key_col, kind, generator);
  IF reminder IS NOT NULL THEN
    CALL plan_add_links(key_db, key_tbl, reminder);
  END IF;
  INSERT INTO plan (line) VALUES ('UNLOCK TABLES;'), ('SET foreign_key_checks = 1;');
END //

DELIMITER ;
