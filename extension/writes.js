// Holds a run to the writes that the person was shown: the same requests, in that order, each once.

import { askPerson } from "./approval.js";
import { Refusal } from "./refusal.js";
import { hash } from "./signature.js";

/** @import { Admitted } from "./admission.js" */
/** @import { Exchange, ShownWrite, WriteToAllow } from "./messages.js" */
/**
 * @typedef {object} Planned
 * @property {number} position Of its step.
 * @property {string[]} open The holes that are shown as placeholders.
 * @property {ShownWrite} shown
 * @property {string[]} fingerprints
 */

// Without one of these, an expression cannot reach a step's answer.
const MAY_READ_A_STEP = /\bsteps\b|[@*]/;

export class Writes {
  #admitted;
  #hasAsked = false;
  /** @type {Planned[]} It stays empty unless the person allows. */
  #allowed = [];

  /** @param {Admitted} admitted */
  constructor(admitted) {
    this.#admitted = admitted;
  }

  /**
   * Completes if the person allows them, and else throws.
   * @param {WriteToAllow[]} writes
   * @param {{ agent: string, sent: Exchange[], signal: AbortSignal }} run
   */
  async ask(writes, { agent, sent, signal }) {
    if (this.#hasAsked || writes.length === 0) throw refuse("a run asks once, for all its writes");
    this.#hasAsked = true;
    const plan = await Promise.all(writes.map((write, number) => this.#plan(write, number)));
    const { recipe, site, signer, drafter } = this.#admitted;
    const later = recipe.steps.slice(plan[0].position).filter((step) => !step.write);
    const question = {
      site: { name: recipe.site.name, url: site.url },
      recipe: { id: recipe.id, version: recipe.version, task: recipe.task },
      agent,
      signer,
      writes: plan.map(({ shown }) => shown),
      marks: drafter.marks(),
      reads: sent.map(({ method, url, status }) => ({ method, url, status })),
      laterReads: later.map(({ request }) => ({ method: request.method, url: request.url })),
    };
    const fingerprints = plan.map((write) => write.fingerprints);
    await askPerson(question, fingerprints, signal);
    this.#allowed = plan;
  }

  /**
   * Uses up the next allowed write, if these values make the very request that was shown for it.
   * @param {number} position
   * @param {string} holes
   * @returns {string[]} Its fingerprints.
   */
  take(position, holes) {
    const next = this.#allowed.shift();
    if (!next) throw refuse("the person has not allowed it");
    const request =
      next.position === position && this.#admitted.drafter.preview(position, holes, next.open);
    if (JSON.stringify(request) !== JSON.stringify(next.shown.request)) {
      throw refuse("it is not the one that the person was shown");
    }
    return next.fingerprints;
  }

  /**
   * @param {WriteToAllow} write
   * @param {number} number
   * @returns {Promise<Planned>}
   */
  async #plan({ step, summary, holes, placeholders, intent }, number) {
    const { recipe, site, drafter } = this.#admitted;
    const position = recipe.steps.findIndex(({ id, write }) => id === step && write === true);
    if (position < 0) throw refuse("the recipe has no such write");
    const open = placeholders.map(({ hole }) => hole);
    if (open.some((hole) => number === 0 || !MAY_READ_A_STEP.test(hole))) {
      throw refuse("a value that is known already would have been hidden from the person");
    }
    const request = drafter.preview(position, holes, open);
    const shown = { summary, request, bodyKind: drafter.bodyKindOf(position), placeholders };
    const likenesses = [
      drafter.withoutSecret(JSON.stringify(request)),
      site.url + recipe.id + intent,
    ];
    return { position, open, shown, fingerprints: await Promise.all(likenesses.map(hash)) };
  }
}

/** @param {string} why */
export function refuse(why) {
  return new Refusal("write_denied", `The extension refused a write, since ${why}.`);
}
