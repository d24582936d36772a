import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Awaited<ReturnType<typeof launch>>} Browser */

/** Every wait is for a condition, so a long limit costs nothing until a test fails. */
const PATIENCE_MS = 60_000;
const AXE = readFileSync(new URL("node_modules/axe-core/axe.min.js", import.meta.url), "utf8");
/** A theme changes only colours. */
const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** Starts $CHROMIUM, or else the one on the PATH. Its headless shell takes far less time than the whole browser. */
export async function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium-headless-shell", "chromium"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  return {
    close: () => browser.close(),
    /** @param {import("playwright-core").BrowserContextOptions} options */
    async newPage(options) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
      page.setDefaultTimeout(PATIENCE_MS);
      return page;
    },
  };
}

/**
 * Checks the page as it stands, wide and narrow, light and dark, and saves pictures in $SCREENSHOTS if that is set.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  await page.waitForLoadState();
  await page.evaluate(AXE);
  for (const width of [390, 1440]) {
    await page.setViewportSize({ width, height: 900 });
    // As tall as the page, so that nothing that sticks to the window's edge covers its middle.
    await page.setViewportSize({ width, height: Math.min(await page.evaluate(() => document.body.scrollHeight), 3000) });
    await page.evaluate(() => scrollTo(0, 0));
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, `${name} scrolls sideways at ${width}`);
    for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
      const view = `${name}-${width}-${colorScheme}`;
      await page.emulateMedia({ colorScheme });
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}.png`), caret: "initial" });
      }
      const options = { preload: false, resultTypes: ["violations"], ...(colorScheme === "dark" && { runOnly: COLOUR_RULES }) };
      // Only the findings leave the page: the whole result is slow to pass.
      const findings = "({ violations }) => violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`)";
      assert.deepEqual(await page.evaluate(`axe.run(${JSON.stringify(options)}).then(${findings})`), [], view);
    }
  }
  await page.setViewportSize({ width: 1440, height: 900 });
}

/**
 * Presses a button or follows a link, by its exact name.
 * @param {Page} page
 * @param {string} name
 */
export async function press(page, name) {
  const named = { name, exact: true };
  await page.getByRole("button", named).or(page.getByRole("link", named)).first().click();
}

/**
 * Follows a one-time link.
 * @param {Page} page
 * @param {string} link
 */
export async function signIn(page, link) {
  await page.goto(link);
  await press(page, "Sign in");
  await page.getByRole("link", { name: "My account" }).waitFor();
  return page;
}

/**
 * Waits until the page's content shows the text.
 * @param {Page} page
 * @param {string | RegExp} text
 */
export async function see(page, text) {
  await page.locator("main").getByText(text).filter({ visible: true }).first().waitFor();
}

/**
 * Loads a page that does not refresh itself again, until its content has the text.
 * @param {Page} page
 * @param {string} text
 */
export async function reloadUntil(page, text) {
  for (const end = Date.now() + PATIENCE_MS; !(await page.locator("main").innerText()).includes(text); await page.reload()) {
    assert.ok(Date.now() < end, `${page.url()} never showed “${text}”`);
    await setTimeout(100);
  }
}
