// The person's open tabs, as suggestions for an address. Only the window sees them.

import { originOf } from "../urls.js";

/** @import { Software } from "../bind/messages.js" */

const MOST_TABS = 4;

/**
 * One of each origin: first those that mention the software, and then the ones seen last.
 * @param {Software | undefined} software
 */
export async function suggestedTabs(software) {
  const names = software ? [software.id, software.name.toLowerCase()] : [];
  const tabs = (await chrome.tabs.query({})).flatMap(({ url = "", title = "", lastAccessed }) => {
    const origin = originOf(url);
    const fits = names.some((name) => `${title} ${url}`.toLowerCase().includes(name));
    return origin ? { origin, url, title, fits, seen: lastAccessed ?? 0 } : [];
  });
  tabs.sort((a, b) => Number(b.fits) - Number(a.fits) || b.seen - a.seen);
  const byOrigin = Map.groupBy(tabs, ({ origin }) => origin);
  return [...byOrigin.values()].slice(0, MOST_TABS).map(([best]) => best);
}
