// The person's leave to run one draft at an address that need not be bound. Only a press in the
// teaching window makes one.

import { Refusal } from "../refusal.js";

/** @import { Begin, Instance } from "../messages.js" */

/** @type {Map<number, Grant>} By lesson. */
const grants = new Map();

export class Grant {
  #text;
  #runs;
  #begun = 0;
  #passed = 0;
  #withdrawn = new AbortController();
  withdrawn = this.#withdrawn.signal;

  /**
   * @param {number} lesson
   * @param {{ text: string, instance: Instance | null }} draft As the window showed it.
   * @param {number} runs
   */
  constructor(lesson, { text, instance }, runs) {
    this.#text = text;
    this.#runs = runs;
    this.instance = instance;
    grants.set(lesson, this);
    this.withdrawn.addEventListener("abort", () => grants.delete(lesson));
  }

  /**
   * Uses up one run, or throws.
   * @param {Begin} begin
   */
  static for({ lesson, signed }) {
    const grant = grants.get(lesson ?? NaN);
    if (!grant || grant.#text !== signed.body || grant.#begun >= grant.#runs) {
      const cause = "The person has not asked in the teaching window for this draft to be tried.";
      throw new Refusal("recipe_unsigned", `${cause} Nothing was sent.`);
    }
    grant.#begun++;
    return grant;
  }

  notePassed() {
    this.#passed++;
  }

  get hasPassed() {
    return this.#passed === this.#runs;
  }

  withdraw() {
    this.#withdrawn.abort();
  }
}
