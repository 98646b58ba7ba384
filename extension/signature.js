// One signature, against the keys that the caller trusts. crates/trust makes the same check.

import { Refusal } from "./refusal.js";

/** @import { Signed, TrustedKey } from "./messages.js" */

const HEADER = /^keyid="([^"]*)",\s*context="([^"]*)",\s*scope="([^"]*)",\s*sig="([^"]*)"$/;
const MOST_REMEMBERED = 64;

/**
 * What fits a public key and a signature. That is arithmetic and holds for good, whereas whether
 * the key is trusted is asked every time.
 * @type {Map<string, { body: string, sha256: string }>}
 */
const fitting = new Map();

/**
 * @param {Signed} signed
 * @param {"recipe" | "index" | "policy" | "keys"} context
 * @param {TrustedKey[]} keys
 * @param {string} what Its name in a refusal.
 */
export async function verify({ body, signature }, context, keys, what) {
  const [, keyId, signedAs, scope, sig] = HEADER.exec(signature.trim()) ?? [];
  if (!sig) throw distrust(what, "its signature is missing or unreadable");
  const named = keys.filter(({ id }) => id === keyId);
  if (!named[0]) throw distrust(what, "it is signed by a key that the extension does not trust");
  if (signedAs !== context) throw distrust(what, "it is signed as something else");
  const key = named.find(({ scopes }) => scopes.includes(scope));
  if (!key) throw distrust(what, "its key is not trusted for its scope");

  const pair = `${key.public_key} ${signature}`;
  const known = fitting.get(pair);
  if (known?.body === body) return { keyId, scope, sha256: known.sha256 };
  const sha256 = await hash(body);
  const message = `wield-signature-v1\n${context}\n${scope}\n${sha256}`;
  if (!(await isSignedBy(key.public_key, sig, message))) {
    throw distrust(what, "it was changed after it was signed");
  }
  // A registry's documents are checked once, and its index is too large to keep.
  if (context === "recipe" || scope === "local") {
    if (fitting.size >= MOST_REMEMBERED) fitting.clear();
    fitting.set(pair, { body, sha256 });
  }
  return { keyId, scope, sha256 };
}

/**
 * @param {string} what
 * @param {string} why
 */
export function distrust(what, why, advice = "`wield doctor` names the fix.") {
  return new Refusal("recipe_unsigned", `The extension refused the ${what}: ${why}. ${advice}`);
}

/** @param {string} text */
export async function hash(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {string} publicKey
 * @param {string} sig
 * @param {string} message
 */
async function isSignedBy(publicKey, sig, message) {
  /** @param {string} base64 */
  const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  try {
    const key = await crypto.subtle.importKey("raw", bytes(publicKey), "Ed25519", false, [
      "verify",
    ]);
    return await crypto.subtle.verify(
      "Ed25519",
      key,
      bytes(sig),
      new TextEncoder().encode(message),
    );
  } catch {
    return false;
  }
}
