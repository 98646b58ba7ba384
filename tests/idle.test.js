// Nothing polls once a run is over. `scripts/bench idle` watches a whole idle minute.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertOutput, until } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { countWakeUps, threadsOfWield, traceScripts } from "./support/idle.js";

const chain = sharedChain();
const run = async () =>
  assertOutput(await chain.agent.run("test/echo", { value: "a" }), { value: "a" });
const isKeeper = ({ url }) => url.endsWith("/keeper.html");

/** The timers in one thread's trace that have neither had their one turn nor been cleared. */
function timersLeft(events) {
  const timers = new Map();
  for (const { name, args } of events.filter(({ name }) => name.startsWith("Timer"))) {
    const { timerId, timeout, singleShot } = args.data;
    if (name === "TimerInstall") timers.set(timerId, { timeout, repeats: !singleShot });
    else if (name === "TimerRemove" || !timers.get(timerId)?.repeats) timers.delete(timerId);
  }
  return [...timers.values()];
}

/**
 * A reload may keep the extension's process. The old offscreen page then shares a thread with the
 * new one, and the timer that it set as it went away shows neither a turn nor a removal.
 */
function withoutOldOffscreenPage(trace) {
  const load = trace.findLast(({ name, args }) => name === "CommitLoad" && isKeeper(args.data));
  const { pid, tid, args } = load;
  const isOfOldPage = (event) =>
    event.pid === pid && event.tid === tid && event.args?.data?.frame !== args.data.frame;
  return trace.filter((event) => !isOfOldPage(event));
}

test("after its start and a run, the extension's only timer lets go of the idle tab", async () => {
  const { wield, browser, site } = chain;
  await browser.open(site.url);
  const bridge = await wield.bridgePid();
  const trace = await traceScripts(browser, async () => {
    await browser.inExtension("void setTimeout(() => chrome.runtime.reload())");
    await wield.newBridge(bridge);
    await run();
    await until("the offscreen page", async () => (await browser.targets()).some(isKeeper));
    // Timers fire in order, so the run's last save and its look at trust.json are done by then.
    await browser.inExtension("new Promise((resolve) => setTimeout(resolve, 2500))");
  });
  const threads = Object.entries(threadsOfWield(trace, site.url));
  const events = withoutOldOffscreenPage(trace);
  const left = threads.map(([name, isIts]) => [name, timersLeft(events.filter(isIts))]);
  assert.deepEqual(Object.fromEntries(left), {
    "the service worker": [{ timeout: 180_000, repeats: false }],
    "the offscreen page": [],
    "the site's tab": [],
  });
  assert.equal(await browser.inExtension("typeof chrome.alarms"), "undefined");
});

test("after a run, no thread of wield-mcp or the bridge wakes up", async () => {
  const pids = [chain.agent.pid, await chain.wield.bridgePid()];
  const busy = pids.map(countWakeUps);
  await run();
  for (const count of busy) assert.ok(count() > 0);
  await until("two seconds with no wake-up", async () => {
    const idle = pids.map(countWakeUps);
    await sleep(2000);
    return idle.every((count) => count() === 0);
  });
});
