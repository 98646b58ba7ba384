// What a page takes by itself, with no tool in between.

import { wrappedBrowser } from "../tests/support/browser.js";
import { Wield } from "../tests/support/wield.js";

/**
 * The same browser with the same flags, but no extension: one that watches requests slows the
 * page's own too.
 * @param {Wield} wield It closes the browser.
 */
export function bareBrowser(wield) {
  const without = new Wield();
  wield.onClose(() => without.close());
  const env = wrappedBrowser(without, { flags: "--disable-extensions" });
  return without.browser({ env, connects: false });
}

/**
 * A contender that fetches and parses JSON, timed inside the page.
 * @param {Wield} wield
 * @param {import("../tests/support/browser.js").Browser} browser
 * @param {object} tab
 * @param {{ url: string, reshape: string, check: (answer: any) => void }} task `reshape` is the
 *   source of a function, which runs off the clock.
 */
export async function fetchInPage(wield, browser, tab, { url, reshape, check }) {
  const page = await browser.attach(tab);
  wield.onClose(() => page.close());
  return async () => {
    const [ms, answer] = await page.evaluate(`(async () => {
      const start = performance.now();
      const response = await fetch(${JSON.stringify(url)}, { cache: "no-store" });
      const parsed = await response.json();
      return [performance.now() - start, (${reshape})(parsed)];
    })()`);
    check(answer);
    return ms;
  };
}
