import { rowsAre, sample, tellsOf } from "./judges.js";

// Else it opens where the last task left off.
const FRESH = "/lab?reset";
const TOOLS = ["rake.md", "spade.md", "trowel.md"];

async function holds(app) {
  const lines = [];
  for (const folder of ["", "notes"]) {
    const { content } = await app.json(`/api/contents/${folder}`);
    lines.push(...content.map(({ path, size }) => `${path}|${size}`));
  }
  return lines;
}

async function addTools(app) {
  const headers = { "x-xsrftoken": /_xsrf=([^;]+)/.exec(await app.evaluate("document.cookie"))[1] };
  const put = (path, model) =>
    app.text(`/api/contents/${path}`, { method: "PUT", headers, body: JSON.stringify(model) });
  await put("tools", { type: "directory" });
  for (const name of TOOLS)
    await put(`tools/${name}`, { type: "file", format: "text", content: "" });
}

const ITEM = ".jp-DirListing-itemText";

async function open(person, name) {
  await person.sees("body:not(:has(#jupyterlab-splash)) .jp-Launcher");
  await person.clickOn(ITEM, name, { times: 2 });
}

const sized = (name, n) => `notes/${name}|${Buffer.byteLength(`# ${sample(n).title}\n`)}`;

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "list-folder",
    expects: "the three files in tools",
    start: FRESH,
    examples: { folder: "notes" },
    second: { folder: "tools" },
    prepare: addTools,
    async show(person, { folder }) {
      await open(person, folder);
      await person.sees(ITEM, { text: ".md" });
    },
    judge: rowsAre(TOOLS, ["note-01.md"]),
  },
  {
    name: "read-file",
    expects: "the text of notes/note-27.md",
    start: FRESH,
    examples: { file: "note-12.md" },
    second: { file: "note-27.md" },
    async show(person, { file }) {
      await open(person, "notes");
      await open(person, file);
      await person.sees(".cm-line", { text: "# " });
    },
    judge: tellsOf([sample(27).title], [sample(12).title]),
  },
  {
    name: "rename-file",
    expects: "notes/note-06.md has the new name",
    start: FRESH,
    examples: { file: "note-02.md", name: "hose.md" },
    second: { file: "note-06.md", name: "apple tree.md" },
    async show(person, { file, name }) {
      await open(person, "notes");
      await person.clickOn(ITEM, file, { button: "right" });
      await person.clickOn(".lm-Menu-itemLabel", "Rename");
      await person.sees(".jp-DirListing-editor");
      await person.replace(name);
      await person.press("Enter");
      await person.sees(`.jp-DirListing-item[title*="${name}"]`);
    },
    change: { holds, adds: [sized("apple tree.md", 6)], removes: [sized("note-06.md", 6)] },
  },
];
