// What the list holds as a table, to sort and to select from.
//
// The server lists beacons by id alone, so the table reads them all and sorts them here.

import { columnsFor, mostProperties } from "./columns.js";
import { byId, element, fill, onClick, show, typed } from "../common/dom.js";
import { choose, drawPager } from "../list/list.js";
import { sortedBy } from "../common/order.js";
import { everyRow, mostRows } from "../registry/pages.js";
import { listed } from "../registry/selection.js";
import { mayEdit } from "../page/session.js";
import { state, update, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { title, whole } from "../common/words.js";

/** @typedef {import("./columns.js").Column} Column */

const pageRows = 100;
const [head, body] = [byId("headings"), byId("cells")];
const everything = typed("select-all", HTMLInputElement);

/** @type {Row[]} */
let loaded = [];
/** @type {Row[]} */
let sorted = [];
/** @type {Column[]} */
let columns = [];
let page = 0;
/** @type {Map<string, { line: HTMLTableRowElement, box: HTMLInputElement }>} */
let drawn = new Map();
/**
 * Only ever beacons that the table holds, so that no edit reaches one that a filter has hidden.
 * @type {Set<string>}
 */
let selected = new Set();
/** Where a range begins, when Shift is held. */
let anchor = "";

export function selectedRows() {
  return sorted.filter(({ id }) => selected.has(id));
}

function markSelection() {
  const editable = loaded.filter(mayEdit);
  selected = new Set(editable.map(({ id }) => id).filter((id) => selected.has(id)));
  for (const [id, { line, box }] of drawn) {
    box.checked = selected.has(id);
    line.classList.toggle("is-selected", box.checked);
    line.setAttribute("aria-current", `${id === state.beacon}`);
  }
  everything.disabled = !editable.length;
  everything.checked = selected.size > 0 && selected.size === editable.length;
  everything.indeterminate = selected.size > 0 && !everything.checked;
  byId("selection").hidden = !selected.size;
  show(byId("selection-count"), `${whole(selected.size)} selected`);
}

/**
 * @param {string} id
 * @param {boolean} isRange
 */
function toggle(id, isRange) {
  const ids = sorted.map((row) => row.id);
  const ends = [id, isRange && ids.includes(anchor) ? anchor : id].map((end) => ids.indexOf(end));
  const isOn = !selected.has(id);
  for (const each of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) {
    if (isOn) selected.add(each);
    else selected.delete(each);
  }
  anchor = id;
  markSelection();
}

/** @param {string} id */
function makeLine(id) {
  const box = Object.assign(element("input", ""), { type: "checkbox" });
  const line = element("tr", "", element("td", "select editor", element("label", "", box)));
  box.addEventListener("click", ({ shiftKey }) => toggle(id, shiftKey));
  line.addEventListener("click", ({ target }) => {
    const isOnBox = target instanceof Element && target.closest(".select");
    // A drag across a cell is to copy it.
    if (!isOnBox && !getSelection()?.toString()) choose(id, loaded.find((row) => row.id === id));
  });
  return { line, box };
}

/**
 * Cells that are unchanged stay in the document, and so keep the focus.
 * @param {HTMLElement} line
 * @param {HTMLElement[]} cells Those after the checkbox.
 */
function fillLine(line, cells) {
  while (line.children.length > cells.length + 1) line.lastElementChild?.remove();
  cells.forEach((cell, index) => {
    const old = line.children[index + 1];
    if (!old) line.append(cell);
    else if (!old.isEqualNode(cell)) old.replaceWith(cell);
  });
}

/**
 * @param {Row} row
 * @param {Column} column
 */
function cellOf(row, { text, cell, tip = text }) {
  const made = element("td", "", ...(cell?.(row) ?? [element("bdi", "", text(row))]));
  return Object.assign(made, { title: tip(row) });
}

function drawRows() {
  page = Math.max(0, Math.min(page, Math.ceil(sorted.length / pageRows) - 1));
  const rows = sorted.slice(page * pageRows, (page + 1) * pageRows);
  const before = drawn;
  drawn = new Map(rows.map(({ id }) => [id, before.get(id) ?? makeLine(id)]));
  for (const [id, { line }] of before) if (!drawn.has(id)) line.remove();
  [...drawn.values()].forEach(({ line, box }, index) => {
    const row = rows[index];
    Object.assign(box, { disabled: !mayEdit(row), ariaLabel: `Select ${title(row)}` });
    fillLine(line, columns.map((column) => cellOf(row, column)));
    if (body.children[index] !== line) body.insertBefore(line, body.children[index] ?? null);
  });
  markSelection();
  byId("table").hidden = !rows.length;
  byId("nothing").hidden = rows.length > 0;
  drawPager(page * pageRows, rows.length, (page + 1) * pageRows < sorted.length);
}

function draw() {
  const isDescending = state.sort.startsWith("-");
  const column = columns.find(({ name }) => name === state.sort.slice(Number(isDescending)));
  const keysOf = column && (column.keys ?? ((/** @type {Row} */ row) => [column.text(row)]));
  sorted = keysOf ? sortedBy(loaded, keysOf, isDescending ? -1 : 1) : loaded;
  fillLine(head, columns.map(({ name, title: heading }) => {
    const button = Object.assign(element("button", "", element("bdi", "", heading)), {
      value: name,
    });
    const cell = Object.assign(element("th", "", button), { scope: "col" });
    if (name === column?.name) cell.ariaSort = isDescending ? "descending" : "ascending";
    return cell;
  }));
  drawRows();
}

export const refreshTable = latestOnly(async (signal) => {
  if (state.view !== "table") return;
  const { rows, isWhole } = await everyRow(listed(), signal);
  if (signal.aborted) return;
  const found = columnsFor(rows);
  [loaded, columns] = [rows, found.columns];
  const limits = [
    !isWhole && `More than ${whole(mostRows)} beacons match, and the table holds, sorts and ` +
      "selects only the first of them by id. Narrow the filters.",
    found.leftOut && `Only the ${mostProperties} commonest properties have a column.`,
  ];
  show(byId("table-limit"), limits.filter(Boolean).join(" "));
  draw();
});

export function rewindTable() {
  page = 0;
}

/** @param {1 | -1} step */
export function turnTablePage(step) {
  page += step;
  drawRows();
  byId("rows").scrollTop = 0;
}

/** @param {string} id */
export function focusLine(id) {
  (drawn.get(id)?.line.querySelector("button") ?? byId("toggle-table")).focus();
}

export function clearSelection() {
  selected.clear();
  markSelection();
}

function markView() {
  const isTable = state.view === "table";
  document.body.classList.toggle("is-table", isTable);
  byId("toggle-table").setAttribute("aria-pressed", `${isTable}`);
  if (isTable) return;
  [loaded, sorted, drawn] = [[], [], new Map()];
  fill(body);
  markSelection();
}

head.addEventListener("click", ({ target }) => {
  const name = target instanceof Element && target.closest("button")?.value;
  if (!name) return;
  update({ sort: state.sort === name ? `-${name}` : name });
  [...head.querySelectorAll("button")].find(({ value }) => value === name)?.focus();
});
everything.addEventListener("click", () => {
  selected = new Set(everything.checked ? loaded.map(({ id }) => id) : []);
  markSelection();
});
onClick("clear-selection", clearSelection);
onClick("toggle-table", () => {
  if (state.view === "table") update({ view: "map" });
  // With the map out of sight, nobody would know why beacons are missing.
  else update({ view: "table", list: state.list === "view" && !state.spot ? "all" : state.list });
});
watch(["sort"], () => {
  rewindTable();
  if (state.view === "table") draw();
});
watch(["beacon"], markSelection);
watch(["view"], markView);
markView();
