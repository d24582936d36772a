import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { signIn } from "./browser.js";

/** The words in a request that the scripted model quotes. */
export const QUOTE = "the street light outside number 12 has been out";
/** Or else these. */
export const GERMAN = "die Laterne im Lindenweg";
/** What it gives as any text's translation. */
export const TRANSLATION = "These words stand for a translation.";
/** A request with these words is answered in prose. */
export const BAFFLING = "about the thing we discussed";
/** A request with these words is never answered. */
export const ENDLESS = "take your time";
export const WHATSAPP_SECRET = "app secret";

/**
 * An OpenAI-compatible reply to the case's own text, which follows the examples.
 * @param {unknown} request
 */
function answer(request) {
  const asked = JSON.stringify(/** @type {{ messages: unknown[] }} */ (request).messages.slice(-3));
  if (asked.includes(ENDLESS)) return undefined;
  const whole = JSON.stringify(request);
  const quote = asked.includes(QUOTE) || !asked.includes(GERMAN) ? QUOTE : GERMAN;
  /** @type {object} */
  let values = { category: "roads", quote };
  if (whole.includes("give what is wanted")) values = { detail: quote };
  if (whole.includes("Translate the text")) values = { text: TRANSLATION };
  const content = asked.includes(BAFFLING) ? "I am not sure what this is about." : JSON.stringify(values);
  return {
    id: "scripted",
    object: "chat.completion",
    created: 0,
    model: "scripted",
    choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
    usage: { prompt_tokens: 412, completion_tokens: 23, total_tokens: 435 },
  };
}

/**
 * Starts $COUNTERSIGN in a new folder.
 * @param {"serve" | "demo"} command
 * @param {string[]} config The lines of its countersign.toml.
 */
export async function startServer(command, config) {
  const binary = process.env.COUNTERSIGN;
  assert.ok(binary, "set COUNTERSIGN to the path of the countersign binary");
  const data = await mkdtemp(join(tmpdir(), "countersign-browser-"));
  await writeFile(join(data, "countersign.toml"), config.join("\n"));

  const server = spawn(binary, [command, "--data", data, "--listen", "127.0.0.1:0"]);
  const ended = once(server, "close");
  let log = "";
  /** What the server prints for whoever started it. */
  const printed = once(server.stdout, "data").then(String);
  const stop = async () => {
    server.kill();
    await ended;
    await rm(data, { recursive: true });
  };
  /** @type {string} */
  const origin = await new Promise((resolve, reject) => {
    const listen = (/** @type {string} */ words) => {
      const address = /(?:serving|Countersign is at) (http:\/\/[\d.]+:\d+)/.exec(words)?.[1];
      if (address) resolve(address);
    };
    server.stderr.on("data", (chunk) => listen((log += chunk)));
    printed.then(listen, reject);
    ended.then(() => reject(new Error(`the server stopped:\n${log}`)), reject);
  }).catch(async (error) => {
    await stop();
    throw error;
  });

  /** @param {string[]} words */
  const run = (...words) => execFileSync(binary, [...words, "--data", data]).toString().trim();
  /**
   * Adds a person, and returns the path of their one-time link.
   * @type {(name: string, email: string, groups: string) => string}
   */
  const invite = (name, email, groups) => new URL(run("user", "add", email, "--name", name, "--group", groups)).pathname;
  return {
    origin,
    data,
    printed,
    log: () => log,
    stop,
    invite,
    /** @type {(email: string, moreScopes?: string[]) => string} */
    token: (email, moreScopes = []) => run("token", "create", email, ...moreScopes.flatMap((scope) => ["--scope", scope])),
    /**
     * Adds a person, whose address is their first name at example.org, and signs them in on a page of their own.
     * @param {import("./browser.js").Browser} browser
     * @param {string} name
     * @param {string} groups
     * @param {import("playwright-core").BrowserContextOptions} [options]
     */
    async arrive(browser, name, groups, options) {
      const page = await browser.newPage({ baseURL: origin, ...options });
      return signIn(page, invite(name, `${name.split(" ")[0]?.toLowerCase()}@example.org`, groups));
    },
  };
}

/** A server with the `packages` beside this file, a scripted model and a webhook receiver on loopback. */
export async function startSite(packages = "characters", withWhatsApp = false, moreConfig = /** @type {string[]} */ ([])) {
  /** The receiver answers with the next of `statuses`, then with 200. */
  const books = { statuses: /** @type {number[]} */ ([]), received: /** @type {unknown[]} */ ([]) };
  /** @type {unknown[]} What was sent to WhatsApp. */
  const chat = [];
  let instructions = "";
  const peers = createServer(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : { messages: [] };
    if (request.url?.startsWith("/whatsapp")) {
      chat.push(body);
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ messages: [{ id: "wamid.out" }] }));
      return;
    }
    if (request.url === "/books") {
      books.received.push(body);
      response.writeHead(books.statuses.shift() ?? 200).end();
      return;
    }
    instructions = /** @type {{ messages: { content: string }[] }} */ (body).messages[0]?.content ?? instructions;
    const reply = answer(body);
    if (reply) response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(peers.listen(0, "127.0.0.1"), "listening");
  const peer = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (peers.address()).port}`;

  const config = [
    `packages = [${JSON.stringify(fileURLToPath(new URL(packages, import.meta.url)))}]`,
    `characters = ["front-desk"]`,
    `models.default = { url = "${peer}/v1", model = "scripted", local = true, context_tokens = 32000 }`,
    `connectors.webhook.endpoints.books.url = "${peer}/books"`,
    ...moreConfig,
  ];
  const whatsApp = `api_url = "${peer}/whatsapp", token = "t", app_secret = "${WHATSAPP_SECRET}", verify_token = "v", phone_number_id = "100"`;
  if (withWhatsApp) config.push(`connectors.whatsapp = { ${whatsApp}, character = "front-desk" }`);

  const stopPeers = () => peers.close().closeAllConnections();
  const server = await startServer("serve", config).catch((error) => {
    stopPeers();
    throw error;
  });
  return {
    ...server,
    books,
    chat,
    /** The system message of the latest prompt. */
    instructions: () => instructions,
    stop() {
      stopPeers();
      return server.stop();
    },
  };
}
