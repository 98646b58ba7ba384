// Requests for a site: from the tool, the command and the route, to a list or to a local file.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { TLS, TRUST } from "./support/checked-site.js";
import { addSource, quietHome } from "./support/member.js";
import { Mirror } from "./support/mirror.js";
import { DATABASES, Registry, assertRefused } from "./support/registry.js";
import { Site } from "./support/site.js";
import { HOSTILE, assertInert } from "./support/terminal.js";

const request = (wield, ...args) => wield.json("site", "request", ...args);
const outcome = ({ where, site, count }) => [where, site, count];
const PRIVATE_HOSTS = ["localhost:3000", "10.1.2.3", "0x7f.1", "[fd00::1]", "wiki", "wiki.corp"];
PRIVATE_HOSTS.push("nas.local", "router.home.arpa", "http://git.internal./x");

for (const database of DATABASES) {
  describe(database, () => {
    const owner = quietHome();
    let registry, acme, maintainer;
    before(async () => {
      registry = await Registry.start(owner, { database });
      acme = await registry.organisation("acme");
      maintainer = await registry.apiKey(null, "review");
    });
    after(() => owner.close());
    const wanted = async (key) => (await registry.get("/v1/requests", key)).json.requests;
    const mirrored = async (t, options) => {
      const wield = quietHome(t);
      const mirror = await Mirror.start(wield, registry.url);
      await addSource(wield, registry, { ...options, through: mirror.url });
      mirror.reset();
      return { wield, mirror };
    };

    test("the tool, the command and the route add up, and only the host is kept", async (t) => {
      const wield = quietHome(t);
      // It passes all on, and sees what was sent.
      const tap = await Site.start(wield, {
        "*": async ({ method, url, body }, response) => {
          const answer = await registry.request(method, url, { body: body || undefined });
          response.writeHead(answer.status, { "wield-signature": answer.signature ?? "" });
          response.end(answer.body);
        },
      });
      await addSource(wield, registry, { through: tap.url });
      const url = "https://ada:hunter2@Shop.Example.ORG:8443/orders/4711?session=abc#top";
      const agent = await wield.agent("a-wishful-agent");
      const byTool = await agent.call("request_site", { url, task: "Track  my\norders" });
      assert.deepEqual(outcome(byTool), ["public", "shop.example.org", 1]);
      assert.equal(byTool.source, "main");
      const bare = "shop.example.org/4711?next=https://other.example.org";
      const { stdout } = await wield.cli("site", "request", bare, "Track", "my", "orders");
      assert.match(stdout, /public list at main, which has 2 .* Only the host and the task/);
      assert.equal((await registry.post("/v1/requests", { url })).json.count, 3);

      const sent = { url: "shop.example.org", task: "Track my orders" };
      assert.deepEqual(tap.writes().map(JSON.parse), [sent, sent]);
      const [{ site, count, tasks }] = await wanted(maintainer);
      assert.deepEqual([site, count, tasks], [sent.url, 3, [{ task: sent.task, count: 2 }]]);
      assert.equal((await wanted())[0].tasks, undefined);
      const log = await wield.json("log");
      assert.ok(log.registry.some(({ agent }) => agent === "a-wishful-agent"));
      const kept = JSON.stringify([await registry.operator("audit"), log]) + registry.log;
      assert.doesNotMatch(kept, /hunter2|\/4711|session=/);
      assert.deepEqual((await request(wield)).requests, []);
    });

    test("a member's request stays in the organisation, whose source comes first", async (t) => {
      const { wield, mirror } = await mirrored(t, { name: "open" });
      await addSource(wield, registry, { name: "work", apiKey: acme });
      const agent = await wield.agent();
      const asked = await agent.call("request_site", { url: "rival.example.com", task: "Bids" });
      assert.deepEqual(outcome(asked), ["organisation", "rival.example.com", 1]);
      assert.deepEqual([asked.source, asked.organisation], ["work", "acme"]);
      assert.equal((await request(wield, "https://payroll.corp/x")).where, "organisation");
      assert.deepEqual(mirror.requests, []);
      const own = (await wanted(acme)).map(({ site }) => site);
      assert.deepEqual(own.sort(), ["payroll.corp", "rival.example.com"]);
      for (const key of [undefined, maintainer, await registry.organisation("other")]) {
        assert.doesNotMatch(JSON.stringify(await wanted(key)), /rival|payroll|Bids/);
      }
      const named = await request(wield, "open.example.com", "--source", "open");
      assert.deepEqual(outcome(named), ["public", "open.example.com", 1]);
    });

    test("a member's request that the organisation does not get goes to nobody else", async (t) => {
      const { wield, mirror } = await mirrored(t, { name: "work", apiKey: acme });
      await addSource(wield, registry, { name: "open" });
      wield.env.WIELD_API_KEY = maintainer;
      const named = await request(wield, "plans.example.com", "--source", "work");
      assert.match(named.message, /not one of acme/);
      delete wield.env.WIELD_API_KEY;
      mirror.offline = true;
      const kept = await request(wield, "plans.example.com");
      assert.deepEqual(outcome(kept), ["local", "plans.example.com", 2]);
      assert.doesNotMatch(JSON.stringify(await wanted()), /plans/);
    });

    test("WIELD_API_KEY goes only to a named or only source, and never for an agent", async (t) => {
      const { wield, mirror } = await mirrored(t, { name: "stranger" });
      wield.env.WIELD_API_KEY = acme;
      const agent = await wield.agent();
      const ask = () => agent.call("request_site", { url: "keyless.example.org" });
      assert.equal((await ask()).where, "public");
      assert.ok(mirror.requests.every(({ headers }) => !headers.authorization));
      assert.equal((await request(wield, "only.example.org")).where, "organisation");

      await addSource(wield, registry, { name: "work" });
      mirror.reset();
      assert.equal((await ask()).where, "public");
      for (const command of [
        ["site", "request", "keyless.example.org"],
        ["review", "list"],
      ]) {
        assertError(await wield.json(...command), "invalid_usage", /WIELD_API_KEY.*--source/);
      }
      const named = await request(wield, "named.example.org", "--source", "work");
      assert.equal(named.where, "organisation");
      assert.ok(mirror.requests.every(({ headers }) => !headers.authorization));
    });

    test("a private host is never sent to a public list, nor taken there", async (t) => {
      const { wield, mirror } = await mirrored(t);
      await wield.bind("gitea", "https://git.example.net", "--origin", "https://api.example.net");
      for (const url of [...PRIVATE_HOSTS, "https://GIT.example.net./a", "api.example.net"]) {
        const { where, message } = await request(wield, url, "--source", "main");
        assert.deepEqual([where, /host is private.*teach/.test(message)], ["local", true], url);
      }
      assert.deepEqual(mirror.requests, []);
      for (const url of PRIVATE_HOSTS) {
        assertRefused(await registry.post("/v1/requests", { url }), 400, "bad_request", /public/);
      }
    });

    test("a static copy or a registry that is away is passed over, and then it is kept", async (t) => {
      const { wield, mirror } = await mirrored(t, { name: "copy" });
      mirror.upstream = (await Site.start(wield)).url;
      const kept = await request(wield, "away.example.org");
      assert.deepEqual(outcome(kept), ["local", "away.example.org", 1]);
      assert.match(kept.message, /copy did not get it.*static copy.*teach/);
      const body = JSON.stringify({ ok: false, error: { message: HOSTILE } });
      mirror.alter("/v1/requests", () => ({ status: 503, body }));
      assertInert(await wield.cli("site", "request", "away.example.org"));
      mirror.offline = true;
      assert.equal((await request(wield, "away.example.org")).count, 3);
      await addSource(wield, registry);
      const sent = await request(wield, "away.example.org");
      assert.deepEqual([sent.source, sent.where, sent.count], ["main", "public", 1]);
    });

    test("an AI app's bare environment reaches a registry that a private CA signs", async (t) => {
      const wield = quietHome(t);
      const mirror = await Mirror.start(wield, registry.url, { tls: TLS });
      await addSource({ env: { ...wield.env, ...TRUST } }, registry, { through: mirror.url });
      const asked = await (await wield.agent()).call("request_site", { url: "bare.example.org" });
      assert.deepEqual(outcome(asked), ["public", "bare.example.org", 1]);
    });

    test("the MCP server answers other calls while a registry is slow", async (t) => {
      const { wield, mirror } = await mirrored(t);
      let release;
      const held = new Promise((resolve) => (release = resolve));
      mirror.alter("/v1/requests", (answer) => held.then(() => answer));
      const agent = await wield.agent();
      const asking = agent.call("request_site", { url: "slow.example.org" });
      await until("the request", () => mirror.paths().includes("/v1/requests"));
      assert.equal((await agent.call("status", {})).ok, true);
      release();
      assert.deepEqual(outcome(await asking), ["public", "slow.example.org", 1]);
    });
  });
}

test("with no registry a request is kept and counted, and the answer points to teach", async (t) => {
  const wield = quietHome(t);
  const agent = await wield.agent();
  const { hint } = await agent.call("find_recipe", { query: "xylophone quokka" });
  assert.match(hint, /teach.*request_site/);
  const first = await agent.call("request_site", { url: "bücher.de/ich", task: "--help me" });
  assert.deepEqual(outcome(first), ["local", "xn--bcher-kva.de", 1]);
  assert.match(first.message, /kept on this computer.*No registry is set.*teach/);
  const { stdout } = await wield.cli("site", "request", "--", "bücher.de", "--help", "me");
  assert.match(stdout, /which has 2 for it/);
  const { requests } = await request(wield);
  assert.deepEqual(
    requests.map(({ site, task, count }) => [site, task, count]),
    [["xn--bcher-kva.de", "--help me", 2]],
  );
  assert.equal(statSync(path.join(wield.home, "requests.json")).mode & 0o777, 0o600);
});

test("a bad request names the cause, and nothing is kept", async (t) => {
  const wield = quietHome(t);
  const agent = await wield.agent();
  for (const [args, words] of [
    [{}, /url/],
    [{ url: "" }, /^url: give the site's address/],
    [{ url: "file:///notes.txt" }, /^url: /],
    [{ url: "my bank" }, /^url: /],
    [{ url: "example.org", task: "x".repeat(301) }, /^task: is longer than 300/],
  ]) {
    assertError(await agent.call("request_site", args), "invalid_params", words);
  }
  assertError(await request(wield, "my bank"), "invalid_usage", /^url: /);
  assertError(await request(wield, "example.org", "--source", "no"), "registry_error", /no source/);
  assert.deepEqual((await request(wield)).requests, []);
});

test("the local file is bounded, takes requests made at once, and is never overwritten blindly", async (t) => {
  const wield = quietHome(t);
  await Promise.all([1, 2, 3, 4].map(() => request(wield, "example.org")));
  const [one] = (await request(wield)).requests;
  assert.equal(one.count, 4);
  const requests = Array.from({ length: 500 }, (_, n) => ({ ...one, site: `${n}.example.org` }));
  requests[0].task = HOSTILE;
  wield.write("requests.json", JSON.stringify({ format: 1, requests }));
  await request(wield, "new.example.org");
  const sites = (await request(wield)).requests.map(({ site }) => site);
  assert.deepEqual(
    [sites.length, sites[0], sites[499]],
    [500, "new.example.org", requests[498].site],
  );
  assertInert(await wield.cli("site", "request"));
  for (const [text, words] of [
    ['{"format": 2}', /Upgrade Wield/],
    ['{"format": 1, "requests": [', /requests\.json.*Mend the file/],
  ]) {
    wield.write("requests.json", text);
    assertError(await request(wield, "example.org"), "setup_failed", words);
    assert.equal(readFileSync(path.join(wield.home, "requests.json"), "utf8"), text);
  }
});
