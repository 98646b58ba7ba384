// Gets a request that the gate has passed to a tab. A read may take several tries. A write is tried
// again only if it is known not to have left.

import { confirm, enter, strike } from "./journal.js";
import { setUnanswered } from "./recent.js";
import { TabLost, TokenMissing } from "./refusal.js";
import { refusalBySwitch } from "./switches.js";
import { withTab } from "./tabs.js";

/** @import { Admitted } from "./admission.js" */
/** @import { Answer, Draft, JournalEntry, Log, PageLog, Piece, RecentRun } from "./messages.js" */
/** @typedef {{ request: Log, page: PageLog, preflight: Log }} Logs */
/**
 * @typedef {object} Sender The run, as far as its courier knows it.
 * @property {Logs} logs
 * @property {RecentRun} record
 * @property {AbortSignal} signal
 * @property {() => void} checkMayWrite It throws if not.
 * @property {() => Promise<void>} readmit It throws if the recipe may no longer run.
 */

const MOST_TRIES = 4;

export class Courier {
  #site;
  #allowance;
  #run;
  /** @type {JournalEntry | undefined} */
  #unanswered;

  /**
   * @param {Admitted} admitted
   * @param {Sender} run
   */
  constructor({ site, allowance }, run) {
    this.#site = site;
    this.#allowance = allowance;
    this.#run = run;
  }

  /** Whether a write may have left, and has no answer. */
  get hasWriteOut() {
    return this.#unanswered !== undefined;
  }

  /**
   * Takes a tab that has all of the page's tokens, if there is one.
   * @param {Draft} draft
   * @param {(piece: Piece) => void} relay
   * @returns {Promise<Answer>}
   */
  async deliver(draft, relay) {
    const tokens = draft.tokens && { ...draft.tokens, insists: true };
    const answer = await this.#tryTabs({ ...draft, tokens }, relay).catch((error) => {
      if (error instanceof TokenMissing) return this.#tryTabs(draft, relay);
      throw error;
    });
    const headers = await this.#allowance.obey(answer);
    if (draft.fingerprints && this.#unanswered) {
      confirm(this.#unanswered, answer.status);
      this.#unanswered = undefined;
    }
    return { ...answer, headers };
  }

  /**
   * @param {Draft} draft
   * @param {(piece: Piece) => void} relay
   */
  async #tryTabs(draft, relay) {
    const { request, loggedUrl: url } = draft;
    const options = {
      signal: this.#run.signal,
      relay,
      leaving: () => this.#leave(draft),
      /** @type {(status: number | null, note: string) => void} */
      logFailure: (status, note) =>
        this.#run.logs.request({ method: request.method, url, status, size: null, note }),
      /** @param {number} status */
      logPreflight: (status) => {
        const note = "the browser's CORS preflight";
        this.#run.logs.preflight({ method: "OPTIONS", url, status, size: null, note });
      },
    };
    for (let tries = 1; ; tries++) {
      this.#run.signal.throwIfAborted();
      // Also now, since getting a tab may load a page.
      this.#check(draft);
      try {
        return await withTab(this.#site, this.#run.logs.page, (link) => {
          // A tab that is lost twice keeps reloading, so the next try takes another.
          return link.fetch(draft, { ...options, shunIfLost: tries > 1 });
        });
      } catch (error) {
        if (!(error instanceof TabLost) || this.hasWriteOut || tries === MOST_TRIES) throw error;
      }
    }
  }

  /** @param {Draft} draft */
  #check({ request, fingerprints }) {
    const refusal = refusalBySwitch([this.#site.origin, new URL(request.url).origin]);
    if (refusal) throw refusal;
    this.#allowance.checkPause();
    if (fingerprints) this.#run.checkMayWrite();
  }

  /**
   * The last checks. Gives what to call if the request then stays in the browser.
   * @param {Draft} draft
   */
  async #leave(draft) {
    if (draft.fingerprints) await this.#run.readmit();
    this.#check(draft);
    const giveBack = await this.#allowance.take();
    if (!draft.fingerprints) return giveBack;
    const write = { method: draft.request.method, url: draft.loggedUrl, status: null, size: null };
    const { record } = this.#run;
    const [entry] = await Promise.all([enter(draft.fingerprints), setUnanswered(record, write)]);
    this.#unanswered = entry;
    return () => {
      this.#unanswered = undefined;
      giveBack();
      strike(entry);
      setUnanswered(record, undefined);
    };
  }
}
