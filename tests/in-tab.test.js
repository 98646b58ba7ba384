// A browser cannot be made to thaw a tab at a chosen moment, so this runs the tab's script here.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serveInTab } from "../extension/in-tab.js";
import { Site } from "./support/site.js";
import { Wield } from "./support/wield.js";

test("a request whose deadline has passed is not sent", async (t) => {
  const site = await Site.start(Wield.for(t));
  const replies = [];
  let receive;
  const port = {
    name: "port",
    postMessage: (message) => replies.push(message.type),
    onMessage: { addListener: (listener) => (receive = listener) },
    onDisconnect: { addListener() {} },
  };
  const onConnect = { addListener: (accept) => accept(port), removeListener() {} };
  Object.assign(globalThis, {
    self: { origin: site.url },
    document: { readyState: "complete" },
    chrome: { runtime: { onConnect } },
  });
  serveInTab("port", site.url);

  for (const [value, notAfter] of Object.entries({ late: Date.now() - 1, timely: Infinity })) {
    const request = { method: "GET", url: `${site.url}/echo?value=${value}`, headers: [] };
    await receive({ type: "fetch", marker: value, request, notAfter, mostBytes: 99 });
  }
  assert.deepEqual(replies, ["ready", "late", "answer"]);
  assert.deepEqual(site.urls(), ["/echo?value=timely"]);
});
