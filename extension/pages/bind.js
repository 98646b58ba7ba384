// The window in which the person binds an instance. It passes on what they fill in, and shows the
// verdict of bind/binding.js.

import { basesOf } from "./bind-address.js";
import { suggestedTabs } from "./bind-tabs.js";
import { BIND } from "./bind-words.js";
import { byId, element, fill } from "./dom.js";
import { revealLine } from "./reveal.js";
import { askedBy, factList } from "./teach-parts.js";
import { wakeAfterAMoment } from "./waking.js";
import { WORDS } from "./words.js";

/** @import { Form, Problem, Question, ToBindWindow } from "../bind/messages.js" */

const [address, name, allowHttp] = ["address", "name", "allow-http"].map(
  (id) => /** @type {HTMLInputElement} */ (byId(id)),
);
const site = /** @type {HTMLSelectElement} */ (byId("software"));
const port = chrome.runtime.connect();
const putConfirmToSleep = wakeAfterAMoment(
  /** @type {HTMLButtonElement} */ (byId("confirm")),
  byId("title"),
);
/** @type {ToBindWindow | undefined} */
let shown;
let base = "";
let isTyped = false;
let isGone = false;

/** @param {Question} question */
function begin({ agent, software, name: wanted }) {
  const isOwn = agent === null;
  const options = software.map((one) => new Option(one.name, one.id));
  fill("software", isOwn && new Option(BIND.choose, ""), ...options);
  name.value = wanted;
  byId("own").hidden = !isOwn;
  setTitle(isOwn ? BIND.ownQuestion : BIND.question(software[0].name));
  fill(
    "asker",
    !isOwn && factList([askedBy(agent), [BIND.name, wanted === "default" ? "" : wanted]]),
  );
  (isOwn ? site : address).focus();
  suggestTabs();
  sendForm();
}

/** @param {ToBindWindow} message */
function show(message) {
  const isFirst = !shown;
  const isNews = JSON.stringify(message.verdict) !== JSON.stringify(shown?.verdict);
  shown = message;
  if (isFirst) begin(message.question);
  const { stage, verdict, profile } = message;
  fill("profile", `${WORDS.profile} ${profile}`);
  fill("problem", verdict.problem && revealLine(wordsFor(verdict.problem)));
  byId("problem").hidden = !byId("problem").textContent;
  byId("http").hidden = !verdict.isExposed || stage !== "asking";
  fill("verdict", ...verdictParts(message));
  fill("confirm", stage === "asking" ? BIND.confirm : BIND.saving);
  // A fault of the bridge's may pass, so the person can press again.
  const mayPress = !verdict.problem || (verdict.url && /gone|other/.test(verdict.problem.kind));
  const isCurrent = JSON.stringify(message.form) === JSON.stringify(form());
  byId("ready").toggleAttribute("disabled", !mayPress || !isCurrent || stage !== "asking");
  byId("form").toggleAttribute("disabled", stage !== "asking");
  if (isNews) putConfirmToSleep();
  if (stage === "saved") finish();
}

/** @param {Problem} problem */
function wordsFor(problem) {
  if (problem.kind === "forbidden") return WORDS.forbiddenBy(problem.detail);
  if (problem.kind === "other") return problem.detail;
  return problem.kind === "incomplete" ? "" : BIND.problems[problem.kind];
}

/** @param {ToBindWindow} message */
function verdictParts({ stage, form, question, verdict: { url, replaces, isSwitchedOff } }) {
  const software = question.software.find(({ id }) => id === form?.site);
  if (!url || !software) return [];
  const { origin } = new URL(url);
  const isSaved = stage === "saved";
  const isReplacing = !isSaved && replaces && replaces.url !== url;
  return [
    element("small", "", isSaved ? BIND.trusts : BIND.willTrust),
    element("strong", "", origin, element("span", "path", url.slice(origin.length))),
    element("p", "", isSaved ? BIND.next : revealLine(BIND.meaning(software.name, software.id))),
    isReplacing && element("p", "caution", revealLine(BIND.replaces(replaces.url))),
    isSwitchedOff && element("p", "caution", BIND.switchedOff),
  ];
}

function finish() {
  document.body.className = "saved";
  setTitle(BIND.saved);
  byId("form").hidden = byId("ready").hidden = byId("asker").hidden = true;
  fill("cancel", BIND.close);
  byId("cancel").focus();
}

/** @param {string} title */
function setTitle(title) {
  document.title = `Wield: ${title}`;
  fill("title", revealLine(title));
}

function chosenSoftware() {
  return shown?.question.software.find(({ id }) => id === site.value);
}

async function suggestTabs() {
  const buttons = (await suggestedTabs(chosenSoftware())).map(({ origin, url, title }) => {
    const onclick = () => {
      [address.value, isTyped] = [url, false];
      readAddress();
      address.focus();
    };
    return element("button", { onclick }, origin, element("small", "", revealLine(title)));
  });
  // Drawing them anew would lose the click that has just given this window the focus.
  const text = BIND.tabs + buttons.map(({ textContent }) => textContent).join("");
  if (text === byId("tabs").textContent) return;
  fill("tabs", buttons.length > 0 && element("legend", "", BIND.tabs), ...buttons);
}

function readAddress() {
  const { bases, likeliest } = basesOf(address.value, chosenSoftware(), isTyped);
  const choices = bases.map((one) => {
    const onchange = () => setBase(one);
    const radio = { type: "radio", name: "base", checked: one === likeliest, onchange };
    return element("label", "", element("input", radio), one);
  });
  fill("bases", ...(choices.length > 1 ? [element("legend", "", BIND.base), ...choices] : []));
  setBase(likeliest);
}

/** @param {string} chosen */
function setBase(chosen) {
  // The leave to do without encryption is for one origin.
  if (URL.parse(chosen)?.origin !== URL.parse(base)?.origin) allowHttp.checked = false;
  base = chosen;
  byId("tabs").hidden = base !== "";
  sendForm();
}

/** @returns {Form} */
function form() {
  return { site: site.value, name: name.value.trim(), url: base, allowHttp: allowHttp.checked };
}

function sendForm() {
  byId("ready").toggleAttribute("disabled", true);
  putConfirmToSleep();
  if (!isGone) port.postMessage({ type: "edit", form: form() });
}

document.documentElement.lang = WORDS.language;
fill("software-label", BIND.software);
fill("name-label", BIND.name);
fill("name-hint", BIND.nameHint);
fill("address-label", BIND.address);
fill("http-label", BIND.allowHttp);
fill("cancel", BIND.cancel);
address.placeholder = BIND.addressHint;

port.onMessage.addListener(show);
port.onDisconnect.addListener(() => {
  isGone = true;
  // A window that the browser restores after a restart has nothing to say.
  if (!shown) close();
  else if (shown.stage !== "saved") {
    show({ ...shown, stage: "asking", verdict: { problem: { kind: "gone" } } });
  }
});

address.addEventListener("input", (event) => {
  isTyped = !/^insertFrom/.test(/** @type {InputEvent} */ (event).inputType);
  readAddress();
});
site.addEventListener("change", () => {
  suggestTabs();
  readAddress();
});
// They take the place of the tabs, and so would get the rest of a double click on one.
byId("bases").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
name.addEventListener("input", sendForm);
allowHttp.addEventListener("change", sendForm);
// Only the person's own input counts, never an event that a script made.
byId("confirm").addEventListener("click", ({ isTrusted }) => {
  if (isTrusted) port.postMessage({ type: "confirm", turn: shown?.turn });
});
byId("cancel").addEventListener("click", () => close());
addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && close());
// The person may have left to open the site.
addEventListener("focus", suggestTabs);
