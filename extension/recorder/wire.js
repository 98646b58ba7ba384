// The requests that the browser says a tab made. Only these can be in a capture.

import { headersOf } from "../request-watch.js";
import { originOf } from "../urls.js";
import { MOST_REQUESTS } from "./budget.js";

/** @import { Budget, Kept } from "./budget.js" */
/** @import { Captured } from "./capture.js" */

/** @typedef {Omit<Captured, "kind" | "page" | "request_body" | "response_body">} Hop */
/**
 * @typedef {object} Chain A request and the redirects that followed.
 * @property {Hop[]} hops
 * @property {Captured["kind"]} kind
 * @property {number | undefined} frameId A service worker's request has none.
 * @property {string | null} page
 * @property {Kept} body
 * @property {Kept} form The JSON of its values by name, where the browser parsed the body.
 * @property {boolean} isOpen
 */

const BROWSERS_OWN =
  /^(cookie|sec-.*|user-agent|origin|referer|accept-encoding|upgrade-insecure-requests|dnt)$/;

export class Wire {
  /** @type {Map<string, Chain>} By the browser's id, oldest first. */
  chains = new Map();
  /** @type {Map<number, string>} Each frame's URL. */
  pages = new Map();
  #tabId;
  #budget;
  /** @type {(() => void)[]} */
  #stops = [];

  /**
   * @param {number} tabId
   * @param {Budget} budget
   */
  constructor(tabId, budget) {
    this.#budget = budget;
    this.#tabId = tabId;
    // A site's service worker sends the tab's requests from no tab, which no filter can ask for.
    const filter = {
      urls: ["http://*/*", "https://*/*"],
      types: ["main_frame", "sub_frame", "xmlhttprequest"],
    };
    /** @type {(event: any, listener: (details: any) => void, ...extra: string[][]) => void} */
    const on = (event, listener, ...extra) => {
      event.addListener(listener, filter, ...extra);
      this.#stops.push(() => event.removeListener(listener));
    };
    // Without "extraHeaders", the browser shows neither Cookie nor Set-Cookie.
    const { webRequest } = chrome;
    on(webRequest.onBeforeRequest, (details) => this.#begin(details), ["requestBody"]);
    on(webRequest.onSendHeaders, (details) => this.#send(details), ["requestHeaders"]);
    on(webRequest.onHeadersReceived, (details) => this.#answer(details), ["responseHeaders"]);
    on(webRequest.onBeforeRedirect, (details) => this.#answer(details), ["responseHeaders"]);
    on(webRequest.onCompleted, (details) => this.#end(details));
    on(webRequest.onErrorOccurred, (details) => this.#end(details));
  }

  stop() {
    for (const stop of this.#stops.splice(0)) stop();
  }

  /**
   * Whether a frame belongs to the site in the tab, and is not an advertisement or a payment form.
   * @param {string | undefined} url
   * @param {string | undefined} top
   */
  isOfSite(url, top = this.pages.get(0)) {
    if (!url || !top || !originOf(url) || !originOf(top)) return false;
    const [one, other] = [url, top].map((each) => new URL(each).hostname.replace(/^www\./, ""));
    return `.${one}`.endsWith(`.${other}`) || other.endsWith(`.${one}`);
  }

  /** @param {chrome.webRequest.OnBeforeRequestDetails} details */
  #begin({ requestId, tabId, frameId, type, initiator, method, url, timeStamp, requestBody }) {
    if (tabId !== this.#tabId && tabId !== chrome.tabs.TAB_ID_NONE) return;
    /** @type {Hop} */
    const hop = {
      at: timeStamp,
      method,
      url: url.split("#")[0],
      request_headers: [],
      status: null,
      response_headers: [],
    };
    const known = this.chains.get(requestId);
    if (known) return void known.hops.push(hop);

    const isTops = type === "main_frame" || (frameId === 0 && tabId >= 0);
    if (!isTops && !this.isOfSite(type === "sub_frame" ? url : initiator)) return;
    // Wield's own: a run that uses this tab, or a look into the cache.
    if (type === "xmlhttprequest" && url.includes("#wield-")) return;
    this.chains.set(requestId, {
      hops: [hop],
      kind: type === "xmlhttprequest" ? "fetch" : "page",
      frameId: tabId < 0 ? undefined : frameId,
      page: this.pages.get(frameId) ?? this.pages.get(0) ?? null,
      body: this.#budget.keep(textOf(requestBody?.raw)),
      form: this.#budget.keep(JSON.stringify(requestBody?.formData, decodeLegacy)),
      isOpen: true,
    });
    if (this.chains.size > MOST_REQUESTS) this.#forgetOne();
  }

  /** Polling is what fills a long recording. */
  #forgetOne() {
    const older = [...this.chains].slice(0, MOST_REQUESTS / 2);
    /** @type {(entry: [string, Chain]) => boolean} */
    const isPoll = ([, { kind, hops }]) => kind === "fetch" && hops[0].method === "GET";
    const [id, { body, form }] = older.find(isPoll) ?? older[0];
    this.#budget.drop(body, form);
    this.chains.delete(id);
  }

  /** @param {chrome.webRequest.OnSendHeadersDetails} details */
  #send({ requestId, requestHeaders }) {
    const chain = this.chains.get(requestId);
    const hop = chain?.hops.at(-1);
    if (!chain || !hop) return;
    hop.request_headers = headersOf(requestHeaders).filter(([name, value]) =>
      chain.kind === "page"
        ? name === "content-type"
        : !BROWSERS_OWN.test(name) && !(name === "accept" && value === "*/*"),
    );
  }

  /** @param {chrome.webRequest.OnHeadersReceivedDetails} details */
  #answer({ requestId, statusCode, responseHeaders }) {
    const hop = this.chains.get(requestId)?.hops.at(-1);
    if (!hop) return;
    hop.status = statusCode;
    hop.response_headers = headersOf(responseHeaders).filter(([name]) => name !== "set-cookie");
  }

  /** @param {{ requestId: string }} details */
  #end({ requestId }) {
    const chain = this.chains.get(requestId);
    if (chain) chain.isOpen = false;
  }
}

/** @param {chrome.webRequest.UploadData[]} [parts] */
function textOf(parts) {
  if (!parts?.length || !parts.every(({ bytes }) => bytes)) return undefined;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    return parts.map(({ bytes }) => decoder.decode(bytes, { stream: true })).join("");
  } catch {
    return undefined;
  }
}

/**
 * A form's value that is not UTF-8 comes as bytes.
 * @param {string} _
 * @param {unknown} value
 */
function decodeLegacy(_, value) {
  return value instanceof ArrayBuffer ? new TextDecoder("windows-1252").decode(value) : value;
}
