import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Soak } from "../tests/support/soak.js";
import { FIND } from "./gitea.js";
import { timed } from "./measure.js";
import { ownMb, residentMb, sum } from "./processes.js";

const FIRST_RUNS = 1000;
const MOST_GROWTH = 1.1;
const MOST_MB_TOGETHER = 25;

/**
 * Eight agents on four sites: the memory at the end, beside that after the first runs.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function soak(wield) {
  const load = await Soak.start(wield);
  const { rate, rows } = await growth(wield, load, 5000, "`wield-mcp`, mean of eight");
  return [
    { measure: "Eight agents on four sites", value: `${rate.toFixed(0)} runs a second` },
    ...rows,
  ];
}

/**
 * The same with one agent, which searches first and then makes all the runs itself.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function footprint(wield) {
  const load = await Soak.start(wield, 1);
  const [agent] = load.agents;
  const { matches } = await agent.call(FIND.name, FIND.arguments);
  assert.ok(matches.length > 0);
  const { rows } = await growth(wield, load, 10_000, "`wield-mcp`");
  const pids = [agent.pid, await wield.bridgePid()];
  const [resident, own] = [residentMb, ownMb].map((mb) => sum(pids.map(mb)));
  return [
    {
      measure: "Resident memory of `wield-mcp` and the bridge together",
      value: `${resident.toFixed(1)} MB`,
      target: `under ${MOST_MB_TOGETHER} MB`,
      met: resident < MOST_MB_TOGETHER,
    },
    {
      measure: "The same without mapped files, such as the program",
      value: `${own.toFixed(1)} MB`,
    },
    ...rows,
  ];
}

/**
 * @param {import("../tests/support/wield.js").Wield} wield
 * @param {Soak} load
 * @param {number} usualRuns
 * @param {string} server What the rows call the agents' processes.
 */
async function growth(wield, load, usualRuns, server) {
  const runs = Number(process.env.WIELD_SOAK_RUNS ?? usualRuns);
  assert.ok(runs > FIRST_RUNS, `WIELD_SOAK_RUNS has to be over ${FIRST_RUNS}`);
  const bridge = await wield.bridgePid();
  const sample = async () => {
    // The last runs' timers and saves are still to come.
    await sleep(1500);
    return {
      "Resident memory of the bridge": residentMb(bridge),
      [`Resident memory of ${server}`]:
        sum(load.agents.map(({ pid }) => residentMb(pid))) / load.agents.length,
      "JS heap of the service worker": await heapMb(load.browser),
    };
  };
  await load.runUntil(FIRST_RUNS);
  const early = await sample();
  const [ms] = await timed(() => load.runUntil(runs));
  const late = await sample();

  const [first, all] = [FIRST_RUNS, runs].map((count) => count.toLocaleString("en"));
  const rows = Object.keys(late).map((name) => {
    const factor = late[name] / early[name];
    const sizes = `${late[name].toFixed(2)} MB, ${early[name].toFixed(2)} MB`;
    return {
      measure: `${name}, after ${all} runs against ${first}`,
      value: `${factor.toFixed(2)} times (${sizes})`,
      target: `at most ${MOST_GROWTH}`,
      met: factor <= MOST_GROWTH,
    };
  });
  return { rate: ((runs - FIRST_RUNS) / ms) * 1000, rows };
}

/**
 * What is left after a forced collection.
 * @param {import("../tests/support/browser.js").Browser} browser
 */
async function heapMb(browser) {
  return browser.within(await browser.worker(), async (worker) => {
    await worker.send("HeapProfiler.collectGarbage");
    return (await worker.send("Runtime.getHeapUsage")).usedSize / 1e6;
  });
}
