// One registry. The bridge hands over its documents, and they count only if they hang on the root
// key in trust.json, as in crates/trust/src/anchor.rs:
//
//   root ─▶ key list ─▶ working key ─┬▶ public index and recipes
//                                    └▶ policy ─▶ organisation's key ─▶ its index and recipes

import { cachedDocument } from "./documents.js";
import { distrust, verify } from "./signature.js";

/** @import { Anchor, DocumentName, Forbidden, Index, Policy, PublicKey, TrustedKey } from "./messages.js" */
/**
 * @typedef {object} Authority
 * @property {TrustedKey[]} keys Who may sign an index or a recipe, each for one scope.
 * @property {Policy} [policy] Only a member has one.
 * @property {number} expires
 */

const DOCUMENTS = /** @type {const} */ ({
  keys: { context: "keys", title: "key list" },
  policy: { context: "policy", title: "policy" },
  public_index: { context: "index", title: "index" },
  organisation_index: { context: "index", title: "organisation's index" },
});

/** @type {Record<string, (value: unknown) => boolean>} */
const RULES = {
  writes: (value) => typeof value === "boolean",
  unsigned: (value) => typeof value === "boolean",
  sites: (value) => Array.isArray(value) && value.every((site) => typeof site === "string"),
};

export class Source {
  #anchor;
  /** @type {Map<string, Promise<any>>} */
  #verified = new Map();

  /** @param {Anchor} anchor */
  constructor(anchor) {
    this.#anchor = anchor;
    this.name = anchor.name;
    this.root = anchor.root;
    this.organisation = anchor.organisation;
  }

  /** @returns {Promise<Authority>} */
  authority() {
    return this.#once("authority", async () => {
      const { root, organisation } = this;
      const list = await this.#read("keys", trustedFor("public", [root]));
      if (list.root?.public_key !== root.public_key) {
        throw distrust(this.#titleOf("keys"), "it names another root key");
      }
      const keys = trustedFor("public", list.keys);
      if (!organisation) return { keys, expires: list.expires };

      const scope = `org:${organisation}`;
      const policy = await this.#read("policy", trustedFor(scope, list.keys));
      if (policy.organisation !== organisation) {
        throw distrust(this.#titleOf("policy"), "it is another organisation's");
      }
      const forbid = this.#rulesIn(policy.forbid);
      return {
        keys: [...keys, ...trustedFor(scope, policy.keys)],
        policy: { source: this.name, organisation, instances: policy.instances, forbid },
        expires: Math.min(list.expires, policy.expires),
      };
    });
  }

  /**
   * With the time at which it, or anything that it hangs on, expires.
   * @param {string} scope One that a key of the authority has.
   * @returns {Promise<{ pins: Set<string>, expires: number }>}
   */
  index(scope) {
    const name = scope === "public" ? "public_index" : "organisation_index";
    return this.#once(name, async () => {
      const { keys, expires } = await this.authority();
      const signers = keys.filter(({ scopes }) => scopes.includes(scope));
      const index = await this.#read(name, signers);
      return { pins: pinsIn(index), expires: Math.min(expires, index.expires) };
    });
  }

  /**
   * @param {DocumentName} name
   * @param {TrustedKey[]} keys
   */
  async #read(name, keys) {
    const what = this.#titleOf(name);
    const signed = await cachedDocument(this.name, name);
    await verify(signed, DOCUMENTS[name].context, keys, what);
    const document = parse(signed.body);
    const expires = Date.parse(document?.expires);
    if (document?.format !== 1 || Number.isNaN(expires)) throw unreadable(what);
    if (!(document.sequence >= this.#anchor.least[name])) {
      throw distrust(what, "it is older than one that was seen before");
    }
    return { ...document, expires };
  }

  /**
   * A rule that is not understood is never skipped.
   * @param {Partial<Forbidden> | undefined} forbid
   * @returns {Forbidden}
   */
  #rulesIn(forbid) {
    const isKnown = (/** @type {[string, unknown]} */ [rule, value]) =>
      Object.hasOwn(RULES, rule) && RULES[rule](value);
    if (forbid?.constructor !== Object || !Object.entries(forbid).every(isKnown)) {
      throw unreadable(this.#titleOf("policy"));
    }
    return { writes: false, unsigned: false, sites: [], ...forbid };
  }

  /**
   * A refusal is not kept, since the cache may be mended.
   * @template T
   * @param {string} name
   * @param {() => Promise<T>} check
   * @returns {Promise<T>}
   */
  #once(name, check) {
    let result = this.#verified.get(name);
    if (!result) {
      this.#verified.set(name, (result = check()));
      result.catch(() => this.#verified.delete(name));
    }
    return result;
  }

  /** @param {DocumentName} name */
  #titleOf(name) {
    return `${DOCUMENTS[name].title} of the source ${this.name}`;
  }
}

/**
 * All that is kept of an index: `ID SHA256` for each version that may run.
 * @param {Index} index
 */
export function pinsIn({ recipes }) {
  const pins = new Set();
  for (const { id, sha256, effect, last_good } of recipes) {
    pins.add(`${id} ${sha256}`);
    if (last_good && effect === "read") pins.add(`${id} ${last_good.sha256}`);
  }
  return pins;
}

/**
 * @param {string} scope
 * @param {PublicKey[]} keys
 * @returns {TrustedKey[]}
 */
function trustedFor(scope, keys) {
  return keys.map(({ id, public_key }) => ({ id, public_key, scopes: [scope] }));
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {string} what */
function unreadable(what) {
  return distrust(what, "this version of Wield cannot read it", "The person upgrades Wield.");
}
