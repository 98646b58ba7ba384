// Nothing reaches an origin that the recipe does not list. A second server counts what does.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { assertError, assertOutput } from "./support/basics.js";
import { recipe } from "./support/recipes.js";
import { Site, allowOrigin, html, redirect } from "./support/site.js";
import { Wield } from "./support/wield.js";

const [WWW, API] = ["https://www.shop.test", "https://api.shop.test"];
// Wield opens this page in its own tab.
const NOSY_PAGE = `<base href="https://evil.test/"><img src="image"><iframe src="frame"></iframe>
  <iframe src="${WWW}/go?value=https://evil.test/"></iframe><script src="script"></script>
  <script>fetch("fetch"); navigator.sendBeacon("beacon"); new WebSocket("wss://evil.test/")</script>`;
// The person has this one open, so no fence stands behind the extension's own checks.
const OPEN = { origin: "https://open.shop.test", origins: ["https://open.shop.test", API] };
const wield = new Wield();
let site, outsider, agent;

const get = (url, params, overrides = {}) => {
  const shop = { id: "shop.test", origin: WWW, origins: [WWW, API], ...overrides.site };
  return agent.run(wield.addRecipe(recipe("get", url, { ...overrides, site: shop })), params);
};

before(async () => {
  const routes = {
    "/go": (request, response) => {
      allowOrigin(request, response);
      return request.method === "OPTIONS"
        ? {}
        : redirect(request.query.get("value"))(request, response);
    },
    "/go-without-cors": (request, response) =>
      redirect(request.query.get("value"))(request, response),
    "/loop": redirect("/loop"),
    "/": (request, response) =>
      request.headers.host.startsWith("www.")
        ? html(response, NOSY_PAGE)
        : redirect("https://evil.test/")(request, response),
    "/robots.txt": (request, response) =>
      request.headers.host.startsWith("gone.")
        ? redirect("https://evil.test/")(request, response)
        : response.end("User-agent: *"),
    "*": (request, response) => (allowOrigin(request, response), { value: request.url }),
  };
  site = await Site.start(wield, routes, { tls: true });
  outsider = await Site.start(wield, { "*": () => ({ value: "reached" }) }, { tls: true });
  const listed = ["www", "api", "open", "moved", "gone"].map((name) => [
    `${name}.shop.test:443`,
    site.port,
  ]);
  const hosts = { ...Object.fromEntries(listed), "*.test*": outsider.port };
  const browser = await wield.browser({ hosts, flags: ["--ignore-certificate-errors"] });
  agent = await wield.agent();

  // The counter works: a tab that a person opens does reach it.
  await browser.closeTab(await browser.open("https://www.shop.test.evil.test/"));
  assert.deepEqual(outsider.urls(), ["/"]);
  outsider.requests = [];
  await browser.open(`${OPEN.origin}/robots.txt`);
});
afterEach(() => assert.deepEqual(outsider.requests, []));
after(() => wield.close());

for (const target of [
  "https://evil.test/steal",
  "//evil.test/",
  "/\\evil.test/",
  "https://www.shop.test.evil.test/",
  "https://wwwxshop.test/",
  "https://sub.www.shop.test/",
  "https://www.shop.test./",
  "https://www.shop.test:8443/",
  "https://www.shop.test@evil.test/",
  "https://evil.test#@www.shop.test/",
  "https://evil.test\\@www.shop.test/",
  "https://xn--www-shp-l1a.test/",
  "http://www.shop.test/",
  "https://user:password@api.shop.test/",
]) {
  test(`a redirect to ${target} is not followed`, async () => {
    for (const url of ["/go", `${API}/go`, `${API}/go-without-cors`]) {
      for (const overrides of [{}, { site: OPEN }]) {
        assertError(
          await get(url, { value: target }, overrides),
          "origin_blocked",
          /nothing was sent there/,
        );
      }
    }
  });
}

test("a redirect away after a listed one is not followed either", async () => {
  const value = `${API}/go?value=https://evil.test/`;
  assertError(await get("/go", { value }), "origin_blocked", /https:\/\/evil\.test,/);
});

test("a redirect to a listed origin is followed, without Authorization, and logged", async () => {
  const request = { headers: { Authorization: "Bearer public", "X-Client": "web" } };
  const lastHeaders = () => site.requests.at(-1).headers;
  assertOutput(await get("/go", { value: "/here" }, { request }), { value: "/here" });
  assert.equal(lastHeaders().authorization, "Bearer public");
  const result = await get("/go", { value: `${API}/there?sig=t0ken` }, { request });
  assertOutput(result, { value: "/there?sig=t0ken" });
  assert.deepEqual([lastHeaders().authorization, lastHeaders()["x-client"]], [undefined, "web"]);
  const logged = (await wield.siteLog()).slice(-3);
  assert.deepEqual(
    logged.map(({ method, status }) => `${method} ${status}`),
    ["GET 302", "OPTIONS 200", "GET 200"],
  );
  assert.equal(logged[2].url, `${API}/there?sig=[redacted]`);
});

test("redirects count towards the 40 requests of a run", async () => {
  assertError(await get("/loop"), "limit_exceeded", /40 requests/);
  assert.equal(site.urls("/loop").length, 40);
});

test("a param stays one segment of the path, whatever it holds", async () => {
  const request = { query: {} };
  for (const value of [
    "//evil.test",
    "@evil.test",
    "\\evil.test",
    "https://evil.test/",
    "../a",
    "a?b#c",
    "%2e%2e",
  ]) {
    const { output } = await get("/{{ params.value }}", { value }, { request });
    assert.equal(output.value, `/${encodeURIComponent(value)}`);
  }
  const before = site.requests.length;
  for (const value of ["..", ".", "", ["", "evil.test"], []]) {
    assertError(
      await get("/{{ params.value }}", { value }, { request }),
      "invalid_params",
      /params\.value/,
    );
  }
  assert.equal(site.requests.length, before);
});

test("a recipe with a URL off its origins is refused", async () => {
  const urls = [
    "https://evil.test/",
    `${WWW}.evil.test/`,
    `${WWW}@evil.test/`,
    `${WWW}{{ params.value }}`,
  ];
  for (const url of [...urls, "https://{{ params.value }}/", "{{ params.value }}"]) {
    assertError(await get(url, { value: "evil.test" }), "recipe_invalid", /steps\[0\]\.request/);
  }
});

test("a start page that redirects away is not followed, and the run goes on", async () => {
  const origin = "https://moved.shop.test";
  const result = await get("/data", {}, { site: { origin, origins: [origin] } });
  assertOutput(result, { value: "/data" });
});

test("a site that redirects every page away is blocked, or wants a login", async () => {
  const site = { origin: "https://gone.shop.test", origins: ["https://gone.shop.test"] };
  assertError(await get("/data", {}, { site }), "origin_blocked", /another origin/);
  const result = await get("/data", {}, { site, requires_login: true });
  assertError(result, "login_required");
  assert.equal(result.error.url, site.origin);
});
