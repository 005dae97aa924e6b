-- What the extension and the plain-SQL edition share.

\include defaults.sql
\include column_name.sql
\include columns.sql
\include locks.sql
\include publications.sql
\include timed_keys.sql
\include convert.sql
\include partition.sql
\include expire/*.sql
\include check/*.sql
\include check/topics/*.sql
