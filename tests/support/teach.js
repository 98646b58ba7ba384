// The teaching window, used as a person does.

import { until } from "./basics.js";
import { Page } from "./pages.js";

export class TeachWindow extends Page {
  static async all(browser) {
    const pages = await browser.pages("chrome-extension://");
    return pages.filter(({ url }) => url.includes("/teach.html"));
  }

  /** Waits for one whose lesson is not over. */
  static of(browser) {
    return until("the teaching window", async () => {
      for (const target of await this.all(browser)) {
        const session = await browser.attach(target).catch(() => undefined);
        if (!session) continue;
        const window = new TeachWindow(browser, target, session);
        if (await Promise.race([window.text("#steps").catch(() => ""), window.closed]))
          return window;
        await session.close();
      }
    });
  }

  /** Presses a button that sleeps at first. */
  async consent(name) {
    await this.awake(name);
    await this.click(name);
  }

  awake(name) {
    return until(`${name} to wake`, async () => {
      const button = (await this.accessible()).find(
        (it) => it.role === "button" && it.name === name,
      );
      if (button) return !button.disabled;
      const problem = await this.text("#problem, #stage [role=alert]");
      const isBusy = await this.evaluate("document.querySelector('#stage').disabled");
      if (problem && !isBusy) throw new Error(`the window has no ${name}, and says: ${problem}`);
    });
  }

  /** Replaces what a field holds. */
  async type(name, text) {
    await this.click(name);
    await this.evaluate("document.activeElement.select()");
    await this.session.send("Input.insertText", { text });
  }

  async tryAndSave() {
    await this.consent("Try it");
    await this.consent("Save the recipe");
    await this.shows(/is saved/, "#title");
  }
}
