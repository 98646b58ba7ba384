import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/basics.js";
import {
  assertDemoRuns,
  assertGiteaJob,
  connect,
  execute,
  openGitea,
  personalHome,
} from "../support/installed.js";

/** Runs `cargo install` with `args` outside the checkout, and gives the folder of the programs. */
export async function cargoInstall(...args) {
  const root = scratch();
  // Kept, so that only the first run compiles the libraries.
  const target = path.join(process.env.CARGO_TARGET_DIR ?? path.join(ROOT, "target"), "installs");
  const flags = ["--locked", "--root", root, "--target-dir", target];
  await execute("cargo", ["install", ...flags, ...args], { cwd: root });
  return path.join(root, "bin");
}

export async function assertInstallWorks(t, bin) {
  assert.deepEqual(readdirSync(bin).sort(), ["wield", "wield-build", "wield-dev", "wield-mcp"]);
  const wield = personalHome(t);
  const program = path.join(bin, "wield");
  await t.test("it runs the demo", () => assertDemoRuns(wield, program));
  await t.test("it does the Gitea job", async (t) => {
    const gitea = await openGitea(t, wield, program);
    if (!gitea) return;
    await assertGiteaJob(await connect(wield, { command: path.join(bin, "wield-mcp") }), gitea.url);
  });
}
