// The analyst's first sample, from review to approval, and its process map in bpmn-js.

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { inspect, launch, press, see } from "./browser.js";
import { startSite } from "./site.js";

const AWKWARD = `<b>&amp;"</b> \u0001 هل الطلب كامل؟`;

const browser = await launch();
const site = await startSite("../../characters/analyst");
after(() => Promise.all([browser.close(), site.stop()]));

const [sam, ana] = [await site.arrive(browser, "sam", "analyst-staff"), await site.arrive(browser, "ana", "analyst-approvers")];
const headers = { authorization: `Bearer ${site.token("sam@example.org")}` };

/**
 * Waits for an item of one of the API's lists.
 * @param {string} list
 * @param {string} [step]
 * @returns {Promise<string>} Its id.
 */
async function waiting(list, step) {
  for (;;) {
    /** @type {{ items: { id: string, step?: string }[] }} */
    const { items } = await (await sam.request.get(`/api/v1/${list}`, { headers })).json();
    const item = items.find((item) => !step || item.step?.endsWith(step));
    if (item) return item.id;
    await setTimeout(50);
  }
}

test("a reviewed draft is published with the files that its approver downloaded", { timeout: 300_000 }, async () => {
  const [sample] = JSON.parse(await readFile(new URL("../../characters/analyst/demo.json", import.meta.url), "utf8")).cases;
  const input = { ...sample.input, notes: `${sample.input.notes}\n\n${sample.files[0].text}` };
  const { id } = await (await sam.request.post("/api/v1/cases", { headers, data: { character: "analyst", input } })).json();
  const [{ complete: brd }, { complete: map }] = sample.then;
  map.values.process.nodes[4].label = brd.values.open_questions[1] = AWKWARD;
  for (const { step, values } of [brd, map]) {
    const path = `/api/v1/tasks/${await waiting("tasks", step)}/complete`;
    const response = await sam.request.post(path, { headers, data: { values } });
    assert.ok(response.ok(), await response.text());
  }

  // The board asks about a step that has not started.
  await sam.goto("/work/analyst");
  await sam.locator(".board section", { hasText: "Draft and review" }).getByRole("link", { name: "Expense claims" }).waitFor();
  await sam.goto(`/tasks/${await waiting("tasks", "review")}`);
  await sam.getByRole("group", { name: "Process map" }).waitFor();
  await inspect(sam, "analyst-review");
  await sam.getByLabel("Send for approval").check();
  await sam.getByLabel("Send for approval").press("Enter");

  await ana.goto(`/approvals/${await waiting("approvals")}`);
  await inspect(ana, "analyst-decision");
  const files = [];
  for (const name of ["Expense-claims.docx", "Expense-claims.bpmn"]) {
    const [download] = await Promise.all([ana.waitForEvent("download"), press(ana, name)]);
    if (process.env.SCREENSHOTS) await download.saveAs(join(process.env.SCREENSHOTS, name));
    files.push(await readFile(await download.path()));
  }
  await press(ana, "Approve and carry it out");
  await sam.goto(`/cases/${id}`);
  await see(sam, "Expense-claims.docx");
  while ((await (await sam.request.get(`/api/v1/cases/${id}`, { headers })).json()).state !== "done") await setTimeout(50);
  const outbox = join(site.data, "outbox");
  const sent = (await readdir(outbox)).filter((name) => name.endsWith(".eml"));
  const mail = (await readFile(join(outbox, sent.join()), "utf8")).replaceAll("\r\n", "");
  for (const file of files) assert.ok(mail.includes(file.toString("base64")));

  await press(sam, "Analyst");
  await press(sam, "Process maps");
  await see(sam, "<b>&amp;");
  await inspect(sam, "analyst-maps");

  const editor = await browser.newPage({ viewport: { width: 1700, height: 800 } });
  await editor.setContent(`<!doctype html><body style="height: 780px">`);
  await editor.addScriptTag({ path: fileURLToPath(new URL("node_modules/bpmn-js/dist/bpmn-modeler.production.min.js", import.meta.url)) });
  /** @type {{ warnings: string[], names: string[], flows: number }} */
  const imported = await editor.evaluate(`(async () => {
    const modeler = new BpmnJS({ container: document.body });
    const { warnings } = await modeler.importXML(${JSON.stringify(String(files[1]))});
    modeler.get("canvas").zoom("fit-viewport");
    const drawn = (type) => modeler.get("elementRegistry").filter((it) => it.type !== "label" && it.businessObject.$instanceOf(type));
    return {
      warnings: warnings.map((warning) => warning.message),
      names: drawn("bpmn:FlowNode").map((it) => it.businessObject.name).sort(),
      flows: drawn("bpmn:SequenceFlow").length,
    };
  })()`);
  if (process.env.SCREENSHOTS) await editor.screenshot({ path: join(process.env.SCREENSHOTS, "analyst-bpmn-js.png") });
  const { nodes, edges } = map.values.process;
  const names = nodes.map((/** @type {{ label: string }} */ node) => node.label.replace("\u0001", "␁")).sort();
  assert.deepEqual(imported, { warnings: [], names, flows: edges.length });
});
