import { readdirSync, rmSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { extract } from "tar";
import { scratch } from "../support/basics.js";
import { makePackages } from "../support/installed.js";
import { assertInstallWorks, cargoInstall } from "./cargo.js";

test("cargo install from the packaged crates", async (t) => {
  const [packages, sources] = [await makePackages("crates"), scratch()];
  // Each library stands in for the one that crates.io would serve.
  const args = readdirSync(packages)
    .filter((name) => name.endsWith(".crate"))
    .flatMap((name) => {
      extract({ file: path.join(packages, name), cwd: sources, sync: true });
      const folder = path.join(sources, path.basename(name, ".crate"));
      const [crate] = name.split(/-\d/);
      if (crate === "wield") return ["--path", folder];
      return ["--config", `patch.crates-io.${crate}.path=${JSON.stringify(folder)}`];
    });
  const bin = await cargoInstall(...args);
  rmSync(sources, { recursive: true });
  await assertInstallWorks(t, bin);
});
