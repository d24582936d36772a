// Made-up inputs, the same on every run.
import { deflateSync } from "node:zlib";

/** @param {number} size of a large input @returns {number} that times $SCALE, to see how a cost grows */
export const scaled = (size) => Math.ceil(size * Number(process.env.SCALE ?? 1));
/** @param {number} number @param {string} things */
export const count = (number, things) => `${number.toLocaleString("en")} ${things}`;
/** @param {string | Buffer} content */
export const megabytes = (content) => `${(content.length / 1e6).toFixed(1)} MB`;
/** @template T @param {number} length @param {(index: number) => T} make */
export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

let seed = 1;
/** Park and Miller's generator. */
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
/** @template T @param {T[]} items */
export const pick = (items) => items[Math.floor(random() * items.length)];

const COMMON = "the of and to in a is that for it was on with as by at from this which were has been council report year cost service work".split(" ");
const SYLLABLES = "ba con de ex fi gra hu in jo ka le mo nu or pe qui ro sta ti un ve wa".split(" ");
const RARE = times(20_000, (index) => times(2 + (index % 3), () => pick(SYLLABLES)).join(""));
/** As in real prose, half are common words and the others have a long tail. */
const word = () => (random() < 0.5 ? pick(COMMON) : RARE[Math.floor(RARE.length ** random())]);

export const sentence = () => `The ${times(11, word).join(" ")} ${1 + Math.floor(random() * 900)}.`;
/** About 370 bytes. */
export const paragraph = () => times(5, sentence).join(" ");
/** @param {number} paragraphs */
export const prose = (paragraphs) => times(paragraphs, paragraph).join("\n\n");

export const name = () =>
  `${pick(["Maya", "Omar", "Lena", "Tomas", "Priya", "Jonas", "Sofia", "Daniel"])} ${pick(["Haddad", "Novak", "Okafor", "Larsen", "Moreno", "Fischer", "Tanaka"])}`;

/** The lines of a full page: eight paragraphs, with about 3,000 bytes. */
export const page = () => times(8, () => [...times(5, sentence), ""]).flat();

/** @param {string[][]} pages the lines of each, in ASCII without brackets */
export function pdf(pages) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ...pages.flatMap((lines, index) => {
      const stream = deflateSync(`BT /F 9 Tf 12 TL 40 800 Td ${lines.map((line) => `(${line}) Tj T*`).join("\n")} ET`).toString("latin1");
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let [body, table] = ["%PDF-1.4\n", `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(`${body}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`, "latin1");
}

/** @param {unknown[][]} rows whose cells hold no double quote */
export const csv = (rows) => rows.map((cells) => `${cells.map((cell) => `"${cell}"`).join()}\r\n`).join("");

/** @param {number} serial */
export const invoice = (serial) => ["Fenwick Paper Ltd", `Invoice A-${2000 + serial} of 13 March 2027`, `Net ${100 + 5 * serial}.00`, `VAT ${20 + serial}.00`, `Total GBP ${120 + 6 * serial}.00`];
