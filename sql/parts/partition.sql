-- id_partition, in stages.

-- A table gives its key, and a time gives a place among that key's values. id_expire uses this too.
\include partition/key.sql
-- `every` and `ahead` give the periods that need a partition.
\include partition/periods.sql
-- The catalog gives the partitions that exist.
\include partition/existing.sql
-- The periods, less what exists, give the statements that make partitions.
\include partition/create.sql
\include partition/subscribers.sql
-- What exists, and `keep`, give the statements that retire partitions.
\include partition/age.sql
\include partition/retire.sql
-- The statements are gathered into a plan, which runs under its locks.
\include partition/run.sql
\include partition/id_partition.sql
