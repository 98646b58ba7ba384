import { padded } from "../../tests/support/on-app.js";
import { sample, samplesAre, tellsOf, titleHas } from "./judges.js";

async function holds(app) {
  const all = "generator=allpages&gaplimit=50&prop=revisions&rvprop=content&formatversion=2";
  const { query } = await app.json(`/api.php?action=query&format=json&${all}`);
  return query.pages.map(({ title, revisions }) => `${title}|${revisions[0].content}`);
}

async function search(person, text) {
  await person.fill("#searchInput", text);
  await person.clickOn("#searchButton");
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search",
    expects: "the pages Note 04 and Note 19",
    start: "/index.php",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await search(person, query);
      await person.sees(".mw-search-results");
    },
    judge: samplesAre(titleHas("compost"), ({ n }) => `Note ${padded(n)}`),
  },
  {
    name: "read-page",
    expects: "the text of the page Note 27",
    start: "/index.php",
    examples: { title: "Note 12" },
    second: { title: "Note 27" },
    async show(person, { title }) {
      await search(person, title);
      await person.sees("#firstHeading", { text: title });
    },
    judge: tellsOf([sample(27).title], [sample(12).title]),
  },
  {
    name: "create-page",
    expects: "one new page with this title and text",
    start: "/index.php",
    examples: { title: "Bean poles", text: "Twelve of them, from the market" },
    second: { title: "North fence", text: "Zaun ölen & streichen" },
    async show(person, { title, text }) {
      await search(person, title);
      await person.clickOn(".mw-search-createlink a.new");
      await person.fill("#wpTextbox1", text);
      await person.clickOn("#wpSave");
      await person.sees(".mw-parser-output", { text });
    },
    change: { holds, adds: ["North fence|Zaun ölen & streichen"] },
  },
];
