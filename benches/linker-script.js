// Orders a program's functions by who calls them. The script names them without their hashes, so
// that it outlasts a change of the compiler or of the way of installing.

import assert from "node:assert/strict";

// They choose their code by the processor, and Valgrind shows them an older one.
const WHOLE_CRATES = ["sha2", "curve25519_dalek", "memchr"];
// Without its hash, the name of a generic function also takes in its unused instances.
const MOST_UNUSED_BYTES = 500;
// Below this, what was called is mostly a copy of a function that many crates have.
const LEAST_CALLED_BYTES = 4000;

/** @typedef {{ crate: string, name: string, general: string, bytes: number, symbols: string[] }} Section */

/**
 * @param {string} map lld's.
 * @param {Set<string>} server The symbols that `wield-mcp` called.
 * @param {Set<string>} bridge
 */
export function linkerScript(map, server, bridge) {
  const sections = sectionsIn(map).filter(({ crate }) => !WHOLE_CRATES.includes(crate));
  const isIn = (called, { symbols }) => symbols.some((symbol) => called.has(symbol));
  /** @type {Map<string, Section[]>} */
  const namesakes = new Map();
  for (const section of sections) {
    const key = `${section.crate} ${section.general}`;
    namesakes.set(key, [...(namesakes.get(key) ?? []), section]);
  }
  const [ofServer, ofBoth, ofBridge, fallbacks] = [[], [], [], []];
  const groupOf = (all) => {
    const [inServer, inBridge] = [server, bridge].map((by) => all.some((one) => isIn(by, one)));
    return inServer && inBridge ? ofBoth : inServer ? ofServer : inBridge ? ofBridge : undefined;
  };
  for (const [key, all] of namesakes) {
    if (!groupOf(all)) continue;
    const unused = all.filter((one) => !groupOf([one])).reduce((sum, one) => sum + one.bytes, 0);
    (unused > MOST_UNUSED_BYTES ? fallbacks : groupOf(all)).push(key);
    if (unused <= MOST_UNUSED_BYTES) continue;
    for (const one of all) groupOf([one])?.push(`${one.crate} ${one.name}`);
  }
  assert.ok(ofBoth.length > 0, "The program has no symbols, or the map is not lld's.");
  const called = bytesByCrate(sections.filter((one) => groupOf([one])));
  const crates = [...called.keys()].filter((crate) => called.get(crate) >= LEAST_CALLED_BYTES);
  return `/* Written by scripts/order-code. A name that is gone costs memory, and nothing else. */
SECTIONS { .rodata.everyday : {
${constantsOf(map, [...WHOLE_CRATES, ...crates])}
} } INSERT BEFORE .gcc_except_table;
SECTIONS { .text.everyday : {
/* wield-mcp */
${byCrate(ofServer)}
/* Both */
${WHOLE_CRATES.map((name) => `*lib${name}-*(.text.*)`).join("\n")}
${byCrate(ofBoth)}
/* The bridge */
${byCrate(ofBridge)}
/* For a build in which the hashes above are others */
${byCrate(fallbacks)}
} } INSERT BEFORE .text;`;
}

/**
 * @param {string} map
 * @returns {Section[]}
 */
function sectionsIn(map) {
  // A section's line, and then a line for each of its symbols.
  const SECTION =
    /^ +\w+ +\w+ +(\w+) +\d+ {9}\S.*\/lib(\w+)-\w+\.rlib.*:\((\.text\.\S+)\)((?:\n.* {17}\S+$)*)/gm;
  return [...map.matchAll(SECTION)].map(([, size, crate, name, lines]) => ({
    crate,
    name,
    general: name.replace(/17h[0-9a-f]{16}E.*/, "17h*").replaceAll(/Cs\w{9,11}_(?=\d)/g, "Cs*_"),
    bytes: parseInt(size, 16),
    symbols: lines.match(/\S+$/gm) ?? [],
  }));
}

/**
 * Constants have no lasting names, so they go by crate. Those with large tables come last.
 * @param {string} map
 * @param {string[]} crates
 */
function constantsOf(map, crates) {
  const found = map.matchAll(/^ +\w+ +\w+ +(\w+) +\d+ {9}\S.*\/lib(\w+)-\w+\.rlib.*:\(\.rodata/gm);
  const bytes = bytesByCrate(
    [...found].map(([, size, crate]) => ({ crate, bytes: parseInt(size, 16) })),
  );
  const ordered = crates.toSorted((one, other) => (bytes.get(one) ?? 0) - (bytes.get(other) ?? 0));
  return ordered.map((crate) => `*lib${crate}-*(.rodata.*)`).join("\n");
}

/** @param {{ crate: string, bytes: number }[]} sections */
function bytesByCrate(sections) {
  const sums = new Map();
  for (const { crate, bytes } of sections) sums.set(crate, (sums.get(crate) ?? 0) + bytes);
  return sums;
}

/** @param {string[]} patterns Each is a crate and a section. */
function byCrate(patterns) {
  const crates = new Map();
  for (const [crate, section] of patterns.toSorted().map((pattern) => pattern.split(" "))) {
    crates.set(crate, [...(crates.get(crate) ?? []), section]);
  }
  return [...crates].map(([crate, all]) => `*lib${crate}-*(\n${all.join("\n")}\n)`).join("\n");
}
