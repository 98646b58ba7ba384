import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { ROOT } from "../support/basics.js";
import { assertInstallWorks, cargoInstall } from "./cargo.js";

test("cargo install from a git URL, of the last commit", async (t) => {
  await assertInstallWorks(t, await cargoInstall("--git", pathToFileURL(ROOT).href, "wield"));
});
