// Recipe files and recordings for the tests of `wield dev run`.

import { writeFileSync } from "node:fs";
import path from "node:path";

let files = 0;

/** Writes text, bytes, or any other value as JSON, to a new file. Gives its path. */
export function file(wield, content, extension = "json") {
  const name = path.join(wield.folder, `${++files}.${extension}`);
  const isRaw = typeof content === "string" || Buffer.isBuffer(content);
  writeFileSync(name, isRaw ? content : JSON.stringify(content, null, 2));
  return name;
}

export const devRun = (wield, recipe, ...args) =>
  wield.json("dev", "run", file(wield, recipe), ...args);

/** Overrides for `recipe()`: the output is `{value: expression}`. */
export const giving = (expression) => ({
  output: { schema: { type: "object" }, value: `{value: ${expression}}` },
});

export const getStep = (id, url, { request, ...step } = {}) => ({
  id,
  request: { method: "GET", url, ...request },
  extract: { json: { value: "value" } },
  ...step,
});

/** Overrides for `recipe()`: pages that each name the next one in `member`. */
export const paged = (member) => ({
  request: { query: { [member]: "{{ page.cursor }}" } },
  step: {
    extract: { json: { value: "value", next: member } },
    paginate: { next: "current.next", max_pages: 5 },
  },
  ...giving("steps.get[].value"),
});

export const pairs = (object) => Object.entries(object).map(([name, value]) => ({ name, value }));

/** A HAR entry whose answer is `{value}`. */
export function entry(url, value, { request, response, ...more } = {}) {
  return {
    startedDateTime: "2024-03-01T10:00:00.000+01:00",
    time: 12,
    request: { method: "GET", url, headers: [], ...request },
    response: {
      status: 200,
      headers: [],
      content: { mimeType: "application/json", text: JSON.stringify({ value }) },
      ...response,
    },
    ...more,
  };
}

export const har = (...entries) => ({ log: { version: "1.2", entries } });
