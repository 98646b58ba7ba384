// Joins a page to the service worker, from the isolated world. While a tab is recorded, it starts in
// every page that loads. Unless the worker welcomes it, it undoes the hooks and stops.

/* global wieldShowSign, wieldSource, wieldWatchPerson */

(() => {
  const MOST_CHARACTERS = 5 << 20;

  const ended = new AbortController();
  const { signal } = ended;
  /** @type {chrome.runtime.Port | undefined} */
  let port;
  /** @type {import("./messages.js").FromPage[] | undefined} What waits for the welcome. */
  let held = [];
  /** @type {(words: import("./messages.js").SignWords) => void} */
  let welcome;
  /** @type {Promise<import("./messages.js").SignWords>} */
  const welcomed = new Promise((resolve) => (welcome = resolve));

  /** @type {import("./messages.js").Tell} */
  function tell(observation) {
    const message = { ...observation, at: Date.now(), page: location.href };
    if (held) held.push(message);
    else post(message);
  }

  /** @param {import("./messages.js").FromPage} message */
  function post(message) {
    try {
      port?.postMessage(message);
    } catch {
      // It is too large, or the recording has just ended.
    }
  }

  function release() {
    held?.forEach(post);
    held = undefined;
  }

  function stop() {
    [port, held] = [undefined, undefined];
    ended.abort();
    window.dispatchEvent(new Event("wield-recorder-off"));
  }

  function connect() {
    if (!chrome.runtime?.id) return stop();
    const own = (port = chrome.runtime.connect({ name: "recorder" }));
    own.onDisconnect.addListener(() => {
      void chrome.runtime.lastError;
      if (port === own) stop();
    });
    own.onMessage.addListener((/** @type {import("./messages.js").ToPage} */ message) => {
      if (message.type === "welcome") {
        release();
        welcome(message.words);
      } else {
        flush();
        tell({ type: "flushed" });
      }
    });
  }

  let hasSource = false;
  async function tellSource() {
    if (hasSource || signal.aborted) return;
    hasSource = true;
    const text = wieldSource.snapshot();
    const isWanted = text !== undefined && text.length <= MOST_CHARACTERS;
    if (isWanted) tell({ type: "source", text, isLast: false });
    const words = await welcomed;
    if (window === top && !signal.aborted) wieldShowSign(words, tell, signal);
    const cached = text === undefined ? undefined : await wieldSource.cached();
    tell({ type: "source", ...cached, isLast: true });
  }

  function flush() {
    look();
    tellSource();
  }

  /**
   * @param {string} type
   * @param {(event: any) => void} listener
   */
  const on = (type, listener) => window.addEventListener(type, listener, { capture: true, signal });

  tell({ type: "opened" });
  const look = wieldWatchPerson(tell, signal);
  on("wield-recorder", ({ detail }) => {
    tell({ type: "hooks", said: detail });
    if (detail?.type !== "body") look();
  });
  // The first change is to "interactive": the page is parsed, and its deferred scripts have not run.
  on("readystatechange", (event) => event.isTrusted && flush());
  on("pagehide", (event) => {
    if (!event.isTrusted) return;
    flush();
    // The worker listens only to the tab that it records.
    release();
    [port, held] = [undefined, []];
  });
  on("pageshow", (event) => event.isTrusted && event.persisted && connect());
  look();
  connect();
})();
