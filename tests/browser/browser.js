import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** Starts $CHROMIUM, or else the `chromium` on the PATH. */
export function launch() {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Checks the page as it stands, wide and narrow, light and dark, and saves pictures in $SCREENSHOTS if that is set.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  for (const width of [390, 1440]) {
    await page.setViewportSize({ width, height: 900 });
    // As tall as the page, so that nothing that sticks to the window's edge covers its middle.
    await page.setViewportSize({ width, height: Math.min(await page.evaluate(() => document.body.scrollHeight), 3000) });
    if (!page.url().startsWith("file:")) await page.getByRole("link", { name: "Countersign", exact: true }).click({ trial: true });
    for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
      const view = `${name}-${width}-${colorScheme}`;
      await page.emulateMedia({ colorScheme });
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}.png`), caret: "initial" });
      }
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, `${view} scrolls sideways`);
      /** @type {axe.AxeResults} */
      const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html.slice(0, 200)}`);
      assert.deepEqual(found, [], view);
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
 * Waits until the page's content shows the text.
 * @param {Page} page
 * @param {string | RegExp} text
 */
export async function see(page, text) {
  await page.locator("main").getByText(text).filter({ visible: true }).first().waitFor();
}
