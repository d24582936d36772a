// Every way in, and signing in again for a critical approval. Each test goes on from where the last one stopped.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { after, test } from "node:test";

import { inspect, launch, press, see } from "./browser.js";
import { CLIENT_SECRET, startProvider } from "./provider.js";
import { startSite } from "./site.js";

/** @typedef {import("./browser.js").Page} Page */

const PASSWORD = "a long enough password";
const SIGN_ON = "Continue with Example ID";

const provider = await startProvider({
  ana: { name: "Ana", email: "ana@example.org", email_verified: true, groups: ["Treasury", "admins"] },
  eve: { name: "Eve", email: "ada@example.org", email_verified: false, groups: ["Treasury"] },
});
const browser = await launch();
const site = await startSite("approvers", false, [
  `oidc = { issuer = "${provider.issuer}", client_id = "countersign", client_secret = "${CLIENT_SECRET}", label = "Example ID" }`,
]);
provider.serve(site.origin);
after(() => Promise.all([browser.close(), site.stop(), provider.stop()]));

function newBrowser(javaScriptEnabled = true) {
  return browser.newPage({ baseURL: site.origin, javaScriptEnabled });
}

/**
 * @param {Page} page
 * @param {string} label
 * @param {string} value
 * @param {string} button
 */
async function answer(page, label, value, button) {
  await page.getByLabel(label, { exact: true }).fill(value);
  await press(page, button);
}

/**
 * RFC 6238, as an authenticator app does it.
 * @param {string} key In base 32.
 * @param {number} stepsAhead
 */
function codeOf(key, stepsAhead = 0) {
  const secret = [...key].reduce((bits, letter) => bits * 32n + BigInt("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter)), 0n);
  const step = Buffer.alloc(8);
  step.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + stepsAhead));
  const mac = createHmac("sha1", Buffer.from(secret.toString(16).padStart(40, "0"), "hex")).update(step).digest();
  return String((mac.readUInt32BE(mac.readUInt8(19) & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
}

const [ada, ana, other] = [await newBrowser(), await newBrowser(false), await newBrowser(false)];

/**
 * @param {Page} page
 * @returns The key, and the code that confirmed it.
 */
async function enrol(page, look = false) {
  await page.goto("/account/sign-in");
  await press(page, "Set it up");
  const key = await page.locator(".shown-once code").innerText();
  await answer(page, "Code", "12345", "Turn on");
  await see(page, "is not the one that this key gives now");
  await page.getByRole("img", { name: /QR code/ }).waitFor();
  if (look) await inspect(page, "second-factor-offer");
  const code = codeOf(key);
  await answer(page, "Code", code, "Turn on");
  await see(page, "Save your recovery codes");
  return { key, code, recovery: await page.locator("main li code").allInnerTexts() };
}

test("an only admin adds a second factor, and confirms a mapping with password and code", async () => {
  await ada.goto(site.invite("Ada", "ada@example.org", "admins"));
  await press(ada, "Sign in");
  await press(ada, "Set a password");
  await ada.getByLabel("New password", { exact: true }).fill(PASSWORD);
  await answer(ada, "New password again", PASSWORD, "Save password");
  await see(ada, "Your password is saved");
  const { key, code, recovery } = await enrol(ada, true);
  assert.equal(new Set(recovery).size, 10);
  await inspect(ada, "recovery-codes");

  await ada.goto("/admin/groups/mapping");
  await ada.getByLabel("controllers", { exact: true }).check();
  await answer(ada, "The provider's group", "Treasury", "Ask for this");
  await see(ada, "Whoever the provider puts in Treasury joins controllers");
  await press(ada, "Sign in again");
  await inspect(ada, "sign-in-again");
  await answer(ada, "Password", PASSWORD, "Sign in");
  await answer(ada, "Code", code, "Continue");
  await see(ada, "already used");
  await inspect(ada, "code-refused");
  await answer(ada, "Code", codeOf(key, 1), "Continue");
  await press(ada, "Approve and apply");
  await see(ada, "Saved, and in force now");
  await ada.goto("/admin/groups/mapping");
  await see(ada, "Treasury");
  await inspect(ada, "mapping");

  await other.goto("/account/sign-in");
  await other.getByLabel("E-mail address").fill("ada@example.org");
  await answer(other, "Password", PASSWORD, "Sign in");
  await answer(other, "Code", recovery[0] ?? "", "Continue");
  await see(other, "9 recovery codes left");
  await ada.goto("/account/sign-in");
  await see(ada, "from 127.0.0.1");
  await inspect(ada, "sessions");
  await ada.getByRole("button", { name: /^End the session/ }).click();
  await see(ada, "Saved, and in force now");
  await other.reload();
  await other.getByRole("heading", { name: "Sign in", exact: true }).waitFor();
});

test("an unverified address, a faulty token and another browser's answer sign nobody in", async () => {
  await press(other, SIGN_ON);
  await answer(other, "Account", "eve", "Go on");
  await see(other, "has not verified your e-mail address");
  await other.goto("/sign-in/sso/done?code=made-up&state=made-up");
  await see(other, "began in another browser");
  await ada.goto("/sign-in/sso/done?code=made-up&state=made-up");
  await inspect(ada, "sign-on-refused");

  const claims = [{ aud: "another-app" }, { iss: "https://id.example.org" }, { nonce: "old" }, { exp: 1 }, { sub: "ana" }];
  for (const fault of [{ otherKey: true }, ...claims.map((claims) => ({ claims }))]) {
    provider.controls.fault = fault;
    assert.equal((await other.goto("/sign-in/sso"))?.status(), 502, JSON.stringify(fault));
  }
  // A token that is signed again with nothing wrong gets as far as before.
  provider.controls.fault = { claims: { picture: "" } };
  assert.equal((await other.goto("/sign-in/sso"))?.status(), 403);
  provider.controls.fault = undefined;
});

test("a critical approval takes a new sign-in at the provider and a code, without script", async () => {
  site.invite("Sam", "sam@example.org", "finance");
  const headers = { authorization: `Bearer ${site.token("sam@example.org")}`, "content-type": "application/json" };
  const body = JSON.stringify({ character: "payments", input: { supplier: "Acme", total: 60_000 } });
  assert.equal((await fetch(`${site.origin}/api/v1/cases`, { method: "POST", headers, body })).status, 201);

  provider.controls.age = 1800;
  await ana.goto("/inbox");
  await press(ana, SIGN_ON);
  await answer(ana, "Account", "ana", "Go on");
  await see(ana, "Invoice from Acme");
  assert.equal(await ana.getByRole("link", { name: "People" }).count(), 0);
  await ana.getByRole("link", { name: /Invoice from Acme/ }).click();
  await see(ana, "What will happen");
  const approval = ana.url();

  await press(ana, "Sign in again to approve");
  await press(ana, SIGN_ON);
  await answer(ana, "Account", "ana", "Go on");
  await see(ana, "did not confirm that you signed in again");
  provider.controls.age = 0;
  await press(ana, SIGN_ON);
  await answer(ana, "Account", "ana", "Go on");
  await see(ana, "Invoice from Acme");
  const { key, recovery } = await enrol(ana);

  // Once signed out here, a sign-in that the provider remembers gets her in, but not to approve.
  await press(ana, "Sign out");
  provider.controls.fault = { claims: { auth_time: Math.floor(Date.now() / 1000) - 1800 } };
  await ana.goto(approval);
  await press(ana, SIGN_ON);
  await answer(ana, "Code", codeOf(key, 1), "Continue");
  await press(ana, "Sign in again to approve");
  provider.controls.fault = undefined;
  await press(ana, SIGN_ON);
  await answer(ana, "Account", "ana", "Go on");
  await answer(ana, "Code", recovery[0] ?? "", "Continue");
  await see(ana, "What will happen");
  assert.equal(ana.url(), approval);
  await ana.getByRole("button", { name: /^Approve/ }).click();
  await see(ana, "Approved, and waiting for a second person");
  const { items } = await (await fetch(`${site.origin}/api/v1/approvals`, { headers })).json();
  assert.deepEqual([items.length, site.books.received.length], [1, 0]);
  assert.ok(![CLIENT_SECRET, PASSWORD, key].some((secret) => site.log().includes(secret)));
});
