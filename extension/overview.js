// The state of things, for `wield status` and for the toolbar's popup.

import { bringWindowToFront, queueEvents, waitingCount } from "./approval.js";
import { bindFromPopup } from "./bind/offers.js";
import { isConnected } from "./native.js";
import { budgetOf, isCounted, pauseOf } from "./pacing.js";
import { banOn, boundInstances, idsBoundAt, policiesOf } from "./policy.js";
import { recentRuns } from "./recent.js";
import { loaded, stored } from "./stored.js";
import { refusalBySwitch, setEnabled, setPaused } from "./switches.js";
import { isTeaching, teachInFront, teachableTab } from "./teach/lessons.js";
import { readTrust } from "./trust.js";
import { originOf } from "./urls.js";

/** @import { FromPopup, Overview, SiteState, SourceState } from "./messages.js" */
/** @import { Source } from "./source.js" */

export async function status() {
  const state = { paused: stored.paused, sites: sitesAnd([]) };
  try {
    const { file, sources } = await readTrust();
    const trusted = { ...state, keys: file.keys, sources: await Promise.all(sources.map(stateOf)) };
    if (await chrome.permissions.contains({ origins: ["https://*/*"] })) return trusted;
    const fix = 'In its details on the extensions page, set "Site access" to "On all sites".';
    return { ...trusted, problem: `Wield's extension may not use every site. ${fix}` };
  } catch (error) {
    return { ...state, keys: [], problem: /** @type {Error} */ (error).message };
  }
}

/**
 * Answers each of the popup's messages with the overview.
 * @param {chrome.runtime.Port} port
 * @param {() => void} switched
 */
export function attendPopup(port, switched) {
  let isOpen = true;
  port.onDisconnect.addListener(() => (isOpen = false));
  port.onMessage.addListener(async (/** @type {FromPopup} */ message) => {
    await loaded;
    if (message.type === "showWaiting") await bringWindowToFront();
    if (message.type === "teach") await teachInFront();
    if (message.type === "bind") await bindFromPopup();
    if (message.type === "pause" || message.type === "enable") {
      await (message.type === "pause"
        ? setPaused(message.on)
        : setEnabled(message.origin, message.on));
      switched();
      showBadge();
    }
    const latest = await overview();
    if (isOpen) port.postMessage(latest);
  });
}

/** @returns {Promise<Overview>} */
async function overview() {
  const runs = await recentRuns();
  const trust = await readTrust().catch(() => undefined);
  const policies = trust ? await policiesOf(trust).catch(() => []) : [];
  const bound = trust ? boundInstances(trust, policies) : [];
  // So that a site can be switched off before Wield has ever used it.
  const inFront = await chrome.tabs.query({ active: true, windowType: "normal" });
  const known = [...bound, ...inFront].map(({ url }) => originOf(url));
  known.push(...runs.map(({ origin }) => origin));
  const front = originOf((await teachableTab())?.url);
  const sites = sitesAnd(known.filter((origin) => origin !== undefined));
  /** @param {string} origin */
  const forbiddenBy = (origin) =>
    banOn(policies, idsBoundAt(bound, [origin]), [origin])?.organisation;
  const isUsable = front && isConnected() && !refusalBySwitch([front]);
  return {
    isConnected: isConnected(),
    profile: stored.profile,
    paused: stored.paused,
    waiting: waitingCount(),
    isTeaching: isTeaching(),
    teachable: isUsable && !forbiddenBy(front) ? front : undefined,
    frontForbiddenBy: front && forbiddenBy(front),
    // Only the bridge has their documents.
    sources: trust && isConnected() ? await Promise.all(trust.sources.map(stateOf)) : [],
    sites: sites.map((site) => ({ ...site, forbiddenBy: forbiddenBy(site.origin) })),
    runs,
  };
}

/**
 * @param {Source} source
 * @returns {Promise<SourceState>}
 */
function stateOf(source) {
  const { name, root, organisation } = source;
  return source.authority().then(
    ({ policy }) => ({ name, root, organisation, forbid: policy?.forbid }),
    ({ message }) => ({ name, root, organisation, problem: message }),
  );
}

/**
 * Those that something is kept for, and `more`.
 * @param {string[]} more
 * @returns {SiteState[]}
 */
function sitesAnd(more) {
  const origins = new Set([...Object.keys(stored.paces), ...stored.disabled, ...more]);
  return [...origins].sort().map((origin) => {
    return {
      origin,
      enabled: !stored.disabled.includes(origin),
      // Whether a site is strict is known only from its runs.
      budget: isCounted(origin) ? budgetOf(origin) : null,
      retry_after_seconds: pauseOf(origin),
    };
  });
}

function showBadge() {
  chrome.action.setBadgeText({ text: stored.paused ? "II" : String(waitingCount() || "") });
  chrome.action.setBadgeBackgroundColor({ color: stored.paused ? "#5b6662" : "#9a5b00" });
}

queueEvents.addEventListener("change", showBadge);
loaded.then(showBadge);
