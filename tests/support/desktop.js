// A person's home folder with browsers and AI apps in it, as far as set-up can tell.

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { owned } from "./basics.js";
import { WIELD, Wield } from "./wield.js";

export const MANIFEST = "NativeMessagingHosts/run.wield.bridge.json";

/** What a browser that has run leaves in its `folder`. */
export const usedBrowser = (folder) => ({ [`${folder}Local State`]: "{}" });

export class Desktop {
  /** `files` by their path in the home folder. One that ends in a slash is a folder. */
  constructor(t, files = {}, options = {}) {
    this.wield = Wield.for(t, options);
    for (const [name, contents] of Object.entries(files)) this.put(name, contents);
  }

  path(name) {
    return path.join(this.wield.folder, name);
  }

  put(name, contents, mode) {
    mkdirSync(this.path(name.endsWith("/") ? name : path.dirname(name)), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(this.path(name), contents, { mode });
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  /** Everything in it, with modes, links and bytes, but for what lies in `except`. */
  snapshot(except = []) {
    const names = readdirSync(this.wield.folder, { recursive: true }).sort();
    const describe = (name) => {
      const [file, found] = [this.path(name), lstatSync(this.path(name))];
      if (found.isSymbolicLink()) return `-> ${readlinkSync(file)}`;
      const bytes = found.isFile() && found.size < 1 << 20 ? readFileSync(file, "latin1") : "";
      return `${found.mode.toString(8)} ${bytes}`;
    };
    const shown = names.filter((name) => !except.includes(name.split(path.sep)[0]));
    return Object.fromEntries(shown.map((name) => [name, describe(name)]));
  }

  /** Only what is in `~/commands` is on its `PATH`. `before` is a command that starts the rest. */
  start(args, { env, before = [], program = WIELD } = {}) {
    const [first, ...rest] = [...before, program, ...args];
    const child = spawn(first, rest, {
      env: { ...this.wield.env, PATH: this.path("commands"), ...env },
    });
    const run = { child: owned(child), stdout: "", stderr: "" };
    child.stdout.on("data", (text) => (run.stdout += text));
    child.stderr.on("data", (text) => (run.stderr += text));
    child.stdin.on("error", () => {});
    run.ended = once(child, "close").then(([status]) => ({ ...run, status }));
    return run;
  }

  run(args, { input, ...options } = {}) {
    const run = this.start(args, options);
    run.child.stdin.end(input);
    return run.ended;
  }

  async json(args, options) {
    const { stdout, status } = await this.run([...args, "--json"], options);
    return { ...JSON.parse(stdout), status };
  }

  setUp(args = [], options) {
    return this.json(["setup", "--yes", "--no-wait", ...args], options);
  }
}

/** What a result says of each browser and app, by id. */
export function actions({ browsers, apps }) {
  return Object.fromEntries([...browsers, ...apps].map(({ id, action }) => [id, action]));
}
