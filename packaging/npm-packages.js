// `wield-mcp`, which holds the launcher, and one package with the program for each platform.
// npm installs only the optional dependency that fits the machine, and runs no script.

import { fromRepository, json, text, writeTarball } from "./files.js";
import { licencesOf, ownLicences } from "./licences.js";

/** @import { Files } from "./files.js" */
/** @import { Release } from "./main.js" */
/** @import { Program } from "./programs.js" */

const NAME = "wield-mcp";

/** @param {Program} program */
const packageOf = (program) => `${NAME}-${program.name}`;

/** @param {Release} release */
export function writeNpmPackages(release) {
  for (const program of release.programs) writePlatformPackage(release, program);
  writeLauncherPackage(release);
}

/** @param {Release} release */
function writeLauncherPackage(release) {
  const { version, description, keywords, names } = release.product;
  const manifest = {
    description,
    keywords,
    type: "module",
    engines: { node: ">=18" },
    bin: Object.fromEntries(names.map((name) => [name, `bin/${name}.js`])),
    // Only those built here: npm would look for any other in a registry, where anyone may own it.
    optionalDependencies: Object.fromEntries(
      release.programs.map((program) => [packageOf(program), version]),
    ),
  };
  // A file for each name, since npm's shims on Windows do not say which was called.
  const commands = names.map((name) => {
    const source = `#!/usr/bin/env node\nimport { launch } from "../launch.js";\n\nlaunch("${name}");\n`;
    return [`bin/${name}.js`, { ...text(source), isExecutable: true }];
  });
  writePackage(release, NAME, manifest, {
    ...Object.fromEntries(commands),
    "launch.js": fromRepository("packaging/npm/launch.js"),
    "program.js": fromRepository("packaging/npm/program.js"),
    "README.md": fromRepository("README.md"),
    ...ownLicences(),
  });
}

/**
 * @param {Release} release
 * @param {Program} program
 */
function writePlatformPackage(release, program) {
  const description = `The program of ${NAME} for ${program.name}. Install ${NAME} instead.`;
  const manifest = {
    description,
    os: [program.os],
    cpu: [program.cpu],
    ...(program.os === "linux" && { libc: ["glibc"] }),
    // Yarn would keep it in a zip, from where nothing can be started.
    preferUnplugged: true,
  };
  writePackage(release, packageOf(program), manifest, {
    [program.file]: program.entry,
    "README.md": text(`${description}\n`),
    ...licencesOf(program),
  });
}

/**
 * @param {Release} release
 * @param {string} name
 * @param {object} manifest
 * @param {Files} files
 */
function writePackage(release, name, manifest, files) {
  const { version, license } = release.product;
  const all = { "package.json": json({ name, version, license, ...manifest }), ...files };
  writeTarball(release, `${name}-${version}.tgz`, "package", all);
}
