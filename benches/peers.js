import assert from "node:assert/strict";
import { refusingProxy } from "../tests/support/no-internet.js";
import { against, interleave } from "./measure.js";
import { startServer } from "./peers/agent.js";
import { startContenders } from "./peers/contenders.js";
import { installPeers } from "./peers/install.js";
import { table, writeDocs } from "./peers/report.js";
import { settle } from "./processes.js";
import { MOST_TIMES_THE_FLOOR } from "./warm-run.js";

const LEAST_TIMES_FASTER_THAN_USUAL = 10;
// The ratios move by as much from one run to the next, so a smaller lead is a tie.
const LEAST_LEAD = 1.03;
const MOST_LIST_BYTES = 4000;
// Node.js and the page compile what runs often, and no contender is to be timed before that.
const QUICK_WARM_UP = Number(process.env.WIELD_BENCH_ROUNDS ?? 50);

/**
 * @typedef {object} Result
 * @property {string} tool
 * @property {string} way
 * @property {import("./peers/contenders.js").Contender["kind"]} kind
 * @property {import("./measure.js").Summary} time
 * @property {import("./measure.js").Summary} [start]
 * @property {number} [calls]
 * @property {number} [bytes]
 * @property {number} [megabytes]
 * @property {number} [listBytes]
 */

/**
 * Wield, its peers and the floor on one task.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @param {import("./main.js").Options} options
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function peers(wield, { write, printAfter }) {
  installPeers();
  const proxy = await refusingProxy();
  // Each browser and daemon has a listener that ends it.
  process.setMaxListeners(50);
  const contenders = await startContenders(wield, proxy.url);
  const times = await timeTask(contenders);
  const costs = contenders.map((one) => one.costs?.());
  const starts = await timeStarts(contenders);
  assert.deepEqual(proxy.asked, [], "a peer tried to reach the internet");

  const results = contenders.map(({ tool, way, kind }, at) => {
    return { tool, way, kind, time: times[at], start: starts[at], ...costs[at] };
  });
  const rows = verdicts(results);
  printAfter(table(results));
  if (write) writeDocs(results, rows);
  return rows;
}

/** @param {import("./peers/contenders.js").Contender[]} contenders */
async function timeTask(contenders) {
  for (const { run, kind, pids } of contenders) {
    if (kind !== "usual") for (let round = 0; round < QUICK_WARM_UP; round++) await run();
    await settle(pids());
  }
  const runs = contenders.map(({ run, pids }) => async () => {
    const ms = await run();
    await settle(pids());
    return ms;
  });
  // The quick ways lie close together, and cost little.
  const turns = (at) => (contenders[at].kind === "usual" ? 1 : 3);
  return interleave({ ...runs }, { rounds: 25, warmUp: 1, turns });
}

/** @param {import("./peers/contenders.js").Contender[]} contenders */
async function timeStarts(contenders) {
  // Ways that share a command share its figure.
  const nameOf = ({ launch }) => launch && [launch.command, ...launch.args].join(" ");
  const startOnce = (launch) => async () => {
    const { client, ms } = await startServer(launch);
    await client.close();
    return ms;
  };
  const served = contenders.filter(nameOf);
  const turns = Object.fromEntries(served.map((one) => [nameOf(one), startOnce(one.launch)]));
  const starts = await interleave(turns, { rounds: 11, warmUp: 1 });
  return contenders.map((one) => starts[nameOf(one)]);
}

/**
 * @param {Result[]} results
 * @returns {import("./main.js").Row[]}
 */
function verdicts(results) {
  const of = (kind) => results.filter((one) => one.kind === kind);
  const least = (some, figure) => some.toSorted((a, b) => a[figure].median - b[figure].median)[0];
  const [[floor], [ours], tuned] = [of("floor"), of("wield"), of("tuned")];
  const lead = (other) => other.time.median / ours.time.median;
  const fastest = [...new Set(tuned.map(({ tool }) => tool))].map((tool) =>
    least(
      tuned.filter((one) => one.tool === tool),
      "time",
    ),
  );
  const served = [...of("usual"), ...tuned].filter(({ start }) => start);
  const firstUp = least(served, "start");
  return [
    {
      measure: "Warm `run` against the floor",
      ...against(ours.time, floor.time, MOST_TIMES_THE_FLOOR),
    },
    ...fastest.map((one) => ({
      measure: `${one.tool} at its fastest, against \`run\``,
      ...against(one.time, ours.time),
      target: `at least ${LEAST_LEAD}`,
      met: lead(one) >= LEAST_LEAD,
    })),
    ...of("no browser").map((one) => ({
      measure: `${one.tool} with a copied cookie and no browser, against \`run\``,
      ...against(one.time, ours.time),
    })),
    ...of("usual").map((one) => ({
      measure: `${one.tool} in its usual way, against \`run\``,
      ...against(one.time, ours.time),
      target: `at least ${LEAST_TIMES_FASTER_THAN_USUAL}`,
      met: lead(one) >= LEAST_TIMES_FASTER_THAN_USUAL,
    })),
    {
      measure: `Start to \`tools/list\`, against the fastest peer (${firstUp.tool})`,
      ...against(ours.start, firstUp.start, 1),
    },
    {
      measure: "Wield's `tools/list`",
      value: `${ours.listBytes.toLocaleString("en")} bytes`,
      target: "under 4 KB",
      met: ours.listBytes < MOST_LIST_BYTES,
    },
  ];
}
