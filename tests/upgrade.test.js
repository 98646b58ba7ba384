// Programs of several releases in one home.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, owned, until } from "./support/basics.js";
import { BindWindow } from "./support/bind.js";
import { startChain } from "./support/chain.js";
import { PROTOCOL, fakeBridge } from "./support/lines.js";
import { AllowWindow, answered } from "./support/pages.js";
import { REAL_VERSION, laterVersion, program, release } from "./support/programs.js";
import { recipe, sha256, signer, writeRecipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { WIELD, Wield } from "./support/wield.js";

const SEARCH = "gitea/search-issues";
const CACHED = `cache/local/recipes/${SEARCH}/1.json`;

const installed = (wield) => JSON.parse(wield.read("installed.json"));
const has = (wield, name) => fs.existsSync(path.join(wield.home, name));
const json = async (wield, file, ...args) =>
  JSON.parse((await wield.exec(file, [...args, "--json"])).stdout);

/** Changes whenever a file in these folders is written, replaced, added or removed. */
function stampOf(wield, ...folders) {
  const all = fs.readdirSync(wield.home, { recursive: true }).sort();
  const inside = all.filter((name) => folders.some((folder) => name.startsWith(folder)));
  const stats = inside.map((name) => [name, fs.statSync(path.join(wield.home, name))]);
  const files = stats.filter(([, stat]) => stat.isFile());
  return sha256(files.map(([name, { ino, mtimeMs }]) => `${name} ${ino} ${mtimeMs}`).join());
}

function addOwnRecipe(wield, own) {
  const { body, signature } = signer(wield)(JSON.stringify(own), "recipe", "local");
  fs.mkdirSync(path.join(wield.home, "own", own.id), { recursive: true });
  wield.write(`own/${own.id}/1.json`, body);
  wield.write(`own/${own.id}/1.json.sig`, signature);
}

/** Stands for a run that is under way in some bridge. Gives the way to end it. */
async function holdRun(wield) {
  const holder = spawn("flock", ["--shared", path.join(wield.home, "in-use"), "-c", "echo; cat"]);
  await once(owned(holder).stdout, "data");
  return () => (holder.stdin.end(), once(holder, "exit"));
}

const programs = new Map();
const releaseOf = (steps) => programs.get(steps) ?? programs.set(steps, release(steps)).get(steps);

describe("with the browser open", () => {
  const wield = new Wield();
  let site, browser, agent;

  before(async () => {
    const noIssues = (_, response) => (response.setHeader("x-total-count", "0"), []);
    ({ site, browser, agent } = await startChain(wield, { routes: { "*": noIssues } }));
    await wield.bind("gitea", site.url);
    wield.addRecipe(writeRecipe("save", "/save"));
  });
  after(() => wield.close());

  /** Searches with the agent of the first release, and gives the path that the site saw. */
  async function search() {
    assertOutput(await agent.run(SEARCH, { query: "a" }), { total: 0, issues: [] });
    return site.urls("/issues/").at(-1).split("?")[0];
  }

  const runningRelease = (one = browser) =>
    one.inExtension("parseInt(chrome.runtime.getManifest().description.split(' ')[1]) || 0");

  test("any command of a newer program upgrades all three parts, and loses nothing", async () => {
    assert.equal(await search(), "/issues/search");
    assertOutput(await answered(browser, agent.run("test/save", { value: 1 })), { value: 1 });
    const strictSite = { id: "slow", pacing: "strict" };
    await wield.bind(strictSite.id, (await Site.start(wield)).url);
    await agent.run(wield.addRecipe(recipe("echo", "/echo", { site: strictSite })), { value: 1 });
    await wield.json("site", "pin", "gitea");
    for (const name of ["mine", "spare"]) addOwnRecipe(wield, recipe(name, "/echo"));
    await wield.json("forget", "test/spare");
    await browser.inExtension("chrome.storage.local.set({ disabled: ['https://off.example'] })");
    const keeps = async () => {
      const {
        instances,
        pins,
        own_recipes,
        keys,
        browser: { profiles },
      } = await agent.call("status");
      const stored = await browser.inExtension("chrome.storage.local.get()");
      return {
        instances,
        pins,
        own_recipes,
        keys,
        id: profiles[0].id,
        stored,
        log: await wield.siteLog(),
      };
    };
    const kept = await keeps();
    wield.write("extension/notes.txt", "not Wield's");
    for (const full of [
      kept.pins,
      kept.own_recipes,
      kept.stored.journal,
      Object.keys(kept.stored.paces),
    ]) {
      assert.equal(full.length, 1);
    }

    assert.equal((await wield.exec(releaseOf(1), ["schema"])).status, 0);
    const status = await json(wield, releaseOf(1), "status");
    assert.equal(status.browser.profiles[0]?.bridge_version, laterVersion(1));
    assert.equal(status.installed.notice, undefined);
    assert.equal(await runningRelease(), 1);
    assert.deepEqual(await keeps(), kept);
    assert.equal(await search(), "/issues/in-v-1");
    assertOutput(await agent.run("test/mine", { value: "x" }), { value: "x" });
    assert.equal(wield.read("extension/notes.txt"), "not Wield's");
    const dropped = ["extension/pages/icon-128.png", "cache/local/recipes/xkcd.com/read-comic"];
    assert.deepEqual(
      dropped.filter((name) => has(wield, name)),
      [],
    );
  });

  test("an older program changes nothing, works with the newer parts, and says so", async () => {
    const parts = ["extension", "cache/local", "bin", "installed.json"];
    const [before, bridge] = [stampOf(wield, ...parts), await wield.bridgePid()];
    const newer = new RegExp(`This is Wield ${REAL_VERSION}. The newer ${laterVersion(1)}`);
    assert.match((await wield.cli("setup", "--yes", "--no-wait", "--json")).stdout, newer);
    assert.match((await wield.cli("status")).stdout, newer);
    await wield.exec(releaseOf(1), ["status"]);
    assert.equal((await wield.json("run", SEARCH, "query=a")).ok, true);
    assert.equal(stampOf(wield, ...parts), before);
    const doctor = await wield.cli("doctor");
    assert.match(doctor.stdout, newer);
    assert.equal(doctor.status, 0, doctor.stdout);

    // It writes a new index, which has to list the newer recipes.
    await wield.json("forget", "test/mine");
    assert.equal(await search(), "/issues/in-v-1");
    assert.equal(await wield.bridgePid(), bridge);
  });

  test("a run, an Allow window and a lesson each put it off, and a call meanwhile succeeds", async () => {
    const before = stampOf(wield, "extension", "cache/local");
    const arrived = site.holdFirst("/slow");
    const slow = agent.run(wield.addRecipe(recipe("slow", "/slow")));
    const response = await arrived();
    const write = agent.run("test/save", { value: 2 });
    const allowWindow = await AllowWindow.of(browser);

    // The newer MCP server is only started, as an AI app does.
    const server = owned(spawn(releaseOf(2), ["mcp"], { env: wield.env }));
    await until("the newer program", () => installed(wield).version === laterVersion(2));
    server.stdin.end();
    const { notice } = (await json(wield, releaseOf(2), "status")).installed;
    assert.match(notice, /as soon as no run is under way/);
    assert.equal(await search(), "/issues/in-v-1");
    // Nor does a record that goes missing cut them off.
    const record = wield.read("installed.json");
    fs.rmSync(path.join(wield.home, "installed.json"));
    assert.equal(await search(), "/issues/in-v-1");
    wield.write("installed.json", record);

    response.setHeader("content-type", "application/json").end('{"value": "first"}');
    assertOutput(await slow, { value: "first" });
    const lesson = agent.call("teach", { url: site.url, task: "Search" });
    const teachWindow = await TeachWindow.of(browser);
    await allowWindow.allow();
    assertOutput(await write, { value: 2 });
    await sleep(300);
    assert.equal(stampOf(wield, "extension", "cache/local"), before);

    const [calledAt, meanwhile] = [Date.now(), search()];
    await sleep(100);
    await teachWindow.close();
    assertError(await lesson, "cancelled");
    // A call waits two seconds for the upgrade, which a busy machine may use up.
    const hasWaitedOn = Date.now() - calledAt < 1500;
    assert.match(await meanwhile, hasWaitedOn ? /^\/issues\/in-v-2$/ : /^\/issues\/in-v-[12]$/);
    await until("the newer catalog", async () => (await search()) === "/issues/in-v-2");
    assert.equal(await runningRelease(), 2);
    assert.deepEqual(site.writes(), ['{"value":1}', '{"value":2}']);
    assert.equal(site.urls("/slow").length, 1);
  });

  test("agents that never pause get every answer, and both profiles are upgraded", async () => {
    const second = await wield.browser({ profile: path.join(wield.folder, "second") });
    site.routes["/lazy"] = ({ query }) => sleep(150, { value: query.get("value") });
    const lazy = wield.addRecipe(recipe("lazy", "/lazy"));
    let [sent, isOver] = [0, false];
    const keepBusy = async (delay) => {
      for (await sleep(delay); !isOver;) {
        const value = `${sent++}`;
        assertOutput(await agent.run(lazy, { value }), { value });
      }
    };
    const busy = Promise.all([0, 50, 100].map(keepBusy));
    const upgraded = async () => {
      await until("the first runs", () => site.urls("/lazy").length > 3);
      await wield.exec(releaseOf(3), ["log"]);
      await until("both bridges", async () => {
        const { profiles } = (await agent.call("status")).browser;
        const isDone = installed(wield).stage === "whole";
        return (
          isDone && profiles.filter((it) => it.bridge_version === laterVersion(3)).length === 2
        );
      });
    };
    await Promise.all([busy, upgraded().finally(() => (isOver = true))]);
    assert.equal(site.urls("/lazy").length, sent);
    assert.deepEqual([await runningRelease(), await runningRelease(second)], [3, 3]);
    await second.close();
  });

  test("after a crash in the middle, the next call has the bridge finish it", async () => {
    // As the newer program leaves it: in bin/, with half of its files, and no bridge told.
    const record = { ...installed(wield), version: laterVersion(4), stage: "writing" };
    for (const name of ["bin/wield", "bin/bridge"])
      wield.write(name, fs.readFileSync(releaseOf(4)));
    wield.write("installed.json", JSON.stringify(record));
    wield.write("extension/in-tab.js", "");
    assert.equal(await search(), "/issues/in-v-4");
    assert.equal(await runningRelease(), 4);
  });

  test("a window to bind an instance puts it off too, and --downgrade goes back", async () => {
    const unbound = wield.addRecipe(recipe("echo", "/echo", { site: { id: "shed" } }));
    assertError(await agent.run(unbound), "site_not_added", /opened a window/);
    const window = await BindWindow.of(browser);
    await window.enter("#address", site.url);
    const downgrade = ["setup", "--downgrade", "--no-wait", "--skip", "browsers"];
    assert.match((await wield.json(...downgrade)).warnings[0], /as soon as no run is under way/);
    assert.equal(await search(), "/issues/in-v-4");
    // The reload that follows may close the window before it can be read.
    await window.pressTrust();
    await until("the older catalog", async () => (await search()) === "/issues/search");
    assert.equal(await runningRelease(), 0);
    assertOutput(await agent.run(unbound, { value: "x" }), { value: "x" });
  });

  test("an extension that the browser switches off at its reload is named", async () => {
    // Without developer mode, only an extension from the command line runs, and only until then.
    await browser.close();
    browser = await wield.browser();
    await browser.within(await browser.open("chrome://extensions"), (page) =>
      page.evaluate("chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: false})"),
    );
    await wield.exec(releaseOf(5), ["log"]);
    await until("the extension to go", async () => {
      return !(await browser.targets()).some(({ url }) => url.endsWith("/background.js"));
    });
    await sleep(1000);
    // The wait for it is over.
    const aMinuteAgo = new Date(Date.now() - 60_000);
    for (const note of fs.readdirSync(path.join(wield.home, "handover"))) {
      fs.utimesSync(path.join(wield.home, "handover", note), aMinuteAgo, aMinuteAgo);
    }
    const fix = /not come back after an upgrade.*"Developer mode"/;
    assertError(await agent.run("test/echo"), "browser_not_connected", fix);
    assert.match((await agent.call("status")).browser.fix, fix);
  });
});

test("of two builds of one version the later wins, unless the other is set up", async (t) => {
  const wield = Wield.for(t);
  const [early, late] = [2001, 2002].map((year) =>
    program({ build: `${year}`.repeat(3), built: `${year}000000` }),
  );
  const buildAfter = async (file, ...args) => {
    await wield.exec(file, args);
    return installed(wield).build.slice(0, 4);
  };
  assert.equal(await buildAfter(early, "status"), "2001");
  assert.equal(await buildAfter(late, "status"), "2002");
  const earlyCopy = path.join(wield.folder, "wield");
  fs.copyFileSync(early, earlyCopy);
  assert.equal(await buildAfter(earlyCopy, "status"), "2002");
  assert.match((await json(wield, early, "status")).installed.notice, /later build.*wield setup/);
  assert.equal(await buildAfter(early, "setup", "--yes", "--no-wait"), "2001");
  assert.equal(await buildAfter(late, "status"), "2001");
});

test("files that a crash cut off are written again", async (t) => {
  const wield = Wield.for(t);
  await wield.json("status");
  const names = [CACHED, `${CACHED}.sig`, "cache/local/built-in.json", "extension/run.js"];
  const whole = names.map((name) => wield.read(name));
  names.forEach((name, at) => wield.write(name, whole[at].slice(0, 10 * at)));
  wield.write("installed.json", JSON.stringify({ ...installed(wield), stage: "writing" }));
  await wield.json("schema");
  assert.deepEqual(
    names.map((name) => wield.read(name)),
    whole,
  );
});

test("a record of format 1 is read, and so is one of a later format", async (t) => {
  const wield = Wield.for(t);
  await wield.json("status");
  const release =
    '"version": "90.0.0-rc.1", "build": "0123456789ab", "built": "2027-01-02T03:04:05Z"';
  const rest =
    '"since": "2027-01-02T03:04:06Z", "stage": "whole", "program_bytes": 7, "extension": "x"';
  for (const text of [
    `{"format": 1, ${release}, ${rest}}`,
    `\uFEFF{"format": 2, ${release},\r\n"stage": "unheard of", "more": []}`,
  ]) {
    wield.write("installed.json", text);
    assert.match((await wield.json("status")).installed.notice, /The newer 90.0.0-rc.1/);
    assert.equal(wield.read("installed.json"), text);
  }
  wield.write("installed.json", `{${release},}`);
  assertError(await wield.json("status"), "setup_failed", /installed\.json.*Delete the file/);
  fs.rmSync(path.join(wield.home, "installed.json"));
  assert.equal((await wield.json("status")).installed.version, REAL_VERSION);
});

test("an older program leaves a newer extension's folder to the newer one", async (t) => {
  const wield = Wield.for(t);
  const setup = ["setup", "--no-wait", "--skip", "browsers"];
  await wield.exec(releaseOf(1), ["status"]);
  const newer = JSON.stringify({ ...JSON.parse(wield.read("extension/trust.json")), format: 2 });
  wield.write("extension/trust.json", newer);
  const bound = await wield.json("site", "add", "gitea", "https://git.example");
  assertError(bound, "setup_failed", /newer Wield has written.*trust\.json/);
  assert.equal(wield.read("extension/trust.json"), newer);
  fs.rmSync(path.join(wield.home, "extension/build.js"));
  assertError(await wield.json(...setup), "setup_failed", /incomplete.*bin\/wield setup/);
  assert.deepEqual((await wield.json(...setup, "--downgrade")).warnings, []);
  assert.equal(JSON.parse(wield.read("extension/trust.json")).format, 1);
});

test("a write does not overlook a profile that comes back from an upgrade", async (t) => {
  const wield = Wield.for(t);
  await wield.bind("test", "http://127.0.0.1:9");
  const write = wield.addRecipe(writeRecipe("save", "/save"));
  let second;
  const beforeHello = () => (second ??= fakeBridge(wield, PROTOCOL, undefined, { name: "second" }));
  const jobs = await fakeBridge(wield, PROTOCOL, undefined, { name: "first", beforeHello });
  assertError(await wield.json("run", write, "value=1"), "write_denied", /Several/);
  assert.deepEqual(jobs, []);
});

test("a run waits for a busy bridge of an older protocol to make way", async (t) => {
  const wield = Wield.for(t);
  await wield.bind("gitea", "http://127.0.0.1:9");
  await fakeBridge(wield, 1);
  const endRun = await holdRun(wield);
  const run = wield.json("run", SEARCH, "query=a");
  await sleep(2000);
  fs.rmSync(path.join(wield.home, "run/0.sock"));
  await fakeBridge(wield);
  await endRun();
  assertOutput(await run, "ran");
});

test("a command that needs no home makes none", async (t) => {
  const wield = Wield.for(t);
  assert.equal((await wield.exec(WIELD, ["schema"])).status, 0);
  assert.equal(fs.existsSync(wield.home), false);
});
