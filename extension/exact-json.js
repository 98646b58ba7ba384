// JSON.parse rounds large integers and moves members with numeric names to the front. Either would
// change a request.

/** @typedef {null | boolean | string | Numeral | Exact[] | Map<string, Exact>} Exact */

/** A number, as the text that a request carries. */
export class Numeral {
  /** @param {string} source */
  constructor(source) {
    const whole = /^-?\d+$/.test(source) ? BigInt(source) : undefined;
    const fits64Bits = whole !== undefined && whole >= -(2n ** 63n) && whole < 2n ** 64n;
    this.text = String(fits64Bits ? whole : Number(source));
  }
}

const STRING_OR_NUMBER = /"([^"\\]*(?:\\.[^"\\]*)*)"|-?\d[\d.eE+-]*/g;

/**
 * @param {string} json
 * @returns {Exact}
 */
export function parseExactly(json) {
  // Both become strings, with a first letter that says which they were.
  const marked = json.replace(STRING_OR_NUMBER, (number, text) =>
    text === undefined ? `"n${number}"` : `"s${text}"`,
  );
  return JSON.parse(marked, (_, value) => {
    if (typeof value === "string") {
      return value[0] === "s" ? value.slice(1) : new Numeral(value.slice(1));
    }
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    return new Map(Object.entries(value).map(([name, member]) => [name.slice(1), member]));
  });
}
