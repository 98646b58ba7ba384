// A step's request as far as the service worker may know it: a random mark stands where each of
// the page's tokens goes, and only the tab puts the values in.

import { bodyKindOf } from "./body.js";
import { parseExactly } from "./exact-json.js";
import { Refusal } from "./refusal.js";
import { buildRequest } from "./request.js";
import { partsOf, scalarText } from "./template.js";

/** @import { Draft, HttpRequest, Marks, PageToken, Recipe, Site } from "./messages.js" */
/** @import { Holes } from "./template.js" */

const STORES = /** @type {const} */ (["cookie", "local_storage", "session_storage"]);

/** @type {WeakMap<Recipe, unknown>} */
const parsedExactly = new WeakMap();

export class Drafter {
  /** @type {any} */
  #exact;
  #declared;
  #site;
  /** Neither the bridge nor the site can know it, so no value can pass for a token's place. */
  #secret = crypto.randomUUID().replaceAll("-", "");
  /** @type {Holes} Kept, since a token is redacted also where a request does not use it. */
  #nameHoles = new Map();
  /** @type {Map<string, string>} By hole: those of the tokens, and then of placeholders. */
  #marks = new Map();

  /**
   * @param {string} body The signed recipe.
   * @param {Recipe} recipe The same, parsed.
   * @param {Site} site
   */
  constructor(body, recipe, site) {
    this.#exact = parsedExactly.get(recipe) ?? parseExactly(body);
    parsedExactly.set(recipe, this.#exact);
    this.#declared = Object.entries(recipe.tokens ?? {});
    this.#site = site;
    for (const [name] of this.#declared) this.#markOf(`tokens.${name}`);
  }

  /**
   * @param {number} position Of the step.
   * @param {string} holes
   */
  draft(position, holes) {
    return this.#withStep(position, holes, (step, values) => this.#build(step, values));
  }

  /**
   * The request as the person sees it, with a mark for each token and each `open` hole.
   * @param {number} position
   * @param {string} holes
   * @param {string[]} open
   * @returns {HttpRequest}
   */
  preview(position, holes, open) {
    return this.#withStep(position, holes, (step, values) => {
      const tokens = this.#declared.map(([name]) => `tokens.${name}`);
      for (const hole of [...tokens, ...open]) values.set(hole, this.#markOf(hole));
      return buildRequest(/** @type {Holes} */ (step.get("request")), this.#site, values);
    });
  }

  /** @returns {Marks} */
  marks() {
    return Object.fromEntries([...this.#marks].map(([hole, mark]) => [mark, hole]));
  }

  /**
   * Makes the marks in `text` the same in every run.
   * @param {string} text
   */
  withoutSecret(text) {
    return text.replaceAll(this.#secret, "");
  }

  /** @param {number} position */
  bodyKindOf(position) {
    return bodyKindOf(this.#exact.get("steps")[position].get("request"));
  }

  /** @param {string} hole */
  #markOf(hole) {
    const mark = this.#marks.get(hole) ?? `m${this.#secret}n${this.#marks.size}x`;
    this.#marks.set(hole, mark);
    return mark;
  }

  /**
   * @template T
   * @param {number} position
   * @param {string} holes
   * @param {(step: Holes, holes: Holes) => T} build
   */
  #withStep(position, holes, build) {
    try {
      return build(this.#exact.get("steps")[position], /** @type {Holes} */ (parseExactly(holes)));
    } catch (error) {
      const cause = /** @type {Error} */ (error).message;
      throw new Refusal("recipe_invalid", `The extension refused a request: ${cause}.`);
    }
  }

  /**
   * @param {Holes} step
   * @param {Holes} holes
   * @returns {Draft}
   */
  #build(step, holes) {
    const described = /** @type {Holes} */ (step.get("request"));
    /** @type {PageToken[]} */
    const inPage = [];
    /** @type {string[]} */
    const fromSteps = [];
    const marked = new Map(holes);
    this.#declared.forEach(([name, token]) => {
      const hole = `tokens.${name}`;
      const mark = this.#markOf(hole);
      const store = STORES.find((one) => typeof token[one] === "string");
      if (store) {
        const key = this.#keyOf(token[store] ?? "", holes);
        const [path, isOptional] = [token.path ?? null, token.optional === true];
        inPage.push({ name, mark, store, path, isOptional, ...key });
        holes.set(hole, key.isGuess ? null : mark);
      } else if (holes.has(hole)) fromSteps.push(scalarText(holes.get(hole)));
      marked.set(hole, mark);
    });
    const request = buildRequest(described, this.#site, holes);
    if (this.#declared.length === 0) return { request, loggedUrl: request.url };
    const marks = new RegExp(`m${this.#secret}n\\d+x`, "g");
    const loggedUrl = buildRequest(described, this.#site, marked).url.replace(marks, "[redacted]");
    const bringsToken = this.#declared.some(([, token]) => token.step === step.get("id"));
    return {
      request,
      loggedUrl,
      bringsToken,
      tokens: { inPage, fromSteps, bodyKind: bodyKindOf(described) },
    };
  }

  /**
   * While a hole of the name is still open, the rest of the name serves to redact by.
   * @param {string} template
   * @param {Holes} holes
   */
  #keyOf(template, holes) {
    const literally = (/** @type {string} */ text) => text.replace(/[^\w]/g, (sign) => `\\${sign}`);
    let isGuess = false;
    const pieces = partsOf(template).map((part) => {
      if (typeof part === "string") return part.split("*").map(literally).join(".*");
      const value = holes.get(part.hole) ?? this.#nameHoles.get(part.hole) ?? null;
      this.#nameHoles.set(part.hole, value);
      isGuess ||= value === null;
      // A `*` that fills a hole is data.
      return value === null ? ".*" : literally(scalarText(value));
    });
    return { pattern: `^${pieces.join("")}$`, isGuess };
  }
}
