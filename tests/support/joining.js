// A home that has added a registry, as a member, a maintainer or anybody.

import assert from "node:assert/strict";
import { WIELD, Wield } from "./wield.js";

/** `through` is the address of a mirror. */
export async function join(wield, registry, { apiKey, name = "main", through } = {}) {
  const add = ["source", "add", through ?? registry.url, "--name", name];
  add.push("--key", registry.fingerprint);
  const piped = ["-c", 'echo "$KEY" | "$0" "$@" --api-key', WIELD, ...add];
  const { status, stderr } = await (apiKey
    ? wield.exec("sh", piped, { KEY: apiKey })
    : wield.cli(...add));
  assert.equal(status, 0, stderr);
  return wield;
}

/** One that syncs only when it is told to, and is closed with `t`, a test. */
export function quietHome(t) {
  const options = { env: { WIELD_SYNC_SECONDS: "0" } };
  return t ? Wield.for(t, options) : new Wield(options);
}

/** Text that would clear the screen, set the title, reorder a line and forge another. */
export const HOSTILE = "\x1b[2J\x1b]0;x\x07\u202e\u009b\nforged";

export function assertInert({ stdout, stderr }) {
  const shown = stdout + stderr;
  assert.match(shown, /\\u001b\[2J/);
  for (const raw of ["\x1b", "\x07", "\u202e", "\u009b", "\nforged"]) {
    assert.ok(!shown.includes(raw), shown);
  }
}
