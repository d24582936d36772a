// From the first start to an audit, as the admins, an approver and an auditor see it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";

import { inspect, launch, press, see, signIn } from "./browser.js";
import { startSite } from "./site.js";

/** @typedef {import("playwright-core").Page} Page */

const PASSWORD = "a long enough password";
const SETTINGS = "/admin/packages/front-desk/settings";
const AWKWARD = `<b>\u202Eمريم ${"W".repeat(150)}`;

/** @type {Awaited<ReturnType<typeof startSite>>} */
let site;
/** @type {Awaited<ReturnType<typeof launch>>} */
let browser;
/** @type {Page} The first admin. */
let ada;
/** @type {Page} The second admin, without script. */
let abe;
/** @type {Record<string, string>} */
const links = {};

function newPage(javaScriptEnabled = true) {
  return browser.newPage({ baseURL: site.origin, javaScriptEnabled });
}

/** @param {Page} page */
async function keepLinks(page) {
  await see(page, "Shown only this once");
  for (const shown of await page.locator(".shown-once").all()) {
    links[(await shown.locator("p").innerText()).split("@")[0] ?? ""] = await shown.locator("code").innerText();
  }
}

/**
 * @param {Page} page
 * @param {string} category
 * @param {string} team
 */
async function setTeam(page, category, team) {
  const row = page.locator(".form-row", { has: page.locator("summary", { hasText: `${category} · ` }) });
  await row.locator("summary").first().click();
  await row.getByLabel("Team", { exact: true }).fill(team);
}

before(async () => {
  [site, browser] = await Promise.all([startSite(), launch()]);
  ada = await newPage();
});

after(() => Promise.all([browser.close(), site.stop()]));

test("the printed link makes the first admin, who staffs a character", async () => {
  const link = /http\S+/.exec(await site.printed)?.[0] ?? "";
  assert.ok(!site.log().includes("set-up"));
  await ada.goto(link);
  await ada.getByLabel("Your name").fill("Ada Lindqvist");
  await ada.getByLabel("E-mail address").fill("ada@example.org");
  for (const password of ["short", PASSWORD]) {
    await ada.getByLabel("Password", { exact: true }).fill(password);
    await ada.getByLabel("Password again").fill(password);
    await press(ada, "Become the admin");
    if (password === PASSWORD) break;
    await see(ada, "must be 12 to 256");
    await inspect(ada, "set-up-error");
  }
  await ada.getByLabel("Staff of Front desk").fill("Sam Reyes <sam@example.org>\nsue at home");
  await ada.getByLabel("Approvers of Front desk").fill("Ann Osei ann@example.org");
  await ada.getByLabel("Auditors").fill("ida@example.org");
  await ada.getByLabel("Your password").fill(PASSWORD);
  await press(ada, "Save and make their links");
  await see(ada, "must look like name@example.org");
  await inspect(ada, "welcome-error");
  await ada.getByLabel("Staff of Front desk").fill("Sam Reyes <sam@example.org>");
  await ada.getByLabel("Your password").fill(PASSWORD);
  await press(ada, "Save and make their links");
  await keepLinks(ada);
  await inspect(ada, "links");
  assert.equal((await ada.goto(link))?.status(), 401);
});

test("an only admin is led through signing in again", async () => {
  await ada.goto("/admin/people/new");
  await ada.getByLabel("E-mail address").fill("abe@example.org");
  await ada.getByRole("textbox", { name: "Name" }).fill(AWKWARD);
  await ada.getByRole("checkbox", { name: /^admins/ }).check();
  await inspect(ada, "invite");
  await press(ada, "Make their link");
  await see(ada, "Not in force yet");
  await press(ada, "Sign in again");
  await ada.getByLabel("Password").fill(PASSWORD);
  await ada.getByLabel("E-mail address").fill("ada@example.org");
  await press(ada, "Sign in");
  await press(ada, "Approve and apply");
  await keepLinks(ada);
  abe = await signIn(await newPage(false), links.abe ?? "");
});

test("two admins edit one list, and a collision keeps what was typed", async () => {
  await Promise.all([ada.goto(SETTINGS), abe.goto(SETTINGS)]);
  await setTeam(ada, "waste", "bin crew");
  await press(ada, "Preview without saving");
  await ada.locator("#preview summary", { hasText: "Reply by mail" }).click();
  await see(ada, "one for our bin crew");
  await setTeam(abe, "parking", "wardens");
  await press(abe, "Save changes");
  await see(abe, "Settings version 1");
  await press(ada, "Save changes");
  await see(ada, "Settings version 2");
  assert.match((await ada.locator("#preview").textContent()) ?? "", /our bin crew.*our wardens/s);

  await setTeam(abe, "roads", "road crew");
  await press(abe, "Save changes");
  await see(abe, "Settings version 3");
  await setTeam(ada, "roads", "menders");
  await press(ada, "Save changes");
  await see(ada, "road crew");
  await ada.getByText("noise · ").click();
  await ada.getByLabel("Remove item 5").check();
  await inspect(ada, "settings-collision");
  await press(ada, "Save changes");
  await see(ada, "Settings version 4");
  await press(ada, "History");
  await see(ada, "menders");
  await see(ada, "Noise and nuisance");
  await inspect(ada, "history");
  await press(ada, "Go back to version 1");
  await see(ada, "Settings version 5");
});

test("a loosening waits for the other admin, who sees the exact change", async () => {
  await abe.goto("/admin/packages/front-desk/oversight");
  await abe.getByRole("group", { name: "Makers may approve" }).getByLabel("Yes").check();
  await press(abe, "Save changes");
  await see(abe, "Another admin has to approve this");
  await abe.goto("/admin");
  await press(abe, "Stop Front desk");
  await see(abe, "Stopped");
  await ada.goto("/admin");
  await inspect(ada, "overview");
  await press(ada, "Change the settings of front-desk");
  assert.match(await ada.locator(".diff").innerText(), /^Makers may approve\s+Now\s+No\s+If approved\s+Yes\s*$/);
  await inspect(ada, "request");
  await press(ada, "Approve and apply");
  await press(ada, "Resume Front desk");
  await ada.getByRole("button", { name: "Stop Front desk" }).waitFor();
  for (const path of ["groups", "people", "packages", "packages/front-desk/oversight", "packages/front-desk"]) {
    await ada.goto(`/admin/${path}`);
    await inspect(ada, path.replaceAll("/", "-"));
  }
  await press(ada, "Disable");
  await see(ada, /^Disabled$/);
});

test("an approver makes a token and delegates, and a suspension ends both", async () => {
  const ann = await signIn(await newPage(), links.ann ?? "");
  await press(ann, "My account");
  await ann.getByText("Make a token").click();
  assert.equal(await ann.getByRole("checkbox", { name: /^approve/ }).isChecked(), false);
  await ann.getByLabel("Name", { exact: true }).fill("Reports");
  await press(ann, "Make the token");
  const headers = { authorization: `Bearer ${await ann.locator(".shown-once code").innerText()}` };
  const status = async () => (await fetch(`${site.origin}/api/v1/cases`, { headers })).status;
  assert.equal(await status(), 200);
  await press(ann, "Back to my account");
  await ann.getByText("Delegate my approvals").click();
  await ann.getByLabel("Sam Reyes, for Front desk").check();
  await press(ann, "Delegate");
  await see(ann, "The last day must be a date");
  await inspect(ann, "account-error");
  await ann.getByLabel("Last day").fill(new Date(Date.now() + 86_400_000).toISOString().slice(0, 10));
  await press(ann, "Delegate");
  await see(ann, "Sam Reyes stands in for Ann Osei");

  await ada.goto("/admin/people?q=OSEI");
  await press(ada, "Ann Osei");
  await see(ada, "Reports");
  await inspect(ada, "person");
  await press(ada, "Suspend…");
  await see(ada, "Sam Reyes stands in for Ann Osei");
  await inspect(ada, "suspend");
  await press(ada, "Suspend now");
  await see(ada, "No delegations");
  assert.equal(await status(), 401);
  await press(ada, "Reinstate");
  await see(ada, "Not in force yet");
});

test("an auditor filters, verifies and exports", async () => {
  const ida = await signIn(await newPage(), links.ida ?? "");
  await press(ida, "Verify now");
  await see(ida, "are as they were signed");
  await ida.getByLabel("Person").selectOption("ann@example.org");
  await press(ida, "Filter");
  await ida.waitForURL(/person=/);
  await see(ida, "Delegation made");
  assert.equal(await ida.getByText("Settings changed").count(), 0);
  await inspect(ida, "ledger-filtered");
  const [download] = await Promise.all([ida.waitForEvent("download"), press(ida, "Download an export")]);
  execFileSync(process.env.COUNTERSIGN ?? "", ["ledger", "verify", await download.path(), "--data", site.data]);
  await ida.goto("/ledger?case=nonsense");
  await see(ida, "Give the case's whole id");
  await inspect(ida, "ledger-error");
  await ida.goto("/ledger?until=2001-01-01T00:00");
  await see(ida, "No entry matches");
  await inspect(ida, "ledger-empty");
  await ida.goto("/sign-out");
  await inspect(ida, "sign-out");
});
