// The service worker: it takes the bridge's messages and hands each to its run.
// Start reading here, then run.js, which decides what may be sent.

import { attendAllowWindow } from "./approval.js";
import { attendBindWindow, isAboutBinding, takeBindMessage } from "./bind/offers.js";
import { BUILD } from "./build.js";
import { giveUpDocuments, takeDocument } from "./documents.js";
import { connectToBridge } from "./native.js";
import { attendPopup, status } from "./overview.js";
import { closeOwnTabs } from "./own-tabs.js";
import { attendRecordedPage } from "./recorder/session.js";
import { Run } from "./run.js";
import { loaded } from "./stored.js";
import { setIdleSeconds } from "./tabs.js";
import {
  attendTeachWindow,
  endLesson,
  endLessonsOfLostBridge,
  lessonObeySwitches,
  takeLessonMessage,
} from "./teach/lessons.js";
import { forgetTrust, setIndex } from "./trust.js";

/** @import { FromBridge, Signed, ToBridge } from "./messages.js" */

/** @type {Map<number, Run>} */
const runs = new Map();
/** @type {Signed[]} The bridge sends a recipe's text once. It is checked at every run all the same. */
const slots = [];

/**
 * @param {FromBridge} message
 * @param {(message: ToBridge) => void} send
 * @returns {unknown}
 */
function receive(message, send) {
  switch (message.type) {
    case "batch":
      return message.messages.forEach((one) => void receive(one, send));
    case "hello":
      setIdleSeconds(message.tab_idle_seconds);
      return reloadIfOutdated(message.build);
    case "index":
      return setIndex(message.signed);
    case "sources_changed":
      return forgetTrust();
    case "document":
      return takeDocument(message);
    case "begin": {
      end(message.run, "cancelled");
      const signed = (slots[message.slot] = message.signed ?? slots[message.slot]);
      return runs.set(message.run, new Run({ ...message, signed }, send));
    }
    case "fetch":
      return runs.get(message.run)?.fetch(message.request, message.step, message.holes);
    case "follow":
      return runs.get(message.run)?.follow(message.request, message.after);
    case "ask":
      return runs.get(message.run)?.ask(message.writes, message.demand);
    case "stop":
      return runs.get(message.run)?.stop();
    case "again":
      return runs.get(message.run)?.again(message.request);
    case "show_check":
      return runs.get(message.run)?.showCheck();
    case "warm":
      return runs.get(message.run)?.warm();
    case "lesson":
      if (isAboutBinding(message)) return takeBindMessage(message, send);
      return takeLessonMessage(message, send);
    case "end":
      endLesson(message.run);
      return end(message.run, message.error ?? null);
    case "status":
      return status().then((status) => send({ run: message.run, reply: { status } }));
  }
}

/**
 * @param {number} id
 * @param {string | null} error
 */
function end(id, error) {
  runs.get(id)?.end(error);
  runs.delete(id);
}

/**
 * After an upgrade the folder holds new code while the old code runs. One try is enough: if the
 * folder is another home's, reloading will never help.
 * @param {string} wanted
 */
async function reloadIfOutdated(wanted) {
  if (wanted === BUILD) return chrome.storage.local.remove("reloadedFor");
  if ((await chrome.storage.local.get("reloadedFor")).reloadedFor === wanted) return;
  await chrome.storage.local.set({ reloadedFor: wanted });
  // The browser is still setting this extension up when the bridge says hello.
  await Promise.all([closeOwnTabs(), keeper, activated()]);
  chrome.runtime.reload();
}

/** @returns {Promise<void>} */
function activated() {
  /** @type {ServiceWorker} */
  const worker = Reflect.get(self, "serviceWorker");
  return new Promise((resolve) => {
    const check = () => worker.state === "activated" && resolve();
    worker.addEventListener("statechange", check);
    check();
  });
}

// Listening is what makes the browser start this worker: at launch, and when keeper.js calls.
chrome.runtime.onStartup.addListener(() => {});
chrome.runtime.onConnect.addListener((port) => {
  // A script in a site's tab has the site's origin.
  const page =
    port.sender?.origin === location.origin && URL.parse(port.sender.url ?? "")?.pathname;
  if (page === "/pages/allow.html") attendAllowWindow(port);
  else if (page === "/pages/teach.html") attendTeachWindow(port);
  else if (page === "/pages/bind.html") attendBindWindow(port);
  else if (page === "/pages/popup.html") attendPopup(port, obeySwitches);
  else if (!page && port.name === "recorder") attendRecordedPage(port);
  else if (page !== "/keeper.html") port.disconnect();
});
const keeper = chrome.offscreen
  .createDocument({
    url: "keeper.html",
    reasons: ["WORKERS"],
    justification: "Starts the service worker again if the browser stops it.",
  })
  .catch(() => {}); // It is open already.

function obeySwitches() {
  runs.forEach((run) => run.obeySwitches());
  lessonObeySwitches();
}

function endAll() {
  for (const id of [...runs.keys()]) end(id, "browser_not_connected");
  endLessonsOfLostBridge();
  giveUpDocuments();
}

loaded.then(() => connectToBridge(receive, endAll));
