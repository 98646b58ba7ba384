import { FIND, floorIn, startGitea, timedRun } from "./gitea.js";
import { against, interleave, shown } from "./measure.js";

export const MOST_TIMES_THE_FLOOR = 1.3;

/**
 * A warm `run` over MCP beside the same `fetch` timed inside the page.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function warmRun(wield) {
  const gitea = await startGitea(wield);
  const [sameTab, bare] = [await floorIn(wield, gitea.ours), await floorIn(wield, gitea.bare)];
  const { client } = await wield.agent();
  await client.callTool(FIND);
  const run = () => timedRun(client);
  const times = await interleave({ run, sameTab, bare }, { rounds: 300, warmUp: 30 });
  return [
    { measure: "Warm `run` over MCP", value: shown(times.run) },
    { measure: "`fetch` in a browser with no extension", value: shown(times.bare) },
    { measure: "`fetch` in Wield's tab", value: shown(times.sameTab) },
    {
      measure: "`run` against the browser with no extension",
      ...against(times.run, times.bare, MOST_TIMES_THE_FLOOR),
    },
    { measure: "`run` against Wield's tab", ...against(times.run, times.sameTab) },
  ];
}
