// The table's columns: what each shows of a beacon, and what it sorts by.

import { element } from "../common/dom.js";
import { textFields } from "../registry/fields.js";
import { concerns, glyph } from "../common/health.js";
import { propertyNames, propertyOf } from "../card/properties.js";
import { ordinalOf, venueName } from "../venue/venues.js";
import { ago, capitalized, charge, date, title, valueText } from "../common/words.js";

/**
 * @typedef {object} Column
 * @property {string} name As the link's `sort` gives it.
 * @property {string} title
 * @property {(row: Row) => string} text Empty where the beacon has nothing to show.
 * @property {(row: Row) => import("../common/order.js").Key[]} [keys] The text, unless given.
 * @property {(row: Row) => (Node | string)[]} [cell] The text, unless given.
 * @property {(row: Row) => string} [tip] The text, unless given.
 */

/** Any more, and a page of rows is slow to draw. */
export const mostProperties = 40;

/** @type {Column[]} */
const fixed = [
  {
    name: "name",
    title: "Name",
    text: title,
    cell: (row) => [element("button", "opener", glyph(row), element("bdi", "", title(row)))],
  },
  {
    name: "id",
    title: "Id",
    text: ({ value }) => `${value.major}:${value.minor}`,
    keys: ({ value }) => [value.major, value.minor],
    tip: ({ id }) => id,
  },
  ...textFields.map(({ name, title: heading }) => /** @type {Column} */ ({
    name,
    title: heading,
    text: ({ value }) => (name === "venue" ? venueName(value.venue) : value[name]) ?? "",
    keys: name === "floor" ? ({ value }) => [ordinalOf(value), value.floor] : undefined,
  })),
  { name: "status", title: "Status", text: ({ value }) => capitalized(value.status) },
  {
    name: "problems",
    title: "Problems",
    text: (row) => concerns(row).map(({ label }) => label).join(", "),
    cell: (row) => concerns(row).map(({ label }) => element("span", "tag attention", label)),
    tip: (row) => concerns(row).map(({ meaning }) => meaning).join(" "),
  },
  {
    name: "battery",
    title: "Battery",
    text: ({ value }) => charge(value),
    keys: ({ value }) => [value.battery, value.voltage],
  },
  {
    name: "last_seen",
    title: "Last seen",
    text: ({ value }) => (value.last_seen ? ago(value.last_seen) : ""),
    keys: ({ value }) => [value.last_seen && Date.parse(value.last_seen)],
    tip: ({ value }) => (value.last_seen ? date(value.last_seen) : ""),
  },
];

/**
 * Those in which any of these beacons has something, and how many properties found no room.
 * @param {Row[]} rows
 */
export function columnsFor(rows) {
  const names = propertyNames(rows);
  /** @type {Column[]} */
  const own = names.slice(0, mostProperties).map((name) => ({
    name: `property.${name}`,
    title: name,
    text: ({ value }) => valueText(propertyOf(value, name)),
  }));
  const columns = [...fixed.filter(({ text }) => rows.some(text)), ...own];
  return { columns, leftOut: names.length - own.length };
}
