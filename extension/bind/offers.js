// When a window to bind an instance opens: one for each site, however often an agent asks.

import { stored } from "../stored.js";
import { Binding } from "./binding.js";
import { askBridge, takeAnswer } from "./orders.js";

/** @import { ToBridge } from "../messages.js" */
/** @import { LessonMessage } from "../teach/messages.js" */
/** @import { BindMessage, Offered, Question } from "./messages.js" */

/** How long a site that the person has declined is not asked about. */
const QUIET_MS = 30 * 60_000;
/** An agent's retry brings an open window to the front no more often. */
const RAISE_EVERY_MS = 5 * 60_000;
/** Open or lately declined. Else an agent could go through one site after another. */
const MOST_UNANSWERED = 3;

/** @type {Set<Binding>} */
const open = new Set();
/** @type {Map<string | undefined, number>} When, by site. */
const declined = new Map();

/**
 * @param {LessonMessage | BindMessage} message
 * @returns {message is BindMessage}
 */
export function isAboutBinding(message) {
  return message.view.stage.startsWith("bind_");
}

/**
 * @param {BindMessage} message
 * @param {(message: ToBridge) => void} send
 */
export function takeBindMessage({ run, agent, ticket, view }, send) {
  if (view.stage === "bind_answer") return takeAnswer(ticket, view);
  const outcome = offer({ agent, software: [view.software], name: view.name });
  send({ run, reply: { lesson: { outcome } } });
}

/** For the popup's button. It also finds a window that has gone behind another. */
export async function bindFromPopup() {
  const software = (await askBridge({ list_software: {} }))?.software ?? [];
  const asking = [...open].find(({ isSaved }) => !isSaved);
  if (asking) await asking.window.bringToFront();
  else ask({ agent: null, software, name: "default" });
}

/** @param {chrome.runtime.Port} port */
export function attendBindWindow(port) {
  const binding = [...open].find(({ window }) => window.url === port.sender?.url);
  if (binding) binding.window.attend(port);
  else port.disconnect();
}

/**
 * @param {Question} question
 * @returns {Offered}
 */
function offer(question) {
  const [{ id }] = question.software;
  if (stored.paused) return "paused";
  const asking = [...open].filter(({ isSaved }) => !isSaved);
  const same = asking.find(({ site }) => site === id);
  if (same) {
    if (Date.now() - same.raisedAt >= RAISE_EVERY_MS) {
      same.raisedAt = Date.now();
      same.window.bringToFront();
    }
    return "open";
  }
  for (const [site, time] of declined) if (Date.now() - time >= QUIET_MS) declined.delete(site);
  if (declined.has(id)) return "declined";
  if (asking.length + declined.size >= MOST_UNANSWERED) return "too_many";
  ask(question);
  return "opened";
}

/** @param {Question} question */
function ask(question) {
  for (const { isSaved, window } of open) if (isSaved) window.close();
  const binding = new Binding(question, () => {
    open.delete(binding);
    if (binding.isAnswered) declined.delete(binding.site);
    else if (question.agent !== null) declined.set(binding.site, Date.now());
  });
  open.add(binding);
  binding.window.id.then((id) => id ?? open.delete(binding));
}
