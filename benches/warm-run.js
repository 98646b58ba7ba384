import assert from "node:assert/strict";
import { startApp } from "../tests/support/apps.js";
import { wrappedBrowser } from "../tests/support/browser.js";
import { logIn } from "../tests/support/logins.js";
import { Wield } from "../tests/support/wield.js";
import { interleave, peakResidentMb, timed } from "./measure.js";

const OPEN_TOMATO_ISSUES = 4;
const FETCH_IN_PAGE = `(async () => {
  const start = performance.now();
  const response = await fetch("/issues/search?q=tomato&state=open&type=issues", { cache: "no-store" });
  const issues = await response.json();
  return [performance.now() - start, issues.length];
})()`;

/**
 * A warm `run` over MCP beside the same `fetch` timed inside the page.
 * @param {Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function warmRun(wield) {
  const { url, missing } = await startApp(wield, "gitea");
  assert.ok(url, missing);
  await wield.bind("gitea", url);
  // An extension that watches requests slows the page's own too, so the floor is taken twice.
  const without = new Wield();
  wield.onClose(() => without.close());
  const env = wrappedBrowser(without, { flags: "--disable-extensions" });
  const sameTab = await floorIn(await wield.browser(), url, wield);
  const bare = await floorIn(await without.browser({ env, connects: false }), url, wield);

  const { client, pid } = await wield.agent();
  const call = {
    name: "run",
    arguments: { recipe: "gitea/search-issues", params: { query: "tomato" } },
  };
  const run = async () => {
    const [ms, answer] = await timed(() => client.callTool(call));
    assert.equal(answer.structuredContent.output.issues.length, OPEN_TOMATO_ISSUES);
    return ms;
  };
  await client.callTool({ name: "find_recipe", arguments: { query: "search my gitea issues" } });
  const times = await interleave({ run, sameTab, bare }, { rounds: 300, warmUp: 30 });

  /** @param {string} name */
  const shown = (name) => `${times[name].median.toFixed(1)} ms (p95 ${times[name].p95.toFixed(1)})`;
  /** @param {string} name */
  const ratio = (name) => {
    const factor = times.run.median / times[name].median;
    return { value: `${factor.toFixed(2)} times`, target: "at most 1.8", met: factor <= 1.8 };
  };
  const [server, bridge] = [pid, await wield.bridgePid()].map(peakResidentMb);
  return [
    { measure: "Warm `run` over MCP", value: shown("run") },
    { measure: "`fetch` in the same tab", value: shown("sameTab") },
    { measure: "`fetch` in a browser without the extension", value: shown("bare") },
    { measure: "`run` against the same tab", ...ratio("sameTab") },
    { measure: "`run` against the browser without the extension", ...ratio("bare") },
    {
      measure: "Peak resident memory of `wield-mcp`",
      value: `${server.toFixed(1)} MB`,
      target: "under 20 MB",
      met: server < 20,
    },
    { measure: "Peak resident memory of the bridge", value: `${bridge.toFixed(1)} MB` },
  ];
}

/**
 * @param {import("../tests/support/browser.js").Browser} browser
 * @param {string} url
 * @param {Wield} wield
 */
async function floorIn(browser, url, wield) {
  const page = await browser.attach(await logIn(browser, "gitea", url));
  wield.onClose(() => page.close());
  return async () => {
    const [ms, count] = await page.evaluate(FETCH_IN_PAGE);
    assert.equal(count, OPEN_TOMATO_ISSUES);
    return ms;
  };
}
