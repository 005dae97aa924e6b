-- The steps of a plan that put the notes into a Snowflake key's marker; see generators.sql.
--
-- Scripts get saved and run again, as migrations do. So a script works the notes out when it runs,
-- with the table locked. It calls no procedure for that, since it may run on a server without them.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS notes_placeholder //
CREATE FUNCTION notes_placeholder() RETURNS TEXT DETERMINISTIC NO SQL SQL SECURITY INVOKER
COMMENT 'Internal: what stands for the notes until a script runs.'
RETURN '{idgen notes}' //

DROP FUNCTION IF EXISTS guarded_condition //
CREATE FUNCTION guarded_condition(db TEXT, tbl TEXT, col TEXT, generator TEXT) RETURNS TEXT
READS SQL DATA SQL SECURITY INVOKER
COMMENT 'Internal: SQL that is true if a key still has its generator, and the marker that this plan expects.'
BEGIN
  DECLARE old_generator TEXT DEFAULT SUBSTRING_INDEX(marker_of(db, tbl, col), ';', 1);
  DECLARE is_generated BOOLEAN DEFAULT layout_of(db, tbl, col) IS NOT NULL;
  DECLARE is_known TEXT DEFAULT CONCAT_WS(' OR ',
    CONCAT('LOCATE(', QUOTE(CONCAT('[idgen: ', generator)), ', @idgen_comment)'),
    IF(old_generator IS NULL, NULL,
       CONCAT('LOCATE(', QUOTE(CONCAT('[idgen: ', old_generator)), ', @idgen_comment)')),
    -- A trigger or default that was written by hand has no marker to lose.
    IF(is_generated AND old_generator IS NULL AND NOT has_lost_marker(db, tbl, col),
       'NOT LOCATE(''[idgen: '', @idgen_comment)', NULL));

  -- The trigger is lost. The SQL below could mistake another column's trigger for it.
  IF old_generator IS NOT NULL AND NOT is_generated THEN
    RETURN 'FALSE';
  END IF;
  RETURN CONCAT('(', is_known, ') AND (LOCATE(''snowflake_next'', @idgen_default) OR EXISTS (',
    'SELECT 1 FROM information_schema.triggers WHERE event_object_schema = DATABASE()',
    ' AND event_object_table = ', QUOTE(tbl), ' AND LOCATE(''snowflake_next'', LOWER(action_statement))))');
END //

DROP PROCEDURE IF EXISTS plan_marker_notes //
CREATE PROCEDURE plan_marker_notes(db TEXT, tbl TEXT, col TEXT, generator TEXT, first_timed DECIMAL(20))
SQL SECURITY INVOKER COMMENT 'Internal: makes the last line of plan, which alters the key, fill in its notes.'
BEGIN
  DECLARE last_place INT DEFAULT (SELECT MAX(place) FROM plan);
  DECLARE alteration LONGTEXT DEFAULT (SELECT line FROM plan WHERE place = last_place);
  DECLARE is_guarded TEXT DEFAULT guarded_condition(db, tbl, col, generator);

  DELETE FROM plan WHERE place = last_place;
  INSERT INTO plan (run_in, line) VALUES
    (db, CONCAT('SELECT CONVERT(column_comment USING utf8mb4), LOWER(COALESCE(column_default, ''''))',
                ' INTO @idgen_comment, @idgen_default FROM information_schema.columns',
                ' WHERE table_schema = DATABASE() AND table_name = ', QUOTE(tbl),
                ' AND column_name = ', QUOTE(col), ';')),
    (db, CONCAT('SET @idgen_below = ', COALESCE(first_timed,
                'CAST(NULLIF(REGEXP_SUBSTR(@idgen_comment, ''(?<=; no time below )[0-9]+''), '''') AS SIGNED)'),
                ', @idgen_until = NULLIF(REGEXP_SUBSTR(@idgen_comment, ''(?<=; no trigger until )[-0-9: ]+''), '''');')),
    (db, CONCAT('SET @idgen_until = IF(', is_guarded, ' OR NOT EXISTS (SELECT 1 FROM ', qualified(db, tbl),
                ' WHERE ', quoted(col), ' >= COALESCE(@idgen_below, 1)),',
                ' @idgen_until, UTC_TIMESTAMP() + INTERVAL 1 SECOND);')),
    (db, CONCAT('SET @idgen_step = REPLACE(', QUOTE(TRIM(TRAILING ';' FROM alteration)), ', ',
                QUOTE(notes_placeholder()), ', CONCAT_WS('''', CONCAT(''; no time below '', @idgen_below),',
                ' CONCAT(''; no trigger until '', @idgen_until)));')),
    (db, 'PREPARE idgen_step FROM @idgen_step;'),
    (db, 'EXECUTE idgen_step;');
END //

DELIMITER ;
