// Drops beacons that have no position onto the shown floor.

import { beacon, get, write } from "../registry/api.js";
import { byId, element, field, onClick, show } from "../common/dom.js";
import { glyph } from "../common/health.js";
import { refreshNow, reportFailure } from "../registry/live.js";
import { notify } from "../page/notices.js";
import { search } from "../registry/selection.js";
import { latestOnly } from "../common/tasks.js";
import { openTool, perform, tool } from "./tools.js";
import { shown } from "../venue/venues.js";
import { map, positionAt } from "../map/view.js";
import { title } from "../common/words.js";

const mostRows = 50;
const list = byId("unplaced");

/** The id of the beacon that the next click places. */
let picked = "";
let listed = "";

/** @param {string} id */
function pick(id) {
  picked = id;
  for (const button of list.querySelectorAll("button")) {
    button.setAttribute("aria-current", `${button.value === id}`);
  }
  byId("map").classList.toggle("is-aiming", Boolean(id));
}

/** @param {Row} row */
function entry(row) {
  const { major, minor, venue, floor } = row.value;
  const about = [`${major}:${minor}`, venue, floor && `Floor ${floor}`].filter(Boolean);
  const button = element(
    "button", "row", glyph(row),
    element("span", "name", element("bdi", "", title(row))),
    element("span", "heard", about.join(" · ")),
  );
  button.value = row.id;
  button.addEventListener("click", () => pick(row.id));
  const item = element("li", "", button);
  item.draggable = true;
  item.addEventListener("dragstart", ({ dataTransfer }) => {
    dataTransfer?.setData("text/plain", row.id);
    pick(row.id);
  });
  return item;
}

export const refreshUnplaced = latestOnly(async (signal) => {
  if (tool !== "placer") return;
  const text = field("unplaced-search").value;
  const query = { ...search(text), placed: false, mobile: false, limit: mostRows, brief: true };
  const { rows, next } = await get("v1/beacons", query, signal);
  if (signal.aborted) return;
  // The rows stay while they are the same, and so keep the focus, or a drag.
  const items = rows.map(entry);
  const content = JSON.stringify(items.map((item, index) => [rows[index].id, item.textContent]));
  if (content !== listed) list.replaceChildren(...items);
  listed = content;
  pick(rows.some(({ id }) => id === picked) ? picked : "");
  const none = text.trim() ? "None matches." : "Every beacon has a position.";
  const some = next ? `These are the first ${mostRows}. Search for the others.` : "";
  show(byId("unplaced-text"), rows.length ? some : none);
});

/** @param {L.LatLng} spot */
async function drop(spot) {
  const [longitude, latitude] = positionAt(spot);
  const where = { venue: shown.venue?.id, floor: shown.floor?.floor, longitude, latitude };
  const { row, tag } = await beacon(picked);
  if (row.value.source === "surveyed") {
    throw new Error(`Someone else has just placed ${title(row)}.`);
  }
  await write(row.id, tag, where);
  notify(`${title(row)} is placed.`);
  refreshNow();
  await refreshUnplaced();
}

export function placeBeacons() {
  openTool("placer", { leave: () => pick("") });
  refreshUnplaced().catch(reportFailure);
}

map.on("click", ({ latlng }) => picked && perform(() => drop(latlng)));
byId("map").addEventListener("dragover", (event) => picked && event.preventDefault());
byId("map").addEventListener("drop", (event) => {
  event.preventDefault();
  if (!picked || event.dataTransfer?.getData("text/plain") !== picked) return;
  perform(() => drop(map.mouseEventToLatLng(event)));
});
field("unplaced-search").addEventListener("input", () => refreshUnplaced().catch(reportFailure));
onClick("stop-placing", () => openTool("builder"));
