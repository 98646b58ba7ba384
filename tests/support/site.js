// A website on loopback that remembers all that reaches it.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { text } from "node:stream/consumers";
import { scratch, until } from "./basics.js";

export class Site {
  /** @type {{ host: string, method: string, url: string, headers: object, body: string }[]} */
  requests = [];
  connections = 0;
  /** By path. A handler's return value is sent as JSON. */
  routes = {
    "/": (_, response) => html(response, "<link rel=icon href=data:,><h1>Home</h1>"),
    "/echo": ({ query }) => ({ value: query.get("value") }),
    "/save": ({ body }) => JSON.parse(body),
  };

  static async start(wield, routes = {}, { tls = false } = {}) {
    const site = new this();
    Object.assign(site.routes, routes);
    const handler = (request, response) => site.#handle(request, response);
    const keys = tls === true ? certificate() : tls;
    const server = keys ? https.createServer(keys, handler) : http.createServer(handler);
    server.on(
      "upgrade",
      (request, socket) => (site.requests.push({ url: request.url }), socket.destroy()),
    );
    server.on("connection", () => site.connections++);
    await once(server.listen(0, "127.0.0.1"), "listening");
    site.port = server.address().port;
    site.url = `http://127.0.0.1:${site.port}`;
    site.close = () => (server.close(), server.closeAllConnections());
    wield.onClose(site.close);
    return site;
  }

  async #handle(request, response) {
    const { method, url, headers } = request;
    const { pathname, searchParams } = new URL(`http://site${url}`);
    const seen = { host: headers.host, method, url, headers, body: "" };
    if (pathname !== "/favicon.ico") this.requests.push(seen);
    if (!/^(GET|HEAD)$/.test(method)) seen.body = await text(request).catch(() => "");
    const route = this.routes[pathname] ?? this.routes["*"];
    if (!route) return response.writeHead(404).end();
    const body = await route(
      Object.assign(request, { query: searchParams, body: seen.body }),
      response,
    );
    if (body === undefined || body === response || response.headersSent) return;
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  }

  urls(start = "") {
    return this.requests.map(({ url }) => url).filter((url) => url.startsWith(start));
  }

  /** The bodies of all requests that could change something. */
  writes() {
    const isWrite = ({ method }) => !/^(GET|HEAD|OPTIONS)$/.test(method);
    return this.requests.filter(isWrite).map(({ body }) => body);
  }

  /** Makes `pathname` leave its first request unanswered. Gives a wait for that request. */
  holdFirst(pathname) {
    let held;
    this.routes[pathname] = (_, response) => (held ? { value: "again" } : void (held = response));
    return () => until(`a request for ${pathname}`, () => held);
  }
}

export function html(response, body, headers = {}) {
  response.writeHead(200, { "content-type": "text/html", ...headers }).end(body);
}

export const redirect =
  (location, status = 302) =>
  (_, response) =>
    response.writeHead(status, { location }).end();

export function allowOrigin(request, response) {
  response.setHeader("access-control-allow-origin", request.headers.origin ?? "*");
  response.setHeader("access-control-allow-credentials", "true");
  response.setHeader("access-control-allow-headers", "authorization, x-client");
}

function certificate() {
  const folder = scratch();
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(folder, name));
  const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
  execFileSync("openssl", [...flags.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}
