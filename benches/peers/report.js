// The results as a table, and as a page of the docs.

import { writeFileSync } from "node:fs";
import path from "node:path";
import { ROOT } from "../../tests/support/basics.js";
import { ROWS_HEAD, machine, rowLine } from "../measure.js";
import { chart } from "./chart.js";

/** @param {import("../peers.js").Result[]} results The floor comes first. */
export function table(results) {
  const figure = (value, digits = 0) =>
    value?.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const ms = (value) => figure(value, value < 100 ? 1 : 0);
  const columns = {
    Tool: ({ tool }) => tool,
    Way: ({ kind, way }) => (kind === "floor" || kind === "wield" ? way : `${kind}: ${way}`),
    "Median, ms": ({ time }) => ms(time.median),
    "p95, ms": ({ time }) => ms(time.p95),
    "Times the floor": ({ time }) => figure(time.median / results[0].time.median, 2),
    Calls: ({ calls }) => calls,
    "Bytes to the agent": ({ bytes }) => figure(bytes),
    "Start, ms": ({ start }) => ms(start?.median),
    "`tools/list`, KB": ({ listBytes }) => figure(listBytes && listBytes / 1000, 1),
    "Memory, MB": ({ megabytes }) => figure(megabytes),
  };
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [
    line(Object.keys(columns)),
    `|---|---|${"--:|".repeat(Object.keys(columns).length - 2)}`,
    ...results.map((result) => line(Object.values(columns).map((cell) => cell(result)))),
  ].join("\n");
}

/**
 * @param {import("../peers.js").Result[]} results
 * @param {import("../main.js").Row[]} verdicts
 */
export function writeDocs(results, verdicts) {
  const page = `# Wield beside its peers

\`scripts/bench peers --write\` wrote this page, on ${machine()}.
[Benchmarks](benchmarks.md) has the method.

![A bar chart of each way's median time, as in the table below](peers.svg)

${table(results)}

${[ROWS_HEAD, ...verdicts.map(rowLine)].join("\n")}
`;
  writeFileSync(path.join(ROOT, "docs/peers.md"), page);
  writeFileSync(path.join(ROOT, "docs/peers.svg"), chart(results));
}
