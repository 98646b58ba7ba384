// A source's recipes in a real browser: joining, the other pinned version, expiry and policies.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, until } from "./support/basics.js";
import { countWakeUps } from "./support/idle.js";
import { fakeBridge } from "./support/lines.js";
import { join } from "./support/member.js";
import { answered } from "./support/pages.js";
import { recipe, sha256, writeRecipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { Site } from "./support/site.js";
import { ScriptedRegistry, addSource, assertOk, sync, withStandIn } from "./support/sources.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
const verify = { example_params: { value: "tomato" }, checks: [] };
let registry, apiKey, site, browser, agent, instances;

before(async () => {
  [registry, site] = [await Registry.start(wield), await Site.start(wield)];
  apiKey = await registry.organisation("acme");
  instances = [{ site: "test", name: "default", url: site.url }];
  await registry.setPolicy("acme", { instances });
  await registry.publish(apiKey, recipe("holidays", "/echo", { verify }));
  [browser, agent] = [await wield.browser(), await wield.agent()];
});
after(() => wield.close());

const checksOf = async () =>
  Object.fromEntries((await wield.json("doctor")).checks.map(({ name, state }) => [name, state]));

test("a colleague joins with one command, and runs a private recipe", async () => {
  const key = (await registry.operator("fingerprint")).fingerprint;
  const reader = await registry.apiKey("acme", "read");
  assertOk(await addSource(wield, registry.url, { name: "acme", key, apiKey: reader }));
  const [match] = (await agent.call("find_recipe", { query: "fetch holidays" })).matches;
  assert.deepEqual([match.id, match.source], ["test/holidays", "acme"]);
  assert.deepEqual(match.instances, [{ name: "default", url: site.url }]);
  const result = await agent.run(match.id, { value: "May" });
  assertOutput(result, { value: "May" });
  assert.deepEqual([result.source, result.warnings], ["acme", undefined]);

  const status = await agent.call("status");
  assert.deepEqual(status.instances, [{ ...instances[0], source: "acme" }]);
  const scopes = status.keys.filter(({ source }) => source).flatMap(({ scopes }) => scopes);
  assert.deepEqual(scopes, ["public", "org:acme"]);
  assert.match((await wield.cli("site", "list")).stdout, /the policy of acme/);
  assert.match((await wield.cli("show", match.id)).stdout, /Signed by +the source acme \(private/);
  assertError(await wield.json("site", "remove", "test"), "site_not_added", /policy/);
  const { source, gate, tab } = await checksOf();
  assert.deepEqual([source, gate, tab], ["ok", "ok", "ok"]);
});

test("dev run uses the policy's binding, and the person's own goes before it", async () => {
  const file = path.join(wield.folder, "draft.json");
  writeFileSync(file, JSON.stringify(recipe("draft", "/echo", { verify })));
  for (const flags of [[], ["--browser"]]) {
    assertOutput(await wield.json("dev", "run", file, ...flags), { value: "tomato" });
  }
  const mine = await Site.start(wield, { "/echo": () => ({ value: "mine" }) });
  await wield.bind("test", mine.url);
  assertOutput(await agent.run("test/holidays", { value: "a" }), { value: "mine" });
  assertOk(await wield.json("site", "remove", "test"));
});

test("a second party's binding takes over no run", async (t) => {
  const theirs = await Site.start(wield, { "/echo": () => ({ value: "theirs" }) });
  const bind = async (organisation, ...names) => {
    const url = organisation === "acme" ? site.url : theirs.url;
    const instances = names.map((name) => ({ site: "test", name, url }));
    await registry.setPolicy(organisation, { instances });
    assertOk(await wield.json("source", "sync"));
  };
  const run = (instance) =>
    agent.call("run", { recipe: "test/holidays", params: { value: "ours" }, instance });
  const key = (await registry.operator("fingerprint")).fingerprint;
  const otherKey = await registry.organisation("other");
  assertOk(await addSource(wield, registry.url, { name: "second", key, apiKey: otherKey }));
  t.after(async () => {
    await wield.json("site", "remove", "test");
    await wield.json("source", "remove", "second");
    await bind("acme", "default");
  });

  await bind("acme", "intranet");
  assertOutput(await run(), { value: "ours" });
  await bind("other", "default");
  const listed = /intranet, default@second.*acme binds intranet to.*other binds default@second/;
  assertError(await run(), "invalid_params", listed);
  assertOutput(await run("intranet"), { value: "ours" });

  await bind("other", "intranet");
  assertError(await run("intranet"), "site_not_added", /intranet@acme, intranet@second/);
  assertOutput(await run("intranet@acme"), { value: "ours" });
  assert.deepEqual(theirs.requests, []);
  assertOutput(await run("intranet@second"), { value: "theirs" });
  const pins = [{ site: "test", name: "intranet", profile: "abcdef" }];
  wield.write("pins.json", JSON.stringify({ format: 1, pins }));
  const pinned = await run("intranet@acme");
  assertOk(await wield.json("site", "unpin", "test", "--name", "intranet"));
  assertError(pinned, "browser_not_connected", /abcdef/);

  await wield.bind("test", site.url, "--name", "mine");
  await bind("acme");
  await bind("other", "default");
  assertError(await run(), "invalid_params", /mine, default@second/);
});

test("two keys of one organisation bind a site once", async (t) => {
  const key = (await registry.operator("fingerprint")).fingerprint;
  assertOk(await addSource(wield, registry.url, { name: "twice", key, apiKey }));
  t.after(() => wield.json("source", "remove", "twice"));
  assertOutput(await agent.run("test/holidays", { value: "a" }), { value: "a" });
  assert.equal((await wield.json("status")).instances.length, 1);
});

test("a damaged holders.json is reported everywhere, with its fix", async (t) => {
  const whole = wield.read("holders.json");
  t.after(() => wield.write("holders.json", whole));
  wield.write("holders.json", "{");
  const fix = /No recipe runs.*holders.json.*Mend the file, or delete it/;
  const commands = [
    ["run", "test/holidays"],
    ["find", "holidays"],
    ["source", "list"],
  ];
  for (const command of commands) assertError(await wield.json(...command), "setup_failed", fix);
  assert.match((await agent.call("status")).problems[0].message, fix);
  const notOk = (await wield.json("doctor")).checks.filter(({ state }) => state !== "ok");
  assert.deepEqual(
    notOk.map(({ name }) => name),
    ["recipes"],
  );
  assert.match(notOk[0].detail, fix);
});

test("results say whose recipe ran, and warn if the organisation's is passed over", async () => {
  await registry.import(recipe("hr", "/echo"));
  await sync(wield);
  await registry.publish(apiKey, recipe("hr", "/echo", { version: 2 }));
  await sync(wield);
  const look = async () => {
    const result = assertOk(await agent.run("test/hr", { value: "a" }));
    const { matches, warnings } = await agent.call("find_recipe", { query: "test/hr" });
    assert.deepEqual([matches[0].scope, warnings], [result.scope, result.warnings]);
    return result;
  };
  const { scope, warnings } = await look();
  assert.equal(scope, "public");
  assert.match(warnings[0], /private to acme.*wield source prefer acme test\/hr/);
  assertOk(await wield.json("source", "prefer", "acme", "test/hr"));
  const preferred = await look();
  assert.deepEqual([preferred.scope, preferred.warnings], ["org:acme", undefined]);
});

test("a read that no longer fits tries the other version once, and a write never", async () => {
  for (const version of [1, 2]) {
    await registry.publish(apiKey, recipe("moved", `/v${version}`, { version }));
    await registry.publish(apiKey, writeRecipe("note", `/save${version}`, { version }));
  }
  await sync(wield);
  const changed = () => ({ other: 1 });
  Object.assign(site.routes, {
    "/v1": () => ({ value: "old" }),
    "/v2": changed,
    "/save2": changed,
  });
  const result = await agent.run("test/moved", { value: "a" });
  assertOutput(result, { value: "old" });
  assert.equal(result.version, 1);
  assert.match(result.warnings[0], /Version 2 no longer fits.*version 1 ran/);

  site.requests.length = 0;
  delete site.routes["/v1"];
  assertError(await agent.run("test/moved", { value: "a" }), "site_changed", /wield repair/);
  assert.deepEqual(site.urls("/v"), ["/v2?value=a", "/v1?value=a"]);

  const written = await answered(browser, agent.run("test/note", { value: "a" }));
  assertError(written, "site_changed");
  assert.deepEqual(site.urls("/save"), ["/save2"]);
});

test("a source's recipe is mended into one of the person's own", async (t) => {
  assert.match((await wield.cli("repair", "test/holidays")).stdout, /nothing to mend/);
  const { "/echo": echo } = site.routes;
  t.after(() => (site.routes["/echo"] = echo));
  site.routes["/echo"] = (request) => ({ data: echo(request) });
  const { questions } = await wield.json("repair", "test/holidays");
  const repairing = wield.json("repair", "test/holidays", "--pick", `${questions[0].about}=1`);
  const window = await TeachWindow.of(browser);
  await window.shows(/before the recipe with this id from “acme”/);
  await window.tryAndSave();
  assert.equal(assertOk(await repairing).version, 2);
  const result = await agent.run("test/holidays", { value: "June" });
  assertOutput(result, { value: "June" });
  assert.deepEqual([result.version, result.source], [2, undefined]);
  const { instances, clashes } = await wield.json("status");
  assert.deepEqual([instances.length, instances[0].source], [1, "acme"]);
  assert.deepEqual([clashes[0].id, clashes[0].holder], ["test/holidays", "own"]);
  assert.match((await wield.cli("forget", "test/holidays")).stdout, /source acme/);
});

test("doctor passes under a policy that forbids its test recipe", async () => {
  await registry.setPolicy("acme", { instances, forbid: { unsigned: true } });
  await sync(wield);
  const { gate, tab, ...others } = await checksOf();
  assert.deepEqual([gate, tab], ["skipped", "skipped"]);
  assert.deepEqual([...new Set(Object.values(others))], ["ok"]);
});

test("under that policy nobody is told to mend or teach", async () => {
  const { error } = await agent.run("test/moved", { value: "a" });
  assert.match(error.message, /acme forbids mending/);
  assert.doesNotMatch(error.message, /wield repair/);
  assert.doesNotMatch((await agent.call("find_recipe", { query: "zzz" })).hint, /teach/);
});

test("doctor counts each id once, and fails for a revoked API key", async (t) => {
  const { wield } = await withStandIn(t);
  const key = (await registry.operator("fingerprint")).fingerprint;
  await registry.import(wield.read("cache/local/recipes/gitea/search-issues/1.json"));
  const rights = ["--org", "acme", "--scope", "registry:read"];
  const made = await registry.operator("api-key", "create", "leaver", ...rights);
  const check = async (name) => (await wield.json("doctor")).checks.find((it) => it.name === name);
  assertOk(await addSource(wield, registry.url, { key, apiKey: made.secret }));
  const counted = (await check("recipes")).detail;
  assert.equal((await check("source")).state, "ok");

  const keys = Object.values(await registry.operator("api-key", "list")).find(Array.isArray);
  await registry.operator("api-key", "revoke", keys.find(({ name }) => name === "leaver").id);
  await wield.json("source", "sync");
  const { state, detail } = await check("source");
  assert.equal(state, "failed");
  assert.match(detail, /API key.*--api-key/);

  const served = [await registry.get("/v1/index"), await registry.get("/v1/index", apiKey)];
  const indexes = [wield.read("cache/local/index.json"), ...served.map(({ body }) => body)];
  const ids = new Set(indexes.flatMap((text) => JSON.parse(text).recipes.map(({ id }) => id)));
  assert.equal(counted, `${ids.size} signed, 0 unsigned`);
});

test("a built-in recipe that a source has revoked does not run", async (t) => {
  const { wield, jobs } = await withStandIn(t);
  const [id, scripted] = ["gitea/search-issues", await ScriptedRegistry.start(wield)];
  await wield.bind("gitea", site.url);
  const text = wield.read(`cache/local/recipes/${id}/1.json`);
  const run = () => wield.json("run", id, "query=a");
  const isFound = async () => (await wield.json("find", id)).matches.some((it) => it.id === id);
  assertOk(await addSource(wield, scripted.url, { name: "open", key: scripted.fingerprint }));
  assert.equal(await isFound(), true);

  scripted.fields.public_index = { revoked_built_in: [sha256(text)] };
  await sync(wield);
  assertError(await run(), "recipe_not_found", /revoked by the source open.*No source has another/);
  assert.deepEqual([await isFound(), (await wield.json("find", id)).warnings], [false, undefined]);
  scripted.list({ ...JSON.parse(text), version: 2 });
  await sync(wield);
  assertError(await run(), "recipe_not_found", /wield source prefer open gitea\/search-issues/);
  assert.deepEqual(jobs, []);
  assertOk(await wield.json("source", "prefer", "open", id));
  assert.equal((await run()).version, 2);
});

test("an index's unknown effect or pacing reads as the safest, and `own` as nothing", async (t) => {
  const { wield, jobs } = await withStandIn(t);
  const scripted = await ScriptedRegistry.start(wield);
  const later = { effect: "erase", pacing: "gentle", own: true };
  const lastGood = recipe("later", "/");
  scripted.list(recipe("later", "/", { version: 2 }), { ...later, degraded: true, lastGood });
  assertOk(await addSource(wield, scripted.url, { key: scripted.fingerprint }));
  assert.equal((await wield.json("run", "test/later")).version, 2);
  assert.equal(jobs.at(-1).pacing, "strict");
  const [match] = (await wield.json("find", "later")).matches;
  assert.deepEqual([match.id, match.own], ["test/later", undefined]);

  scripted.fields.policy = { organisation: "rival" };
  const joined = await addSource(wield, scripted.url, { apiKey: "wield_a" });
  assertError(joined, "recipe_unsigned", /policy is refused: it is another organisation's/);
});

test("a degraded read runs its last good version, and says so", async () => {
  const scripted = await ScriptedRegistry.start(wield);
  const lastGood = recipe("ill", "/echo");
  scripted.list(recipe("ill", "/broken", { version: 2 }), { degraded: true, lastGood });
  scripted.list(recipe("alone", "/echo"), { degraded: true });
  assertOk(await addSource(wield, scripted.url, { name: "open", key: scripted.fingerprint }));
  const result = await agent.run("test/ill", { value: "a" });
  assertOutput(result, { value: "a" });
  assert.equal(result.version, 1);
  assert.match(result.warnings[0], /Version 2 is degraded.*last good.*version 1/);
  assert.deepEqual(site.urls("/broken"), []);
  const alone = await agent.run("test/alone", { value: "a" });
  assert.match(assertOk(alone).warnings[0], /degraded.*may be wrong/);
});

test("the bridge syncs with no agent and no command", async () => {
  await Promise.all([browser.close(), agent.client.close()]);
  await wield.browser({ env: { WIELD_SYNC_SECONDS: "1" } });
  await registry.publish(apiKey, recipe("new", "/echo"));
  await until("the new recipe", async () => (await wield.json("show", "test/new")).ok);
});

test("with no source nothing wakes to sync, and one that is added later is kept fresh", async (t) => {
  const publishedLater = async (colleague, name) => {
    await registry.publish(apiKey, recipe(name, "/echo"));
    await until("the new recipe", async () => (await colleague.json("show", `test/${name}`)).ok);
  };
  const joinOnceIdle = async (colleague, pid) => {
    await until("three seconds with no wake-up", async () => {
      const count = countWakeUps(pid);
      await sleep(3000);
      return count() === 0;
    });
    await join(colleague, registry, await registry.apiKey("acme", "read"));
  };
  const env = { WIELD_SYNC_SECONDS: "1" };
  await t.test("by the bridge", async (t) => {
    const colleague = Wield.for(t);
    await colleague.browser({ env });
    await joinOnceIdle(colleague, await colleague.bridgePid());
    await publishedLater(colleague, "for-the-bridge");
  });
  await t.test("by wield-mcp, from its next call on", async (t) => {
    const colleague = Wield.for(t, { env });
    const agent = await colleague.agent();
    delete colleague.env.WIELD_SYNC_SECONDS;
    await joinOnceIdle(colleague, agent.pid);
    await agent.call("status");
    await publishedLater(colleague, "for-the-server");
  });
});

test("before a browser is needed", async (t) => {
  const { wield, jobs } = await withStandIn(t);
  const registry = await ScriptedRegistry.start(wield);
  const fixed = (id, origin) => recipe("read", "/", { site: { id, origin, origins: [origin] } });
  const strict = recipe("strict", "/", { site: { pacing: "strict" } });
  registry.list(recipe("read", "/"));
  registry.list(writeRecipe("write", "/", { version: 2 }), {
    lastGood: writeRecipe("write", "/"),
    degraded: true,
  });
  registry.list(fixed("shop", "https://www.bank.test"));
  registry.list(fixed("near", "https://databank.test"));
  registry.list(strict, { pacing: "strict" });
  assertOk(await addSource(wield, registry.url, { key: registry.fingerprint, apiKey: "wield_a" }));
  const agent = await wield.agent();
  const change = (fields) => ((registry.fields = fields), sync(wield));
  const expire = async (fields) => {
    registry.fields = fields;
    return (await wield.json("source", "sync")).sources[0];
  };
  const refuses = async (id, code, words) => {
    jobs.length = 0;
    assertError(await agent.run(id, { value: 1 }), code, words);
    assert.deepEqual(jobs, []);
    assert.match((await wield.json("show", id)).refused, words);
  };

  await t.test("a write has no other version, and a site has its strictest pace", async () => {
    assert.equal((await agent.run("test/write", { value: 1 })).version, 2);
    assert.equal(jobs.at(-1).pacing, "strict");
  });

  await t.test("a policy's refusals name the organisation", async () => {
    const mine = wield.addRecipe(recipe("mine", "/"));
    const forbid = { writes: true, unsigned: true, sites: ["Bank.test", "gitea"] };
    await change({ policy: { forbid } });
    await refuses("test/write", "write_denied", /acme forbids writes/);
    await refuses(mine, "recipe_unsigned", /acme forbids unsigned/);
    await refuses("shop/read", "site_disabled", /acme forbids the site Bank.test/);
    await refuses("gitea/search-issues", "site_disabled", /the site gitea/);
    assertOutput(await agent.run("near/read"), "ran");
    await expire({ policy: { forbid: { sites: ["127.0.0.1"] }, expires: "2020-01-01T00:00:00Z" } });
    await refuses("test/read", "site_disabled", /127.0.0.1/);
  });

  for (const document of ["keys", "policy", "public_index", "organisation_index"]) {
    await t.test(`an expired ${document} warns a read and refuses a write`, async () => {
      const source = await expire({ [document]: { expires: "2020-01-01T00:00:00Z" } });
      assert.equal(source.expired, true);
      assert.match(assertOk(await agent.run("test/read")).warnings[0], /expired at 2020/);
      await refuses("test/write", "write_denied", /expired.*wield source sync/);
    });
  }

  await t.test("a run that a sync overtakes is loaded again, once", async () => {
    await change({});
    const other = Wield.for(t);
    assertOk(await addSource(other, registry.url, { key: registry.fingerprint }));
    await other.bind("test", "http://127.0.0.1:9");
    let version = 1;
    const error = { code: "recipe_unsigned", message: "Not pinned." };
    const overtake = async () => (
      registry.list(recipe("read", "/", { version: ++version })),
      sync(other)
    );
    const script = [overtake, undefined, overtake, overtake, async () => {}];
    const seen = await fakeBridge(other, undefined, async () => {
      const step = script.shift();
      if (step) return (await step(), { type: "failed", error });
    });
    assert.equal((await other.json("run", "test/read")).version, 2);
    assertError(await other.json("run", "test/read"), "recipe_unsigned");
    assertError(await other.json("run", "test/read"), "recipe_unsigned");
    assert.deepEqual(
      seen.map(({ signed }) => JSON.parse(signed.body).version),
      [1, 2, 2, 3, 4],
    );
  });
});
