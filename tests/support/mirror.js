// A mirror of a registry that misbehaves when it is told to: a proxy on loopback.
//
//   const mirror = await Mirror.start(wield, registry.url);   // add `mirror.url` as the source
//   const old = await mirror.original("/v1/index");           // { body, signature }, as signed now
//   mirror.serve("/v1/index", old);                           // replays it from now on
//   mirror.alter(/recipes/, (answer) => ({ ...answer, body: `${answer.body} ` }));
//   mirror.reset();                                           // honest again, and no requests seen

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";

/**
 * @typedef {object} Answer
 * @property {number} status
 * @property {string | Buffer} body
 * @property {string} [signature] The header `Wield-Signature`.
 * @property {Record<string, string>} [headers] The others.
 * @property {boolean} [cut] Sends half of the body, and hangs up.
 */

const PASSED_ON = ["authorization", "content-type", "if-none-match"];
const PASSED_BACK = ["content-type", "etag", "retry-after"];

export class Mirror {
  /** @type {{ method: string, path: string, headers: object, status?: number }[]} */
  requests = [];
  connections = 0;
  /** Hangs up on every request. */
  offline = false;
  #rules = [];

  /** `owner` has `onClose`, as a `Wield` does. `tls` is a key and a certificate. */
  static async start(owner, upstream, { tls } = {}) {
    const mirror = Object.assign(new Mirror(), { upstream });
    const handle = (request, response) =>
      mirror.#handle(request, response).catch(() => response.destroy());
    const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
    server.on("connection", () => mirror.connections++);
    await once(server.listen(0, "127.0.0.1"), "listening");
    mirror.port = server.address().port;
    mirror.url = `${tls ? "https" : "http"}://127.0.0.1:${mirror.port}`;
    owner.onClose(() => (server.close(), server.closeAllConnections()));
    return mirror;
  }

  /** What the registry itself answers now. */
  async original(path, apiKey) {
    const { body, signature } = await this.#ask(path, {
      headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    });
    return { body, signature };
  }

  /**
   * Passes the answers to some requests through `change`. While there is any such rule, nothing is
   * answered with 304, so that the client gets to see them.
   * @param {string | RegExp | ((request: object) => boolean)} which A path, or a test of a request.
   * @param {(answer: Answer, request: object) => Answer | Promise<Answer>} change
   */
  alter(which, change) {
    const fits = ({ path }) => (which instanceof RegExp ? which.test(path) : which === path);
    this.#rules.push({ fits: typeof which === "function" ? which : fits, change });
  }

  /** Answers with `{ body, signature }`, whatever the registry says. */
  serve(which, { body, signature }) {
    this.alter(which, () => ({ status: 200, body, signature }));
  }

  reset() {
    [this.#rules, this.requests, this.connections, this.offline] = [[], [], 0, false];
  }

  paths() {
    return this.requests.map(({ path }) => path);
  }

  async #handle(request, response) {
    const { method, url: path } = request;
    const seen = { method, path, headers: request.headers };
    this.requests.push(seen);
    if (this.offline) return response.destroy();
    const headers = pick(PASSED_ON, (name) => request.headers[name]);
    const rules = [...this.#rules];
    if (rules.length > 0) delete headers["if-none-match"];
    const sent = await buffer(request);
    let answer = await this.#ask(path, { method, headers, body: sent.length ? sent : undefined });
    if (rules.length > 0) delete answer.headers.etag;
    for (const { fits, change } of rules) if (fits(seen)) answer = await change(answer, seen);

    const body = Buffer.from(answer.body);
    seen.status = answer.status;
    response.writeHead(answer.status, {
      ...answer.headers,
      ...(answer.signature !== undefined && { "wield-signature": answer.signature }),
      "content-length": body.length,
    });
    if (!answer.cut) return response.end(body);
    response.write(body.subarray(0, body.length >> 1), () => response.destroy());
  }

  async #ask(path, options) {
    const answer = await fetch(this.upstream + path, { ...options, redirect: "manual" });
    return {
      status: answer.status,
      body: Buffer.from(await answer.arrayBuffer()).toString(),
      signature: answer.headers.get("wield-signature") ?? undefined,
      headers: pick(PASSED_BACK, (name) => answer.headers.get(name)),
    };
  }
}

function pick(names, valueOf) {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]).filter(([, it]) => it));
}
