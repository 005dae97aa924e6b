-- What convert_plan and trigger_plan share. A plan is a script for the client, because MySQL lets no
-- procedure create a trigger or lock a table.
--
-- It is made in stages, which pass on temporary tables:
--   plan_find    fills links, the columns of every foreign key; holders, the columns that hold the
--                key; and catalog, the columns of their databases
--   plan_check   refuses what the script would fail on halfway
--   plan_notes   adds to plan what the reader has to judge
--   plan_steps   adds to plan the statements

SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
CREATE DATABASE IF NOT EXISTS idgen CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
USE idgen;
DELIMITER //

DROP PROCEDURE IF EXISTS plan_key //
CREATE PROCEDURE plan_key(db TEXT, tbl TEXT, INOUT generator TEXT, confirm TEXT, OUT col TEXT,
                          OUT kind TEXT)
SQL SECURITY INVOKER COMMENT 'Internal: checks a generator, and finds the column that it is to fill.'
BEGIN
  DECLARE kinds, needs TEXT;

  SET generator = TRIM(REGEXP_REPLACE(generator, '\\s+', ' '));
  IF generator RLIKE '(?i)^snowflake_next ?\\([^;#\\\\\\]]*\\)$' AND generator NOT RLIKE '--|/[*/]' THEN
    SET kinds = '^(tiny|small|medium|big)?int', needs = 'an integer';
    IF layout_of_generator(generator) = '' THEN
      CALL fail('The layout in generator must be written out, as in snowflake_next(1, 3, ''discord'').');
    ELSEIF NOT (REGEXP_REPLACE(LOWER(confirm), '[^a-z]', '') <=> 'nolastinsertid') THEN
      CALL fail(CONCAT('LAST_INSERT_ID() will give an older row''s key. If no application uses it here, ',
                       'pass ''no LAST_INSERT_ID'' as the 4th argument.'));
    END IF;
  ELSEIF REPLACE(generator, ' ', '')
         RLIKE '(?i)^idgen_uuid_(v7_bin\\(\\)|as_bin\\(idgen_uuid_v[1467]\\(\\)\\))$' THEN
    SET kinds = '^(binary\\(16\\)|uuid)$', needs = 'a BINARY(16) or UUID';
  ELSEIF REPLACE(generator, ' ', '') RLIKE '(?i)^idgen_uuid_v[1467]\\(\\)$' THEN
    SET kinds = '^(var)?char\\((3[6-9]|[4-9][0-9]|[0-9]{3,})\\)$', needs = 'a CHAR(36)';
  ELSE
    CALL fail(CONCAT('generator must be one call, such as snowflake_next(1, 3) or idgen_uuid_v7_bin(), not ',
                     QUOTE(generator), '.'));
  END IF;

  -- The AUTO_INCREMENT column comes first. Else it is the primary key's only column that fits.
  SET col = (SELECT column_name FROM information_schema.columns
             WHERE table_schema = db AND table_name = tbl AND column_type RLIKE kinds
               AND LOWER(extra) LIKE '%auto_increment%');
  SET col = COALESCE(col, (
    SELECT MAX(column_name) FROM information_schema.columns
    WHERE table_schema = db AND table_name = tbl AND column_type RLIKE kinds AND column_key = 'PRI'
    HAVING COUNT(*) = 1));
  SET kind = (SELECT column_type FROM information_schema.columns
              WHERE table_schema = db AND table_name = tbl AND column_name = col);
  IF col IS NULL THEN
    CALL fail(CONCAT('This generator needs ', needs, ' key, and only one.',
                     CASE needs WHEN 'an integer' THEN ' Make it AUTO_INCREMENT.'
                                WHEN 'a CHAR(36)' THEN ' For BINARY(16) or UUID, use idgen_uuid_v7_bin().'
                                ELSE ' For a CHAR(36), use idgen_uuid_v7().' END));
  ELSEIF needs = 'an integer' AND NOT EXISTS (
      SELECT 1 FROM information_schema.statistics
      WHERE table_schema = db AND table_name = tbl AND column_name = col AND seq_in_index = 1) THEN
    CALL fail(CONCAT('No index starts with ', tbl, '.', col, ', which AUTO_INCREMENT needs. Add one.'));
  END IF;
END //

DROP PROCEDURE IF EXISTS plan_first_key //
CREATE PROCEDURE plan_first_key(db TEXT, tbl TEXT, col TEXT, generator TEXT, OUT first_key DECIMAL(20),
                                OUT highest DECIMAL(20))
SQL SECURITY INVOKER COMMENT 'Internal: tries a Snowflake generator, and finds the table''s highest key.'
BEGIN
  DECLARE counter DECIMAL(20);
  -- This fails if install.sql has not been run since an update. The trigger would then fail every insert.
  SET counter = idgen_trigger_due(db, tbl);
  CALL run(CONCAT('SELECT ', generator, ' INTO @idgen_value'));
  SET first_key = @idgen_value;
  -- A trigger sees 0 for a missing key too, whatever the session's sql_mode.
  CALL run(CONCAT('SELECT COUNT(*) INTO @idgen_value FROM ', qualified(db, tbl), ' WHERE ', quoted(col), ' = 0'));
  IF @idgen_value > 0 AND marker_of(db, tbl, col) IS NULL AND layout_of(db, tbl, col) IS NULL THEN
    CALL fail('A row has the key 0, which the trigger would replace when the row is loaded again. Give it another key.');
  END IF;
  CALL find_highest(db, tbl, col, highest);
  CALL find_counter(db, tbl, counter);
  SET highest = GREATEST(COALESCE(highest, 0), counter);
END //

DROP PROCEDURE IF EXISTS plan_write //
CREATE PROCEDURE plan_write(db TEXT, tbl TEXT, col TEXT, kind TEXT, generator TEXT, also TEXT,
                            first_timed DECIMAL(20))
SQL SECURITY INVOKER COMMENT 'Internal: runs the stages of a plan, and gives its script.'
BEGIN
  DECLARE is_snowflake BOOLEAN DEFAULT layout_of_generator(generator) IS NOT NULL;
  DECLARE old_length BIGINT UNSIGNED DEFAULT @@group_concat_max_len;
  DECLARE old_charset TEXT DEFAULT @@character_set_results;
  DECLARE was_safe BOOLEAN DEFAULT @@sql_safe_updates;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    SET group_concat_max_len = old_length, character_set_results = old_charset, sql_safe_updates = was_safe;
    RESIGNAL;
  END;

  -- The script is in UTF-8 whatever the client asked for, so that no name or comment is garbled.
  SET group_concat_max_len = 16777216, character_set_results = utf8mb4, sql_safe_updates = FALSE;
  DROP TEMPORARY TABLE IF EXISTS links, holders, reached, catalog, plan, programs, ways_in, inserters, rivals;
  CREATE TEMPORARY TABLE plan (
    place INT AUTO_INCREMENT PRIMARY KEY, run_in VARCHAR(64), line LONGTEXT NOT NULL);
  CALL plan_find(db, tbl, col, is_snowflake, TRIM(also));
  -- The servers refuse an INSERT ... SELECT that leaves out a column with no default, trigger or not.
  UPDATE catalog c
  SET fallback = CASE WHEN is_snowflake THEN NULL
                      WHEN kind = 'uuid' THEN QUOTE(REPEAT('0', 32)) ELSE QUOTE('') END,
      extras = CONCAT(extras, IF(is_snowflake, ' auto_increment', '')),
      nullable = 'NO', remark = LTRIM(CONCAT(
        REGEXP_REPLACE(remark, ' ?\\[idgen: [^\\]]*\\]', ''), ' [idgen: ', generator,
        IF(is_snowflake, notes_placeholder(), ''), ']'))
  WHERE (c.db, c.tbl, c.col) = (db, tbl, col);
  CALL plan_check();
  IF is_snowflake THEN
    CALL check_last_insert_id(db, tbl);
  END IF;
  IF first_timed IS NOT NULL THEN
    CALL plan_notes(db, tbl, col);
  END IF;
  CALL plan_steps(db, tbl, col, kind, generator, first_timed);

  -- A filter such as replicate-do-db judges a statement by the database in use. Without a USE, a
  -- replica would keep its narrow columns, and stop at the first new row.
  SELECT IF(k.is_use, CONCAT('USE ', quoted(p.run_in), ';'), p.line) AS script
  FROM (SELECT place, run_in, line, LAG(run_in) OVER (ORDER BY place) AS previous FROM plan) p
  JOIN (SELECT TRUE AS is_use UNION ALL SELECT FALSE) k
    ON NOT k.is_use OR p.run_in <> COALESCE(p.previous, '')
  ORDER BY p.place, k.is_use DESC;
  DROP TEMPORARY TABLE IF EXISTS links, holders, reached, catalog, plan, programs, ways_in, inserters, rivals;
  SET group_concat_max_len = old_length, character_set_results = old_charset, sql_safe_updates = was_safe;
END //

DELIMITER ;
