// Drags, turns and scales a floor's plan into place.

import { byId, field, onClick, show, typed } from "../common/dom.js";
import { numberIn, positionOf } from "../card/draft.js";
import { explain, notify } from "../page/notices.js";
import { tryCorners } from "../venue/plan.js";
import {
  heading, length, poseAt, positionsOf, scaled, turned, turnOf, upright, widthOf,
} from "./pose.js";
import { boxAround, metersBetween, metersFrom, shifted } from "../venue/shapes.js";
import { addGrip, change, onDrag, onSubmit, openTool, sketch, tool } from "./tools.js";
import { floorPath, frameShown, shown } from "../venue/venues.js";
import { frameClosely, map, openMiddle, place, positionAt } from "../map/view.js";
import { refreshZones } from "../venue/zones.js";

/** @typedef {import("./pose.js").Pose} Pose */
/** @typedef {import("./pose.js").Pair} Pair */

/** From further out, the map says nothing of where the building is. */
const streetZoom = 15;
const guessedMeters = 100;
const [leastMeters, mostMeters] = [1, 10000];
/** Of the map, the part around a plan that leaves room for its grips. */
const gripMargin = 1.1;

const unplaced = typed("align-unplaced", HTMLInputElement);
const numbers = ["width", "turn", "latitude", "longitude"].map((name) => field(`align-${name}`));

/** @type {Plan} */
let plan;
/** @type {Pose} */
let pose;
/** @type {Pose} */
let initial;
/**
 * The ends of a known length, while one is being marked.
 * @type {Position[] | undefined}
 */
let ends;
/** @type {{ border: L.Polygon, corners: L.Marker[], turner: L.Marker, ruler: L.LayerGroup }} */
let marks;

/** @param {HTMLElement} [source] An input that keeps its text as it was typed. */
function draw(source) {
  const positions = positionsOf(pose);
  tryCorners(positions);
  marks.border.setLatLngs(positions.map(place));
  marks.corners.forEach((grip, index) => grip.setLatLng(place(positions[index])));
  const [left, right] = pose.corners;
  const top = shifted(pose.center, [(left[0] + right[0]) / 2, (left[1] + right[1]) / 2]);
  marks.turner.setLatLng(place(top));
  const values = [[widthOf(pose), 2], [turnOf(pose), 1], [pose.center[1], 7], [pose.center[0], 7]];
  numbers.forEach((input, index) => {
    const [value, digits] = values[index];
    if (input !== source) input.value = `${Number(value.toFixed(digits))}`;
  });
  const stretch = (length(left, pose.corners[3]) / widthOf(pose)) * (plan.width / plan.height);
  byId("align-stretched").hidden = Math.abs(stretch - 1) < 0.02;
  show(byId("aligner-problem"), "");
}

function drawRuler() {
  marks.ruler.clearLayers();
  const style = /** @type {const} */ ({ className: "ruler", interactive: false });
  L.polyline((ends ?? []).map(place), style).addTo(marks.ruler);
  for (const end of ends ?? []) {
    L.circleMarker(place(end), { ...style, radius: 4 }).addTo(marks.ruler);
  }
  byId("measure").setAttribute("aria-pressed", `${Boolean(ends)}`);
  byId("measure-hint").hidden = !ends || ends.length === 2;
  byId("measured").hidden = ends?.length !== 2;
  byId("aligner").classList.toggle("is-unplaced", unplaced.checked);
  byId("map").classList.toggle("is-fixed", Boolean(ends) || unplaced.checked);
}

/**
 * @param {Pose} next
 * @param {HTMLElement} [source]
 */
function adopt(next, source) {
  pose = next;
  ends = undefined;
  draw(source);
  drawRuler();
}

function bringIntoView() {
  frameClosely(boxAround(positionsOf(scaled(pose, gripMargin))));
}

/**
 * @param {L.Marker | L.Polygon} layer
 * @param {(start: Pose, from: Pair, to: Pair) => Pose} follow Takes metres from the centre.
 */
function steer(layer, follow) {
  onDrag(layer, (grasped) => {
    const start = pose;
    const from = metersFrom(start.center, grasped);
    return (pointer) => adopt(follow(start, from, metersFrom(start.center, pointer)));
  });
}

function steerByMarks() {
  steer(marks.border, (start, from, to) => (
    { ...start, center: shifted(start.center, [to[0] - from[0], to[1] - from[1]]) }
  ));
  steer(marks.turner, (start, from, to) =>
    turned(start, heading([0, 0], to) - heading([0, 0], from)),
  );
  marks.corners.forEach((grip, index) => steer(grip, (start, from, to) => {
    const pivot = start.corners[(index + 2) % 4];
    const factor = length(pivot, to) / length(pivot, from);
    return scaled(start, Math.max(factor, leastMeters / widthOf(start)), pivot);
  }));
}

/** @param {HTMLElement} input */
function typedPose(input) {
  const [width, turn, latitude, longitude] = numbers.map(({ value }) => value);
  if (input === numbers[0]) {
    return scaled(pose, numberIn(width, "width", leastMeters, mostMeters) / widthOf(pose));
  }
  if (input === numbers[1]) return turned(pose, numberIn(turn, "turn", -360, 360) - turnOf(pose));
  numberIn(latitude, "latitude", -85, 85);
  return { ...pose, center: positionOf({ latitude, longitude }) ?? pose.center };
}

/** @param {() => void} action */
function explaining(action) {
  try {
    action();
  } catch (error) {
    show(byId("aligner-problem"), explain(error));
  }
}

function applyLength() {
  if (ends?.length !== 2) return;
  const meters = numberIn(field("known-length").value, "length", 0.01, mostMeters);
  const next = scaled(pose, meters / metersBetween(ends[0], ends[1]));
  if (!(widthOf(next) >= leastMeters && widthOf(next) <= mostMeters)) {
    throw new Error(`That would not leave the plan ${leastMeters} to ${mostMeters} metres wide.`);
  }
  adopt(next);
  bringIntoView();
}

/** A plan that is half as wide as the map, in the middle of it. */
function inTheMiddle() {
  const edges = [0.25, 0.75].map((share) => map.getSize().x * share);
  const [left, right] = edges.map((x) => positionAt(map.containerPointToLatLng([x, 0])));
  return upright(plan, openMiddle(), metersBetween(left, right));
}

/**
 * Where a plan starts: where it is, or on another floor's, or where the map looks.
 * @param {Venue} venue
 * @param {Floor} floor
 */
function firstPose({ floors, origin }, floor) {
  if (floor.corners) return { first: poseAt(floor.corners), isUnplaced: floor.provisional };
  const model = floors.find(({ corners, provisional }) => corners && !provisional)?.corners;
  if (model) {
    const other = poseAt(model);
    return { first: turned(upright(plan, other.center, widthOf(other)), turnOf(other)) };
  }
  if (origin) {
    const first = upright(plan, [origin.longitude, origin.latitude], guessedMeters);
    return { first: turned(first, origin.rotation ?? 0) };
  }
  const isLooking = map.getZoom() >= streetZoom && !floors.some(({ provisional }) => provisional);
  if (isLooking) return { first: inTheMiddle() };
  return { first: upright(plan, [0, 0], guessedMeters), isUnplaced: true };
}

export function align() {
  const { venue, floor } = shown;
  if (!venue || !floor?.plan) return;
  ({ plan } = floor);
  const { first, isUnplaced = false } = firstPose(venue, floor);
  pose = initial = first;
  openTool("aligner", { leave: () => tryCorners(undefined), isDirty: () => pose !== initial });
  unplaced.checked = isUnplaced;
  byId("align-choice").hidden = Boolean(floor.corners) && !floor.provisional;
  byId("align-carries").hidden = !floor.corners;
  marks = {
    border: L.polygon([], { className: "plan-border" }).addTo(sketch),
    corners: positionsOf(first).map((corner) => addGrip("corner", place(corner))),
    turner: addGrip("turner", place(first.center)),
    ruler: L.layerGroup().addTo(sketch),
  };
  steerByMarks();
  adopt(first);
  bringIntoView();
}

async function save() {
  if (ends?.length === 2) applyLength();
  // What was typed and refused must not be passed over.
  for (const input of unplaced.checked ? numbers.slice(0, 1) : numbers) typedPose(input);
  const json = unplaced.checked
    ? { meters_per_pixel: widthOf(pose) / plan.width }
    : { corners: positionsOf(pose) };
  await change(floorPath(), { json });
  await refreshZones();
  openTool("builder");
  frameShown();
  notify(unplaced.checked ? "The scale is saved." : "The plan is in place.");
}

for (const input of numbers) {
  input.addEventListener("change", () => explaining(() => {
    // A place copied from another map is one text.
    const pair = input === numbers[2] && input.value.match(/^\s*(\S+\.\d+)[,;\s]+(\S+\.\d+)\s*$/);
    if (pair) [input.value, numbers[3].value] = pair.slice(1);
    adopt(typedPose(input), input);
    if (input !== numbers[1]) bringIntoView();
  }));
}
// Enter tries a number out. Only the button saves, since that moves all that is on the floor.
byId("aligner").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
  event.preventDefault();
  if (event.target.id === "known-length") explaining(applyLength);
  else event.target.dispatchEvent(new Event("change"));
});
map.on("click", ({ latlng }) => {
  if (tool !== "aligner" || !ends) return;
  ends = [...(ends.length === 1 ? ends : []), positionAt(latlng)];
  drawRuler();
  if (ends.length === 2) typed("known-length", HTMLInputElement).focus();
});
onClick("measure", () => {
  ends = ends ? undefined : [];
  field("known-length").value = "";
  drawRuler();
});
onClick("apply-length", () => explaining(applyLength));
onClick("bring-here", () => {
  adopt({ ...pose, center: openMiddle() });
  if (map.getZoom() < streetZoom) bringIntoView();
});
onClick("unstretch", () => adopt(turned(upright(plan, pose.center, widthOf(pose)), turnOf(pose))));
onClick("cancel-aligning", () => {
  openTool("builder");
  frameShown();
});
unplaced.addEventListener("change", drawRuler);
onSubmit("aligner", save);
