// The cards with which an admin builds and fits out a venue, one at a time, and what they share.

import { hasStatus, request } from "../registry/api.js";
import { byId, element, show, typed } from "../common/dom.js";
import { refreshNow, reportFailure } from "../registry/live.js";
import { explain } from "../page/notices.js";
import { state, update, watch } from "../page/state.js";
import { hold, refreshVenues, shown } from "../venue/venues.js";
import { map, positionAt } from "../map/view.js";

/** @typedef {"builder" | "aligner" | "outliner" | "placer" | "gateway"} Tool The id of its card. */

const dialog = typed("question", HTMLDialogElement);

/** What the open tool has drawn on the map. */
export const sketch = L.layerGroup().addTo(map);

/** @type {Tool | undefined} */
export let tool;
let onLeave = () => {};
let hasUnsavedWork = () => false;
let isBusy = false;
/** @type {(answers: string[]) => Promise<unknown>} */
let onAnswer;

/**
 * @param {Tool | undefined} next
 * @param {{ leave?: () => void, isDirty?: () => boolean }} hooks
 */
export function openTool(next, { leave = () => {}, isDirty = () => false } = {}) {
  const { venue, floor } = shown;
  onLeave();
  map.dragging.enable();
  sketch.clearLayers();
  if (tool) byId(tool).hidden = true;
  [tool, onLeave, hasUnsavedWork] = [next, leave, isDirty];
  const isOnFloor = needsFloor(next);
  document.body.dataset.tool = next ?? "";
  for (const id of ["sidebar", "switcher"]) byId(id).toggleAttribute("inert", isOnFloor);
  holdHeader(isOnFloor);
  if (next) {
    update({ view: "map" });
    byId(next).hidden = false;
    show(byId(`${next}-problem`), "");
  }
  if (isOnFloor) hold({ venue: venue?.id, floor: floor?.floor });
  else hold(next === "builder" ? { venue: venue?.id } : {});
  byId(next ? `${next}-title` : "build").focus();
}

/** @param {boolean} isHeld Whether unfinished work stands in the way of starting anything else. */
export function holdHeader(isHeld) {
  for (const id of ["toggle-table", "open-changes", "open-import", "add", "build", "sign-out"]) {
    typed(id, HTMLButtonElement).disabled = isHeld;
  }
}

/** @param {Tool | undefined} which */
function needsFloor(which) {
  return which === "aligner" || which === "outliner" || which === "placer";
}

export function mayLeave() {
  return !isBusy && (!hasUnsavedWork() || confirm("Discard your changes?"));
}

/** Goes from a tool to the venue's card, and from that to the map. */
export function stepBack() {
  if (mayLeave()) openTool(needsFloor(tool) ? "builder" : undefined);
}

/**
 * Does one thing at a time, and says in the open card or dialog why it failed.
 * @param {() => Promise<unknown>} action
 */
export async function perform(action) {
  if (isBusy) return;
  const form = document.querySelector("dialog[open]") ?? byId(tool ?? "builder");
  isBusy = true;
  form.setAttribute("aria-busy", "true");
  show(byId(`${form.id}-problem`), "");
  try {
    await action();
  } catch (error) {
    if (hasStatus(error, 401)) reportFailure(error);
    show(byId(`${form.id}-problem`), explain(error));
  }
  isBusy = false;
  form.removeAttribute("aria-busy");
}

/**
 * Writes to a venue, and reads what it has changed.
 * @param {string} path
 * @param {import("../registry/api.js").Options & { json?: object }} options
 */
export async function change(path, { json, headers, ...options }) {
  await request(path, {
    method: "PUT",
    body: json && JSON.stringify(json),
    headers: { "Content-Type": "application/json", ...headers },
    ...options,
  });
  await refreshVenues().catch(reportFailure);
  refreshNow();
}

/**
 * Asks for a few short texts, until the action has taken them.
 * @param {string} title
 * @param {{ label: string, value?: string, hint?: string }[]} questions
 * @param {typeof onAnswer} action
 */
export function ask(title, questions, action) {
  onAnswer = action;
  show(byId("question-title"), title);
  show(byId("question-problem"), "");
  byId("answers").replaceChildren(...questions.flatMap(({ label, value = "", hint }) => [
    element("label", "", label, Object.assign(element("input", ""), { value, maxLength: 1000 })),
    ...(hint ? [element("p", "hint", hint)] : []),
  ]));
  dialog.showModal();
}

/**
 * A grip on the map.
 * @param {string} className
 * @param {L.Place} spot
 */
export function addGrip(className, spot) {
  const icon = L.divIcon({ className: `grip ${className}`, iconSize: [28, 28] });
  return L.marker(spot, { icon, keyboard: false, zIndexOffset: 1000 }).addTo(sketch);
}

/**
 * Leaflet drags only markers, and leaves those behind the pointer by its first move.
 * @param {L.Marker | L.Polygon} layer
 * @param {(start: Position) => (pointer: Position) => void} begin Gives what follows the pointer.
 */
export function onDrag(layer, begin) {
  const body = /** @type {HTMLElement} */ (layer.getElement());
  const at = (/** @type {PointerEvent} */ event) => positionAt(map.mouseEventToLatLng(event));
  /** @type {((pointer: Position) => void) | undefined} */
  let follow;
  body.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    follow = begin(at(event));
    map.dragging.disable();
    body.setPointerCapture(event.pointerId);
  });
  body.addEventListener("pointermove", (event) => event.isPrimary && follow?.(at(event)));
  body.addEventListener("lostpointercapture", () => {
    follow = undefined;
    map.dragging.enable();
  });
  body.addEventListener("click", (event) => event.stopPropagation());
}

/**
 * @param {string} id Of a form.
 * @param {() => Promise<unknown>} action
 */
export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    perform(action);
  });
}

onSubmit("question-form", async () => {
  await onAnswer([...dialog.querySelectorAll("input")].map(({ value }) => value.trim()));
  dialog.close();
});
watch(["beacon"], () => {
  if (state.beacon && tool && !needsFloor(tool)) stepBack();
});
watch(["view"], () => {
  if (state.view === "table" && tool) {
    if (mayLeave()) openTool(undefined);
    else update({ view: "map" });
  }
});
for (const button of document.querySelectorAll("dialog .closer")) {
  button.addEventListener("click", () => button.closest("dialog")?.close());
}
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
