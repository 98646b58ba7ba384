// What the extension itself asks of the bridge about bindings. No socket message has a ticket.

import { isConnected, tellBridge } from "../native.js";

/** @import { BindAnswer } from "./messages.js" */
/** @typedef {BindAnswer & { reply: () => void }} Answer */

const PATIENCE_MS = 15_000;

/** @type {Map<string | null, (answer?: Answer) => void>} By ticket. */
const waiting = new Map();

/**
 * Gives nothing if the bridge does not answer.
 * @param {object} order
 * @returns {Promise<Answer | undefined>}
 */
export async function askBridge(order) {
  if (!isConnected()) return undefined;
  const ticket = crypto.randomUUID();
  const { promise, resolve } = Promise.withResolvers();
  const timer = setTimeout(resolve, PATIENCE_MS);
  waiting.set(ticket, resolve);
  tellBridge({ teach: { order, ticket } });
  const answer = await promise;
  clearTimeout(timer);
  waiting.delete(ticket);
  return answer;
}

/**
 * @param {string | null} ticket
 * @param {Answer} answer
 */
export function takeAnswer(ticket, answer) {
  waiting.get(ticket)?.(answer);
}

/**
 * An upgrade loads the extension afresh, which closes its windows.
 * @param {Promise<void>} until
 */
export async function holdUpgrades(until) {
  const [answer] = await Promise.all([askBridge({ keep_window: {} }), until]);
  answer?.reply();
}
