// Other releases of Wield, made by changing bytes in a copy of the real program.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratch } from "./basics.js";
import { WIELD } from "./wield.js";

const REAL = readFileSync(WIELD);
const [LABEL, VERSION, BUILD, BUILT] = /wield (\d\.\d+\.\d+) build (\w{12}) at (\d{10})/.exec(
  REAL.toString("latin1"),
);

export const REAL_VERSION = VERSION;

/** The real version, with its first digit raised. */
export const laterVersion = (steps) => VERSION.replace(/\d/, (major) => Number(major) + steps);

/** Gives its path. Each of `changes` is a text and another of the same length. */
export function program({
  version = VERSION,
  build = BUILD,
  built = BUILT,
  changes = [],
  folder,
} = {}) {
  const bytes = Buffer.from(REAL);
  for (const [from, to] of [[LABEL, `wield ${version} build ${build} at ${built}`], ...changes]) {
    assert.equal(to.length, from.length);
    let at = bytes.indexOf(from);
    assert.notEqual(at, -1, `the program holds no ${from}`);
    for (; at !== -1; at = bytes.indexOf(from, at + 1)) bytes.write(to, at);
  }
  const file = path.join(folder ?? scratch(), "wield");
  writeFileSync(file, bytes, { mode: 0o755 });
  return file;
}

/** A release whose extension and catalog differ from every other's. */
export function release(steps) {
  const changes = [
    ["Lets your AI agent use sites", `Release ${steps}`.padEnd(28)],
    ["pages/icon-128.png", `pages/icon-v-${steps}.png`],
    ['"url": "/issues/search"', `"url": "/issues/in-v-${steps}"`],
    ['"id": "xkcd.com/read-comic"', `"id": "xkcd.com/comic-of-${steps}"`],
  ];
  return program({ version: laterVersion(steps), changes });
}
