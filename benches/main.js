// Runs each benchmark and prints one table. docs/benchmarks.md has the method and the figures.

import os from "node:os";
import { Wield } from "../tests/support/wield.js";
import { building } from "./building.js";
import { firstRun } from "./first-run.js";
import { hostile } from "./hostile.js";
import { largeAnswer } from "./large-answer.js";
import { noBrowser } from "./no-browser.js";
import { parallel } from "./parallel.js";
import { reading } from "./reading.js";
import { registry } from "./registry.js";
import { repair } from "./repair.js";
import { search } from "./search.js";
import { soak } from "./soak.js";
import { teach } from "./teach.js";
import { warmRun } from "./warm-run.js";

/** @typedef {{ measure: string, value: string, target?: string, met?: boolean }} Row */

const benchmarks = {
  "warm-run": warmRun,
  "first-run": firstRun,
  "large-answer": largeAnswer,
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
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
if (!wanted.every((name) => name in benchmarks)) {
  console.error(`Usage: scripts/bench [${Object.keys(benchmarks).join("] [")}]`);
  process.exit(2);
}

console.log(`${os.availableParallelism()} cores, ${os.cpus()[0].model}\n`);
console.log("| Measure | Value | Target |\n|---|---|---|");
for (const name of wanted) {
  const wield = new Wield();
  try {
    for (const { measure, value, target, met } of await benchmarks[name](wield)) {
      const verdict = target ? `${target}: ${met ? "met" : "MISSED"}` : "";
      if (met === false) process.exitCode = 1;
      console.log(`| ${measure} | ${value} | ${verdict} |`);
    }
  } finally {
    await wield.close();
  }
}
