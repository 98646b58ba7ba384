// The extension's own checks of a registry. As in gate.test.js, this file is the native host of a
// real browser, and hands over whatever documents it likes.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { after, before, beforeEach, test } from "node:test";
import { until } from "./support/basics.js";
import { Lines, PROTOCOL } from "./support/lines.js";
import { join } from "./support/member.js";
import { Mirror } from "./support/mirror.js";
import { OwnRegistry, SEQUENCE, newKey, pinOf } from "./support/own-registry.js";
import { AllowWindow } from "./support/pages.js";
import { recipe, sha256, signer, writeRecipe } from "./support/recipes.js";
import { Registry } from "./support/registry.js";
import { browserWithRelay } from "./support/relay.js";
import { Site } from "./support/site.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
const READ = JSON.stringify(recipe("echo", "/echo"));
const NEWER = JSON.stringify(recipe("echo", "/echo", { version: 2 }));
const WRITE = JSON.stringify(writeRecipe("save", "/save"));
const MISSING = { body: "", signature: "" };
const PAST = { expires: "2001-01-01T00:00:00Z" };
const work = new OwnRegistry("work", "acme", [READ, WRITE]);
const other = new OwnRegistry("other", null, [READ]);
const replies = new EventEmitter();
let site, browser, extension, sign, trustFile;
let [runs, generation] = [0, 0];
/** What is handed over in place of the true documents, by their names. */
let lies;
/** Each document that the extension has asked for. */
let asked;

before(async () => {
  site = await Site.start(wield);
  await wield.bind("test", site.url);
  sign = signer(wield);
  trustFile = JSON.parse(wield.read("extension/trust.json"));
  const relayed = await browserWithRelay(wield);
  browser = relayed.browser;
  extension = new Lines(relayed.stream);
  extension.received.push = ({ wants, run, reply }) => {
    if (wants) handOver(wants);
    if (reply) replies.emit(`${run}`, reply);
  };
  const [, build] = /"(.*)"/.exec(wield.read("extension/build.js"));
  extension.send({ type: "hello", protocol: PROTOCOL, build });
  const index = JSON.stringify({ format: 1, sequence: 1, recipes: [pinOf(READ)] });
  extension.send({ type: "index", signed: sign(index, "index", "local") });
});
beforeEach(() => sync());
after(() => wield.close());

function handOver({ source, document, ...wanted }) {
  asked.push(`${source} ${document}`);
  const lie = lies[source === "work" ? document : `${source} ${document}`];
  const signed =
    typeof lie === "function" ? lie() : (lie ?? { work, other }[source].document(document));
  extension.send({ type: "document", ask: wanted.ask, signed });
}

/** Writes a new trust.json, as a sync does, and hands over `documents` from then on. */
function sync(documents = {}, anchor) {
  const sources = [work.anchor({ generation: ++generation, ...anchor }), other.anchor()];
  wield.write("extension/trust.json", JSON.stringify({ ...trustFile, sources }));
  [lies, asked, site.requests] = [documents, [], []];
}

/** Begins a run. It gives a function that sends one message and gives the reply. */
function begin(signed, source = "work", more) {
  const run = ++runs;
  const trust_sha256 = sha256(wield.read("extension/trust.json"));
  const job = { recipe: JSON.parse(signed.body).id, signed, source, instance: "default" };
  extension.send({ type: "begin", run, ...job, agent: "a", trust_sha256, ...more });
  return (message) => ask({ run, request: 1, ...message });
}

async function ask(message) {
  extension.send(message);
  return (await once(replies, `${message.run}`, { signal: AbortSignal.timeout(30_000) }))[0];
}

const holes = JSON.stringify({ "params.value": "a" });
const FETCH = { type: "fetch", step: "get", holes };
const ASK = {
  type: "ask",
  demand: { least: 1, most: 1 },
  writes: [{ step: "get", summary: null, placeholders: [], intent: "", holes }],
};

async function assertRuns(...job) {
  const reply = await begin(...job)(FETCH);
  assert.deepEqual(reply.response?.body, { text: '{"value":"a"}' }, JSON.stringify(reply));
  site.requests = [];
}

/** Then runs a good recipe, so that a request that slipped out would have arrived. */
async function assertRefused(reply, words, code = "recipe_unsigned") {
  assert.equal(reply.failed?.code, code, JSON.stringify(reply));
  assert.match(reply.failed.message, words);
  const { requests } = site;
  sync();
  site.requests = requests;
  await assertRuns(sign(READ, "recipe", "dev"), null);
  const sent = requests.map(({ url }) => url).filter((url) => url !== "/");
  assert.deepEqual(sent, ["/echo?value=a"]);
}

const PUBLIC = work.publicRecipe(READ);
const PRIVATE = work.privateRecipe(READ);
const changed = ({ body, signature }) => ({ body: `${body} `, signature });
const { root, working, organisationKey } = work;

test("a public and a private recipe run, and so does a last good version", async () => {
  await assertRuns(PUBLIC);
  await assertRuns(PRIVATE);
  await assertRuns(other.publicRecipe(READ), "other");
  const recipes = [{ ...pinOf(NEWER), effect: "read", last_good: pinOf(READ) }];
  sync({ public_index: work.document("public_index", { recipes }) });
  await assertRuns(work.publicRecipe(NEWER));
  await assertRuns(PUBLIC);
});

test("only a read has a last good version", async () => {
  for (const effect of ["write", "erase"]) {
    const recipes = [{ ...pinOf(NEWER), effect, last_good: pinOf(READ) }];
    sync({ public_index: work.document("public_index", { recipes }) });
    await assertRuns(work.publicRecipe(NEWER));
    await assertRefused(await begin(PUBLIC)(FETCH), /index lists/);
  }
});

test("a name that two policies bind differently counts only with its source", async () => {
  const bind = (name, url) => ({ site: "test", name, url });
  const rival = new OwnRegistry("rival", "rival", []);
  const [here, there] = [site.url, `${site.url}/rival`];
  const instances = [bind("wiki", there), bind("wiki@work", there), bind("same", here)];
  const sources = [rival.anchor(), work.anchor({ generation: ++generation })];
  wield.write("extension/trust.json", JSON.stringify({ ...trustFile, sources }));
  lies = {
    "rival keys": rival.document("keys"),
    "rival policy": rival.document("policy", { instances }),
    policy: work.document("policy", { instances: [bind("wiki", here), bind("same", here)] }),
  };
  for (const instance of ["wiki@work", "same"]) await assertRuns(PUBLIC, "work", { instance });
  const reply = await begin(PUBLIC, "work", { instance: "wiki" })(FETCH);
  await assertRefused(reply, /no such instance/, "site_not_added");
});

test("an index is asked for only by a run that needs it, and no document twice", async () => {
  await assertRuns(sign(READ, "recipe", "local"), null);
  assert.deepEqual(asked, ["work keys", "work policy"]);
  for (let count = 0; count < 3; count++) await assertRuns(PUBLIC);
  assert.deepEqual(asked, ["work keys", "work policy", "work public_index"]);
});

/** Each with the true recipe that it imitates, which runs first. */
const FORGED_RECIPES = {
  "a changed byte": [PUBLIC, changed(PUBLIC), /changed after/],
  "an unknown key": [PUBLIC, newKey().sign(READ, "recipe", "public"), /key that/],
  "the root key": [PUBLIC, root.sign(READ, "recipe", "public"), /key that/],
  "another source's key": [PUBLIC, other.publicRecipe(READ), /key that/],
  "the install's key": [PUBLIC, () => sign(READ, "recipe", "dev"), /key that/],
  "the context index": [PUBLIC, working.sign(READ, "index", "public"), /signed as/],
  "a working key for the organisation": [
    PRIVATE,
    working.sign(READ, "recipe", "org:acme"),
    /scope/,
  ],
  "the organisation's key for the public": [
    PUBLIC,
    organisationKey.sign(READ, "recipe", "public"),
    /scope/,
  ],
  "another organisation": [PRIVATE, organisationKey.sign(READ, "recipe", "org:rival"), /scope/],
  "no pin": [PUBLIC, work.publicRecipe(NEWER), /index lists/],
  "no pin of the organisation": [PRIVATE, work.privateRecipe(NEWER), /index lists/],
};
for (const [name, [good, forged, words]] of Object.entries(FORGED_RECIPES)) {
  test(`a recipe is refused for ${name}`, async () => {
    await assertRuns(good);
    await assertRefused(await begin(forged.body ? forged : forged())(FETCH), words);
  });
}

test("no key of a registry signs for the scope local or dev", async () => {
  for (const scope of ["local", "dev"]) {
    await assertRuns(sign(READ, "recipe", scope), null);
    for (const key of [root, working, organisationKey]) {
      for (const source of ["work", null]) {
        const reply = await begin(key.sign(READ, "recipe", scope), source)(FETCH);
        await assertRefused(reply, /key that|scope/);
      }
    }
  }
});

test("a recipe counts only under its own source, and that must be in trust.json", async () => {
  for (const [source, words] of [
    ["other", /key that/],
    [null, /key that/],
    ["gone", /source is not one/],
  ]) {
    await assertRuns(PUBLIC);
    await assertRefused(await begin(PUBLIC, source)(FETCH), words);
  }
});

const TITLES = {
  keys: "key list",
  policy: "policy",
  public_index: "index",
  organisation_index: "organisation's index",
};
const forgery = (name, signing, words) => [name, work.document(name, {}, signing), words];
const stating = (name, fields, words) => [name, work.document(name, fields), words];
const eachDocument = (make) => Object.keys(TITLES).map(make);
const forbidding = (forbid) => stating("policy", { forbid }, /cannot read/);

const FORGED_DOCUMENTS = {
  "a changed byte": eachDocument((name) => [name, changed(work.document(name)), /changed after/]),
  "being withheld": eachDocument((name) => [name, MISSING, /missing/]),
  "an unknown key": eachDocument((name) => forgery(name, { key: newKey() }, /key that/)),
  "another source's key": [
    ["keys", other.document("keys"), /key that/],
    forgery("policy", { key: other.working }, /key that/),
    ["public_index", other.document("public_index"), /key that/],
  ],
  "a key of the wrong rank": [
    forgery("keys", { key: working }, /key that/),
    forgery("policy", { key: root }, /key that/),
    forgery("policy", { key: organisationKey }, /key that/),
    forgery("public_index", { key: organisationKey }, /key that/),
    forgery("organisation_index", { key: working }, /key that/),
  ],
  "the wrong context": eachDocument((name) => forgery(name, { context: "recipe" }, /signed as/)),
  "the wrong scope": [
    ...eachDocument((name) => forgery(name, { scope: "org:rival" }, /scope/)),
    forgery("policy", { scope: "public" }, /scope/),
    ["public_index", work.document("organisation_index"), /key that/],
    ["organisation_index", work.document("public_index"), /key that/],
  ],
  "naming another root or organisation": [
    stating("keys", { root: other.root.public }, /another root/),
    stating("policy", { organisation: "rival" }, /another organisation/),
  ],
  "a lower number, or none": [SEQUENCE - 1, undefined].flatMap((sequence) =>
    eachDocument((name) => stating(name, { sequence }, /older/)),
  ),
  "a newer format, or no expiry": [{ format: 2 }, { expires: undefined }].flatMap((fields) =>
    eachDocument((name) => stating(name, fields, /cannot read/)),
  ),
  "a rule that is not understood": [
    ...[{ exports: true }, { toString: true }, { writes: "yes" }, { sites: "a" }].map(forbidding),
    ...[{ sites: [1] }, [], null, undefined].map(forbidding),
  ],
};
for (const [fault, cases] of Object.entries(FORGED_DOCUMENTS)) {
  test(`a document is refused for ${fault}`, async () => {
    for (const [name, forged, words] of cases) {
      const signed = name === "public_index" ? PUBLIC : PRIVATE;
      await assertRuns(signed);
      sync({ [name]: forged });
      const reply = await begin(signed)(FETCH);
      await assertRefused(reply, words);
      assert.ok(reply.failed.message.includes(`refused the ${TITLES[name]} of the source work`));
    }
  });
}

test("without a member's policy no recipe runs, and no tab is warmed", async () => {
  const jobs = [
    [sign(READ, "recipe", "local"), null],
    [sign(READ, "recipe", "dev"), null],
    [other.publicRecipe(READ), "other"],
  ];
  const unknownRule = work.document("policy", { forbid: { exports: true } });
  for (const job of jobs) {
    for (const documents of [{ policy: MISSING }, { keys: MISSING }, { policy: unknownRule }]) {
      await assertRuns(...job);
      sync(documents);
      assert.equal((await begin(...job)({ type: "warm" })).failed?.code, "recipe_unsigned");
      await assertRefused(await begin(...job)(FETCH), /Nothing runs without the policy of .*acme/);
    }
  }
});

test("someone who is no member gets nothing from a policy, and needs none", async () => {
  sync({ policy: MISSING }, { organisation: null });
  await assertRuns(PUBLIC);
  await assertRefused(await begin(PRIVATE)(FETCH), /key that/);
  sync({ keys: MISSING }, { organisation: null });
  await assertRuns(sign(READ, "recipe", "local"), null);
  await assertRefused(await begin(PUBLIC)(FETCH), /key list/);
});

test("nothing that was verified outlives a change of the key list", async () => {
  await assertRuns(PUBLIC);
  const key = newKey();
  lies = {
    keys: work.document("keys", { keys: [key.public] }),
    policy: work.document("policy", {}, { key }),
  };
  extension.send({ type: "sources_changed" });
  assert.match((await begin(PUBLIC)(FETCH)).failed.message, /the recipe: .*key that/);
  const renewed = key.sign(READ, "recipe", "public");
  assert.match((await begin(renewed)(FETCH)).failed.message, /the index .*key that/);
  assert.deepEqual(site.requests, []);
  lies.public_index = work.document("public_index", {}, { key });
  await assertRuns(renewed);
});

test("nor a change of trust.json, even if the bridge goes on naming the old one", async () => {
  await assertRuns(PUBLIC);
  sync({}, { root: newKey().public });
  await assertRefused(await begin(PUBLIC)(FETCH), /key list .*key that/);

  const trust_sha256 = sha256(wield.read("extension/trust.json"));
  sync({}, { root: newKey().public });
  const warm = () => begin(PUBLIC, "work", { trust_sha256 })({ type: "warm" });
  await until("a refusal", async () => (await warm()).failed);
  await assertRefused(await begin(PUBLIC, "work", { trust_sha256 })(FETCH), /key list/);
});

test("a check starts over if a sync replaces the generation under it", async () => {
  sync({ public_index: () => (sync(), MISSING) });
  await assertRuns(PUBLIC);
  assert.deepEqual(asked, ["work keys", "work policy", "work public_index"]);
});

test("under an expired index, policy or key list reads run, and no write asks", async () => {
  for (const name of Object.keys(TITLES)) {
    const of = (body) => work[name === "public_index" ? "publicRecipe" : "privateRecipe"](body);
    sync({ [name]: work.document(name, PAST) });
    await assertRuns(of(READ));
    await assertRefused(await begin(of(WRITE))(ASK), /expired.*source sync/, "write_denied");
    await AllowWindow.assertNone(browser);
  }
});

test("an expired policy's rules still hold", async () => {
  sync({ policy: work.document("policy", { ...PAST, forbid: { unsigned: true } }) });
  await assertRuns(PUBLIC);
  await assertRefused(await begin(sign(READ, "recipe", "dev"), null)(FETCH), /acme forbids/);
});

test("a step that writes is forbidden, whatever the effect claims", async () => {
  const posing = JSON.stringify(writeRecipe("save", "/save", { effect: "read" }));
  sync({ policy: work.document("policy", { forbid: { writes: true } }) });
  await assertRuns(PUBLIC);
  const reply = await begin(sign(posing, "recipe", "dev"), null)(ASK);
  await assertRefused(reply, /acme forbids writes/, "write_denied");
  await AllowWindow.assertNone(browser);
});

test("a host is forbidden however it is spelled, with those below it and no other", async () => {
  const at = async (entry, origins) => {
    sync({ policy: work.document("policy", { forbid: { sites: [entry] } }) });
    const body = JSON.stringify(recipe("echo", "/echo", { site: { origin: origins[0], origins } }));
    // A run that is admitted fails only at its step, and opens no tab.
    const reply = await begin(sign(body, "recipe", "dev"), null)({ ...FETCH, step: "none" });
    return reply.failed.code;
  };
  for (const [entry, ...origins] of [
    ["bank.example", "https://bank.example"],
    ["BANK.example.", "https://www.bank.example:8443"],
    ["bank.example", "https://bank.example."],
    ["bank.example", "https://shop.example", "https://api.bank.example"],
    ["bücher.example", "https://xn--bcher-kva.example"],
    ["Test", "https://shop.example"],
  ]) {
    assert.equal(await at(entry, origins), "site_disabled", `${entry} at ${origins}`);
  }
  for (const origin of ["https://mybank.example", "https://bank.example.org", "https://example"]) {
    assert.equal(await at("bank.example", [origin]), "recipe_invalid", origin);
  }
});

/** Gives the reply to an Allow that is pressed after `meanwhile`, and what the window showed. */
async function allow(run, meanwhile = () => {}) {
  const reply = run(ASK);
  const window = await AllowWindow.of(browser);
  const facts = await window.text("#facts");
  meanwhile();
  await window.allow();
  return { facts, ...(await reply) };
}

test("a write is sent after Allow, whose window names the registry or the organisation", async () => {
  const run = begin(work.publicRecipe(WRITE));
  const { facts } = await allow(run);
  assert.match(facts, new RegExp(`The public registry “work”\\s*key ${working.public.id}`));
  assert.equal((await run(FETCH)).response.status, 200);
  assert.deepEqual(site.writes(), ['{"value":"a"}']);

  const denied = begin(work.privateRecipe(WRITE))(ASK);
  const window = await AllowWindow.of(browser);
  assert.match(await window.text("#facts"), /Your organisation “acme”, in the registry “work”/);
  await window.deny();
  await denied;
});

test("a policy that comes while the window waits holds for that write", async () => {
  const policy = work.document("policy", { forbid: { sites: ["127.0.0.1"] } });
  const reply = await allow(begin(work.publicRecipe(WRITE)), () => sync({ policy }));
  await assertRefused(reply, /acme forbids the site.*was not sent/, "site_disabled");
});

test("so does a revocation that comes after Allow", async () => {
  const run = begin(work.publicRecipe(WRITE));
  assert.ok((await allow(run)).allowed);
  sync({ public_index: work.document("public_index", { recipes: [] }) });
  await assertRefused(await run(FETCH), /index lists.*was not sent/);
});

test("the status lists the sources that are trusted, and what is wrong with one", async () => {
  sync({ policy: MISSING });
  const [first, second] = (await ask({ type: "status", run: ++runs })).status.sources;
  assert.match(first.problem, /the policy of the source work/);
  assert.deepEqual(second, { name: "other", root: other.root.public, organisation: null });
});

test("with a real registry's documents, and the trust.json of a real sync", async (t) => {
  const registry = await Registry.start(t);
  const mirror = await Mirror.start(wield, registry.url);
  const [acme, rival] = [await registry.organisation("acme"), await registry.organisation("rival")];
  const secret = JSON.stringify(recipe("secret", "/echo"));
  await registry.import(READ);
  for (const key of [acme, rival]) await registry.publish(key, secret);
  await join(wield, registry, acme, mirror.url);

  const served = async (key = acme) => ({
    keys: await mirror.original("/v1/keys"),
    policy: await mirror.original("/v1/policy", key),
    public_index: await mirror.original("/v1/index"),
    organisation_index: await mirror.original("/v1/index", key),
    publicRecipe: await mirror.original("/v1/recipes/test/echo/1"),
    privateRecipe: await mirror.original("/v1/recipes/test/secret/1", key),
  });
  let [old, now, synced] = [];
  /** Makes a change at the registry, and syncs. */
  const change = async (making) => {
    await making;
    assert.equal((await wield.json("source", "sync")).ok, true);
    [old, now, synced] = [now, await served(), wield.read("extension/trust.json")];
  };
  const runWith = (documents, name) => {
    wield.write("extension/trust.json", synced);
    extension.send({ type: "sources_changed" });
    lies = documents;
    return documents[/^public/.test(name) ? "publicRecipe" : "privateRecipe"];
  };
  /** Each of these is taken from `wrong`, after a run in which all were true. */
  const refusesEach = async (wrong, names, words) => {
    for (const name of names) {
      await assertRuns(runWith(now, name));
      const signed = runWith({ ...now, [name]: wrong[name] }, name);
      await assertRefused(await begin(signed)(FETCH), words);
    }
  };
  /** Each starts with its own change, since `beforeEach` writes another trust.json. */
  const step = (name, making, check) => t.test(name, () => change(making()).then(check));

  await step(
    "another organisation's are refused",
    () => {},
    async () => {
      const theirs = await served(rival);
      await refusesEach(theirs, ["policy"], /the policy .*scope/);
      await refusesEach(theirs, ["organisation_index", "privateRecipe"], /key that/);
    },
  );
  const renewAll = async () => {
    await registry.import(recipe("more", "/echo"));
    await registry.publish(acme, recipe("further", "/echo"));
    await registry.setPolicy("acme", { forbid: { sites: ["bank.example"] } });
  };
  await step("an older index or policy is refused", renewAll, () =>
    refusesEach(old, ["public_index", "organisation_index", "policy"], /older/),
  );
  const rotate =
    (...flags) =>
    () =>
      registry.operator("rotate", ...flags);
  await step("a retired working key is refused, and the list that has it", rotate(), async () => {
    await refusesEach(old, ["publicRecipe", "public_index", "policy"], /key that/);
    await refusesEach(old, ["keys"], /key list .*older/);
  });
  await step("an organisation's retired key is refused", rotate("--org", "acme"), async () => {
    await refusesEach(old, ["privateRecipe", "organisation_index"], /key that/);
    await refusesEach(old, ["policy"], /older/);
  });
  await step("a retired root is refused", rotate("--root"), () =>
    refusesEach(old, ["keys"], /key list .*key that/),
  );
  for (const [name, ...which] of [
    ["publicRecipe", "test/echo"],
    ["privateRecipe", "test/secret", "--org", "acme"],
  ]) {
    const revoke = async () => {
      await assertRuns(runWith(now, name));
      await registry.operator("revoke", ...which);
    };
    await step(`${which[0]} is refused once it is revoked`, revoke, async () => {
      const signed = runWith({ ...now, [name]: old[name] }, name);
      await assertRefused(await begin(signed)(FETCH), /index lists/);
    });
  }
});
