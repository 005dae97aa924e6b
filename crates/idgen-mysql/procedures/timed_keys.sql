-- Which keys hold a time, and which time, for the procedures that delete rows by age. A UUID of
-- another version than 7 holds none, and nor does a key from before a conversion.
--
-- The kind of a key is its column's type, such as bigint or binary(16). A UUID has no layout.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS find_first_timed //
CREATE PROCEDURE find_first_timed(db TEXT, tbl TEXT, col TEXT, layout TEXT, OUT first_timed BIGINT)
SQL SECURITY INVOKER COMMENT 'Internal: the lowest Snowflake key of a column that holds a time.'
BEGIN
  DECLARE marker TEXT DEFAULT marker_of(db, tbl, col);
  DECLARE marked_layout TEXT DEFAULT layout_of_generator(marker);
  DECLARE epoch DATETIME(3) DEFAULT snowflake_time(0, layout);

  -- Without its trigger, the column counts on from its highest key, and new rows look as old as that.
  IF marker IS NOT NULL AND layout_of(db, tbl, col) IS NULL THEN
    CALL fail(CONCAT('The trigger is lost, or you lack the TRIGGER privilege. Run idgen.trigger_plan for ',
                     tbl, '.'));
  ELSEIF has_lost_marker(db, tbl, col) THEN
    CALL fail(CONCAT('The key''s comment has lost its notes. Run idgen.trigger_plan for ', tbl, '.'));
  ELSEIF NOT is_same_layout(layout, COALESCE(marked_layout, layout)) THEN
    CALL fail(CONCAT('The layout was changed by hand. Drop the trigger and run idgen.convert_plan for ',
                     tbl, '.'));
  END IF;

  -- The first two are what a counter may have reached, as in the extension's Layout::first_timed_id.
  SET first_timed = GREATEST(
    LEAST(GREATEST(snowflake_floor(epoch + INTERVAL 7 DAY, layout), POW(2, 31)), POW(2, 40)) DIV 1,
    IF(epoch < '2020-01-01', snowflake_floor(epoch + INTERVAL 30 DAY, layout), 0),
    COALESCE(CAST(marked_fact(marker, 'below') AS SIGNED), 0));
END //

-- While a trigger was lost, AUTO_INCREMENT counted on from the highest key, so new rows read as old
-- as that key. Nothing tells them from other rows. All that is certain is that they predate the
-- fix.
DROP FUNCTION IF EXISTS is_retention_paused //
CREATE FUNCTION is_retention_paused(db TEXT, tbl TEXT, col TEXT, cutoff DATETIME(3)) RETURNS BOOLEAN
READS SQL DATA SQL SECURITY INVOKER COMMENT 'Internal: whether a key before a cutoff may be that of a younger row.'
RETURN (cutoff < CAST(marked_fact(marker_of(db, tbl, col), 'until') AS DATETIME)) IS TRUE //

DROP FUNCTION IF EXISTS key_floor //
CREATE FUNCTION key_floor(at DATETIME(3), kind TEXT, layout TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER
COMMENT 'Internal: the smallest key of a time, as SQL, and as the catalog prints a partition''s bound.'
BEGIN
  IF layout IS NOT NULL THEN
    RETURN snowflake_floor(at, layout);
  ELSEIF kind = 'binary(16)' THEN
    RETURN CONCAT('_binary 0x', LOWER(HEX(idgen_uuid_v7_floor_bin(at))));
  END IF;
  RETURN QUOTE(CONVERT(idgen_uuid_v7_floor(at) USING ascii));
END //

DROP FUNCTION IF EXISTS uuid_digits //
CREATE FUNCTION uuid_digits(col TEXT, kind TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: SQL for the 32 hexadecimal digits of a UUID column.'
RETURN IF(kind LIKE '%char%', CONCAT('UPPER(REPLACE(', quoted(col), ', ''-'', ''''))'),
          CONCAT('HEX(', quoted(col), ')')) //

DROP FUNCTION IF EXISTS v7_condition //
CREATE FUNCTION v7_condition(col TEXT, kind TEXT) RETURNS TEXT DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: SQL that is true of a UUID of version 7.'
RETURN CONCAT(uuid_digits(col, kind), ' RLIKE ''^[0-9A-F]{12}7...[89AB].{15}$''') //

DROP PROCEDURE IF EXISTS find_edge_time //
CREATE PROCEDURE find_edge_time(db TEXT, tbl TEXT, col TEXT, layout TEXT, day DATE,
                                looks_back BOOLEAN, OUT at DATETIME(3))
SQL SECURITY INVOKER
COMMENT 'Internal: the time of the last BIGINT or BINARY(16) key before a day, or of the first between it and today.'
BEGIN
  DECLARE bound TEXT DEFAULT key_floor(day, 'binary(16)', layout);
  -- A stray key of the future may be none that the layout or a DATETIME can hold.
  DECLARE high TEXT DEFAULT IF(looks_back, bound, key_floor(UTC_DATE(), 'binary(16)', layout));
  DECLARE edge TEXT;
  CALL run(CONCAT(
    'SELECT (SELECT ', IF(layout IS NULL, uuid_digits(col, 'binary(16)'), quoted(col)),
    ' FROM ', qualified(db, tbl), ' WHERE ', quoted(col), ' < ', high,
    IF(looks_back, '', CONCAT(' AND ', quoted(col), ' >= ', bound)),
    ' AND ', IF(layout IS NULL, v7_condition(col, 'binary(16)'), CONCAT(quoted(col), ' > 0')),
    ' ORDER BY ', quoted(col), IF(looks_back, ' DESC', ''), ' LIMIT 1) INTO @idgen_value'));
  SET edge = @idgen_value;
  IF layout IS NULL THEN
    SET at = idgen_uuid_time(edge);
  ELSE
    SET at = snowflake_time(edge, layout);
  END IF;
END //

DELIMITER ;
