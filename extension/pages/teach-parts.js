// What the stages of the teaching window are made of.

import { element } from "./dom.js";
import { reveal, revealLine } from "./reveal.js";
import { TEACH } from "./teach-words.js";
import { WORDS } from "./words.js";

/** @import { Answer } from "../teach/messages.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {{ label: string, busy?: string, answer: () => Answer }} Action */
/**
 * @typedef {object} Stage
 * @property {number} [step] Left out once the lesson is over.
 * @property {string} title
 * @property {string} [site]
 * @property {Child[]} parts
 * @property {string} [note] Beside the buttons.
 * @property {HTMLElement} [focus]
 * @property {Action} [back]
 * @property {Action} [next]
 * @property {Action} [consent] Its button sleeps at first.
 */

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  const heading = element("h2", "", title);
  return element("section", { className: "card", ariaLabel: title }, heading, ...children);
}

/** @param {[name: string, value?: string | null, note?: string][]} rows */
export function factList(rows) {
  const cells = rows.flatMap(([name, value, note]) =>
    value
      ? [
          element("dt", "", name),
          element("dd", "", revealLine(value), note && element("small", "", note)),
        ]
      : [],
  );
  return element("dl", { id: "facts" }, ...cells);
}

/**
 * @param {string | null} agent
 * @returns {[string, string, string?]}
 */
export function askedBy(agent) {
  return agent === null ? [WORDS.askedBy, TEACH.you] : [WORDS.askedBy, agent, WORDS.selfNamed];
}

/** @param {string[]} sentences */
export function points(sentences) {
  return element("ul", "points", ...sentences.map((one) => element("li", "", revealLine(one))));
}

/**
 * It is drawn when it is unfolded, since it may be long.
 * @param {string} title
 * @param {string} text
 * @param {string} [note]
 */
export function folded(title, text, note) {
  const box = element("pre", { tabIndex: 0, role: "group", ariaLabel: title });
  const ontoggle = () => box.replaceChildren(reveal(text));
  const below = note && element("small", "", revealLine(note));
  return element("details", { ontoggle }, element("summary", "", title), box, below);
}

/**
 * An `input` would lose the line breaks of a value that has some.
 * @param {string} name
 * @param {string} value
 * @param {string} [placeholder]
 */
export function textField(name, value, placeholder = "") {
  const properties = { value, placeholder, ariaLabel: name, spellcheck: false };
  return /[\r\n]/.test(value)
    ? element("textarea", properties)
    : element("input", { type: "text", ...properties });
}
