// Gives a name to each marker that has room for one.

import { radius } from "./clusters.js";
import { concerns } from "../common/health.js";
import { state } from "../page/state.js";
import { title } from "../common/words.js";

// These follow `.pin .label` in map.css.
const gap = 15;
const drop = 19;
const halfHeight = 8;
const widest = 150;
const letterWidth = 6.4;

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

/** @param {import("./markers.js").Drawn[]} markers */
export function arrangeLabels(markers) {
  const taken = markers.map(({ group: { pixel, count } }) => {
    const reach = radius(count) + 2;
    return [pixel.x - reach, pixel.y - reach, pixel.x + reach, pixel.y + reach];
  });
  const ranked = [...markers].sort((a, b) => priority(b.group.row) - priority(a.group.row));
  for (const { button, group: { pixel: { x, y }, row } } of ranked) {
    if (!row) continue;
    const width = Math.min(widest, title(row).length * letterWidth);
    const starts = [[x + gap, y], [x - gap - width, y], [x - width / 2, y + drop]];
    const sides = starts.map(([left, middle]) => [
      left, middle - halfHeight, left + width, middle + halfHeight,
    ]);
    const side = sides.findIndex((box) => !taken.some((other) => overlap(box, other)));
    button.classList.toggle("crowded", side < 0);
    button.classList.toggle("leftward", side === 1);
    button.classList.toggle("beneath", side === 2);
    if (side >= 0) taken.push(sides[side]);
  }
}
