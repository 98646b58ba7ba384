// The person's own browser: on its usual profile folder, with no variable of Wield's.

import { spawn } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { owned, stop, until } from "./basics.js";
import { Browser, quietFlags } from "./browser.js";

/** A flag stands in for the click on "Load unpacked", whose dialog is the system's. */
export async function ownBrowser(wield, { extension } = {}) {
  const settings = path.join(wield.folder, ".config/chromium");
  const portFile = path.join(settings, "DevToolsActivePort");
  rmSync(portFile, { force: true });
  const args = [
    "--headless",
    // Without a window it would take a temporary folder.
    `--user-data-dir=${settings}`,
    "--no-first-run",
    ...quietFlags(),
    ...(extension ? [`--load-extension=${extension}`] : []),
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
  ];
  const env = { PATH: process.env.PATH, HOME: wield.folder, LANG: "C.UTF-8" };
  const program = process.env.WIELD_BROWSER ?? "chromium";
  const child = owned(spawn(program, args, { env, stdio: "ignore" }));
  wield.onClose(() => stop(child));
  const port = await until("the browser", () => {
    try {
      return Number(readFileSync(portFile, "utf8").split("\n")[0]);
    } catch {
      return undefined;
    }
  });
  return new Browser(child, port);
}

const TOOLBAR = `document.querySelector("extensions-manager")?.shadowRoot
  ?.querySelector("extensions-toolbar")?.shadowRoot`;

/** The box of a control in the toolbar of chrome://extensions, once it shows. */
export function boxOf(page, selector) {
  const box = `${TOOLBAR}?.querySelector("${selector}")?.getBoundingClientRect().toJSON()`;
  return until(selector, () => page.evaluate(box).then((found) => found?.width && found));
}

export async function switchOnDeveloperMode(page) {
  const { x, y, width, height } = await boxOf(page, "#devMode");
  const click = { x: x + width / 2, y: y + height / 2, button: "left", clickCount: 1 };
  for (const type of ["mousePressed", "mouseReleased"]) {
    await page.send("Input.dispatchMouseEvent", { type, ...click });
  }
  const profile = "chrome.developerPrivate.getProfileConfiguration()";
  await until("Developer mode", async () => (await page.evaluate(profile)).inDeveloperMode);
}
