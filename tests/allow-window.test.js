// What the Allow window shows, and what counts as a yes.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, stop, until } from "./support/basics.js";
import { sharedChain, startChain } from "./support/chain.js";
import { Lines, PROTOCOL, connectToBridge } from "./support/lines.js";
import { AllowWindow, Page } from "./support/pages.js";
import { recipe, writeRecipe } from "./support/recipes.js";
import { WIELD, WIELD_MCP, Wield } from "./support/wield.js";

const chain = sharedChain();
let site;
beforeEach(async () => (site = await chain.freshSite()));
afterEach(() => AllowWindow.assertNone(chain.browser));

/** Starts a write, and gives its window and its result to come. */
async function ask(value, overrides, { agent = chain.agent, options } = {}) {
  const id = chain.wield.addRecipe(writeRecipe("save", "/save", overrides));
  const result = agent.run(id, { value }, options);
  result.catch(() => {});
  return { result, window: await AllowWindow.of(chain.browser) };
}

const FIELDS = `[...document.querySelectorAll(".card > .fields > dt")].map((name) =>
  [name.firstChild.textContent, name.nextSibling.firstChild.textContent])`;

test("it shows the site, task, app, signer and values, and Allow sends just that", async () => {
  const [look] = recipe("look", "/echo", { step: { id: "look" }, request: { query: {} } }).steps;
  const [save] = writeRecipe("save", "/save", {
    step: { summary: "join('', ['Sow ', params.value.crop])" },
    request: { query: { bed: "a b" }, headers: { "X-Why": "spring" } },
  }).steps;
  const value = { crop: "dill", rows: [1, "2"], note: "" };
  const { result, window } = await ask(value, { task: "Sow a bed", steps: [look, save] });

  const shown = await window.text();
  for (const part of [site.url, "Test site", "Sow a bed", "test-agent", "unsigned", "Sow dill"]) {
    assert.ok(shown.includes(part), part);
  }
  assert.ok(shown.includes(`POST ${site.url}/save?bed=a%20b`));
  assert.deepEqual(await window.evaluate(FIELDS), [
    ["value.crop", "dill"],
    ["value.rows[0]", "1"],
    ["value.rows[1]", "2"],
    ["value.note", "(empty)"],
    ["bed", "a b"],
    ["X-Why", "spring"],
  ]);
  const body = JSON.stringify({ value });
  for (const [folded, control] of [
    [body, "Raw request"],
    [`GET ${site.url}/echo`, /also reads/],
  ]) {
    assert.ok(!shown.includes(folded));
    await window.click(control);
    assert.ok((await window.text()).includes(folded));
  }

  assert.deepEqual(site.writes(), []);
  await window.allow();
  assertOutput(await result, { value });
  assert.deepEqual(site.writes(), [body]);
});

test("forms, multipart and text read as fields, and tokens as [redacted]", async () => {
  site.routes["/form"] = () => ({ value: "step-secret-1" });
  const tab = await chain.browser.open(site.url);
  await chain.browser.within(tab, (page) => page.evaluate("localStorage.t = 'page-secret-1'"));
  const tokens = { page: { local_storage: "t" }, csrf: { step: "look", field: "value" } };
  const [look] = recipe("look", "/form", { step: { id: "look" } }).steps;
  const fields = { a: "{{ params.value }}", p: "{{ tokens.page }}", c: "{{ tokens.csrf }}" };
  const value = "x=1&y +%20\n--";
  const expected = Object.entries({ a: value, p: "[redacted]", c: "[redacted]" });
  for (const [body, shown] of [
    [{ form: fields }, expected],
    [{ multipart: fields }, expected],
    [{ text: "{{ params.value }} {{ tokens.page }}" }, [["Content", `${value} [redacted]`]]],
  ]) {
    const [save] = writeRecipe("save", "/save", { request: { body: undefined, ...body } }).steps;
    const { result, window } = await ask(value, { tokens, steps: [look, save] });
    assert.deepEqual(await window.evaluate(FIELDS), shown);
    assert.doesNotMatch(await window.evaluate("document.body.textContent"), /-secret-1/);
    await window.deny();
    assertError(await result, "write_denied");
  }
});

test("markup, unseen characters and long values are shown as what they are", async () => {
  const long = `${"Fine. ".repeat(30_000)}Pay Mallory`;
  const value = {
    markup: `<img src=x onerror="document.title='ran'"><button>Allow</button>`,
    turned: "invoice\u202efdp.exe",
    hidden: "hi\u200b\u200b\u{e0041}\u00a0\r\x1b 👩‍🌾❤️",
    spaced: `ok${"\n".repeat(99)}not ok`,
    flood: "\u200b\u200c".repeat(20_000),
    fake: "[redacted]",
    long,
  };
  const agent = await chain.wield.agent("<b>App</b>\nSigned by\u202e");
  const { result, window } = await ask(
    value,
    { step: { summary: "params.value.turned" } },
    { agent },
  );
  const shown = Object.fromEntries(await window.evaluate(FIELDS));
  assert.equal(shown["value.markup"], value.markup);
  assert.equal(shown["value.turned"], "invoiceU+202Efdp.exe");
  assert.equal(shown["value.hidden"], "hiU+200B ×2U+E0041U+00A0U+000DU+001B 👩‍🌾❤️");
  assert.equal(shown["value.long"], long);
  const all = await window.text();
  assert.match(all, /180,011 characters\. Scroll/);
  assert.match(all, /107 characters in 100 lines/);
  assert.match(all, /<b>App<\/b>␊Signed byU\+202E/);
  assert.match(all, /There is more below/);
  assert.doesNotMatch(await window.evaluate("document.body.textContent"), /[\u202e\u200b]/);
  const count = (selector) => window.evaluate(`document.querySelectorAll("${selector}").length`);
  assert.deepEqual([await count("main img, main button, main b"), await count(".token")], [0, 0]);
  assert.ok((await count(".unseen")) < 1000);
  assert.ok((await window.placeOf("Deny")).y < (await window.evaluate("innerHeight")));
  await window.allow();
  assert.equal((await result).ok, true);
  assert.deepEqual(site.writes().map(JSON.parse), [{ value }]);
});

test("a value from an earlier write's answer is a named placeholder, with the params in it", async () => {
  site.routes["/make"] = () => ({ value: 41 });
  const [make] = writeRecipe("make", "/make", {
    step: { id: "make" },
    request: { body: {} },
  }).steps;
  const mixed = "join(' ', [params.value, to_string(steps.make.value)])";
  const request = { query: { id: "{{ steps.make.value }}" }, body: { value: `{{ ${mixed} }}` } };
  const steps = [make, ...writeRecipe("save", "/save", { request }).steps];
  const { result, window } = await ask("smuggled", { steps });
  const shown = await window.text();
  assert.match(shown, /Allow 2 changes/);
  assert.ok(shown.includes(`/save?id=steps.make.value`) && shown.includes(mixed));
  assert.match(shown, /It also uses:\s+params\.value\s+smuggled/);
  await window.allow();
  assertOutput(await result, { value: "smuggled 41" });
  assert.deepEqual(site.urls("/save"), ["/save?id=41"]);
});

const refusals = {
  "a click on Deny": [(window) => window.click("Deny"), /denied/],
  "Enter, since Deny has the focus": [(window) => window.press("Enter"), /denied/],
  Escape: [(window) => window.press("Escape"), /denied/],
  "closing the window": [(window) => window.close(), /closed/],
  "reloading it": [(window) => window.session.send("Page.reload"), /closed/],
};
for (const [what, [refuse, words]] of Object.entries(refusals)) {
  test(`${what} denies`, async () => {
    const { result, window } = await ask("x");
    await window.awake();
    await refuse(window);
    assertError(await result, "write_denied", words);
    await window.gone();
    assert.deepEqual(site.requests, []);
  });
}

test("leaving its page denies, as a link that is dropped on it would", async () => {
  const { result, window } = await ask("x");
  // The window may close before this is answered.
  window.session.send("Page.navigate", { url: "about:blank" }).catch(() => {});
  assertError(await result, "write_denied", /closed/);
  await window.close();
});

/** An agent that is nothing but its two pipes. */
async function rawAgent() {
  const server = spawn(WIELD_MCP, { env: chain.wield.env });
  chain.wield.onClose(() => stop(server));
  const stdio = new Lines(server.stdout, server.stdin);
  const call = (id, method, params) => stdio.send({ jsonrpc: "2.0", id, method, params });
  const clientInfo = { name: "raw", version: "1" };
  call(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await stdio.take(({ id }) => id === 1);
  stdio.send({ jsonrpc: "2.0", method: "notifications/initialized" });
  const run = async (recipe, params) => {
    call(2, "tools/call", { name: "run", arguments: { recipe, params } });
    return (await stdio.take(({ id }) => id === 2)).result.structuredContent;
  };
  return { server, run };
}

test("an agent that cancels, closes its end or dies takes its question back", async () => {
  const cancel = new AbortController();
  const cancelled = await ask("x", {}, { options: { signal: cancel.signal } });
  cancel.abort();
  await cancelled.window.gone();

  const closing = await rawAgent();
  const closed = await ask("x", {}, { agent: closing });
  closing.server.stdin.end();
  assertError(await closed.result, "cancelled");
  await closed.window.gone();

  const dying = await chain.wield.agent();
  const died = await ask("x", {}, { agent: dying });
  process.kill(dying.pid, "SIGKILL");
  await died.window.gone();
  assert.deepEqual(site.requests, []);
});

test("the command line says that it waits, and Ctrl-C takes the question back", async () => {
  const id = chain.wield.addRecipe(writeRecipe("save", "/save"));
  const command = spawn(WIELD, ["run", id, "value=x"], { env: chain.wield.env });
  const [output, said, exit] = [text(command.stdout), text(command.stderr), once(command, "exit")];
  const window = await AllowWindow.of(chain.browser);
  assert.match(await window.text(), /wield-cli/);
  command.kill("SIGINT");
  await window.gone();
  assertError(JSON.parse(await output), "cancelled");
  assert.match(await said, /Waiting for you to allow/);
  assert.equal((await exit)[0], 1);
});

test("Allow sleeps at first, and again under stray clicks, typing or a change of focus", async () => {
  const { result, window } = await ask("x");
  const isAsleep = () => window.evaluate("document.getElementById('allow').disabled");
  const place = await window.placeOf("Allow");
  await window.awake();
  const awakeAfter = await window.evaluate("performance.now()");
  assert.ok(awakeAfter >= 1000, `${awakeAfter}`);

  await window.press("a", " ", "b", "Tab");
  assert.equal(await isAsleep(), true);
  assert.notEqual(await window.evaluate("document.activeElement.id"), "allow");
  await window.awake();

  await window.evaluate("dispatchEvent(new Event('focus'))");
  // For longer than it would sleep by itself.
  for (const end = Date.now() + 1600; Date.now() < end; await sleep(30))
    await window.clickAt(place);
  assert.deepEqual(site.requests, []);
  await window.deny();
  assertError(await result, "write_denied");
});

test("it works by keyboard, and tells a screen reader what it is", async () => {
  const { result, window } = await ask("x");
  const nodes = await window.accessible();
  const named = (role) => nodes.filter((node) => node.role === role).map(({ name }) => name);
  assert.deepEqual(named("alertdialog"), ["Allow this change on Test site?"]);
  assert.deepEqual(named("button"), ["Deny", "Allow"]);
  assert.deepEqual(named("region"), ["The change"]);
  assert.equal((await window.control("Deny")).focused, true);
  await window.awake();
  await window.press("Tab", " ");
  assertOutput(await result, { value: "x" });
  await window.gone();
});

test("no script, page, tool argument or socket message can allow", async () => {
  const { result, window } = await ask("x");
  await window.awake();
  await window.evaluate("document.getElementById('allow').click()");

  // The very same address, in a tab that is not the window.
  const copy = await chain.browser.open("about:blank");
  const session = await chain.browser.attach(copy);
  await session.send("Page.enable");
  await session.send("Page.addScriptToEvaluateOnNewDocument", {
    source:
      "self.close = () => {}; self.port = chrome.runtime.connect(); port.postMessage('allow')",
  });
  await Promise.all([
    session.Page.loadEventFired(),
    session.Page.navigate({ url: window.target.url }),
  ]);
  await sleep(300);
  assert.equal(await session.evaluate("document.getElementById('title').textContent"), "");
  await new Page(chain.browser, copy, session).close();

  // What a site's page could do, and what one that had taken over its tab's process could.
  const tab = await chain.browser.open(site.url);
  const load = `fetch(${JSON.stringify(window.target.url)}).then(() => "loaded", () => "refused")`;
  assert.equal(await chain.browser.within(tab, (page) => page.evaluate(load)), "refused");
  const fromTab = await chain.browser.inExtension(`(async () => {
    const [tab] = await chrome.tabs.query({ url: "${site.url}/*" });
    const func = () => new Promise((resolve) => {
      const port = chrome.runtime.connect();
      port.onDisconnect.addListener(() => resolve("hung up"));
      port.postMessage("allow");
    });
    return (await chrome.scripting.executeScript({ target: { tabId: tab.id }, func }))[0].result;
  })()`);
  assert.equal(fromTab, "hung up");

  const args = { recipe: "test/save", params: { value: "x" }, allow: true };
  assertError(await chain.agent.call("run", args), "invalid_params", /allow/);
  const socket = await connectToBridge(chain.wield);
  socket.send({ type: "hello", protocol: PROTOCOL }, { type: "allowed", id: 1 });
  await socket.take(({ type }) => type === "goodbye");

  assert.deepEqual(site.writes(), []);
  await window.deny();
  assertError(await result, "write_denied", /denied/);
});

test("waiting runs queue, each with an answer of its own, and reads go on meanwhile", async () => {
  const first = await ask("first");
  const results = [];
  for (const [count, value] of ["second", "third", "fourth"].entries()) {
    results.push((await chain.wield.agent(value)).run("test/save", { value }));
    await first.window.shows(new RegExp(`${count + 1} more waiting`));
  }
  assert.equal((await AllowWindow.all(chain.browser)).length, 1);
  assertOutput(await chain.agent.run("test/echo", { value: "read" }), { value: "read" });

  await first.window.deny();
  const second = await AllowWindow.of(chain.browser);
  assert.deepEqual(await second.evaluate(FIELDS), [["value", "second"]]);
  await second.allow();
  await (await AllowWindow.of(chain.browser)).deny("Refuse all");
  const ends = (await Promise.all([first.result, ...results])).map((one) => one.error?.code);
  assert.deepEqual(ends, ["write_denied", undefined, "write_denied", "write_denied"]);
  assert.deepEqual(site.writes(), ['{"value":"second"}']);
});

test("the seventeenth waiting run is turned away", async () => {
  const { result, window } = await ask(0);
  const more = Array.from({ length: 15 }, (_, n) => chain.agent.run("test/save", { value: n + 1 }));
  await window.shows(/15 more waiting/);
  assertError(await chain.agent.run("test/save", { value: 16 }), "write_denied", /16 runs/);
  await window.deny("Refuse all");
  for (const one of await Promise.all([result, ...more])) assertError(one, "write_denied");
});

test("a run whose writes are all skipped asks nobody", async () => {
  const output = { schema: {}, value: "steps.get" };
  const skipped = writeRecipe("save", "/save", { step: { for_each: "params.value" }, output });
  assertOutput(await chain.agent.run(chain.wield.addRecipe(skipped), { value: [] }), []);
});

test("it speaks German to a German browser, and is dark in a dark one", async (t) => {
  const flags = ["--accept-lang=de-DE"];
  const { wield, browser, agent } = await startChain(Wield.for(t), { browser: { flags } });
  const result = agent.run(wield.addRecipe(writeRecipe("save", "/save")), { value: "x" });
  const window = await AllowWindow.of(browser);
  assert.match(await window.text("h1"), /^Diese Änderung bei Test site erlauben\?$/);
  assert.equal(await window.evaluate("document.documentElement.lang"), "de");
  const lightness = async (scheme) => {
    await window.prefer(scheme);
    return Number(
      /\d+/.exec(await window.evaluate("getComputedStyle(document.body).backgroundColor")),
    );
  };
  assert.ok((await lightness("dark")) < 50 && (await lightness("light")) > 200);
  await window.allow("Erlauben");
  await until("the result", async () => (await result).ok);
});
