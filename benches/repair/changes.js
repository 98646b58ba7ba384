// What may happen to a site. Each change gives the members of the plan that it replaces.

import { decoyOf } from "./data.js";

const isJson = ({ format }) => format === "json";
const isCards = ({ layout }) => layout === "cards";
const isTable = ({ layout }) => layout === "table";
const isHtml = ({ format }) => format === "html";
const hasNames = (plan) => !isTable(plan) || plan.hasHeadings;
const any = () => true;

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const named = (field, name) => ({ ...field, name, path: [...field.path.slice(0, -1), name] });
const renamed = (field, roll) => named(field, roll.pick(field.key, field.names.slice(1)));
const each = (plan, edit) => ({ fields: plan.fields.map(edit) });

/** One that every format shows by itself. */
function victim(plan, roll, fits = any) {
  const isShown = ({ type, key }) => isJson(plan) || (type !== "link" && key !== "id");
  return roll.pick("victim", plan.fields.filter(isShown).filter(fits));
}

/** Puts what `edit` gives in the place of one field. */
function replacing(edit, fits = any) {
  return (plan, roll) => {
    const one = victim(plan, roll, (field) => fits(field, plan));
    return { fields: plan.fields.flatMap((it) => (it === one ? edit(it, roll) : [it])) };
  };
}

const renameOne = replacing(renamed);
const spelled = (type, spell) => (plan) =>
  each(plan, (it) => (it.type === type ? { ...it, spell } : it));
const moveList = (_, roll) => ({
  list: roll.pick("list", [["data", "results"], ["payload", "hits"], ["records"], ["found"]]),
  total: roll.pick("total", [["meta", "total"], ["total_count"], ["total"]]),
});
const hashed = (_, roll) => ({
  className: (name) => `css-1${roll.below(name, 36 ** 5).toString(36)}x`,
});
const removable = (field, plan) => !field.isOptional && field.key !== plan.linked;
const both =
  (...changes) =>
  (plan, roll) =>
    changes.reduce((plan, change) => ({ ...plan, ...change(plan, roll) }), plan);
const hasDates = (plan) => plan.fields.some(({ type }) => type === "date");

/** [name, the sites that it fits, the change] */
export const MENDABLE = [
  ["a field renamed", hasNames, renameOne],
  ["all fields renamed", hasNames, (plan, roll) => each(plan, (it) => renamed(it, roll))],
  [
    "a field renamed, with a decoy",
    hasNames,
    replacing((it, roll) => [decoyOf(it, roll), renamed(it, roll)]),
  ],
  [
    "an optional field renamed",
    (plan) => !isTable(plan) && plan.fields.some((it) => it.isOptional),
    replacing(renamed, (it) => it.isOptional),
  ],
  ["the list moved", isJson, moveList],
  ["the list moved, with a decoy", isJson, both(moveList, () => ({ sideLists: ["trending"] }))],
  [
    "fields nested, in camel case",
    isJson,
    (plan) => each(plan, (it, at) => (at ? { ...it, path: ["attributes", camel(it.name)] } : it)),
  ],
  ["edges and nodes", isJson, () => ({ list: ["data", "search", "edges"], rowWrap: ["node"] })],
  ["numbers as text", isJson, spelled("number", String)],
  [
    "dates as Unix time",
    (plan) => isJson(plan) && hasDates(plan),
    (plan, roll) => spelled("date", (it) => Date.parse(it) / roll.pick("unit", [1, 1000]))(plan),
  ],
  [
    "the cursor renamed",
    (plan) => plan.next,
    (_, roll) => ({ next: roll.pick("next", [["paging", "next_cursor"], ["after"], ["more"]]) }),
  ],
  [
    "the token moved",
    (plan) => plan.token,
    (_, roll) => ({ token: roll.pick("token", ["input", "script", "attribute"]) }),
  ],
  ["the JSON moved in its page", (plan) => plan.holder, () => ({ holder: "variable" })],
  ["classes in BEM style", isCards, () => ({ className: (name) => `result-card__${name}` })],
  ["generated classes", isCards, hashed],
  [
    "other tags, and wrappers",
    isCards,
    () => ({ tags: { list: "ul", row: "li", field: "p", wrapper: "div" } }),
  ],
  [
    "the list renamed, with a decoy",
    isHtml,
    () => ({ classes: { list: "search-hits", row: "hit" }, sideLists: ["trending"] }),
  ],
  ["cards to a table", isCards, () => ({ layout: "table", hasHeadings: true })],
  ["a table to cards", isTable, () => ({ layout: "cards" })],
  [
    "columns reordered",
    isTable,
    ({ fields }, roll) => ({
      fields: roll
        .shuffle(fields.map(({ key }) => key))
        .map((key) => fields.find((it) => it.key === key)),
    }),
  ],
  ["a column put in", isTable, replacing((it, roll) => [decoyOf(it, roll), it])],
  [
    "a date in another attribute",
    (plan) => isHtml(plan) && hasDates(plan),
    () => ({ dateAttribute: "data-time" }),
  ],
  ["a new endpoint", any, () => ({ path: "/v2/find", param: "term" })],
  ["a new endpoint and answer", isJson, both(() => ({ path: "/v2/find" }), moveList, renameOne)],
];

/** Something that the recipe reads is gone, and nothing may take its place. */
export const LOSSES = [
  ["a field removed", any, replacing(() => [], removable)],
  ["a field replaced by another", hasNames, replacing((it, roll) => decoyOf(it, roll), removable)],
  [
    "a field removed, and the others renamed",
    hasNames,
    both(
      replacing(() => [], removable),
      (plan, roll) => each(plan, (it) => renamed(it, roll)),
    ),
  ],
  [
    "a field removed, with generated classes",
    isCards,
    both(
      replacing(() => [], removable),
      hashed,
    ),
  ],
  ["the list replaced by another", any, () => ({ hasNoList: true, sideLists: ["trending"] })],
];

/** The recipe still fits. */
export const HARMLESS = [
  ["nothing", any, () => ({})],
  [
    "a field added",
    any,
    (plan, roll) => ({ fields: [...plan.fields, decoyOf(victim(plan, roll), roll)] }),
  ],
];
