import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, assertOutput, until } from "./support/basics.js";
import { sharedChain, startChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { Site, html } from "./support/site.js";
import { Wield } from "./support/wield.js";

const chain = sharedChain();
const echo = async (value, { agent } = chain) =>
  assertOutput(await agent.run("test/echo", { value }), { value });
const robots = { "/robots.txt": (_, response) => response.end("User-agent: *") };

test("an open tab of the site is used, and neither navigated nor focused", async () => {
  const site = await chain.freshSite({
    "/article": (_, response) => html(response, "<script>fetch = () => { throw 1 }</script>"),
  });
  await chain.browser.open(`${site.url}/article`);
  await chain.browser.open("about:blank");
  const before = await chain.browser.tabs();
  for (let run = 0; run < 50; run++) await echo(`run ${run}`);
  assert.deepEqual(await chain.browser.tabs(), before);
  assert.equal(site.requests.length, 51);
  assert.equal(site.requests.at(-1).headers.referer, `${site.url}/article`);
});

test("with none open, runs at once share one new tab in the background", async () => {
  const site = await chain.freshSite();
  const before = await chain.browser.tabs();
  await Promise.all(["a", "b", "c", "d"].map((value) => echo(value)));
  const after = await chain.browser.tabs();
  assert.deepEqual(after.slice(0, -1), before);
  assert.deepEqual([after.at(-1).url, after.at(-1).active], [`${site.url}/`, false]);
  const [opening] = (await chain.wield.siteLog()).slice(-5);
  assert.deepEqual(
    [opening.url, opening.status, opening.note],
    [`${site.url}/`, 200, "opens the site's tab"],
  );
});

test("a new tab opens the start path, under an instance's base", async () => {
  const site = await Site.start(chain.wield, {
    "/base/app": (_, response) => html(response, "app"),
  });
  site.routes["/base/echo"] = site.routes["/echo"];
  await chain.wield.bind("test", `${site.url}/base/`);
  assertOutput(await chain.get("/echo", { site: { start_path: "/app" } }, { value: "x" }), {
    value: "x",
  });
  assert.deepEqual(site.urls(), ["/base/app", "/base/echo?value=x"]);
});

const unusableStartPages = {
  "is sandboxed": (_, response) => html(response, "hi", { "content-security-policy": "sandbox" }),
  "is sandboxed and still loading": (_, response) =>
    void response
      .writeHead(200, { "content-type": "text/html", "content-security-policy": "sandbox" })
      .write("hi"),
  "is an empty 404": (_, response) => response.writeHead(404).end(),
  "has no content": (_, response) => response.writeHead(204).end(),
  "asks for a password": (_, response) =>
    response.writeHead(401, { "www-authenticate": "Basic" }).end(),
  "is a download": (_, response) =>
    response.writeHead(200, { "content-type": "application/octet-stream" }).end("\0"),
  "leaves by script": (_, response) =>
    html(response, "<script>location = 'http://127.0.0.1:9/'</script>"),
};
for (const [what, page] of Object.entries(unusableStartPages)) {
  test(`a start page that ${what} does not stop the run`, async () => {
    await chain.freshSite({ "/": page, ...robots });
    await echo("first");
    await echo("second");
    assert.equal(existsSync(path.join(chain.wield.folder, "Downloads")), false);
  });
}

test("a site with no page to stand on is an error, and leaves no tab", async () => {
  const site = await chain.freshSite({ "/": (_, response) => response.writeHead(404).end() });
  assertError(await chain.agent.run("test/echo"), "network_error", /open http:.* in the browser/);
  assert.deepEqual(await chain.browser.pages(site.url), []);
});

test("a site whose every page is an empty 401 wants a login", async () => {
  const refuse = (_, response) => response.writeHead(401).end();
  await chain.freshSite({ "/": refuse, "*": refuse });
  assertError(await chain.agent.run("test/echo"), "login_required");
});

test("a site whose service worker supplies its pages is opened, and asked itself", async () => {
  const worker = `onfetch = (event) => event.respondWith(new Response("the worker's page"))`;
  const site = await chain.freshSite({
    "/worker.js": (_, response) => html(response, worker, { "content-type": "text/javascript" }),
  });
  const tab = await chain.browser.open(site.url);
  const install =
    "navigator.serviceWorker.register('/worker.js'); navigator.serviceWorker.ready.then(() => {})";
  await chain.browser.within(tab, (page) => page.evaluate(install));
  await chain.browser.closeTab(tab);
  await until("the tab to close", async () => (await chain.browser.pages(site.url)).length === 0);
  await echo("from the site");
});

test("a tab that the person looks at while it loads is left to them", async () => {
  const [site, signOn] = [await chain.freshSite(), await Site.start(chain.wield)];
  let held;
  site.routes["/"] = (_, response) => (held ? html(response, "home") : void (held = response));
  const before = (await chain.browser.targets()).map(({ id }) => id);
  const result = echo("x");
  await until("the start page to be asked for", () => held);
  await chain.browser.activate(
    (await chain.browser.pages("")).find(({ id }) => !before.includes(id)),
  );
  const fences = "chrome.declarativeNetRequest.getSessionRules().then(JSON.stringify)";
  await until(
    "the fence to go",
    async () => !(await chain.browser.inExtension(fences)).includes(site.url),
  );
  held.writeHead(302, { location: signOn.url }).end();
  await result;
  assert.equal((await chain.browser.pages(signOn.url)).length, 1);
});

test("a tab that closes under a whole loop costs a retry too", async () => {
  let isClosed = false;
  const site = await chain.freshSite({ "/item": () => (isClosed ? { value: 1 } : undefined) });
  const [first] = recipe("first", "/echo", { step: { id: "first" } }).steps;
  const [loop] = recipe("loop", "/item", {
    step: { for_each: "steps.first.value && params.value" },
    request: { query: {} },
  }).steps;
  const output = { schema: {}, value: "sum(steps.get[].value)" };
  const result = chain.get("", { steps: [first, loop], output }, { value: Array(20).fill(0) });
  await until("the loop to start", () => site.urls("/item").length > 0);
  isClosed = true;
  await chain.browser.closeTab((await chain.browser.pages(site.url))[0]);
  assertOutput(await result, 20);
});

const tabOf = (url) =>
  `(await chrome.tabs.query({})).find((tab) => tab.url?.startsWith("${url}/")).id`;
const mishaps = {
  closes: (tab) => chain.browser.closeTab(tab),
  "navigates within the site": (tab, site) => chain.browser.navigate(tab, `${site.url}/?next`),
  "navigates away": (tab) => chain.browser.navigate(tab, "about:blank"),
  "stops loading": (tab) => chain.browser.within(tab, (page) => page.evaluate("window.stop()")),
  crashes: (tab) =>
    chain.browser.within(tab, (page) =>
      Promise.race([page.send("Page.crash").catch(() => {}), sleep(500)]),
    ),
  "is discarded": (_, site) =>
    chain.browser.inExtension(`(async () => chrome.tabs.discard(${tabOf(site.url)}))()`),
  freezes: async (tab) => {
    const page = await chain.browser.attach(tab);
    chain.wield.onClose(() => page.close());
    await page.send("Page.setWebLifecycleState", { state: "frozen" });
  },
};
for (const [what, mishap] of Object.entries(mishaps)) {
  for (const whose of ["the person's", "Wield's own"]) {
    test(`when ${whose} tab ${what} under a read, it costs a retry`, async () => {
      const site = await chain.freshSite(robots);
      if (whose === "the person's") {
        await chain.browser.open(site.url);
        await chain.browser.open("about:blank");
      }
      const held = site.holdFirst("/slow");
      const result = chain.get("/slow");
      const response = await held();
      await mishap((await chain.browser.pages(`${site.url}/`))[0], site);
      // A frozen tab could not pass this on.
      if (what === "freezes") response.end('{"value": "from the frozen tab"}');
      assertOutput(await result, { value: "again" });
      const logged = (await chain.wield.siteLog()).filter(({ url }) => url === `${site.url}/slow`);
      assert.equal(logged.length, site.urls("/slow").length);
      for (const tab of await chain.browser.pages(`${site.url}/`))
        await chain.browser.closeTab(tab);
    });
  }
}

test("a tab that was stuck does not send the request late", async () => {
  const site = await chain.freshSite();
  const tab = await chain.browser.open(site.url);
  await echo("before");
  await chain.browser.within(tab, async (page) => {
    await page.send("Debugger.enable");
    const paused = page.Debugger.paused();
    page.evaluate("debugger").catch(() => {});
    await paused;
    await echo("during");
    await page.send("Debugger.resume");
    await page.evaluate("fetch('/echo?value=after').then(() => {})");
  });
  assert.deepEqual(
    site.urls("/echo"),
    ["before", "during", "after"].map((value) => `/echo?value=${value}`),
  );
});

test("find_recipe warms the tab of a clear match, and of no other", async () => {
  const [roses, tulips] = await Promise.all([Site.start(chain.wield), Site.start(chain.wield)]);
  for (const [id, site] of Object.entries({ roses, tulips })) {
    await chain.wield.bind(id, site.url);
    chain.wield.addRecipe(
      recipe("list", "/echo", { site: { id }, task: "List the flower prices" }),
    );
  }
  const { matches } = await chain.agent.call("find_recipe", { query: "flower prices" });
  assert.deepEqual(
    matches
      .slice(0, 2)
      .map(({ id }) => id)
      .sort(),
    ["roses/list", "tulips/list"],
  );
  await chain.agent.call("find_recipe", { query: "prices of tulips" });
  await until("the warmed tab", () => tulips.requests.length > 0);
  assert.deepEqual([roses.urls(), tulips.urls()], [[], ["/"]]);
});

test("Wield closes its own idle tabs, but none that the person opened or looked at", async (t) => {
  const own = await startChain(Wield.for(t), { browser: { env: { WIELD_TAB_IDLE_SECONDS: "3" } } });
  const { wield, browser } = own;
  const [persons, adopted, elsewhere] = await Promise.all([1, 2, 3].map(() => Site.start(wield)));
  await browser.open(persons.url);
  for (const site of [persons, adopted, own.site]) {
    await wield.bind("test", site.url);
    await echo("x", own);
    if (site === adopted) await browser.activate((await browser.pages(site.url))[0]);
  }
  // The tab must not be forgotten when the service worker stops.
  await browser.stopWorker();
  await until(
    "the idle tab to close",
    async () => (await browser.pages(own.site.url)).length === 0,
  );
  for (const { url } of [persons, adopted]) assert.equal((await browser.pages(url)).length, 1);
  await browser.navigate((await browser.pages(adopted.url))[0], elsewhere.url);
  assert.deepEqual(elsewhere.urls(), ["/"]);
});
