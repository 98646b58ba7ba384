// Confirming a draft in the teaching window, and what becomes of the person's own recipes.

import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { PROTOCOL, connectToBridge } from "./support/lines.js";
import { AllowWindow, Page } from "./support/pages.js";
import { recipe, signer, writeRecipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";

const chain = sharedChain();
const verify = { example_params: { value: "tomato" }, checks: ["output.value != 'nothing'"] };
const draftOf = (site, name, make = recipe, url = "/echo") =>
  make(name, url, { site: { id: site }, verify });

/** Runs `wield confirm`, and gives its window and its result. */
async function confirm(draft, url, browser = chain.browser) {
  const file = path.join(chain.wield.folder, "draft.json");
  writeFileSync(file, JSON.stringify(draft, null, 2));
  const result = chain.wield.json("confirm", file, "--url", url);
  return { window: await TeachWindow.of(browser), result };
}

async function assertNotInstalled(id) {
  const { own_recipes, instances } = await chain.wield.json("status");
  assert.ok(!own_recipes.some((own) => own.id === id));
  assert.ok(!instances.some(({ site }) => id.startsWith(`${site}/`)));
  assertError(await chain.agent.run(id), "recipe_not_found");
}

test("a draft is tried at an unbound address, and installed only when it is confirmed", async () => {
  const { wield, agent, browser } = chain;
  const site = await Site.start(wield);
  const { window, result } = await confirm(draftOf("shed", "tools"), site.url);
  assert.match(await window.text("#facts"), new RegExp(`only reads.\\s+May reach\\s+${site.url}`));
  assert.equal((await window.control("Try it")).disabled, true);

  // Neither a script in the page nor a second copy of the page speaks for the person.
  await window.evaluate(`Object.assign(consent, { disabled: false }).click()`);
  const copy = await browser.open("about:blank");
  const other = new Page(browser, copy, await browser.attach(copy));
  await other.session.send("Page.navigate", { url: window.target.url });
  await other
    .evaluate(
      `chrome.runtime.connect().postMessage({ type: "try", turn: 1, values: [], second: [] })`,
    )
    .catch(() => {});
  await other.close().catch(() => {});
  await window.type("Second value for value", "nothing");
  assert.deepEqual(site.requests, []);

  await window.consent("Try it");
  await window.shows(/check `output.value != 'nothing'` failed/, "#problem");
  await window.type("Second value for value", "<b>basil</b>");
  await window.consent("Try it");
  await window.shows(/for value = tomato\s+value\ttomato[^]*value\t<b>basil<\/b>/);
  await assertNotInstalled("shed/tools");

  await window.consent("Save the recipe");
  assert.deepEqual([(await result).recipe, (await result).instance], ["shed/tools", "default"]);
  await window.shows(/is saved/, "#title");
  const [match] = (await agent.call("find_recipe", { query: "fetch tools" })).matches;
  assert.deepEqual([match.id, match.own, match.instances[0].url], ["shed/tools", true, site.url]);
  const ran = await agent.run("shed/tools", { value: "dill" });
  assertOutput(ran, { value: "dill" });
  assert.equal(ran.unsigned, undefined);
  assert.match((await wield.cli("show", "shed/tools")).stdout, /confirmed it as your own/);
  assert.match((await wield.cli("status")).stdout, /Your own +shed\/tools, version 1/);
  assert.equal(JSON.parse(wield.read("own/shed/tools/1.verified")).format, 1);
});

test("a built-in recipe is replaced, and a bound instance is not", async () => {
  const { wield, agent } = chain;
  const [bound, site] = [await Site.start(wield), await Site.start(wield)];
  await wield.bind("gitea", bound.url, "--name", "work");
  const { window, result } = await confirm(draftOf("gitea", "search-issues"), site.url);
  await window.shows(/replaces the built-in recipe[^]*gitea is bound already/);
  await window.consent("Try it");
  await window.shows(/right result[^]*Saving lets[^]*replaces the built-in recipe/);
  await window.consent("Save the recipe");
  const { version, instance, instances } = await result;
  assert.deepEqual([version, instance], [2, `127.0.0.1-${site.port}`]);
  assert.deepEqual(instances[0], { name: "work", url: bound.url });
  const run = () =>
    agent.call("run", { recipe: "gitea/search-issues", params: { value: "a" }, instance });
  assertOutput(await run(), { value: "a" });

  assert.match((await wield.cli("forget", "gitea/search-issues")).stdout, /built-in recipe/);
  assertError(await run(), "invalid_params", /query/);
  assertError(await wield.json("forget", "gitea/search-issues"), "recipe_not_found", /your own/);
  assert.deepEqual(readdirSync(path.join(wield.home, "own")), ["shed"]);
});

test("plain http beyond this computer is warned of", async () => {
  const { window, result } = await confirm(draftOf("open", "list"), "http://open.test");
  await window.shows(/http:\/\/open.test is not encrypted/);
  await window.click("Cancel");
  assertError(await result, "cancelled");
});

test("a write is tried only through the Allow window", async () => {
  const site = await Site.start(chain.wield);
  const { window, result } = await confirm(draftOf("desk", "note", writeRecipe, "/save"), site.url);
  await window.shows(/really makes the change/);
  await window.consent("Try it for real");
  await (await AllowWindow.of(chain.browser)).deny();
  await window.shows(/denied the write/, "#problem");
  assert.deepEqual(site.writes(), []);

  await window.type("value", "nothing");
  await window.consent("Try it for real");
  await (await AllowWindow.of(chain.browser)).allow();
  await window.shows(/failed.*The change was sent/, "#problem");

  // Closing the lesson takes its question away.
  await window.consent("Try it for real");
  const allow = await AllowWindow.of(chain.browser);
  await window.close();
  await allow.gone();
  assertError(await result, "cancelled", /closed the teaching window/);
  assert.equal(site.writes().length, 1);
  await assertNotInstalled("desk/note");
});

test("the socket can open the window, and can neither answer in it nor use its grant", async () => {
  const { wield, browser } = chain;
  const site = await Site.start(wield);
  const output = { schema: { type: "object" }, value: "{rows: [steps.get], beside: 'them'}" };
  const text = JSON.stringify({ ...draftOf("loft", "boxes"), output });
  const instance = { site: "loft", name: "default", url: site.url };
  const socket = await connectToBridge(wield);
  socket.send({ type: "hello", protocol: PROTOCOL });
  socket.send({ type: "lesson", id: 1, agent: "a", order: { confirm: { text, instance } } });
  const window = await TeachWindow.of(browser);
  const held = site.holdFirst("/echo");
  await window.consent("Try it");
  const answer = await held();

  const signed = signer(wield)(text, "recipe", "dev");
  socket.send({
    type: "run",
    id: 2,
    job: { recipe: "loft/boxes", signed, agent: "a", instance: "default" },
  });
  assert.equal((await socket.take(({ id }) => id === 2)).error.code, "site_not_added");
  answer.end('{"value": "private"}');
  await window.shows(/value\tprivate\s+beside\tthem/);
  socket.send({ type: "save", id: 1, fields: [] });
  await socket.take(({ type }) => type === "goodbye");
  await window.closed;
  assert.doesNotMatch(JSON.stringify(socket.received), /private/);
  await assertNotInstalled("loft/boxes");
});

test("own recipes outlast set-up and a new key, but a changed one is never signed again", async () => {
  const { wield } = chain;
  const run = () => wield.json("run", "shed/tools", "value=a");
  const newKey = () => rmSync(path.join(wield.home, "keys/local.json"));
  await wield.cli("setup");
  assertOutput(await run(), { value: "a" });
  const oldKey = wield.read("own/shed/tools/1.json.sig");
  newKey();
  assertOutput(await run(), { value: "a" });
  assert.notEqual(wield.read("own/shed/tools/1.json.sig"), oldKey);

  const file = "own/shed/tools/1.json";
  wield.write(file, wield.read(file).replace("/echo", "/other"));
  for (const change of [() => {}, () => wield.cli("setup"), newKey]) {
    await change();
    assertError(
      await run(),
      "recipe_unsigned",
      /wield confirm .*1\.json.*wield forget shed\/tools/,
    );
  }
  assert.match((await wield.json("status")).problems[0].file, /1\.json$/);

  wield.write(file, wield.read(file).replace("/other", "/echo"));
  const result = wield.json("confirm", path.join(wield.home, file));
  await (await TeachWindow.of(chain.browser)).tryAndSave();
  assert.equal((await result).version, 2);
  assertOutput(await chain.agent.run("shed/tools", { value: "b" }), { value: "b" });
  assert.ok(existsSync(path.join(wield.home, file)));
});

test("with two profiles a lesson follows the pin, and does not overwrite what another saved", async () => {
  const { wield, browser: first } = chain;
  const site = await Site.start(wield);
  await wield.bind("barn", site.url);
  const [{ id }] = (await wield.json("status")).browser.profiles;
  const second = await wield.browser({ profile: path.join(wield.folder, "second") });
  const draft = draftOf("barn", "hay");
  const last = await confirm({ ...draft, task: "Too late" }, site.url, second);
  await wield.json("site", "pin", "barn", id);
  const pinned = await confirm(draft, site.url, first);
  await Promise.all([pinned.window.tryAndSave(), last.window.consent("Try it")]);
  await last.window.consent("Save the recipe");
  assertError(await last.result, "build_failed", /saved meanwhile/);
  assert.equal((await wield.json("show", "barn/hay")).task, draft.task);

  await wield.json("site", "unpin", "barn");
  await first.close();
  assertOutput(await wield.json("run", "barn/hay", "value=a"), { value: "a" });
});
