-- The peers that need no extension.

CREATE SEQUENCE plain;
CREATE SEQUENCE cached CACHE 1000;

-- The usual recipe: the clock, a node number and a sequence modulo 4096, in Twitter's layout.
-- date_part gives a float, which is cheaper than the numeric that extract gives.
CREATE SEQUENCE recipe;
CREATE FUNCTION plpgsql_snowflake(node integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    elapsed bigint := floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - 1288834974657;
BEGIN
    RETURN (elapsed << 22) | (node << 12) | (nextval('recipe') & 4095);
END
$$;
