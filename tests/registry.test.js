// What a registry serves, and to whom. docs/registry.md describes it.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { ROOT, assertError, scratch, until } from "./support/basics.js";
import { recipe, sha256, writeRecipe } from "./support/recipes.js";
import { DATABASES, Registry, assertRefused, assertSigned, textOf } from "./support/registry.js";

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => path.join(folder, name))
    .filter((file) => statSync(file).isFile());

for (const database of DATABASES) {
  describe(`serving, on ${database}`, () => {
    let registry;
    before(async () => (registry = await Registry.start(null, { database, flags: [] })));
    after(() => registry.stop());
    const workingKeys = async () => (await registry.get("/v1/keys")).json.keys;
    const entryOf = async (id) =>
      (await registry.get("/v1/index")).json.recipes.find((entry) => entry.id === id);

    test("a new registry serves the built-in catalog, signed, with ETags", async () => {
      const list = await registry.get("/v1/keys");
      const { root, keys } = list.json;
      assertSigned(list, [root], "keys", "public");
      assert.equal(sha256(Buffer.from(root.public_key, "base64")), registry.fingerprint);
      assert.equal((await registry.operator("fingerprint")).fingerprint, registry.fingerprint);
      const [index, policy] = [await registry.get("/v1/index"), await registry.get("/v1/policy")];
      assertSigned(index, keys, "index", "public");
      assertSigned(policy, keys, "policy", "public");
      for (const { json } of [list, index, policy]) {
        assert.ok(json.sequence > 0 && Date.parse(json.expires) > Date.now());
      }

      const builtIn = filesUnder(path.join(ROOT, "recipes")).filter((one) => /\.json$/.test(one));
      assert.equal(index.json.recipes.length, builtIn.length);
      for (const { id, version, sha256: pin } of index.json.recipes) {
        const served = await registry.get(`/v1/recipes/${id}/${version}`);
        assertSigned(served, keys, "recipe", "public");
        assert.equal(served.body, readFileSync(path.join(ROOT, `recipes/${id}.json`), "utf8"));
        assert.equal(sha256(served.body), pin);
      }

      const [{ id, version }] = index.json.recipes;
      for (const route of ["/v1/keys", "/v1/index", "/v1/policy", `/v1/recipes/${id}/${version}`]) {
        const etag = (await registry.get(route)).headers.get("etag");
        for (const known of [etag, `"other", W/${etag}`]) {
          const again = await registry.get(route, undefined, { "if-none-match": known });
          assert.deepEqual([again.status, again.body], [304, ""]);
        }
        assert.equal(
          (await registry.get(route, undefined, { "if-none-match": '"x"' })).status,
          200,
        );
      }
    });

    test("the index is gzipped only for a client that asks", async () => {
      await registry.import(
        ...Array.from({ length: 20 }, (_, at) =>
          recipe(`wordy-${at}`, "/echo", { description: "word ".repeat(200) }),
        ),
      );
      const coding = async (asked) => {
        const index = await registry.get("/v1/index", undefined, { "accept-encoding": asked });
        assertSigned(index, await workingKeys(), "index", "public");
        return index.headers.get("content-encoding");
      };
      assert.equal(await coding("br, GZIP;q=0.5"), "gzip");
      assert.equal(await coding("gzip;q=0"), null);
      assert.equal(await coding("identity"), null);
    });

    test("a version never changes, and the one before a read stays pinned", async () => {
      const [first, second] = [1, 2].map((version) => recipe("twice", "/echo", { version }));
      await registry.import(second, first);
      assert.equal((await registry.import(second)).unchanged, 1);
      const entry = await entryOf("test/twice");
      assert.deepEqual([entry.version, entry.sha256], [2, sha256(textOf(second))]);
      assert.deepEqual(entry.last_good, { version: 1, sha256: sha256(textOf(first)) });

      const changed = registry.file({ ...second, task: "Something else" });
      const fresh = registry.file(recipe("fresh", "/echo"));
      assertError(await registry.command("import", fresh, changed), "registry_error", /to 3\./);
      assert.equal(await entryOf("test/fresh"), undefined, "all or nothing");
      assert.equal((await registry.get("/v1/recipes/test/twice/1")).body, textOf(first));
      assert.equal((await registry.get("/v1/recipes/test/twice/2")).body, textOf(second));
    });

    test("a write has no fallback, and is none", async () => {
      const versions = [recipe, writeRecipe, recipe];
      const fallbacks = [];
      for (const [at, make] of versions.entries()) {
        await registry.import(make("turns", "/save", { version: at + 1 }));
        fallbacks.push((await entryOf("test/turns")).last_good);
      }
      assert.deepEqual(fallbacks, [undefined, undefined, undefined]);
    });

    test("a revoked version leaves the index, and its number is spent", async () => {
      const versions = [1, 2, 3].map((version) => recipe("undone", "/echo", { version }));
      await registry.import(...versions);
      assert.equal((await registry.get("/v1/recipes/test/undone/3")).status, 200);
      const before = (await registry.get("/v1/index")).json.sequence;
      await registry.operator("revoke", "test/undone", "3", "--reason", "It leaks");
      const entry = await entryOf("test/undone");
      assert.deepEqual([entry.version, entry.last_good.version], [2, 1]);
      assert.ok((await registry.get("/v1/index")).json.sequence > before);
      assertRefused(await registry.get("/v1/recipes/test/undone/3"), 410, "revoked");
      const again = await registry.command("import", registry.file(versions[2]));
      assertError(again, "registry_error", /revoked.*to 4/);

      assert.deepEqual((await registry.operator("revoke", "test/undone")).revoked, [1, 2]);
      assert.equal(await entryOf("test/undone"), undefined);
      assertError(await registry.command("revoke", "test/never"), "registry_error", /no recipe/);
    });

    test("a revoked built-in recipe is named in the index, and an upgrade leaves it so", async () => {
      const { id, sha256: pin } = await entryOf("dokuwiki/read-page");
      await registry.operator("revoke", id);
      assert.equal((await registry.operator("import", "--built-in")).added, 0);
      assert.equal(await entryOf(id), undefined);
      assert.deepEqual((await registry.get("/v1/index")).json.revoked_built_in, [pin]);
    });

    test("a long index has each recipe once, in one order on both databases", async (t) => {
      const large = await Registry.start(t, { database });
      const names = Array.from({ length: 260 }, (_, at) => `a${["-", ".", "_", ""][at % 4]}${at}`);
      const inVersion = (version) => names.map((name) => recipe(name, "/echo", { version }));
      await large.import(recipe("a", "/echo"), ...inVersion(1), ...inVersion(2));
      const [, ...recipes] = (await large.get("/v1/index")).json.recipes;
      assert.deepEqual(
        recipes.map(({ id, version, last_good }) => [id, version, last_good.version]),
        names.sort().map((name) => [`test/${name}`, 2, 1]),
      );
    });

    test("no recipe can bloat the index, or use up the versions of its id", async () => {
      const [long, keywords] = ["x".repeat(20_000), Array(1000).fill("y".repeat(99))];
      await registry.import(
        recipe("bloated", "/echo", { task: long, description: long, keywords }),
      );
      assert.ok(JSON.stringify(await entryOf("test/bloated")).length < 3500);
      const last = registry.file(recipe("last", "/echo", { version: 2 ** 32 - 1 }));
      assertError(await registry.command("import", last), "recipe_invalid", /too few/);
      await registry.import(...[4e9, 4e9 + 1].map((version) => recipe("last", "/", { version })));
    });

    test("an export holds what the server serves, and follows it", async () => {
      const out = scratch();
      const beside = await registry.command("export", "--out", registry.folder);
      assertError(beside, "invalid_usage", /holds the registry's keys/);
      await registry.import(recipe("passing", "/echo"));
      await registry.publish(await registry.organisation("hidden"), recipe("private-one", "/echo"));
      await registry.operator("export", "--out", out);
      const stamp = () => Math.floor(statSync(path.join(out, "v1/index")).mtimeMs / 1000);
      const first = stamp();
      await registry.operator("revoke", "test/passing");
      const { versions } = await registry.operator("export", "--out", out);
      assert.ok(stamp() > first, "a web server's ETag changes too");
      assert.ok(!existsSync(path.join(out, "v1/recipes/test/passing/1")));

      const files = filesUnder(out).filter((file) => !file.endsWith(".sig"));
      assert.equal(files.length, versions + 3);
      for (const file of files) {
        const served = await registry.get(`/${path.relative(out, file)}`);
        assert.equal(readFileSync(file, "utf8"), served.body);
        assert.equal(readFileSync(`${file}.sig`, "utf8").trim(), served.signature);
        assert.equal(statSync(file).mode & 0o777, 0o644);
        assert.doesNotMatch(file + served.body, /hidden"|private-one/);
      }
    });

    test("a rotation retires the working key at once, also with the root kept away", async () => {
      const [old] = await workingKeys();
      const route = "/v1/recipes/test/twice/1";
      const etag = (await registry.get(route)).headers.get("etag");
      const [usual, away] = [registry.data, scratch()].map((at) => path.join(at, "root-key.json"));
      assert.equal(statSync(usual).mode & 0o777, 0o600);
      renameSync(usual, away);
      assertError(await registry.command("rotate"), "registry_error", /--root-key/);
      assert.deepEqual(await workingKeys(), [old]);
      await registry.import(recipe("rootless", "/echo"));

      const { key } = await registry.operator("rotate", "--root-key", away);
      assert.deepEqual(await workingKeys(), [key]);
      const served = await registry.get(route, undefined, { "if-none-match": etag });
      assertSigned(served, [key], "recipe", "public");
      assertSigned(await registry.get("/v1/index"), [key], "index", "public");
      renameSync(away, usual);
    });

    test("a new root is endorsed by the old one, which then signs nothing", async () => {
      const before = (await registry.get("/v1/keys")).json;
      const old = registry.file(readFileSync(path.join(registry.data, "root-key.json")));
      const { key } = await registry.operator("rotate", "--root");
      const list = await registry.get("/v1/keys");
      assertSigned(list, [key], "keys", "public");
      assertSigned(list.json.endorsements[0], [before.root], "keys", "public");
      assert.deepEqual(JSON.parse(list.json.endorsements[0].body).new_root, key);
      assert.ok(list.json.sequence > before.sequence);
      assert.notDeepEqual(list.json.keys, before.keys);
      assertError(await registry.command("rotate", "--root-key", old), "registry_error", /earlier/);
      await registry.operator("rotate");
    });

    test("a running registry renews what would expire", async (t) => {
      const brief = await Registry.start(t, { database, flags: ["--empty", "--lifetime", "2s"] });
      const first = (await brief.get("/v1/index")).json;
      assert.deepEqual(first.recipes, []);
      assert.ok(Date.parse(first.expires) <= Date.now() + 2000);
      const later = await until("a renewed index", async () => {
        const { json } = await brief.get("/v1/index");
        return json.sequence > first.sequence && json;
      });
      assert.ok(Date.parse(later.expires) > Date.parse(first.expires));
    });
  });
}
