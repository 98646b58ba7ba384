// A throwaway PostgreSQL server for the tests of one file.

import { execFile, execFileSync, spawn } from "node:child_process";
import { chownSync, existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { scratch, stop, until } from "./basics.js";

const DEBIAN = "/usr/lib/postgresql";

function program(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return versions.map((one) => path.join(DEBIAN, one, "bin", name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

export class Postgres {
  static #shared;
  /** TMPDIR may be closed to its account, or too long for a socket's path. */
  #folder = scratch("/tmp");
  #options = { ...account(), cwd: this.#folder };
  #databases = 0;

  static shared() {
    return (Postgres.#shared ??= Postgres.create());
  }

  static async create() {
    const server = new Postgres();
    const { uid, gid } = server.#options;
    if (uid !== undefined) chownSync(server.#folder, uid, gid);
    // It sorts unlike SQLite, as most servers do: punctuation is passed over.
    const collation = "--locale C --locale-provider icu --icu-locale en-u-ka-shifted";
    const flags = `-D data -U wield -A trust -E UTF8 --no-sync ${collation}`.split(" ");
    await promisify(execFile)(program("initdb"), flags, server.#options);
    await server.start();
    return server;
  }

  /** On a socket in its own folder, so that it needs no port. */
  async start() {
    const flags = ["-D", "data", "-k", this.#folder, "-c", "listen_addresses=", "-c", "fsync=off"];
    const child = spawn(program("postgres"), flags, { ...this.#options, stdio: "ignore" });
    const end = () => child.kill("SIGQUIT");
    process.prependListener("exit", end);
    child.once("exit", () => process.off("exit", end)).unref();
    this.child = child;
    await until("PostgreSQL", () => this.sql("postgres", "SELECT 1").catch(() => false));
  }

  stop() {
    this.child.ref();
    return stop(this.child, "SIGINT");
  }

  async sql(database, statement) {
    const flags = ["-XAt", "-h", this.#folder, "-U", "wield", "-d", database, "-c", statement];
    return (await promisify(execFile)(program("psql"), flags)).stdout;
  }

  /** An empty database. Gives its URL. */
  async newDatabase() {
    const name = `registry_${++this.#databases}`;
    await this.sql("postgres", `CREATE DATABASE ${name}`);
    return `postgres://wield@${encodeURIComponent(this.#folder)}/${name}`;
  }
}
