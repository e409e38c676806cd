// The Leaflet map, and where it looks.

import { byId, onClick } from "../common/dom.js";
import { boxAt, near } from "./geo.js";
import { state, update, watch } from "../page/state.js";

/** About 4 cm a pixel at the equator. */
export const maxZoom = 22;
/** A building fills the map. */
export const buildingZoom = 19;

/** Where Leaflet draws whatever is nearer to a pole. */
const edge = 85.0511288;
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map(byId("map"), {
  minZoom: 0,
  maxZoom,
  worldCopyJump: true,
  zoomControl: false,
  attributionControl: false,
  zoomAnimation: !isCalm,
  inertia: !isCalm,
  // Leaflet's own tap handling doubles clicks in Safari.
  tap: false,
});

function address() {
  const { lat, lng } = map.getCenter().wrap();
  const digits = Math.ceil((map.getZoom() + 1) * Math.log10(2));
  return `${map.getZoom()}/${lat.toFixed(digits)}/${lng.toFixed(digits)}`;
}

function followAddress() {
  const [zoom, latitude, longitude] = (state.at || "2/25/0").split("/").map(Number);
  const visible = Math.max(-edge, Math.min(edge, latitude));
  finely(() => map.setView([visible, longitude], zoom, { animate: false }));
}

/**
 * Tiles are sharpest at whole zooms, but a plan that is to fill the map needs those between.
 * @param {() => void} move
 */
function finely(move) {
  map.options.zoomSnap = 0.25;
  move();
  map.options.zoomSnap = 1;
}

/** @returns {Box} */
export function viewBox() {
  const bounds = map.getBounds();
  return [bounds.getWest(), bounds.getSouth(), bounds.getEast(), bounds.getNorth()];
}

/**
 * Where to draw a position: on the copy of the world that is in view.
 * @param {Position} position
 * @returns {[latitude: number, longitude: number]}
 */
export function place([longitude, latitude]) {
  return [latitude, near(longitude, map.getCenter().lng)];
}

/**
 * @param {L.LatLng} spot
 * @returns {Position}
 */
export function positionAt(spot) {
  const { lat, lng } = spot.wrap();
  return [lng, lat];
}

/**
 * A layer of the map. Leaflet's tiles are at 200, its shapes at 400 and its markers at 600.
 * @param {string} name
 * @param {number} height
 */
export function addPane(name, height) {
  const pane = map.createPane(name);
  pane.style.zIndex = `${height}`;
  return pane;
}

/**
 * @param {Box} box
 * @returns {L.Place[]}
 */
export function corners([west, south, east, north]) {
  return [[south, west], [north, east]];
}

/** The width on the right that a floating card hides. */
function covered() {
  const stage = byId("map").getBoundingClientRect();
  const cards = [...document.querySelectorAll(".card")].map((card) => card.getBoundingClientRect());
  const floating = cards.find((card) => card.left > stage.left);
  return floating ? stage.right - floating.left : 0;
}

/**
 * @param {Box} box
 * @param {number} closest The zoom to stop at.
 * @param {boolean} [animate]
 */
export function frame(box, closest, animate) {
  const { x, y } = map.getSize();
  const margin = Math.min(60, x / 10, y / 10);
  map.fitBounds(corners(box), {
    paddingTopLeft: [margin, margin],
    paddingBottomRight: [margin + covered(), margin],
    maxZoom: closest,
    animate: isCalm ? false : animate,
  });
}

/** @param {Box} box */
export function frameClosely(box) {
  // An animation would begin a frame later, and so at a whole zoom.
  finely(() => frame(box, maxZoom, false));
}

/** The middle of what no card hides. */
export function openMiddle() {
  const { x, y } = map.getSize();
  return positionAt(map.containerPointToLatLng([(x - covered()) / 2, y / 2]));
}

/**
 * Brings a position into plain sight, moving the map as little as will do.
 * @param {Position} position
 * @param {number} zoom The least zoom at which it counts as seen.
 */
export function reveal(position, zoom) {
  const { x, y } = map.latLngToContainerPoint(place(position));
  const size = map.getSize();
  if (map.getZoom() < zoom || x < 0 || x > size.x || y < 0 || y > size.y) {
    const longitude = near(position[0], map.getCenter().lng);
    frame(boxAt([longitude, position[1]]), Math.max(map.getZoom(), zoom));
  } else if (covered() && x > size.x - covered() - 20) {
    map.panBy([x - (size.x - covered() - 80), 0], { animate: !isCalm });
  }
}

followAddress();
L.control.scale({ position: "bottomright", imperial: false }).addTo(map);
map.on("moveend", () => update({ at: address() }));
watch(["at"], () => {
  if (state.at && state.at !== address()) followAddress();
});
// Leaflet watches only the window, and a banner changes the map's size too.
new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));
onClick("zoom-in", () => map.zoomIn());
onClick("zoom-out", () => map.zoomOut());
