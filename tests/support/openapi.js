// Holds the registry's OpenAPI description true: each answer that a test gets is checked against it.

import Ajv from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { ROOT } from "./basics.js";

export const OPENAPI = JSON.parse(readFileSync(path.join(ROOT, "crates/registry/openapi.json")));

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(OPENAPI, "api");

export function assertDescribed(method, route, { status, json }) {
  if (json === undefined) return;
  const asked = route.split("?")[0];
  const fits = (pattern) => RegExp(`^${pattern.replaceAll(/\{\w+\}/g, "[^/]+")}$`).test(asked);
  const pattern = Object.keys(OPENAPI.paths).find(fits) ?? "";
  const answer = ["paths", pattern, method.toLowerCase(), "responses", status];
  const place =
    status >= 400
      ? ["components", "schemas", "Error"]
      : [...answer, "content", "application/json", "schema"];
  const pointer = place.map((part) => encodeURIComponent(String(part).replaceAll("/", "~1")));
  const validate = ajv.getSchema(`api#/${pointer.join("/")}`);
  assert.ok(validate, `${method} ${route} is not described with the status ${status}`);
  assert.ok(validate(json), `${method} ${route}: ${ajv.errorsText(validate.errors)}`);
}
