// A mock site, served from a plan that a change can edit.

import { Site, html } from "../../tests/support/site.js";
import { DAYS, DOMAINS, rowsOf } from "./data.js";

const TOKEN = "k3J9xQ2mVb7Lp0ZsT5wYh8Rd";
const TOKEN_PLACES = {
  meta: `<meta name="csrf-token" content="${TOKEN}">`,
  input: `<form><input type="hidden" name="authenticity_token" value="${TOKEN}"></form>`,
  script: `<script>window.app = { csrfToken: "${TOKEN}" };</script>`,
  attribute: `<div id="app" data-xsrf="${TOKEN}"></div>`,
};

export const KINDS = {
  JSON: { format: "json" },
  "JSON in pages": { format: "json", next: ["next"] },
  "JSON behind a token": { format: "json", token: "meta" },
  "JSON inside a page": { format: "json", holder: "script" },
  cards: { format: "html", layout: "cards" },
  table: { format: "html", layout: "table", hasHeadings: true },
  "bare table": { format: "html", layout: "table" },
};

export function planOf(kind, roll) {
  const all = DOMAINS[roll.pick("domain", Object.keys(DOMAINS))];
  return {
    path: "/search",
    param: "q",
    count: 5 + roll.below("count", 8),
    fields: all.map((it) => ({ ...it, name: it.key, path: [it.key] })),
    list: roll.pick("list", [["items"], ["results"], ["data", "matches"]]),
    total: ["total"],
    linked: all[1].key,
    rowWrap: [],
    sideLists: [],
    className: (name) => name.replaceAll("_", "-"),
    tags: { list: "div", row: "div", field: "span" },
    classes: { list: "list", row: "item" },
    ...KINDS[kind],
  };
}

function put(target, [name, ...rest], value) {
  return name === undefined ? value : { ...target, [name]: put(target?.[name], rest, value) };
}

function jsonRow(plan, row) {
  const add = (object, field) => {
    const value = row(field);
    return put(object, field.path, value !== null && field.spell ? field.spell(value) : value);
  };
  return put({}, plan.rowWrap, plan.fields.reduce(add, {}));
}

const escaped = (value) => String(value ?? "").replaceAll("&", "&amp;");
const heading = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
/** The link goes round the second field, and a page shows no id. */
const shown = (plan) => plan.fields.filter(({ type, key }) => type !== "link" && key !== "id");

function htmlRow(plan, row) {
  const link = plan.fields.find(({ type }) => type === "link");
  const parts = shown(plan).map((field) => {
    const [value, isCell] = [escaped(row(field)), plan.layout === "table"];
    const named = isCell ? "" : ` class="${plan.className(field.name)}"`;
    const { field: tag, wrapper } = plan.tags;
    let part = isCell ? value : value && `<${tag}${named}>${value}</${tag}>`;
    if (field.key === plan.linked) part = `<a${named} href="${row(link)}">${value}</a>`;
    if (field.type === "date") {
      part = `<time${named} ${plan.dateAttribute ?? "datetime"}="${value}">some time ago</time>`;
    }
    return isCell ? `<td>${part}</td>` : wrapper ? `<${wrapper}>${part}</${wrapper}>` : part;
  });
  if (plan.layout === "table") return `<tr>${parts.join("")}</tr>`;
  const { row: tag } = plan.tags;
  return `<${tag} class="${plan.className(plan.classes.row)}">${parts.join(" ")}</${tag}>`;
}

function htmlList(plan, name, rows) {
  const [body, named] = [rows.map((row) => htmlRow(plan, row)).join("\n"), plan.className(name)];
  if (plan.layout !== "table")
    return `<${plan.tags.list} class="${named}">${body}</${plan.tags.list}>`;
  const headings = shown(plan).map(({ name }) => `<th>${heading(name)}</th>`);
  const head = plan.hasHeadings ? `<thead><tr>${headings.join("")}</tr></thead>` : "";
  return `<table class="${named}">${head}<tbody>${body}</tbody></table>`;
}

const page = (body) => `<!doctype html><html><head><title>Garden</title>
  <link rel="icon" href="data:,"></head><body>
  <nav><ul><li><a href="/">Home</a></li><li><a href="/help">Help</a></li></ul></nav>
  <main>${body}</main><footer><p>Garden club</p></footer></body></html>`;

export class MockSite {
  today = DAYS.same;

  static async start(wield, seed, plan) {
    const mock = Object.assign(new MockSite(), { seed, plan });
    const { url } = await Site.start(wield, {
      "/": (_, response) => html(response, page(TOKEN_PLACES[mock.plan.token] ?? "")),
      "*": (request, response) => mock.#answer(request, response),
    });
    return Object.assign(mock, { url });
  }

  #answer({ url, query, headers }, response) {
    const { plan, seed, today } = this;
    if (url.split("?")[0] !== plan.path) return response.writeHead(404).end("Not found");
    if (!query.has(plan.param)) return response.writeHead(400).end("No query");
    if (plan.token && headers["x-csrf-token"] !== TOKEN) return response.writeHead(403).end();
    const all = rowsOf(seed, query.get(plan.param), today, plan.count * (plan.next ? 2 : 1));
    const isFirst = !query.has("cursor");
    const rows = isFirst ? all.slice(0, plan.count) : all.slice(plan.count);
    const others = plan.sideLists.map((name) => [name, rowsOf(seed, name, today, 3)]);
    if (plan.format === "html") {
      const lists = [...others, ...(plan.hasNoList ? [] : [[plan.classes.list, rows]])];
      return html(response, page(lists.map((list) => htmlList(plan, ...list)).join("")));
    }
    const asJson = (rows) => rows.map((row) => jsonRow(plan, row));
    let json = Object.fromEntries(others.map(([name, rows]) => [name, asJson(rows)]));
    json = put(json, plan.total, 40 + today.first + query.get(plan.param).length);
    if (!plan.hasNoList) json = put(json, plan.list, asJson(rows));
    if (plan.next)
      json = put(json, plan.next, isFirst ? `c${seed.length}Zk93Qx${today.day}` : null);
    if (!plan.holder) return json;
    const text = JSON.stringify(json);
    const holders = {
      script: `<script id="state" type="application/json">${text}</script>`,
      variable: `<script>window.__PAGE__ = ${text};</script>`,
    };
    return html(response, page(holders[plan.holder]));
  }

  /** What a browser would export of one search. */
  async har(query) {
    const { plan } = this;
    const entries = [];
    const load = async (path, isPage) => {
      const sent = !isPage && plan.token ? { "x-csrf-token": TOKEN } : {};
      const answer = await fetch(this.url + path, { headers: sent });
      const [text, mimeType] = [await answer.text(), answer.headers.get("content-type")];
      const pairs = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));
      entries.push({
        startedDateTime: new Date(1_700_000_000_000 + entries.length * 3000).toISOString(),
        _resourceType: isPage ? "document" : "fetch",
        request: { method: "GET", url: this.url + path, headers: pairs(sent) },
        response: {
          status: answer.status,
          headers: pairs({ "content-type": mimeType }),
          content: { mimeType, text },
        },
      });
      return text;
    };
    await load("/", true);
    const search = `${plan.path}?${plan.param}=${query}`;
    const first = await load(search, plan.format === "html" || !!plan.holder);
    const cursor = plan.next?.reduce((json, name) => json[name], JSON.parse(first));
    if (cursor) await load(`${search}&cursor=${cursor}`, false);
    return { log: { version: "1.2", entries } };
  }
}
