// The chosen beacon: its card, and its mark and accuracy on the map.

import { beacon, hasStatus, write } from "../registry/api.js";
import { byId, element, fill, onClick, show } from "../common/dom.js";
import { edit, isEditing } from "./editor.js";
import { facts } from "./facts.js";
import { showHistory } from "./history.js";
import { focusRow } from "../list/list.js";
import { attempt, notify } from "../page/notices.js";
import { showPhoto } from "./photo.js";
import { askForReplacement } from "./replace.js";
import { homeVenue, mayEdit } from "../page/session.js";
import { showSightings } from "./sightings.js";
import { state, update, watch } from "../page/state.js";
import { focusLine } from "../table/table.js";
import { latestOnly } from "../common/tasks.js";
import { showTrack } from "./track.js";
import { followChoice } from "../venue/venues.js";
import { map, place } from "../map/view.js";
import { title } from "../common/words.js";

const marks = L.layerGroup().addTo(map);

/** @type {Versioned | undefined} */
let current;

function drawMarks() {
  marks.clearLayers();
  if (!current?.row.geometry) return;
  const { accuracy, heard_at: heardAt } = current.row.value;
  const center = place(current.row.geometry.coordinates);
  const icon = L.divIcon({ className: "chosen", iconSize: [26, 26] });
  L.marker(center, { icon, keyboard: false, interactive: false, zIndexOffset: 500 }).addTo(marks);
  if (accuracy) {
    L.circle(center, { radius: accuracy, className: "accuracy", interactive: false }).addTo(marks);
  }
  if (heardAt) {
    const style = /** @type {const} */ ({ className: "heard-at", interactive: false });
    L.polyline([center, place(heardAt)], style).addTo(marks);
    L.circleMarker(place(heardAt), { ...style, radius: 7 }).addTo(marks);
  }
}

/**
 * @param {Versioned | undefined} version
 * @param {string} absence The heading when there is no beacon to show.
 */
function draw(version, absence) {
  current = version;
  const row = version?.row;
  byId("panel").hidden = !state.beacon;
  byId("panel-actions").hidden = !row || !mayEdit(row);
  byId("replace").hidden = row?.value.status === "retired";
  fill(byId("panel-name"), element("bdi", "", row ? title(row) : absence));
  fill(byId("facts"), ...(row ? facts(row) : []));
  show(byId("retire"), row?.value.status === "retired" ? "Reactivate" : "Retire");
  document.title = `${row ? `${title(row)} · ` : ""}BeaconRegistry`;
  drawMarks();
  // While the next beacon loads, the plan stays.
  if (row || !state.beacon) followChoice(row?.value);
  showPhoto(row);
  showSightings(row);
  showTrack(row);
  showHistory(version);
}

export const refreshPanel = latestOnly(async (signal) => {
  if (!state.beacon) return;
  try {
    const version = await beacon(state.beacon, { signal });
    if (!signal.aborted) draw(version, "");
  } catch (error) {
    if (!hasStatus(error, 404) && !hasStatus(error, 400)) throw error;
    if (!signal.aborted) draw(undefined, "There is no such beacon");
  }
});

export function chosenPosition() {
  return current?.row.geometry?.coordinates;
}

export function closePanel() {
  const id = state.beacon;
  update({ beacon: "" });
  (state.view === "table" ? focusLine : focusRow)(id);
}

async function startEditing() {
  const id = state.beacon;
  const version = await beacon(id);
  // The user may have clicked twice, or gone on to something else.
  if (id === state.beacon && !isEditing()) edit(version, refreshPanel);
}

async function toggleRetired() {
  if (!current) return;
  const { row, tag } = current;
  const status = row.value.status === "retired" ? "active" : "retired";
  try {
    await write(row.id, tag, { status, venue: homeVenue(row) });
    notify(status === "retired" ? "Retired. The status filter still finds it." : "Active again.");
  } catch (error) {
    if (!hasStatus(error, 412)) throw error;
    notify("Someone else has just changed this beacon. Check it, and try again.");
  }
  await refreshPanel();
}

watch(["beacon"], () => draw(undefined, "Loading…"));
draw(undefined, "Loading…");
map.on("moveend", drawMarks);
onClick("close-panel", closePanel);
onClick("edit", () => attempt(startEditing));
onClick("replace", () => current && askForReplacement(current.row));
let isRetiring = false;
onClick("retire", async () => {
  // A second click would conflict with the first.
  if (isRetiring) return;
  isRetiring = true;
  await attempt(toggleRetired);
  isRetiring = false;
});
