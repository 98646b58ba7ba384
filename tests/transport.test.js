// What makes a run fast between the tab and the bridge: a large answer goes in pieces, and a
// recipe's text only once.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertOutput } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { recipe } from "./support/recipes.js";
import { html } from "./support/site.js";

const PIECE = 45_000;
const chain = sharedChain();
const JSON_TYPE = { "content-type": "application/json" };

/** On the command line, which cuts nothing. */
const whole = (overrides) =>
  chain.wield.json("run", chain.wield.addRecipe(recipe("whole", "/large", overrides)));

/** No stretch of it repeats, so a piece that is lost, doubled or misplaced shows. */
function textOf(bytes, filler = "ä🍅") {
  let text = "";
  for (let n = 0; Buffer.byteLength(text) < bytes - 20; n++) text += `${filler}${n}`;
  return text + "x".repeat(bytes - Buffer.byteLength(text));
}

test("an answer arrives whole at each size around a piece's, at once or bit by bit", async () => {
  const site = await chain.freshSite();
  for (const bytes of [PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 3 * PIECE + 7]) {
    const value = textOf(bytes - '{"value":""}'.length);
    const body = Buffer.from(JSON.stringify({ value }));
    for (const step of [bytes, 19_997]) {
      site.routes["/large"] = async (_, response) => {
        response.writeHead(200, JSON_TYPE);
        for (let at = 0; at < bytes; at += step, await sleep(5)) {
          response.write(body.subarray(at, at + step));
        }
        response.end();
      };
      assertOutput(await whole(), { value });
      assert.equal((await chain.wield.siteLog()).at(-1).size, bytes);
    }
  }
});

test("the pieces from a tab that was lost are no part of the next try's answer", async () => {
  const site = await chain.freshSite();
  const tab = await chain.browser.open(site.url);
  const value = textOf(2 * PIECE, "second");
  site.routes["/large"] = async (_, response) => {
    site.routes["/large"] = () => ({ value });
    response.writeHead(200, JSON_TYPE).write(`{"value":"${textOf(4 * PIECE, "first")}`);
    await sleep(500);
    await chain.browser.closeTab(tab);
  };
  assertOutput(await whole(), { value });
  assert.equal(site.urls("/large").length, 2);
});

test("a page's token is redacted where it spans two pieces", async () => {
  const token = "s3cr3t-of-the-page";
  const [before, after] = [textOf(PIECE - 15), textOf(2 * PIECE)];
  await chain.freshSite({
    "/": (_, response) => html(response, `<script>localStorage.t = "${token}"</script>`),
    "/large": () => ({ value: before + token + after }),
  });
  const request = { headers: { "X-Token": "{{ tokens.t }}" } };
  const result = await whole({ tokens: { t: { local_storage: "t" } }, request });
  assertOutput(result, { value: `${before}[redacted]${after}` });
});

test("each of more recipes than the extension keeps sends its own request", async () => {
  await chain.freshSite();
  const values = Array.from({ length: 40 }, (_, n) => `${n}`);
  for (const value of values) {
    chain.wield.addRecipe(recipe(`number-${value}`, "/echo", { request: { query: { value } } }));
  }
  for (const value of [...values, ...values.toReversed()]) {
    assertOutput(await chain.agent.run(`test/number-${value}`), { value });
  }
});
