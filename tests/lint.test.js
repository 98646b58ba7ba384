// The tools for writing a recipe: lint, new and schema.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT, assertError } from "./support/basics.js";
import { WIELD, Wield } from "./support/wield.js";

async function start(t) {
  const wield = Wield.for(t);
  const { file } = await wield.json("new", "shop.example/find-tea");
  const text = readFileSync(file, "utf8");
  const edit = (...pairs) =>
    writeFileSync(
      file,
      pairs.reduce((now, pair) => now.replace(...pair), text),
    );
  return { wield, file, text, edit };
}

test("a new recipe is clean, is found at once, and is never overwritten", async (t) => {
  const { wield, file, text } = await start(t);
  assert.equal(file, path.join(wield.recipes, "shop.example/find-tea.json"));
  const other = path.join(wield.folder, "a b/wiki.json");
  assert.match(
    (await wield.cli("new", "wiki/pages", "--out", other)).stdout,
    /run '.*a b\/wiki.json' --url URL/,
  );
  const linted = await wield.cli("lint", "--strict", wield.recipes, other);
  assert.deepEqual([linted.status, linted.stdout], [0, "No problems in 2 files.\n"]);
  assert.equal((await wield.json("find", "find tea")).matches[0].id, "shop.example/find-tea");

  writeFileSync(file, `${text} `);
  assertError(await wield.json("new", "shop.example/find-tea"), "setup_failed", /left as it is/);
  assert.equal(readFileSync(file, "utf8"), `${text} `);
  assertError(await wield.json("new", "../x"), "invalid_usage", /site\/name/);
});

test("the built-in recipes have no problem", async (t) => {
  assert.deepEqual(
    (await Wield.for(t).json("lint", "--strict", path.join(ROOT, "recipes"))).problems,
    [],
  );
});

test("lint shows every problem as a compiler does, and a run refuses the same", async (t) => {
  const { wield, file, edit } = await start(t);
  edit(
    ["params.query", "params.qeury"],
    ['"keywords": [],', '"keywords": [], // none'],
    ['"GET"', '"PUT"'],
  );
  const { status, stdout } = await wield.exec(`${WIELD}-build`, ["lint", file]);
  assert.equal(status, 1);
  assert.equal(
    stdout.split("\n\n")[2],
    `error[unknown_param]: there is no param \`qeury\`
  --> ${file}:27:86
   |
27 |       "request": { "method": "PUT", "url": "/api/search", "query": { "q": "{{ params.qeury }}" } },
   |                                                                                      ^^^^^ steps[0].request.query.q
   |
   = help: Did you mean \`query\`?`,
  );
  assert.match(stdout, /\n3 errors and 0 warnings in 1 file.\n$/);

  const result = await wield.json("lint", file);
  assertError(result, "recipe_invalid", /3 errors/);
  assert.deepEqual(result.problems[0], {
    file,
    line: 13,
    column: 19,
    severity: "error",
    rule: "syntax",
    path: "",
    message: "JSON has no comments",
    fix: "Remove it, or move it to `provenance.notes`.",
    source: '  "keywords": [], // none',
  });
  const refused = await (await wield.agent()).run("shop.example/find-tea", { query: "a" });
  assertError(refused, "recipe_invalid", /line 13: JSON has no comments/);
  for (const { message } of result.problems) assert.ok(refused.error.message.includes(message));
});

test("warnings alone exit 0, unless --strict", async (t) => {
  const { wield, file, edit } = await start(t);
  edit([/,\s*"tos".*/, ""]);
  const lenient = await wield.json("lint", file);
  assert.deepEqual([lenient.ok, lenient.problems.map(({ rule }) => rule)], [true, ["no_terms"]]);
  assertError(await wield.json("lint", "--strict", file), "recipe_invalid", /1 warning/);
});

test("a file reads the same however it was saved", async (t) => {
  const { wield, file, text } = await start(t);
  const broken = text.replace('"Find tea",', '"Grüntee 🍵", "x": 1,');
  const places = [];
  for (const saved of [
    Buffer.from(broken),
    Buffer.from(`\ufeff${broken.replaceAll("\n", "\r\n")}`),
    Buffer.from(`\ufeff${broken}`, "utf16le"),
    Buffer.from(broken, "utf16le").swap16(),
  ]) {
    writeFileSync(file, saved);
    places.push(
      (await wield.json("lint", file)).problems.map(({ line, column, source }) => [
        line,
        column,
        source,
      ]),
    );
  }
  assert.deepEqual(places, Array(4).fill([[11, 25, '  "task": "Grüntee 🍵", "x": 1,']]));
  writeFileSync(file, Buffer.from(broken, "latin1"));
  const [{ line, fix }] = (await wield.json("lint", file)).problems;
  assert.deepEqual([line, fix], [11, "Save the file as UTF-8."]);
});

test("what cannot be read is a problem too, and the other files are still linted", async (t) => {
  const { wield, file } = await start(t);
  const [empty, huge] = ["empty", "huge.json"].map((name) => path.join(wield.folder, name));
  mkdirSync(empty);
  writeFileSync(huge, "[".repeat(20 << 20));
  const { counts, problems } = await wield.json("lint", `${file}.gone`, empty, huge, file);
  assert.deepEqual(counts, { files: 4, errors: 3, warnings: 0 });
  assert.match(
    problems.map(({ message }) => message).join(),
    /No such file.*no .json file.*256 KB/,
  );
  assert.ok((await wield.cli("lint", `${file}.gone`, huge)).stdout.length < 1500);
});

test("a file cannot act on the terminal through lint", async (t) => {
  const { wield, file, edit } = await start(t);
  edit(['"keywords"', '"\\u001b[2J\u009b\u202e"']);
  const { stdout } = await wield.cli("lint", file);
  assert.match(stdout, /unknown field `\\u001b\[2J\\u009b\\u202e`/);
  assert.ok(![..."\x1b\x9b\u202e"].some((sign) => stdout.includes(sign)));
});

test("`wield schema` prints the schema for editors", async (t) => {
  const { stdout } = await Wield.for(t).cli("schema");
  assert.equal(stdout, readFileSync(path.join(ROOT, "docs/recipe.schema.json"), "utf8"));
});
