// Times every feature through each interface, and prints one Markdown table. See README.md.
import assert from "node:assert/strict";
import { Site } from "./site.mjs";
import { Timer } from "./timer.mjs";

/** They share one database, so the later ones work beside what the earlier ones have stored. */
const AREAS = ["tools", "commands", "cases", "chats", "mcp", "documents", "characters", "recruiter", "imports", "upkeep"];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : AREAS;
for (const area of chosen) assert.ok(AREAS.includes(area), `${area} is no area. There are: ${AREAS.join(", ")}`);
assert.ok(process.env.COUNTERSIGN, "set COUNTERSIGN to the path of the countersign binary");

const site = new Site(process.env.COUNTERSIGN);
try {
  await site.install(process.env.DATABASE_URL);
  const timer = new Timer(site);
  for (const area of chosen) {
    // A new server for each, so that no area is charged with the memory of another.
    await site.start();
    await (await import(`./areas/${area}.mjs`)).default(site, timer);
    await site.stop();
  }
} catch (error) {
  console.error(site.log.slice(-2000));
  throw error;
} finally {
  await site.remove();
}
