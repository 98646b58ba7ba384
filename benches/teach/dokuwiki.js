import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { padded } from "../../tests/support/on-app.js";
import { sample, samplesAre, tellsOf, titleHas } from "./judges.js";

async function holds(app) {
  // This list comes from the files. `wiki.getAllPages` lacks a page that nobody has looked at yet.
  const depth = "<struct><member><name>depth</name><value><int>0</int></value></member></struct>";
  const params = ["<string></string>", depth].map((one) => `<param><value>${one}</value></param>`);
  const call = `<methodCall><methodName>dokuwiki.getPagelist</methodName>
    <params>${params.join("")}</params></methodCall>`;
  const options = { method: "POST", headers: { "content-type": "text/xml" }, body: call };
  const list = await app.text("/lib/exe/xmlrpc.php", options);
  const lines = [];
  for (const [, id] of list.matchAll(/<name>id<\/name><value><string>([^<]+)/g)) {
    lines.push(`${id}|${await app.text(`/doku.php?id=${id}&do=export_raw`)}`);
  }
  assert.ok(lines.length > 45, list);
  return lines;
}

async function search(person, text) {
  await person.fill("#qsearch__in", text);
  await person.press("Enter");
  await person.sees(".search-results-form");
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search",
    expects: "the pages note04 and note19",
    start: "/doku.php",
    examples: { query: "tomato" },
    second: { query: "compost" },
    show: (person, { query }) => search(person, query),
    judge: samplesAre(titleHas("compost"), ({ n }) => `note${padded(n)}`),
  },
  {
    name: "read-page",
    expects: "the heading and text of garden:note27",
    start: "/doku.php",
    examples: { page: "garden:note12" },
    second: { page: "garden:note27" },
    async show(person, { page }) {
      await person.clickOn("#dokuwiki__sitetools a", "Sitemap");
      await person.clickOn("a.idx_dir", "garden");
      // The list slides open.
      await person.sees("#index__tree a", { text: "note45" });
      await sleep(1000);
      await person.clickOn(`#index__tree a[data-wiki-id="${page}"]`);
      await person.sees(".pageId", { text: page });
    },
    judge: tellsOf([sample(27).title, sample(27).body], [sample(12).title]),
  },
  {
    name: "create-page",
    expects: "one new page with this name and text",
    start: "/doku.php",
    examples: { page: "beanpoles", text: "Twelve of them, from the market" },
    second: { page: "fence", text: "Zaun ölen & streichen" },
    async show(person, { page, text }) {
      await search(person, page);
      await person.clickOn(".page a.wikilink2", page);
      await person.fill("#wiki__text", text);
      await person.clickOn("#edbtn__save");
      await person.sees(".page p", { text });
    },
    change: { holds, adds: ["fence|Zaun ölen & streichen"] },
  },
];
