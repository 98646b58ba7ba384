// Wield as a person has it after installing: in a home of their own, away from the checkout.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { startApp } from "./apps.js";
import { ROOT, assertOutput, scratch, skipOrFail } from "./basics.js";
import { Browser } from "./browser.js";
import { logIn } from "./logins.js";
import { Wield } from "./wield.js";

export const execute = promisify(execFile);

/** Runs what scripts/package runs, without compressing, and gives the folder. */
export async function makePackages(...args) {
  const out = scratch();
  const main = path.join(ROOT, "packaging/main.js");
  await execute(process.execPath, [main, "--quick", "--out", out, ...args]);
  return out;
}

/** Wield's files go to their usual place in it. The tests go on from there, as a person would. */
export function personalHome(t) {
  const wield = Wield.for(t);
  const HOME = path.join(wield.folder, "Jürgen Groß");
  mkdirSync(HOME);
  process.chdir(HOME);
  wield.onClose(() => process.chdir(ROOT));
  wield.home = path.join(HOME, ".local/share/wield");
  Object.assign(wield.env, { HOME, LANG: "C.UTF-8" });
  delete wield.env.WIELD_HOME;
  delete wield.env.WIELD_RECIPES_DIR;
  return wield;
}

/** The official MCP client, on a server as an app's settings name it. */
export async function connect(wield, { command, args, env }) {
  const client = new Client({ name: "test-agent", version: "1" });
  wield.onClose(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env: { ...wield.env, ...env } }));
  const call = async (name, params = {}) =>
    (await client.callTool({ name, arguments: params })).structuredContent;
  return { client, call };
}

export async function assertDemoRuns(wield, program) {
  const { status, stdout, stderr } = await wield.exec(program, ["demo", "--json"]);
  assert.equal(status, 0, stdout + stderr);
  const { result } = JSON.parse(stdout);
  assert.deepEqual(
    result.output.orders.map(({ order }) => order),
    [1042, 1063, 1088],
  );
  assert.equal(result.unsigned, undefined);
}

/** Binds a real Gitea, and logs in to it in `program`'s browser. Gives nothing if it skipped. */
export async function openGitea(t, wield, program) {
  const { url, missing } = await startApp(wield, "gitea");
  if (missing) return skipOrFail(t, missing);
  const { status, stderr } = await wield.exec(program, ["site", "add", "gitea", url]);
  assert.equal(status, 0, stderr);
  const browser = await Browser.start(program, wield);
  await logIn(browser, "gitea", url);
  return { url, browser };
}

/** The agent finds the recipe, and gets an issue that only the logged-in person can see. */
export async function assertGiteaJob(agent, url) {
  const [{ id }] = (await agent.call("find_recipe", { query: "search my gitea issues" })).matches;
  const result = await agent.call("run", { recipe: id, params: { query: "key" } });
  const title = "The shed key is under the blue pot";
  const issue = { number: 1, title, state: "open", url: `${url}/alice/diary/issues/1` };
  assertOutput(result, { total: 1, issues: [issue] });
  assert.equal(result.unsigned, undefined);
}
