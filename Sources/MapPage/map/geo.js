// Boxes on a world that repeats every 360 degrees.

/** Web Mercator ends here; what lies beyond is drawn on the edge. */
const edgeLatitude = 85.05;

/**
 * The same meridian, as near as can be to another.
 * @param {number} longitude
 * @param {number} reference
 */
export function near(longitude, reference) {
  return longitude - 360 * Math.round((longitude - reference) / 360);
}

/**
 * A box as the server takes it: within 180 degrees, with west above east when it crosses them.
 * @param {Box} box
 */
export function boxParameter([west, south, east, north]) {
  const isWhole = east - west >= 360;
  const edges = [
    isWhole ? -180 : near(west, 0),
    south <= -edgeLatitude ? -90 : Math.min(south, edgeLatitude),
    isWhole ? 180 : near(east, 0),
    north >= edgeLatitude ? 90 : Math.max(north, -edgeLatitude),
  ];
  return edges.map((edge) => edge.toFixed(7)).join(",");
}

/**
 * @param {Box} first
 * @param {Box} second
 * @returns {Box}
 */
export function union(first, second) {
  return [
    Math.min(first[0], second[0]),
    Math.min(first[1], second[1]),
    Math.max(first[2], second[2]),
    Math.max(first[3], second[3]),
  ];
}

/**
 * The narrowest box around these, which crosses 180 degrees if the widest gap lies elsewhere.
 * @param {Box[]} boxes At least one.
 * @returns {Box}
 */
export function enclosing(boxes) {
  const sorted = [...boxes].sort((first, second) => first[0] - second[0]);
  let best = sorted.reduce(union);
  let reach = sorted[0][2];
  const eastmost = best[2];
  for (const [west, , east] of sorted) {
    const isNarrower = west > reach && reach + 360 - west < best[2] - best[0];
    if (isNarrower) best = [west, best[1], Math.max(reach + 360, eastmost), best[3]];
    reach = Math.max(reach, east);
  }
  return best;
}

/**
 * @param {Position} position
 * @returns {Box}
 */
export function boxAt([longitude, latitude]) {
  return [longitude, latitude, longitude, latitude];
}
