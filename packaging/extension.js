// The extension's zip: the files that the program installs, and nothing of any one install.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { withFolder, writeZip } from "./files.js";
import { runHere } from "./programs.js";
import { Problem, ROOT } from "./workspace.js";

/** @param {import("./main.js").Release} release */
export function writeExtension(release) {
  const { version } = release.product;
  const files = withFolder({}, (home) => {
    runHere(release.programs, ["find", "anything"], { ...process.env, WIELD_HOME: home });
    return shippedFiles(path.join(home, "extension"));
  });
  const stated = JSON.parse(files["manifest.json"].bytes.toString()).version;
  // A browser takes only numbers.
  if (stated !== version.replace(/[-+].*/, "")) {
    throw new Problem(`The program's extension is version ${stated}, and Cargo.toml's ${version}.`);
  }
  writeZip(release, `wield-extension-${version}.zip`, files);
}

/**
 * What the repository has no file for, such as trust.json, belongs to that install.
 * @param {string} folder
 */
function shippedFiles(folder) {
  const names = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)))
    .filter((name) => name !== "trust.json" && existsSync(path.join(ROOT, "extension", name)));
  return Object.fromEntries(
    names.map((name) => [
      name.replaceAll(path.sep, "/"),
      { bytes: readFileSync(path.join(folder, name)) },
    ]),
  );
}
