// A recipe on an instance of compatible software. gate.test.js and policy.test.js have the
// extension's own refusals.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, beforeEach, test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { devRun } from "./support/dev-run.js";
import { AllowWindow, openPopup } from "./support/pages.js";
import { recipe, writeRecipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
const site = { id: "forge", compatible: ["spork"] };
const evidence = { kind: "live", version: "Forge \u001b[2J1" };
const [ECHO, SAVE] = [
  recipe("echo", "/echo", { site, evidence }),
  writeRecipe("save", "/save", { site }),
];
const X = { value: "x" };
let browser, agent, fork;

const run = (id, instance) => agent.call("run", { recipe: id, params: X, instance });

before(async () => {
  [ECHO, SAVE, recipe("echo", "/echo", { site: { id: "plain" } })].forEach((it) =>
    wield.addRecipe(it),
  );
  [browser, agent] = [await wield.browser(), await wield.agent()];
});
beforeEach(async () => {
  for (const { site, name } of (await wield.json("site", "list")).instances) {
    await wield.json("site", "remove", site, "--name", name);
  }
  fork = await Site.start(wield);
  await wield.bind("spork", fork.url);
});
after(() => wield.close());

test("the advice, site add, show and status know the compatible software", async () => {
  await wield.json("site", "remove", "spork");
  const both = /wield site add forge URL, or: wield site add spork URL/;
  assertError(await run(ECHO.id), "site_not_added", both);
  assert.match((await wield.cli("show", ECHO.id)).stdout, both);
  assert.match((await wield.cli("site", "add", "sporc", fork.url)).stderr, /Did you mean spork/);

  const added = await wield.cli("site", "add", "spork", fork.url);
  assert.match(added.stdout, /Recipes of forge run on it too/);
  assert.equal(added.stderr, "");
  const { stdout } = await wield.cli("show", ECHO.id);
  assert.ok(stdout.includes(`May reach  ${fork.url}\n`), stdout);
  assert.ok(stdout.includes("Evidence   live (Forge \\u001b[2J1): it ran against"), stdout);
  assert.match(
    (await wield.cli("status")).stdout,
    /spork \(default\).*also for the recipes of forge/,
  );
});

test("it serves the recipes that name it, and its own, and no others", async () => {
  assertOutput(await run(ECHO.id), X);
  assertOutput(await run(ECHO.id, "default"), X);
  assertOutput(await run(wield.addRecipe(recipe("own", "/echo", { site: { id: "spork" } }))), X);
  for (const flags of [[], ["--browser"], ["--browser", "--url", fork.url]]) {
    assertOutput(await devRun(wield, ECHO, "value=x", ...flags), X);
  }
  for (const name of [undefined, "spork:default"]) {
    assertError(await run("plain/echo", name), "site_not_added");
  }
  assert.equal(fork.urls("/echo").length, 6);
});

test("with both bound, a run says where it goes", async () => {
  const own = await Site.start(wield);
  const { warnings } = await wield.json("site", "add", "forge", own.url);
  assert.match(warnings[0], /spork is bound too.*--instance spork:default/);
  for (const name of [undefined, "default"]) {
    assertError(await run(SAVE.id, name), "invalid_params", /spork:default, forge:default/);
  }
  assert.equal(own.connections + fork.connections, 0);

  assertOutput(await run(ECHO.id, "forge:default"), X);
  const saving = run(SAVE.id, "spork:default");
  await (await AllowWindow.of(browser)).allow();
  assertOutput(await saving, X);
  assert.deepEqual(
    [own.urls("/echo").length, own.writes(), fork.writes()],
    [1, [], ['{"value":"x"}']],
  );

  await wield.json("site", "remove", "spork");
  await wield.bind("spork", fork.url, "--name", "hobby");
  assertError(await run(SAVE.id), "invalid_params", /default, spork:hobby/);
  assertOutput(await run(ECHO.id, "hobby"), X);
  assert.equal(fork.urls("/echo").length, 1);
});

test("the binding's switch and pin hold", async (t) => {
  const pins = (...all) => wield.write("pins.json", JSON.stringify({ format: 1, pins: all }));
  for (const id of ["spork", "forge"]) {
    pins({ site: id, profile: "absent" });
    assertError(await run(ECHO.id), "browser_not_connected", new RegExp(`${id} is pinned`));
  }
  pins();
  const popup = await openPopup(browser);
  t.after(() => popup.close());
  await popup.click(`Let Wield use ${fork.url}`);
  await popup.shows(/Switched off/);
  assertError(await run(ECHO.id), "site_disabled");
  assert.equal(fork.connections, 0);
});

test("repair runs there, renews the evidence, and binds nothing more", async () => {
  const verify = { example_params: X, checks: [] };
  const old = recipe("mend", "/echo", { site, evidence, verify });
  const file = path.join(wield.folder, "old.json");
  writeFileSync(file, JSON.stringify(old));
  const inWindow = async (...args) => {
    const ended = wield.json(...args);
    const early = ended.then((result) => assert.fail(JSON.stringify(result)));
    await (await Promise.race([TeachWindow.of(browser), early])).tryAndSave();
    return ended;
  };
  assert.equal((await inWindow("confirm", file, "--url", fork.url)).instance, "spork:default");

  fork.routes["/echo"] = ({ query }) => ({ data: { value: query.get("value") } });
  const today = () => new Date().toISOString().slice(0, 10);
  const dayBefore = today();
  assert.equal((await inWindow("repair", old.id, "--pick", "get.value=1")).version, 2);
  assertOutput(await run(old.id), X);
  const mended = JSON.parse(wield.read(`own/${old.id}/2.json`));
  const date = mended.evidence.date === dayBefore ? dayBefore : today();
  assert.deepEqual(mended.evidence, { kind: "recorded", date });
  assert.equal((await wield.json("site", "list")).instances.length, 1);
});

test("the binding's strict pacing holds", async () => {
  wield.addRecipe(recipe("slow", "/echo", { site: { id: "spork", pacing: "strict" } }));
  assertOutput(await run(ECHO.id), X);
  const { sites } = (await agent.call("status")).pacing;
  assert.equal(sites.find(({ origin }) => origin === fork.url)?.budget.pacing, "strict");
});
