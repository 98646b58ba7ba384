// The MCPB bundles, which an AI app installs with a click. A manifest can name a system but no
// processor, so there is one for each system, with the programs of all its processors.

import { McpbManifestSchema } from "@anthropic-ai/mcpb/schemas/0.3";
import { fromRepository, json, writeZip } from "./files.js";
import { licencesOf } from "./licences.js";

/** @import { Files } from "./files.js" */
/** @import { Release } from "./main.js" */
/** @import { Program } from "./programs.js" */

const ARGUMENTS = ["setup", "--bundle"];
const START = "server/start.sh";
/** @type {Record<string, string>} */
const SYSTEM_NAMES = { darwin: "macos", linux: "linux", win32: "windows" };

/** @param {Program} program */
const pathOf = ({ cpu, file }) => `server/${cpu}/${file}`;

/** @param {Release} release */
export function writeBundles(release) {
  for (const os of new Set(release.programs.map((program) => program.os))) {
    const programs = release.programs.filter((program) => program.os === os);
    /** @type {Files} */
    const files = {
      ...Object.fromEntries(programs.map((program) => [pathOf(program), program.entry])),
      "icon.png": fromRepository("extension/pages/icon-128.png"),
      ...licencesOf(...programs),
    };
    let server;
    if (os === "win32") {
      const entry_point = pathOf(programs[0]);
      server = { entry_point, mcp_config: { command: installed(entry_point), args: ARGUMENTS } };
    } else {
      files[START] = { ...fromRepository("packaging/bundle/start.sh"), isExecutable: true };
      const args = [installed(START), ...ARGUMENTS];
      server = { entry_point: START, mcp_config: { command: "/bin/sh", args } };
    }
    files["manifest.json"] = json(manifest(release, os, server));
    writeZip(release, `wield-${release.product.version}-${SYSTEM_NAMES[os]}.mcpb`, files);
  }
}

/** @param {string} file The app fills in where it has unpacked the bundle. */
const installed = (file) => `\${__dirname}/${file}`;

/**
 * @param {Release} release
 * @param {string} os
 * @param {object} server
 */
function manifest({ product: { version, description, license, keywords } }, os, server) {
  return McpbManifestSchema.parse({
    manifest_version: "0.3",
    name: "wield",
    display_name: "Wield",
    version,
    description,
    long_description:
      "Wield runs signed recipes in your own browser. Your cookies stay there, and nothing is " +
      "changed on a site until you allow it. When it starts, it tells your browsers (Chrome, " +
      "Chromium, Edge, Brave, Vivaldi) where to find it. Its first answer shows you how to add " +
      "its extension. It sends no telemetry.",
    author: { name: "The Wield contributors" },
    license,
    keywords,
    icon: "icon.png",
    server: { type: "binary", ...server },
    // The server's own list counts, so that no second one can fall behind it.
    tools_generated: true,
    compatibility: { platforms: [os] },
  });
}
