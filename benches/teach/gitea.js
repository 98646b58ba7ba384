import { sample, samplesAre, titleHas } from "./judges.js";

const REPO = "/api/v1/repos/alice/garden";

async function holds(app) {
  const pages = [1, 2].map((page) => app.json(`${REPO}/issues?state=all&limit=50&page=${page}`));
  const issues = (await Promise.all(pages)).flat();
  const comments = await app.json(`${REPO}/issues/comments`);
  return [
    ...issues.map(({ title, body, state, labels }) => `${title}|${body}|${state}|${labels.length}`),
    ...comments.map(({ issue_url, body }) => `#${issue_url.split("/").at(-1)}|${body}`),
  ];
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search-issues",
    expects: "the two open issues with compost in their titles",
    start: "/alice/garden/issues",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await person.fill(".issue-list-search [name=q]", query);
      await person.press("Enter");
      await person.sees(`[name=q][value=${query}]`);
    },
    judge: samplesAre(titleHas("compost")),
  },
  {
    name: "create-issue",
    expects: "one new issue with this title and body",
    start: "/alice/garden/issues",
    examples: { title: "Buy bean poles", body: "Twelve of them, from the market" },
    second: { title: "Zaun ölen & streichen", body: "Before the first rain" },
    async show(person, { title, body }) {
      await person.clickOn("a.button", "New Issue");
      await person.fill("#issue_title", title);
      await person.fill("textarea[name=content]", body);
      await person.clickOn("button", "Create Issue");
      await person.sees("#issue-title-display", { text: title });
    },
    change: { holds, adds: ["Zaun ölen & streichen|Before the first rain|open|0"] },
  },
  {
    name: "comment",
    expects: "one new comment, on issue 38",
    start: "/alice/garden/issues",
    examples: { number: "43", comment: "They are in the cellar now" },
    second: { number: "38", comment: "Half of it is done" },
    async show(person, { number, comment }) {
      await person.clickOn("a.issue-title", sample(number).title);
      await person.fill("#comment-form textarea[name=content]", comment);
      await person.clickOn("#comment-button");
      await person.sees(".comment .render-content", { text: comment });
    },
    change: { holds, adds: ["#38|Half of it is done"] },
  },
];
