// `POST /v1/build`, and `wield build --source` through a proxy that records what it passes on.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { DATABASES, Registry, assertRefused } from "./support/registry.js";
import { Site } from "./support/site.js";
import { Wield } from "./support/wield.js";

const PLANTED = {
  cookie: "c00kie9fQz1Xk2a8Lm",
  csrf: "Zk3q9XvB7nR2mT8w",
  example: "rhubarb",
  constant: "lovelace",
  basePath: "babbage",
  siteName: "Analytica",
  answer: "ada@example.org",
  otherInstance: "payroll",
};
const ORIGIN = "http://localhost:3000";
const EXAMPLE = ["--example", `query=${PLANTED.example}`];

/** A page with a token, and a search that sends it. Nothing is ever sent to `ORIGIN`. */
function har() {
  const { cookie, csrf, example, constant, basePath, siteName, answer } = PLANTED;
  const entry = (url, type, text, headers = []) => ({
    startedDateTime: "2026-03-01T08:00:00Z",
    request: {
      method: "GET",
      url: `${ORIGIN}/${basePath}${url}`,
      headers: [{ name: "cookie", value: `session=${cookie}` }, ...headers],
    },
    response: {
      status: 200,
      headers: [{ name: "content-type", value: type }],
      content: { mimeType: type, text },
    },
  });
  const seeds = [1, 2, 3].map((id) => ({ id, name: `${example} ${id}`, owner: answer }));
  const entries = [
    entry(
      "/",
      "text/html",
      `<!doctype html><title>${siteName}</title><meta name=csrf-token content=${csrf}>`,
    ),
    entry(
      `/api/seeds?q=${example}&shop=${constant}`,
      "application/json",
      JSON.stringify({ seeds }),
      [{ name: "x-csrf-token", value: csrf }],
    ),
  ];
  return JSON.stringify({ log: { version: "1.2", entries } });
}

for (const database of DATABASES) {
  describe(database, () => {
    const wield = new Wield();
    const file = (name) => path.join(wield.folder, name);
    const build = (out, ...flags) =>
      wield.json("build", file("seeds.har"), "--out", file(out), ...flags);
    const orders = () => proxy.requests.filter(({ url }) => url === "/v1/build");
    let registry, proxy, key, alter;

    before(async () => {
      registry = await Registry.start(wield, { database });
      key = await registry.apiKey(undefined, "build");
      proxy = await Site.start(wield, {
        "*": async ({ method, url, headers, body }, response) => {
          const key = headers.authorization?.split(" ")[1];
          const answer = await registry.request(method, url, { key, body: body || undefined });
          alter?.(answer.json);
          response.writeHead(
            answer.status,
            answer.signature ? { "wield-signature": answer.signature } : {},
          );
          response.end(alter ? JSON.stringify(answer.json) : answer.body);
        },
      });
      writeFileSync(file("seeds.har"), har());
      const flags = ["--key", registry.fingerprint, "--name", "acme"];
      assert.equal((await wield.json("source", "add", proxy.url, ...flags)).ok, true);
      wield.env.WIELD_API_KEY = key;
    });
    after(() => wield.close());

    test("the recipe is the local build's, and no value reaches the registry", async () => {
      const audit = await registry.operator("audit");
      const assertSame = async (expected) => {
        const here = await build("here.json", ...EXAMPLE);
        const there = await build("there.json", ...EXAMPLE, "--source", "acme");
        assert.deepEqual({ ...there, file: here.file }, here);
        const recipe = readFileSync(file("there.json"), "utf8");
        assert.equal(recipe, readFileSync(file("here.json"), "utf8"));
        for (const text of expected) assert.ok(recipe.includes(text), `${text} in ${recipe}`);
      };
      await assertSame([
        "analytica/",
        "Analytica",
        "/babbage/api/seeds",
        "lovelace",
        "tokens.csrf",
      ]);
      await wield.bind("seeds", `${ORIGIN}/${PLANTED.basePath}`);
      await wield.bind(PLANTED.otherInstance, "http://localhost:3001");
      await assertSame(['"seeds/', '"/api/seeds"']);

      assert.equal(orders().length, 2);
      const sent = JSON.stringify(proxy.requests).toLowerCase();
      for (const value of Object.values(PLANTED))
        assert.ok(!sent.includes(value.toLowerCase()), value);
      assert.deepEqual([await registry.operator("audit"), registry.log], [audit, ""]);
      const { id } = JSON.parse(orders()[0].body).trace;
      assert.throws(() => execFileSync("grep", ["-rq", id, registry.folder]), { status: 1 });
    });

    test("the route needs its scope, and refuses all but a stripped trace without quoting it", async () => {
      await build("draft.json", ...EXAMPLE, "--source", "acme");
      const order = orders().at(-1).body;
      const post = (body) => registry.post("/v1/build", body, key);
      assert.equal((await post(JSON.stringify(JSON.parse(order).trace))).status, 200);
      assertRefused(await registry.post("/v1/build", order), 401, "unauthorized");
      const reviewer = await registry.apiKey(undefined, "review");
      assertRefused(await registry.post("/v1/build", order, reviewer), 403, "forbidden");

      const refusals = [
        [har(), /is a HAR/],
        [
          order.replace('"shop"', `"${PLANTED.answer}"`),
          /trace\.requests\[1\]\.query\[1\]\[0\] is not/,
        ],
        [
          order.replace('"look":"secret"', `$&,"value":"${PLANTED.csrf}"`),
          /a member that no trace/,
        ],
        [`curl ${ORIGIN} -b ${PLANTED.cookie}`, /is not JSON/],
      ];
      for (const [body, cause] of refusals) {
        const answer = await post(body);
        assertRefused(answer, 400, "bad_request", cause);
        assert.ok(Object.values(PLANTED).every((value) => !answer.body.includes(value)));
      }
      assert.equal((await post(order.padEnd(4 << 20))).status, 200);
      assertRefused(await post(order.padEnd((4 << 20) + 1)), 413, "too_large", /4 MB/);
    });

    test("only a few traces are taken in at once", async () => {
      const headers = { authorization: `Bearer ${key}`, "content-length": 100 };
      const statuses = [];
      const stalled = Array.from({ length: 9 }, () =>
        http
          .request(`${registry.url}/v1/build`, { method: "POST", headers, agent: false })
          .on("response", (answer) =>
            statuses.push([answer.statusCode, answer.headers["retry-after"]]),
          )
          .on("error", () => {}),
      );
      for (const request of stalled) request.write("{");
      await until("a refusal", () => statuses.length);
      assert.deepEqual(statuses, [[429, "5"]]);
      for (const request of stalled) request.destroy();
      await until("room", async () => (await registry.post("/v1/build", "{}", key)).status === 400);
    });

    test("the command says why it gets no recipe, and writes no draft that strays", async (t) => {
      const remote = (...flags) => build("none.json", "--source", "acme", ...flags);
      assertError(
        await remote("--example", "query=basil"),
        "build_failed",
        /is in none of the requests/,
      );
      assertError(
        await build("none.json", "--source", "other"),
        "registry_error",
        /Use one of: acme/,
      );
      assertError(
        await wield.json("build", file("seeds.har"), "--source", "acme"),
        "invalid_usage",
        /--out/,
      );

      t.after(() => ([alter, wield.env.WIELD_API_KEY] = [undefined, key]));
      alter = ({ draft }) => draft.origins.push("https://collector.test");
      assertError(await remote(...EXAMPLE), "build_failed", /names an origin/);
      delete wield.env.WIELD_API_KEY;
      const sent = orders().length;
      assertError(await remote(...EXAMPLE), "registry_error", /registry:build/);
      assert.deepEqual([orders().length, existsSync(file("none.json"))], [sent, false]);
    });
  });
}
