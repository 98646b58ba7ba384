// Shows each task once on a real app, and runs the unedited recipe with values that were not recorded.
// WIELD_TEACH=gitea,trac/search picks apps and tasks. WIELD_TEACH_KEEP=DIR keeps what each one made.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { startApp } from "../tests/support/apps.js";
import { logIn } from "../tests/support/logins.js";
import { allowingIfAsked, recordByCommand } from "../tests/support/recorder.js";
import { Wield } from "../tests/support/wield.js";
import { timed } from "./measure.js";
import { App, judgeChange } from "./teach/judges.js";

const APPS = [
  ...["gitea", "trac", "dokuwiki", "mediawiki", "wordpress"],
  ...["vendure", "jupyterlab", "syncthing", "node-red"],
];
const TARGET = 0.8;

/** @returns {Promise<import("./main.js").Row[]>} */
export async function teach() {
  const picks = process.env.WIELD_TEACH?.split(",");
  const tasks = [];
  for (const app of APPS) {
    const { default: own } = await import(`./teach/${app}.js`);
    tasks.push(...own.map((task) => ({ ...task, app, id: `${app}/${task.name}` })));
  }
  const isPicked = (pick) => (task) => [task.app, task.id].includes(pick);
  for (const pick of picks ?? []) {
    const known = tasks.map(({ id }) => id).join(", ");
    assert.ok(tasks.some(isPicked(pick)), `WIELD_TEACH: there is no ${pick}. There are ${known}.`);
  }
  const picked = tasks.filter((task) => picks?.some((pick) => isPicked(pick)(task)) ?? true);

  const outcomes = [];
  for (const app of new Set(picked.map(({ app }) => app))) {
    outcomes.push(
      ...(await teachOn(
        app,
        picked.filter((task) => task.app === app),
      )),
    );
  }
  const right = outcomes.filter(({ isRight }) => isRight).length;
  const share = {
    measure: "Tasks whose recipe is right for a value that was not recorded",
    value: `${right} of ${outcomes.length}, ${Math.round((100 * right) / outcomes.length)}%`,
    target: `${100 * TARGET}%`,
    met: right >= TARGET * outcomes.length,
  };
  return [...outcomes.map(({ measure, value }) => ({ measure, value })), share];
}

/** Each app has a home and a browser of its own, since cookies on loopback ignore the port. */
async function teachOn(name, tasks) {
  const wield = new Wield();
  try {
    const { url, missing } = await startApp(wield, name);
    assert.ok(url, missing);
    const browser = await wield.browser({ flags: ["--window-size=1400,1000"] });
    const app = new App(browser, await logIn(browser, name, url), url);
    const outcomes = [];
    for (const task of tasks) {
      const notes = [];
      const fault = await attempt({ wield, browser, app }, task, notes).catch((error) => error);
      const verdict = fault
        ? `WRONG: ${fault.message
            .split("\n")[0]
            .replace(/[\s|]+/g, " ")
            .slice(0, 300)}`
        : "right";
      const measure = `${task.id}, a ${task.change ? "write" : "read"}`;
      outcomes.push({ measure, value: [verdict, ...notes].join("; "), isRight: !fault });
    }
    return outcomes;
  } finally {
    await wield.close();
  }
}

/**
 * Throws at the first thing that goes wrong.
 * @param {import("./teach/judges.js").Task & { id: string }} task
 * @param {string[]} notes For the table.
 */
async function attempt({ wield, browser, app }, task, notes) {
  const folder = process.env.WIELD_TEACH_KEEP ?? wield.folder;
  mkdirSync(folder, { recursive: true });
  const file = (ending) => path.resolve(folder, `${task.id.replace("/", "-")}.${ending}.json`);
  const assigned = (values) => Object.entries(values).map((pair) => pair.join("="));
  const passed = (stage, result) => {
    const failedChecks = result.checks?.filter(({ passed }) => !passed);
    const cause = result.error?.message ?? JSON.stringify(failedChecks ?? result);
    assert.ok(result.ok, `${stage}: ${cause}`);
    return result;
  };

  await task.prepare?.(app);
  const show = (person) => task.show(person, task.examples);
  const recorded = await recordByCommand(wield, browser, app.url + task.start, show);
  copyFileSync(passed("record", recorded).trace, file("trace"));

  const examples = assigned(task.examples).flatMap((example) => ["--example", example]);
  const [ms, built] = await timed(() =>
    wield.json("build", recorded.trace, ...examples, "--out", file("recipe")),
  );
  const { effect, instance } = passed("build", built);
  notes.push(`built in ${Math.round(ms)} ms`);
  passed("lint", await wield.json("lint", "--strict", file("recipe")));
  if (task.change) assert.ok(effect === "write", "a write was drafted as a read");
  else if (effect === "write") notes.push("asks first, as a write");

  await wield.bind(instance.site, instance.url);
  const before = await task.change?.holds(app);
  const where = ["--browser", "--url", instance.url];
  const running = wield.json("dev", "run", file("recipe"), ...assigned(task.second), ...where);
  const result = await allowingIfAsked(browser, running);
  writeFileSync(file("run"), JSON.stringify(result, null, 2));
  const { output } = passed("run", result);
  if (task.change) judgeChange(task.change, before, await task.change.holds(app));
  else task.judge(output);

  if (effect === "read" && "query" in task.examples) {
    const none = await wield.json("dev", "run", file("recipe"), "query=xylophone", ...where);
    passed("a search with no hits", none);
  }
}
