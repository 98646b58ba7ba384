// The gate. Every request to a site passes through here, and only a signed recipe's get through.

import { admitRun, readmit, reserve } from "./admission.js";
import { showBotCheck } from "./bot-check.js";
import { Courier } from "./courier.js";
import { LOOP_ITERATIONS, REQUESTS, RUN_MS } from "./limits.js";
import { addRequest, finishRecord, startRecord } from "./recent.js";
import { Refusal, TabLost, isUnreachable } from "./refusal.js";
import { isAllowed, redirected } from "./request.js";
import { refusalBySwitch } from "./switches.js";
import { releaseTab, withTab } from "./tabs.js";
import { originOf, withoutSecrets } from "./urls.js";
import { sleep } from "./wait.js";
import { Writes, refuse } from "./writes.js";

/** @import { Admitted } from "./admission.js" */
/** @import { Logs } from "./courier.js" */
/** @import { Begin, Demand, Draft, Exchange, Recipe, ToBridge, WriteToAllow } from "./messages.js" */
/** @typedef {Admitted & { courier: Courier, writes: Writes }} Parts */

// A POST may be a read, if the signed recipe says that it is.
const READ_METHODS = ["GET", "HEAD", "POST"];
const MOST_REPEATS = 2;
const BEFORE_REPEAT_MS = 1000;

export class Run {
  #begin;
  #send;
  #record;
  #admitted;
  /** @type {Parts | undefined} */
  #parts;
  #ended = new AbortController();
  #deadline = Date.now() + RUN_MS;
  #timer = setTimeout(() => this.end("limit_exceeded"), RUN_MS);
  #requests = 0;
  #isWriting = false;
  #isStopped = false;
  #hasShownCheck = false;
  /** @type {Map<string, number>} */
  #turns = new Map();
  /** @type {Map<number, Draft>} What would follow each redirect, by the request that met it. */
  #redirects = new Map();
  /** @type {Map<number, { draft: Draft, repeats: number }>} The reads that have been answered. */
  #repeatable = new Map();

  /**
   * @param {Begin} begin
   * @param {(message: ToBridge) => void} send
   */
  constructor(begin, send) {
    this.#begin = begin;
    this.#send = send;
    this.#record = startRecord(begin);
    this.#admitted = admitRun(begin, this.#record).then((admitted) => {
      const courier = new Courier(admitted, {
        logs: this.#logs,
        record: this.#record,
        signal: this.#ended.signal,
        checkMayWrite: () => this.#checkMayWrite(),
        readmit: () => readmit(begin, admitted.site),
      });
      if (admitted.grant?.withdrawn.aborted) throw stopped();
      admitted.grant?.withdrawn.addEventListener("abort", () => this.stop());
      return (this.#parts = { ...admitted, courier, writes: new Writes(admitted) });
    });
    this.#admitted.catch((error) => this.#fail(error));
  }

  /**
   * @param {number} id
   * @param {string} stepId
   * @param {string} holes
   */
  fetch(id, stepId, holes) {
    this.#ifAdmitted(async (parts) => {
      const { recipe, drafter, writes } = parts;
      const position = recipe.steps.findIndex((step) => step.id === stepId);
      if (position < 0) throw new Refusal("recipe_invalid", "The recipe has no such step.");
      const step = recipe.steps[position];
      this.#countTurn(step);
      const draft = drafter.draft(position, holes);
      if (step.write) draft.fingerprints = writes.take(position, holes);
      else if (!READ_METHODS.includes(draft.request.method)) throw refuse("it is marked as a read");
      this.#countRequest();
      await this.#exchange(id, parts, draft);
    });
  }

  /**
   * The target is the one that this extension saw. The bridge only says whether to go on.
   * @param {number} id
   * @param {number} after
   */
  follow(id, after) {
    this.#ifAdmitted(async (parts) => {
      const redirect = this.#redirects.get(after);
      this.#redirects.delete(after);
      if (!redirect || !isAllowed(redirect.request.url, parts.site)) {
        const message = "The extension refused a redirect that the recipe may not follow.";
        throw new Refusal("origin_blocked", `${message} Nothing was sent there.`);
      }
      if (new Set(redirect.visited).size < (redirect.visited?.length ?? 0)) {
        const message = "The site redirected a write to itself, and Wield never repeats one.";
        throw new Refusal("unexpected_status", message);
      }
      this.#countRequest();
      await this.#exchange(id, parts, redirect);
    });
  }

  /**
   * @param {WriteToAllow[]} writes
   * @param {Demand} demand Of the rest of the run.
   */
  ask(writes, demand) {
    this.#ifAdmitted(async (parts) => {
      // A write is often answered with a redirect.
      await reserve(parts, demand, writes.length);
      const { agent } = this.#begin;
      const run = { agent, sent: this.#record.requests, signal: this.#ended.signal };
      await this.#offTheClock(parts.writes.ask(writes, run));
      await readmit(this.#begin, parts.site);
      this.#reply({ allowed: {} });
    });
  }

  /** @param {number} id Of a read that met a bot check. */
  again(id) {
    this.#ifAdmitted(async (parts) => {
      const { draft, repeats = 0 } = this.#repeatable.get(id) ?? {};
      this.#repeatable.delete(id);
      if (!draft || repeats >= MOST_REPEATS) {
        throw new Refusal("limit_exceeded", "Only a read is repeated, and at most twice.");
      }
      parts.allowance.noteBotCheck();
      await sleep(BEFORE_REPEAT_MS);
      await this.#exchange(id, parts, draft, repeats + 1);
    });
  }

  showCheck() {
    this.#ifAdmitted(async ({ site, allowance }) => {
      if (this.#hasShownCheck) throw new Refusal("limit_exceeded", "A run shows its tab once.");
      this.#hasShownCheck = true;
      // The person is not troubled for a retry that could not be sent.
      (await allowance.take())();
      await this.#offTheClock(showBotCheck(site, this.#logs.page));
      this.#reply({ checked: {} });
    });
  }

  warm() {
    this.#ifAdmitted(async ({ site }) => {
      await withTab(site, this.#logs.page, async () => {});
      this.#reply({ warmed: {} });
    });
  }

  /** A write that has left gets its answer, here and with the switches. */
  stop() {
    this.#isStopped = true;
    if (!this.#parts?.courier.hasWriteOut) this.#fail(stopped());
  }

  obeySwitches() {
    const refusal = this.#parts && refusalBySwitch([this.#parts.site.origin]);
    if (refusal && !this.#parts?.courier.hasWriteOut) this.#fail(refusal);
  }

  /** @param {string | null} error The code that the run ended with. */
  end(error) {
    if (this.#ended.signal.aborted) return;
    clearTimeout(this.#timer);
    this.#ended.abort();
    // At once, since the lesson's next view may follow in the same batch.
    if (error === null) this.#parts?.grant?.notePassed();
    finishRecord(this.#record, this.#parts?.courier.hasWriteOut ? "write_unconfirmed" : error);
    this.#admitted.then(
      ({ site, allowance }) => {
        allowance.release();
        if (error === "site_challenge") allowance.noteBotCheck();
        if (this.#begin.close_tab) releaseTab(site.origin);
      },
      () => {},
    );
  }

  /**
   * @param {number} id
   * @param {Parts} parts
   * @param {Draft} draft
   */
  async #exchange(id, { courier }, draft, repeats = 0) {
    if (this.#isWriting) throw refuse("it has no answer yet, and the run went on");
    const isWrite = (this.#isWriting = draft.fingerprints !== undefined);
    const { status, headers, body, size, target } = await courier.deliver(draft, (piece) =>
      this.#reply({ piece: { request: id, ...piece } }),
    );
    if (isWrite) this.#isWriting = false;
    else this.#repeatable.set(id, { draft, repeats });
    // 307 and 308 ask for the same request again.
    if (target && URL.canParse(target) && !(isWrite && status > 303)) {
      this.#redirects.set(id, following(draft, status, target, headers[0][1]));
    }
    this.#send({
      log: this.#noted({ method: draft.request.method, url: draft.loggedUrl, status, size }),
      run: this.#begin.run,
      reply: { response: { request: id, status, headers, body } },
    });
  }

  #checkMayWrite() {
    if (this.#isStopped) throw stopped();
    // Timers stand still while the computer sleeps, and an Allow must not outlast that.
    if (Date.now() > this.#deadline) throw new Refusal("limit_exceeded", "The run's time was up.");
  }

  /** @param {Recipe["steps"][number]} step */
  #countTurn(step) {
    const turns = (this.#turns.get(step.id) ?? 0) + 1;
    this.#turns.set(step.id, turns);
    const most = LOOP_ITERATIONS ** [step.for_each, step.paginate].filter(Boolean).length;
    if (turns > most) {
      throw new Refusal("limit_exceeded", `A step may be sent ${most} times in a run, no more.`);
    }
  }

  #countRequest() {
    if (++this.#requests <= REQUESTS) return;
    const limit = `${REQUESTS} requests, redirects included`;
    throw new Refusal("limit_exceeded", `The run reached its limit of ${limit}. Ask for less.`);
  }

  /** @param {Promise<void>} person Their time is not the run's. */
  async #offTheClock(person) {
    const left = this.#deadline - Date.now();
    clearTimeout(this.#timer);
    await person;
    this.#ended.signal.throwIfAborted();
    this.#deadline = Date.now() + left;
    this.#timer = setTimeout(() => this.end("limit_exceeded"), left);
  }

  /** @param {(parts: Parts) => Promise<void>} work */
  #ifAdmitted(work) {
    // The constructor has reported a refused recipe already.
    this.#admitted
      .then(
        (parts) => (this.#ended.signal.aborted ? undefined : work(parts)),
        () => {},
      )
      .catch((error) => this.#fail(error));
  }

  /** @param {Error} error */
  #fail(error) {
    if (this.#ended.signal.aborted) return;
    const failed = this.#parts?.courier.hasWriteOut ? unconfirmed(error) : describe(error);
    this.#reply({ failed });
    this.end(failed.code);
  }

  /** @param {object} reply */
  #reply(reply) {
    this.#send({ run: this.#begin.run, reply });
  }

  /** @type {Logs} */
  #logs = {
    request: (exchange) => this.#send({ log: this.#noted(exchange) }),
    preflight: (exchange) => this.#send({ log: this.#noted(exchange), isUnasked: true }),
    page: (exchange, headers) => {
      if (headers === "ahead")
        return this.#send({ log: this.#signedOff(exchange), is_ahead: true });
      this.#parts?.allowance.count();
      // A page's bare 429 may be a bot check, which only the run's own request will show.
      const namesTime = headers.some(([name]) => name === "retry-after");
      if (namesTime) this.#parts?.allowance.obey({ status: exchange.status ?? 0, headers });
      this.#send({ log: this.#noted(exchange), isUnasked: true });
    },
  };

  /** @param {Exchange} exchange */
  #noted(exchange) {
    addRequest(this.#record, exchange);
    return this.#signedOff(exchange);
  }

  /** @param {Exchange} exchange */
  #signedOff(exchange) {
    return { recipe: this.#begin.recipe, agent: this.#begin.agent, ...exchange };
  }
}

/**
 * @param {Draft} draft
 * @param {number} status
 * @param {string} target
 * @param {string} redacted The target, without the tokens that are known.
 * @returns {Draft}
 */
function following(draft, status, target, redacted) {
  const request = redirected(draft.request, status, target);
  const isShown = originOf(redacted) && !draft.bringsToken;
  const loggedUrl = isShown ? withoutSecrets(redacted) : `${originOf(redacted) ?? ""}/[redacted]`;
  // Where a GET writes, the one that it is sent on to may be the write.
  const fingerprints = request.method === draft.request.method ? draft.fingerprints : undefined;
  const visited = fingerprints && [...(draft.visited ?? [draft.loggedUrl]), redacted];
  return { ...draft, request, loggedUrl, fingerprints, visited };
}

function stopped() {
  return new Refusal("cancelled", "The run was cancelled.");
}

/** @param {Error} error */
function describe(error) {
  if (error instanceof Refusal) {
    return { code: error.code, message: error.message, retry_after_seconds: error.retryAfter };
  }
  if (error instanceof TabLost) {
    const message = "The site's tab kept closing, reloading or freezing. Try again.";
    return { code: "network_error", message };
  }
  const message = `The browser could not do the run (${error.message}). Try again, or restart it.`;
  return { code: "browser_not_connected", message };
}

/** @param {Error} error */
function unconfirmed(error) {
  // The rest of a message is advice for a read, such as to try again.
  const [cause] =
    error instanceof TabLost ? ["The site's tab went away"] : error.message.split(". ");
  // Even then, the browser may have had a first try on an older connection.
  const guess = isUnreachable(cause) ? ", so it most likely never arrived" : "";
  return {
    code: "write_unconfirmed",
    message: `The answer to a write was lost. ${cause}${guess}.`,
  };
}
