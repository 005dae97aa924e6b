-- id_widen: copies each table that has a narrow column into a twin with the wide one, keeps the twin
-- up to date, and then swaps them all at once. docs/internals.md says why it adds no column.
--
-- The procedure commits only between steps. Each step is a function that reads the stored state and does
-- one short thing, so a second call can resume anywhere. widen_dispatch lists the steps in their order.
--
-- Rows are known by their ctid (twins.sql, copy.sql), so a table is read in its physical order. TRUNCATE
-- and VACUUM FULL change the ctids, and show as new file numbers.
--
-- Three steps give every snapshot the right rows (finish.sql):
--
--   1. With the writers stopped, the rest of the log is replayed. The trigger then begins to mirror: it
--      repeats each change in the twin, inside the writer's transaction. If that fails, it logs the change.
--   2. The call waits for all snapshots that are older than this hand-over.
--   3. The swap happens only if the logs are still empty. Otherwise the call goes back to step 1.
--
-- DDL is noticed in two ways. What a twin is built from is hashed as its shape, and a twin with an old
-- shape is built again. All else, such as grants and views, is read just before the swap. Under the locks,
-- a stamp of the catalog's row versions tells that nothing has changed since (stamp.sql).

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
