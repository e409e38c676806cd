// The gateways: their marks on the map, and their sum above the list.

import { readIfChanged } from "../registry/api.js";
import { byId, element, fill, show } from "../common/dom.js";
import { state, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { shown, watchVenues } from "../venue/venues.js";
import { map, place } from "./view.js";
import { counted, whole } from "../common/words.js";

/** From further out, they would only hide the clusters. */
const leastZoom = 16;

/** @type {Gateway[]} */
export let gateways = [];
let tag = "";
/** @type {Map<string, { marker: L.Marker, button: HTMLElement }>} */
let drawn = new Map();
/** @type {{ chosen: (id: string) => void, changed: () => void }} */
let listener;

/**
 * @param {Gateway} gateway
 * @returns {Position | undefined}
 */
export function positionOfGateway({ longitude, latitude }) {
  return longitude === undefined || latitude === undefined ? undefined : [longitude, latitude];
}

/** @param {string} id */
function add(id) {
  const button = Object.assign(element("button", "gateway"), { tabIndex: -1 });
  const icon = L.divIcon({ html: button, className: "", iconSize: [0, 0] });
  // Beneath the beacons, since a tag that one gateway hears lies right on it.
  const marker = L.marker([0, 0], { icon, keyboard: false, zIndexOffset: -1000 });
  return { button, marker: marker.on("click", () => listener.chosen(id)).addTo(map) };
}

/** @param {Gateway} gateway */
export function passesFilters({ venue, floor }) {
  return [venue, ""].includes(state.venue) && [floor, ""].includes(state.floor.trim());
}

function draw() {
  const before = drawn;
  drawn = new Map();
  const plan = shown.floor?.corners && shown.floor.floor;
  for (const gateway of map.getZoom() < leastZoom ? [] : gateways.filter(passesFilters)) {
    const { id, name = id, online, floor = plan } = gateway;
    const position = positionOfGateway(gateway);
    if (!position) continue;
    const { marker, button } = before.get(id) ?? add(id);
    before.delete(id);
    drawn.set(id, { marker: marker.setLatLng(place(position)), button });
    button.title = `Gateway ${name}, ${online ? "online" : "offline"}`;
    button.classList.toggle("elsewhere", Boolean(plan) && floor !== plan);
    fill(button, element("i", online ? "mast" : "mast offline"));
  }
  for (const { marker } of before.values()) marker.remove();
}

function sumUp() {
  const offline = gateways.filter(({ online }) => !online).length;
  const unplaced = gateways.filter((gateway) => !positionOfGateway(gateway)).length;
  document.body.classList.toggle("has-gateways", gateways.length > 0);
  show(byId("gateway-count"), counted(gateways.length, "gateway"));
  show(byId("gateways-offline"), offline ? `${whole(offline)} offline` : "");
  show(byId("gateways-unplaced"), unplaced ? `${whole(unplaced)} not placed` : "");
}

export const refreshGateways = latestOnly(async (signal) => {
  const reply = await readIfChanged("v1/gateways", tag, { signal });
  const listing = await reply?.json();
  if (!reply || signal.aborted) return;
  ({ gateways } = listing);
  ({ tag } = reply);
  draw();
  sumUp();
  listener.changed();
});

/** @param {typeof listener} card */
export function watchGateways(card) {
  listener = card;
}

map.on("moveend", draw);
watch(["venue", "floor"], draw);
watchVenues(draw);
