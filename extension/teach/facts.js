// What a draft may do, read from its text as a run would read it.

import { siteOf } from "../admission.js";

/** @import { Recipe } from "../messages.js" */
/** @import { DraftView, Facts } from "./messages.js" */

/**
 * @param {DraftView} draft
 * @returns {Facts}
 */
export function factsOf({ text, instance }) {
  /** @type {Recipe} */
  const recipe = JSON.parse(text);
  const { url, origins } = siteOf(recipe, instance);
  const requests = recipe.steps.map(({ request, write }) => ({
    method: request.method,
    url: request.url,
    isWrite: Boolean(write),
  }));
  const stored = Object.values(recipe.tokens ?? {}).flatMap(
    (token) => token.cookie ?? token.local_storage ?? token.session_storage ?? [],
  );
  const { id, version, task, description } = recipe;
  const isWrite = requests.some((request) => request.isWrite);
  return { id, version, task, description, url, origins, isWrite, requests, stored };
}

/**
 * Whether two texts differ in nothing that the extension acts on, so only in what they keep of
 * the answers.
 * @param {string} tried
 * @param {string} rebuilt
 */
export function sendsTheSame(tried, rebuilt) {
  /** @param {Recipe} recipe */
  const reach = ({ id, version, site, tokens, steps }) => [
    [id, version, site, tokens],
    steps.map((step) => [step.id, step.request, step.write, !step.for_each, !step.paginate]),
  ];
  const [before, after] = [tried, rebuilt].map((text) => JSON.stringify(reach(JSON.parse(text))));
  return before === after;
}
