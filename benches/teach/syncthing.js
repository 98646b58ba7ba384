import { setTimeout as sleep } from "node:timers/promises";
import { rowsAre } from "./judges.js";

const IGNORED = { garden: ["*.bak", "drafts"], shed: ["*.iso", "old tools", "thumbs.db"] };

async function call(app, path, method = "GET", body = undefined) {
  const [, name, token] = /(CSRF-Token-\w+)=([^;]+)/.exec(await app.evaluate("document.cookie"));
  const options = { method, headers: { [`X-${name}`]: token }, body: JSON.stringify(body) };
  return JSON.parse((await app.text(`/rest${path}`, options)) || "null");
}

async function addShed(app) {
  const { path } = await call(app, "/config/folders/garden");
  await call(app, "/config/folders", "POST", { id: "shed", label: "Shed", path: `${path}-shed` });
  for (const [id, ignore] of Object.entries(IGNORED)) {
    await call(app, `/db/ignores?folder=${id}`, "POST", { ignore });
  }
}

async function holds(app) {
  const { folders, devices, options, gui } = await call(app, "/config");
  return [
    ...folders.flatMap(({ label, ...rest }) => [`${rest.id}|${label}`, JSON.stringify(rest)]),
    JSON.stringify({ devices, options, gui }),
  ];
}

async function edit(person, folder) {
  const panel = `#folders .panel:has([data-original-title="${folder}"])`;
  // The list is drawn again as its folders' states come in.
  await person.sees("#folders .panel-heading", { text: "Unshared" });
  await sleep(1000);
  await person.clickOn(`${panel} .panel-heading`);
  await person.clickOn(`${panel} button`, "Edit");
}

/** @type {import("./judges.js").Task[]} */
export default [
  {
    name: "ignore-patterns",
    expects: "the three patterns of the folder shed",
    start: "/",
    examples: { folder: "garden" },
    second: { folder: "shed" },
    prepare: addShed,
    async show(person, { folder }) {
      await edit(person, folder);
      await person.clickOn("#editFolder .nav a", "Ignore Patterns");
      await person.sees("#editFolder textarea", { text: IGNORED[folder][0] });
    },
    judge: rowsAre(IGNORED.shed, IGNORED.garden),
  },
  {
    name: "rename-folder",
    expects: "the folder attic has the new label, and all else is as it was",
    start: "/",
    examples: { folder: "garden", label: "Vegetable patch" },
    second: { folder: "attic", label: "Speicher & Keller" },
    async show(person, { folder, label }) {
      await edit(person, folder);
      await person.fill("#folderLabel", label);
      await person.clickOn("#editFolder button", "Save");
      await person.sees("body:not(.modal-open) #folders .panel-heading", { text: label });
    },
    change: { holds, adds: ["attic|Speicher & Keller"], removes: ["attic|Dachböden"] },
  },
];
