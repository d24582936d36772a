// A resident writes on WhatsApp, and staff answer. An admin looks after the model and the connectors.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { after, before, test } from "node:test";

import { inspect, launch, press, see } from "./browser.js";
import { QUOTE, startSite, WHATSAPP_SECRET } from "./site.js";

/** @typedef {import("playwright-core").Page} Page */

const RESIDENT = "31600000001";

/** @type {Awaited<ReturnType<typeof startSite>>} */
let site;
/** @type {Awaited<ReturnType<typeof launch>>} */
let browser;
/** @type {Page} */
let ana;
let serial = 0;

/** @param {object} news */
async function hook(news) {
  const value = { metadata: { phone_number_id: "100" }, ...news };
  const body = JSON.stringify({ object: "whatsapp_business_account", entry: [{ changes: [{ field: "messages", value }] }] });
  const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", WHATSAPP_SECRET).update(body).digest("hex")}` };
  assert.equal((await fetch(`${site.origin}/hooks/whatsapp`, { method: "POST", headers, body })).status, 200);
}

const now = () => String(Math.floor(Date.now() / 1000));

/**
 * @param {string} from
 * @param {string} body
 */
function write(from, body) {
  const message = { id: `wamid.${(serial += 1)}`, from, timestamp: now(), type: "text", text: { body } };
  return hook({ contacts: [{ wa_id: from, profile: { name: "Kim <b>" } }], messages: [message] });
}

before(async () => {
  [site, browser] = await Promise.all([startSite("characters", true), launch()]);
  ana = await site.arrive(browser, "Ana", "front-desk-approvers");
});

after(async () => {
  await browser?.close();
  await site?.stop();
});

test("rejecting a draft opens the form for a reply, and an approver's own reply goes at once", async () => {
  await write(RESIDENT, "Hello");
  await write(RESIDENT, `Since Monday ${QUOTE}.`);
  await ana.goto("/inbox");
  await ana.locator("main a[href^='/approvals/']").first().click();
  await see(ana, "WhatsApp takes a free reply until");
  await see(ana, `Kim <b> (+${RESIDENT}) on WhatsApp`);
  await inspect(ana, "chat-decision");

  await ana.getByText("Reject instead").first().click();
  await ana.getByLabel("Reason for rejecting").fill("Too vague");
  await press(ana, "Reject, and do not carry it out");
  await ana.getByRole("heading", { name: "Write to the sender" }).waitFor();
  await press(ana, "Send the reply");
  await see(ana, "The reply must be 1 to 20000 characters");
  await ana.getByLabel("Your reply").fill("We will mend it on Friday.");
  await inspect(ana, "chat-reply");
  await press(ana, "Send the reply");
  await see(ana, /^Sent$/);

  assert.equal(site.chat.length, 1);
  const [sent] = /** @type {{ text: { body: string }, biz_opaque_callback_data: string }[]} */ (site.chat);
  assert.match(sent?.text.body ?? "", /^We will mend it on Friday\.\n\nAI helps us/);
  const status = { id: "wamid.out", status: "read", timestamp: now(), recipient_id: RESIDENT };
  await hook({ statuses: [{ ...status, biz_opaque_callback_data: sent?.biz_opaque_callback_data }] });
  await ana.reload();
  await see(ana, /^Read$/);
  await inspect(ana, "chat-case");
});

test("a message becomes a case of its own, and is merged back", async () => {
  await write("31600000002", `Look, ${QUOTE}.`);
  await write("31600000002", `Next door too ${QUOTE}.`);
  // With the team's task from the last case in it, the inbox does not refresh itself.
  await ana.goto("/inbox");
  while (!(await ana.locator("main a[href^='/approvals/']").count())) await ana.reload();
  await ana.locator("main a[href^='/approvals/']").first().click();
  await ana.locator("main a[href^='/cases/']").first().click();
  await ana.waitForURL("**/cases/*");
  const [first, sam] = [ana.url(), await site.arrive(browser, "Sam", "front-desk-staff")];
  assert.equal(await ana.getByText("Make it a new case").count(), 0);
  await sam.goto(first);
  await press(sam, "Make it a new case");
  await sam.waitForURL((url) => !url.href.startsWith(first));

  await sam.getByText("Merge into another case").click();
  await sam.getByLabel("The sender's other case").fill("the first one");
  await press(sam, "Merge");
  await see(sam, "The other case must be given by the address of its page");
  await sam.getByLabel("The sender's other case").fill(first);
  await press(sam, "Merge");
  await sam.waitForURL(`${first}#conversation`);
  assert.equal(await sam.locator("#conversation blockquote").count(), 3);
});

test("an approver links their chat with a code", async () => {
  await ana.goto("/account");
  await ana.getByRole("link", { name: "Approve from chat" }).click();
  await press(ana, "Get a code");
  await inspect(ana, "chat-link");
  await write("31600000003", await ana.locator(".shown-once code").innerText());
  await ana.goto("/account/chats");
  await see(ana, /^Linked$/);
  await ana.getByRole("button", { name: "Unlink" }).click();
  await see(ana, "Not linked");
});

test("an admin tests the model, runs a skill's examples, and finds each connector's form", async () => {
  const ada = await site.arrive(browser, "Ada", "admins");
  await ada.goto("/admin/providers");
  await ada.getByRole("button", { name: /^Test.*default/ }).click();
  await see(ada, /^default (works|does not work)/);
  await inspect(ada, "providers");

  const forms = await ada.locator("main a[href^='/admin/providers/']").evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
  assert.ok(forms.length > 5);
  await press(ada, "Skills and evals");
  await ada.getByRole("button", { name: /^Run 30 examples/ }).click();
  // The scripted quote is in none of the examples.
  await see(ada, "0 right, 0 wrong, 30 left to a person");
  await inspect(ada, "skills");

  for (const form of forms) {
    await ada.goto(form);
    await press(ada, "Ask to use it");
    await ada.getByRole("alert").or(ada.getByText("Decline").or(ada.getByText("Withdraw"))).first().waitFor();
  }
  await ada.goto("/admin/providers/telegram");
  await inspect(ada, "provider-form");
});
