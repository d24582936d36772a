// A browser without script, which keeps its cookies and the CSRF token of the latest page.
import assert from "node:assert/strict";

/** @param {string} page @param {string} name @returns {string} the value of that hidden field */
export function hidden(page, name) {
  const value = new RegExp(`name="${name}" value="([^"]*)"`).exec(page)?.[1];
  assert.ok(value !== undefined, `the page has no field ${name}`);
  return value;
}

export class Visitor {
  #origin;
  #csrf = "";
  /** @type {Map<string, string>} */
  #cookies = new Map();

  /** @param {string} origin */
  constructor(origin) {
    this.#origin = origin;
  }

  /** @param {string} path @param {string} [expected] what the page must say */
  async get(path, expected = "") {
    const { page } = await this.#send(path, 200);
    if (!page.includes(expected)) assert.fail(`${path} does not say "${expected}": ${words(page)}`);
    if (page.includes('name="csrf"')) this.#csrf = hidden(page, "csrf");
    return page;
  }

  /**
   * Sends a form, and does not follow the redirect.
   * @param {string} path @param {Record<string, string>} fields @param {{status?: number, files?: File[]}} options
   */
  post(path, fields, { status = 303, files } = {}) {
    const body = files ? new FormData() : new URLSearchParams();
    for (const [name, value] of Object.entries({ csrf: this.#csrf, ...fields })) body.append(name, value);
    for (const file of files ?? []) /** @type {FormData} */ (body).append("files", file);
    return this.#send(path, status, body);
  }

  /** @param {string} path @param {number} status @param {FormData | URLSearchParams} [body] */
  async #send(path, status, body) {
    const headers = { origin: this.#origin, cookie: [...this.#cookies.values()].join("; ") };
    const response = await fetch(this.#origin + path, { method: body ? "POST" : "GET", redirect: "manual", headers, body });
    for (const [cookie] of response.headers.getSetCookie().map((line) => line.split(";"))) this.#cookies.set(cookie.split("=")[0], cookie);
    const page = await response.text();
    if (response.status !== status) assert.fail(`${path}: ${response.status} ${words(page)}`);
    return { page, location: response.headers.get("location") ?? "" };
  }
}

/** @param {string} page */
const words = (page) => page.slice(Math.max(0, page.indexOf("<main"))).replace(/(<[^>]*>)+/g, " ").slice(0, 1500);
