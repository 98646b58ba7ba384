// Follows docs/tutorial.md to the letter, on a real Gitea.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { startApp } from "./support/apps.js";
import { ROOT, assertError, skipOrFail } from "./support/basics.js";
import { logIn } from "./support/logins.js";
import { WIELD, Wield } from "./support/wield.js";

const PAGE = readFileSync(path.join(ROOT, "docs/tutorial.md"), "utf8");

test("the tutorial leads to a working recipe", async (t) => {
  const wield = Wield.for(t);
  const { url, missing } = await startApp(wield, "gitea");
  if (missing) return skipOrFail(t, missing);
  await logIn(await wield.browser(), "gitea", url);
  const file = path.join(wield.recipes, "gitea/find-repositories.json");
  const PATH = `${path.dirname(WIELD)}:${process.env.PATH}`;

  const printed = [];
  for (const [, language, text] of PAGE.matchAll(/^```(sh|json)\n(.*?)^```/gms)) {
    if (language === "json") {
      const fields = { ...JSON.parse(readFileSync(file, "utf8")), ...JSON.parse(text) };
      writeFileSync(file, JSON.stringify(fields));
      continue;
    }
    const script = text.replace("https://git.example.org", url);
    const { status, stdout, stderr } = await wield.exec("bash", ["-ec", script], { PATH });
    assert.equal(status, 0, stdout + stderr);
    printed.push(stdout);
  }
  assert.match(printed[1], /^No problems.*alice\/diary.*alice\/diary/s);
  assert.match(printed[2], /gitea\/find-repositories.*"name": "alice\/diary",\s+"private": true/s);
  assertError(await wield.json("dev", "run", file), "login_required");
});
