// The gate. Every request to a site passes through here, and only a signed recipe's get through.

import { Drafter } from "./draft.js";
import { LOOP_ITERATIONS, REQUESTS, RUN_MS } from "./limits.js";
import { Refusal, TabLost, TokenMissing } from "./refusal.js";
import { isAllowed, redirected } from "./request.js";
import { releaseTab, withTab } from "./tabs.js";
import { admit, readTrust } from "./trust.js";
import { originOf, withoutSecrets } from "./urls.js";

/** @import { Answer, Begin, Draft, Exchange, Recipe, Site } from "./messages.js" */
/** @import { Log, ToBridge, TrustFile } from "./messages.js" */
/** @typedef {{ recipe: Recipe, site: Site, drafter: Drafter }} Admitted */

const MOST_TRIES = 4;

export class Run {
  #begin;
  #send;
  #admitted;
  #ended = new AbortController();
  #timer = setTimeout(() => this.end(), RUN_MS);
  #requests = 0;
  /** @type {Map<string, number>} */
  #turns = new Map();
  /** @type {Map<number, Draft>} What would follow each redirect, by the request that met it. */
  #redirects = new Map();

  /**
   * @param {Begin} begin
   * @param {(message: ToBridge) => void} send
   */
  constructor(begin, send) {
    this.#begin = begin;
    this.#send = send;
    this.#admitted = admitRun(begin);
    this.#admitted.catch((error) => this.#fail(error));
  }

  /**
   * @param {number} id
   * @param {string} stepId
   * @param {string} holes
   */
  fetch(id, stepId, holes) {
    this.#ifAdmitted(async ({ recipe, site, drafter }) => {
      const position = recipe.steps.findIndex((step) => step.id === stepId);
      if (position < 0) throw new Refusal("recipe_invalid", "The recipe has no such step.");
      this.#countTurn(recipe.steps[position]);
      await this.#exchange(id, site, drafter.draft(position, holes));
    });
  }

  /**
   * The target is the one that this extension saw. The bridge only says whether to go on.
   * @param {number} id
   * @param {number} after
   */
  follow(id, after) {
    this.#ifAdmitted(async ({ site }) => {
      const redirect = this.#redirects.get(after);
      this.#redirects.delete(after);
      if (!redirect || !isAllowed(redirect.request.url, site)) {
        const message = "The extension refused a redirect to an origin that is not listed.";
        throw new Refusal("origin_blocked", `${message} Nothing was sent there.`);
      }
      await this.#exchange(id, site, redirect);
    });
  }

  warm() {
    this.#ifAdmitted(async ({ site }) => {
      await withTab(site, this.#log, async () => {});
      this.#send({ run: this.#begin.run, reply: { warmed: {} } });
    });
  }

  end() {
    clearTimeout(this.#timer);
    this.#ended.abort();
    if (this.#begin.close_tab) this.#ifAdmitted(({ site }) => releaseTab(site.origin));
  }

  /**
   * @param {number} id
   * @param {Site} site
   * @param {Draft} draft
   */
  async #exchange(id, site, draft) {
    const { method } = draft.request;
    // A POST may be a read, and the signed recipe has said that it is.
    if (!["GET", "HEAD", "POST"].includes(method)) throw writeRefusal();
    this.#countRequest();
    const { status, headers, body, size, target } = await this.#inFittingTab(site, draft);
    if (target && URL.canParse(target)) {
      const request = redirected(draft.request, status, target);
      const [[, redacted]] = headers;
      const isShown = originOf(redacted) && !draft.bringsToken;
      const loggedUrl = isShown
        ? withoutSecrets(redacted)
        : `${originOf(redacted) ?? ""}/[redacted]`;
      this.#redirects.set(id, { ...draft, request, loggedUrl });
    }
    this.#send({
      log: this.#signedOff({ method, url: draft.loggedUrl, status, size }),
      run: this.#begin.run,
      reply: { response: { request: id, status, headers, body } },
    });
  }

  /**
   * One that has all of the page's tokens, if there is one.
   * @param {Site} site
   * @param {Draft} draft
   */
  async #inFittingTab(site, draft) {
    const tokens = draft.tokens && { ...draft.tokens, insists: true };
    return this.#tryTabs(site, { ...draft, tokens }).catch((error) => {
      if (error instanceof TokenMissing) return this.#tryTabs(site, draft);
      throw error;
    });
  }

  /**
   * Only reads get here, so a lost tab costs no more than another try.
   * @param {Site} site
   * @param {Draft} draft
   * @returns {Promise<Answer>}
   */
  async #tryTabs(site, draft) {
    const { request, loggedUrl: url } = draft;
    const { signal } = this.#ended;
    /** @type {(status: number | null, note: string, method?: string) => void} */
    const logFailure = (status, note, method = request.method) =>
      this.#log({ method, url, status, size: null, note });
    /** @param {number} status */
    const logPreflight = (status) => logFailure(status, "the browser's CORS preflight", "OPTIONS");
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      try {
        return await withTab(site, this.#log, (link) => {
          // A tab that is lost twice keeps reloading, so the next try takes another.
          return link.fetch(draft, { signal, logFailure, logPreflight, shunIfLost: tries > 1 });
        });
      } catch (error) {
        if (!(error instanceof TabLost) || tries === MOST_TRIES) throw error;
      }
    }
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

  /** @param {(admitted: Admitted) => Promise<void>} work */
  #ifAdmitted(work) {
    // The constructor has reported a refused recipe already.
    this.#admitted.then(work, () => {}).catch((error) => this.#fail(error));
  }

  /** @param {Error} error */
  #fail(error) {
    if (this.#ended.signal.aborted) return;
    this.#send({ run: this.#begin.run, reply: { failed: describe(error) } });
  }

  /** @type {Log} */
  #log = (exchange, is_ahead) => this.#send({ log: this.#signedOff(exchange), is_ahead });

  /** @param {Exchange} exchange */
  #signedOff(exchange) {
    return { recipe: this.#begin.recipe, agent: this.#begin.agent, ...exchange };
  }
}

/**
 * @param {Begin} begin
 * @returns {Promise<Admitted>}
 */
async function admitRun(begin) {
  const trust = await readTrust(begin.trust_sha256);
  const recipe = await admit(trust, begin.recipe, begin.signed);
  if (recipe.effect !== "read" || recipe.steps.some((step) => step.write)) throw writeRefusal();
  const { url, origins } = addressesOf(recipe, begin.instance, trust.file);
  const startPath = recipe.site.start_path ?? "/";
  if (!isAllowed(url + startPath, { origins }) || !startPath.startsWith("/")) {
    throw new Refusal(
      "origin_blocked",
      "The recipe's start page is not on an origin that it lists.",
    );
  }
  const origin = new URL(url).origin;
  const site = { url, origin, origins, startPath, requiresLogin: recipe.requires_login };
  return { recipe, site, drafter: new Drafter(begin.signed.body, recipe, site) };
}

/**
 * @param {Recipe} recipe
 * @param {string | null} name
 * @param {TrustFile} trusted
 */
function addressesOf({ site }, name, trusted) {
  if (!site.instance) {
    return { url: site.origin, origins: site.origins.filter((one) => one.startsWith("https://")) };
  }
  const bound = trusted.instances.find((one) => one.site === site.id && one.name === name);
  if (!bound) {
    const fix = `The person runs \`wield site add ${site.id} URL\`.`;
    throw new Refusal("site_not_added", `The extension knows no such instance. ${fix}`);
  }
  return { url: bound.url, origins: [new URL(bound.url).origin, ...(bound.more_origins ?? [])] };
}

function writeRefusal() {
  return new Refusal("write_denied", "This version of Wield only reads. Nothing was sent.");
}

/** @param {Error} error */
function describe(error) {
  if (error instanceof Refusal) return { code: error.code, message: error.message };
  if (error instanceof TabLost) {
    const message = "The site's tab kept closing, reloading or freezing. Try again.";
    return { code: "network_error", message };
  }
  const message = `The browser could not do the run (${error.message}). Try again, or restart it.`;
  return { code: "browser_not_connected", message };
}
