// What Wield does when nothing is asked of it, for tests/idle.test.js and benches/idle.js.

import CDP from "chrome-remote-interface";
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";

/**
 * Counts how often the threads of a process leave a core. One that sleeps on never does.
 * @param {number} pid
 * @returns {() => number} The count since now. A thread that began or ended adds at least one.
 */
export function countWakeUps(pid) {
  const before = switchesByThread(pid);
  return () => {
    const after = switchesByThread(pid);
    const ended = [...before.keys()].filter((thread) => !after.has(thread)).length;
    return [...after].reduce((sum, [thread, now]) => sum + now - (before.get(thread) ?? -1), ended);
  };
}

function switchesByThread(pid) {
  const switches = new Map();
  for (const thread of readdirSync(`/proc/${pid}/task`)) {
    try {
      const status = readFileSync(`/proc/${pid}/task/${thread}/status`, "utf8");
      const [willing, forced] = status.match(/(?<=ctxt_switches:\s+)\d+/g).map(Number);
      switches.set(thread, willing + forced);
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error;
    }
  }
  return switches;
}

/**
 * The browser's own trace of the scripts in all its pages and workers, while `work` goes on.
 * Unlike a debugger, it attaches to none of them.
 * @param {import("./browser.js").Browser} browser
 * @param {() => Promise<unknown>} work
 */
export async function traceScripts({ port }, work) {
  const { webSocketDebuggerUrl: target } = await CDP.Version({ host: "127.0.0.1", port });
  const session = await CDP({ target, local: true });
  const events = [];
  session.on("Tracing.dataCollected", ({ value }) => value.forEach((one) => events.push(one)));
  try {
    const includedCategories = ["devtools.timeline", "v8", "v8.execute"];
    await session.send("Tracing.start", {
      traceConfig: { includedCategories, excludedCategories: ["*"] },
    });
    await work();
    await Promise.all([once(session, "Tracing.tracingComplete"), session.send("Tracing.end")]);
  } finally {
    await session.close();
  }
  return events.sort((a, b) => a.ts - b.ts);
}

/**
 * Where Wield's scripts ran in a trace of `test/echo`, each as a test for an event of that thread.
 * @param {object[]} trace
 * @param {string} url The site's.
 */
export function threadsOfWield(trace, url) {
  const workers = trace.filter(({ args }) => args?.name === "ServiceWorker thread");
  const worker = trace.findLast((event) => workers.some((one) => isIn(one)(event)));
  const tab = trace.findLast(
    ({ name, args }) => name === "ResourceSendRequest" && args.data.url.startsWith(`${url}/echo`),
  );
  assert.ok(worker && tab, "the trace shows no run");
  return {
    "the service worker": isIn(worker),
    // An extension's pages have the main thread of its process.
    "the offscreen page": isIn({ pid: worker.pid, tid: worker.pid }),
    "the site's tab": isIn(tab),
  };
}

const isIn = (thread) => (event) => event.pid === thread.pid && event.tid === thread.tid;
