// `wield dev check`, against https sites on loopback and a proxy that refuses everything.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError } from "./support/basics.js";
import { CheckedSite, TRUST } from "./support/checked-site.js";
import { file } from "./support/dev-run.js";
import { join } from "./support/member.js";
import { refusingProxy } from "./support/no-internet.js";
import { recipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { WIELD, Wield } from "./support/wield.js";

const status = (code, headers) => (_, response) => response.writeHead(code, headers).end();
const results = ({ recipes }) => Object.fromEntries(recipes.map((it) => [it.recipe, it.result]));

async function start(t) {
  const [wield, site] = [Wield.for(t, { env: TRUST }), await CheckedSite.start(t)];
  /** Adds a recipe that reads `/ID`. */
  const add = (id, overrides, ofSite) => {
    const made = site.recipe(id.split("/")[1], { path: `/${id}`, ...overrides });
    const whole = { ...made, id, site: { ...made.site, id: id.split("/")[0], ...ofSite } };
    wield.addRecipe(whole);
    return whole;
  };
  const check = (...args) => wield.json("dev", "check", ...args);
  return { wield, site, add, check };
}

test("a broken recipe is told from a site that turns it away", async (t) => {
  const { wield, site, add, check } = await start(t);
  const cases = {
    good: [undefined, "passed"],
    wrong: [() => ({ value: "\u001b[2J\u202eweed" }), "failed"],
    gone: [status(404), "failed"],
    wall: [status(403, { "cf-mitigated": "challenge" }), "bot_check"],
    busy: [status(429), "rate_limited"],
    shut: [status(403), "refused"],
    down: [status(500), "unclear"],
    cut: [({ socket }) => void socket.destroy(), "unreachable"],
    cors: [undefined, "failed"],
    corswall: [status(403), "refused"],
  };
  const [own, other] = ["127.0.0.1", "localhost"].map((host) => `https://${host}:${site.port}`);
  for (const [name, [route]] of Object.entries(cases)) {
    site.routes[`/${name}/a`] = route;
    const ofSite = name.startsWith("cors") ? { origin: other, origins: [other, own] } : {};
    add(
      `${name}/a`,
      { path: `${own}/${name}/a`, evidence: { kind: "recorded", date: "2019" } },
      ofSite,
    );
  }
  const result = await check(wield.recipes);
  assertError(result, "site_changed", /^3 of 10 failed/);
  const wanted = Object.entries(cases).map(([name, [, outcome]]) => [`${name}/a`, outcome]);
  assert.deepEqual(results(result), Object.fromEntries(wanted));

  const shown = await wield.exec(`${WIELD}-dev`, ["check", "good", "wrong/a"]);
  assert.equal(shown.status, 1);
  assert.match(shown.stdout, /good\/a +. recorded \(2019\) . passed . \d+ ms/);
  assert.match(shown.stdout, /does not hold; output.value = "\\u001b\[2J\\u202eweed"/);
  assert.match(shown.stdout, /\n1 passed, 1 failed\.\n/);
  assert.match(shown.stderr, /\[[12]\/2\] passed +good\/a/);
  assert.equal((await check("good", "wall")).ok, true);
  assertError(await check("wall"), "site_challenge", /^No recipe passed or failed/);
});

test("a site is asked slowly, beside others, and no more once it pushes back", async (t) => {
  const { wield, site, add, check } = await start(t);
  const times = {};
  site.routes["*"] = ({ url }) => ((times[url.split("?")[0]] = Date.now()), { value: "seed" });
  site.routes["/busy/a"] = status(429);
  for (const id of ["one/a", "one/b", "two/a", "busy/a", "busy/b"]) add(id);
  const result = await check(wield.recipes);
  assert.deepEqual(result.counts, { passed: 3, failed: 0, rate_limited: 1, skipped: 1 });
  assert.ok(times["/one/b"] - times["/one/a"] >= 2000);
  assert.ok(times["/two/a"] < times["/one/b"]);
  assert.deepEqual(site.urls("/busy/b"), []);
});

test("no write and no instance is run, and a login only in the browser", async (t) => {
  const { wield, site, add, check } = await start(t);
  const write = { step: { write: true }, request: { method: "POST" } };
  add("shop/buy", { effect: "write", ...write });
  const orders = add("shop/orders", { requires_login: true });
  await wield.bind("test", `https://127.0.0.1:${site.port}`);
  wield.addRecipe(recipe("echo", "/echo"));
  const plain = await check("shop", "test");
  assert.deepEqual([results(plain), plain.left_out], [{ "shop/orders": "skipped" }, 2]);
  assertError(
    plain,
    "invalid_usage",
    /shows nothing. shop\/orders: It needs a login. Add --browser/,
  );
  assertError(await check("shop/buy"), "invalid_usage", /nothing to check/);
  assertError(await check("shop", "--browser"), "browser_not_connected");
  assert.equal(site.connections, 0);

  await wield.browser({ flags: ["--ignore-certificate-errors"] });
  for (const wanted of ["shop", file(wield, orders)]) {
    assert.deepEqual(results(await check(wanted, "test", "--browser")), {
      "shop/orders": "passed",
    });
  }
  site.routes["/shop/orders"] = status(401);
  const [loggedOut] = (await check("shop", "--browser")).recipes;
  assert.deepEqual([loggedOut.result, loggedOut.code], ["skipped", "login_required"]);
  assert.deepEqual([site.writes(), site.urls("/echo")], [[], []]);
});

test("a wrong name is a usage error, and a file that is no recipe fails", async (t) => {
  const { wield, add, check } = await start(t);
  assertError(await check(wield.recipes), "invalid_usage", /holds no .json file/);
  add("garden/a");
  assertError(await check("gardn"), "invalid_usage", /Did you mean garden/);
  const broken = path.join(wield.recipes, "broken.json");
  writeFileSync(broken, "{");
  assert.deepEqual(results(await check(wield.recipes)), {
    [broken]: "failed",
    "garden/a": "passed",
  });
});

test("what a policy forbids is not asked", async (t) => {
  const { wield, site, add, check } = await start(t);
  const registry = await Registry.start(t);
  const key = await registry.organisation("acme");
  await registry.setPolicy("acme", { forbid: { sites: ["bank"] } });
  await join(wield, registry, key);
  for (const id of ["bank/a", "garden/a"]) add(id);
  const result = await check("bank", "garden");
  assert.deepEqual(results(result), { "bank/a": "skipped", "garden/a": "passed" });
  assert.match(result.recipes[0].reason, /acme forbids the site bank/);
  assert.deepEqual(site.urls("/bank"), []);
});

test("by default it takes the built-in public reads, and says once that there is no network", async (t) => {
  const proxy = await refusingProxy();
  const wield = Wield.for(t, { env: { ALL_PROXY: proxy.url } });
  const result = await wield.json("dev", "check");
  assertError(result, "network_error", /^No site answered/);
  const { recipes } = JSON.parse(wield.read("cache/local/index.json"));
  const reads = recipes.filter(({ effect, hosts }) => effect === "read" && hosts);
  assert.deepEqual(Object.keys(results(result)), reads.map(({ id }) => id).sort());
  assert.ok(proxy.asked.length >= 8 && proxy.asked.length < 30, proxy.asked.join());

  const { status, stdout, stderr } = await wield.cli("dev", "check");
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /^Checking \d+ recipes.\nerror\[network_error\]: .*\n$/);
});
