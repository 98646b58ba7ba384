import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { testApp, withoutFresh } from "../support/on-app.js";

testApp(
  "trac",
  { loginPath: "/login", loggedOut: { "list-tickets": {} } },
  async ({ t, url, read }) => {
    const list = async (params) =>
      withoutFresh("created", (await read("list-tickets", params)).tickets);
    const numbers = async (params) => (await list(params)).map(({ number }) => number);

    await t.test("all 45 tickets come from the RSS feed", async () => {
      const expected = samples().map(({ n, title, body }) => ({
        number: n,
        summary: title,
        reporter: "alice",
        description: body,
        url: `${url}/ticket/${n}`,
      }));
      assert.deepEqual(await list({ state: "all" }), expected.reverse());
    });

    await t.test("each param narrows the list", async () => {
      assert.deepEqual(await numbers({ query: "tomato" }), [37, 24, 7, 1]);
      assert.deepEqual(await numbers({ query: "tomato", state: "closed" }), [15]);
      assert.deepEqual(await numbers({ query: "für März" }), [44]);
      assert.deepEqual(await numbers({ mine: true, state: "all" }), [45]);
      assert.deepEqual(await numbers({ limit: 2 }), [44, 43]);
      assert.deepEqual(await numbers({ query: "nothing-has-this" }), []);
    });
  },
);
