// Writes a set of files as a folder, a tarball or a zip. The same files give the same archive.

import { zipSync } from "fflate";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { create as createTar } from "tar";
import { ROOT } from "./workspace.js";

/** @import { Release } from "./main.js" */
/** @typedef {{ bytes: Uint8Array, isExecutable?: boolean }} Entry */
/** @typedef {Record<string, Entry>} Files By their paths, with forward slashes. */

/** @param {string} name A path in the repository. */
export const fromRepository = (name) => ({ bytes: fs.readFileSync(path.join(ROOT, name)) });
/** @param {string} content */
export const text = (content) => ({ bytes: Buffer.from(content) });
/** @param {unknown} value */
export const json = (value) => text(`${JSON.stringify(value, null, 2)}\n`);

/** @param {Entry} entry */
const modeOf = ({ isExecutable }) => (isExecutable ? 0o755 : 0o644);

/**
 * @template T
 * @param {Files} files
 * @param {(folder: string) => T} work The folder is removed after it.
 */
export function withFolder(files, work) {
  const folder = fs.mkdtempSync(path.join(tmpdir(), "wield-package-"));
  try {
    for (const [name, entry] of Object.entries(files)) {
      const file = path.join(folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, entry.bytes);
      fs.chmodSync(file, modeOf(entry));
    }
    return work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * @param {Release} release
 * @param {string} name
 * @param {string} prefix The one folder that it unpacks to.
 * @param {Files} files
 * @param {Record<string, string>} [symlinks]
 */
export function writeTarball({ out, level }, name, prefix, files, symlinks = {}) {
  withFolder(files, (cwd) => {
    for (const [link, to] of Object.entries(symlinks)) fs.symlinkSync(to, path.join(cwd, link));
    const options = { cwd, prefix, gzip: { level }, portable: true, mtime: new Date("2020-01-01") };
    const names = Object.keys({ ...files, ...symlinks }).sort();
    createTar({ ...options, file: path.join(out, name), sync: true }, names);
  });
}

/**
 * @param {Release} release
 * @param {string} name
 * @param {Files} files
 */
export function writeZip({ out, level }, name, files) {
  const [unix, regularFile] = [3, 0o100000];
  /** @type {import("fflate").Zippable} */
  const zipped = {};
  for (const file of Object.keys(files).sort()) {
    const attrs = (regularFile | modeOf(files[file])) * 0x10000;
    zipped[file] = [files[file].bytes, { os: unix, attrs }];
  }
  // A zip holds local time.
  fs.writeFileSync(path.join(out, name), zipSync(zipped, { level, mtime: new Date(2020, 0, 1) }));
}
