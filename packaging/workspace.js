// What Cargo.toml says about Wield. No package states a version of its own.

import { spawnSync } from "node:child_process";
import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "..");

/** A failure whose message says all that there is to say. */
export class Problem extends Error {}

/**
 * @typedef {object} Product
 * @property {string} version
 * @property {string} description
 * @property {string} license
 * @property {string[]} keywords
 * @property {string[]} names Those that the program answers to.
 * @property {string[]} crates
 */
/**
 * @typedef {object} Crate As `cargo metadata` describes it.
 * @property {string} name
 * @property {string} version
 * @property {string} description
 * @property {string} license
 * @property {string[]} keywords
 * @property {string | null} source
 * @property {string} manifest_path
 * @property {{ name: string, kind: string[] }[]} targets
 */

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(program, args, env) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd: ROOT,
    env,
    encoding: "utf8",
    maxBuffer: 64 << 20,
  });
  if (status === 0) return stdout;
  throw new Problem(`${program} ${args.join(" ")} failed:\n${error?.message ?? stderr + stdout}`);
}

/**
 * @param {string[]} flags
 * @returns {Crate[]}
 */
export function readCrates(...flags) {
  return JSON.parse(run("cargo", ["metadata", "--locked", "--format-version=1", ...flags]))
    .packages;
}

/** @returns {Product} */
export function readProduct() {
  const crates = readCrates("--no-deps");
  const wield = /** @type {Crate} */ (crates.find(({ name }) => name === "wield"));
  const { version, description, license, keywords, targets } = wield;
  const names = targets.filter(({ kind }) => kind.includes("bin")).map(({ name }) => name);
  return { version, description, license, keywords, names, crates: crates.map(({ name }) => name) };
}
