// The draft in the teaching window: what it may do, and the values to try it with.

import { isLoopback } from "../urls.js";
import { element } from "./dom.js";
import { revealLine } from "./reveal.js";
import { askedBy, card, factList, folded, points, textField } from "./teach-parts.js";
import { TEACH } from "./teach-words.js";
import { WORDS } from "./words.js";

/** @import { DraftView, Facts, Pairs } from "../teach/messages.js" */
/** @import { Stage } from "./teach-parts.js" */

/**
 * @param {DraftView} view
 * @param {Facts} facts
 * @param {string | null} agent
 * @returns {Stage}
 */
export function draftStage(view, facts, agent) {
  const { isWrite } = facts;
  const values = valueFields(view, !isWrite);
  return {
    step: 2,
    title: isWrite ? TEACH.tryWriteQuestion : TEACH.tryQuestion,
    site: facts.url,
    parts: [
      // Only a repair has them, and it keeps the effect and the origins that were confirmed.
      view.changes.length > 0 && card(TEACH.changes, points(view.changes)),
      // The draft's own words come last, so that they cannot push the rest out of sight.
      factList([
        [TEACH.effect, isWrite ? TEACH.writes : TEACH.reads],
        [TEACH.mayReach, facts.origins.join(", ")],
        [TEACH.usesTokens, facts.stored.join(", "), TEACH.tokensStay],
        instanceRow(view),
        askedBy(agent),
        [WORDS.recipe, facts.id, WORDS.version(facts.version)],
        [WORDS.task, facts.task],
        [TEACH.description, facts.description],
      ]),
      isWrite && warning(TEACH.reallyWrites),
      ...warningsOf(view, facts),
      view.values.length > 0 && card(TEACH.tryWith, values.grid),
      view.notes.length > 0 && card(TEACH.notes, points(view.notes)),
      card(TEACH.sends, element("ul", "requests", ...facts.requests.map(requestLine))),
      folded(TEACH.readRecipe, view.text),
    ],
    note: TEACH.notSavedYet,
    back: view.can_go_back ? { label: TEACH.back, answer: () => ({ type: "back" }) } : undefined,
    consent: {
      label: isWrite ? TEACH.tryWrite : TEACH.try,
      busy: isWrite ? TEACH.tryingWrite : TEACH.trying,
      answer: () => ({ type: "try", ...values.read() }),
    },
  };
}

/** @param {string} text */
function warning(text) {
  return element("p", "warning", revealLine(text));
}

/**
 * @param {DraftView} view
 * @returns {[string, string?, string?]}
 */
export function instanceRow({ instance, binds }) {
  return [TEACH.instance, instance?.name, binds ? TEACH.binds : undefined];
}

/**
 * Of what saving it would bring.
 * @param {DraftView} view
 * @param {Facts} facts
 */
export function warningsOf({ replaces, instance, is_further }, { origins }) {
  const exposed = origins.filter((origin) => origin.startsWith("http:") && !isLoopback(origin));
  return [
    ...exposed.map(TEACH.unencrypted),
    ...(replaces ? [TEACH.replaces(replaces)] : []),
    ...(instance && is_further ? [TEACH.furtherInstance(instance.site, instance.name)] : []),
  ].map(warning);
}

/** @param {Facts["requests"][number]} request */
function requestLine({ method, url, isWrite }) {
  const mark = isWrite && element("small", "caution", TEACH.aChange);
  return element("li", "", element("span", "method", method), " ", revealLine(url), mark);
}

/**
 * @param {DraftView} view
 * @param {boolean} offersSecond A write is not done twice for a test.
 */
function valueFields({ values, second }, offersSecond) {
  const rows = values.map(([name, value]) => ({
    name,
    first: textField(name, value),
    other: textField(TEACH.secondOf(name), new Map(second).get(name) ?? "", TEACH.secondHint),
  }));
  const cells = rows.flatMap(({ name, first, other }) => [
    element("label", { ariaHidden: "true" }, revealLine(name)),
    first,
    offersSecond && other,
  ]);
  /** @returns {{ values: Pairs, second: Pairs }} */
  const read = () => ({
    values: rows.map(({ name, first }) => [name, first.value]),
    second: rows.filter(({ other }) => other.value).map(({ name, other }) => [name, other.value]),
  });
  return { grid: element("div", offersSecond ? "form three" : "form", ...cells), read };
}
