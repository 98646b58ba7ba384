// The gate. Every request to a site passes through here, and only a signed recipe's get through.

import { parseExactly } from "./exact-json.js";
import { LOOP_ITERATIONS, REQUESTS, RUN_MS } from "./limits.js";
import { Refusal, TabLost } from "./refusal.js";
import { buildRequest, isAllowed } from "./request.js";
import { releaseTab, withTab } from "./tabs.js";
import { admit, readTrust } from "./trust.js";
import { withoutQueryValues } from "./urls.js";

/** @import { Answer, Begin, Exchange, HttpRequest, Recipe, Site } from "./messages.js" */
/** @import { Log, ToBridge, TrustFile } from "./messages.js" */
/** @typedef {{ recipe: Recipe, site: Site }} Admitted */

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
  /** @type {Map<number, { from: HttpRequest, to: string }>} By the request that met them. */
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
    this.#ifAdmitted(async ({ recipe, site }) => {
      const position = recipe.steps.findIndex((step) => step.id === stepId);
      if (position < 0) throw new Refusal("recipe_invalid", "The recipe has no such step.");
      this.#countTurn(recipe.steps[position]);
      const request = requestOf(this.#begin.signed.body, position, site, holes);
      await this.#exchange(id, site, request, request.url);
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
      if (!redirect || !isAllowed(redirect.to, site)) {
        const message = "The extension refused a redirect to an origin that is not listed.";
        throw new Refusal("origin_blocked", `${message} Nothing was sent there.`);
      }
      const { from, to } = redirect;
      // As in Fetch, credentials that were meant for one origin do not travel to another.
      const stays = new URL(from.url).origin === new URL(to).origin;
      const headers = from.headers.filter(([name]) => stays || !/^authorization$/i.test(name));
      await this.#exchange(id, site, { ...from, url: to, headers }, withoutQueryValues(to));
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
   * @param {HttpRequest} request
   * @param {string} loggedUrl
   */
  async #exchange(id, site, request, loggedUrl) {
    const { method } = request;
    if (method !== "GET" && method !== "HEAD") throw writeRefusal();
    this.#countRequest();
    const answer = await this.#tryTabs(site, request, loggedUrl);
    const { status, headers, body, size } = answer;
    const location = headers.find(([name]) => name === "location")?.[1];
    if (status >= 300 && status < 400 && location) {
      this.#redirects.set(id, { from: request, to: location });
    }
    this.#send({
      log: this.#signedOff({ method, url: loggedUrl, status, size }),
      run: this.#begin.run,
      reply: { response: { request: id, status, headers, body } },
    });
  }

  /**
   * Only reads get here, so a lost tab costs no more than another try.
   * @param {Site} site
   * @param {HttpRequest} request
   * @param {string} url As it is logged.
   * @returns {Promise<Answer>}
   */
  async #tryTabs(site, request, url) {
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
          return link.fetch(request, { signal, logFailure, logPreflight, shunIfLost: tries > 1 });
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
    const most = step.for_each || step.paginate ? LOOP_ITERATIONS : 1;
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
  return {
    recipe,
    site: { url, origin, origins, startPath, requiresLogin: recipe.requires_login },
  };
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

/**
 * @param {string} body The signed recipe.
 * @param {number} position Of the step.
 * @param {Site} site
 * @param {string} holes
 */
function requestOf(body, position, site, holes) {
  try {
    /** @type {any[]} */
    const [recipe, values] = [parseExactly(body), parseExactly(holes)];
    return buildRequest(recipe.get("steps")[position].get("request"), site, values);
  } catch (error) {
    const cause = /** @type {Error} */ (error).message;
    throw new Refusal("recipe_invalid", `The extension refused a request: ${cause}.`);
  }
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
