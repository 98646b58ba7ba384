// The service worker's end of the port to one tab, where in-tab.js makes the requests.

import { defineRedaction } from "./in-tab-redaction.js";
import { defineTokenTools } from "./in-tab-tokens.js";
import { serveInTab } from "./in-tab.js";
import { RESPONSE_BYTES } from "./limits.js";
import { Refusal, TabLost, TokenMissing } from "./refusal.js";
import { RequestWatch } from "./request-watch.js";
import { ALLOWED_HEADER } from "./request.js";
import { sleep, within } from "./wait.js";

/** @import { Answer, Draft, FromTab, HttpRequest, Piece, ToTab, TokenTrouble, Tokens } from "./messages.js" */

const INJECT_MS = 3000;
const READY_MS = 6000;
// A frozen tab gives no sign. It is asked only while it owes an answer.
const PING_MS = 1000;
const MOST_SILENT_PINGS = 3;
// The tab has only just answered, and a lost write is reported no sooner than this.
const WRITE_WITHIN_MS = 1000;
const SHUN_MS = 60_000;

/** @type {Set<number>} */
const shunned = new Set();

/** @param {number} tabId */
export function isShunned(tabId) {
  return shunned.has(tabId);
}

/** @param {number} tabId */
function shun(tabId) {
  shunned.add(tabId);
  setTimeout(() => shunned.delete(tabId), SHUN_MS);
}

export class TabLink {
  #port;
  #watch;
  #documentId;
  /** @type {Promise<unknown> | undefined} */
  #tokenTools;
  #closed = new AbortController();
  /** @type {PromiseWithResolvers<boolean>} */
  #ready = Promise.withResolvers();
  /** @type {Map<string, (reply: FromTab | undefined) => void>} By marker. */
  #waiting = new Map();
  /** @type {Map<string, (piece: Piece) => void>} By marker, for the requests that are out. */
  #relays = new Map();
  #silentPings = 0;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #pinger;

  /**
   * Gives nothing if the tab cannot be used: an error page, a sandboxed page, a frozen one.
   * @param {number} tabId
   * @param {string} origin
   */
  static async attach(tabId, origin) {
    const name = crypto.randomUUID();
    const injection = chrome.scripting
      .executeScript({
        target: { tabId },
        func: serveInTab,
        args: [name, origin],
        injectImmediately: true,
      })
      .catch(() => []);
    const results = await within(INJECT_MS, injection);
    if (!results) shun(tabId);
    if (!results?.[0]?.result) return undefined;
    const { documentId } = results[0];
    const link = new TabLink(tabId, documentId, origin, name);
    if (await within(READY_MS, link.#ready.promise)) return link;
    link.close();
  }

  /**
   * @param {number} tabId
   * @param {string} documentId
   * @param {string} origin
   * @param {string} name Of the port that in-tab.js waits for.
   */
  constructor(tabId, documentId, origin, name) {
    const port = chrome.tabs.connect(tabId, { name, documentId });
    this.tabId = tabId;
    this.#documentId = documentId;
    this.#port = port;
    this.#watch = new RequestWatch(tabId, origin);
    port.onMessage.addListener((/** @type {FromTab} */ message) => {
      this.#silentPings = 0;
      if (message.type === "ready") this.#ready.resolve(true);
      else if (message.type === "piece") this.#relays.get(message.marker)?.(message.piece);
      else if (message.marker) this.#waiting.get(message.marker)?.(message);
    });
    port.onDisconnect.addListener(() => {
      void chrome.runtime.lastError;
      this.close();
    });
    chrome.tabs.onUpdated.addListener(this.#closeIfAsleep);
  }

  /**
   * Sends one request, and follows no redirect.
   * @param {Draft} draft
   * @param {object} options
   * @param {AbortSignal} options.signal
   * @param {() => Promise<() => void>} options.leaving Gives what to call if the request stays.
   * @param {(status: number | null, note: string) => void} options.logFailure
   * @param {(status: number) => void} options.logPreflight
   * @param {(piece: Piece) => void} options.relay
   * @param {boolean} options.shunIfLost
   * @returns {Promise<Answer>}
   */
  async fetch(draft, { signal, leaving, logFailure, logPreflight, relay, shunIfLost }) {
    const { request, tokens } = draft;
    const [marker, isWrite] = [`wield-${crypto.randomUUID()}`, draft.fingerprints !== undefined];
    await Promise.all([this.#watch.cover(request.url), tokens && this.#injectTokenTools()]);
    // The tab may have frozen while the person read. Found out now, another tab can take over.
    if (isWrite && this.#isUsable(signal)) await this.#ask({ type: "ping", marker }, signal);
    const stayed = this.#isUsable(signal) ? await leaving() : undefined;
    if (!stayed || !this.#isUsable(signal)) {
      stayed?.();
      throw signal.reason ?? new TabLost();
    }

    let wasPreflightRefused = false;
    const seen = this.#watch.expect(marker, (status) => {
      wasPreflightRefused = status >= 300;
      logPreflight(status);
    });
    // A tab that thaws after it was given up must not send the request then.
    const notAfter = Date.now() + (isWrite ? WRITE_WITHIN_MS : PING_MS * MOST_SILENT_PINGS);
    this.#relays.set(marker, relay);
    const reply = await this.#ask(
      { type: "fetch", marker, request, tokens, notAfter, mostBytes: RESPONSE_BYTES },
      signal,
    );
    // The browser reports what `fetch` hid at about the same moment.
    const detail = reply?.type === "opaque" ? await within(1000, seen) : undefined;
    this.#watch.forget(marker);
    this.#relays.delete(marker);
    if (reply?.type === "late" || reply?.type === "unsent" || wasPreflightRefused) stayed();

    if (reply?.type === "answer") return withHiddenHeaders(reply.answer, seen);
    if (reply?.type === "unsent") throw tokenError(reply);
    if (typeof detail === "object") {
      if (!detail.target) return detail;
      const location = tokens ? await this.#redact(detail.target, tokens, signal) : detail.target;
      if (location) return { ...detail, headers: [["location", location]] };
    }
    if (reply?.type === "tooLarge") {
      const limit = `the limit of ${RESPONSE_BYTES >> 20} MB per response`;
      logFailure(reply.status, `cut off at ${limit}`);
      throw new Refusal("limit_exceeded", `The site's answer is over ${limit}. Ask for less.`);
    }
    if (signal.aborted) {
      logFailure(null, "no answer before the run ended");
      throw signal.reason;
    }
    const isLost = typeof detail === "object" || detail === "net::ERR_ABORTED";
    if (reply?.type !== "opaque" || isLost || this.#closed.signal.aborted) {
      if (reply?.type !== "late") logFailure(null, "may have been sent; the tab went away");
      if (shunIfLost) shun(this.tabId);
      if (!reply) this.close();
      if (!reply && isWrite) await sleep(notAfter - Date.now());
      throw new TabLost();
    }
    logFailure(null, detail ?? "failed");
    throw networkError(request, detail);
  }

  get isBusy() {
    return this.#relays.size > 0;
  }

  close() {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    this.#port.disconnect();
    this.#watch.stop();
    chrome.tabs.onUpdated.removeListener(this.#closeIfAsleep);
    this.#ready.resolve(false);
    for (const settle of this.#waiting.values()) settle(undefined);
  }

  /** @param {() => void} callback */
  whenClosed(callback) {
    if (this.#closed.signal.aborted) callback();
    else this.#closed.signal.addEventListener("abort", callback);
  }

  /** @param {AbortSignal} signal */
  #isUsable(signal) {
    return !this.#closed.signal.aborted && !signal.aborted;
  }

  #injectTokenTools() {
    const inject = async () => {
      const target = { tabId: this.tabId, documentIds: [this.#documentId] };
      const where = { target, injectImmediately: true };
      const args = /** @type {[string]} */ ([ALLOWED_HEADER.source]);
      const both = Promise.all([
        chrome.scripting.executeScript({ ...where, func: defineTokenTools, args }),
        chrome.scripting.executeScript({ ...where, func: defineRedaction }),
      ]).catch(() => undefined);
      if (!(await within(INJECT_MS, both))) this.close();
    };
    return (this.#tokenTools ??= inject());
  }

  /**
   * Only the tab knows the values. Gives nothing if it is gone.
   * @param {string} text
   * @param {Tokens} tokens
   * @param {AbortSignal} signal
   */
  async #redact(text, tokens, signal) {
    const marker = crypto.randomUUID();
    const reply = await this.#ask({ type: "redact", marker, text, tokens }, signal);
    return reply?.type === "redacted" ? reply.text : undefined;
  }

  /**
   * Gives nothing if the tab or the run ends first.
   * @param {ToTab & { marker: string }} order
   * @param {AbortSignal} signal
   * @returns {Promise<FromTab | undefined>}
   */
  #ask(order, signal) {
    const { marker } = order;
    return new Promise((resolve) => {
      const abort = () => {
        this.#post({ type: "abort", marker });
        settle(undefined);
      };
      /** @param {FromTab | undefined} reply */
      const settle = (reply) => {
        signal.removeEventListener("abort", abort);
        this.#waiting.delete(marker);
        if (this.#waiting.size === 0) clearInterval(this.#pinger);
        resolve(reply);
      };
      if (this.#waiting.size === 0) this.#pinger = setInterval(() => this.#ping(), PING_MS);
      this.#waiting.set(marker, settle);
      signal.addEventListener("abort", abort);
      this.#post(order);
    });
  }

  #ping() {
    if (++this.#silentPings <= MOST_SILENT_PINGS) return this.#post({ type: "ping" });
    shun(this.tabId);
    this.close();
  }

  /** @param {ToTab} message */
  #post(message) {
    try {
      this.#port.postMessage(message);
    } catch {
      this.close();
    }
  }

  /** @type {Parameters<typeof chrome.tabs.onUpdated.addListener>[0]} */
  #closeIfAsleep = (id, change) => {
    if (id === this.tabId && (change.frozen || change.discarded)) this.close();
  };
}

/**
 * CORS hides another origin's push-back from `fetch`. The browser has reported it by now.
 * @param {Answer} answer
 * @param {Promise<Answer | string>} seen
 */
async function withHiddenHeaders(answer, seen) {
  const detail = answer.status === 200 ? undefined : await Promise.race([seen, undefined]);
  if (typeof detail !== "object") return answer;
  return { ...answer, headers: [...new Map([...detail.headers, ...answer.headers])] };
}

/** @param {TokenTrouble} reply */
function tokenError({ token, trouble }) {
  if (trouble === "missing") return new TokenMissing();
  const cause =
    trouble === "ambiguous"
      ? "matches more than one name in the page"
      : "has a value that cannot stand in the request";
  const advice =
    "The person can clear the site's data and log in again, or the recipe needs mending.";
  return new Refusal("site_changed", `The token \`${token}\` ${cause}. ${advice}`);
}

/**
 * @param {HttpRequest} request
 * @param {string | undefined} cause
 */
function networkError(request, cause = "net::ERR_FAILED") {
  const advice =
    cause === "net::ERR_FAILED"
      ? "If that is not the tab's own origin, its CORS rules may not allow this request."
      : "Check that the site works in the browser, and try again.";
  const { origin } = new URL(request.url);
  return new Refusal("network_error", `The request to ${origin} failed (${cause}). ${advice}`);
}
