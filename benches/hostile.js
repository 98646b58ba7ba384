import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { startChain } from "../tests/support/chain.js";
import { recipe } from "../tests/support/recipes.js";
import { capMemory } from "../tests/support/wield.js";
import { timed } from "./measure.js";
import { forgetPeak, peakResidentMb } from "./processes.js";

/**
 * How soon, and in how much memory, each kind of hostile input is refused.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function hostile(wield) {
  const bomb = gzipSync(Buffer.alloc(1 << 30));
  const routes = {
    "/bomb": (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(bomb),
    "/json": (_, response) => response.end("[".repeat(5e6)),
    "/markup": (_, response) => response.end("<div>".repeat(1e6)),
  };
  const { agent } = await startChain(wield, { routes });
  const pids = [agent.pid, await wield.bridgePid()];
  pids.forEach(capMemory);

  /** @type {(url: string, kind: string, value: string) => string} */
  const reads = (url, kind, value) =>
    JSON.stringify(recipe("bad", url, { step: { extract: { [kind]: { value } } } }));
  /** @type {(stage: string) => string} */
  const doubles = (stage) => reads("/echo", "json", `'ab'${` | ${stage}`.repeat(45)}`);
  const cases = {
    "a recipe nested 100,000 deep": [`{"id": "test/bad", "a": ${"[".repeat(1e5)}`],
    "an expression nested 5,000 deep": [reads("/echo", "json", "a.[".repeat(5000))],
    "5 MB of nested JSON": [reads("/json", "json", "@")],
    "5 MB of nested HTML": [reads("/markup", "html", "a")],
    "5 MB of nested XML": [reads("/markup", "xml", "a")],
    "1 GB in 1 MB of gzip": [reads("/bomb", "json", "@")],
    "an expression that doubles 45 times (the worst of 8 ways)": [
      "[@, @]",
      "[{a: @}, {a: @}]",
      "{a: @, b: @}",
      "[@, @][]",
      "join('', [@, @])",
      "replace(@, 'a', 'aa')",
      "to_json([@, @])",
      "base64(join('', [@, @]))",
    ].map(doubles),
  };
  const rows = [];
  for (const [name, texts] of Object.entries(cases)) {
    let [seconds, megabytes] = [0, 0];
    for (const text of texts) {
      assert.ok((await agent.run("test/echo", { value: "alive" })).ok);
      writeFileSync(path.join(wield.recipes, "bad.json"), text);
      pids.forEach(forgetPeak);
      const [ms, { error }] = await timed(() => agent.run("test/bad"));
      assert.match(error.code, /^(limit_exceeded|recipe_invalid)$/, error.message);
      seconds = Math.max(seconds, ms / 1000);
      megabytes = Math.max(megabytes, peakResidentMb(pids[0]) + peakResidentMb(pids[1]));
    }
    rows.push({
      measure: `Refusing ${name}`,
      value: `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`,
      target: "under 1 s and 200 MB",
      met: seconds < 1 && megabytes < 200,
    });
  }
  return rows;
}
