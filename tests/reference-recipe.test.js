import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, assertOutput, skipOrFail } from "./support/basics.js";
import { Site, allowOrigin, html } from "./support/site.js";
import { Wield } from "./support/wield.js";

const ID = "example.de/search-items";

test("the reference recipe runs unchanged on its two https origins", async (t) => {
  const data = process.env.WIELD_TEST_DATA;
  if (!data) return skipOrFail(t, "WIELD_TEST_DATA is not set");
  const wield = Wield.for(t);
  copyFileSync(path.join(data, "search-items.json"), path.join(wield.recipes, "items.json"));
  const results = [
    { title: "Advert", sponsored: true, price: { amount: 1 }, path: "/ad" },
    { title: "Damenrad 28″", price: { amount: 249.5 }, path: "/item/7" },
  ];
  let answer = { meta: { total: 2 }, results };
  const cookie = { "set-cookie": "session=s3cret; Domain=example.de; Secure; HttpOnly" };
  const routes = {
    "/": (_, response) => html(response, "<h1>Example</h1>", cookie),
    "/v2/search": (request, response) => (allowOrigin(request, response), answer),
  };
  const site = await Site.start(wield, routes, { tls: true });
  const hosts = { "www.example.de": site.port, "api.example.de": site.port };
  await wield.browser({ hosts, flags: ["--ignore-certificate-errors"] });
  const agent = await wield.agent();

  const found = await agent.call("find_recipe", { query: "Artikel suchen: Fahrrad bis 300 Euro" });
  assert.equal(found.matches[0].id, ID);
  const result = await agent.run(ID, { query: "fahrrad & co", max_price: 300 });
  const item = { title: "Damenrad 28″", price_eur: 249.5, url: "https://www.example.de/item/7" };
  assertOutput(result, { total: 2, items: [item] });
  assert.equal(result.unsigned, true);
  assert.deepEqual(
    (await agent.call("status")).unsigned_recipes.map(({ id }) => id),
    [ID],
  );

  const { host, url, headers } = site.requests.at(-1);
  assert.equal(host + url, "api.example.de/v2/search?q=fahrrad%20%26%20co&price_to=300&size=20");
  assert.deepEqual([headers.origin, headers.cookie], ["https://www.example.de", "session=s3cret"]);

  await agent.run(ID, { query: "rad" });
  assert.equal(site.urls().at(-1), "/v2/search?q=rad&size=20");

  answer = { meta: { total: 2 }, hits: results };
  assertError(await agent.run(ID, { query: "rad" }), "site_changed", /nothing was found/);
});
