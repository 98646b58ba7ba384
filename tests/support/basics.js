import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = path.resolve(import.meta.dirname, "../..");

const folders = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

// The test runner ends a file that takes too long this way, and the handlers of "exit" must run.
process.on("SIGTERM", () => process.exit(1));

/** Makes sure that a child does not outlive the tests, whatever becomes of them. */
export function owned(child) {
  const end = () => child.kill();
  process.prependListener("exit", end);
  return child.once("exit", () => process.off("exit", end));
}

export function scratch(parent = tmpdir()) {
  folders.push(mkdtempSync(path.join(parent, "wield-test-")));
  return folders.at(-1);
}

/** Waits for `probe` to give something truthy, and gives that. */
export async function until(what, probe, ms = 30_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(40)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`gave up waiting for ${what}`);
}

export async function stop(child, signal = "SIGTERM") {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function skipOrFail(t, reason) {
  assert.ok(!process.env.CI, `in CI nothing may be skipped: ${reason}`);
  t.skip(reason);
}

export function assertError(result, code, message = /./) {
  assert.equal(result.error?.code, code, JSON.stringify(result));
  assert.equal(result.ok, false);
  assert.match(result.error.message, message);
}

export function assertOutput(result, output) {
  assert.equal(result.ok, true, JSON.stringify(result));
  assert.deepEqual(result.output, output);
}
