// The peers and their Node.js, as pinned in this folder. Nothing else installs them.

import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";

const FOLDER = import.meta.dirname;
const PLATFORM = `${process.platform}-${process.arch}`;
const installed = (...parts) => path.join(FOLDER, "node_modules", ...parts);

export const VERSIONS = JSON.parse(readFileSync(path.join(FOLDER, "package.json"))).dependencies;
export const NODE = installed(`node-${PLATFORM}`, "bin/node");
export const PLAYWRIGHT = installed("@playwright/mcp/cli.js");
export const DEVTOOLS = installed(
  "chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js",
);
// The native program, since the package's own launcher would add the start of Node.js.
export const AGENT_BROWSER = installed(`agent-browser/bin/agent-browser-${PLATFORM}`);

export function installPeers() {
  const changed = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed(installed(".package-lock.json")) < changed(path.join(FOLDER, "package-lock.json"))) {
    console.error("Installing the peers into benches/peers/node_modules (350 MB)");
    const flags = "--ignore-scripts --no-bin-links --no-audit --no-fund --loglevel=error";
    execFileSync("npm", ["ci", ...flags.split(" ")], { cwd: FOLDER, stdio: ["ignore", 2, 2] });
  }
  if (!existsSync(NODE)) {
    throw new Error(
      `The peers need Node.js 24, and npm installed none for ${PLATFORM}. This benchmark runs on Linux, on x64 or arm64, with npm's optional packages.`,
    );
  }
  // The package's install script would do this, and is not run.
  chmodSync(AGENT_BROWSER, 0o755);
}
