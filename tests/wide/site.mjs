// One installation in a folder of its own: its configuration, people, server and commands.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Caller } from "./caller.mjs";
import { CHAT_SECRET, StandIns } from "./stand_ins.mjs";
import { until } from "./timer.mjs";
import { Visitor } from "./visitor.mjs";

/** @typedef {import("node:child_process").ChildProcess} Process */

export const CLERK = "clerk@example.org";
export const APPROVER = "approver@example.org";
export const SHIPPED = ["front-desk", "payables", "recruiter", "researcher", "analyst"];
const STAFF = [...SHIPPED, "desk"].map((slug) => `${slug}-staff`).concat("register").join();
const APPROVERS = [...SHIPPED, "desk", "register"].map((slug) => `${slug}-approvers`).join();

/** @param {string} path from the repository's root */
export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export class Site {
  data = mkdtempSync(join(tmpdir(), "countersign-wide-"));
  standIns = new StandIns();
  origin = "";
  log = "";
  clerk = new Caller(this);
  approver = new Caller(this);
  /** @type {Process | undefined} */
  server;
  /** @type {Process | undefined} The latest. */
  command;
  #binary;

  /** @param {string} binary */
  constructor(binary) {
    this.#binary = resolve(binary);
  }

  /** @param {string | undefined} databaseUrl of an empty PostgreSQL database */
  async install(databaseUrl) {
    const peer = await this.standIns.listen();
    const chat = `token = "1:token", character = "desk"`;
    const config = [
      databaseUrl ? `database_url = ${JSON.stringify(databaseUrl)}` : "",
      `packages = ${JSON.stringify(["tests/wide/desk", "tests/browser/characters"].map(inRepository))}`,
      `characters = ${JSON.stringify(SHIPPED)}`,
      `models.default = { url = "${peer}/v1", model = "stand-in", local = true, context_tokens = 128000, concurrency = 64 }`,
      `connectors.webhook.endpoints.books.url = "${peer}/books"`,
      `connectors.telegram = { api_url = "${peer}/telegram", ${chat}, webhook_secret = "${CHAT_SECRET}" }`,
      `connectors.whatsapp = { api_url = "${peer}/whatsapp", ${chat}, app_secret = "${CHAT_SECRET}", verify_token = "v", phone_number_id = "100" }`,
    ];
    this.write("countersign.toml", config.join("\n"));
    await this.run("user", "add", CLERK, "--group", STAFF);
    for (const email of [APPROVER, "second@example.org"]) await this.run("user", "add", email, "--group", APPROVERS);
    this.clerk.token = await this.run("token", "create", CLERK, "--scope", "propose");
    this.approver.token = await this.run("token", "create", APPROVER, "--scope", "approve");
  }

  async start() {
    this.log = "";
    const server = (this.server = this.#spawn(["serve", "--listen", "127.0.0.1:0"]));
    server.stdout.resume();
    server.stderr.on("data", (chunk) => (this.log += chunk));
    this.origin = await until(() => {
      assert.equal(server.exitCode, null, "the server stopped");
      return /serving (http:\/\/[\d.:]+)/.exec(this.log)?.[1];
    });
    await until(async () => (await fetch(`${this.origin}/healthz`)).ok);
  }

  async stop() {
    if (this.server?.kill()) await once(this.server, "close");
    this.server = undefined;
  }

  async remove() {
    await this.stop();
    this.standIns.close();
    rmSync(this.data, { recursive: true });
  }

  /** Runs a command that must succeed, in the data folder. @param {string[]} words @returns {Promise<string>} what it printed */
  async run(...words) {
    const command = (this.command = this.#spawn(words));
    const [printed, errors, [status]] = await Promise.all([text(command.stdout), text(command.stderr), once(command, "close")]);
    assert.equal(status, 0, `countersign ${words.join(" ")}\n${printed.slice(-2000)}${errors.slice(-2000)}`);
    return printed.trim();
  }

  /** @param {string} name @param {string | Buffer} content @returns {string} the name, for a command */
  write(name, content) {
    writeFileSync(join(this.data, name), content);
    return name;
  }

  /** @param {string} email */
  async signIn(email) {
    const [visitor, { pathname }] = [new Visitor(this.origin), new URL(await this.run("user", "link", email))];
    await visitor.get(pathname);
    await visitor.post(pathname, {});
    await visitor.get("/password");
    return visitor;
  }

  /**
   * A skill with a pass mark uses no model that has not passed.
   * @param {string} character @param {string} skill @param {{inputs: object, expect: object}} example
   */
  async passEval(character, skill, example) {
    await this.run("eval", character, skill, "--examples", this.write("examples.jsonl", `${JSON.stringify(example)}\n`.repeat(10)));
  }

  /** @param {string[]} words */
  #spawn(words) {
    return spawn(this.#binary, words, { cwd: this.data, env: { ...process.env, COUNTERSIGN_DATA: this.data } });
  }
}
