// From set-up to uninstall, with the person's own browser.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, until } from "./support/basics.js";
import { Desktop, MANIFEST, usedBrowser } from "./support/desktop.js";
import { ownBrowser } from "./support/own-browser.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { WIELD } from "./support/wield.js";

const CHROMIUM = ".config/chromium/";

test("setup waits for the extension and makes a first run; uninstall keeps only own recipes", async (t) => {
  const desktop = new Desktop(t, usedBrowser(CHROMIUM));
  const { wield } = desktop;
  const setup = desktop.start(["setup", "--wait", "60"]);
  setup.child.stdin.end("y\n");
  await until("the steps", () => setup.stdout.includes("Waiting"));
  const [, extension] = /chrome:\/\/extensions[^]*Developer mode[^]*Load unpacked.*\n +(.*)/.exec(
    setup.stdout,
  );
  const browser = await ownBrowser(wield, { extension });
  const { status, stdout } = await setup.ended;
  assert.match(stdout, /is connected[^]*Green tea[^]*Wield is ready/);
  assert.equal(status, 0);
  assert.equal((await wield.siteLog()).at(-1).agent, "wield-setup");
  assert.deepEqual(JSON.parse(wield.read("extension/trust.json")).instances, []);
  assert.equal((await wield.json("doctor")).ok, true);

  const site = await Site.start(wield);
  await wield.bind("test", site.url);
  desktop.put(
    "mine.json",
    JSON.stringify(recipe("mine", "/echo?value=a", { request: { query: {} } })),
  );
  const saved = wield.json("confirm", desktop.path("mine.json"));
  await (await TeachWindow.of(browser)).tryAndSave();
  assert.equal((await saved).ok, true);

  const bridge = await wield.bridgePid();
  assert.equal((await desktop.json(["uninstall", "--yes"])).status, 0);
  await until("the bridge to end", () => !existsSync(`/proc/${bridge}`));
  // The extension tries again at once, and then less and less often.
  await sleep(1000);
  assert.deepEqual(readdirSync(wield.home), ["keys", "own", "sites.json"]);
  assert.ok(!existsSync(desktop.path(CHROMIUM + MANIFEST)));

  assert.equal((await desktop.json(["setup", "--yes", "--wait", "60"])).first_run.ok, true);
  desktop.put(".config/vivaldi/Local State", "{}");
  const further = await desktop.run(["setup", "--yes"]);
  assert.match(further.stdout, /vivaldi:\/\/extensions[^]*Load unpacked[^]*Wield is ready/);
  assertOutput(await wield.json("run", "test/mine", "value=a"), { value: "a" });
  assert.equal((await desktop.json(["uninstall", "--yes", "--purge"])).status, 0);
  assert.ok(!existsSync(wield.home));
});

test("a bundle connects the browsers, and its answers lead a person with no terminal", async (t) => {
  const desktop = new Desktop(t, { "bundle/": "", ".cursor/": "" });
  const { wield } = desktop;
  copyFileSync(WIELD, desktop.path("bundle/wield"));
  const client = new Client({ name: "desktop", version: "1" });
  const server = { command: desktop.path("bundle/wield"), args: ["setup", "--bundle"] };
  await client.connect(new StdioClientTransport({ ...server, env: { ...wield.env, PATH: "" } }));
  wield.onClose(() => client.close());
  const call = async (name, args) =>
    (await client.callTool({ name, arguments: args })).structuredContent;
  const find = () => call("find_recipe", { query: "search wikipedia" });
  const site = await Site.start(wield);
  await wield.bind("test", site.url);
  const job = { recipe: wield.addRecipe(recipe("echo", "/echo")), params: { value: "a" } };

  assert.match((await find()).setup, /Install one/);
  desktop.put(`${CHROMIUM}Local State`, "{}");
  const answers = [await find(), await call("status", {}), await call("run", job)];
  for (const steps of [answers[0].setup, answers[1].browser.fix, answers[2].error.message]) {
    assert.match(steps, /chrome:\/\/extensions[^]*Developer mode[^]*Load unpacked/);
    assert.ok(steps.endsWith(`\n${wield.home}/extension`), steps);
  }
  assert.doesNotMatch(JSON.stringify(answers), /wield [a-z]/);
  assert.ok(answers[0].matches.length > 0);
  assert.deepEqual(readdirSync(desktop.path(".cursor")), []);

  rmSync(desktop.path("bundle"), { recursive: true });
  const browser = await ownBrowser(wield, { extension: `${wield.home}/extension` });
  await until("the extension", async () => (await call("status", {})).browser.connected);
  assertOutput(await call("run", job), { value: "a" });
  await browser.close();
  await until("the bridge to end", async () => !(await wield.bridgePid()));
  assert.equal((await find()).setup, undefined);
  assertError(await call("run", job), "browser_not_connected", /^No browser is connected[^`]*$/);
});
