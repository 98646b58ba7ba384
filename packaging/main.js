// The command line of scripts/package.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { writeArchives } from "./archives.js";
import { writeBundles } from "./bundles.js";
import { writeCrates } from "./crates.js";
import { writeExtension } from "./extension.js";
import { writeNpmPackages } from "./npm-packages.js";
import { PLATFORMS, findPrograms } from "./programs.js";
import { Problem, ROOT, readProduct } from "./workspace.js";

/** @import { Program } from "./programs.js" */
/** @import { Product } from "./workspace.js" */
/**
 * @typedef {object} Release
 * @property {Product} product
 * @property {Program[]} programs
 * @property {string} out The folder to write to.
 * @property {0 | 9} level How hard to compress.
 */

/** @type {Record<string, (release: Release) => void>} */
const KINDS = {
  crates: writeCrates,
  npm: writeNpmPackages,
  archives: writeArchives,
  bundles: writeBundles,
  extension: writeExtension,
};
const CHECKSUMS = "SHA256SUMS";
const USAGE = `usage: scripts/package [--programs DIR] [--out DIR] [--quick] [KIND...]
  KIND        any of ${Object.keys(KINDS).join(", ")}; all by default
  --programs  takes DIR/PLATFORM/wield (or wield.exe) instead of building for this machine
              PLATFORM is ${PLATFORMS.map(({ name }) => name).join(", ")}
  --out       where to write, dist by default
  --quick     does not compress`;

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        programs: { type: "string" },
        out: { type: "string" },
        quick: { type: "boolean" },
        help: { type: "boolean" },
      },
    });
    const unknown = positionals.find((kind) => !Object.hasOwn(KINDS, kind));
    if (unknown !== undefined) throw new Error(`There is no kind of package named "${unknown}".`);
    return { ...values, kinds: positionals.length > 0 ? positionals : Object.keys(KINDS) };
  } catch (error) {
    console.error(`${/** @type {Error} */ (error).message}\n${USAGE}`);
    process.exit(2);
  }
}

/**
 * Covers this version's packages, whichever run wrote them.
 * @param {Release} release
 */
function writeChecksums({ out, product }) {
  const names = readdirSync(out).filter(
    (name) => name.startsWith("wield-") && name.includes(`-${product.version}`),
  );
  const lines = names.sort().map((name) => {
    const hash = createHash("sha256").update(readFileSync(path.join(out, name)));
    return `${hash.digest("hex")}  ${name}\n`;
  });
  writeFileSync(path.join(out, CHECKSUMS), lines.join(""));
  return [...names, CHECKSUMS];
}

const options = readArguments();
if (options.help) {
  console.log(USAGE);
  process.exit(0);
}
try {
  const product = readProduct();
  /** @type {Release} */
  const release = {
    product,
    programs: findPrograms(product, options.programs),
    out: path.resolve(options.out ?? path.join(ROOT, "dist")),
    level: options.quick ? 0 : 9,
  };
  mkdirSync(release.out, { recursive: true });
  for (const kind of options.kinds) {
    console.error(`Packaging: ${kind}`);
    KINDS[kind](release);
  }
  for (const name of writeChecksums(release)) console.log(path.join(release.out, name));
} catch (error) {
  if (!(error instanceof Problem)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
