// The whole circle: a rejection, its candidate, the promotion, a changed prompt, an example, and pruning.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { inspect, launch, press, see } from "./browser.js";
import { QUOTE, startSite } from "./site.js";

const LESSON = "A street light that is out belongs to lighting, not to roads.";

const browser = await launch();
const site = await startSite("approvers");
after(() => Promise.all([browser.close(), site.stop()]));

const [ana, ben] = [await site.arrive(browser, "Ana", "controllers"), await site.arrive(browser, "Ben", "controllers", { javaScriptEnabled: false })];
site.invite("Sam", "sam@example.org", "finance");
const headers = { authorization: `Bearer ${site.token("sam@example.org")}`, "content-type": "application/json" };

/** Opens a case, and gives its approval's address and the instructions that the model got. */
async function letter() {
  const cases = `${site.origin}/api/v1/cases`;
  const input = { name: "Priya Raman", letter: { text: `Good morning, ${QUOTE} since Monday.`, paragraphs: [], hidden: [] } };
  const { id } = await (await fetch(cases, { method: "POST", headers, body: JSON.stringify({ character: "letters", input }) })).json();
  for (;;) {
    const { state, actions } = await (await fetch(`${cases}/${id}`, { headers })).json();
    if (state !== "running") return { id, approval: `/approvals/${actions[0].id}`, instructions: site.instructions() };
  }
}

/**
 * @param {string} approval
 * @param {string} reason
 */
async function reject(approval, reason) {
  await ben.goto(approval);
  await ben.getByText("Reject instead").click();
  await ben.getByLabel("Reason for rejecting").fill(reason);
  await press(ben, "Reject, and do not carry it out");
  await see(ben, "Rejected");
}

test("a rejection becomes a lesson that changes the prompt, until it is pruned", async () => {
  await ana.goto("/lessons");
  await inspect(ana, "lessons-empty");
  const first = await letter();
  await reject(first.approval, "Priya Raman (priya@example.org) reports a light. <b>Lights</b> are not roads.");
  assert.equal((await letter()).instructions, first.instructions);

  await ana.goto("/lessons");
  await see(ana, "Personal data taken out");
  await inspect(ana, "lessons-candidates");
  await press(ana, "[person] ([email]) reports a light. <b>Lights</b> are not roads.");
  const address = ana.url();
  await ana.getByLabel("What the model should know").fill("Write to priya@example.org about lights.");
  await press(ana, "Promote to the prompt");
  await see(ana, "seems to hold personal data");
  await inspect(ana, "lesson-screened");
  await ana.getByLabel("What the model should know").fill(LESSON);
  await press(ana, "Promote to the prompt");
  await see(ana, "Promoted lesson");

  const shaped = await letter();
  assert.ok(shaped.instructions.includes(`- ${LESSON}`) && !shaped.instructions.includes("reports a light"));
  await ana.goto(shaped.approval);
  await see(ana, "Shaped by 1 lesson");
  await see(ana, LESSON);
  await inspect(ana, "lesson-in-a-proposal");
  await ana.goto("/lessons?view=promoted");
  await see(ana, LESSON);

  await reject(shaped.approval, "Still wrong.");
  await ana.goto(`/cases/${shaped.id}`);
  await press(ana, "Use as an example");
  await ana.getByLabel("Category").fill("lighting");
  await press(ana, "Add to the examples");
  await see(ana, "This is one of the skill's examples");
  await inspect(ana, "example");
  await press(ana, "See all examples");
  await see(ana, "lighting");
  await inspect(ana, "examples");
  const compare = ["eval", "letters", "--lessons", "none", "--against-lessons", "all", "--data", site.data];
  const { stdout } = await promisify(execFile)(process.env.COUNTERSIGN ?? "", compare);
  assert.match(stdout, new RegExp(`Side A:.*case ${shaped.id}, step sort: expected {"category":"lighting"}.*Side B:.*lessons +1`, "s"));

  await ben.goto(address);
  await ben.getByText("Prune this lesson").click();
  await press(ben, "Prune it");
  await see(ben, "The reason is required");
  await ben.getByLabel("Reason").fill(`Lighting has joined roads. ${"W".repeat(200)}`);
  await press(ben, "Prune it");
  await see(ben, "Archived lesson");
  assert.equal((await letter()).instructions, first.instructions);
  await ana.goto("/lessons?view=archived");
  await see(ana, "Lighting has joined roads.");
  await inspect(ana, "lessons-archived");
});
