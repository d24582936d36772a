// A member of staff holds a case, finds a person's data and asks for its erasure. An approver carries it out.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { inspect, launch, press, see } from "./browser.js";
import { QUOTE, startSite } from "./site.js";

/** @type {Awaited<ReturnType<typeof startSite>>} */
let site;
/** @type {Awaited<ReturnType<typeof launch>>} */
let browser;

before(async () => {
  [site, browser] = await Promise.all([startSite(), launch()]);
});

after(async () => {
  await browser?.close();
  await site?.stop();
});

test("a person's data is held, found, downloaded and erased", async () => {
  const [sam, ann] = [await site.arrive(browser, "Sam", "front-desk-staff"), await site.arrive(browser, "Ann", "front-desk-approvers", { javaScriptEnabled: false })];
  const opened = await fetch(`${site.origin}/api/v1/cases`, {
    method: "POST",
    headers: { authorization: `Bearer ${site.token("sam@example.org")}` },
    body: JSON.stringify({ character: "front-desk", input: { name: "Kim Lee <b>", email: "kim@example.org", text: QUOTE } }),
  });
  assert.equal(opened.status, 201);
  const path = `/cases/${/** @type {{ id: string }} */ (await opened.json()).id}`;

  await sam.goto(`${path}/hold`);
  await press(sam, "Place the hold");
  await see(sam, "The reason must be");
  await inspect(sam, "hold");
  await sam.getByLabel("Why must it be kept?").fill("The claim for damages is still open.");
  await press(sam, "Place the hold");
  await see(sam, "This case is under legal hold");

  await press(sam, "Personal data");
  await sam.waitForURL("/erasures");
  await inspect(sam, "erasures-empty");
  await press(sam, "Find a person's data");
  await sam.getByLabel("Who is it?").fill("LEE, Kim");
  await press(sam, "Search");
  await see(sam, "Cannot be erased");
  await inspect(sam, "personal-data");
  const [download] = await Promise.all([sam.waitForEvent("download"), press(sam, "Download their data")]);
  assert.equal(download.suggestedFilename(), "personal-data.zip");

  await ann.goto(`${path}/hold`);
  await press(ann, "Lift the hold");
  await ann.waitForURL(path);
  await sam.locator("form[aria-busy]").waitFor({ state: "detached" });
  await press(sam, "Review an erasure");
  await sam.getByLabel("Why should it be erased?").fill("She wrote on 3 March.");
  await inspect(sam, "ask-erasure");
  await press(sam, "Send for approval");
  await see(sam, "You are not an approver");
  await inspect(sam, "erasure-request");
  await press(sam, "Personal data");
  await see(sam, "Waits for an approver");
  await inspect(sam, "erasures");

  await ann.goto("/inbox");
  await press(ann, "Review 1 erasure");
  await ann.getByRole("link", { name: /^Erasure / }).click();
  await press(ann, "Approve and erase");
  await see(ann, "The ledger records who asked");
  await sam.goto(path);
  await see(sam, "This case was erased");
  assert.doesNotMatch(await sam.content(), /Kim Lee/);
  await inspect(sam, "erased-case");
});
