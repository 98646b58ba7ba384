// The window to bind an instance, used as a person does.

import { until } from "./basics.js";
import { Person } from "./person.js";

export const TRUST = "Trust this address";

export class BindWindow extends Person {
  static async all(browser) {
    const pages = await browser.pages("chrome-extension://");
    return pages.filter(({ url }) => url.includes("/bind.html#"));
  }

  /** Waits until there is just one, and it shows its question. */
  static async of(browser) {
    const [target] = await until("one window to bind an instance", async () => {
      const all = await this.all(browser);
      return all.length === 1 && all;
    });
    const window = new BindWindow(browser, target, await browser.attach(target));
    await window.shows(/\w/, "#title");
    return window;
  }

  /** Replaces what a field holds, as typing does. */
  async enter(field, text) {
    await this.evaluate(`document.querySelector("${field}").select()`);
    await this.evaluate(`document.querySelector("${field}").focus()`);
    await this.session.send("Input.insertText", { text });
  }

  /** By way of the browser's clipboard. */
  async paste(text) {
    await this.enter("#address", text);
    await this.shortcut({ commands: ["selectAll", "cut", "paste"] });
  }

  /** Waits for the window to say that it will trust just this address. */
  proposes(url) {
    return until(`the window to propose ${url}`, async () => {
      return (await this.text("#verdict strong")) === url;
    });
  }

  canTrust() {
    return this.evaluate("document.querySelector('#confirm').matches(':enabled')");
  }

  awake() {
    return until("the button to wake", () => this.canTrust());
  }

  async pressTrust(button = TRUST) {
    await this.awake();
    await this.click(button);
  }

  async trust(button = TRUST) {
    await this.pressTrust(button);
    await this.shows(/is saved|ist gespeichert/, "#title");
  }
}
