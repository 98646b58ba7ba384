// A real pseudo-terminal, through util-linux's `script`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { owned, until } from "./basics.js";
import { WIELD } from "./wield.js";

/** Starts the shell command `command`, with the built `wield` on its PATH. */
export function atTerminal(wield, command, env = {}) {
  const PATH = `${path.dirname(WIELD)}:${wield.env.PATH}`;
  const options = { env: { ...wield.env, PATH, TERM: "xterm", ...env }, cwd: wield.folder };
  const child = owned(spawn("script", ["-qec", command, "/dev/null"], options));
  wield.onClose(() => child.kill());
  const terminal = {
    /** Each byte that it was sent. */
    raw: "",
    type: (keys) => child.stdin.write(keys),
    shows: (pattern) => until(`${pattern} on the terminal`, () => pattern.test(terminal.raw)),
    ended: once(child, "close").then(([status]) => ({ status, raw: terminal.raw })),
  };
  child.stdout.setEncoding("utf8").on("data", (text) => (terminal.raw += text));
  return terminal;
}

/** What is left to read once the terminal has cleared the lines that it was told to. */
export function screen(raw) {
  return raw
    .split("\r\n")
    .map((line) => line.split("\r\x1b[2K").at(-1))
    .join("\n");
}
