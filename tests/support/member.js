import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { WIELD } from "./wield.js";

/** Adds a registry as the source `work`, with an organisation's API key, as a colleague would. */
export async function join(wield, registry, apiKey, url = registry.url) {
  const { fingerprint } = await registry.operator("fingerprint");
  const args = [
    "source",
    "add",
    url,
    "--name",
    "work",
    "--key",
    fingerprint,
    "--api-key",
    "--json",
  ];
  const adding = promisify(execFile)(WIELD, args, { env: wield.env });
  adding.child.stdin.end(`${apiKey}\n`);
  assert.equal(JSON.parse((await adding).stdout).ok, true);
}
