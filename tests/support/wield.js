// One throwaway install of Wield, driven as people and AI apps drive it.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { ROOT, scratch, until } from "./basics.js";
import { Browser } from "./browser.js";
import { NO_INTERNET } from "./no-internet.js";

const BIN_DIR = process.env.BIN_DIR ?? path.join(ROOT, "target/quick");
export const WIELD = path.join(BIN_DIR, "wield");
export const WIELD_MCP = path.join(BIN_DIR, "wield-mcp");

const MEMORY_CAP = `--as=${1 << 30}`;

/** For a process that is about to be fed huge input. */
export function capMemory(pid) {
  execFileSync("prlimit", [`--pid=${pid}`, MEMORY_CAP]);
}

export class Wield {
  #cleanups = [];

  constructor({ homeName = "home", env = {} } = {}) {
    this.folder = scratch();
    this.home = path.join(this.folder, homeName);
    this.recipes = path.join(this.folder, "recipes");
    mkdirSync(this.recipes);
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      ...(process.env.WIELD_BROWSER && { WIELD_BROWSER: process.env.WIELD_BROWSER }),
      WIELD_HOME: this.home,
      WIELD_RECIPES_DIR: this.recipes,
      ...NO_INTERNET,
      ...env,
    };
  }

  /** One that is closed with the test or suite `t`. */
  static for(t, options) {
    const wield = new Wield(options);
    t.after(() => wield.close());
    return wield;
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }

  onClose(cleanup) {
    this.#cleanups.push(cleanup);
  }

  exec(program, args, env = {}) {
    const options = { env: { ...this.env, ...env }, timeout: 100_000, maxBuffer: 64 << 20 };
    return new Promise((resolve) => {
      execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ status: error ? error.code : 0, stdout, stderr }),
      ).stdin.end();
    });
  }

  cli(...args) {
    return this.exec("prlimit", [MEMORY_CAP, WIELD, ...args]);
  }

  async json(...args) {
    const { status, stdout, stderr } = await this.cli(...args, "--json");
    assert.ok(stdout, stderr);
    const result = JSON.parse(stdout);
    assert.equal(status, result.ok ? 0 : result.error?.code === "invalid_usage" ? 2 : 1);
    return result;
  }

  async bind(site, url, ...flags) {
    assert.equal((await this.json("site", "add", site, url, ...flags)).ok, true);
  }

  addRecipe(recipe) {
    const file = path.join(this.recipes, `${recipe.id.replace("/", "-")}.json`);
    writeFileSync(file, JSON.stringify(recipe, null, 2));
    return recipe.id;
  }

  /** The official MCP client, on `wield-mcp`. */
  async agent(name = "test-agent") {
    const transport = new StdioClientTransport({ command: WIELD_MCP, env: this.env });
    const client = new Client({ name, version: "1" });
    await client.connect(transport);
    this.onClose(() => client.close());
    const call = async (tool, args, options) => {
      const answer = await client.callTool({ name: tool, arguments: args }, undefined, options);
      assert.deepEqual(JSON.parse(answer.content[0].text), answer.structuredContent);
      assert.equal(answer.isError, !answer.structuredContent.ok);
      return answer.structuredContent;
    };
    const run = (recipe, params, options) => call("run", { recipe, params }, options);
    return { client, pid: transport.pid, call, run };
  }

  async browser(options) {
    const browser = await Browser.start(WIELD, this, options);
    this.onClose(() => browser.close());
    return browser;
  }

  async bridgePid() {
    return (await this.json("status")).browser.profiles[0]?.bridge_pid;
  }

  /** Waits for another bridge than the process `old`. */
  newBridge(old) {
    return until("a new bridge", async () => ![old, undefined].includes(await this.bridgePid()));
  }

  async siteLog() {
    return (await this.json("log", "-n", "10000")).site;
  }

  read(name) {
    return readFileSync(path.join(this.home, name), "utf8");
  }

  write(name, text) {
    const file = path.join(this.home, name);
    // The programs in bin/ are other names of those in target/.
    const isProgram = name.startsWith("bin/");
    if (isProgram) rmSync(file, { force: true });
    writeFileSync(file, text, { mode: isProgram ? 0o700 : undefined });
  }
}
