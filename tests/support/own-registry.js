// A registry's documents, signed with keys that the test holds, so that it can sign what no real
// registry would. Written from the specification, apart from Wield's own code.

import { generateKeyPairSync, sign } from "node:crypto";
import { sha256 } from "./recipes.js";

export const SEQUENCE = 1000;

export function newKey() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const raw = publicKey.export({ format: "der", type: "spki" }).subarray(-32);
  const id = sha256(raw).slice(0, 16);
  return {
    public: { id, public_key: raw.toString("base64") },
    sign(body, context, scope) {
      const message = `wield-signature-v1\n${context}\n${scope}\n${sha256(body)}`;
      const sig = sign(null, Buffer.from(message), privateKey).toString("base64");
      const signature = `keyid="${id}", context="${context}", scope="${scope}", sig="${sig}"`;
      return { body, signature };
    },
  };
}

export const pinOf = (body) => ({ id: JSON.parse(body).id, version: 1, sha256: sha256(body) });

export class OwnRegistry {
  root = newKey();
  working = newKey();
  organisationKey = newKey();

  /** Both indexes pin `bodies`. */
  constructor(name, organisation, bodies) {
    Object.assign(this, { name, organisation, bodies, scope: `org:${organisation}` });
  }

  /** Its entry in trust.json. */
  anchor(changes) {
    const { name, organisation } = this;
    const names = ["keys", "policy", "public_index", "organisation_index"];
    const least = Object.fromEntries(names.map((document) => [document, SEQUENCE]));
    const url = "https://registry.test";
    return { name, url, root: this.root.public, organisation, least, generation: 1, ...changes };
  }

  /** The true document `name`, but for `fields` and for who signs it as what. */
  document(name, fields, signing) {
    const { root, working, organisationKey, organisation, scope } = this;
    const recipes = this.bodies.map(pinOf);
    const rules = { instances: [], forbid: { writes: false, unsigned: false, sites: [] } };
    const [own, key, context, ownScope] = {
      keys: [
        { root: root.public, endorsements: [], keys: [working.public] },
        root,
        "keys",
        "public",
      ],
      policy: [
        { organisation, keys: [organisationKey.public], ...rules },
        working,
        "policy",
        scope,
      ],
      public_index: [{ recipes }, working, "index", "public"],
      organisation_index: [{ recipes }, organisationKey, "index", scope],
    }[name];
    const expires = "2999-01-01T00:00:00.123456789Z";
    const body = JSON.stringify({ format: 1, sequence: SEQUENCE, expires, ...own, ...fields });
    const as = { key, context, scope: ownScope, ...signing };
    return as.key.sign(body, as.context, as.scope);
  }

  publicRecipe(body) {
    return this.working.sign(body, "recipe", "public");
  }

  privateRecipe(body) {
    return this.organisationKey.sign(body, "recipe", this.scope);
  }
}
