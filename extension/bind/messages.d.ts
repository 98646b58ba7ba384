// The messages of crates/wield/src/binding/window.rs, and what the window to bind an instance is told.

export interface Software {
  id: string;
  name: string;
  login_url: string | null;
}

export interface BindAnswer {
  stage: "bind_answer";
  software: Software[];
  problem: string | null;
}

export interface BindMessage {
  type: "lesson";
  run: number;
  agent: string;
  /** That of the extension's order which this answers. */
  ticket: string | null;
  view: { stage: "bind_offer"; software: Software; name: string } | BindAnswer;
}

export type Offered = "opened" | "open" | "open_for_another" | "declined" | "paused" | "too_many";

export interface Question {
  /** `null` if the person asked themselves. Only then can they choose the software and the name. */
  agent: string | null;
  software: Software[];
  name: string;
}

export interface Form {
  site: string;
  name: string;
  /** The base address, or as much as the person has typed. */
  url: string;
  allowHttp: boolean;
}

export type Problem =
  | { kind: "incomplete" | "address" | "password" | "http" | "name" | "gone" }
  | { kind: "forbidden" | "other"; detail: string };

export interface Verdict {
  problem?: Problem;
  /** As it would be stored. */
  url?: string;
  isExposed?: boolean;
  /** The address that has this name now, and whether the person bound it. */
  replaces?: { url: string; isOwn: boolean };
  isSwitchedOff?: boolean;
}

export interface ToBindWindow {
  /** A press counts only for the verdict that it names. */
  turn: number;
  stage: "asking" | "saving" | "saved";
  question: Question;
  profile: string;
  /** The one that `verdict` is about. */
  form?: Form;
  verdict: Verdict;
}

export type FromBindWindow = { type: "edit"; form: Form } | { type: "confirm"; turn: number };
