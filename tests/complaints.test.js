// What the users of similar tools complain of, as far as no other file tests it. The table in
// docs/development.md has every complaint.

import CDP from "chrome-remote-interface";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { ROOT, assertError, assertOutput, stop, until } from "./support/basics.js";
import { wrappedBrowser } from "./support/browser.js";
import { startChain } from "./support/chain.js";
import { ownBrowser } from "./support/own-browser.js";
import { recipe } from "./support/recipes.js";
import { Site, html } from "./support/site.js";
import { WIELD, WIELD_MCP, Wield } from "./support/wield.js";

const wield = new Wield();
let site, browser, agent;

/** Another maker's extension, which puts a frame of its own into every page. */
function otherExtension() {
  const folder = path.join(wield.folder, "other-extension");
  const matches = ["http://127.0.0.1/*"];
  const files = {
    "manifest.json": JSON.stringify({
      ...{ manifest_version: 3, name: "Other", version: "1" },
      content_scripts: [{ matches: ["http://127.0.0.1/framed"], js: ["frame.js"] }],
      web_accessible_resources: [{ matches, resources: ["frame.html"] }],
    }),
    "frame.js": `const src = chrome.runtime.getURL("frame.html");
      document.body.append(Object.assign(document.createElement("iframe"), { src }));`,
    "frame.html": "<p>Other</p>",
  };
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  return folder;
}

before(async () => {
  const flags = `--load-extension='${wield.home}/extension,${otherExtension()}'`;
  const options = { browser: { env: wrappedBrowser(wield, { flags }) } };
  ({ site, browser, agent } = await startChain(wield, options));
});
after(() => wield.close());

const echo = async (id = "test/echo", value = "x") =>
  assertOutput(await agent.run(id, { value }), { value });

test("50 runs on two sites leave the focus and the person's tabs alone, and add a tab each", async () => {
  const [other, own] = [await Site.start(wield), await Site.start(wield)];
  await wield.bind("other", other.url);
  const ids = ["test/echo", wield.addRecipe(recipe("echo", "/echo", { site: { id: "other" } }))];
  await browser.open(own.url);
  const before = await browser.tabs();
  await browser.inExtension(`{
    const { tabs, windows } = chrome;
    self.moves = [];
    for (const event of [tabs.onActivated, tabs.onRemoved, windows.onCreated, windows.onFocusChanged]) {
      event.addListener((what) => self.moves.push(what));
    }
  }`);
  for (let run = 0; run < 50; run++) await echo(ids[run % 2], `run ${run}`);
  const tabs = await browser.tabs();
  assert.deepEqual(await browser.inExtension("self.moves"), []);
  assert.deepEqual(tabs.slice(0, before.length), before);
  const added = tabs.slice(before.length).map(({ url }) => url);
  assert.deepEqual(added, [`${site.url}/`, `${other.url}/`]);
  assert.deepEqual(own.urls(), ["/"]);
});

test("an answer of 5 MB reaches the agent as 35 KB of JSON that says it was cut", async () => {
  const rows = Array.from({ length: 20_000 }, (_, n) => ({ n, text: "dill ".repeat(47) }));
  const bytes = JSON.stringify(rows).length;
  assert.ok(bytes > 5e6, `${bytes} bytes`);
  site.routes["/rows"] = () => ({ value: rows });
  const call = { name: "run", arguments: { recipe: wield.addRecipe(recipe("rows", "/rows")) } };
  const [{ text }] = (await agent.client.callTool(call)).content;
  // 25,000 tokens, where AI apps refuse a result, would need one for every 1.4 bytes.
  assert.ok(Buffer.byteLength(text) < 35_000, `${text.length} characters`);
  const { output, truncated, omitted, warnings } = JSON.parse(text);
  assert.deepEqual(output.value, rows.slice(0, omitted[0].kept));
  assert.deepEqual([truncated, omitted[0].kept + omitted[0].left_out], [true, rows.length]);
  assert.match(warnings[0], /too large.*left out/);
});

test("a large id keeps every digit over MCP too", async (t) => {
  const id = "2074036648128377245";
  site.routes["/item"] = ({ query }, response) => response.end(`{"value":${query.get("value")}}`);
  const name = wield.addRecipe(recipe("item", "/item"));
  // By hand, since the SDK's own JSON would round it.
  const server = spawn(WIELD_MCP, { env: wield.env });
  t.after(() => stop(server));
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const send = (members) => server.stdin.write(`{"jsonrpc":"2.0",${members}}\n`);
  const clientInfo = { name: "raw", version: "1" };
  const hello = JSON.stringify({ protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send(`"id":1,"method":"initialize","params":${hello}`);
  await lines.next();
  send(`"method":"notifications/initialized"`);
  const call = `{"name":"run","arguments":{"recipe":"${name}","params":{"value":${id}}}}`;
  send(`"id":2,"method":"tools/call","params":${call}`);
  const { value: line } = await lines.next();
  assert.deepEqual(site.urls("/item"), [`/item?value=${id}`]);
  assert.ok(line.includes(`"output":{"value":${id}}`), line);
  assert.ok(JSON.parse(line).result.content[0].text.includes(`"output":{"value":${id}}`), line);
});

test("a tab with DevTools open and another extension's frame serves a run", async () => {
  const busy = await Site.start(wield, { "/framed": (_, response) => html(response, "<p>Mine") });
  await wield.bind("busy", busy.url);
  const tab = await browser.open(`${busy.url}/framed`);
  const target = (what, fits) =>
    until(what, async () => (await browser.targets()).find(({ url }) => fits.test(url)));
  await target("the other extension's frame", /^chrome-extension:.*frame\.html$/);
  const { webSocketDebuggerUrl } = await CDP.Version({ host: "127.0.0.1", port: browser.port });
  const open = (whole) => whole.send("Target.openDevTools", { targetId: tab.id });
  await browser.within(webSocketDebuggerUrl, open);
  const devTools = await target("DevTools", /^devtools:/);
  await echo(wield.addRecipe(recipe("echo", "/echo", { site: { id: "busy" } })));
  // DevTools asks a local site for its project's settings.
  const sent = busy.requests.filter(({ url }) => !url.startsWith("/.well-known/"));
  assert.deepEqual(
    sent.map(({ url }) => url),
    ["/framed", "/echo?value=x"],
  );
  assert.equal(sent[1].headers.referer, `${busy.url}/framed`);
  await browser.closeTab(devTools);
});

test("status follows a service worker and a bridge that stop, and the next run needs no click", async () => {
  const state = async () => (await agent.call("status")).browser;
  const first = await wield.bridgePid();
  await browser.stopWorker();
  await wield.newBridge(first);
  await echo();

  // As after sleep: the socket is there, and nothing answers.
  const second = await wield.bridgePid();
  process.kill(second, "SIGSTOP");
  const stuck = await state().finally(() => process.kill(second, "SIGKILL"));
  assert.equal(stuck.connected, false);
  assert.match(stuck.profiles[0].problem, /does not answer/);
  await wield.newBridge(second);
  await echo();
  assert.equal((await state()).connected, true);
});

test("beside a current profile, status names an old extension as old, and a pin passes it by", async (t) => {
  const [{ id }] = (await agent.call("status")).browser.profiles;
  const bridge = spawn(WIELD, ["bridge"], { env: wield.env });
  t.after(() => stop(bridge));
  const hello = Buffer.from('{"protocol": 1, "browser": "Chromium 120", "profile": "0ld000"}');
  bridge.stdin.write(Buffer.concat([Buffer.from(new Uint32Array([hello.length]).buffer), hello]));
  const [old, current] = await until("both profiles", async () => {
    const { profiles } = (await agent.call("status")).browser;
    return profiles.length === 2 && profiles;
  });
  assert.deepEqual([old.id, current.id, current.problem], ["0ld000", id, undefined]);
  assert.match(old.problem, /extension is older/);
  assert.equal((await wield.json("site", "pin", "test", id)).ok, true);
  await echo();
});

test("set-up, browser and agent start in every order: a run works, or names what is missing", async (t) => {
  const wield = Wield.for(t);
  await wield.bind("test", (await Site.start(wield)).url);
  wield.addRecipe(recipe("echo", "/echo"));
  // The person's own browser, which finds the native host only through `wield setup`.
  const settings = path.join(wield.folder, ".config/chromium");
  const hosts = path.join(settings, "NativeMessagingHosts");
  const starts = {
    // It waits for a browser that is open, so the run right after it has to work.
    setup: async (up) => {
      const result = await wield.json("setup", "--yes", up.browser ? "--wait=60" : "--no-wait");
      assert.equal(result.ok, true, JSON.stringify(result));
    },
    browser: () => ownBrowser(wield, { extension: path.join(wield.home, "extension") }),
    agent: () => wield.agent(),
  };
  const parts = Object.keys(starts);
  const orders = parts.flatMap((first) => {
    const rest = parts.filter((part) => part !== first);
    return [rest, rest.toReversed()].map((others) => [first, ...others]);
  });
  for (const order of orders) {
    await t.test(order.join(", "), async () => {
      rmSync(hosts, { recursive: true, force: true });
      mkdirSync(settings, { recursive: true });
      const up = {};
      const run = () => up.agent.run("test/echo", { value: "x" });
      for (const part of order) {
        if (up.agent && part === order[2]) {
          const [result, doctor] = await Promise.all([run(), wield.json("doctor")]);
          const fix =
            part === "setup" ? /wield setup/ : /opens their browser.*WSL, a container or SSH/;
          assertError(result, "browser_not_connected", fix);
          assert.equal(doctor.ok, false);
        }
        up[part] = await starts[part](up);
      }
      if (order.indexOf("browser") > order.indexOf("setup")) {
        await until("the browser", async () => (await up.agent.call("status")).browser.connected);
      }
      assertOutput(await run(), { value: "x" });
      await Promise.all([up.browser.close(), up.agent.client.close()]);
    });
  }
});

test("each test that the docs name exists", () => {
  const named = ["security", "development"].flatMap((page) => {
    const text = readFileSync(path.join(ROOT, `docs/${page}.md`), "utf8");
    return [...text.matchAll(/`([\w-]+)`: ("[^"]+"(?:, "[^"]+")*)/g)];
  });
  assert.ok(named.length > 20);
  const missing = named.flatMap(([, name, titles]) => {
    const file = path.join(ROOT, `tests/${name}.test.js`);
    const source = existsSync(file) ? readFileSync(file, "utf8") : "";
    const lacks = (title) => !['"', "`"].some((quote) => source.includes(quote + title));
    return JSON.parse(`[${titles}]`).flatMap((title) => (lacks(title) ? `${name}: ${title}` : []));
  });
  assert.deepEqual(missing, []);
});
