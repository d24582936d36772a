// The shipped characters other than the recruiter, each from a request to its result.
import assert from "node:assert/strict";
import { count, csv, invoice, megabytes, page, pdf, prose, scaled, times } from "../inputs.mjs";
import { APPROVER, CLERK } from "../site.mjs";
import { FEW_RUNS } from "../timer.mjs";

/** @typedef {import("../site.mjs").Site} Site */
/** @typedef {import("../timer.mjs").Timer} Timer */

/** @param {Site} site @param {Timer} timer */
export default async function (site, timer) {
  for (const character of [frontDesk, payables, researcher, analyst]) await character(site, timer);
}

/** @param {Site} site @param {Timer} timer */
async function frontDesk({ clerk, standIns }, timer) {
  const quote = "a large pothole";
  standIns.skills.classify_request = () => ({ category: "roads", quote });
  await timer.small("Front desk: a request, until its reply waits", "API", "One line", async (run) => {
    const input = { name: "Kim", email: "kim@example.org", text: `There is ${quote} outside my house.`, place: `${run} Mill Lane` };
    assert.equal((await clerk.approval(await clerk.open("front-desk", input))).payload.to, input.email);
  });
}

/** @param {Site} site @param {Timer} timer */
async function payables(site, timer) {
  const feature = "Payables: an invoice, until its approval waits";
  /** @param {string[][]} pages */
  const submit = async (pages) => {
    const approval = await site.clerk.approval(await site.clerk.open("payables", {}, new File([pdf(pages)], "invoice.pdf")));
    assert.equal(approval.payload.key, "FENWICKPAPERLTD");
    return approval;
  };
  await timer.small(feature, "API", "PDF, one page", (run) => submit([invoice(run)]));
  const pages = [invoice(100), ...times(scaled(500) - 1, page)];
  const { id } = await timer.large(feature, "API", `PDF, ${count(pages.length, "pages")}`, () => submit(pages));
  const approver = await site.signIn(APPROVER);
  await timer.small("Payables: the decision page", "Web", `PDF, ${count(pages.length, "pages")}`, () => approver.get(`/approvals/${id}`, "Fenwick"), FEW_RUNS);
}

/** @param {Site} site @param {Timer} timer */
async function researcher(site, timer) {
  const { clerk, standIns } = site;
  const [question, quote] = ["What did heating the pool cost?", "Heating the pool cost £86,000"];
  standIns.skills.research_plan = () => ({ points: [{ question, searches: ["heating pool cost", "council report"] }] });
  standIns.skills.write_brief = (asked) => ({ claims: [{ point: 1, paragraph: Number(new RegExp(`\\[(\\d+)] ${quote}`).exec(asked)?.[1]), quote, text: `${quote}.` }] });
  await site.passEval("researcher", "research_plan", { inputs: { question }, expect: { points: [{ question }] } });
  await site.passEval("researcher", "write_brief", { inputs: { points: [{ point: 1, question }], passages: `${quote}.` }, expect: { claims: [{ paragraph: 1 }] } });
  await site.run("user", "add", "librarian@example.org", "--group", "researcher-staff,researcher-approvers");
  /** @param {string[][]} rows */
  const shelve = (rows) =>
    site.run("import", "researcher", site.write("library.csv", csv([["Key", "Title", "Text"], ...rows])), "--as", "librarian@example.org", "--records", "document");
  const ask = async () => {
    const id = await clerk.open("researcher", { request: "question", question });
    await clerk.post(`/tasks/${(await clerk.form(id)).id}/complete`, { values: { decision: "the_library" } });
    const { outcome, tasks } = await clerk.atRest(id);
    assert.equal(outcome, "answered", JSON.stringify(tasks));
  };

  const feature = "Researcher: a question, until its brief is written";
  await shelve([["pool", "Pool", `${quote}.`]]);
  await timer.small(feature, "API", "One document", ask);
  const library = times(scaled(1000), (index) => [`volume-${index}`, `Volume ${index}`, prose(70)]);
  await shelve(library);
  await timer.large(feature, "API", `${count(library.length, "documents")}, ${megabytes(library.join())}`, ask);
}

/** @param {Site} site @param {Timer} timer */
async function analyst(site, timer) {
  const { clerk, standIns } = site;
  const needs = times(38, (index) => `The form must take attachment ${index + 1}`);
  /** @param {string} asked */
  const stated = (asked) => needs.filter((need) => asked.includes(`${need}.`));
  standIns.skills.draft_brd = (asked) => ({
    summary: "A form for claims.",
    requirements: stated(asked).map((quote) => ({ text: `${quote}.`, priority: "must", quote })),
    out_of_scope: [],
    open_questions: [],
  });
  standIns.skills.draft_process_map = (asked) => {
    const tasks = stated(asked).map((quote) => ({ kind: "task", label: "Take an attachment", quote }));
    const nodes = [{ kind: "start", label: "Claim made" }, ...tasks, { kind: "end", label: "Paid" }].map((node, index) => ({ id: `n${index}`, lane: "Clerk", ...node }));
    return { process: { nodes, edges: nodes.slice(1).map(({ id }, index) => ({ from: nodes[index].id, to: id })) } };
  };
  await site.passEval("analyst", "draft_brd", { inputs: { notes: `${needs[0]}.`, earlier: [] }, expect: { requirements: [{ priority: "must" }] } });
  await site.passEval("analyst", "draft_process_map", { inputs: { notes: `${needs[0]}.` }, expect: { process: { edges: [{}, {}] } } });
  /** @param {string[][]} pages */
  const draft = async (pages) => {
    const id = await clerk.open("analyst", { title: "Claims" }, new File([pdf(pages)], "notes.pdf"));
    await clerk.post(`/tasks/${(await clerk.form(id)).id}/complete`, { values: { decision: "send_for_approval" } });
    const { payload } = await clerk.approval(id);
    assert.deepEqual(payload.attachments.map((/** @type {any} */ file) => file.name), ["Claims.docx", "Claims.bpmn"]);
    return id;
  };

  const feature = "Analyst: notes, until the DOCX and BPMN wait";
  await timer.small(feature, "API", "One requirement", () => draft([[`${needs[0]}.`]]));
  const pages = needs.slice(0, scaled(needs.length)).map((need) => [...page(), `${need}.`]);
  const size = `${count(pages.length, "requirements")} on as many pages`;
  const id = await timer.large(feature, "API", size, () => draft(pages));
  const web = await site.signIn(CLERK);
  await timer.small("Analyst: the case's page", "Web", size, () => web.get(`/cases/${id}`, "Claims.docx"), FEW_RUNS);
}
