// Residents write on Telegram and WhatsApp, and an approver presses the button under each answer.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { on } from "node:events";
import { APPROVER } from "../site.mjs";
import { CHAT_SECRET } from "../stand_ins.mjs";
import { RUNS, until } from "../timer.mjs";

const APPROVERS_NUMBER = 31_600_000_000;
const now = () => Math.floor(Date.now() / 1000);
let serial = 0;

/** Each gives a webhook for a message, or with `isPress` for a button's data, and reads what was sent to it. */
const SERVICES = {
  Telegram: {
    /** @param {number} from @param {string} text @param {boolean} isPress */
    webhook(from, text, isPress) {
      const [user, chat] = [{ id: from, is_bot: false, first_name: "Kim" }, { id: from, type: "private" }];
      const ours = { message_id: 1, date: now(), chat, from: { id: 1, is_bot: true, first_name: "Bot" } };
      const update = isPress
        ? { callback_query: { id: String(serial), from: user, message: ours, data: text } }
        : { message: { message_id: serial, date: now(), from: user, chat, text } };
      return { body: JSON.stringify({ update_id: serial++, ...update }), headers: { "x-telegram-bot-api-secret-token": CHAT_SECRET } };
    },
    /** @param {any} sent */
    read: (sent) => ({ to: sent.chat_id, text: sent.text, button: sent.reply_markup?.inline_keyboard[0]?.[0].callback_data }),
  },
  WhatsApp: {
    /** @param {number} from @param {string} text @param {boolean} isPress */
    webhook(from, text, isPress) {
      const content = isPress
        ? { type: "interactive", interactive: { type: "button_reply", button_reply: { id: text, title: "Approve" } }, context: { from: "31100000000", id: "wamid.1" } }
        : { type: "text", text: { body: text } };
      const value = { metadata: { phone_number_id: "100" }, messages: [{ id: `wamid.in${serial++}`, from: String(from), timestamp: String(now()), ...content }] };
      const body = JSON.stringify({ object: "whatsapp_business_account", entry: [{ changes: [{ field: "messages", value }] }] });
      return { body, headers: { "x-hub-signature-256": `sha256=${createHmac("sha256", CHAT_SECRET).update(body).digest("hex")}` } };
    },
    /** @param {any} sent */
    read: (sent) => ({ to: Number(sent.to), text: sent.text?.body, button: sent.interactive?.action.buttons[0].reply.id }),
  },
};

/**
 * @param {import("../site.mjs").Site} site @param {keyof typeof SERVICES} service
 * @param {number} from @param {string} text
 */
export async function write(site, service, from, text, isPress = false) {
  const response = await fetch(`${site.origin}/hooks/${service.toLowerCase()}`, { method: "POST", ...SERVICES[service].webhook(from, text, isPress) });
  assert.equal(response.status, 200, await response.text());
}

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  const approver = await site.signIn(APPROVER);
  for (const service of /** @type {const} */ (["Telegram", "WhatsApp"])) {
    const channel = service.toLowerCase();
    const outbox = on(site.standIns, channel, { signal: AbortSignal.timeout(120_000) });
    /** @param {(message: {to: number, text?: string, button?: string}) => unknown} isWanted */
    const next = async (isWanted) => {
      for (;;) {
        const message = SERVICES[service].read((await outbox.next()).value[0]);
        if (isWanted(message)) return message;
      }
    };
    const { page } = await approver.post("/account/chats", {}, { status: 200 });
    await write(site, service, APPROVERS_NUMBER, /\/link [^<]+/.exec(page)?.[0] ?? "");
    await next(({ to }) => to === APPROVERS_NUMBER);

    const newest = async () => (await site.clerk.get("/cases?character=desk&limit=1")).items[0]?.id;
    let latest = await newest();
    await timer.small("A message, until its case exists", service, "One line", async (run) => {
      await write(site, service, APPROVERS_NUMBER + 1 + run, "A lamp is out");
      const before = latest;
      await until(async () => (latest = await newest()) !== before);
    });
    // Each workflow begins once its sender has paused for 3 seconds.
    /** @type {string[]} */
    const buttons = [];
    while (buttons.length < RUNS) buttons.push((await next(({ button }) => button)).button);
    await timer.small("Approve, until the answer is sent", service, "One press", async (run) => {
      await write(site, service, APPROVERS_NUMBER, buttons[run], true);
      await next(({ to, text }) => to > APPROVERS_NUMBER && text?.startsWith("Thank you."));
    });
    await site.approver.send("DELETE", `/api/v1/chat-links/${channel}`);
    await outbox.return?.();
  }
}
