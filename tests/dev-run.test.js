// `wield dev run` over plain HTTP.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";
import { assertError, assertOutput } from "./support/basics.js";
import { devRun, file, getStep, giving } from "./support/dev-run.js";
import { recipe } from "./support/recipes.js";
import { Site, html, redirect } from "./support/site.js";
import { WIELD, Wield } from "./support/wield.js";

async function start(t, routes, env) {
  const wield = Wield.for(t, { env });
  const site = await Site.start(wield, routes);
  return { wield, site, run: (one, ...args) => devRun(wield, one, "--url", site.url, ...args) };
}

const checked = (...checks) =>
  recipe("echo", "/echo", { verify: { example_params: { value: "seed" }, checks } });

test("a file runs with its example params, and reports requests and checks", async (t) => {
  const { site, run } = await start(t);
  const result = await run(checked("output.value == params.value"));
  assert.equal(typeof result.requests[0].time_ms, "number");
  delete result.requests[0].time_ms;
  const url = `${site.url}/echo?value=seed`;
  assert.deepEqual(result, {
    ok: true,
    recipe: "test/echo",
    version: 1,
    output: { value: "seed" },
    unsigned: true,
    params: { value: "seed" },
    requests: [{ step: "get", method: "GET", url, status: 200, extracted: { value: "seed" } }],
    checks: [{ expression: "output.value == params.value", passed: true }],
  });
  assert.deepEqual(site.urls(), ["/echo?value=seed"]);
  assert.match(site.requests[0].headers["user-agent"], /^Wield\/\d+\.\d+\.\d+$/);
});

test("NAME=VALUE overrides one example, and --params replaces them all", async (t) => {
  const { run } = await start(t);
  const two = recipe("echo", "/echo", {
    params: { type: "object", properties: { value: {}, other: {} } },
    verify: { example_params: { value: "a", other: "b" }, checks: [] },
  });
  assert.deepEqual((await run(two, "value=c")).params, { value: "c", other: "b" });
  assert.deepEqual((await run(two, "--params", '{"value": "d"}')).params, { value: "d" });
  assertError(await run(two, "value"), "invalid_usage", /NAME=VALUE/);
});

test("a failed check shows what it saw, to programs and to people", async (t) => {
  const { wield, site, run } = await start(t);
  const failing = checked("output.value == 'seed'", "length(output.value) > `9`");
  const result = await run(failing);
  assertError(result, "site_changed", /1 of 2 checks failed/);
  assert.equal(result.output, undefined);
  assert.deepEqual(result.checks[1].saw, { "length(output.value)": 4 });

  const dev = path.join(path.dirname(WIELD), "wield-dev");
  const shown = await wield.exec(dev, ["run", file(wield, failing), "--url", site.url]);
  assert.equal(shown.status, 1);
  assert.match(
    shown.stdout,
    /unsigned[^]*get: GET .*value=seed\n +200 in \d+ ms\n +value = "seed"/,
  );
  assert.match(shown.stdout, /pass {2}output[^]*FAIL {2}length.*\n +length\(output\.value\) = 4/);
  assert.match(shown.stderr, /error\[site_changed\]/);
});

test("people see site text cut and inert, and programs see it whole", async (t) => {
  const value = `\u001b[2J\u009b\u202e${"x".repeat(500)}`;
  const { wield, site, run } = await start(t, { "/echo": () => ({ value }) });
  const failing = checked("output.value == 'seed'");
  const { stdout } = await wield.cli("dev", "run", file(wield, failing), "--url", site.url);
  for (const character of "\u001b\u009b\u202e") assert.ok(!stdout.includes(character));
  assert.match(stdout, /value = "\\u001b.*x…\n/);
  assert.equal((await run(failing)).requests[0].extracted.value, value);
});

test("a failed run still shows its requests", async (t) => {
  const { wield, site, run } = await start(t, { "/old": redirect("/gone") });
  const result = await run(recipe("old", "/old"));
  assertError(result, "unexpected_status");
  assert.deepEqual(
    result.requests.map(({ status }) => status),
    [302, 404],
  );
  const shown = await wield.cli(
    "dev",
    "run",
    file(wield, recipe("old", "/old")),
    "--url",
    site.url,
  );
  assert.match(shown.stdout, /302 in[^]*404 in/);
});

test("a redirect to an origin that is not listed is not followed", async (t) => {
  const { wield, site, run } = await start(t);
  const other = await Site.start(wield);
  site.routes["/away"] = site.routes["/"] = redirect(`${other.url}/echo`);
  assertError(await run(recipe("away", "/away")), "origin_blocked");
  assertError(await run(withToken({ cookie: "csrf" })), "login_required");
  assert.equal(other.connections, 0);
});

test("the address comes from --url or from a bound instance", async (t) => {
  const { wield, site } = await start(t);
  const echo = checked();
  assertError(await devRun(wield, echo), "site_not_added", /wield site add test URL.*--url/);
  await wield.bind("test", site.url);
  await wield.bind("test", `${site.url}/work`, "--name", "work");
  assertOutput(await devRun(wield, echo), { value: "seed" });
  await devRun(wield, echo, "--instance", "work");
  assert.equal(site.urls().at(-1), "/work/echo?value=seed");

  assertError(await devRun(wield, echo, "--url", "wiki"), "invalid_usage", /whole address/);
  const origin = `https://127.0.0.1:${site.port}`;
  const fixed = recipe("echo", "/echo", { site: { origin, origins: [origin] } });
  assertError(await devRun(wield, fixed, "--url", site.url), "invalid_usage", /always runs on/);
});

test("a bad file is reported, and nothing is sent", async (t) => {
  const { site, run } = await start(t);
  assertError(await run({ ...checked(), stepz: [] }), "recipe_invalid", /stepz/);
  assert.equal(site.connections, 0);
});

test("a write is never sent", async (t) => {
  const { site, run } = await start(t);
  const write = { effect: "write", request: { method: "POST" }, step: { write: true } };
  assertError(await run(recipe("write", "/echo", write)), "write_denied", /--browser/);
  assert.equal(site.connections, 0);
});

test("independent requests are under way together", async (t) => {
  let waiting = [];
  const together = () =>
    new Promise((answer) => {
      if (waiting.push(answer) < 6) return;
      for (const each of waiting) each({ value: 1 });
      waiting = [];
    });
  const { run } = await start(t, { "/echo": together });
  const steps = [getStep("get", "/echo", { for_each: `\`[${Array(12).fill(0)}]\`` })];
  const result = await run(recipe("all", "/echo", { steps, ...giving("length(steps.get)") }));
  assertOutput(result, { value: 12 });
});

const withToken = (source) =>
  recipe("token", "/echo", {
    tokens: { csrf: source },
    request: { headers: { "x-csrf": "{{ tokens.csrf }}" } },
  });

test("a cookie token comes from the start page, in a jar that lasts one run", async (t) => {
  const { site, run } = await start(t, {
    "/": (_, response) =>
      response.writeHead(302, { location: "/home", "set-cookie": "sid=hidden-1; HttpOnly" }).end(),
    "/home": (_, response) => html(response, "", { "set-cookie": "csrf=tok%2Ben-12345" }),
    "/echo": ({ headers }) => ({ value: headers["x-csrf"] }),
  });
  const result = await run(withToken({ cookie: "csrf" }));
  assertOutput(result, { value: "[redacted]" });
  assert.deepEqual(
    result.requests.map(({ step }) => step),
    ["(start page)", "(start page)", "get"],
  );
  const { cookie, "x-csrf": sent } = site.requests[2].headers;
  assert.deepEqual([cookie, sent], ["csrf=tok%2Ben-12345; sid=hidden-1", "tok+en-12345"]);

  assertError(await run(withToken({ cookie: "sid" })), "login_required", /--browser/);
  assert.equal(site.requests[3].headers.cookie, undefined);
  assertError(await run(withToken({ local_storage: "csrf" })), "login_required", /--browser/);
});

const packed = (coding, body) => (_, response) =>
  response.writeHead(200, { "content-encoding": coding }).end(body);

test("compressed answers are read, and damaged ones named", async (t) => {
  const { site, run } = await start(t);
  const body = JSON.stringify({ value: "grün" });
  for (const [coding, bytes] of [
    ["gzip", zlib.gzipSync(body)],
    ["br", zlib.brotliCompressSync(body)],
    ["deflate", zlib.deflateSync(body)],
    ["deflate", zlib.deflateRawSync(body)],
    ["GZIP, br", zlib.brotliCompressSync(zlib.gzipSync(body))],
    ["none", body],
  ]) {
    site.routes["/echo"] = packed(coding, bytes);
    assertOutput(await run(checked()), { value: "grün" });
  }
  const params = { [zlib.constants.BROTLI_PARAM_LARGE_WINDOW]: 1 };
  for (const [coding, bytes, cause] of [
    ["gzip", body, /cannot be read/],
    ["br", zlib.brotliCompressSync(body, { params }), /window/],
    ["gzip, gzip, gzip", zlib.gzipSync(zlib.gzipSync(zlib.gzipSync(body))), /3 times/],
  ]) {
    site.routes["/echo"] = packed(coding, bytes);
    assertError(await run(checked()), "network_error", cause);
  }
});

test("a bomb or an endless answer is refused within 200 MB", async (t) => {
  const { wield, site } = await start(t);
  const zeros = Buffer.alloc(300 << 20);
  const params = {
    [zlib.constants.BROTLI_PARAM_QUALITY]: 2,
    [zlib.constants.BROTLI_PARAM_LGWIN]: 24,
  };
  const endless = (_, response) => {
    const more = () => response.write(zeros.subarray(0, 1 << 20));
    response.on("drain", more);
    more();
  };
  for (const route of [
    packed("gzip", zlib.gzipSync(zeros, { level: 1 })),
    packed("br", zlib.brotliCompressSync(zeros, { params })),
    endless,
  ]) {
    site.routes["/echo"] = route;
    const caps = [`--data=${200 << 20}`, "--cpu=10"];
    const args = ["dev", "run", file(wield, checked()), "--url", site.url, "--json"];
    const { stdout } = await wield.exec("prlimit", [...caps, WIELD, ...args]);
    assertError(JSON.parse(stdout), "limit_exceeded", /5 MB/);
  }
});

async function listen(wield, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  wield.onClose(() => server.close());
  return server.address().port;
}

test("a proxy is used, but not for loopback, and http beyond it needs --allow-http", async (t) => {
  const { wield, site, run } = await start(t);
  const asked = [];
  const proxy = http.createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(net.connect(site.port, "127.0.0.1"))
      .pipe(socket);
  });
  wield.env.HTTP_PROXY = `http://127.0.0.1:${await listen(wield, proxy)}`;
  assertOutput(await run(checked()), { value: "seed" });
  const remote = [wield, checked(), "--url", "http://wiki.test"];
  assertError(await devRun(...remote), "invalid_usage", /not encrypted.*--allow-http/);
  assert.deepEqual(asked, []);
  assertOutput(await devRun(...remote, "--allow-http"), { value: "seed" });
  assert.deepEqual(asked, ["wiki.test:80"]);
});

test("https needs a certificate that the system trusts", async (t) => {
  const wield = Wield.for(t);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(wield.folder, name));
  const flags =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test " +
    "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false";
  execFileSync("openssl", [...flags.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) });
  server.on("request", (_, response) => response.end('{"value": "safe"}'));
  const url = `https://127.0.0.1:${await listen(wield, server)}`;
  assertError(await devRun(wield, checked(), "--url", url), "network_error", /SSL_CERT_FILE/);
  wield.env.SSL_CERT_FILE = cert;
  assertOutput(await devRun(wield, checked(), "--url", url), { value: "safe" });
});

test("a site that hangs up is a network error", async (t) => {
  const { run } = await start(t, { "/echo": ({ socket }) => void socket.destroy() });
  const result = await run(checked());
  assertError(result, "network_error", /request to http:\/\/127.* failed/);
  assert.equal(result.requests[0].status, null);
});
