import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import path from "node:path";
import { WIELD } from "../tests/support/wield.js";
import { interleave, timed } from "./measure.js";
import { peakResidentMb } from "./processes.js";

const REQUESTS = 500;
const BYTES_EACH = 100_000;

/** @type {(n: number, word: string) => object} */
const item = (n, word) => ({
  id: 1_000_000 + n,
  title: `Trekking bike ${n}, 28", ${word}`,
  url: `/items/${n}`,
  price: { amount: (n % 900) + 0.99, currency: "EUR" },
  created_at: "2026-03-01T08:00:00Z",
  seller: { name: `Gärtnerei ${n % 40}`, rating: 4.5 },
});

/** @type {Record<string, [type: string, write: (n: number, word: string) => string, wrap: (rows: string[]) => string]>} */
const KINDS = {
  JSON: [
    "application/json",
    (n, word) => JSON.stringify(item(n, word)),
    (rows) => `{"items":[${rows}]}`,
  ],
  HTML: [
    "text/html",
    (n, word) =>
      `<li class="item"><a class="title" href="/items/${n}">Bike ${n}, ${word}</a> <span class="price">${n}.99 €</span></li>`,
    (rows) => `<!doctype html><main><ul id="items">${rows.join("")}</ul></main>`,
  ],
};

/**
 * No request is an asset and no answer is like another, so nothing can be dropped unread.
 * @param {keyof typeof KINDS} kind
 * @param {boolean} allCarry Whether each request carries the example, or one in the middle.
 */
function har(kind, allCarry) {
  const [mimeType, write, wrap] = KINDS[kind];
  const count = Math.ceil(BYTES_EACH / JSON.stringify(write(100_000, "tomato")).length);
  const entries = Array.from({ length: REQUESTS }, (_, at) => {
    const word = allCarry || at === REQUESTS / 2 ? "tomato" : "other";
    const rows = Array.from({ length: count }, (_, n) => write(100_000 + at * count + n, word));
    const headers = [{ name: "X-CSRF-Token", value: "Zk3q9XvB7nR2mT8w" }];
    return {
      startedDateTime: new Date(1_790_000_000_000 + at * 50).toISOString(),
      request: {
        method: "GET",
        url: `https://shop.example/api/part${at}/search?q=${word}`,
        headers,
      },
      response: { status: 200, headers: [], content: { mimeType, text: wrap(rows) } },
    };
  });
  return JSON.stringify({ log: { entries } });
}

/**
 * The whole of `wield build`, from the process's start, beside `JSON.parse` of the text in memory.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function building(wield) {
  const [file, out] = ["large.har", "draft.json"].map((name) => path.join(wield.folder, name));
  let peak = 0;
  const build = async (wanted = 0) => {
    const args = ["build", file, "--example", "query=tomato", "--out", out];
    const start = performance.now();
    const child = spawn(WIELD, args, { env: wield.env, stdio: "ignore" });
    const watch = setInterval(() => {
      try {
        peak = Math.max(peak, peakResidentMb(Number(child.pid)) || 0);
      } catch {
        // It has ended.
      }
    }, 5);
    const [status] = await once(child, "exit");
    clearInterval(watch);
    if (status !== wanted) throw new Error(`wield build ended with ${status}`);
    return performance.now() - start;
  };

  const rows = [];
  for (const [kind, allCarry] of /** @type {const} */ ([
    ["JSON", false],
    ["HTML", false],
    ["HTML", true],
  ])) {
    const text = har(kind, allCarry);
    writeFileSync(file, text);
    const parse = async () => (await timed(async () => JSON.parse(text)))[0];
    const times = await interleave({ build, parse }, { rounds: 9, warmUp: 1 });
    if (!readFileSync(out, "utf8").includes('"title"')) throw new Error("a wrong draft");
    const ratio = times.build.median / times.parse.median;
    const ms = [times.build, times.parse].map(({ median }) => `${median.toFixed(0)} ms`).join(", ");
    rows.push({
      measure: `A HAR of ${(text.length / 1e6).toFixed(0)} MB of ${kind}, the example in ${allCarry ? "each" : "one"} of ${REQUESTS} requests, against its parse`,
      value: `${ratio.toFixed(1)} times (${ms})`,
      target: "under 5",
      met: ratio < 5,
    });
  }
  rows.push({
    measure: "Peak memory",
    value: `${peak.toFixed(0)} MB`,
    target: "under 500 MB",
    met: peak < 500,
  });
  truncateSync(file, 2 ** 32);
  return [
    ...rows,
    { measure: "Refusing a file of 4 GB", value: `${(await build(1)).toFixed(0)} ms` },
  ];
}
