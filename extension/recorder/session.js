// One recording of one tab. Before it and after it, no script is registered and nothing listens.

import { Refusal } from "../refusal.js";
import { originOf } from "../urls.js";
import { sleep } from "../wait.js";
import { assemble } from "./assemble.js";
import { Budget } from "./budget.js";
import { Reports } from "./reports.js";
import { Wire } from "./wire.js";
import { SIGN_WORDS } from "./words.js";

/** @import { Capture } from "./capture.js" */
/** @import { FromPage, ToPage } from "./messages.js" */

/** How long Done waits for answers. */
const LAST_ANSWERS_MS = 3000;
/** A read that has been open for longer is taken to be a long poll. */
const LONG_POLL_MS = 5000;
const FLUSH_MS = 1000;

/** @type {Omit<chrome.scripting.RegisteredContentScript, "id">} */
const EVERY_PAGE = {
  // The browser cannot limit them to a tab, and nothing else runs before a page's own scripts.
  matches: ["http://*/*", "https://*/*"],
  runAt: "document_start",
  allFrames: true,
  matchOriginAsFallback: true,
  persistAcrossSessions: false,
};
/** @type {chrome.scripting.RegisteredContentScript[]} */
const SCRIPTS = [
  {
    ...EVERY_PAGE,
    id: "recorder-relay",
    js: ["person", "source", "sign", "relay"].map((name) => `recorder/${name}.js`),
  },
  { ...EVERY_PAGE, id: "recorder-hooks", js: ["recorder/hooks.js"], world: "MAIN" },
];

const unregister = () =>
  chrome.scripting.unregisterContentScripts({ ids: SCRIPTS.map(({ id }) => id) }).catch(() => {});

/** The last worker may have been stopped in the middle of a recording. */
let unregistered = unregister();
let isBusy = false;
/** @type {Recording | undefined} */
let current;

/**
 * Reloads and records the tab `tabId`, or else a new one at `url`. `finished` gives the capture
 * after Done, and `null` after Cancel or if the tab closes.
 * @param {{ url?: string, tabId?: number }} where
 * @returns {Promise<{ tabId: number, finished: Promise<Capture | null>, done(): void, cancel(): void }>}
 */
export async function startRecording({ url, tabId }) {
  if (isBusy) throw new Refusal("cancelled", "Another recording is under way. End that first.");
  isBusy = true;
  try {
    if (!originOf(tabId === undefined ? url : (await chrome.tabs.get(tabId)).url)) {
      throw new Refusal("invalid_params", "Only an http or https page can be recorded.");
    }
    await unregistered;
    const id = tabId ?? (await openEmptyTab());
    const recording = (current = new Recording(id));
    await chrome.scripting.registerContentScripts(SCRIPTS);
    const tab = await chrome.tabs.update(id, { active: true, ...(id !== tabId && { url }) });
    if (id === tabId) await chrome.tabs.reload(id);
    if (tab) await chrome.windows.update(tab.windowId, { focused: true });
    return {
      tabId: id,
      finished: recording.finished,
      done: () => void recording.done(),
      cancel: () => recording.end(null),
    };
  } catch (error) {
    current?.end(null);
    isBusy = false;
    throw error;
  }
}

/**
 * A page's relay.js calls. Hanging up makes it undo its hooks.
 * @param {chrome.runtime.Port} port
 */
export function attendRecordedPage(port) {
  if (!current?.attend(port)) port.disconnect();
}

async function openEmptyTab() {
  const url = "about:blank";
  const tab = await chrome.tabs
    .create({ url })
    // The browser runs with no window open.
    .catch(async () => (await chrome.windows.create({ url }))?.tabs?.[0]);
  if (tab?.id === undefined) throw new Error("the browser opened no tab");
  return tab.id;
}

class Recording {
  #tabId;
  #wire;
  #reports;
  /** @type {Set<chrome.runtime.Port>} */
  #ports = new Set();
  /** @type {Set<chrome.runtime.Port>} */
  #unflushed = new Set();
  #isFinishing = false;
  /** @type {PromiseWithResolvers<Capture | null>} */
  #outcome = Promise.withResolvers();
  finished = this.#outcome.promise;

  /** @param {number} tabId */
  constructor(tabId) {
    const budget = new Budget();
    this.#tabId = tabId;
    this.#wire = new Wire(tabId, budget);
    this.#reports = new Reports(budget);
    chrome.tabs.onRemoved.addListener(this.#onTabRemoved);
  }

  /** @param {number} id */
  #onTabRemoved = (id) => {
    if (id === this.#tabId && !this.#isFinishing) this.end(null);
  };

  /**
   * @param {chrome.runtime.Port} port
   * @returns {boolean} Whether its page is recorded.
   */
  attend(port) {
    const { tab, frameId = 0, documentId = "", origin = "", url } = port.sender ?? {};
    if (tab?.id !== this.#tabId) return false;
    if (frameId !== 0 && !this.#wire.isOfSite(origin, tab.url)) return false;
    if (url) this.#wire.pages.set(frameId, url);

    this.#ports.add(port);
    port.onMessage.addListener((/** @type {FromPage} */ message) => {
      if (message.type === "gesture") this.#wire.pages.set(frameId, message.page);
      if (message.type === "done") this.done();
      else if (message.type === "cancel") this.end(null);
      else if (message.type === "flushed") this.#unflushed.delete(port);
      else this.#reports.take(message, { documentId, frameId, origin });
    });
    port.onDisconnect.addListener(() => {
      void chrome.runtime.lastError;
      this.#ports.delete(port);
      this.#unflushed.delete(port);
      this.#reports.close(documentId);
    });
    tell(port, { type: "welcome", words: SIGN_WORDS });
    return true;
  }

  async done() {
    if (this.#isFinishing) return;
    this.#isFinishing = true;
    await this.#waitWhile(LAST_ANSWERS_MS, () => this.#awaitsAnswers());
    this.#unflushed = new Set(this.#ports);
    for (const port of this.#ports) tell(port, { type: "flush" });
    await this.#waitWhile(FLUSH_MS, async () => this.#unflushed.size > 0);
    if (current === this) this.end(assemble([...this.#wire.chains.values()], this.#reports));
  }

  /** @param {Capture | null} capture */
  end(capture) {
    if (current !== this) return;
    [current, isBusy] = [undefined, false];
    this.#wire.stop();
    chrome.tabs.onRemoved.removeListener(this.#onTabRemoved);
    for (const port of this.#ports) port.disconnect();
    unregistered = unregister();
    unregistered.then(() => this.#outcome.resolve(capture));
  }

  async #awaitsAnswers() {
    const tab = await chrome.tabs.get(this.#tabId).catch(() => undefined);
    const open = [
      ...this.#wire.chains.values().flatMap(({ isOpen, hops }) => (isOpen ? [hops[0]] : [])),
      ...this.#reports.all.values().filter(({ isOpen }) => isOpen),
    ];
    const isAwaited = (/** @type {{ at: number, method?: string }} */ { at, method }) =>
      method !== "GET" || Date.now() - at < LONG_POLL_MS;
    return tab?.status === "loading" || open.some(isAwaited);
  }

  /**
   * @param {number} ms
   * @param {() => Promise<boolean>} holds
   */
  async #waitWhile(ms, holds) {
    const deadline = Date.now() + ms;
    do await sleep(50);
    while (current === this && Date.now() < deadline && (await holds()));
  }
}

/**
 * @param {chrome.runtime.Port} port
 * @param {ToPage} message
 */
function tell(port, message) {
  try {
    port.postMessage(message);
  } catch {
    // The page has just gone.
  }
}
