// One person's token, on the JSON API and over MCP.
import assert from "node:assert/strict";
import { client } from "../bench/harness/http.mjs";
import { until } from "./timer.mjs";

export class Caller {
  token = "";
  #site;
  /** @type {Map<string, import("../bench/harness/http.mjs").Send>} */
  #clients = new Map();

  /** @param {{origin: string}} site whose origin changes with each start */
  constructor(site) {
    this.#site = site;
  }

  /** @param {string} path */
  get(path) {
    return this.send("GET", `/api/v1${path}`);
  }

  /** @param {string} path @param {unknown} body */
  post(path, body) {
    return this.send("POST", `/api/v1${path}`, body);
  }

  /** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} the body of a success */
  async send(method, path, body) {
    const { origin } = this.#site;
    const send = this.#clients.get(origin) ?? client(origin);
    this.#clients.set(origin, send);
    const answer = await send(method, path, { authorization: `Bearer ${this.token}` }, body);
    if (answer.status >= 300) assert.fail(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  /** @param {string} path with a query @returns {Promise<any[]>} the items of every page */
  async all(path) {
    const items = [];
    for (let cursor = ""; ; ) {
      const page = await this.get(`${path}&limit=500${cursor}`);
      items.push(...page.items);
      if (!page.next) return items;
      cursor = `&cursor=${encodeURIComponent(page.next)}`;
    }
  }

  /** @param {string} character @param {object} input @param {File} [file] @returns {Promise<string>} the case's id */
  async open(character, input, file) {
    if (!file) return (await this.post("/cases", { character, input })).id;
    const body = new FormData();
    for (const [name, value] of Object.entries({ character, input: JSON.stringify(input), file })) body.append(name, value);
    const response = await fetch(`${this.#site.origin}/api/v1/cases`, { method: "POST", headers: { authorization: `Bearer ${this.token}` }, body });
    const answer = await response.text();
    assert.equal(response.status, 201, answer);
    return JSON.parse(answer).id;
  }

  /** @param {string} id @returns {Promise<any>} the case, once it has nothing to do by itself */
  atRest(id) {
    return until(async () => {
      const found = await this.get(`/cases/${id}`);
      return found.state !== "running" && found;
    });
  }

  /** @param {string} id of a case @returns {Promise<any>} the form that it stops at */
  async form(id) {
    const { tasks } = await this.atRest(id);
    assert.equal(tasks[0]?.kind, "form", JSON.stringify(tasks));
    return tasks[0];
  }

  /** @param {string} id of a case @returns {Promise<any>} the approval that it stops at */
  async approval(id) {
    const { actions, tasks } = await this.atRest(id);
    const pending = actions.find((/** @type {any} */ action) => action.state === "pending");
    assert.ok(pending, `no approval waits: ${JSON.stringify(tasks)}`);
    return pending;
  }

  /** @param {{id: string, digest: string}} approval */
  approve({ id, digest }) {
    return this.post(`/approvals/${id}/decision`, { decision: "approve", digest });
  }

  /** @param {string} method @param {object} [params] */
  async mcp(method, params) {
    const { result, error } = await this.send("POST", "/api/mcp", { jsonrpc: "2.0", id: 1, method, params });
    if (!result || result.isError) assert.fail(JSON.stringify(error ?? result));
    return result;
  }
}
