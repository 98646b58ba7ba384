// The messages of crates/wield/src/teach/messages.rs, and what the teaching window is told.

import type { Instance } from "../messages.js";

export type Pairs<Value = string> = [name: string, value: Value][];

export interface LessonMessage {
  type: "lesson";
  run: number;
  agent: string;
  /** The extension's own, if the person started the lesson in the popup. */
  ticket: string | null;
  view: View;
}

export interface TraceView {
  text: string;
  is_cut: boolean;
  path: string;
}

export interface StartView {
  stage: "start" | "recording";
  url: string;
  task: string | null;
  examples: Pairs;
  problem: string | null;
}

export interface NameView {
  stage: "name";
  trace: TraceView;
  task: string;
  description: string;
  id: string;
  examples: Pairs;
  can_record: boolean;
  problem: string | null;
}

export interface DraftView {
  stage: "draft";
  text: string;
  instance: Instance | null;
  binds: boolean;
  is_further: boolean;
  replaces: { version: number; is_own: boolean; source: string | null } | null;
  notes: string[];
  changes: string[];
  values: Pairs;
  second: Pairs;
  can_go_back: boolean;
  problem: string | null;
}

export interface ResultView {
  stage: "result";
  outputs: { values: Pairs; output: string; is_cut: boolean }[];
  list: string | null;
  fields: string[];
  problem: string | null;
}

export type LastView =
  | { stage: "recorded"; trace: TraceView }
  | { stage: "saved"; id: string; version: number; instance: Instance | null }
  /** With no message, the bridge or the service worker has gone away. */
  | { stage: "failed"; message?: string };

export type ShownView = StartView | NameView | DraftView | ResultView | LastView;

export type View = ShownView | { stage: "saving"; text: string };

/** What the extension itself reads from a draft. */
export interface Facts {
  id: string;
  version: number;
  task: string;
  description: string;
  url: string;
  origins: string[];
  isWrite: boolean;
  requests: { method: string; url: string; isWrite: boolean }[];
  /** The names of the cookies and storage keys that it reads. */
  stored: string[];
}

export interface ToTeachWindow {
  /** An answer counts only for the view that it names. */
  turn: number;
  view: ShownView;
  /** `null` if the person asked themselves. */
  agent: string | null;
  profile: string;
  reloadsTab: boolean;
  draft?: { view: DraftView; facts: Facts };
}

export type Answer =
  | { type: "start" | "done" | "cancel" | "record_again" | "back" }
  | { type: "build"; task: string; description: string; id: string; examples: Pairs }
  | { type: "try"; values: Pairs; second: Pairs }
  | { type: "save"; fields: Pairs<string | null> };

export type FromTeachWindow = Answer & { turn: number };
