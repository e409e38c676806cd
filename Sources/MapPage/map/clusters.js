// What is in view, in groups that do not overlap on the screen.

import { get } from "../registry/api.js";
import { boxAt, boxParameter, enclosing, near, union } from "./geo.js";
import { concerns, silentSince } from "../common/health.js";
import { mapped } from "../registry/selection.js";
import { latestOnly } from "../common/tasks.js";
import { isOnOneFloor } from "../venue/venues.js";
import { map, viewBox } from "./view.js";

// With brief rows, these two and the list's page keep any view under a megabyte.
const mostCells = 600;
const mostRows = 300;
/** On one floor, these take the place of both. */
const mostOnFloor = 1000;
/** With fewer markers than this share of the beacons, all of a floor's are drawn small. */
const crowdedShare = 0.6;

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
  const filter = { ...mapped(), bbox: boxParameter(box) };
  const query = { ...filter, brief: true };
  if (isOnOneFloor() && (await get("v1/count", filter, signal)).count <= mostOnFloor) {
    const each = await fetchEach({ ...query, limit: mostOnFloor }, signal);
    if (each) return each;
  }
  const cells = { zoom: gridZoom(box), silent_since: silentSince().toISOString() };
  const reply = await get("v1/clusters", { ...query, ...cells }, signal);
  if (reply.count > mostRows || reply.count === reply.clusters.length) return reply;
  return (await fetchEach({ ...query, limit: mostRows }, signal)) ?? reply;
}

/**
 * Each beacon as a cluster of its own, unless they have meanwhile become too many.
 * @param {Query} query
 * @param {AbortSignal} signal
 */
async function fetchEach(query, signal) {
  const { rows, next } = await get("v1/beacons", query, signal);
  if (next) return undefined;
  const clusters = apart(rows);
  return { count: clusters.length, clusters };
}

/** @param {Row[]} rows */
function apart(rows) {
  return rows.flatMap((row) => {
    const center = row.geometry?.coordinates;
    return center ? [{ count: 1, center, bbox: boxAt(center), row }] : [];
  });
}

/** The box around every beacon that the map would draw, if there is one. */
export const fetchExtent = latestOnly(async (signal) => {
  const { clusters } = await get("v1/clusters", { ...mapped(), zoom: 0, brief: true }, signal);
  return clusters.length ? enclosing(clusters.map((cluster) => cluster.bbox)) : undefined;
});

/**
 * A marker's radius in pixels.
 * @param {number} count
 * @param {boolean} [isSmall]
 */
export function radius(count, isSmall) {
  if (isSmall) return count === 1 ? 2.5 : 5 + 3 * Math.log10(count);
  return count === 1 ? 7 : Math.min(22, 11 + 3 * Math.log10(count));
}

/**
 * `rows` has those that are known, and `due` counts those that need a visit.
 * @typedef {Cluster & { rows: Row[], due: number, pixel: L.Point, isSmall: boolean }} Group
 */

/**
 * On one floor, beacons that would not fit are drawn small before they are grouped.
 * @param {Cluster[]} clusters
 */
export function fitted(clusters) {
  const groups = grouped(clusters, false);
  if (!isOnOneFloor() || !clusters.every(({ row }) => row)) return groups;
  if (groups.length < crowdedShare * clusters.length) return grouped(clusters, true);
  return groups.flatMap((group) => (group.row ? [group] : grouped(apart(group.rows), true)));
}

/**
 * Moves clusters to the copy of the world in view, and joins those that would overlap.
 * @param {Cluster[]} clusters
 * @param {boolean} isSmall
 */
function grouped(clusters, isSmall) {
  /** @type {Group[]} */
  const groups = [];
  const middle = map.getCenter().lng;
  for (const { count, center, bbox, row, needs_visit: due = 0 } of clusters) {
    const shift = near(center[0], middle) - center[0];
    let group = projected({
      count,
      center: [center[0] + shift, center[1]],
      bbox: [bbox[0] + shift, bbox[1], bbox[2] + shift, bbox[3]],
      row,
      rows: row ? [row] : [],
      due: row ? Math.sign(concerns(row).length) : due,
      isSmall,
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
  const { isSmall } = first;
  const reach = radius(first.count, isSmall) + radius(second.count, isSmall) + (isSmall ? 0 : 3);
  return first.pixel.distanceTo(second.pixel) < reach;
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
    due: first.due + second.due,
    isSmall: first.isSmall,
  });
}
