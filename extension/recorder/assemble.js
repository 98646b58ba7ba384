// Joins what the browser saw with what the pages said. A report only ever adds bodies to a request
// that the browser made.

/** @import { Capture, Captured } from "./capture.js" */
/** @import { Field } from "./messages.js" */
/** @import { Report, Reports } from "./reports.js" */
/** @import { Chain, Hop } from "./wire.js" */

/** The page's clock and the browser's are one, but are rounded differently. */
const SLACK_MS = 20;

/**
 * @param {Chain[]} chains
 * @param {Reports} reports
 * @returns {Capture}
 */
export function assemble(chains, reports) {
  const all = [...reports.all.values()];
  const claims = claimsOf(chains, all);
  const forms = all.filter(({ kind }) => kind === "form");
  const requests = chains
    // A service worker serves the site's other tabs too.
    .filter((chain) => chain.frameId !== undefined || claims.has(chain))
    .flatMap((chain) => requestsOf(chain, claims.get(chain), forms))
    .sort((one, other) => one.at - other.at);
  return wellFormed({
    requests,
    stored: [...reports.stored.values()],
    inputs: [...reports.inputs.values()],
    passwords: [...new Set(reports.passwords.values())],
    gestures: reports.gestures,
  });
}

/**
 * @param {Chain[]} chains
 * @param {Report[]} reports
 */
function claimsOf(chains, reports) {
  /** @type {Map<Chain, Report>} */
  const claims = new Map();
  // One that failed may never have left, and must not take the place of its retry.
  for (const report of reports.toSorted((one, other) => +!one.answer - +!other.answer)) {
    const url = report.url?.split("#")[0];
    const free = chains.filter(
      (chain) =>
        !claims.has(chain) &&
        (chain.frameId === undefined ||
          (chain.frameId === report.frameId && chain.kind === report.kind)),
    );
    let chain;
    if (report.kind === "page") {
      chain = free.findLast(
        ({ hops }) => hops.at(-1)?.url === url && hops[0].at <= report.at + SLACK_MS,
      );
    } else if (report.kind === "fetch") {
      const alike = free.filter(
        ({ hops: [first] }) =>
          first.url === url && first.method === report.method && first.at >= report.at - SLACK_MS,
      );
      chain = alike.find(({ body }) => (body.text ?? report.body?.text) === report.body?.text);
      chain ??= alike[0];
    }
    if (chain) claims.set(chain, report);
  }
  return claims;
}

/**
 * @param {Chain} chain
 * @param {Report | undefined} report
 * @param {Report[]} forms
 * @returns {Captured[]}
 */
function requestsOf(chain, report, forms) {
  const { hops } = chain;
  const kind = report?.kind === "page" ? "page" : chain.kind;
  const source = kind === "page" ? forms.findLast(({ at }) => at <= hops[0].at + SLACK_MS) : report;
  const body = chain.body.text ?? source?.body?.text ?? formBody(chain, source);
  return hops.map((hop, index) => ({
    ...hop,
    kind,
    page: report?.kind === "fetch" ? report.page : chain.page,
    request_body: /^(GET|HEAD)$/.test(hop.method) ? null : (body ?? null),
    response_body: (index === hops.length - 1 ? answerOf(hop, report) : null) ?? null,
  }));
}

/**
 * @param {Hop} hop
 * @param {Report} [report]
 */
function answerOf(hop, report) {
  // The cache may hold the answer to an earlier visit.
  const isThisOne =
    hop.method === "GET" && report?.date === (header(hop.response_headers, "date") ?? null);
  return (isThisOne ? report?.cached?.text : undefined) ?? report?.answer?.text;
}

/**
 * Writes a form again, from the browser's values in the page's order. Files are left empty.
 * @param {Chain} chain
 * @param {Report} [report]
 */
function formBody({ form, hops: [first] }, report) {
  const type = header(first.request_headers, "content-type") ?? "";
  /** @type {Field[] | undefined} */
  let fields = report?.fields?.text && JSON.parse(report.fields.text);
  if (form.text) fields = inOrder(new Map(Object.entries(JSON.parse(form.text))), fields ?? []);
  if (!fields) return undefined;

  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary) {
    const pairs = fields.map(([name, value]) => [name, value]);
    return /urlencoded/i.test(type) ? String(new URLSearchParams(pairs)) : undefined;
  }
  /** @param {string} text */
  const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = fields.map(([name, value, fileName]) => {
    const file = fileName === undefined ? "" : `; filename=${quoted(fileName)}`;
    const head = `Content-Disposition: form-data; name=${quoted(name)}${file}`;
    return `--${boundary}\r\n${head}\r\n\r\n${file ? "" : value}\r\n`;
  });
  return `${parts.join("")}--${boundary}--\r\n`;
}

/**
 * @param {Map<string, string[]>} values
 * @param {Field[]} order
 */
function inOrder(values, order) {
  /** @type {Field[]} */
  const fields = [];
  for (const [name, , fileName] of order) {
    const value = values.get(name)?.shift();
    if (value !== undefined) fields.push([name, value, fileName]);
  }
  for (const [name, rest] of values) for (const value of rest) fields.push([name, value]);
  return fields;
}

/**
 * @param {[string, string][]} headers
 * @param {string} wanted
 */
function header(headers, wanted) {
  return headers.find(([name]) => name === wanted)?.[1];
}

/**
 * Half a surrogate pair would make the bridge refuse the whole capture.
 * @param {any} value
 * @returns {any}
 */
function wellFormed(value) {
  if (typeof value === "string") return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, wellFormed(one)]));
}
