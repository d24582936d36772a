// Reading a document of one page and one of 500.
import assert from "node:assert/strict";
import { count, csv, page, pdf, scaled, times } from "../inputs.mjs";
import { CLERK } from "../site.mjs";
import { FEW_RUNS, until } from "../timer.mjs";

const LAST_WORDS = "Here ends the marmalade report.";

/** @param {number} pages */
const report = (pages) => times(pages, (index) => (index === pages - 1 ? [...page(), LAST_WORDS] : page()));

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const { clerk } = site;
  const web = await site.signIn(CLERK);
  const [short, long] = [report(1), report(scaled(500))];
  const size = count(long.length, "pages");
  /** @param {string} name @param {string | Buffer} content */
  const reader = (name, content) => {
    site.write(name, content);
    return async () => assert.ok(JSON.parse(await site.run("tool", "document_text", name)).text.includes(LAST_WORDS));
  };
  /** @param {string} id */
  const read = async (id) => {
    const { steps } = await clerk.atRest(id);
    assert.ok(steps[0].output.text.includes(LAST_WORDS));
    return id;
  };

  const paragraphs = long.flatMap((lines) => lines.join("\n").split("\n\n")).map((text) => text.replaceAll("\n", " ").trim());
  const written = await site.run("tool", "document_write.docx", "--lines", site.write("input.jsonl", JSON.stringify({ title: "Report", parts: [{ text: paragraphs.join("\n") }] })));
  const formats = {
    pdf: pdf(long),
    docx: Buffer.from(JSON.parse(written).file.base64, "base64"),
    html: `<!doctype html>${paragraphs.map((text) => `<p>${text}</p>`).join("")}`,
    md: paragraphs.join("\n\n"),
    csv: csv(paragraphs.map((text) => [text])),
  };
  await timer.small("`tool document_text`", "Command line", "PDF, one page", reader("short.pdf", pdf(short)), FEW_RUNS);
  for (const [format, content] of Object.entries(formats)) {
    await timer.large("`tool document_text`", "Command line", `${format.toUpperCase()}, ${size}`, reader(`long.${format}`, content));
  }

  const [shortFile, longFile] = [new File([pdf(short)], "short.pdf"), new File([formats.pdf], "long.pdf")];
  await timer.small("Upload, until its text is read", "API", "PDF, one page", async () => read(await clerk.open("desk", {}, shortFile)));
  const id = await timer.large("Upload, until its text is read", "API", `PDF, ${size}`, async () => read(await clerk.open("desk", {}, longFile)));
  await timer.large("Upload, until its text is read", "Web", `PDF, ${size}`, async () =>
    read((await web.post("/cases/new/desk", {}, { files: [longFile] })).location.replace("/cases/", "")),
  );
  await until(async () => (await clerk.get("/cases?q=marmalade")).items.some((/** @type {any} */ found) => found.id === id));
  await timer.small("Read a case", "API", `PDF, ${size}`, () => read(id), FEW_RUNS);
  await timer.small("Read a case", "Web", `PDF, ${size}`, () => web.get(`/cases/${id}`, "long.pdf"), FEW_RUNS);
  await timer.small("Case file", "Web", `PDF, ${size}`, () => web.get(`/cases/${id}/case-file`, LAST_WORDS), FEW_RUNS);
}
