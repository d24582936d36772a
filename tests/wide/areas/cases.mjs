// A case's everyday life, by API and on the web: an expense claim is opened, coded, edited and approved.
import assert from "node:assert/strict";
import { once } from "node:events";
import { APPROVER, CLERK } from "../site.mjs";
import { RUNS, forEachRun, until } from "../timer.mjs";
import { hidden } from "../visitor.mjs";

const ONE = "One case";
const FEW = `${RUNS} cases or more`;
/** @param {string} parent the name of the field that holds the list */
const receipt = (parent) => ({ [`${parent}.lines.0:row`]: "", [`${parent}.lines.0.shop`]: "Inn", [`${parent}.lines.0.amount`]: "80" });

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  await byApi(site, timer);
  await onTheWeb(site, timer);
}

/** @param {import("../site.mjs").Site} site @param {() => Promise<unknown>} approve */
async function expectEditedDelivery(site, approve) {
  const [[body]] = await Promise.all([once(site.standIns, "books"), approve()]);
  assert.equal(body.account, "training");
}

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
async function byApi(site, timer) {
  const { clerk, approver } = site;
  /** @type {string[]} */
  const ids = [];
  await timer.small("Open a case", "API", ONE, async () => ids.push(await clerk.open("expenses", { purpose: "Lisbon", lines: [{ shop: "Inn", amount: 80 }] })));
  const tasks = await forEachRun((run) => clerk.form(ids[run]));
  await until(async () => (await clerk.get("/cases?q=lisbon")).items.length === RUNS);
  /** @param {string} feature @param {string} path */
  const list = (feature, path) => timer.small(feature, "API", FEW, async () => assert.ok((await approver.get(path)).items.length >= RUNS));

  await timer.small("Read a case", "API", ONE, async (run) => assert.equal((await clerk.get(`/cases/${ids[run]}`)).input.purpose, "Lisbon"));
  await list("List cases", "/cases");
  await list("Search", "/cases?q=lisbon");
  await list("List tasks", "/tasks?mine=true");
  await timer.small("Comment", "API", ONE, (run) => clerk.post(`/cases/${ids[run]}/comments`, { text: "The receipt is fine." }));
  await timer.small("Complete a task", "API", ONE, (run) => clerk.post(`/tasks/${tasks[run].id}/complete`, { values: { account: "travel", taxable: false } }));
  const approvals = await forEachRun((run) => clerk.approval(ids[run]));
  await list("List approvals", "/approvals?mine=true");
  await timer.small("Edit a proposal", "API", ONE, async (run) => {
    const { id, digest, payload } = approvals[run];
    payload.body.account = "training";
    approvals[run].digest = (await approver.post(`/approvals/${id}/edit`, { digest, payload })).digest;
  });
  await timer.small("Approve, until delivered", "API", ONE, (run) => expectEditedDelivery(site, () => approver.approve(approvals[run])));
  await timer.small("History", "API", ONE, async (run) => assert.match(JSON.stringify(await clerk.get(`/cases/${ids[run]}/history`)), /comment.*action\.edited/));
}

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
async function onTheWeb(site, timer) {
  const [clerk, approver] = [await site.signIn(CLERK), await site.signIn(APPROVER)];
  /** @type {string[]} */
  const ids = [];
  await timer.small("The form that opens a case", "Web", ONE, () => clerk.get("/cases/new/expenses", "Purpose"));
  await timer.small("Open a case", "Web", ONE, async () => {
    const { location } = await clerk.post("/cases/new/expenses", { "value.purpose": "Vienna", ...receipt("value") });
    ids.push(location.replace("/cases/", ""));
  });
  const tasks = await forEachRun((run) => site.clerk.form(ids[run]));
  await until(async () => (await site.clerk.get("/cases?q=vienna")).items.length === RUNS);

  await timer.small("Read a case", "Web", ONE, (run) => clerk.get(`/cases/${ids[run]}`, "Claim for Vienna"));
  await timer.small("List cases", "Web", FEW, () => clerk.get("/cases", "Claim for Vienna"));
  await timer.small("Search", "Web", FEW, () => clerk.get("/cases?q=vienna", "Claim for Vienna"));
  await timer.small("Inbox", "Web", FEW, () => clerk.get("/inbox", "Claim for Vienna"));
  await timer.small("Dashboard", "Web", FEW, () => clerk.get("/dashboard", "Dashboard"));
  await timer.small("Comment", "Web", ONE, (run) => clerk.post(`/cases/${ids[run]}/team`, { comment: "The receipt is fine." }));
  await clerk.get(`/cases/${ids[0]}`, "The receipt is fine.");
  await timer.small("A task's page", "Web", ONE, (run) => clerk.get(`/tasks/${tasks[run].id}`, "Is it taxable?"));
  await timer.small("Complete a task", "Web", ONE, (run) => clerk.post(`/tasks/${tasks[run].id}`, { "value.account": `"travel"`, "value.taxable": "false" }));
  const approvals = await forEachRun((run) => site.clerk.approval(ids[run]));
  await timer.small("The decision page", "Web", ONE, (run) => approver.get(`/approvals/${approvals[run].id}`, "travel"));
  await timer.small("Edit a proposal: review and save", "Web", ONE, async (run) => {
    const { id, digest } = approvals[run];
    const fields = { digest, "value.endpoint": "books", "value.body.account": "training", "value.body.taxable": "false", ...receipt("value.body") };
    const { page } = await approver.post(`/approvals/${id}/edit`, fields, { status: 200 });
    await approver.post(`/approvals/${id}/edit`, { ...fields, reviewed: hidden(page, "reviewed") });
  });
  const edited = await forEachRun((run) => site.clerk.approval(ids[run]));
  await timer.small("Approve, until delivered", "Web", ONE, (run) =>
    expectEditedDelivery(site, () => approver.post(`/approvals/${edited[run].id}`, { decision: "approve", digest: edited[run].digest })),
  );
}
