// Progress and colour, on a real pseudo-terminal.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sharedChain } from "./support/chain.js";
import { file } from "./support/dev-run.js";
import { AllowWindow } from "./support/pages.js";
import { atTerminal, screen } from "./support/pty.js";
import { recipe, writeRecipe } from "./support/recipes.js";

const chain = sharedChain();
const { wield } = chain;
const ESCAPE = "\x1b";

test("a run says whom it waits for, and only its result stays", async () => {
  const release = {};
  const held = new Promise((resolve) => (release.answer = resolve));
  await chain.freshSite({ "/save": () => held });
  const id = wield.addRecipe(writeRecipe("save", "/save"));
  const terminal = atTerminal(wield, `wield run ${id} value=1`);
  const window = await AllowWindow.of(chain.browser);
  await terminal.shows(/Waiting for you \(\d+ s\)/);
  await window.allow();
  await terminal.shows(/for you \(.*Waiting for the site \(\d+ s\)/s);
  release.answer({ value: "saved" });
  const { status, raw } = await terminal.ended;
  assert.equal(status, 0);
  assert.match(
    screen(raw),
    /^Waiting for you to allow this in Wield's window.\nvalue: saved\nwarning: .*\n$/,
  );
});

test("progress shows while a command blocks, and only to a person", async (t) => {
  const site = await chain.freshSite({
    "*": async (_, response) => (await sleep(1500), response.writeHead(404).end()),
  });
  const add = `wield source add ${site.url}`;
  const start = (command, env) => atTerminal(wield, command, env).ended;
  const quiet = Object.entries({
    "with --json": start(`${add} --json`),
    "in a pipe": start(`${add} 2>&1 | cat`),
    "in a file": start(`${add} 2>errors; cat errors`),
    "on a dumb terminal": start(add, { TERM: "dumb" }),
  });
  const [usual, narrow] = await Promise.all([start(add), start(`stty cols 20 rows 9; ${add}`)]);
  await t.test("it is gone before the error", () => {
    assert.match(usual.raw, /Asking http\S+ for its keys/);
    assert.match(screen(usual.raw), /^error\[registry_error\]: .*\n$/);
  });
  await t.test("it fits a narrow terminal", () => {
    const lines = narrow.raw.split(`\r${ESCAPE}[2K`).slice(1, -1).filter(Boolean);
    assert.deepEqual(new Set(lines.map((line) => line.slice(1))), new Set([" Asking http://127"]));
  });
  for (const [where, ended] of quiet) {
    await t.test(`not ${where}`, async () => {
      const { raw } = await ended;
      assert.match(raw, /registry_error/);
      assert.ok(!raw.includes(ESCAPE) && !raw.includes("Asking"), raw);
    });
  }
});

test("colour is for a terminal that wants it", async (t) => {
  const broken = file(wield, { ...recipe("broken", "/echo"), effect: "none" });
  const commands = {
    help: ["wield --help", /Usage:/],
    "a usage error": ["wield fnd", /unrecognized subcommand/],
    lint: [`wield lint ${broken}`, /invalid_value/],
    "a file that is refused": [`wield dev run ${broken}`, /invalid_value/],
  };
  for (const [name, [command, words]] of Object.entries(commands)) {
    const isColoured = async (env, rest = "") => {
      const { raw } = await atTerminal(wield, command + rest, env).ended;
      assert.match(raw, words);
      return raw.includes(ESCAPE);
    };
    await t.test(name, async () => {
      assert.equal(await isColoured({}), true);
      assert.equal(await isColoured({ NO_COLOR: "" }), true);
      assert.equal(await isColoured({ NO_COLOR: "1" }), false);
      assert.equal(await isColoured({ TERM: "dumb" }), false);
      assert.equal(await isColoured({}, " 2>&1 | cat"), false);
    });
  }
});
