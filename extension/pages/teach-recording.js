// The teaching window before there is a draft, and after the lesson.

import { element } from "./dom.js";
import { reveal, revealLine } from "./reveal.js";
import { askedBy, card, factList, folded, points, textField } from "./teach-parts.js";
import { TEACH } from "./teach-words.js";
import { WORDS } from "./words.js";

/** @import { LastView, NameView, Pairs, StartView, ToTeachWindow, TraceView } from "../teach/messages.js" */
/** @import { Stage } from "./teach-parts.js" */

/**
 * @param {StartView} view
 * @param {ToTeachWindow} message
 * @returns {Stage}
 */
export function startStage({ stage, url, task, examples }, { agent, reloadsTab }) {
  const values = examples.flatMap(([name, value]) => [
    element("dt", "", revealLine(name)),
    element("dd", "", element("div", "value", reveal(value))),
  ]);
  const toType = values.length > 0 && card(TEACH.typeThese, element("dl", "fields", ...values));
  // As the browser reads it, so that no spelling can pass for another site.
  const { origin, href } = new URL(url);
  const facts = factList([
    askedBy(agent),
    [WORDS.task, task, agent === null ? undefined : TEACH.appsWords],
    [TEACH.page, href.slice(origin.length).replace(/^\/$/, "")],
  ]);
  if (stage === "recording") {
    return {
      step: 0,
      title: TEACH.recording,
      site: origin,
      parts: [facts, toType, element("p", "", TEACH.doItOnce)],
      next: { label: TEACH.done, busy: TEACH.stripping, answer: () => ({ type: "done" }) },
    };
  }
  const how = [reloadsTab ? TEACH.reloadsTab : TEACH.opensTab, TEACH.doItOnce, ...TEACH.promises];
  return {
    step: 0,
    title: TEACH.startQuestion,
    site: origin,
    parts: [facts, toType, card(TEACH.whatHappens, points(how))],
    consent: { label: TEACH.start, answer: () => ({ type: "start" }) },
  };
}

/**
 * @param {NameView} view
 * @returns {Stage}
 */
export function nameStage(view) {
  const task = textField(WORDS.task, view.task, TEACH.taskHint);
  const id = textField(TEACH.id, view.id, TEACH.idHint);
  const description = textField(TEACH.description, view.description, TEACH.descriptionHint);
  const names = [task, description, id].flatMap((field) => [
    element("label", { ariaHidden: "true" }, field.ariaLabel),
    field,
  ]);
  const examples = exampleFields(view.examples);
  return {
    step: 1,
    title: TEACH.nameQuestion,
    parts: [
      element("div", "card", element("div", "form", ...names)),
      card(TEACH.examples, element("p", "quiet", TEACH.examplesHint), ...examples.parts),
      foldedTrace(view.trace),
    ],
    focus: task,
    back: view.can_record
      ? { label: TEACH.recordAgain, answer: () => ({ type: "record_again" }) }
      : undefined,
    next: {
      label: TEACH.build,
      busy: TEACH.building,
      answer: () => ({
        type: "build",
        task: task.value,
        description: description.value,
        id: id.value,
        examples: examples.read(),
      }),
    },
  };
}

/** @param {Pairs} examples */
function exampleFields(examples) {
  const grid = element("div", "form pairs");
  /** @type {ReturnType<typeof textField>[][]} */
  const rows = [];
  const add = (name = "", value = "") => {
    const number = rows.length + 1;
    const row = [
      textField(TEACH.exampleName(number), name, TEACH.nameHint),
      textField(TEACH.exampleValue(number), value, TEACH.valueHint),
    ];
    rows.push(row);
    grid.append(...row);
    return row[0];
  };
  for (const [name, value] of examples) add(name, value);
  if (rows.length === 0) add();
  const more = element("button", { className: "link", onclick: () => add().focus() }, TEACH.add);
  /** @returns {Pairs} */
  const read = () =>
    rows.filter(([, { value }]) => value).map(([name, { value }]) => [name.value.trim(), value]);
  return { parts: [grid, more], read };
}

/** @param {TraceView} trace */
function foldedTrace({ text, is_cut, path }) {
  return folded(TEACH.readTrace, text, TEACH.traceFile(path, is_cut));
}

/**
 * @param {LastView} view
 * @returns {Stage}
 */
export function lastStage(view) {
  if (view.stage === "recorded") {
    return {
      title: TEACH.recorded,
      parts: [element("p", "", TEACH.recordedAbout), foldedTrace(view.trace)],
    };
  }
  if (view.stage === "saved") {
    const { id, version, instance } = view;
    const facts = factList([
      [WORDS.recipe, id, WORDS.version(version)],
      [TEACH.instance, instance?.name],
      [WORDS.signedBy, WORDS.signers.local],
    ]);
    return {
      title: TEACH.saved,
      site: instance?.url,
      parts: [facts, element("p", "", TEACH.savedAbout)],
    };
  }
  const cause = element(
    "p",
    { className: "warning", role: "alert" },
    reveal(view.message ?? TEACH.gone),
  );
  return { title: TEACH.failed, parts: [cause] };
}
