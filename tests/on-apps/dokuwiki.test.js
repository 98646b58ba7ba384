import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { assertError } from "../support/basics.js";
import { padded, testApp, withoutFresh } from "../support/on-app.js";

const app = {
  loginPath: "/doku.php?do=login",
  loggedOut: { "search-pages": { query: "tomato" }, "read-page": { id: "garden:note03" } },
};

testApp("dokuwiki", app, async ({ t, url, run, read }) => {
  const search = (query) => read("search-pages", { query });

  await t.test("a search gives what the HTML shows", async () => {
    assert.deepEqual(withoutFresh("modified", (await search("pepper")).pages), [
      {
        id: "garden:note21",
        hits: 1,
        excerpt: '====== Salt & pepper corner: "herbs" <draft> ====== Garden note number 21.',
        url: `${url}/doku.php?id=garden:note21`,
      },
    ]);
    assert.match((await search("Kürbis")).pages[0].excerpt, /= Kürbis ernten 🎃 =/);
    assert.deepEqual(await search("note21"), { pages: [], matching_names: ["garden:note21"] });
    assert.deepEqual(await search("nothinghasthis"), { pages: [], matching_names: [] });
  });

  await t.test("all 45 pages are found, also those without an excerpt", async () => {
    const { pages } = await search("number");
    assert.deepEqual(
      pages.map(({ id }) => id).sort(),
      samples().map(({ n }) => `garden:note${padded(n)}`),
    );
    assert.equal(pages.filter(({ excerpt }) => excerpt).length, 15);
  });

  await t.test("XML-RPC gives a page's text with its line breaks", async () => {
    for (const { n, title, body } of samples().filter(({ n }) => [3, 15, 21].includes(n))) {
      assert.deepEqual(await read("read-page", { id: `garden:note${padded(n)}` }), {
        text: `====== ${title} ======\n\n${body}\n`,
        url: `${url}/doku.php?id=garden%3Anote${padded(n)}`,
      });
    }
    assertError(await run("read-page", { id: "none" }), "site_error", /no such page/);
  });

  await t.test("markup in an id is escaped", async () => {
    // The wiki drops such characters from an id, once it has parsed the call.
    assert.match((await read("read-page", { id: "<garden:note03&" })).text, /Gewächshaus lüften/);
  });
});
