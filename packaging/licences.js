// The licence files that go with a program. Those of its libraries ask to be passed on.

import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { fromRepository, text } from "./files.js";
import { readCrates, run } from "./workspace.js";

/** @import { Program } from "./programs.js" */

/** @type {Map<string, string>} */
const noticesByTargets = new Map();

export function ownLicences() {
  return {
    "LICENSE-APACHE": fromRepository("LICENSE-APACHE"),
    "LICENSE-MIT": fromRepository("LICENSE-MIT"),
  };
}

/** @param {Program[]} programs */
export function licencesOf(...programs) {
  const targets = programs.map(({ target }) => target);
  const notices = noticesByTargets.get(targets.join()) ?? noticesFor(targets);
  noticesByTargets.set(targets.join(), notices);
  return { ...ownLicences(), "THIRD-PARTY-LICENSES": text(notices) };
}

/**
 * Each text once, under the libraries that carry it.
 * @param {string[]} targets
 */
function noticesFor(targets) {
  const tree = ["tree", "--locked", "--workspace", "--edges=normal,no-proc-macro", "--prefix=none"];
  const lines = run("cargo", [...tree, ...targets.map((target) => `--target=${target}`)]);
  const linked = new Set(lines.split("\n").map((line) => line.split(" ", 2).join(" ")));
  /** @type {Map<string, string[]>} */
  const carriers = new Map();
  for (const crate of readCrates(...targets.map((target) => `--filter-platform=${target}`))) {
    if (!crate.source || !linked.has(`${crate.name} v${crate.version}`)) continue;
    const texts = licenceTexts(path.dirname(crate.manifest_path));
    if (texts.length === 0) texts.push("These name their licence, and carry no text of it.");
    const label = `${crate.name} ${crate.version} (${crate.license})`;
    for (const one of texts) carriers.set(one, [...(carriers.get(one) ?? []), label]);
  }
  const sections = [...carriers].map(([one, labels]) => `${labels.join("\n")}\n\n${one}\n`);
  const start = "Wield is built with these libraries. Their source code is on crates.io.\n";
  return [start, ...sections].join(`\n${"=".repeat(80)}\n`);
}

/** @param {string} folder */
function licenceTexts(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((file) => file.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(file.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => readFileSync(path.join(folder, name), "utf8").trim());
}
