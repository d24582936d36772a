// Each tool of the MCP server.
import assert from "node:assert/strict";
import { invoice, pdf } from "../inputs.mjs";
import { forEachRun } from "../timer.mjs";
import { toolCalls } from "../tool_calls.mjs";
import { write } from "./chats.mjs";

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const { clerk } = site;
  /** @param {string} name @param {(run: number) => object} given @param {(result: any) => unknown} isRight */
  const time = (name, given, isRight) =>
    timer.small(`\`${name}\``, "MCP", "Small", async (run) => {
      const { structuredContent } = await clerk.mcp("tools/call", { name, arguments: given(run) });
      assert.ok(isRight(structuredContent), `${name}: ${JSON.stringify(structuredContent)}`);
    });
  /** @param {any} result */
  const hasItems = (result) => result.items.length > 0;
  /** @param {any} action */
  const waits = (action) => action.state === "pending";

  const payment = { supplier: "acme", amount: "120.00" };
  const payments = await forEachRun(() => clerk.open("register", payment));
  await forEachRun((run) => write(site, "Telegram", 41_600_000_000 + run, "A lamp is out"));
  const chats = (await clerk.get("/cases?character=desk")).items;
  const withFile = await clerk.atRest(await clerk.open("desk", {}, new File([pdf([invoice(0)])], "invoice.pdf")));
  await clerk.form(await clerk.open("expenses", { purpose: "Oslo", lines: [{ shop: "Inn", amount: 80 }] }));
  await clerk.send("PATCH", "/api/v1/characters/payables/records/order/PO-1", { values: { supplier: "Acme", total: "120.00", currency: "EUR" } });
  const orders = { character: "payables", type: "order" };

  await timer.small("`tools/list`", "MCP", "8 characters", async () => assert.ok((await clerk.mcp("tools/list")).tools.length > 20));
  for (const list of ["characters", "cases", "approvals", "tasks"]) await time(`list_${list}`, () => ({}), hasItems);
  await time("get_case", (run) => ({ case: payments[run] }), ({ input }) => input.supplier === "acme");
  await time("list_records", () => orders, hasItems);
  await time("get_record", () => ({ ...orders, key: "PO-1" }), ({ values }) => values.supplier === "Acme");
  await time("open_case", () => ({ character: "register", input: payment }), (opened) => opened.case);
  await time("propose_reply", (run) => ({ case: chats[run].id, text: "We are on our way." }), waits);
  await time("propose_record_change", (run) => ({ ...orders, key: "PO-1", values: { total: `${run}.00` } }), (opened) => opened.case);
  await time("propose_webhook__post", (run) => ({ case: payments[run], payload: { endpoint: "books", body: { run } } }), waits);
  const file = () => ({ case: withFile.id, input: { file: withFile.files[0] } });
  await time("document_text__read", file, ({ output }) => output.text.includes("Fenwick"));
  await time("document_text__read_invoice", file, ({ output }) => output.document.text.includes("Fenwick"));
  for (const { operation, input, isRight } of toolCalls(1)) await time(operation.replace(".", "__"), () => ({ input }), ({ output }) => isRight(output));
}
