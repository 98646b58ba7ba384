// Loads a site in a tab of Wield's own.

import { closeOwnTabs, createOwnTab } from "./own-tabs.js";
import { Refusal, TabLost } from "./refusal.js";
import { TabLink } from "./tab-link.js";
import { originOf, withoutQueryValues } from "./urls.js";
import { within } from "./wait.js";

/** @import { Exchange, Site } from "./messages.js" */

const PAGE_MS = 15_000;
const FENCED = "net::ERR_BLOCKED_BY_CLIENT";
const CLOSED = "closed";
// No other page of the site would do better.
const UNREACHABLE = /REFUSED|UNREACHABLE|NOT_RESOLVED|DISCONNECTED|CERT_|SSL_|PROXY/;

/**
 * @param {Site} site
 * @param {(exchange: Exchange) => void} log
 * @param {{ skipStartPage: boolean }} options
 * @returns {Promise<TabLink>}
 */
export async function openOwnTab(site, log, { skipStartPage }) {
  const tabId = await createOwnTab(site.origin);
  // Where the start page cannot be used, robots.txt has the site's cookies and storage too.
  const paths = [...(skipStartPage ? [] : [site.startPath]), "/robots.txt"];
  const faults = [];
  for (const path of paths) {
    const fault = await load(tabId, site.url + path, log);
    const link = fault ? undefined : await TabLink.attach(tabId, site.origin);
    if (link) return link;
    faults.push(fault ?? "the page allows no requests");
    if (fault === CLOSED || UNREACHABLE.test(fault ?? "")) break;
  }
  await closeOwnTabs(site.origin);
  throw explain(site, faults);
}

/**
 * Gives what went wrong, or nothing once the tab shows a page of the site.
 * @param {number} tabId
 * @param {string} url
 * @param {(exchange: Exchange) => void} log
 * @returns {Promise<string | undefined>}
 */
async function load(tabId, url, log) {
  const { webRequest, tabs } = chrome;
  const origin = originOf(url);
  /** @type {PromiseWithResolvers<{ fault?: string }>} */
  const { promise, resolve } = Promise.withResolvers();
  /** @type {string | undefined} The URL that has been asked for and has not answered. */
  let asked = url;
  let hasAnswer = false;

  /** @param {{ statusCode?: number, responseHeaders?: { name: string, value?: string }[] }} answer */
  const logAsked = ({ statusCode, responseHeaders }) => {
    const size = Number(responseHeaders?.find(({ name }) => /^content-length$/i.test(name))?.value);
    const known = {
      status: statusCode ?? null,
      size: Number.isSafeInteger(size) && size >= 0 ? size : null,
    };
    if (asked) log({ method: "GET", url: asked, ...known, note: "opens the site's tab" });
    asked = undefined;
  };
  /** @param {chrome.webRequest.OnBeforeRedirectDetails} details */
  const redirected = (details) => {
    logAsked(details);
    if (originOf(details.redirectUrl) === origin) asked = withoutQueryValues(details.redirectUrl);
  };
  /** @param {chrome.webRequest.OnResponseStartedDetails} details */
  const answered = (details) => {
    hasAnswer = true;
    logAsked(details);
    // The tab stays where it was, and no further event says so.
    if ([204, 205].includes(details.statusCode)) resolve({ fault: "the page has no content" });
  };
  /** @param {chrome.webRequest.OnErrorOccurredDetails} details */
  const failed = ({ url: failedUrl, error }) => {
    // The page before this one may still be giving up.
    if (error !== "net::ERR_ABORTED" || hasAnswer || failedUrl === url) resolve({ fault: error });
  };
  /** @type {Parameters<typeof tabs.onUpdated.addListener>[0]} */
  const updated = (id, _, tab) => {
    if (id === tabId && hasAnswer && !tab.pendingUrl && originOf(tab.url) === origin) resolve({});
  };
  /** @param {number} id */
  const removed = (id) => id === tabId && resolve({ fault: CLOSED });
  /** @param {chrome.webRequest.OnAuthRequiredDetails} details */
  const noPrompt = ({ isProxy }) => ({ cancel: !isProxy });

  /** @type {chrome.webRequest.RequestFilter} */
  const filter = { urls: ["<all_urls>"], tabId, types: ["main_frame"] };
  webRequest.onBeforeRedirect.addListener(redirected, filter, ["responseHeaders"]);
  webRequest.onResponseStarted.addListener(answered, filter, ["responseHeaders"]);
  webRequest.onErrorOccurred.addListener(failed, filter);
  webRequest.onAuthRequired.addListener(noPrompt, filter, ["blocking"]);
  tabs.onUpdated.addListener(updated);
  tabs.onRemoved.addListener(removed);
  try {
    tabs.update(tabId, { url, autoDiscardable: false }).catch(() => resolve({ fault: CLOSED }));
    return ((await within(PAGE_MS, promise)) ?? { fault: `no answer in ${PAGE_MS / 1000} s` })
      .fault;
  } finally {
    logAsked({});
    webRequest.onBeforeRedirect.removeListener(redirected);
    webRequest.onResponseStarted.removeListener(answered);
    webRequest.onErrorOccurred.removeListener(failed);
    webRequest.onAuthRequired.removeListener(noPrompt);
    tabs.onUpdated.removeListener(updated);
    tabs.onRemoved.removeListener(removed);
  }
}

/**
 * @param {Site} site
 * @param {string[]} faults
 */
function explain(site, faults) {
  if (faults.includes(CLOSED)) return new TabLost();
  const advice = `The person can open ${site.url} in the browser to see why, and leave it open.`;
  if (faults.includes(FENCED)) {
    // A site that sends all its pages elsewhere is most often asking for a single sign-on.
    const code = site.requiresLogin ? "login_required" : "origin_blocked";
    const cause = "The site sends its visitors to another origin, and Wield does not follow.";
    return new Refusal(code, `${cause} ${advice}`);
  }
  return new Refusal("network_error", `Wield could not open the site (${faults[0]}). ${advice}`);
}
