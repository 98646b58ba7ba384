// Builds a step's request from the signed recipe and the values of its holes. The twin of
// crates/recipe/src/request: tests/vectors/requests.json keeps the two equal.

import { buildBody } from "./body.js";
import { REQUEST_BODY_BYTES, REQUEST_LINE_BYTES } from "./limits.js";
import { elementsOf, fieldsOf, membersOf, partsOf, scalarText } from "./template.js";
import { escape, urlEncoded } from "./urls.js";

/** @import { Exact } from "./exact-json.js" */
/** @import { HttpRequest, Site } from "./messages.js" */
/** @import { Holes } from "./template.js" */

// What Fetch forbids, and the headers that make a server treat a request as another method.
const FORBIDDEN_HEADERS =
  "accept-(charset|encoding)|access-control-request-(headers|method)|connection|" +
  "content-length|cookie2?|date|dnt|expect|host|keep-alive|origin|referer|set-cookie|te|" +
  "trailer|transfer-encoding|upgrade|via|x-http-method(-override)?|x-method-override|" +
  "proxy-.*|sec-.*";
export const ALLOWED_HEADER = new RegExp(`^(?!(${FORBIDDEN_HEADERS})$)[\\w!#$%&'*+.^\`|~-]+$`, "i");

/**
 * @param {Map<string, Exact>} request A step's `request`.
 * @param {Pick<Site, "url" | "origins">} site
 * @param {Holes} holes
 * @returns {HttpRequest}
 */
export function buildRequest(request, site, holes) {
  let url = fillUrl(scalarText(request.get("url")), holes);
  if (url.startsWith("/")) url = site.url + url;
  const query = urlEncoded(fieldsOf(request.get("query"), holes));
  if (query) url += (url.includes("?") ? "&" : "?") + query;
  if (!isAllowed(url, site)) throw new Error("the URL is not on an origin that the site lists");

  const given = membersOf(request.get("headers"), holes).filter(([, value]) => value !== null);
  /** @type {[string, string][]} */
  const headers = given.map(([name, value]) => {
    if (!ALLOWED_HEADER.test(name)) throw new Error("a header's name is not allowed");
    if (/[^\t -~]/.test(scalarText(value))) throw new Error("a header is not printable ASCII");
    return [name, scalarText(value)];
  });
  const size = (/** @type {string} */ text) => new TextEncoder().encode(text).length;
  if ([url, ...headers.flat()].some((line) => size(line) > REQUEST_LINE_BYTES)) {
    throw new Error("the URL or a header is too long");
  }
  const [type, body = null] = buildBody(request, holes);
  if (body && size(body) > REQUEST_BODY_BYTES) throw new Error("the body is too long");
  if (type && !headers.some(([name]) => /^content-type$/i.test(name))) {
    headers.push(["Content-Type", type]);
  }
  const credentials = request.get("credentials") === "omit" ? "omit" : "include";
  return { method: scalarText(request.get("method")), url, headers, body, credentials };
}

/**
 * The request that follows a redirect.
 * @param {HttpRequest} from
 * @param {number} status
 * @param {string} url
 * @returns {HttpRequest}
 */
export function redirected(from, status, url) {
  // As in Fetch, credentials that were meant for one origin do not travel to another.
  const stays = new URL(from.url).origin === new URL(url).origin;
  const headers = from.headers.filter(([name]) => stays || !/^authorization$/i.test(name));
  if (status > 303 || /^(GET|HEAD)$/.test(from.method)) return { ...from, url, headers };
  const rest = headers.filter(([name]) => !/^content-/i.test(name));
  return { ...from, method: "GET", url, headers: rest, body: null };
}

/**
 * Compares whole origins, as the browser parses them.
 * @param {string} url
 * @param {Pick<Site, "origins">} site
 */
export function isAllowed(url, site) {
  if (!URL.canParse(url)) return false;
  const { protocol, username, password, origin } = new URL(url);
  return /^https?:$/.test(protocol) && !username && !password && site.origins.includes(origin);
}

/**
 * @param {string} template
 * @param {Holes} holes
 */
function fillUrl(template, holes) {
  let url = "";
  for (const part of partsOf(template)) {
    if (typeof part === "string") url += part;
    else if (/^(https?:\/\/[^/?]+)?\/[^?]*$/.test(url)) url += segments(holes.get(part.hole));
    else throw new Error("a hole in a URL stands only in its path");
  }
  if (/[^!-~\u0080-\uffff]|[\\#]/.test(url)) throw new Error("a URL holds a forbidden character");
  // A browser reads %2e as a dot, and a hole could complete one.
  const isDots = (/** @type {string} */ segment) => /^(\.|%2e){1,2}$/i.test(segment);
  if (url.split("?")[0].split("/").some(isDots)) throw new Error("a path holds '.' or '..'");
  return url;
}

/** @param {Exact | undefined} value */
function segments(value) {
  const texts = elementsOf(value ?? null).map(scalarText);
  if (texts.length === 0 || texts.some((text) => ["", ".", ".."].includes(text))) {
    throw new Error("a path segment is empty, '.' or '..'");
  }
  return texts.map(escape).join("/");
}
