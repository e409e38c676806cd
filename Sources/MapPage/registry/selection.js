// The page's state as the server's query parameters.

import { boxParameter } from "../map/geo.js";
import { silentSince } from "../common/health.js";
import { filterFields, state } from "../page/state.js";
import { viewBox } from "../map/view.js";

const identity = /^\{?((?:[\da-f]-?){31}[\da-f])\}?(?:[:\s]+(\d+)(?:[:\s]+(\d+))?)?[:\s]*$/i;

/**
 * A UUID, perhaps with a major and a minor, is looked up as that. Other text is part of a name.
 * @param {string} typed
 * @returns {Query}
 */
export function search(typed) {
  const text = typed.trim();
  const [, uuid, major, minor] = text.match(identity) ?? [];
  if (!uuid || Number(major) > 65535 || Number(minor) > 65535) return { name: text };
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
  return Object.values(filtered()).some(Boolean);
}

/** @returns {Query} */
export function needingVisit() {
  return { ...filtered(), needs_visit_since: silentSince().toISOString() };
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
