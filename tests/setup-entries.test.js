// Whose an entry in an AI app's settings is, and that nothing of the person's or the app's is lost.

import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import net from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, until } from "./support/basics.js";
import { Desktop, actions } from "./support/desktop.js";

const CLAUDE = ".claude.json";
const CURSOR = ".cursor/mcp.json";
const CODEX = ".codex/config.toml";
const APPS = ["--skip", "browsers"];

const settingsWith = (wield) => JSON.stringify({ mcpServers: { wield } });

/** Wield's home is the usual one, so an entry need not name it. */
function usualDesktop(t, files) {
  const desktop = new Desktop(t, files, { homeName: ".local/share/wield" });
  delete desktop.wield.env.WIELD_HOME;
  delete desktop.wield.env.WIELD_RECIPES_DIR;
  return desktop;
}

test("an entry is Wield's only if it starts Wield on this computer", async (t) => {
  const desktop = usualDesktop(t);
  const lines = {
    "npx -y server-filesystem /home/me/src/wield": undefined,
    "npx mcp-remote https://wield.example.com": undefined,
    "ssh desktop wield mcp": undefined,
    "env WIELD_HOME=/srv/work wield mcp": undefined,
    "/opt/wield.py": undefined,
    "wield mcp": "remove",
    "C:\\Tools\\wield.exe mcp": "remove",
    "cmd /c npx.cmd -y wield-mcp@latest": "remove",
    "pnpm dlx wield-mcp": "remove",
  };
  for (const [line, action] of Object.entries(lines)) {
    const [command, ...args] = line.split(" ");
    desktop.put(CURSOR, settingsWith({ command, args }));
    assert.equal(actions(await desktop.json(["uninstall", "--dry-run"])).cursor, action, line);
  }
});

test("what the person wrote into an entry outlasts uninstall, in a backup, until --purge", async (t) => {
  const byHand = '{"mcpServers": {"wield": { // my notes\n"command": "wield"}}}';
  const desktop = usualDesktop(t, { [CURSOR]: byHand, [CODEX]: "" });
  await desktop.setUp(APPS);
  fs.appendFileSync(desktop.path(CODEX), "tool_timeout_sec = 300\n");
  const { kept_backups } = await desktop.json(["uninstall", "--yes"]);
  assert.doesNotMatch(desktop.read(CURSOR) + desktop.read(CODEX), /wield/);
  const kept = kept_backups.map((file) => fs.readFileSync(file, "utf8"));
  assert.ok(kept.includes(byHand) && kept.some((text) => text.includes("= 300")), kept.join());

  await desktop.json(["uninstall", "--yes", "--purge"]);
  assert.deepEqual(kept_backups.filter(fs.existsSync), []);
});

test("an entry that differs from set-up's in any way is kept in a backup", async (t) => {
  const keptBy = async (desktop) => {
    const { kept_backups } = await desktop.json(["uninstall", "--yes"]);
    return kept_backups.map((file) => fs.readFileSync(file, "utf8"));
  };
  const pinned = settingsWith({ command: "npx", args: ["-y", "wield-mcp@0.1.0"] });
  const desktop = usualDesktop(t, { [CURSOR]: pinned });
  await desktop.setUp(APPS);
  assert.deepEqual(await keptBy(desktop), [pinned]);

  for (const variable of ["WIELD_RECIPES_DIR", "WIELD_HOME"]) {
    const added = usualDesktop(t, { [CURSOR]: "{}" });
    await added.setUp(APPS);
    const { wield } = JSON.parse(added.read(CURSOR)).mcpServers;
    const withVariable = settingsWith({ ...wield, env: { [variable]: added.wield.home } });
    added.put(CURSOR, withVariable);
    assert.ok((await keptBy(added)).includes(withVariable), variable);
  }
});

test("set-up keeps an entry's variables and their comments, and names the home that it leaves", async (t) => {
  const desktop = usualDesktop(t, {
    [CURSOR]: '{"mcpServers": {"wield": {"command": "wield", "env": {\n// "A": "1"\n}}}}',
    [CODEX]:
      '[mcp_servers.wield]\ncommand = "wield"\nenabled = false\n' +
      '# Mine\n[mcp_servers.wield.env]\nWIELD_HOME = "/old" # Too\n',
  });
  const { apps, warnings } = await desktop.setUp(APPS);
  assert.match(desktop.read(CURSOR), /"env": {\n\/\/ "A": "1"\n/);
  const variables = `# Mine\n[mcp_servers.wield.env]\nWIELD_HOME = "${desktop.wield.home}" # Too\n`;
  assert.ok(desktop.read(CODEX).endsWith(variables), desktop.read(CODEX));
  assert.deepEqual(
    apps.map(({ remark }) => remark),
    ["in place of: wield", "in place of the home /old, which keeps its recipes and sites"],
  );
  assert.match(warnings.join(), /Codex has the server "wield" switched off/);
  const again = actions(await desktop.setUp(APPS));
  assert.deepEqual(again, { cursor: "up_to_date", codex: "up_to_date" });
});

test("--purge keeps the backups of a broken file, and of one that starts another home", async (t) => {
  const desktop = usualDesktop(t, { [CLAUDE]: '{"a": 1}', [CURSOR]: "{}" });
  const env = { WIELD_HOME: desktop.path("old") };
  await desktop.setUp(APPS, { env });
  await desktop.setUp(["--only", "cursor"]);
  desktop.put(CLAUDE, '{"a');
  assertError(await desktop.json(["uninstall", "--yes", "--purge"], { env }), "setup_failed");
  assert.equal(desktop.read(`${CLAUDE}.wield-backup`), '{"a": 1}');
  assert.equal(desktop.read(`${CURSOR}.wield-backup`), "{}");
});

test("--purge keeps the backup of a broken file that the receipt no longer names", async (t) => {
  const desktop = usualDesktop(t, { [CLAUDE]: '{"a": 1}' });
  await desktop.setUp(APPS);
  fs.rmSync(desktop.path(".local/share/wield/setup.json"));
  desktop.put(CLAUDE, '{"a');
  await desktop.json(["uninstall", "--yes", "--purge"]);
  assert.equal(desktop.read(`${CLAUDE}.wield-backup`), '{"a": 1}');
});

test("a backup that its file has been made a link to stays", async (t) => {
  for (const flags of [[], ["--purge"]]) {
    const desktop = usualDesktop(t, { [CLAUDE]: '{"a": 1}' });
    await desktop.setUp(APPS);
    fs.rmSync(desktop.path(CLAUDE));
    fs.symlinkSync(`${CLAUDE}.wield-backup`, desktop.path(CLAUDE));
    await desktop.json(["uninstall", "--yes", ...flags]);
    assert.equal(desktop.read(CLAUDE), '{"a": 1}');
  }
});

test("another home's entry comes back, and each backup that stays is needed and listed", async (t) => {
  const old = settingsWith({ command: "wield", args: ["mcp"], env: { WIELD_HOME: "/old" } });
  const left = async (before, ...flags) => {
    const desktop = usualDesktop(t, { [CURSOR]: before });
    await desktop.setUp(APPS);
    const { kept_backups } = await desktop.json(["uninstall", "--yes", ...flags]);
    assert.equal(desktop.read(CURSOR), before);
    return [kept_backups.length, fs.readdirSync(desktop.path(".cursor")).length - 1];
  };
  assert.deepEqual(await left(old), [0, 0]);
  const addedTo = old.replace('"env"', '"timeout":9,"env"');
  assert.deepEqual(await left(addedTo), [1, 1]);
  assert.deepEqual(await left(addedTo, "--purge"), [0, 0]);
});

test("uninstall puts back what the file held last, whatever its backup's number", async (t) => {
  const desktop = usualDesktop(t, { [CURSOR]: '{\n  "mcpServers": {}\n}\n' });
  const empty = desktop.read(CURSOR);
  const [a, b] = ["a", "b"].map((name) => ({ env: { WIELD_HOME: desktop.path(name) } }));
  await desktop.setUp(APPS, a);
  const withA = desktop.read(CURSOR);
  await desktop.setUp(APPS, b);
  await desktop.json(["uninstall", "--yes", "--purge"], b);
  assert.equal(desktop.read(CURSOR), withA);

  await desktop.setUp(APPS, b);
  desktop.put(CURSOR, empty);
  await desktop.setUp(APPS, b);
  await desktop.json(["uninstall", "--yes"], b);
  assert.equal(desktop.read(CURSOR), empty);
});

test("--purge keeps and lists the backup of another home's entry", async (t) => {
  const desktop = usualDesktop(t);
  const a = { env: { WIELD_HOME: desktop.path("a") } };
  const pinned = settingsWith({ command: "npx", args: ["wield-mcp@0.1.0"], ...a });
  desktop.put(CURSOR, pinned);
  await desktop.setUp(APPS, a);
  desktop.put(CURSOR, desktop.read(CURSOR).replace("{", '{"more": 1,'));
  await desktop.setUp(APPS);
  const { kept_backups } = await desktop.json(["uninstall", "--yes", "--purge"]);
  assert.deepEqual(kept_backups, [desktop.path(`${CURSOR}.wield-backup`)]);
  assert.equal(desktop.read(`${CURSOR}.wield-backup`), pinned);
});

test("--purge deletes no folder, and no backup that came after its list", async (t) => {
  const desktop = usualDesktop(t, { [CURSOR]: "{}", [`${CURSOR}.wield-backup-7/mine`]: "1" });
  await desktop.setUp(APPS);
  const purge = desktop.start(["uninstall", "--purge"]);
  await until("the question", () => (purge.stdout + purge.stderr).includes("Go ahead?"));
  desktop.put(`${CURSOR}.wield-backup-2`, '{"late": 1}');
  purge.child.stdin.end("y\n");
  assert.match((await purge.ended).stdout, /These backups stay\n.*wield-backup-2\n/);
  assert.equal(desktop.read(`${CURSOR}.wield-backup-2`), '{"late": 1}');
  assert.equal(desktop.read(`${CURSOR}.wield-backup-7/mine`), "1");
});

test("uninstall deletes only a file that set-up made, and lists only backups that matter", async (t) => {
  const desktop = usualDesktop(t, { [CLAUDE]: '{"a": 1}', [CURSOR]: "{}", [CODEX]: "" });
  await desktop.setUp(APPS);
  fs.rmSync(desktop.path(`${CODEX}.wield-backup`));
  desktop.put(CURSOR, "{}");
  const { kept_backups } = await desktop.json(["uninstall", "--yes", "--only", "cursor,codex"]);
  assert.deepEqual(kept_backups, []);
  assert.deepEqual(fs.readdirSync(desktop.path(".cursor")), ["mcp.json"]);
  assert.equal(desktop.read(CODEX).trim(), "");
});

test("set-up waits for Claude Code's lock, and leaves none of its own", async (t) => {
  const desktop = new Desktop(t, { [CLAUDE]: "{}", [`${CLAUDE}.lock/`]: "" });
  const setUp = desktop.setUp(APPS);
  await until("set-up's receipt", () => fs.existsSync(desktop.path("home/setup.json")));
  await sleep(300);
  desktop.put(CLAUDE, '{"saved": 1}');
  fs.rmdirSync(desktop.path(`${CLAUDE}.lock`));
  await setUp;
  assert.deepEqual(Object.keys(JSON.parse(desktop.read(CLAUDE))), ["saved", "mcpServers"]);
  assert.ok(!fs.existsSync(desktop.path(`${CLAUDE}.lock`)));
});

test("an uninstall that could not finish finishes at the next try", async (t) => {
  const desktop = new Desktop(t, { "elsewhere/config.toml": "" });
  await desktop.setUp(APPS, { env: { CODEX_HOME: desktop.path("elsewhere") } });
  fs.chmodSync(desktop.path("elsewhere/config.toml"), 0o400);
  const { status, stdout, stderr } = await desktop.run(["uninstall", "--yes"]);
  assert.deepEqual([status, stdout.includes("Done")], [1, false]);
  assert.match(stderr, /read-only.*again/);
  fs.chmodSync(desktop.path("elsewhere/config.toml"), 0o600);
  assert.equal((await desktop.json(["uninstall", "--yes"])).ok, true);
  assert.equal(desktop.read("elsewhere/config.toml"), "");
  assert.ok(!fs.existsSync(desktop.wield.home));
});

test("uninstall knows the usual home by any variable, and names a damaged receipt", async (t) => {
  const desktop = usualDesktop(t, { [CURSOR]: "{}" });
  await desktop.setUp(APPS);
  desktop.wield.write("setup.json", '{"format": 1,');
  const env = { XDG_DATA_HOME: desktop.path(".local/share") };
  const { warnings } = await desktop.json(["uninstall", "--yes"], { env });
  assert.match(warnings[0], /setup\.json is damaged/);
  assert.equal(desktop.read(CURSOR), "{}");
});

test("doctor names an app that has lost Wield, until the person says that they want that", async (t) => {
  const desktop = usualDesktop(t, {
    [CLAUDE]: "{}",
    [CURSOR]: "{}",
    [CODEX]: '[mcp_servers.wield]\ncommand = "wield"\nenv.WIELD_HOME = "/old"\nenabled = false\n',
  });
  assert.equal(actions(await desktop.setUp(APPS)).codex, "update");
  desktop.put(CLAUDE, "{}");
  desktop.put(CURSOR, "{,");
  const faults = async () => {
    const { checks } = await desktop.json(["doctor"]);
    const failed = checks.filter(({ name, state }) => name === "ai app" && state === "failed");
    return failed.map(({ detail }) => detail).join("\n");
  };
  assert.match(
    await faults(),
    /^Claude Code no longer.*\nCursor.*not valid.*\nCodex.*switched off/,
  );
  await desktop.json(["uninstall", "--yes", "--only", "claude-code"]);
  assert.match(await faults(), /^Cursor/);
});

test("the profile of `wield browser` stays while it is open, and not for a dead socket", async (t) => {
  const desktop = new Desktop(t);
  await desktop.run(["browser", "--headless"], { env: { WIELD_BROWSER: "/bin/true" } });
  const socket = desktop.path("home/browser/SingletonSocket");
  const server = net.createServer().listen(desktop.path("socket"));
  await once(server, "listening");
  fs.linkSync(desktop.path("socket"), socket);
  const { home } = await desktop.json(["uninstall", "--yes"]).finally(() => server.close());
  assert.match(home.kept.join(), /until you close it/);
  assertError(await desktop.json(["uninstall"]), "cancelled");
  await desktop.json(["uninstall", "--yes"]);
  assert.ok(!fs.existsSync(desktop.wield.home));
});
