// Private recipes, API keys, policies and the audit log.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { assertError } from "./support/basics.js";
import { recipe, sha256 } from "./support/recipes.js";
import { DATABASES, Registry, assertRefused, assertSigned, textOf } from "./support/registry.js";

const PRIVATE = recipe("payroll", "/echo", { task: "Read the zebrafish payroll" });
const ROUTE = "/v1/recipes/test/payroll/1";

for (const database of DATABASES) {
  describe(`organisations, on ${database}`, () => {
    let registry, acme, rival;
    before(async () => {
      registry = await Registry.start(null, { database });
      [acme, rival] = [await registry.organisation("acme"), await registry.organisation("rival")];
      await registry.import(recipe("open", "/echo"));
      await registry.publish(acme, PRIVATE);
    });
    after(() => registry.stop());
    const putPolicy = (body, query = "") =>
      registry.request("PUT", `/v1/policy${query}`, { key: acme, body });

    test("an organisation's key comes in its policy, and signs its index and recipes", async () => {
      const working = (await registry.get("/v1/keys")).json.keys;
      const policy = await registry.get("/v1/policy", acme);
      assertSigned(policy, working, "policy", "org:acme");
      const { keys, organisation } = policy.json;
      assert.equal(organisation, "acme");
      assert.notDeepEqual(keys, working);
      assert.notDeepEqual(keys, (await registry.get("/v1/policy", rival)).json.keys);

      const [index, served] = [
        await registry.get("/v1/index", acme),
        await registry.get(ROUTE, acme),
      ];
      assertSigned(index, keys, "index", "org:acme");
      assertSigned(served, keys, "recipe", "org:acme");
      assert.deepEqual(
        index.json.recipes.map((entry) => entry.sha256),
        [sha256(served.body)],
      );
      assert.equal(served.body, textOf(PRIVATE));
      for (const { headers } of [policy, index, served]) {
        assert.equal(headers.get("cache-control"), "private, no-store");
      }
      assertSigned(
        await registry.get("/v1/recipes/test/open/1", acme),
        working,
        "recipe",
        "public",
      );

      const { key } = await registry.operator("rotate", "--org", "acme");
      assert.deepEqual((await registry.get("/v1/policy", acme)).json.keys, [key]);
      assertSigned(await registry.get(ROUTE, acme), [key], "recipe", "org:acme");
    });

    test("a private recipe reaches only its organisation's keys with registry:read", async () => {
      const maintainer = await registry.apiKey(null, "review");
      for (const key of [undefined, rival, maintainer]) {
        const absent = (await registry.get(ROUTE.replace("payroll", "nothing"), key)).body;
        const answer = await registry.get(ROUTE, key);
        assertRefused(answer, 404, "not_found");
        assert.equal(answer.body, absent.replace("nothing", "payroll"));
        for (const route of ["index", "policy", "audit", "requests", "submissions", "api-keys"]) {
          assert.doesNotMatch((await registry.get(`/v1/${route}`, key)).body, /payroll|acme/);
        }
      }
      assert.doesNotMatch((await registry.get("/metrics")).body, /payroll|acme/);
      const publisher = await registry.apiKey("acme", "publish", "admin", "build");
      for (const route of [ROUTE, "/v1/index", "/v1/policy"]) {
        assertRefused(await registry.get(route, publisher), 403, "forbidden", /registry:read/);
      }
      const revoking = await registry.request("DELETE", ROUTE, { key: rival });
      assertRefused(revoking, 404, "not_found");
      const twin = await registry.publish(rival, { ...PRIVATE, task: "Another thing" });
      assert.equal(twin.scope, "org:rival");
      assert.equal((await registry.get(ROUTE, acme)).body, textOf(PRIVATE));
    });

    test("each route wants its own scope", async () => {
      const routes = [
        ["POST", "/v1/recipes", "publish"],
        ["DELETE", ROUTE, "admin"],
        ["PUT", "/v1/policy", "admin"],
        ["GET", "/v1/api-keys", "admin"],
        ["POST", "/v1/api-keys", "admin", { name: "more", scopes: ["registry:admin"] }],
        ["DELETE", "/v1/api-keys/0", "admin"],
        ["GET", "/v1/audit", "admin"],
        ["GET", "/v1/submissions", "review"],
      ];
      const allBut = (scope) =>
        ["read", "publish", "admin", "build"].filter((one) => one !== scope);
      for (const [method, route, scope, sent = {}] of routes) {
        const body = method === "GET" ? undefined : sent;
        const key = await registry.apiKey("acme", ...allBut(scope));
        assertRefused(await registry.request(method, route, { body }), 401, "unauthorized");
        const answer = await registry.request(method, route, { key, body });
        assertRefused(answer, 403, "forbidden", new RegExp(`registry:${scope}`));
      }
    });

    test("an API key is shown once, and stops working when it is revoked", async () => {
      const wanted = { name: "laptop", scopes: ["registry:read"] };
      const { key, secret } = (await registry.post("/v1/api-keys", wanted, acme)).json;
      assert.deepEqual((await registry.get("/v1/me", secret)).json.key, key);
      assert.equal((await registry.get(ROUTE, secret)).status, 200);
      const lists = [
        (await registry.get("/v1/api-keys", acme)).body,
        (await registry.get("/v1/audit", acme)).body,
        JSON.stringify(await registry.operator("api-key", "list")),
      ];
      for (const list of lists) assert.ok(list.includes(key.id) && !list.includes(secret.slice(6)));
      assert.ok(!(await registry.get("/v1/api-keys", rival)).body.includes(key.id));

      const revoke = (by) => registry.request("DELETE", `/v1/api-keys/${key.id}`, { key: by });
      assertRefused(await revoke(rival), 404, "not_found");
      assert.ok((await revoke(acme)).json.key.revoked);
      assertRefused(await registry.get(ROUTE, secret), 401, "unauthorized", /revoked/);
      assertRefused(await registry.get("/v1/index", "wield_0"), 401, "unauthorized", /not one of/);
    });

    test("an admin cannot make a maintainer's key", async () => {
      for (const scope of ["registry:review", "registry:verify"]) {
        const answer = await registry.post("/v1/api-keys", { name: "x", scopes: [scope] }, acme);
        assertRefused(answer, 400, "bad_request", /maintainer/);
      }
      const create = (...flags) => registry.command("api-key", "create", "x", "--scope", ...flags);
      assertError(await create("registry:publish"), "invalid_usage", /--org/);
      assertError(await create("read"), "invalid_usage", /registry:read/);
      assertError(await create("registry:read", "--org", "acne"), "registry_error", /org list/);
    });

    test("a published version never changes", async () => {
      const again = await registry.post("/v1/recipes", PRIVATE, acme);
      assert.deepEqual([again.status, again.json.is_new], [200, false]);
      const changed = await registry.post("/v1/recipes", `${textOf(PRIVATE)}\n`, acme);
      assertRefused(changed, 409, "conflict", /never changes.*to 2/);
      await registry.publish(acme, { ...PRIVATE, version: 5 });
      const older = await registry.post("/v1/recipes", { ...PRIVATE, version: 3 }, acme);
      assertRefused(older, 409, "conflict", /older.*to 6/);
      const racing = [1, 2, 3, 4].map((n) => ({ ...PRIVATE, version: 6, task: `Take ${n}` }));
      const answers = await Promise.all(racing.map((it) => registry.post("/v1/recipes", it, acme)));
      assert.deepEqual(answers.map(({ status }) => status).sort(), [201, 409, 409, 409]);
    });

    test("a policy is tidied, and a wrong one changes nothing", async () => {
      const policy = {
        instances: [{ site: "gitea", url: " https://Git.Example.org/base/ " }],
        forbid: { writes: true, sites: ["https://Bänk.example:8443/x", "*.example.com.", "trac"] },
      };
      const saved = Buffer.from(`\ufeff${textOf(policy).replaceAll("\n", "\r\n")}`, "utf16le");
      await registry.setPolicy("acme", saved);
      const expected = {
        instances: [{ site: "gitea", name: "default", url: "https://git.example.org/base" }],
        forbid: {
          writes: true,
          unsigned: false,
          sites: ["xn--bnk-qla.example", "example.com", "trac"],
        },
      };
      const at = (url, more) => ({ site: "gitea", url, ...more });
      for (const [body, cause] of [
        ["{", /EOF/],
        [[], /objects/],
        [{ forbid: { write: true } }, /forbid.*unknown field `write`/],
        [{ forbid: { sites: ["two words"] } }, /forbid\.sites\[0\]/],
        [{ forbid: { sites: ["a.*.example"] } }, /forbid\.sites\[0\]/],
        [{ instances: [at("git.example.org")] }, /instances\[0\].*whole address/],
        [{ instances: [at("http://git.example.org")] }, /not encrypted/],
        [{ instances: [at("https://a.example", { name: "a b" })] }, /a name takes/],
        [
          { instances: [at("https://a.example"), at("https://b.example")] },
          /instances\[1\].*twice/,
        ],
      ]) {
        assertRefused(await putPolicy(body), 400, "bad_request", cause);
      }
      const { instances, forbid } = (await registry.get("/v1/policy", acme)).json;
      assert.deepEqual({ instances, forbid }, expected);
      assert.deepEqual((await registry.operator("policy", "show", "acme")).policy, expected);
      const open = await putPolicy(
        { instances: [at("http://git.example.org")] },
        "?allow_http=true",
      );
      assert.equal(open.status, 200);
    });

    test("a member's one ETag changes with all that they hold, and nothing else", async () => {
      const etag = async (key) => (await registry.get("/v1/index", key)).headers.get("etag");
      const changes = async (change, key = acme) => {
        const before = await etag(key);
        await change();
        return before !== (await etag(key));
      };
      assert.ok(await changes(() => putPolicy({ forbid: { unsigned: true } })));
      assert.ok(await changes(() => registry.import(recipe("newer", "/echo"))));
      assert.ok(await changes(() => registry.operator("rotate")));
      assert.ok(await changes(() => registry.publish(acme, recipe("more", "/echo"))));
      assert.ok(!(await changes(() => registry.publish(rival, recipe("theirs", "/echo")))));
      assert.ok(!(await changes(() => registry.publish(acme, recipe("ours", "/echo")), null)));
    });

    test("each change is in the audit log, with who made it", async () => {
      const key = await registry.organisation("logged");
      const { id } = (await registry.get("/v1/me", key)).json.key;
      await registry.publish(key, PRIVATE);
      await registry.request("PUT", "/v1/policy", { key, body: {} });
      await registry.request("DELETE", `${ROUTE}?reason=Wrong+site`, { key });
      await registry.post("/v1/requests", { url: "https://wiki.example.org" }, key);
      await registry.operator("rotate", "--org", "logged");
      const { entries } = (await registry.get("/v1/audit", key)).json;
      const who = ({ actor }) => (actor.includes(id) ? "key" : actor);
      assert.deepEqual(entries.map((entry) => `${who(entry)} ${entry.action}`).reverse(), [
        "operator organisation.create",
        "operator api_key.create",
        "key recipe.publish",
        "key policy.set",
        "key recipe.revoke",
        "key site.request",
        "operator key.rotate",
      ]);
      assert.deepEqual([entries[2].subject, entries[2].detail], ["test/payroll/1", "Wrong site"]);
      const page = await registry.get(`/v1/audit?before=${entries[0].number}&limit=2`, key);
      assert.deepEqual(page.json.entries, entries.slice(1, 3));
      await registry.operator("api-key", "revoke", id);
      const [last, ...rest] = (await registry.operator("audit", "--org", "logged")).entries;
      assert.deepEqual([last.action, rest], ["api_key.revoke", entries]);
    });
  });
}
