import { setTimeout as sleep } from "node:timers/promises";
import { assertOutput } from "../tests/support/basics.js";
import { startChain } from "../tests/support/chain.js";
import { countWakeUps, threadsOfWield, traceScripts } from "../tests/support/idle.js";
import { FIND } from "./gitea.js";

// A thread that a run needed is kept for ten seconds, in case another comes.
const WINDING_DOWN_SECONDS = 12;
// Twice the time after which the browser stops a service worker that nothing keeps alive.
const SECONDS = 60;
const SCRIPT_RAN = /^(TimerFire|FunctionCall|RunMicrotasks|v8\.callFunction|v8\.run)$/;

/**
 * What each part does in a minute in which nothing is asked of it, after a search and a run.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function idle(wield) {
  const { site, browser, agent } = await startChain(wield);
  const processes = { "`wield-mcp`": agent.pid, "the bridge": await wield.bridgePid() };
  await agent.call(FIND.name, FIND.arguments);
  const run = async () =>
    assertOutput(await agent.run("test/echo", { value: "a" }), { value: "a" });
  const threads = threadsOfWield(await traceScripts(browser, run), site.url);
  await sleep(WINDING_DOWN_SECONDS * 1000);

  const counters = Object.entries(processes).map(([name, pid]) => [name, countWakeUps(pid)]);
  const trace = await traceScripts(browser, () => sleep(SECONDS * 1000));
  const scripts = trace.filter(({ name }) => SCRIPT_RAN.test(name));
  /** @type {(what: string, count: number) => import("./main.js").Row} */
  const row = (what, count) => ({
    measure: `${what}, in ${SECONDS} idle seconds`,
    value: `${count}`,
    target: "none",
    met: count === 0,
  });
  return [
    ...counters.map(([name, count]) => row(`Wake-ups of ${name}`, count())),
    ...Object.entries(threads).map(([name, isIts]) =>
      row(`Timers and calls of scripts in ${name}`, scripts.filter(isIts).length),
    ),
  ];
}
