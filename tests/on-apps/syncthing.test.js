import assert from "node:assert/strict";
import { samples } from "../support/apps.js";
import { assertError } from "../support/basics.js";
import { padded, testApp, withoutFresh } from "../support/on-app.js";

const app = {
  loginPath: "",
  loggedOut: { "folder-status": {}, "list-files": { folder: "garden" } },
  token: `document.cookie.match(/CSRF-Token-\\w+=([^;]+)/)[1]`,
};

testApp("syncthing", app, async ({ t, run, read, inPage }) => {
  const files = samples().map(({ n, title }) => ({
    name: `${padded(n)} ${title}.txt`,
    is_directory: false,
    bytes: Buffer.byteLength(`${title}\n`),
  }));

  await t.test("a cookie and a header named after the device give all 45 files", async () => {
    const output = await read("list-files", { folder: "garden" });
    assert.deepEqual(withoutFresh("modified", output.files), files);
    assert.deepEqual(await read("list-files", { folder: "garden", path: "none" }), { files: [] });
  });

  await t.test("each folder has its state", async () => {
    const { total, folders } = await read("folder-status");
    const quiet = { needed_items: 0, needed_bytes: 0, failed_items: 0, error: null };
    const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
    assert.equal(total, 2);
    assert.deepEqual(
      folders.map((folder) => ({ ...folder, path: folder.path.split("/").at(-1) })),
      [
        {
          id: "attic",
          label: "Dachböden",
          path: "attic",
          state: "paused",
          files: 0,
          bytes: 0,
          ...quiet,
        },
        {
          id: "garden",
          label: "Garden",
          path: "garden",
          state: "idle",
          files: 45,
          bytes,
          ...quiet,
        },
      ],
    );
  });

  await t.test("an unknown folder gives the site's own words", async () => {
    assertError(await run("list-files", { folder: "none" }), "site_error", /no such folder/);
  });

  await t.test("a CSRF cookie that has run out is renewed", async () => {
    await inPage(`document.cookie = document.cookie.match(/CSRF-Token-\\w+/)[0] + "=run-out"`);
    assert.equal((await read("folder-status")).total, 2);
  });
});
