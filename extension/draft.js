// A step's request as far as the service worker may know it: a random mark stands where each of
// the page's tokens goes, and only the tab puts the values in.

import { bodyKindOf } from "./body.js";
import { parseExactly } from "./exact-json.js";
import { Refusal } from "./refusal.js";
import { buildRequest } from "./request.js";
import { fillText, partsOf, scalarText } from "./template.js";

/** @import { Draft, PageToken, Recipe, Site } from "./messages.js" */
/** @import { Holes } from "./template.js" */

const STORES = /** @type {const} */ (["cookie", "local_storage", "session_storage"]);

export class Drafter {
  /** @type {any} */
  #exact;
  #declared;
  #site;
  /** Neither the bridge nor the site can know it, so no value can pass for a token's place. */
  #secret = crypto.randomUUID().replaceAll("-", "");
  /** @type {Holes} Kept, since a token is redacted also where a request does not use it. */
  #nameHoles = new Map();

  /**
   * @param {string} body The signed recipe.
   * @param {Recipe} recipe The same, parsed.
   * @param {Site} site
   */
  constructor(body, recipe, site) {
    this.#exact = parseExactly(body);
    this.#declared = Object.entries(recipe.tokens ?? {});
    this.#site = site;
  }

  /**
   * @param {number} position Of the step.
   * @param {string} holes
   */
  draft(position, holes) {
    try {
      const step = this.#exact.get("steps")[position];
      return this.#build(step.get("request"), /** @type {Holes} */ (parseExactly(holes)));
    } catch (error) {
      const cause = /** @type {Error} */ (error).message;
      throw new Refusal("recipe_invalid", `The extension refused a request: ${cause}.`);
    }
  }

  /**
   * @param {Holes} described The step's `request`.
   * @param {Holes} holes
   * @returns {Draft}
   */
  #build(described, holes) {
    /** @type {PageToken[]} */
    const inPage = [];
    /** @type {string[]} */
    const fromSteps = [];
    const marked = new Map(holes);
    this.#declared.forEach(([name, token], number) => {
      const [hole, mark] = [`tokens.${name}`, `m${this.#secret}n${number}x`];
      const store = STORES.find((one) => typeof token[one] === "string");
      if (store) {
        const key = this.#keyOf(token[store] ?? "", holes);
        if (key) inPage.push({ name, mark, store, path: token.path ?? null, ...key });
        holes.set(hole, key?.isComplete ? mark : null);
      } else if (holes.has(hole)) fromSteps.push(scalarText(holes.get(hole)));
      marked.set(hole, mark);
    });
    const request = buildRequest(described, this.#site, holes);
    if (this.#declared.length === 0) return { request, loggedUrl: request.url };
    const marks = new RegExp(`m${this.#secret}n\\d+x`, "g");
    const loggedUrl = buildRequest(described, this.#site, marked).url.replace(marks, "[redacted]");
    return { request, loggedUrl, tokens: { inPage, fromSteps, bodyKind: bodyKindOf(described) } };
  }

  /**
   * While a hole of the name is still open, its start serves to redact by.
   * @param {string} template
   * @param {Holes} holes
   */
  #keyOf(template, holes) {
    const parts = partsOf(template);
    const own = parts.flatMap((part) => (typeof part === "string" ? [] : [part.hole]));
    for (const hole of own) if (holes.has(hole)) this.#nameHoles.set(hole, holes.get(hole) ?? null);
    if (own.some((hole) => (this.#nameHoles.get(hole) ?? null) === null)) {
      const [key] = parts;
      return typeof key === "string" ? { key, isPrefix: true, isComplete: false } : undefined;
    }
    // A `*` that fills a hole is data, and such a template ends in `}}`.
    const isPrefix = template.endsWith("*");
    const key = fillText(isPrefix ? template.slice(0, -1) : template, this.#nameHoles);
    return { key, isPrefix, isComplete: true };
  }
}
