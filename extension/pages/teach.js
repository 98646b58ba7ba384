// The teaching window. It shows what teach/lesson.js gives it, and passes on what the person does.

import { byId, element, fill } from "./dom.js";
import { reveal, revealLine } from "./reveal.js";
import { draftStage } from "./teach-draft.js";
import { lastStage, nameStage, startStage } from "./teach-recording.js";
import { resultStage } from "./teach-result.js";
import { TEACH } from "./teach-words.js";
import { wakeAfterAMoment } from "./waking.js";
import { WORDS } from "./words.js";

/** @import { Answer, ToTeachWindow } from "../teach/messages.js" */
/** @import { Action, Stage } from "./teach-parts.js" */

const BUTTONS = /** @type {const} */ (["back", "next", "consent"]);

const port = chrome.runtime.connect();
const putConsentToSleep = wakeAfterAMoment(
  /** @type {HTMLButtonElement} */ (byId("consent")),
  byId("title"),
);
const fields = /** @type {HTMLFieldSetElement} */ (byId("stage"));
/** @type {ToTeachWindow | undefined} */
let shown;
/** @type {Stage | undefined} */
let stage;

/**
 * @param {ToTeachWindow} message
 * @returns {Stage}
 */
function stageOf(message) {
  const { view } = message;
  const draft = /** @type {Required<ToTeachWindow>} */ (message).draft;
  switch (view.stage) {
    case "start":
    case "recording":
      return startStage(view, message);
    case "name":
      return nameStage(view);
    case "draft":
      return draftStage(view, draft.facts, message.agent);
    case "result":
      return resultStage(view, draft.view, draft.facts);
    default:
      return lastStage(view);
  }
}

/** @param {ToTeachWindow} message */
function show(message) {
  // What the person has typed stays when only the problem is new.
  const keepsInput = stage && message.view.stage === "result" && shown?.view.stage === "result";
  const drawn = (stage = keepsInput && stage ? stage : stageOf(message));
  shown = message;
  const problem = "problem" in message.view && message.view.problem;
  document.title = `Wield: ${drawn.title}`;
  fill("title", drawn.title);
  fill("site", drawn.site && revealLine(drawn.site));
  fill("problem", problem && reveal(problem));
  fill("stage", ...drawn.parts);
  fill("profile", message.profile && `${WORDS.profile} ${message.profile}`);
  fill("steps", ...(drawn.step === undefined ? [] : TEACH.steps.map(stepItem)));
  fill("cancel", drawn.step === undefined ? TEACH.close : TEACH.cancel);
  for (const name of BUTTONS) fill(name, drawn[name]?.label);
  setBusy(undefined);
  byId("main").scrollTop = 0;
  (drawn.focus ?? byId("title")).focus({ preventScroll: true });
  putConsentToSleep();
}

/**
 * @param {string} name
 * @param {number} position
 */
function stepItem(name, position) {
  return element("li", { ariaCurrent: position === stage?.step ? "step" : null }, name);
}

/** @param {Action | undefined} action The one that is under way. */
function setBusy(action) {
  fields.disabled = action !== undefined;
  fill("status", action ? (action.busy ?? "…") : stage?.note);
  for (const name of BUTTONS) byId(name).hidden = action !== undefined || !stage?.[name];
}

/**
 * Only the person's own input counts, never an event that a script made.
 * @param {Event} event
 * @param {Action | undefined} action
 */
function act(event, action) {
  if (!event.isTrusted || !action || fields.disabled) return;
  send(action.answer());
  byId("title").focus({ preventScroll: true });
  setBusy(action);
}

/** @param {Answer} answer */
function send(answer) {
  port.postMessage({ ...answer, turn: shown?.turn });
}

document.documentElement.lang = WORDS.language;
fill("more", WORDS.moreBelow);
port.onMessage.addListener(show);
port.onDisconnect.addListener(() => {
  // A window that the browser restores after a restart has nothing to say.
  if (!shown) close();
  else if (stage?.step !== undefined) show({ ...shown, view: { stage: "failed" } });
});

for (const name of BUTTONS)
  byId(name).addEventListener("click", (event) => act(event, stage?.[name]));
byId("cancel").addEventListener("click", () => {
  if (stage?.step === undefined) close();
  else send({ type: "cancel" });
});
addEventListener("keydown", (event) => {
  const { key, target, isComposing } = event;
  if (isComposing) return;
  // Later on, a slip would cost the recording.
  const hasNothingToLose = stage?.step === undefined || shown?.view.stage === "start";
  if (key === "Escape" && hasNothingToLose) byId("cancel").click();
  if (key === "Enter" && target instanceof HTMLInputElement) act(event, stage?.next);
});
new IntersectionObserver((ends) => {
  byId("more").hidden = ends.at(-1)?.isIntersecting ?? false;
}).observe(byId("end"));
