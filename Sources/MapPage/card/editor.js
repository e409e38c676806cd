// The form that edits a beacon or registers one, and its marker to drag.

import { beacon, hasStatus, write } from "../registry/api.js";
import { byId, element, field, onClick, show, textInput, typed } from "../common/dom.js";
import {
  differences, draftFields, draftOf, editBetween, idOf, ownersTexts, positionOf,
} from "./draft.js";
import { refreshNow, reportFailure } from "../registry/live.js";
import { explain, notify } from "../page/notices.js";
import { changedNames, propertyEdit, PropertyRows, textsOf } from "./properties.js";
import { homeVenue } from "../page/session.js";
import { state, update } from "../page/state.js";
import { holdHeader, mayLeave, openTool, tool } from "../builder/tools.js";
import { floorAt } from "../venue/venues.js";
import { map, place, positionAt, reveal } from "../map/view.js";

/** @typedef {import("./draft.js").Draft} Draft */

const form = byId("editor");
for (const { name, title } of ownersTexts) {
  const label = element("label", "", `${title} `, textInput("edit", name));
  label.dataset.field = name;
  byId("edit-status").parentElement?.before(label);
}
const properties = new PropertyRows(byId("edit-properties"));
const saveButton = typed("save", HTMLButtonElement);
const identity = ["uuid", "major", "minor"].map((name) => field(`edit-${name}`));
const icon = L.divIcon({
  html: element("i", "glyph surveyed"),
  className: "handle",
  iconSize: [36, 36],
});
const handle = L.marker([0, 0], { icon, keyboard: false, draggable: true, zIndexOffset: 1000 });

/**
 * What the form started from; nothing for a new beacon.
 * @type {Versioned | undefined}
 */
let base;
let afterSave = async () => {};

export function isEditing() {
  return !form.hidden;
}

function typedDraft() {
  const entries = draftFields.map((name) => [name, field(`edit-${name}`).value]);
  return /** @type {Draft} */ (Object.fromEntries(entries));
}

/** @param {Versioned | undefined} version */
function propertiesOf(version) {
  return textsOf(version ? [version.row] : []);
}

/** Throws if the form holds what cannot be saved. */
function typedEdit() {
  return {
    venue: homeVenue(base?.row),
    ...editBetween(draftOf(base?.row), typedDraft()),
    properties: propertyEdit(base ? [base.row] : [], propertiesOf(base), properties.typed()),
  };
}

function isDirty() {
  if (!isEditing()) return false;
  if (differences(draftOf(base?.row), typedDraft()).length) return true;
  try {
    return changedNames(propertiesOf(base), properties.typed()).length > 0;
  } catch {
    return true;
  }
}

/**
 * @param {Draft} draft
 * @param {(keyof Draft)[]} names
 */
function fillIn(draft, names) {
  for (const name of names) field(`edit-${name}`).value = draft[name];
}

/** Puts the marker at the typed position, or else where the beacon is. */
function placeHandle() {
  let position;
  try {
    position = positionOf(typedDraft()) ?? base?.row.geometry?.coordinates;
  } catch {
    // The user is still typing.
    return;
  }
  if (position) handle.setLatLng(place(position)).addTo(map);
  else handle.remove();
}

/** @param {L.LatLng} spot */
function survey(spot) {
  const position = positionAt(spot);
  field("edit-latitude").value = position[1].toFixed(7);
  field("edit-longitude").value = position[0].toFixed(7);
  const found = floorAt(position, field("edit-floor").value.trim());
  if (found) fillIn(found, ["venue", "floor"]);
}

/** @param {boolean} isOpen */
function setOpen(isOpen) {
  form.hidden = !isOpen;
  document.body.classList.toggle("is-editing", isOpen);
  byId("sidebar").toggleAttribute("inert", isOpen);
  holdHeader(isOpen);
  show(byId("editor-problem"), "");
  handle.remove();
}

/**
 * @param {Versioned} [version] The beacon to edit; without one, the form registers a beacon.
 * @param {() => Promise<void>} [onSaved] Runs before the form closes.
 */
export function edit(version, onSaved = async () => {}) {
  if (!mayLeave()) return;
  if (tool) openTool(undefined);
  base = version;
  afterSave = onSaved;
  form.classList.toggle("is-new", !version);
  show(byId("editor-title"), version ? "Edit beacon" : "Add a beacon");
  fillIn(draftOf(version?.row), draftFields);
  properties.show(propertiesOf(version));
  field("edit-venue").setAttribute("placeholder", homeVenue(version?.row) ?? "");
  // The UUID and the major stay, since a site's beacons usually share them.
  field("edit-minor").value = "";
  setOpen(true);
  placeHandle();
  field(version ? "edit-name" : "edit-uuid").focus();
}

function close() {
  setOpen(false);
  byId(base ? "edit" : "add").focus();
}

export function cancelEditing() {
  // A write that has left cannot be taken back.
  if (saveButton.disabled) return;
  if (!isDirty() || confirm("Discard your changes?")) close();
}

/**
 * Takes someone else's changes into the fields that the user has not touched, and says what they
 * were. Saving again then overwrites only what the user has typed.
 * @param {Versioned} stale
 */
async function reconcile(stale) {
  base = await beacon(stale.row.id);
  const [before, theirs] = [draftOf(stale.row), draftOf(base.row)];
  const touched = differences(before, typedDraft());
  fillIn(theirs, draftFields.filter((name) => !touched.includes(name)));
  placeHandle();
  const [old, current, own] = [propertiesOf(stale), propertiesOf(base), properties.typed()];
  const changes = [
    ...differences(before, theirs).map((name) => [name, theirs[name]]),
    ...changedNames(old, current).map((name) => [`property ${name}`, current.get(name)]),
  ].map(([name, text]) => `the ${name} is now ${text ? `“${text}”` : "empty"}`).join(", ");
  for (const name of changedNames(old, own)) {
    if (own.has(name)) current.set(name, own.get(name));
    else current.delete(name);
  }
  properties.show(current);
  return (
    `Not saved: someone else changed this beacon meanwhile${changes && `; ${changes}`}. ` +
    "What you typed is kept. Save again to apply it."
  );
}

/** @param {unknown} error */
async function problem(error) {
  // Asks for another key, and leaves the form as it is.
  if (hasStatus(error, 401)) reportFailure(error);
  if (!hasStatus(error, 412)) return `Not saved. ${explain(error)}`;
  if (!base) return "Not saved: a beacon with this UUID, major and minor exists already.";
  return reconcile(base).catch((cause) => `Not saved. ${explain(cause)}`);
}

/**
 * The reply closes the form, and would take with it whatever was typed or dragged meanwhile.
 * @param {boolean} isSaving
 */
function setSaving(isSaving) {
  saveButton.disabled = isSaving;
  form.closest("main")?.toggleAttribute("inert", isSaving);
}

async function save() {
  setSaving(true);
  try {
    const id = base?.row.id ?? idOf(identity.map((part) => part.value));
    const { row } = await write(id, base?.tag, typedEdit());
    await afterSave().catch(reportFailure);
    setSaving(false);
    close();
    update({ beacon: row.id });
    if (row.geometry && state.view === "map") reveal(row.geometry.coordinates, 0);
    notify("Saved.");
    refreshNow();
  } catch (error) {
    const text = await problem(error);
    setSaving(false);
    show(byId("editor-problem"), text);
    saveButton.focus();
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  save();
});
form.addEventListener("input", placeHandle);
handle.on("drag dragend", () => survey(handle.getLatLng()));
map.on("click", ({ latlng }) => {
  if (!isEditing()) return;
  survey(latlng);
  placeHandle();
});
map.on("moveend", () => isEditing() && placeHandle());
onClick("add", () => {
  update({ view: "map" });
  edit();
});
onClick("cancel", close);
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
