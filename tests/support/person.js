// A person at a site's tab, with the browser's own mouse and key events.

/* global document */

import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./basics.js";
import { Page } from "./pages.js";

/** Runs in the page. The smallest element that fits and shows, also inside open shadow roots. */
function find(selector, text) {
  const all = (root) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")].flatMap((one) =>
      one.shadowRoot ? all(one.shadowRoot) : [],
    ),
  ];
  const fits = (one) =>
    one.checkVisibility() && !one.disabled && (one.innerText || one.value || "").includes(text);
  const found = all(document).filter(fits);
  return text ? found.sort((a, b) => a.textContent.length - b.textContent.length)[0] : found[0];
}

/** Runs in the page. The middle of an element, once nothing covers it. */
function middleOf(element) {
  element?.scrollIntoView({ block: "center", behavior: "instant" });
  const box = element?.getClientRects()[0];
  if (!box) return undefined;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const hit = element.getRootNode().elementFromPoint(x, y);
  return element.contains(hit) || hit?.contains(element) ? { x, y } : undefined;
}

const found = (selector, text) => `(${find})(${JSON.stringify(selector)}, ${JSON.stringify(text)})`;

export class Person extends Page {
  static async at(browser, target) {
    return new Person(browser, target, await browser.attach(target));
  }

  /** At the tab that `start` opens at the site `url`, once it shows the recorder's sign. */
  static async atRecorded(browser, url, start) {
    const known = new Set((await browser.pages("")).map(({ id }) => id));
    await start();
    const isNew = ({ id }) => !known.has(id);
    const target = await until("the tab", async () => (await browser.pages(url)).find(isNew));
    const person = await Person.at(browser, target);
    await person.sees("wield-sign", { isShown: false });
    return person;
  }

  /** A page that is being replaced cannot be asked. */
  #wait(what, expression) {
    return until(what, () => this.evaluate(expression).catch(() => undefined), 60_000);
  }

  sees(selector, { text = "", isShown = true } = {}) {
    const element = isShown
      ? found(selector, text)
      : `document.querySelector(${JSON.stringify(selector)})`;
    return this.#wait(`${selector} ${text}`, `document.readyState === "complete" && !!${element}`);
  }

  /** Waits for the element to stand still. */
  async #placeOf(selector, text = "") {
    const place = `document.readyState === "complete" && (${middleOf})(${found(selector, text)})`;
    for (let last; ; await sleep(60)) {
      const now = await this.#wait(`${selector} ${text}`, place);
      if (now.x === last?.x && now.y === last.y) return now;
      last = now;
    }
  }

  async clickOn(selector, text, { button = "left", times = 1 } = {}) {
    const place = await this.#placeOf(selector, text);
    await this.session.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...place });
    for (let clickCount = 1; clickCount <= times; clickCount++) {
      for (const type of ["mousePressed", "mouseReleased"]) {
        await this.session.send("Input.dispatchMouseEvent", { type, ...place, button, clickCount });
      }
    }
  }

  /** Replaces what the field holds. */
  async fill(selector, text) {
    const hasFocus = `((field) => field?.getRootNode().activeElement === field)(${found(selector, "")})`;
    // A click may miss a field that is still sliding into place.
    await until(`the focus in ${selector}`, async () => {
      await this.clickOn(selector);
      return this.evaluate(hasFocus);
    });
    await this.replace(text);
  }

  /** Replaces what the field with the focus holds. */
  async replace(text) {
    const selectAll = { key: "a", windowsVirtualKeyCode: 65, modifiers: 2 };
    await this.shortcut({ ...selectAll, commands: ["selectAll"] });
    await this.type(text);
  }

  async shortcut(key) {
    await this.session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", ...key });
    await this.session.send("Input.dispatchKeyEvent", { type: "keyUp", ...key });
  }

  /** Key by key, so that a page that suggests as one types does so. */
  type(text) {
    return this.press(...text);
  }

  /** Chooses from a `<select>` by typing the option's words. */
  async pick(selector, words) {
    await this.#placeOf(selector);
    await this.evaluate(`${found(selector, "")}.focus()`);
    await this.type(words);
  }

  /** Presses a button of the recorder's sign. */
  async answerSign(name) {
    await this.sees("wield-sign", { isShown: false });
    await this.click(name);
  }
}
