// `wield dev run --save-har`.

import assert from "node:assert/strict";
import { linkSync, readFileSync, readdirSync, statSync, symlinkSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { devRun, entry, file, getStep, giving, har, paged, pairs } from "./support/dev-run.js";
import { recipe } from "./support/recipes.js";
import { Site, html, redirect } from "./support/site.js";
import { WIELD, Wield } from "./support/wield.js";

const jwt = (payload) => `eyJhbGciOiJIUzI1NiJ9.${payload}.c2lnbmF0dXJl`;

/** Runs and saves, and then replays what was saved with the site gone. */
async function roundTrip(t, routes, one) {
  const wield = Wield.for(t);
  const [site, saved] = [await Site.start(wield, routes), file(wield, "older", "har")];
  const live = await devRun(wield, one, "--url", site.url, "--save-har", saved);
  site.close();
  const replayed = await devRun(wield, one, "--replay", saved);
  return { live, replayed, saved, text: readFileSync(saved, "utf8") };
}

function assertReplays({ live, replayed }, value) {
  assertOutput(live, { value });
  assertOutput(replayed, { value });
  assert.equal(live.warnings.length, 1, live.warnings);
  assert.equal(replayed.warnings, undefined);
}

test("a recording is HAR 1.2, for its owner alone, and replays to the same output", async (t) => {
  const routes = { "/old": redirect("/echo?value=a%20b", 307) };
  const request = { method: "POST", body: { a: 1 } };
  const trip = await roundTrip(t, routes, recipe("old", "/old", { request }));
  assertReplays(trip, "a b");
  assert.match(trip.live.warnings[0], /personal data/);
  assert.equal(statSync(trip.saved).mode & 0o777, 0o600);

  const { log } = JSON.parse(trip.text);
  assert.deepEqual([log.version, log.creator.name, log.entries.length], ["1.2", "Wield", 2]);
  const last = log.entries[1];
  const shared = "httpVersion cookies headers headersSize bodySize";
  for (const [object, required] of [
    [last, "startedDateTime time request response cache timings"],
    [last.request, `method url queryString ${shared}`],
    [last.request.postData, "mimeType text"],
    [last.response, `status statusText content redirectURL ${shared}`],
    [last.response.content, "size mimeType"],
    [last.timings, "send wait receive"],
  ]) {
    for (const name of required.split(" ")) assert.ok(name in object, name);
  }
  assert.deepEqual(last.request.queryString, pairs({ value: "a b" }));
});

test("no cookie, credential header, token or undeclared secret is saved", async (t) => {
  const form = `<meta content="hush01" name="csrf-token"><meta name=csrf-param content=form_field>
    <input type=hidden name=_csrf value=hush02><input id=form_field value="hush03-declared">
    <a href="/out?a=1&amp;api_key=hush">x</a><p data-page="{&quot;apiKey&quot;:&quot;hush&quot;}">
    <script>const config = { clientSecret: 'hush', id: "${jwt("hush04")}" }</script><p>hush01`;
  const routes = {
    "/": (_, response) =>
      html(response, "", {
        "set-cookie": [
          "csrf=hush05-declared",
          "sid=hush06%2Fx; HttpOnly",
          "uid=97979797",
          "lang=en",
        ],
      }),
    "/form": (_, response) =>
      html(response, form, { "x-auth": "hush07", link: "</?access_token=hush>" }),
    "/api": ({ headers }) => ({
      value: "seven",
      label: "Password:",
      user: { id: 97979797, Password: 'hush"', "api-key": "hush", echo: headers },
      log: ["was hush06/x and hush07", jwt("hush08"), "<input name='password' value='hush'>"],
      nested: JSON.stringify({ refresh_token: "hush" }),
    }),
  };
  const steps = [
    getStep("form", "/form", {
      extract: { html: { field: { select: "#form_field", attr: "value" } } },
    }),
    getStep("get", "/api", {
      request: {
        method: "POST",
        query: { access_token: "hush09", t: "{{ tokens.field }}" },
        headers: {
          authorization: "Bearer hush10",
          "x-api-key": "hush11",
          "x-c": "{{ tokens.csrf }}",
        },
        multipart: { password: "hush" },
      },
    }),
  ];
  const tokens = { csrf: { cookie: "csrf" }, field: { step: "form", field: "field" } };
  const trip = await roundTrip(t, routes, recipe("secrets", "/", { steps, tokens }));
  assert.deepEqual(trip.text.match(/.{0,40}(hush|97979797)/g), null);
  assert.doesNotMatch(trip.text, /"name": "(cookie|set-cookie|authorization|x-api-key|x-auth)"/i);
  assertReplays(trip, "seven");
});

test("paging cursors survive, and pages whose cursor was removed replay in order", async (t) => {
  for (const [member, cursor, isKept] of [
    ["nextPageToken", (number) => `cursor-${number}`, true],
    ["cursor", (number) => jwt(`page${number}`), true],
    ["token", (number) => `cursor-${number}`, false],
  ]) {
    const pages = ({ query }) => {
      const value = [2, 3].find((number) => cursor(number) === query.get(member)) ?? 1;
      return { value, [member]: value < 3 ? cursor(value + 1) : null };
    };
    const trip = await roundTrip(t, { "/list": pages }, recipe("list", "/list", paged(member)));
    assertReplays(trip, [1, 2, 3]);
    assert.equal(trip.text.includes(cursor(2)), isKept);
  }
});

test("a token from a response header replays", async (t) => {
  const routes = { "/": (_, response) => html(response, "", { "x-csrf-token": "hush-12345" }) };
  const steps = [
    getStep("first", "/", { extract: { headers: { csrf: "x-csrf-token" } } }),
    getStep("get", "/echo", { request: { query: { value: "a", t: "{{ tokens.csrf }}" } } }),
  ];
  const tokens = { csrf: { step: "first", field: "csrf" } };
  assertReplays(await roundTrip(t, routes, recipe("header", "/", { steps, tokens })), "a");
});

test("an output that holds a removed value gets a warning", async (t) => {
  const one = recipe("key", "/key", { step: { extract: { json: { value: "api_key" } } } });
  const { live, replayed } = await roundTrip(t, { "/key": () => ({ api_key: "hush" }) }, one);
  assert.match(live.warnings[1], /does not give this output/);
  assertOutput(replayed, { value: "[redacted]" });
});

test("a failed run is saved, and fails the same way again", async (t) => {
  const steps = [getStep("get", "/never"), getStep("gone", "/gone")];
  const one = recipe("gone", "/", { steps, ...giving("steps") });
  const { live, replayed } = await roundTrip(t, { "/never": () => {} }, one);
  assertError(live, "unexpected_status");
  assert.deepEqual(replayed.error, live.error);
});

test("a replay saves the used part of a browser's recording, without its secrets", async (t) => {
  const wield = Wield.for(t);
  const request = { headers: pairs({ Cookie: "a=hush01; b=hush02", "X-C": "v1 hush03" }) };
  const whole = har(
    entry("https://a.test/get", "hush02 hush03", { request }),
    entry("https://a.test/ad"),
  );
  const [source, saved] = [file(wield, whole, "har"), path.join(wield.folder, "small.har")];
  const one = recipe("get", "/get", {
    tokens: { key: { local_storage: "key" } },
    request: { headers: { "x-c": "v1 {{ tokens.key }}" } },
  });
  await devRun(wield, one, "--replay", source, "--save-har", saved);
  assert.doesNotMatch(readFileSync(saved, "utf8"), /hush|\/ad/);
});

test("nothing is saved over an input, over a fixture for no request, or in part", async (t) => {
  const wield = Wield.for(t);
  const one = file(wield, recipe("get", "/get"));
  const source = file(wield, har(entry("https://a.test/get", "x".repeat(9000))), "har");
  const older = file(wield, "older", "har");
  symlinkSync(one, `${one}.link`);
  linkSync(source, `${source}.link`);
  const state = () =>
    readdirSync(wield.folder)
      .filter((name) => name.includes("."))
      .map((name) => readFileSync(path.join(wield.folder, name), "utf8"));
  const before = state();
  const args = ["dev", "run", one, "--replay", source, "--save-har"];
  for (const [destination, cause] of [
    [one, /is the recipe/],
    [`${one}.link`, /is the recipe/],
    [`${source}.link`, /is replayed/],
    [wield.recipes, /is a folder/],
    [path.join(wield.folder, "none/a.har"), /folder does not exist/],
  ]) {
    assertError(await wield.json(...args, destination), "invalid_usage", cause);
  }
  const unsent = await wield.json(...args, older, "--params", '{"value": {}}');
  assertError(unsent, "invalid_params");
  assert.match(unsent.warnings[0], /no recording was saved/);

  const fullDisk = ["-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "sh", WIELD];
  const { stdout } = await wield.exec("sh", [...fullDisk, ...args, older, "--json"]);
  assertError(JSON.parse(stdout), "setup_failed", /Cannot save/);
  assert.deepEqual(state(), before);
});

test("a run that does not find its token hides the answer, and warns of the recording", async (t) => {
  const one = recipe("get", "/", {
    tokens: { csrf: { step: "form", field: "value" } },
    steps: [getStep("form", "/form"), getStep("get", "/{{ tokens.csrf }}")],
  });
  const { live } = await roundTrip(t, { "/form": () => ({ renamed: "s3cret" }) }, one);
  assertError(live, "site_changed", /did not find the token `csrf`/);
  assert.equal(live.requests[0].answer, undefined);
  assert.match(live.warnings.join(), /token `csrf` was not found, so the recording may hold/);
});

test("a failed run shows how its last answer starts", async (t) => {
  const routes = { "/odd": (_, response) => response.writeHead(400).end("x".repeat(500)) };
  const { live } = await roundTrip(t, routes, recipe("get", "/odd"));
  assertError(live, "unexpected_status");
  assert.equal(live.requests[0].answer, `${"x".repeat(400)}…`);
});
