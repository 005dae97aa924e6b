-- The functions that are written in SQL. They hold no data, so the install and every update run
-- the same text.

\include planner.sql
\include tools.sql
\include check/library/*.sql
\include masking/guards.sql
\include masking/new_key.sql
