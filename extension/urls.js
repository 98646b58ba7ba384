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
