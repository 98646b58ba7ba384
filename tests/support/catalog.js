// The built-in recipes, and docs/catalog.md as they give it. scripts/catalog writes the page.

import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { ROOT } from "./basics.js";

export const PAGE = path.join(ROOT, "docs/catalog.md");

const KINDS = {
  live: "It ran against the real software, in the version named",
  recorded:
    "The tests replay it against real recordings of the site, which may cover only some of its fields. The date is that of the oldest, and the site may have changed since",
  documented:
    "It was written from documentation or source code, and the tests run it on made-up answers, or only in part on a recording",
};

/** Each with its `file` below `recipes/`, sorted by id. */
export function builtInRecipes() {
  const folder = path.join(ROOT, "recipes");
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".json"));
  const recipes = files.map((file) => ({
    ...JSON.parse(readFileSync(path.join(folder, file))),
    file,
  }));
  return recipes.sort((one, other) => (one.id < other.id ? -1 : 1));
}

export function bySite(recipes) {
  const sites = new Map();
  for (const one of recipes) sites.set(one.site.id, [...(sites.get(one.site.id) ?? []), one]);
  return sites;
}

const escaped = (text) => text.replace(/[\\`*_[\]<>|&~]/g, "\\$&").replace(/\s+/g, " ");
const row = (cells) => `| ${cells.join(" | ")} |\n`;
const table = (head, rows) =>
  row(head) + `|${"---|".repeat(head.length)}\n` + rows.map(row).join("");

function evidenceOf({ evidence: { kind = "none", version, date } = {} }) {
  return (version ?? date) ? `${kind} (${escaped(version ?? date)})` : kind;
}

function section([id, recipes]) {
  const { name, instance } = recipes[0].site;
  const ids = new Set([id, ...recipes.flatMap(({ site }) => site.compatible ?? [])]);
  const commands = [...ids].map((each) => `\`wield site add ${each} URL\``).join(" or ");
  const rows = recipes.map((one) => [
    `[\`${one.id}\`](../recipes/${one.file})`,
    escaped(one.task),
    one.effect,
    one.requires_login ? "yes" : "no",
    evidenceOf(one),
  ]);
  const binding = instance ? `Bind yours with ${commands}.\n\n` : "";
  return `\n### ${escaped(name)}\n\n${binding}${table(["Recipe", "Task", "Effect", "Login", "Evidence"], rows)}`;
}

export function catalogPage(recipes) {
  const count = (holds) => recipes.filter(holds).length;
  const [apps, sites] = [true, false].map((isApp) =>
    bySite(recipes.filter(({ site }) => Boolean(site.instance) === isApp)),
  );
  const kinds = Object.entries(KINDS).map(([kind, meaning]) => [
    `\`${kind}\``,
    count(({ evidence }) => evidence?.kind === kind),
    meaning,
  ]);
  const writes = count(({ effect }) => effect === "write");
  return `<!-- Written by scripts/catalog from the files in recipes/. -->

# The built-in catalog

${recipes.length} recipes for ${apps.size + sites.size} sites: ${recipes.length - writes} reads and ${writes} writes. ${count((one) => one.requires_login)} of all need a login.
${apps.size} of the sites are software that people host themselves.

${table(["Evidence", "Recipes", "Meaning"], kinds)}
Only \`live\` means that a recipe has run against the real thing.
[\`wield dev check\`](dev-run.md#checking-many-recipes) runs the public sites' reads from your computer.

## Self-hosted software
${[...apps].map(section).join("")}
## Public sites
${[...sites].map(section).join("")}`;
}
