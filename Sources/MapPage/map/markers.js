// Draws the beacons and clusters in view.

import { fetchClusters, fitted, radius } from "./clusters.js";
import { byId, element, fill } from "../common/dom.js";
import { boxParameter } from "./geo.js";
import { glyph } from "../common/health.js";
import { arrangeLabels } from "./labels.js";
import { state, update } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { shown } from "../venue/venues.js";
import { corners, frame, map, maxZoom, reveal } from "./view.js";
import { caption, counted, short, title, whole } from "../common/words.js";
import { nameZones } from "../venue/zones.js";

/** @typedef {import("./clusters.js").Group} Group */
/** @typedef {{ marker: L.Marker, button: HTMLButtonElement, group: Group }} Drawn */

/** Any more accuracy circles, and they are a fog. */
const mostHalos = 60;
/** About 10 cm, so that rounding leaves no beacon out of its spot. */
const spotMargin = 1e-6;
/** In pixels. On a small map, framing a wider group might not zoom in at all. */
const widestFramed = 100;

/** @type {Map<string, Drawn>} */
let drawn = new Map();
const halos = L.layerGroup().addTo(map);

/**
 * Zooms until a group comes apart. One that never would is listed instead.
 * @param {Group} group
 */
function open({ bbox, center, row }) {
  if (row) {
    update({ beacon: row.id });
    // The card may have opened right over it.
    reveal(center, 0);
    return;
  }
  const [first, last] = corners(bbox).map((corner) => map.project(corner, maxZoom));
  if (map.getZoom() >= maxZoom || first.distanceTo(last) < 3 * radius(1)) {
    const [west, south, east, north] = bbox;
    const spot = [west - spotMargin, south - spotMargin, east + spotMargin, north + spotMargin];
    update({ list: "view", beacon: "", spot: boxParameter(/** @type {Box} */ (spot)) });
  } else if (first.distanceTo(last) / 2 ** (maxZoom - map.getZoom()) > widestFramed) {
    map.setZoomAround([center[1], center[0]], map.getZoom() + 1);
  } else {
    frame(bbox, Math.max(maxZoom - 1, map.getZoom() + 1));
  }
}

/**
 * @param {Group} group
 * @returns {Drawn}
 */
function add(group) {
  const button = element("button", group.row ? "pin" : "cluster");
  button.tabIndex = -1;
  const icon = L.divIcon({ html: button, className: "", iconSize: [0, 0] });
  const marker = L.marker([group.center[1], group.center[0]], { icon, keyboard: false });
  const made = { marker, button, group };
  marker.on("click", () => open(made.group)).addTo(map);
  button.addEventListener("animationend", () => button.classList.remove("heard"));
  return made;
}

/**
 * @param {Drawn} item
 * @param {Group} group
 */
function dress(item, group) {
  const { button } = item;
  const { row, count, due, center, isSmall } = group;
  const plan = shown.floor?.corners && shown.floor.floor;
  const isElsewhere = (/** @type {Row} */ { value }) => plan && (value.floor ?? plan) !== plan;
  button.classList.toggle("small", isSmall);
  button.classList.toggle("elsewhere", group.rows.filter(isElsewhere).length === count);
  if (row) {
    fill(button, glyph(row), element("bdi", "label", caption(row)));
    if (row.value.sightings !== item.group.row?.value.sightings) button.classList.add("heard");
  } else {
    button.textContent = short(count);
    button.style.setProperty("--size", `${2 * radius(count, isSmall)}px`);
    button.title = due ? `Needing a visit: ${whole(due)} of ${whole(count)}` : "";
    button.classList.toggle("attention", due === count);
    button.classList.toggle("mixed", due > 0 && due < count);
  }
  button.setAttribute("aria-label", row ? title(row) : counted(count, "beacon"));
  item.marker.setLatLng([center[1], center[0]]);
  item.group = group;
}

/** @param {Group[]} groups */
function drawHalos(groups) {
  halos.clearLayers();
  const estimates = groups.filter((group) => group.row?.value.accuracy);
  if (estimates.length > mostHalos) return;
  for (const { center, row } of estimates) {
    L.circle([center[1], center[0]], {
      radius: row?.value.accuracy,
      className: "halo",
      interactive: false,
    }).addTo(halos);
  }
}

/**
 * Keeps the markers that remain, so that a live update neither flickers nor loses a click.
 * @param {Group[]} groups
 */
function draw(groups) {
  const before = drawn;
  drawn = new Map();
  for (const group of groups) {
    const key = group.row?.id ?? `${Math.round(group.pixel.x)},${Math.round(group.pixel.y)}`;
    const item = before.get(key) ?? add(group);
    before.delete(key);
    dress(item, group);
    drawn.set(key, item);
  }
  for (const { marker } of before.values()) marker.remove();
  arrangeLabels([...drawn.values()]);
  nameZones();
  drawHalos(groups);
}

/**
 * Whether the beacon has a marker to itself.
 * @param {string} id
 */
export function standsAlone(id) {
  return drawn.has(id);
}

export const refreshMarkers = latestOnly(async (signal) => {
  const { count, clusters } = await fetchClusters(signal);
  if (signal.aborted) return;
  draw(fitted(clusters));
  // The health view draws only some of what is in view.
  byId("count-view").textContent = state.list === "visit" ? "" : short(count);
});
