// A site that keeps a different secret in every place where a site can keep one.

import { createHash } from "node:crypto";
import { Site } from "./site.js";

/** By place. Reading a name makes its secret, so none that is planted can go unsearched. */
export const planted = new Map();
const secret = new Proxy(planted, {
  get(_, place) {
    const digits = createHash("sha256").update(place).digest("base64url").replace(/[-_]/g, "");
    if (!planted.has(place)) planted.set(place, `k${digits.slice(0, 12)}7${digits.slice(12, 24)}`);
    return planted.get(place);
  },
});

// As people choose them: nothing about their looks gives them away.
planted.set("formUser", "philippa.quarrington").set("formPassword", "marmalade otter & sons");
planted.set("fetchUser", "bartholomew@okonkwo.example").set("fetchPassword", "velvetthunderclap");

const PLANTS = ["Tomato Roma", "Tomato Zebra", "Tomato Oxheart", "Bean Borlotti", "Bean Runner"];
const plantsWith = (word) => PLANTS.filter((name) => name.toLowerCase().includes(word));

const LOGIN = `<form method=post action=/session>
  <input type=hidden name=state value=${secret.loginField}>
  <input name=login><input name=pw type=password><button>Log in</button></form>`;

const UNLOCK = `<input id=account><input id=phrase type=password><button>Unlock</button><script>
  document.querySelector("button").onclick = async () => {
    const body = JSON.stringify({ account: account.value, phrase: phrase.value });
    const headers = { "content-type": "application/json" };
    const keys = await (await fetch("/api/unlock", { method: "POST", headers, body })).json();
    localStorage.plain = keys.local;
    localStorage.auth = JSON.stringify({ user: { access: keys.localJson } });
    localStorage["cache-" + keys.localKey] = "1";
    sessionStorage.plain = keys.session;
    sessionStorage.state = JSON.stringify({ refresh: keys.sessionJson });
    location = "/enter/${secret.pagePath}?ticket=${secret.pageQuery}";
  };</script>`;

const frame = (main) => `<!DOCTYPE html><meta charset=utf-8><link rel=icon href=data:,>
  <title>Seeds ${secret.title}</title><meta name=csrf-token content=${secret.meta}>
  <!-- ${secret.comment} --><style>.${secret.style} { color: red }</style>
  <body data-session=${secret.dataAttribute} data-${secret.attributeName}=1>
  <nav id=${secret.id} class="bar ${secret.className}"><a href="/logout?t=${secret.link}">Log out</a>
  <a href="/u/${secret.linkPath}#${secret.linkFragment}">${secret.text}</a></nav>
  <script type=application/json id=boot>{"key":"${secret.embedded}","${secret.embeddedKey}":1}</script>
  <script>const config = { nonce: "${secret.script}" };</script>
  <main id=main-${secret.mainId}>${main}</main>`;

const HOME = frame(`
  <input id=q><button id=search>Search</button><ul id=found></ul>
  <form action=/plants><input name=word></form>
  <form method=post action=/notes enctype=multipart/form-data>
    <input type=hidden name=authenticity value=${secret.hiddenInput}>
    <input name=note><button id=add>Add</button></form>
  <script>
    const post = (url, body, headers) => fetch(url, { method: "POST", body, headers });
    const form = new FormData();
    form.append("proof", "${secret.multipartField}");
    const booted = Promise.all([
      fetch("/api/me/${secret.path};jsessionid=${secret.matrix}?key=${secret.query}&${secret.bareQuery}#${secret.fragment}", {
        headers: { "x-api-key": "${secret.customHeader}", authorization: "Basic " + btoa("me:${secret.basic}") },
      }).then((response) => response.json()),
      post("/api/log", new URLSearchParams({ proof: "${secret.formField}", "${secret.formName}": 1 })),
      post("/api/log", form),
      post("/api/log", JSON.stringify({ proof: "${secret.sentJson}", "${secret.sentKey}": [1] }), {
        "content-type": "application/json", "x-state": JSON.parse(sessionStorage.state ?? "{}").refresh,
      }),
      post("/api/log", "${secret.sentText}", { "x-local": localStorage.plain, "x-tab": sessionStorage.plain }),
      fetch("/api/feed"),
      fetch("/api/hop"),
    ]);
    booted.then(() => (document.body.id = "ready"));
    search.onclick = async () => {
      const [me] = await booted;
      const response = await fetch("/api/plants?q=" + q.value + "&nonce=" + config.nonce, {
        headers: {
          authorization: "Bearer " + JSON.parse(localStorage.auth).user.access,
          "x-xsrf-token": /xsrf=(\\w+)/.exec(document.cookie)[1],
          "x-csrf-token": document.querySelector("[name=csrf-token]").content,
          "x-ticket": me.ticket,
        },
      });
      found.innerHTML = (await response.json()).plants.map(({ name }) => "<li>" + name).join("");
    };
  </script>`);

const page = (body) => ({ type: "text/html", body });
const json = (value) => ({ type: "application/json", body: JSON.stringify(value) });
const moved = (location, more) => ({ status: 303, headers: { location, ...more } });
const REFUSED = { status: 403 };

/** `notes` gets what is written. */
const routes = (notes) => ({
  "/login": () => page(LOGIN),
  "/session": () =>
    moved(`/unlock?code=${secret.loginRedirect}`, {
      "set-cookie": [`sid=${secret.httpOnlyCookie}; HttpOnly`, `xsrf=${secret.readableCookie}`],
    }),
  "/unlock": () => page(UNLOCK),
  "/api/unlock": () => {
    const names = ["local", "localJson", "localKey", "session", "sessionJson"];
    return json(Object.fromEntries(names.map((name) => [name, secret[name]])));
  },
  "/enter": () => moved(`/#access_token=${secret.redirectFragment}`),
  "/": () => page(HOME),
  "/api/me": () => json({ ticket: secret.jsonToken, sessions: { [secret.jsonKey]: { at: 1 } } }),
  "/api/log": () => ({ type: "text/plain", body: secret.textAnswer }),
  "/api/feed": () => ({
    type: "text/xml",
    body: `<feed key="${secret.xmlAttribute}"><key>${secret.xmlText}</key></feed>`,
  }),
  "/api/hop": () => moved(`/api/log/${secret.redirectPath}?sig=${secret.redirectQuery}`),
  "/api/plants": ({ headers, query }) => {
    const proofs = [
      [headers.authorization, `Bearer ${secret.localJson}`],
      [headers["x-xsrf-token"], secret.readableCookie],
      [headers["x-csrf-token"], secret.meta],
      [headers["x-ticket"], secret.jsonToken],
      [query.get("nonce"), secret.script],
    ];
    if (proofs.some(([sent, wanted]) => sent !== wanted)) return REFUSED;
    const row = (name) => ({ name, share: secret.rowValue, grants: { [secret.rowKey]: true } });
    return json({ plants: plantsWith(query.get("q")).map(row), next_key: secret.jsonValue });
  },
  "/plants": ({ query }) => {
    const row = (name) => `<li class="plant ${secret.rowClass}" data-key=${secret.rowData}>
      <a class=name href="/plant/${PLANTS.indexOf(name)}?sig=${secret.rowLink}">${name}</a>
      <span class=${secret.cellClass}>in stock</span>`;
    const rows = plantsWith(query.get("word")).map(row).join("");
    return page(frame(`<ul class=${secret.listClass}>${rows}</ul>`));
  },
  "/notes": ({ body }) => {
    if (!body.includes(secret.hiddenInput)) return REFUSED;
    notes.push(/name="note"\r\n\r\n(.*)/.exec(body)[1]);
    return moved(`/saved?flash=${secret.writeRedirect}`);
  },
  "/saved": () => page(frame("<p id=saved>Saved</p>")),
});

/** A `Site` with `notes`, and `har()`: all that passed so far, as a proxy would have saved it. */
export async function startVault(wield) {
  const [notes, entries] = [[], []];
  const table = routes(notes);
  const site = await Site.start(wield, { "/": answer, "*": answer });

  function answer(request, response) {
    const route = table[/^(\/api)?\/\w*/.exec(request.url)[0]];
    const { status = 200, type, body = "", ...rest } = route?.(request) ?? { status: 404 };
    const headers = {
      ...(type && { "content-type": type }),
      "x-session-token": secret.responseHeader,
      etag: `"${secret.etag}"`,
      link: `</next?cursor=${secret.linkHeader}>; rel="preconnect"`,
      ...rest.headers,
    };
    response.writeHead(status, headers).end(body);
    const mimeType = request.headers["content-type"];
    entries.push({
      startedDateTime: new Date().toISOString(),
      request: {
        method: request.method,
        url: site.url + request.url,
        headers: listed(request.headers),
        cookies: listed(Object.fromEntries(cookiesOf(request))),
        ...(mimeType && { postData: { mimeType, text: request.body } }),
      },
      response: { status, headers: listed(headers), content: { mimeType: type ?? "", text: body } },
    });
  }
  const har = () => JSON.stringify({ log: { version: "1.2", entries: entries.splice(0) } });
  return Object.assign(site, { notes, har });
}

const cookiesOf = ({ headers }) => headers.cookie?.split("; ").map((one) => one.split("=")) ?? [];

const listed = (headers) =>
  Object.entries(headers).flatMap(([name, all]) => [all].flat().map((value) => ({ name, value })));
