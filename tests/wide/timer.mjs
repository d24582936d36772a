// Measures operations, and prints a row of the table for each. Linux only.
import { readdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TICK_MS, percentiles, readProc } from "../bench/harness/usage.mjs";

/** @typedef {"Web" | "API" | "Command line" | "Telegram" | "WhatsApp" | "MCP"} Interface */

/** How often a small operation is repeated, and a slower one. */
export const RUNS = Number(process.env.RUNS ?? 21);
export const FEW_RUNS = Math.ceil(RUNS / 3);
const PATIENCE_MS = 600_000;

/** @template T @param {(run: number) => Promise<T>} make @returns {Promise<T[]>} one for each run */
export const forEachRun = (make) => Promise.all(Array.from({ length: RUNS }, (_, run) => make(run)));

/**
 * Asks until the answer is truthy. The pause grows with the wait, so asking adds little to time or CPU.
 * @template T @param {() => T | Promise<T>} ask @returns {Promise<Exclude<NonNullable<T>, false>>}
 */
export async function until(ask) {
  for (const start = performance.now(); ; await sleep((performance.now() - start) / 20)) {
    const answer = await ask();
    if (answer) return /** @type {Exclude<NonNullable<T>, false>} */ (answer);
    if (performance.now() - start > PATIENCE_MS) throw new Error(`this never came true: ${ask}`);
  }
}

/** @param {number | undefined} pid @returns {string[]} empty if the process has gone */
function threads(pid) {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** @param {number | undefined} pid @returns {number} the kernel's high-water marks of a process and its live children, in KiB */
function peakKiB(pid) {
  const own = Number(/^VmHWM:\s+(\d+)/m.exec(readProc(`${pid}/status`))?.[1] ?? 0);
  const children = threads(pid).flatMap((thread) => readProc(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return children.reduce((sum, child) => sum + peakKiB(Number(child)), own);
}

/** @param {number | undefined} pid */
function cpuTimes(pid) {
  const [user = 0, system = 0, childUser = 0, childSystem = 0] = readProc(`${pid}/stat`).split(" ").slice(13, 17).map(Number);
  return { own: (user + system) * TICK_MS, children: (childUser + childSystem) * TICK_MS };
}

/** @param {number} ms */
const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @param {string[]} cells */
const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export class Timer {
  #site;

  /** @param {import("./site.mjs").Site} site */
  constructor(site) {
    this.#site = site;
    print("Feature", "Interface", "Input", "Time", "CPU", "Peak MiB");
    print(...Array(6).fill("---"));
  }

  /**
   * The median time of one call, and its mean CPU.
   * @param {string} feature @param {Interface} via @param {string} input @param {(run: number) => Promise<unknown>} operation
   */
  async small(feature, via, input, operation, runs = RUNS) {
    const [times, cpu] = [/** @type {number[]} */ ([]), this.#cpuMs()];
    for (let run = 0; run < runs; run++) {
      const start = performance.now();
      await operation(run);
      times.push(performance.now() - start);
    }
    print(feature, via, input, duration(percentiles(times).p50), duration((this.#cpuMs() - cpu) / runs), "");
  }

  /**
   * One call's time, the CPU that it causes until the server is idle again, and the memory.
   * @template T @param {string} feature @param {Interface} via @param {string} input @param {() => Promise<T>} operation
   */
  async large(feature, via, input, operation) {
    await this.#idle();
    const server = this.#site.server?.pid;
    if (server) writeFileSync(`/proc/${server}/clear_refs`, "5"); // Resets its high-water mark.
    let peak = 0;
    const sample = () => (peak = Math.max(peak, peakKiB(via === "Command line" ? this.#site.command?.pid : server)));
    const [sampler, cpu, start] = [setInterval(sample, 20), this.#cpuMs(), performance.now()];
    const result = await operation().finally(() => clearInterval(sampler));
    const elapsed = performance.now() - start;
    await this.#idle();
    sample();
    print(feature, via, input, duration(elapsed), duration(this.#cpuMs() - cpu), peak ? String(Math.round(peak / 1024)) : "");
    return result;
  }

  /** Of the server, the children that it has waited for, and the commands that have ended. */
  #cpuMs() {
    const { children: commands } = cpuTimes(process.pid);
    const { own, children } = cpuTimes(this.#site.server?.pid);
    return commands + own + children;
  }

  async #idle() {
    for (let before = -Infinity; this.#site.server && this.#cpuMs() - before > TICK_MS; await sleep(150)) before = this.#cpuMs();
  }
}
