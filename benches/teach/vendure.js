import { sample, samplesAre, tellsOf, titleHas } from "./judges.js";

async function holds(app) {
  const query = "{ products { items { id name slug description enabled } } }";
  const { data } = await app.json("/admin-api", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query }),
  });
  return data.products.items.map(({ id, name, slug, description, enabled }) =>
    [id, name, slug, description.replace(/<\/?p>/g, ""), enabled].join("|"),
  );
}

const NAME = "vdr-product-detail2 input#name, vdr-product-detail input#name";

async function open(person, id) {
  await person.clickOn(`vdr-data-table-2 a[href$="/products/${id}"]`);
  await person.sees(NAME, { text: sample(id).title });
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search-products",
    expects: "the two products with compost in their names",
    start: "/admin/catalog/products",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await person.sees("vdr-data-table-2 tbody tr:nth-of-type(10)");
      await person.clickOn(".toggle-search-filter-row");
      await person.fill("input[placeholder^=Search]", query);
      await person.sees("vdr-data-table-2 tbody tr:nth-of-type(5):last-of-type");
      await person.sees("vdr-data-table-2 a", { text: sample(7).title });
    },
    judge: samplesAre(titleHas("compost")),
  },
  {
    name: "show-product",
    expects: "the name and description of product 27",
    start: "/admin/catalog/products?perPage=50",
    examples: { id: "38" },
    second: { id: "27" },
    show: (person, { id }) => open(person, id),
    judge: tellsOf([sample(27).title, sample(27).body], [sample(38).title]),
  },
  {
    name: "rename-product",
    expects: "product 39 has the new name, and keeps its slug and description",
    start: "/admin/catalog/products?perPage=50",
    examples: { id: "43", name: "Store the dahlias" },
    second: { id: "39", name: "Lavendel bündeln" },
    async show(person, { id, name }) {
      await open(person, id);
      await person.fill(NAME, name);
      await person.clickOn("vdr-action-bar button", "Update");
      await person.sees("vdr-notification", { text: "Updated" });
    },
    change: {
      holds,
      adds: [`39|Lavendel bündeln|note-39|${sample(39).body}|true`],
      removes: [`39|${sample(39).title}|note-39|${sample(39).body}|true`],
    },
  },
];
