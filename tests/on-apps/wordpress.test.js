import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { padded, testApp } from "../support/on-app.js";

const app = {
  loginPath: "/wp-login.php",
  loggedOut: { "list-posts": {} },
  token: `fetch("/wp-admin/admin-ajax.php?action=rest-nonce").then((answer) => answer.text())`,
};

testApp("wordpress", app, async ({ t, url, read }) => {
  await t.test("a nonce gives all 45 posts, drafts included, from numbered pages", async () => {
    const posts = samples().map(({ n, title, closed }) => ({
      id: 100 + n,
      title,
      status: closed ? "draft" : "publish",
      date: `2024-03-01T12:${padded(n)}:00Z`,
      url: closed ? `${url}/?p=${100 + n}` : `${url}/note-${n}/`,
    }));
    assert.deepEqual(await read("list-posts"), { total: 45, posts: posts.reverse() });
  });

  await t.test("each param narrows the list", async () => {
    const ids = async (params) => (await read("list-posts", params)).posts.map(({ id }) => id);
    assert.deepEqual(await ids({ query: "tomato" }), [137, 124, 115, 107, 101]);
    assert.deepEqual(await ids({ query: "tomato", status: "draft" }), [115]);
    assert.deepEqual(await ids({ query: "桜の苗" }), [141]);
    assert.deepEqual(await read("list-posts", { query: "nothinghasthis" }), {
      total: 0,
      posts: [],
    });
  });
});
