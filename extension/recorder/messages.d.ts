// What passes between the recorder's parts.

import type { Millis, StoredValue } from "./capture.js";

/** A form's field. A file has a name of its own, and no value. */
export type Field = [name: string, value: string, fileName?: string];

/** From hooks.js, or from a page that imitates it. `id` counts a document's requests. */
export type FromHooks =
  | { type: "sent"; id: number; method: string; url: string }
  | { type: "body"; id: number; text?: string; fields?: Field[] }
  | { type: "answered"; id: number; text?: string }
  | { type: "failed"; id: number };

export type Observation =
  | { type: "hooks"; said: unknown }
  | { type: "opened" }
  /** `date` is the header of an answer from the cache. A snapshot has none. */
  | { type: "source"; text?: string; date?: string | null; isLast: boolean }
  | { type: "form"; fields: Field[] }
  | { type: "stored"; store: StoredValue["store"]; key: string; value: string }
  | { type: "field"; id: string; name: string; value: string; isSecret: boolean }
  | { type: "gesture" }
  | { type: "flushed" | "done" | "cancel" };

export type FromPage = Observation & { at: Millis; page: string };

export type ToPage = { type: "welcome"; words: SignWords } | { type: "flush" };

export interface SignWords {
  language: string;
  recording: string;
  finishing: string;
  done: string;
  cancel: string;
  move: string;
}

export type Tell = (observation: Observation) => void;

// The scripts in the tab cannot be modules, so they meet in their isolated world's globals.
declare global {
  /** Gives a function that looks at the stores and the secret fields now. */
  var wieldWatchPerson: (tell: Tell, signal: AbortSignal) => () => void;
  var wieldSource: {
    snapshot(): string | undefined;
    cached(): Promise<{ text: string; date: string | null } | undefined>;
  };
  var wieldShowSign: (words: SignWords, tell: Tell, signal: AbortSignal) => void;
}
