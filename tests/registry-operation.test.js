// Running a registry: bad requests, limits, stopping, crashes, backups and replicas.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { ROOT, assertError, scratch, until } from "./support/basics.js";
import { OPENAPI } from "./support/openapi.js";
import { Postgres } from "./support/postgres.js";
import { recipe, sha256 } from "./support/recipes.js";
import { DATABASES, Registry, assertRefused, assertSigned, textOf } from "./support/registry.js";

const ANY_PORT = ["--listen", "127.0.0.1:0"];

const emptyPlace = async (database) =>
  new Registry(
    database === "postgres" ? { databaseUrl: await (await Postgres.shared()).newDatabase() } : {},
  );

/** Each recipe that the index pins is served, with that hash. Gives their ids. */
async function assertWhole(registry, key) {
  const { recipes } = (await registry.get("/v1/index", key)).json;
  for (const { id, version, sha256: pin } of recipes) {
    assert.equal(sha256((await registry.get(`/v1/recipes/${id}/${version}`, key)).body), pin);
  }
  return recipes.map(({ id }) => id);
}

for (const database of DATABASES) {
  describe(`operation, on ${database}`, () => {
    let registry, key;
    before(async () => {
      registry = await Registry.start(null, { database });
      key = await registry.organisation("acme");
    });
    after(() => registry.stop());

    test("a bad request gets a JSON error that names the cause", { timeout: 60_000 }, async () => {
      const deep = "[".repeat(100_000);
      for (const [method, route, body, status, cause] of [
        ["GET", "/v1/nothing", undefined, 404, /no such route/],
        ["PATCH", "/v1/index", undefined, 405, /method/],
        ["GET", "/v1/recipes/Test/x/1", undefined, 400, /lower-case/],
        ["GET", "/v1/recipes/..%2F../x/1", undefined, 400, /not a recipe id/],
        ["GET", "/v1/recipes/test/x/latest", undefined, 400, /"latest" is no version/],
        ["GET", "/v1/recipes/test/%FF/1", undefined, 400, /UTF-8/],
        ["GET", "/v1/submissions/a%00b", undefined, 400, /U\+0000/],
        ["GET", "/v1/submissions/'%20OR%20''='", undefined, 404, /no such submission/],
        ["GET", "/v1/audit?limit=many", undefined, 400, /limit/],
        ["POST", "/v1/recipes", "", 422, /empty/],
        ["POST", "/v1/recipes", { ...recipe("x", "/"), step: [] }, 422, /line \d+.*step/],
        ["POST", "/v1/recipes", Buffer.from([0x7b, 0xff, 0x7d]), 422, /UTF-8/],
        ["POST", "/v1/recipes", deep, 422, /deep|recursion/],
        ["POST", "/v1/recipes", " ".repeat(600_000), 413, /larger/],
        ["POST", "/v1/api-keys", deep, 400, /recursion/],
        ["POST", "/v1/api-keys", "name=x", 400, /line 1/],
        ["POST", "/v1/api-keys", ["x", ["registry:read"]], 400, /no JSON object/],
        ["POST", "/v1/api-keys", { name: "x" }, 400, /missing field `scopes`/],
        ["POST", "/v1/api-keys", { name: "x", scopes: ["root"] }, 400, /scopes\[0\]/],
        ["POST", "/v1/api-keys", { name: "x\0", scopes: ["registry:read"] }, 400, /U\+0000/],
      ]) {
        const answer = await registry.request(method, route, { key, body });
        assert.equal(answer.status, status, `${method} ${route}: ${answer.body}`);
        assert.match(answer.json.error.message, cause);
      }
      const basic = await registry.get("/v1/me", undefined, { authorization: "Basic eDp5" });
      assertRefused(basic, 401, "unauthorized", /Bearer KEY/);
      assert.equal(registry.log, "");
    });

    test("the OpenAPI description has each route, with the methods that it takes", async () => {
      assert.deepEqual((await registry.get("/openapi.json")).json, OPENAPI);
      const router = readFileSync(path.join(ROOT, "crates/registry/src/http/mod.rs"), "utf8");
      const routed = [...router.matchAll(/\.route\(\s*"(.*?)"/g)].map(([, route]) => route);
      assert.deepEqual(routed.sort(), Object.keys(OPENAPI.paths).sort());
      for (const [route, described] of Object.entries(OPENAPI.paths)) {
        const { headers } = await registry.request("PATCH", route.replaceAll(/\{\w+\}/g, "1"));
        const taken = headers.get("allow").toLowerCase().split(",");
        assert.deepEqual(
          taken.filter((it) => it !== "head").sort(),
          Object.keys(described)
            .filter((it) => it !== "parameters")
            .sort(),
        );
      }
    });

    test("/healthz and /metrics say how it is", async () => {
      assert.equal((await registry.get("/healthz")).json.ok, true);
      await registry.import(recipe("counted", "/echo"));
      for (let turn = 0; turn < 3; turn++) await registry.get("/v1/keys");
      const { body } = await registry.get("/metrics");
      for (const line of [
        'wield_registry_requests_total{route="/v1/keys",status="200"} 3',
        'wield_registry_public_versions{health="unchecked"} 1',
        "wield_registry_database_up 1",
      ]) {
        assert.ok(body.includes(`${line}\n`), `${line} is not in ${body}`);
      }
      const sample = /^(# (HELP|TYPE) .*|\w+(\{(\w+="[^"]*",?)+\})? [\d.]+)$/;
      for (const line of body.trim().split("\n")) assert.match(line, sample);
    });

    test("too many requests are turned away, but never a signed read", async (t) => {
      const limits = ["--limit-changes", "2", "--limit-requests", "3"];
      const strict = await Registry.start(t, { database, limits });
      const statuses = async (count, send) => {
        const all = [];
        while (all.length < count) all.push((await send(all.length)).status);
        return all;
      };
      const wish = (turn) =>
        strict.request("POST", "/v1/requests", {
          body: { url: "example.org" },
          headers: { "x-forwarded-for": `192.0.2.${turn}` },
        });
      assert.deepEqual(await statuses(3, wish), [200, 200, 429]);
      const refused = await wish(9);
      assertRefused(refused, 429, "rate_limited", /Try again in \d+ s/);
      assert.ok(Number(refused.headers.get("retry-after")) > 0);
      assert.deepEqual(await statuses(4, () => strict.get("/v1/requests")), [200, 200, 200, 429]);
      assert.deepEqual(await statuses(5, () => strict.get("/v1/index")), Array(5).fill(200));
    });

    test("an address that keeps asking for what is not there is turned away", async (t) => {
      const strict = await Registry.start(t, { database, limits: ["--limit-requests", "2"] });
      assertRefused(await strict.get("/v1/recipes/test/none/1"), 404, "not_found");
      assertRefused(await strict.get("/v1/index", "wield_0"), 401, "unauthorized");
      assertRefused(await strict.get("/v1/recipes/test/none/1"), 429, "rate_limited");
    });

    test("another site's page can send nothing", async () => {
      const sent = { body: { url: "example.org" }, headers: { "sec-fetch-site": "cross-site" } };
      assertRefused(await registry.request("POST", "/v1/requests", sent), 403, "forbidden");
      assert.deepEqual((await registry.get("/v1/requests")).json.requests, []);
    });

    test("a flood of submissions can be cleared, but for what was reviewed", async () => {
      const flood = [1, 2, 3].map((at) => recipe(`flood-${at}`, "/echo"));
      const answers = await Promise.all(flood.map((one) => registry.post("/v1/submissions", one)));
      const { id, sha256 } = answers[0].json.submission;
      const maintainer = await registry.apiKey(null, "review");
      await registry.post(
        `/v1/submissions/${id}/review`,
        { sha256, decision: "approve" },
        maintainer,
      );
      assert.equal((await registry.operator("clear-queue", "--last", "1h")).deleted, 2);
      const { submissions } = (await registry.get("/v1/submissions", maintainer)).json;
      assert.deepEqual(
        submissions.map((left) => left.id),
        [id],
      );
    });

    test("on SIGTERM it finishes the request under way, and ends well", async () => {
      const body = textOf(recipe("last-minute", "/echo"));
      const socket = net.connect(new URL(registry.url).port, "127.0.0.1");
      const head = [
        "POST /v1/recipes HTTP/1.1",
        "Host: registry",
        `Authorization: Bearer ${key}`,
        `Content-Length: ${body.length}`,
        "Expect: 100-continue",
      ];
      socket.write(`${head.join("\r\n")}\r\n\r\n`);
      await once(socket, "readable");
      const stopped = registry.stop();
      const isClosed = async () => !(await registry.get("/healthz").catch(() => null));
      await until("the port to close", isClosed);
      socket.write(body);
      assert.match(await text(socket), /HTTP\/1.1 201/);
      await stopped;
      assert.equal(registry.child.exitCode, 0);
      await registry.serve();
      assert.ok((await assertWhole(registry, key)).includes("test/last-minute"));
    });

    test("kill -9 during publishes loses nothing acknowledged, and leaves a whole index", async () => {
      const acknowledged = [];
      let next = 0;
      for (const count of [1, 7, 13, 22, 30]) {
        const enough = acknowledged.length + count;
        const publisher = async () => {
          for (;;) {
            const one = recipe(`crash-${next++}`, "/echo");
            const answer = await registry.post("/v1/recipes", one, key).catch(() => null);
            if (!answer) return;
            assert.equal(answer.status, 201);
            acknowledged.push(one.id);
            if (acknowledged.length >= enough) registry.child.kill("SIGKILL");
          }
        };
        await Promise.all(Array.from({ length: 8 }, publisher));
        await registry.stop("SIGKILL");
        await registry.serve();
      }
      const listed = await assertWhole(registry, key);
      assert.deepEqual(
        acknowledged.filter((id) => !listed.includes(id)),
        [],
      );
      const { entries } = (await registry.get("/v1/audit?limit=1000", key)).json;
      const logged = entries.filter(({ action }) => action === "recipe.publish");
      assert.deepEqual(logged.map(({ subject }) => subject.slice(0, -2)).sort(), listed.sort());
    });

    test("a backup restores on either database, with every key, and holds no API key", async (t) => {
      await registry.import(recipe("kept", "/echo", { task: "Grüße 🍅 ' \" \\ $1" }));
      await registry.setPolicy("acme", { forbid: { writes: true } });
      const file = path.join(scratch(), "backup.jsonl");
      await registry.operator("backup", "--out", file);
      assert.equal(statSync(file).mode & 0o777, 0o600);
      const saved = readFileSync(file, "utf8");
      assert.ok(saved.includes(sha256(key)) && !saved.includes(key.slice(6)));
      const routes = [
        "/v1/keys",
        "/v1/index",
        "/v1/policy",
        "/v1/api-keys",
        "/v1/recipes/test/kept/1",
      ];
      const contents = async (of) => {
        const answers = await Promise.all(routes.map((route) => of.get(route, key)));
        return answers.map(({ json }) => ({
          ...json,
          sequence: 0,
          expires: 0,
          ...(json.forbid && { keys: 0 }),
        }));
      };
      const expected = await contents(registry);
      await registry.publish(key, recipe("after-the-backup", "/echo"));
      const seen = (await registry.get("/v1/index", key)).json.sequence;

      for (const target of DATABASES) {
        const restored = await emptyPlace(target);
        t.after(() => restored.stop());
        await restored.operator("restore", file);
        await restored.serve();
        assert.deepEqual(await contents(restored), expected);
        await assertWhole(restored, key);
        const keysOf = async (of) => (await of.get("/v1/policy", key)).json.keys;
        assert.notDeepEqual(await keysOf(restored), await keysOf(registry), "it may be retired");
        assert.ok((await restored.get("/v1/index", key)).json.sequence > seen, "clients accept it");
        await restored.operator("rotate");
      }
      assertError(await registry.command("restore", file), "registry_error", /stays as it is/);
      for (const name of ["root-key.json", "registry.db-wal"]) {
        const onto = await registry.command("backup", "--out", path.join(registry.data, name));
        assertError(onto, "invalid_usage", /own files/);
      }
    });

    test("a damaged backup restores nothing", async () => {
      const file = path.join(scratch(), "backup.jsonl");
      await registry.operator("backup", "--out", file);
      const whole = readFileSync(file, "utf8");
      const lines = whole.trimEnd().split("\n");
      const place = await emptyPlace(database);
      for (const [damaged, cause] of [
        ["", /no backup/],
        [lines.slice(0, -1).join("\n"), /cut off/],
        [whole.slice(0, whole.length / 2), /line \d+ is damaged/],
        [lines.toSpliced(-2, 1).join("\n"), /lines are missing/],
        [whole.replace("Fetch ", "Fitch "), /missing or changed/],
        [whole.replace('"table":"audit"', '"table":"audit; --"'), /line \d+ is damaged/],
        [whole.replace('"actor":', '"actor) --":'), /line \d+ is damaged/],
        [whole.replace('"format":1', '"format":2'), /newer Wield/],
        [whole.replace(/"migrations":\d+/, '"migrations":99'), /newer Wield/],
      ]) {
        writeFileSync(file, damaged);
        assertError(await place.command("restore", file), "registry_error", cause);
      }
      assertError(await place.command("audit"), "registry_error", /holds no registry/);
      writeFileSync(file, `\ufeff${whole.replaceAll("\n", "\r\n")}`);
      await place.operator("restore", file);
    });

    test("servers that start together make one registry, and each shows a change at once", async (t) => {
      const first = await emptyPlace(database);
      const second = new Registry({ databaseUrl: first.databaseUrl });
      if (database === "sqlite") second.data = first.data;
      t.after(() => Promise.all([first.stop(), second.stop()]));
      const replicas = await Promise.all([first.serve(), second.serve()]);
      assert.equal(first.fingerprint, second.fingerprint);
      const key = await first.organisation("acme");
      for (let turn = 0; turn < 10; turn++) {
        const [writer, reader] = turn % 2 ? replicas : replicas.toReversed();
        let isPublished = false;
        const publishing = writer.publish(key, recipe(`turn-${turn}`, "/echo"));
        publishing.finally(() => (isPublished = true));
        // So that the reader has looked at the database a moment ago.
        while (!isPublished) await reader.get("/v1/keys");
        const [read, written] = [
          await reader.get("/v1/index", key),
          await writer.get("/v1/index", key),
        ];
        assert.equal(read.json.recipes.length, turn + 1);
        assert.deepEqual([read.body, read.signature], [written.body, written.signature]);
        assert.equal(read.headers.get("etag"), written.headers.get("etag"));
      }
    });
  });
}

test("a slip in a command makes no second registry, and shows no password", async (t) => {
  const nowhere = new Registry();
  assertError(await nowhere.command("org", "list"), "registry_error", /holds no registry/);
  assert.ok(!existsSync(nowhere.data));
  const onPostgres = await Registry.start(t, { database: "postgres" });
  nowhere.data = onPostgres.data;
  assertError(await nowhere.command("serve", ...ANY_PORT), "registry_error", /Add --database/);

  const wrong = await emptyPlace("postgres");
  assertError(await wrong.command("org", "list"), "registry_error", /holds no registry/);
  const tables = "SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'";
  const count = await (await Postgres.shared()).sql(path.basename(wrong.databaseUrl), tables);
  assert.equal(count, "0\n");
  wrong.data = onPostgres.data;
  assertError(await wrong.command("serve", ...ANY_PORT), "registry_error", /has a root key/);

  const onSqlite = await Registry.start(t);
  wrong.data = onSqlite.data;
  assertError(await wrong.command("serve", ...ANY_PORT), "registry_error", /registry on SQLite/);
  for (const name of readdirSync(onSqlite.data)) {
    assert.equal(statSync(path.join(onSqlite.data, name)).mode & 0o077, 0, name);
  }

  const elsewhere = new Registry();
  const taken = await elsewhere.command("serve", "--listen", new URL(onPostgres.url).host);
  assertError(taken, "registry_error", /Cannot listen.*in use/);
  assert.ok(!existsSync(elsewhere.data));
  for (const [databaseUrl, code, cause] of [
    [`${onPostgres.databaseUrl}_not`.replace("@", ":hunter2@"), "registry_error", /not exist/],
    ["mysql://wield:hunter2@127.0.0.1/wield", "invalid_usage", /postgres:\/\//],
  ]) {
    const result = await new Registry({ databaseUrl }).command("serve", ...ANY_PORT);
    assertError(result, code, cause);
    assert.doesNotMatch(result.error.message, /hunter2/);
  }
});

test("full stores make room for a site request, and refuse a publish", async (t) => {
  const registry = await Registry.start(t, { database: "postgres" });
  const key = await registry.organisation("acme");
  await (
    await Postgres.shared()
  ).sql(
    path.basename(registry.databaseUrl),
    `INSERT INTO site_requests SELECT 'public', n || '.example.org', '', 1, n
       FROM generate_series(1, 50000) n;
     INSERT INTO versions SELECT 'org:acme', 'test/many', n, '', '', 0, NULL, NULL, 0, '', '', ''
       FROM generate_series(1, 20000) n`,
  );
  const ask = async (url) => (await registry.post("/v1/requests", { url })).json.count;
  assert.deepEqual(
    [await ask("example.net"), await ask("9.example.org"), await ask("1.example.org")],
    [1, 2, 1],
  );
  const refused = await registry.post("/v1/recipes", recipe("one-more", "/echo"), key);
  assertRefused(refused, 409, "conflict", /20000 versions/);
});

test("a database that a newer Wield has migrated is left alone", async (t) => {
  const registry = await Registry.start(t, { database: "postgres" });
  await registry.stop();
  const sql = "INSERT INTO _sqlx_migrations VALUES (99, '', now(), true, '', 0)";
  await (await Postgres.shared()).sql(path.basename(registry.databaseUrl), sql);
  assertError(
    await registry.command("serve", ...ANY_PORT),
    "registry_error",
    /version 99.*Upgrade Wield/,
  );
});

test("without PostgreSQL it serves what it has, and it recovers by itself", async (t) => {
  const registry = await Registry.start(t, { database: "postgres" });
  const key = await registry.organisation("acme");
  const [{ json }, index] = [await registry.get("/v1/keys"), await registry.get("/v1/index")];
  const postgres = await Postgres.shared();
  await postgres.stop();
  const failing = await Promise.all([
    registry.get("/healthz"),
    registry.post("/v1/recipes", recipe("lost", "/echo"), key),
  ]);
  for (const answer of failing) assertRefused(answer, 503, "unavailable", /its log has the cause/);
  const served = await registry.get("/v1/index");
  assertSigned(served, json.keys, "index", "public");
  assert.equal(served.body, index.body);
  assert.match(registry.log, /The database fails/);

  await postgres.start();
  assert.equal((await registry.get("/healthz")).status, 200);
  await registry.import(recipe("back", "/echo"));
  assert.deepEqual(await assertWhole(registry), ["test/back"]);
});
