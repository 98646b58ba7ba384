// What a sync refuses from a mirror that misbehaves, and what wield-mcp refuses when the same thing
// is in the cache. A stand-in bridge runs whatever it is given; gate-sources.test.js has the
// extension's checks.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { Mirror } from "./support/mirror.js";
import { newKey } from "./support/own-registry.js";
import { recipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { addSource, assertOk, cached, putSigned, sync, withStandIn } from "./support/sources.js";

const OPEN = { route: "/v1/recipes/test/open/2", file: "public/recipes/test/open/2.json" };
const PRIVATE = {
  route: "/v1/recipes/test/private/1",
  file: "organisation/recipes/test/private/1.json",
  id: "test/private",
  isKeyed: true,
};
const KEYS = { route: "/v1/keys", file: "keys.json" };
const POLICY = { route: "/v1/policy", file: "policy.json", isKeyed: true };
const INDEX = { route: "/v1/index", file: "public/index.json" };
const PRIVATE_INDEX = { ...PRIVATE, route: "/v1/index", file: "organisation/index.json" };
const PLACES = {
  recipe: OPEN,
  "private recipe": PRIVATE,
  "key list": KEYS,
  policy: POLICY,
  index: INDEX,
  "private index": PRIVATE_INDEX,
};

test("a sync and a load each refuse", async (t) => {
  const { wield, jobs } = await withStandIn(t);
  const registry = await Registry.start(t);
  const mirror = await Mirror.start(wield, registry.url);
  const [acme, rival] = [await registry.organisation("acme"), await registry.organisation("rival")];
  const get = ({ route, isKeyed }, apiKey = acme) => mirror.original(route, isKeyed && apiKey);
  const getAll = async () =>
    new Map(await Promise.all(Object.values(PLACES).map(async (it) => [it, await get(it)])));
  const open = (version) => recipe("open", "/open", { version });
  await registry.import(open(1), open(2), recipe("other", "/other"), recipe("gone", "/gone"));
  for (const apiKey of [acme, rival]) await registry.publish(apiKey, recipe("private", "/private"));

  const retired = await getAll();
  await registry.operator("rotate");
  await registry.operator("rotate", "--org", "acme");
  const revoked = await get({ route: "/v1/recipes/test/open/1" });
  const gone = await get({ route: "/v1/recipes/test/gone/1" });
  const older = await getAll();
  await registry.operator("revoke", "test/open", "1");
  await registry.publish(acme, recipe("more", "/more"));
  await registry.setPolicy("acme", { forbid: { sites: ["bank.test"] } });

  const key = (await registry.operator("fingerprint")).fingerprint;
  assertOk(await addSource(wield, mirror.url, { name: "acme", key, apiKey: acme }));
  const [agent, good] = [await wield.agent(), await getAll()];
  const run = ({ id = "test/open" }) => agent.run(id);

  const refuses = (name, place, bad, words) =>
    t.test(name, async () => {
      const state = () => ["sources.json", "extension/trust.json"].map((it) => wield.read(it));
      const [before, file] = [state(), cached(wield, place.file)];
      t.after(() => mirror.reset());
      try {
        mirror.reset();
        const isMeant = ({ path, headers }) =>
          path === place.route && Boolean(headers.authorization) === Boolean(place.isKeyed);
        mirror.serve(isMeant, bad);
        // A recipe is fetched only if the cache lacks it.
        if (place.file.includes("recipes/")) wield.write(file, "");
        assertError(await wield.json("source", "sync"), "recipe_unsigned", words);
        assert.deepEqual(state(), before);
        if (place.file.includes("recipes/")) putSigned(wield, file, good.get(place));
        assertOutput(await run(place), "ran");

        putSigned(wield, file, bad);
        jobs.length = 0;
        const refused = await run(place);
        assertError(refused, "recipe_unsigned", words);
        assert.match(refused.error.message, /wield source sync acme/);
        assert.deepEqual(jobs, []);
      } finally {
        putSigned(wield, file, good.get(place));
      }
    });

  for (const [name, place] of Object.entries(PLACES)) {
    const { body, signature } = good.get(place);
    const [, context, scope] = /context="(.*?)", scope="(.*?)"/.exec(signature);
    const changed = { body: body.replace(/\d/, (digit) => `${(+digit + 1) % 10}`), signature };
    await refuses(`a changed byte in the ${name}`, place, changed, /changed after/);
    const unknown = newKey().sign(body, context, scope);
    await refuses(`an unknown key on the ${name}`, place, unknown, /key that is not trusted/);
    if (place === KEYS) continue;
    await refuses(`a retired key on the ${name}`, place, retired.get(place), /key that is not/);
  }
  const publicPolicy = await get({ route: "/v1/policy" });
  await refuses("no signature", OPEN, { ...good.get(OPEN), signature: "" }, /missing/);
  await refuses("the wrong context on a recipe", OPEN, good.get(INDEX), /signed as `index`/);
  await refuses("the wrong context on an index", INDEX, publicPolicy, /signed as `policy`/);
  await refuses("the wrong scope", POLICY, publicPolicy, /scope `public`/);
  await refuses("a public index as the private one", PRIVATE_INDEX, good.get(INDEX), /key that/);
  await refuses("another organisation's policy", POLICY, await get(POLICY, rival), /org:rival/);
  for (const name of ["private recipe", "private index"]) {
    const theirs = await get(PLACES[name], rival);
    await refuses(`another organisation's ${name}`, PLACES[name], theirs, /key that/);
  }
  for (const name of ["index", "private index", "policy"]) {
    await refuses(`an older ${name}`, PLACES[name], older.get(PLACES[name]), /older than/);
  }
  await refuses("an older key list", KEYS, retired.get(KEYS), /older than/);
  const other = await get({ route: "/v1/recipes/test/other/1" });
  await refuses("a recipe that the index does not pin", OPEN, other, /not the recipe that/);
  await refuses("a revoked version", OPEN, revoked, /not the recipe that/);

  await t.test("a revoked recipe, though it is put back in the cache", async () => {
    mirror.reset();
    assertOutput(await agent.run("test/gone"), "ran");
    await registry.operator("revoke", "test/gone");
    await sync(wield);
    putSigned(wield, cached(wield, "public/recipes/test/gone/1.json"), gone);
    assertError(await agent.run("test/gone"), "recipe_not_found", /revoked/);
  });

  await t.test(
    "every recipe while the policy is missing, until a sync mends the cache",
    async () => {
      const mine = wield.addRecipe(recipe("mine", "/mine"));
      rmSync(path.join(wield.home, cached(wield, POLICY.file)));
      wield.write(cached(wield, OPEN.file), "{}");
      for (const id of [mine, "gitea/search-issues"]) {
        assertError(await agent.run(id), "recipe_unsigned", /policy of acme/);
      }
      assert.match((await agent.call("status")).sources[1].problem, /policy is refused/);
      assert.equal((await sync(wield)).fetched, 1);
      for (const id of [mine, "test/open"]) assertOutput(await agent.run(id), "ran");
    },
  );

  await t.test("every recipe while sources.json cannot be read", async () => {
    wield.write("sources.json", "{");
    assertError(await agent.run("test/mine"), "setup_failed", /sources.json/);
  });
});
