// A clerk's day: many cases at once, the characters' screens, and records. Each test goes on from the last.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";

import { inspect, launch, press, see } from "./browser.js";
import { QUOTE, startSite } from "./site.js";

const AWKWARD = `<b>x</b> a\u202Efdp.exe ${"W".repeat(10_000)}`;

const browser = await launch();
const site = await startSite();
after(() => Promise.all([browser.close(), site.stop()]));

const page = await site.arrive(browser, "Sam Okafor", "front-desk-staff,register");
const plain = await site.arrive(browser, "Sam Okafor", "front-desk-staff,register", { javaScriptEnabled: false });

/**
 * @param {string} name
 * @param {string | Buffer} content
 */
const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

/**
 * @param {import("./browser.js").Page} page
 * @param {string} path
 * @param {string} text
 */
async function upload(page, path, text) {
  await page.goto(path);
  await page.getByLabel("Spreadsheet").setInputFiles(file("list.csv", text));
  await press(page, "Check the file");
}

test("files that are too large lose no text, and each file can have its own case", async () => {
  await page.goto("/cases/new/front-desk");
  await see(page, "How many items reach people's inboxes depends on the cases");
  await page.getByLabel("Name").fill("Maya Haddad");
  await page.getByLabel("E-mail address").fill("maya@example.org");
  await page.getByLabel("Request").fill(`Since Tuesday ${QUOTE}.`);
  await page.getByLabel("Open one case for each file").check();
  const large = join(site.data, "large.bin");
  await writeFile(large, Buffer.alloc(65 << 20));
  await page.getByLabel("Files").setInputFiles(large);
  await press(page, "Open the case");
  await see(page, "There is a problem");
  assert.equal(await page.getByLabel("Name").inputValue(), "Maya Haddad");
  await inspect(page, "intake-form");
  await page.getByLabel("Files").setInputFiles([file("a.txt", "one"), file("b.txt", "two")]);
  await press(page, "Open the case");
  await see(page, "Opened 2 cases");
  await press(page, "Front desk");
  await see(page, "2 open cases");
  await inspect(page, "intake-board");
  await press(page, "All requests");
  await inspect(page, "intake-table");
});

test("a spreadsheet is previewed, settled and imported", async () => {
  await page.goto("/work/register");
  await see(page, "Nothing to show");
  await inspect(page, "intake-empty");
  await page.goto("/work/register/import");
  await press(page, "Check the file");
  await see(page, "Choose one CSV or XLSX file");
  await inspect(page, "intake-upload-error");
  await page.getByLabel("Spreadsheet").setInputFiles(file("list.xlsx", Buffer.from([0x50, 0x4b, 3, 4, 0])));
  await press(page, "Check the file");
  await see(page, "This file cannot be imported");
  await inspect(page, "intake-unreadable");
  await upload(page, "/work/register/import", `Payments\n\nSUPPLIER;Amount;Due;Note\nAcme;1.234;13/02/2027;x\n${AWKWARD};5;01/03/2027`);
  await see(page, "Column B (Amount)");
  await inspect(page, "intake-errors");
  await page.getByLabel("Decimal mark").selectOption("comma");
  await press(page, "Check again");
  await see(page, "2027-03-01");
  await inspect(page, "intake-preview");
  await press(page, "Open 2 cases");
  await see(page, "The import is finished");
  await inspect(page, "intake-imported");
  await press(page, "Register");
  await see(page, "1239.00");
  await inspect(page, "intake-parts");
});

test("records are imported, found, edited and deleted without script", async () => {
  const records = "/work/register/records/supplier";
  await page.goto(records);
  await inspect(page, "intake-records-empty");
  await page.goto(`${records}/new`);
  await press(page, "Save the record");
  await see(page, "There is a problem");
  await inspect(page, "intake-record-error");
  await upload(plain, `${records}/import`, "Name,Town\nA/B & Co,Ely\nBolt,York");
  await see(plain, "headed “Key”");
  await plain.getByLabel("Each record's key").selectOption("name");
  await press(plain, "Check again");
  await press(plain, "Import 2 records");
  while (await plain.getByRole("link", { name: "Refresh" }).count()) await plain.reload();
  await press(plain, "Go to the records");
  await plain.getByLabel("Find by").selectOption("town");
  await plain.getByLabel("Exact value").fill("Ely");
  await press(plain, "Find");
  assert.equal(await plain.locator("tbody tr").count(), 1);
  await press(plain, "A/B & Co");
  await see(plain, "Version 1");
  await page.goto(plain.url());
  await inspect(page, "intake-record");
  await press(plain, "Edit");

  await page.goto(records);
  await inspect(page, "intake-records");
  await page.goto(plain.url());
  await plain.getByLabel("Town").fill("Hull");
  await press(plain, "Save the record");
  await see(plain, "Version 2");
  await page.getByLabel("IBAN").fill("NL91ABNA0417164300");
  await press(page, "Save the record");
  await see(page, "Someone changed this record");
  await inspect(page, "intake-conflict");
  await press(page, "Save the record");
  await see(page, "This change waits for approval");
  await inspect(page, "intake-record-waits");
  await press(page, "Go to its case");
  await see(page, "Change supplier A/B & Co");

  await plain.getByText("Delete…").click();
  await press(plain, "Delete the record");
  await see(plain, "This change waits for approval");
});

test("a long import shows how far it has come", async () => {
  const rows = Array.from({ length: 2000 }, (_, index) => `Supplier ${index};5.00`);
  await upload(page, "/work/register/import", ["Supplier;Amount", ...rows].join("\n"));
  // The page stays as it first came, however fast the import is.
  await page.route("**/imports/*", (route) => (route.request().resourceType() === "fetch" ? route.abort() : route.continue()));
  await page.getByRole("button", { name: /^Open 2.?000 cases/ }).click();
  await page.getByRole("progressbar", { name: "Rows imported" }).waitFor();
  await inspect(page, "intake-progress");
});
