// Reads the page's tokens and puts them into a request, inside the tab. It is injected beside
// in-tab.js the first time that a recipe has tokens. crates/engine/src/tokens.rs reads alike.

/** @import { HttpRequest, PageToken, TokenTools, Tokens } from "./messages.js" */

/**
 * It is injected as text, so it can use nothing from outside itself.
 * @param {string} allowedHeader The pattern of the names that a recipe may set.
 */
export function defineTokenTools(allowedHeader) {
  // A page that has only just loaded may still be about to store its token.
  const SETTLED_MS = 2000;
  const MOST_REMEMBERED = 16;
  /** @type {Map<string, string[]>} A site may still echo a token that it has replaced. */
  const remembered = new Map();

  /**
   * @param {PageToken["store"]} store
   * @returns {[string, string][]}
   */
  function entriesOf(store) {
    try {
      if (store === "cookie") {
        return [...document.cookie.matchAll(/([^;= ][^;=]*)=([^;]*)/g)].map((it) => [it[1], it[2]]);
      }
      const storage = store === "local_storage" ? localStorage : sessionStorage;
      const keys = Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "");
      return keys.map((key) => [key, storage.getItem(key) ?? ""]);
    } catch {
      return []; // The person blocks this site's cookies.
    }
  }

  /**
   * One value for each name that matches. Of cookies with one name, the page's own is the first.
   * @param {PageToken} token
   */
  function valuesOf({ store, pattern, isGuess, path }) {
    const named = new RegExp(pattern, "s");
    const matching = entriesOf(store).filter(([name]) => named.test(name));
    return [...new Map(matching.reverse()).values()].map((stored) => {
      const text = store === "cookie" ? (attempt(decodeURIComponent, stored) ?? stored) : stored;
      const json = attempt(parseKeepingDigits, text);
      let value = store !== "cookie" && (typeof json === "string" || json === null) ? json : text;
      if (path !== null) value = path.split(".").reduce(memberOf, json);
      if (typeof value !== "string") return "";
      // Settings such as `dark` lie beside tokens, and are in every answer.
      return !isGuess || value.length >= (/\d/.test(value) ? 8 : 16) ? value : "";
    });
  }

  /** @type {(value: any, name: string) => any} */
  const memberOf = (value, name) =>
    typeof value === "object" && value && Object.hasOwn(value, name) ? value[name] : undefined;

  /** @param {string} text */
  function parseKeepingDigits(text) {
    /** @type {(name: string, value: unknown, context?: { source: string }) => unknown} */
    const asText = (_, value, context) =>
      typeof value === "number" ? (context?.source ?? String(value)) : value;
    return JSON.parse(text, asText);
  }

  /**
   * @param {(text: string) => any} read
   * @param {string} text
   */
  function attempt(read, text) {
    try {
      return read(text);
    } catch {
      return undefined;
    }
  }

  /** @type {TokenTools["secretsOf"]} */
  function secretsOf({ inPage }) {
    return inPage.flatMap((token) => {
      const source = JSON.stringify([token.store, token.pattern, token.path]);
      const present = valuesOf(token);
      const all = [...new Set([...present, ...(remembered.get(source) ?? [])])];
      remembered.set(source, all.slice(0, present.length + MOST_REMEMBERED));
      return all;
    });
  }

  /** @type {TokenTools["fill"]} */
  async function fill(request, tokens) {
    const written = JSON.stringify(request);
    const needed = tokens.inPage.filter(({ mark }) => written.includes(mark));
    const isMissing = (/** @type {PageToken} */ token) => !valuesOf(token).some(Boolean);
    while (needed.some(isMissing) && performance.now() < SETTLED_MS) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    // Only the tab that has a token can take it out of an answer.
    const mayBeElsewhere = tokens.inPage.filter(({ store }) => store !== "local_storage");
    const elsewhere = tokens.insists && mayBeElsewhere.find(isMissing);
    if (elsewhere) return { token: elsewhere.name, trouble: "missing" };
    for (const token of needed) {
      if (token.isOptional && isMissing(token)) {
        const headers = request.headers.filter(([, text]) => !text.includes(token.mark));
        request = { ...request, headers };
        continue;
      }
      const values = valuesOf(token);
      if (values.length > 1) return { token: token.name, trouble: "ambiguous" };
      if (!values[0]) return { token: token.name, trouble: "missing" };
      const filled = withValue(request, tokens.bodyKind, token.mark, values[0].toWellFormed());
      if (!filled) return { token: token.name, trouble: "unusable" };
      request = filled;
    }
    return request;
  }

  /**
   * Gives nothing if the value would change the request's shape.
   * @param {HttpRequest} request
   * @param {Tokens["bodyKind"]} bodyKind
   * @param {string} mark
   * @param {string} value
   * @returns {HttpRequest | undefined}
   */
  function withValue(request, bodyKind, mark, value) {
    const escaped = encodeURIComponent(value).replace(
      /[!'()*]/g,
      (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`,
    );
    const inBody = { body: JSON.stringify(value).slice(1, -1), form: escaped, multipart: value };
    /** @type {(text: string, spelling: string) => string} */
    const put = (text, spelling) => text.split(mark).join(spelling);
    /** @type {[string, string][]} */
    const headers = request.headers.map(([name, text]) => [put(name, value), put(text, value)]);
    const url = put(request.url, escaped);
    const spelling = bodyKind && bodyKind !== "text" ? inBody[bodyKind] : value;
    const body = request.body && put(request.body, spelling);
    const isHeader = new RegExp(allowedHeader, "i");
    const keepsShape =
      !/\/(\.|%2e){1,2}(\/|$)/i.test(url.split("?")[0]) &&
      headers.every(([name, text]) => isHeader.test(name) && !/[^\t -~]/.test(text)) &&
      !(bodyKind === "multipart" && body !== request.body && /[\r\n]|wield-boundary-/.test(value));
    return keepsShape ? { ...request, url, headers, body } : undefined;
  }

  Object.assign(globalThis, { wieldTokens: { fill, secretsOf } });
}
