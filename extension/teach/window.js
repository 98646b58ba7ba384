// The teaching window. The one way to the person's word is a message from the page opened here.

import { focusWindow, openWindow } from "../windows.js";

/** @import { FromTeachWindow, ToTeachWindow } from "./messages.js" */

const SIZE = { width: 720, height: 740 };

export class TeachWindow {
  /** Nobody else knows the fragment. */
  #url = chrome.runtime.getURL(`pages/teach.html#${crypto.randomUUID()}`);
  #hear;
  #closed;
  /** @type {chrome.runtime.Port | undefined} */
  #port;
  /** @type {ToTeachWindow | undefined} */
  #shown;
  /** `undefined` if the browser could not open it. */
  id = openWindow(this.#url, SIZE).catch(() => undefined);

  /**
   * @param {(message: FromTeachWindow) => void} hear
   * @param {() => void} closed
   */
  constructor(hear, closed) {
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
    const isOurs = sender?.url === this.#url && sender.tab?.windowId === id;
    if (!isOpen || !isOurs || this.#port) return port.disconnect();
    this.#port = port;
    port.onMessage.addListener(this.#hear);
    if (this.#shown) this.show(this.#shown);
  }

  /** @param {ToTeachWindow} message */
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
