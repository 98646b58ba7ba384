// The extension's own checks, with wield-mcp and the bridge out of the way: this file is the native
// host of a real browser, and asks for whatever it likes.

import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { until } from "./support/basics.js";
import { Lines, PROTOCOL } from "./support/lines.js";
import { AllowWindow } from "./support/pages.js";
import { forgeries, recipe, sha256, signer, writeRecipe } from "./support/recipes.js";
import { browserWithRelay } from "./support/relay.js";
import { Site, redirect } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
const [BODY, OTHER] = ["echo", "other"].map((name) => JSON.stringify(recipe(name, "/echo")));
const pins = [BODY, OTHER].map((body) => ({ id: JSON.parse(body).id, sha256: sha256(body) }));
const INDEX = JSON.stringify({ format: 1, sequence: 1, recipes: pins });
let site, outsider, extension, sign, browser;
let runs = 0;
let heard = "";

before(async () => {
  outsider = await Site.start(wield);
  site = await Site.start(wield, {
    "/away": redirect(`${outsider.url}/echo`),
    "/loop": redirect("/loop"),
    "/again": redirect("/save", 307),
  });
  await wield.bind("test", site.url);
  sign = signer(wield);

  const relayed = await browserWithRelay(wield);
  browser = relayed.browser;
  extension = new Lines(relayed.stream.on("data", (text) => (heard += text)));
  await extension.take((message) => message.protocol === PROTOCOL);
});
beforeEach(() => {
  site.requests = [];
  extension.send({ type: "index", signed: sign(INDEX, "index", "local") });
});
after(() => wield.close());

/** Begins a run. Its `ask` sends one message and gives the reply. */
function begin(signed, { id = "test/echo", instance = "default", lesson, trust } = {}) {
  const run = ++runs;
  const trust_sha256 = sha256(trust ?? wield.read("extension/trust.json"));
  const job = { recipe: id, signed, instance, agent: "a", lesson };
  extension.send({ type: "begin", run, ...job, trust_sha256 });
  let request = 0;
  const ask = async (message) => {
    extension.send({ run, request: ++request, ...message });
    return (await extension.take((reply) => reply.run === run)).reply;
  };
  const fetch = (holes = {}, step = "get") =>
    ask({ type: "fetch", step, holes: JSON.stringify(holes) });
  return { ask, fetch, end: () => extension.send({ type: "end", run, error: null }) };
}

const unsigned = (url, overrides) =>
  sign(JSON.stringify(recipe("echo", url, overrides)), "recipe", "dev");

/** Then runs a good recipe, so that a request that slipped out would have arrived. */
async function assertRefused(reply, code, words = /./, allowed = []) {
  assert.equal(reply.failed?.code, code, JSON.stringify(reply));
  assert.match(reply.failed.message, words);
  await begin(unsigned("/echo")).fetch({ "params.value": "last" });
  assert.deepEqual(
    site.urls().filter((url) => url !== "/"),
    [...allowed, "/echo?value=last"],
  );
  assert.equal(outsider.connections, 0);
  site.requests = [];
}

test("a forged recipe opens no tab", async () => {
  const { failed } = await begin({ body: BODY, signature: "" }).ask({ type: "warm" });
  assert.equal(failed.code, "recipe_unsigned");
  assert.deepEqual(await browser.pages(site.url), []);
  assert.equal(site.connections, 0);
});

test("a signed and pinned recipe is sent, also when it arrives in chunks", async () => {
  const text = JSON.stringify({ type: "index", signed: sign(INDEX, "index", "local") });
  extension.send({ type: "index", signed: { body: "", signature: "" } });
  extension.send({ type: "chunk", text: text.slice(0, 30), last: false });
  extension.send({ type: "chunk", text: text.slice(30), last: true });
  const { response } = await begin(sign(BODY, "recipe", "local")).fetch({ "params.value": "hi" });
  assert.deepEqual([response.status, response.body], [200, { text: '{"value":"hi"}' }]);
});

test("each forgery is refused, also right after the true recipe has run", async (t) => {
  for (const [name, [forged, words]] of Object.entries(forgeries(wield, BODY, OTHER))) {
    await t.test(name, async () => {
      assert.ok((await begin(sign(BODY, "recipe", "local")).fetch()).response);
      await assertRefused(await begin(forged).fetch(), "recipe_unsigned", words, ["/echo"]);
    });
  }
});

test("another site's instance serves only a recipe that names it as compatible", async () => {
  await wield.bind("spork", outsider.url);
  const naming = (...compatible) => unsigned("/echo", { site: { compatible } });
  for (const [signed, instance] of [
    [naming(), "spork:default"],
    [naming("fork"), "spork:default"],
    [naming("spork"), "spork:other"],
    [naming("spork"), "test:spork:default"],
  ]) {
    await assertRefused(await begin(signed, { instance }).fetch(), "site_not_added");
  }
  await wield.bind("spork", site.url);
  const { response } = await begin(naming("spork"), { instance: "spork:default" }).fetch();
  assert.equal(response.status, 200);
});

test("an unsigned recipe cannot run under another's id", async () => {
  await assertRefused(
    await begin(sign(OTHER, "recipe", "dev")).fetch(),
    "recipe_unsigned",
    /asked for/,
  );
});

test("a forged index pins nothing", async () => {
  const good = sign(INDEX, "index", "local");
  for (const signed of [
    { ...good, body: `${INDEX} ` },
    { ...good, signature: "" },
    sign(INDEX, "recipe", "local"),
    sign(INDEX, "index", "dev"),
  ]) {
    extension.send({ type: "index", signed });
    await assertRefused(
      await begin(sign(BODY, "recipe", "local")).fetch(),
      "recipe_unsigned",
      /index/,
    );
  }
});

test("a scope that the key is not trusted for is refused, even with an index to match", async () => {
  extension.send({ type: "index", signed: sign(INDEX, "index", "public") });
  await assertRefused(
    await begin(sign(BODY, "recipe", "public")).fetch(),
    "recipe_unsigned",
    /scope/,
  );
});

const beginWrite = (url, overrides) =>
  begin(sign(JSON.stringify(writeRecipe("echo", url, overrides)), "recipe", "dev"));
const demand = { least: 1, most: 1 };
const planned = (value, more) => ({
  ...{ step: "get", summary: null, placeholders: [], intent: "" },
  ...{ holes: JSON.stringify({ "params.value": value }), ...more },
});

/** A run whose `writes` the person has allowed. */
async function allowedRun(
  writes,
  url = "/save",
  overrides = { step: { for_each: "params.value" } },
) {
  const run = beginWrite(url, overrides);
  const reply = run.ask({ type: "ask", demand, writes });
  await (await AllowWindow.of(browser)).allow();
  assert.deepEqual(await reply, { allowed: {} });
  return run;
}

test("a write is refused without an Allow, marked or not, whatever the bridge says", async () => {
  await assertRefused(await beginWrite("/save").fetch(), "write_denied", /not allowed/);
  const unmarked = begin(unsigned("/echo", { request: { method: "PUT" } }));
  await assertRefused(await unmarked.fetch(), "write_denied", /marked as a read/);

  const run = beginWrite("/save");
  extension.send({ type: "ask", demand, run: runs, writes: [planned("a")] });
  const window = await AllowWindow.of(browser);
  for (const type of ["allow", "allowed"]) extension.send({ type, run: runs });
  await assertRefused(await run.fetch({ "params.value": "a" }), "write_denied", /not allowed/);
  await window.gone();
});

test("only what was shown is sent: those values, in that order, once, in that run", async () => {
  const send = (run, value) => run.fetch({ "params.value": value });
  const changed = await allowedRun([planned("a")]);
  await assertRefused(await send(changed, "A"), "write_denied", /not the one .* shown/);

  const swapped = await allowedRun([planned("a"), planned("b")]);
  await assertRefused(await send(swapped, "b"), "write_denied", /not the one .* shown/);

  const run = await allowedRun([planned("a")]);
  await assertRefused(await send(beginWrite("/save"), "a"), "write_denied", /not allowed/);
  assert.equal((await send(run, "a")).response.status, 200);
  await assertRefused(await send(run, "a"), "write_denied", /not allowed/, ["/save"]);

  const greedy = await allowedRun([planned("a")]);
  await assertRefused(
    await greedy.ask({ type: "ask", demand, writes: [planned("b")] }),
    "write_denied",
    /once/,
  );
});

test("a write is not repeated as a retry or by a redirect, nor overtaken by the next", async () => {
  const retried = await allowedRun([planned("a")]);
  const { request } = (await retried.fetch({ "params.value": "a" })).response;
  await assertRefused(await retried.ask({ type: "again", request }), "limit_exceeded", /read/, [
    "/save",
  ]);

  const sentOn = await allowedRun([planned("a")], "/again");
  const after = (await sentOn.fetch({ "params.value": "a" })).response.request;
  await assertRefused(await sentOn.ask({ type: "follow", after }), "origin_blocked", /./, [
    "/again",
  ]);

  const held = site.holdFirst("/held");
  const hasty = await allowedRun([planned("a"), planned("b")], "/held");
  extension.send({ type: "fetch", run: runs, request: 9, step: "get", holes: planned("a").holes });
  await held();
  await assertRefused(await hasty.fetch({ "params.value": "b" }), "write_unconfirmed", /./, [
    "/held",
  ]);
});

test("a known value cannot be passed off as a placeholder", async () => {
  const hiding = (hole) => planned("a", { placeholders: [{ hole, uses: [] }] });
  const ask = (writes) => beginWrite("/save").ask({ type: "ask", demand, writes });
  await assertRefused(await ask([planned("a"), hiding("params.value")]), "write_denied", /hidden/);
  await assertRefused(await ask([hiding("steps.a")]), "write_denied", /hidden/);
  await AllowWindow.assertNone(browser);
});

test("a read is repeated twice at most, and a strict recipe is paced whatever the bridge says", async () => {
  const run = begin(unsigned("/echo"));
  const { request } = (await run.fetch()).response;
  for (let count = 0; count < 2; count++)
    assert.ok((await run.ask({ type: "again", request })).response);
  await assertRefused(
    await run.ask({ type: "again", request }),
    "limit_exceeded",
    /twice/,
    Array(3).fill("/echo"),
  );

  const slow = await Site.start(wield);
  await wield.bind("test", slow.url, "--name", "slow");
  const strict = unsigned("/echo", { site: { pacing: "strict" } });
  let reply;
  for (let count = 0; count < 30; count++)
    reply = await begin(strict, { instance: "slow" }).fetch();
  assert.deepEqual([reply.failed?.code, slow.requests.length], ["rate_limited", 30]);
});

test("a page's token never leaves the browser, and the bridge cannot choose it", async () => {
  const tab = await browser.open(site.url);
  await browser.within(tab, (page) => page.evaluate('localStorage.t = "s3cr/et"'));
  site.routes["/back"] = ({ query }, response) =>
    response
      .writeHead(302, { location: `/echo?value=${encodeURIComponent(query.get("value"))}` })
      .end();
  const request = { query: { value: "{{ tokens.t }}" } };
  const run = begin(unsigned("/back", { tokens: { t: { local_storage: "t" } }, request }));
  const { response } = await run.fetch({ "tokens.t": "chosen" });
  const followed = await run.ask({ type: "follow", after: response.request });
  assert.deepEqual(site.urls().slice(-2), ["/back?value=s3cr%2Fet", "/echo?value=s3cr%2Fet"]);
  assert.deepEqual(followed.response.body, { text: '{"value":"[redacted]"}' });
  assert.match(heard, /back\?value=\[redacted\]/);
  assert.doesNotMatch(heard, /s3cr/);
});

test("only an instance in trust.json can be used", async () => {
  await assertRefused(
    await begin(unsigned("/echo"), { instance: outsider.url }).fetch(),
    "site_not_added",
  );
});

test("only an instance may be http", async () => {
  const overrides = { site: { origin: outsider.url, origins: [outsider.url] } };
  await assertRefused(await begin(unsigned("/echo", overrides)).fetch(), "origin_blocked");
});

test("a request or a start page off the origins is refused", async () => {
  await assertRefused(
    await begin(unsigned(`${outsider.url}/echo`)).fetch(),
    "recipe_invalid",
    /origin/,
  );
  const overrides = { site: { start_path: `@127.0.0.1:${outsider.port}/` } };
  await assertRefused(await begin(unsigned("/echo", overrides)).fetch(), "origin_blocked");
});

test("a redirect is followed only if the extension saw it, and only to a listed origin", async () => {
  const blind = begin(unsigned("/away"));
  await assertRefused(await blind.ask({ type: "follow", after: 7 }), "origin_blocked");
  const run = begin(unsigned("/away"));
  const { response } = await run.fetch();
  assert.equal(response.status, 302);
  await assertRefused(
    await run.ask({ type: "follow", after: response.request }),
    "origin_blocked",
    /./,
    ["/away"],
  );
});

test("a step that the recipe lacks, or one turn too many, is refused", async () => {
  const lost = begin(unsigned("/echo"));
  await assertRefused(await lost.fetch({}, "other"), "recipe_invalid", /no such step/);
  const run = begin(unsigned("/echo"));
  await run.fetch();
  await assertRefused(await run.fetch(), "limit_exceeded", /./, ["/echo"]);

  const loop = begin(unsigned("/echo", { step: { for_each: "params.value" } }));
  await Promise.all(Array.from({ length: 20 }, () => loop.fetch()));
  await assertRefused(await loop.fetch(), "limit_exceeded", /20/, Array(20).fill("/echo"));
});

test("the 41st request of a run is refused", async () => {
  const run = begin(unsigned("/loop"));
  let reply = await run.fetch();
  for (let hops = 0; reply.response && hops < 45; hops++) {
    reply = await run.ask({ type: "follow", after: reply.response.request });
  }
  await assertRefused(reply, "limit_exceeded", /40/, Array(40).fill("/loop"));
});

test("a page cannot reach the extension, which has no debugger or cookies permission", async () => {
  const tab = await browser.open(site.url);
  assert.equal(
    await browser.within(tab, (page) => page.evaluate("typeof chrome.runtime")),
    "undefined",
  );
  const { permissions } = await browser.inExtension("chrome.permissions.getAll()");
  assert.ok(permissions.includes("nativeMessaging"));
  assert.ok(!permissions.includes("debugger") && !permissions.includes("cookies"));
});

/** Opens the teaching window on a draft, at an address that is not bound. */
async function lessonOn(text, url) {
  const lesson = ++runs;
  const show = (view) => extension.send({ type: "lesson", run: lesson, agent: "a", view });
  const hear = async () => (await extension.take(({ run }) => run === lesson)).reply;
  const instance = { site: "test", name: "new", url };
  show({ stage: "draft", text, instance, notes: [], changes: [], values: [], second: [] });
  assert.deepEqual(await hear(), { lesson: { type: "opened" } });
  const window = await TeachWindow.of(browser);
  const press = async (button, type) => {
    await window.consent(button);
    assert.equal((await hear()).lesson.type, type);
  };
  return { lesson, show, hear, press };
}

const RESULT = { stage: "result", outputs: [], list: null, fields: [] };

test("a press of Try lets those bytes run once, at the address that was shown", async () => {
  const [unbound, draft] = [await Site.start(wield), unsigned("/echo")];
  const { lesson, show, hear, press } = await lessonOn(draft.body, unbound.url);
  const refused = async (signed) =>
    assertRefused(await begin(signed, { lesson }).fetch(), "recipe_unsigned", /has not asked/);
  await refused(draft);
  await press("Try it", "try");
  await refused(unsigned("/other"));
  assert.equal(unbound.connections, 0);

  // The message names the bound instance, which must not count.
  const run = begin(draft, { lesson, instance: "default" });
  assert.equal((await run.fetch({ "params.value": "a" })).response.status, 200);
  run.end();
  await refused(draft);
  assert.deepEqual(unbound.urls("/echo"), ["/echo?value=a"]);

  show(RESULT);
  await press("Save the recipe", "save");
  show({ stage: "saving", text: unsigned("/other").body });
  assert.match((await hear()).failed.message, /other requests than those tried/);
});

test("nothing is confirmed without a run that passed and a press of Save", async () => {
  const draft = unsigned("/echo");
  const saving = { stage: "saving", text: draft.body };
  const untried = await lessonOn(draft.body, site.url);
  untried.show(RESULT);
  assert.match((await untried.hear()).failed.message, /had not asked for/);

  const { lesson, show, hear, press } = await lessonOn(draft.body, site.url);
  await press("Try it", "try");
  const run = begin(draft, { lesson });
  await run.fetch();
  run.end();
  show(RESULT);
  show(saving);
  assert.match((await hear()).failed.message, /had not asked for/);
});

test("a recipe that was sent before is checked at each run, also within a batch", async () => {
  const trust_sha256 = sha256(wield.read("extension/trust.json"));
  const batched = async (recipe, signed) => {
    const run = ++runs;
    const job = { run, recipe, signed, slot: 3, instance: "default", agent: "a", trust_sha256 };
    const fetch = { type: "fetch", run, request: 1, step: "get", holes: "{}" };
    extension.send({ type: "batch", messages: [{ type: "begin", ...job }, fetch] });
    return (await extension.take((reply) => reply.run === run)).reply;
  };
  assert.ok((await batched("test/echo", sign(BODY, "recipe", "local"))).response);
  assert.ok((await batched("test/echo")).response);
  assert.equal((await batched("test/other")).failed.code, "recipe_unsigned");
  const empty = JSON.stringify({ format: 1, sequence: 2, recipes: [] });
  extension.send({ type: "index", signed: sign(empty, "index", "local") });
  await assertRefused(await batched("test/echo"), "recipe_unsigned", /index/, ["/echo", "/echo"]);
});

test("a bridge that names the hash of an older trust.json is not believed for long", async (t) => {
  const trust = wield.read("extension/trust.json");
  t.after(() => wield.write("extension/trust.json", trust));
  for (const withdrawn of [JSON.stringify({ ...JSON.parse(trust), keys: [] }), "damaged"]) {
    const warm = () => begin(unsigned("/echo"), { trust }).ask({ type: "warm" });
    wield.write("extension/trust.json", trust);
    assert.deepEqual(await warm(), { warmed: {} });
    wield.write("extension/trust.json", withdrawn);
    const isRefused = async () => (await warm()).failed?.code === "recipe_unsigned";
    await until("the key to be withdrawn", isRefused, 10_000);
  }
});
