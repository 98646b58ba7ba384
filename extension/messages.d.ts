// The messages of crates/bridge/src/host/native.rs, and the shapes that the modules share.

import type { BindMessage } from "./bind/messages.js";
import type { LessonMessage } from "./teach/messages.js";

export interface Signed {
  body: string;
  signature: string;
}

export interface Begin {
  type: "begin";
  run: number;
  recipe: string;
  signed: Signed;
  /** `null` for a recipe that this install signed. */
  source: string | null;
  instance: string | null;
  agent: string;
  trust_sha256: string;
  pacing: Pacing;
  demand: Demand | null;
  close_tab: boolean;
  /** The lesson in whose window the person asked for this run of a draft. */
  lesson: number | null;
}

export type Pacing = "normal" | "strict";

/** How many requests a run takes. */
export interface Demand {
  least: number;
  most: number;
}

export interface WriteToAllow {
  step: string;
  summary: string | null;
  holes: string;
  placeholders: Placeholder[];
  intent: string;
}

export interface Placeholder {
  hole: string;
  uses: [name: string, value: string][];
}

export type FromBridge =
  | { type: "batch"; messages: FromBridge[] }
  | { type: "hello"; protocol: number; build: string; tab_idle_seconds: number | null }
  | { type: "index"; signed: Signed }
  | { type: "sources_changed" }
  | { type: "document"; ask: number; signed: Signed }
  | (Omit<Begin, "signed"> & { slot: number; signed?: Signed })
  | LessonMessage
  | BindMessage
  | { type: "fetch"; run: number; request: number; step: string; holes: string }
  | { type: "follow"; run: number; request: number; after: number }
  | { type: "ask"; run: number; writes: WriteToAllow[]; demand: Demand }
  | { type: "again"; run: number; request: number }
  | { type: "end"; run: number; error: string | null }
  | { type: "warm" | "stop" | "show_check" | "status"; run: number };

export interface ToBridge {
  log?: Exchange & { recipe: string; agent: string };
  /** `log` is for a page about to be loaded, and counts only if no line for it follows. */
  is_ahead?: boolean;
  /** `log` is of a request that the bridge did not ask for. */
  isUnasked?: boolean;
  run?: number;
  reply?: object;
  /** A lesson that the person starts in the popup. */
  teach?: { order: object; ticket: string };
  wants?: { ask: number; source: string; document: DocumentName };
}

export type DocumentName = "keys" | "policy" | "public_index" | "organisation_index";

/** One line of the person's log. */
export interface Exchange {
  method: string;
  url: string;
  status: number | null;
  size: number | null;
  note?: string;
}

export type Log = (exchange: Exchange) => void;

/** For a page that Wield loads: once ahead of it, and then with each answer's headers. */
export type PageLog = (exchange: Exchange, headers: Answer["headers"] | "ahead") => void;

export interface TrustFile {
  format: number;
  keys: TrustedKey[];
  instances: Instance[];
  sources?: Anchor[];
}

export interface PublicKey {
  id: string;
  public_key: string;
}

export interface TrustedKey extends PublicKey {
  scopes: string[];
}

/** What trust.json says of a source. */
export interface Anchor {
  name: string;
  root: PublicKey;
  /** The one that the person is a member of. */
  organisation: string | null;
  /** The lowest sequence number that each document may have. */
  least: Record<DocumentName, number>;
}

export interface Index {
  recipes: { id: string; sha256: string; effect: string; last_good?: { sha256: string } | null }[];
}

export interface Policy {
  source: string;
  organisation: string;
  instances: Instance[];
  forbid: Forbidden;
}

export interface Forbidden {
  writes: boolean;
  unsigned: boolean;
  /** Site ids and hosts. */
  sites: string[];
}

export interface Instance {
  site: string;
  name: string;
  url: string;
  more_origins?: string[];
}

/** The fields of a recipe that the extension acts on. */
export interface Recipe {
  id: string;
  version: number;
  task: string;
  description: string;
  effect: "read" | "write";
  requires_login: boolean;
  site: {
    id: string;
    name: string;
    instance?: boolean;
    compatible?: string[] | null;
    pacing?: Pacing | null;
    origin: string;
    origins: string[];
    start_path?: string | null;
  };
  tokens?: Record<string, DeclaredToken> | null;
  steps: {
    id: string;
    request: { method: string; url: string };
    write?: boolean;
    for_each?: unknown;
    paginate?: unknown;
  }[];
}

export type DeclaredToken = Partial<Record<PageToken["store"] | "path" | "step", string | null>> & {
  optional?: boolean | null;
};

export interface Site {
  /** The origin, or an instance's base URL. */
  url: string;
  /** Of the tab. */
  origin: string;
  /** All that a request may use. */
  origins: string[];
  /** The site of its instance, which may be other software than the recipe's. */
  boundAs?: string;
  startPath: string;
  requiresLogin: boolean;
}

export interface HttpRequest {
  method: string;
  url: string;
  headers: [string, string][];
  body: string | null;
  credentials: "include" | "omit";
}

/** The field of a step's request that gives its body. */
export type BodyKind = "body" | "form" | "multipart" | "text";

export interface Draft {
  /** With a mark for each of the page's tokens. */
  request: HttpRequest;
  loggedUrl: string;
  /** Its step extracts a token, which nobody can redact until then. */
  bringsToken?: boolean;
  /** Left out if the recipe has none. */
  tokens?: Tokens;
  /** Only a write has them. The journal knows it by these. */
  fingerprints?: string[];
  /** Of a write that is a GET: where it has been sent so far, with tokens redacted. */
  visited?: string[];
}

export interface Tokens {
  inPage: PageToken[];
  /** The values of those that steps have extracted. */
  fromSteps: string[];
  bodyKind?: BodyKind;
  /** A tab that lacks a token which another might have should not send, even if it needs none. */
  insists?: boolean;
}

export interface PageToken {
  name: string;
  mark: string;
  store: "cookie" | "local_storage" | "session_storage";
  /** Of the cookie's name or the storage key. */
  pattern: string;
  /** A hole of the name is still open, so what matches may be the token or not. */
  isGuess: boolean;
  isOptional: boolean;
  path: string | null;
}

export interface TokenTrouble {
  token: string;
  trouble: "missing" | "ambiguous" | "unusable";
}

export interface TokenTools {
  fill(request: HttpRequest, tokens: Tokens): Promise<HttpRequest | TokenTrouble>;
  /** The values that the page's tokens have, and those that they lately had. */
  secretsOf(tokens: Tokens): string[];
}

export type Redact = (bytes: Uint8Array, secrets: string[]) => Uint8Array;

// In a tab's isolated world, once in-tab-tokens.js and in-tab-redaction.js are there.
declare global {
  var wieldTokens: TokenTools;
  var wieldRedact: Redact;
}

/** Of a large body. A new try of the request starts at 0 again. */
export interface Piece {
  at: number;
  base64: string;
}

export interface Answer {
  status: number;
  headers: [string, string][];
  /** `pieces` is the size of a body that went ahead. */
  body: { text: string } | { base64: string } | { pieces: number };
  size: number;
  /** Where a redirect leads. Unlike the header `location`, it may hold tokens. */
  target?: string;
}

export type ToTab =
  | {
      type: "fetch";
      marker: string;
      request: HttpRequest;
      tokens?: Tokens;
      notAfter: number;
      mostBytes: number;
    }
  | { type: "redact"; marker: string; text: string; tokens: Tokens }
  | { type: "abort"; marker: string }
  | { type: "ping"; marker?: string };

export type FromTab =
  | { type: "ready" }
  | { type: "pong"; marker?: string }
  | { type: "piece"; marker: string; piece: Piece }
  | { type: "answer"; marker: string; answer: Answer }
  | { type: "redacted"; marker: string; text: string }
  | ({ type: "unsent"; marker: string } & TokenTrouble)
  | { type: "tooLarge"; marker: string; status: number }
  // A redirect or a failure. `fetch` hides the details of both.
  | { type: "opaque"; marker: string }
  | { type: "late"; marker: string };

/** `storage.local`. */
export interface Stored {
  format: number;
  /** The id that `wield status` shows and a pin names. */
  profile: string;
  paused: boolean;
  /** Origins. */
  disabled: string[];
  /** By origin. */
  paces: Record<string, Pace>;
  journal: JournalEntry[];
  /** The sites whose window to bind an instance the person has closed unanswered. */
  declined: { site: string; at: number }[];
}

/** Times are in milliseconds since 1970. */
export interface Pace {
  sent: number[];
  strictUntil: number;
  pauseUntil: number;
  /** After a 429 that named no time. */
  guessedUntil: number;
}

export interface JournalEntry {
  time: number;
  fingerprints: string[];
  /** `null` while no answer has come. */
  status: number | null;
}

export interface Signer {
  keyId: string;
  scope: string;
  source?: string;
}

/** The hole that each mark stands for. */
export type Marks = Record<string, string>;

export interface ShownWrite {
  summary: string | null;
  request: HttpRequest;
  bodyKind?: BodyKind;
  placeholders: Placeholder[];
}

/** All that the Allow window shows of a run. */
export interface Question {
  site: { name: string; url: string };
  recipe: { id: string; version: number; task: string };
  agent: string;
  signer: Signer;
  writes: ShownWrite[];
  marks: Marks;
  reads: { method: string; url: string; status: number | null }[];
  /** With their holes unfilled. */
  laterReads: { method: string; url: string }[];
}

export interface News {
  type: "news";
  deadline: number;
  /** For each write, the last one like it. */
  repeats: (JournalEntry | null)[];
  behind: number;
}

export type ToAllowWindow = { type: "question"; question: Question; profile: string } | News;

export type FromAllowWindow = "allow" | "deny" | "denyAll" | "input";

export interface RecentRun {
  id: string;
  time: number;
  recipe: string;
  agent: string;
  /** Known once the recipe's signature is checked. */
  task?: string;
  origin?: string;
  signer?: Signer;
  requests: Exchange[];
  /** The write that has left and has no answer. */
  unanswered?: Exchange;
  /** Left out while it runs, and `null` if it worked. */
  error?: string | null;
}

export interface Budget {
  pacing: Pacing;
  remaining: number;
  requests: number;
  per_seconds: number;
}

export interface SiteState {
  origin: string;
  enabled: boolean;
  budget: Budget | null;
  retry_after_seconds?: number;
  /** An organisation. */
  forbiddenBy?: string;
}

export interface SourceState extends Omit<Anchor, "least"> {
  forbid?: Forbidden;
  /** Why its key list or its policy is refused. */
  problem?: string;
}

export interface Overview {
  isConnected: boolean;
  profile: string;
  paused: boolean;
  waiting: number;
  isTeaching: boolean;
  /** The origin of the tab in front, if a task can be shown there. */
  teachable?: string;
  /** The organisation that forbids the site of that tab. */
  frontForbiddenBy?: string;
  sources: SourceState[];
  sites: SiteState[];
  runs: RecentRun[];
}

export type FromPopup =
  | { type: "look" | "showWaiting" | "teach" | "bind" }
  | { type: "pause"; on: boolean }
  | { type: "enable"; origin: string; on: boolean };
