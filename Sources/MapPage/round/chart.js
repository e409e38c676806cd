// A floor's plan for paper, with a number at each stop.

import { element, svgNamespace } from "../common/dom.js";
import { metersFrom, warp } from "../venue/shapes.js";

/** @typedef {import("../venue/shapes.js").Pair} Pair */

/** The plan's longer side, in the units of the marks. */
const side = 1000;
const badgeRadius = 11;
/** More numbers than this would hide the plan, so the stops are then only dots. */
export const mostBadges = 300;

/**
 * Gives where a position lies on the plan, or nothing if it is beyond the edge.
 * @param {Position[]} corners
 * @param {Pair} size
 * @returns {(position: Position) => Pair | undefined}
 */
function projection(corners, size) {
  const centimeters = (/** @type {Position} */ position) =>
    /** @type {Pair} */ (metersFrom(corners[0], position).map((meters) => 100 * meters));
  const inverse = new DOMMatrix(warp(size, corners.map(centimeters))).inverse();
  return (position) => {
    const { x, y, w } = inverse.transformPoint(new DOMPoint(...centimeters(position)));
    /** @type {Pair} */
    const point = [x / w, y / w];
    return point.every((at, axis) => at >= -1 && at <= size[axis] + 1) ? point : undefined;
  };
}

/**
 * The nearest place to a point at which a badge covers no other.
 * @param {Pair} point
 * @param {Pair[]} taken
 * @param {Pair} size
 * @returns {Pair}
 */
function freePlace(point, taken, size) {
  // A sunflower's spiral, which tries every direction as it widens.
  for (let step = 0; step < 600; step++) {
    const [reach, angle] = [0.7 * badgeRadius * Math.sqrt(step), 2.4 * step];
    /** @type {Pair} */
    const [x, y] = [point[0] + reach * Math.cos(angle), point[1] + reach * Math.sin(angle)];
    const isInside = [x, y].every((at, i) => at >= badgeRadius && at <= size[i] - badgeRadius);
    const isFree = taken.every((other) => Math.hypot(other[0] - x, other[1] - y) > 2 * badgeRadius);
    if (isInside && isFree) return [x, y];
  }
  return point;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS(svgNamespace, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  made.append(...children);
  return made;
}

/**
 * Also says which stops can be found on it by their numbers.
 * @param {HTMLImageElement} picture
 * @param {Plan} plan
 * @param {Position[]} corners
 * @param {{ number: number, position?: Position }[]} stops
 */
export function chart(picture, { width, height }, corners, stops) {
  const scale = side / Math.max(width, height);
  /** @type {Pair} */
  const size = [width * scale, height * scale];
  const project = projection(corners, size);
  const found = stops.flatMap(({ number, position }) => {
    const point = position && project(position);
    return point ? [{ number, point }] : [];
  });
  /** @type {Pair[]} */
  const taken = [];
  const [dots, badges] = [shape("g", {}), shape("g", {})];
  for (const { number, point } of found) {
    dots.append(shape("circle", { class: "dot", cx: point[0], cy: point[1], r: 2.5 }));
    if (stops.length > mostBadges) continue;
    const [x, y] = freePlace(point, taken, size);
    taken.push([x, y]);
    dots.append(shape("line", { x1: point[0], y1: point[1], x2: x, y2: y }));
    badges.append(shape("circle", { cx: x, cy: y, r: badgeRadius }));
    badges.append(shape("text", { x, y }, `${number}`));
  }
  picture.className = "";
  const marks = shape("svg", { viewBox: `0 0 ${size[0]} ${size[1]}` }, dots, badges);
  const figure = element("figure", "", picture, marks);
  figure.style.setProperty("--shape", `${width / height}`);
  return { figure, numbered: stops.length > mostBadges ? [] : found.map(({ number }) => number) };
}
