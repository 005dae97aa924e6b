-- Plans the trigger of a new table, or of one that has generated its keys before.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS check_layout_stays //
CREATE PROCEDURE check_layout_stays(db TEXT, tbl TEXT, col TEXT, generator TEXT) SQL SECURITY INVOKER
COMMENT 'Internal: fails if a generator has another layout than a column''s keys.'
BEGIN
  DECLARE wanted TEXT DEFAULT layout_of_generator(generator);
  DECLARE marked TEXT DEFAULT layout_of_generator(marker_of(db, tbl, col));
  DECLARE held TEXT DEFAULT COALESCE(marked, NULLIF(layout_of(db, tbl, col), ''), wanted);
  IF NOT is_same_layout(held, wanted) THEN
    CALL fail(CONCAT('To change the layout, drop the trigger and run idgen.convert_plan. The keys have the layout ',
                     held, '.'));
  END IF;
END //

DROP PROCEDURE IF EXISTS trigger_plan //
CREATE PROCEDURE trigger_plan(db TEXT, tbl TEXT, generator TEXT, confirm TEXT) SQL SECURITY INVOKER
COMMENT 'Gives the script that makes a trigger fill a table''s key. Changes nothing.'
BEGIN
  DECLARE col, kind, layout, marker TEXT;
  DECLARE first_key, highest DECIMAL(20);

  CALL find_typed_table(db, tbl);
  CALL plan_key(db, tbl, generator, confirm, col, kind);
  SET layout = layout_of_generator(generator), marker = marker_of(db, tbl, col);
  IF layout IS NULL THEN
    CALL run(CONCAT('DO ', generator));
  ELSEIF kind NOT LIKE 'bigint%' THEN
    CALL fail(CONCAT(tbl, '.', col, ' is no BIGINT. Use idgen.convert_plan, which widens it.'));
  ELSE
    CALL plan_first_key(db, tbl, col, generator, first_key, highest);
    IF highest > 0 AND (layout_of(db, tbl, col) IS NOT NULL OR marker IS NOT NULL) THEN
      CALL check_layout_stays(db, tbl, col, generator);
    ELSEIF highest > 0 AND highest NOT BETWEEN
        GREATEST(snowflake_floor(UTC_DATE() - INTERVAL 30 DAY, layout), 4294967296)
        AND snowflake_floor(UTC_TIMESTAMP() + INTERVAL 1 DAY, layout) THEN
      CALL fail(CONCAT('Use idgen.convert_plan, since the highest key is no recent one of this layout: ',
                       highest, '.'));
    END IF;
  END IF;
  CALL plan_write(db, tbl, col, kind, generator, NULL, NULL);
END //

DELIMITER ;
