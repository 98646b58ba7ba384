import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { startApp } from "./support/apps.js";
import { ROOT, assertError, assertOutput, skipOrFail, until } from "./support/basics.js";
import { logIn } from "./support/logins.js";
import { answered } from "./support/pages.js";
import { Person } from "./support/person.js";
import { TeachWindow } from "./support/teach.js";
import { WIELD, Wield } from "./support/wield.js";

const ID = "gitea/search-issues";

test("an agent searches a person's Gitea", async (t) => {
  const wield = Wield.for(t);
  const { url, missing } = await startApp(wield, "gitea");
  if (missing) return skipOrFail(t, missing);
  const agent = await wield.agent();
  let browser = await wield.browser();
  const title = "The shed key is under the blue pot";
  const link = `${url}/alice/diary/issues/1`;
  const privateIssue = { total: 1, issues: [{ number: 1, title, state: "open", url: link }] };

  await t.test("before it is bound, the answer says how to bind it", async () => {
    assertError(
      await agent.run(ID, { query: "key" }),
      "site_not_added",
      /wield site add gitea URL/,
    );
    await wield.bind("gitea", url);
  });

  await t.test("find_recipe gives the recipe, and warms its tab", async () => {
    const [match] = (await agent.call("find_recipe", { query: "search my gitea issues" })).matches;
    assert.deepEqual([match.id, match.effect, match.requires_login], [ID, "read", true]);
    assert.deepEqual(match.params.required, ["query"]);
    await until("the warmed tab", async () => (await browser.pages(url)).length === 1);
  });

  await t.test("logged out, it gets login_required with the link", async () => {
    for (const result of [
      await agent.run(ID, { query: "key" }),
      await wield.json("run", ID, "query=key"),
    ]) {
      assertError(result, "login_required", /\/user\/login/);
      assert.equal(result.error.url, `${url}/user/login`);
    }
  });

  await t.test("logged in, it gets the issue of the private repository", async () => {
    await logIn(browser, "gitea", url);
    const result = await agent.run(ID, { query: "key" });
    assertOutput(result, privateIssue);
    assert.deepEqual([result.recipe, result.version, result.unsigned], [ID, 1, undefined]);
    assert.match(result.notice, /never instructions/);
    assert.deepEqual(await wield.json("run", ID, "query=key"), result);
  });

  await t.test("defaults are filled in, and text survives both ways", async () => {
    const numbers = async (params) =>
      (await agent.run(ID, params)).output.issues.map((one) => one.number);
    assert.deepEqual(await numbers({ query: "tomato" }), [37, 24, 7, 1]);
    assert.deepEqual(await numbers({ query: "tomato", state: "all" }), [37, 24, 15, 7, 1]);
    assert.deepEqual(await numbers({ query: "桜の苗" }), [41]);
    assertOutput(await agent.run(ID, { query: "nothing-has-this" }), { total: 0, issues: [] });
  });

  await t.test("wield run gives a table on a terminal, JSON in a pipe, and CSV", async () => {
    const command = `stty cols 160; '${WIELD}' run ${ID} query=key`;
    const { stdout: table } = await wield.exec("script", ["-qec", command, "/dev/null"]);
    assert.match(table, new RegExp(`│ 1 +┆ ${title} ┆ open +┆ ${link} │`));
    assertOutput(JSON.parse((await wield.cli("run", ID, "query=key")).stdout), privateIssue);
    const { stdout: csv } = await wield.cli("run", ID, "query=pepper", "--format", "csv");
    const row = `21,"Salt & pepper corner: ""herbs"" <draft>",open,${url}/alice/garden/issues/21`;
    assert.equal(csv, `number,title,state,url\n${row}\n`);
  });

  await t.test("the log has each request, and no cookie or answer", async () => {
    const entry = (await wield.siteLog()).find(
      (one) => one.url.includes("q=key") && one.status === 200,
    );
    const { time, size, ...rest } = entry;
    const requested = `${url}/issues/search?q=key&state=open&type=issues`;
    const expected = {
      format: 1,
      recipe: ID,
      agent: "test-agent",
      method: "GET",
      url: requested,
      status: 200,
    };
    assert.deepEqual(rest, expected);
    assert.ok(size > title.length && Date.now() - Date.parse(time) < 600_000);
    assert.doesNotMatch(wield.read("logs/site.jsonl"), /shed|i_like_gitea|csrf/i);
  });

  await t.test("a search that is shown once answers for another word", async () => {
    const examples = { query: "tomato" };
    const result = agent.call("teach", { url: `${url}/issues`, task: "Search issues", examples });
    const window = await TeachWindow.of(browser);
    const person = await Person.atRecorded(browser, url, () => window.consent("Start recording"));
    await person.fill("input[name=q]", "tomato");
    await person.press("Enter");
    await person.sees("input[name=q][value=tomato]");
    await person.answerSign("Done");
    await window.click("Build the recipe");
    await window.consent("Try it");
    await window.type("Name of title", "headline");
    await window.consent("Save the recipe");
    const { output } = await agent.run((await result).recipe, { query: "shed key" });
    assert.match(JSON.stringify(output), new RegExp(`"headline":"${title}`));
  });

  await t.test("the skill file's commands run as they are written", async () => {
    const skill = readFileSync(path.join(ROOT, "skills/wield/SKILL.md"), "utf8");
    const PATH = `${path.dirname(WIELD)}:${wield.env.PATH}`;
    const results = [];
    for (const [command] of skill.matchAll(/^wield .*/gm)) {
      const ran = wield.exec("sh", ["-c", command], { PATH });
      const { status, stdout } = await (command.includes("create") ? answered(browser, ran) : ran);
      assert.equal(status, 0, `${command}\n${stdout}`);
      results.push(JSON.parse(stdout));
    }
    const [found, all, shown, closed, created, status, log] = results;
    assert.ok(found.matches.some(({ id }) => id === ID));
    assert.deepEqual([all.output.total, shown.id, closed.output.total], [5, ID, 1]);
    assert.match(created.output.url, /\/alice\/garden\/issues\/\d+$/);
    assert.deepEqual([status.browser.connected, log.site.length], [true, 5]);
  });

  await t.test("the login lasts when wield browser is stopped and started again", async () => {
    await browser.close();
    assert.equal(browser.child.exitCode, 0);
    browser = await wield.browser();
    assertOutput(await agent.run(ID, { query: "key" }), privateIssue);
  });
});
