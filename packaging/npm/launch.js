// Runs Wield's program in this one's place. Standard output is the program's alone: it carries MCP.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { findProgram, runnable } from "./program.js";

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** @param {string} name The program acts on the name that it is called by. */
export async function launch(name) {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let child;
  /** @param {NodeJS.Signals} signal */
  const passOn = (signal) => {
    // A Windows console tells the program itself, and `kill` would give it no time to tidy up.
    if (process.platform !== "win32") child?.kill(signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, passOn);
  try {
    const { file, remove } = runnable(findProgram());
    /** @type {Promise<number | NodeJS.Signals>} */
    const ended = new Promise((resolve, reject) => {
      child = spawn(file, process.argv.slice(2), { argv0: name, stdio: "inherit" });
      child.on("exit", (status, signal) => resolve(signal ?? status ?? 1));
      child.on("error", reject);
    });
    const ending = await ended.finally(remove).catch(({ code }) => {
      const fix = "Install wield-mcp again, or build Wield from its source code.";
      throw new Error(`This system cannot start ${file} (${code}). ${fix}`);
    });
    for (const signal of STOP_SIGNALS) process.off(signal, passOn);
    endLike(ending);
  } catch (error) {
    console.error(`${name}: ${/** @type {Error} */ (error).message}`);
    process.exitCode = 1;
  }
}

/** @param {number | NodeJS.Signals} ending */
function endLike(ending) {
  if (typeof ending === "number") {
    process.exitCode = ending;
    return;
  }
  // As a shell reports it. Node.js survives some signals, and SIGUSR1 would open its debugger.
  process.exitCode = 128 + constants.signals[ending];
  if (STOP_SIGNALS.includes(ending)) process.kill(process.pid, ending);
}
