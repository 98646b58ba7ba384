// The one connection to the bridge, made again whenever it ends.

import { BUILD } from "./build.js";
import { keeperStarted, stopKeeper } from "./keeping.js";
import { lastReloadTarget } from "./reload.js";
import { loaded, stored } from "./stored.js";

/** @import { FromBridge, ToBridge } from "./messages.js" */

const HOST = "run.wield.bridge";
const PROTOCOL = 5;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 5000;
// Time enough to finish setting Wield up. After that, only the person's own doing brings a try.
const GIVE_UP_AFTER_MS = 10 * 60_000;

/** @type {ToBridge[]} Log lines that a bridge which is gone had no note of. */
const unlogged = [];
/** @type {((message: ToBridge) => void) | undefined} */
let sendToLiveBridge;
/** @type {(() => void) | undefined} Set while no timer will try again. */
let resume;

export function isConnected() {
  return sendToLiveBridge !== undefined;
}

/** @param {ToBridge} message It belongs to no run. */
export function tellBridge(message) {
  sendToLiveBridge?.(message);
}

/** Does nothing unless the extension has given up on the bridge. */
export function tryBridgeAgain() {
  const connect = resume;
  resume = undefined;
  connect?.();
}

/**
 * @param {(message: FromBridge, send: (message: ToBridge) => void) => void} receive
 * @param {() => void} disconnected
 * @param {number} retryMs
 */
export async function connectToBridge(receive, disconnected, retryMs = FIRST_RETRY_MS) {
  const [reloadedFor, lostAt] = await Promise.all([lastReloadTarget(), timeOfLoss(), loaded]);
  if (!isLongAgo(lostAt)) keeperStarted();
  const port = chrome.runtime.connectNative(HOST);
  const openedAt = Date.now();
  let wasUsed = false;
  let chunks = "";

  // Bound to this port, so that a late reply never reaches the next bridge's run of that number.
  /** @param {ToBridge} message */
  const send = (message) => {
    try {
      port.postMessage(message);
    } catch {
      if (!message.isUnasked) return;
      if (sendToLiveBridge && sendToLiveBridge !== send) sendToLiveBridge(message);
      else unlogged.push(message);
    }
  };

  port.onMessage.addListener((message) => {
    if (message.type === "hello") {
      sendToLiveBridge = send;
      keeperStarted();
      unlogged.splice(0).forEach(send);
    } else wasUsed = true;
    if (message.type !== "chunk") return receive(message, send);
    chunks += message.text;
    if (!message.last) return;
    const whole = JSON.parse(chunks);
    chunks = "";
    receive(whole, send);
  });

  port.onDisconnect.addListener(async () => {
    const cause = chrome.runtime.lastError?.message;
    sendToLiveBridge = undefined;
    disconnected();
    // Only a bridge that never gets going is tried less and less often.
    const gotGoing = wasUsed || Date.now() - openedAt > 1000;
    if (gotGoing || !lostAt) await chrome.storage.session.set({ bridgeLostAt: Date.now() });
    else if (isLongAgo(lostAt)) {
      await stopKeeper();
      resume = () => connectToBridge(receive, disconnected);
      return;
    }
    const delay = gotGoing ? FIRST_RETRY_MS : retryMs;
    if (delay < LAST_RETRY_MS) console.info("Wield's bridge is gone:", cause);
    const next = Math.min(delay * 2, LAST_RETRY_MS);
    setTimeout(() => connectToBridge(receive, disconnected, next), delay);
  });

  port.postMessage({
    protocol: PROTOCOL,
    browser: browserName(),
    profile: stored.profile,
    build: BUILD,
    reloaded_for: reloadedFor,
  });
}

/** It outlives the service worker, which sleeps once the extension has given up. */
async function timeOfLoss() {
  return Number((await chrome.storage.session.get("bridgeLostAt")).bridgeLostAt ?? 0);
}

/** @param {number} lostAt */
function isLongAgo(lostAt) {
  return lostAt > 0 && Date.now() - lostAt > GIVE_UP_AFTER_MS;
}

function browserName() {
  /** @type {{ brand: string, version: string }[]} */
  const brands = Reflect.get(navigator, "userAgentData")?.brands ?? [];
  const real = brands.filter(({ brand }) => !/not.a.brand/i.test(brand));
  const named = real.find(({ brand }) => brand !== "Chromium") ?? real[0];
  return named ? `${named.brand} ${named.version}` : "Chromium";
}

chrome.windows.onFocusChanged.addListener(tryBridgeAgain);
chrome.tabs.onActivated.addListener(tryBridgeAgain);
