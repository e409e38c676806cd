// The shown floor's zones, and their names where those fit.

import { readIfChanged } from "../registry/api.js";
import { byId, element, fill } from "../common/dom.js";
import { claim, takenByMarkers } from "../map/labels.js";
import { boxAround, crossings, encloses } from "./shapes.js";
import { state, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { floorPath, shown, watchVenues } from "./venues.js";
import { addPane, map, place, positionAt, viewBox } from "../map/view.js";

/** @typedef {{ zone: Zone, box: Box, shape: L.Polygon }} Outline */

// These follow `.zone-name` in venue.css.
const halfHeight = 8;
const letterWidth = 6.2;
/** The heights at which a name is tried, as shares of its zone's. */
const levels = [0.5, 0.38, 0.62, 0.26, 0.74, 0.14, 0.86];

addPane("zones", 300);
addPane("names", 450);
const shapes = L.layerGroup().addTo(map);
const names = L.layerGroup().addTo(map);

/** @type {{ path: string, tag: string, zones: Zone[] }} */
let loaded = { path: "", tag: "", zones: [] };
/**
 * The largest first, so that a room lies on top of its wing.
 * @type {Outline[]}
 */
let outlines = [];
/** Which copy of the world they are drawn on. */
let world = 0;
/** @type {(zone: Zone) => void} */
let onClick = () => {};

/** @param {Zone} zone */
export function polygonsOf({ geometry }) {
  return geometry.type === "Polygon" ? [geometry.coordinates] : geometry.coordinates;
}

/** @param {Box} box */
function area([west, south, east, north]) {
  return (east - west) * (north - south);
}

function currentWorld() {
  const position = loaded.zones[0] && polygonsOf(loaded.zones[0])[0][0][0];
  return position ? Math.round(place(position)[1] - position[0]) : 0;
}

/**
 * @param {Zone} zone
 * @returns {Outline}
 */
function outline(zone) {
  const polygons = polygonsOf(zone);
  const className = zone.properties.name === state.zone.trim() ? "zone is-wanted" : "zone";
  const places = polygons.map((rings) => rings.map((ring) => ring.map(place)));
  const shape = L.polygon(places, { className, pane: "zones" });
  return { zone, box: boxAround(polygons.flat(2)), shape: shape.on("click", () => onClick(zone)) };
}

function draw() {
  shapes.clearLayers();
  world = currentWorld();
  outlines = state.zones === "off" ? [] : loaded.zones.map(outline);
  outlines.sort((first, second) => area(second.box) - area(first.box));
  for (const { zone, shape } of outlines) {
    const tip = document.createElementNS("http://www.w3.org/2000/svg", "title");
    tip.textContent = zone.properties.name;
    shape.addTo(shapes).getElement().append(tip);
  }
  nameZones();
}

/**
 * A wing's name must not pass for that of one of its rooms.
 * @param {L.LatLng} spot
 * @param {Box} wing
 */
function isInSmallerZone(spot, wing) {
  const [x, y] = positionAt(spot);
  return outlines.some(({ zone, box }) =>
    x > box[0] && x < box[2] && y > box[1] && y < box[3] && area(box) < area(wing) &&
      polygonsOf(zone).some(([ring]) => encloses(ring, [x, y])));
}

/**
 * The boxes inside a zone that its name would fit, the best first.
 * @param {Outline} subject
 */
function* roomForName({ zone, box }) {
  const width = zone.properties.name.length * letterWidth;
  const pixel = (/** @type {Position} */ position) => map.project(place(position));
  const [first, last] = [pixel([box[0], box[3]]), pixel([box[2], box[1]])];
  if (last.x - first.x < width || last.y - first.y < 2 * halfHeight) return;
  /** @type {Position[][]} */
  const rings = polygonsOf(zone).flat().map((ring) => ring.map(pixel).map(({ x, y }) => [x, y]));
  for (const level of levels) {
    const y = first.y + level * (last.y - first.y);
    if (y - first.y < halfHeight || last.y - y < halfHeight) continue;
    const edges = crossings(rings, y);
    for (let index = 0; index < edges.length; index += 2) {
      const spare = (edges[index + 1] - edges[index] - width) / 2;
      const left = edges[index] + spare;
      if (spare < 0 || isInSmallerZone(map.unproject([left + width / 2, y]), box)) continue;
      yield [left, y - halfHeight, left + width, y + halfHeight];
    }
  }
}

/** Names take the room that the beacons leave. */
export function nameZones() {
  names.clearLayers();
  const taken = takenByMarkers();
  const [west, south, east, north] = viewBox();
  for (const subject of [...outlines].reverse()) {
    const { box, zone } = subject;
    if (box[0] + world > east || box[2] + world < west) continue;
    if (box[1] > north || box[3] < south) continue;
    const room = claim(roomForName(subject), taken);
    if (!room) continue;
    const html = element("bdi", "zone-name", zone.properties.name);
    const icon = L.divIcon({ html, className: "", iconSize: [0, 0] });
    const middle = map.unproject([(room[0] + room[2]) / 2, (room[1] + room[3]) / 2]);
    L.marker(middle, { icon, keyboard: false, interactive: false, pane: "names" }).addTo(names);
  }
}

/** @param {typeof loaded} version */
function adopt(version) {
  loaded = version;
  const known = [...new Set(loaded.zones.map(({ properties }) => properties.name))].sort();
  fill(byId("zones"), ...known.map((name) => element("option", "", name)));
  draw();
}

function wantedPath() {
  return shown.floor?.zones ? `${floorPath()}/zones` : "";
}

export const refreshZones = latestOnly(async (signal) => {
  const path = wantedPath();
  if (!path) return;
  const reply = await readIfChanged(path, loaded.tag, { signal });
  const zones = (await reply?.json())?.features;
  if (reply && !signal.aborted) adopt({ path, tag: reply.tag, zones });
});

/** @param {(zone: Zone) => void} action */
export function onZoneClick(action) {
  onClick = action;
}

watchVenues(() => {
  if (loaded.path && loaded.path !== wantedPath()) adopt({ path: "", tag: "", zones: [] });
});
watch(["zone", "zones"], draw);
map.on("moveend", () => world !== currentWorld() && draw());
