// The Allow window. It shows what approval.js gives it, and passes on what the person does.

import { byId, element, fill } from "./dom.js";
import { revealLine } from "./reveal.js";
import { signerName } from "./signer.js";
import { wakeAfterAMoment } from "./waking.js";
import { WORDS } from "./words.js";
import { writeCard } from "./write-card.js";

/** @import { FromAllowWindow, News, Question, ToAllowWindow } from "../messages.js" */

const REPORT_INPUT_EVERY_MS = 1000;
const LAST_CALL_SECONDS = 30;

const [allow, deny] = [/** @type {HTMLButtonElement} */ (byId("allow")), byId("deny")];
const port = chrome.runtime.connect();
let putAllowToSleep = () => {};
let [deadline, lastInputAt, knownRepeats] = [0, 0, ""];

/**
 * Only the person's own input counts, never an event that a script made.
 * @param {FromAllowWindow} message
 */
const answerWith = (message) => (/** @type {Event} */ event) => {
  if (event.isTrusted) port.postMessage(message);
};

/**
 * @param {Question} question
 * @param {string} profile
 */
function showQuestion({ site, recipe, agent, signer, writes, marks, reads, laterReads }, profile) {
  const title = WORDS.question(writes.length, site.name);
  document.title = `Wield: ${WORDS.question(writes.length, new URL(site.url).host)}`;
  fill("title", revealLine(title));
  fill("site", revealLine(site.url));
  /** @type {(name: string, value: string, note?: string, kind?: string) => Node[]} */
  const fact = (name, value, note, kind) => [
    element("dt", "", name),
    element("dd", kind, revealLine(value), note && element("small", "", revealLine(note))),
  ];
  const isUnsigned = signer.scope === "dev";
  fill(
    "facts",
    ...fact(WORDS.task, recipe.task),
    ...fact(WORDS.askedBy, agent, WORDS.selfNamed),
    ...fact(WORDS.recipe, recipe.id, WORDS.version(recipe.version)),
    ...fact(
      WORDS.signedBy,
      signerName(signer),
      isUnsigned ? "" : WORDS.key(signer.keyId),
      isUnsigned ? "caution" : "",
    ),
  );
  fill("profile", `${WORDS.profile} ${profile}`);
  fill(
    "writes",
    ...writes.map((one, at) => writeCard(one, marks, WORDS.change(at + 1, writes.length))),
  );

  /** @type {(read: { method: string, url: string }, note: string) => Node} */
  const line = ({ method, url }, note) =>
    element("li", "", revealLine(`${method} ${url}`), element("small", "", note));
  const lines = [
    ...reads.map((read) => line(read, String(read.status ?? ""))),
    ...laterReads.map((read) => line(read, WORDS.afterwards)),
  ];
  byId("reads").hidden = lines.length === 0;
  fill(
    "reads",
    element("summary", "", WORDS.reads(lines.length)),
    element("ul", "requests", ...lines),
  );
  // Drawing a large value takes time, which must not count as time to read it.
  requestAnimationFrame(() => (putAllowToSleep = wakeAfterAMoment(allow, deny)));
}

/** @param {News} news */
function showNews({ repeats, behind, ...news }) {
  deadline = news.deadline;
  showCountdown();
  byId("queue").hidden = behind === 0;
  fill("behind", WORDS.behind(behind));
  if (JSON.stringify(repeats) === knownRepeats) return;
  knownRepeats = JSON.stringify(repeats);
  document.querySelectorAll(".card .repeat").forEach((warning, at) => {
    const last = repeats[at];
    warning.textContent = last && WORDS.repeat(ago(last.time), last.status);
  });
  const count = repeats.filter(Boolean).length;
  fill("repeats", count > 0 && repeats.length > 1 && WORDS.repeats(count));
  putAllowToSleep();
}

function showCountdown() {
  const left = Math.max(0, Math.round((deadline - Date.now()) / 1000));
  const time = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  if (deadline) fill("countdown", WORDS.countdown(time));
  // A screen reader announces this, and not the timer.
  const lastCall = deadline && left <= LAST_CALL_SECONDS ? WORDS.lastCall : "";
  if (byId("last-call").textContent !== lastCall) fill("last-call", lastCall);
}

/** @param {number} time */
function ago(time) {
  const seconds = Math.max(1, Math.round((Date.now() - time) / 1000));
  const words = new Intl.RelativeTimeFormat(WORDS.language);
  if (seconds < 90) return words.format(-seconds, "second");
  if (seconds < 5400) return words.format(-Math.round(seconds / 60), "minute");
  return words.format(-Math.round(seconds / 3600), "hour");
}

/** @param {Event} event */
function reportInput(event) {
  if (Date.now() - lastInputAt < REPORT_INPUT_EVERY_MS || !event.isTrusted) return;
  lastInputAt = Date.now();
  port.postMessage("input");
}

document.documentElement.lang = WORDS.language;
fill("allow", WORDS.allow);
fill("deny", WORDS.deny);
fill("refuse-all", WORDS.refuseAll);
fill("more", WORDS.moreBelow);
deny.focus();

port.onMessage.addListener((/** @type {ToAllowWindow} */ message) => {
  if (message.type === "question") showQuestion(message.question, message.profile);
  else showNews(message);
});
// Also for a window that the browser restores after a restart: its run is long gone.
port.onDisconnect.addListener(() => close());

allow.addEventListener("click", answerWith("allow"));
deny.addEventListener("click", answerWith("deny"));
byId("refuse-all").addEventListener("click", answerWith("denyAll"));
addEventListener("keydown", (event) => event.key === "Escape" && answerWith("deny")(event));
for (const type of ["pointerdown", "wheel", "keydown"]) addEventListener(type, reportInput, true);
setInterval(showCountdown, 1000);
new IntersectionObserver((ends) => {
  byId("more").hidden = ends.at(-1)?.isIntersecting ?? false;
}).observe(byId("end"));
