// Has the browser itself hold a tab of Wield's own to a recipe's origins: its navigations, and
// whatever its page asks for.

/** @typedef {Omit<chrome.declarativeNetRequest.Rule, "id">} Rule */

const rules = chrome.declarativeNetRequest;
const DOWNLOADS = [
  { header: "content-disposition", values: ["attachment*"] },
  { header: "content-type", values: ["application/octet-stream*"] },
];

/**
 * From now on the tab can show pages of `origin`, and ask for nothing else.
 * @param {number} tabId
 * @param {string} origin
 */
export function raiseFence(tabId, origin) {
  /** @type {chrome.declarativeNetRequest.RuleCondition} */
  const pages = { tabIds: [tabId], resourceTypes: ["main_frame"] };
  return add([
    { priority: 1, action: { type: "block" }, condition: pages },
    // With no types named, a rule covers all but pages.
    { priority: 1, action: { type: "block" }, condition: { tabIds: [tabId] } },
    { priority: 2, action: { type: "allow" }, condition: { ...pages, urlFilter: `|${origin}/` } },
    { priority: 3, action: { type: "block" }, condition: { ...pages, responseHeaders: DOWNLOADS } },
  ]);
}

/**
 * Lets the tab's requests reach an origin. It still cannot navigate there.
 * @param {number} tabId
 * @param {string} origin
 */
export function openFenceTo(tabId, origin) {
  const condition = { tabIds: [tabId], urlFilter: `|${origin}/` };
  return add([{ priority: 2, action: { type: "allow" }, condition }]);
}

/** @param {number} tabId */
export async function removeFence(tabId) {
  const own = (await rules.getSessionRules()).filter(
    (rule) => rule.condition.tabIds?.[0] === tabId,
  );
  await rules.updateSessionRules({ removeRuleIds: own.map(({ id }) => id) });
}

/** @param {Rule[]} more */
function add(more) {
  // Rules outlive the service worker, so a counter would repeat their ids.
  const freshId = () => 1 + Math.floor(Math.random() * (2 ** 31 - 2));
  return rules.updateSessionRules({ addRules: more.map((rule) => ({ id: freshId(), ...rule })) });
}
