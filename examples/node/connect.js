import pg from "pg";

/**
 * Runs `work` on the database in PGDATABASE, with the extension installed.
 * node-postgres also reads PGHOST, PGPORT, PGUSER and PGPASSWORD.
 *
 * @param {(client: pg.Client) => Promise<void>} work
 */
export async function withClient(work) {
  if (!process.env.PGDATABASE) {
    throw new Error("set PGDATABASE to a database for the example's tables");
  }
  const client = new pg.Client();
  await client.connect();
  try {
    await client.query("CREATE EXTENSION IF NOT EXISTS pg_idgen");
    await work(client);
  } finally {
    await client.end();
  }
}
