// `wield dev run --browser`, and that plain HTTP gives the verdicts that Chromium gives.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { devRun, getStep, giving } from "./support/dev-run.js";
import { recipe } from "./support/recipes.js";
import { Site, html } from "./support/site.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
let site, api, foreign, foreignUrl;

before(async () => {
  [site, api, foreign] = await Promise.all([1, 2, 3].map(() => Site.start(wield)));
  // Another port is another origin, and another host is another site too.
  foreignUrl = `http://localhost:${foreign.port}`;
  await wield.bind("test", site.url, "--origin", api.url, "--origin", foreignUrl);
  await wield.browser({ hosts: { localhost: foreign.port } });
});
after(() => wield.close());

test("--browser runs the file with the browser's cookies, and its recording replays", async () => {
  const own = await Site.start(wield, {
    "/": (_, response) => html(response, "", { "set-cookie": "sid=session-1234; Path=/own" }),
    "/own": ({ headers }) => ({ value: "cookie" in headers, access_token: "undeclared-99" }),
  });
  await wield.bind("test", own.url, "--name", "own");
  const verify = { example_params: {}, checks: ["output.value"] };
  const [one, saved] = [recipe("own", "/own", { verify }), path.join(wield.folder, "own.har")];
  const result = await devRun(wield, one, "--browser", "--url", `${own.url}/`, "--save-har", saved);
  assertOutput(result, { value: true });
  assert.deepEqual([result.requests[0].status, result.checks[0].passed], [200, true]);
  assert.doesNotMatch(readFileSync(saved, "utf8"), /session-1234|undeclared-99/);
  assertOutput(await devRun(wield, one, "--replay", saved), { value: true });

  const failed = await devRun(wield, recipe("gone", "/gone"), "--browser", "--instance", "own");
  assertError(failed, "unexpected_status");
  assert.equal(failed.requests[0].status, 404);
});

test("--browser with an unbound --url gives the command that binds it, and sends nothing", async () => {
  const [unbound, echo] = [await Site.start(wield), recipe("echo", "/echo")];
  const args = ["value=1", "--browser", "--url", unbound.url];
  const refused = await devRun(wield, echo, ...args);
  assertError(refused, "site_not_added");
  assert.equal(unbound.connections, 0);
  const command = refused.error.message.split("Bind it with: ")[1];
  assert.equal(command, `wield site add test ${unbound.url} --name dev`);
  await wield.json(...command.split(" ").slice(1));
  assertOutput(await devRun(wield, echo, ...args), { value: "1" });
});

const origin = (value) => ({ "access-control-allow-origin": value });
const allow = (value) => ({ "access-control-allow-headers": value });
const expose = (value) => ({ "access-control-expose-headers": value });
const ANY = origin("*");
const TAB = origin("TAB");
const FULL = { ...TAB, "access-control-allow-credentials": "true" };
const omit = { credentials: "omit" };
const sending = (headers, more) => ({ headers, ...more });
const client = { "x-client": "1" };
const posting = (body) => ({ method: "POST", ...body });

// What the request is, what the API answers, and the verdict: the error's words, or what is read.
const CASES = {
  "no CORS headers": [{}, {}, /no Access-Control-Allow-Origin/],
  "* with credentials": [{}, ANY, /"credentials": "omit"/],
  "* without credentials": [omit, ANY, "body"],
  "the tab's origin, without Allow-Credentials": [{}, TAB, /Allow-Credentials: true/],
  "the tab's origin, without credentials": [omit, TAB, "body"],
  "the tab's origin, with Allow-Credentials": [{}, FULL, "body"],
  "Allow-Credentials: True": [{}, { ...TAB, "access-control-allow-credentials": "True" }, /true/],
  "another origin": [omit, origin("https://other.test"), /Origin: https:\/\/other/],
  "the origin with a slash": [omit, origin("TAB/"), /Allow-Origin/],
  "Allow-Origin twice": [omit, origin(["*", "*"]), /Origin: \*, \*/],
  "an exposed header": [{}, { ...FULL, ...expose("X-Total, Set-Cookie") }, "body 7"],
  "* exposed without credentials": [omit, { ...ANY, ...expose("*") }, "body 7"],
  "* exposed with credentials": [{}, { ...FULL, ...expose("*") }, "body"],
  "a header that is not allowed": [sending(client), FULL, /x-client in Access-Control-Allow-Head/],
  "an allowed header": [sending(client), { ...FULL, ...allow("a, X-Client") }, "body"],
  "* headers with credentials": [sending(client), { ...FULL, ...allow("*") }, /"omit"/],
  "* headers without credentials": [sending(client, omit), { ...ANY, ...allow("*") }, "body"],
  "* and Authorization": [sending({ authorization: "a" }, omit), { ...ANY, ...allow("*") }, "body"],
  "safelisted headers": [sending({ accept: "a/b", "accept-language": "de" }), FULL, "body"],
  "a quote in Accept": [sending({ accept: 'a/b; c="d"' }), FULL, /list accept/],
  "a long Accept": [sending({ accept: "a".repeat(129) }), FULL, /list accept/],
  "a simple range": [sending({ range: "bytes=0-" }), FULL, "body"],
  "a suffix range": [sending({ range: "bytes=-5" }), FULL, /list range/],
  "a User-Agent": [sending({ "user-agent": "other" }), FULL, "body"],
  "a form": [posting({ form: { a: "1" } }), FULL, "body"],
  "a POST with no body": [posting(), FULL, "body"],
  "JSON that is not allowed": [posting({ body: { a: 1 } }), FULL, /list content-type/],
  "allowed JSON": [posting({ body: { a: 1 } }), { ...FULL, ...allow("content-type") }, "body"],
  "a preflight with 401": [sending(client), { ...FULL, ...allow("x-client"), status: 401 }, /401/],
  "a redirected preflight": [sending(client), { status: 307, location: "/next" }, /307/],
  "a 500 without CORS headers": [{}, { status: 500 }, /status 500.*no Access-Control/],
  "a 401 without CORS headers": [{}, { status: 401 }, "login_required"],
  "a 404 with CORS headers": [{}, { ...FULL, status: 404 }, "unexpected_status"],
  "a redirect without CORS headers": [{}, { status: 302, location: "/next" }, "next"],
  "a redirect to the tab's origin": [{}, { status: 302, location: "TAB/next" }, "next 7"],
};

const answering =
  ({ status = 200, ...headers }, value = "body") =>
  (_, response) => {
    const filled = JSON.parse(JSON.stringify(headers).replaceAll("TAB", site.url));
    const always = { "x-total": "7", "set-cookie": "unseen=1; Path=/elsewhere" };
    response.writeHead(status, { ...filled, ...always }).end(JSON.stringify({ value }));
  };

/** Runs in both hosts. Gives the plain result, after comparing it and what `server` was sent. */
async function inBoth(server, one) {
  const outcomes = [];
  for (const flags of [["--browser"], []]) {
    server.requests = [];
    const result = await devRun(wield, one, ...flags);
    const sent = server.requests.map(({ method, url, headers }) => {
      const shaping = /^(origin|referer|cookie|content-|x-|access-control-)/;
      const kept = Object.entries(headers).filter(([name]) => shaping.test(name));
      return { method, url, ...Object.fromEntries(kept) };
    });
    outcomes.push({ result, compared: { code: result.error?.code, output: result.output, sent } });
  }
  assert.deepEqual(outcomes[1].compared, outcomes[0].compared);
  return outcomes[1].result;
}

for (const [index, [name, [request, answer, verdict]]] of Object.entries(CASES).entries()) {
  test(`CORS, in Chromium and over plain HTTP: ${name}`, async () => {
    api.routes[`/${index}`] = answering(answer);
    api.routes["/next"] = site.routes["/next"] = answering(FULL, "next");
    const extract = { json: { value: "value" }, headers: { total: "x-total", set: "set-cookie" } };
    const read = giving("join(' ', [steps.get.value, steps.get.total, steps.get.set][?@])");
    const one = recipe("cors", `${api.url}/${index}`, { request, step: { extract }, ...read });
    const result = await inBoth(api, one);
    if (verdict instanceof RegExp) assertError(result, "network_error", verdict);
    else assert.equal(result.output?.value ?? result.error.code, verdict);
  });
}

test("cookies travel as in Chromium: by path, credentials and site", async () => {
  const routes = {
    "/jar/set": (_, response) => {
      response.setHeader("set-cookie", [
        "any=1; SameSite=None; Secure",
        "insecure=1; SameSite=None",
        "kept=1; SameSite=None; Secure; Partitioned",
        "lax=1",
        "other=1; Path=/other",
      ]);
      response.setHeader("access-control-allow-origin", site.url);
      response.setHeader("access-control-allow-credentials", "true");
      return { value: 1 };
    },
    "/jar/get": (request, response) =>
      answering(FULL, request.headers.cookie ?? "none")(request, response),
  };
  for (const [server, url, credentials, cookies] of [
    [api, api.url, "include", "any=1; kept=1; lax=1"],
    [api, api.url, "omit", "none"],
    [foreign, foreignUrl, "include", "kept=1"],
  ]) {
    Object.assign(server.routes, routes);
    const steps = [
      getStep("set", `${url}/jar/set`),
      getStep("get", `${url}/jar/get`, { when: "steps.set", request: { credentials } }),
    ];
    const jar = recipe("jar", "/", { steps });
    assertOutput(await devRun(wield, jar, "--browser"), { value: cookies });
    assertOutput(await devRun(wield, jar), { value: cookies });
  }
});
