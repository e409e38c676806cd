// Geometry at the size of a building, where the ground is flat.

import { boxAt, near, union } from "../map/geo.js";

/** @typedef {[number, number]} Pair Metres east and north, or pixels right and down. */

export const radiansPerDegree = Math.PI / 180;
/** On the same sphere as the server's. */
const metersPerDegree = 6371008.8 * radiansPerDegree;

/**
 * The metres in a degree of longitude and in one of latitude.
 * @param {number} latitude
 */
function degreeLengths(latitude) {
  return [metersPerDegree * Math.cos(latitude * radiansPerDegree), metersPerDegree];
}

/**
 * @param {Position} origin
 * @param {Pair} meters
 * @returns {Position}
 */
export function shifted([longitude, latitude], [east, north]) {
  const lengths = degreeLengths(latitude);
  return [near(longitude + east / lengths[0], 0), latitude + north / lengths[1]];
}

/**
 * @param {Position} origin
 * @param {Position} position
 * @returns {Pair}
 */
export function metersFrom(origin, [longitude, latitude]) {
  const lengths = degreeLengths(origin[1]);
  return [near(longitude - origin[0], 0) * lengths[0], (latitude - origin[1]) * lengths[1]];
}

/**
 * @param {Position} first
 * @param {Position} second
 */
export function metersBetween(first, second) {
  return Math.hypot(...metersFrom(first, second));
}

/** @param {Position[]} positions At least one. */
export function boxAround(positions) {
  return positions.map(([x, y]) => boxAt([near(x, positions[0][0]), y])).reduce(union);
}

/**
 * Where a level line is inside a polygon: from, to, from, to and so on.
 * @param {Pair[][]} rings
 * @param {number} level
 */
export function crossings(rings, level) {
  const found = [];
  for (const ring of rings) {
    for (const [index, [x, y]] of ring.entries()) {
      const [nextX, nextY] = ring[(index + 1) % ring.length];
      if (y > level !== nextY > level) found.push(x + ((nextX - x) * (level - y)) / (nextY - y));
    }
  }
  return found.sort((first, second) => first - second);
}

/**
 * @param {Position[]} ring
 * @param {Position} position
 */
export function encloses(ring, position) {
  const around = ring.map((corner) => metersFrom(position, corner));
  return crossings([around], 0).filter((east) => east < 0).length % 2 === 1;
}

/**
 * The projective CSS transform that takes a box's corners to these, clockwise from its top left.
 * @param {Pair} size
 * @param {Pair[]} corners
 */
export function warp([width, height], [[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  // Browsers draw a parallelogram faster and sharper, and most plans are one to within a pixel.
  if (Math.hypot(skewX, skewY) < 1) {
    const sides = [(x1 - x0) / width, (y1 - y0) / width, (x3 - x0) / height, (y3 - y0) / height];
    return `matrix(${[...sides, x0, y0].join(",")})`;
  }
  const area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (skewX * (y3 - y2) - skewY * (x3 - x2)) / area;
  const h = (skewY * (x1 - x2) - skewX * (y1 - y2)) / area;
  const across = [x1 - x0 + g * x1, y1 - y0 + g * y1, 0, g].map((term) => term / width);
  const down = [x3 - x0 + h * x3, y3 - y0 + h * y3, 0, h].map((term) => term / height);
  return `matrix3d(${[...across, ...down, 0, 0, 1, 0, x0, y0, 0, 1].join(",")})`;
}
