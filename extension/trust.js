// Which recipes may run. Trust starts from trust.json in this extension's own folder, never from a
// message. crates/trust makes the same checks on the other side.

import { Refusal } from "./refusal.js";
import { distrust, hash, verify } from "./signature.js";
import { Source, pinsIn } from "./source.js";

/** @import { Begin, Recipe, Signed, Signer, TrustFile } from "./messages.js" */
/**
 * @typedef {object} Trust One state of trust.json. What was verified under it ends with it.
 * @property {TrustFile} file
 * @property {string} sha256
 * @property {Source[]} sources
 */

// The bridge names the file's hash, so a change is seen at once. It is believed for this long, which
// bounds how long a bridge that lies can keep a withdrawn key or site alive.
const BELIEVED_MS = 2000;

/** @type {Trust | undefined} */
let trust;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let rereading;
/** @type {WeakMap<Signed, Recipe>} */
const parsed = new WeakMap();
/** @type {{ signed: Signed, pins?: Set<string> }} */
let index = { signed: { body: "", signature: "" } };

/** @param {Signed} signed The local index. It is checked when it is used. */
export function setIndex(signed) {
  index = { signed };
}

/** For when the bridge has seen a key list or a policy change. */
export function forgetTrust() {
  trust = undefined;
}

/**
 * @param {string} [expectedSha256] Without it the file is always read afresh.
 * @returns {Promise<Trust>}
 */
export async function readTrust(expectedSha256) {
  if (trust && trust.sha256 === expectedSha256) {
    rereading ??= setTimeout(reread, BELIEVED_MS);
    return trust;
  }
  try {
    const text = await (await fetch(chrome.runtime.getURL("trust.json"))).text();
    const sha256 = await hash(text);
    if (trust?.sha256 === sha256) return trust;
    /** @type {TrustFile} */
    const file = JSON.parse(text);
    if (file.format !== 1) throw new Error("unknown format");
    const sources = (file.sources ?? []).map((anchor) => new Source(anchor));
    return (trust = { file, sha256, sources });
  } catch {
    forgetTrust();
    const fix = "The person runs `wield setup` and loads the folder that it names.";
    throw new Refusal("recipe_unsigned", `Wield's extension cannot read its trust.json. ${fix}`);
  }
}

/** After the run that believed the bridge, since reading takes longer than all else that it adds. */
function reread() {
  rereading = undefined;
  readTrust().catch(() => {});
}

/**
 * A sync may replace a source's documents in the middle of a check, which then starts over.
 * @template T
 * @param {(trust: Trust) => Promise<T>} check
 * @param {string} [expectedSha256]
 * @returns {Promise<T>}
 */
export async function underTrust(check, expectedSha256) {
  const used = await readTrust(expectedSha256);
  try {
    return await check(used);
  } catch (error) {
    const { sha256 } = await readTrust();
    if (sha256 === used.sha256) throw error;
    return underTrust(check, sha256);
  }
}

/**
 * Gives the recipe only if a trusted key signed exactly these bytes as the recipe `id`.
 * @param {Trust} trust
 * @param {Begin} begin
 * @returns {Promise<{ recipe: Recipe, signer: Signer, expires: number }>}
 */
export async function admit({ file, sources }, { recipe: id, signed, source: name }) {
  const source = sources.find((one) => one.name === name);
  if (name && !source) throw distrust("recipe", "its source is not one that the person has added");
  const keys = source ? (await source.authority()).keys : file.keys;
  const { keyId, scope, sha256 } = await verify(signed, "recipe", keys, "recipe");
  const { pins, expires } = await (source ? source.index(scope) : localIndex(file, scope));
  // A recipe in scope dev belongs to no index, and every result says that it is unsigned.
  if (scope !== "dev" && !pins?.has(`${id} ${sha256}`)) {
    throw distrust("recipe", "it is not the one that the signed index lists under this id");
  }
  const recipe = parsed.get(signed) ?? JSON.parse(signed.body);
  parsed.set(signed, recipe);
  if (recipe.id !== id) throw distrust("recipe", "it is not the one that was asked for");
  return { recipe, signer: { keyId, scope, source: source?.name }, expires };
}

/**
 * @param {TrustFile} file
 * @param {string} scope
 */
async function localIndex({ keys }, scope) {
  if (scope === "dev") return { expires: Infinity };
  const current = index;
  if ((await verify(current.signed, "index", keys, "index")).scope !== scope) {
    throw distrust("index", "it is signed for another scope than the recipe");
  }
  return { pins: (current.pins ??= pinsIn(JSON.parse(current.signed.body))), expires: Infinity };
}
