// The real apps of tests/apps, and what they hold.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { ROOT, freePort, owned, scratch, stop } from "./basics.js";

const CANNOT_INSTALL = 69;

/** Gives `{ url }`, or `{ missing }` with the reason why the app cannot be installed. */
export async function startApp(wield, app) {
  const script = path.join(ROOT, "tests/apps", app);
  // With no input, a question about sudo is answered with no.
  const stdio = ["ignore", "pipe", "pipe"];
  const child = owned(spawn(script, [scratch(), await freePort()], { stdio }));
  wield.onClose(() => stop(child));
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const [first] = await Promise.race([once(child.stdout, "data"), once(child, "close")]);
  const url = /^ready (\S+)/.exec(first)?.[1];
  if (url) return { url };
  if (first === CANNOT_INSTALL) return { missing: `${app} cannot be installed: ${stderr}` };
  throw new Error(`${app} did not start: ${stderr}`);
}

/** The 45 samples that each app holds, as `{ n, title, body, closed, label }`. */
export function samples() {
  const file = path.join(ROOT, "tests/apps/samples.sh");
  const lines = execFileSync("bash", ["-c", 'source "$0" && samples', file], { encoding: "utf8" });
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
