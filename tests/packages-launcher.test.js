// What stands between a package and the program, with a few lines of shell as the program.

import { unzipSync } from "fflate";
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { extract } from "tar";
import { ROOT, owned, scratch, skipOrFail } from "./support/basics.js";
import { makePackages } from "./support/installed.js";
import { manifestOf } from "./support/npm-registry.js";

const [, VERSION] = /^version = "(.*)"/m.exec(fs.readFileSync(path.join(ROOT, "Cargo.toml")));
const PLATFORM = `${process.platform}-${process.arch}`;
const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-arm64", "darwin-x64", "win32-x64"];
const NOBODY = 65534;

const standIn = (platform, version = VERSION) => `#!/bin/sh
case $1 in
--version) echo "wield ${version}" ;;
wait) trap 'echo "got $2"; exit 7' "$2"; echo ready; while :; do sleep 0.05; done ;;
die) kill -s "$2" $$ ;;
*) read -r line; printf '%s|' ${platform} "$line" "$@"; echo problem >&2; exit 3 ;;
esac
`;

function programsFor(platforms, version) {
  const folder = scratch();
  for (const platform of platforms) {
    fs.mkdirSync(path.join(folder, platform));
    const name = platform.startsWith("win32") ? "wield.exe" : "wield";
    fs.writeFileSync(path.join(folder, platform, name), standIn(platform, version));
  }
  return folder;
}

const programs = programsFor(PLATFORMS);
const packages = await makePackages("--programs", programs, "npm");

/** Lays the two packages out as npm does. */
function install() {
  const root = scratch();
  const [launcher, holder] = ["wield-mcp", `wield-mcp-${PLATFORM}`].map((name) => {
    const cwd = path.join(root, "node_modules", name);
    fs.mkdirSync(cwd, { recursive: true });
    extract({ file: path.join(packages, `${name}-${VERSION}.tgz`), cwd, strip: 1, sync: true });
    return cwd;
  });
  const start = (args, options) =>
    owned(spawn(process.execPath, [path.join(launcher, "bin/wield-mcp.js"), ...args], options));
  return { root, launcher, holder, program: path.join(holder, "wield"), start };
}

async function outcome(child) {
  child.stdin.on("error", () => {}).end("Grüße\n");
  const ends = [text(child.stdout), text(child.stderr), once(child, "exit")];
  const [stdout, stderr, [status, signal]] = await Promise.all(ends);
  return { ending: signal ?? status, stdout, stderr };
}

const RAN = { ending: 3, stdout: `${PLATFORM}|Grüße|a b||$HOME|`, stderr: "problem\n" };
const ARGS = ["a b", "", "$HOME"];

async function assertRefuses(child, message) {
  const { ending, stdout, stderr } = await outcome(child);
  assert.deepEqual([ending, stdout], [1, ""]);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /\n +at /);
}

test("the launcher passes on arguments, input, both outputs and the exit status", async () => {
  assert.deepEqual(await outcome(install().start(ARGS)), RAN);
});

test("it passes on signals, and ends as the program does", async () => {
  const { start } = install();
  for (const signal of ["TERM", "INT", "HUP"]) {
    const child = start(["wait", signal]);
    await once(child.stdout, "readable");
    child.kill(`SIG${signal}`);
    assert.deepEqual(await outcome(child), {
      ending: 7,
      stdout: `ready\ngot ${signal}\n`,
      stderr: "",
    });
  }
  assert.equal((await outcome(start(["die", "TERM"]))).ending, "SIGTERM");
  assert.equal((await outcome(start(["die", "KILL"]))).ending, 137);
});

test("it puts a lost executable bit back", async () => {
  const { program, start } = install();
  fs.chmodSync(program, 0o644);
  assert.deepEqual(await outcome(start(ARGS)), RAN);
  assert.equal(fs.statSync(program).mode & 0o777, 0o755);
});

test("where it may not, it runs a copy and removes that", async (t) => {
  if (process.getuid() !== 0) return skipOrFail(t, "only root can install for another user");
  const { root, program, start } = install();
  const TMPDIR = scratch();
  fs.chmodSync(root, 0o755);
  fs.chmodSync(program, 0o644);
  const asNobody = { uid: NOBODY, gid: NOBODY, cwd: root, env: { TMPDIR } };
  await assertRefuses(start(ARGS, asNobody), /is not executable.*chmod \+x.*TMPDIR/);
  fs.chownSync(TMPDIR, NOBODY, NOBODY);
  assert.deepEqual(await outcome(start(ARGS, asNobody)), RAN);
  assert.deepEqual(fs.readdirSync(TMPDIR), []);
});

test("it names a program that cannot start, a missing package and an unsupported platform", async () => {
  const { launcher, holder, program, start } = install();
  fs.writeFileSync(program, "#!/no/such/loader\n");
  await assertRefuses(start([]), /^wield-mcp: This system cannot start .*wield \(ENOENT\)/);

  fs.rmSync(holder, { recursive: true });
  await assertRefuses(
    start([]),
    new RegExp(`wield-mcp-${PLATFORM}@.* missing.*--include=optional`),
  );

  const file = path.join(launcher, "package.json");
  const optionalDependencies = { "wield-mcp-win32-x64": VERSION };
  fs.writeFileSync(
    file,
    JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), optionalDependencies }),
  );
  await assertRefuses(start([]), new RegExp(`no program for ${PLATFORM}, only win32-x64`));
});

test("each platform has a package of its own, at exactly the launcher's version", () => {
  const read = (name) => manifestOf(path.join(packages, `${name}-${VERSION}.tgz`));
  const dependencies = Object.entries(read("wield-mcp").optionalDependencies);
  assert.deepEqual(
    dependencies.map(([name, version]) => [`${read(name).os}-${read(name).cpu}`, version]),
    PLATFORMS.map((platform) => [platform, VERSION]),
  );
});

test("a bundle starts the program for this processor, or says that it has none", async () => {
  const bundles = await makePackages("--programs", programs, "bundles");
  const read = (system) =>
    unzipSync(fs.readFileSync(path.join(bundles, `wield-${VERSION}-${system}.mcpb`)));
  const windows = read("windows");
  assert.deepEqual(JSON.parse(Buffer.from(windows["manifest.json"])).server.mcp_config, {
    command: "${__dirname}/server/x64/wield.exe",
    args: ["setup", "--bundle"],
  });
  assert.ok("server/x64/wield.exe" in windows);

  const [files, folder] = [read("macos"), scratch()];
  for (const [name, bytes] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), bytes);
  }
  const start = () =>
    spawn("/bin/sh", [path.join(folder, "server/start.sh"), ...ARGS], { env: { PATH: "" } });
  assert.deepEqual(await outcome(start()), {
    ...RAN,
    stdout: RAN.stdout.replace("linux", "darwin"),
  });
  fs.rmSync(path.join(folder, "server", process.arch), { recursive: true });
  await assertRefuses(start(), /no program for the processor/);
});

test("scripts/package refuses a stale program, an empty folder and an unknown kind", async () => {
  for (const [args, code, stderr] of [
    [["--programs", programsFor([PLATFORM], "0.0.1")], 1, /"wield 0.0.1", but Cargo.toml says/],
    [["--programs", scratch()], 1, /holds no program for any of linux-x64/],
    [["deb"], 2, /no kind of package named "deb".\nusage:/],
  ]) {
    await assert.rejects(makePackages(...args), { code, stderr });
  }
});
