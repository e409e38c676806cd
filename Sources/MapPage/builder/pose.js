// A plan's place, size and turn, as values that a drag or a typed number changes.

import { near } from "../map/geo.js";
import { boxAround, metersFrom, radiansPerDegree, shifted } from "../venue/shapes.js";

/** @typedef {import("../venue/shapes.js").Pair} Pair */
/**
 * The corners are metres from the centre, so a plan keeps its size wherever it is taken.
 * @typedef {{ center: Position, corners: Pair[] }} Pose
 */

/**
 * @param {Position[]} corners
 * @returns {Pose}
 */
export function poseAt(corners) {
  const [west, south, east, north] = boxAround(corners);
  /** @type {Position} */
  const center = [near((west + east) / 2, 0), (south + north) / 2];
  return { center, corners: corners.map((corner) => metersFrom(center, corner)) };
}

/**
 * The picture in its own proportions, with north at its top.
 * @param {Plan} plan
 * @param {Position} center
 * @param {number} width In metres.
 * @returns {Pose}
 */
export function upright(plan, center, width) {
  const [x, y] = [width / 2, (width * plan.height) / plan.width / 2];
  return { center, corners: [[-x, y], [x, y], [x, -y], [-x, -y]] };
}

/** @param {Pose} pose */
export function positionsOf({ center, corners }) {
  return corners.map((corner) => shifted(center, corner));
}

/**
 * @param {Pair} from
 * @param {Pair} to
 */
export function length(from, to) {
  return Math.hypot(to[0] - from[0], to[1] - from[1]);
}

/**
 * In degrees clockwise from east.
 * @param {Pair} from
 * @param {Pair} to
 */
export function heading(from, to) {
  return Math.atan2(from[1] - to[1], to[0] - from[0]) / radiansPerDegree;
}

/** @param {Pose} pose */
export function widthOf({ corners }) {
  return length(corners[0], corners[1]);
}

/** @param {Pose} pose */
export function turnOf({ corners }) {
  return heading(corners[0], corners[1]);
}

/**
 * @param {Pose} pose
 * @param {number} degrees Clockwise, about the centre.
 * @returns {Pose}
 */
export function turned({ center, corners }, degrees) {
  const [sin, cos] = [Math.sin, Math.cos].map((ratio) => ratio(degrees * radiansPerDegree));
  return { center, corners: corners.map(([x, y]) => [x * cos + y * sin, y * cos - x * sin]) };
}

/**
 * @param {Pose} pose
 * @param {number} factor
 * @param {Pair} [pivot] What stays where it is.
 * @returns {Pose}
 */
export function scaled({ center, corners }, factor, pivot = [0, 0]) {
  return {
    center: shifted(center, [pivot[0] * (1 - factor), pivot[1] * (1 - factor)]),
    corners: corners.map(([x, y]) => [x * factor, y * factor]),
  };
}
