// A task as the browser saw it, secrets and all. The twin of crates/builder/src/capture.rs.

/** Since 1970. */
export type Millis = number;

export interface Capture {
  /** In the order in which they started. Each hop of a redirect is one. */
  requests: Captured[];
  /** Each value that the page's scripts could read, at any time. */
  stored: StoredValue[];
  /** What the person typed or picked: the last value of each field. */
  inputs: Input[];
  /** What was in password, one-time code and card fields. */
  passwords: string[];
  /** When they clicked or pressed Enter. */
  gestures: Millis[];
}

export interface Captured {
  kind: "page" | "fetch";
  at: Millis;
  /** The URL of the page that sent it. */
  page: string | null;
  method: string;
  url: string;
  /** Those that the page set, and `content-type`. Names are in lower case. */
  request_headers: [string, string][];
  request_body: string | null;
  /** `null` if no answer came. */
  status: number | null;
  response_headers: [string, string][];
  /** `null` if it is binary, too large or was not seen. */
  response_body: string | null;
}

export interface StoredValue {
  origin: string;
  store: "cookie" | "local_storage" | "session_storage";
  key: string;
  value: string;
}

export interface Input {
  at: Millis;
  /** The field's name, id or label. */
  name: string;
  value: string;
}
