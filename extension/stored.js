// What the extension keeps across restarts of the browser, in memory and in `storage.local`.

/** @import { Stored } from "./messages.js" */

export const STORED_FORMAT = 1;

/** @type {Stored} Nothing reads it before `loaded`. */
export const stored = {
  format: STORED_FORMAT,
  profile: crypto.randomUUID().slice(0, 6),
  paused: false,
  disabled: [],
  paces: {},
  journal: [],
  declined: [],
};

export const loaded = chrome.storage.local.get(Object.keys(stored)).then(async (found) => {
  Object.assign(stored, found);
  if (!found.format) await save("format", "profile");
});

/** @param {(keyof Stored)[]} names */
export function save(...names) {
  return chrome.storage.local.set(Object.fromEntries(names.map((name) => [name, stored[name]])));
}

// The script in a site's tab has no business with it. Older browsers lack the setting.
Promise.try(() => chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" })).catch(
  () => {},
);
