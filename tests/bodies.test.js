// Bodies and readers through the real browser, as the site and the agent see them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { assertError, assertOutput, until } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { redirect } from "./support/site.js";

const chain = sharedChain();
const AWKWARD = 'a "b" &c=d+\\ {{ now }}\r\n--wield-boundary-00000000--\r\nä🍅';

const post = (url, request, value) =>
  chain.get(url, { request: { method: "POST", query: {}, ...request } }, { value });
const asForm = ({ body, headers }) =>
  new Response(body, { headers: { "content-type": headers["content-type"] } }).formData();

test("each kind of body arrives as a server's own parser reads it", async () => {
  const site = await chain.freshSite({ "/in": () => ({ value: "ok" }) });
  const fields = { v: "{{ params.value }}", many: "{{ [`1`, 'b'] }}", none: "{{ `null` }}" };
  for (const body of [
    { body: fields },
    { form: fields },
    { multipart: fields },
    { text: fields.v },
  ]) {
    assertOutput(await post("/in", body, AWKWARD), { value: "ok" });
  }
  const [json, form, multipart, text] = site.requests.filter(({ method }) => method === "POST");
  assert.equal(json.headers["content-type"], "application/json");
  assert.deepEqual(JSON.parse(json.body), { v: AWKWARD, many: [1, "b"] });
  for (const request of [form, multipart]) {
    assert.deepEqual([...(await asForm(request))].flat(), ["v", AWKWARD, "many", "1", "many", "b"]);
  }
  assert.deepEqual(
    [text.headers["content-type"], text.body],
    ["text/plain;charset=UTF-8", AWKWARD],
  );
  assert.equal(json.headers.origin, site.url);
  const logged = (await chain.wield.siteLog()).at(-1);
  assert.deepEqual([logged.method, logged.url], ["POST", `${site.url}/in`]);
});

test("a whole number above 2^53 keeps its digits from one answer to the next request", async () => {
  const site = await chain.freshSite({
    "/id": (_, response) => response.end('{"id": 9007199254740993}'),
    "/in": ({ body }) => ({ value: body }),
  });
  const steps = [
    { id: "id", request: { method: "GET", url: "/id" }, extract: { json: { id: "id" } } },
    {
      id: "get",
      request: { method: "POST", url: "/in", body: { id: "{{ add(steps.id.id, `2`) }}" } },
      extract: { json: { value: "value" } },
    },
  ];
  assertOutput(await chain.get("/", { steps }), { value: '{"id":9007199254740995}' });
  assert.deepEqual(site.urls("/i"), ["/id", "/in"]);
});

test("a POST that reads follows 303 as a GET and 307 as it was", async () => {
  await chain.freshSite({
    "/303": redirect("/in", 303),
    "/307": redirect("/in", 307),
    "/in": ({ method, body, headers }) => ({ value: [method, body, headers["content-type"]] }),
  });
  assertOutput(await post("/303", { body: 1 }), { value: ["GET", "", null] });
  assertOutput(await post("/307", { body: 1 }), { value: ["POST", "1", "application/json"] });
});

test("a page in another charset reads right, with absolute links", async () => {
  const site = await chain.freshSite({
    "/list/": (_, response) => {
      response.setHeader("content-type", "text/html");
      response.end(
        Buffer.from("<meta charset=iso-8859-15><a href=b>M\xf6hren 3 \xa4</a>", "latin1"),
      );
    },
  });
  const value = { select: "a", fields: { text: {}, link: { attr: "href" } } };
  assertOutput(await chain.get("/list/", { step: { extract: { html: { value } } } }), {
    value: { text: "Möhren 3 €", link: `${site.url}/list/b` },
  });
});

test("hostile answers are refused, and the bridge lives on", { timeout: 120_000 }, async () => {
  const zeros = Buffer.alloc(200 << 20);
  const packed = (encoding, bytes) => (_, response) =>
    response.writeHead(200, { "content-encoding": encoding }).end(bytes);
  await chain.freshSite({
    "/gzip": packed("gzip", gzipSync(zeros, { level: 1 })),
    "/br": packed(
      "br",
      brotliCompressSync(zeros, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
    ),
    "/json": (_, response) => response.end("[".repeat(5e6)),
    "/markup": (_, response) => response.end("<div>".repeat(1e6)),
  });
  const bridge = await chain.wield.bridgePid();
  for (const [url, extract, words] of [
    ["/gzip", { json: { value: "@" } }, /5 MB/],
    ["/br", { json: { value: "@" } }, /5 MB/],
    ["/json", { json: { value: "@" } }, /step `get`.*128 levels/],
    ["/markup", { html: { value: "a" } }, /512 levels/],
    ["/markup", { xml: { value: "a" } }, /512 levels/],
    ["/echo", { json: { value: `@${" | [@, @]".repeat(45)}` } }, /too costly/],
  ]) {
    assertError(await chain.get(url, { step: { extract } }), "limit_exceeded", words);
  }
  assertOutput(await chain.get("/echo", {}, { value: "alive" }), { value: "alive" });
  assert.equal(await chain.wield.bridgePid(), bridge);
});

test("one slow answer does not hold up another agent", { timeout: 120_000 }, async () => {
  const attributes = Array.from({ length: 600_000 }, (_, n) => `a${n}`).join(" ");
  await chain.freshSite({ "/slow": (_, response) => response.end(`<p ${attributes}>`) });
  const step = { extract: { html: { value: "p" } } };
  const slow = chain.agent.run(chain.wield.addRecipe(recipe("slow", "/slow", { step })));
  await until("the answer", async () => (await chain.wield.siteLog()).at(-1).url.endsWith("/slow"));
  const quick = chain.wield.json("run", "test/echo", "value=a");
  assertOutput(await Promise.race([quick, slow]), { value: "a" });
  assertError(await slow, "limit_exceeded", /5 seconds/);
});

test("an agent gets a large result cut by whole items, and the command line all", async (t) => {
  const rows = Array.from({ length: 5000 }, (_, n) => ({ n, title: `Möhren "${n}" 🥕` }));
  await chain.freshSite({ "/rows": () => ({ value: { rows, total: rows.length } }) });
  const id = chain.wield.addRecipe(recipe("rows", "/rows"));

  const { output, truncated, omitted, warnings } = await chain.agent.run(id);
  const kept = output.value.rows.length;
  assert.deepEqual(output.value, { rows: rows.slice(0, kept), total: 5000 });
  const size = Buffer.byteLength(JSON.stringify(output));
  assert.ok(size > 32_000 && size <= 32 * 1024 && truncated, `${size} bytes`);
  assert.deepEqual(omitted, [
    { path: "output.value.rows", unit: "items", kept, left_out: 5000 - kept },
  ]);
  assert.match(
    warnings[0],
    new RegExp(`${5000 - kept} of the 5000 items.*params \\(value\\).*wield run test/rows`),
  );

  const whole = await chain.wield.json("run", id);
  assert.deepEqual([whole.output.value.rows, whole.truncated], [rows, undefined]);

  chain.wield.env.WIELD_RESULT_KB = "1000";
  t.after(() => delete chain.wield.env.WIELD_RESULT_KB);
  assert.equal((await (await chain.wield.agent()).run(id)).output.value.rows.length, 5000);
});
