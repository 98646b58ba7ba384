// One lesson: the bridge says what to show, and only the person's answers start a recording, try
// a draft or confirm it.

import { OwnWindow } from "../own-window.js";
import { boundInstances, checkSites, idsBoundAt, policiesOf } from "../policy.js";
import { startRecording } from "../recorder/session.js";
import { Refusal } from "../refusal.js";
import { hash } from "../signature.js";
import { stored } from "../stored.js";
import { refusalBySwitch } from "../switches.js";
import { underTrust } from "../trust.js";
import { factsOf, sendsTheSame } from "./facts.js";
import { Grant } from "./grant.js";
import { piecesOf } from "./pieces.js";

/** @import { ToBridge } from "../messages.js" */
/** @import { DraftView, Facts, FromTeachWindow, LessonMessage, ShownView, StartView, ToTeachWindow, View } from "./messages.js" */

const WINDOW = { page: "teach.html", width: 720, height: 740 };
const LAST_STAGES = ["recorded", "saved", "failed"];
/** @type {Record<string, string[] | undefined>} What the person can say, besides `cancel`. */
const ANSWERS = {
  start: ["start"],
  recording: ["done"],
  name: ["build", "record_again"],
  draft: ["try", "back"],
  result: ["save", "back"],
};
const NOT_AGAIN = "No recipe was saved. Do not ask again unless they want it.";

export class Lesson {
  #run;
  #send;
  #agent;
  #tabId;
  #turn = 0;
  /** @type {ShownView | undefined} */
  #view;
  /** @type {FromTeachWindow | undefined} To the view that is shown. */
  #answer;
  /** @type {string[]} */
  #origins = [];
  /** @type {{ view: DraftView, facts: Facts } | undefined} */
  #draft;
  /** @type {Grant | undefined} */
  #grant;
  /** @type {Awaited<ReturnType<typeof startRecording>> | undefined} */
  #recording;
  /** @type {OwnWindow<ToTeachWindow, FromTeachWindow> | undefined} */
  window;
  isOver = false;

  /**
   * @param {LessonMessage} first
   * @param {(message: ToBridge) => void} send
   * @param {number} [tabId] The one on which the person started it in the popup.
   */
  constructor({ run, agent }, send, tabId) {
    this.#run = run;
    this.#send = send;
    this.#agent = tabId === undefined ? agent : null;
    this.#tabId = tabId;
  }

  /** @param {View} view From the bridge. */
  async take(view) {
    if (this.isOver) return;
    try {
      if (view.stage === "saving") return await this.#vouchFor(view.text);
      if (view.stage === "recording" || (this.#recording && view.stage !== "failed"))
        throw outOfTurn();
      if (view.stage === "result" && !this.#grant?.hasPassed) throw outOfTurn();
      if (view.stage !== "result") this.#dropGrant();
      if (view.stage === "start") this.#origins = [new URL(view.url).origin];
      if (view.stage === "draft") {
        this.#draft = { view, facts: factsOf(view) };
        this.#origins = this.#draft.facts.origins;
      }
      if (LAST_STAGES.includes(view.stage)) this.#stop();
      else this.#checkSwitches();
      if (!this.window) this.#open();
      this.#show(view);
      // Only now, so that the person has a window in which to read why.
      if (view.stage === "start") await checkPolicies(this.#origins);
    } catch (error) {
      this.fail(/** @type {Error} */ (error));
    }
  }

  obeySwitches() {
    const refusal = refusalBySwitch(this.#origins);
    if (refusal) this.fail(refusal);
  }

  /** @param {Error} error It goes to whoever asked, and stays in the window. */
  fail(error) {
    if (this.isOver) return;
    const { code, message } =
      error instanceof Refusal
        ? error
        : { code: "browser_not_connected", message: `The lesson broke off: ${error.message}` };
    this.#stop();
    this.#send({ run: this.#run, reply: { failed: { code, message } } });
    this.#show({ stage: "failed", message });
  }

  /** @param {boolean} isBridgeGone Or else whoever asked has withdrawn. */
  end(isBridgeGone) {
    if (this.isOver) return;
    this.#stop();
    if (isBridgeGone) this.#show({ stage: "failed" });
    else this.window?.close();
  }

  #open() {
    this.window = new OwnWindow(
      WINDOW,
      (answer) => this.#hear(answer).catch((error) => this.fail(error)),
      () => this.#cancel("closed the teaching window"),
    );
    this.window.id.then(
      (id) => id ?? this.fail(new Error("no window opened. Restart the browser.")),
    );
    this.#say({ type: "opened" });
  }

  /** @param {ShownView} view */
  #show(view) {
    [this.#view, this.#answer] = [view, undefined];
    this.window?.show({
      turn: ++this.#turn,
      view,
      agent: this.#agent,
      profile: stored.profile,
      reloadsTab: this.#tabId !== undefined,
      draft: this.#draft,
    });
  }

  /** @param {FromTeachWindow} answer */
  async #hear(answer) {
    if (answer.type === "cancel") return this.#cancel("cancelled in the teaching window");
    const view = this.#view;
    const fits = answer.turn === this.#turn && ANSWERS[view?.stage ?? ""]?.includes(answer.type);
    if (!fits || this.#answer) return;
    this.#answer = answer;
    if (view?.stage === "start") return this.#record(view);
    if (answer.type === "done") return this.#recording?.done();
    if (answer.type === "try" && view?.stage === "draft") {
      this.#grant = new Grant(this.#run, view, answer.second.length > 0 ? 2 : 1);
    }
    this.#say(answer);
  }

  /** @param {StartView} view */
  async #record(view) {
    await checkPolicies(this.#origins);
    if (this.isOver) return;
    const tab = (await chrome.tabs.query({})).find(({ id }) => id === this.#tabId);
    this.#tabId = undefined;
    const where = { url: view.url, tabId: tab?.url === view.url ? tab.id : undefined };
    const recording = (this.#recording = await startRecording(where));
    if (this.isOver) return recording.cancel();
    this.#say({ type: "recording" });
    this.#show({ ...view, stage: "recording", problem: null });
    const capture = await recording.finished;
    if (this.isOver) return;
    if (!capture) return this.#cancel("cancelled the recording, or closed its tab");
    // The person may have gone on to another site.
    const pages = capture.requests.filter(({ kind }) => kind === "page");
    await checkPolicies(pages.map(({ url }) => new URL(url).origin));
    if (this.isOver) return;
    for (const piece of piecesOf(JSON.stringify(capture))) {
      this.#send({ run: this.#run, reply: { capture: piece } });
    }
    this.#recording = undefined;
    await this.window?.bringToFront();
  }

  /** @param {string} text What the bridge is about to sign. */
  async #vouchFor(text) {
    if (this.#answer?.type !== "save" || !this.#draft) throw outOfTurn();
    if (!sendsTheSame(this.#draft.view.text, text)) {
      const cause = "With these fields, the recipe would send other requests than those tried";
      throw new Refusal("build_failed", `${cause}, so it was not saved. Start again.`);
    }
    this.#say({ type: "confirmed", sha256: await hash(text) });
  }

  /** @param {string} how */
  #cancel(how) {
    this.fail(new Refusal("cancelled", `The person ${how}. ${NOT_AGAIN}`));
    this.window?.close();
  }

  #checkSwitches() {
    const refusal = refusalBySwitch(this.#origins);
    if (refusal) throw refusal;
  }

  #stop() {
    this.isOver = true;
    this.#recording?.cancel();
    this.#dropGrant();
  }

  #dropGrant() {
    this.#grant?.withdraw();
    this.#grant = undefined;
  }

  /** @param {object} lesson */
  #say(lesson) {
    this.#send({ run: this.#run, reply: { lesson } });
  }
}

/** @param {string[]} origins Of pages that are recorded. A draft that is tried is a run. */
function checkPolicies(origins) {
  return underTrust(async (trust) => {
    const policies = await policiesOf(trust);
    checkSites(policies, idsBoundAt(boundInstances(trust, policies), origins), origins);
  });
}

function outOfTurn() {
  const message = "The extension refused a step that the person had not asked for.";
  return new Refusal("recipe_unsigned", `${message} No recipe was saved.`);
}
