/**
 * For logging a URL that the site chose, since it may have put a token in the query.
 * @param {string} url
 */
export function withoutQueryValues(url) {
  const { origin, pathname, search } = new URL(url);
  // A member with no name may be the token itself.
  const redact = (/** @type {string} */ member) => member.replace(/^([^=]*=)?.*$/, "$1[redacted]");
  return origin + pathname + (search && `?${search.slice(1).split("&").map(redact).join("&")}`);
}

/** @param {string | undefined} url */
export function originOf(url) {
  return url && /^https?:/.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;
}

/** @param {[string, string][]} fields */
export function urlEncoded(fields) {
  return fields.map((field) => field.map(escape).join("=")).join("&");
}

/**
 * Everything but what RFC 3986 calls unreserved.
 * @param {string} text
 */
export function escape(text) {
  const hex = (/** @type {string} */ letter) => letter.charCodeAt(0).toString(16).toUpperCase();
  return encodeURIComponent(text).replace(/[!'()*]/g, (letter) => `%${hex(letter)}`);
}
