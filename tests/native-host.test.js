// The program that the browser starts, which the home keeps for itself.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { assertError, assertOutput, owned, stop, until } from "./support/basics.js";
import { Browser, wrappedBrowser } from "./support/browser.js";
import { PROTOCOL, connectToBridge } from "./support/lines.js";
import { openPopup } from "./support/pages.js";
import { laterVersion, program } from "./support/programs.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const isRunning = (pid) => fs.existsSync(`/proc/${pid}/exe`);

describe("after npx's cache is cleared, in a home with spaces and umlauts", () => {
  const wield = new Wield({ homeName: "Jürgen Weiß/meine Daten" });
  const [kept, host] = ["wield", "bridge"].map((name) => path.join(wield.home, "bin", name));
  const cache = path.join(wield.folder, ".npm/_npx");
  let browser, site;

  /** With the home's own program, since another would put itself there. */
  const json = async (...args) =>
    JSON.parse((await wield.exec(kept, [...args, "--json"], { PATH: "" })).stdout);
  const bridgePid = async () => (await json("status")).browser.profiles[0]?.bridge_pid;
  const echo = async () => assertOutput(await json("run", "test/echo", "value=1"), { value: "1" });

  before(async () => {
    const folder = path.join(cache, "0a1b/node_modules/wield-mcp/bin");
    fs.mkdirSync(folder, { recursive: true });
    const fromNpx = program({ folder });
    fs.chmodSync(fromNpx, 0o555);
    fs.chmodSync(folder, 0o555);
    site = await Site.start(wield);
    const verify = { example_params: { value: "x" }, checks: [] };
    wield.addRecipe(recipe("echo", "/echo", { verify }));
    await wield.exec(fromNpx, ["site", "add", "test", site.url]);
    // The browser's variables are all that the native host gets, and these name another home.
    const env = wrappedBrowser(wield, { first: `export WIELD_HOME='${wield.folder}/other'` });
    browser = await Browser.start(fromNpx, wield, { env, profile: path.join(wield.folder, "p") });
    fs.chmodSync(folder, 0o755);
    fs.rmSync(cache, { recursive: true });
  });
  after(() => wield.close());

  test("the browser starts the native host again, and it runs a recipe", async () => {
    const first = await bridgePid();
    process.kill(first, "SIGKILL");
    await until("a new bridge", async () => ![first, undefined].includes(await bridgePid()));
    await echo();
    assert.equal(fs.readlinkSync(`/proc/${await bridgePid()}/exe`), host);
    assert.equal(fs.existsSync(path.join(wield.folder, "other")), false);
  });

  test("it needs no variable at all, and takes a browser's arguments", async () => {
    const args = ["chrome-extension://abcdefghijklmnop/", "--parent-window=0"];
    const bridge = owned(spawn(host, args, { env: {}, cwd: "/" }));
    const [hello] = await once(bridge.stdout, "data");
    await stop(bridge);
    const { type, build } = JSON.parse(hello.subarray(4));
    assert.equal(type, "hello");
    assert.ok(wield.read("extension/build.js").includes(`"${build}"`));
  });

  test("with no native host, the extension gives up in time, until the person is back", async () => {
    const tries = path.join(wield.folder, "tries");
    const pid = await bridgePid();
    wield.write("bin/bridge", `#!/bin/sh\necho >>'${tries}'\n`);
    process.kill(pid, "SIGKILL");
    await until("a try", () => fs.existsSync(tries));
    const hasKeeper = () => browser.inExtension("chrome.offscreen.hasDocument()");
    assert.equal(await hasKeeper(), true);
    await until("the extension to give up", async () => {
      // Again and again, since a slow try counts as a bridge that got going.
      await browser.inExtension("chrome.storage.session.set({ bridgeLostAt: Date.now() - 36e5 })");
      return !(await hasKeeper());
    });

    // This puts the native host back, and waits for a bridge in vain.
    assert.equal((await json("run", "test/echo")).error.code, "browser_not_connected");
    const popup = await openPopup(browser);
    await popup.shows(/Connected/, "#connection");
    await popup.close();
    assert.equal(await hasKeeper(), true);
    await echo();
  });

  test("a bridge whose home is gone puts nothing back, and ends at its next call", async () => {
    const [pid, lines] = [await bridgePid(), await connectToBridge(wield)];
    const confirmed = json("confirm", path.join(wield.recipes, "test-echo.json"));
    const window = await TeachWindow.of(browser);
    await window.consent("Try it");
    await window.awake("Save the recipe");
    fs.rmSync(wield.home, { recursive: true });
    await window.click("Save the recipe");
    assertError(await confirmed, "setup_failed", /has been removed/);
    lines.send(
      { type: "hello", protocol: PROTOCOL },
      { type: "lesson", id: 1, order: {}, agent: "" },
    );
    await until("the bridge to end", () => !isRunning(pid));
    assert.equal(fs.existsSync(wield.home), false);
  });
});

test("a lost executable bit, a cut-off file and an emptied folder are mended", async (t) => {
  const wield = Wield.for(t);
  const [file, host] = [program(), path.join(wield.home, "bin/bridge")];
  await wield.exec(file, ["status"]);
  for (const harm of [
    () => fs.chmodSync(host, 0o600),
    () => fs.truncateSync(host, 100),
    () => fs.rmSync(path.dirname(host), { recursive: true }),
  ]) {
    harm();
    await wield.exec(file, ["status"]);
    fs.accessSync(host, fs.constants.X_OK);
    assert.equal(fs.statSync(host).size, fs.statSync(file).size);
  }
  assert.deepEqual(fs.readdirSync(path.dirname(host)).sort(), ["bridge", "wield"]);
});

test("doctor names a native host that an older program may not mend", async (t) => {
  const wield = Wield.for(t);
  await wield.exec(program({ version: laterVersion(1) }), ["status"]);
  fs.chmodSync(path.join(wield.home, "bin/bridge"), 0o600);
  const { checks } = await wield.json("doctor");
  const detail = (name) => checks.find((check) => check.name === name).detail;
  assert.match(detail("bridge"), /bin\/bridge does not start \(Permission denied/);
  assert.ok(detail("version").includes(path.join(wield.home, "bin/wield")));
});

test("a program is linked only if nothing will write into it", async (t) => {
  const file = program();
  const isLinked = async () => {
    const wield = Wield.for(t);
    await wield.exec(file, ["status"]);
    return fs.statSync(path.join(wield.home, "bin/bridge")).ino === fs.statSync(file).ino;
  };
  assert.equal(await isLinked(), false);
  fs.linkSync(file, `${file}-in-store`);
  assert.equal(await isLinked(), true);
  fs.chmodSync(file, 0o775);
  assert.equal(await isLinked(), false);
});
