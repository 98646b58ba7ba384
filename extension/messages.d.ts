// The messages of crates/bridge/src/host/native.rs, and the shapes that the modules share.

export interface Signed {
  body: string;
  signature: string;
}

export interface Begin {
  type: "begin";
  run: number;
  recipe: string;
  signed: Signed;
  instance: string | null;
  agent: string;
  trust_sha256: string;
  close_tab: boolean;
}

export type FromBridge =
  | { type: "hello"; protocol: number; build: string; tab_idle_seconds: number | null }
  | { type: "index"; signed: Signed }
  | Begin
  | { type: "fetch"; run: number; request: number; step: string; holes: string }
  | { type: "follow"; run: number; request: number; after: number }
  | { type: "warm" | "end" | "status"; run: number };

export interface ToBridge {
  log?: Exchange & { recipe: string; agent: string };
  /** `log` is for a page about to be loaded, and counts only if no line for it follows. */
  is_ahead?: boolean;
  run?: number;
  reply?: object;
}

/** One line of the person's log. */
export interface Exchange {
  method: string;
  url: string;
  status: number | null;
  size: number | null;
  note?: string;
}

export type Log = (exchange: Exchange, isAhead?: boolean) => void;

export interface TrustFile {
  format: number;
  keys: { id: string; public_key: string; scopes: string[] }[];
  instances: { site: string; name: string; url: string; more_origins?: string[] }[];
}

/** The fields of a recipe that the extension acts on. */
export interface Recipe {
  id: string;
  effect: string;
  requires_login: boolean;
  site: {
    id: string;
    instance?: boolean;
    origin: string;
    origins: string[];
    start_path?: string | null;
  };
  steps: { id: string; write?: boolean; for_each?: unknown; paginate?: unknown }[];
}

export interface Site {
  /** The origin, or an instance's base URL. */
  url: string;
  /** Of the tab. */
  origin: string;
  /** All that a request may use. */
  origins: string[];
  startPath: string;
  requiresLogin: boolean;
}

export interface HttpRequest {
  method: string;
  url: string;
  headers: [string, string][];
  credentials: "include" | "omit";
}

export interface Answer {
  status: number;
  headers: [string, string][];
  body: { text: string } | { base64: string };
  size: number;
}

export type ToTab =
  | { type: "fetch"; marker: string; request: HttpRequest; notAfter: number; mostBytes: number }
  | { type: "abort"; marker: string }
  | { type: "ping" };

export type FromTab =
  | { type: "ready" | "pong" }
  | { type: "answer"; marker: string; answer: Answer }
  | { type: "tooLarge"; marker: string; status: number }
  // A redirect or a failure. `fetch` hides the details of both.
  | { type: "opaque"; marker: string }
  | { type: "late"; marker: string };
