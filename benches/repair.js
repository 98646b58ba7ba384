// Changes mock sites under recipes that the real builder made. docs/repair.md has the method.

import { copyFileSync, rmSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { file } from "../tests/support/dev-run.js";
import { dice } from "../tests/support/faults.js";
import { TeachWindow } from "../tests/support/teach.js";
import { HARMLESS, LOSSES, MENDABLE } from "./repair/changes.js";
import { DAYS } from "./repair/data.js";
import { KINDS, MockSite, planOf } from "./repair/sites.js";

const [RECORDED, UNSEEN] = ["tomato", "basil"];
const SEEDS = (process.env.WIELD_REPAIR_SEED ?? "201,202,203,204,205").split(",");

/** Builds the site's recipe from a HAR file, and confirms it in the window. */
async function teach(wield, browser, mock, id) {
  const [har, draft] = [file(wield, await mock.har(RECORDED), "har"), file(wield, "")];
  const flags = ["--example", `query=${RECORDED}`, "--id", id, "--out", draft];
  const built = await wield.json("build", har, ...flags);
  if (!built.ok) throw new Error(`${id}: ${built.error.message}`);
  const confirming = wield.json("confirm", draft, "--url", mock.url);
  const window = await TeachWindow.of(browser);
  await window.tryAndSave();
  await confirming;
  await window.close().catch(() => {});
  return draft;
}

/** Whether each value is the right one, or missing. */
function invents(got, right) {
  if (got === null || isDeepStrictEqual(got, right)) return false;
  if (typeof got !== "object" || typeof right !== "object" || right === null) return true;
  return Object.keys({ ...got, ...right }).some(
    (key) => !(key in got) || invents(got[key], right[key]),
  );
}

/** An instant has several spellings, and an empty cell says what a missing element says. */
function plain(value) {
  if (typeof value === "string") return value.replace(/\.000Z$/, "Z") || null;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, plain(inner)]));
}

async function attempt(wield, { mock, id, draft, plan }, changed, isLoss) {
  const outputOf = async (recipe) =>
    plain((await wield.json("dev", "run", recipe, `query=${UNSEEN}`, "--url", mock.url)).output);
  mock.plan = plan;
  const right = await outputOf(draft);
  if (!right) throw new Error(`${id} fails on the unchanged site`);
  mock.plan = changed;
  const needsNothing = isDeepStrictEqual(await outputOf(draft), right);

  const out = path.join(wield.folder, "mended.json");
  rmSync(out, { force: true });
  // With a window to answer, a repair that wants a recording would wait. It gets one at once.
  const recording = file(wield, await mock.har(RECORDED), "har");
  const isMoved = changed.path !== plan.path || changed.hasNoList;
  const result = await wield.json(
    "repair",
    id,
    "--out",
    out,
    ...(isMoved ? ["--recording", recording] : []),
  );
  const detail = result.changes ?? result.questions ?? result.error.message;
  if (!result.ok) return { needsNothing, detail, outcome: result.questions ? "asked" : "gave up" };
  if (!result.file) copyFileSync(draft, out);
  const got = await outputOf(out);
  const isRight =
    isDeepStrictEqual(got, right) || (isLoss && result.file && got && !invents(got, right));
  return { needsNothing, detail, outcome: isRight ? "right" : "WRONG" };
}

export async function repair(wield) {
  const browser = await wield.browser();
  const results = [];
  for (const seed of SEEDS) {
    for (const [number, kind] of Object.keys(KINDS).entries()) {
      const [plan, id] = [planOf(kind, dice(seed, kind)), `garden-${seed}-${number}/search`];
      const mock = await MockSite.start(wield, `${seed} ${kind}`, plan);
      const site = { mock, id, plan, draft: await teach(wield, browser, mock, id) };
      for (const change of [...MENDABLE, ...LOSSES, ...HARMLESS]) {
        const [name, fits, edit] = change;
        if (!fits(plan)) continue;
        const roll = dice(seed, kind, name);
        const [data, isLoss] = [roll.pick("data", Object.keys(DAYS)), LOSSES.includes(change)];
        mock.today = DAYS[data];
        const result = await attempt(wield, site, { ...plan, ...edit(plan, roll) }, isLoss);
        const group = result.needsNothing ? "harmless" : isLoss ? "loss" : "mendable";
        results.push({ ...result, group, data });
        if (process.env.WIELD_REPAIR_LOG || result.outcome === "WRONG") {
          console.error(
            [result.outcome, group, seed, kind, name, data, JSON.stringify(result.detail)].join(
              " | ",
            ),
          );
        }
      }
    }
  }
  return table(results);
}

function table(results) {
  const count = (some, outcome) => some.filter((it) => it.outcome === outcome).length;
  const row = (measure, some) => {
    const counts = ["right", "asked", "gave up", "WRONG"].map((it) => `${count(some, it)} ${it}`);
    return { measure: `Repair: ${measure}`, value: `${some.length}: ${counts.join(", ")}` };
  };
  const of = (group) => results.filter((it) => it.group === group);
  const mendable = of("mendable");
  const share = Math.floor((100 * count(mendable, "right")) / mendable.length);
  const wrong = count(results, "WRONG");
  return [
    ...Object.keys(DAYS).map((data) =>
      row(
        `changes that can be mended, data ${data}`,
        mendable.filter((it) => it.data === data),
      ),
    ),
    row("something is gone", of("loss")),
    row("the recipe still fits", of("harmless")),
    {
      measure: `Repair: mended unasked, seed ${SEEDS}`,
      value: `${share}% of ${mendable.length}`,
      target: "80%",
      met: share >= 80,
    },
    {
      measure: "Repair: wrong",
      value: `${wrong} of ${results.length}`,
      target: "none",
      met: wrong === 0,
    },
  ];
}
