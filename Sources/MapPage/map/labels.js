// Gives a name to each marker that has room for one.

import { radius } from "./clusters.js";
import { concerns } from "../common/health.js";
import { state } from "../page/state.js";
import { shown } from "../venue/venues.js";
import { caption } from "../common/words.js";

// These follow `.pin .label` in map.css.
const gap = 15;
const drop = 19;
const halfHeight = 8;
const widest = 150;
const letterWidth = 6.4;

/** @type {number[][]} */
let taken = [];

/**
 * @param {number[]} first Left, top, right and bottom.
 * @param {number[]} second
 */
function overlap(first, second) {
  return [0, 1].every((axis) => first[axis] < second[axis + 2] && second[axis] < first[axis + 2]);
}

/** @param {Row | undefined} row */
function priority(row) {
  return row?.id === state.beacon ? 2 : Number(Boolean(row && concerns(row).length));
}

/**
 * Takes the first of these boxes that overlaps none of the others.
 * @param {Iterable<number[]>} boxes
 * @param {number[][]} others
 */
export function claim(boxes, others) {
  for (const box of boxes) {
    if (others.some((other) => overlap(box, other))) continue;
    others.push(box);
    return box;
  }
  return undefined;
}

/** The boxes of the markers and of their labels. */
export function takenByMarkers() {
  return [...taken];
}

/** @param {import("./markers.js").Drawn[]} markers */
export function arrangeLabels(markers) {
  taken = markers.map(({ group: { pixel, count, isSmall } }) => {
    const reach = radius(count, isSmall) + 2;
    return [pixel.x - reach, pixel.y - reach, pixel.x + reach, pixel.y + reach];
  });
  const captions = markers.map(({ group: { row } }) => row && caption(row));
  const isCommon = (/** @type {Row} */ row) =>
    captions.indexOf(caption(row)) !== captions.lastIndexOf(caption(row));
  const isCrowded = markers.every(({ group }) => group.isSmall);
  const ranked = [...markers].sort((a, b) => priority(b.group.row) - priority(a.group.row));
  for (const { button, group: { pixel: { x, y }, row } } of ranked) {
    if (!row) continue;
    const width = Math.min(widest, caption(row).length * letterWidth);
    const starts = [[x + gap, y], [x - gap - width, y], [x - width / 2, y + drop]];
    const sides = starts.map(([left, middle]) => [
      left, middle - halfHeight, left + width, middle + halfHeight,
    ]);
    // A label hides part of the plan, so it must be of this floor and tell its beacon apart.
    const isIdle = button.classList.contains("elsewhere") || (shown.floor && isCommon(row));
    const isQuiet = (isCrowded || isIdle) && row.id !== state.beacon;
    const side = sides.indexOf((!isQuiet && claim(sides, taken)) || []);
    button.classList.toggle("crowded", side < 0);
    button.classList.toggle("leftward", side === 1);
    button.classList.toggle("beneath", side === 2);
  }
}
