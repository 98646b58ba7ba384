// These wait out the real limits, side by side, so the file takes two minutes.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assertError, assertOutput, until } from "./support/basics.js";
import { sharedChain, startChain } from "./support/chain.js";
import { AllowWindow } from "./support/pages.js";
import { recipe, writeRecipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";
import { Wield } from "./support/wield.js";

const chain = sharedChain();
const add = (name) => chain.wield.addRecipe(recipe(name, `/${name}`));
// The client gives up, and so the test fails, if a call outlasts what Wield promises.
const IN_TIME = { timeout: 45_000 };

describe("waiting", { concurrency: true }, () => {
  test("a site that hangs gives pending, then limit_exceeded, and its request is let go", async () => {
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

  test("a site that answers late is joined by the same call, until its result is delivered", async () => {
    const held = chain.site.holdFirst("/late");
    const id = add("late");
    assertError(await chain.agent.run(id, {}, IN_TIME), "pending");
    (await held()).end('{"value": "late"}');
    assertOutput(await chain.agent.run(id, {}), { value: "late" });
    assert.equal(chain.site.urls("/late").length, 1);
    assertOutput(await chain.agent.run(id, {}), { value: "again" });
  });

  test("a site that trickles for ever ends on the command line with limit_exceeded", async () => {
    chain.site.routes["/trickle"] = (_, response) => {
      const timer = setInterval(() => response.write(" "), 500);
      response.on("close", () => clearInterval(timer));
    };
    assertError(await chain.wield.json("run", add("trickle")), "limit_exceeded", /60 seconds/);
  });

  test("a site whose pages never load gives network_error", async () => {
    const dead = await Site.start(chain.wield, { "/": () => {}, "*": () => {} });
    await chain.wield.bind("dead", dead.url);
    const id = chain.wield.addRecipe(recipe("get", "/get", { site: { id: "dead" } }));
    assertError(await chain.agent.run(id, {}, IN_TIME), "network_error", /no answer in 15 s/);
  });

  test("a bot check that nobody attends to is tried a third time, within one call", async () => {
    const guarded = await Site.start(chain.wield, {
      "/get": (_, response) => response.writeHead(403, { "cf-mitigated": "challenge" }).end(),
    });
    await chain.wield.bind("guarded", guarded.url);
    const id = chain.wield.addRecipe(recipe("get", "/get", { site: { id: "guarded" } }));
    assertError(await chain.agent.run(id, {}, IN_TIME), "site_challenge");
    assert.equal(guarded.urls("/get").length, 3);
  });

  test("a person who reads for over two minutes can still allow, and the write goes once", async (t) => {
    const { wield, site, browser, agent } = await startChain(Wield.for(t));
    const id = wield.addRecipe(writeRecipe("save", "/save"));
    const call = () => agent.run(id, { value: "x" }, IN_TIME);
    const { error } = await call();
    assert.deepEqual([error.code, error.waits_for], ["pending", "allow"]);
    assert.match(error.message, /press Allow or Deny/);
    const window = await AllowWindow.of(browser);
    await window.click("Raw request");
    assertError(await agent.call("run", { run_id: error.run_id }, IN_TIME), "pending");
    assertError(await call(), "pending");
    assert.equal(await window.text("#last-call"), "");
    assert.doesNotMatch(await window.text(), /more waiting/);
    await window.allow();
    await until("the write", () => site.writes().length > 0);
    assertOutput(await call(), { value: "x" });
    assert.equal(site.writes().length, 1);
  });

  test("a lesson gives pending, and is joined by its id and by the same call", async () => {
    const call = (tool, args) => chain.agent.call(tool, args, IN_TIME);
    const task = { url: chain.site.url, task: "Search" };
    const { error } = await call("teach", task);
    assert.deepEqual([error.code, error.waits_for], ["pending", "start"]);
    const joined = [call("run", { run_id: error.run_id }), call("teach", task)];
    await (await TeachWindow.of(chain.browser)).click("Cancel");
    for (const result of await Promise.all(joined)) assertError(result, "cancelled", /person/);
  });

  test("two minutes of silence deny", async () => {
    const id = chain.wield.addRecipe(writeRecipe("save", "/save"));
    const started = Date.now();
    let result;
    do result = await chain.agent.run(id, { value: "x" }, IN_TIME);
    while (result.error?.code === "pending" && Date.now() - started < 150_000);
    assertError(result, "write_denied", /two minutes/);
    assert.ok(Date.now() - started >= 120_000);
    await until("the window to close", async () => !(await AllowWindow.all(chain.browser))[0]);
    assert.deepEqual(chain.site.writes(), []);
  });

  test("a write that the site never answers is unconfirmed", async (t) => {
    const { wield, site, browser } = await startChain(Wield.for(t));
    site.holdFirst("/save");
    const result = wield.json("run", wield.addRecipe(writeRecipe("save", "/save")), "value=x");
    await (await AllowWindow.of(browser)).allow();
    assertError(await result, "write_unconfirmed", /time was up/);
    assert.equal(site.writes().length, 1);
  });
});
