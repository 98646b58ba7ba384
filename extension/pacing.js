// Each site's budget of requests, which all agents share, and the pauses that sites ask for.

import { Refusal } from "./refusal.js";
import { save, stored } from "./stored.js";
import { sleep } from "./wait.js";

/** @import { Answer, Budget, Demand, Pace } from "./messages.js" */

const RATES = {
  normal: { requests: 120, per_seconds: 60 },
  strict: { requests: 30, per_seconds: 3600 },
};
const HOUR_MS = 3600_000;
// For a 429 that names no time.
const USUAL_PAUSE_SECONDS = 60;
const LONGEST_PAUSE_SECONDS = 24 * 3600;
// By then most runs have given back what they reserved and did not need.
const SOON_MS = 10_000;

/** @type {Set<Allowance>} */
const allowances = new Set();

/** One run's share of its site's budget. */
export class Allowance {
  #origin;
  #isExempt;
  #reserved = 0;
  #isReleased = false;
  #hasMetBotCheck = false;

  /**
   * @param {string} origin
   * @param {{ isStrict: boolean, isExempt: boolean }} options Exempt unless the site is strict.
   */
  constructor(origin, { isStrict, isExempt }) {
    this.#origin = origin;
    this.#isExempt = isExempt;
    if (isStrict) this.#change((pace) => (pace.strictUntil = Date.now() + HOUR_MS));
  }

  get isPaced() {
    return !this.#isExempt || pacingOf(this.#origin) === "strict";
  }

  /**
   * Sets aside all that the run may still need, so that it is not cut off halfway.
   * @param {Demand} demand
   * @param {number} spare More to set aside, as far as it is free.
   */
  reserve({ least, most }, spare = 0) {
    this.checkPause();
    if (!this.isPaced || this.#isReleased) return;
    const { requests } = RATES[pacingOf(this.#origin)];
    if (least > requests) {
      const cause = `This run takes ${least} requests, and ${describeRate(this.#origin)}.`;
      throw new Refusal("rate_limited", `${cause} Waiting will not help: ask for less.`);
    }
    // A run whose worst case is the whole budget could never follow the page that warmed its tab.
    const needed = Math.max(least, Math.min(most, requests - 1));
    this.#reserved = 0;
    this.#reserved = Math.min(needed + spare, this.#checkRoom(needed));
    allowances.add(this);
  }

  checkPause() {
    const { pauseUntil, guessedUntil } = paceOf(this.#origin);
    const until = Math.max(pauseUntil, this.#hasMetBotCheck ? 0 : guessedUntil);
    if (until > Date.now()) throw comeBack(`${this.#origin} asked for a pause.`, until);
  }

  /** Call it before a request leaves. Gives the way to undo it, should the request stay. */
  async take() {
    this.checkPause();
    if (!this.isPaced) return () => {};
    if (this.#reserved === 0) this.#checkRoom(1);
    const [time, wasReserved] = [Date.now(), this.#reserved > 0];
    const saved = this.count(time);
    // Losing a moment of a budget that refills in a minute does no harm.
    if (pacingOf(this.#origin) === "strict") await saved;
    return () => {
      this.#reserved += Number(wasReserved);
      this.#change(({ sent }) => sent.includes(time) && sent.splice(sent.indexOf(time), 1));
    };
  }

  /** For a request that cannot be held back any more. */
  count(time = Date.now()) {
    if (!this.isPaced) return undefined;
    this.#reserved = Math.max(0, this.#reserved - 1);
    return this.#change((pace) => (pace.sent = [...pace.sent, time].slice(-RATES.normal.requests)));
  }

  /**
   * Gives the answer's headers, with the pause that is now kept as its `Retry-After`.
   * @param {Pick<Answer, "status" | "headers">} answer
   * @returns {Promise<Answer["headers"]>}
   */
  async obey({ status, headers }) {
    const asked = status >= 400 ? secondsAskedFor(new Map(headers)) : undefined;
    // A check that only its body tells is known a moment later, in `noteBotCheck`.
    const isBotCheck = headers.some((header) => /-mitigated,challenge$/i.test(header.join()));
    if (asked === undefined && (status !== 429 || isBotCheck)) return headers;
    const seconds = Math.min(asked ?? USUAL_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS);
    const kind = asked === undefined ? "guessedUntil" : "pauseUntil";
    await this.#change((pace) => (pace[kind] = Math.max(pace[kind], Date.now() + seconds * 1000)));
    return [...headers.filter(([name]) => name !== "retry-after"), ["retry-after", `${seconds}`]];
  }

  /** Some bot checks come with status 429. A time that the site named holds all the same. */
  noteBotCheck() {
    this.#hasMetBotCheck = true;
    if (paceOf(this.#origin).guessedUntil) this.#change((pace) => (pace.guessedUntil = 0));
  }

  release() {
    this.#isReleased = true;
    this.#reserved = 0;
    allowances.delete(this);
  }

  /** @param {string} origin */
  static reservedFor(origin) {
    const own = [...allowances].filter((one) => one.#origin === origin);
    return own.reduce((sum, one) => sum + one.#reserved, 0);
  }

  /**
   * Gives how many requests are free, if that is enough.
   * @param {number} needed
   */
  #checkRoom(needed) {
    const { requests, per_seconds } = RATES[pacingOf(this.#origin)];
    const sent = countedFor(this.#origin);
    const left = requests - sent.length - Allowance.reservedFor(this.#origin);
    if (needed <= Math.max(0, left)) return Math.max(0, left);
    const lastToExpire = sent[sent.length + needed - requests - 1];
    const until = lastToExpire ? lastToExpire + per_seconds * 1000 : Date.now() + SOON_MS;
    const count = `this run may take ${needed}, with ${Math.max(0, left)} left`;
    throw comeBack(`Wield paces its requests: ${describeRate(this.#origin)}, and ${count}.`, until);
  }

  /** @param {(pace: Pace) => unknown} edit */
  #change(edit) {
    edit((stored.paces[this.#origin] = paceOf(this.#origin)));
    for (const origin of Object.keys(stored.paces)) {
      if (!isCounted(origin) && !pauseOf(origin)) delete stored.paces[origin];
    }
    // After the request that is being counted has gone on to its tab, unless that waits for this.
    return sleep(0).then(() => save("paces"));
  }
}

/**
 * @param {string} origin
 * @returns {Budget}
 */
export function budgetOf(origin) {
  const pacing = pacingOf(origin);
  const used = countedFor(origin).length + Allowance.reservedFor(origin);
  return { pacing, remaining: Math.max(0, RATES[pacing].requests - used), ...RATES[pacing] };
}

/** @param {string} origin */
export function isCounted(origin) {
  return pacingOf(origin) === "strict" || (paceOf(origin).sent.at(-1) ?? 0) > Date.now() - HOUR_MS;
}

/**
 * The seconds that are left of a pause which the site asked for.
 * @param {string} origin
 */
export function pauseOf(origin) {
  const { pauseUntil, guessedUntil } = paceOf(origin);
  const left = Math.max(pauseUntil, guessedUntil) - Date.now();
  return left > 0 ? Math.ceil(left / 1000) : undefined;
}

/**
 * @param {string} origin
 * @returns {Pace}
 */
function paceOf(origin) {
  return stored.paces[origin] ?? { sent: [], strictUntil: 0, pauseUntil: 0, guessedUntil: 0 };
}

/** @param {string} origin */
function pacingOf(origin) {
  return paceOf(origin).strictUntil > Date.now() ? "strict" : "normal";
}

/**
 * The times of the requests that still count, oldest first.
 * @param {string} origin
 */
function countedFor(origin) {
  const [pace, now] = [paceOf(origin), Date.now()];
  // A clock that was set back must not lock a site for longer than its rate does.
  pace.sent = pace.sent.map((time) => Math.min(time, now));
  return pace.sent.filter((time) => time > now - RATES[pacingOf(origin)].per_seconds * 1000);
}

/** @param {Map<string, string>} headers */
function secondsAskedFor(headers) {
  const text = headers.get("retry-after")?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(text)) return Math.ceil(Number(text));
  // A date counts from the site's own clock.
  const ms = Date.parse(text) - (Date.parse(headers.get("date") ?? "") || Date.now());
  return /\d:\d\d/.test(text) && !Number.isNaN(ms) ? Math.max(0, Math.ceil(ms / 1000)) : undefined;
}

/** @param {string} origin */
function describeRate(origin) {
  const pacing = pacingOf(origin);
  return `${origin} gets ${RATES[pacing].requests} ${pacing === "strict" ? "an hour" : "a minute"}`;
}

/**
 * @param {string} cause
 * @param {number} until
 */
function comeBack(cause, until) {
  const seconds = Math.max(1, Math.ceil((until - Date.now()) / 1000));
  const wait = seconds < 120 ? `${seconds} seconds` : `${Math.ceil(seconds / 60)} minutes`;
  const time = new Date(Date.now() + seconds * 1000).toISOString().replace(/\.\d+/, "");
  return new Refusal("rate_limited", `${cause} Try again in ${wait}, at ${time}.`, seconds);
}
