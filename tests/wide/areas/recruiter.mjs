// 1,000 CVs for one vacancy: screened, shown, ranked again and closed.
import assert from "node:assert/strict";
import { count, name, page, pdf, scaled, times } from "../inputs.mjs";
import { APPROVER, CLERK } from "../site.mjs";
import { FEW_RUNS, until } from "../timer.mjs";

/** What a CV says if it meets each criterion. */
const EVIDENCE = ["Led a team of pickers", "Managed the fuel budget", "Holds a forklift licence", "Planned delivery routes", "Trained new starters", "Ran safety audits"];
const CRITERIA = EVIDENCE.map((title, index) => ({ id: `c${index}`, title: `Criterion ${index}`, weight: index + 1 }));
const CVS_PER_UPLOAD = 500;

/** The bits of its serial say which further criteria a CV meets. @param {number} serial */
const evidenceOf = (serial) => EVIDENCE.filter((_, index) => (2 * serial + 1) & (1 << index));
/** @param {number} serial */
const cv = (serial) =>
  new File([pdf([[name(), `candidate${serial}@example.org`, "", ...evidenceOf(serial).map((words) => `${words}.`), "", ...page()], page()])], `cv-${serial}.pdf`);

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const { clerk, approver, standIns } = site;
  standIns.skills.screen_cv = (asked) => ({
    findings: EVIDENCE.map((quote, index) => ({ criterion: `c${index}`, ...(asked.includes(quote) ? { quote, verdict: "met" } : { verdict: "unknown" }) })),
  });
  const example = { cv: EVIDENCE.join(". "), criteria: CRITERIA.map(({ id, title }) => ({ id, title })) };
  await site.passEval("recruiter", "screen_cv", { inputs: example, expect: { findings: CRITERIA.map(() => ({ verdict: "met" })) } });
  const { case_id: vacancy } = await clerk.send("PATCH", "/api/v1/characters/recruiter/records/vacancy/depot", { values: { title: "Depot manager", criteria: CRITERIA } });
  await approver.approve(await clerk.approval(vacancy));
  const web = await site.signIn(CLERK);
  const quiet = () => until(async () => (await clerk.get("/cases?character=recruiter&state=running&limit=1")).items.length === 0);
  await quiet();

  const cvs = times(scaled(1000), cv);
  const size = count(cvs.length, "CVs");
  await timer.large("Recruiter: upload, until all are ranked", "Web", `${size}, each a PDF of two pages`, async () => {
    for (let first = 0; first < cvs.length; first += CVS_PER_UPLOAD) {
      await web.post("/cases/new/recruiter", { "value.vacancy": "depot", split: "true" }, { status: 200, files: cvs.slice(first, first + CVS_PER_UPLOAD) });
    }
    await quiet();
  });
  const candidates = await clerk.all("/characters/recruiter/records/candidate?field=vacancy&equals=depot");
  assert.equal(candidates.length, cvs.length);
  for (const { values } of candidates) {
    const points = evidenceOf(Number(/\d+/.exec(values.email)?.[0])).reduce((sum, words) => sum + EVIDENCE.indexOf(words) + 1, 0);
    assert.ok(Math.abs(values.score - (100 * points) / 21) < 0.1, values.why);
  }

  await timer.small("Recruiter: the ranking", "Web", size, () => web.get("/work/recruiter/screens/ranking", "of 21 points"), FEW_RUNS);
  await timer.small("Recruiter: side by side", "Web", size, () => web.get("/work/recruiter/screens/compare", EVIDENCE[0]), FEW_RUNS);
  await timer.large("Recruiter: rank again", "API", size, async () => {
    const id = await clerk.open("recruiter", { request: "rank_again", vacancy: "depot" });
    await quiet();
    const { outcome, tasks } = await clerk.atRest(id);
    assert.equal(outcome, "completed", JSON.stringify(tasks));
  });
  const closing = await timer.large("Recruiter: close the shortlist, until each letter waits", "API", size, async () => {
    const id = await clerk.open("recruiter", { request: "close_shortlist", vacancy: "depot" });
    await quiet();
    await clerk.post(`/tasks/${(await clerk.form(id)).id}/complete`, { values: {} });
    await quiet();
    return id;
  });
  const approvals = await approver.all("/approvals?character=recruiter");
  assert.equal(approvals.length, cvs.length + 1);
  const reviewer = await site.signIn(APPROVER);
  await timer.small("Recruiter: the closing case's page", "Web", size, () => reviewer.get(`/cases/${closing}`, "Close the shortlist"), FEW_RUNS);
  await timer.small("Recruiter: the letters to review", "Web", size, () => reviewer.get("/inbox/review?character=recruiter", EVIDENCE[0]), FEW_RUNS);
  await timer.large("Recruiter: approve the letters, until all are sent", "API", size, async () => {
    for (let first = 0; first < approvals.length; first += 500) {
      const letters = approvals.slice(first, first + 500).filter(({ operation }) => operation === "mail.send");
      await approver.post("/approvals/batch", { items: letters.map(({ id, digest }) => ({ id, digest })), reviewed: true });
    }
    await quiet();
  });
  const told = await clerk.all("/characters/recruiter/records/candidate?field=vacancy&equals=depot");
  assert.ok(told.every(({ values }) => values.stage === "declined"));
}
