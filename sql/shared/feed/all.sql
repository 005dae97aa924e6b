-- id_feed and id_poll. docs/internals.md explains why no row is missed.
--
-- Each edition adds what needs its generator: latest_key for Snowflake IDs, with and without a pair
-- and a layout, and overtake. The stored objects are in state.sql, which the editions include.

\include sql/shared/feed/nodes.sql
\include sql/shared/feed/sequences.sql
\include sql/shared/feed/guard.sql
\include sql/shared/feed/key.sql
\include sql/shared/feed/triggers.sql
\include sql/shared/feed/faults.sql
\include sql/shared/feed/partitions.sql
\include sql/shared/feed/id_feed.sql
\include sql/shared/feed/writers.sql
\include sql/shared/feed/snapshot.sql
\include sql/shared/feed/planned.sql
\include sql/shared/feed/id_poll.sql
