import assert from "node:assert/strict";
import { scratch } from "../tests/support/basics.js";
import { recipe } from "../tests/support/recipes.js";
import { DATABASES, Registry } from "../tests/support/registry.js";
import { Wield } from "../tests/support/wield.js";
import { writeCatalog } from "./large-catalog.js";
import { interleave, timed } from "./measure.js";
import { peakResidentMb } from "./processes.js";
import { rateOf, startNginx } from "./registry/nginx.js";

/** @import { Row } from "./main.js" */

const RECIPES = 10_000;
const CHANGES = 20;

/**
 * A registry of 10,000 recipes beside nginx on its export, and a client of it.
 * @param {Wield} wield
 * @returns {Promise<Row[]>}
 */
export async function registry(wield) {
  const catalog = writeCatalog(RECIPES);
  const rows = [];
  for (const database of DATABASES) {
    const server = await Registry.start(wield, { database });
    await server.operator("import", catalog);
    const own = [
      ...(await reads(wield, server)),
      ...(await syncs(wield, server)),
      ...(await changes(server)),
    ];
    // A revocation empties the server's memory of recipes, so they are all read once more.
    await rateOf(server.url, { routes: await recipeRoutes(server), connections: 64, seconds: 5 });
    const megabytes = peakResidentMb(server.child.pid);
    const value = `${megabytes.toFixed(0)} MB`;
    own.push({
      measure: "Server's peak memory",
      value,
      target: "under 150 MB",
      met: megabytes < 150,
    });
    own.push(await flood(server));
    rows.push(...own.map((row) => ({ ...row, measure: `${row.measure} (${database})` })));
    await server.stop();
  }
  return rows;
}

/**
 * @param {Wield} wield
 * @param {Registry} server
 * @returns {Promise<Row[]>}
 */
async function reads(wield, server) {
  const exported = scratch();
  await server.operator("export", "--out", exported);
  const nginx = await startNginx(wield, exported);
  const index = await server.get("/v1/index");
  const recipes = await recipeRoutes(server);
  assert.equal(recipes.length, RECIPES);
  const loads = {
    "Each recipe in turn": { routes: recipes, connections: 64 },
    "The index, unchanged": { routes: ["/v1/index"], connections: 64, isConditional: true },
    [`The index, ${(index.body.length / 1e6).toFixed(1)} MB`]: {
      routes: ["/v1/index"],
      connections: 8,
    },
  };
  const rows = [];
  for (const [measure, { isConditional, ...load }] of Object.entries(loads)) {
    const on = (/** @type {string} */ url) => async () => {
      if (!isConditional) return rateOf(url, load);
      const { headers } = await fetch(`${url}/v1/index`, { method: "HEAD" });
      return rateOf(url, { ...load, etag: headers.get("etag") });
    };
    const { ours, floor } = await interleave(
      { ours: on(server.url), floor: on(nginx) },
      { rounds: 3, warmUp: 1 },
    );
    const ratio = ours.median / floor.median;
    const value = `${ratio.toFixed(2)} of nginx (${ours.median.toFixed(0)} and ${floor.median.toFixed(0)} a second)`;
    rows.push({ measure, value, target: "at least 0.5", met: ratio >= 0.5 });
  }
  return rows;
}

/** @param {Registry} server */
async function recipeRoutes(server) {
  const { recipes } = (await server.get("/v1/index")).json;
  return recipes.map(({ id, version }) => `/v1/recipes/${id}/${version}`);
}

/**
 * @param {Wield} wield
 * @param {Registry} server
 * @returns {Promise<Row[]>}
 */
async function syncs(wield, server) {
  const member = new Wield({ env: { WIELD_SYNC_SECONDS: "0" } });
  wield.onClose(() => member.close());
  const succeed = async (/** @type {string[]} */ ...args) => {
    const [ms, result] = await timed(() => member.json(...args));
    assert.equal(result.ok, true, JSON.stringify(result));
    return `${(ms / 1000).toFixed(1)} s`;
  };
  const first = await succeed("source", "add", server.url, "--key", server.fingerprint);
  const before = await answered(server);
  await succeed("source", "sync");
  const idle = Object.entries(await answered(server))
    .map(([status, count]) => [status, count - (before[status] ?? 0)])
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} request, ${status}`)
    .join("; ");

  const agent = await member.agent();
  const { matches } = await agent.call("find_recipe", { query: "search gitea issues" });
  assert.ok(matches.length > 0);
  return [
    { measure: "First sync", value: first },
    {
      measure: "Sync with nothing new",
      value: idle,
      target: "one, small",
      met: idle === "1 request, 304",
    },
    { measure: "`wield-mcp`'s peak memory", value: `${peakResidentMb(agent.pid).toFixed(0)} MB` },
  ];
}

/**
 * By status, as the server itself counts them.
 * @param {Registry} server
 * @returns {Promise<Record<string, number>>}
 */
async function answered(server) {
  const counts = {};
  const lines = (await server.get("/metrics")).body.matchAll(/route="\/v1.*status="(\d+)"} (\d+)/g);
  for (const [, status, count] of lines) counts[status] = (counts[status] ?? 0) + Number(count);
  return counts;
}

/**
 * Each change makes the server build its index and its search anew.
 * @param {Registry} server
 * @returns {Promise<Row[]>}
 */
async function changes(server) {
  const { recipes } = (await server.get("/v1/index")).json;
  const key = await server.apiKey(null, "review");
  const get = (/** @type {string} */ route) => async () => {
    const [ms, response] = await timed(() => fetch(server.url + route));
    assert.equal(response.status, 200);
    await response.arrayBuffer();
    return ms;
  };
  const afterChange = (/** @type {() => Promise<number>} */ read) => async () => {
    const { id, version } = recipes.pop();
    await server.request("DELETE", `/v1/recipes/${id}/${version}`, { key });
    return read();
  };
  const { index, search } = await interleave(
    { index: afterChange(get("/v1/index")), search: afterChange(get("/sites?q=search+issues")) },
    { rounds: CHANGES / 2, warmUp: 0 },
  );
  const value = `${index.median.toFixed(0)} ms, ${search.median.toFixed(0)} ms`;
  return [{ measure: "First index, and first search, after a change", value }];
}

/**
 * Of the recipes that take the most memory to parse.
 * @param {Registry} server
 * @returns {Promise<Row>}
 */
async function flood(server) {
  const request = { method: "POST", body: Array(100_000).fill(0) };
  const texts = Array.from({ length: 20 }, (_, at) =>
    JSON.stringify(recipe(`heavy-${at}`, "/", { request })),
  );
  const answers = await Promise.all(texts.map((text) => server.post("/v1/submissions", text)));
  assert.ok(answers.every(({ status }) => status === 200));
  const value = `${peakResidentMb(server.child.pid).toFixed(0)} MB`;
  return { measure: "The same, after 20 hostile submissions at once", value };
}
