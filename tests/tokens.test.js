// Tokens through the real browser: where they come from, and that they show nowhere.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { html, redirect } from "./support/site.js";

const chain = sharedChain();
const TOKEN = 's3cr/et+"\\ &=';
const SHOWS_TOKEN = /s3cr/i;

/** A site whose start page runs `script`, with `T` for the token. */
const siteThatStores = (script, routes) =>
  chain.freshSite({
    "/": (_, response) =>
      html(response, `<script>const T = ${JSON.stringify(TOKEN)}; ${script}</script>`),
    "/in": ({ headers }) => ({ value: headers["x-token"] === `Bearer ${TOKEN}` }),
    ...routes,
  });

const sendsInHeader = (t, more) =>
  chain.get("/in", {
    tokens: { t },
    request: { headers: { "X-Token": "Bearer {{ tokens.t }}" } },
    ...more,
  });

test("a token comes from a cookie or either storage", async (t) => {
  await siteThatStores(`
    document.cookie = "csrf-A1=" + encodeURIComponent(T);
    localStorage.plain = T;
    localStorage.quoted = JSON.stringify(T);
    sessionStorage["oidc.user:1"] = JSON.stringify({ user: { tokens: [T] } });`);
  for (const source of [
    { cookie: "csrf-A1" },
    { cookie: "csrf-*" },
    { local_storage: "plain" },
    { local_storage: "quoted" },
    { session_storage: "oidc.user:*", path: "user.tokens.0" },
  ]) {
    await t.test(JSON.stringify(source), async () =>
      assertOutput(await sendsInHeader(source), { value: true }),
    );
  }
});

test("a page that has just loaded gets a moment to store its token", async () => {
  await siteThatStores("setTimeout(() => (localStorage.t = T), 300)");
  assertOutput(await sendsInHeader({ local_storage: "t" }), { value: true });
});

test("a token that is missing, hidden, unclear or unfit sends nothing", async () => {
  const script = `localStorage.a1 = localStorage.a2 = T; localStorage.none = "null";
    localStorage.lines = "s3cr\\r\\nX-Admin: 1"; localStorage.dots = ".."; localStorage.name = "X-HTTP-Method";`;
  const site = await chain.freshSite({
    "/": (_, response) =>
      html(response, `<script>const T = "abcd"; ${script}</script>`, {
        "set-cookie": "hidden=abcd; HttpOnly",
      }),
  });
  for (const source of [
    { cookie: "hidden" },
    { local_storage: "none" },
    { local_storage: "a1", path: "length" },
  ]) {
    const result = await sendsInHeader(source, { site: { login_url: "/login" } });
    assertError(result, "login_required");
    assert.equal(result.error.url, `${site.url}/login`);
  }
  assertError(
    await sendsInHeader({ local_storage: "a*" }),
    "site_changed",
    /`t` matches more than one/,
  );
  for (const [key, request] of [
    ["lines", { headers: { a: "{{ tokens.t }}" } }],
    ["lines", { method: "POST", multipart: { a: "{{ tokens.t }}" } }],
    ["dots", { url: "/a/{{ tokens.t }}/b" }],
    ["name", { headers: { "{{ tokens.t }}": "DELETE" } }],
  ]) {
    const result = await sendsInHeader({ local_storage: key }, { request });
    assertError(result, "site_changed", /`t` has a value that cannot stand/);
  }
  assert.deepEqual(site.urls(), ["/"]);
});

test("a token is encoded for its place, and the log has [redacted] for it", async () => {
  const site = await siteThatStores("localStorage.t = T", { "*": () => ({ value: 1 }) });
  const fields = { t: "{{ tokens.t }}", "{{ tokens.t }}": "{{ params.value }}" };
  for (const body of [
    { body: fields },
    { form: fields },
    { multipart: { t: fields.t } },
    { text: fields.t },
  ]) {
    const request = { method: "POST", query: { t: fields.t }, ...body };
    const overrides = { tokens: { t: { local_storage: "t" } }, request };
    assertOutput(await chain.get("/to/{{ tokens.t }}", overrides, { value: fields.t }), {
      value: 1,
    });
  }
  const [json, form, multipart, text] = site.requests.slice(1);
  const expected = { t: TOKEN, [TOKEN]: "{{ tokens.t }}" };
  assert.equal(json.url, `/to/${encodeURIComponent(TOKEN)}?t=${encodeURIComponent(TOKEN)}`);
  assert.deepEqual(JSON.parse(json.body), expected);
  assert.deepEqual(Object.fromEntries(new URLSearchParams(form.body)), expected);
  assert.ok(multipart.body.includes(`\r\n\r\n${TOKEN}\r\n`) && text.body === TOKEN);
  assert.equal((await chain.wield.siteLog()).at(-1).url, `${site.url}/to/[redacted]?t=[redacted]`);
});

test("the cookie's name and the header's may come from an earlier step", async () => {
  await siteThatStores('document.cookie = "csrf-B2=abcd1234"; document.cookie = "csrf-C3=other"', {
    "/meta": () => ({ id: "B2", echo: "abcd1234" }),
    "/in": ({ headers }) => ({ value: headers["x-csrf-b2"] === "abcd1234" }),
  });
  const result = await chain.get("/", {
    tokens: { t: { cookie: "csrf-{{ steps.meta.id }}" } },
    steps: [
      {
        id: "meta",
        request: { method: "GET", url: "/meta" },
        extract: { json: { id: "id", echo: "echo" } },
      },
      {
        id: "get",
        request: {
          method: "GET",
          url: "/in",
          headers: { "X-CSRF-{{ lower(steps.meta.id) }}": "{{ tokens.t }}" },
        },
        extract: { json: { value: "value" } },
      },
    ],
    output: { schema: {}, value: "[steps.get.value, steps.meta.echo]" },
  });
  assertOutput(result, [true, "[redacted]"]);
});

test("session storage is found in the tab where the person logged in", async () => {
  const site = await siteThatStores("if (location.search) sessionStorage.t = T");
  assertError(await sendsInHeader({ session_storage: "t" }), "login_required");
  await chain.browser.open(`${site.url}/?logged-in`);
  assertOutput(await sendsInHeader({ session_storage: "t" }), { value: true });
});

test("a step that needs no token still runs in the tab that can redact it", async () => {
  const site = await siteThatStores("if (location.search) sessionStorage.t = T", {
    "/me": () => ({ value: TOKEN }),
  });
  const run = () => chain.get("/me", { tokens: { t: { session_storage: "t" } } });
  assertOutput(await run(), { value: TOKEN });
  await chain.browser.open(`${site.url}/?logged-in`);
  assertOutput(await run(), { value: "[redacted]" });
});

test("an optional token that is missing takes its header along", async () => {
  const site = await siteThatStores("localStorage.t = T");
  assertOutput(await sendsInHeader({ local_storage: "t", optional: true }), { value: true });
  assertOutput(await sendsInHeader({ cookie: "t", optional: true }), { value: false });
  assert.equal(site.requests.at(-1).headers["x-token"], undefined);
});

test("the log hides where a token's own step was redirected", async () => {
  const site = await chain.freshSite({
    "/a": redirect("/s/s3cr/home"),
    "*": () => ({ value: "s3cr" }),
  });
  const tokens = { t: { step: "get", field: "value" } };
  assertOutput(await chain.get("/a", { tokens, output: { schema: {}, value: "steps" } }), {
    get: {},
  });
  assert.equal((await chain.wield.siteLog()).at(-1).url, `${site.url}/[redacted]`);
});

test("the browser and plain HTTP redact the same cookies", async (t) => {
  const cookies = ["a_csrf=old-s3cr-1", "theme_csrf=dark", 'quoted="s3cr-2"'];
  const site = await chain.freshSite({
    "/": (_, response) => html(response, "", { "set-cookie": cookies }),
    "/me": (_, response) => {
      response.setHeader("set-cookie", "b_csrf=new-s3cr-3");
      return { value: "old-s3cr-1 s3cr-2 new-s3cr-3 darkroom" };
    },
  });
  const tokens = { open: { cookie: "{{ steps.get.value }}_csrf" }, quoted: { cookie: "quoted" } };
  chain.wield.addRecipe(recipe("same", "/me", { tokens }));
  for (const flags of [["--browser"], ["--url", site.url]]) {
    await t.test(flags[0], async () => {
      const result = await chain.wield.json(
        "dev",
        "run",
        `${chain.wield.recipes}/test-same.json`,
        ...flags,
      );
      assertOutput(result, { value: "[redacted] [redacted] [redacted] darkroom" });
      assert.doesNotMatch(JSON.stringify(result), SHOWS_TOKEN);
    });
  }
});

test("a cookie that the answer replaces is redacted in its old and new value", async () => {
  await siteThatStores('document.cookie = "t=old-s3cr"', {
    "/in": (_, response) => (
      response.setHeader("set-cookie", "t=new-s3cr"),
      { value: "old-s3cr new-s3cr" }
    ),
  });
  assertOutput(await sendsInHeader({ cookie: "t" }), { value: "[redacted] [redacted]" });
});

for (const [kind, t] of Object.entries({
  page: { local_storage: "t" },
  step: { step: "form", field: "t" },
})) {
  test(`a token from a ${kind} is redacted wherever the site echoes it`, async () => {
    const inUrl = encodeURIComponent(TOKEN);
    await siteThatStores("localStorage.t = T", {
      "/form": (_, response) => html(response, `<input value='${TOKEN.replace("&", "&amp;")}'>`),
      "/away": redirect(`/to/${inUrl}?next=${encodeURIComponent(inUrl)}`),
      "*": (_, response) => {
        const echoes = [
          TOKEN,
          inUrl,
          new URLSearchParams({ t: TOKEN }).toString(),
          JSON.stringify(TOKEN),
        ];
        response
          .writeHead(200, { "x-echo": inUrl })
          .end(JSON.stringify(echoes).replaceAll("/", "\\/"));
      },
    });
    const run = (expect) =>
      chain.get("/", {
        tokens: { t },
        steps: [
          {
            id: "form",
            request: { method: "GET", url: "/form" },
            extract: { html: { t: { select: "input", attr: "value" } } },
          },
          {
            id: "get",
            request: { method: "GET", url: "/away", query: { t: "{{ tokens.t }}" } },
            extract: { json: { body: "@" }, headers: { header: "x-echo" } },
            expect,
          },
        ],
        output: { schema: {}, value: "steps" },
      });
    assertOutput(await run(), {
      form: kind === "page" ? { t: "[redacted]" } : {},
      get: {
        body: ["[redacted]", "[redacted]", "t=[redacted]", '"[redacted]"'],
        header: "[redacted]",
      },
    });
    const failed = await run({ check: "`false`", message: "[response.url, response.json[0]]" });
    assertError(failed, "site_error", /to\/\[redacted\]\?next=\[redacted\]/);
    assert.doesNotMatch(
      JSON.stringify([failed, await chain.wield.json("log", "-n", "1000")]),
      SHOWS_TOKEN,
    );
  });
}
