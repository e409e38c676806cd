// The list beside the map, a page at a time.

import { get } from "../registry/api.js";
import { byId, element, fill, setUsable } from "../common/dom.js";
import { concerns, glyph } from "../common/health.js";
import { standsAlone } from "../map/markers.js";
import { listed } from "../registry/selection.js";
import { state, update, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { buildingZoom, reveal } from "../map/view.js";
import { ago, capitalized, title, whole } from "../common/words.js";

const pageRows = 100;
const list = byId("list");

/** @type {Map<string, { item: HTMLElement, button: HTMLElement, row: Row }>} */
let shown = new Map();
/**
 * The last id of each page before this one.
 * @type {string[]}
 */
let cursors = [];

/** @param {Row} row */
function content(row) {
  const { floor, zone, major, minor, status, last_seen: lastSeen } = row.value;
  const where = [floor && `Floor ${floor}`, zone, !row.geometry && "No position"];
  const about = [`${major}:${minor}`, ...where];
  const tags = concerns(row).map(({ label }) => element("span", "tag attention", label));
  if (row.value.mobile) tags.push(element("span", "tag", "Tag"));
  if (status !== "active") tags.push(element("span", "tag", capitalized(status)));
  const details = element("span", "about", about.filter(Boolean).join(" · "));
  return [
    glyph(row),
    element("span", "name", element("bdi", "", title(row))),
    element("span", "heard", lastSeen ? ago(lastSeen) : ""),
    element("span", "below", details, ...tags),
  ];
}

/**
 * @param {string} id
 * @param {Row | undefined} row
 */
export function choose(id, row) {
  const position = row?.geometry?.coordinates;
  update({ beacon: id });
  // Beneath the table the map stays, since moving it would change which beacons are in view.
  if (position && state.view === "map") reveal(position, standsAlone(id) ? 0 : buildingZoom);
  byId("panel-name").focus();
}

/** @param {string} id */
function makeEntry(id) {
  const button = element("button", "row");
  button.addEventListener("click", () => choose(id, shown.get(id)?.row));
  return { item: element("li", "", button), button };
}

/** The list is one tab stop, within which the arrow keys move. */
function markCurrent() {
  const entries = [...shown.values()];
  const focused = entries.find(({ button }) => button === document.activeElement);
  const stop = focused ?? shown.get(state.beacon) ?? entries[0];
  for (const entry of entries) {
    entry.button.setAttribute("aria-current", `${entry.row.id === state.beacon}`);
    entry.button.tabIndex = entry === stop ? 0 : -1;
  }
}

/**
 * Rows that remain stay in the document, and so keep the focus. Their order, by id, never changes.
 * @param {Row[]} rows
 */
function draw(rows) {
  const before = shown;
  shown = new Map();
  for (const row of rows) shown.set(row.id, { ...(before.get(row.id) ?? makeEntry(row.id)), row });
  for (const [id, { item }] of before) if (!shown.has(id)) item.remove();
  [...shown.values()].forEach(({ item, button, row }, index) => {
    fill(button, ...content(row));
    if (list.children[index] !== item) list.insertBefore(item, list.children[index] ?? null);
  });
  markCurrent();
  byId("nothing").hidden = rows.length > 0;
}

/**
 * @param {number} skipped
 * @param {number} count
 * @param {boolean} hasMore
 */
export function drawPager(skipped, count, hasMore) {
  byId("pager").hidden = !skipped && !hasMore;
  byId("range").textContent = `${whole(skipped + 1)}–${whole(skipped + count)}`;
  setUsable("previous", skipped > 0);
  setUsable("next", hasMore);
}

export const refreshList = latestOnly(async (signal) => {
  if (state.view !== "map") return;
  const query = { ...listed(), limit: pageRows, brief: true };
  let page = await get("v1/beacons", { ...query, after: cursors.at(-1) }, signal);
  if (!page.rows.length && cursors.length) {
    rewindList();
    page = await get("v1/beacons", query, signal);
  }
  if (signal.aborted) return;
  draw(page.rows);
  drawPager(cursors.length * pageRows, page.rows.length, Boolean(page.next));
});

export function rewindList() {
  if (cursors.length) byId("rows").scrollTop = 0;
  cursors = [];
}

/** @param {1 | -1} step */
export async function turnPage(step) {
  const last = [...shown.keys()].at(-1);
  if (step < 0) cursors.pop();
  else if (last && last !== cursors.at(-1)) cursors.push(last);
  await refreshList();
  byId("rows").scrollTop = 0;
}

/**
 * Returns the focus to a beacon's row, or else to the map.
 * @param {string} id
 */
export function focusRow(id) {
  (shown.get(id)?.button ?? byId("map")).focus();
}

watch(["beacon"], () => {
  markCurrent();
  shown.get(state.beacon)?.item.scrollIntoView({ block: "nearest" });
});

list.addEventListener("focusin", markCurrent);
list.addEventListener("keydown", (event) => {
  const buttons = [...shown.values()].map(({ button }) => button);
  const here = buttons.findIndex((button) => button === event.target);
  /** @type {Record<string, number>} */
  const targets = { ArrowUp: here - 1, ArrowDown: here + 1, Home: 0, End: buttons.length - 1 };
  if (!(event.key in targets)) return;
  event.preventDefault();
  buttons[targets[event.key]]?.focus();
});
