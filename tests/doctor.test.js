import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { wrappedBrowser } from "./support/browser.js";
import { startChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { WIELD_MCP, Wield } from "./support/wield.js";

const failed = (report) =>
  Object.fromEntries(
    report.checks.filter(({ state }) => state === "failed").map((one) => [one.name, one.detail]),
  );

test("doctor tries every link, shows the keys, and leaves nothing behind", async (t) => {
  const { wield, browser } = await startChain(Wield.for(t));
  const [trust, tabs] = [wield.read("extension/trust.json"), await browser.tabs()];
  const report = JSON.parse((await wield.exec(WIELD_MCP, ["doctor", "--json"])).stdout);
  assert.deepEqual(
    report.checks.filter(({ state }) => state !== "ok"),
    [],
  );
  assert.deepEqual(
    report.checks.slice(-3).map(({ name }) => name),
    ["browser", "gate", "tab"],
  );
  assert.deepEqual(report.keys, JSON.parse(trust).keys);
  assert.equal(wield.read("extension/trust.json"), trust);
  await until("its tab to close", async () => (await browser.tabs()).length === tabs.length);

  const { status, stdout } = await wield.cli("doctor");
  assert.equal(status, 0);
  assert.match(stdout, new RegExp(`signatures +enforced.*${report.keys[0].id}`));
  assert.match(stdout, /1 unsigned: test\/echo/);
});

test("doctor names each fault with its fix, and the fix works", async (t) => {
  const wield = Wield.for(t);
  let faults = failed(await wield.json("doctor"));
  assert.deepEqual(Object.keys(faults), ["native host", "browser"]);
  assert.match(faults["native host"], /wield setup/);
  assert.match(faults.browser, /Load unpacked/);

  await wield.browser();
  wield.write("cache/local/recipes/gitea/search-issues/1.json", "{}");
  wield.write("extension/run.js", "");
  writeFileSync(path.join(wield.recipes, "broken.json"), "{");
  faults = failed(await wield.json("doctor"));
  assert.deepEqual(Object.keys(faults), ["signatures", "recipes", "extension"]);
  assert.match(faults.signatures, /gitea\/search-issues is refused.*wield setup/);
  assert.match(faults.recipes, /broken\.json/);
  assert.match(faults.extension, /run\.js.*wield setup/);

  await wield.json("setup");
  rmSync(path.join(wield.recipes, "broken.json"));
  assert.deepEqual(failed(await wield.json("doctor")), {});
});

test("doctor notices an extension that belongs to another home", async (t) => {
  const [wield, other] = [Wield.for(t), Wield.for(t)];
  await other.json("status");
  await wield.browser({
    env: wrappedBrowser(wield, { flags: `--load-extension='${other.home}/extension'` }),
  });
  assert.match(failed(await wield.json("doctor")).browser, /another Wield home/);
});

test("nothing is sent while the log cannot be written", async (t) => {
  const { wield, site, agent } = await startChain(Wield.for(t));
  mkdirSync(path.join(wield.home, "logs/site.jsonl"), { recursive: true });
  assertError(
    await agent.run(wield.addRecipe(recipe("echo", "/echo"))),
    "setup_failed",
    /site\.jsonl/,
  );
  assert.match(failed(await wield.json("doctor")).home, /site\.jsonl/);
  assert.deepEqual(site.requests, []);
});

test("the extensions page shows no warning or error for Wield, also after a run", async (t) => {
  const { wield, browser, agent } = await startChain(Wield.for(t));
  const tab = await browser.open("chrome://extensions");
  const id = JSON.stringify(new URL((await browser.worker()).url).host);
  const ask = (call) =>
    browser.within(tab, (page) => page.evaluate(`chrome.developerPrivate.${call}`));
  // "Load unpacked" switches this on, and the flag that loads it here does not.
  await ask(`updateExtensionConfiguration({ extensionId: ${id}, errorCollection: true })`);
  const pid = await wield.bridgePid();
  await ask(`reload(${id})`);
  await wield.newBridge(pid);
  assert.equal((await agent.run("test/echo", { value: "x" })).ok, true);
  const info = await ask(`getExtensionInfo(${id})`);
  assert.deepEqual([info.installWarnings, info.manifestErrors, info.runtimeErrors].flat(), []);
});
