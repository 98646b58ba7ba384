// A window with one of the extension's pages. The one way to the person's word is a message from
// the page opened here.

import { focusWindow, openWindow } from "./windows.js";

/** @template Shown, Heard */
export class OwnWindow {
  /** Nobody else knows the fragment. */
  url;
  #hear;
  #closed;
  /** @type {chrome.runtime.Port | undefined} */
  #port;
  /** @type {Shown | undefined} */
  #shown;
  /** `undefined` if the browser could not open it. */
  id;

  /**
   * @param {{ page: string, width: number, height: number }} kind
   * @param {(message: Heard) => void} hear
   * @param {() => void} closed
   */
  constructor({ page, ...size }, hear, closed) {
    this.url = chrome.runtime.getURL(`pages/${page}#${crypto.randomUUID()}`);
    this.id = openWindow(this.url, size).catch(() => undefined);
    this.#hear = hear;
    this.#closed = closed;
    // The page may never connect.
    const onRemoved = async (/** @type {number} */ id) => {
      if (id !== (await this.id)) return;
      chrome.windows.onRemoved.removeListener(onRemoved);
      closed();
    };
    chrome.windows.onRemoved.addListener(onRemoved);
  }

  /**
   * Takes the port if it comes from this window, and else hangs up.
   * @param {chrome.runtime.Port} port
   */
  async attend(port) {
    let isOpen = true;
    port.onDisconnect.addListener(() => {
      isOpen = false;
      if (this.#port === port) this.#closed();
    });
    const [id, { sender }] = [await this.id, port];
    const isOurs = sender?.url === this.url && sender.tab?.windowId === id;
    if (!isOpen || !isOurs || this.#port) return port.disconnect();
    this.#port = port;
    port.onMessage.addListener(this.#hear);
    if (this.#shown) this.show(this.#shown);
  }

  /** @param {Shown} message */
  show(message) {
    this.#shown = message;
    try {
      this.#port?.postMessage(message);
    } catch {
      // Its `onDisconnect` follows.
    }
  }

  async bringToFront() {
    await focusWindow(await this.id);
  }

  close() {
    this.id.then((id) => chrome.windows.remove(Number(id))).catch(() => {});
  }
}
