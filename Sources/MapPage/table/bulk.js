// The form that edits all the selected beacons at once.

import { newBatch, offerUndo, post } from "../history/batches.js";
import {
  byId, element, field, onClick, setUsable, show, textInput, typed,
} from "../common/dom.js";
import { ownersTexts } from "../card/draft.js";
import { mostProperties } from "./columns.js";
import { explain, notify } from "../page/notices.js";
import { propertyEdit, propertyNames, PropertyRows, textsOf } from "../card/properties.js";
import { homeVenue, mayEditIn } from "../page/session.js";
import { venueOptions } from "../venue/switcher.js";
import { selectedRows } from "./table.js";
import { onSubmit } from "../builder/tools.js";
import { venueName } from "../venue/venues.js";
import { capitalized, counted, oneLine, title, valueText, whole } from "../common/words.js";

const dialog = typed("bulk", HTMLDialogElement);
const properties = new PropertyRows(byId("bulk-properties"));
const names = [...ownersTexts.map(({ name }) => name), /** @type {const} */ ("status")];
const prose = new Intl.ListFormat("en");

for (const { name, title: label } of ownersTexts) {
  if (document.getElementById(`bulk-${name}`)) continue;
  const input = textInput("bulk", name);
  input.addEventListener("input", () => (input.placeholder = ""));
  byId("bulk-status").parentElement?.before(element("label", "", `${label} `, input));
}

/** @type {Row[]} */
let rows = [];
/** @type {import("../card/properties.js").Texts} */
let before;

/**
 * What all the beacons have in a field; undefined if they differ.
 * @param {(typeof names)[number]} name
 */
function common(name) {
  const texts = new Set(rows.map(({ value }) => oneLine(value[name])));
  return texts.size === 1 ? [...texts][0] : undefined;
}

/** @param {(typeof names)[number]} name */
function prepare(name) {
  const [control, text] = [field(`bulk-${name}`), common(name)];
  if (control instanceof HTMLInputElement) {
    Object.assign(control, { value: text ?? "", placeholder: text === undefined ? "Mixed" : "" });
    return;
  }
  const choices = name === "status"
    ? ["active", "planned", "retired"].map((status) => new Option(capitalized(status), status))
    : [new Option("None", ""), ...venueOptions()].filter(({ value }) => mayEditIn(value));
  const isListed = choices.some(({ value }) => value === text);
  const unchanged = Object.assign(new Option(text || "Mixed"), { className: "unchanged" });
  control.replaceChildren(...(isListed ? [] : [unchanged]), ...choices);
  control.value = isListed ? text ?? "" : unchanged.value;
}

/** Only what the user has changed. Null clears a field. */
function typedEdit() {
  const changed = names.flatMap((name) => {
    const control = field(`bulk-${name}`);
    const isUntouched = control.matches('[placeholder="Mixed"], :has(.unchanged:checked)');
    if (isUntouched || control.value === common(name)) return [];
    return [/** @type {[string, unknown]} */ ([name, control.value.trim() || null])];
  });
  return { changed, own: propertyEdit(rows, before, properties.typed()) };
}

/** Says exactly what will happen, since an empty field may mean either to leave or to clear. */
function describe() {
  let [text, isUsable] = ["Only what you change here is written.", false];
  try {
    const { changed, own = {} } = typedEdit();
    const parts = [...changed, ...Object.entries(own)].map(([name, value], index) => {
      const isVenue = name === "venue" && index < changed.length;
      const shown = isVenue ? venueName(`${value}`) : valueText(value);
      return value === null ? `removes ${name}` : `sets ${name} to “${shown}”`;
    });
    isUsable = parts.length > 0;
    if (isUsable) text = `This ${prose.format(parts)}.`;
  } catch (error) {
    text = explain(error);
  }
  show(byId("bulk-effect"), text);
  setUsable("apply-bulk", isUsable);
}

function open() {
  rows = selectedRows();
  before = textsOf(rows, propertyNames(rows).slice(0, mostProperties));
  names.forEach(prepare);
  properties.show(before);
  show(byId("bulk-title"), `Edit ${counted(rows.length, "beacon")}`);
  show(byId("bulk-problem"), "");
  describe();
  dialog.showModal();
}

async function apply() {
  const { changed, own } = typedEdit();
  if (!changed.length && !own) return;
  const edit = { ...Object.fromEntries(changed), properties: own };
  const beacons = rows.map((row) => ({ id: row.id, venue: homeVenue(row), ...edit }));
  const subjects = [...changed.map(([name]) => name), ...Object.keys(own ?? {})];
  const { id, headers } = newBatch(`edit ${prose.format(subjects)}`);
  /** @type {Receipt} */
  const { accepted, rejected } = await post("v1/beacons", JSON.stringify({ beacons }), { headers });
  const [first] = rejected;
  const refusal = first
    ? `${whole(rejected.length)} refused, such as ${title(rows[first.index])}: ${first.reason}`
    : "";
  if (!accepted && refusal) throw new Error(refusal);
  dialog.close();
  if (accepted) offerUndo(`Changed ${counted(accepted, "beacon")}. ${refusal}`, { id });
  else notify("They were so already.");
}

export function offerBulkEdit() {
  onClick("edit-selection", open);
  onSubmit("bulk-form", apply);
  dialog.addEventListener("input", describe);
}
