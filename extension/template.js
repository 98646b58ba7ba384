// Fills `{{ expression }}` holes with given values. It never evaluates an expression, and never
// reads a value as a template. The twin of crates/recipe/src/template.rs.

import { Numeral } from "./exact-json.js";

/** @import { Exact } from "./exact-json.js" */
/** @typedef {Map<string, Exact>} Holes Values by the trimmed source of their hole. */

/**
 * @param {string} template
 * @returns {(string | { hole: string })[]}
 */
export function partsOf(template) {
  const parts = [];
  let at = 0;
  for (let open; (open = template.indexOf("{{", at)) >= 0;) {
    if (open > at) parts.push(template.slice(at, open));
    const close = holeEnd(template, open + 2);
    parts.push({ hole: template.slice(open + 2, close).replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "") });
    at = close + 2;
  }
  if (at < template.length) parts.push(template.slice(at));
  return parts;
}

/**
 * The first `}}` that is neither in quotes nor closes a brace of the expression.
 * @param {string} template
 * @param {number} from
 */
function holeEnd(template, from) {
  let quote = "";
  let depth = 0;
  for (let at = from; at < template.length; at++) {
    const letter = template[at];
    if (quote) {
      if (letter === "\\") at++;
      else if (letter === quote) quote = "";
    } else if ("'\"`".includes(letter)) quote = letter;
    else if (letter === "{") depth++;
    else if (letter === "}" && depth > 0) depth--;
    else if (template.startsWith("}}", at)) return at;
  }
  throw new Error("a hole lacks its end");
}

/**
 * A string that is one whole hole keeps its value's type.
 * @param {Exact} shape
 * @param {Holes} holes
 * @returns {Exact}
 */
export function fill(shape, holes) {
  if (Array.isArray(shape)) return shape.map((element) => fill(element, holes));
  if (shape instanceof Map) {
    const members = membersOf(shape, holes);
    if (new Map(members).size < members.length) throw new Error("two members have one name");
    return new Map(members);
  }
  if (typeof shape !== "string") return shape;
  const [first, ...rest] = partsOf(shape);
  const isWhole = typeof first === "object" && rest.length === 0;
  return isWhole ? (holes.get(first.hole) ?? null) : fillText(shape, holes);
}

/**
 * The members in their order, without those whose hole came to null.
 * @param {Exact | undefined} object
 * @param {Holes} holes
 * @returns {[string, Exact][]}
 */
export function membersOf(object, holes) {
  return [...(object instanceof Map ? object : [])].flatMap(([name, shape]) => {
    const value = fill(shape, holes);
    return value === null && shape !== null ? [] : [[fillText(name, holes), value]];
  });
}

/**
 * The members as names and texts. An array repeats the name.
 * @param {Exact | undefined} object
 * @param {Holes} holes
 * @returns {[string, string][]}
 */
export function fieldsOf(object, holes) {
  return membersOf(object, holes).flatMap(([name, value]) =>
    elementsOf(value).flatMap((one) => (one === null ? [] : [[name, scalarText(one)]])),
  );
}

/** @param {Exact} value */
export function elementsOf(value) {
  return Array.isArray(value) ? value : [value];
}

/**
 * @param {string} template
 * @param {Holes} holes
 */
export function fillText(template, holes) {
  return partsOf(template)
    .map((part) => (typeof part === "string" ? part : scalarText(holes.get(part.hole))))
    .join("");
}

/** @param {Exact | undefined} value */
export function scalarText(value) {
  if (value instanceof Numeral) return value.text;
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  throw new Error("a value is not a string, number or boolean");
}
