// What a task is, and how its recipe's answer is judged. No judge knows a field's name.

import assert from "node:assert/strict";
import { samples } from "../../tests/support/apps.js";

/** @import { Person } from "../../tests/support/person.js" */
/** @typedef {Record<string, string>} Values */
/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string} expects In words, for the second values.
 * @property {string} start The path at which the recording starts.
 * @property {Values} examples What the person types or picks.
 * @property {Values} second What the recipe is then run with.
 * @property {(app: App) => Promise<unknown>} [prepare] Adds what the samples lack.
 * @property {(person: Person, values: Values) => Promise<void>} show
 * @property {(output: unknown) => void} [judge] Of a read.
 * @property {Change} [change] Of a write.
 */
/**
 * @typedef {object} Change
 * @property {(app: App) => Promise<string[]>} holds All that the write could touch, a thing a line.
 * @property {string[]} adds
 * @property {string[]} [removes]
 */

export const SAMPLES = samples();
export const sample = (n) => SAMPLES[n - 1];

/** The judge's own way into the app, through a tab that is logged in and is not recorded. */
export class App {
  constructor(browser, tab, url) {
    this.url = url;
    this.evaluate = (expression) => browser.within(tab, (page) => page.evaluate(expression));
  }

  async text(path, options) {
    const call = JSON.stringify([this.url + path, { cache: "no-store", ...options }]);
    return this.evaluate(`fetch(...${call}).then((response) =>
      response.ok ? response.text() : Promise.reject(new Error(response.status + " " + response.url)))`);
  }

  async json(path, options) {
    return JSON.parse(await this.text(path, options));
  }

  /** The text of each element that `selector` finds in the page at `path`. */
  async select(path, selector) {
    const page = `new DOMParser().parseFromString(${JSON.stringify(await this.text(path))}, "text/html")`;
    const found = `[...${page}.querySelectorAll(${JSON.stringify(selector)})]`;
    return this.evaluate(`${found}.map((one) => one.textContent.replace(/\\s+/g, " ").trim())`);
  }
}

const textsIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.values(value).flatMap(textsIn)
    : [String(value)];

const mentions = (value, text) => textsIn(value).some((one) => one.includes(text));

/** One of the output's lists has a row for each of `wanted` and no other, and `others` are nowhere. */
export const rowsAre = (wanted, others) => (output) => {
  const lists = [output, ...Object.values(output ?? {})].filter(Array.isArray);
  const namesOf = (rows) => rows.map((row) => wanted.filter((one) => mentions(row, one)).join("+"));
  const isRight = (rows) => String(namesOf(rows).sort()) === String(wanted.toSorted());
  const sizes = lists.map(({ length }) => length).join(", ") || "no";
  assert.ok(lists.some(isRight), `${sizes} rows, not the ${wanted.length} expected`);
  tellsOf([], others)(output);
};

/** The rows are the samples that `fits`, each known by its title or by what `nameOf` gives. */
export function samplesAre(fits, nameOf = ({ title }) => title) {
  const others = SAMPLES.filter((one) => !fits(one));
  return rowsAre(SAMPLES.filter(fits).map(nameOf), others.map(nameOf));
}

export const titleHas = (word) => (one) => one.title.toLowerCase().includes(word);

/** The output has each of `wanted` as text, not buried in markup, and none of `others`. */
export const tellsOf = (wanted, others) => (output) => {
  const plain = textsIn(output).filter((text) => !/<(html|body|script)\b/i.test(text));
  for (const text of wanted) assert.ok(mentions(plain, text), `the output lacks "${text}"`);
  for (const text of others) assert.ok(!mentions(output, text), `the output has "${text}"`);
};

/** @param {Change} change */
export function judgeChange({ adds, removes = [] }, before, after) {
  const without = (lines, taken) =>
    taken.reduce((rest, line) => rest.filter((_, at) => at !== rest.indexOf(line)), lines);
  const found = { adds: without(after, before).sort(), removes: without(before, after).sort() };
  const wanted = { adds: adds.toSorted(), removes: removes.toSorted() };
  assert.deepEqual(found, wanted, `the app changed otherwise: ${JSON.stringify(found)}`);
}
