// A seed shop with a search and a wish list, for showing Wield a task.

import { html } from "./site.js";

const KINDS = ["tomato", "basil"].flatMap((plant) =>
  ["Early", "Giant", "Sweet"].map((kind) => `${kind} ${plant}`),
);
export const SEEDS = KINDS.map((name, at) => ({
  id: 4100 + at,
  name,
  price: 2.5 + at,
  stock: 7 * at,
}));

const PAGE = `<!doctype html><title>Seeds</title><link rel=icon href=data:,>
  <form id=find><input name=q></form><form id=wish><input name=text></form><ul></ul>
  <script>
    const list = (names) => document.querySelector("ul").replaceChildren(
      ...names.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
    document.forms.find.onsubmit = async (event) => {
      event.preventDefault();
      const answer = await fetch("/api/seeds?q=" + encodeURIComponent(event.target.q.value));
      list((await answer.json()).seeds.map(({ name }) => name));
    };
    document.forms.wish.onsubmit = async (event) => {
      event.preventDefault();
      const body = JSON.stringify({ text: event.target.text.value });
      const headers = { "content-type": "application/json" };
      list([(await (await fetch("/api/wishes", { method: "POST", headers, body })).json()).text]);
    };
  </script>`;

export const SEED_ROUTES = {
  "/": (_, response) => html(response, PAGE),
  "/api/seeds": ({ query }) => ({
    seeds: SEEDS.filter(({ name }) => name.includes(query.get("q"))),
  }),
  "/api/wishes": ({ body }) => ({ id: 9001, ...JSON.parse(body), state: "open" }),
};
