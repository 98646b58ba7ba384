// What the recorded tab's pages say: bodies, stored values, and what the person did.

import { MOST_REQUESTS } from "./budget.js";

/** @import { Budget, Kept } from "./budget.js" */
/** @import { Input, Millis, StoredValue } from "./capture.js" */
/** @import { Field, FromHooks, FromPage } from "./messages.js" */

/**
 * @typedef {object} Report Of a `fetch` or XHR, of a page that loaded, or of a form's fields.
 * @property {"fetch" | "page" | "form"} kind
 * @property {Millis} at
 * @property {number} frameId
 * @property {string} page
 * @property {string} [method]
 * @property {string} [url]
 * @property {Kept} [body]
 * @property {Kept} [fields] As JSON.
 * @property {Kept} [answer]
 * @property {Kept} [cached] A page's answer as the cache has it, with its `date` header.
 * @property {string | null} [date]
 * @property {boolean} [isOpen]
 */
/** @typedef {{ documentId: string, frameId: number, origin: string }} Sender */

const MOST_REPORTS = 2 * MOST_REQUESTS;
const MOST_STORED_CHARACTERS = 4 << 20;
const MOST_VALUE_CHARACTERS = 256 << 10;
const MOST_URL_CHARACTERS = 32 << 10;

export class Reports {
  /** @type {Map<string, Report>} Oldest first. */
  all = new Map();
  /** @type {Map<string, StoredValue>} */
  stored = new Map();
  /** @type {Map<string, Input>} */
  inputs = new Map();
  /** @type {Map<string, string>} */
  passwords = new Map();
  /** @type {Millis[]} */
  gestures = [];
  #storedCharacters = 0;
  #budget;

  /** @param {Budget} budget */
  constructor(budget) {
    this.#budget = budget;
  }

  /**
   * @param {FromPage} message
   * @param {Sender} sender
   */
  take(message, { documentId, frameId, origin }) {
    const { at } = message;
    const base = { at, frameId, page: message.page.slice(0, MOST_URL_CHARACTERS) };
    switch (message.type) {
      case "hooks":
        return this.#takeFromHooks(Object(message.said), documentId, base);
      case "opened":
        return this.#add(documentId, { ...base, kind: "page", url: base.page, isOpen: true });
      case "source": {
        const report = this.all.get(documentId);
        const kept = report && this.#budget.keep(message.text);
        const found = message.isLast ? { cached: kept, date: message.date } : { answer: kept };
        return report && Object.assign(report, found, { isOpen: !message.isLast });
      }
      case "form": {
        const fields = this.#keepFields(message.fields);
        return this.#add(crypto.randomUUID(), { ...base, kind: "form", fields });
      }
      case "stored":
        return this.#store({
          origin,
          store: message.store,
          key: message.key,
          value: message.value,
        });
      case "field": {
        const { name, value, isSecret } = message;
        const id = `${documentId} ${message.id}`;
        if (isSecret) return this.passwords.set(id, value);
        this.inputs.delete(id);
        return value && this.inputs.set(id, { at, name, value });
      }
      case "gesture":
        return this.gestures.push(at);
    }
  }

  /**
   * Nothing more will come from a page that has gone.
   * @param {string} documentId
   */
  close(documentId) {
    for (const [id, report] of this.all) if (id.startsWith(documentId)) report.isOpen = false;
  }

  /**
   * @param {FromHooks} said It may be anything at all.
   * @param {string} documentId
   * @param {Pick<Report, "at" | "frameId" | "page">} base
   */
  #takeFromHooks(said, documentId, base) {
    if (typeof said.id !== "number") return;
    const id = `${documentId} ${said.id}`;
    const report = this.all.get(id);
    if (said.type === "sent" && !report) {
      const [method, url] = [said.method, said.url].map((text) =>
        typeof text === "string" ? text.slice(0, MOST_URL_CHARACTERS) : "",
      );
      this.#add(id, { ...base, kind: "fetch", method, url, isOpen: true });
    } else if (said.type === "body" && report && !report.body) {
      report.body = this.#budget.keep(said.text);
      report.fields = this.#keepFields(said.fields);
    } else if ((said.type === "answered" || said.type === "failed") && report?.isOpen) {
      if (said.type === "answered") report.answer = this.#budget.keep(said.text);
      report.isOpen = false;
    }
  }

  /** @param {Field[] | undefined} fields */
  #keepFields(fields) {
    /** @param {unknown} field */
    const isField = (field) =>
      Array.isArray(field) && field.length >= 2 && field.every((part) => typeof part === "string");
    return this.#budget.keep(Array.isArray(fields) && JSON.stringify(fields.filter(isField)));
  }

  /**
   * @param {string} id
   * @param {Report} report
   */
  #add(id, report) {
    this.all.set(id, report);
    if (this.all.size <= MOST_REPORTS) return;
    const [[oldId, old]] = this.all;
    this.#budget.drop(old.body, old.fields, old.answer, old.cached);
    this.all.delete(oldId);
  }

  /** @param {StoredValue} value */
  #store(value) {
    const id = JSON.stringify(value);
    if (this.stored.has(id) || id.length > MOST_VALUE_CHARACTERS) return;
    this.stored.set(id, value);
    this.#storedCharacters += id.length;
    // A page that saves its state at each step must not push out its token.
    while (this.#storedCharacters > MOST_STORED_CHARACTERS) {
      const ids = this.stored.keys();
      const longest = ids.reduce((one, other) => (other.length > one.length ? other : one));
      this.stored.delete(longest);
      this.#storedCharacters -= longest.length;
    }
  }
}
