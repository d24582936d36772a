// The commands whose cost does not depend on what is stored.
import assert from "node:assert/strict";
import { CLERK, SHIPPED, inRepository } from "../site.mjs";
import { FEW_RUNS } from "../timer.mjs";

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  /** @param {string} command @param {string} input @param {RegExp} expected @param {(run: number) => string[]} rest */
  const time = (command, input, expected, rest = () => []) =>
    timer.small(`\`${command}\``, "Command line", input, async (run) => assert.match(await site.run(...command.split(" "), ...rest(run)), expected), FEW_RUNS);

  await time("--version", "", /^countersign \d/);
  await time("user add", "One person", /\/sign-in\/link\//, (run) => [`person${run}@example.org`, "--group", "desk-staff"]);
  await time("user list", "A few people", /person0@example.org/);
  await time("token create", "One token", /^cs_/, () => [CLERK]);
  await time("settings show", "Front desk", /Alderwick/, () => ["front-desk"]);
  await time("new", "A pattern", /./, (run) => [`package-${run}`, "--pattern", "triage"]);
  await time("check", "Recruiter", /./, () => [inRepository("characters/recruiter")]);
  await timer.small("`doctor`", "Command line", "8 characters", () => assert.rejects(site.run("doctor"), /found \d+ gaps/), FEW_RUNS);
  for (const slug of SHIPPED) {
    await timer.large("`test`", "Command line", `The scenarios of \`${slug}\``, async () =>
      assert.match(await site.run("test", inRepository(`characters/${slug}`)), /passed/),
    );
  }
}
