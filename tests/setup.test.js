// What `wield setup` and `wield uninstall` do to files. No browser runs here.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { Desktop, MANIFEST, actions, usedBrowser } from "./support/desktop.js";
import { HOSTILE, assertInert } from "./support/terminal.js";
import { WIELD } from "./support/wield.js";

const BRAVE = ".config/BraveSoftware/Brave-Browser/";
const DESKTOP = ".config/Claude/claude_desktop_config.json";
const CURSOR = ".cursor/mcp.json";
const CODE = ".config/Code/User/mcp.json";
const CODEX = ".codex/config.toml";

const which = (name) =>
  execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();

function isSubsequence(part, whole) {
  let at = 0;
  return [...part].every((character) => (at = whole.indexOf(character, at) + 1));
}

test("setup adds to files as people save them, and uninstall gives back every byte", async (t) => {
  const files = {
    ...usedBrowser(BRAVE),
    "commands/": "",
    [DESKTOP]:
      '\ufeff{\r\n\t"z": 12345678901234567890,\r\n\t"mcpServers": {"a": {"command": "a"}}\r\n}',
    ".claude.json": Buffer.from('\ufeff{"name": "Jürgen"}\r\n', "utf16le"),
    "dotfiles/code.json":
      '// Mine\n{\n  "servers": {\n    "a": {"url": "http://a"}, // soon\n  },\n}\n',
    ".config/Code/User/": "",
    [CODEX]: "a.x = 1 # one\r\nb = 2\na.y = 3\r\n\r\n[mcp_servers.a]\r\ncommand = 'a'\r\n# last",
  };
  const desktop = new Desktop(t, files, { homeName: 'Jürgen\'s "home"' });
  for (const name of ["microsoft-edge", "cursor"]) desktop.put(`commands/${name}`, "", 0o755);
  fs.symlinkSync("../../../dotfiles/code.json", desktop.path(CODE));
  fs.linkSync(desktop.path(CODEX), desktop.path("dotfiles/codex.toml"));
  fs.chmodSync(desktop.path(DESKTOP), 0o664);
  const before = desktop.snapshot();

  const planned = await desktop.json(["setup", "--dry-run"]);
  const added = { "claude-desktop": "add", "claude-code": "add", vscode: "add", codex: "add" };
  assert.deepEqual(actions(planned), {
    brave: "create",
    edge: "create",
    cursor: "create",
    ...added,
  });
  assert.deepEqual(desktop.snapshot(), before);

  const done = await desktop.setUp();
  assert.deepEqual([done.status, done.applied, actions(done)], [0, true, actions(planned)]);
  assert.match(done.warnings.join("\n"), /^Claude Desktop may refuse.*\nClaude Code may refuse.*$/);
  const after = desktop.snapshot();
  for (const name of [DESKTOP, ".claude.json", "dotfiles/code.json", "dotfiles/codex.toml"]) {
    assert.ok(isSubsequence(before[name], after[name]) && before[name] !== after[name], name);
  }
  assert.equal(after[CODE], before[CODE]);
  assert.doesNotMatch(desktop.read(DESKTOP), /[^\r]\n/);
  for (const name of [DESKTOP, ".claude.json", CODEX]) {
    assert.equal(after[`${name}.wield-backup`], before[name].replace(/^\d+/, "100600"));
  }
  assert.equal(JSON.parse(desktop.read(BRAVE + MANIFEST)).path, `${desktop.wield.home}/bin/bridge`);
  const { mcpServers } = JSON.parse(
    fs.readFileSync(desktop.path(".claude.json"), "utf16le").slice(1),
  );
  assert.deepEqual(mcpServers.wield, { type: "stdio", ...done.mcp_server });

  await t.test("the app can start what was written, with a bare environment", async () => {
    const client = new Client({ name: "cursor", version: "1" });
    await client.connect(
      new StdioClientTransport(JSON.parse(desktop.read(CURSOR)).mcpServers.wield),
    );
    const status = await client
      .callTool({ name: "status", arguments: {} })
      .finally(() => client.close());
    assert.equal(status.structuredContent.home, desktop.wield.home);
  });

  await t.test("a second time changes nothing, and asks nothing", async () => {
    const again = await desktop.json(["setup"]);
    assert.deepEqual(new Set(Object.values(actions(again))), new Set(["up_to_date"]));
    const home = [desktop.wield.home.split("/").at(-1)];
    const outside = Object.entries(after).filter(([name]) => !name.startsWith(home[0]));
    assert.deepEqual(desktop.snapshot(home), Object.fromEntries(outside));
  });

  const installed = desktop.snapshot();
  assert.equal((await desktop.json(["uninstall", "--dry-run"])).applied, false);
  assertError(await desktop.json(["uninstall"]), "cancelled", /--yes/);
  assertError(await desktop.json(["uninstall"], { input: "n\n" }), "cancelled");
  assert.deepEqual(desktop.snapshot(), installed);
  assert.equal((await desktop.json(["uninstall"], { input: "y\n" })).status, 0);
  assert.deepEqual(desktop.snapshot(), before);
  assert.match((await desktop.run(["uninstall"])).stdout, /nothing of this Wield/);
  assert.deepEqual(desktop.snapshot(), before);
});

test("only a yes changes anything outside the home", async (t) => {
  const desktop = new Desktop(t, { ...usedBrowser(BRAVE), [CURSOR]: "{}", [CODEX]: "" });
  const before = desktop.snapshot(["home"]);
  const silent = desktop.start(["setup"]).ended;
  for (const input of ["", "\n", "no\n", "what?\ny\n", "c\ny\n"]) {
    const { status, stdout } = await desktop.run(["setup"], { input });
    assert.equal(status, 0);
    assert.match(stdout, /Brave +create[^]*Cursor +add to[^]*othing outside/);
  }
  assert.match((await silent).stdout, /No answer came.*wield setup --yes/);
  assert.deepEqual(desktop.snapshot(["home"]), before);

  const chosen = await desktop.json(["setup", "--no-wait"], { input: "c\r\nY\r\nn\r\nn" });
  assert.deepEqual(actions(chosen), { brave: "create", cursor: "declined", codex: "declined" });
  assert.equal(desktop.read(CURSOR), "{}");

  // At a terminal, Enter is a yes. The app saves its file while the question is open.
  const command = `'${WIELD}' setup --skip browsers,codex`;
  const asked = desktop.start(["-qec", command, "/dev/null"], { program: which("script") });
  await until("the question", () => asked.stdout.includes("[Yes/no/choose]"));
  desktop.put(CURSOR, '{"meanwhile": 1}');
  asked.child.stdin.write("\n");
  assert.equal((await asked.ended).status, 0);
  assert.deepEqual(Object.keys(JSON.parse(desktop.read(CURSOR))), ["meanwhile", "mcpServers"]);
  assert.equal(desktop.read(CODEX), "");

  assert.deepEqual(actions(await desktop.setUp(["--only", "vscode"])), { vscode: "create" });
  const noBrowser = await desktop.json(["setup", "--only", "edge,codex"], { input: "c\nn\ny\n" });
  assert.deepEqual([noBrowser.ok, actions(noBrowser)], [true, { edge: "declined", codex: "add" }]);
  assert.equal((await desktop.setUp(["--only", "emacs"])).status, 2);
  const late = await desktop.json(["setup", "--only", "brave", "--wait", "0"]);
  assertError(late, "browser_not_connected", /not connected yet/);
});

test("a file that setup cannot change safely is left alone, and holds up no other", async (t) => {
  const desktop = new Desktop(t, {
    ...usedBrowser(BRAVE),
    [DESKTOP]: '{\n"a": 1\n"b": 2}',
    ".claude.json": JSON.stringify({ mcpServers: { wield: { command: "other" } } }),
    [CODE]: Buffer.from('{"a": "\xfc"}', "latin1"),
    [CODEX]: "a = 1\n[oops",
  });
  desktop.put(CURSOR, "{}", 0o444);
  const before = desktop.snapshot(["home"]);
  const { warnings, ok } = await desktop.setUp();
  const causes = [
    /not valid JSON.*line \d/,
    /another program/,
    /read-only/,
    /not valid UTF-8/,
    /TOML.*line 2/,
  ];
  causes.forEach((cause, index) => assert.match(warnings[index], cause));
  assert.ok(ok && fs.existsSync(desktop.path(BRAVE + MANIFEST)));
  assert.match(
    (await desktop.run(["setup"])).stdout,
    /VS Code by hand:\s+\{\s+"servers"[^]*Codex by hand:\s+\[mcp_servers\.wield\]/,
  );
  assertError(await desktop.setUp(["--only", "codex"]), "setup_failed", /left alone.*TOML/);
  assert.equal((await desktop.json(["uninstall", "--yes"])).status, 0);
  assert.deepEqual(desktop.snapshot(), before);

  desktop.put(
    DESKTOP,
    JSON.stringify({
      mcpServers: { wield: { command: "wield", args: [HOSTILE], env: { WIELD_HOME: "~/home" } } },
    }),
  );
  assertInert(await desktop.run(["setup", "--dry-run"]));
});

test("an entry keeps what the person added, and uninstall keeps their later changes", async (t) => {
  const byHand = {
    command: "npx",
    args: ["-y", "wield-mcp"],
    env: { A: "1", WIELD_HOME: "~/home" },
  };
  const desktop = new Desktop(t, {
    [CURSOR]: JSON.stringify({ mcpServers: { wield: byHand } }),
    "elsewhere/config.toml": "a = 1\n# Mine\n",
  });
  const env = { CODEX_HOME: desktop.path("elsewhere"), XDG_CONFIG_HOME: desktop.path("xdg") };
  desktop.put("xdg/vivaldi/Local State", "{}");
  const done = await desktop.setUp([], { env });
  assert.deepEqual(actions(done), { vivaldi: "create", cursor: "update", codex: "add" });
  const { command, env: variables } = JSON.parse(desktop.read(CURSOR)).mcpServers.wield;
  assert.deepEqual([command, variables.A], [done.mcp_server.command, "1"]);

  await t.test("doctor names an entry whose program is gone", async () => {
    desktop.put(CURSOR, desktop.read(CURSOR).replace(command, "/gone/wield"));
    const { checks } = await desktop.json(["doctor"]);
    assert.match(checks.find(({ name }) => name === "ai app").detail, /Cursor.*gone.*wield setup/);
  });

  await t.test("another home's uninstall takes none of it", async () => {
    const [other, before] = [{ ...env, WIELD_HOME: desktop.path("other") }, desktop.snapshot()];
    assert.deepEqual(actions(await desktop.json(["uninstall", "--yes"], { env: other })), {});
    assert.deepEqual(desktop.snapshot(), before);
  });

  assert.deepEqual(actions(await desktop.json(["uninstall", "-y", "--only", "cursor"])), {
    cursor: "remove",
  });
  assert.deepEqual(JSON.parse(desktop.read(CURSOR)).mcpServers ?? {}, {});
  assert.ok(fs.existsSync(desktop.path("home/extension")));

  // Without the variables, too.
  fs.appendFileSync(desktop.path("elsewhere/config.toml"), "# Later\n[b]\n");
  const { kept_backups } = await desktop.json(["uninstall", "--yes"]);
  assert.equal(desktop.read("elsewhere/config.toml"), "a = 1\n# Mine\n\n# Later\n[b]\n");
  assert.ok(kept_backups.includes(desktop.path("elsewhere/config.toml.wield-backup")));
  assert.deepEqual(fs.readdirSync(desktop.path("xdg/vivaldi")), ["Local State"]);
});

test("uninstall deletes nothing of the person's, whatever WIELD_HOME names", async (t) => {
  const folders = [
    "bin",
    "cache",
    "cache/sources/a",
    "keys",
    "logs",
    "run",
    "own/a/b",
    "browser",
    "traces",
  ];
  const names = ["notes.txt", "1.json", "1.json.sig", "site.jsonl", "sync.json", "1-2.sock"];
  const files = folders.flatMap((folder) =>
    names.map((name) => [`${folder}/${name}`, '{"mine": 1}']),
  );
  const desktop = new Desktop(
    t,
    { ...Object.fromEntries(files), "requests.json": "[]" },
    { homeName: "." },
  );
  desktop.put("extension/manifest.json", "{}");
  const untouched = desktop.snapshot();
  await desktop.json(["uninstall", "--yes", "--purge"]);
  assert.deepEqual(desktop.snapshot(), untouched);

  fs.rmSync(desktop.path("extension"), { recursive: true });
  await desktop.json(["find", "issues"]);
  await desktop.setUp();
  await desktop.json(["uninstall", "--yes", "--purge"]);
  const left = Object.keys(untouched).filter((name) => !name.startsWith("extension"));
  assert.deepEqual(Object.keys(desktop.snapshot()), left);
});

test("the profile of `wield browser` goes, unless its folder was the person's before", async (t) => {
  for (const files of [{}, { "home/browser/notes.txt": "mine" }]) {
    const desktop = new Desktop(t, files);
    await desktop.run(["browser", "--headless"], { env: { WIELD_BROWSER: which("env") } });
    assert.ok(fs.existsSync(desktop.path(`home/browser/${MANIFEST}`)));
    await desktop.json(["uninstall", "--yes"]);
    assert.equal(fs.existsSync(desktop.wield.home), "home/browser/notes.txt" in files);
    for (const name of Object.keys(files)) assert.equal(desktop.read(name), "mine");
  }
});

test("the profile of a home that was moved stays, and is named", async (t) => {
  const desktop = new Desktop(t);
  await desktop.run(["browser", "--headless"], { env: { WIELD_BROWSER: which("env") } });
  fs.renameSync(desktop.wield.home, desktop.path("moved"));
  const env = { WIELD_HOME: desktop.path("moved") };
  const { home } = await desktop.json(["uninstall", "--yes"], { env });
  assert.match(home.kept.join(), /folder `browser`, with its logins/);
  assert.ok(fs.existsSync(desktop.path(`moved/browser/${MANIFEST}`)));
});

test("setup and doctor name a Snap or Flatpak browser, and none at all", async (t) => {
  const desktop = new Desktop(t, { ".config/": "" });
  assertError(await desktop.setUp(), "browser_not_connected", /Install one/);

  desktop.put("commands/chromium-browser", '#!/bin/sh\nexec /snap/bin/chromium "$@"\n', 0o755);
  desktop.put("commands/snap", "", 0o755);
  fs.symlinkSync("snap", desktop.path("commands/brave"));
  desktop.put(".local/share/flatpak/app/com.google.Chrome/");
  const named = /Chromium from Snap.*Brave from Snap.*Google Chrome from Flatpak.*native host/;
  assertError(await desktop.json(["setup", "--yes"]), "browser_not_connected", named);
  assert.deepEqual(fs.readdirSync(desktop.path(".config")), []);
  const { checks } = await desktop.json(["doctor"]);
  const sandboxes = checks.filter(({ name, state }) => name === "sandbox" && state === "failed");
  assert.match(sandboxes.map(({ detail }) => detail).join(), named);

  desktop.put(".config/vivaldi/NativeMessagingHosts/of.another.program.json", "{}");
  assertError(await desktop.setUp(), "browser_not_connected", named);
  desktop.put(".config/vivaldi/Local State", "{}");
  const { ok, obstacles } = await desktop.setUp();
  assert.deepEqual([ok, obstacles.length], [true, 3]);
  const failed = (await desktop.json(["doctor"])).checks.filter(({ state }) => state === "failed");
  assert.deepEqual(
    failed.map(({ name }) => name),
    ["browser"],
  );
});

test("setup and doctor name a company's policy", async (t) => {
  const policy = JSON.stringify({ ExtensionInstallBlocklist: ["*"] });
  const desktop = new Desktop(t, {
    ...usedBrowser(BRAVE),
    "etc/brave/policies/managed/it.json": policy,
  });
  // Only these processes see the folder as /etc.
  const script = `${which("mount")} --bind "$HOME/etc" /etc && exec "$@"`;
  const before = [which("unshare"), "--map-root-user", "--mount", "/bin/sh", "-c", script, "sh"];
  if ((await desktop.run(["--version"], { before })).status !== 0) {
    return t.skip("this account may not make a mount namespace");
  }
  const named = /Brave.*ExtensionInstallBlocklist.*\/etc\/brave\/policies\/managed\/it\.json/;
  assertError(await desktop.json(["setup", "--yes"], { before }), "browser_not_connected", named);
  const { checks } = await desktop.json(["doctor"], { before });
  assert.match(checks.find(({ name }) => name === "policy").detail, named);
});
