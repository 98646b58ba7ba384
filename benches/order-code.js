// Prints a linker script that puts the functions together which `wield-mcp` and the bridge call
// for an everyday job. scripts/order-code runs it, on a program with symbols and its link map.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { until } from "../tests/support/basics.js";
import { builtInRecipes } from "../tests/support/catalog.js";
import { WIELD, Wield } from "../tests/support/wield.js";
import { FIND, RUN, startGitea, timedRun } from "./gitea.js";
import { linkerScript } from "./linker-script.js";

const VALGRIND = ["-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no"];
// Enough for lists to grow, and for the notes of requests to be tidied.
const RUNS = 300;

const wield = new Wield();
const traces = ["server", "bridge"].map((name) => path.join(wield.folder, `${name}.calls`));
try {
  await trace(...traces.map((file) => [...VALGRIND, `--callgrind-out-file=${file}`]));
} finally {
  await wield.close();
}
const [server, bridge] = await Promise.all(traces.map(calledIn));
console.log(linkerScript(readFileSync(process.argv[2], "utf8"), server, bridge));

/**
 * @param {string[]} forServer Valgrind's flags.
 * @param {string[]} forBridge
 */
async function trace(forServer, forBridge) {
  const { ours } = await startGitea(wield);
  const file = path.join(wield.home, "browser/NativeMessagingHosts/run.wield.bridge.json");
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  const host = path.join(wield.folder, "traced-bridge");
  const command = `valgrind ${forBridge.join(" ")} --trace-children=yes ${manifest.path}`;
  writeFileSync(host, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  writeFileSync(file, JSON.stringify({ ...manifest, path: host }));
  const untraced = await wield.bridgePid();
  process.kill(untraced);
  await wield.newBridge(untraced);

  const client = new Client({ name: "order-code", version: "1" });
  const args = [...forServer, WIELD, "mcp"];
  await client.connect(new StdioClientTransport({ command: "valgrind", args, env: wield.env }));
  await client.listTools();
  await client.callTool(FIND);
  for (let run = 0; run < RUNS; run++) await timedRun(client);
  await ours.browser.closeTab(ours.tab);
  await client.callTool({ name: "status", arguments: {} });
  await client.callTool({ name: "find_recipe", arguments: { query: "Wetter morgen in Köln" } });
  await client.callTool({ ...RUN, arguments: { ...RUN.arguments, params: {} } });
  await timedRun(client);
  await runOtherReads(client);
  await client.close();
}

/** Pages of HTML, several steps, and an unsigned recipe with a token. */
async function runOtherReads(client) {
  const reads = builtInRecipes().filter(
    ({ site, effect }) => site.id === "gitea" && effect === "read",
  );
  const unsigned = { ...structuredClone(reads.at(-1)), id: "gitea/unsigned", file: undefined };
  unsigned.tokens = { language: { local_storage: "language", optional: true } };
  unsigned.steps[0].request.headers = { "X-Language": "{{ tokens.language }}" };
  wield.addRecipe(unsigned);
  for (const { id, verify } of [...reads, unsigned]) {
    const call = { ...RUN, arguments: { recipe: id, params: verify.example_params } };
    const { isError, content } = await client.callTool(call);
    assert.ok(!isError, content[0].text);
  }
}

/** @param {string} file Valgrind writes it when its process ends. */
async function calledIn(file) {
  const read = () => readFileSync(file, "utf8");
  await until(`Valgrind to write ${file}`, () => read().includes("\ntotals:"));
  return new Set([...read().matchAll(/^fn=([^'\n]+)/gm)].map(([, name]) => name));
}
