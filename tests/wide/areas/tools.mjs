// `countersign tool`, on one line and on as much as a 500-page document holds.
import assert from "node:assert/strict";
import { scaled } from "../inputs.mjs";
import { FEW_RUNS } from "../timer.mjs";
import { toolCalls } from "../tool_calls.mjs";

/** @param {import("../site.mjs").Site} site @param {import("../timer.mjs").Timer} timer */
export default async function (site, timer) {
  /** @param {import("../tool_calls.mjs").ToolCall} call */
  const prepare = ({ operation, input, isRight }) => {
    const file = site.write("input.jsonl", JSON.stringify(input));
    return async () => {
      const printed = await site.run("tool", operation, "--lines", file);
      assert.ok(isRight(JSON.parse(printed)), `${operation}: ${printed.slice(0, 500)}`);
    };
  };
  for (const call of toolCalls(1)) await timer.small(`\`tool ${call.operation}\``, "Command line", "One line", prepare(call), FEW_RUNS);
  for (const call of toolCalls(scaled(4000))) await timer.large(`\`tool ${call.operation}\``, "Command line", call.size, prepare(call));
}
