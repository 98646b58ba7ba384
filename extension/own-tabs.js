// The tabs that Wield opened. Each is fenced so that it cannot navigate off its origin, and stops
// being Wield's as soon as the person looks at it.

/** @typedef {{ origin: string, rule: number }} OwnTab */

/** @type {Promise<Map<number, OwnTab>>} By tab id. It outlives the service worker. */
const owned = chrome.storage.session
  .get("ownTabs")
  .then(({ ownTabs }) => new Map(/** @type {[number, OwnTab][] | undefined} */ (ownTabs)));

/**
 * Opens an empty tab in the background.
 * @param {string} origin
 * @returns {Promise<number>}
 */
export async function createOwnTab(origin) {
  const tabs = await owned;
  const url = "about:blank";
  const tab = await chrome.tabs.create({ url, active: false }).catch(async () => {
    // The browser runs with no window open.
    return (await chrome.windows.create({ url, state: "minimized" }))?.tabs?.[0];
  });
  if (tab?.id === undefined) throw new Error("the browser opened no tab");

  const taken = new Set([...tabs.values()].map(({ rule }) => rule));
  let rule = 1;
  while (taken.has(rule)) rule += 2;
  tabs.set(tab.id, { origin, rule });
  /** @type {chrome.declarativeNetRequest.RuleCondition} */
  const condition = { tabIds: [tab.id], resourceTypes: ["main_frame"] };
  const onSite = { ...condition, urlFilter: `|${origin}/` };
  await chrome.declarativeNetRequest.updateSessionRules({
    removeRuleIds: [rule, rule + 1],
    addRules: [
      { id: rule, priority: 1, action: { type: "block" }, condition },
      { id: rule + 1, priority: 2, action: { type: "allow" }, condition: onSite },
    ],
  });
  await chrome.storage.session.set({ ownTabs: [...tabs] });
  return tab.id;
}

/** @param {string} [origin] Without it, those of every origin. */
export async function ownTabsOf(origin) {
  return [...(await owned)].flatMap(([id, tab]) => (!origin || tab.origin === origin ? [id] : []));
}

/** @param {string} [origin] */
export async function closeOwnTabs(origin) {
  for (const id of await ownTabsOf(origin)) {
    await chrome.tabs.remove(id).catch(() => {});
    await disown(id);
  }
}

export async function restoredOrigins() {
  return [...(await owned).values()].map(({ origin }) => origin);
}

/** @param {number} id */
async function disown(id) {
  const tabs = await owned;
  const tab = tabs.get(id);
  if (!tab) return;
  tabs.delete(id);
  await chrome.declarativeNetRequest.updateSessionRules({
    removeRuleIds: [tab.rule, tab.rule + 1],
  });
  await chrome.storage.session.set({ ownTabs: [...tabs] });
}

/** @param {number} windowId */
async function handOverVisibleTab(windowId) {
  if (windowId === chrome.windows.WINDOW_ID_NONE || (await owned).size === 0) return;
  const window = await chrome.windows.get(windowId, { populate: true }).catch(() => undefined);
  const visible = window?.state !== "minimized" && window?.tabs?.find((tab) => tab.active);
  if (visible && visible.id !== undefined) await disown(visible.id);
}

chrome.tabs.onActivated.addListener(({ windowId }) => handOverVisibleTab(windowId));
chrome.windows.onFocusChanged.addListener(handOverVisibleTab);
chrome.tabs.onRemoved.addListener((id) => disown(id));
// Discarding may give a tab a new id, which the fence does not cover.
chrome.tabs.onReplaced.addListener(async (newId, oldId) => {
  if (!(await owned).has(oldId)) return;
  await chrome.tabs.remove(newId).catch(() => {});
  await disown(oldId);
});
