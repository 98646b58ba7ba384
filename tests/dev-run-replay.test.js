// `wield dev run --replay`, on recordings as other tools write them.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertError, assertOutput, skipOrFail } from "./support/basics.js";
import { devRun, entry, file, getStep, giving, har, paged, pairs } from "./support/dev-run.js";
import { recipe } from "./support/recipes.js";
import { Site } from "./support/site.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
after(() => wield.close());

const A = "https://a.test";
const get = recipe("get", "/get");
const replay = (one, recording, ...args) =>
  devRun(wield, one, "--replay", file(wield, recording, "har"), ...args);
const answer = (response) => har(entry(`${A}/get`, null, { response }));
const page = (query, value, next) =>
  entry(`${A}/get${query}`, null, {
    response: { content: { text: JSON.stringify({ value, next }) } },
  });

test("a replay opens no connection, infers the base, and runs at the recording's time", async () => {
  const site = await Site.start(wield);
  const recording = har(entry(`${A}/ad.js`), entry(`${site.url}/wiki/get`, 1));
  const one = recipe("get", "/get", {
    tokens: { csrf: { cookie: "csrf" } },
    request: { query: { csrf: "{{ tokens.csrf }}" } },
    verify: { example_params: { value: "{{ now }}" }, checks: [] },
    ...giving("[site.url, now, params.value]"),
  });
  const then = "2024-03-01T09:00:00Z";
  assertOutput(await replay(one, recording), { value: [`${site.url}/wiki`, then, then] });
  assert.equal(site.connections, 0);
});

test("the closest query wins, then the closest body, then the same host", async () => {
  const queries = har(
    ...["", "?value=b", "?value=a&t=9", "?value=c+d"].map((q) => entry(`${A}/get${q}`, q)),
  );
  const near = await replay(get, queries, "value=a");
  assertOutput(near, { value: "?value=a&t=9" });
  assert.match(near.warnings[0], /differs from its request in: t\./);
  const exact = await replay(get, queries, "value=c d");
  assert.deepEqual([exact.output.value, exact.warnings], ["?value=c+d", undefined]);

  const posted = (value, postData) =>
    entry(`${A}/get`, value, { request: { method: "POST", postData } });
  const bodies = har(
    entry(`${A}/get`, "a GET"),
    posted(1, { text: '{"q": {"id": 1}}' }),
    posted(2, { text: '{ "q": {"id": 2} }' }),
    posted(3, { params: pairs({ id: "3" }) }),
  );
  const post = (body) => recipe("post", "/get", { request: { method: "POST", ...body } });
  assertOutput(await replay(post({ body: { q: { id: 2 } } }), bodies), { value: 2 });
  assertOutput(await replay(post({ form: { id: 3 } }), bodies), { value: 3 });

  const hosts = har(entry("https://b.test/get", "b"), entry(`${A}/get`, "a"));
  assertOutput(await replay(get, hosts, "--url", A), { value: "a" });
});

test("pages replay in order, and one page is never looped", async () => {
  const pages = [page("", 1, "x"), page("?next=old1", 2, "y"), page("?next=old2", 3)];
  assertOutput(await replay(recipe("get", "/get", paged("next")), har(...pages)), {
    value: [1, 2, 3],
  });
  const cut = await replay(recipe("get", "/get", paged("next")), har(pages[0]));
  assertError(cut, "network_error", /another page.*max_pages/);
});

test("no match lists the nearest requests, without their query's values", async () => {
  const urls = ["/a/long/way/off.js", "/gets?key=hush", "/b/c", "/d/e"];
  const result = await replay(get, har(...urls.map((url) => entry(A + url))));
  assertError(result, "network_error", /no GET \/get.*are: GET a\.test\/gets\?key=…;/);
  assert.doesNotMatch(result.error.message, /hush|off\.js/);
});

test("a write replays, with a stand-in for its token", async () => {
  const write = recipe("write", "/get", {
    effect: "write",
    tokens: { key: { local_storage: "key" } },
    request: { method: "DELETE", url: "/get/{{ tokens.key }}" },
    step: { write: true },
  });
  const recording = har(entry(`${A}/get/k3y`, "gone", { request: { method: "DELETE" } }));
  assertOutput(await replay(write, recording), { value: "gone" });
});

test("bodies and files are read however a tool stored them", async () => {
  const json = JSON.stringify({ value: "Grüße" });
  const stored = (mimeType, bytes) => ({
    mimeType,
    encoding: "base64",
    text: bytes.toString("base64"),
  });
  const latin1 = "application/json; charset=iso-8859-1";
  const plain = JSON.stringify(har(entry(`${A}/get`, "Grüße")));
  for (const recording of [
    answer({ content: { mimeType: latin1, text: json } }),
    answer({ content: { mimeType: "application/json; charset=utf-16", text: json } }),
    answer({ content: stored(latin1, Buffer.from(json, "latin1")) }),
    answer({ content: stored("", gzipSync(json)), headers: pairs({ "Content-Encoding": "gzip" }) }),
    answer({ status: "304", headers: null, content: { text: json } }),
    har(
      entry("data:,x"),
      entry(`${A}/get`, 0, { response: { status: 0 } }),
      entry(`${A}/get`, "Grüße"),
    ),
    `\ufeff${plain}`,
    Buffer.from(`\ufeff${plain}`, "utf16le"),
    plain.replace('"time"', '"comment":"\\ud83d","time"'),
  ]) {
    assertOutput(await replay(get, recording), { value: "Grüße" });
  }
  const text = '<meta charset="windows-1252"><h1>Grüße</h1>';
  const title = recipe("get", "/get", { step: { extract: { html: { value: "h1" } } } });
  assertOutput(await replay(title, answer({ content: { mimeType: "text/html", text } })), {
    value: "Grüße",
  });
});

test("headers and redirects are seen as a tab sees them", async () => {
  const headers = [
    ...pairs({ ":status": "200", Link: "a", "Set-Cookie": "a=1" }),
    ...pairs({ link: "b" }),
  ];
  const recording = har(
    entry(`${A}/old`, null, { response: { status: 302, redirectURL: `${A}/get`, content: null } }),
    entry(`${A}/get`, null, { response: { headers, content: { size: 9 } } }),
  );
  const step = getStep("get", "/old", {
    extract: { headers: { value: "link" } },
    expect: { check: "keys(response.headers) == ['link']" },
  });
  const one = recipe("old", "/old", { steps: [step] });
  assertOutput(await replay(one, recording, "--url", "https://b.test"), { value: "a, b" });
});

test("an entry that cannot answer says why", async () => {
  for (const [response, cause] of [
    [{ status: 0, _error: "net::ERR_FAILED" }, /no answer \(net::ERR_FAILED\)/],
    [{ content: { size: 120 } }, /body was not recorded.*with content/],
    [{ content: { encoding: "base64", text: "{}" } }, /not valid base64/],
  ]) {
    assertError(await replay(get, answer(response)), "network_error", cause);
  }
});

test("a file that is no HAR says why, however large or deep", async () => {
  const whole = JSON.stringify(har(entry(`${A}/get`, 1)), null, 1);
  const tiny = JSON.stringify({ request: { method: "GET", url: A } });
  for (const [content, cause] of [
    ["", /is empty/],
    [whole.slice(0, 200), /cut short/],
    [whole.replace("12,", "12,,"), /not valid JSON.*line 7/],
    [whole + whole, /not valid JSON/],
    [gzipSync(whole), /compressed/],
    [get, /not a HAR.*`log`/],
    [har({ request: {} }), /entries\[0\]\.request: missing field/],
    [har(), /no http or https request/],
    [whole.replace("12", "[".repeat(1e6)), /recursion/],
    [`{"log":{"entries":[${Array(50_001).fill(tiny)}]}}`, /more than 50000 entries/],
    [Buffer.alloc((128 << 20) + 1, "["), /limit of 128 MB/],
  ]) {
    assertError(await replay(get, content), "invalid_usage", cause);
  }
  const missing = await devRun(wield, get, "--replay", path.join(wield.folder, "none.har"));
  assertError(missing, "invalid_usage", /none\.har: No such file/);
});

test("other people's recordings each replay their last request", async (t) => {
  const data = process.env.WIELD_TEST_DATA;
  if (!data) return skipOrFail(t, "WIELD_TEST_DATA is not set");
  const names = readdirSync(data, { recursive: true }).filter((name) => name.endsWith(".har"));
  assert.ok(names.length > 0);
  for (const name of names.map((one) => path.join(data, one))) {
    const { log } = JSON.parse(readFileSync(name, "utf8").replace(/^\ufeff/, ""));
    const { request, response } = log.entries.at(-1);
    const { origin, pathname, search } = new URL(request.url);
    const one = recipe("any", pathname + search, {
      request: { method: request.method },
      step: { extract: {}, expect: { status: [200, 201, 202, 204, 404, 405] } },
      ...giving("`1`"),
    });
    const result = await devRun(wield, one, "--replay", name, "--url", origin, "--allow-http");
    assert.ok(result.ok, `${name}: ${result.error?.message}`);
    assert.equal(result.requests[0].status, response.status === 304 ? 200 : response.status, name);
  }
});
