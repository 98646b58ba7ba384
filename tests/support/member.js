// A home that has added a registry, as a member, a maintainer or anybody.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { WIELD, Wield } from "./wield.js";

/** Adds a registry as the source `work`, with an organisation's API key, as a colleague would. */
export function join(wield, registry, apiKey, url = registry.url) {
  return addSource(wield, registry, { apiKey, name: "work", through: url });
}

/** `through` is the address of a mirror. */
export async function addSource(wield, registry, { apiKey, name = "main", through } = {}) {
  const { fingerprint } = await registry.operator("fingerprint");
  const args = ["source", "add", through ?? registry.url, "--name", name, "--key", fingerprint];
  args.push("--json", ...(apiKey ? ["--api-key"] : []));
  const adding = promisify(execFile)(WIELD, args, { env: wield.env });
  adding.child.stdin.end(apiKey && `${apiKey}\n`);
  assert.equal(JSON.parse((await adding).stdout).ok, true);
}

/** One that syncs only when it is told to, and is closed with `t`, a test. */
export function quietHome(t) {
  const options = { env: { WIELD_SYNC_SECONDS: "0" } };
  return t ? Wield.for(t, options) : new Wield(options);
}
