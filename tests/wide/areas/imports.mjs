// 50,000 rows as cases and as records, and back out as CSV.
import assert from "node:assert/strict";
import { count, csv, name, pick, scaled, times } from "../inputs.mjs";
import { APPROVER, CLERK } from "../site.mjs";
import { until } from "../timer.mjs";
import { hidden } from "../visitor.mjs";

/** @param {string} text */
const lines = (text) => text.split("\r\n").length - 1;

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const { clerk } = site;
  const [web, approver] = [await site.signIn(CLERK), await site.signIn(APPROVER)];
  const rows = scaled(50_000);
  const size = count(rows, "rows");
  /** @param {string} what @param {string} path @param {string} content */
  const importOnTheWeb = async (what, path, content) => {
    const [address, preview] = await timer.large(`Import ${what}: upload and preview`, "Web", size, async () => {
      const { location } = await web.post(path, {}, { files: [new File([content], "rows.csv")] });
      return [location, await web.get(location, "rows ready, with no errors")];
    });
    return async () => {
      await web.post(address, { revision: hidden(preview, "revision") });
      await until(async () => (await web.get(address)).includes("The import is finished"));
    };
  };

  const payments = csv([["Supplier", "Amount", "Due"], ...times(rows, (index) => [`firm${index}x`, `${1 + (index % 900)},50`, `${13 + (index % 15)}.03.2027`])]);
  await timer.large("`import --dry-run`", "Command line", size, async () => {
    const printed = await site.run("import", "register", site.write("payments.csv", payments), "--as", CLERK, "--dry-run");
    assert.equal(printed.match(/"amount":"\d+\.50"/g)?.length, rows);
  });
  const confirmCases = await importOnTheWeb("cases", "/work/register/import", payments);
  await timer.large("Import cases, until each waits for its approval", "Web", size, async () => {
    await confirmCases();
    await until(async () => (await clerk.get("/cases?character=register&state=running&limit=1")).items.length === 0);
  });
  await until(async () => (await clerk.get(`/cases?q=firm${rows - 1}x`)).items.length === 1);
  const stored = count(rows, "waiting cases");
  await timer.small("Inbox", "Web", stored, () => approver.get("/inbox?character=register", "Payment to"));
  await timer.small("Search", "Web", stored, () => web.get("/cases?q=payment", "Payment to"));
  await timer.large("Export cases as CSV", "Web", size, async () => assert.equal((await web.get("/cases.csv?character=register")).match(/Payment to firm/g)?.length, rows));
  await timer.large("List every case", "API", size, async () => assert.ok((await clerk.all("/cases?character=register&state=open")).length >= rows));

  /** @param {string} prefix */
  const orders = (prefix) => csv([["Key", "Supplier", "Total", "Currency"], ...times(rows, (index) => [prefix + index, name(), `${index}.50`, pick(["EUR", "GBP"])])]);
  await timer.large("Import records", "Web", size, await importOnTheWeb("records", "/work/payables/records/order/import", orders("WEB-")));
  await timer.large("Export records as CSV", "Web", size, async () => assert.ok(lines(await web.get("/work/payables/records/order/export.csv")) > rows));
  const file = site.write("orders.csv", orders("CLI-"));
  await timer.large("`import --records`", "Command line", size, () => site.run("import", "payables", file, "--as", CLERK, "--records", "order"));
  assert.equal((await clerk.get(`/characters/payables/records/order/CLI-${rows - 1}`)).values.total, `${rows - 1}.50`);
}
