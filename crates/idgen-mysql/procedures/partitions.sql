-- Reads and makes the partitions of keep_partitions. They are:
--   earlier               all that is older than the first period, old AUTO_INCREMENT keys included
--   before_YYYYMMDD       one for each period, named after the day on which it ends
--   gap_before_YYYYMMDD   periods that passed with no partition and no key
--   later                 whatever no period is ready for, so that no insert fails
--
-- The stages pass on partitions as a JSON array of [name, the day on which it ends].

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP FUNCTION IF EXISTS period_start //
CREATE FUNCTION period_start(day DATE, unit TEXT, later INT) RETURNS DATE DETERMINISTIC NO SQL
SQL SECURITY INVOKER COMMENT 'Internal: the first day of the period that is so many after a day''s.'
RETURN CASE unit
  WHEN 'day' THEN day + INTERVAL later DAY
  WHEN 'week' THEN day - INTERVAL WEEKDAY(day) DAY + INTERVAL later WEEK
  WHEN 'month' THEN day - INTERVAL DAYOFMONTH(day) - 1 DAY + INTERVAL later MONTH
  WHEN 'year' THEN MAKEDATE(YEAR(day) + later, 1)
END //

DROP PROCEDURE IF EXISTS partition_at //
CREATE PROCEDURE partition_at(parts LONGTEXT, place INT, OUT name TEXT, OUT ends DATE)
SQL SECURITY INVOKER COMMENT 'Internal: one partition of a list, counted from 0.'
SET name = JSON_UNQUOTE(JSON_EXTRACT(parts, CONCAT('$[', place, '][0]'))),
    ends = JSON_UNQUOTE(JSON_EXTRACT(parts, CONCAT('$[', place, '][1]'))) //

DROP PROCEDURE IF EXISTS partition_survey //
CREATE PROCEDURE partition_survey(db TEXT, tbl TEXT, col TEXT, layout TEXT, OUT parts LONGTEXT)
SQL SECURITY INVOKER COMMENT 'Internal: the partitions that a table has. Refuses foreign ones.'
BEGIN
  DECLARE name, expression, description TEXT;
  DECLARE ends DATE;
  DECLARE done BOOLEAN DEFAULT FALSE;
  DECLARE existing CURSOR FOR
    SELECT partition_name, partition_expression, LOWER(partition_description)
    FROM information_schema.partitions
    WHERE table_schema = db AND table_name = tbl AND partition_name IS NOT NULL
    ORDER BY partition_ordinal_position;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;

  SET parts = '[]';
  OPEN existing;
  FETCH existing INTO name, expression, description;
  WHILE NOT done DO
    IF expression IS NULL OR expression NOT IN (col, quoted(col))
       OR name NOT RLIKE '^(earlier|(gap_)?before_[0-9]{8}|later)$' THEN
      CALL fail(CONCAT(tbl, ' has the partition ', name, ', which this procedure did not make.'));
    ELSEIF name = 'later' THEN
      SET ends = '9999-12-31';
    ELSEIF name <> 'earlier' THEN
      SET ends = RIGHT(name, 8);
    ELSEIF layout IS NULL THEN
      SET ends = LEFT(idgen_uuid_time(RIGHT(description, 32)), 10);
    ELSE
      -- A tick can begin up to a second before the midnight that it holds.
      SET ends = DATE(snowflake_time(description, layout) + INTERVAL 1 SECOND);
    END IF;
    IF name <> 'later' AND description <> key_floor(ends, 'binary(16)', layout) THEN
      CALL fail(CONCAT('The partition ', name, ' of ', tbl, ' was made for another layout.'));
    END IF;
    SET parts = JSON_ARRAY_APPEND(parts, '$', JSON_ARRAY(name, ends));
    FETCH existing INTO name, expression, description;
  END WHILE;
  CLOSE existing;
END //

DROP PROCEDURE IF EXISTS partition_add //
CREATE PROCEDURE partition_add(kind TEXT, ends DATE, layout TEXT, INOUT parts LONGTEXT,
                               INOUT clauses LONGTEXT)
SQL SECURITY INVOKER COMMENT 'Internal: adds a partition to a list, and its definition to a statement.'
BEGIN
  DECLARE name TEXT DEFAULT IF(kind LIKE '%before', CONCAT(kind, DATE_FORMAT(ends, '_%Y%m%d')), kind);
  DECLARE limits TEXT DEFAULT CONCAT(
    ' VALUES LESS THAN (', IF(kind = 'later', 'MAXVALUE', key_floor(ends, 'binary(16)', layout)), ')');
  -- All days after the layout's years have the same bound.
  IF clauses IS NULL OR clauses NOT LIKE CONCAT('%', limits) THEN
    SET parts = JSON_ARRAY_APPEND(parts, '$', JSON_ARRAY(name, ends)),
        clauses = CONCAT_WS(', ', clauses, CONCAT('PARTITION ', name, limits));
  END IF;
END //

DROP PROCEDURE IF EXISTS partition_split //
CREATE PROCEDURE partition_split(db TEXT, tbl TEXT, col TEXT, layout TEXT, unit TEXT, horizon DATE,
                                 name TEXT, day DATE, ends DATE, INOUT parts LONGTEXT,
                                 OUT statement LONGTEXT)
SQL SECURITY INVOKER
COMMENT 'Internal: cuts a partition into periods, from a day up to the horizon. No name means the table.'
BEGIN
  DECLARE present DATE DEFAULT period_start(UTC_DATE(), unit, 0);
  DECLARE next_key DATETIME(3);
  DECLARE resumes DATE;
  DECLARE clauses LONGTEXT;
  -- In a table that gets its first partitions, no row is at stake before the first key.
  DECLARE is_begun BOOLEAN DEFAULT name IS NOT NULL;

  IF name IS NULL OR name = 'earlier' THEN
    CALL partition_add('earlier', day, layout, parts, clauses);
  END IF;
  WHILE day < LEAST(ends, horizon) DO
    SET resumes = day;
    IF day < present THEN
      CALL find_edge_time(db, tbl, col, layout, day, FALSE, next_key);
      SET resumes = COALESCE(period_start(DATE(next_key + INTERVAL 1 SECOND), unit, 0), present);
      SET resumes = LEAST(resumes, present), is_begun = is_begun OR resumes <= day;
    END IF;
    IF is_begun AND resumes > day THEN
      SET day = LEAST(resumes, ends);
      CALL partition_add('gap_before', day, layout, parts, clauses);
    ELSE
      SET day = LEAST(period_start(day, unit, 1), ends);
      CALL partition_add('before', day, layout, parts, clauses);
    END IF;
  END WHILE;
  IF day < ends THEN
    CALL partition_add(IF(COALESCE(name, 'later') = 'later', 'later', 'gap_before'), ends, layout,
                       parts, clauses);
  END IF;
  SET statement = CONCAT('ALTER TABLE ', qualified(db, tbl),
    IF(name IS NULL, CONCAT(' PARTITION BY RANGE COLUMNS (', quoted(col), ')'),
       CONCAT(' REORGANIZE PARTITION ', name, ' INTO')), ' (', clauses, ')');
END //

DROP PROCEDURE IF EXISTS partition_prepare //
CREATE PROCEDURE partition_prepare(db TEXT, tbl TEXT, col TEXT, layout TEXT, unit TEXT, ahead INT,
                                   keep INT, first_timed BIGINT, OUT parts LONGTEXT,
                                   OUT statements LONGTEXT)
SQL SECURITY INVOKER
COMMENT 'Internal: the statements that give each coming period a partition, and the partitions then.'
BEGIN
  DECLARE present DATE DEFAULT period_start(UTC_DATE(), unit, 0);
  DECLARE horizon DATE DEFAULT period_start(present, unit, ahead + 1);
  DECLARE existing, statement LONGTEXT;
  DECLARE name TEXT;
  DECLARE place INT DEFAULT 0;
  DECLARE starts, ends, first_day DATE DEFAULT '1970-01-02';
  DECLARE last_key DATETIME(3);

  IF layout IS NOT NULL THEN
    SET first_day = LEFT(snowflake_time(first_timed, layout), 10);
  END IF;
  SET first_day = period_start(first_day, unit, 1), parts = '[]', statements = '[]';
  CALL partition_survey(db, tbl, col, layout, existing);
  IF existing = '[]' THEN
    SET starts = GREATEST(period_start(present, unit, -COALESCE(keep, 0)), first_day);
    CALL partition_split(db, tbl, col, layout, unit, GREATEST(horizon, period_start(starts, unit, 1)),
                         NULL, starts, '9999-12-31', parts, statement);
    SET statements = JSON_ARRAY(statement);
  END IF;

  WHILE place < JSON_LENGTH(existing) DO
    CALL partition_at(existing, place, name, ends);
    IF name = 'earlier' AND ends > present THEN
      -- The first call had a clock that was ahead. The rows that are here stay here.
      CALL find_edge_time(db, tbl, col, layout, ends, TRUE, last_key);
      SET starts = GREATEST(COALESCE(period_start(DATE(last_key), unit, 1), present), present, first_day);
    END IF;
    IF name NOT LIKE 'before%' AND ends > GREATEST(starts, present) AND starts < horizon THEN
      CALL partition_split(db, tbl, col, layout, unit, horizon, name, starts, ends, parts, statement);
      SET statements = JSON_ARRAY_APPEND(statements, '$', statement);
    ELSE
      SET parts = JSON_ARRAY_APPEND(parts, '$', JSON_ARRAY(name, ends));
    END IF;
    SET starts = ends, place = place + 1;
  END WHILE;
END //

DELIMITER ;
