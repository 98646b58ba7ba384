// What the mock sites hold. A field's first name is the one that a site starts with. The others
// are what it may be renamed to: some are synonyms, and some say nothing to a program.

import { dice } from "../../tests/support/faults.js";

const list = (text) => text.split(", ");
const PEOPLE = list("alice, bernhard, carla, dimitri, emil, fatima, gus, hannelore, ingo, jo");
const WORDS = list("early, raised bed, under glass, for the north wall, seedlings, mulch, in pots");
const FIRMS = list("Greenway, Hof & Feld, Seedline, Terra Nova, Oakes, Bloom Brothers, Kiepen");
const TOWNS = list("Aachen, Bristol, Coimbra, Delft, Esbjerg, Florence, Ghent, Helsinki, Ipswich");

const field = (type, names, value, more) => ({
  key: list(names)[0],
  type,
  names: list(names),
  value,
  ...more,
});
const oneOf = (options) => (roll) => roll.pick("one", options);
const upTo = (most) => (roll) => roll.below("number", most);
const instant = (roll) => new Date((1_700_000_000 + roll.below("at", 5e7)) * 1000).toISOString();
const price = (roll) => (150 + roll.below("cents", 4000)) / 100;
const phrase = (roll, { query, id }) =>
  `${roll.pick("a", list("Sow, Stake, Prune, Water"))} ${query} ${roll.pick("b", WORDS)} ${id % 97}`;
const prose = (roll) => `${roll.shuffle(WORDS).slice(0, 5).join(", then ")}.`;
const id = (names) => field("number", names, (_, row) => row.id);
const link = (folder, names) => field("link", names, (_, row) => `/${folder}/${row.id}`);

export const DOMAINS = {
  issues: [
    id("id, issue_id, uid, nr"),
    field("text", "title, subject, name, summary, titel", phrase),
    link("issues", "url, html_url, permalink, path"),
    field("text", "author, creator, reporter, opened_by", oneOf(PEOPLE)),
    field("text", "state, status, phase", oneOf(["open", "closed"])),
    field("date", "created_at, created, opened_at, creation_date", instant),
    field("date", "updated_at, modified, last_activity", instant, { varies: true }),
    field("number", "comments, comment_count, replies", upTo(40), { varies: true }),
    field("text", "assignee, assigned_to, owner", oneOf(PEOPLE), { isOptional: true }),
  ],
  products: [
    id("id, product_id, sku"),
    field("text", "name, title, product_name, bezeichnung", phrase),
    link("p", "link, url, href, detail_page"),
    field("number", "price, cost, amount, unit_price", price, { varies: true }),
    field("number", "stock, in_stock, available, inventory", upTo(300), { varies: true }),
    field("text", "brand, maker, manufacturer, brand_name", oneOf(FIRMS)),
    field("text", "description, summary, blurb, desc", prose),
    field("text", "origin, grown_in, origin_town", oneOf(TOWNS), { isOptional: true }),
  ],
  articles: [
    id("id, article_id, ref"),
    field("text", "headline, title, heading, hl", phrase),
    link("news", "url, link, canonical"),
    field("text", "teaser, excerpt, lead, abstract", prose),
    field("text", "author, byline, writer", oneOf(PEOPLE)),
    field("text", "city, location, dateline", oneOf(TOWNS)),
    field("date", "published, published_at, date, pub_date", instant),
    field("number", "views, view_count, reads", upTo(9000), { varies: true }),
  ],
};

const DECOYS = {
  text: list("reviewer, editor, note, category"),
  number: list("rank, score, weight, likes"),
  date: list("due_at, expires, indexed_at"),
  link: list("edit_url, share_link, api_url"),
};

/** A new field with values of the same sort. Half of them have a name that holds the real one's. */
export function decoyOf(real, roll) {
  const name = roll.pick("kind", [
    roll.pick("other", DECOYS[real.type]),
    `${roll.pick("prefix", list("old, parent, first"))}_${real.key}`,
  ]);
  const value = (dice, row) => real.value(dice, { ...row, id: row.id + 5000 });
  return { ...real, key: name, name, path: [name], value, isOptional: false };
}

/** How far the rows have moved on since the recipe was verified, and whether counts have changed. */
export const DAYS = {
  same: { first: 0, day: 0 },
  "partly new": { first: 3, day: 1 },
  "all new": { first: 200, day: 2 },
};

/** A row is a function from a field to its value. */
export function rowsOf(seed, query, { first, day }, count) {
  return Array.from({ length: count }, (_, at) => {
    const id = 1000 + dice(seed, query).below("base", 3000) + (first + at) * 3;
    return ({ key, value, varies, isOptional }) =>
      isOptional && id % 2 ? null : value(dice(seed, id, key, varies && day), { query, id });
  });
}
