// Syncs: what they ask for, what breaks them, and the ones in the background.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync, utimesSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { assertError, assertOutput, owned, scratch, stop, until } from "./support/basics.js";
import { Mirror } from "./support/mirror.js";
import { newKey } from "./support/own-registry.js";
import { recipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { Site } from "./support/site.js";
import {
  ScriptedRegistry,
  addSource,
  assertOk,
  cached,
  filesOf,
  storedSources,
  sync,
  withStandIn,
} from "./support/sources.js";
import { WIELD } from "./support/wield.js";

const many = (count) => Array.from({ length: count }, (_, n) => recipe(`many-${n}`, "/"));
const fetched = (mirror) => mirror.paths().filter((route) => route.includes("/recipes/"));
const answered = (mirror) => mirror.requests.map(({ path, status }) => `${path} ${status}`);

/** A registry with `test/open` and, for acme, `test/private`, behind a mirror. */
async function setUp(t, { joins = true, tls } = {}) {
  const { wield, jobs } = await withStandIn(t);
  const registry = await Registry.start(t);
  const mirror = await Mirror.start(wield, registry.url, { tls });
  const apiKey = await registry.organisation("acme");
  await registry.import(recipe("open", "/open"));
  await registry.publish(apiKey, recipe("private", "/private"));
  const key = (await registry.operator("fingerprint")).fingerprint;
  const joining = { name: "acme", key, apiKey };
  if (joins) assertOk(await addSource(wield, mirror.url, joining));
  mirror.reset();
  return { wield, jobs, registry, mirror, joining };
}

function stamps(wield) {
  const files = ["sources.json", "extension/trust.json", "holders.json"];
  return files.map((file) => statSync(path.join(wield.home, file), { bigint: true }).ctimeNs);
}

test("a sync asks only for what is new, and a run asks for nothing", async (t) => {
  const { wield, registry, mirror, joining } = await setUp(t);
  const before = stamps(wield);
  assert.equal((await sync(wield)).changed, false);
  assertOutput(await wield.json("run", "test/private"), "ran");
  assert.deepEqual(answered(mirror), ["/v1/index 304"]);
  assert.deepEqual(stamps(wield), before);

  mirror.reset();
  await registry.import(recipe("open", "/open", { version: 2 }));
  assert.equal((await sync(wield)).changed, true);
  assert.deepEqual(fetched(mirror), ["/v1/recipes/test/open/2"]);
  assert.equal((await wield.json("run", "test/open")).version, 2);

  mirror.reset();
  await registry.import(...many(40));
  await registry.publish(joining.apiKey, recipe("more", "/more"));
  await Promise.all([sync(wield), sync(wield), sync(wield)]);
  assert.equal(fetched(mirror).length, 41);
  assert.ok(mirror.connections <= 10, `${mirror.connections} connections`);
  const kept = readdirSync(path.join(wield.home, "cache/sources/acme"));
  assert.deepEqual(kept.sort(), [`${storedSources(wield)[0].generation}`, "sync.json"]);

  await t.test("it mends a damaged recipe though the registry has nothing new", async () => {
    mirror.reset();
    wield.write(cached(wield, "public/recipes/test/open/1.json"), "{}");
    const checks = async () => (await wield.json("doctor")).checks;
    const check = async () => (await checks()).find(({ name }) => name === "source");
    assert.match((await check()).detail, /test\/open is refused.*source sync acme/);
    await sync(wield);
    assert.deepEqual(answered(mirror), ["/v1/index 304", "/v1/recipes/test/open/1 200"]);
    assert.equal((await check()).state, "ok");
  });

  await t.test("offline, it says so, and the cache serves", async () => {
    mirror.offline = true;
    assertError(await wield.json("source", "sync"), "network_error", /cache is as it was/);
    assertOutput(await wield.json("run", "test/private"), "ran");
    assert.match((await wield.cli("status")).stdout, /last sync failed: The request to/);
  });
});

test("a sync that breaks off leaves the old cache, and the next goes on", async (t) => {
  const { wield, registry, mirror, joining } = await setUp(t, { joins: false });
  const incoming = path.join(wield.home, "cache/sources/acme/incoming");

  await t.test("a first one that is cut off", async () => {
    mirror.alter(/test\/open/, (answer) => ({ ...answer, cut: true }));
    assertError(await addSource(wield, mirror.url, joining), "network_error", /goes on where/);
    assert.deepEqual((await wield.json("source", "list")).sources, []);
    assert.deepEqual(filesOf(wield, "keys"), ["keys/local.json"]);
    mirror.reset();
    assertOk(await addSource(wield, mirror.url, joining));
    assert.deepEqual(fetched(mirror), ["/v1/recipes/test/open/1"]);
  });

  const before = stamps(wield);
  const assertOld = async () => {
    assert.deepEqual(stamps(wield), before);
    assert.equal((await wield.json("run", "test/open")).version, 1);
    assertError(await wield.json("run", "test/many-0"), "recipe_not_found");
  };
  await registry.import(recipe("open", "/open", { version: 2 }), ...many(8));

  const bomb = gzipSync(Buffer.alloc(80 << 20));
  const broken = {
    "a cut index": [{ cut: true }, "network_error", /broke off/],
    "a gzip bomb": [
      { body: bomb, headers: { "content-encoding": "gzip" } },
      "registry_error",
      /larger/,
    ],
    "an error page": [{ status: 502, body: "<h1>Bad</h1>" }, "registry_error", /502/],
    "a limit": [{ status: 429, headers: { "retry-after": "90" } }, "rate_limited", /429/],
  };
  for (const [name, [change, code, words]] of Object.entries(broken)) {
    await t.test(name, async () => {
      mirror.reset();
      mirror.alter("/v1/index", (answer) => ({ ...answer, ...change }));
      assertError(await wield.json("source", "sync"), code, words);
      await assertOld();
    });
  }

  await t.test("one that is killed, and holds up no other command until then", async () => {
    mirror.reset();
    mirror.alter(/many-3/, () => new Promise(() => {}));
    const child = owned(spawn(WIELD, ["source", "sync"], { env: wield.env }));
    await until("the other downloads", () => {
      const names = existsSync(incoming) ? readdirSync(incoming) : [];
      const isWhole = (name) => name.endsWith(".sig") && statSync(path.join(incoming, name)).size;
      return names.filter(isWhole).length === 8;
    });
    await assertOld();
    await stop(child, "SIGKILL");
    await assertOld();

    mirror.reset();
    let refusals = 1;
    const limited = { status: 429, body: "", headers: { "retry-after": "0" } };
    mirror.alter(/many-3/, (answer) => (refusals-- > 0 ? limited : answer));
    await sync(wield);
    assert.deepEqual(fetched(mirror), Array(2).fill("/v1/recipes/test/many-3/1"));
    assertOutput(await wield.json("run", "test/many-0"), "ran");
  });

  await t.test("one whose source is removed under it", async () => {
    await registry.import(recipe("last", "/last"));
    mirror.reset();
    mirror.alter(/test\/last/, async (it) => (await wield.json("source", "remove", "acme"), it));
    assertError(await wield.json("source", "sync"), "cancelled", /removed/);
    assert.deepEqual([storedSources(wield), filesOf(wield, "cache/sources")], [[], []]);
  });
});

test("wield-mcp follows each rotation by itself, in another process", async (t) => {
  const { wield, jobs, registry, mirror, joining } = await setUp(t);
  wield.env.WIELD_SYNC_SECONDS = "1";
  const agent = await wield.agent();
  delete wield.env.WIELD_SYNC_SECONDS;
  const signerOf = async (id) => {
    assertOutput(await agent.run(id), "ran");
    return /keyid="(.*?)"/.exec(jobs.at(-1).signed.signature)[1];
  };
  for (const [id, ...flags] of [["test/open"], ["test/private", "--org", "acme"]]) {
    const old = await signerOf(id);
    await registry.operator("rotate", ...flags);
    await until("a new key", async () => (await signerOf(id)) !== old);
  }
  await registry.operator("rotate", "--root");
  const { fingerprint } = await registry.operator("fingerprint");
  assert.notEqual(fingerprint, joining.key);
  await until("a new root", async () => {
    return (await agent.call("status")).sources[1].fingerprint === fingerprint;
  });
  await signerOf("test/private");
  const children = () => readFileSync(`/proc/${agent.pid}/task/${agent.pid}/children`, "utf8");
  await until("no child, dead or alive", () => children() === "");
  await agent.client.close();

  await t.test("--key takes an earlier root, and the key itself", async () => {
    const { endorsements } = JSON.parse((await mirror.original("/v1/keys")).body);
    const key = JSON.parse(endorsements[0].body).old_root.public_key;
    assertOk(await wield.json("source", "remove", "acme"));
    const { source } = assertOk(await addSource(wield, mirror.url, { ...joining, key }));
    assert.equal(source.fingerprint, fingerprint);
  });

  await t.test("a rotation between two requests costs a second try", async () => {
    let rotation;
    mirror.alter(
      "/v1/policy",
      async (it) => (await (rotation ??= registry.operator("rotate")), it),
    );
    assert.equal((await sync(wield)).changed, true);
  });
});

test("syncs go on, with no call, once a damaged list of sources has been mended", async (t) => {
  const { wield, mirror } = await setUp(t);
  const sound = wield.read("sources.json");
  wield.write("sources.json", "{");
  wield.env.WIELD_SYNC_SECONDS = "1";
  await wield.agent();
  await sleep(1500);
  assert.deepEqual(mirror.requests, []);
  wield.write("sources.json", sound);
  await until("a sync", () => mirror.requests.length > 0);
});

test("a run starts a sync that is due, and does not wait for it", async (t) => {
  const { wield, registry, mirror } = await setUp(t);
  const STATE = "cache/sources/acme/sync.json";
  const attempted = "2020-01-01T00:00:00Z";
  wield.write(STATE, JSON.stringify({ ...JSON.parse(wield.read(STATE)), attempted }));
  await registry.import(recipe("new", "/new"));
  await wield.exec(WIELD, ["source", "sync", "acme", "--if-due"], { WIELD_SYNC_SECONDS: "0" });
  assert.deepEqual(mirror.requests, []);

  let release;
  const held = new Promise((resolve) => (release = resolve));
  mirror.alter("/v1/index", (answer) => held.then(() => answer));
  assertOutput(await wield.json("run", "test/open"), "ran");
  await until("the sync", () => mirror.requests.length > 0);
  assertError(await wield.json("run", "test/new"), "recipe_not_found");
  release();
  await until("the new recipe", async () => (await wield.json("run", "test/new")).ok);
  assert.equal((await wield.json("log")).registry.at(-1).agent, "a background sync");
});

test("a sync says what has changed, also when it fetches nothing", async (t) => {
  const { wield, registry } = await setUp(t);
  const said = async () => (await wield.cli("source", "sync")).stdout.split("\n")[0];
  await registry.operator("revoke", "test/open");
  assert.equal(await said(), "Synced acme. Revoked: test/open.");
  const instances = [{ site: "wiki", url: "https://wiki.test" }];
  await registry.setPolicy("acme", { instances });
  assert.equal(await said(), "Synced acme. The instances that its policy binds have changed.");
  await registry.setPolicy("acme", { instances, forbid: { writes: true } });
  assert.equal(await said(), "Synced acme. What its policy forbids has changed.");
});

test("with a revoked API key, public revocations still arrive and the policy holds", async (t) => {
  const { wield, registry, joining } = await setUp(t);
  await registry.setPolicy("acme", { forbid: { writes: true } });
  await sync(wield);
  const { id } = (await registry.get("/v1/me", joining.apiKey)).json.key;
  await registry.operator("api-key", "revoke", id);
  await registry.operator("revoke", "test/open");
  const assertKept = async (words) => {
    const synced = await wield.json("source", "sync");
    assertError(synced, "registry_error", words);
    assert.match(synced.sources[0].error, /--api-key.*wield source remove acme/);
    assert.equal(synced.sources[0].policy.forbid.writes, true);
    assertError(await wield.json("run", "test/open"), "recipe_not_found");
    assertOutput(await wield.json("run", "test/private"), "ran");
  };
  await assertKept(/only the public part was synced/);
  // The stored policy does not verify under the next key list.
  await registry.operator("rotate");
  await assertKept(/cache is as it was/);
});

test("a source that is still expired after a sync fails it, with the next step", async (t) => {
  const { wield } = await withStandIn(t);
  const registry = await ScriptedRegistry.start(wield);
  registry.fields = { public_index: { expires: "2020-01-01T00:00:00Z" } };
  const advice = /expired at 2020.*operator to export it again.*clock/;
  const added = assertOk(await addSource(wield, registry.url, { key: registry.fingerprint }));
  assertError(await wield.json("source", "sync"), "registry_error", advice);
  assert.match(added.warnings[0], advice);
  registry.fields = {};
  await sync(wield);
});

test("behind a sync that is under way, a sync says that it waits, and publish does not", async (t) => {
  const { wield, registry, mirror } = await setUp(t);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  t.after(() => release());
  mirror.alter("/v1/index", (answer) => held.then(() => answer));
  const first = sync(wield);
  await until("the first sync", () => mirror.requests.length > 0);
  const second = owned(spawn(WIELD, ["source", "sync"], { env: wield.env }));
  const closed = once(second, "close");
  let [said, published] = [""];
  second.stderr.on("data", (text) => (said += text));
  wield.json("publish", registry.file(recipe("new", "/new"))).then((it) => (published = it));
  await until("publish", () => published);
  assert.deepEqual([published.ok, published.synced], [true, false]);
  assert.match(published.warnings[0], /source sync acme.*under way/);
  await until("a word of the wait", () => /Waiting for a sync of acme/.test(said));
  release();
  await first;
  assert.deepEqual(await closed, [0, null]);
  assertOutput(await wield.json("run", "test/new"), "ran");
});

test("a static export serves, below a prefix and with no ETag", async (t) => {
  const { wield, registry, joining } = await setUp(t, { joins: false });
  const out = path.join(scratch(), "export");
  const index = path.join(out, "v1/index");
  await registry.operator("export", "--out", out);
  const site = await Site.start(wield, {
    "*": ({ url, headers }, response) => {
      const file = path.join(out, url.replace(/^\/below\/this/, ""));
      if (!existsSync(file)) return response.writeHead(404).end();
      const modified = statSync(file).mtime.toUTCString();
      if (headers["if-modified-since"] === modified) return response.writeHead(304).end();
      const sent = { "last-modified": modified, "content-encoding": "gzip" };
      return response.writeHead(200, sent).end(gzipSync(readFileSync(file)));
    },
  });
  const url = `${site.url}/below/this`;
  assertError(await addSource(wield, url, joining), "registry_error", /static copy/);
  utimesSync(index, 1e9, 1e9);
  assert.equal(assertOk(await addSource(wield, url, { key: joining.key })).source.recipes, 1);
  site.requests.length = 0;
  await sync(wield);
  assert.deepEqual(site.urls(), ["/below/this/v1/index"]);

  // Twice with one time, which has not passed yet.
  for (const version of [2, 3]) {
    await registry.import(recipe("open", "/open", { version }));
    await registry.operator("export", "--out", out);
    utimesSync(index, 4e9, 4e9);
    await sync(wield);
    assert.equal((await wield.json("run", "test/open")).version, version);
  }
});

test("a private CA and a proxy are honoured, and remembered for the background", async (t) => {
  const { authority, tls } = privateAuthority();
  const { wield, registry, mirror, joining } = await setUp(t, { joins: false, tls });
  const tunnels = [];
  const proxy = http.createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push(`${url} ${atob(headers["proxy-authorization"].split(" ")[1])}`);
    const onward = net.connect(mirror.port, "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  // The mirror, under an address that does not count as loopback.
  const url = `https://0.0.0.0:${mirror.port}`;
  const env = { HTTPS_PROXY: `http://me:hunter2@127.0.0.1:${proxy.address().port}` };
  assertError(await addSource(wield, url, { ...joining, env }), "network_error", /SSL_CERT_FILE/);
  env.SSL_CERT_FILE = path.relative(".", authority);
  assertOk(await addSource(wield, url, { ...joining, env }));
  const holders = filesOf(wield).filter((file) => wield.read(file).includes("hunter2"));
  assert.deepEqual(holders, ["keys/sources/acme.json"]);
  const { network } = JSON.parse(wield.read(holders[0]));
  assert.ok(path.isAbsolute(network.SSL_CERT_FILE));

  tunnels.length = 0;
  await registry.import(recipe("new", "/new"));
  wield.env.WIELD_SYNC_SECONDS = "1";
  // An AI app passes on no proxy.
  delete wield.env.HTTP_PROXY;
  const agent = await wield.agent();
  await until("the new recipe", async () => (await agent.run("test/new")).ok);
  assert.equal(tunnels[0], `0.0.0.0:${mirror.port} me:hunter2`);
});

function privateAuthority() {
  const folder = scratch();
  const make = (name, flags) => {
    const start = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    const args = `${start} -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${flags}`;
    execFileSync("openssl", args.trim().split(" "), { cwd: folder, stdio: "ignore" });
  };
  make("ca", "");
  const extensions = "-addext subjectAltName=IP:0.0.0.0 -addext basicConstraints=CA:FALSE";
  make("host", `-CA ca.pem -CAkey ca.key ${extensions}`);
  const [key, cert] = ["host.key", "host.pem"].map((it) => readFileSync(path.join(folder, it)));
  return { authority: path.join(folder, "ca.pem"), tls: { key, cert } };
}

test("with documents that no sound registry signs", async (t) => {
  const { wield } = await withStandIn(t);
  const registry = await ScriptedRegistry.start(wield);
  registry.list(recipe("open", "/open"));
  assertOk(await addSource(wield, registry.url, { key: registry.fingerprint, apiKey: "wield_a" }));

  const signers = {
    policy: "working",
    public_index: "working",
    organisation_index: "organisationKey",
  };
  for (const [document, signer] of Object.entries(signers)) {
    await t.test(`a stolen key's highest ${document} counts only until it is retired`, async () => {
      registry.fields = { [document]: { sequence: Number.MAX_SAFE_INTEGER } };
      await sync(wield);
      registry.fields = {};
      assertError(await wield.json("source", "sync"), "recipe_unsigned", /older than/);
      registry[signer] = newKey();
      registry.sequence++;
      await sync(wield);
      assert.equal(storedSources(wield)[0].least[document], registry.sequence);
    });
  }

  await t.test("a recipe that cannot be read, or is another, fails only its own load", async () => {
    registry.list(recipe("future", "/", { feature_of_tomorrow: true }));
    const other = recipe("other", "/");
    registry.list({ ...other, id: "test/alias", toJSON: () => other });
    await sync(wield);
    assertError(await wield.json("run", "test/future"), "recipe_invalid", /Upgrade Wield/);
    assertError(await wield.json("run", "test/alias"), "recipe_unsigned", /not the recipe/);
    assertOutput(await wield.json("run", "test/open"), "ran");
  });
});
