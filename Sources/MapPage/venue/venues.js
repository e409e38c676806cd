// The registry's venues, and which floor of which one the map shows.

import { readIfChanged, segment } from "../registry/api.js";
import { near } from "../map/geo.js";
import { boxAround, encloses, shifted } from "./shapes.js";
import { state, update, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { frameClosely, map, viewBox } from "../map/view.js";

/** A venue smaller than this on the screen is not shown. */
const leastPixels = 60;
/** How far a venue with no plan is taken to reach from its origin. */
const reachMeters = 100;

/** @type {Venue[]} */
export let venues = [];
/** @type {Readonly<{ venue?: Venue, floor?: Floor }>} */
export let shown = {};

let tag = "";
/**
 * What an admin is working on, wherever the map looks.
 * @type {{ venue?: string, floor?: string }}
 */
let held = {};
/** @type {{ venue?: string, floor?: string } | undefined} */
let chosen;
/** @type {(() => void)[]} */
const listeners = [];

/** @param {string | undefined} id */
export function venueWith(id) {
  return venues.find((venue) => venue.id === id);
}

/** @param {string | undefined} id */
export function venueName(id) {
  return venueWith(id)?.name ?? id;
}

/** @param {{ venue?: string, floor?: string }} place */
export function floorNamed({ venue, floor }) {
  return venueWith(venue)?.floors.find((record) => record.floor === floor);
}

/**
 * How high a floor lies, if its venue says so or its name is a number.
 * @param {{ venue?: string, floor?: string }} place
 */
export function ordinalOf(place) {
  const isNumber = /^-?\d+$/.test(place.floor ?? "");
  return floorNamed(place)?.ordinal ?? (isNumber ? Number(place.floor) : undefined);
}

/** @param {string} id */
export function venuePath(id) {
  return `v1/venues/${segment(id)}`;
}

/** The path of a floor of the shown venue; empty if there is none. */
export function floorPath(floor = shown.floor?.floor) {
  return shown.venue && floor ? `${venuePath(shown.venue.id)}/floors/${segment(floor)}` : "";
}

/** Whether the map holds only the shown floor's beacons. */
export function isOnOneFloor() {
  return shown.floor?.floor === state.floor.trim();
}

/**
 * The venue and the floor of what is put at this position, if that is on the plan.
 * @param {Position} position
 * @param {string} [own] The floor that it has so far.
 */
export function floorAt(position, own = "") {
  const { venue, floor } = shown;
  if (!venue || !floor?.corners || !encloses(floor.corners, position)) return undefined;
  // With all floors on the map, nobody has chosen this plan.
  if (!isOnOneFloor() && own && own !== floor.floor) return undefined;
  return { venue: venue.id, floor: floor.floor };
}

/**
 * The floor nearest the ground, of those with a plan if any has one.
 * @param {Venue} venue
 * @returns {Floor | undefined}
 */
export function mainFloor({ floors }) {
  const drawn = floors.filter(({ plan, corners }) => plan && corners);
  const distance = (/** @type {Floor} */ { ordinal }) => Math.abs(ordinal - 0.25);
  return [...(drawn.length ? drawn : floors)].sort((a, b) => distance(a) - distance(b))[0];
}

/** @param {Venue} venue */
export function extentOf({ floors, origin }) {
  const placed = floors.filter(({ corners, provisional }) => corners && !provisional);
  const corners = (placed.length ? placed : floors).flatMap((floor) => floor.corners ?? []);
  if (corners.length) return boxAround(corners);
  if (!origin) return undefined;
  const reaches = [-reachMeters, reachMeters];
  return boxAround(reaches.map((way) => shifted([origin.longitude, origin.latitude], [way, way])));
}

/**
 * The pixels from the middle of the map to the venue's; infinite if it cannot be seen.
 * @param {Venue} venue
 */
function remoteness(venue) {
  const box = extentOf(venue);
  if (!box) return Infinity;
  const [west, south, east, north] = viewBox();
  const shift = near(box[0], map.getCenter().lng) - box[0];
  const [left, right] = [box[0] + shift, box[2] + shift];
  if (left > east || right < west || box[1] > north || box[3] < south) return Infinity;
  if (map.project([box[1], left]).distanceTo(map.project([box[3], right])) < leastPixels) {
    return Infinity;
  }
  const middle = map.project([(box[1] + box[3]) / 2, (left + right) / 2]);
  return middle.distanceTo(map.project(map.getCenter()));
}

function nearestVenue() {
  const seen = venues
    .map((venue) => ({ venue, pixels: remoteness(venue) }))
    .filter(({ pixels }) => pixels < Infinity)
    .sort((first, second) => first.pixels - second.pixels);
  return (seen.find(({ venue }) => venue.id === chosen?.venue) ?? seen[0])?.venue;
}

/** @param {Venue} venue */
function floorOf(venue) {
  const named = (name = "") => venue.floors.find(({ floor }) => floor === name);
  const wanted = held.floor ?? state.floor.trim();
  return wanted ? named(wanted) : named(chosen?.floor) ?? mainFloor(venue);
}

function choose(hasNews = false) {
  const venue = venueWith(held.venue) ?? venueWith(state.venue) ?? nearestVenue();
  const floor = venue && floorOf(venue);
  if (!hasNews && venue === shown.venue && floor === shown.floor) return;
  shown = { venue, floor };
  for (const listener of listeners) listener();
}

/** @param {() => void} listener Called when the venues change, or what is shown of them. */
export function watchVenues(listener) {
  listeners.push(listener);
}

/** @param {typeof held} subject */
export function hold(subject) {
  held = subject;
  choose();
}

/**
 * With all floors on the map, the plan is that of the chosen beacon or gateway.
 * @param {{ venue?: string, floor?: string } | undefined} subject
 */
export function followChoice(subject) {
  chosen = subject;
  choose();
}

export function frameShown() {
  const { venue, floor } = shown;
  const box = floor?.corners ? boxAround(floor.corners) : venue && extentOf(venue);
  if (box) frameClosely(box);
}

/** @param {Venue} venue */
export function enter(venue) {
  if (held.venue) hold({ venue: venue.id });
  update({ floor: mainFloor(venue)?.floor ?? "", zone: "", spot: "" });
  frameShown();
}

export const refreshVenues = latestOnly(async (signal) => {
  const reply = await readIfChanged("v1/venues", tag, { signal });
  const listing = await reply?.json();
  if (!reply || signal.aborted) return;
  ({ venues } = listing);
  ({ tag } = reply);
  choose(true);
});

map.on("moveend", () => choose());
watch(["venue", "floor"], choose);
