-- Keeps a table partitioned by the time in its key, and drops what has expired; see partitions.sql.
--
-- A clock that has jumped ahead and a job that did not run look alike: both leave a gap. So a gap
-- does not count towards keep. Nor does the time beside it that no key bears out, since partitions
-- are made ahead of their time.

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS partition_key //
CREATE PROCEDURE partition_key(db TEXT, tbl TEXT, OUT col TEXT, INOUT layout TEXT)
SQL SECURITY INVOKER
COMMENT 'Internal: the first column of the primary key, and its layout, which is NULL for a UUID.'
BEGIN
  DECLARE type, drawn TEXT;
  SET col = (SELECT column_name FROM information_schema.statistics
             WHERE table_schema = db AND table_name = tbl
               AND index_name = 'PRIMARY' AND seq_in_index = 1);
  SET type = (SELECT column_type FROM information_schema.columns
              WHERE table_schema = db AND table_name = tbl AND column_name = col);
  IF type = 'binary(16)' THEN
    CALL fail(CONCAT('A UUID has no layout. Give NULL, not ', layout, '.'));
  ELSEIF type LIKE 'bigint%' THEN
    -- In a wrong layout, today's keys could pass for expired ones.
    SET drawn = COALESCE(NULLIF(layout_of(db, tbl, col), ''), layout_of_generator(marker_of(db, tbl, col)));
    SET layout = COALESCE(layout, drawn);
    IF layout IS NULL THEN
      CALL fail(CONCAT('No default or trigger tells the layout of ', tbl, '.', col, '. Give it.'));
    ELSEIF NOT is_same_layout(layout, COALESCE(drawn, layout)) THEN
      CALL fail(CONCAT(tbl, '.', col, ' generates in the layout ', drawn, ', not ', layout, '.'));
    END IF;
  ELSE
    CALL fail(CONCAT('The primary key of ', tbl, ' must begin with a BIGINT or a BINARY(16).'));
  END IF;
END //

DROP PROCEDURE IF EXISTS partition_cutoff //
CREATE PROCEDURE partition_cutoff(db TEXT, tbl TEXT, col TEXT, layout TEXT, unit TEXT, keep INT,
                                  parts LONGTEXT, OUT cutoff DATE)
SQL SECURITY INVOKER
COMMENT 'Internal: the day before which keys are certainly older than keep, or NULL.'
BEGIN
  DECLARE place INT DEFAULT JSON_LENGTH(parts) - 1;
  DECLARE name TEXT;
  DECLARE starts, ends DATE;
  DECLARE last_key DATETIME(3);

  -- This counts periods back from the present, and at each gap goes on from the last key before it.
  SET cutoff = period_start(UTC_DATE(), unit, 0);
  counting: WHILE place > 0 DO
    CALL partition_at(parts, place, name, ends);
    IF name LIKE 'gap%' AND ends <= cutoff THEN
      -- The period after the gap may have been reached at any time within it, and does not count.
      WHILE keep > 0 AND cutoff > period_start(ends, unit, 1) DO
        SET cutoff = period_start(cutoff, unit, -1), keep = keep - 1;
      END WHILE;
      IF keep = 0 AND cutoff >= period_start(ends, unit, 1) THEN
        LEAVE counting;
      END IF;
      CALL partition_at(parts, place - 1, name, starts);
      CALL find_edge_time(db, tbl, col, layout, starts, TRUE, last_key);
      SET cutoff = period_start(DATE(last_key), unit, 0);
    END IF;
    SET place = place - 1;
  END WHILE;
  SET cutoff = period_start(cutoff, unit, -keep);
END //

DROP PROCEDURE IF EXISTS partition_check_keys //
CREATE PROCEDURE partition_check_keys(db TEXT, tbl TEXT, col TEXT, layout TEXT, first_timed BIGINT,
                                      starts DATE, ends DATE)
SQL SECURITY INVOKER COMMENT 'Internal: fails if a key between two days may be of any age.'
BEGIN
  CALL run(CONCAT(
    'SELECT ', IF(layout IS NULL, 'idgen_uuid_as_text', ''), '(MIN(', quoted(col), '))',
    ' INTO @idgen_value FROM ', qualified(db, tbl),
    ' WHERE ', quoted(col), ' >= ', key_floor(starts, 'binary(16)', layout),
    ' AND ', quoted(col), ' < ', key_floor(ends, 'binary(16)', layout), ' AND ',
    IF(layout IS NULL, CONCAT('NOT (', v7_condition(col, 'binary(16)'), ')'),
       CONCAT(quoted(col), ' < ', first_timed))));
  CALL fail(CONCAT('The key ', CONVERT(@idgen_value USING ascii),
                   IF(layout IS NULL, ' is no v7', ' holds no time'),
                   ', and may be of any age. Delete its row or give it a new key.'));
END //

DROP PROCEDURE IF EXISTS keep_partitions //
CREATE PROCEDURE keep_partitions(db TEXT, tbl TEXT, layout TEXT, period TEXT, ahead INT, keep INT,
                                 dry_run BOOLEAN)
SQL SECURITY INVOKER
COMMENT 'Makes a table''s time partitions ahead of its keys, and drops the expired ones.'
BEGIN
  DECLARE unit TEXT DEFAULT TRIM(TRAILING 's' FROM REGEXP_REPLACE(LOWER(TRIM(period)), '^1 *', ''));
  DECLARE col, name, spared TEXT;
  DECLARE parts, statements, expired, dropping LONGTEXT;
  DECLARE first_timed BIGINT;
  DECLARE place INT DEFAULT 0;
  DECLARE cutoff, ends, expired_from, expired_to DATE DEFAULT '1970-01-01';
  DECLARE is_paused BOOLEAN;

  CALL find_table(db, tbl);
  IF unit IS NULL OR unit NOT IN ('day', 'week', 'month', 'year') THEN
    CALL fail(CONCAT('period must be day, week, month or year, not ', QUOTE(period), '.'));
  ELSEIF ahead IS NULL OR ahead NOT BETWEEN 0 AND 1000 THEN
    CALL fail(CONCAT('ahead must be 0 to 1000, not ', COALESCE(ahead, 'NULL'), '.'));
  ELSEIF keep NOT BETWEEN 0 AND 1000 THEN
    CALL fail(CONCAT('keep must be 0 to 1000, or NULL to keep all, not ', keep, '.'));
  ELSEIF dry_run IS NULL THEN
    CALL fail('dry_run must be TRUE or FALSE.');
  END IF;
  CALL partition_key(db, tbl, col, layout);
  IF layout IS NOT NULL THEN
    CALL find_first_timed(db, tbl, col, layout, first_timed);
  END IF;

  CALL partition_prepare(db, tbl, col, layout, unit, ahead, keep, first_timed, parts, statements);
  WHILE NOT dry_run AND place < JSON_LENGTH(statements) DO
    CALL run(JSON_UNQUOTE(JSON_EXTRACT(statements, CONCAT('$[', place, ']'))));
    SET place = place + 1;
  END WHILE;

  CALL partition_cutoff(db, tbl, col, layout, unit, keep, parts, cutoff);
  SET is_paused = is_retention_paused(db, tbl, col, cutoff), place = 0;
  REPEAT
    CALL partition_at(parts, place, name, ends);
    IF name = 'earlier' THEN
      SET expired_from = ends;
    ELSEIF ends <= cutoff AND NOT is_paused THEN
      SET expired = CONCAT_WS(', ', expired, name), expired_to = ends;
    ELSEIF ends <= cutoff THEN
      SET spared = CONCAT('-- ', name, ' stays: it may hold younger rows, from when the trigger was lost.');
    ELSEIF ends <= period_start(UTC_DATE(), unit, -keep) THEN
      SET spared = CONCAT('-- ', name, ' stays: it is old only by time that no partition covers. ',
                          'Check the clock.');
    END IF;
    SET place = place + 1;
  UNTIL spared IS NOT NULL OR place >= JSON_LENGTH(parts) END REPEAT;

  IF expired IS NOT NULL THEN
    CALL partition_check_keys(db, tbl, col, layout, first_timed, expired_from, expired_to);
    SET dropping = CONCAT('ALTER TABLE ', qualified(db, tbl), ' DROP PARTITION ', expired);
    IF NOT dry_run THEN
      CALL run(dropping);
    END IF;
  END IF;
  SELECT statement
  FROM JSON_TABLE(JSON_ARRAY_APPEND(statements, '$', dropping, '$', spared), '$[*]' COLUMNS (
    turn FOR ORDINALITY, statement LONGTEXT CHARACTER SET utf8mb4 PATH '$')) AS listed
  WHERE statement IS NOT NULL ORDER BY turn;
END //

DELIMITER ;
