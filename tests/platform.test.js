// What must hold on Linux, macOS and Windows alike. It needs no shell and no tool of one system.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { assertError, assertOutput, owned, skipOrFail, stop, until } from "./support/basics.js";
import { actions } from "./support/desktop.js";
import { HAS_THROWAWAY_ACCOUNT, IS_WINDOWS, PortableWield } from "./support/portable.js";
import { recipe } from "./support/recipes.js";

// Too long for a socket's address, wherever the temporary folder is.
const HOME =
  "Jürgen Müller-Lüdenscheidt 李/Library/Application Support/and a few folders more/wield";
// Windows keeps `con` and `aux` for devices.
const SITE = { id: "con.example", origin: "https://con.example", origins: ["https://con.example"] };
const ECHO = recipe("aux", "/echo", { site: SITE });

describe("in a home with a long name that is not ASCII", () => {
  const wield = new PortableWield(HOME);
  const entries = () => readdirSync(path.join(wield.home, "run"));
  let bystander, agent, bridge;

  before(() => {
    const echo = "process.stdin.pipe(process.stdout)";
    bystander = owned(spawn(process.execPath, ["--eval", echo]));
    writeFileSync(path.join(wield.recipes, "echo.json"), JSON.stringify(ECHO));
  });
  after(() => Promise.all([wield.close(), stop(bystander)]));

  test("three apps start cold at once, and each gets the tools and the catalog", async () => {
    const agents = await Promise.all([wield.agent(), wield.agent(), wield.agent()]);
    for (const { client, call } of agents) {
      assert.equal(client.getServerVersion().name, "wield");
      assert.ok((await client.listTools()).tools.some(({ name }) => name === "run"));
      const { matches } = await call("find_recipe", { query: "search gitea issues" });
      assert.ok(matches.some(({ id }) => id === "gitea/search-issues"));
    }
    [agent] = agents;
    assertError(await agent.run(ECHO.id, { value: "a" }), "browser_not_connected");
  });

  test("runs pass through the bridge unchanged, side by side, and are logged", async () => {
    bridge = await wield.bridge();
    const other = await wield.agent();
    // What a stream in text mode would change, and more than a pipe holds.
    const values = ["a\r\nb\nc\x1a ü李", "second", "third", "fourth"];
    bridge.padding = "x".repeat(2 << 20);
    const results = await Promise.all(
      values.map((value, place) => [agent, other][place % 2].run(ECHO.id, { value })),
    );
    results.forEach((result, place) => assertOutput(result, { value: values[place] }));
    assert.equal((await wield.json("log")).site.length, values.length);
    bridge.padding = "";
  });

  test("another home does not meet this one's bridge", async (t) => {
    const other = new PortableWield("other");
    t.after(() => other.close());
    assert.equal((await wield.json("status")).browser.profiles[0].name, "Stand-in");
    assert.deepEqual((await other.json("status")).browser.profiles, []);
  });

  test("a killed bridge's entry is cleared, and its open request is logged", async () => {
    bridge.isSilent = true;
    const running = agent.run(ECHO.id, { value: "lost" });
    await until("the request", () => bridge.asked.includes("lost"));
    await stop(bridge.child, "SIGKILL");
    assertError(await running, "browser_not_connected");
    assert.deepEqual(entries(), []);
    assert.ok((await wield.json("log")).site.some(({ url }) => url.endsWith("value=lost")));
  });

  test("no process is ended, not even one that a stale entry names", async () => {
    bridge = await wield.bridge();
    await stop(bridge.child, "SIGKILL");
    const [stale] = entries();
    const place = (name) => path.join(wield.home, "run", name);
    renameSync(place(stale), place(stale.replace(/-\d+/, `-${bystander.pid}`)));

    bridge = await wield.bridge();
    assert.equal((await wield.json("status")).browser.profiles.length, 1);
    assertOutput(await agent.run(ECHO.id, { value: "again" }), { value: "again" });
    assert.deepEqual([bystander.exitCode, bystander.signalCode], [null, null]);
    bystander.stdin.write("alive");
    const [heard] = await once(bystander.stdout, "data");
    assert.equal(String(heard), "alive");
  });

  test("the bridge ends with its browser, and takes its entry along", async () => {
    bridge.child.stdin.end();
    assert.deepEqual(await once(bridge.child, "exit"), [0, null]);
    assert.equal(entries().includes(bridge.entry), false);
  });

  test("only on Windows does the host serve the home that its browser names", async (t) => {
    const other = new PortableWield("other");
    t.after(() => other.close());
    await other.agent().then(({ call }) => call("status"));
    const served = IS_WINDOWS ? other : wield;
    const { child } = await wield.bridge({ WIELD_BROWSER_HOME: other.home }, served);
    const count = async (home) => (await home.json("status")).browser.profiles.length;
    assert.deepEqual([await count(wield), await count(other)], IS_WINDOWS ? [0, 1] : [1, 0]);
    await stop(child);
  });

  test("set-up tells a browser and an app, the demo still runs, and uninstall takes it back", async (t) => {
    if (!HAS_THROWAWAY_ACCOUNT) return t.skip("it would change this account's own settings");
    const chosen = ["--yes", "--only", "chrome,cursor"];
    const set = await wield.json("setup", ...chosen, "--no-wait");
    assert.deepEqual(Object.keys(actions(set)), ["chrome", "cursor"], JSON.stringify(set));
    const manifest = JSON.parse(await wield.manifestOfChrome());
    assert.match(manifest.path, /Lüdenscheidt 李.*bin.bridge/);
    const again = await wield.json("setup", ...chosen, "--no-wait");
    assert.deepEqual(actions(again), { chrome: "up_to_date", cursor: "up_to_date" });
    await t.test("the demo runs in a real browser, and leaves no folder behind", runDemo);
    const undone = await wield.json("uninstall", "--yes");
    assert.deepEqual(actions(undone), { chrome: "remove", cursor: "remove" });
    assert.deepEqual([await wield.manifestOfChrome(), existsSync(wield.home)], [undefined, false]);
  });

  async function runDemo(t) {
    const demo = await wield.json("demo");
    if (/^Found no /.test(demo.error?.message)) return skipOrFail(t, "there is no browser");
    assert.equal(demo.result?.output.orders.length, 3, JSON.stringify(demo));
    assert.deepEqual(
      readdirSync(wield.temporary).filter((name) => name.startsWith("wield")),
      [],
    );
  }
});
