// The toolbar's popup. It shows what overview.js gives it, and sets the person's switches.

import { byId, element, fill } from "./dom.js";
import { revealLine } from "./reveal.js";
import { signerName } from "./signer.js";
import { WORDS } from "./words.js";

/** @import { Exchange, FromPopup, Overview, RecentRun, SiteState, SourceState } from "../messages.js" */

// Budgets refill with time alone. It asks only while it is open.
const LOOK_EVERY_MS = 1000;

const pause = /** @type {HTMLInputElement} */ (byId("pause"));
/** @type {Map<string, string>} What each part was last drawn from. */
const drawn = new Map();
/** @type {chrome.runtime.Port | undefined} */
let port;

/** @param {FromPopup} message */
function send(message) {
  if (!port) {
    port = chrome.runtime.connect();
    port.onMessage.addListener(show);
    port.onDisconnect.addListener(() => (port = undefined));
  }
  port.postMessage(message);
}

/** @param {Overview} overview */
function show(overview) {
  const { isConnected, profile, paused, waiting, sources, sites, runs } = overview;
  pause.checked = paused;
  const state = !isConnected ? "notConnected" : paused ? "paused" : "connected";
  byId("connection").className = state;
  draw("connection", state, () => [WORDS[state]]);
  draw("advice", isConnected, () => (isConnected ? [] : [WORDS.connectAdvice]));
  draw("profile", profile, () => [`${WORDS.profile} ${profile}`]);
  draw("waiting", waiting, () => {
    const onclick = () => send({ type: "showWaiting" });
    const button = element("button", { id: "show", className: "link", onclick }, WORDS.show);
    return waiting > 0 ? [WORDS.waiting(waiting), button] : [];
  });
  const { isTeaching, teachable, frontForbiddenBy } = overview;
  draw("teach", [isTeaching, teachable, frontForbiddenBy], () => teachRow(overview));
  draw("bind", isConnected, () => bindRow(isConnected));
  byId("sources-title").hidden = byId("sources").hidden = sources.length === 0;
  draw("sources", sources, () => sources.map(sourceRow));
  /** @type {(rows: Node[], none: string) => Node[]} */
  const orElse = (rows, none) => (rows.length > 0 ? rows : [element("li", "row quiet", none)]);
  const described = sites.map((site) => [site.origin, site.enabled, paceOf(site), site.budget]);
  draw("sites", described, () => orElse(sites.map(siteRow), WORDS.noSites));
  draw("runs", runs, () => orElse(runs.map(runRow), WORDS.noRuns));
}

/**
 * Draws a part anew if its data has changed, and keeps the focus and what is unfolded.
 * @param {string} id
 * @param {unknown} data
 * @param {() => (Node | string)[]} build
 */
function draw(id, data, build) {
  const text = JSON.stringify(data);
  if (drawn.get(id) === text) return;
  drawn.set(id, text);
  const focused = document.activeElement?.id;
  const unfolded = [...byId(id).querySelectorAll("details[open]")].map((details) => details.id);
  fill(id, ...build());
  for (const one of unfolded) document.getElementById(one)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {Overview} overview */
function teachRow({ isTeaching, teachable: origin, frontForbiddenBy }) {
  const whyNot = frontForbiddenBy ? WORDS.forbiddenBy(frontForbiddenBy) : WORDS.notTeachable;
  const about = isTeaching ? WORDS.teachingNow : (origin?.replace(/^https:\/\//, "") ?? whyNot);
  const button = element(
    "button",
    {
      id: "start-teaching",
      disabled: !isTeaching && !origin,
      onclick: () => send({ type: "teach" }),
    },
    isTeaching ? WORDS.showLesson : WORDS.teach,
  );
  return [element("span", "", WORDS.teachTitle, element("small", "", revealLine(about))), button];
}

/** @param {boolean} isConnected */
function bindRow(isConnected) {
  const onclick = () => send({ type: "bind" });
  return [
    element("span", "", WORDS.bindTitle, element("small", "", WORDS.bindAbout)),
    element("button", { id: "start-binding", disabled: !isConnected, onclick }, WORDS.bind),
  ];
}

/** @param {SourceState} source */
function sourceRow({ name, organisation, forbid, problem }) {
  const kind = organisation ? WORDS.member(organisation) : WORDS.publicOnly;
  const refused = organisation ? WORDS.policyRefused : WORDS.keysRefused;
  const rules = [
    forbid?.writes && WORDS.forbids.writes,
    forbid?.unsigned && WORDS.forbids.unsigned,
    forbid?.sites.length && WORDS.forbids.sites(forbid.sites.join(", ")),
  ].flatMap((rule) => (rule ? [element("li", "", revealLine(rule))] : []));
  const about = element(
    "span",
    "",
    revealLine(name),
    element("small", "", revealLine(kind)),
    problem && element("small", { className: "caution", title: problem }, refused),
    forbid && element("small", "", rules.length > 0 ? WORDS.forbids.title : WORDS.forbids.nothing),
    rules.length > 0 && element("ul", "forbidden", ...rules),
  );
  return element("li", "row", about);
}

/** @param {SiteState} site */
function siteRow(site) {
  const { origin, budget, forbiddenBy } = site;
  const enabled = site.enabled && !forbiddenBy;
  const name = origin.replace(/^https:\/\//, "");
  const toggle = element("input", {
    id: `site ${origin}`,
    type: "checkbox",
    role: "switch",
    checked: enabled,
    disabled: Boolean(forbiddenBy),
    ariaLabel: WORDS.useSite(name),
    onchange: () => send({ type: "enable", origin, on: toggle.checked }),
  });
  const meter =
    enabled &&
    budget &&
    element("progress", { max: budget.requests, value: budget.remaining, ariaHidden: "true" });
  const about = element("span", "", revealLine(name), element("small", "", paceOf(site)), meter);
  return element("li", "row", about, toggle);
}

/** @param {SiteState} site */
function paceOf({ enabled, budget, retry_after_seconds, forbiddenBy }) {
  if (forbiddenBy) return WORDS.forbiddenBy(forbiddenBy);
  if (!enabled) return WORDS.off;
  if (retry_after_seconds)
    return WORDS.pausedUntil(clock(Date.now() + (retry_after_seconds + 59) * 1000));
  if (!budget) return WORDS.unused;
  return WORDS.budget(budget.remaining, budget.requests, budget.pacing === "strict");
}

/** @param {RecentRun} run */
function runRow({ id, time, recipe, task, agent, signer, unanswered, error, ...run }) {
  const requests = unanswered ? [...run.requests, unanswered] : run.requests;
  const ending = error
    ? (WORDS.endings[error] ?? WORDS.failed)
    : error === null
      ? WORDS.done
      : WORDS.running;
  const about = element(
    "small",
    "",
    `${clock(time)} · `,
    revealLine(agent),
    " · ",
    revealLine(recipe),
  );
  const summary = element(
    "summary",
    { id: `summary ${id}`, className: "row" },
    element("span", "", revealLine(task ?? recipe), about),
    element(
      "small",
      { className: error ? "ending caution" : "ending", title: error ?? "" },
      ending,
    ),
  );
  const lines =
    requests.length > 0 ? requests.map(requestLine) : [element("li", "", WORDS.noRequests)];
  const signedBy =
    signer && element("p", "signer quiet", revealLine(`${WORDS.signedBy}: ${signerName(signer)}`));
  return element(
    "li",
    "",
    element("details", { id }, summary, signedBy, element("ul", "requests", ...lines)),
  );
}

/** @param {Exchange} request */
function requestLine({ method, url, status }) {
  return element(
    "li",
    "",
    revealLine(`${method} ${url}`),
    element("small", "", `${status ?? "?"}`),
  );
}

/** @param {number} time */
function clock(time) {
  return new Date(time).toLocaleTimeString(WORDS.language, { timeStyle: "short" });
}

document.documentElement.lang = WORDS.language;
fill("pause-label", WORDS.pauseAll);
fill("sources-title", WORDS.sources);
fill("sites-title", WORDS.sites);
fill("runs-title", WORDS.runs);
pause.addEventListener("change", () => send({ type: "pause", on: pause.checked }));
send({ type: "look" });
setInterval(() => send({ type: "look" }), LOOK_EVERY_MS);
