// What scripts/package makes of the built program, installed as people install it.
// tests/installs has the two `cargo install`s, which take minutes.

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { unzipSync } from "fflate";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, assertError, owned, scratch, stop, until } from "./support/basics.js";
import { Browser, quietFlags, wrappedBrowser } from "./support/browser.js";
import {
  assertDemoRuns,
  assertGiteaJob,
  connect,
  execute,
  makePackages,
  openGitea,
  personalHome,
} from "./support/installed.js";
import { manifestOf, startNpmRegistry } from "./support/npm-registry.js";
import { WIELD, Wield } from "./support/wield.js";

const [, VERSION] = /^version = "(.*)"/m.exec(fs.readFileSync(path.join(ROOT, "Cargo.toml")));
const PLATFORM = `${process.platform}-${process.arch}`;
const packages = await makePackages("npm", "archives", "bundles", "extension");
const packaged = (name) => path.join(packages, name);
const TARBALLS = [`wield-mcp-${VERSION}.tgz`, `wield-mcp-${PLATFORM}-${VERSION}.tgz`];

/** As Claude Desktop is reported to: without the executable bits. */
function unzip(file, folder) {
  const files = unzipSync(fs.readFileSync(file));
  for (const [name, bytes] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), bytes, { mode: 0o600 });
  }
  return files;
}

/** Wield's profile, in a browser that is started as from a dock: not by Wield, and with no PATH. */
function startBareBrowser(wield) {
  // Debian's command is a script that needs a PATH.
  const program = process.env.WIELD_BROWSER ?? "/usr/lib/chromium/chromium";
  const flags = [
    `--user-data-dir=${path.join(wield.home, "browser")}`,
    `--load-extension=${path.join(wield.home, "extension")}`,
    // That keeps Gitea's session cookie.
    "--restore-last-session",
    ...["--headless", "--no-sandbox", "--no-first-run"],
    ...quietFlags(),
  ];
  const child = owned(spawn(program, flags, { env: { ...wield.env, PATH: "" }, stdio: "ignore" }));
  wield.onClose(() => stop(child));
}

test("npx -y wield-mcp, in a home with spaces and umlauts", async (t) => {
  const wield = personalHome(t);
  const registry = await startNpmRegistry(wield, packages);
  Object.assign(wield.env, registry.env);
  const npx = path.join(wield.folder, "npx-wield-mcp");
  fs.writeFileSync(npx, '#!/bin/sh\nexec npx -y wield-mcp "$@"\n', { mode: 0o755 });

  await t.test("runs the demo", async () => {
    await assertDemoRuns(wield, npx);
    assert.deepEqual(registry.downloads.sort(), TARBALLS);
  });

  const gitea = await openGitea(t, wield, npx);
  if (!gitea) return;
  const agent = await connect(wield, { command: "npx", args: ["-y", "wield-mcp"] });
  const isConnected = async () => (await agent.call("status")).browser.connected;

  await t.test("does the Gitea job", () => assertGiteaJob(agent, gitea.url));

  await t.test("the native host starts without npx's cache, and with an empty PATH", async () => {
    await gitea.browser.within((await gitea.browser.pages(""))[0], (page) =>
      page.send("Browser.close").catch(() => {}),
    );
    await until("npx to end", () => gitea.browser.child.exitCode !== null);
    assert.equal(await isConnected(), false);
    fs.rmSync(registry.env.npm_config_cache, { recursive: true });
    startBareBrowser(wield);
    await until("the bridge", isConnected);
    await assertGiteaJob(agent, gitea.url);
  });

  await t.test("the bundle, started as its manifest says, does the job there too", async () => {
    const folder = path.join(wield.env.HOME, "Claude Extensions/wield");
    const files = unzip(packaged(`wield-${VERSION}-linux.mcpb`), folder);
    await execute(path.join(ROOT, "node_modules/.bin/mcpb"), ["validate", folder]);
    const manifest = JSON.parse(Buffer.from(files["manifest.json"]));
    assert.deepEqual([manifest.version, manifest.server.entry_point in files], [VERSION, true]);
    const place = { extensionPath: folder, systemDirs: {}, userConfig: {}, pathSeparator: "/" };
    const server = await getMcpConfigForManifest({ manifest, ...place });
    const chromium = path.join(wield.env.HOME, ".config/chromium");
    fs.mkdirSync(path.join(chromium, "Default"), { recursive: true });
    fs.writeFileSync(path.join(chromium, "Local State"), "{}");

    await assertGiteaJob(await connect(wield, { ...server, env: { PATH: "" } }), gitea.url);
    assert.ok(fs.existsSync(path.join(chromium, "NativeMessagingHosts/run.wield.bridge.json")));
  });
});

test("npm installs the tarballs with no registry and no script, under all four names", async (t) => {
  for (const name of TARBALLS) assert.equal(manifestOf(packaged(name)).scripts, undefined);
  const wield = Wield.for(t);
  const [install] = /npm install [^`\n]+/.exec(fs.readFileSync(path.join(ROOT, "docs/install.md")));
  assert.match(install, / \.\//, "npm takes dist/NAME for a repository on GitHub");
  fs.symlinkSync(packages, path.join(wield.folder, "dist"));
  const inHome = ["-c", `cd && ${install}`];
  const { status, stderr } = await wield.exec("sh", inHome, { npm_config_prefix: wield.folder });
  assert.equal(status, 0, stderr);
  const bin = path.join(wield.folder, "bin");
  await assertAnswersToItsNames(wield, bin);
  const demo = await wield.exec("wield", ["demo"], { PATH: `${bin}:${process.env.PATH}` });
  assert.match(demo.stdout, /\n {2}wield setup /);
});

test("the archive holds one program, under all four names, and its licences", async (t) => {
  const wield = Wield.for(t);
  const name = `wield-${VERSION}-${PLATFORM}`;
  await execute("tar", ["-xzf", packaged(`${name}.tar.gz`), "-C", wield.folder]);
  const folder = path.join(wield.folder, name);
  await assertAnswersToItsNames(wield, folder);
  assert.equal(fs.readlinkSync(path.join(folder, "wield-mcp")), "wield");
  const notices = fs.readFileSync(path.join(folder, "THIRD-PARTY-LICENSES"), "utf8");
  assert.match(notices, /^ed25519-dalek \S+ \(BSD-3-Clause\)\n[^=]*Redistribution and use/m);
  assert.doesNotMatch(notices, /^proptest /m);
});

async function assertAnswersToItsNames(wield, folder) {
  const output = async (name, ...args) => (await wield.exec(path.join(folder, name), args)).stdout;
  assert.equal(await output("wield", "--version"), `wield ${VERSION}\n`);
  assert.match(await output("wield-dev", "run", "--help"), /Usage: wield dev run/);
  assert.match(await output("wield-build", "trace.json", "--help"), /Usage: wield build/);
  const { client } = await connect(wield, { command: path.join(folder, "wield-mcp") });
  assert.equal(client.getServerVersion().version, VERSION);
}

test("the extension's zip is what the program installs, and names the folder that runs recipes", async (t) => {
  const wield = Wield.for(t);
  const folder = path.join(wield.folder, "unzipped");
  unzip(packaged(`wield-extension-${VERSION}.zip`), folder);
  // The last such flag counts.
  const env = wrappedBrowser(wield, { flags: `--load-extension=${folder}` });
  await Browser.start(WIELD, wield, { env });

  const installed = path.join(wield.home, "extension");
  const { stdout } = await wield.exec("diff", ["-r", installed, folder]);
  assert.equal(stdout, `Only in ${installed}: files.json\nOnly in ${installed}: trust.json\n`);
  await wield.bind("gitea", "http://127.0.0.1:1");
  const result = await wield.json("run", "gitea/search-issues", "query=key");
  assertError(result, "recipe_unsigned", /runs `wield setup` and loads the folder that it names/);
});

test("the checksums cover every package", async () => {
  const { stdout } = await execute("sha256sum", ["--check", "SHA256SUMS"], { cwd: packages });
  const names = fs.readdirSync(packages).filter((name) => name !== "SHA256SUMS");
  assert.equal(stdout, names.map((name) => `${name}: OK\n`).join(""));
});

test("each packaged crate holds all that the compiler read for it", async () => {
  const deps = path.join(path.dirname(WIELD), "deps");
  const age = (name) => Date.now() - fs.statSync(path.join(deps, name)).mtimeMs;
  for (const name of fs.readdirSync(path.join(ROOT, "crates"))) {
    const cwd = path.join(ROOT, "crates", name);
    const list = ["package", "--list", "--offline", "--locked", "--allow-dirty"];
    const listed = (await execute("cargo", list, { cwd })).stdout.trim().split("\n");
    assert.ok(listed.includes("LICENSE-MIT") && listed.includes("LICENSE-APACHE"), name);
    const held = listed.map((file) => path.join(cwd, file)).filter(fs.existsSync);
    // Macros name a file by its real path, in whichever checkout the build was made.
    const endings = held.map((file) => `/${path.relative(ROOT, fs.realpathSync(file))}`);

    const start = name === "wield" ? "libwield-" : `libwield_${name}-`;
    const [library] = fs
      .readdirSync(deps)
      .filter((file) => file.startsWith(start) && file.endsWith(".rlib"))
      .sort((one, other) => age(one) - age(other));
    const rules = fs.readFileSync(path.join(deps, library.replace(/^lib(.*)rlib$/, "$1d")), "utf8");
    const read = [...rules.matchAll(/^(.+):$/gm)].map(([, file]) => file.replaceAll("\\ ", " "));
    assert.ok(read.includes(`crates/${name}/src/lib.rs`), rules);
    const isHeld = (file) =>
      held.includes(path.resolve(ROOT, file)) ||
      (!file.includes("/../") && endings.some((ending) => file.endsWith(ending)));
    assert.deepEqual(
      read.filter((file) => !isHeld(file)),
      [],
    );
  }
});

test("the build finds the extension and the recipes in a checkout without symlinks", async () => {
  const checkout = scratch();
  const [crate, script] = [path.join(checkout, "crates/wield"), path.join(checkout, "build")];
  fs.mkdirSync(crate, { recursive: true });
  const embedded = ["extension", "recipes", "skills"];
  for (const name of embedded) {
    fs.mkdirSync(path.join(checkout, name));
    fs.writeFileSync(path.join(crate, name), `../../${name}`);
  }
  await execute("rustc", ["--edition=2024", "crates/wield/build.rs", "-o", script], { cwd: ROOT });
  const { stdout } = await execute(script, { env: { CARGO_MANIFEST_DIR: crate } });
  assert.deepEqual(
    [...stdout.matchAll(/_DIR=(.*)/g)].map(([, folder]) => path.resolve(folder)),
    embedded.map((name) => path.join(checkout, name)),
  );
});
