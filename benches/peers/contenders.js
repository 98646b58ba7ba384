// Starts Wield, each peer and the floor, each in a browser of its own that is logged in.

import { scratch } from "../../tests/support/basics.js";
import { WIELD_MCP } from "../../tests/support/wield.js";
import { bareBrowser } from "../floor.js";
import { RUN, checkIssues, floorIn, startGitea } from "../gitea.js";
import { timed } from "../measure.js";
import { descendants, residentMb, sum } from "../processes.js";
import { Agent, startServer } from "./agent.js";
import { PEERS, WITHOUT_BROWSER } from "./ways.js";

/**
 * @typedef {object} Contender
 * @property {string} tool
 * @property {string} way
 * @property {"floor" | "wield" | "usual" | "tuned" | "no browser"} kind
 * @property {() => Promise<number>} run Does the task, checks the answer, and gives its time.
 * @property {() => number[]} pids All that may still be busy after it.
 * @property {import("./agent.js").Launch} [launch] How its MCP server is started.
 * @property {() => { calls: number, bytes: number, megabytes: number, listBytes?: number }} [costs]
 */

/**
 * @param {import("../../tests/support/wield.js").Wield} wield
 * @param {string} proxy Where the peers' own requests to the internet would go.
 * @returns {Promise<Contender[]>}
 */
export async function startContenders(wield, proxy) {
  const { url, ours, bare, loggedIn } = await startGitea(wield);
  const floor = async (way, place) => ({
    tool: "The floor",
    way,
    kind: "floor",
    run: await floorIn(wield, place),
    pids: () => descendants(place.browser.child.pid),
  });
  const bridge = await wield.bridgePid();
  const ourSetup = {
    tool: "Wield",
    kind: "wield",
    command: () => [WIELD_MCP],
    // As set-up leaves it: with no folder of unsigned recipes to list before each run.
    env: () => ({ ...wield.env, WIELD_RECIPES_DIR: "" }),
    daemon: () => bridge,
    ways: { "`run`": ({ call }) => call(RUN.name, RUN.arguments) },
  };
  const contenders = [
    await floor("`fetch` in a browser with no extension", bare),
    await floor("`fetch` in Wield's tab", ours),
    ...(await start(wield, ourSetup, { ...ours, url }, {})),
  ];
  const noInternet = { HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1", NODE_USE_ENV_PROXY: "1" };
  for (const setup of PEERS) {
    const { browser, tab } = await loggedIn(await bareBrowser(wield));
    // A peer takes the first tab that it finds, and Playwright asks every tab after each call.
    for (const other of await browser.pages("")) {
      if (other.id !== tab.id) await browser.closeTab(other);
    }
    contenders.push(...(await start(wield, setup, { browser, tab, url }, noInternet)));
  }
  return contenders;
}

/**
 * Starts a server, and does the task once in each of its ways.
 * @param {import("./ways.js").Setup} setup
 * @returns {Promise<Contender[]>}
 */
async function start(wield, { tool, kind, ways, ...setup }, { browser, tab, url }, moreEnv) {
  const home = scratch();
  const [command, ...args] = setup.command(browser.port);
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...moreEnv };
  const launch = { command, args, cwd: home, env: { ...env, ...setup.env?.(browser.port, home) } };
  const server = await startServer(launch);
  wield.onClose(() => server.client.close());
  const daemons = () => (setup.daemon ? [setup.daemon(home)] : []);
  if (kind !== "wield") endAtLast(wield, daemons);
  const serverPids = () => [server.pid, ...descendants(server.pid)];
  const { cookies } = await browser.within(tab, (page) => page.send("Network.getCookies"));
  const site = { url, cookie: cookies.map(({ name, value }) => `${name}=${value}`).join("; ") };

  const contenders = [];
  for (const [way, work] of Object.entries(ways)) {
    const agent = new Agent(server.client, launch);
    wield.onClose(() => agent.close());
    const run = async () => {
      agent.calls = agent.bytes = 0;
      const [ms, answer] = await timed(() => work(agent, site));
      checkIssues(answer);
      return ms;
    };
    await run();
    const { hasUsedServer } = agent;
    contenders.push({
      tool,
      way,
      kind: way === WITHOUT_BROWSER ? "no browser" : kind,
      run,
      pids: () => [...descendants(browser.child.pid), ...serverPids(), ...daemons()],
      launch: hasUsedServer ? launch : undefined,
      costs: () => ({
        calls: agent.calls,
        bytes: agent.bytes,
        megabytes: sum([...(hasUsedServer ? serverPids() : []), ...daemons()].map(residentMb)),
        listBytes: hasUsedServer ? server.listBytes : undefined,
      }),
    });
  }
  return contenders;
}

/**
 * A daemon outlives the server that started it.
 * @param {() => number[]} daemons
 */
function endAtLast(wield, daemons) {
  const end = () => {
    process.off("exit", end);
    try {
      for (const pid of daemons()) process.kill(pid);
    } catch {
      // It never started, or has ended.
    }
  };
  process.prependListener("exit", end);
  wield.onClose(end);
}
