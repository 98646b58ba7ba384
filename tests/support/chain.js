import { after, before } from "node:test";
import { recipe } from "./recipes.js";
import { Site } from "./site.js";
import { Wield, capMemory } from "./wield.js";

/** Binds a fresh site as `test`, with the recipe `test/echo`, and starts a browser and an agent. */
export async function startChain(wield, { routes, browser } = {}) {
  const site = await Site.start(wield, routes);
  await wield.bind("test", site.url);
  wield.addRecipe(recipe("echo", "/echo"));
  return { wield, site, browser: await wield.browser(browser), agent: await wield.agent() };
}

/**
 * One browser and one agent for all the tests of a file. `freshSite` binds a new origin as `test`,
 * so that no test meets the tabs or cookies of another.
 */
export function sharedChain() {
  const chain = { wield: new Wield() };
  before(async () => {
    Object.assign(chain, await startChain(chain.wield));
    [chain.agent.pid, await chain.wield.bridgePid()].forEach(capMemory);
  });
  after(() => chain.wield.close());
  chain.freshSite = async (routes, ...flags) => {
    const site = await Site.start(chain.wield, routes);
    await chain.wield.bind("test", site.url, ...flags);
    return site;
  };
  chain.get = (url, overrides, params) =>
    chain.agent.run(chain.wield.addRecipe(recipe("get", url, overrides)), params);
  return chain;
}
