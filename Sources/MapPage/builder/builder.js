// The card that makes and deletes venues and floors, and leads to the tools for one floor.

import { align } from "./aligner.js";
import { byId, field, fill, onClick, show, typed } from "../common/dom.js";
import { notify } from "../page/notices.js";
import { outline } from "./outliner.js";
import { placeBeacons } from "./placer.js";
import { mayEditIn } from "../page/session.js";
import { metersBetween } from "../venue/shapes.js";
import { state, update } from "../page/state.js";
import { venueOptions } from "../venue/switcher.js";
import { ask, change, mayLeave, openTool, perform, stepBack, tool } from "./tools.js";
import {
  enter, floorPath, frameShown, hold, mainFloor, refreshVenues, shown, venuePath, venues, venueWith,
  watchVenues,
} from "../venue/venues.js";
import { counted, distance, whole } from "../common/words.js";
import { onZoneClick } from "../venue/zones.js";

const mostBytes = 20 << 20;
const slowSeconds = 600;
const chooser = typed("plan-file", HTMLInputElement);

/** @param {Floor} floor */
function describePlan({ plan, corners, provisional }) {
  if (!plan) return "A PNG, JPEG or SVG of up to 20 MiB.";
  const pixels = `${whole(plan.width)} × ${whole(plan.height)} pixels`;
  if (!corners) return `${pixels}. Align it to see it on the map.`;
  const sides = [1, 3].map((corner) => distance(metersBetween(corners[0], corners[corner])));
  return `${pixels}, ${sides.join(" × ")}${provisional ? ". Not placed in the world yet" : ""}.`;
}

function draw() {
  const { venue, floor } = shown;
  const floors = (venue?.floors ?? []).map((each) => new Option(each.floor, each.floor));
  fill(byId("build-venue"), ...venueOptions().filter(({ value }) => mayEditIn(value)));
  fill(byId("build-floor"), ...floors.reverse());
  field("build-venue").value = venue?.id ?? "";
  field("build-floor").value = floor?.floor ?? "";
  byId("builder").dataset.has = floor ? "floor" : venue ? "venue" : "nothing";
  if (!floor) return;
  show(byId("plan-text"), describePlan(floor));
  show(byId("choose-plan"), floor.plan ? "Replace plan" : "Upload plan");
  for (const id of ["align", "remove-plan"]) byId(id).hidden = !floor.plan;
  show(byId("zones-text"), floor.zones
    ? `${counted(floor.zones, "zone")}. Click one to change or remove it.`
    : "Rooms, shops or halls. A beacon takes the name of the one that it is in.");
}

/** @param {Venue | undefined} venue */
function workOn(venue) {
  if (state.venue !== venue?.id) update({ venue: "" });
  hold({ venue: venue?.id });
  if (venue) enter(venue);
  else update({ floor: "" });
}

function open() {
  update({ beacon: "" });
  openTool("builder");
  const own = venues.filter(({ id }) => mayEditIn(id));
  if (own.length && !own.some(({ id }) => id === shown.venue?.id)) workOn(own[0]);
  else if (shown.venue) update({ floor: (shown.floor ?? mainFloor(shown.venue))?.floor ?? "" });
}

/** @param {string} name */
function idFrom(name) {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[a-z\d]+/g) ?? []).join("-").slice(0, 60);
}

function addVenue() {
  const questions = [
    { label: "Name" },
    { label: "Id", hint: "For files and commands. Left empty, it is made from the name." },
  ];
  ask("New venue", questions, async ([name, given]) => {
    if (!name) throw new Error("The venue needs a name.");
    const id = given || idFrom(name);
    if (!id) throw new Error("Give an id too: none can be made from this name.");
    await refreshVenues();
    if (venueWith(id)) throw new Error(`There is a venue with the id “${id}” already.`);
    await change(venuePath(id), { json: { name } });
    workOn(venueWith(id));
  });
}

/** @param {Venue} venue */
function renameVenue({ id, name: value }) {
  ask("Rename venue", [{ label: "Name", value, hint: `Its id stays “${id}”.` }], ([name]) =>
    change(venuePath(id), { json: { name } }),
  );
}

/** @param {number} ordinal */
function levelQuestion(ordinal) {
  const hint = "The ground floor is 0, and the one below it -1.";
  return { label: "Level", value: `${ordinal}`, hint };
}

/** @param {string} text */
function ordinalFrom(text) {
  const plain = text.replace("−", "-");
  if (!/^[-+]?\d+$/.test(plain)) throw new Error("The level must be a whole number.");
  return Number(plain);
}

/** @param {Venue} venue */
function addFloor({ id, floors }) {
  const questions = [
    { label: "Name", hint: "Exactly as its beacons have it, such as 2 or B1." },
    levelQuestion((floors.at(-1)?.ordinal ?? -1) + 1),
  ];
  ask("New floor", questions, async ([name, level]) => {
    if (!name) throw new Error("The floor needs a name.");
    await refreshVenues();
    if (venueWith(id)?.floors.some(({ floor }) => floor === name)) {
      throw new Error(`There is a floor “${name}” already.`);
    }
    await change(floorPath(name), { json: { ordinal: ordinalFrom(level) } });
    update({ floor: name });
  });
}

/** @param {Floor} floor */
function changeLevel({ floor, ordinal }) {
  ask(`Floor ${floor}`, [levelQuestion(ordinal)], ([level]) =>
    change(floorPath(floor), { json: { ordinal: ordinalFrom(level) } }),
  );
}

/** @param {File} file */
async function upload(file) {
  if (file.size > mostBytes) throw new Error("The plan is larger than the limit of 20 MiB.");
  const path = floorPath();
  notify("Sending the plan…");
  // The server tells the kind by the bytes, and a browser only by the name.
  const headers = { "Content-Type": "application/octet-stream" };
  await change(`${path}/plan`, { body: file, headers, seconds: slowSeconds });
  notify("The plan is saved.");
  if (tool !== "builder" || path !== floorPath()) return;
  if (shown.floor?.corners) frameShown();
  else align();
}

/**
 * @param {string} question
 * @param {string} path
 * @param {() => void} [then]
 */
function remove(question, path, then) {
  if (confirm(question)) perform(() => change(path, { method: "DELETE" }).then(then));
}

export function startBuilder() {
  onClick("build", () => (tool === "builder" ? stepBack() : mayLeave() && open()));
  onClick("close-builder", stepBack);
  onClick("add-venue", addVenue);
  onClick("rename-venue", () => shown.venue && renameVenue(shown.venue));
  onClick("add-floor", () => shown.venue && addFloor(shown.venue));
  onClick("change-level", () => shown.floor && changeLevel(shown.floor));
  onClick("choose-plan", () => chooser.click());
  onClick("align", align);
  onClick("draw-zone", () => outline());
  onClick("place-beacons", placeBeacons);
  onZoneClick((zone) => tool === "builder" && outline(zone));
  onClick("remove-plan", () => remove("Remove this plan for good?", `${floorPath()}/plan`));
  onClick("delete-floor", () => {
    const question = `Delete floor ${shown.floor?.floor} with its plan and zones, for good?`;
    remove(question, floorPath(), () => workOn(shown.venue));
  });
  onClick("delete-venue", () => {
    const { id = "", name } = shown.venue ?? {};
    const question = `Delete ${name} with its floors, plans and zones, for good?`;
    remove(question, venuePath(id), () => workOn(venues[0]));
  });
  field("build-venue").addEventListener("input", () => {
    workOn(venueWith(field("build-venue").value));
  });
  field("build-floor").addEventListener("input", () => {
    update({ floor: field("build-floor").value });
    frameShown();
  });
  chooser.addEventListener("change", () => {
    const file = chooser.files?.[0];
    chooser.value = "";
    if (file) perform(() => upload(file));
  });
  watchVenues(draw);
  draw();
}
