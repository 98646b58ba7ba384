// The ways of a recipe into a registry: to an organisation, and through the three gates.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { assertError, assertOutput, scratch } from "./support/basics.js";
import { addSource, quietHome } from "./support/member.js";
import { Mirror } from "./support/mirror.js";
import { answered } from "./support/pages.js";
import { recipe, sha256, signer, writeRecipe } from "./support/recipes.js";
import { DATABASES, Registry, assertRefused, textOf } from "./support/registry.js";
import { Site, allowOrigin, redirect } from "./support/site.js";
import { HOSTILE, assertInert } from "./support/terminal.js";

const [WWW, API] = ["https://www.example.org", "https://api.example.org"];
const CHECK = "output.value == params.value";
const verify = { example_params: { value: "tomato" }, checks: [CHECK] };
const shop = (origins = [WWW]) => ({ id: "example.org", origin: WWW, origins });
const read = (name, more) => recipe(name, "/echo", { site: shop(), verify, ...more });
const routeOf = ({ id, version }) => `/v1/recipes/${id}/${version}`;

// A browser for the maintainer, and one for somebody who only uses the registry.
const [maintainer, user] = [quietHome(), quietHome()];
let site, instance, browser;
before(async () => {
  const routes = {
    "/moved": (request, response) =>
      redirect(`${API}/open${new URL(request.url, WWW).search}`)(request, response),
    "/open": (request, response) => (
      allowOrigin(request, response),
      { value: request.query.get("value") }
    ),
    "/wrong": () => ({ value: "other" }),
    "/tenant": () => ({ value: "www.example" }),
  };
  site = await Site.start(maintainer, routes, { tls: true });
  instance = await Site.start(maintainer);
  await maintainer.bind("test", instance.url, "--name", "staging");
  const hosts = { "www.example.org": site.port, "api.example.org": site.port };
  const options = { hosts, flags: ["--ignore-certificate-errors"] };
  [browser] = await Promise.all([maintainer.browser(options), user.browser(options)]);
});
after(() => Promise.all([maintainer.close(), user.close()]));

for (const database of DATABASES) {
  describe(database, () => {
    const publisher = quietHome();
    let registry, mirror, acme, reviewKey, verifyKey;
    before(async () => {
      registry = await Registry.start(publisher, { database });
      mirror = await Mirror.start(publisher, registry.url);
      acme = await registry.organisation("acme");
      reviewKey = await registry.apiKey(null, "review");
      verifyKey = await registry.apiKey(null, "verify");
      await addSource(publisher, registry, { apiKey: acme, through: mirror.url });
      await addSource(maintainer, registry, { apiKey: reviewKey, through: mirror.url });
      await addSource(user, registry);
    });
    after(async () => {
      for (const home of [maintainer, user]) await home.json("source", "remove", "main");
      await publisher.close();
    });

    const publish = (content, ...flags) =>
      publisher.json("publish", registry.file(content), ...flags);
    const review = (...args) => maintainer.json("review", ...args);
    const submit = async (content) => {
      const answer = await registry.post("/v1/submissions", content);
      assert.equal(answer.status, 200, answer.body);
      return answer.json.submission;
    };
    const decide = ({ id, sha256 }, decision, more, key = reviewKey) =>
      registry.post(`/v1/submissions/${id}/review`, { sha256, decision, ...more }, key);
    const approved = async (content) =>
      (await decide(await submit(content), "approve")).json.submission;
    const REQUEST = { step: "get", method: "GET", origin: WWW, status: 200 };
    const record = ({ id, sha256 }, more, key = verifyKey) => {
      const checks = [{ expression: CHECK, passed: true }];
      const run = { sha256, browser: "Chromium", requests: [REQUEST], checks, ...more };
      return registry.post(`/v1/submissions/${id}/run`, run, key);
    };
    const stored = async ({ id }) =>
      (await registry.get(`/v1/submissions/${id}`, reviewKey)).json.submission;
    const audited = async ({ id }) => {
      const { entries } = await registry.operator("audit", "-n", "1000");
      const lines = entries.filter(({ subject }) => subject.startsWith(`${id}/`)).reverse();
      return lines.map(({ actor, action }) => `${actor.split(" ")[0]} ${action}`);
    };
    /** What the index, the recipe's route and an export have of it. */
    const offered = async (one) => {
      const out = path.join(scratch(), "out");
      await registry.operator("export", "--out", out);
      const [file, served] = [path.join(out, routeOf(one)), await registry.get(routeOf(one))];
      const pinned = (index) => JSON.parse(index).recipes.find(({ id }) => id === one.id)?.sha256;
      return [
        pinned((await registry.get("/v1/index")).body),
        pinned(readFileSync(path.join(out, "v1/index"), "utf8")),
        served.status === 404 ? undefined : sha256(served.body),
        existsSync(file) ? sha256(readFileSync(file)) : undefined,
      ];
    };
    const NOWHERE = Array(4).fill(undefined);
    /** Runs `work` while the mirror changes the JSON that `which` is answered with. */
    const whileLying = async (which, change, work) => {
      mirror.alter(which, (answer) => {
        const json = JSON.parse(answer.body);
        change(json);
        return { ...answer, body: JSON.stringify(json) };
      });
      await work().finally(() => mirror.reset());
    };

    test("a public recipe is listed only after all three gates, and then runs elsewhere", async () => {
      const one = read("whole-way");
      const text = `${JSON.stringify(one, null, "\t")}\r\n`;
      const file = registry.file(text);
      mirror.reset();
      const { stdout } = await publisher.cli("publish", file, "--public");
      assert.match(
        stdout,
        /1\. passed +Automated.*\n +2\. next .*review\n +3\. to come .*live run/,
      );
      const sent = mirror.requests.map(({ path, headers }) => [path, headers.authorization]);
      assert.deepEqual(sent, [["/v1/submissions", undefined]]);
      const [{ id, ...waiting }] = (await review("list")).submissions;
      assert.deepEqual([waiting.sha256, waiting.submitter], [sha256(text), "anonymous"]);
      assert.deepEqual(await offered(one), NOWHERE);
      assert.equal((await review("show", id.slice(0, 6))).body, text);
      site.requests = [];
      assertError(await review("run", id), "registry_error", /Nothing was run.*approved/);
      assert.deepEqual(site.requests, []);

      assert.equal((await review("approve", id.slice(0, 6), "--note", "Thanks")).ok, true);
      const again = await publisher.cli("publish", file, "--public");
      assert.match(again.stdout, /is approved[^]*3\. next[^]*note: Thanks/);
      assert.deepEqual(await offered(one), NOWHERE);
      await user.json("source", "sync");
      const agent = await user.agent();
      assertError(await agent.run(one.id, { value: "a" }), "recipe_not_found");

      const ran = await review("run", id.slice(0, 6));
      assertOutput(ran, { value: "tomato" });
      assert.match(site.requests.at(-1).headers["user-agent"], /Chrome/);
      const { browser: name, ...run } = (await stored({ id })).run;
      assert.match(name, /Chrom/);
      const checks = [{ expression: CHECK, passed: true }];
      assert.deepEqual(run, { sha256: sha256(text), requests: [REQUEST], checks });
      assert.deepEqual(await offered(one), Array(4).fill(sha256(text)));
      assert.equal((await publish(text, "--public")).submission.state, "listed");
      assertError(await review("run", id), "registry_error", /listed already/);
      assert.deepEqual(await audited(one), [
        "anonymous submission.create",
        "review submission.approve",
        "review recipe.publish",
        "review submission.run",
      ]);

      await user.json("source", "sync");
      const result = await agent.run(one.id, { value: "basil" });
      assertOutput(result, { value: "basil" });
      assert.deepEqual([result.source, result.unsigned], ["main", undefined]);
    });

    test("a public write is listed only if the maintainer allows it, and the record has no param", async () => {
      const one = writeRecipe("save", "/save", { verify });
      const { id } = await approved(one);
      const run = () => review("run", id, "value=my-own-words", "--instance", "staging");
      instance.requests = [];
      assertError(await answered(browser, run(), "deny"), "write_denied", /nothing was recorded/);
      assert.deepEqual([instance.writes(), (await stored({ id })).state], [[], "approved"]);

      // The answer to the first record is lost, and the write is not repeated for that.
      let cut = true;
      mirror.alter(/\/run$/, (answer) => ({ ...answer, cut: [cut, (cut = false)][0] }));
      const ran = await answered(browser, run()).finally(() => mirror.reset());
      assert.equal(ran.submission?.state, "listed", JSON.stringify(ran));
      assert.deepEqual([instance.writes(), cut], [['{"value":"my-own-words"}'], false]);
      const request = { step: "get", method: "POST", origin: null, status: 200 };
      assert.deepEqual(ran.submission.run.requests, [request]);
      assert.doesNotMatch(JSON.stringify(await stored({ id })), /my-own-words|127\.0\.0\.1/);
    });

    test("a failed run records nothing, and says why", async () => {
      for (const [name, code, words] of [
        ["wrong", "site_changed", /nothing was recorded.*1 of 1 checks failed/],
        ["missing", "unexpected_status", /nothing was recorded.*404/],
      ]) {
        const submission = await approved(recipe(name, `/${name}`, { site: shop(), verify }));
        mirror.reset();
        assertError(await review("run", submission.id), code, words);
        assert.ok(mirror.requests.every(({ method }) => method === "GET"));
        assert.deepEqual(await stored(submission), submission);
      }
    });

    test("a run's redirects, and a token that spells its host, are recorded", async () => {
      const one = read("redirected", { site: shop([WWW, API]) });
      const step = (id, url, request) => ({ ...recipe(id, url, { request }).steps[0], id });
      one.tokens = { tenant: { step: "tenant", field: "value" } };
      one.steps = [
        step("tenant", "/tenant"),
        step("api", `${API}/open`, { credentials: "omit" }),
        step("get", "/moved"),
        step("last", "/echo", { headers: { "x-tenant": "{{ tokens.tenant }}" } }),
      ];
      const ran = await review("run", (await approved(one)).id, "--params", '{"value": "x"}');
      assertOutput(ran, { value: "x" });
      const lines = ran.submission.run.requests.map((it) => `${it.step} ${it.origin} ${it.status}`);
      assert.deepEqual(lines.sort(), [
        `api ${API} 200`,
        `get ${API} 200`,
        `get ${WWW} 302`,
        `last ${WWW} 200`,
        `tenant ${WWW} 200`,
      ]);
    });

    test("a maintainer neither approves nor runs other bytes than the hash names", async () => {
      const { id } = await approved(read("swapped"));
      site.requests = [];
      const swap = (json) => (json.body = json.body.replace("/echo", "/wrong"));
      await whileLying(`/v1/submissions/${id}`, swap, async () => {
        for (const command of ["show", "approve", "run"]) {
          assertError(await review(command, id), "registry_error", /hash is not that of/);
        }
      });
      assert.deepEqual(site.requests, []);
    });

    test("gate 1 refuses an unused or unexplained origin, and the command sends nothing", async () => {
      const other = "https://cdn.example.net";
      const foreign = read("foreign", { site: shop([WWW, other]), request: { url: `${other}/a` } });
      const unused = read("unused", { site: shop([WWW, API]) });
      mirror.reset();
      for (const [one, rule, words] of [
        [unused, "unused_origin", /no step uses https:\/\/api/],
        [foreign, "foreign_host", /cdn.example.net is outside/],
      ]) {
        assertRefused(await registry.post("/v1/submissions", one), 422, "recipe_invalid", words);
        const { status, stderr } = await publisher.cli("publish", registry.file(one), "--public");
        assert.match(
          stderr,
          new RegExp(`error\\[${rule}\\].*\\n *--> .*json:11:7[^]*Nothing was sent`),
        );
        assert.deepEqual([status, await audited(one)], [1, []]);
      }
      assert.deepEqual(mirror.requests, []);
      const buried = read("buried", { site: shop([...Array(200).fill(WWW), other]) });
      assertRefused(await registry.post("/v1/submissions", buried), 422, "recipe_invalid", /once/);
      await submit({ ...foreign, provenance: { notes: "cdn.example.net has the data." } });
      const shared = await publish(unused);
      assert.equal(shared.scope, "org:acme");
      assert.ok(shared.problems.some(({ rule }) => rule === "unused_origin"));
    });

    test("gates 2 and 3 refuse a wrong hash, key or order, and a run that proves nothing", async () => {
      const one = read("refused");
      const submission = await submit(one);
      const wrong = { sha256: sha256("other") };
      assertRefused(await record(submission), 409, "conflict", /review comes before/);
      assertRefused(await decide(submission, "approve", wrong), 409, "conflict", /sha256/);
      assertRefused(await decide(submission, "reject"), 400, "bad_request", /note/);
      assertRefused(await decide(submission, "approve", {}, null), 401, "unauthorized");
      for (const key of [verifyKey, acme]) {
        assertRefused(await decide(submission, "approve", {}, key), 403, "forbidden", /:review/);
      }
      await decide(submission, "approve");
      assertRefused(await record(submission, wrong), 409, "conflict", /sha256/);
      assertRefused(await record(submission, {}, null), 401, "unauthorized");
      for (const key of [await registry.apiKey(null, "build"), acme]) {
        assertRefused(await record(submission, {}, key), 403, "forbidden", /registry:verify/);
      }
      for (const [more, words] of [
        [{ checks: [{ expression: CHECK, passed: false }] }, /one has failed/],
        [{ checks: [] }, /not those of the recipe/],
        [{ checks: [{ expression: "`true`", passed: true }] }, /not those of the recipe/],
        [{ requests: [] }, /sent none/],
        [{ requests: [REQUEST, { ...REQUEST, origin: API }] }, /no origin of the recipe/],
        [{ requests: [{ ...REQUEST, origin: undefined }] }, /no origin of the recipe/],
        [{ requests: [{ ...REQUEST, step: "other" }] }, /no step/],
        [{ requests: [{ ...REQUEST, status: 500 }] }, /status that its step accepts/],
        [{ browser: " " }, /browser/],
        [{ params: { value: "tomato" } }, /params/],
      ]) {
        assertRefused(await record(submission, more), 400, "bad_request", words);
      }
      assert.equal((await review("reject", submission.id, "--note", "Too broad")).ok, true);
      assertRefused(await record(submission), 409, "conflict", /approved/);
      assertError(await review("run", submission.id), "registry_error", /rejected.*Too broad/);
      const told = await publish(one, "--public");
      assertError(told, "registry_error", /rejected.*Too broad/);
      assert.equal(told.submission.state, "rejected");
      assert.deepEqual(await offered(one), NOWHERE);
      assert.deepEqual(await audited(one), [
        "anonymous submission.create",
        "review submission.approve",
        "review submission.reject",
      ]);
    });

    test("only a maintainer learns who reviewed a listed recipe, and their note", async () => {
      const one = read("discreet");
      const submission = await submit(one);
      await decide(submission, "approve", { note: "between maintainers" });
      await record(submission);
      const route = `/v1/submissions/${submission.id}`;
      const { reviewer, note } = (await registry.get(route, reviewKey)).json.submission;
      assert.deepEqual([/^review \(key/.test(reviewer), note], [true, "between maintainers"]);
      for (const answer of [
        await registry.get(route),
        await registry.post("/v1/submissions", one),
      ]) {
        assert.equal(answer.json.submission.state, "listed");
        assert.doesNotMatch(answer.body, /\(key|between maintainers/);
      }
    });

    test("of two submissions for one version only one is listed, and it never changes", async () => {
      const rivals = ["a", "b", "c"].map((description) => read("rivals", { description }));
      const pair = [await approved(rivals[0]), await approved(rivals[1])];
      const third = await submit(rivals[2]);
      const answers = await Promise.all(pair.map((submission) => record(submission)));
      const won = answers.findIndex(({ status }) => status === 200);
      assertRefused(answers[1 - won], 409, "conflict", /never changes/);
      assertRefused(await decide(third, "approve"), 409, "conflict", /never changes/);
      assertRefused(await decide(pair[won], "reject", { note: "No" }), 409, "conflict", /revoke/);
      assert.equal((await registry.get(routeOf(rivals[0]))).body, textOf(rivals[won]));
      assertError(await publish(rivals[2], "--public"), "registry_error", /"version" to 2/);
      await decide(third, "reject", { note: "The other one came first" });
      assertError(await publish(rivals[2], "--public"), "registry_error", /came first/);
    });

    test("a submission whose version is taken meanwhile is not run", async () => {
      const submission = await approved(read("late"));
      await registry.import(read("late", { version: 3 }));
      assertRefused(await record(submission), 409, "conflict", /older than the latest/);
      site.requests = [];
      assertError(
        await review("run", submission.id),
        "registry_error",
        /Nothing was run.*3 is taken/,
      );
      assert.deepEqual(site.requests, []);
      const { stdout } = await maintainer.cli("review", "list");
      assert.match(stdout, /example\.org\/late .*a rejection: version 3 is taken/);
    });

    test("review takes a unique prefix, and a key with the scope", async () => {
      const { id } = await submit(read("prefixed"));
      const twin = (json) => json.submissions.push({ ...json.submissions[0], id: `${id}0` });
      await whileLying("/v1/submissions", twin, async () =>
        assertError(await review("approve", id.slice(0, 8)), "invalid_usage", /2 ids start/),
      );
      assertError(await review("show", "f".repeat(20)), "registry_error", /review list/);
      assertError(await review("show", "../keys"), "invalid_usage", /no submission's id/);
      assertError(await publisher.json("review", "list"), "registry_error", /registry:review/);
      const named = await publisher.json("review", "run", id, "--source", "main");
      assertError(named, "registry_error", /needs an API key with the scope/);
      assert.equal((await stored({ id })).state, "in_review");
    });

    test("a member publishes a file as it was saved, and has it at once", async () => {
      const one = read("private", { task: "Bücher holen" });
      const published = await publish(Buffer.from(`\ufeff${textOf(one)}`, "utf16le"));
      const { scope, is_new, synced } = published;
      assert.deepEqual([scope, is_new, synced], ["org:acme", true, true]);
      assert.equal((await registry.get(routeOf(one), acme)).body, textOf(one));
      assert.equal((await publisher.json("show", one.id)).scope, "org:acme");
      assert.deepEqual(await offered(one), NOWHERE);
      assert.equal((await publish(`\ufeff${textOf(one)}`)).is_new, false);
      assertError(await publish({ ...one, task: "Other" }), "registry_error", /"version" to 2/);
      const broken = await publisher.cli("publish", registry.file({ ...one, efect: "read" }));
      assert.match(broken.stderr, /error\[unknown_field\][^]*Did you mean `effect`/);
    });

    test("with no organisation's key nothing is sent, and nothing falls back to public", async (t) => {
      const file = registry.file(read("homeless"));
      mirror.reset();
      for (const [home, ...flags] of [
        [quietHome(t)],
        [user],
        [user, "--source", "main"],
        [maintainer],
      ]) {
        const refused = await home.json("publish", file, ...flags);
        assertError(refused, "registry_error", /source add URL --api-key.*--public/);
      }
      assert.deepEqual([mirror.requests, await audited(read("homeless"))], [[], []]);
    });

    test("a person gets a registry's whole refusal, and is told of a static copy", async (t) => {
      t.after(() => mirror.reset());
      const message = `${"One more problem. ".repeat(50)}The last.`;
      mirror.alter(/./, () => ({ status: 409, body: JSON.stringify({ error: { message } }) }));
      const one = read("refusal");
      for (const result of [
        await publish(one),
        await publish(one, "--public"),
        await review("list"),
      ]) {
        assertError(result, "registry_error", /The last\.$/);
      }
      mirror.alter(/./, () => ({ status: 501, body: "Unsupported method" }));
      assertError(await publish(one, "--public"), "registry_error", /static copy/);
    });

    test("what looks like a secret stops the upload, until a flag says that it is none", async () => {
      const request = { headers: { "x-api-key": "a1b2c3d4e5f6a7b8" } };
      const one = read("keyed", { request });
      // Lint stops listing before it gets to the secret.
      const properties = Object.fromEntries([...Array(201).keys()].map((n) => [`p${n}`, {}]));
      const noisy = {
        ...one,
        params: { type: "object", properties: { value: {}, ...properties } },
      };
      mirror.reset();
      for (const args of [[one], [one, "--public"], [noisy]]) {
        assertError(await publish(...args), "recipe_invalid", /Nothing was sent.*--not-a-secret/);
      }
      assert.deepEqual(mirror.requests, []);
      assertRefused(
        await registry.post("/v1/submissions", noisy),
        422,
        "recipe_invalid",
        /no more/,
      );
      assert.equal((await publish(one, "--not-a-secret")).ok, true);
    });

    test("a recipe of the person's own is published by its id, as it was confirmed", async () => {
      const one = read("taught", { version: 2 });
      const { body, signature } = signer(publisher)(textOf(one), "recipe", "local");
      mkdirSync(path.join(publisher.home, "own", one.id), { recursive: true });
      publisher.write(`own/${one.id}/2.json.sig`, signature);
      publisher.write(`own/${one.id}/2.json`, `${body} `);
      assertError(await publisher.json("publish", one.id), "recipe_unsigned", /as you confirmed/);
      publisher.write(`own/${one.id}/2.json`, body);
      assert.equal((await publisher.json("publish", one.id)).sha256, sha256(body));
      const typo = await publisher.json("publish", "example.org/taugt");
      assertError(typo, "invalid_usage", /neither a file nor.*example.org\/taught/);
    });

    test("unpublish revokes the organisation's version, or with --public the public one", async () => {
      const one = read("twice");
      await registry.import(one);
      await publish(one);
      const unpublish = (home, ...flags) => home.json("unpublish", one.id, "1", ...flags);
      const statuses = async () => [
        (await registry.get(routeOf(one))).status,
        (await registry.get(routeOf(one), acme)).status,
      ];
      for (const args of [[publisher, "--public"], [maintainer]]) {
        assertError(await unpublish(...args), "registry_error", /No source has an API key/);
        assertError(await unpublish(...args, "--source", "main"), "registry_error", /Nothing was/);
      }
      assert.deepEqual(await statuses(), [200, 200]);
      const reason = "Zu weit & offen? #1 100%";
      assert.equal((await unpublish(publisher, "--reason", reason)).scope, "org:acme");
      assert.deepEqual(await statuses(), [200, 410]);
      assert.equal((await registry.get("/v1/audit", acme)).json.entries[0].detail, reason);
      assert.notEqual((await publisher.json("show", one.id)).scope, "org:acme");
      assert.equal((await unpublish(publisher)).is_new, false);
      assert.equal((await unpublish(maintainer, "--public")).scope, "public");
      assert.deepEqual(await statuses(), [410, 410]);
    });

    test("a publisher's, a reviewer's and a registry's text stays text in the terminal", async () => {
      const one = read("hostile", { task: HOSTILE });
      const [{ id }, file] = [await submit(one), registry.file(one)];
      assertInert(await maintainer.cli("review", "show", id));
      assertInert(await maintainer.cli("review", "reject", id, "--note", HOSTILE));
      assertInert(await maintainer.cli("review", "run", id));
      assertInert(await publisher.cli("publish", file, "--public"));
      const refuse = (json) => Object.assign(json, { ok: false, error: { message: HOSTILE } });
      await whileLying("/v1/submissions", refuse, async () =>
        assertInert(await publisher.cli("publish", file, "--public")),
      );
    });
  });
}
