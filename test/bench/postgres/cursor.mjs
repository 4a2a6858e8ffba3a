// Usage: node cursor.mjs ADDRESS. Reads the benchmark's table with pg and a cursor, and prints its number of rows.
import pg from "pg";
import Cursor from "pg-cursor";

const ROWS_PER_FETCH = 10_000;

const client = new pg.Client(process.argv[2]);
await client.connect();
const cursor = client.query(new Cursor("SELECT * FROM orders"));
let count = 0;
for (let rows = await cursor.read(ROWS_PER_FETCH); rows.length > 0; rows = await cursor.read(ROWS_PER_FETCH)) {
  count += rows.length;
}
await client.end();
console.log(count);
