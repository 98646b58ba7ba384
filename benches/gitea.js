// The task that every contender does: my open issues that match "tomato", logged in.

import assert from "node:assert/strict";
import { samples, startApp } from "../tests/support/apps.js";
import { logIn } from "../tests/support/logins.js";
import { bareBrowser, fetchInPage } from "./floor.js";
import { timed } from "./measure.js";

export const JSON_PATH = "/issues/search?q=tomato&state=open&type=issues";
/** The source of a function that keeps of each issue what the recipe keeps. */
export const RESHAPE =
  "(all) => all.map(({ number, title, state, html_url: url }) => ({ number, title, state, url }))";

export const FIND = { name: "find_recipe", arguments: { query: "search my gitea issues" } };
export const RUN = {
  name: "run",
  arguments: { recipe: "gitea/search-issues", params: { query: "tomato" } },
};

const SAMPLES = samples();
const EXPECTED = SAMPLES.filter(
  ({ title, body, closed }) => !closed && /tomato/i.test(title + body),
);

/**
 * Fails unless `text` names the expected issues, and no other.
 * @param {string} text
 */
export function checkIssues(text) {
  const named = SAMPLES.filter(({ title }) => text.includes(title));
  assert.deepEqual(named, EXPECTED, `These are not the expected issues: ${text}`);
}

/**
 * Starts Gitea, and logs in to it in Wield's browser and in one with no extension.
 * @param {import("../tests/support/wield.js").Wield} wield
 */
export async function startGitea(wield) {
  const { url, missing } = await startApp(wield, "gitea");
  assert.ok(url, missing);
  await wield.bind("gitea", url);
  const loggedIn = async (browser) => ({ browser, tab: await logIn(browser, "gitea", url) });
  const ours = await loggedIn(await wield.browser());
  return { url, ours, bare: await loggedIn(await bareBrowser(wield)), loggedIn };
}

/** The contender that is the task's own `fetch`, in a tab that `startGitea` gave. */
export function floorIn(wield, { browser, tab }) {
  const check = (issues) => checkIssues(JSON.stringify(issues));
  return fetchInPage(wield, browser, tab, { url: JSON_PATH, reshape: RESHAPE, check });
}

/** Does the task through Wield's MCP `client`, and gives the milliseconds that it took. */
export async function timedRun(client) {
  const [ms, answer] = await timed(() => client.callTool(RUN));
  checkIssues(answer.content[0].text);
  return ms;
}
