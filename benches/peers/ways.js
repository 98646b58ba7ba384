// How each peer is started, and the ways in which an agent does the task with it.

import { readFileSync } from "node:fs";
import path from "node:path";
import { JSON_PATH, RESHAPE } from "../gitea.js";
import { AGENT_BROWSER, DEVTOOLS, NODE, PLAYWRIGHT, VERSIONS } from "./install.js";

/**
 * @typedef {object} Agent What a way can use. Each counts as a call, and gives the answer's text.
 * @property {(tool: string, args: object) => Promise<string>} call
 * @property {(...words: string[]) => Promise<string>} shell
 * @property {(file: string) => string} read
 *
 * @typedef {object} Setup One server, with a browser of its own.
 * @property {string} tool
 * @property {"usual" | "tuned" | "wield"} kind
 * @property {(port: number) => string[]} command Given the browser's debugging port.
 * @property {(port: number, home: string) => Record<string, string>} [env]
 * @property {(home: string) => number} [daemon] The id of a process that it leaves running.
 * @property {Record<string, (agent: Agent, site: { url: string, cookie: string }) => Promise<string>>} ways
 */

/** The agent holds the session's cookie, as it could for curl, and no browser takes part. */
export const WITHOUT_BROWSER = "`read` with a copied cookie";

const PAGE_PATH = "/issues?type=your_repositories&state=open&q=tomato";
const FETCH = `fetch("${JSON_PATH}", { cache: "no-store" }).then((one) => one.json()).then(${RESHAPE})`;

/** @param {string} flags */
const playwright = (flags) => ({
  tool: `Playwright MCP ${VERSIONS["@playwright/mcp"]}`,
  command: (port) => [NODE, PLAYWRIGHT, ...words(`--cdp-endpoint ${at(port)} ${flags}`)],
});

/** @param {string} flags */
const devTools = (flags) => ({
  tool: `Chrome DevTools MCP ${VERSIONS["chrome-devtools-mcp"]}`,
  command: (port) => [
    NODE,
    DEVTOOLS,
    ...words(`--browserUrl ${at(port)} --no-usage-statistics --no-performance-crux ${flags}`),
  ],
  env: () => ({ CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" }),
});

const agentBrowser = {
  tool: `agent-browser ${VERSIONS["agent-browser"]}`,
  command: () => [AGENT_BROWSER, "mcp"],
  env: (port, home) => ({
    AGENT_BROWSER_CDP: `${port}`,
    AGENT_BROWSER_SOCKET_DIR: home,
    AGENT_BROWSER_NO_VERSION_CHECK: "1",
  }),
  daemon: (home) => Number(readFileSync(path.join(home, "default.pid"), "utf8")),
};

const at = (port) => `http://127.0.0.1:${port}`;
const words = (text) => text.trim().split(" ");

/** @type {Setup[]} */
export const PEERS = [
  {
    ...playwright(""),
    kind: "usual",
    ways: {
      // That is quicker than `browser_snapshot`, which would take a second one.
      "navigate, read the snapshot's file": async ({ call, read }, { url }) => {
        const answer = await call("browser_navigate", { url: url + PAGE_PATH });
        return read(/\[Snapshot\]\((.+)\)/.exec(answer)[1]);
      },
    },
  },
  {
    ...playwright("--timeout-settle 0 --snapshot-mode none --codegen none --no-webmcp"),
    kind: "tuned",
    ways: {
      "evaluate a `fetch`": ({ call }) => call("browser_evaluate", { function: `() => ${FETCH}` }),
      "run `page.request`": ({ call }, { url }) =>
        call("browser_run_code_unsafe", {
          code: `(page) => page.request.get("${url}${JSON_PATH}").then((one) => one.json()).then(${RESHAPE})`,
        }),
    },
  },
  {
    ...devTools(""),
    kind: "usual",
    ways: {
      "navigate, snapshot": async ({ call }, { url }) => {
        await call("navigate_page", { pageId: 1, url: url + PAGE_PATH });
        return call("take_snapshot", { pageId: 1 });
      },
    },
  },
  {
    ...devTools("--slim"),
    kind: "tuned",
    ways: { "evaluate a `fetch`": ({ call }) => call("evaluate", { script: FETCH }) },
  },
  {
    ...agentBrowser,
    kind: "usual",
    ways: {
      "open, snapshot": async ({ call }, { url }) => {
        await call("agent_browser_open", { url: url + PAGE_PATH });
        return call("agent_browser_snapshot", {});
      },
    },
  },
  {
    ...agentBrowser,
    kind: "tuned",
    ways: {
      "evaluate a `fetch`": ({ call }) => call("agent_browser_eval", { script: FETCH }),
      "the same from a shell": ({ shell }) => shell(AGENT_BROWSER, "eval", FETCH),
      [WITHOUT_BROWSER]: ({ shell }, { url, cookie }) =>
        shell(
          AGENT_BROWSER,
          "read",
          url + JSON_PATH,
          "--raw",
          "--headers",
          JSON.stringify({ cookie }),
        ),
    },
  },
];
