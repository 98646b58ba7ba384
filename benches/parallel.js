import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startChain } from "../tests/support/chain.js";
import { recipe } from "../tests/support/recipes.js";
import { interleave, timed } from "./measure.js";

const NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7];
const ALL_IN_PAGE = `(async () => {
  const start = performance.now();
  const get = async (n) => (await fetch("/slow?value=" + n, { cache: "no-store" })).json();
  await Promise.all([${NUMBERS}].map(get));
  return performance.now() - start;
})()`;

/**
 * Eight independent steps of 200 ms each, beside the page's own `Promise.all` of the same.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function parallel(wield) {
  const routes = { "/slow": ({ query }) => sleep(200, { value: Number(query.get("value")) }) };
  const { site, browser, agent } = await startChain(wield, { routes });
  const page = await browser.attach(await browser.open(site.url));
  wield.onClose(() => page.close());
  const steps = NUMBERS.map((value) => ({
    id: `s${value}`,
    request: { method: "GET", url: "/slow", query: { value } },
    extract: { json: { value: "value" } },
  }));
  const output = { schema: {}, value: "steps.*.value" };
  const id = wield.addRecipe(recipe("eight", "/", { steps, output }));
  const run = async () => {
    const [ms, result] = await timed(() => agent.run(id));
    assert.deepEqual(result.output, NUMBERS);
    return ms;
  };
  const inPage = () => page.evaluate(ALL_IN_PAGE);
  const times = await interleave({ run, inPage }, { rounds: 20, warmUp: 2 });
  const [ours, floor] = [times.run.median, times.inPage.median];
  return [
    {
      measure: "Eight GETs of 200 ms, against the page's `Promise.all`",
      value: `${(ours / floor).toFixed(2)} times (${ours.toFixed(0)} ms, ${floor.toFixed(0)} ms)`,
      target: "under 1.3",
      met: ours / floor < 1.3,
    },
  ];
}
