// The toolbar's popup. It shows what overview.js gives it, and sets the person's switches.

import { byId, element, fill } from "./dom.js";
import { revealLine } from "./reveal.js";
import { WORDS } from "./words.js";

/** @import { Exchange, FromPopup, Overview, RecentRun, SiteState } from "../messages.js" */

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
function show({ isConnected, profile, paused, waiting, isTeaching, teachable, sites, runs }) {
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
  draw("teach", [isTeaching, teachable], () => teachRow(isTeaching, teachable));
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

/**
 * @param {boolean} isTeaching
 * @param {string | undefined} origin
 */
function teachRow(isTeaching, origin) {
  const about = isTeaching
    ? WORDS.teachingNow
    : (origin?.replace(/^https:\/\//, "") ?? WORDS.notTeachable);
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

/** @param {SiteState} site */
function siteRow(site) {
  const { origin, enabled, budget } = site;
  const name = origin.replace(/^https:\/\//, "");
  const toggle = element("input", {
    id: `site ${origin}`,
    type: "checkbox",
    role: "switch",
    checked: enabled,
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
function paceOf({ enabled, budget, retry_after_seconds }) {
  if (!enabled) return WORDS.off;
  if (retry_after_seconds)
    return WORDS.pausedUntil(clock(Date.now() + (retry_after_seconds + 59) * 1000));
  if (!budget) return WORDS.unused;
  return WORDS.budget(budget.remaining, budget.requests, budget.pacing === "strict");
}

/** @param {RecentRun} run */
function runRow({ id, time, recipe, task, agent, unanswered, error, ...run }) {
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
  return element(
    "li",
    "",
    element("details", { id }, summary, element("ul", "requests", ...lines)),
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
fill("sites-title", WORDS.sites);
fill("runs-title", WORDS.runs);
pause.addEventListener("change", () => send({ type: "pause", on: pause.checked }));
send({ type: "look" });
setInterval(() => send({ type: "look" }), LOOK_EVERY_MS);
