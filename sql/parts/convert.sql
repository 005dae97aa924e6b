-- The converter: find, check, plan, run. docs/internals.md says what each stage takes and gives.
--
-- Where a function turns enable_seqscan off, it looks single objects up by index. Written as a
-- join, such a step may scan a whole catalog, and many tables then cost the square of their number.

\include convert/types.sql
\include convert/find/*.sql
\include convert/check/*.sql
\include convert/plan/*.sql
\include convert/citus.sql
\include convert/run.sql
\include convert/snowflake_convert.sql
\include convert/snowflake_convert_schema.sql
