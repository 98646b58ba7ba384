// One window in which the person binds an instance. Only their press there has the bridge save
// anything, and then just what the window showed.

import { OwnWindow } from "../own-window.js";
import { stored } from "../stored.js";
import { askBridge } from "./orders.js";
import { judge } from "./verdict.js";

/** @import { Form, FromBindWindow, Question, ToBindWindow } from "./messages.js" */

const WINDOW = { page: "bind.html", width: 600, height: 680 };

export class Binding {
  /** @type {ToBindWindow} */
  #shown;
  /** So that a message is heard only when the one before it has been answered. */
  #heard = Promise.resolve();
  #isClosed = false;
  /** @type {PromiseWithResolvers<void>} */
  #settling = Promise.withResolvers();
  /** Once nothing that the person has typed can be lost. */
  settled = this.#settling.promise;
  /** @type {OwnWindow<ToBindWindow, FromBindWindow>} */
  window;
  raisedAt = Date.now();

  /**
   * @param {Question} question
   * @param {() => void} closed
   */
  constructor(question, closed) {
    this.question = question;
    this.#shown = { turn: 0, stage: "asking", question, profile: stored.profile, verdict: {} };
    this.window = new OwnWindow(
      WINDOW,
      (message) => (this.#heard = this.#heard.then(() => this.#hear(message))),
      () => {
        if (this.#isClosed) return;
        this.#isClosed = true;
        closed();
        this.#settling.resolve();
      },
    );
    this.window.id.then((id) => id ?? this.#settling.resolve());
    this.window.show(this.#shown);
  }

  /** The one that an agent asked about, or that the person has chosen. */
  get site() {
    return this.question.agent === null ? this.#shown.form?.site : this.question.software[0].id;
  }

  get name() {
    return this.#shown.form?.name ?? this.question.name;
  }

  get isAnswered() {
    return this.#shown.stage !== "asking";
  }

  get isSaved() {
    return this.#shown.stage === "saved";
  }

  /** @param {FromBindWindow} message */
  async #hear(message) {
    const { stage, turn, form, verdict } = this.#shown;
    if (stage !== "asking") return;
    if (this.question.software.length === 0) {
      return this.#show({ verdict: { problem: { kind: "gone" } } });
    }
    if (message.type === "edit") {
      return this.#show({ form: message.form, verdict: await judge(message.form) });
    }
    if (message.turn !== turn || !form) return;
    // A policy or a binding may have come since the person read the window.
    const latest = await judge(form);
    if (latest.problem || latest.replaces?.url !== verdict.replaces?.url) {
      return this.#show({ verdict: latest });
    }
    this.#show({ stage: "saving", verdict: latest });
    await this.#save(form);
  }

  /** @param {Form} form */
  async #save({ site, name, allowHttp }) {
    const { verdict } = this.#shown;
    const replaces = verdict.replaces?.isOwn ? verdict.replaces.url : null;
    const instance = { site, name, url: verdict.url };
    const answer = await askBridge({ bind: { instance, allow_http: allowHttp, replaces } });
    if (answer && !answer.problem) return this.#show({ stage: "saved" });
    const detail = answer?.problem;
    this.#show({
      stage: "asking",
      verdict: { ...verdict, problem: detail ? { kind: "other", detail } : { kind: "gone" } },
    });
  }

  /** @param {Partial<ToBindWindow>} change */
  #show(change) {
    this.#shown = { ...this.#shown, ...change, turn: this.#shown.turn + 1 };
    this.window.show(this.#shown);
    if (this.isSaved) this.#settling.resolve();
  }
}
