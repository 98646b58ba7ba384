import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { assertError } from "../support/basics.js";
import { padded, testApp, withoutFresh } from "../support/on-app.js";

const app = {
  loginPath: "/index.php?title=Special:UserLogin",
  loggedOut: { "list-pages": {}, "search-pages": { query: "tomato" } },
};

testApp("mediawiki", app, async ({ t, url, run, read }) => {
  const link = (n) => `${url}/index.php?title=Note_${padded(n)}`;

  await t.test("all 45 pages come from XML, by a cursor", async () => {
    const pages = samples().map(({ n }) => ({
      id: n + 1,
      title: `Note ${padded(n)}`,
      url: link(n),
    }));
    assert.deepEqual(await read("list-pages", { prefix: "Note" }), { pages });
    assert.equal((await read("list-pages")).pages[0].title, "Main Page");
    assert.deepEqual(await read("list-pages", { prefix: "None" }), { pages: [] });
  });

  await t.test("a failure with status 200 gives the site's own words", async () => {
    assertError(await run("list-pages", { prefix: "<" }), "site_error", /Bad title/);
  });

  await t.test("a search gives excerpts as plain text", async () => {
    for (const [query, n, excerpt] of [
      ["pepper", 21, 'Salt & pepper corner: "herbs" <draft>'],
      ["Kürbis", 26, "Kürbis ernten 🎃"],
    ]) {
      const { pages } = await read("search-pages", { query });
      assert.deepEqual(withoutFresh("edited", pages), [
        { title: `Note ${n}`, excerpt, url: link(n) },
      ]);
    }
    const { total, pages } = await read("search-pages", { query: "tomato", limit: 2 });
    assert.deepEqual([total, pages.length], [5, 2]);
    assert.deepEqual(await read("search-pages", { query: "nothinghasthis" }), {
      total: 0,
      pages: [],
    });
  });
});
