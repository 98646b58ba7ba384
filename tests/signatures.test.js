// The check in wield-mcp, with the extension out of the way: a stand-in bridge runs whatever it is
// given. gate.test.js tests the extension's check.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { fakeBridge } from "./support/lines.js";
import { forgeries, recipe, sha256, signer } from "./support/recipes.js";
import { Wield } from "./support/wield.js";

const ID = "gitea/search-issues";
const RECIPE = `cache/local/recipes/${ID}/1.json`;
const INDEX = "cache/local/index.json";

test("wield-mcp passes on only a recipe that is signed and pinned", async (t) => {
  const wield = Wield.for(t);
  await wield.bind("gitea", "http://127.0.0.1:9");
  const jobs = await fakeBridge(wield);
  const agent = await wield.agent();
  const sign = signer(wield);
  const put = (name, { body, signature }) => (
    wield.write(name, body),
    wield.write(`${name}.sig`, signature)
  );

  const body = wield.read(RECIPE);
  const other = JSON.stringify(recipe("other", "/other", { site: { id: "gitea" } }));
  const index = JSON.parse(wield.read(INDEX));
  index.recipes.push({ ...index.recipes[0], id: "gitea/other", sha256: sha256(other) });
  const indexBody = JSON.stringify(index);

  const refuses = (name, tamper, words) =>
    t.test(name, async () => {
      put(RECIPE, sign(body, "recipe", "local"));
      put(INDEX, sign(indexBody, "index", "local"));
      assertOutput(await agent.run(ID, { query: "a" }), "ran");
      jobs.length = 0;
      tamper();
      assertError(await agent.run(ID, { query: "a" }), "recipe_unsigned", words);
      assertError(await wield.json("run", ID, "query=a"), "recipe_unsigned", words);
      const { matches } = await agent.call("find_recipe", { query: "search gitea issues" });
      assert.ok(matches.every(({ id }) => id !== ID));
      // The search may warm the tab of Gitea's other recipe, which is intact.
      assert.ok(jobs.every((job) => job.recipe === "gitea/list-issues"));
    });

  for (const [name, [forged, words]] of Object.entries(forgeries(wield, body, other))) {
    await refuses(name, () => put(RECIPE, forged), words);
  }
  await refuses(
    "the scope dev, in the cache",
    () => put(RECIPE, sign(body, "recipe", "dev")),
    /scope/,
  );
  await refuses(
    "a deleted signature",
    () => rmSync(path.join(wield.home, `${RECIPE}.sig`)),
    /missing/,
  );
  await refuses("a changed index", () => wield.write(INDEX, `${indexBody} `), /index.*changed/);
  await refuses(
    "an index signed as a recipe",
    () => put(INDEX, sign(indexBody, "recipe", "local")),
    /index/,
  );
  await refuses(
    "an index in the scope dev",
    () => put(INDEX, sign(indexBody, "index", "dev")),
    /scope/,
  );

  await t.test("wield setup restores the built-in recipes", async () => {
    assert.equal((await wield.json("setup")).ok, true);
    assertOutput(await agent.run(ID, { query: "a" }), "ran");
  });
});

test("a recipe from WIELD_RECIPES_DIR travels signed in the scope dev", async (t) => {
  const wield = Wield.for(t);
  await wield.bind("test", "http://127.0.0.1:9");
  const jobs = await fakeBridge(wield);
  const result = await wield.json("run", wield.addRecipe(recipe("echo", "/echo")));
  assert.equal(result.unsigned, true);
  assert.deepEqual(jobs[0].signed, signer(wield)(jobs[0].signed.body, "recipe", "dev"));
});
