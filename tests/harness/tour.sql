CREATE EXTENSION pg_idgen;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(1,3));
INSERT INTO orders SELECT FROM generate_series(1, 100000);
SELECT id, snowflake_time(id) FROM orders ORDER BY id DESC LIMIT 1;
\echo '-- The key is the timestamp, so a query on its time uses the primary key.'
EXPLAIN (COSTS OFF) SELECT id FROM orders ORDER BY snowflake_time(id) LIMIT 9;
\echo '-- A public form that reveals nothing, and no second column.'
SELECT FROM id_mask_new_key();
SELECT id_mask(max(id), 'ord') FROM orders;
\echo '-- Other kinds of ID, and what one from a log is.'
SELECT uuid_v7(), typeid_next('user');
SELECT kind, generated_at FROM id_inspect('01ARZ3NDEKTSV4RRFFQ69G5FAV');
\echo '-- The one query to alert on: no rows when all is well.'
SELECT count(*) FROM snowflake_check();
