// The model, the webhook receiver, Telegram and WhatsApp, on one loopback port. Each answers at once.
import { EventEmitter } from "node:events";
import { parseJson, reply, serve } from "../bench/harness/http.mjs";

export const CHAT_SECRET = "secret";

/** Emits `books`, `telegram` and `whatsapp` with each body that those receive. */
export class StandIns extends EventEmitter {
  /** @type {Record<string, (asked: string) => object>} The model's answer to a prompt's last message, by skill. */
  skills = {};
  /** @type {import("node:http").Server | undefined} */
  #server;

  /** @returns {Promise<string>} the origin */
  async listen() {
    this.#server = await serve(0, (request, text, response) => {
      const [service, body] = [request.url?.split("/")[1] ?? "", parseJson(text)];
      if (request.url === "/v1/chat/completions") return reply(response, 200, this.#complete(body));
      // What both chat services take for success.
      reply(response, 200, { ok: true, result: { message_id: 1 }, messages: [{ id: "wamid.1" }] });
      this.emit(service, body);
    });
    return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.#server.address()).port}`;
  }

  close() {
    this.#server?.close().closeAllConnections();
  }

  /** @param {any} request */
  #complete({ messages, response_format: format }) {
    const content = JSON.stringify(this.skills[format.json_schema.name](messages.at(-1).content));
    return {
      id: "stand-in",
      object: "chat.completion",
      created: 0,
      model: "stand-in",
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: 256, completion_tokens: 16, total_tokens: 272 },
    };
  }
}
