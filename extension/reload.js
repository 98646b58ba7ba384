// After an upgrade the extension's folder holds new code, while the old code still runs.

import { BUILD } from "./build.js";
import { keeperStarted } from "./keeping.js";
import { closeOwnTabs } from "./own-tabs.js";

/**
 * One try is enough: if the folder is another home's, reloading will never help. The bridge can
 * tell from the extension's hello that this will reload, and takes no call meanwhile.
 * @param {string} wanted The build that the bridge found in the folder.
 */
export async function reloadIfOutdated(wanted) {
  if (wanted === BUILD) return chrome.storage.local.remove("reloadedFor");
  if ((await lastReloadTarget()) === wanted) return;
  await chrome.storage.local.set({ reloadedFor: wanted });
  // The browser may still be setting this extension up when the bridge says hello.
  await Promise.all([closeOwnTabs(), keeperStarted(), activated()]);
  chrome.runtime.reload();
}

/** @returns {Promise<unknown>} The build that a reload was to bring, until that has come. */
export async function lastReloadTarget() {
  return (await chrome.storage.local.get("reloadedFor")).reloadedFor;
}

/** @returns {Promise<void>} */
function activated() {
  /** @type {ServiceWorker} */
  const worker = Reflect.get(self, "serviceWorker");
  return new Promise((resolve) => {
    const check = () => worker.state === "activated" && resolve();
    worker.addEventListener("statechange", check);
    check();
  });
}
