-- The stages of a plan that find the columns which hold a key, and judge them; see plan.sql.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS plan_find_links //
CREATE PROCEDURE plan_find_links(key_db TEXT, key_tbl TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: fills links, also with the foreign keys that a stopped script had dropped.'
BEGIN
  DECLARE saved LONGTEXT;
  CREATE TEMPORARY TABLE links (
    db VARCHAR(64), tbl VARCHAR(64), col VARCHAR(64), name VARCHAR(64), place INT,
    to_db VARCHAR(64), to_tbl VARCHAR(64), to_col VARCHAR(64), on_delete TEXT, on_update TEXT,
    is_rebuilt BOOLEAN NOT NULL DEFAULT FALSE, PRIMARY KEY (db, tbl, name, place));
  INSERT INTO links
  SELECT table_schema, table_name, column_name, constraint_name, ordinal_position,
         referenced_table_schema, referenced_table_name, referenced_column_name, NULL, NULL, FALSE
  FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL;
  UPDATE links l JOIN information_schema.referential_constraints r
    ON r.constraint_schema = l.db AND r.table_name = l.tbl AND r.constraint_name = l.name
  SET l.on_delete = r.delete_rule, l.on_update = r.update_rule;

  -- The separator is a comma in hexadecimal.
  SET saved = (
    SELECT GROUP_CONCAT(REGEXP_SUBSTR(action_statement, '[0-9A-F]{9,}') SEPARATOR '2C')
    FROM information_schema.triggers
    WHERE event_object_schema = key_db AND event_object_table = key_tbl AND is_reminder(trigger_name));
  SET saved = CONCAT('[', CONVERT(UNHEX(COALESCE(saved, '')) USING utf8mb4), ']');
  REPLACE INTO links
  SELECT s.*, TRUE FROM JSON_TABLE(saved, '$[*]' COLUMNS (
    db TEXT CHARACTER SET utf8mb4 PATH '$[0]', tbl TEXT CHARACTER SET utf8mb4 PATH '$[1]',
    col TEXT CHARACTER SET utf8mb4 PATH '$[2]', name TEXT CHARACTER SET utf8mb4 PATH '$[3]',
    place INT PATH '$[4]',
    to_db TEXT CHARACTER SET utf8mb4 PATH '$[5]', to_tbl TEXT CHARACTER SET utf8mb4 PATH '$[6]',
    to_col TEXT CHARACTER SET utf8mb4 PATH '$[7]',
    on_delete TEXT PATH '$[8]', on_update TEXT PATH '$[9]')) s;
END //

DROP PROCEDURE IF EXISTS plan_find //
CREATE PROCEDURE plan_find(key_db TEXT, key_tbl TEXT, key_col TEXT, is_snowflake BOOLEAN, also TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: a stage of a plan.'
BEGIN
  DECLARE entry TEXT;
  DECLARE known INT DEFAULT 0;

  CALL plan_find_links(key_db, key_tbl);
  CREATE TEMPORARY TABLE holders (
    db VARCHAR(64), tbl VARCHAR(64), col VARCHAR(64), is_narrow BOOLEAN, is_key BOOLEAN,
    PRIMARY KEY (db, tbl, col));
  INSERT INTO holders (db, tbl, col) VALUES (key_db, key_tbl, LOWER(key_col));
  WHILE also <> '' DO
    SET entry = SUBSTRING_INDEX(also, ',', 1);
    SET also = TRIM(SUBSTRING(also, CHAR_LENGTH(entry) + 2)), entry = TRIM(REPLACE(entry, '`', ''));
    CALL plan_add_holder(IF(entry LIKE '%.%.%', entry, CONCAT(key_db, '.', entry)));
  END WHILE;

  -- MySQL cannot name a temporary table twice in a statement, so each round goes through a copy.
  CREATE TEMPORARY TABLE reached LIKE holders;
  WHILE known < (SELECT COUNT(*) FROM holders) DO
    SET known = (SELECT COUNT(*) FROM holders);
    REPLACE INTO reached (db, tbl, col) SELECT l.db, l.tbl, LOWER(l.col)
    FROM links l JOIN holders h ON (h.db, h.tbl, h.col) = (l.to_db, l.to_tbl, LOWER(l.to_col));
    REPLACE INTO holders SELECT * FROM reached;
  END WHILE;

  CREATE TEMPORARY TABLE catalog (
    db VARCHAR(64), tbl VARCHAR(64), col VARCHAR(64), type TEXT, sorting TEXT, nullable TEXT,
    fallback TEXT, extras TEXT, remark TEXT, formula TEXT, PRIMARY KEY (db, tbl, col));
  INSERT INTO catalog
  SELECT table_schema, table_name, column_name, column_type, collation_name, is_nullable,
         column_default, LOWER(extra), column_comment, NULLIF(generation_expression, '')
  FROM information_schema.columns
  WHERE CONVERT(table_schema USING utf8mb4) COLLATE utf8mb4_bin IN (SELECT db FROM holders);
  -- A view's columns follow those of its tables.
  DELETE FROM catalog WHERE (db, tbl) IN (
    SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'VIEW');
  UPDATE holders h JOIN catalog c ON (c.db, c.tbl, LOWER(c.col)) = (h.db, h.tbl, h.col)
  SET h.is_narrow = is_snowflake AND c.type NOT LIKE 'bigint%',
      h.is_key = (c.db, c.tbl, c.col) = (key_db, key_tbl, key_col);

  -- Neither server changes a column's type, or makes it AUTO_INCREMENT, while a foreign key names it.
  UPDATE links l JOIN holders h
    ON (h.db, h.tbl, h.col) IN ((l.db, l.tbl, LOWER(l.col)), (l.to_db, l.to_tbl, LOWER(l.to_col)))
  JOIN catalog c ON (c.db, c.tbl, LOWER(c.col)) = (h.db, h.tbl, h.col)
  SET l.is_rebuilt = TRUE
  WHERE h.is_narrow OR h.is_key AND is_snowflake AND c.extras NOT LIKE '%auto_increment%';
END //

DROP PROCEDURE IF EXISTS plan_add_holder //
CREATE PROCEDURE plan_add_holder(entry TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: adds database.table.column to the holders.'
BEGIN
  DECLARE its_db TEXT DEFAULT SUBSTRING_INDEX(entry, '.', 1);
  DECLARE its_tbl TEXT DEFAULT SUBSTRING_INDEX(SUBSTRING_INDEX(entry, '.', 2), '.', -1);
  DECLARE its_col TEXT DEFAULT LOWER(TRIM(SUBSTRING_INDEX(entry, '.', -1)));
  IF entry NOT RLIKE '^[^.]+\\.[^.]+\\.[^.]+$' THEN
    CALL fail(CONCAT('also takes table.column or database.table.column, not ', entry, '.'));
  END IF;
  CALL find_typed_table(its_db, its_tbl);
  IF NOT EXISTS (SELECT 1 FROM information_schema.columns
                 WHERE table_schema = its_db AND table_name = its_tbl
                   AND LOWER(column_name) = its_col) THEN
    CALL fail(CONCAT('There is no column ', entry, '.'));
  END IF;
  REPLACE INTO holders (db, tbl, col) VALUES (its_db, its_tbl, its_col);
END //

DROP PROCEDURE IF EXISTS plan_check //
CREATE PROCEDURE plan_check()
SQL SECURITY INVOKER COMMENT 'Internal: a stage of a plan.'
BEGIN
  DECLARE problem TEXT;

  SET problem = (
    SELECT CONCAT(c.tbl, '.', c.col, ' is ', IF(c.formula IS NULL, c.type, 'generated'),
                  ', and only a plain integer column can be widened.')
    FROM holders h JOIN catalog c ON (c.db, c.tbl, LOWER(c.col)) = (h.db, h.tbl, h.col)
    WHERE h.is_narrow AND (c.formula IS NOT NULL OR c.type NOT RLIKE '^(tiny|small|medium)?int')
    LIMIT 1);
  CALL fail(problem);

  DELETE FROM reached;
  INSERT INTO reached SELECT * FROM holders;
  SET problem = (
    SELECT CONCAT(l.tbl, '.', l.col, ' also references ', l.to_tbl, '.', l.to_col,
                  '. Name that in also, to widen it too.')
    FROM links l JOIN holders h ON (h.db, h.tbl, h.col) = (l.db, l.tbl, LOWER(l.col))
    WHERE h.is_narrow
      AND (l.to_db, l.to_tbl, LOWER(l.to_col)) NOT IN (SELECT db, tbl, col FROM reached)
    LIMIT 1);
  CALL fail(problem);

  SET problem = (
    SELECT CONCAT(h.tbl, ' is system-versioned. Widen its column ', h.col, ' by hand first.')
    FROM holders h JOIN information_schema.tables t ON t.table_schema = h.db AND t.table_name = h.tbl
    WHERE h.is_narrow AND t.table_type = 'SYSTEM VERSIONED' LIMIT 1);
  CALL fail(problem);

  -- Under this setting, MySQL alters no table that lacks a primary key.
  SET problem = (
    SELECT CONCAT(h.tbl, ' has no primary key, which sql_require_primary_key demands. Add one first.')
    FROM holders h
    WHERE (h.is_narrow OR h.is_key) AND (FALSE /*!80013 OR @@sql_require_primary_key */) AND NOT EXISTS (
      SELECT 1 FROM information_schema.columns k
      WHERE k.table_schema = h.db AND k.table_name = h.tbl AND k.column_key = 'PRI')
    LIMIT 1);
  CALL fail(problem);

  SET problem = (
    SELECT CONCAT('The comment of ', tbl, '.', col, ' leaves no room to name the generator. Shorten it.')
    FROM catalog WHERE CHAR_LENGTH(REPLACE(remark, notes_placeholder(), SPACE(80))) > 1024 LIMIT 1);
  CALL fail(problem);
END //

DROP PROCEDURE IF EXISTS plan_notes //
CREATE PROCEDURE plan_notes(key_db TEXT, key_tbl TEXT, key_col TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: a stage of a plan.'
BEGIN
  -- The stem of a table's name is what its singular and its plural share: categor, order.
  DECLARE stem TEXT DEFAULT REGEXP_REPLACE(LOWER(key_tbl), '(ies|es|s|y|e)$', '');

  INSERT INTO plan (line)
  SELECT CONCAT('-- ', IF(h.is_narrow, 'Widens ', 'Keeps '), CONCAT_WS('.', c.db, c.tbl, c.col),
                ', which is ', c.type, '.')
  FROM holders h JOIN catalog c ON (c.db, c.tbl, LOWER(c.col)) = (h.db, h.tbl, h.col)
  ORDER BY c.db, c.tbl, c.col;

  INSERT INTO plan (line)
  SELECT CONCAT('-- Check ', c.tbl, '.', c.col, ', which stays ', c.type,
                '. If it holds these keys, name it in also.')
  FROM catalog c
  WHERE c.db = key_db AND c.type RLIKE '^(tiny|small|medium)?int'
    AND (LOCATE(stem, LOWER(c.col)) AND LOWER(c.col) LIKE '%id'
         OR LOWER(c.col) = LOWER(key_col) AND LOWER(key_col) <> 'id')
    AND (c.db, c.tbl, LOWER(c.col)) NOT IN (SELECT db, tbl, col FROM holders)
    AND (c.db, c.tbl, c.col) NOT IN (SELECT db, tbl, col FROM links)
  ORDER BY c.tbl, c.col;

  INSERT INTO plan (line)
  SELECT DISTINCT CONCAT('-- Check ', c.tbl, '.', c.col, ', which is generated from the key as ',
                         c.type, '.')
  FROM holders h JOIN catalog c ON (c.db, c.tbl) = (h.db, h.tbl)
  WHERE LOCATE(quoted(h.col), LOWER(c.formula));

  INSERT INTO plan (line)
  SELECT DISTINCT CONCAT('-- Check the trigger ', t.trigger_name,
                         ': it may copy the key to a narrow column or variable.')
  FROM holders h JOIN information_schema.triggers t
    ON t.event_object_schema = h.db AND t.event_object_table = h.tbl
  WHERE NOT is_reminder(t.trigger_name) AND NOT is_written(t.action_statement);

  INSERT INTO plan (line)
  SELECT DISTINCT CONCAT('-- Check the partitions of ', h.tbl, ': one must take the new keys.')
  FROM holders h JOIN information_schema.partitions p
    ON p.table_schema = h.db AND p.table_name = h.tbl
  WHERE p.partition_method RLIKE '^(RANGE|LIST)';

  -- A name may hold a line's end, after which the rest of a note would be run.
  UPDATE plan SET line = REPLACE(REPLACE(line, '\n', ' '), '\r', ' ');
END //

DELIMITER ;
