// What the page shows, kept in the address's fragment so that a link shows the same.

import { textFields } from "../registry/fields.js";

/** No name or floor is longer. */
const mostLetters = 1000;

export const filterFields = textFields.filter(({ isFilter }) => isFilter);
/** What each filter is when it lets every beacon through. */
export const noFilters = {
  q: "",
  status: "",
  flag: "",
  .../** @type {Record<(typeof filterFields)[number]["name"], string>} */ (
    Object.fromEntries(filterFields.map(({ name }) => [name, ""]))
  ),
};
export const filterNames = /** @type {(keyof typeof noFilters)[]} */ (Object.keys(noFilters));

const defaults = {
  /** Zoom, latitude and longitude, between slashes. */
  at: "",
  ...noFilters,
  /** Which beacons are listed: view, all or visit. */
  list: "view",
  /** How long a beacon may be silent before it needs a visit. */
  days: "7",
  /** Whether only registered beacons need one, and not strangers' that were merely heard. */
  own: "off",
  /** What fills the page: the map, or the table, with the column that sorts it after any minus. */
  view: "map",
  sort: "",
  /** A box, when the list holds only the beacons on one spot. */
  spot: "",
  beacon: "",
  /** Whether a floor shows its zones, and its survey. */
  zones: "on",
  survey: "off",
};

/** @typedef {keyof typeof defaults} Name */

const names = /** @type {Name[]} */ (Object.keys(defaults));

/** @type {Partial<Record<Name, RegExp>>} */
const forms = {
  at: /^\d{1,2}(\.\d\d?)?(\/-?\d{1,3}(\.\d+)?){2}$/,
  status: /^(planned|active|retired)$/,
  flag: /^(low_battery|moved|misplaced|shared|wandering)$/,
  list: /^(view|all|visit)$/,
  view: /^(map|table)$/,
  own: /^(on|off)$/,
  zones: /^(on|off)$/,
  survey: /^(on|off)$/,
  days: /^(1|7|30|90)$/,
  spot: /^-?\d{1,3}(\.\d+)?(,-?\d{1,3}(\.\d+)?){3}$/,
  beacon: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}:\d{1,5}:\d{1,5}$/,
};

/** @type {{ names: Name[], listener: () => void }[]} */
const watchers = [];

/** @type {Readonly<typeof defaults>} */
export const state = read();

/** A value that makes no sense, as in a link cut short, counts as absent. */
function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  const values = { ...defaults };
  for (const name of names) {
    const value = name === "beacon" ? given.get(name)?.toLowerCase() : given.get(name);
    if (value && (forms[name]?.test(value) ?? true)) values[name] = value.slice(0, mostLetters);
  }
  return values;
}

/** @param {typeof defaults} values */
function fragment(values) {
  const set = names.filter((name) => values[name] !== defaults[name]);
  const text = new URLSearchParams(set.map((name) => [name, values[name]])).toString();
  return `#${text.replace(/%2F|%3A|%2C/g, decodeURIComponent)}`;
}

/** @param {typeof defaults} values */
function adopt(values) {
  const changed = names.filter((name) => values[name] !== state[name]);
  Object.assign(state, values);
  for (const watcher of watchers) {
    if (watcher.names.some((name) => changed.includes(name))) watcher.listener();
  }
}

/** @param {Partial<typeof defaults>} changes */
export function update(changes) {
  const values = { ...state, ...changes };
  // Back closes a beacon, but does not retrace every pan and keystroke.
  const isStep = values.beacon && values.beacon !== state.beacon;
  if (isStep) history.pushState(null, "", fragment(values));
  else history.replaceState(null, "", fragment(values));
  adopt(values);
}

/**
 * @param {Name[]} watched
 * @param {() => void} listener
 */
export function watch(watched, listener) {
  watchers.push({ names: watched, listener });
}

addEventListener("hashchange", () => adopt(read()));
