import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import os from "node:os";

/** @typedef {{ median: number, p95: number }} Summary In milliseconds. */

/**
 * Takes turns, so that a change in the machine's load hits all alike. Each round has an order of
 * its own, so that none always follows the same other. `WIELD_BENCH_ROUNDS` makes a short trial.
 * @param {Record<string, () => Promise<number>>} contenders Each gives the milliseconds it took.
 * @param {object} options
 * @param {number} options.rounds
 * @param {number} options.warmUp Rounds that are not counted.
 * @param {() => Promise<unknown>} [options.beforeEach]
 * @param {(name: string) => number} [options.turns] How many it has in a round, if not one.
 * @returns {Promise<Record<string, Summary>>}
 */
export async function interleave(contenders, { rounds, warmUp, beforeEach, turns = () => 1 }) {
  if (process.env.WIELD_BENCH_ROUNDS) {
    rounds = Number(process.env.WIELD_BENCH_ROUNDS);
    assert.ok(Number.isInteger(rounds) && rounds > 0, "WIELD_BENCH_ROUNDS has to be 1 or more");
    warmUp = Math.min(warmUp, rounds);
  }
  const names = Object.keys(contenders);
  /** @type {Record<string, number[]>} */
  const times = Object.fromEntries(names.map((name) => [name, []]));
  const queue = names.flatMap((name) => Array(turns(name)).fill(name));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const name of shuffled(queue, round)) {
      await beforeEach?.();
      const ms = await contenders[name]();
      if (round >= warmUp) times[name].push(ms);
    }
  }
  return Object.fromEntries(names.map((name) => [name, summarise(times[name])]));
}

/**
 * @param {string[]} names
 * @param {number} seed
 */
function shuffled(names, seed) {
  const lot = (at) => createHash("sha256").update(`${seed} ${at}`).digest().readUInt32BE();
  const order = [...names.keys()].sort((a, b) => lot(a) - lot(b));
  return order.map((at) => names[at]);
}

/**
 * @param {number[]} times
 * @returns {Summary}
 */
function summarise(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => sorted[Math.floor(sorted.length * share)];
  return { median: at(0.5), p95: at(0.95) };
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

/** @param {Summary} summary */
export const shown = ({ median, p95 }) => `${median.toFixed(1)} ms (p95 ${p95.toFixed(1)})`;

/**
 * A row's value, as the ratio of two medians, and its verdict if it may be `most` at most.
 * @param {Summary} ours
 * @param {Summary} other
 * @param {number} [most]
 */
export function against(ours, other, most) {
  const factor = ours.median / other.median;
  const verdict = most && { target: `at most ${most}`, met: factor <= most };
  return { value: `${factor.toFixed(2)} times`, ...verdict };
}

export const machine = () => `${os.availableParallelism()} cores, ${os.cpus()[0].model}`;

export const ROWS_HEAD = "| Measure | Value | Target |\n|---|---|---|";

/** @param {import("./main.js").Row} row */
export function rowLine({ measure, value, target, met }) {
  return `| ${measure} | ${value} | ${target ? `${target}: ${met ? "met" : "MISSED"}` : ""} |`;
}
