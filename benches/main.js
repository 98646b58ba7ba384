// Runs each benchmark and prints one table. docs/benchmarks.md has the method and the figures.

import { Wield } from "../tests/support/wield.js";
import { building } from "./building.js";
import { firstRun } from "./first-run.js";
import { hostile } from "./hostile.js";
import { idle } from "./idle.js";
import { largeAnswer } from "./large-answer.js";
import { ROWS_HEAD, machine, rowLine } from "./measure.js";
import { noBrowser } from "./no-browser.js";
import { parallel } from "./parallel.js";
import { peers } from "./peers.js";
import { reading } from "./reading.js";
import { registry } from "./registry.js";
import { repair } from "./repair.js";
import { search } from "./search.js";
import { footprint, soak } from "./soak.js";
import { teach } from "./teach.js";
import { warmRun } from "./warm-run.js";

/** @typedef {{ measure: string, value: string, target?: string, met?: boolean }} Row */
/** @typedef {{ write: boolean, printAfter: (text: string) => void }} Options */

const benchmarks = {
  "warm-run": warmRun,
  peers,
  "first-run": firstRun,
  "large-answer": largeAnswer,
  footprint,
  idle,
  "no-browser": noBrowser,
  reading,
  parallel,
  building,
  hostile,
  soak,
  teach,
  repair,
  registry,
  search,
};
const named = process.argv.slice(2).filter((word) => word !== "--write");
const wanted = named.length > 0 ? named : Object.keys(benchmarks);
const write = process.argv.includes("--write");
if (
  !wanted.every((name) => Object.hasOwn(benchmarks, name)) ||
  (write && !wanted.includes("peers"))
) {
  console.error(`Usage: scripts/bench [${Object.keys(benchmarks).join("] [")}]`);
  console.error("  --write  with peers, also writes docs/peers.md and docs/peers.svg");
  process.exit(2);
}

const afterwards = [];
/** @type {Options} */
const options = { write, printAfter: (text) => afterwards.push(text) };
console.log(`${machine()}\n\n${ROWS_HEAD}`);
for (const name of wanted) {
  const wield = new Wield();
  try {
    for (const row of await benchmarks[name](wield, options)) {
      if (row.met === false) process.exitCode = 1;
      console.log(rowLine(row));
    }
  } finally {
    await wield.close();
  }
}
for (const text of afterwards) console.log(`\n${text}`);
