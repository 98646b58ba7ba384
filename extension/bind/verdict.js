// What binding an address would do, or why it cannot be bound. The bridge checks the address and
// the name again, in crates/wield/src/binding/mod.rs.

import { banOn, boundInstances, policiesOf } from "../policy.js";
import { stored } from "../stored.js";
import { underTrust } from "../trust.js";
import { isLoopback } from "../urls.js";

/** @import { Form, Problem, Verdict } from "./messages.js" */

const LONGEST_NAME_BYTES = 60;

/**
 * @param {Form} form
 * @returns {Promise<Verdict>}
 */
export async function judge({ site, name, url: given, allowHttp }) {
  if (!given) return { problem: { kind: "incomplete" } };
  const parsed = URL.parse(given);
  if (!parsed || !/^https?:$/.test(parsed.protocol) || !/^[\w.:[\]-]+$/.test(parsed.hostname)) {
    return { problem: { kind: "address" } };
  }
  if (parsed.username || parsed.password) return { problem: { kind: "password" } };
  const { origin, pathname, protocol } = parsed;
  const url = origin + pathname.replace(/\/+$/, "");
  const isExposed = protocol === "http:" && !isLoopback(origin);
  try {
    return await underTrust(async (trust) => {
      const policies = await policiesOf(trust);
      const ban = banOn(policies, [site], [origin]);
      if (ban) return { problem: { kind: "forbidden", detail: ban.organisation } };
      const old = boundInstances(trust, policies).find(
        (it) => it.site === site && it.name === name,
      );
      return {
        problem: lackOf(site, name, isExposed && !allowHttp),
        url,
        isExposed,
        replaces: old && { url: old.url, isOwn: trust.file.instances.includes(old) },
        isSwitchedOff: stored.disabled.includes(origin),
      };
    });
  } catch (error) {
    return { problem: { kind: "other", detail: /** @type {Error} */ (error).message } };
  }
}

/**
 * @param {string} site
 * @param {string} name
 * @param {boolean} needsLeaveForHttp
 * @returns {Problem | undefined}
 */
function lackOf(site, name, needsLeaveForHttp) {
  const isShort = new TextEncoder().encode(name).length <= LONGEST_NAME_BYTES;
  if (!isShort || !/^[\p{Alphabetic}\p{N}._-]+$/u.test(name)) return { kind: "name" };
  if (needsLeaveForHttp) return { kind: "http" };
  return site ? undefined : { kind: "incomplete" };
}
