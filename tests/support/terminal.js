import assert from "node:assert/strict";

/** Text that would clear the screen, set the title, reorder a line and forge another. */
export const HOSTILE = "\x1b[2J\x1b]0;x\x07\u202e\u009b\nforged";

/** That a command showed `HOSTILE`, and spelled it out. */
export function assertInert({ stdout, stderr }) {
  const shown = stdout + stderr;
  assert.match(shown, /\\u001b\[2J/);
  for (const raw of ["\x1b", "\x07", "\u202e", "\u009b", "\nforged"]) {
    assert.ok(!shown.includes(raw), shown);
  }
}
