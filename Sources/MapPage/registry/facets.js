// The floors and the properties that the whole registry uses, for the forms to offer.

import { get } from "./api.js";
import { byId, element, fill } from "../common/dom.js";
import { sortedBy } from "../common/order.js";
import { state, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { ordinalOf, venues, watchVenues } from "../venue/venues.js";

/** @type {Replies["v1/facets"]} */
let facets = { floors: [], properties: [] };

/**
 * How a property is spelled, if any beacon has one of this name in any case.
 * @param {string} typed
 */
export function propertyInUse(typed) {
  const names = facets.properties.map(({ name }) => name);
  return names.includes(typed) ? typed : names.find((n) => n.toLowerCase() === typed.toLowerCase());
}

function offer() {
  const built = venues.flatMap((v) => v.floors.map(({ floor }) => ({ venue: v.id, floor })));
  const places = [...built, ...facets.floors].filter((p) => [p.venue, ""].includes(state.venue));
  const floors = sortedBy(places, (place) => [ordinalOf(place), place.floor]).map((p) => p.floor);
  const options = (/** @type {string[]} */ texts) => texts.map((t) => element("option", "", t));
  fill(byId("floors"), ...options([...new Set(floors)]));
  fill(byId("property-names"), ...options(facets.properties.map(({ name }) => name)));
}

export const refreshFacets = latestOnly(async (signal) => {
  const reply = await get("v1/facets", {}, signal);
  if (signal.aborted) return;
  facets = reply;
  offer();
});

watch(["venue"], offer);
watchVenues(offer);
