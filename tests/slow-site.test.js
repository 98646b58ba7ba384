// These wait out the real limits, side by side, so the file takes a minute.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertError, assertOutput, until } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";

const chain = sharedChain();
const add = (name) => chain.wield.addRecipe(recipe(name, `/${name}`));
// The client gives up, and so the test fails, if a call outlasts what Wield promises.
const IN_TIME = { timeout: 45_000 };

describe("a slow site", { concurrency: true }, () => {
  test("that hangs gives pending, then limit_exceeded, and its request is let go", async () => {
    const held = chain.site.holdFirst("/hang");
    const first = await chain.agent.run(add("hang"), {}, IN_TIME);
    assertError(first, "pending", /waiting for the site/);
    const { run_id } = first.error;
    assertError(await chain.agent.call("run", { run_id }, IN_TIME), "limit_exceeded", /60 seconds/);
    assertError(await chain.agent.call("run", { run_id }), "invalid_params", /no such run/);
    const response = await held();
    await until("the browser to hang up", () => response.closed);
    const isLogged = ({ url, status }) => url.endsWith("/hang") && status === null;
    await until("the log", async () => (await chain.wield.siteLog()).some(isLogged));
  });

  test("that answers late is joined by the same call, until its result is delivered", async () => {
    const held = chain.site.holdFirst("/late");
    const id = add("late");
    assertError(await chain.agent.run(id, {}, IN_TIME), "pending");
    (await held()).end('{"value": "late"}');
    assertOutput(await chain.agent.run(id, {}), { value: "late" });
    assert.equal(chain.site.urls("/late").length, 1);
    assertOutput(await chain.agent.run(id, {}), { value: "again" });
  });

  test("that trickles for ever ends on the command line with limit_exceeded", async () => {
    chain.site.routes["/trickle"] = (_, response) => {
      const timer = setInterval(() => response.write(" "), 500);
      response.on("close", () => clearInterval(timer));
    };
    assertError(await chain.wield.json("run", add("trickle")), "limit_exceeded", /60 seconds/);
  });

  test("whose pages never load gives network_error", async () => {
    const dead = await Site.start(chain.wield, { "/": () => {}, "*": () => {} });
    await chain.wield.bind("dead", dead.url);
    const id = chain.wield.addRecipe(recipe("get", "/get", { site: { id: "dead" } }));
    assertError(await chain.agent.run(id, {}, IN_TIME), "network_error", /no answer in 15 s/);
  });
});
