import assert from "node:assert/strict";
import { timed } from "./measure.js";

/**
 * How soon an agent hears that no browser is connected.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function noBrowser(wield) {
  await wield.bind("gitea", "http://127.0.0.1:9");
  const agent = await wield.agent();
  const [ms, result] = await timed(() => agent.run("gitea/search-issues", { query: "tomato" }));
  assert.equal(result.error.code, "browser_not_connected");
  const value = `${(ms / 1000).toFixed(2)} s`;
  return [{ measure: "Answer with no browser", value, target: "under 2 s", met: ms < 2000 }];
}
