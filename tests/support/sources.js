// A person's sources: adding them, and what their caches hold.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { fakeBridge } from "./lines.js";
import { OwnRegistry, SEQUENCE } from "./own-registry.js";
import { sha256 } from "./recipes.js";
import { Site } from "./site.js";
import { WIELD, Wield } from "./wield.js";

/** `wield source add`, with `apiKey` on a pipe. Gives its JSON result, whether or not it fails. */
export function addSource(wield, url, { name, key, apiKey, flags = [], env } = {}) {
  const args = ["source", "add", url, "--json", ...flags];
  if (name) args.push("--name", name);
  if (key) args.push("--key", key);
  if (apiKey) args.push("--api-key");
  return new Promise((resolve, reject) => {
    const options = { env: { ...wield.env, ...env }, timeout: 100_000 };
    const { stdin } = execFile(WIELD, args, options, (error, stdout, stderr) =>
      stdout ? resolve(JSON.parse(stdout)) : reject(new Error(stderr, { cause: error })),
    );
    stdin.on("error", () => {}).end(apiKey && `${apiKey}\n`);
  });
}

export function assertOk(result) {
  assert.equal(result.ok, true, JSON.stringify(result));
  return result;
}

/** Syncs the only source, which must work, and gives it. */
export async function sync(wield) {
  return assertOk(await wield.json("source", "sync")).sources[0];
}

/** An install with the site `test` bound, and a stand-in bridge that runs whatever it is given. */
export async function withStandIn(t, options) {
  const wield = Wield.for(t, options);
  await wield.bind("test", "http://127.0.0.1:9");
  return { wield, jobs: await fakeBridge(wield) };
}

export const storedSources = (wield) => JSON.parse(wield.read("sources.json")).sources;

/** A path below the home, in the generation of the first source that is in force. */
export function cached(wield, file) {
  const [{ name, generation }] = storedSources(wield);
  return `cache/sources/${name}/${generation}/${file}`;
}

export function putSigned(wield, file, { body, signature }) {
  mkdirSync(path.dirname(path.join(wield.home, file)), { recursive: true });
  wield.write(file, body);
  wield.write(`${file}.sig`, signature);
}

/** The files below a folder of the home, relative to the home. */
export function filesOf(wield, folder = "") {
  const names = readdirSync(path.join(wield.home, folder), { recursive: true });
  const files = names.map((name) => path.join(folder, name));
  return files.filter((file) => statSync(path.join(wield.home, file)).isFile()).sort();
}

/** Serves what no real registry would sign, or not at once. Its organisation is `acme`. */
export class ScriptedRegistry extends OwnRegistry {
  sequence = SEQUENCE;
  /** By document, the members that differ. */
  fields = {};
  #texts = new Map();
  #entries = new Map();

  static async start(wield) {
    const registry = new ScriptedRegistry("scripted", "acme", []);
    registry.site = await Site.start(wield, { "*": (...both) => registry.#answer(...both) });
    registry.url = registry.site.url;
    registry.fingerprint = sha256(Buffer.from(registry.root.public.public_key, "base64"));
    return registry;
  }

  /** Lists `recipe` publicly. */
  list(recipe, { lastGood, ...more } = {}) {
    const pin = (one) => {
      const text = JSON.stringify(one);
      this.#texts.set(`/v1/recipes/${one.id}/${one.version}`, text);
      return { version: one.version, sha256: sha256(text) };
    };
    const { id, task, effect } = recipe;
    const words = { site_name: "", task, description: "", keywords: [], requires_login: false };
    const pins = { ...pin(recipe), last_good: lastGood && pin(lastGood) };
    this.#entries.set(id, { id, effect, ...words, ...pins, ...more });
    this.sequence++;
  }

  #answer({ url, headers }, response) {
    const send = ({ body, signature }) =>
      response.setHeader("wield-signature", signature).end(body);
    const document = (name, own) =>
      send(this.document(name, { sequence: this.sequence, ...own, ...this.fields[name] }));
    if (url === "/v1/me") return { key: { organisation: "acme", scopes: ["registry:read"] } };
    if (url === "/v1/keys") return document("keys");
    if (url === "/v1/policy") return document("policy");
    if (url !== "/v1/index") return send(this.publicRecipe(this.#texts.get(url)));
    if (headers.authorization) return document("organisation_index");
    return document("public_index", { recipes: [...this.#entries.values()] });
  }
}
