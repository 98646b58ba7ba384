// No secret of a site's reaches a trace, a draft, a log or the terminal, from a recording or a HAR.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { scratch } from "./support/basics.js";
import { allowingIfAsked, recordByCommand } from "./support/recorder.js";
import { planted, startVault } from "./support/vault.js";
import { Wield } from "./support/wield.js";

/** So much of a secret counts as a leak. */
const PIECE = 12;

/** In lower case. Base64 has three spellings, by where in a longer text the piece starts. */
function spellings(piece) {
  const bytes = Buffer.from(piece);
  const hex = bytes.toString("hex");
  const base64 = ["base64", "base64url"].flatMap((kind) =>
    [0, 1, 2].map((skip) => bytes.subarray(skip, skip + 9).toString(kind)),
  );
  const escaped = ["%$&", "\\u00$&", "&#x$&;"].map((form) => hex.replace(/../g, form));
  const inUrl = [encodeURIComponent(piece), String(new URLSearchParams({ "": piece })).slice(1)];
  return [piece, hex, ...base64, ...escaped, ...inUrl].map((one) => one.toLowerCase());
}

const needles = new Map();
function needlesOf(secret) {
  const pieceAt = (_, at) => secret.slice(at, at + PIECE);
  const pieces = Array.from({ length: secret.length - PIECE + 1 }, pieceAt);
  if (!needles.has(secret)) needles.set(secret, pieces.flatMap(spellings));
  return needles.get(secret);
}

/** The places whose secrets `text` holds, whole or in part. */
function leaksIn(text) {
  const found = new Set();
  const lower = text.toLowerCase();
  // No spelling is shorter than a piece, so most can be ruled out by their start.
  for (let at = 0; at <= lower.length - PIECE; at++) found.add(lower.slice(at, at + PIECE));
  const shows = (one) => found.has(one.slice(0, PIECE)) && lower.includes(one);
  const leaked = [...planted].filter(([, secret]) => needlesOf(secret).some(shows));
  return leaked.map(([place]) => place);
}

const wield = new Wield();
let browser, site;
before(async () => ([browser, site] = [await wield.browser(), await startVault(wield)]));
after(() => wield.close());

function filesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isFile()) return [file];
    const isLeftOut = ["bin", "browser"].some((name) => file === path.join(wield.home, name));
    return entry.isDirectory() && !isLeftOut ? filesUnder(file) : [];
  });
}

/** Searches what was printed, the folder `out`, and the home but for the program and the profile. */
function assertNoLeak(printed, out) {
  const stored = [wield.home, out].flatMap(filesUnder);
  const texts = [["printed", printed], ...stored.map((file) => [file, readFileSync(file, "utf8")])];
  const leaks = texts.map(([name, text]) => [name, leaksIn(text)]);
  assert.deepEqual(Object.fromEntries(leaks.filter(([, places]) => places.length > 0)), {});
}

async function logIn(person) {
  await person.fill("[name=login]", planted.get("formUser"));
  await person.fill("[name=pw]", planted.get("formPassword"));
  await person.press("Enter");
  await person.fill("#account", planted.get("fetchUser"));
  await person.fill("#phrase", planted.get("fetchPassword"));
  await person.clickOn("button");
  await person.sees("#ready");
}

const hasBeans = ({ output }) => assert.match(JSON.stringify(output), /Borlotti.*Runner/);

const TASKS = {
  "a search by fetch": {
    example: "query=tomato",
    second: "query=bean",
    async show(person) {
      await person.fill("#q", "tomato");
      await person.clickOn("#search");
      await person.sees("li");
    },
    judge: hasBeans,
    // A HAR does not show the page's storage, where its bearer token comes from.
    needsStorage: true,
  },
  "a search by page": {
    example: "query=tomato",
    second: "query=bean",
    async show(person) {
      await person.fill("[name=word]", "tomato");
      await person.press("Enter");
      await person.sees("li");
    },
    judge: hasBeans,
  },
  "a write by form": {
    example: "note=Sow in March",
    second: "note=Pick in July",
    async show(person) {
      await person.fill("[name=note]", "Sow in March");
      await person.clickOn("#add");
      await person.sees("#saved");
    },
    judge: () => assert.deepEqual(site.notes, ["Sow in March", "Pick in July"]),
  },
};

for (const [name, { example, second, show, judge, needsStorage }] of Object.entries(TASKS)) {
  test(`${name} keeps no secret`, async (t) => {
    site.har();
    const recorded = await recordByCommand(wield, browser, `${site.url}/login`, async (person) => {
      await logIn(person);
      await show(person);
    });
    const har = path.join(scratch(), "site.har");
    writeFileSync(har, site.har());
    const build = async (file, out, ...flags) => {
      const draft = path.join(out, "draft.json");
      const done = await wield.cli("build", file, "--example", example, "--out", draft, ...flags);
      return { draft, status: done.status, printed: done.stdout + done.stderr };
    };

    await t.test("its side file is the owner's alone, and has no login and no cookie", () => {
      assert.equal(statSync(recorded.side_file).mode & 0o777, 0o600);
      const leaks = leaksIn(readFileSync(recorded.side_file, "utf8"));
      assert.deepEqual(
        leaks.filter((place) => /User|Password|Cookie|loginField/.test(place)),
        [],
      );
    });

    await t.test("recorded, built and run", async () => {
      const out = scratch();
      const { draft, status, printed } = await build(recorded.trace, out);
      assert.equal(status, 0, printed);
      assert.ok(!existsSync(recorded.side_file));
      await wield.bind(JSON.parse(readFileSync(draft)).site.id, site.url);
      const running = wield.json("dev", "run", draft, second, "--browser", "--url", site.url);
      const result = await allowingIfAsked(browser, running);
      assertNoLeak(recorded.printed + printed, out);
      // The site accepts only the right tokens, so the recipe finds each of them by itself.
      assert.equal(result.ok, true, JSON.stringify(result.error));
      judge(result);
    });

    await t.test("built from a HAR", async () => {
      assert.ok(leaksIn(readFileSync(har, "utf8")).length > 50, "the HAR has the secrets");
      const out = scratch();
      const trace = path.join(out, "trace.json");
      const { status, printed } = await build(har, out, "--trace", trace);
      assert.ok(existsSync(trace) && (status === 0 || needsStorage), printed);
      assertNoLeak(printed, out);
    });
  });
}
