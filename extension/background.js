// The service worker: it takes the bridge's messages and hands each to its run.
// Start reading here, then run.js, which decides what may be sent.

import { attendAllowWindow } from "./approval.js";
import { attendBindWindow, isAboutBinding, takeBindMessage } from "./bind/offers.js";
import { giveUpDocuments, takeDocument } from "./documents.js";
import { connectToBridge, tryBridgeAgain } from "./native.js";
import { attendPopup, status } from "./overview.js";
import { attendRecordedPage } from "./recorder/session.js";
import { reloadIfOutdated } from "./reload.js";
import { Run } from "./run.js";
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

// Listening is what makes the browser start this worker: at launch, and when keeper.js calls.
chrome.runtime.onStartup.addListener(() => {});
chrome.runtime.onConnect.addListener((port) => {
  // A script in a site's tab has the site's origin.
  const page =
    port.sender?.origin === location.origin && URL.parse(port.sender.url ?? "")?.pathname;
  if (page === "/pages/popup.html") tryBridgeAgain();
  if (page === "/pages/allow.html") attendAllowWindow(port);
  else if (page === "/pages/teach.html") attendTeachWindow(port);
  else if (page === "/pages/bind.html") attendBindWindow(port);
  else if (page === "/pages/popup.html") attendPopup(port, obeySwitches);
  else if (!page && port.name === "recorder") attendRecordedPage(port);
  else if (page !== "/keeper.html") port.disconnect();
});

function obeySwitches() {
  runs.forEach((run) => run.obeySwitches());
  lessonObeySwitches();
}

function endAll() {
  for (const id of [...runs.keys()]) end(id, "browser_not_connected");
  endLessonsOfLostBridge();
  giveUpDocuments();
}

connectToBridge(receive, endAll);
