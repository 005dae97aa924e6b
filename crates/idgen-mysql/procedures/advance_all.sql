-- Moves the generator past every Snowflake key on the server, after a restore or a promotion.
-- It writes to no table, so it leaves nothing in the binary log.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS add_layouts //
CREATE PROCEDURE add_layouts(INOUT layouts LONGTEXT) SQL SECURITY INVOKER
COMMENT 'Internal: adds to a JSON array each layout that a default or a stored program generates in.'
BEGIN
  DECLARE opening TEXT DEFAULT '(?i)snowflake_next`?\\s*\\(';
  DECLARE source LONGTEXT;
  DECLARE layout TEXT;
  DECLARE done BOOLEAN DEFAULT FALSE;
  DECLARE sources CURSOR FOR
    SELECT without_comments(body) FROM (
      SELECT table_schema AS db, column_default AS body FROM information_schema.columns
      UNION ALL SELECT trigger_schema, action_statement FROM information_schema.triggers
      UNION ALL SELECT routine_schema, routine_definition FROM information_schema.routines
      UNION ALL SELECT event_schema, event_definition FROM information_schema.events
    ) AS programs WHERE db <> 'idgen' AND LOWER(body) LIKE '%snowflake_next%';
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  OPEN sources;
  FETCH sources INTO source;
  WHILE NOT done DO
    WHILE source RLIKE opening DO
      SET source = after_match(source, opening), layout = layout_in(source);
      IF layout <> '' AND NOT JSON_CONTAINS(layouts, JSON_QUOTE(layout)) THEN
        BEGIN
          -- A call with an invalid layout has generated nothing.
          DECLARE EXIT HANDLER FOR 1210 BEGIN END;
          SET @idgen_value = snowflake_time(0, layout);
          SET layouts = JSON_ARRAY_APPEND(layouts, '$', layout);
        END;
      END IF;
    END WHILE;
    FETCH sources INTO source;
  END WHILE;
  CLOSE sources;
END //

DROP PROCEDURE IF EXISTS advance_all //
CREATE PROCEDURE advance_all(other_layout TEXT, dry_run BOOLEAN) SQL SECURITY INVOKER
COMMENT 'Calls snowflake_advance once, for the newest Snowflake key in any database.'
BEGIN
  DECLARE db, tbl TEXT CHARACTER SET utf8mb3 COLLATE utf8mb3_bin;
  DECLARE col, name, layout, newest_name, newest_layout, outcome TEXT;
  DECLARE is_indexed, is_generated, is_counted, sees_table, done BOOLEAN DEFAULT FALSE;
  DECLARE highest, counter, newest_key DECIMAL(20);
  DECLARE generated_at, newest_at DATETIME(3);
  -- This leaves room for the second that is added below, and for a tick.
  DECLARE horizon DATETIME(3) DEFAULT UTC_TIMESTAMP(3) + INTERVAL 1 DAY - INTERVAL 2 SECOND;
  DECLARE report LONGTEXT DEFAULT '[]';
  DECLARE known_layouts, layouts LONGTEXT;
  DECLARE bigints CURSOR FOR
    SELECT table_schema, table_name, column_name, LOWER(extra) LIKE '%auto_increment%'
    FROM information_schema.columns
    WHERE data_type = 'bigint'
      AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema');
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  IF dry_run IS NULL THEN
    CALL fail('dry_run must be TRUE or FALSE.');
  END IF;
  SET other_layout = COALESCE(other_layout, 'twitter');
  SET newest_layout = other_layout, known_layouts = JSON_ARRAY(other_layout);
  CALL add_layouts(known_layouts);

  OPEN bigints;
  each_column: LOOP
    FETCH bigints INTO db, tbl, col, is_counted;
    IF done THEN
      LEAVE each_column;
    END IF;
    IF NOT EXISTS (SELECT 1 FROM information_schema.tables
                   WHERE table_schema = db AND table_name = tbl
                     AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')) THEN
      ITERATE each_column;
    END IF;

    -- Keys that statements generate for themselves leave no trace in the catalog. So every column
    -- that leads an index or is part of a unique one counts too, in every layout that it may have.
    -- An ordinary number reads as a time long past, and is harmless.
    SET layout = COALESCE(layout_of(db, tbl, col), layout_of_generator(marker_of(db, tbl, col)));
    SET is_generated = layout IS NOT NULL, layouts = IF(layout <> '', JSON_ARRAY(layout), known_layouts);
    SET layout = COALESCE(NULLIF(layout, ''), other_layout);
    SET is_indexed = EXISTS (
      SELECT 1 FROM information_schema.statistics
      WHERE table_schema = db AND table_name = tbl AND column_name = col
        AND (seq_in_index = 1 OR non_unique = 0));
    IF NOT is_generated AND NOT is_indexed THEN
      ITERATE each_column;
    END IF;

    CALL find_highest(db, tbl, col, highest);
    -- The trigger goes by the counter, which also remembers deleted rows.
    IF is_counted THEN
      CALL find_counter(db, tbl, counter);
      SET highest = NULLIF(GREATEST(COALESCE(highest, 0), counter), 0);
    END IF;
    SET name = CONCAT_WS('.', db, tbl, col), sees_table = TRUE;
    IF highest >= snowflake_floor(horizon, layout) THEN
      IF is_generated THEN
        CALL fail(CONCAT('Key ', highest, ' is over a day ahead. Check the clock and ', name, '.'));
      END IF;
      SET report = JSON_ARRAY_APPEND(report, '$', JSON_ARRAY(
        name, CAST(highest AS CHAR),
        'left out: it is no key of this layout, or the clock is over a day behind'));
    END IF;
    WHILE highest > 0 AND JSON_LENGTH(layouts) > 0 DO
      SET layout = JSON_UNQUOTE(JSON_EXTRACT(layouts, '$[0]')), layouts = JSON_REMOVE(layouts, '$[0]');
      IF highest < snowflake_floor(horizon, layout) THEN
        SET generated_at = snowflake_time(highest, layout);
        IF newest_at IS NULL OR generated_at > newest_at THEN
          SET newest_at = generated_at, newest_name = name, newest_key = highest, newest_layout = layout;
        END IF;
      END IF;
    END WHILE;
  END LOOP;
  CLOSE bigints;
  IF NOT sees_table THEN
    CALL fail('There is no table with a BIGINT key that you may see. Restore first, and call as a user who can read every table.');
  END IF;

  IF dry_run THEN
    SET outcome = COALESCE(CONCAT('the newest, generated at ', newest_at), 'there is no key');
  ELSE
    -- No tick is longer than a second, so this also passes the last tick of every other layout.
    -- With no key at all, the call still uses up the permission.
    SET highest = COALESCE(snowflake_floor(newest_at + INTERVAL 1 SECOND, newest_layout), 0);
    SET outcome = snowflake_advance(highest, newest_layout);
  END IF;
  SET report = JSON_ARRAY_INSERT(report, '$[0]',
    JSON_ARRAY(newest_name, CAST(newest_key AS CHAR), outcome));

  SELECT r.key_column, r.highest_key, r.result
  FROM JSON_TABLE(report, '$[*]' COLUMNS (
    place FOR ORDINALITY,
    key_column VARCHAR(200) CHARACTER SET utf8mb4 PATH '$[0]',
    highest_key VARCHAR(20) PATH '$[1]',
    result VARCHAR(255) CHARACTER SET utf8mb4 PATH '$[2]')) r
  ORDER BY r.place;
END //

DELIMITER ;
