// Asks the bridge for a source's cached documents. What it hands over is only a claim.

import { isConnected, tellBridge } from "./native.js";
import { within } from "./wait.js";

/** @import { DocumentName, Signed } from "./messages.js" */

const ANSWER_MS = 15_000;
/** No key vouches for it. */
const MISSING = { body: "", signature: "" };

/** @type {Map<number, (signed: Signed) => void>} */
const awaited = new Map();
let lastAsk = 0;

/**
 * @param {string} source
 * @param {DocumentName} document
 * @returns {Promise<Signed>}
 */
export async function cachedDocument(source, document) {
  if (!isConnected()) return MISSING;
  const ask = ++lastAsk;
  const answer = new Promise((resolve) => awaited.set(ask, resolve));
  tellBridge({ wants: { ask, source, document } });
  const signed = await within(ANSWER_MS, answer);
  awaited.delete(ask);
  return signed ?? MISSING;
}

/** @param {{ ask: number, signed: Signed }} answer */
export function takeDocument({ ask, signed }) {
  awaited.get(ask)?.(signed);
}

/** So that the next bridge's runs do not wait for this one's answers. */
export function giveUpDocuments() {
  awaited.forEach((resolve) => resolve(MISSING));
}
