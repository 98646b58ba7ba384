// The built programs that go into the packages, one for each platform.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { withFolder } from "./files.js";
import { Problem, ROOT, run } from "./workspace.js";

/** @import { Entry } from "./files.js" */
/** @import { Product } from "./workspace.js" */
/** @typedef {(typeof PLATFORMS)[number] & { entry: Entry }} Program */

/** `os` and `cpu` are Node.js's names. */
export const PLATFORMS = [
  { os: "linux", cpu: "x64", target: "x86_64-unknown-linux-gnu" },
  { os: "linux", cpu: "arm64", target: "aarch64-unknown-linux-gnu" },
  { os: "darwin", cpu: "arm64", target: "aarch64-apple-darwin" },
  { os: "darwin", cpu: "x64", target: "x86_64-apple-darwin" },
  { os: "win32", cpu: "x64", target: "x86_64-pc-windows-msvc" },
].map((platform) => ({
  ...platform,
  name: `${platform.os}-${platform.cpu}`,
  file: platform.os === "win32" ? "wield.exe" : "wield",
}));

const THIS_MACHINE = `${process.platform}-${process.arch}`;

/**
 * @param {Product} product
 * @param {string} [folder] Holds a folder for each platform. Without it, Cargo's build is taken.
 * @returns {Program[]}
 */
export function findPrograms({ version }, folder) {
  const built = process.env.BIN_DIR ?? path.join(ROOT, "target/release");
  const wanted = PLATFORMS.filter(({ name }) => folder || name === THIS_MACHINE);
  const programs = wanted.flatMap((platform) => {
    const file = path.join(folder ? path.join(folder, platform.name) : built, platform.file);
    if (!existsSync(file)) return [];
    return [{ ...platform, entry: { bytes: readFileSync(file), isExecutable: true } }];
  });
  if (programs.length === 0) {
    const names = PLATFORMS.map(({ name }) => name).join(", ");
    throw new Problem(`${folder ?? built} holds no program for any of ${names}.`);
  }
  if (programs.some(({ name }) => name === THIS_MACHINE)) {
    const said = runHere(programs, ["--version"]).trim();
    if (said !== `wield ${version}`) {
      throw new Problem(`The program is "${said}", but Cargo.toml says ${version}. Build it anew.`);
    }
  }
  return programs;
}

/**
 * Runs a copy, since a downloaded program may have lost its executable bit.
 * @param {Program[]} programs
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function runHere(programs, args, env) {
  const program = programs.find(({ name }) => name === THIS_MACHINE);
  if (!program) throw new Problem(`This needs a program that runs here, on ${THIS_MACHINE}.`);
  const { file, entry } = program;
  return withFolder({ [file]: entry }, (folder) => run(path.join(folder, file), args, env));
}
