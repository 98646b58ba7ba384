import CDP from "chrome-remote-interface";
import assert from "node:assert/strict";
import { until } from "../tests/support/basics.js";
import { FIND, startGitea, timedRun } from "./gitea.js";
import { against, interleave, shown } from "./measure.js";
import { settle } from "./processes.js";

const LOAD_TIME = `({
  ms: performance.getEntriesByType("navigation")[0]?.loadEventEnd,
  isDashboard: !!document.querySelector(".dashboard.feeds"),
})`;

/**
 * A run with no tab of the site open, beside the load of the page that it has to open; and the
 * first run in a tab that `find_recipe` has opened, beside a later one.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function firstRun(wield) {
  const { url, ours, bare } = await startGitea(wield);
  const { client } = await wield.agent();
  const hasTab = async (browser) => (await browser.pages(url)).length > 0;
  const closeTabs = async ({ browser }) => {
    for (const tab of await browser.pages(url)) await browser.closeTab(tab);
    await until("the site's tabs to close", async () => !(await hasTab(browser)));
  };
  const runAtRest = async () => {
    await settle();
    return timedRun(client);
  };

  const contenders = {
    // By the page's own clock, so without making the tab, and with no debugger attached meanwhile.
    async load() {
      await settle();
      const tab = await CDP.New({ host: "127.0.0.1", port: bare.browser.port, url: `${url}/` });
      await settle();
      const { ms, isDashboard } = await bare.browser.within(tab, (page) =>
        page.evaluate(LOAD_TIME),
      );
      assert.ok(ms > 0 && isDashboard, "Gitea's dashboard did not load");
      return ms;
    },
    cold: runAtRest,
    // The wait for rest stands for the time in which a model reads the matches.
    async warmed() {
      await client.callTool(FIND);
      await until("`find_recipe` to open a tab", () => hasTab(ours.browser));
      return runAtRest();
    },
    async warm() {
      for (let run = 0; run < 5; run++) await timedRun(client);
      return runAtRest();
    },
  };
  const beforeEach = () => Promise.all([ours, bare].map(closeTabs));
  const times = await interleave(contenders, { rounds: 25, warmUp: 2, beforeEach });
  return [
    { measure: "First `run`, with no tab open", value: shown(times.cold) },
    { measure: "Loading the start page in a new tab", value: shown(times.load) },
    { measure: "The first `run` against that load", ...against(times.cold, times.load, 1.2) },
    { measure: "First `run` after `find_recipe`", value: shown(times.warmed) },
    { measure: "A later `run` in such a tab", value: shown(times.warm) },
    { measure: "The first against the later", ...against(times.warmed, times.warm, 2) },
  ];
}
