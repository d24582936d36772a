// An admin after a restore, and a case file as its reader opens it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { inspect, launch, press, see } from "./browser.js";
import { startSite } from "./site.js";

const AWKWARD = `</script><b>x</b> a\u202Efdp.exe ${"W".repeat(300)}`;

const browser = await launch();
const site = await startSite();
after(() => Promise.all([browser.close(), site.stop()]));

const page = await site.arrive(browser, "Ada Lindqvist", "admins,register,register-approvers");
const token = site.token("ada@example.org");

/** @param {string} supplier */
async function open(supplier) {
  const data = { character: "register", input: { supplier, amount: "12.50" } };
  const opened = await page.request.post("/api/v1/cases", { data, headers: { authorization: `Bearer ${token}` } });
  return /** @type {{ id: string }} */ (await opened.json()).id;
}

const [cleared, doubtful] = [await open("acme"), await open("bolt")];

test("an admin clears one case and resumes, and the other goes to its staff", async () => {
  // The mark that `countersign restore` leaves.
  const mark = "import sqlite3, sys; sqlite3.connect(sys.argv[1], isolation_level=None).execute('INSERT INTO restored VALUES (1)')";
  execFileSync("python3", ["-c", mark, join(site.data, "countersign.db")]);
  while (!site.log().includes("was restored")) await page.goto("/admin");
  await page.goto("/admin");
  await press(page, "Go through what may have been sent");

  const tick = page.getByLabel(`Nothing was sent for case ${cleared.slice(-8).toUpperCase()}`);
  await tick.check();
  await press(page, "Record the gap and resume sending");
  await see(page, "Confirm that you have checked");
  assert.ok(await tick.isChecked());
  await inspect(page, "recovery");

  await page.getByLabel("I have checked what the restore undid").check();
  await press(page, "Record the gap and resume sending");
  await see(page, "No restore is holding the gateway");
  await page.goto(`/cases/${doubtful}`);
  await see(page, "Outcome unknown");
  await page.goto(`/cases/${cleared}`);
  assert.equal(await page.getByText("Outcome unknown").count(), 0);
});

test("a case file downloads, verifies and reads as a page", async () => {
  await page.goto(`/cases/${await open(AWKWARD)}`);
  const download = page.waitForEvent("download");
  await press(page, "Download the case file");
  const file = join(site.data, "case.html");
  await (await download).saveAs(file);
  assert.match(execFileSync(process.env.COUNTERSIGN ?? "", ["ledger", "verify", file], { stdio: "pipe" }).toString(), /is whole/);

  await page.goto(pathToFileURL(file).href);
  await see(page, "</script><b>x</b> a\\u{202e}fdp.exe");
  await see(page, "records a gap");
  // axe takes a page without a background for white, also where the browser paints it dark.
  await page.addStyleTag({ content: "html { background: Canvas }" });
  await inspect(page, "case-file");
});
