// What becomes of writes once the person has allowed them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, owned } from "./support/basics.js";
import { sharedChain, startChain } from "./support/chain.js";
import { AllowWindow, answered } from "./support/pages.js";
import { writeRecipe } from "./support/recipes.js";
import { Site, html, redirect } from "./support/site.js";
import { WIELD, Wield } from "./support/wield.js";

const chain = sharedChain();
const start = (value, overrides, options) =>
  chain.agent.run(
    chain.wield.addRecipe(writeRecipe("save", "/save", overrides)),
    { value },
    options,
  );
const allowed = (...args) => answered(chain.browser, start(...args));
const EACH = {
  step: { for_each: "params.value", summary: "join('', ['Save ', item])" },
  request: { body: { value: "{{ item }}" } },
  output: { schema: {}, value: "steps.get[].value" },
};
const values = (site) => site.writes().map((body) => JSON.parse(body).value);

test("a loop's writes go one at a time, each with the uuid that was shown", async () => {
  let [open, most] = [0, 0];
  const site = await chain.freshSite({
    "/save": async ({ body }) => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 30));
      return (open--, JSON.parse(body));
    },
  });
  const result = start(["a", "b", "c"], { ...EACH, request: { body: { value: "{{ uuid() }}" } } });
  const window = await AllowWindow.of(chain.browser);
  const shown = (await window.text()).match(/[\da-f-]{36}/g);
  await window.allow();
  assertOutput(await result, shown);
  assert.deepEqual([values(site), new Set(shown).size, most], [shown, 3, 1]);
});

test("a run that fails after some writes says which went out, and sends no more", async () => {
  const site = await chain.freshSite({
    "/save": ({ body }, response) =>
      body.includes("b") ? response.writeHead(422).end() : JSON.parse(body),
  });
  const result = await allowed(["a", "b", "c"], EACH);
  assertError(
    result,
    "unexpected_status",
    /2 of 3.*"Save a" \(status 200\).*"Save b" \(status 422\)/,
  );
  const write = { step: "get", method: "POST", url: `${site.url}/save` };
  assert.deepEqual(result.error.writes, [
    { ...write, summary: "Save a", status: 200 },
    { ...write, summary: "Save b", status: 422 },
  ]);
  assert.deepEqual(values(site), ["a", "b"]);
});

const losses = {
  "breaks off after its headers": (_, response) =>
    void response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy()),
  "is a gateway's timeout": (_, response) => response.writeHead(504).end(),
  "is too large": (_, response) => response.end(" ".repeat(6 << 20)),
};
for (const [what, route] of Object.entries(losses)) {
  test(`a write whose answer ${what} is unconfirmed, and is not repeated`, async () => {
    const site = await chain.freshSite({ "/save": route });
    const id = chain.wield.addRecipe(writeRecipe("save", "/save"));
    const result = await answered(chain.browser, chain.wield.json("run", id, "value=x"));
    assertError(result, "write_unconfirmed", /1 of 1.*may or may not.*Do not run this again/);
    assert.doesNotMatch(result.error.message, /try again/i);
    assert.deepEqual(values(site), ["x"]);
    assert.equal((await chain.wield.siteLog()).at(-1).method, "POST");
  });
}

test("a write whose tab closes under it is unconfirmed, and the next window warns of that", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/save");
  const result = allowed("x");
  await held();
  await chain.browser.closeTab((await chain.browser.pages(site.url))[0]);
  assertError(await result, "write_unconfirmed", /tab went away/);
  assert.equal((await result).error.writes[0].status, null);

  const again = start("x");
  const window = await AllowWindow.of(chain.browser);
  assert.match(await window.text(), /This is a repeat.*no answer came/);
  await window.deny();
  assertError(await again, "write_denied");
  assert.deepEqual(values(site), ["x"]);
});

test("the window warns of a repeat, also with a fresh uuid, from the queue, and after a restart", async (t) => {
  const { wield, site, browser, agent } = await startChain(Wield.for(t));
  const held = site.holdFirst("/save");
  const body = { value: "{{ params.value }}", key: "{{ uuid() }}" };
  const id = wield.addRecipe(writeRecipe("save", "/save", { request: { body } }));
  const run = (value, who = agent) => who.run(id, { value });
  const first = run("x");
  const window = await AllowWindow.of(browser);
  const second = run("x", await wield.agent());
  await window.shows(/1 more waiting/);
  assert.doesNotMatch(await window.text(), /repeat/);
  await window.allow();
  const queued = await AllowWindow.of(browser);
  await queued.shows(/This is a repeat.*no answer came/);
  (await held()).end('{"value": "x"}');
  await queued.shows(/This is a repeat.*status 200/);
  await queued.deny();
  assert.deepEqual([(await first).ok, (await second).ok], [true, false]);

  await browser.close();
  const restarted = await wield.browser();
  for (const [value, warns] of Object.entries({ x: true, y: false })) {
    const result = run(value);
    const later = await AllowWindow.of(restarted);
    assert.equal(/repeat/.test(await later.text()), warns);
    await later.deny();
    await result;
  }
});

test("the same request from another recipe is a repeat too", async () => {
  await chain.freshSite();
  await allowed("x");
  const other = writeRecipe("other", "/save", { request: { body: { value: "x" } } });
  const result = chain.agent.run(chain.wield.addRecipe(other));
  const window = await AllowWindow.of(chain.browser);
  assert.match(await window.text(), /This is a repeat/);
  await window.deny();
  await result;
});

/** Whatever was queued in the tab has had its turn after this. */
const thawed = (page) => page.evaluate("fetch('/echo').then(() => {})");

test("a tab that froze while the person read is passed over, and sends nothing later", async () => {
  const site = await chain.freshSite();
  const tab = await chain.browser.open(site.url);
  await chain.agent.run("test/echo");
  const result = start("x");
  const window = await AllowWindow.of(chain.browser);
  await chain.browser.within(tab, async (page) => {
    // Unlike the browser's own freezing, this gives no sign.
    await page.send("Debugger.enable");
    const paused = page.Debugger.paused();
    page.evaluate("debugger").catch(() => {});
    await paused;
    await window.allow();
    assertOutput(await result, { value: "x" });
    await page.send("Debugger.resume");
    await thawed(page);
  });
  assert.deepEqual(values(site), ["x"]);
});

test("a tab that freezes with the write in hand does not send it when it thaws", async () => {
  const site = await chain.freshSite();
  const tab = await chain.browser.open(site.url);
  await chain.agent.run("test/echo");
  // The tab makes this object between taking an order and looking at the clock.
  const held = site.holdFirst("/freeze");
  await chain.browser.inExtension(`chrome.tabs.query({ url: "${site.url}/*" }).then(([{ id }]) =>
    chrome.scripting.executeScript({ target: { tabId: id }, func: () => {
      self.AbortController = class extends AbortController {
        constructor() {
          super();
          const blocking = new XMLHttpRequest();
          blocking.open("GET", "${site.url}/freeze", false);
          blocking.send();
        }
      };
    } }))`);
  assertError(await allowed("x"), "write_unconfirmed");
  (await held()).end();
  await chain.browser.within(tab, thawed);
  assert.deepEqual(values(site), []);
});

test("a write that could not leave is not said to have gone out, nor to be a repeat", async () => {
  const site = await chain.freshSite();
  const needsToken = {
    tokens: { t: { local_storage: "t" } },
    request: { headers: { "X-Token": "{{ tokens.t }}" } },
  };
  const result = await allowed("x", needsToken);
  assertError(result, "login_required");
  assert.deepEqual([result.error.writes, site.writes()], [undefined, []]);
  const again = start("x", needsToken);
  const window = await AllowWindow.of(chain.browser);
  assert.doesNotMatch(await window.text(), /repeat/);
  await window.deny();
  await again;
});

test("after a write, 303 is followed as a GET, and 307 is not followed", async () => {
  const site = await chain.freshSite({ "/save": redirect("/echo?value=done", 303) });
  assertOutput(await allowed("x"), { value: "done" });
  site.routes["/save"] = redirect("/echo", 307);
  assertError(await allowed("y"), "unexpected_status", /307.*1 of 1/);
  assert.deepEqual(values(site), ["x", "y"]);
});

test("a GET that is marked as a write is asked for, and not retried", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/save");
  const result = allowed("x", { request: { method: "GET", body: undefined } });
  await held();
  await chain.browser.closeTab((await chain.browser.pages(site.url))[0]);
  assertError(await result, "write_unconfirmed");
  assert.equal(site.urls("/save").length, 1);
});

test("a call that is cancelled under its write finds the result when it is tried again", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/save");
  const cancel = new AbortController();
  const first = allowed("x", {}, { signal: cancel.signal });
  const response = await held();
  cancel.abort();
  await assert.rejects(first);
  await chain.agent.call("status");
  response.end('{"value": "saved"}');
  assertOutput(await start("x"), { value: "saved" });
  assert.deepEqual(values(site), ["x"]);
});

test("one Ctrl-C that arrives twice, as under npm, still waits for a write's answer", async () => {
  const held = (await chain.freshSite()).holdFirst("/save");
  const id = chain.wield.addRecipe(writeRecipe("save", "/save"));
  const command = owned(spawn(WIELD, ["run", id, "value=x"], { env: chain.wield.env }));
  const output = answered(chain.browser, text(command.stdout));
  const response = await held();
  command.kill("SIGINT");
  await sleep(30);
  command.kill("SIGINT");
  await sleep(500);
  response.end('{"value": "saved"}');
  assertOutput(JSON.parse(await output), { value: "saved" });
});

test("cancelling stops the writes that are still to go, and a retry learns which went", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/save");
  const cancel = new AbortController();
  const first = allowed(["a", "b"], EACH, { signal: cancel.signal });
  const response = await held();
  cancel.abort();
  await assert.rejects(first);
  await chain.agent.call("status");
  response.end('{"value": "a"}');
  assertError(await start(["a", "b"], EACH), "cancelled", /1 of 2.*status 200/);
  assert.deepEqual(values(site), ["a"]);
});

test("an allowed write that still waits for its tab is dropped by a cancel, and a retry asks anew", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/");
  const cancel = new AbortController();
  const first = allowed("x", {}, { signal: cancel.signal });
  const page = await held();
  cancel.abort();
  await assert.rejects(first);
  await chain.agent.call("status");
  html(page, "Home");
  assertOutput(await chain.agent.run("test/echo", { value: "next" }), { value: "next" });
  assertError(await answered(chain.browser, start("x"), "deny"), "write_denied");
  assert.deepEqual(values(site), []);
});

test("an allowed write is not sent after the computer has slept", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/save");
  const result = allowed(["a", "b"], EACH);
  const response = await held();
  await chain.browser.inExtension("self.now = Date.now; Date.now = () => now() + 3600_000");
  response.end('{"value": "a"}');
  const ended = await result;
  await chain.browser.inExtension("Date.now = self.now");
  assertError(ended, "limit_exceeded", /1 of 2/);
  assert.deepEqual(values(site), ["a"]);
});

test("when the bridge dies under an open window, the run is not started again", async () => {
  await chain.freshSite();
  const result = start("x");
  const window = await AllowWindow.of(chain.browser);
  const pid = await chain.wield.bridgePid();
  process.kill(pid, "SIGKILL");
  assertError(await result, "browser_not_connected");
  await window.gone();
  await chain.wield.newBridge(pid);
  await AllowWindow.assertNone(chain.browser);
});

test("a write that CORS stops at its preflight has not gone out", async () => {
  const api = await Site.start(chain.wield, {
    "/save": (_, response) => response.writeHead(403).end(),
  });
  await chain.freshSite({}, "--origin", api.url);
  const result = await allowed("x", { request: { url: `${api.url}/save` } });
  assertError(result, "network_error", /CORS/);
  assert.deepEqual([result.error.writes, api.writes()], [undefined, []]);
});

test("an error after a write that the site took does not say to try again", async () => {
  const down = (_, response) => response.writeHead(503).end();
  await chain.freshSite({ "/save": redirect("/down", 303), "/down": down });
  const result = await allowed("x");
  assertError(result, "unexpected_status", /503.*1 of 1.*status 303.*check on the site/);
  assert.doesNotMatch(result.error.message, /try again/i);
});

test("a GET that writes is not sent again when the site redirects it to itself", async () => {
  const site = await chain.freshSite({ "/save": redirect("/round"), "/round": redirect("/save") });
  const result = await allowed("x", { request: { method: "GET", body: undefined } });
  assertError(result, "unexpected_status", /to itself/);
  assert.equal(site.urls("/save").length, 1);
});

test("`wield dev run --browser` asks too", async () => {
  const site = await chain.freshSite();
  chain.wield.addRecipe(writeRecipe("save", "/save"));
  const file = path.join(chain.wield.recipes, "test-save.json");
  const result = chain.wield.json("dev", "run", file, "value=x", "--browser");
  assertOutput(await answered(chain.browser, result), { value: "x" });
  assert.deepEqual(values(site), ["x"]);
});

test("with two profiles, a write needs a pin, and then goes only there", async (t) => {
  const { wield, site, browser: first, agent } = await startChain(Wield.for(t));
  const [{ id }] = (await agent.call("status")).browser.profiles;
  const second = await wield.browser({ profile: path.join(wield.folder, "second") });
  const ids = (await agent.call("status")).browser.profiles.map((profile) => profile.id);
  assert.equal(new Set(ids).size, 2);
  const write = () => agent.run(wield.addRecipe(writeRecipe("save", "/save")), { value: "x" });
  assertError(await write(), "write_denied", new RegExp(`${ids.join(", ")}.*wield site pin test`));

  for (const wrong of [[], ["abcdef"]]) {
    assertError(await wield.json("site", "pin", "test", ...wrong), "invalid_usage", new RegExp(id));
  }
  assertError(await wield.json("site", "pin", "test", id, "--name", "no"), "site_not_added");
  assert.equal((await wield.json("site", "pin", "test", id)).ok, true);
  assert.deepEqual((await agent.call("status")).pins, [{ site: "test", profile: id }]);
  assertOutput(await answered(first, write()), { value: "x" });
  assertOutput(await agent.run("test/echo", { value: "y" }), { value: "y" });
  assert.deepEqual(await second.pages(site.url), []);

  await first.close();
  assertError(await write(), "browser_not_connected", new RegExp(`pinned.*${id}.*unpin test`));
  await wield.browser();
  assert.match((await wield.cli("status")).stdout, new RegExp(`profile ${id}: connected`));
  await wield.json("site", "unpin", "test");
  assertError(await write(), "write_denied", /Several/);
  assert.equal(site.writes().length, 1);
});
