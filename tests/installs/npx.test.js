// The release workflow runs this on every system, so it needs no browser and no Unix tool.
// WIELD_PACKAGES names a folder that scripts/package has written.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, makePackages } from "../support/installed.js";
import { startNpmRegistry } from "../support/npm-registry.js";
import { Wield } from "../support/wield.js";

test("npx -y wield-mcp downloads this machine's program alone, and serves MCP", async (t) => {
  const wield = Wield.for(t, { homeName: "Jürgen Groß" });
  const packages = process.env.WIELD_PACKAGES ?? (await makePackages("npm"));
  const { env, downloads } = await startNpmRegistry(wield, packages);
  const agent = await connect(wield, { command: "npx", args: ["-y", "wield-mcp"], env });

  const { version } = agent.client.getServerVersion();
  assert.deepEqual(downloads.sort(), [
    `wield-mcp-${version}.tgz`,
    `wield-mcp-${process.platform}-${process.arch}-${version}.tgz`,
  ]);
  const { matches } = await agent.call("find_recipe", { query: "search my gitea issues" });
  assert.equal(matches[0].id, "gitea/search-issues");
});
