// Joins the parts: what is read again when, and where the map opens.

import { startBuilder } from "../builder/builder.js";
import { fetchExtent } from "../map/clusters.js";
import { offerBulkEdit } from "../table/bulk.js";
import { offerChanges } from "../history/changes.js";
import { checkCoverage } from "../venue/coverage.js";
import { byId, onClick } from "../common/dom.js";
import { offerDownloads } from "../list/download.js";
import { cancelEditing, isEditing } from "../card/editor.js";
import { refreshFacets } from "../registry/facets.js";
import { startFilters } from "../list/filters.js";
import { startGatewayCard } from "../builder/gateway.js";
import { refreshGateways } from "../map/gateways.js";
import { boxAt, enclosing } from "../map/geo.js";
import { addGraticule } from "../map/graticule.js";
import { offerImport } from "../import/import.js";
import { refreshList, rewindList, turnPage } from "../list/list.js";
import { refreshNow, reportFailure, stayLive } from "../registry/live.js";
import { refreshMarkers } from "../map/markers.js";
import { attempt } from "./notices.js";
import { chosenPosition, closePanel, refreshPanel } from "../card/panel.js";
import { refreshUnplaced } from "../builder/placer.js";
import { refreshPlan } from "../venue/plan.js";
import { offerRound } from "../round/round.js";
import { startSession } from "./session.js";
import { filterNames, state, update, watch } from "./state.js";
import { startSwitcher } from "../venue/switcher.js";
import { refreshTable, rewindTable, turnTablePage } from "../table/table.js";
import { addTiles } from "../map/tiles.js";
import { stepBack, tool } from "../builder/tools.js";
import { refreshTotals, scheduleTotals } from "../list/totals.js";
import {
  extentOf, refreshVenues, shown, venues, watchVenues,
} from "../venue/venues.js";
import { buildingZoom, frame, frameClosely, map } from "../map/view.js";
import { writeWelcome } from "./welcome.js";
import { refreshZones } from "../venue/zones.js";

/** Fitting stops here, so that a small site keeps some surroundings. */
const hallZoom = 20;

let hasView = Boolean(state.at);

/** @param {boolean} [animate] */
async function fitToBeacons(animate) {
  const hadView = hasView;
  const box = await fetchExtent();
  // The user has chosen a first view meanwhile.
  if (hasView && !hadView) return true;
  if (box) frame(box, box[0] === box[2] && box[1] === box[3] ? buildingZoom : hallZoom, animate);
  return Boolean(box);
}

/** Beacons without a position match too, and only the list can show them. */
async function goToMatches() {
  update({ spot: "" });
  if (!(await fitToBeacons()) && state.list === "view") update({ list: "all" });
}

/** Until a link or the user has chosen a view, the map goes to the chosen beacon or to them all. */
async function findFirstView() {
  await refreshPanel();
  const position = chosenPosition();
  if (position) frame(boxAt(position), buildingZoom, false);
  hasView = Boolean(position) || (await fitToBeacons(false)) || fitToVenues();
}

function fitToVenues() {
  const boxes = (shown.venue ? [shown.venue] : venues).map(extentOf).flatMap((b) => (b ? [b] : []));
  if (boxes.length) frameClosely(enclosing(boxes));
  return boxes.length > 0;
}

async function refreshAll() {
  await Promise.all([refreshVenues(), refreshFacets()]);
  if (!tool && (!hasView || !byId("welcome").hidden)) await findFirstView();
  scheduleTotals(reportFailure);
  // The beacons do not wait for a large plan.
  run(refreshPlan);
  checkCoverage();
  const parts = [
    refreshMarkers, refreshList, refreshTable, refreshPanel, refreshZones, refreshUnplaced,
    refreshGateways,
  ];
  await Promise.all(parts.map((refresh) => refresh()));
}

/** @param {(() => Promise<void>)[]} refreshes */
function run(...refreshes) {
  for (const refresh of refreshes) refresh().catch(reportFailure);
}

function relist() {
  rewindList();
  rewindTable();
  run(refreshList, refreshTable);
}

/** @param {1 | -1} step */
function turn(step) {
  if (state.view === "table") turnTablePage(step);
  else run(() => turnPage(step));
}

function followChanges() {
  let size = map.getSize();
  map.on("moveend", () => {
    const before = size;
    size = map.getSize();
    run(refreshMarkers);
    if (state.list !== "view" || state.spot) return;
    // A banner that comes or goes resizes the map, and is no reason to lose the user's page.
    if (size.x === before.x && size.y === before.y) rewindList();
    run(refreshList, refreshTable);
  });
  map.on("dragstart zoomstart", () => (hasView = true));
  map.on("dragstart", () => update({ spot: "" }));
  watch(["at"], () => {
    if (state.at) return;
    hasView = false;
    refreshNow();
  });
  watch([...filterNames, "days", "own", "list", "spot", "view"], relist);
  watch([...filterNames, "days", "own", "list"], () => run(refreshMarkers));
  watch([...filterNames, "days", "own"], () => run(refreshTotals));
  watch(["beacon", "days"], () => run(refreshPanel));
  watchVenues(() => venues.length && run(refreshPlan, refreshZones, refreshMarkers));
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    // In a narrow window the card takes the search box's place.
    const isCovered = getComputedStyle(byId("sidebar")).visibility === "hidden";
    if (isCovered && !isEditing()) update({ beacon: "" });
    byId("search").focus();
  } else if (event.key === "Escape") {
    if (isEditing()) cancelEditing();
    else if (tool) stepBack();
    else if (state.beacon) closePanel();
  }
}

addGraticule();
addTiles();
writeWelcome();
offerDownloads();
offerBulkEdit();
offerChanges();
offerImport();
offerRound();
startSwitcher();
startBuilder();
startGatewayCard();
startFilters(() => attempt(goToMatches));
onClick("fit", () => attempt(async () => (await fitToBeacons()) || fitToVenues()));
onClick("show-elsewhere", () => attempt(goToMatches));
onClick("previous", () => turn(-1));
onClick("next", () => turn(1));
// Leaflet stops the keys that it knows, Escape among them.
document.addEventListener("keydown", shortcut, { capture: true });
document.documentElement.classList.remove("is-loading");
startSession().then(() => {
  followChanges();
  return stayLive(refreshAll);
});
