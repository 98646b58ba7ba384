import { samplesAre, titleHas } from "./judges.js";

async function holds(app) {
  const headers = { "x-wp-nonce": await app.text("/wp-admin/admin-ajax.php?action=rest-nonce") };
  const all = "status=any&per_page=100&context=edit";
  const posts = await app.json(`/wp-json/wp/v2/posts?${all}`, { headers });
  const words = (content) => content.raw.replace(/<[^>]*>/g, "").trim();
  return posts.map(({ title, content, status }) => `${title.raw}|${words(content)}|${status}`);
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "search-posts",
    expects: "the two posts with compost in their titles",
    start: "/wp-admin/edit.php",
    examples: { query: "tomato" },
    second: { query: "compost" },
    async show(person, { query }) {
      await person.fill("#post-search-input", query);
      await person.clickOn("#search-submit");
      await person.sees(".subtitle", { text: query });
    },
    judge: samplesAre(titleHas("compost")),
  },
  {
    name: "posts-in-category",
    expects: "the 15 posts in the category idea",
    start: "/wp-admin/edit.php",
    examples: { category: "chore" },
    second: { category: "idea" },
    async show(person, { category }) {
      await person.clickOn("td.categories a", category);
      await person.sees(".displaying-num", { text: "15 items" });
    },
    judge: samplesAre(({ label }) => label === "idea"),
  },
  {
    name: "read-category",
    expects: "the 12 published posts in the category idea, on two pages",
    start: "/",
    examples: { category: "chore" },
    second: { category: "idea" },
    async show(person, { category }) {
      await person.clickOn("a[rel~=category]", category);
      await person.sees("h1.page-title", { text: category });
    },
    judge: samplesAre(({ label, closed }) => label === "idea" && !closed),
  },
  {
    name: "quick-draft",
    expects: "one new draft with this title and content",
    start: "/wp-admin/",
    examples: { title: "Buy bean poles", content: "Twelve of them, from the market" },
    second: { title: "Zaun ölen", content: "Before the first rain" },
    async show(person, { title, content }) {
      await person.fill("#quick-press #title", title);
      await person.fill("#quick-press #content", content);
      await person.clickOn("#save-post");
      await person.sees(".draft-title", { text: title });
    },
    change: { holds, adds: ["Zaun ölen|Before the first rain|draft"] },
  },
];
