// What ships, as it looks in the demo and in a new installation. The pages are found by their links, so a new character is covered too.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { after, test } from "node:test";

import { inspect, launch } from "./browser.js";
import { startServer } from "./site.js";

/** @typedef {import("./browser.js").Page} Page */

const NO_MODEL = "embedded.enabled = false";
const SHIPPED = (await readdir(new URL("../../characters", import.meta.url), { withFileTypes: true })).filter((entry) => entry.isDirectory()).map(({ name }) => name);
const EVERYONE = ["admins", "auditors", ...SHIPPED.flatMap((slug) => [`${slug}-staff`, `${slug}-approvers`])].join();

const browser = await launch();
after(() => browser.close());

/**
 * Opens a page, and gives the addresses of some of its links.
 * @param {Page} page
 * @param {string} address
 * @param {string} selector
 */
async function links(page, address, selector) {
  assert.equal((await page.goto(address))?.status(), 200, address);
  const found = await page.locator(selector).evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
  assert.ok(found.length > 0, `${address} has no ${selector}`);
  return found;
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {string} address
 */
async function visit(page, name, address) {
  assert.equal((await page.goto(address))?.status(), 200, address);
  await inspect(page, name + address.replaceAll("/", "-"));
}

test("every screen of the shipped characters passes with the demo's cases on it", async (t) => {
  // The samples are complete before the demo serves, and screens read the cases themselves, so nothing here lags.
  const site = await startServer("demo", [NO_MODEL]);
  t.after(site.stop);
  const page = await site.arrive(browser, "Ida", EVERYONE);
  for (const slug of SHIPPED) {
    for (const screen of await links(page, `/work/${slug}`, ".subnavigation a[href*='/screens/']")) {
      await visit(page, "demo", screen);
      assert.equal(await page.locator(".empty, .banner").count(), 0, `${screen} is empty, or has a warning`);
    }
    const [approval] = await links(page, `/inbox?character=${slug}`, "main a[href^='/approvals/']");
    await page.goto(approval ?? "");
    await inspect(page, `demo-decision-${slug}`);
  }
  await visit(page, "demo", "/inbox/batch");
});

test("every place in the navigation of a new installation passes", async (t) => {
  const site = await startServer("serve", [NO_MODEL, `characters = ${JSON.stringify(SHIPPED)}`]);
  t.after(site.stop);
  const page = await site.arrive(browser, "Ida", EVERYONE);
  const places = await links(page, "/inbox", ".sidebar a:not(.skip, .brand)");
  for (const address of [...places, "/admin/skills", "/admin/recovery", "/admin/groups/mapping", "/account/chats"]) await visit(page, "new", address);
});
