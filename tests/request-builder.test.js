import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Numeral, parseExactly } from "../extension/exact-json.js";
import { buildRequest } from "../extension/request.js";
import { withoutSecrets } from "../extension/urls.js";

const { site, cases } = JSON.parse(readFileSync(new URL("vectors/requests.json", import.meta.url)));

test("the extension's builder agrees with the vectors", async (t) => {
  for (const { name, request, holes, gives } of cases) {
    await t.test(name, () => {
      const [parsed, values] = [parseExactly(request), parseExactly(holes)];
      const build = () => buildRequest(parsed, site, values);
      if (!gives) return assert.throws(build, { name: "Error" });
      assert.deepEqual(build(), {
        method: "GET",
        headers: [],
        body: null,
        credentials: "include",
        ...gives,
      });
    });
  }
});

test("a URL or a header above 16 KB, or a body above 5 MB, is refused", () => {
  const build = (request) =>
    buildRequest(parseExactly(JSON.stringify({ method: "GET", ...request })), site, new Map());
  const room = 16 * 1024 - site.url.length;
  assert.equal(build({ url: "/".padEnd(room, "a") }).url.length, 16 * 1024);
  assert.throws(() => build({ url: "/".padEnd(room + 1, "a") }), /too long/);
  assert.throws(() => build({ url: "/", headers: { a: "a".repeat(17_000) } }), /too long/);
  assert.throws(() => build({ url: "/", text: "ä".repeat(3 << 20) }), /too long/);
});

test("any JSON reads as JSON.parse reads it", () => {
  let seed = 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const some = (make) => Array.from({ length: pick([0, 1, 2, 4]) }, make);
  const text = () => some(() => pick(['"', "\\", "n", "s", "-1", "2e5", ":", "\n", "🍅"])).join("");
  const scalars = [text, () => pick([0, -7, 1.5, 1e21, -2e-9]), () => pick([null, true, false])];
  const value = (depth) => {
    const list = () => some(() => value(depth - 1));
    const object = () => Object.fromEntries(some(() => [text(), value(depth - 1)]));
    return pick(depth > 0 ? [...scalars, list, object] : scalars)();
  };
  const plain = (exact) => {
    if (exact instanceof Numeral) return Number(exact.text);
    if (exact instanceof Map)
      return Object.fromEntries([...exact].map(([name, one]) => [name, plain(one)]));
    return Array.isArray(exact) ? exact.map(plain) : exact;
  };
  for (let round = 0; round < 2000; round++) {
    const original = value(3);
    assert.deepEqual(plain(parseExactly(JSON.stringify(original, null, round % 2))), original);
  }
});

test("a URL that a site chose is logged without its values", () => {
  const logged = withoutSecrets("https://u:p@a.example/b?sig=x=y&bare#token");
  assert.equal(logged, "https://a.example/b?sig=[redacted]&[redacted]");
  const inPath = withoutSecrets("https://a.example/s/Zq9s3cr3tValue/release-notes-2026;sid=abc");
  assert.equal(inPath, "https://a.example/s/[redacted]/release-notes-2026;sid=[redacted]");
});
