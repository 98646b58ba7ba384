// Finds where software is installed from the address of any of its pages.

import { isLoopback } from "../urls.js";

/** @import { Software } from "../bind/messages.js" */

const MOST_LEVELS = 3;
const SCRIPT = /\.(php|jspa?|action|aspx?|html?)$/i;

/**
 * Gives the addresses that could be the base, shortest first, and the likeliest of them. A text
 * that is no address comes back as it is, for the verdict to say why.
 * @param {string} text
 * @param {Software | undefined} software
 * @param {boolean} isTyped Whoever types a path means it. A pasted one may be any page's.
 * @returns {{ bases: string[], likeliest: string }}
 */
export function basesOf(text, software, isTyped) {
  const given = withScheme(text.trim());
  const url = URL.parse(given);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    return { bases: [], likeliest: given };
  }
  const segments = url.pathname.split("/").filter(Boolean);
  const script = segments.findIndex((segment) => SCRIPT.test(segment));
  const folders = script < 0 ? segments : segments.slice(0, script);
  const isMeant = isTyped && script < 0 && !url.search && !url.hash;
  const depth = isMeant ? folders.length : depthOf(url, segments, software);
  const bases = [url.origin];
  for (const folder of folders.slice(0, Math.max(MOST_LEVELS, depth))) {
    bases.push(`${bases.at(-1)}/${folder}`);
  }
  return { bases, likeliest: bases[Math.min(depth, bases.length - 1)] };
}

/** @param {string} text */
function withScheme(text) {
  if (!text || /^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text;
  const isLocal = URL.canParse(`http://${text}`) && isLoopback(`http://${text}`);
  return `${isLocal ? "http" : "https"}://${text}`;
}

/**
 * How many segments belong to the base. Most software lies at the root of its host.
 * @param {URL} url
 * @param {string[]} segments
 * @param {Software | undefined} software
 */
function depthOf({ hostname }, segments, software) {
  if (!software) return 0;
  const login = (software.login_url ?? "").split("?")[0].split("/").filter(Boolean);
  // A script such as index.php serves the other pages too.
  const mark = SCRIPT.test(login[0] ?? "") ? login.slice(0, 1) : login;
  const isMarkAt = (/** @type {number} */ at) => mark.every((it, n) => segments[at + n] === it);
  const marked = mark.length > 0 ? segments.findIndex((_, at) => isMarkAt(at)) : -1;
  if (marked >= 0) return marked;
  return Number(segments[0]?.toLowerCase() === software.id && !hostname.includes(software.id));
}
