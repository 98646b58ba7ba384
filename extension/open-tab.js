// Loads a site in a tab of Wield's own.

import { closeOwnTabs, createOwnTab, isOwn, letReach } from "./own-tabs.js";
import { Refusal, TabLost, isUnreachable } from "./refusal.js";
import { headersOf } from "./request-watch.js";
import { TabLink } from "./tab-link.js";
import { originOf, withoutSecrets } from "./urls.js";
import { within } from "./wait.js";

/** @import { PageLog, Site } from "./messages.js" */

const PAGE_MS = 15_000;
const NOTE = "opens the site's tab";
const FENCED = "net::ERR_BLOCKED_BY_CLIENT";
const CLOSED = "closed";
const UNAUTHORIZED = "status 401";

/**
 * @param {Site} site
 * @param {PageLog} log
 * @param {{ skipStartPage: boolean }} options
 * @returns {Promise<TabLink>}
 */
export async function openOwnTab(site, log, { skipStartPage }) {
  const tabId = await createOwnTab(site.origin);
  await letReach(tabId, site.origins);
  // Where the start page cannot be used, robots.txt has the site's cookies and storage too.
  const paths = [...(skipStartPage ? [] : [site.startPath]), "/robots.txt"];
  const faults = [];
  for (const path of paths) {
    const { fault, status } = await load(tabId, site.url + path, log);
    // It was closed, or the person has looked at it: then it is theirs, and not navigated again.
    if (!(await isOwn(tabId))) throw new TabLost();
    const link = fault ? undefined : await TabLink.attach(tabId, site.origin);
    if (link) return link;
    faults.push(status === 401 ? UNAUTHORIZED : (fault ?? "the page allows no requests"));
    // No other page of the site would do better.
    if (fault === CLOSED || isUnreachable(fault ?? "")) break;
  }
  await closeOwnTabs(site.origin);
  throw explain(site, faults);
}

/**
 * Waits until the tab shows a page of the site, or something goes wrong.
 * @param {number} tabId
 * @param {string} url
 * @param {PageLog} log
 * @returns {Promise<{ fault?: string, status?: number }>}
 */
export async function load(tabId, url, log) {
  const { webRequest, webNavigation, tabs } = chrome;
  const origin = originOf(url);
  const former = await webNavigation.getFrame({ tabId, frameId: 0 }).catch(() => null);
  /** @type {PromiseWithResolvers<{ fault?: string }>} */
  const { promise, resolve } = Promise.withResolvers();
  /** @type {string | undefined} The URL that has been asked for and has not answered. */
  let asked = url;
  /** @type {number | undefined} It stays unknown if the site's service worker supplies the page. */
  let status;

  /** @param {{ statusCode?: number, responseHeaders?: chrome.webRequest.HttpHeader[] }} answer */
  const logAsked = ({ statusCode, responseHeaders }) => {
    const headers = headersOf(responseHeaders);
    const size = Number(new Map(headers).get("content-length"));
    const known = {
      status: statusCode ?? null,
      size: Number.isSafeInteger(size) && size >= 0 ? size : null,
    };
    if (asked) log({ method: "GET", url: asked, ...known, note: NOTE }, headers);
    asked = undefined;
  };
  /** @param {chrome.webRequest.OnBeforeRedirectDetails} details */
  const redirected = (details) => {
    logAsked(details);
    if (originOf(details.redirectUrl) === origin) asked = withoutSecrets(details.redirectUrl);
  };
  /** @param {chrome.webRequest.OnResponseStartedDetails} details */
  const answered = (details) => {
    status = details.statusCode;
    logAsked(details);
  };
  /** @param {{ tabId: number, frameId: number, url: string, documentId: string, error?: string }} navigation */
  const ended = (navigation) => {
    const { error, url: endedAt } = navigation;
    if (navigation.tabId !== tabId || navigation.frameId !== 0 || endedAt === "about:blank") return;
    // The page before this one was still loading, and is cut off as this one takes its place.
    if (navigation.documentId === former?.documentId) return;
    // Or it never answered, and gives up now.
    if (error === "net::ERR_ABORTED" && !status && endedAt !== url) return;
    // Only a tab that has become the person's can get past the fence.
    resolve({ fault: error ?? (originOf(endedAt) === origin ? undefined : CLOSED) });
  };
  /** @param {number} id */
  const removed = (id) => id === tabId && resolve({ fault: CLOSED });
  /** @param {chrome.webRequest.OnAuthRequiredDetails} details */
  const noPrompt = ({ isProxy }) => ({ cancel: !isProxy });

  /** @type {chrome.webRequest.RequestFilter} */
  const filter = { urls: ["<all_urls>"], tabId, types: ["main_frame"] };
  webRequest.onBeforeRedirect.addListener(redirected, filter, ["responseHeaders"]);
  webRequest.onResponseStarted.addListener(answered, filter, ["responseHeaders"]);
  webRequest.onAuthRequired.addListener(noPrompt, filter, ["blocking"]);
  webNavigation.onCommitted.addListener(ended);
  webNavigation.onErrorOccurred.addListener(ended);
  tabs.onRemoved.addListener(removed);
  try {
    log({ method: "GET", url, status: null, size: null, note: NOTE }, "ahead");
    tabs.update(tabId, { url, autoDiscardable: false }).catch(() => resolve({ fault: CLOSED }));
    const outcome = await within(PAGE_MS, promise);
    return { ...(outcome ?? { fault: `no answer in ${PAGE_MS / 1000} s` }), status };
  } finally {
    logAsked({});
    webRequest.onBeforeRedirect.removeListener(redirected);
    webRequest.onResponseStarted.removeListener(answered);
    webRequest.onAuthRequired.removeListener(noPrompt);
    webNavigation.onCommitted.removeListener(ended);
    webNavigation.onErrorOccurred.removeListener(ended);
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
  if (faults.includes(UNAUTHORIZED)) return new Refusal("login_required", advice);
  if (faults.includes(FENCED)) {
    // A site that sends all its pages elsewhere is most often asking for a single sign-on.
    const code = site.requiresLogin ? "login_required" : "origin_blocked";
    const cause = "The site sends its visitors to another origin, and Wield does not follow.";
    return new Refusal(code, `${cause} ${advice}`);
  }
  return new Refusal("network_error", `Wield could not open the site (${faults[0]}). ${advice}`);
}
