// The page's state as the server's query parameters.

import { propertyInUse } from "./facets.js";
import { boxParameter } from "../map/geo.js";
import { silentSince } from "../common/health.js";
import { filterFields, filterNames, state } from "../page/state.js";
import { viewBox } from "../map/view.js";

const identity = /^\{?((?:[\da-f]-?){31}[\da-f])\}?(?:[:\s]+(\d+)(?:[:\s]+(\d+))?)?[:\s]*$/i;

/**
 * A UUID, perhaps with a major and a minor, is looked up as that, and so is `room=12` if beacons
 * have such a property. Other text is `major:minor`, or part of a name or of a property.
 * @param {string} typed
 * @returns {Query}
 */
export function search(typed) {
  const text = typed.trim();
  const [, named, value] = text.match(/^([^=]+?)\s*=\s*(.*)$/) ?? [];
  const property = named && propertyInUse(named);
  if (property) return { [`property.${property}`]: value };
  const [, uuid, major, minor] = text.match(identity) ?? [];
  if (!uuid || Number(major) > 65535 || Number(minor) > 65535) return { q: text };
  return { uuid: uuid.replaceAll("-", ""), major, minor };
}

/**
 * What the search box and the filters let through.
 * @returns {Query}
 */
export function filtered() {
  const texts = Object.fromEntries(filterFields.map(({ name }) => [name, state[name].trim()]));
  return { ...search(state.q), ...texts, status: state.status, flag: state.flag };
}

export function isFiltered() {
  return filterNames.some((name) => state[name].trim());
}

/** @returns {Query} */
export function needingVisit() {
  const registered = state.own === "on" || undefined;
  return { ...filtered(), registered, needs_visit_since: silentSince().toISOString() };
}

/** What the map draws, wherever it looks. */
export function mapped() {
  return state.list === "visit" ? needingVisit() : filtered();
}

/**
 * What the list holds, and a download.
 * @returns {Query}
 */
export function listed() {
  if (state.list !== "view") return mapped();
  const [west, south, east, north] = state.spot ? state.spot.split(",").map(Number) : viewBox();
  return { ...filtered(), bbox: boxParameter([west, south, east, Math.max(south, north)]) };
}
