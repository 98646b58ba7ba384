// The docs' links, and the commands and flags that they name.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT } from "./support/basics.js";
import { Wield } from "./support/wield.js";

const read = (file) => readFileSync(path.resolve(ROOT, file), "utf8");
const DOCS = readdirSync(path.join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "skills/wield/SKILL.md", ...DOCS.map((name) => `docs/${name}`)];
const BLOCK = /^ *```(.*)\n([^]*?)^ *```$/gm;
const all = (text, pattern, group = 1) => [...text.matchAll(pattern)].map((match) => match[group]);

/** As GitHub makes them. */
function anchors(text) {
  const headings = all(text.replace(BLOCK, ""), /^#+ (.*)/gm);
  return headings.map((it) =>
    it
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test("each relative link leads to a file and a heading, and each page is linked", () => {
  const [broken, linked] = [[], new Set()];
  for (const page of PAGES) {
    const prose = read(page)
      .replace(BLOCK, "")
      .replace(/(`+).+?\1/g, "");
    const links = all(prose, /(?:\]\(|src="|srcset=")([^)"\s]+)/g);
    for (const link of links.filter((it) => !/^[a-z]+:/.test(it))) {
      const [file, anchor] = link.split("#");
      const target = file ? path.join(path.dirname(page), file) : page;
      if (file) linked.add(target);
      const exists = existsSync(path.join(ROOT, target));
      if (!exists || (anchor && !anchors(read(target)).includes(anchor)))
        broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
  assert.deepEqual(
    DOCS.filter((name) => !linked.has(`docs/${name}`)),
    [],
  );
});

test("each command and flag that a page names is in the help", async (t) => {
  const [wield, helps, unknown] = [Wield.for(t), new Map(), []];
  const helpOf = async (words) => {
    const key = words.join(" ");
    if (!helps.has(key)) helps.set(key, (await wield.cli("help", ...words)).stdout);
    return helps.get(key);
  };
  for (const page of PAGES) {
    const text = read(page);
    const scripts = [...text.matchAll(BLOCK)].filter(([, kind]) => kind === "sh");
    const commands = [
      ...all(text.replace(BLOCK, ""), /`wield\s([^`]+)`/g),
      ...scripts.flatMap(([, , script]) => all(script, /^wield ([^#\n]+)/gm)),
    ];
    for (const command of commands) {
      const [words, names] = [command.trim().split(/\s+/), []];
      while (/^Commands:/m.test(await helpOf(names)) && /^[a-z][a-z-]*$/.test(words[0] ?? "")) {
        names.push(words.shift());
      }
      const help = await helpOf(names);
      const flags = all(command.split(" -- ")[0], /(--[a-z][a-z-]*)/g);
      const isListed = (flag) => new RegExp(`${flag}(?![a-z-])`).test(help);
      if (!help || !flags.every(isListed)) unknown.push(`${page}: wield ${command}`);
    }
  }
  assert.ok(helps.size > 40);
  assert.deepEqual(unknown, []);
});
