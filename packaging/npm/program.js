// Finds the program in this machine's package, and sees to it that it can be started.

import fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";

const require = createRequire(import.meta.url);

export function findProgram() {
  /** @type {{ name: string, version: string, optionalDependencies: Record<string, string> }} */
  const { name, version, optionalDependencies } = JSON.parse(
    fs.readFileSync(new URL("package.json", import.meta.url), "utf8"),
  );
  const platform = `${process.platform}-${process.arch}`;
  const built = Object.keys(optionalDependencies).map((one) => one.slice(name.length + 1));
  const otherWay = "Build Wield from its source code instead.";
  if (!built.includes(platform)) {
    throw new Error(`There is no program for ${platform}, only ${built.join(", ")}. ${otherWay}`);
  }
  const wanted = `${name}-${platform}`;
  try {
    return require.resolve(`${wanted}/${process.platform === "win32" ? "wield.exe" : "wield"}`);
  } catch {
    if (lacksGlibc()) throw new Error(`The program needs glibc, unlike this Linux. ${otherWay}`);
    throw new Error(
      `The package ${wanted}@${version}, which holds the program, is missing. npm leaves it out ` +
        `under --omit=optional, or when its download fails. Install ${name} again with ` +
        "--include=optional. If npx started it, first delete the folder _npx in npm's cache, " +
        "which `npm config get cache` names.",
    );
  }
}

function lacksGlibc() {
  if (process.platform !== "linux") return false;
  const report = /** @type {{ header: object }} */ (process.report.getReport());
  return !("glibcVersionRuntime" in report.header);
}

/**
 * Some installers drop the executable bit. Where it cannot be put back, a private copy runs.
 * @param {string} file
 * @returns {{ file: string, remove: () => void }}
 */
export function runnable(file) {
  if (isExecutable(file) || makeExecutable(file)) return { file, remove: () => {} };
  let folder = "";
  const remove = () => void (folder && fs.rmSync(folder, { recursive: true, force: true }));
  try {
    folder = fs.mkdtempSync(path.join(tmpdir(), "wield-mcp-"));
    const copy = path.join(folder, path.basename(file));
    fs.copyFileSync(file, copy);
    if (makeExecutable(copy)) return { file: copy, remove };
  } catch {
    // The advice is the same whatever the cause.
  }
  remove();
  throw new Error(
    `${file} is not executable, and no copy of it can run in ${tmpdir()}. Have its owner run ` +
      "`chmod +x` on it, or set TMPDIR to a folder that allows programs.",
  );
}

/** @param {string} file */
function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} file */
function makeExecutable(file) {
  try {
    fs.chmodSync(file, 0o755);
    // A disk may be mounted to run nothing.
    return isExecutable(file);
  } catch {
    return false;
  }
}
