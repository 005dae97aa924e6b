INSERT INTO orders (n) VALUES (0) RETURNING id;
SELECT snowflake_decode(id) AS decoded FROM orders;
SELECT idgen_uuid_v7() AS v7, idgen_uuid_v3('url', 'www.jd.com') AS v3, idgen_uuid_v4() AS v4;
INSERT INTO orders (n) SELECT seq FROM seq_1_to_100000;
SET @since = snowflake_floor(UTC_TIMESTAMP() - INTERVAL 10 MINUTE);
SELECT COUNT(*), COUNT(DISTINCT id) AS distinct_ids FROM orders WHERE id >= @since;
CALL idgen.expire('demo', 'orders', '90 days', 10000, TRUE);
SELECT snowflake_status();
