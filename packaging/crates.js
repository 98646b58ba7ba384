// The .crate files, as `cargo publish` would upload them.

import { copyFileSync, statSync } from "node:fs";
import path from "node:path";
import { withFolder } from "./files.js";
import { Problem, ROOT, run } from "./workspace.js";

const CRATES_IO_LIMIT_BYTES = 10 << 20;

/** @param {import("./main.js").Release} release */
export function writeCrates({ product, out }) {
  if (!statSync(path.join(ROOT, "crates/wield/extension")).isDirectory()) {
    throw new Problem(
      "This checkout has no symlinks, so the crates would lack the extension and the recipes. " +
        "Clone it with `git clone -c core.symlinks=true`.",
    );
  }
  withFolder({}, (target) => {
    // tests/installs/crates.test.js builds them.
    const flags = ["--workspace", "--locked", "--no-verify", "--allow-dirty"];
    run("cargo", ["package", ...flags, "--target-dir", target]);
    for (const name of product.crates.map((crate) => `${crate}-${product.version}.crate`)) {
      const file = path.join(target, "package", name);
      if (statSync(file).size > CRATES_IO_LIMIT_BYTES) {
        throw new Problem(`${name} is over crates.io's 10 MB. Shorten its \`include\` list.`);
      }
      copyFileSync(file, path.join(out, name));
    }
  });
}
