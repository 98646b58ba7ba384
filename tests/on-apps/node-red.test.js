import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { assertError } from "../support/basics.js";
import { testApp } from "../support/on-app.js";

const KEY = "auth-tokens-red";
const app = {
  loginPath: "",
  loggedOut: { "search-nodes": {} },
  token: `JSON.parse(localStorage["${KEY}"]).access_token`,
};

testApp("node-red", app, async ({ t, url, run, read, inPage }) => {
  await t.test("the token inside a stored object gives all 45 nodes", async () => {
    const nodes = samples().map(({ n, title }) => ({
      id: `note${n}`,
      type: "comment",
      name: title,
      flow: "Garden",
      disabled: false,
      url: `${url}/#node/note${n}`,
    }));
    assert.deepEqual(await read("search-nodes"), { nodes });
  });

  await t.test("a query matches names and descriptions in any case", async () => {
    const ids = async (query) => (await read("search-nodes", { query })).nodes.map(({ id }) => id);
    assert.deepEqual(await ids("äPFEL"), ["note13"]);
    assert.deepEqual(await ids("number 21."), ["note21"]);
    assert.deepEqual(await ids("nothing has this"), []);
  });

  await t.test("a token that has run out gives login_required", async () => {
    await inPage(`localStorage["${KEY}"] = '{"access_token": "has-run-out"}'`);
    assertError(await run("search-nodes"), "login_required");
  });
});
