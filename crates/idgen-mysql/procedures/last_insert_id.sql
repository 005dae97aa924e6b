-- No trigger can set LAST_INSERT_ID(), so once a trigger fills a table's key, that function gives
-- the key of some older row. This finds the stored programs that would go wrong. It reads the
-- temporary tables holders and catalog; see plan.sql.
--
-- SET insert_id in a trigger seems to set it, but after a failed insert it hands the key to the
-- next AUTO_INCREMENT table.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS has_name //
CREATE FUNCTION has_name(body LONGTEXT, lead_in TEXT, name TEXT) RETURNS BOOLEAN DETERMINISTIC NO SQL
SQL SECURITY INVOKER
COMMENT 'Internal: whether SQL in lower case and without quoted names has a name after a pattern.'
BEGIN
  SET name = TRIM(REPLACE(REPLACE(LOWER(name), '`', ' '), '"', ' '));
  RETURN LOCATE(SUBSTRING_INDEX(name, ' ', 1), body) > 0 AND body RLIKE CONCAT(
    lead_in, '(?<![\\w$])', REPLACE(as_pattern(name), ' ', '\\E +\\Q'), '(?![\\w$])');
END //

DROP PROCEDURE IF EXISTS load_programs //
CREATE PROCEDURE load_programs(key_db TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: fills programs with the routines, triggers, events and views that can reach a database.'
BEGIN
  DECLARE problem TEXT;
  -- A program is set off by its handle, which for a trigger is its table.
  CREATE TEMPORARY TABLE programs (
    place INT AUTO_INCREMENT PRIMARY KEY, kind VARCHAR(20), db VARCHAR(64), name VARCHAR(64),
    handle VARCHAR(64), body LONGTEXT, inserts BOOLEAN NOT NULL DEFAULT FALSE);
  INSERT INTO programs (kind, db, name, handle, body)
  SELECT LOWER(routine_type), routine_schema, routine_name, routine_name, routine_definition
  FROM information_schema.routines;
  INSERT INTO programs (kind, db, name, handle, body)
  SELECT 'trigger', trigger_schema, trigger_name, event_object_table, action_statement
  FROM information_schema.triggers;
  INSERT INTO programs (kind, db, name, body)
  SELECT 'event', event_schema, event_name, event_definition FROM information_schema.events;
  INSERT INTO programs (kind, db, name, handle, body)
  SELECT 'view', table_schema, table_name, table_name, view_definition FROM information_schema.views;

  SET problem = (
    SELECT CONCAT('Call as a user who may read every routine, to see if ', name, ' uses LAST_INSERT_ID().')
    FROM programs WHERE db = key_db AND body IS NULL AND kind <> 'view' LIMIT 1);
  CALL fail(problem);

  DELETE FROM programs WHERE db IN ('idgen', 'mysql', 'sys') OR body IS NULL
    OR db NOT IN (SELECT db FROM holders) AND NOT LOCATE(LOWER(key_db), LOWER(body));
  UPDATE programs SET body = REPLACE(REPLACE(LOWER(without_comments(body)), '`', ' '), '"', ' ');
END //

DROP FUNCTION IF EXISTS asking_pattern //
CREATE FUNCTION asking_pattern() RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a pattern for LAST_INSERT_ID() and its other names.'
RETURN '\\blast_insert_id\\s*\\(\\s*\\)|@@(?:session\\.|local\\.)?\\s*(?:identity|last_insert_id)\\b' //

DROP FUNCTION IF EXISTS insert_pattern //
CREATE FUNCTION insert_pattern() RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a pattern for an INSERT or REPLACE, up to its table''s name.'
RETURN CONCAT('\\b(?:insert|replace)(?:\\s+(?:low_priority|delayed|high_priority|ignore|into)\\b)*\\s+',
              '(?:[^.;()]{1,66}\\.\\s*)?') //

DROP PROCEDURE IF EXISTS judge_program //
CREATE PROCEDURE judge_program(source LONGTEXT, OUT asks_after_insert BOOLEAN)
SQL SECURITY INVOKER
COMMENT 'Internal: whether a program that inserts into the table can then ask for that key.'
BEGIN
  DECLARE statement LONGTEXT;
  DECLARE is_dynamic BOOLEAN DEFAULT source RLIKE '\\bexecute\\s';
  -- In a loop, a later statement may have run already.
  DECLARE has_inserted BOOLEAN DEFAULT source RLIKE '\\bend\\s+(?:loop|while|repeat|for)\\b';
  -- This holds while a statement that sets the value is certain to have run last.
  DECLARE is_set BOOLEAN DEFAULT FALSE;

  SET asks_after_insert = FALSE;
  WHILE source <> '' AND NOT asks_after_insert DO
    SET statement = SUBSTRING_INDEX(source, ';', 1);
    SET source = SUBSTRING(source, CHAR_LENGTH(statement) + 2);
    IF statement RLIKE '^\\s*(?:end|else|elseif|when)\\b|\\b(?:loop|while|repeat)\\s' THEN
      SET is_set = FALSE;
    END IF;
    SET asks_after_insert = has_inserted AND NOT is_set AND statement RLIKE asking_pattern();
    IF statement RLIKE '\\blast_insert_id\\s*\\(\\s*[^)\\s]' THEN
      SET is_set = TRUE;
    ELSEIF is_dynamic AND statement RLIKE '\\bexecute\\s' OR EXISTS (
        SELECT 1 FROM ways_in w WHERE has_name(statement, IF(w.is_routine, '', insert_pattern()), w.name)) THEN
      SET has_inserted = TRUE, is_set = FALSE;
    ELSEIF statement RLIKE '^\\s*(?:begin\\s+)?(?:insert|replace)\\s' THEN
      SET is_set = is_set OR EXISTS (
        SELECT 1 FROM catalog c
        WHERE c.extras LIKE '%auto_increment%' AND c.remark NOT LIKE '%[idgen: %'
          AND has_name(statement, insert_pattern(), c.tbl));
    END IF;
  END WHILE;
END //

DROP PROCEDURE IF EXISTS check_last_insert_id //
CREATE PROCEDURE check_last_insert_id(key_db TEXT, key_tbl TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: fails if a stored program asks LAST_INSERT_ID() for a key of this table.'
BEGIN
  DECLARE known INT DEFAULT 0;
  DECLARE label TEXT;
  DECLARE source LONGTEXT;
  DECLARE does_insert, is_wrong, done BOOLEAN DEFAULT FALSE;
  -- With no insert of its own before it, a program asks for a key that its caller made.
  DECLARE askers CURSOR FOR
    SELECT CONCAT(kind, ' ', db, '.', name), body, inserts,
      LEFT(body, REGEXP_INSTR(body, asking_pattern()))
        NOT RLIKE '\\b(?:insert|replace)\\s+[^(;][^;]*;|\\blast_insert_id\\s*\\(\\s*[^)\\s]'
      AND (EXISTS (SELECT 1 FROM holders h WHERE has_name(p.body, '', h.tbl)
                                              OR (p.kind, p.db, p.handle) = ('trigger', h.db, h.tbl))
           OR EXISTS (SELECT 1 FROM inserters i WHERE has_name(i.body, '', p.handle)))
    FROM programs p WHERE body RLIKE asking_pattern() ORDER BY place;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  CALL load_programs(key_db);
  -- These are the table and the views on it, and the routines that insert into one of them.
  CREATE TEMPORARY TABLE ways_in (name VARCHAR(64), is_routine BOOLEAN, PRIMARY KEY (name, is_routine));
  INSERT INTO ways_in VALUES (key_tbl, FALSE);
  WHILE known < (SELECT COUNT(*) FROM ways_in) DO
    SET known = (SELECT COUNT(*) FROM ways_in);
    UPDATE programs p SET inserts = TRUE
    WHERE NOT inserts AND EXISTS (
      SELECT 1 FROM ways_in w
      WHERE has_name(p.body, IF(w.is_routine OR p.kind = 'view' OR p.body RLIKE '\\bexecute\\s',
                                '', insert_pattern()), w.name));
    REPLACE INTO ways_in
    SELECT name, kind <> 'view' FROM programs WHERE inserts AND kind NOT IN ('trigger', 'event');
  END WHILE;
  -- MySQL cannot name a temporary table twice in a statement.
  CREATE TEMPORARY TABLE inserters LIKE programs;
  INSERT INTO inserters SELECT * FROM programs WHERE inserts AND kind <> 'view';

  OPEN askers;
  FETCH askers INTO label, source, does_insert, is_wrong;
  WHILE NOT done DO
    IF does_insert AND NOT is_wrong THEN
      CALL judge_program(source, is_wrong);
    END IF;
    IF is_wrong THEN
      CALL fail(CONCAT('Rewrite the ', label,
                       ': its LAST_INSERT_ID() would give an older row''s key. Generate into a variable instead.'));
    END IF;
    FETCH askers INTO label, source, does_insert, is_wrong;
  END WHILE;
  CLOSE askers;
END //

DELIMITER ;
