// Eight agents at once on four sites, for tests/soak.test.js and benches/soak.js.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { assertOutput } from "./basics.js";
import { recipe } from "./recipes.js";
import { Site, html } from "./site.js";

const AGENTS = 8;
const SITES = ["north", "east", "south", "west"];

const get = (id, value, request) => ({
  id,
  request: { method: "GET", url: `/${id}`, query: { value: `{{ ${value} }}` }, ...request },
  extract: { json: { value: "value" } },
});

/** A site answers `/STEP?value=V` with `V>SITE/STEP`, so an output spells out the way it came. */
const KINDS = {
  single: {
    steps: [get("one", "params.value")],
    output: "steps.one.value",
    expected: (value, site) => `${value}>${site}/one`,
  },
  // The last two go out together.
  forked: {
    steps: [
      get("root", "params.value"),
      get("left", "steps.root.value"),
      get("right", "steps.root.value"),
    ],
    output: "[steps.left.value, steps.right.value]",
    expected: (value, site) =>
      ["left", "right"].map((step) => `${value}>${site}/root>${site}/${step}`),
  },
  token: {
    tokens: { t: { local_storage: "token" } },
    steps: [get("private", "params.value", { headers: { "X-Token": "{{ tokens.t }}" } })],
    output: "steps.private.value",
    expected: (value, site) => `${value}>${site}/private`,
  },
};

function routesOf(name) {
  const token = `s3cret-of-${name}`;
  let count = 0;
  return {
    "/": (_, response) =>
      html(response, `<link rel=icon href=data:,><script>localStorage.token = "${token}"</script>`),
    "*": async ({ url, query, headers }, response) => {
      const [path] = url.split("?");
      if (path === "/private" && headers["x-token"] !== token) return response.writeHead(401).end();
      // Answers have to overtake each other, or they could not be mixed up.
      if (++count % 5 === 0) await sleep(count % 7);
      return { value: `${query.get("value")}>${name}${path}` };
    },
  };
}

export class Soak {
  /** @type {{ agent: string, recipe: string, site: string, value: string, requests: number }[]} */
  runs = [];
  /** @type {Record<string, Site>} */
  sites = {};

  static async start(wield, agents = AGENTS) {
    const soak = new Soak();
    for (const id of SITES) {
      soak.sites[id] = await Site.start(wield, routesOf(id));
      await wield.bind(id, soak.sites[id].url);
      for (const [kind, { tokens, steps, output }] of Object.entries(KINDS)) {
        const parts = { site: { id }, tokens, steps, output: { schema: {}, value: output } };
        wield.addRecipe(recipe(kind, "", parts));
      }
    }
    soak.browser = await wield.browser();
    const names = Array.from({ length: agents }, (_, which) => `agent-${which}`);
    const named = async (name) => ({ name, ...(await wield.agent(name)) });
    soak.agents = await Promise.all(names.map(named));
    return soak;
  }

  /** Keeps every agent busy until `total` runs are done, and checks each result. */
  async runUntil(total) {
    assert.ok(Number.isInteger(total) && total > 0, "the number of runs is a positive integer");
    const kinds = Object.keys(KINDS);
    const work = async (agent) => {
      while (this.runs.length < total) {
        const number = this.runs.length;
        // Four sites and three kinds: twelve runs in a row have every pair.
        const [site, kind] = [SITES[number % SITES.length], kinds[number % kinds.length]];
        const [recipe, value] = [`${site}/${kind}`, `run-${number}`];
        const { steps, expected } = KINDS[kind];
        this.runs.push({ agent: agent.name, recipe, site, value, requests: steps.length });
        const result = await agent.run(recipe, { value });
        assertOutput(result, expected(value, site));
        assert.equal(result.recipe, recipe);
      }
    };
    await Promise.all(this.agents.map(work));
  }
}
