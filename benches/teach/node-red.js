import { samplesAre, titleHas } from "./judges.js";

async function holds(app) {
  const token = await app.evaluate(`JSON.parse(Object.entries(localStorage)
    .find(([key]) => key.startsWith("auth-tokens"))[1]).access_token`);
  const nodes = await app.json("/flows", { headers: { authorization: `Bearer ${token}` } });
  return nodes.map(({ id, type, label, name, info }) => [id, type, label ?? name, info].join("|"));
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    // The editor searches what it loaded at the start, so no request carries the query.
    name: "search-nodes",
    expects: "the two nodes with compost in their names",
    start: "/",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await person.clickOn("#red-ui-header-button-sidemenu");
      await person.clickOn("#menu-item-search");
      await person.fill("#red-ui-search input", query);
      await person.sees(".red-ui-search-result", { text: query });
    },
    judge: samplesAre(titleHas("compost")),
  },
  {
    name: "rename-flow",
    expects: "the flow has the new name and is deployed, with all its nodes",
    start: "/",
    examples: { name: "Vegetable patch" },
    second: { name: "Gemüse & Obst" },
    async show(person, { name }) {
      await person.clickOn("#red-ui-tab-garden a", "", { times: 2 });
      await person.fill("#node-input-name", name);
      await person.clickOn("#node-dialog-ok");
      await person.clickOn("#red-ui-header-button-deploy:not(.disabled)");
      await person.sees(".red-ui-notification", { text: "Successfully deployed" });
    },
    change: {
      holds,
      adds: ["garden|tab|Gemüse & Obst|"],
      removes: ["garden|tab|Vegetable patch|"],
    },
  },
];
