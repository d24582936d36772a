// A character earns autonomy and loses it again. Each test goes on from where the last one stopped.

import assert from "node:assert/strict";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { inspect, launch, press, reloadUntil, see } from "./browser.js";
import { startSite } from "./site.js";

const PAYMENTS = "/admin/packages/payments";
const OBJECTION = `<b>Nobody</b> ordered this. \u202Eمريم ${"W".repeat(300)}`;

// A copy, since the test edits the packages.
const packages = await mkdtemp(join(tmpdir(), "countersign-packages-"));
for (const name of ["payments", "surveys"]) await cp(new URL(`approvers/${name}`, import.meta.url), join(packages, name), { recursive: true });
const browser = await launch();
const site = await startSite(packages, false, ["watch = true"]);
after(async () => {
  await Promise.all([browser.close(), site.stop()]);
  await rm(packages, { recursive: true });
});

const [ada, abe] = [await site.arrive(browser, "Ada", "admins"), await site.arrive(browser, "Abe", "admins,finance")];
const [ana, ben] = [await site.arrive(browser, "Ana", "controllers"), await site.arrive(browser, "Ben", "controllers", { javaScriptEnabled: false })];
const headers = { authorization: `Bearer ${site.token("abe@example.org", ["read", "write", "admin"])}` };

/**
 * Opens a case, and gives its action once that is in the state.
 * @param {string} supplier
 * @param {number} total
 */
async function invoice(supplier, total, state = "pending") {
  const data = { character: "payments", input: { supplier, total } };
  const { id } = await (await abe.request.post("/api/v1/cases", { headers, data })).json();
  for (;;) {
    const [action] = (await (await abe.request.get(`/api/v1/cases/${id}`, { headers })).json()).actions;
    if (action?.state === state) return `/approvals/${action.id}`;
    assert.notEqual(action?.state, state === "pending" ? "confirmed" : "pending");
  }
}

/**
 * @param {string} file
 * @param {(text: string) => string} change
 */
const edit = async (file, change) => writeFile(join(packages, file), change(await readFile(join(packages, file), "utf8")));

test("an admin sees what an upgrade changed, and why a package is set aside", async () => {
  await ada.goto(`${PAYMENTS}/record`);
  await inspect(ada, "record-empty");
  await ada.goto(`${PAYMENTS}/history`);
  await inspect(ada, "history-empty");
  await edit("payments/character.yaml", (text) => text.replace("1.0.0", "1.1.0").replace("autonomy: paired", "autonomy: autopilot"));
  await ada.goto(PAYMENTS);
  await reloadUntil(ada, "What changed since version 1.0.0");
  await see(ada, "Loosens");
  await inspect(ada, "package-upgraded");

  await edit("surveys/workflow.yaml", (text) => text.replace("steps:", "steps:\n  - { id: lost, tool: nothing.there }"));
  await ada.goto("/admin/packages");
  await reloadUntil(ada, "A package is set aside");
  await inspect(ada, "package-set-aside");
});

test("the second admin sees whom autopilot would have overruled, and approves it", async () => {
  for (const supplier of ["Acme", "Borg", "Cole"]) {
    await ben.goto(await invoice(supplier, 120));
    await press(ben, "Approve and carry it out");
    await see(ben, "Approved: Send data");
  }
  await ben.goto(await invoice("Dunn", 900));
  await ben.getByText("Reject instead").click();
  await ben.getByLabel("Reason for rejecting").fill("It was paid in March.");
  await press(ben, "Reject, and do not carry it out");
  await see(ben, "Rejected: Send data");

  await abe.goto(`${PAYMENTS}/oversight`);
  await abe.getByRole("radio", { name: /^Autopilot/ }).check();
  await abe.getByLabel(/spot.check/i).fill("100");
  // The form waits a second for the result, and finds it when it is sent again.
  do await Promise.all([abe.waitForEvent("load"), press(abe, "Rehearse on past cases")]);
  while (await abe.getByRole("progressbar").count());
  await see(abe, "1 of which people had rejected");
  assert.ok(await abe.getByRole("radio", { name: /^Autopilot/ }).isChecked());
  await inspect(abe, "oversight-rehearsed");
  await press(abe, "Save changes");
  await see(abe, "Another admin has to approve this");

  await ada.goto("/admin");
  await press(ada, "Change the settings of payments");
  await see(ada, /removes 4 approvals, 1 of which people had rejected/);
  await reloadUntil(ada, "1 of 4");
  assert.match(await ada.getByRole("row", { name: /Send data/ }).innerText(), /3 of 4.*0 of 4.*1 of 4/s);
  await inspect(ada, "request-autonomy");
  const request = ada.url();
  const data = { oversight: { autonomy: "autopilot" } };
  const started = await abe.request.post("/api/v1/admin/characters/payments/rehearsals", { headers, data });
  await ada.goto(`/admin/rehearsals/${(await started.json()).id}`);
  await see(ada, "1 of which people had rejected");
  await inspect(ada, "rehearsal");
  await ada.goto(request);
  await press(ada, "Approve and apply");
  await see(ada, "Saved, and in force now");
});

test("two objections in spot checks lower the autonomy, and the next action waits", async () => {
  await ana.goto("/spot-checks");
  await see(ana, "Nothing to check");
  await inspect(ana, "spot-checks-empty");
  const [right, wrong, worse] = [await invoice("Eden", 80, "confirmed"), await invoice("Fenn", 950, "confirmed"), await invoice("Gray", 990, "confirmed")];
  await invoice("Hale", 60, "confirmed");
  await reloadUntil(ana, "Invoice from Hale");
  await inspect(ana, "spot-checks");

  await ana.goto(right);
  await inspect(ana, "spot-check");
  await press(ana, "Yes, it was right");
  await see(ana, "Found right: Send data");
  await see(ana, "Invoice from Fenn");
  await ana.getByText("No, I object").click();
  await press(ana, "Record the objection");
  await see(ana, "There is a problem");
  await inspect(ana, "spot-check-error");
  await ana.getByLabel("What was wrong").fill(OBJECTION);
  await press(ana, "Record the objection");
  await see(ana, "Invoice from Gray");
  await ana.goto(wrong);
  await see(ana, "<b>Nobody</b> ordered this.");
  await inspect(ana, "spot-check-objected");

  await ben.goto(worse);
  await ben.getByText("No, I object").click();
  await ben.getByLabel("What was wrong").fill("Twice the agreed price.");
  await press(ben, "Record the objection");
  await see(ben, "Invoice from Hale");
  await invoice("Ives", 70);
  await ana.goto("/inbox");
  await see(ana, "Autonomy lowered after objections");
  await see(ana, "Invoice from Ives");
  await inspect(ana, "inbox-autonomy-lowered");
  assert.equal(site.books.received.length, 7);

  await ada.goto(`${PAYMENTS}/record`);
  await reloadUntil(ada, "2 of 3");
  await inspect(ada, "record");
});

test("the overview shows work that a stop holds, and an approval that nobody can give", async () => {
  await ada.goto("/admin");
  await press(ada, "Stop Payments");
  await see(ada, "Stopped");
  await ben.goto(await invoice("Jory", 40));
  await press(ben, "Approve and carry it out");
  await see(ben, "Approved: Send data");
  // Whoever edits a critical action cannot approve it, and it needs two.
  await ben.goto(`${await invoice("Kent", 90_000)}/edit`);
  await ben.getByLabel("Total").fill("80000");
  await press(ben, "Review the changes");
  await press(ben, "Save these changes");
  await see(ben, "Edited by Ben");
  await ada.goto("/admin");
  await reloadUntil(ada, "Cases with held actions");
  await reloadUntil(ada, "Approvals that nobody can give");
  await inspect(ada, "overview-stuck");
});
