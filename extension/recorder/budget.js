// Keeps a recording's memory bounded. The task is what the person did last, so the oldest goes first.

export const MOST_REQUESTS = 2000;
const MOST_BODY_BYTES = 5 << 20;
const MOST_BYTES = 44 << 20;

/** @typedef {{ text?: string }} Kept Its text goes when the room is needed. */

export class Budget {
  /** @type {Map<Kept, number>} With their sizes, oldest first. */
  #kept = new Map();
  #bytes = 0;

  /**
   * @param {unknown} text
   * @returns {Kept}
   */
  keep(text) {
    if (typeof text !== "string" || text.includes("\0")) return {};
    const size = new TextEncoder().encode(text).length;
    if (size > MOST_BODY_BYTES) return {};
    const kept = { text };
    this.#kept.set(kept, size);
    this.#bytes += size;
    // Small bodies free little, and a token or an id may have come in one.
    for (const least of [64 << 10, 0]) {
      for (const [old, size] of this.#kept) {
        if (this.#bytes <= MOST_BYTES) return kept;
        if (size >= least && old !== kept) this.drop(old);
      }
    }
    return kept;
  }

  /** @param {(Kept | undefined)[]} all */
  drop(...all) {
    for (const kept of all) {
      if (!kept) continue;
      this.#bytes -= this.#kept.get(kept) ?? 0;
      this.#kept.delete(kept);
      delete kept.text;
    }
  }
}
