// What Linux tells of processes.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const QUIET_MS = 30;
const QUIET_SHARE_OF_A_CORE = 0.05;
const MOST_SETTLING_MS = 10_000;

/** Gives `otherwise` if the process or thread has ended meanwhile. */
function unlessGone(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return otherwise;
    throw error;
  }
}

/**
 * The text of one file, for each thread of a process.
 * @param {number} pid
 * @param {string} file
 * @returns {string[]}
 */
function ofEachThread(pid, file) {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`), []);
  const read = (thread) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8");
  return threads.flatMap((thread) => unlessGone(() => [read(thread)], []));
}

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);

/**
 * @param {number} pid
 * @returns {number[]} Its children, and theirs.
 */
export function descendants(pid) {
  const parentOf = (one) => {
    const stat = unlessGone(() => readFileSync(`/proc/${one}/stat`, "utf8"), "");
    // The program's name, in brackets, may hold spaces.
    return Number(stat.slice(stat.lastIndexOf(")")).split(" ")[2]);
  };
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(all.map((one) => [one, parentOf(one)]));
  const below = (parent) =>
    all.filter((one) => parents.get(one) === parent).flatMap((child) => [child, ...below(child)]);
  return below(pid);
}

/**
 * Waits until processes are at rest, so that one contender's after-effects,
 * such as a page that still renders, stay out of the next one's time.
 * @param {number[]} [pids] By default, all that this benchmark started.
 */
export async function settle(pids = descendants(process.pid)) {
  // A thread's time on a core, and its time waiting for one, in nanoseconds.
  const demand = (text) => sum(text.split(" ", 2).map(Number)) / 1e6;
  const busyMs = () => sum(pids.flatMap((pid) => ofEachThread(pid, "schedstat")).map(demand));
  const deadline = performance.now() + MOST_SETTLING_MS;
  for (let before = busyMs(); performance.now() < deadline;) {
    await sleep(QUIET_MS);
    const now = busyMs();
    // The sum falls when a thread ends.
    if (Math.abs(now - before) < QUIET_MS * QUIET_SHARE_OF_A_CORE) return;
    before = now;
  }
  console.error("A browser did not come to rest, which may slow the next. Is the machine loaded?");
}

/**
 * @param {number} pid
 * @param {string} field
 */
function statusMb(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** @param {number} pid */
export const residentMb = (pid) => statusMb(pid, "VmRSS");

/**
 * What is resident and no file's, so neither shared nor dropped when memory is short.
 * @param {number} pid
 */
export const ownMb = (pid) => statusMb(pid, "RssAnon");

/**
 * The most that a process has ever had resident.
 * @param {number} pid
 */
export const peakResidentMb = (pid) => statusMb(pid, "VmHWM");

/**
 * Makes the peak start again from what is resident now.
 * @param {number} pid
 */
export function forgetPeak(pid) {
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
}
