// Whole lessons with real clicks: started by `wield record`, by an agent and in the popup.

import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { piecesOf } from "../extension/teach/pieces.js";
import { assertError, until } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { AllowWindow, Page, openPopup } from "./support/pages.js";
import { Person } from "./support/person.js";
import { SEED_ROUTES } from "./support/seeds.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";

const chain = sharedChain();
const seedShop = () => Site.start(chain.wield, SEED_ROUTES);
const filesIn = (folder) => {
  const whole = path.join(chain.wield.home, folder);
  return existsSync(whole) ? readdirSync(whole) : [];
};
const recorderScripts = () =>
  chain.browser.inExtension("chrome.scripting.getRegisteredContentScripts()");
const noWindow = () =>
  until("the window to close", async () => (await TeachWindow.all(chain.browser)).length === 0);

/** Presses "Start recording", and gives the window and the person in the recorded tab. */
async function startRecording(url) {
  const window = await TeachWindow.of(chain.browser);
  const start = () => window.consent("Start recording");
  return { window, person: await Person.atRecorded(chain.browser, url, start) };
}

async function search(person, query) {
  await person.fill("[name=q]", query);
  await person.press("Enter");
  await person.sees("li", { text: query });
}

test("a capture is cut into pieces that are each text, wherever the cut falls", () => {
  const json = JSON.stringify("a🍅🍅b\ud83c🍅");
  for (let length = 1; length <= json.length + 1; length++) {
    const pieces = [...piecesOf(json, length)];
    assert.equal(pieces.map(({ text }) => text).join(""), json);
    assert.ok(pieces.every(({ text }) => text.isWellFormed()));
    assert.equal(
      pieces.findIndex(({ last }) => last),
      pieces.length - 1,
    );
  }
});

test("wield record stores a trace that the person can read, and its side file", async () => {
  const { wield } = chain;
  const site = await seedShop();
  const recording = wield.json("record", site.url);
  const { window, person } = await startRecording(site.url);
  await search(person, "tomato");
  await window.click("Done");
  const { trace, side_file } = await recording;
  assert.equal(statSync(side_file).mode & 0o777, 0o600);
  await window.click("Read the trace");
  await window.shows(/"id"/, "pre");
  assert.equal(
    await window.evaluate("document.querySelector('pre').textContent"),
    readFileSync(trace, "utf8"),
  );
  assert.deepEqual(await recorderScripts(), []);
  await window.press("Escape");
  await noWindow();
});

test("an agent's teach call ends with a recipe, with the fields that the person chose", async () => {
  const { agent, wield } = chain;
  const site = await seedShop();
  assert.match((await agent.call("find_recipe", { query: "zucchini" })).hint, /teach/);
  const task = { url: site.url, task: "Search the <i>seeds</i>", examples: { query: "tomato" } };
  const words = { id: "seeds/search", description: "Checked by Wield." };
  const [sideFiles, traces] = [filesIn("side"), filesIn("traces")];
  const calls = [1, 2].map(() => agent.call("teach", { ...task, ...words }));
  const mistaken = await startRecording(site.url);
  await search(mistaken.person, "basil");
  await mistaken.person.answerSign("Done");
  await mistaken.window.click("Record again");
  const { window, person } = await startRecording(site.url);
  assert.match(
    await window.text(),
    /test-agent[^]*<i>seeds<\/i>\s*in the app's words[^]*query\s+tomato/,
  );
  await search(person, "tomato");
  await person.answerSign("Done");

  await window.type("Description", "Finds seeds.");
  await window.type("Value 1", "cucumber");
  await window.press("Enter");
  await window.shows(/in none of the requests/, "#problem");
  await window.type("Value 1", "tomato");
  await window.click("Build the recipe");
  await window.type("Second value for query", "basil");
  await window.consent("Try it");
  await window.shows(/3 results for query = tomato[^]*Giant tomato[^]*Giant basil/);
  await window.click("Keep stock");
  await window.type("Name of price", "euros");
  assert.match(await window.text("tr"), /^id\s+name\s+euros$/);
  const sent = site.requests.length;
  await window.consent("Save the recipe");

  const [result, joined] = await Promise.all(calls);
  assert.deepEqual(joined, result);
  const [match] = (await agent.call("find_recipe", { query: "search seeds" })).matches;
  assert.deepEqual(result, {
    ok: true,
    recipe: match.id,
    version: 1,
    instance: "default",
    ...match,
  });
  assert.doesNotMatch(JSON.stringify(result), /Giant/);
  assert.equal(site.requests.length, sent);
  assert.equal(result.description, "Finds seeds.");
  assert.deepEqual([filesIn("side"), filesIn("traces").length], [sideFiles, traces.length + 1]);
  const { output } = await wield.json("run", "seeds/search", "query=Sweet b");
  assert.deepEqual(Object.values(output)[0], [{ id: 4105, name: "Sweet basil", euros: 7.5 }]);
  await window.click("Close");
});

test("the popup teaches a write on the tab in front, with no terminal and no agent", async () => {
  const { browser } = chain;
  const site = await seedShop();
  const popup = await openPopup(browser);
  const person = await Person.at(browser, await browser.open(site.url));
  await popup.shows(new RegExp(site.url), "#teach");

  // Nobody waits for this lesson, so even a failure before its start needs the window.
  const sites = chain.wield.read("sites.json");
  chain.wield.write("sites.json", "{");
  await popup.click("Teach");
  const failed = await until("a window", async () => (await TeachWindow.all(browser))[0]);
  await new Page(browser, failed, await browser.attach(failed)).shows(/sites\.json/);
  chain.wield.write("sites.json", sites);

  // A double click, held up so that both arrive before the window opens.
  const [bridge, button] = [await chain.wield.bridgePid(), await popup.placeOf("Teach")];
  process.kill(bridge, "SIGSTOP");
  await popup.clickAt(button);
  await popup.clickAt(button);
  await browser.tabs();
  process.kill(bridge, "SIGCONT");
  const window = await TeachWindow.of(browser);
  assert.match(await window.text(), /Asked by\s+You[^]*Your tab reloads/);
  await window.consent("Start recording");
  await person.sees("wield-sign", { isShown: false });
  await person.fill("[name=text]", "Purple carrots");
  await person.press("Enter");
  await person.sees("li", { text: "Purple carrots" });
  await person.answerSign("Done");

  await window.type("Recipe id", "wishes/add");
  await window.type("Name 1", "text");
  await window.click("Build the recipe");
  await window.type("text", "White radish");
  await window.consent("Try it for real");
  await (await AllowWindow.of(browser)).allow();
  await window.type("Name of id", "number");
  await window.consent("Save the recipe");
  await window.shows(/is saved/, "#title");
  assert.deepEqual(site.writes(), ['{"text":"Purple carrots"}', '{"text":"White radish"}']);
  const shown = await chain.wield.json("show", "wishes/add");
  assert.equal(shown.effect, "write");
  assert.match(chain.wield.read("own/wishes/add/1.json"), /number/);
  await Promise.all([window.close(), popup.close()]);
});

test("a recording that cannot be stored is offered again, and a cancelled one leaves nothing", async () => {
  const { agent, wield } = chain;
  const site = await seedShop();
  const [side, before] = [path.join(wield.home, "side"), [filesIn("side"), filesIn("traces")]];
  const result = agent.call("teach", { url: site.url, task: "Search" });
  const { window } = await startRecording(site.url);
  mkdirSync(side, { recursive: true });
  renameSync(side, `${side}-aside`);
  wield.write("side", "a file in the folder's place");
  await window.click("Done");
  await window.shows(/Cannot create .*side/, "#problem");
  rmSync(side);
  renameSync(`${side}-aside`, side);

  await startRecording(site.url);
  await window.click("Done");
  await window.control("Build the recipe");
  assert.equal(filesIn("side").length, before[0].length + 1);
  await window.click("Cancel");
  assertError(await result, "cancelled");
  assert.deepEqual([filesIn("side"), filesIn("traces")], before);
});

test("a flood of calls opens one window, and cancelling or leaving takes it away", async () => {
  const { agent, browser } = chain;
  const site = await seedShop();
  const cancel = new AbortController();
  const teach = (task) => agent.call("teach", { url: site.url, task });
  const disguised = { url: "https://wiki.t\u0435st\n.other.test/a", task: "first" };
  const first = agent.call("teach", disguised, { signal: cancel.signal });
  const window = await TeachWindow.of(browser);
  assert.equal(await window.text("#site"), "https://wiki.xn--tst-rdd.other.test");
  for (const refused of await Promise.all(["a", "b", "c", "d", "e"].map((task) => teach(task)))) {
    assertError(refused, "limit_exceeded", /open already/);
  }
  assert.equal((await TeachWindow.all(browser)).length, 1);
  await window.evaluate("Object.assign(consent, { disabled: false }).click()");
  assert.equal(await window.text("#status"), "");
  cancel.abort();
  await assert.rejects(first);
  await noWindow();
  const leaving = await chain.wield.agent();
  const left = leaving.call("teach", { url: site.url, task: "last" }).catch(() => {});
  await TeachWindow.of(browser);
  await Promise.all([leaving.client.close(), left, noWindow()]);
  assert.equal(site.connections, 0);

  for (const url of ["file:///etc/hosts", "javascript:1", "http://me:word@127.0.0.1/", "wiki"]) {
    assertError(await agent.call("teach", { url, task: "a" }), "invalid_params", /^url: /);
  }
});

test("pausing Wield ends a recording, and refuses the next", async () => {
  const { agent, browser } = chain;
  const site = await seedShop();
  const teach = () => agent.call("teach", { url: site.url, task: "Search" });
  const result = teach();
  const { window } = await startRecording(site.url);
  const popup = await openPopup(browser);
  await popup.click("Pause all");
  assertError(await result, "site_disabled");
  await until("the recorder to stop", async () => (await recorderScripts()).length === 0);
  await window.close();
  assertError(await teach(), "site_disabled");
  await noWindow();
  await popup.click("Pause all");
  await popup.shows(/Connected/, "#connection");
  await popup.close();
});

for (const [part, end, code] of [
  ["window", ({ window }) => window.close(), "cancelled"],
  ["bridge", ({ bridge }) => process.kill(bridge, "SIGKILL"), "browser_not_connected"],
  ["service worker", () => chain.browser.stopWorker(), "browser_not_connected"],
]) {
  test(`if the ${part} goes away, the recording ends and nothing is stored`, async () => {
    const { wield } = chain;
    const [site, bridge, traces] = [await seedShop(), await wield.bridgePid(), filesIn("traces")];
    const result = wield.json("record", site.url);
    const { window, person } = await startRecording(site.url);
    await end({ window, bridge });
    assertError(await result, code, /no recipe was saved/i);
    await until("the sign to go", () => person.evaluate("!document.querySelector('wield-sign')"));
    if (part !== "window") {
      await window.shows(/nothing is being recorded/);
      await Promise.all([window.close(), wield.newBridge(bridge)]);
    }
    await until("the recorder to stop", async () => (await recorderScripts()).length === 0);
    assert.deepEqual(filesIn("traces"), traces);
  });
}
