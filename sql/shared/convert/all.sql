-- The converter: find, check, plan, run. docs/internals.md says what each stage takes and gives.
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
