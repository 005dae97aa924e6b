-- Reads from the catalog what fills a column: its default, a trigger, and the marker that a plan
-- leaves in its comment. Unlike a trigger, that is part of every dump.
--
-- The marker is `[idgen: GENERATOR]`. After GENERATOR, a conversion adds `; no time below KEY`,
-- and the fix of a lost trigger adds `; no trigger until TIME`.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS without_comments //
CREATE FUNCTION without_comments(source LONGTEXT) RETURNS LONGTEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: SQL without the comments that no server runs.'
RETURN REGEXP_REPLACE(source, CONCAT(
    -- MySQL lists 'it''s' as 'it's', so a quote that a letter follows ends no text.
    '(?s)(''(?:[^''\\\\]++|\\\\.|''(?=\\w))*+''|"(?:[^"\\\\]++|\\\\.)*+"|`[^`]*+`)',
    '|/\\*(?!M?!)(?:[^*]++|\\*(?!/))*+\\*/|(?:--(?=\\s)|#)[^\\n]*+'),
  IF(VERSION() LIKE '%MariaDB%', '\\1', '$1')) //

DROP FUNCTION IF EXISTS as_pattern //
CREATE FUNCTION as_pattern(name TEXT) RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a pattern that matches a text as it stands.'
RETURN CONCAT('\\Q', REPLACE(name, '\\E', '\\E\\\\E\\Q'), '\\E') //

DROP FUNCTION IF EXISTS third_argument //
CREATE FUNCTION third_argument(rest LONGTEXT) RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: the third argument in the SQL that follows an opening bracket, or NULL.'
BEGIN
  DECLARE place, depth, commas, start INT DEFAULT 0;
  DECLARE letter, open_quote VARCHAR(1) DEFAULT '';
  WHILE depth >= 0 AND place < CHAR_LENGTH(rest) DO
    SET place = place + 1, letter = SUBSTRING(rest, place, 1);
    IF open_quote <> '' THEN
      SET open_quote = IF(letter = open_quote, '', open_quote);
    ELSEIF letter IN ('''', '"', '`') THEN
      SET open_quote = letter;
    ELSEIF letter = ',' AND depth = 0 THEN
      SET commas = commas + 1, start = place + 1;
    ELSE
      SET depth = depth + (letter = '(') - (letter = ')');
    END IF;
  END WHILE;
  RETURN IF(commas = 2, SUBSTRING(rest, start, place - start), NULL);
END //

DROP FUNCTION IF EXISTS after_match //
CREATE FUNCTION after_match(source LONGTEXT, pattern TEXT) RETURNS LONGTEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: what follows the first match of a pattern, which must have one.'
RETURN SUBSTRING(source, REGEXP_INSTR(source, pattern) + CHAR_LENGTH(REGEXP_SUBSTR(source, pattern))) //

DROP FUNCTION IF EXISTS layout_in //
CREATE FUNCTION layout_in(rest LONGTEXT) RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: the layout in the SQL that follows the opening bracket of a generator''s call. Empty if it is computed.'
BEGIN
  DECLARE argument TEXT DEFAULT third_argument(rest);
  IF argument IS NULL THEN
    RETURN 'twitter';
  END IF;
  -- MariaDB prints the argument of a default as 'text' AS `label`.
  IF argument NOT RLIKE '(?is)^\\s*\\w*([''"])[^''"]*\\1\\s*(AS `.*)?$' THEN
    RETURN '';
  END IF;
  RETURN SUBSTRING(REGEXP_SUBSTR(argument, '[''"][^''"]*'), 2);
END //

DROP FUNCTION IF EXISTS trigger_code //
CREATE FUNCTION trigger_code(body LONGTEXT, col TEXT) RETURNS LONGTEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: a trigger without comments, with a column spelled NEW.@key.'
BEGIN
  DECLARE doubled TEXT DEFAULT REPLACE(col, '`', '``');
  -- MySQL lists such a name undoubled, and for each backtick repeats a letter at either end.
  DECLARE extra INT DEFAULT CHAR_LENGTH(doubled) - CHAR_LENGTH(col);
  DECLARE garbled TEXT DEFAULT CONCAT(LEFT(doubled, extra), col, RIGHT(doubled, extra));
  RETURN without_comments(REGEXP_REPLACE(body, CONCAT(
    '(?i)\\bNEW\\s*\\.\\s*(?:[`"](?:', as_pattern(doubled), '|', as_pattern(garbled), ')[`"]|',
    as_pattern(col), '(?![\\w$]))'), 'NEW.@key'));
END //

DROP FUNCTION IF EXISTS assignment_of //
CREATE FUNCTION assignment_of(function_name TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER
COMMENT 'Internal: a pattern from an assignment to NEW.@key up to a call, with no assignment between.'
RETURN CONCAT('(?is)(?:\\bSET\\s|,)\\s*NEW\\.@key\\s*:?=',
              '(?:(?!,\\s*NEW\\.[^\\s,()]+\\s*:?=)[^;])*?(?:', function_name, ')`?\\s*\\(') //

DROP FUNCTION IF EXISTS any_generator //
CREATE FUNCTION any_generator() RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: a pattern for the functions that a plan takes as a generator.'
RETURN 'snowflake_next|idgen_uuid_v[1467]|idgen_uuid_v7_bin' //

DROP FUNCTION IF EXISTS call_of //
CREATE FUNCTION call_of(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                        tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin, col TEXT,
                        function_name TEXT)
RETURNS LONGTEXT READS SQL DATA SQL SECURITY INVOKER
COMMENT 'Internal: what follows the opening bracket of the call that fills a column, or NULL.'
BEGIN
  DECLARE source, pattern LONGTEXT;
  SET pattern = CONCAT('(?i)(?:', function_name, ')`?\\s*\\('), source = (
    SELECT column_default FROM information_schema.columns
    WHERE table_schema = db AND table_name = tbl AND LOWER(column_name) = LOWER(col));
  IF source IS NULL OR source NOT RLIKE pattern THEN
    SET pattern = assignment_of(function_name);
    SET source = (
      SELECT trigger_code(action_statement, col) FROM information_schema.triggers
      WHERE event_object_schema = db AND event_object_table = tbl AND event_manipulation = 'INSERT'
        AND trigger_code(action_statement, col) RLIKE pattern
      ORDER BY action_order LIMIT 1);
  END IF;
  RETURN IF(source IS NULL, NULL, after_match(source, pattern));
END //

DROP FUNCTION IF EXISTS layout_of //
CREATE FUNCTION layout_of(db TEXT, tbl TEXT, col TEXT)
RETURNS TEXT READS SQL DATA SQL SECURITY INVOKER
COMMENT 'The layout that a column''s default or trigger generates in. Empty if it is computed, and NULL if there is no such call.'
BEGIN
  DECLARE rest LONGTEXT DEFAULT call_of(db, tbl, col, 'snowflake_next');
  RETURN IF(rest IS NULL, NULL, layout_in(rest));
END //

DROP FUNCTION IF EXISTS marker_of //
CREATE FUNCTION marker_of(db TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin,
                          tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin, col TEXT)
RETURNS TEXT READS SQL DATA SQL SECURITY INVOKER
COMMENT 'Internal: what a column''s marker says, or NULL.'
BEGIN
  DECLARE remark TEXT DEFAULT (
    SELECT column_comment FROM information_schema.columns
    WHERE table_schema = db AND table_name = tbl AND LOWER(column_name) = LOWER(col));
  RETURN NULLIF(REGEXP_SUBSTR(remark, '(?<=\\[idgen: )[^\\]]+(?=\\])'), '');
END //

DROP FUNCTION IF EXISTS marked_fact //
CREATE FUNCTION marked_fact(marker TEXT, words TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: the key or time that follows these words in a marker, or NULL.'
RETURN NULLIF(TRIM(REGEXP_SUBSTR(SUBSTRING(marker, LOCATE(';', marker)),
                                 CONCAT('(?<= ', words, ' )[-0-9: ]+'))), '') //

DROP FUNCTION IF EXISTS layout_of_generator //
CREATE FUNCTION layout_of_generator(generator TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER
COMMENT 'Internal: the layout of a call or a marker. Empty if it is computed, and NULL for a UUID.'
RETURN IF(generator RLIKE '(?i)^snowflake_next', layout_in(after_match(generator, '\\(')), NULL) //

DROP FUNCTION IF EXISTS is_same_layout //
CREATE FUNCTION is_same_layout(one TEXT, other TEXT) RETURNS BOOLEAN NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: whether two layouts give a key the same time.'
RETURN snowflake_floor(UTC_DATE() + INTERVAL 1 DAY, one)
     = snowflake_floor(UTC_DATE() + INTERVAL 1 DAY, other) //

DELIMITER ;
