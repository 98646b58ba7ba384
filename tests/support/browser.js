// A real browser, and what a person could do in it, over the DevTools protocol. It attaches to a
// page only for as long as it needs to, since that keeps the browser from freezing or sleeping.

import CDP from "chrome-remote-interface";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { owned, stop, until } from "./basics.js";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  // Loading the address bar's pages takes half of a start.
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
  "--no-proxy-server",
  "--password-store=basic",
  "--remote-debugging-port=0",
];

/** For every test's browser. The given host names go to loopback ports, and all others nowhere. */
export function quietFlags(hosts = {}) {
  const rules = Object.entries(hosts).map(([name, port]) => `MAP ${name} 127.0.0.1:${port}`);
  const all = [...rules, "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"];
  return [...QUIET, `--host-resolver-rules=${all.join(",")}`];
}

/** The environment that makes Wield start the real browser through a few lines of shell. */
export function wrappedBrowser(wield, { first = "", flags = "" }) {
  const file = path.join(wield.folder, "wrapped-browser");
  const real = process.env.WIELD_BROWSER ?? "chromium";
  writeFileSync(file, `#!/bin/sh\n${first}\nexec "${real}" "$@" ${flags}\n`, { mode: 0o755 });
  return { WIELD_BROWSER: file };
}

export class Browser {
  static async start(
    program,
    wield,
    { profile, hosts = {}, flags = [], env, connects = true, portIn } = {},
  ) {
    const own = profile ? ["--profile", profile] : [];
    profile ??= path.join(wield.home, "browser");
    const portFile = path.join(portIn ?? profile, "DevToolsActivePort");
    rmSync(portFile, { force: true });
    const passed = [...quietFlags(hosts), ...flags];
    const child = spawn(program, ["browser", "--headless", "--json", ...own, "--", ...passed], {
      env: { ...wield.env, ...env },
    });
    owned(child);
    let [stdout, stderr] = ["", ""];
    child.stdout.on("data", (text) => (stdout += text));
    child.stderr.on("data", (text) => (stderr += text));
    wield.onClose(() => stop(child));
    const port = await until("the browser", () => {
      if (child.exitCode !== null) throw new Error(`wield browser ended: ${stdout}${stderr}`);
      if (connects && !stdout.includes('"ok":true')) return undefined;
      try {
        return Number(readFileSync(portFile, "utf8").split("\n")[0]);
      } catch {
        return undefined;
      }
    });
    return new Browser(child, port);
  }

  constructor(child, port) {
    this.child = child;
    this.port = port;
  }

  close() {
    return stop(this.child);
  }

  async attach(target) {
    const session = await CDP({ host: "127.0.0.1", port: this.port, target, local: true });
    session.evaluate = async (expression) => {
      const options = { expression, awaitPromise: true, returnByValue: true };
      const { result, exceptionDetails } = await session.send("Runtime.evaluate", options);
      if (exceptionDetails) throw new Error(JSON.stringify(exceptionDetails));
      return result.value;
    };
    return session;
  }

  async within(target, work) {
    const session = await this.attach(target);
    try {
      // Wield may close a tab of its own in answer to what `work` does there.
      return await Promise.race([work(session), once(session, "disconnect").then(() => {})]);
    } finally {
      await session.close();
    }
  }

  targets() {
    return CDP.List({ host: "127.0.0.1", port: this.port });
  }

  async pages(url) {
    return (await this.targets()).filter((one) => one.type === "page" && one.url.startsWith(url));
  }

  /** Opens a tab in front, as a person would, and waits for it to load. */
  async open(url) {
    const target = await CDP.New({ host: "127.0.0.1", port: this.port });
    await this.navigate(target, url);
    return target;
  }

  navigate(target, url) {
    return this.within(target, async (page) => {
      await page.send("Page.enable");
      await Promise.all([page.Page.loadEventFired(), page.send("Page.navigate", { url })]);
    });
  }

  closeTab({ id }) {
    return CDP.Close({ host: "127.0.0.1", port: this.port, id });
  }

  activate({ id }) {
    return CDP.Activate({ host: "127.0.0.1", port: this.port, id });
  }

  worker() {
    const isOurs = (one) => one.type === "service_worker" && one.url.endsWith("/background.js");
    return until("the service worker", async () => (await this.targets()).find(isOurs));
  }

  /** Evaluates with the extension's own view of the browser, such as `chrome.tabs`. */
  async inExtension(expression) {
    return this.within(await this.worker(), (worker) => worker.evaluate(expression));
  }

  tabs() {
    const view = "({ id, url, active }) => ({ id, url, active })";
    return this.inExtension(`chrome.tabs.query({}).then((tabs) => tabs.map(${view}))`);
  }

  async stopWorker() {
    await this.within((await this.pages(""))[0], async (page) => {
      await page.send("ServiceWorker.enable");
      await page.send("ServiceWorker.stopAllWorkers");
    });
  }
}
