// Snowflake keys in node-postgres, which gives a bigint as a string. Keep it one.
// Usage: PGDATABASE=... node keys.js
import { withClient } from "./connect.js";

await withClient(async (client) => {
  await client.query(`CREATE TABLE IF NOT EXISTS posts (
    id bigint PRIMARY KEY DEFAULT snowflake_next(1, 2),
    public_id uuid NOT NULL DEFAULT uuid_v7(),
    body text NOT NULL
  )`);

  const insert = "INSERT INTO posts (body) VALUES ($1) RETURNING id, public_id";
  const [post] = (await client.query(insert, ["single"])).rows;
  const [decoded] = (await client.query("SELECT * FROM snowflake_decode($1)", [post.id])).rows;

  const bodies = Array.from({ length: 100 }, (_, number) => `item ${number}`);
  const draw = "SELECT snowflake_next(1, 2) AS id FROM generate_series(1, $1)";
  const batch = (await client.query(draw, [bodies.length])).rows.map((row) => row.id);
  const insertAll = "INSERT INTO posts (id, body) SELECT * FROM unnest($1::bigint[], $2::text[])";
  await client.query(insertAll, [batch, bodies]);

  console.log(JSON.stringify({ ...post, decoded, batch }));
});
