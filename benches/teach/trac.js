import { sample, samplesAre, tellsOf, titleHas } from "./judges.js";

async function holds(app) {
  const columns = "col=id&col=summary&col=description&col=status";
  const table = await app.text(`/query?status=!none&max=0&format=tab&${columns}`);
  return table.split("\r\n").map((line) => line.split("\t").slice(1).join("|"));
}

async function search(person, text) {
  await person.fill("#proj-search", text);
  await person.press("Enter");
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search",
    expects: "the two tickets with compost in their summaries",
    start: "/wiki",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await search(person, query);
      await person.sees("#results");
    },
    judge: samplesAre(titleHas("compost")),
  },
  {
    name: "show-ticket",
    expects: "the summary and description of ticket 27",
    start: "/report/1",
    examples: { number: "12" },
    second: { number: "27" },
    async show(person, { number }) {
      await person.clickOn("td.ticket a", `#${number}`);
      await person.sees("#ticket");
    },
    judge: tellsOf([sample(27).title, sample(27).body], [sample(12).title]),
  },
  {
    name: "create-ticket",
    expects: "one new ticket with this summary and description",
    start: "/wiki",
    examples: { summary: "Buy bean poles", description: "Twelve of them, from the market" },
    second: { summary: "Zaun ölen & streichen", description: "Before the first rain" },
    async show(person, { summary, description }) {
      await person.clickOn('#mainnav a[href$="/newticket"]');
      await person.fill("#field-summary", summary);
      await person.fill("#field-description", description);
      await person.clickOn("[name=submit]");
      await person.sees("#ticket .trac-id", { text: "#4" });
    },
    change: { holds, adds: ["Zaun ölen & streichen|Before the first rain|new"] },
  },
];
