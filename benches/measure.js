import { readFileSync, writeFileSync } from "node:fs";

/**
 * Takes turns, in an order that rotates, so that a change in the machine's load hits all alike.
 * @param {Record<string, () => Promise<number>>} contenders Each gives the milliseconds it took.
 * @param {{ rounds: number, warmUp: number }} options
 * @returns {Promise<Record<string, { median: number, p95: number }>>}
 */
export async function interleave(contenders, { rounds, warmUp }) {
  const names = Object.keys(contenders);
  /** @type {number[][]} */
  const times = names.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const which = (round + turn) % names.length;
      const ms = await contenders[names[which]]();
      if (round >= warmUp) times[which].push(ms);
    }
  }
  const summaries = times.map((each) => {
    each.sort((a, b) => a - b);
    return { median: each[Math.floor(rounds * 0.5)], p95: each[Math.floor(rounds * 0.95)] };
  });
  return Object.fromEntries(names.map((name, which) => [name, summaries[which]]));
}

/**
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<[number, T]>} The milliseconds that it took, and its result.
 */
export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

/**
 * The most that a process has ever had resident, in MB. Linux only.
 * @param {number} pid
 */
export function peakResidentMb(pid) {
  const [, kib] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
  return (Number(kib) * 1024) / 1e6;
}

/**
 * Makes the peak start again from what is resident now.
 * @param {number} pid
 */
export function forgetPeak(pid) {
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
}
