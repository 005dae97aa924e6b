\include update/begin.sql

\include functions.sql
\include grant_new_objects.sql
