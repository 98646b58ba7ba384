// Alone in its file, since it waits out the limit of a run.

import { test } from "node:test";
import { assertError } from "./support/basics.js";
import { devRun } from "./support/dev-run.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { Wield } from "./support/wield.js";

test("over plain HTTP, an answer that only trickles ends at the run's limit", async (t) => {
  const wield = Wield.for(t);
  const trickle = (_, response) => {
    const timer = setInterval(() => response.write(" "), 500);
    response.on("close", () => clearInterval(timer));
  };
  const site = await Site.start(wield, { "/slow": trickle });
  const result = await devRun(wield, recipe("slow", "/slow"), "--url", site.url);
  assertError(result, "limit_exceeded", /step `get`.*60 seconds/);
});
