// There is one teaching window, however many ask for it.

import { tellBridge } from "../native.js";
import { Refusal } from "../refusal.js";
import { originOf } from "../urls.js";
import { Lesson } from "./lesson.js";

/** @import { ToBridge } from "../messages.js" */
/** @import { LessonMessage } from "./messages.js" */

/** @type {Map<number, Lesson>} Until the bridge ends them. */
const lessons = new Map();
/** @type {Lesson | undefined} The last one with a window, which may outlast it. */
let shown;
/** Marks the lessons that the popup asked for. No agent can give one. */
const TICKET = crypto.randomUUID();
/** @type {number | undefined} The one for which the popup last asked. */
let wishedTabId;

/**
 * @param {LessonMessage} message
 * @param {(message: ToBridge) => void} send
 */
export function takeLessonMessage(message, send) {
  const known = lessons.get(message.run);
  if (known) return known.take(message.view);
  const tabId = message.ticket === TICKET ? wishedTabId : undefined;
  const lesson = new Lesson(message, send, tabId);
  lessons.set(message.run, lesson);
  if (isTeaching()) {
    const cause = "Wield's teaching window is open already, for another task.";
    return lesson.fail(new Refusal("limit_exceeded", `${cause} The person finishes that first.`));
  }
  lesson.take(message.view);
  if (!lesson.window) return;
  shown?.window?.close();
  shown = lesson;
}

export function isTeaching() {
  return shown?.isOver === false;
}

/** @param {number} id */
export function endLesson(id) {
  lessons.get(id)?.end(false);
  lessons.delete(id);
}

export function endLessonsOfLostBridge() {
  lessons.forEach((lesson) => lesson.end(true));
  lessons.clear();
}

export function lessonObeySwitches() {
  shown?.obeySwitches();
}

/** @param {chrome.runtime.Port} port */
export function attendTeachWindow(port) {
  if (shown?.window) shown.window.attend(port);
  else port.disconnect();
}

/** The tab in front, if it shows a website. */
export async function teachableTab() {
  const last = chrome.windows.getLastFocused({ populate: true, windowTypes: ["normal"] });
  const tab = (await last.catch(() => undefined))?.tabs?.find(({ active }) => active);
  return originOf(tab?.url) ? tab : undefined;
}

/** For the popup's button. */
export async function teachInFront() {
  if (isTeaching()) return shown?.window?.bringToFront();
  const tab = await teachableTab();
  if (!tab) return;
  wishedTabId = tab.id;
  tellBridge({ teach: { order: { teach: { url: tab.url } }, ticket: TICKET } });
}
