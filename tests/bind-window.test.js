// `site_not_added` for a person with no terminal: the window in which they bind an instance.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { basesOf } from "../extension/pages/bind-address.js";
import { assertError, assertOutput, until } from "./support/basics.js";
import { BindWindow, TRUST } from "./support/bind.js";
import { PROTOCOL, connectToBridge } from "./support/lines.js";
import { join, quietHome } from "./support/member.js";
import { openPopup } from "./support/pages.js";
import { recipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { Site, html } from "./support/site.js";

const wield = quietHome();
const X = { value: "x" };
let site, browser, agent;

before(async () => {
  site = await Site.start(wield, {
    "/alice/diary": (_, response) => html(response, "<title><b>diary</b>&#x202e; - Shed</title>"),
    "/tools/echo": () => X,
    "/tools/": (_, response) => html(response, "Tools"),
  });
  browser = await wield.browser();
  agent = await wield.agent("<i>Helper</i>");
});
// What one test has declined does not keep the next from asking.
afterEach(() => closeWindows().then(() => later(31)));
after(() => wield.close());

function closeWindows() {
  return until("the windows to close", async () => {
    const open = await BindWindow.all(browser);
    await Promise.all(open.map((target) => browser.closeTab(target).catch(() => {})));
    return open.length === 0;
  });
}

function run(id, instance) {
  const name = wield.addRecipe(recipe("echo", "/echo", { site: { id, name: id } }));
  return agent.call("run", { recipe: name, params: X, instance });
}

/** The window that a run on the unbound site `id` opens. */
async function ask(id, instance) {
  assertError(await run(id, instance), "site_not_added", /has opened a window/);
  return BindWindow.of(browser);
}

function bound(id) {
  const { instances } = JSON.parse(wield.read("extension/trust.json"));
  return instances.filter(({ site }) => site === id).map(({ name, url }) => `${name} ${url}`);
}

/** Sets the service worker's clock ahead. */
function later(minutes) {
  return browser.inExtension(`{ const { now } = Date; Date.now = () => now() + ${minutes}*6e4; }`);
}

test("a pasted page gives its site's base", () => {
  const gitea = { id: "gitea", login_url: "/user/login" };
  const wiki = { id: "mediawiki", login_url: "/index.php?title=Special:UserLogin" };
  const cases = [
    [gitea, " https://Git.example.org:443/a/b/issues/1?x=1#c\n", "https://git.example.org"],
    [gitea, "git.example.org/", "https://git.example.org"],
    [gitea, "localhost:3000/explore", "http://localhost:3000"],
    [gitea, "[::1]:3000", "http://[::1]:3000"],
    [gitea, "https://example.org/gitea/a/b", "https://example.org/gitea"],
    [gitea, "https://gitea.com/gitea/tea", "https://gitea.com"],
    [gitea, "https://example.org/code/user/login?to=%2F", "https://example.org/code"],
    [wiki, "https://example.org/a/b/c/w/index.php?title=Dill", "https://example.org/a/b/c/w"],
    [wiki, "https://gärtner.example/index.php/Dill", "https://xn--grtner-bua.example"],
    [undefined, "https://example.org/a", "https://example.org"],
  ];
  for (const [software, text, base] of cases) {
    assert.equal(basesOf(text, software, false).likeliest, base);
  }
  assert.equal(basesOf("example.org/code/", gitea, true).likeliest, "https://example.org/code");
});

test("the agent is answered at once, the person picks a tab, and the same call then works", async () => {
  const tab = await browser.open(`${site.url}/alice/diary?tab=issues`);
  const refused = await run("shed");
  assertError(refused, "site_not_added", /opened a window.*same call.*wield site add shed URL$/);
  assert.ok(!refused.error.message.includes(site.url));
  const window = await BindWindow.of(browser);
  assert.match(await window.text(), /Where is your shed\?\s+Asked by\s+<i>Helper<\/i>/);
  await window.shows(/<b>diary<\/b>U\+202E - Shed/, "#tabs");
  await window.clickOn("#tabs button", "", { times: 2 });
  await window.proposes(site.url);
  assert.deepEqual(bound("shed"), []);
  await window.trust();
  assert.deepEqual(bound("shed"), [`default ${site.url}`]);
  assertOutput(await run("shed"), X);
  await browser.closeTab(tab);
});

test("the command line opens no window, and nor does a slip in an instance's name", async () => {
  const id = wield.addRecipe(recipe("echo", "/echo", { site: { id: "barn" } }));
  assertError(await wield.json("run", id), "site_not_added", /\. They bind it in a terminal with/);
  assertError(await run("shed", "defalt"), "site_not_added", /Did you mean default.*toolbar/);
  assertError(await run("barn", site.url), "site_not_added", /toolbar/);
  assertError(await run("barn", "git.evil.example"), "site_not_added", /toolbar/);
  const pins = [{ site: "shed", profile: "abcdef" }];
  wield.write("pins.json", JSON.stringify({ format: 1, pins }));
  assertError(await run("shed", "work"), "site_not_added", /No window could ask.*pinned/);
  await wield.json("site", "unpin", "shed");
  assert.deepEqual(await BindWindow.all(browser), []);
});

test("a further instance gets the agent's name, under a path, after that agent has gone", async () => {
  const passing = await wield.agent();
  const call = { recipe: "shed/echo", params: X, instance: "work" };
  assertError(await passing.call("run", call), "site_not_added", /--name NAME.*opened a window/);
  await passing.client.close();
  const window = await BindWindow.of(browser);
  assert.match(await window.text("#facts"), /Name\s+work/);
  await window.paste(`${site.url}/tools/a/page`);
  await window.proposes(site.url);
  await window.clickOn("#bases label", "/tools");
  await window.proposes(`${site.url}/tools`);
  await window.trust();
  assertOutput(await agent.call("run", call), X);
  assert.deepEqual(bound("shed"), [`default ${site.url}`, `work ${site.url}/tools`]);
});

test("a bad address is explained in place, and http beyond this computer needs a tick", async () => {
  const window = await ask("nas");
  const faults = [
    ["ftp://nas.example", /not the address of a website/],
    ["https://me:secret@nas.example", /without a user name/],
    ["https://*.example", /not the address of a website/],
    ["http://127.0.0.1.example", /not encrypted/],
  ];
  for (const [text, words] of faults) {
    await window.enter("#address", text);
    await window.shows(words, "#problem");
    assert.equal(await window.evaluate("document.querySelector('#ready').disabled"), true);
  }
  await window.click(/without encryption/);
  await window.shows(/^$/, "#problem");
  await window.enter("#address", "http://nas.example:3000/");
  await window.shows(/not encrypted/, "#problem");
  await window.click(/without encryption/);
  await window.trust();
  assert.deepEqual(bound("nas"), ["default http://nas.example:3000"]);
});

test("no stray click, key, script, second port or socket message binds", async () => {
  const window = await ask("loft");
  const place = await window.placeOf(TRUST);
  await window.enter("#address", site.url);
  await window.proposes(site.url);
  await window.awake();
  // A click that comes right after the address has changed, timed by the page's own clock.
  const wasAsleep = window.evaluate(`new Promise((resolve) => {
    const look = () => resolve(document.querySelector("#confirm").disabled);
    new MutationObserver(look).observe(document.querySelector("#verdict"), { childList: true });
  })`);
  await window.enter("#address", "https://loft.example");
  assert.equal(await wasAsleep, true);
  await window.awake();
  await window.press("Enter");
  await window.evaluate("document.querySelector('#confirm').click()");

  const isHungUpOn = `new Promise((resolve) => {
    const port = chrome.runtime.connect();
    port.onDisconnect.addListener(() => resolve(true));
    port.onMessage.addListener(() => resolve(false));
  })`;
  assert.equal(await window.evaluate(isHungUpOn), true);

  const socket = await connectToBridge(wield);
  const instance = { site: "loft", name: "default", url: site.url };
  const order = { bind: { instance, allow_http: false, replaces: null } };
  socket.send({ type: "hello", protocol: PROTOCOL });
  socket.send({ type: "lesson", id: 1, agent: "popup", order });
  assert.match((await socket.take(({ id }) => id === 1)).error.message, /Only the person/);
  const taken = { offer_binding: { site: "shed", name: "default" } };
  socket.send({ type: "lesson", id: 2, agent: "a", order: taken });
  assert.match((await socket.take(({ id }) => id === 2)).error.message, /name that is free/);
  assert.deepEqual(bound("loft"), []);

  // What was bound meanwhile is not replaced unseen.
  await wield.bind("loft", site.url);
  await window.awake();
  await window.clickAt(place);
  await window.shows(new RegExp(`takes the place of ${site.url}`), "#verdict");
  assert.deepEqual(bound("loft"), [`default ${site.url}`]);
  await window.trust();
  assert.deepEqual(bound("loft"), ["default https://loft.example"]);
});

test("confirming an address that is bound keeps its further origins", async () => {
  const window = await ask("dairy");
  await wield.bind("dairy", site.url, "--origin", "https://api.dairy.example");
  const before = wield.read("sites.json");
  await window.enter("#address", site.url);
  await window.trust();
  assert.deepEqual(JSON.parse(wield.read("sites.json")), JSON.parse(before));
});

test("retries raise no window, and one that was declined stays shut for a while", async () => {
  const window = await ask("cellar");
  await browser.inExtension(`{
    const { update } = chrome.windows;
    self.raised = 0;
    chrome.windows.update = (...args) => (self.raised++, update(...args));
  }`);
  const retry = async (words) => {
    for (let n = 0; n < 3; n++) assertError(await run("cellar"), "site_not_added", words);
    return [(await BindWindow.all(browser)).length, await browser.inExtension("self.raised")];
  };
  assert.deepEqual(await retry(/still open/), [1, 0]);
  assertError(await run("cellar", "other"), "site_not_added", /about another instance/);
  await later(5);
  assert.deepEqual(await retry(/still open/), [1, 1]);

  await window.press("Escape");
  await window.closed;
  await until("the refusal", async () => /declined/.test((await run("cellar")).error.message));
  assert.deepEqual(await retry(/declined.*do not try again.*toolbar.*site add cellar/), [0, 1]);

  for (const id of ["attic", "porch"]) assertError(await run(id), "site_not_added", /opened/);
  assertError(await run("garage"), "site_not_added", /several sites/);
  await until("both windows", async () => (await BindWindow.all(browser)).length === 2);
  await closeWindows();
  await later(31);
  await ask("cellar");
});

test("the popup offers it too, also while Wield is paused and no agent can ask", async (t) => {
  const popup = await openPopup(browser);
  t.after(() => popup.close());
  await popup.click("Pause all");
  await popup.shows(/Paused/, "#connection");
  assertError(await run("garage"), "site_not_added", /paused/);
  await popup.click("Add");
  const window = await BindWindow.of(browser);
  assert.match(await window.text("#software"), /Gitea[^]*MediaWiki/);
  assert.doesNotMatch(await window.text("#software"), /GitHub/);
  await window.pick("#software", "Media");
  await window.paste("https://example.org/w/index.php?title=Dill");
  await window.proposes("https://example.org/w");
  await window.enter("#name", "my wiki");
  await window.shows(/A name is/, "#problem");
  await window.enter("#name", "gärten");
  await window.trust();
  assert.deepEqual(bound("mediawiki"), ["gärten https://example.org/w"]);
  await browser.activate(popup.target);
  await popup.click("Pause all");
  await popup.shows(/Connected/, "#connection");
});

test("an address that the organisation forbids is refused, also by a policy that has just come", async () => {
  const registry = await Registry.start(wield);
  await join(wield, registry, await registry.organisation("acme"));
  const window = await ask("vault");
  await window.enter("#address", "www.bank.example");
  await window.proposes("https://www.bank.example");
  const policy = registry.file({ forbid: { sites: ["bank.example"] } });
  await registry.operator("policy", "set", "acme", policy);
  await wield.json("source", "sync");
  await window.awake();
  await window.click(TRUST);
  await window.shows(/Your organisation “acme” forbids this site/, "#problem");
  assert.equal(await window.canTrust(), false);
  assert.deepEqual(bound("vault"), []);
});

test("it speaks German, and says when Wield has gone away", async () => {
  const window = await ask("garage");
  await browser.stopWorker();
  await window.shows(/does not answer/, "#problem");
  assert.equal(await window.canTrust(), false);
  await browser.close();
  await until("the bridge to end", async () => !(await wield.bridgePid()));
  assertError(await run("garage"), "site_not_added", /No browser answers.*same call.*site add/);

  browser = await wield.browser({ flags: ["--accept-lang=de"] });
  assertError(await run("garage"), "site_not_added", /opened a window/);
  const german = await BindWindow.of(browser);
  assert.match(await german.text(), /Wo ist Ihr garage\?\s+Angefragt von/);
  await german.enter("#address", site.url);
  await german.trust("Dieser Adresse vertrauen");
  assertOutput(await run("garage"), X);
});

test("a refusal outlasts the service worker", async () => {
  const restartWorker = async () => {
    const bridge = await wield.bridgePid();
    await browser.stopWorker();
    await wield.newBridge(bridge);
  };
  // That puts its clock right.
  await restartWorker();
  await ask("stable");
  await closeWindows();
  const message = async () => (await run("stable")).error.message;
  await until("the refusal", async () => /declined/.test(await message()));
  await restartWorker();
  assert.match(await message(), /declined/);
});
