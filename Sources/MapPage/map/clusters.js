// What is in view, in groups that do not overlap on the screen.

import { get } from "../registry/api.js";
import { boxAt, boxParameter, enclosing, near, union } from "./geo.js";
import { mapped } from "../registry/selection.js";
import { latestOnly } from "../common/tasks.js";
import { map, viewBox } from "./view.js";

// With brief rows, these two and the list's page keep any view under a megabyte.
const mostCells = 600;
const mostRows = 300;

/**
 * The map's zoom, or on a very large screen a lower one, with fewer and larger cells.
 * @param {Box} box
 */
function gridZoom([west, south, east, north]) {
  let zoom = Math.floor(map.getZoom());
  for (; zoom > 0; zoom--) {
    const cell = 90 / 2 ** zoom;
    const columns = Math.min(east - west, 360) / cell + 2;
    if (columns * ((north - south) / cell + 2) <= mostCells) break;
  }
  return zoom;
}

/**
 * The server's clusters; or, where there are few beacons, each one, so that only those that touch
 * on the screen need to be grouped.
 * @param {AbortSignal} signal
 * @returns {Promise<Replies["v1/clusters"]>}
 */
export async function fetchClusters(signal) {
  const box = viewBox();
  const query = { ...mapped(), bbox: boxParameter(box), brief: true };
  const reply = await get("v1/clusters", { ...query, zoom: gridZoom(box) }, signal);
  if (reply.count > mostRows || reply.count === reply.clusters.length) return reply;
  const { rows, next } = await get("v1/beacons", { ...query, limit: mostRows }, signal);
  if (next) return reply;
  const clusters = rows.flatMap((row) => {
    const center = row.geometry?.coordinates;
    return center ? [{ count: 1, center, bbox: boxAt(center), row }] : [];
  });
  return { count: clusters.length, clusters };
}

/** The box around every beacon that the map would draw, if there is one. */
export const fetchExtent = latestOnly(async (signal) => {
  const { clusters } = await get("v1/clusters", { ...mapped(), zoom: 0, brief: true }, signal);
  return clusters.length ? enclosing(clusters.map((cluster) => cluster.bbox)) : undefined;
});

/**
 * A marker's radius in pixels.
 * @param {number} count
 */
export function radius(count) {
  return count === 1 ? 7 : Math.min(22, 11 + 3 * Math.log10(count));
}

/** @typedef {Cluster & { rows: Row[], pixel: L.Point }} Group `rows` has those that are known. */

/**
 * Moves clusters to the copy of the world in view, and joins those that would overlap.
 * @param {Cluster[]} clusters
 */
export function grouped(clusters) {
  /** @type {Group[]} */
  const groups = [];
  const middle = map.getCenter().lng;
  for (const { count, center, bbox, row } of clusters) {
    const shift = near(center[0], middle) - center[0];
    let group = projected({
      count,
      center: [center[0] + shift, center[1]],
      bbox: [bbox[0] + shift, bbox[1], bbox[2] + shift, bbox[3]],
      row,
      rows: row ? [row] : [],
    });
    // A joined group has moved and grown, and may then touch another.
    for (let index; (index = groups.findIndex((other) => touch(group, other))) >= 0; ) {
      group = joined(group, groups.splice(index, 1)[0]);
    }
    groups.push(group);
  }
  return groups;
}

/**
 * @param {Omit<Group, "pixel">} group
 * @returns {Group}
 */
function projected(group) {
  return { ...group, pixel: map.project([group.center[1], group.center[0]]) };
}

/**
 * @param {Group} first
 * @param {Group} second
 */
function touch(first, second) {
  return first.pixel.distanceTo(second.pixel) < radius(first.count) + radius(second.count) + 3;
}

/**
 * @param {Group} first
 * @param {Group} second
 */
function joined(first, second) {
  const count = first.count + second.count;
  /** @param {0 | 1} axis */
  const mean = (axis) =>
    (first.center[axis] * first.count + second.center[axis] * second.count) / count;
  return projected({
    count,
    center: [mean(0), mean(1)],
    bbox: union(first.bbox, second.bbox),
    rows: [...first.rows, ...second.rows],
  });
}
