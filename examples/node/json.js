// IDs inside JSON, where JavaScript reads every number as a double, and two ways to keep them.
// Usage: PGDATABASE=... node json.js
import { withClient } from "./connect.js";

await withClient(async (client) => {
  await client.query(`
    CREATE TABLE IF NOT EXISTS wide (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 2));
    CREATE TABLE IF NOT EXISTS narrow (id bigint PRIMARY KEY DEFAULT snowflake_next(0, 2, 'js53'));
    INSERT INTO wide SELECT FROM generate_series(1, 100);
    INSERT INTO narrow SELECT FROM generate_series(1, 100);
  `);

  /** @param {string} query Its `doc` column goes through JSON.parse in node-postgres. */
  const ids = async (query) => (await client.query(query)).rows.map((row) => row.doc.id);

  // Wrong: neighbouring 63-bit IDs become one number.
  const rounded = await ids("SELECT to_jsonb(wide) AS doc FROM wide ORDER BY id");

  const text = await ids(
    "SELECT to_jsonb(wide) || jsonb_build_object('id', id::text) AS doc FROM wide ORDER BY id",
  );
  const js53 = await ids("SELECT to_jsonb(narrow) AS doc FROM narrow ORDER BY id");

  console.log(JSON.stringify({ rounded, text, js53 }));
});
