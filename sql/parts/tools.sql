-- What the extension and the plain-SQL edition share.

\include defaults.sql
\include column_name.sql
\include columns.sql
\include convert.sql
\include check/*.sql
\include check/topics/*.sql
\include partition.sql
