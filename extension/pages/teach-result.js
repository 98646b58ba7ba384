// The result of trying a draft, in the teaching window, with the choice of its fields.

import { json } from "../body.js";
import { parseExactly } from "../exact-json.js";
import { element } from "./dom.js";
import { revealLine } from "./reveal.js";
import { instanceRow, warningsOf } from "./teach-draft.js";
import { card, factList, textField } from "./teach-parts.js";
import { TEACH } from "./teach-words.js";
import { WORDS } from "./words.js";

/** @import { Exact } from "../exact-json.js" */
/** @import { DraftView, Facts, Pairs, ResultView } from "../teach/messages.js" */
/** @import { Stage } from "./teach-parts.js" */

const MOST_ROWS = 50;
const MOST_COLUMNS = 60;
const LONGEST_CELL = 300;
const LONGEST_LONE_CELL = 20_000;

/**
 * @param {ResultView} view
 * @param {DraftView} draft
 * @param {Facts} facts
 * @returns {Stage}
 */
export function resultStage({ outputs, list, fields }, draft, facts) {
  const choices = fieldChoices(fields);
  const results = outputs.map(({ values, output, is_cut }) => {
    const { rows, rest } = rowsOf(parseExactly(output), list, fields.length === 0);
    const title = TEACH.resultFor(rows.length, is_cut, values.length > 0);
    const box = element("div", { className: "rows", tabIndex: 0, role: "group", ariaLabel: title });
    const shown = card(
      title,
      box,
      rest.size > 0 && element("div", "rows", table([rest], new Map())),
    );
    const given = values.map(([name, value]) => `${name} = ${value.slice(0, LONGEST_CELL)}`);
    shown.firstElementChild?.append(revealLine(given.join(", ")));
    return { shown, draw: () => box.replaceChildren(table(rows, new Map(choices.read()))) };
  });
  const drawAll = () => results.forEach(({ draw }) => draw());
  choices.grid.addEventListener("input", drawAll);
  drawAll();
  return {
    step: 3,
    title: TEACH.resultQuestion,
    site: facts.url,
    parts: [
      factList([
        instanceRow(draft),
        [WORDS.recipe, facts.id, WORDS.version(facts.version)],
        [WORDS.task, facts.task],
      ]),
      ...warningsOf(draft, facts),
      ...results.map(({ shown }) => shown),
      fields.length > 0 &&
        card(TEACH.fields, element("p", "quiet", TEACH.fieldsHint), choices.grid),
    ],
    note: TEACH.saveNote,
    back: { label: TEACH.back, answer: () => ({ type: "back" }) },
    consent: {
      label: TEACH.save,
      busy: TEACH.saving,
      answer: () => ({ type: "save", fields: choices.read() }),
    },
  };
}

/** @param {string[]} fields */
function fieldChoices(fields) {
  const rows = fields.map((drafted) => {
    const name = textField(TEACH.fieldName(drafted), drafted, drafted);
    const keep = element("input", {
      type: "checkbox",
      checked: true,
      ariaLabel: TEACH.keepField(drafted),
      oninput: () => (name.disabled = !keep.checked),
    });
    return { drafted, keep, name };
  });
  /** Only those that differ from the draft. */
  const read = () => {
    /** @type {Pairs<string | null>} */
    const all = rows.map(({ drafted, keep, name }) => [
      drafted,
      keep.checked ? name.value.trim() || drafted : null,
    ]);
    return all.filter(([drafted, wanted]) => drafted !== wanted);
  };
  const cells = rows.flatMap(({ keep, name }) => [keep, name]);
  return { grid: element("div", "form choices", ...cells), read };
}

/**
 * Agents get the `rest` of the output too, so the person sees it.
 * @param {Exact} output
 * @param {string | null} list
 * @param {boolean} mayGuess
 * @returns {{ rows: Map<string, Exact>[], rest: Map<string, Exact> }}
 */
function rowsOf(output, list, mayGuess) {
  const members = output instanceof Map ? output : new Map([["", output]]);
  const guess = [...members].find(([, value]) => Array.isArray(value) && value[0] instanceof Map);
  const name = list ?? (mayGuess ? guess?.[0] : undefined);
  const rows = name === undefined ? undefined : members.get(name);
  if (name === undefined || !Array.isArray(rows)) return { rows: [members], rest: new Map() };
  return {
    rows: rows.map((row) => (row instanceof Map ? row : new Map([[name, row]]))),
    rest: new Map([...members].filter(([other]) => other !== name)),
  };
}

/**
 * @param {Map<string, Exact>[]} all
 * @param {Map<string, string | null>} renamed
 */
function table(all, renamed) {
  const rows = all.slice(0, MOST_ROWS);
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const columns = names.filter((name) => renamed.get(name) !== null).slice(0, MOST_COLUMNS);
  const heads = columns.map((name) => element("th", "", revealLine(renamed.get(name) ?? name)));
  // One thing is read downwards, where a long value has room.
  if (rows.length === 1) {
    const cells = columns.map((name) => cell(rows[0].get(name), LONGEST_LONE_CELL));
    return element("table", "lone", ...cells.map((one, at) => element("tr", "", heads[at], one)));
  }
  const lines = rows.map((row) => element("tr", "", ...columns.map((name) => cell(row.get(name)))));
  return element("table", "", element("tr", "", ...heads), ...lines);
}

/** @param {Exact} [value] */
function cell(value = null, longest = LONGEST_CELL) {
  const whole = value === null ? "" : typeof value === "string" ? value : json(value);
  const text = whole.slice(0, longest).toWellFormed() + (whole.length > longest ? "…" : "");
  return element("td", { title: text.slice(0, LONGEST_CELL) }, revealLine(text));
}
