// Takes tokens out of an answer before it leaves the tab, however the site has escaped them. The
// twin of crates/engine/src/secrets: a property test there keeps the two equal.

/** @import { Redact } from "./messages.js" */

/** It is injected as text, so it can use nothing from outside itself. */
export function defineRedaction() {
  const REDACTED = "[redacted]";
  // A shorter value is no secret, and would be found in everything.
  const SHORTEST = 4;
  // A URL in a URL in JSON has three layers of escapes, and a value may seem to have its own.
  const LAYERS = 5;
  /** @type {Record<string, string>} The names of the signs that tokens hold. */
  const ENTITIES = {
    ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", plus: "+", sol: "/", bsol: "\\" },
    ...{ equals: "=", colon: ":", period: ".", lowbar: "_" },
  };
  // Those of URLs, JSON, JavaScript, HTML and XML, and the zero bytes of UTF-16.
  const ESCAPE = new RegExp(
    String.raw`%H{2}|\\(?:u[dD][89abAB]H{2}\\u[dD][c-fC-F]H{2}|uH{4}|xH{2}|[\\/"'nrt])|\0|`
      .concat(String.raw`&(?:${Object.keys(ENTITIES).join("|")}|#[xX]H{1,6}|#\d{1,7});`)
      .replaceAll("H", String.raw`[\da-fA-F]`),
    "g",
  );

  // All text here has one letter for each byte, so that it works for any charset.
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder("latin1")];
  const bytesOf = (/** @type {string} */ text) => decoder.decode(encoder.encode(text));

  /** @param {string} escape */
  function decode(escape) {
    const name = escape.slice(1).replace(/;$/, "");
    if (escape[0] === "%") return decoder.decode(Uint8Array.of(parseInt(name, 16)));
    if (name.length <= 1) return { n: "\n", r: "\r", t: "\t" }[name] ?? name;
    if (name in ENTITIES) return ENTITIES[name];
    const radix = /^#\d/.test(name) ? 10 : 16;
    const codes = name
      .split("\\")
      .map((digits) => parseInt(digits.replace(/^#?[uxX]?/, ""), radix));
    const letter = codes[0] > 0x10ffff ? "" : String.fromCodePoint(...codes);
    return letter && letter.isWellFormed() ? bytesOf(letter) : escape;
  }

  /** @type {Redact} */
  function redact(bytes, secrets) {
    /** @type {Map<string, string>} */
    const meanings = new Map();
    /** @type {(escape: string) => string} */
    const meaningOf = (escape) =>
      meanings.get(escape) ?? meanings.set(escape, decode(escape)).get(escape) ?? "";
    const unescape = (/** @type {string} */ text) => text.replace(ESCAPE, meaningOf);

    const spellings = new Set();
    // A cookie may have quotes that the site drops.
    for (const secret of secrets.map((quoted) => quoted.replace(/^"(.*)"$/s, "$1"))) {
      let value = bytesOf(secret);
      if (value.length < SHORTEST || REDACTED.includes(value)) continue;
      spellings.add(value.replaceAll(" ", "+")).add(value.replaceAll("+", " "));
      const codes = Array.from(secret, (letter) => letter.charCodeAt(0));
      const isLatin1 = codes.length >= SHORTEST && codes.every((code) => code < 256);
      if (isLatin1) spellings.add(decoder.decode(Uint8Array.from(codes)));
      // Decoding a layer of the text also decodes what only looks like an escape in the value.
      for (let layer = 0; layer <= LAYERS && value.length >= SHORTEST; layer++) {
        spellings.add(value);
        value = unescape(value);
      }
    }

    /** @type {(text: string, layers: number) => number[][]} In order, and without overlaps. */
    const find = (text, layers) => {
      const decoded = layers > 0 ? unescape(text) : text;
      const found = decoded.length < text.length ? find(decoded, layers - 1) : [];
      moveToEscaped(found, text, meaningOf);
      for (const spelling of spellings) {
        for (let at = 0; (at = text.indexOf(spelling, at)) >= 0; at += spelling.length) {
          found.push([at, at + spelling.length]);
        }
      }
      return merged(found);
    };
    const places = spellings.size > 0 ? find(decoder.decode(bytes), LAYERS) : [];
    return places.length > 0 ? replaced(bytes, places) : bytes;
  }

  /**
   * Turns places in the unescaped text into places in `text`.
   * @param {number[][]} places
   * @param {string} text
   * @param {(escape: string) => string} meaningOf
   */
  function moveToEscaped(places, text, meaningOf) {
    if (places.length === 0) return;
    const escapes = text.matchAll(ESCAPE);
    let [next, shift] = [escapes.next().value, 0];
    for (const place of places) {
      for (const edge of [0, 1]) {
        for (; next && next.index - shift < place[edge]; next = escapes.next().value) {
          shift += next[0].length - meaningOf(next[0]).length;
        }
        place[edge] += shift;
      }
    }
  }

  /** @param {number[][]} places */
  function merged(places) {
    /** @type {number[][]} */
    const apart = [];
    for (const place of places.sort((a, b) => a[0] - b[0])) {
      const last = apart.at(-1);
      if (last && place[0] < last[1]) last[1] = Math.max(last[1], place[1]);
      else apart.push(place);
    }
    return apart;
  }

  /**
   * @param {Uint8Array} bytes
   * @param {number[][]} places
   */
  function replaced(bytes, places) {
    const [narrow, wide] = [REDACTED, REDACTED.replace(/./g, "\0$&")].map((mark) =>
      encoder.encode(mark),
    );
    const result = new Uint8Array(bytes.length + places.length * wide.length);
    let [done, length] = [0, 0];
    const append = (/** @type {Uint8Array} */ part) => {
      result.set(part, length);
      length += part.length;
    };
    for (const [start, end] of places) {
      append(bytes.subarray(done, start));
      const isUtf16 = bytes.subarray(start, end).includes(0);
      append(isUtf16 ? wide.subarray(bytes[start] === 0 ? 0 : 1) : narrow);
      done = end;
    }
    append(bytes.subarray(done));
    return result.subarray(0, length);
  }

  Object.assign(globalThis, { wieldRedact: redact });
}
