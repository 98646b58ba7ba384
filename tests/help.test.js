// Shell completions and the skill file. The skill's commands run in gitea.test.js, and each
// example of the help is parsed by a test in crates/wield/src/arguments.rs.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, assertError } from "./support/basics.js";
import { atTerminal } from "./support/pty.js";
import { recipe } from "./support/recipes.js";
import { Wield } from "./support/wield.js";

const SKILL = readFileSync(path.join(ROOT, "skills/wield/SKILL.md"), "utf8");

test("Tab completes commands, flags, recipes, params and files in bash", async (t) => {
  const wield = Wield.for(t);
  const choice = { enum: ["safe", "s$(touch planted)"] };
  wield.addRecipe(
    recipe("mine", "/echo", { params: { type: "object", properties: { value: choice } } }),
  );
  writeFileSync(path.join(wield.folder, "draft.json"), "");
  const bash = atTerminal(wield, "bash --norc --noprofile", { PS1: "ready>" });
  await bash.shows(/ready>/);
  // Ctrl-T prints the line and empties it.
  bash.type(
    `source <(wield completions bash); bind -x '"\\C-t": echo "<$((++n)):$READLINE_LINE>"; READLINE_LINE='\n`,
  );
  await bash.shows(/\n.*ready>/s);
  const cases = {
    "wield registry api-k\tcr\t--sc\t": "wield registry api-key create --scope ",
    "wield run gitea/search-i\tqu\tx st\tcl\t":
      "wield run gitea/search-issues query=x state=closed ",
    "wield --json show test/\t": "wield --json show test/mine ",
    "wield run --format c\ttest/m\t\t\t": "wield run --format csv test/mine value=safe ",
    "wield run gitea/search-issues query=x \t": "wield run gitea/search-issues query=x state=",
    "wield lint dra\t": "wield lint draft.json ",
    "wield bri\t": "wield bri",
    "wield source sync --if\t": "wield source sync --if",
    "wield run no/such qu\t": "wield run no/such qu",
  };
  for (const [at, [keys, line]] of Object.entries(cases).entries()) {
    const printed = new RegExp(`<${at + 1}:(.*)>\r`);
    bash.type(`${keys}\x14`);
    await bash.shows(printed);
    assert.equal(printed.exec(bash.raw)[1], line);
  }
  assert.doesNotMatch(bash.raw, /error/);
  bash.type("exit\n");
  await bash.ended;
});

test("each shell has a script", async (t) => {
  const wield = Wield.for(t);
  for (const shell of ["zsh", "fish", "powershell", "elvish"]) {
    const { script } = await wield.json("completions", shell);
    assert.match(script, /save-har/);
    assert.doesNotMatch(script, /if-due/);
    assert.equal(script.includes("wield suggest --"), ["zsh", "fish"].includes(shell));
  }
  assertError(await wield.json("completions", "csh"), "invalid_usage", /bash, elvish, fish/);
});

test("the skill's front matter is that of the Agent Skills format", () => {
  const lines = /^---\n(.*?)\n---\n/s.exec(SKILL)[1].split("\n");
  // Text with ": " or " #" in it would need quotes in YAML.
  const fields = Object.fromEntries(
    lines.map((line) => /^(\w+): (\w(?:(?!: | #).)*)$/.exec(line).slice(1)),
  );
  assert.deepEqual(Object.keys(fields), ["name", "description", "license", "compatibility"]);
  assert.equal(fields.name, "wield");
  assert.ok(fields.description.length <= 1024 && fields.compatibility.length <= 500);
});

test("wield skill prints the file, or installs it and keeps an edited one", async (t) => {
  const wield = Wield.for(t);
  assert.equal((await wield.cli("skill")).stdout, SKILL);
  const install = () => wield.json("skill", "--into", path.join(wield.folder, "my skills"));
  const file = path.join(wield.folder, "my skills/wield/SKILL.md");
  assert.deepEqual([await install(), await install()], Array(2).fill({ ok: true, file }));
  writeFileSync(file, "My notes");
  assert.equal(readFileSync((await install()).backup, "utf8"), "My notes");
  assert.equal(readFileSync(file, "utf8"), SKILL);
  assertError(await wield.json("skill", "--into", file), "setup_failed", /Cannot write/);
});
