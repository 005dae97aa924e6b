CREATE EXTENSION pg_idgen;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(1,3), ref uuid DEFAULT uuid_v1());
INSERT INTO orders DEFAULT VALUES RETURNING *;
SELECT d.* FROM orders, snowflake_decode(id) d;
SELECT uuid_v3('url', 'www.jd.com');
SELECT uuid_v4(), uuid_v7();
INSERT INTO orders SELECT FROM generate_series(1, 100000);
SELECT count(*), count(DISTINCT id) AS distinct_ids FROM orders WHERE id >= snowflake_floor(now() - interval '1 minute');
SELECT state, lead, mark FROM snowflake_status;
