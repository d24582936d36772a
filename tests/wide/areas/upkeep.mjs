// The commands that go through all that is stored. They come last, when the other areas have filled the database.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { count } from "../inputs.mjs";
import { FEW_RUNS, forEachRun } from "../timer.mjs";

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const { clerk } = site;
  const ids = await forEachRun((run) => clerk.open("register", { supplier: `leaver${run}@example.org`, amount: "1.00" }));
  await forEachRun((run) => clerk.atRest(ids[run]));
  const [all, payments] = [await clerk.all("/cases?sort=newest"), await clerk.all("/cases?character=register")];
  const cases = count(all.length, "cases");
  /** @param {string} command @param {string} input @param {RegExp} expected @param {string[]} rest */
  const time = (command, input, expected, ...rest) =>
    timer.large(`\`${command}\``, "Command line", input, async () => assert.match(await site.run(...command.split(" "), ...rest), expected));

  const entries = count(Number((await site.run("ledger", "checkpoint")).split("\n")[1]), "entries");
  await time("ledger export", entries, /^Wrote \d+ entries/, "ledger.jsonl");
  await time("ledger verify", `${entries}, in an export`, /The export is whole/, "ledger.jsonl", "--key", await site.run("ledger", "key"));
  await time("ledger verify", `${entries}, with their content`, /The ledger is whole/);
  await timer.small("`ledger case-file`", "Command line", `One of ${cases}`, (run) => site.run("ledger", "case-file", ids[run], "case.html"), FEW_RUNS);
  await site.run("ledger", "verify", "case.html", "--key", await site.run("ledger", "key"));
  await time("rehearse", count(payments.length, "cases"), /past cases/, "register");
  await time("export-person", `One person in ${cases}`, /^Wrote person.zip/, "--person", "leaver1@example.org", "person.zip");
  await time("erase", `One of ${cases}`, /erased/i, ids[0]);
  await time("erase --person", `One person in ${cases}`, /erased/i, "leaver1@example.org", "--yes");
  for (const id of ids.slice(0, 2)) assert.doesNotMatch(JSON.stringify(await clerk.get(`/cases/${id}`)), /leaver/);
  await time("backup", cases, /^Wrote/, "all.backup");

  await site.stop();
  await time("restore", `${cases}, ${Math.round(statSync(join(site.data, "all.backup")).size / 1e6)} MB`, /^Restored/, "all.backup", "--replace");
  await timer.small("`serve`, until it is ready, and its stop", "Command line", cases, () => site.start().then(() => site.stop()), FEW_RUNS);
}
