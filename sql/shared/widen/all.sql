-- id_widen: copies each table that has a narrow column into a twin with the wide one, keeps the twin
-- up to date, and then swaps them all at once. docs/internals.md gives the reasons.

\include sql/shared/widen/types.sql
\include sql/shared/widen/state.sql
\include sql/shared/widen/schemas.sql
\include sql/shared/widen/find.sql
\include sql/shared/widen/suspects.sql
\include sql/shared/widen/check.sql
\include sql/shared/widen/twins.sql
\include sql/shared/widen/capture.sql
\include sql/shared/widen/copy.sql
\include sql/shared/widen/views.sql
\include sql/shared/widen/foreign_keys.sql
\include sql/shared/widen/swap.sql
\include sql/shared/widen/stamp.sql
\include sql/shared/widen/waits.sql
\include sql/shared/widen/build.sql
\include sql/shared/widen/finish.sql
\include sql/shared/widen/steps.sql
\include sql/shared/widen/dry_run.sql
\include sql/shared/widen/id_widen.sql
\include sql/shared/widen/abort.sql
\include sql/shared/widen/status.sql
