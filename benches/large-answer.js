import assert from "node:assert/strict";
import { RESPONSE_BYTES } from "../extension/limits.js";
import { startChain } from "../tests/support/chain.js";
import { recipe } from "../tests/support/recipes.js";
import { bareBrowser, fetchInPage } from "./floor.js";
import { against, interleave, shown, timed } from "./measure.js";
import { settle } from "./processes.js";

const ROWS = 20;
const WORDS = ["Tomato", "Spade", "Gießkanne", "Twine", "Seed tray", '12" pot', "Gloves"];

/** @param {number} id */
const item = (id) => ({
  id,
  title: `${WORDS[id % 7]} no. ${id}`,
  description: `${WORDS[id % 5]} for the garden, and more.\nIt goes well with item ${id * 3}.`,
  price: { amount: ((id * 7919) % 100_000) / 100, currency: "EUR" },
  in_stock: id % 3 > 0,
  tags: [WORDS[id % 3], WORDS[id % 4]],
  seller: { id: id % 97, name: `Seller ${id % 97}` },
  url: `https://shop.example/items/${id}`,
});

/** As many items as stay under the limit for a response. */
function mostItems() {
  const items = [];
  for (let bytes = 100; ;) {
    const next = item(items.length);
    bytes += Buffer.byteLength(JSON.stringify(next)) + 1;
    if (bytes > RESPONSE_BYTES) return items;
    items.push(next);
  }
}

// The last matches of a filter, so that no reader can stop early.
const EXPRESSION = `items[?in_stock && seller.id == \`7\`] | [-${ROWS}:].{id: id, title: title, price: price.amount}`;
const reshape = ({ items }, rows) =>
  items
    .filter(({ in_stock, seller }) => in_stock && seller.id === 7)
    .slice(-rows)
    .map(({ id, title, price }) => ({ id, title, price: price.amount }));

/**
 * A whole `run` that makes 20 rows of 5 MB of JSON, beside the page's own fetch and parse.
 * @param {import("../tests/support/wield.js").Wield} wield
 * @returns {Promise<import("./main.js").Row[]>}
 */
export async function largeAnswer(wield) {
  const items = mostItems();
  const body = Buffer.from(JSON.stringify({ items }));
  const expected = reshape({ items }, ROWS);
  assert.equal(expected.length, ROWS);
  const check = (rows) => assert.deepEqual(rows, expected);

  const headers = { "content-type": "application/json", "content-length": body.length };
  const routes = { "/items": (_, response) => response.writeHead(200, headers).end(body) };
  const { site, browser, agent } = await startChain(wield, { routes });
  const step = { extract: { json: { rows: EXPRESSION } } };
  const output = { schema: { type: "array" }, value: "steps.get.rows" };
  const call = {
    name: "run",
    arguments: { recipe: wield.addRecipe(recipe("large", "/items", { step, output })) },
  };
  const run = async () => {
    const [ms, { structuredContent }] = await timed(() => agent.client.callTool(call));
    check(structuredContent.output ?? structuredContent);
    return ms;
  };
  const task = { url: "/items", reshape: `(all) => (${reshape})(all, ${ROWS})`, check };
  const floorIn = async (one) => fetchInPage(wield, one, await one.open(site.url), task);
  const [sameTab, bare] = [await floorIn(browser), await floorIn(await bareBrowser(wield))];
  const options = { rounds: 40, warmUp: 4, beforeEach: settle };
  const times = await interleave({ run, sameTab, bare }, options);

  const size = `${(body.length / 1e6).toFixed(2)} MB of JSON`;
  return [
    { measure: `\`run\` over MCP, ${size} to ${ROWS} rows`, value: shown(times.run) },
    { measure: "Its fetch and parse in a browser with no extension", value: shown(times.bare) },
    { measure: "The same in Wield's tab", value: shown(times.sameTab) },
    {
      measure: "`run` against the browser with no extension",
      ...against(times.run, times.bare, 4),
    },
    { measure: "`run` against Wield's tab", ...against(times.run, times.sameTab) },
  ];
}
