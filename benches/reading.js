import { execFileSync } from "node:child_process";

/**
 * Reading and reshaping 5 MB of JSON beside `serde_json`'s parse. The work is in Rust.
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function reading() {
  const args = "bench --quiet --locked --workspace --bench reading".split(" ");
  /** @type {{ name: string, parse: number, run: number, growth: number }[]} */
  const ways = JSON.parse(execFileSync("cargo", args, { encoding: "utf8" }));
  return ways.flatMap(({ name, parse, run, growth }) => [
    {
      measure: `5 MB of JSON, ${name}, against the parse alone`,
      value: `${(run / parse).toFixed(2)} times (${run.toFixed(0)} ms, ${parse.toFixed(0)} ms)`,
      target: "at most 2",
      met: run / parse <= 2,
    },
    {
      measure: "The same, time for a byte against that at 500 KB",
      value: `${growth.toFixed(2)} times`,
      target: "at most 1.5",
      met: growth <= 1.5,
    },
  ]);
}
