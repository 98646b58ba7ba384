// When a window to bind an instance opens: one for each site, however often an agent asks.

import { save, stored } from "../stored.js";
import { Binding } from "./binding.js";
import { askBridge, holdUpgrades, takeAnswer } from "./orders.js";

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
  /** @param {Offered} [outcome] */
  const reply = (outcome) => send({ run, reply: { lesson: { outcome } } });
  if (view.stage === "bind_answer") takeAnswer(ticket, { ...view, reply });
  else reply(offer({ agent, software: [view.software], name: view.name }));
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
    return same.name === question.name ? "open" : "open_for_another";
  }
  // The clock may also have been set back.
  const declined = stored.declined.filter(({ at }) => Math.abs(Date.now() - at) < QUIET_MS);
  stored.declined = declined;
  if (declined.some(({ site }) => site === id)) return "declined";
  if (asking.length + declined.length >= MOST_UNANSWERED) return "too_many";
  ask(question);
  return "opened";
}

/** @param {Question} question */
function ask(question) {
  for (const { isSaved, window } of open) if (isSaved) window.close();
  const binding = new Binding(question, () => {
    open.delete(binding);
    const { site, isAnswered } = binding;
    if (!site || (!isAnswered && question.agent === null)) return;
    stored.declined = stored.declined.filter((one) => one.site !== site);
    if (!isAnswered) stored.declined.push({ site, at: Date.now() });
    save("declined");
  });
  open.add(binding);
  holdUpgrades(binding.settled);
  binding.window.id.then((id) => id ?? open.delete(binding));
}
