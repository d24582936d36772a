// A member of staff finds cases, shares one with a colleague, exports a list and reads the dashboard.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";

import { inspect, launch, press, see } from "./browser.js";
import { BAFFLING, QUOTE, startSite } from "./site.js";

const AWKWARD = `<b>bold</b> \u202Efdp.exe ${"W".repeat(10_000)}`;

/** @type {Awaited<ReturnType<typeof startSite>>} */
let site;
/** @type {Awaited<ReturnType<typeof launch>>} */
let browser;
/** @type {import("playwright-core").Page} */
let page;

/**
 * Searches until the index has caught up, and gives the titles found.
 * @param {import("playwright-core").Page} visitor
 * @param {string} words
 */
async function search(visitor, words) {
  for (const end = Date.now() + 30_000; Date.now() < end; ) {
    await visitor.goto("/cases");
    await visitor.getByRole("searchbox").fill(words);
    await press(visitor, "Search");
    await visitor.waitForURL(/q=/);
    const titles = await visitor.locator("tbody th a").allTextContents();
    if (titles.length > 0) return titles;
  }
  assert.fail(`nothing was found for ${words}`);
}

before(async () => {
  [site, browser] = await Promise.all([startSite(), launch()]);
  page = await site.arrive(browser, "Sam", "front-desk-staff", { timezoneId: "Asia/Tokyo", locale: "de-DE" });
});

after(async () => {
  await browser?.close();
  await site?.stop();
});

test("the dashboard and the list say when there is nothing yet", async () => {
  await press(page, "Dashboard");
  await see(page, "Nothing to count");
  await inspect(page, "dashboard-empty");
  await page.goto("/cases?q=anything");
  await see(page, "No case has these words");
  await inspect(page, "cases-nothing-found");
});

test("cases are found by their words and narrowed by filters", async () => {
  const authorization = `Bearer ${site.token("sam@example.org")}`;
  for (const [name, words] of [
    ["Kim", QUOTE],
    ["ليلى", `إنارةُ الشارع معطلة. ${QUOTE}`],
    ["佐藤", `街灯が壊れています。${QUOTE}`],
    ["=1+1", `=1+1;=2+2 ${AWKWARD.slice(0, 2000)} ${BAFFLING}`],
  ]) {
    const data = { character: "front-desk", input: { name, email: "kim@example.org", text: words } };
    const response = await page.request.post("/api/v1/cases", { data, headers: { authorization } });
    assert.equal(response.status(), 201, await response.text());
  }
  assert.equal((await search(page, "الانارة")).length, 1);
  assert.equal((await search(page, "街灯")).length, 1);

  await press(page, "Remove Search: 街灯");
  await page.getByText("Filter and sort").click();
  await page.getByLabel("State").selectOption("Open");
  await page.getByLabel("Opened from").fill("2020-01-01");
  await press(page, "Apply");
  await page.waitForURL(/zone=Asia%2FTokyo/);
  assert.equal(await page.locator("tbody tr").count(), 4);
  await inspect(page, "cases-filtered");

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export as CSV")]);
  const lines = (await text((await download.createReadStream()).setEncoding("utf8"))).split("\r\n");
  assert.match(lines[0] ?? "", /^\uFEFFNumber;Title;/);
  assert.equal(lines.length, 6);
  assert.ok(lines.some((line) => line.includes("'=1+1")));
  assert.ok(!lines.some((line) => /[;,]"?=/.test(line)));

  await page.goto("/cases?from=2027-02-02&to=2027-02-01");
  await see(page, "The last day must not be before the first");
  assert.equal(await page.getByLabel("Opened from").inputValue(), "2027-02-02");
  await inspect(page, "cases-error");
});

test("without script, a colleague takes a case and comments on it", async () => {
  const plain = await site.arrive(browser, "Sue", "front-desk-staff", { javaScriptEnabled: false });
  await search(plain, "街灯");
  await plain.locator("tbody th a").click();
  await plain.getByLabel("Assigned to").selectOption("Sue (you)");
  await press(plain, "Assign");
  await plain.waitForURL(/#team/);
  await press(plain, "Add the comment");
  await see(plain, "The comment must not be empty");
  await plain.getByRole("textbox", { name: "Comment" }).fill(`Rang the électricien.\n${AWKWARD.slice(0, 400)}`);
  await press(plain, "Add the comment");
  await see(plain, "<b>bold</b>");
  const address = plain.url().replace("#team", "");

  assert.equal((await search(plain, "ELECTRIC")).length, 1);
  await press(plain, "Mine");
  await see(plain, "Assigned to: Me");
  assert.equal(await plain.locator("tbody tr").count(), 1);

  await page.goto(`${address}/team`);
  await page.getByRole("textbox", { name: "Comment" }).fill(AWKWARD.repeat(3));
  await press(page, "Add the comment");
  await see(page, "The comment must be at most 20000 characters");
  assert.equal(await page.getByRole("textbox", { name: "Comment" }).inputValue(), AWKWARD.repeat(3));
  await inspect(page, "team-error");
});

test("the dashboard counts them, and leads to them", async () => {
  await press(page, "Dashboard");
  await see(page, /^1 of \d+ model steps/);
  await page.getByLabel("Period").selectOption("Last 7 days");
  await press(page, "Show");
  await page.waitForURL(/days=7/);
  await page.getByText("Show as a table").click();
  await inspect(page, "dashboard");
  await press(page, "Open now");
  await see(page, "State: Open");
  assert.equal(await page.locator("tbody tr").count(), 4);
});
