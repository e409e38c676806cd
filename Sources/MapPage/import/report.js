// What an import would do, or has done, in words.

import { element } from "../common/dom.js";
import { fieldChanges } from "../history/log.js";
import { counted, whole } from "../common/words.js";

/** @typedef {{ line: number, reason: string }} Omission */
/** @typedef {Preview["changes"][number] & { line: number, name?: string }} RowChange */

/**
 * @typedef {object} Report
 * @property {RowChange[]} added
 * @property {RowChange[]} edited
 * @property {number} unchanged
 * @property {number} sightings
 * @property {Omission[]} refused
 * @property {Omission[]} repeated
 * @property {string[]} warnings
 */

/** So many of a list are drawn at a time. */
const pageRows = 50;

/**
 * @template Item
 * @param {string} heading
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 * @param {boolean} isOpen
 */
function section(heading, items, draw, isOpen) {
  if (!items.length) return [];
  const list = element("ul", "log");
  const more = element("button", "link", "Show more");
  function extend() {
    const { length } = list.children;
    list.append(...items.slice(length, length + Math.max(length, pageRows)).map(draw));
    more.hidden = list.children.length === items.length;
  }
  more.addEventListener("click", extend);
  extend();
  const count = element("span", "count", whole(items.length));
  const part = element("details", "", element("summary", "", heading, " ", count), list, more);
  return [Object.assign(part, { open: isOpen })];
}

/** @param {RowChange} change */
function changeEntry({ document: id, name, line, fields }) {
  return element(
    "li", "",
    element("strong", "", element("bdi", "", name ?? id.slice(37))),
    element("small", "", `Line ${line} · ${id}`),
    fieldChanges(fields),
  );
}

/** @param {Omission} omission */
function omissionEntry({ line, reason }) {
  return element("li", "plain", element("small", "", `Line ${line} `), element("bdi", "", reason));
}

/** @param {Report} report */
export function details({ added, edited, refused, repeated, warnings }) {
  const byLine = [...refused].sort((first, second) => first.line - second.line);
  return [
    ...section("Warnings", warnings, (text) => element("li", "plain concern", text), true),
    ...section("Refused", byLine, omissionEntry, true),
    ...section("Repeated, and left out", repeated, omissionEntry, false),
    ...section("Changed", edited, changeEntry, true),
    ...section("New", added, changeEntry, !edited.length && !refused.length),
  ];
}

/** @param {(string | 0)[]} parts */
function listed(parts) {
  return new Intl.ListFormat("en").format(parts.flatMap((part) => (part ? [part] : [])));
}

/**
 * @param {number} unchanged
 * @param {number} refused
 */
function leftAlone(unchanged, refused) {
  const rest = listed([
    unchanged && `${counted(unchanged, "row")} already there`,
    refused && `${counted(refused, "row")} refused`,
  ]);
  return rest && ` ${rest}.`;
}

/** @param {Report} report */
export function forecast({ added, edited, unchanged, sightings, refused }) {
  const effects = listed([
    added.length && `add ${counted(added.length, "beacon")}`,
    edited.length && `change ${counted(edited.length, "beacon")}`,
    sightings && `store up to ${counted(sightings, "sighting")}, which cannot be undone`,
  ]);
  return `This would ${effects || "change nothing"}.${leftAlone(unchanged, refused.length)}`;
}

/**
 * @param {{ beacons: number, sightings: number }} accepted
 * @param {Report} report
 */
export function outcome({ beacons, sightings }, { unchanged, refused }) {
  const stored = listed([
    beacons && counted(beacons, "beacon"),
    sightings && counted(sightings, "sighting"),
  ]);
  return `Imported ${stored || "nothing"}.${leftAlone(unchanged, refused.length)}`;
}
