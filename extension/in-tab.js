// Makes the requests in a site's tab. It lives in the extension's isolated world, where the page
// cannot see or call it, and it listens to nothing but its port to the service worker.

/** @import { Answer, FromTab, Piece, ToTab } from "./messages.js" */

/**
 * It is injected as text, so it can use nothing from outside itself.
 * @param {string} portName
 * @param {string} origin
 * @returns {boolean} Whether requests can leave from this page.
 */
export function serveInTab(portName, origin) {
  // A sandboxed page has the site's address but not its origin.
  if (self.origin !== origin) return false;

  // Under 64 KB as base64. The browser copies a larger message through fresh memory at each hop.
  const PIECE_BYTES = 45_000;
  const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  /** @type {Map<string, AbortController>} */
  const underWay = new Map();

  /** @param {chrome.runtime.Port} port */
  function accept(port) {
    if (port.name !== portName) return;
    chrome.runtime.onConnect.removeListener(accept);
    /** @param {FromTab} message */
    const send = (message) => {
      try {
        port.postMessage(message);
      } catch {
        // The service worker has given this tab up.
      }
    };
    port.onMessage.addListener(async (/** @type {ToTab} */ message) => {
      if (message.type === "ping") send({ type: "pong", marker: message.marker });
      if (message.type === "abort") underWay.get(message.marker)?.abort();
      if (message.type === "fetch") send(await exchange(message, send));
      if (message.type === "redact") {
        const { marker, tokens, text } = message;
        const secrets = [...wieldTokens.secretsOf(tokens), ...tokens.fromSteps];
        send({ type: "redacted", marker, text: redactText(text, secrets) });
      }
    });
    port.onDisconnect.addListener(() => underWay.forEach((request) => request.abort()));

    // The page's own scripts may still have cookies to set, but a slow page is not waited out.
    if (document.readyState !== "loading") return send({ type: "ready" });
    document.addEventListener("DOMContentLoaded", () => send({ type: "ready" }), { once: true });
    setTimeout(() => send({ type: "ready" }), 3000);
  }

  /**
   * @param {ToTab & { type: "fetch" }} order
   * @param {(message: FromTab) => void} send
   * @returns {Promise<FromTab>}
   */
  async function exchange({ marker, request: draft, tokens, notAfter, mostBytes }, send) {
    const controller = new AbortController();
    underWay.set(marker, controller);
    try {
      const request = tokens ? await wieldTokens.fill(draft, tokens) : draft;
      if ("trouble" in request) return { type: "unsent", marker, ...request };
      if (Date.now() > notAfter) return { type: "late", marker };
      // Read before and after, since the answer may set a new value and echo the old.
      if (tokens) wieldTokens.secretsOf(tokens);
      // Parsed with no base, so that the page's <base> has no say.
      const response = await fetch(new URL(`${request.url}#${marker}`), {
        method: request.method,
        headers: request.headers,
        body: request.body,
        credentials: request.credentials,
        redirect: "manual",
        cache: "no-store",
        signal: controller.signal,
      });
      if (response.type === "opaqueredirect") return { type: "opaque", marker };
      const { status } = response;
      const body = relay((piece) => send({ type: "piece", marker, piece }));
      /** @type {Uint8Array[]} No part of it leaves the tab until all of it is redacted. */
      const unredacted = [];
      const take = tokens ? unredacted.push.bind(unredacted) : body.add;
      const size = await readUpTo(mostBytes, response, take);
      if (size === undefined) {
        controller.abort();
        return { type: "tooLarge", marker, status };
      }
      const secrets = tokens ? wieldTokens.secretsOf(tokens) : [];
      const inLowerCase = secrets.map((secret) => secret.toLowerCase());
      /** @type {[string, string][]} */
      const headers = [...response.headers].map(([name, value]) => [
        redactText(name, inLowerCase),
        redactText(value, secrets),
      ]);
      if (secrets.length > 0) body.add(wieldRedact(joined(unredacted), secrets));
      else unredacted.forEach(body.add);
      return { type: "answer", marker, answer: { status, headers, body: body.finish(), size } };
    } catch {
      return { type: "opaque", marker };
    } finally {
      underWay.delete(marker);
    }
  }

  /**
   * @param {string} text
   * @param {string[]} secrets
   */
  function redactText(text, secrets) {
    if (secrets.length === 0) return text;
    return new TextDecoder().decode(wieldRedact(new TextEncoder().encode(text), secrets));
  }

  /**
   * Gives the size, or nothing if that is too large.
   * @param {number} mostBytes
   * @param {Response} response
   * @param {(chunk: Uint8Array) => void} take
   */
  async function readUpTo(mostBytes, response, take) {
    let size = 0;
    const reader = response.body?.getReader();
    for (let chunk; (chunk = (await reader?.read())?.value);) {
      if ((size += chunk.length) > mostBytes) return undefined;
      take(chunk);
    }
    return size;
  }

  /**
   * Sends a large body on in pieces while it arrives.
   * @param {(piece: Piece) => void} send
   */
  function relay(send) {
    /** @type {Uint8Array[]} */
    const held = [];
    let [size, sent] = [0, 0];
    const flush = () => {
      const bytes = joined(held.splice(0));
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        send({ at: sent + at, base64: bytes.subarray(at, at + PIECE_BYTES).toBase64() });
      }
      sent = size;
    };
    return {
      /** @param {Uint8Array} chunk */
      add(chunk) {
        held.push(chunk);
        if ((size += chunk.length) - sent > PIECE_BYTES) flush();
      },
      /** @returns {Answer["body"]} */
      finish() {
        if (sent === 0) return encode(joined(held));
        flush();
        return { pieces: sent };
      },
    };
  }

  /** @param {Uint8Array[]} chunks */
  function joined(chunks) {
    if (chunks.length === 1) return chunks[0];
    const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
    chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
    return bytes;
  }

  /** @param {Uint8Array} bytes */
  function encode(bytes) {
    try {
      return { text: strictUtf8.decode(bytes) };
    } catch {
      return { base64: bytes.toBase64() };
    }
  }

  chrome.runtime.onConnect.addListener(accept);
  return true;
}
