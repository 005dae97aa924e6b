-- The converter. snowflake_convert and snowflake_convert_schema only choose the keys, and hand them to
-- convert_run, which calls these stages:
--
--   find/      convert_find turns the keys, the node and the layout into a convert_job. That holds the
--              new default, the columns that will hold IDs, the dependents that must make way for them,
--              and the old sequences. types.sql explains each field.
--   suspects/  convert_suspects and convert_trial_suspects give what may break on the new keys without
--              depending on them, each with its evidence.
--   check/     convert_check gives rows of (blocks, problem, remedy). A row that blocks is a blocker,
--              and any other is a warning. Each file is one topic.
--   plan/      convert_plan and convert_costs give the statements, and the comments on their locks.
--              citus.sql replaces the statements that Citus refuses.
--   run.sql    convert_run raises one error with every blocker, or returns the rows of the plan.
--
-- Only run.sql changes anything. A real run differs from a dry run in taking the locks, executing each
-- statement, and trying the triggers afterwards. tests/convert/test_dry_run.py compares the two.
--
-- Errors are told apart by their SQLSTATE, never by their words, which depend on lc_messages.
--
-- Where a function turns enable_seqscan off, it looks single objects up by index. Written as a
-- join, such a step may scan a whole catalog, and many tables then cost the square of their number.

\include sql/shared/convert/types.sql
\include sql/shared/convert/find/*.sql
\include sql/shared/convert/check/*.sql
\include sql/shared/convert/suspects/all.sql
\include sql/shared/convert/plan/*.sql
\include sql/shared/convert/citus.sql
\include sql/shared/convert/feeds.sql
\include sql/shared/convert/run.sql
\include sql/shared/convert/snowflake_convert.sql
\include sql/shared/convert/snowflake_convert_schema.sql
