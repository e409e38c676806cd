// Draws a zone, or renames, reshapes or removes one.

import { hasStatus, request } from "../registry/api.js";
import { byId, field, onClick, setUsable, show } from "../common/dom.js";
import { notify } from "../page/notices.js";
import { update } from "../page/state.js";
import { addGrip, change, onDrag, onSubmit, openTool, perform, sketch, tool } from "./tools.js";
import { floorPath } from "../venue/venues.js";
import { map, place, positionAt } from "../map/view.js";
import { polygonsOf, refreshZones } from "../venue/zones.js";

/** A zone with more has been made by a program, and is no job for a mouse. */
const mostGrips = 100;
/** A click this near a corner means that corner, as the second of a double click does. */
const leastPixels = 6;

/** @type {Zone | undefined} */
let base;
/**
 * Empty for a zone whose shape cannot be changed here.
 * @type {Position[]}
 */
let corners = [];
let isReshaped = false;

function draw() {
  sketch.clearLayers();
  const places = base && !corners.length
    ? polygonsOf(base).map((rings) => rings.map((ring) => ring.map(place)))
    : corners.map(place);
  const shape = L.polygon(places, { className: "draft", interactive: false }).addTo(sketch);
  corners.forEach((corner, index) => {
    const grip = addGrip("vertex", place(corner));
    onDrag(grip, () => (pointer) => {
      corners[index] = pointer;
      grip.setLatLng(place(pointer));
      isReshaped = true;
      shape.setLatLngs(corners.map(place));
    });
  });
  setUsable("undo-corner", corners.length > 0);
}

/** @param {Zone} [zone] Without one, the user draws a new zone. */
export function outline(zone) {
  const name = zone?.properties.name ?? "";
  const rings = zone ? polygonsOf(zone).flat() : [];
  base = zone;
  corners = rings.length === 1 && rings[0].length <= mostGrips ? rings[0].slice(0, -1) : [];
  isReshaped = false;
  field("zone-name").value = name;
  show(byId("outliner-title"), zone ? "Edit zone" : "Draw a zone");
  const advice = corners.length ? "Drag a corner to move it." : "";
  show(byId("outliner-hint"), zone ? advice : "Click each of its corners on the map, in order.");
  byId("undo-corner").hidden = Boolean(zone);
  byId("remove-zone").hidden = !zone;
  openTool("outliner", {
    leave: () => map.doubleClickZoom.enable(),
    isDirty: () => isReshaped || field("zone-name").value !== name,
  });
  map.doubleClickZoom.disable();
  update({ zones: "on" });
  draw();
}

/**
 * Puts these in the place of the zone, among the floor's zones as they are by now.
 * @param {Zone[]} replacements
 */
async function store(replacements) {
  const path = `${floorPath()}/zones`;
  const reply = await request(path);
  /** @type {{ features: Zone[] }} */
  const { features } = await reply.json();
  const original = JSON.stringify(base);
  const index = base ? features.findIndex((z) => JSON.stringify(z) === original) : features.length;
  if (index < 0) throw new Error("Not saved: someone else has changed or removed this zone.");
  features.splice(index, 1, ...replacements);
  const json = { type: "FeatureCollection", features };
  await change(path, { json, headers: { "If-Match": reply.tag } }).catch((error) => {
    if (!hasStatus(error, 412)) throw error;
    throw new Error("Not saved: someone else has just changed this floor's zones. Try again.");
  });
  await refreshZones();
  openTool("builder");
}

async function save() {
  const name = field("zone-name").value.trim();
  if (!base && corners.length < 3) throw new Error("A zone needs at least three corners.");
  if (!name) throw new Error("The zone needs a name.");
  /** @type {Zone["geometry"]} */
  const drawn = { type: "Polygon", coordinates: [[...corners, corners[0]]] };
  const geometry = base && !isReshaped ? base.geometry : drawn;
  await store([{ ...base, type: "Feature", geometry, properties: { ...base?.properties, name } }]);
  notify("The zone is saved.");
}

map.on("click", ({ latlng }) => {
  if (tool !== "outliner" || base) return;
  const pixel = map.project(latlng);
  if (corners.some((corner) => map.project(place(corner)).distanceTo(pixel) < leastPixels)) return;
  corners.push(positionAt(latlng));
  isReshaped = true;
  draw();
});
onClick("undo-corner", () => {
  corners.pop();
  draw();
});
onClick("remove-zone", () => {
  if (confirm(`Remove the zone ${base?.properties.name}?`)) perform(() => store([]));
});
onClick("cancel-outlining", () => openTool("builder"));
onSubmit("outliner", save);
