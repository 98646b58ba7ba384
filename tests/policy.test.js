// An organisation's policy, from a real registry to a real browser. Jobs go straight to the bridge's
// socket, past wield-mcp's own check, so each refusal here is the extension's.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { PROTOCOL, connectToBridge } from "./support/lines.js";
import { join } from "./support/member.js";
import { AllowWindow, openPopup } from "./support/pages.js";
import { Person } from "./support/person.js";
import { recipe, signer, writeRecipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
const jobs = {};
let registry, browser, socket, site, intranet;
let calls = 0;

before(async () => {
  [site, intranet] = [await Site.start(wield, { "*": () => [] }), await Site.start(wield)];
  registry = await Registry.start(wield);
  const key = await registry.organisation("acme");
  await registry.import(recipe("echo", "/echo"));
  await registry.publish(key, writeRecipe("save", "/save"));
  await registry.publish(key, recipe("look", "/echo", { site: { id: "intranet" } }));
  for (const id of ["test", "gitea"]) await wield.bind(id, site.url);
  await join(wield, registry, key);
  browser = await wield.browser({ hosts: { "www.bank.example": site.port } });
  await connect();

  const job = ({ body, signature }, source, params = { value: "a" }) => {
    return { recipe: JSON.parse(body).id, signed: { body, signature }, source, params, agent: "a" };
  };
  const served = async (id, key) => job(await registry.get(`/v1/recipes/${id}/1`, key), "work");
  const builtIn = (id, params) => {
    const file = `cache/local/recipes/${id}/1.json`;
    return job({ body: wield.read(file), signature: wield.read(`${file}.sig`) }, null, params);
  };
  const unsigned = (draft) => job(signer(wield)(JSON.stringify(draft), "recipe", "dev"));
  Object.assign(jobs, {
    read: await served("test/echo"),
    write: await served("test/save", key),
    intranet: await served("intranet/look", key),
    builtInRead: builtIn("gitea/search-issues", { query: "a" }),
    builtInWrite: builtIn("gitea/create-issue", { repository: "a/b", title: "c" }),
    unsignedRead: unsigned(recipe("draft", "/echo")),
    compatible: unsigned(recipe("a", "/echo", { site: { id: "forge", compatible: ["spork"] } })),
    unsignedWrite: unsigned(writeRecipe("draft", "/save")),
  });
});
after(() => wield.close());

async function connect() {
  socket = await connectToBridge(wield);
  socket.send({ type: "hello", protocol: PROTOCOL });
}

async function setPolicy(policy) {
  await registry.operator("policy", "set", "acme", registry.file(policy), "--allow-http");
  assert.equal((await wield.json("source", "sync")).ok, true);
  site.requests = [];
}

async function call(message) {
  const id = ++calls;
  socket.send({ id, ...message });
  const answer = await socket.take((it) => it.id === id && it.type !== "state");
  return { ok: answer.type !== "failed", ...answer };
}

const run = (job) => call({ type: "run", job });
const lesson = (order) => call({ type: "lesson", agent: "a", order });

/** That its request arrives is what counts: the site is no Gitea. */
async function assertReaches(job, target = site) {
  target.requests = [];
  const result = await run(job);
  assert.ok(
    target.urls().some((url) => url !== "/"),
    JSON.stringify(result),
  );
  target.requests = [];
}

async function assertForbidden(job, code, words) {
  for (const type of ["run", "warm"]) assertError(await call({ type, job }), code, words);
  await AllowWindow.assertNone(browser);
  assert.deepEqual(site.requests, []);
}

/** Presses "Try it" on a draft, and gives what the window then says is wrong. */
async function tryDraft(draft) {
  const instance = { site: draft.site.id, name: "default", url: site.url };
  const ended = lesson({ confirm: { text: JSON.stringify(draft), instance } });
  const window = await TeachWindow.of(browser);
  await window.consent("Try it");
  const problem = await until("the problem", () => window.text("#problem, #stage [role=alert]"));
  await window.close();
  await ended;
  return problem;
}

test("a policy that forbids nothing lets every kind of recipe run", async () => {
  for (const name of ["read", "builtInRead", "unsignedRead"]) await assertReaches(jobs[name]);
  const writing = run(jobs.write);
  const window = await AllowWindow.of(browser);
  assert.match(await window.text("#facts"), /Your organisation “acme”, in the registry “work”/);
  await window.allow();
  assert.deepEqual((await writing).result.output, { value: "a" });
});

test("forbid.writes stops every write before its window, also one that was waiting", async () => {
  const waiting = run(jobs.write);
  const window = await AllowWindow.of(browser);
  await setPolicy({ forbid: { writes: true } });
  await window.allow();
  assertError(await waiting, "write_denied", /acme forbids writes/);

  for (const name of ["write", "builtInWrite", "unsignedWrite"]) {
    await assertForbidden(jobs[name], "write_denied", /acme forbids writes/);
  }
  await assertReaches(jobs.read);
});

test("forbid.unsigned stops an unsigned recipe and a draft in a lesson", async () => {
  await setPolicy({ forbid: { unsigned: true } });
  await assertForbidden(jobs.unsignedRead, "recipe_unsigned", /acme forbids unsigned/);
  assert.match(await tryDraft(recipe("new", "/echo")), /acme forbids unsigned/);
  assert.deepEqual(site.requests, []);
  for (const name of ["read", "builtInRead"]) await assertReaches(jobs[name]);
});

test("forbid.sites stops a site by its id, and by its host", async () => {
  await setPolicy({ forbid: { sites: ["gitea"] } });
  await assertForbidden(jobs.builtInRead, "site_disabled", /acme forbids the site gitea/);
  await assertReaches(jobs.read);

  await setPolicy({ forbid: { sites: ["127.0.0.1"] } });
  for (const name of ["read", "write", "builtInRead", "unsignedRead"]) {
    await assertForbidden(jobs[name], "site_disabled", /acme forbids the site 127.0.0.1/);
  }
});

test("a policy's instance serves compatible recipes, unless either site is forbidden", async () => {
  const instances = [{ site: "spork", name: "default", url: site.url }];
  await setPolicy({ instances });
  await assertReaches(jobs.compatible);
  const id = wield.addRecipe(JSON.parse(jobs.compatible.signed.body));
  for (const forbidden of ["spork", "forge"]) {
    await setPolicy({ instances, forbid: { sites: [forbidden] } });
    const words = new RegExp(`acme forbids the site ${forbidden}`);
    await assertForbidden(jobs.compatible, "site_disabled", words);
    assert.match((await wield.json("show", id)).refused, words);
  }
});

test("nothing is recorded or taught on a forbidden site, and the window says why", async () => {
  await setPolicy({ forbid: { sites: ["bank.example", "gitea"] } });
  const bank = "http://www.bank.example/";
  for (const order of [{ record: { url: bank } }, { teach: { url: site.url } }]) {
    assertError(await lesson(order), "site_disabled", /acme forbids the site/);
    const window = await until("the window", async () => (await TeachWindow.all(browser))[0]);
    const page = await Person.at(browser, window);
    await page.shows(/The policy of the organisation acme forbids the site/);
    await page.close();
  }
  assert.deepEqual(site.requests, []);

  const straying = lesson({ record: { url: intranet.url } });
  const window = await TeachWindow.of(browser);
  const start = () => window.consent("Start recording");
  const person = await Person.atRecorded(browser, intranet.url, start);
  await browser.navigate(person.target, bank);
  await window.click("Done");
  assertError(await straying, "site_disabled", /forbids the site bank.example/);
  await Promise.all([window.close(), person.close()]);
});

test("a policy binds an instance, and the person's own binding goes first", async () => {
  assertError(await run(jobs.intranet), "site_not_added");
  const instances = ["intranet", "test"].map((id) => ({
    site: id,
    name: "default",
    url: intranet.url,
  }));
  await setPolicy({ instances });
  await assertReaches(jobs.intranet, intranet);
  await assertReaches(jobs.read);
  assert.deepEqual(intranet.requests, []);

  await setPolicy({});
  assertError(await run(jobs.intranet), "site_not_added");
});

test("runs go on while syncs replace the generation under them", async () => {
  const instances = [{ site: "intranet", name: "default", url: intranet.url }];
  await setPolicy({ instances });
  let isSyncing = true;
  const syncs = (async () => {
    for (const host of ["a.example", "b.example"]) {
      await setPolicy({ instances, forbid: { sites: [host] } });
    }
  })().finally(() => (isSyncing = false));
  const failures = [];
  while (isSyncing) failures.push((await run(jobs.intranet)).error);
  await syncs;
  assert.deepEqual(failures.filter(Boolean), []);
});

test("the popup says what the policy forbids, and who signed each run", async (t) => {
  await setPolicy({ forbid: { writes: true, unsigned: true, sites: ["gitea", "bank.example"] } });
  await assertReaches(jobs.read);
  const popup = await openPopup(browser);
  t.after(() => popup.close());
  const rules =
    /work\n.*“acme”\n.*forbids:\s+Any change.*\nUnsigned.*\nThese sites: .*bank.example/;
  assert.match(await popup.text("#sources"), rules);
  assert.match(
    await popup.text("#sites"),
    new RegExp(`${site.url}\nYour organisation “acme” forbids`),
  );
  await popup.click(/Fetch echo/);
  await popup.shows(/Signed by: The public registry “work”/);
});

test("a restarted service worker still enforces it", async () => {
  await setPolicy({ forbid: { unsigned: true } });
  const pid = await wield.bridgePid();
  await browser.stopWorker();
  await wield.newBridge(pid);
  await connect();
  await assertForbidden(jobs.unsignedRead, "recipe_unsigned", /acme forbids unsigned/);
  await assertReaches(jobs.read);
});

test("with the policy gone from the cache nothing runs, until a sync mends it", async (t) => {
  await assertReaches(jobs.builtInRead);
  const [{ generation }] = JSON.parse(wield.read("extension/trust.json")).sources;
  rmSync(path.join(wield.home, `cache/sources/work/${generation}/policy.json`));
  await assertForbidden(jobs.builtInRead, "recipe_unsigned", /Nothing runs without the policy/);
  assert.match((await call({ type: "status" })).status.sources[0].problem, /policy/);
  const popup = await openPopup(browser);
  t.after(() => popup.close());
  await popup.shows(/policy is missing or refused, so no recipe runs/);

  assert.equal((await wield.json("source", "sync")).ok, true);
  await assertReaches(jobs.builtInRead);
});
