// A throwaway install that can be driven on any system, with a stand-in for the browser.
// WIELD_TEST_WINE names the Wine that is to run a Windows build.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { ROOT, owned, scratch, stop, until } from "./basics.js";
import { NO_INTERNET } from "./no-internet.js";

const WINE = process.env.WIELD_TEST_WINE;
export const IS_WINDOWS = !!WINE || process.platform === "win32";
const EXE = IS_WINDOWS ? ".exe" : "";
const WIELD = path.join(process.env.BIN_DIR ?? path.join(ROOT, "target/quick"), `wield${EXE}`);
/** Linux gets a HOME of its own, and Wine a prefix. */
export const HAS_THROWAWAY_ACCOUNT = process.platform === "linux" || !!process.env.GITHUB_ACTIONS;
const HOST = "run.wield.bridge";
/** What a browser gives a native host. */
const HOST_ARGS = [
  "chrome-extension://nodmmgldcelbokodbocpafelcpiahebf/",
  ...(EXE ? ["--parent-window=0"] : []),
];

const commandLine = (program, args) => (WINE ? [WINE, [program, ...args]] : [program, args]);

export class PortableWield {
  #cleanups = [];

  constructor(homeName) {
    const folder = scratch();
    this.home = path.join(folder, homeName);
    this.recipes = path.join(folder, "recipes");
    this.temporary = path.join(folder, "tmp ü");
    for (const made of [this.recipes, this.temporary]) mkdirSync(made);
    // Windows needs much of its environment, and a browser on macOS the real home.
    const kept = Object.entries(process.env).filter(
      ([name]) => !/^(WIELD_(?!BROWSER)|XDG_|(WAYLAND_)?DISPLAY$|\w+_proxy$)/i.test(name),
    );
    this.env = {
      ...Object.fromEntries(kept),
      ...(process.platform === "linux" && { HOME: folder }),
      ...(EXE ? { TMP: this.temporary } : { TMPDIR: this.temporary }),
      ...NO_INTERNET,
      WIELD_HOME: this.home,
      WIELD_RECIPES_DIR: this.recipes,
    };
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }

  async json(...args) {
    const options = { env: this.env, timeout: 100_000 };
    const [stdout, stderr] = await new Promise((resolve) => {
      const line = commandLine(WIELD, [...args, "--json"]);
      execFile(...line, options, (_, ...printed) => resolve(printed)).stdin.end();
    });
    assert.ok(stdout, stderr);
    return JSON.parse(stdout);
  }

  /** Looked up as Chrome's documentation says. */
  async manifestOfChrome() {
    const settings =
      process.platform === "darwin"
        ? "Library/Application Support/Google/Chrome"
        : ".config/google-chrome";
    const file = EXE
      ? await this.#registered()
      : path.join(this.env.HOME, settings, "NativeMessagingHosts", `${HOST}.json`);
    return file && existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  /** Through a file in UTF-16, since `reg query` prints in the console's code page. */
  async #registered() {
    const key = `HKCU\\Software\\Google\\Chrome\\NativeMessagingHosts\\${HOST}`;
    const cwd = scratch();
    const line = commandLine("reg", ["export", key, "key.reg"]);
    if (await new Promise((resolve) => execFile(...line, { cwd }, resolve))) return undefined;
    const exported = readFileSync(path.join(cwd, "key.reg"), "utf16le");
    const file = JSON.parse(/^@=(".*")/m.exec(exported)[1]);
    return WINE ? file.replace(/^Z:/, "").replaceAll("\\", "/") : file;
  }

  async agent() {
    const [command, args] = commandLine(WIELD, ["mcp"]);
    const client = new Client({ name: "test-agent", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: this.env }));
    this.#cleanups.push(() => client.close());
    const call = async (name, given) =>
      (await client.callTool({ name, arguments: given })).structuredContent;
    return { client, call, run: (recipe, params) => call("run", { recipe, params }) };
  }

  /** Starts the native host as a browser does, and waits for its entry in the `run` of `served`. */
  async bridge(browsersVariables = {}, served = this) {
    const run = path.join(served.home, "run");
    const entries = () => (existsSync(run) ? readdirSync(run) : []);
    const earlier = entries();
    const line = commandLine(path.join(this.home, "bin", `bridge${EXE}`), HOST_ARGS);
    const env = { ...this.env, WIELD_HOME: undefined, ...browsersVariables };
    const child = owned(spawn(...line, { env, stdio: ["pipe", "pipe", "inherit"] }));
    this.#cleanups.push(() => stop(child));
    const extension = new StandInExtension(child);
    const isNew = (name) => /\.(sock|pipe)$/.test(name) && !earlier.includes(name);
    extension.entry = await until("the bridge", () => entries().find(isNew));
    return extension;
  }
}

/** It answers each request with the request's one value, and checks nothing. */
class StandInExtension {
  asked = [];
  isSilent = false;
  padding = "";

  constructor(child) {
    this.child = child;
    child.stdin.on("error", () => {});
    let unread = Buffer.alloc(0);
    child.stdout.on("data", (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= 4 && unread.length >= 4 + unread.readUInt32LE()) {
        const end = 4 + unread.readUInt32LE();
        this.#answer(JSON.parse(unread.subarray(4, end)));
        unread = unread.subarray(end);
      }
    });
  }

  #answer({ type, protocol, run, request, holes, messages }) {
    if (type === "batch") messages.forEach((message) => this.#answer(message));
    if (type === "hello") this.#send({ protocol, browser: "Stand-in", profile: "0123abcd" });
    if (type === "status") this.#send({ run, reply: { status: { keys: [] } } });
    if (type !== "fetch") return;
    const [value] = Object.values(JSON.parse(holes));
    this.asked.push(value);
    if (this.isSilent) return;
    const body = { text: JSON.stringify({ value, padding: this.padding }) };
    const headers = [["content-type", "application/json"]];
    const log = {
      agent: "test-agent",
      method: "GET",
      url: "https://con.example/echo",
      status: 200,
    };
    this.#send({ run, log, reply: { response: { request, status: 200, headers, body } } });
  }

  #send(message) {
    const [length, body] = [Buffer.alloc(4), Buffer.from(JSON.stringify(message))];
    length.writeUInt32LE(body.length);
    this.child.stdin.write(Buffer.concat([length, body]));
  }
}
