// Builds a step's request from the signed recipe and the values of its holes. The twin of
// crates/recipe/src/request.rs: tests/vectors/requests.json keeps the two equal.

import { REQUEST_LINE_BYTES } from "./limits.js";
import { fill, fillText, partsOf, scalarText } from "./template.js";

/** @import { Exact } from "./exact-json.js" */
/** @import { HttpRequest, Site } from "./messages.js" */
/** @import { Holes } from "./template.js" */

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
// What Fetch forbids, and the headers that make a server treat a request as another method.
const FORBIDDEN_HEADER = new RegExp(
  "^(accept-(charset|encoding)|access-control-request-(headers|method)|connection|" +
    "content-length|cookie2?|date|dnt|expect|host|keep-alive|origin|referer|set-cookie|te|" +
    "trailer|transfer-encoding|upgrade|via|x-http-method(-override)?|x-method-override|" +
    "proxy-.*|sec-.*)$",
  "i",
);

/**
 * @param {Map<string, Exact>} request A step's `request`.
 * @param {Pick<Site, "url" | "origins">} site
 * @param {Holes} holes
 * @returns {HttpRequest}
 */
export function buildRequest(request, site, holes) {
  let url = fillUrl(scalarText(request.get("url")), holes);
  if (url.startsWith("/")) url = site.url + url;
  for (const [name, value] of members(request.get("query"), holes)) {
    for (const element of elements(value).filter((element) => element !== null)) {
      url += `${url.includes("?") ? "&" : "?"}${escape(name)}=${escape(scalarText(element))}`;
    }
  }
  if (!isAllowed(url, site)) throw new Error("the URL is not on an origin that the site lists");

  /** @type {[string, string][]} */
  const headers = members(request.get("headers"), holes).map(([name, value]) => {
    if (!HEADER_NAME.test(name) || FORBIDDEN_HEADER.test(name)) {
      throw new Error("a header's name is not allowed");
    }
    if (/[^\t -~]/.test(scalarText(value))) throw new Error("a header is not printable ASCII");
    return [name, scalarText(value)];
  });
  const isTooLong = (/** @type {string} */ text) =>
    new TextEncoder().encode(text).length > REQUEST_LINE_BYTES;
  if ([url, ...headers.flat()].some(isTooLong)) throw new Error("the URL or a header is too long");
  const credentials = request.get("credentials") === "omit" ? "omit" : "include";
  return { method: scalarText(request.get("method")), url, headers, credentials };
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
  const texts = elements(value ?? null).map(scalarText);
  if (texts.length === 0 || texts.some((text) => ["", ".", ".."].includes(text))) {
    throw new Error("a path segment is empty, '.' or '..'");
  }
  return texts.map(escape).join("/");
}

/**
 * The members in their order, without those that came to null.
 * @param {Exact | undefined} object
 * @param {Holes} holes
 * @returns {[string, Exact][]}
 */
function members(object, holes) {
  return [...(object instanceof Map ? object : [])].flatMap(([name, shape]) => {
    const value = fill(shape, holes);
    return value === null ? [] : [[fillText(name, holes), value]];
  });
}

/** @param {Exact} value */
function elements(value) {
  return Array.isArray(value) ? value : [value];
}

/**
 * Everything but what RFC 3986 calls unreserved.
 * @param {string} text
 */
function escape(text) {
  const hex = (/** @type {string} */ letter) => letter.charCodeAt(0).toString(16).toUpperCase();
  return encodeURIComponent(text).replace(/[!'()*]/g, (letter) => `%${hex(letter)}`);
}
