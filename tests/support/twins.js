// Runs one of the extension's twins of Rust code on the cases from standard input, for the Rust
// tests that hold the two equal.

import { json } from "node:stream/consumers";
import { parseExactly } from "../../extension/exact-json.js";
import { defineRedaction } from "../../extension/in-tab-redaction.js";
import { buildRequest } from "../../extension/request.js";

defineRedaction();

const twins = {
  request({ site, request, holes }) {
    try {
      return buildRequest(parseExactly(request), site, parseExactly(holes));
    } catch (error) {
      if (error.name !== "Error") throw error;
      return null;
    }
  },
  redact: ({ bytes, secrets }) => [...globalThis.wieldRedact(Uint8Array.from(bytes), secrets)],
};

const cases = await json(process.stdin);
process.stdout.write(JSON.stringify(cases.map(twins[process.argv[2]])));
