// What stands in for the agent: the official MCP client, a shell and a file reader.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { owned, stop } from "../../tests/support/basics.js";
import { timed } from "../measure.js";

/** @typedef {{ command: string, args: string[], env: Record<string, string>, cwd: string }} Launch */

/**
 * Starts a server and lists its tools, as an AI app does.
 * @param {Launch} launch
 */
export async function startServer(launch) {
  const transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
  let stderr = "";
  transport.stderr.on("data", (text) => (stderr += text));
  const client = new Client({ name: "benchmark", version: "1" });
  const [ms, list] = await timed(async () => {
    await client.connect(transport);
    // `listTools` would add the time that the client takes to check a long list.
    return client.request({ method: "tools/list" }, ResultSchema);
  }).catch((cause) => {
    throw new Error(`${launch.args[0] ?? launch.command} did not start: ${stderr}`, { cause });
  });
  assert.ok(list.tools.length > 0 && !list.nextCursor, "tools/list is empty or has more pages");
  return { client, pid: transport.pid, ms, listBytes: Buffer.byteLength(JSON.stringify(list)) };
}

/** It counts what it asks for and what it is handed. */
export class Agent {
  calls = 0;
  bytes = 0;
  hasUsedServer = false;
  #client;
  #launch;
  #bash;

  /**
   * @param {Client} client
   * @param {Launch} launch
   */
  constructor(client, launch) {
    [this.#client, this.#launch] = [client, launch];
  }

  call = async (name, args) => {
    this.hasUsedServer = true;
    const { content, isError } = await this.#client.callTool({ name, arguments: args });
    const text = content.map((part) => part.text).join("\n");
    assert.ok(!isError, text);
    return this.#handed(text);
  };

  read = (file) => this.#handed(readFileSync(path.resolve(this.#launch.cwd, file), "utf8"));

  /** The shell stays open, since it starts a program sooner than Node.js does. */
  shell = async (...words) => {
    this.#bash ??= this.#openShell();
    const quoted = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    this.#bash.child.stdin.write(`${quoted.join(" ")} </dev/null 2>&1; printf '\\n\\0%s\\n' $?\n`);
    const lines = [];
    while (!lines.at(-1)?.startsWith("\0")) {
      const { value, done } = await this.#bash.lines.next();
      assert.ok(!done, "the shell ended");
      lines.push(value);
    }
    assert.equal(lines.pop(), "\u00000", lines.join("\n"));
    return this.#handed(lines.join("\n"));
  };

  async close() {
    if (this.#bash) await stop(this.#bash.child);
  }

  #openShell() {
    const { env, cwd } = this.#launch;
    const child = owned(spawn("bash", ["--norc"], { env, cwd }));
    return { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
  }

  /** @param {string} text */
  #handed(text) {
    this.calls++;
    this.bytes += Buffer.byteLength(text);
    return text;
  }
}
