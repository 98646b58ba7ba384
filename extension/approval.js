// The Allow window's queue. The one way to a yes is a message from the page that this file opened.

import { journalEvents, lastLike } from "./journal.js";
import { PERSON_MS } from "./limits.js";
import { Refusal } from "./refusal.js";
import { stored } from "./stored.js";
import { focusWindow, openWindow } from "./windows.js";

/** @import { FromAllowWindow, Question, ToAllowWindow } from "./messages.js" */
/**
 * @typedef {object} Waiting
 * @property {Question} question
 * @property {string[][]} fingerprints Of each write.
 * @property {(verdict: Verdict) => void} settle
 * @property {number} askedAt
 * @property {string} url Of its page. Nobody else knows the fragment.
 * @property {Promise<number | undefined>} [windowId]
 * @property {chrome.runtime.Port} [port]
 */
/** @typedef {keyof typeof REFUSALS | "allowed"} Verdict */

const SILENCE_MS = 120_000;
const MOST_WAITING = 16;
const SIZE = { width: 600, height: 680 };
const NOT_AGAIN = "Do not ask again unless they want it.";
const REFUSALS = {
  denied: `The person denied the write. Nothing was changed. ${NOT_AGAIN}`,
  closed: `The person closed the Allow window, which denies. Nothing was changed. ${NOT_AGAIN}`,
  silence:
    "The Allow window got no answer in time (two minutes of silence, or ten in all), which denies. " +
    "Nothing was changed. Ask the person to watch their browser, and then run this again.",
  withdrawn: "The run ended before the person answered. Nothing was changed.",
  crowded: `${MOST_WAITING} runs are waiting for the person already. Let them answer those first.`,
  unopened: "The browser could not open the Allow window. Nothing was changed. Restart it.",
};

/** @type {Waiting[]} Only the first has a window. */
const queue = [];
let lastInputAt = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** Fires `change`. */
export const queueEvents = new EventTarget();

export function waitingCount() {
  return queue.length;
}

/**
 * Completes if the person allows, and else throws.
 * @param {Question} question
 * @param {string[][]} fingerprints
 * @param {AbortSignal} signal
 */
export async function askPerson(question, fingerprints, signal) {
  signal.throwIfAborted();
  /** @type {Verdict} */
  const verdict = await new Promise((settle) => {
    if (queue.length >= MOST_WAITING) return settle("crowded");
    const url = chrome.runtime.getURL(`pages/allow.html#${crypto.randomUUID()}`);
    const waiting = { question, fingerprints, settle, askedAt: Date.now(), url };
    signal.addEventListener("abort", () => decide([waiting], "withdrawn"));
    queue.push(waiting);
    refresh();
  });
  if (verdict !== "allowed") throw new Refusal("write_denied", REFUSALS[verdict]);
}

export async function bringWindowToFront() {
  await focusWindow(await queue[0]?.windowId);
}

/**
 * Takes the port if it comes from the window that is open now, and else hangs up.
 * @param {chrome.runtime.Port} port
 */
export async function attendAllowWindow(port) {
  const [shown, { sender }] = [queue[0], port];
  let isOpen = true;
  port.onDisconnect.addListener(() => {
    isOpen = false;
    if (shown?.port === port) decide([shown], "closed");
  });
  const windowId = await shown?.windowId;
  const isOurs = sender?.url === shown?.url && sender?.tab?.windowId === windowId;
  if (!isOpen || !shown || !isOurs || shown !== queue[0] || shown.port) return port.disconnect();
  shown.port = port;
  port.onMessage.addListener((/** @type {FromAllowWindow} */ message) => {
    // Timers stand still while the computer sleeps.
    denyExpired();
    if (shown !== queue[0]) return;
    lastInputAt = Date.now();
    if (message === "allow") decide([shown], "allowed");
    else if (message === "deny") decide([shown], "denied");
    else if (message === "denyAll") decide([...queue], "denied");
    else refresh();
  });
  tell(shown, { type: "question", question: shown.question, profile: stored.profile });
  refresh();
}

/**
 * @param {Waiting[]} runs
 * @param {Verdict} verdict
 */
function decide(runs, verdict) {
  for (const waiting of runs.filter((one) => queue.includes(one))) {
    queue.splice(queue.indexOf(waiting), 1);
    waiting.settle(verdict);
    waiting.windowId?.then((id) => chrome.windows.remove(Number(id))).catch(() => {});
  }
  refresh();
}

/** @param {Waiting} waiting */
function deadlineOf({ askedAt }) {
  return Math.min(Math.max(askedAt, lastInputAt) + SILENCE_MS, askedAt + PERSON_MS);
}

function denyExpired() {
  const expired = queue.filter((waiting) => deadlineOf(waiting) <= Date.now());
  decide(expired, "silence");
}

function refresh() {
  clearTimeout(timer);
  queueEvents.dispatchEvent(new Event("change"));
  const [first] = queue;
  if (!first) return;
  const deadline = deadlineOf(first);
  timer = setTimeout(denyExpired, deadline - Date.now());
  first.windowId ??= openWindow(first.url, SIZE).catch(() => void decide([first], "unopened"));
  const repeats = first.fingerprints.map((prints) => lastLike(prints) ?? null);
  tell(first, { type: "news", deadline, repeats, behind: queue.length - 1 });
}

/**
 * @param {Waiting} waiting
 * @param {ToAllowWindow} message
 */
function tell({ port }, message) {
  try {
    port?.postMessage(message);
  } catch {
    // Its `onDisconnect` follows.
  }
}

// The page may never have connected.
chrome.windows.onRemoved.addListener(async (id) => {
  const [shown] = queue;
  if (shown && id === (await shown.windowId)) decide([shown], "closed");
});
journalEvents.addEventListener("change", refresh);
