// Parts start in any order, die, and are fed garbage.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { chmodSync, readFileSync, readdirSync, readlinkSync, statSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, stop, until } from "./support/basics.js";
import { wrappedBrowser } from "./support/browser.js";
import { sharedChain, startChain } from "./support/chain.js";
import { Lines, PROTOCOL, bridgeSocket, connectToBridge, fakeBridge } from "./support/lines.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { WIELD, WIELD_MCP, Wield, capMemory } from "./support/wield.js";

const chain = sharedChain();
const echo = async (agent, value = "x") =>
  assertOutput(await agent.run("test/echo", { value }), { value });

test("an agent that starts first is told the fix, and then follows the browser as it comes and goes", async (t) => {
  const wield = Wield.for(t);
  const agent = await wield.agent();
  const site = await Site.start(wield);
  await wield.bind("test", site.url);
  wield.addRecipe(recipe("echo", "/echo"));
  for (let round = 0; round < 2; round++) {
    const result = await agent.run("test/echo", {}, { timeout: 5000 });
    assertError(result, "browser_not_connected", /wield setup.*wield browser/);
    assert.equal((await agent.call("status")).browser.connected, false);
    const browser = await wield.browser();
    assert.equal((await agent.call("status")).browser.connected, true);
    await echo(agent);
    await browser.close();
  }
});

test("a site that is bound or removed while all is running takes effect at once", async () => {
  for (let round = 0; round < 2; round++) {
    const site = await chain.freshSite();
    await echo(chain.agent);
    assert.equal(site.urls("/echo").length, 1);
  }
  await chain.wield.json("site", "remove", "test");
  assertError(await chain.agent.run("test/echo"), "site_not_added");
});

const deaths = {
  "the bridge is killed": (pid) => process.kill(pid, "SIGKILL"),
  "the bridge is ended": (pid) => process.kill(pid, "SIGTERM"),
  "the service worker is stopped": () => chain.browser.stopWorker(),
};
for (const [what, die] of Object.entries(deaths)) {
  test(`when ${what}, a read under way is finished and the next one works`, async () => {
    const site = await chain.freshSite();
    const held = site.holdFirst("/slow");
    const pid = await chain.wield.bridgePid();
    const result = chain.get("/slow");
    await held();
    await die(pid);
    assertOutput(await result, { value: "again" });
    await chain.wield.newBridge(pid);
    await echo(chain.agent);
    assert.equal((await chain.browser.pages(site.url)).length, 1);
    assert.equal(readdirSync(path.join(chain.wield.home, "run")).length, 1);
    const logged = (await chain.wield.siteLog()).filter(({ url }) => url === `${site.url}/slow`);
    assert.deepEqual(
      logged.map(({ status }) => status),
      [null, 200],
    );
  });
}

test("an idle service worker that is stopped comes back with no click", async (t) => {
  const { wield, browser, agent } = await startChain(Wield.for(t));
  const pid = await wield.bridgePid();
  // Any tab that is still loading would wake it too.
  await browser.navigate((await browser.pages(""))[0], "about:blank");
  await browser.stopWorker();
  await wield.newBridge(pid);
  await echo(agent);
});

test("when the service worker stops while a tab opens, the page is logged and tried again", async () => {
  const site = await chain.freshSite();
  const held = site.holdFirst("/");
  const result = echo(chain.agent);
  const response = await held();
  await chain.browser.stopWorker();
  await until("the log", async () =>
    (await chain.wield.siteLog()).some(({ url }) => url === `${site.url}/`),
  );
  response.destroy();
  await result;
});

test("when the browser closes under a run, the run ends and its request is logged", async (t) => {
  const { wield, site, browser, agent } = await startChain(Wield.for(t));
  const held = site.holdFirst("/slow");
  const result = agent.run(wield.addRecipe(recipe("slow", "/slow")));
  await held();
  await browser.close();
  assertError(await result, "browser_not_connected");
  assert.ok((await wield.siteLog()).some(({ url }) => url.endsWith("/slow")));
});

test("agents at once get their own results, and one that dies disturbs no other", async () => {
  const site = await chain.freshSite();
  const agents = await Promise.all(
    ["a", "b", "c", "doomed"].map((name) => chain.wield.agent(name)),
  );
  const doomed = agents.pop();
  const held = site.holdFirst("/slow");
  doomed.run(chain.wield.addRecipe(recipe("slow", "/slow"))).catch(() => {});
  const response = await held();
  const runs = agents.flatMap((agent, which) =>
    Array.from({ length: 25 }, (_, count) => echo(agent, `${"abc"[which]}${count}`)),
  );
  process.kill(doomed.pid, "SIGKILL");
  await Promise.all(runs);
  await until("the dead agent's request to be dropped", () => response.closed);
  const logged = (await chain.wield.siteLog()).filter(({ url }) =>
    url.startsWith(`${site.url}/echo`),
  );
  assert.equal(logged.filter(({ url, agent }) => url.includes(`value=${agent}`)).length, 75);
});

test("a cancelled call drops its request", async () => {
  const held = (await chain.freshSite()).holdFirst("/slow");
  const id = chain.wield.addRecipe(recipe("slow", "/slow"));
  const cancel = new AbortController();
  const result = chain.agent.run(id, {}, { signal: cancel.signal });
  const response = await held();
  cancel.abort();
  await assert.rejects(result);
  await until("the request to be dropped", () => response.closed);
  assertOutput(await chain.agent.run(id, {}), { value: "again" });
});

const GARBAGE = [
  "not json\n",
  Buffer.from([0xff, 0xfe, 0, 10]),
  `${"[".repeat(200_000)}\n`,
  `${"x".repeat(20 << 20)}\n`,
  '{"type": "fetch", "url": "http://127.0.0.1:9/"}\n',
  '{"type": "run", "id": 1, "job": 7}\n',
  "null\n\n",
];

test("garbage on the socket or on stdin ends no one else's run", { timeout: 60_000 }, async () => {
  const held = (await chain.freshSite()).holdFirst("/slow");
  const pid = await chain.wield.bridgePid();
  capMemory(pid);
  const result = chain.get("/slow");
  const response = await held();

  for (const garbage of GARBAGE) {
    const socket = await connectToBridge(chain.wield);
    socket.send({ type: "hello", protocol: PROTOCOL });
    socket.output.write(garbage);
    await until(
      "the bridge to hang up",
      () => socket.output.destroyed || socket.output.readableEnded,
    );
  }

  const server = spawn(WIELD_MCP, { env: chain.wield.env });
  chain.wield.onClose(() => stop(server));
  capMemory(server.pid);
  const stdio = new Lines(server.stdout, server.stdin);
  const ask = (id, method, params) => {
    stdio.send({ jsonrpc: "2.0", id, method, params });
    return stdio.take((message) => message.id === id);
  };
  const clientInfo = { name: "raw", version: "1" };
  for (const garbage of GARBAGE) server.stdin.write(garbage);
  await ask(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  stdio.send({ jsonrpc: "2.0", method: "notifications/initialized" });
  for (const garbage of GARBAGE) server.stdin.write(garbage);
  const call = { name: "run", arguments: { recipe: "test/echo", params: { value: "alive" } } };
  assertOutput((await ask(2, "tools/call", call)).result.structuredContent, { value: "alive" });
  server.stdin.end();
  await until("the server to end with its input", () => server.exitCode === 0);

  response.end('{"value": "undisturbed"}');
  assertOutput(await result, { value: "undisturbed" });
  assert.equal(await chain.wield.bridgePid(), pid);
});

test("the socket is the owner's alone, and nothing listens on TCP", async () => {
  const socket = bridgeSocket(chain.wield);
  assert.equal(statSync(socket).mode & 0o777, 0o600);
  assert.equal(statSync(path.dirname(socket)).mode & 0o777, 0o700);
  const tcp = ["tcp", "tcp6"].map((table) => readFileSync(`/proc/net/${table}`, "utf8")).join("");
  for (const pid of [await chain.wield.bridgePid(), chain.agent.pid]) {
    const links = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
      try {
        return readlinkSync(`/proc/${pid}/fd/${fd}`);
      } catch {
        return []; // It was closed just now.
      }
    });
    const inodes = links.flatMap((link) => /^socket:\[(\d+)\]/.exec(link)?.[1] ?? []);
    assert.ok(inodes.length > 0 && inodes.every((inode) => !tcp.includes(` ${inode} `)));
  }
});

test("another user is turned away even if the socket's permissions let them in", async (t) => {
  if (process.getuid() !== 0) return t.skip("only root can act as another user");
  const { wield } = await startChain(Wield.for(t));
  const socket = bridgeSocket(wield);
  for (const file of [wield.folder, wield.home, path.dirname(socket), socket])
    chmodSync(file, 0o777);
  const listen = `net.connect(process.argv[1], () => console.log("connected"))
    .on("data", () => (console.log("greeted"), process.exit()))`;
  const heard = (uid) =>
    execFileSync(process.execPath, ["-e", listen, socket], { uid, cwd: "/", encoding: "utf8" });
  assert.deepEqual([heard(0), heard(65534)], ["connected\ngreeted\n", "connected\n"]);
});

test("another protocol version is named, at each end", async (t) => {
  const socket = await connectToBridge(chain.wield);
  socket.send({ type: "hello", protocol: 99 });
  assert.match(
    (await socket.take(({ type }) => type === "goodbye")).reason,
    RegExp(`protocol ${PROTOCOL}`),
  );

  const wield = Wield.for(t);
  await wield.bind("gitea", "http://127.0.0.1:9");
  const run = () => wield.json("run", "gitea/search-issues", "query=a");
  await fakeBridge(wield, PROTOCOL + 1);
  assertError(
    await run(),
    "browser_not_connected",
    RegExp(`a newer Wield \\(protocol ${PROTOCOL + 1}`),
  );

  const bridge = spawn(path.join(wield.home, "bin/bridge"), { env: {} });
  wield.onClose(() => stop(bridge));
  const hello = '{"protocol": 0, "browser": "Old"}';
  bridge.stdin.write(
    Buffer.concat([Buffer.from(new Uint32Array([hello.length]).buffer), Buffer.from(hello)]),
  );
  await until("the bridge", async () => (await wield.bridgePid()) === bridge.pid);
  assertError(await run(), "browser_not_connected", /extension is older.*Reload/);
  assert.equal((await wield.json("status")).browser.connected, false);
});

test("an outdated extension loads the current one by itself", async (t) => {
  // As after an upgrade: the browser loads old code, and the bridge that it starts is new.
  const wield = Wield.for(t);
  const old = `export const BUILD = "old"; chrome.storage.local.set({ oldRan: true }); self.isOld = true;`;
  const env = wrappedBrowser(wield, { first: `echo '${old}' >"$WIELD_HOME/extension/build.js"` });
  const { browser, agent } = await startChain(wield, { browser: { env } });
  const isRenewed = "chrome.storage.local.get().then(({ oldRan }) => oldRan && !self.isOld)";
  const probe = () => Promise.race([browser.inExtension(isRenewed).catch(() => {}), sleep(1000)]);
  await until("the current build", probe);
  await echo(agent);
});

test("two homes never meet, and a home may have a long and odd path", async (t) => {
  const homeName = `Jürgen's $HOME, "old" ${"deep/".repeat(25)}home`;
  const odd = await startChain(Wield.for(t, { homeName }));
  await echo(odd.agent);
  const empty = Wield.for(t);
  assert.equal((await empty.json("status")).browser.connected, false);
});

test("with two profiles, status lists both, and runs go on when one closes", async (t) => {
  const { wield, site, agent } = await startChain(Wield.for(t));
  const second = await wield.browser({ profile: path.join(wield.folder, "second") });
  assert.equal((await agent.call("status")).browser.profiles.length, 2);
  await echo(agent);
  assert.equal((await second.pages(site.url)).length, 1);
  const again = await wield.exec(WIELD, [
    "browser",
    "--headless",
    "--json",
    "--",
    "--disable-background-networking",
  ]);
  assertError(JSON.parse(again.stdout), "browser_not_connected", /using this profile/);
  await second.close();
  await echo(agent);
});
