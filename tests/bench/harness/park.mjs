// Opens cases that wait: half of them for a time, and half for an approval. Takes URL, TOKEN and COUNT.
import { client } from "./http.mjs";

const [url, token, count] = process.argv.slice(2);
const send = client(url);
let opened = 0;

async function lane() {
  while (opened < Number(count)) {
    const request = { character: "parked", input: { timer: opened++ % 2 === 0 } };
    const { status, body } = await send("POST", "/api/v1/cases", { authorization: `Bearer ${token}` }, request);
    if (status !== 201) throw new Error(`${status} ${JSON.stringify(body)}`);
  }
}

await Promise.all(Array.from({ length: 64 }, lane));
process.exit(0);
