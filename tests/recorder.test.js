// What the recorder captures in a real browser, and that it does nothing else.

/* global XMLHttpRequest */

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Budget } from "../extension/recorder/budget.js";
import { Wire } from "../extension/recorder/wire.js";
import { until } from "./support/basics.js";
import { Person } from "./support/person.js";
import { browserWithRecorder, outcome, record, start } from "./support/recorder.js";
import { Site, html, redirect } from "./support/site.js";
import { Wield } from "./support/wield.js";

const wield = new Wield();
let browser;
before(async () => (browser = await browserWithRecorder(wield)));
after(() => wield.close());

const page = (body, headers) => (_, response) =>
  html(response, `<!DOCTYPE html><meta charset=utf-8><link rel=icon href=data:,>${body}`, headers);
const typed = (type, body, headers) => (_, response) =>
  response.writeHead(200, { "content-type": type, ...headers }).end(body);
const NO_STORE = { "cache-control": "no-store" };

const pathOf = ({ url }) => url.replace(/^\w+:\/\/[^/]+/, "");
const paths = (capture) => capture.requests.map(pathOf);
const at = (capture, path) => capture.requests.find((request) => pathOf(request) === path);
const sentTo = (site, path) => site.requests.find(({ url }) => url === path);

/** Records `script` on a site's home page. */
async function recordScript(routes, script) {
  const site = await Site.start(wield, routes);
  let result;
  const capture = await record(browser, `${site.url}/`, async (person) => {
    result = await person.evaluate(`(${script})()`);
  });
  return { site, capture, result };
}

/** Runs in the page. */
function xhr(method, url, body, responseType = "") {
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType });
    request.open(method, url);
    request.onloadend = () => resolve(request.response);
    request.send(body);
  });
}

test("fetch and XHR are captured with each kind of body, as the site got them", async () => {
  const routes = {
    "/": page(`<script>${xhr}; fetch("/early")</script>`, { "set-cookie": "sid=1; HttpOnly" }),
    "/xml": typed("text/xml", "<a><b>é</b></a>", { "set-cookie": "other=2" }),
    "/image": typed("image/png", Buffer.from([137, 0, 1])),
    "*": ({ url }) => ({ url }),
  };
  const { site, capture } = await recordScript(routes, async () => {
    const form = new FormData();
    form.append("z", "é 1");
    form.append("a", "2");
    const bodies = {
      string: '{"é":1}',
      params: new URLSearchParams("z=é 1&a=2&z=3"),
      form,
      blob: new Blob(["é blob"], { type: "text/plain" }),
      bytes: new TextEncoder().encode("é bytes"),
    };
    for (const [name, body] of Object.entries(bodies)) {
      await fetch(`/fetch-${name}`, { method: "POST", body });
      await fetch(new Request(`/request-${name}`, { method: "PUT", body }));
      await xhr("post", `/xhr-${name}`, body);
    }
    for (const type of ["json", "text", "blob"]) await xhr("GET", `/as-${type}`, null, type);
    await xhr("GET", "/xml", null, "document");
    await fetch("/image");
    await fetch("/headers", { headers: { "X-Token": "t", Authorization: "Bearer b" } });
  });

  assert.deepEqual(paths(capture), site.urls());
  for (const request of capture.requests.slice(1)) {
    const path = pathOf(request);
    const { method, body, headers } = sentTo(site, path);
    const answer = { "/xml": "<a><b>é</b></a>", "/image": null }[path];
    assert.deepEqual(
      [request.kind, request.page, request.status, request.method, request.request_body ?? ""],
      ["fetch", `${site.url}/`, 200, method, body],
      path,
    );
    assert.equal(new Map(request.request_headers).get("content-type"), headers["content-type"]);
    assert.equal(request.response_body, answer === undefined ? `{"url":"${path}"}` : answer, path);
  }
  assert.deepEqual(at(capture, "/headers").request_headers.sort(), [
    ["authorization", "Bearer b"],
    ["x-token", "t"],
  ]);
  assert.match(sentTo(site, "/headers").headers.cookie, /sid=1/);
  assert.doesNotMatch(JSON.stringify(capture.requests), /cookie|sid=1|other=2/i);
});

test("forms, pages and each hop of a redirect are captured, and nothing is sent twice", async () => {
  const form = (action, type) => `<form method=post action=${action} enctype=${type}>
    <input name=z value="é 1"><input type=hidden name=a value=2><input name=z value=3>
    <button name=go value=1>Go</button></form>`;
  const change = "<script>document.body.append('scr' + 'ipted')</script>";
  const site = await Site.start(wield, {
    "/": page("<a href=/first>Start</a>"),
    "/first": page(form("/plain", "application/x-www-form-urlencoded") + change),
    "/plain": redirect("/second", 303),
    "/second": page(form("/multi", "multipart/form-data") + change, NO_STORE),
    "/multi": page("<a href=/json>JSON</a>"),
    "/json": typed("application/json", '{"a": "<b>"}', NO_STORE),
    "/feed": typed("text/xml", "<feed><item>1</item></feed>", NO_STORE),
    "/hop": redirect("/hop-2", 307),
    "/hop-2": redirect("/echo?value=1"),
  });
  const capture = await record(browser, `${site.url}/`, async (person) => {
    await person.evaluate(`fetch("/hop", { method: "POST", body: "b" })`);
    await person.clickOn("a", "Start");
    await person.clickOn("[action='/plain'] button");
    await person.clickOn("[action='/multi'] button");
    await person.clickOn("a", "JSON");
    await person.sees("pre");
    await person.evaluate(`location = "/feed"`);
    await person.sees("#webkit-xml-viewer-source-xml", { isShown: false });
  });

  assert.deepEqual(paths(capture), site.urls());
  const hops = capture.requests.map((one) => {
    const location = new Map(one.response_headers).get("location") ?? "";
    return `${one.kind} ${one.method} ${pathOf(one)} ${one.status} ${location}`.trim();
  });
  assert.deepEqual(hops, [
    "page GET / 200",
    "fetch POST /hop 307 /hop-2",
    "fetch POST /hop-2 302 /echo?value=1",
    "fetch GET /echo?value=1 200",
    "page GET /first 200",
    "page POST /plain 303 /second",
    "page GET /second 200",
    "page POST /multi 200",
    "page GET /json 200",
    "page GET /feed 200",
  ]);
  for (const request of capture.requests) {
    assert.equal(request.request_body ?? "", sentTo(site, pathOf(request)).body);
  }
  const body = (path) => at(capture, path).response_body;
  assert.equal(body("/hop"), null);
  assert.equal(body("/echo?value=1"), '{"value":"1"}');
  assert.match(
    body("/first"),
    /action=\/plain .*<\/script>$/s,
    "the site's own bytes, from the cache",
  );
  assert.match(body("/second"), /action="\/multi".*scripted/s, "a snapshot");
  assert.match(body("/multi"), /href="\/json"/);
  assert.equal(body("/json"), '{"a": "<b>"}');
  assert.equal(body("/feed"), "<feed><item>1</item></feed>");
  assert.doesNotMatch(JSON.stringify(capture), /wield-/);
  assert.equal(at(capture, "/multi").page, `${site.url}/second`);
});

test("the cache's copy of an earlier visit is not taken for the page", async () => {
  let visits = 0;
  const site = await Site.start(wield, {
    "/": (_, response) =>
      html(response, `<p>visit ${++visits}`, { date: new Date(visits * 1000).toUTCString() }),
  });
  await browser.closeTab(await browser.open(site.url));
  const { requests } = await record(browser, site.url, () => {});
  assert.match(requests[0].response_body, /visit 2/);
});

test("a write keeps its answer when the page leaves, and Done waits for a slow one", async () => {
  const post = (url) => `fetch('${url}', { method: 'POST', body: '[1]' })`;
  const site = await Site.start(wield, {
    "/": page(`<button onclick="${post("/save")}.then(() => location = '/b')">A</button>`),
    "/b": page(`<button id=b onclick="${post("/held")}; location = '/c'">B</button>`),
    "/c": page(`<button id=c onclick="${post("/slow")}">C</button>`),
    "/held": () => {},
    "/slow": () => sleep(1000, { late: true }),
  });
  const capture = await record(browser, `${site.url}/`, async (person) => {
    for (const button of ["button", "#b", "#c"]) await person.clickOn(button);
  });
  const writes = capture.requests.filter(({ method }) => method === "POST");
  assert.deepEqual(
    writes.map((one) => [pathOf(one), one.request_body, one.status, one.response_body]),
    [
      ["/save", "[1]", 200, "[1]"],
      ["/held", "[1]", null, null],
      ["/slow", "[1]", 200, '{"late":true}'],
    ],
  );
  assert.equal(capture.gestures.length, 3, "the click on Done is none");
  const times = writes.flatMap((write, index) => [capture.gestures[index], write.at + 1]);
  assert.deepEqual(times, times.toSorted());
});

test("typed values, secret fields and the page's stores are told apart", async () => {
  const site = await Site.start(wield, {
    "/": page(`<input name=query><textarea aria-label=Note></textarea>
      <label>Colour <select><option>red<option value=g>green</select></label>
      <p id=rich contenteditable>old</p><div id=host></div><input id=scripted>
      <input type=password id=pw><input id=code autocomplete=one-time-code>
      <input type=password value=autofilled><button onclick="pw.type = 'text'">Show</button>
      <script>
        host.attachShadow({ mode: "open" }).innerHTML = "<input placeholder=Inner>";
        scripted.value = "no"; scripted.dispatchEvent(new Event("input")); scripted.click();
        document.cookie = "c=a=b"; localStorage.k = "first"; fetch("/echo"); localStorage.k = "next";
      </script>`),
  });
  const capture = await record(browser, `${site.url}/`, async (person) => {
    await person.fill("[name=query]", "wrong");
    await person.fill("[name=query]", "tomato");
    await person.fill("textarea", "a note");
    await person.pick("select", "gr");
    await person.fill("#rich", "bold");
    await person.fill("[placeholder=Inner]", "deep");
    await person.fill("#pw", "hunter2");
    await person.clickOn("button");
    await person.fill("#pw", "hunter3");
    await person.fill("#code", "123456");
    await person.evaluate(`sessionStorage.s = "last"`);
  });
  assert.deepEqual(
    capture.inputs.map(({ name, value }) => `${name.split(/\s/)[0]}=${value}`),
    ["query=tomato", "Note=a note", "Colour=g", "rich=bold", "Inner=deep"],
  );
  assert.deepEqual(capture.passwords.sort(), ["123456", "autofilled", "hunter2", "hunter3"]);
  assert.equal(capture.gestures.length, 9);
  const stored = capture.stored.filter(({ key }) => key.length === 1);
  assert.ok(stored.every(({ origin }) => origin === site.url));
  assert.deepEqual(stored.map(({ store, key, value }) => `${store} ${key} ${value}`).sort(), [
    "cookie c a=b",
    "local_storage k first",
    "local_storage k next",
    "session_storage s last",
  ]);
});

test("a page behaves as it does without the hooks", async () => {
  async function probe() {
    const outcomeOf = (promise) => promise.catch((error) => `${error.name}: ${error.message}`);
    const used = new Request("/save", { method: "POST", body: "1" });
    const response = await fetch(used);
    const unhandled = new Promise((resolve) => (globalThis.onunhandledrejection = resolve));
    globalThis.leaveRejected();
    return [
      [fetch.name, fetch.length, /native code/.test(fetch), used.bodyUsed, response.bodyUsed],
      [response.url, await response.text(), (await unhandled).reason.name],
      await outcomeOf(fetch("/echo", { signal: AbortSignal.abort() })),
      (await outcomeOf(fetch("/echo", { body: "on a GET" }))).split(":")[0],
      (await (await fetch("/stream")).body.getReader().read()).value.length,
    ];
  }
  const routes = {
    "/": page(`<script>leaveRejected = () => void fetch("/drop")</script>`),
    "/drop": (request) => void request.socket.destroy(),
    "/stream": (_, response) => {
      response.writeHead(200, { "content-type": "application/x-ndjson" }).write("{}\n");
      setTimeout(() => response.end(), 500);
    },
  };
  const { site, result } = await recordScript(routes, probe);
  const plain = await Person.at(browser, await browser.open(site.url));
  assert.deepEqual(result, await plain.evaluate(`(${probe})()`));
  await plain.close();
});

test("a page cannot add a request, change one, or press Done", async () => {
  const site = await Site.start(wield);
  const capture = await record(browser, `${site.url}/`, async (person) => {
    await person.evaluate(`{
      const forge = (detail) => dispatchEvent(new CustomEvent("wield-recorder", { detail }));
      for (const [id, url] of [[901, "/never"], [902, "/save"]]) {
        forge({ type: "sent", id, method: "POST", url: location.origin + url });
        forge({ type: "body", id, text: "forged", fields: [1, [2]] });
        forge({ type: "answered", id, text: "\\ud800" });
      }
      [{ type: "done" }, { type: "cancel" }, null, 7, { type: "sent", id: 1e9, url: {} }, { type: "failed", id: 1e9 }].forEach(forge);
      document.querySelector("wield-sign").click();
      // With the hooks off, only the forged messages tell of this request.
      dispatchEvent(new Event("wield-recorder-off"));
      fetch("/save", { method: "POST", body: "[2]" }).then(() => {});
    }`);
    assert.equal(await person.evaluate(`document.querySelector("wield-sign").shadowRoot`), null);
    // A page has no way to the button itself. Even so, a made-up click on it does nothing.
    const { backendNodeId } = await person.control("Cancel");
    const { object } = await person.session.send("DOM.resolveNode", { backendNodeId });
    await person.session.send("Runtime.callFunctionOn", {
      objectId: object.objectId,
      functionDeclaration: "function () { this.click() }",
    });
  });
  assert.deepEqual(paths(capture), ["/", "/save"]);
  assert.equal(at(capture, "/save").request_body, "[2]");
  // The answer is the page's word, but it cannot make the capture unreadable.
  assert.equal(at(capture, "/save").response_body, "\ufffd");
});

test("the site's frames and service worker are recorded, other tabs and sites are not", async () => {
  const other = await Site.start(wield, { "/": page(`<script>fetch("/echo")</script>`) });
  const site = await Site.start(wield, {
    "/": page(`<iframe src=/frame></iframe><iframe src="http://ads.test/"></iframe>`),
    "/frame": page(`<script>fetch("/echo?value=framed")</script>`),
    "/tab": page(`<input name=q><script>localStorage.x = 1; fetch("/echo?value=tab")</script>`),
    "/worker.js": typed(
      "text/javascript",
      `onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request))`,
    ),
  });
  const own = await browserWithRecorder(wield, {
    profile: `${wield.folder}/second`,
    hosts: { "ads.test": other.port },
    flags: ["--accept-lang=de"],
  });
  const person = await Person.atRecorded(own, site.url, () => start(own, { url: `${site.url}/` }));
  await until("the other site's frame", () => other.urls("/echo").length);
  await own.closeTab(await own.open(`${site.url}/tab`));
  await person.evaluate(`navigator.serviceWorker.register("/worker.js"),
    new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = () => resolve()))`);
  await person.evaluate(`fetch("/save", { method: "POST", body: "[3]" }).then(() => {})`);

  const neighbour = await Person.at(own, await own.open(`${site.url}/tab`));
  await until("its hooks to go", () => neighbour.evaluate(IS_UNHOOKED));
  await neighbour.fill("input", "private");
  assert.equal(await neighbour.evaluate(`document.querySelector("wield-sign")`), null);
  await neighbour.close();

  await person.evaluate(`location = "/echo?value=page"`);
  await person.sees("pre");
  await person.answerSign("Fertig");
  const capture = await outcome(own);
  await own.close();
  assert.deepEqual(
    capture.requests.map((one) => [pathOf(one), one.kind, one.response_body.slice(0, 15)]),
    [
      ["/", "page", "<!DOCTYPE html>"],
      ["/frame", "page", "<!DOCTYPE html>"],
      ["/echo?value=framed", "fetch", '{"value":"frame'],
      ["/save", "fetch", "[3]"],
      ["/echo?value=page", "page", '{"value":"page"'],
    ],
  );
  assert.deepEqual([capture.inputs, capture.gestures], [[], []]);
});

test("a huge answer is left out, and old bodies make room for the task", async () => {
  const routes = { "/big": ({ query }) => "x".repeat(query.get("mb") << 20) };
  const { capture } = await recordScript(routes, async () => {
    for (const mb of [...Array(12).fill(4), 6]) await (await fetch(`/big?mb=${mb}`)).text();
    await fetch("/echo?value=task");
  });
  const sizes = capture.requests.map(({ response_body: body }) => body && body.length >> 20);
  assert.deepEqual(sizes, [0, null, null, ...Array(10).fill(4), null, 0]);
});

test("past 2,000 requests, old polls go and the task stays", () => {
  // So many real ones would take the browser ten seconds.
  const listeners = {};
  const event = (_, name) => ({ addListener: (listener) => (listeners[name] = listener) });
  globalThis.chrome = { webRequest: new Proxy({}, { get: event }), tabs: { TAB_ID_NONE: -1 } };
  const wire = new Wire(1, new Budget());
  for (let n = 0; n < 2100; n++) {
    const [type, method] = [n === 0 ? "main_frame" : "xmlhttprequest", n === 1 ? "POST" : "GET"];
    listeners.onBeforeRequest({ requestId: n, tabId: 1, frameId: 0, type, method, url: "" });
  }
  const kept = [...wire.chains.keys()];
  assert.deepEqual([kept.length, ...kept.slice(0, 3), kept.at(-1)], [2000, 0, 1, 102, 2099]);
});

test("the sign works under a strict policy and over a modal dialog, and takes no focus", async () => {
  const site = await Site.start(wield, {
    "/": page("<h1>Strict</h1><dialog><input type=password></dialog>", {
      "content-security-policy": "default-src 'none'; require-trusted-types-for 'script'",
    }),
  });
  const person = await Person.at(browser, await browser.open(`${site.url}/`));
  const { id: tabId } = (await browser.tabs()).find(({ url }) => url === `${site.url}/`);
  await start(browser, { tabId });
  await assert.rejects(start(browser, { tabId }), /Another recording is under way/);
  await person.sees("wield-sign", { isShown: false });
  await person.evaluate(`document.querySelector("wield-sign").remove()`);
  await person.evaluate(`document.querySelector("dialog").showModal()`);
  await person.sees("dialog wield-sign", { isShown: false });
  assert.ok((await person.accessible()).some(({ name }) => name === "Wield is recording this tab"));
  const low = await person.placeOf("Done");
  await person.click("Move this sign");
  assert.ok((await person.placeOf("Done")).y < low.y - 200, "it has its style");
  assert.equal(await person.evaluate("document.activeElement.type"), "password");
  await person.click("Cancel");
  assert.equal(await outcome(browser), null);
  assert.deepEqual(site.urls(), ["/", "/"]);
  await assertOff(person);
  await person.close();
});

/** The hooks are proxies, which give no name here. */
const IS_UNHOOKED = `String(fetch).includes("fetch") && String(XMLHttpRequest.prototype.send).includes("send")`;

async function assertOff(person) {
  const state = `chrome.scripting.getRegisteredContentScripts().then((scripts) =>
    scripts.length === 0 && !chrome.webRequest.onBeforeRequest.hasListeners())`;
  await until("the recorder to be off", () => browser.inExtension(state), 10_000);
  const isClean = `${IS_UNHOOKED} && !document.querySelector("wield-sign")`;
  await until("the page to be left alone", () => person.evaluate(isClean), 10_000);
}

test("nothing is left after a closed tab or a stopped worker", async () => {
  const site = await Site.start(wield);
  const url = `${site.url}/`;
  const begin = () => Person.atRecorded(browser, url, () => start(browser, { url }));
  await assert.rejects(start(browser, { url: "about:blank" }), /Only an http or https page/);
  await (await begin()).close();
  assert.equal(await outcome(browser), null);

  const person = await begin();
  assert.equal(await person.evaluate(IS_UNHOOKED), false);
  const bridge = await wield.bridgePid();
  await browser.stopWorker();
  await wield.newBridge(bridge);
  await assertOff(person);
  await person.close();
});
